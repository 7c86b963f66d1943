#include "onnxfold/c_api.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <new>

#include "absl/strings/str_cat.h"
#include "api/guard.h"
#include "api/source.h"
#include "io/proto.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/json.h"

// NOLINTBEGIN(readability-identifier-naming)
struct onnxfold_outputs {
  std::vector<ONNX_NAMESPACE::TensorProto>* tensors;
};

struct onnxfold_result {
  std::string message;
  std::string report;
  std::unique_ptr<char[]> model;  // Not a string, which would first be filled with zeros.
  size_t model_size = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace onnxfold {
namespace {

constexpr size_t kFirstOptionsSize = offsetof(onnxfold_options, evaluate) + sizeof(void*);

onnxfold_status ToC(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return ONNXFOLD_OK;
    case absl::StatusCode::kFailedPrecondition:
      return ONNXFOLD_FALLS_SHORT;
    case absl::StatusCode::kInvalidArgument:
      return ONNXFOLD_BAD_INPUT;
    case absl::StatusCode::kCancelled:
      return ONNXFOLD_CANCELLED;
    case absl::StatusCode::kResourceExhausted:
      return ONNXFOLD_OUT_OF_MEMORY;
    default:
      return ONNXFOLD_INTERNAL_ERROR;
  }
}

// The caller's struct may be of an older or a newer version.
onnxfold_options OfThisVersion(const onnxfold_options* given) {
  onnxfold_options options = ONNXFOLD_OPTIONS_INIT;
  if (given == nullptr) return options;
  if (given->size < kFirstOptionsSize) Fail("the options must start from ONNXFOLD_OPTIONS_INIT");
  const std::string_view bytes(reinterpret_cast<const char*>(given), given->size);
  if (bytes.find_first_not_of('\0', sizeof(options)) != std::string_view::npos) {
    Fail("the options set a member that onnxfold %s does not have", Version());
  }
  std::memcpy(&options, given, std::min(sizeof(options), given->size));
  return options;
}

Options FromC(const onnxfold_options& c) {
  Options options;
  if (c.json != nullptr) ThrowIfFailed(ParseOptions(c.json, options));
  if (c.progress != nullptr) {
    options.progress = [c](const Progress& progress) {
      return c.progress(c.user_data, std::string(progress.stage).c_str(), progress.fraction) == 0;
    };
  }
  if (c.evaluate != nullptr) {
    options.evaluator = [c](const pb::ModelProto& model, std::vector<pb::TensorProto>& tensors) {
      const std::string bytes = model.SerializeAsString();
      onnxfold_outputs outputs{&tensors};
      const bool is_done = c.evaluate(c.user_data, bytes.data(), bytes.size(), &outputs) == 0;
      return is_done ? absl::OkStatus() : absl::UnknownError("the evaluator declined");
    };
  }
  return options;
}

std::filesystem::path PathOf(const char* path) {
  if (path == nullptr) Fail("a path is NULL");
  return path;
}

std::string_view BytesOf(const void* model, size_t size) {
  if (model == nullptr && size > 0) Fail("the model is NULL");
  return {static_cast<const char*>(model), size};
}

// `work` fills in the result, and fails by throwing.
onnxfold_status Serve(const onnxfold_options* options, onnxfold_result** receiver,
                      absl::FunctionRef<void(const Options&, onnxfold_result&)> work) try {
  if (receiver != nullptr) *receiver = nullptr;
  auto result = std::make_unique<onnxfold_result>();
  const absl::Status status = Guarded({}, [&] {
                                work(FromC(OfThisVersion(options)), *result);
                                return true;
                              }).status();
  result->message = status.message();
  if (receiver != nullptr) *receiver = result.release();
  return ToC(status);
} catch (const std::bad_alloc&) {
  return ONNXFOLD_OUT_OF_MEMORY;
}

void Inspect(const Source& source, const Options& options, onnxfold_result& result) {
  result.report = ToJson(ValueOrThrow(AnalyzeSource(source, options)));
}

void Check(const Source& source, const Options& options, onnxfold_result& result) {
  const std::vector<Finding> findings = ValueOrThrow(CheckSource(source, options));
  result.report = ToJson(findings);
  if (findings.empty()) return;
  throw Error(absl::StatusCode::kFailedPrecondition,
              absl::StrCat(findings[0].node, ": ", findings[0].reason, " (the report lists all ",
                           findings.size(), ")"));
}

}  // namespace

extern "C" {

onnxfold_status onnxfold_add_output(onnxfold_outputs* outputs, const void* tensor,
                                    size_t size) try {
  pb::TensorProto proto;
  if (outputs == nullptr || tensor == nullptr || size > std::numeric_limits<int>::max() ||
      !proto.ParseFromArray(tensor, static_cast<int>(size))) {
    return ONNXFOLD_BAD_INPUT;
  }
  outputs->tensors->push_back(std::move(proto));
  return ONNXFOLD_OK;
} catch (const std::bad_alloc&) {
  return ONNXFOLD_OUT_OF_MEMORY;
}

onnxfold_status onnxfold_optimize_file(const char* input, const char* output,
                                       const onnxfold_options* options, onnxfold_result** result) {
  return Serve(options, result, [&](const Options& chosen, onnxfold_result& into) {
    into.report = ToJson(ValueOrThrow(OptimizeFile(PathOf(input), PathOf(output), chosen)));
  });
}

onnxfold_status onnxfold_optimize_bytes(const void* model, size_t size,
                                        const onnxfold_options* options, onnxfold_result** result) {
  return Serve(options, result, [&](const Options& chosen, onnxfold_result& into) {
    std::unique_ptr<char[]> bytes;
    const auto allocate = [&](size_t needed) {
      return (bytes = std::make_unique_for_overwrite<char[]>(needed)).get();
    };
    const Report report = ValueOrThrow(OptimizeSource(BytesOf(model, size), allocate, chosen));
    into = {.report = ToJson(report),
            .model = std::move(bytes),
            .model_size = static_cast<size_t>(report.after.bytes)};
  });
}

onnxfold_status onnxfold_inspect_file(const char* input, const onnxfold_options* options,
                                      onnxfold_result** result) {
  return Serve(options, result, [&](auto&... rest) { Inspect(PathOf(input), rest...); });
}

onnxfold_status onnxfold_inspect_bytes(const void* model, size_t size,
                                       const onnxfold_options* options, onnxfold_result** result) {
  return Serve(options, result, [&](auto&... rest) { Inspect(BytesOf(model, size), rest...); });
}

onnxfold_status onnxfold_check_file(const char* input, const onnxfold_options* options,
                                    onnxfold_result** result) {
  return Serve(options, result, [&](auto&... rest) { Check(PathOf(input), rest...); });
}

onnxfold_status onnxfold_check_bytes(const void* model, size_t size,
                                     const onnxfold_options* options, onnxfold_result** result) {
  return Serve(options, result, [&](auto&... rest) { Check(BytesOf(model, size), rest...); });
}

const char* onnxfold_message(const onnxfold_result* result) {
  return result != nullptr ? result->message.c_str() : "out of memory";
}

const char* onnxfold_report(const onnxfold_result* result) {
  return result != nullptr ? result->report.c_str() : "";
}

const void* onnxfold_model(const onnxfold_result* result, size_t* size) {
  if (size != nullptr) *size = result != nullptr ? result->model_size : 0;
  return result != nullptr ? result->model.get() : nullptr;
}

void onnxfold_free(onnxfold_result* result) { delete result; }

const char* onnxfold_version() { return Version(); }

}  // extern "C"
}  // namespace onnxfold
