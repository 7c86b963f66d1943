// What a runtime's loader would do: make a model static in memory, and hand it to ONNX Runtime.
//
//   loader models/retinanet/model.onnx models/retinanet/test_data_set_1/input_0.pb
#include <onnx/onnx_pb.h>
#include <onnxfold/onnxfold.h>
#include <onnxruntime_cxx_api.h>

#include <fstream>
#include <iostream>

namespace {

bool Parse(const char* path, google::protobuf::MessageLite& message) {
  std::ifstream file(path, std::ios::binary);
  return file && message.ParseFromIstream(&file);
}

// For a model with one input, whose data is in raw_data.
void RunAndPrintCounts(const ONNX_NAMESPACE::ModelProto& model, ONNX_NAMESPACE::TensorProto& input,
                       const onnxfold::Report& report) {
  const Ort::Env env(ORT_LOGGING_LEVEL_ERROR);
  const std::string bytes = model.SerializeAsString();
  Ort::Session session(env, bytes.data(), bytes.size(), Ort::SessionOptions());
  const Ort::Value value = Ort::Value::CreateTensor(
      Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault),
      input.mutable_raw_data()->data(), input.raw_data().size(), input.dims().data(),
      input.dims().size(), static_cast<ONNXTensorElementDataType>(input.data_type()));
  const char* input_name = model.graph().input(0).name().c_str();
  for (const onnxfold::Report::PaddedOutput& output : report.padded_outputs) {
    const char* count_name = output.count.c_str();
    const auto count = session.Run(Ort::RunOptions(), &input_name, &value, 1, &count_name, 1);
    std::cout << output.name << ": " << *count[0].GetTensorData<int64_t>() << " valid rows of "
              << output.rows << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  ONNX_NAMESPACE::ModelProto model;
  ONNX_NAMESPACE::TensorProto input;
  if (argc != 3 || !Parse(argv[1], model) || !Parse(argv[2], input)) {
    std::cerr << "usage: loader MODEL.onnx INPUT.pb\n";
    return 2;
  }

  onnxfold::Options options;
  options.make_static = true;
  const absl::StatusOr<onnxfold::Report> report = onnxfold::Optimize(model, options);
  if (!report.ok()) {
    // `model` is as it was, so a runtime that can would go on with that.
    std::cerr << report.status().message() << '\n';
    return 1;
  }
  RunAndPrintCounts(model, input, *report);
}
