/* onnxfold for C, for other languages, and for programs whose protobuf is not ours.
 *
 * The functions keep no global state, so several threads may call them at once. */
#ifndef ONNXFOLD_C_API_H_
#define ONNXFOLD_C_API_H_

/* NOLINTBEGIN: this is C. */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum onnxfold_status {
  ONNXFOLD_OK = 0,
  ONNXFOLD_FALLS_SHORT = 1, /* The model cannot be made what was asked. */
  ONNXFOLD_BAD_INPUT = 2, /* A bad option, or a model that is unreadable, unwritable or invalid. */
  ONNXFOLD_CANCELLED = 3,
  ONNXFOLD_OUT_OF_MEMORY = 4,
  ONNXFOLD_INTERNAL_ERROR = 5
} onnxfold_status;

typedef struct onnxfold_outputs onnxfold_outputs;

/* Start from ONNXFOLD_OPTIONS_INIT. Later versions only add members at the end, for which zero is
 * the default, and `size` tells the library which ones the caller has. */
typedef struct onnxfold_options {
  size_t size;
  /* NULL, or an object with Python's keyword arguments: {"static": true, "dims": {"batch": 1}}. */
  const char* json;
  /* Passed to the callbacks, which may be NULL, and run only on the calling thread. */
  void* user_data;
  /* `fraction` rises from 0 to 1. Return 0 to go on, and anything else to cancel. */
  int (*progress)(void* user_data, const char* stage, double fraction);
  /* Runs a serialized model that has one node and no inputs, and gives each output in order to
   * onnxfold_add_output. Return 0 if that was done, and anything else to leave the node. */
  int (*evaluate)(void* user_data, const void* model, size_t size, onnxfold_outputs* outputs);
} onnxfold_options;

#define ONNXFOLD_OPTIONS_INIT {sizeof(onnxfold_options), NULL, NULL, NULL, NULL}

/* `tensor` is a serialized TensorProto, which is copied. */
onnxfold_status onnxfold_add_output(onnxfold_outputs* outputs, const void* tensor, size_t size);

typedef struct onnxfold_result onnxfold_result;

/* In all of these `options` may be NULL. Unless `result` is NULL it receives, also on a failure,
 * something to pass to onnxfold_free. */

/* `output` may be `input`. After a failure it is as it was. */
onnxfold_status onnxfold_optimize_file(const char* input, const char* output,
                                       const onnxfold_options* options, onnxfold_result** result);
onnxfold_status onnxfold_optimize_bytes(const void* model, size_t size,
                                        const onnxfold_options* options, onnxfold_result** result);

/* Shapes, bounds and valid rows. */
onnxfold_status onnxfold_inspect_file(const char* input, const onnxfold_options* options,
                                      onnxfold_result** result);
onnxfold_status onnxfold_inspect_bytes(const void* model, size_t size,
                                       const onnxfold_options* options, onnxfold_result** result);

/* What the option "target" would refuse or get wrong. ONNXFOLD_FALLS_SHORT if there is anything. */
onnxfold_status onnxfold_check_file(const char* input, const onnxfold_options* options,
                                    onnxfold_result** result);
onnxfold_status onnxfold_check_bytes(const void* model, size_t size,
                                     const onnxfold_options* options, onnxfold_result** result);

/* What these three give lasts until onnxfold_free. */

/* The cause of a failure, or "". */
const char* onnxfold_message(const onnxfold_result* result);
/* JSON, as the command's --json writes it, or "" if there is none. */
const char* onnxfold_report(const onnxfold_result* result);
/* The serialized result of onnxfold_optimize_bytes, or NULL. */
const void* onnxfold_model(const onnxfold_result* result, size_t* size);

void onnxfold_free(onnxfold_result* result);

const char* onnxfold_version(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND */

#endif
