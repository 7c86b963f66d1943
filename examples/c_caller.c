/* Makes a model static through the C API, and prints the report.
 *
 *   c_caller models/retinanet/model.onnx static.onnx */
#include <onnxfold/c_api.h>
#include <stdio.h>

static int show_progress(void* stream, const char* stage, double fraction) {
  fprintf(stream, "\r%3.0f%% %-12s", 100 * fraction, stage);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: c_caller IN OUT\n");
    return 2;
  }
  onnxfold_options options = ONNXFOLD_OPTIONS_INIT;
  options.json = "{\"static\": true}";
  options.progress = show_progress;
  options.user_data = stderr;

  onnxfold_result* result = NULL;
  const onnxfold_status status = onnxfold_optimize_file(argv[1], argv[2], &options, &result);
  fprintf(stderr, "\n%s", onnxfold_message(result));
  printf("%s", onnxfold_report(result));
  onnxfold_free(result);
  return status;
}
