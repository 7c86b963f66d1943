// Any model is either refused, or optimized to one that loads.
#include <array>
#include <cstdint>
#include <string>

#include "api/guard.h"
#include "io/load.h"
#include "onnxfold/onnxfold.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/verdict.h"

namespace onnxfold::fuzz {
namespace {

constexpr std::array kTargets = {
    "tensorrt", "migraphx", "openvino", "openvino-npu",         "tvm",
    "litert",   "coreml",   "qnn",      "tftrt-implicit-batch", "onnxruntime"};

// The options are digits of the model's version, so that a find is an ordinary model.
Options OptionsOf(const pb::ModelProto& model) {
  auto digits = static_cast<uint64_t>(model.model_version());
  const auto next = [&](uint64_t base) { return std::exchange(digits, digits / base) % base; };
  Options options;
  const uint64_t mode = next(4);
  options.make_static = mode % 2 == 1;
  if (const uint64_t target = next(kTargets.size()); mode >= 2) options.target = kTargets[target];
  if (next(8) == 1 && options.make_static) options.max_rows["*"] = 3;
  if (next(8) == 1) options.opset = 23;
  options.explain = next(4) == 1;
  options.keep_functions = next(8) == 1;
  options.fold_initializers = next(4) == 1;
  options.random_inputs = next(4) == 1 && options.make_static;
  return options;
}

size_t Store(const pb::ModelProto& model, uint8_t* data, size_t capacity) {
  const size_t size = model.ByteSizeLong();
  return size <= capacity && model.SerializeToArray(data, static_cast<int>(size)) ? size : 0;
}

std::optional<pb::ModelProto> Parse(const uint8_t* data, size_t size) {
  pb::ModelProto model;
  if (!model.ParseFromArray(data, static_cast<int>(size))) return std::nullopt;
  return model;
}

}  // namespace

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  pb::ModelProto model = Parse(data, size).value_or(pb::ModelProto());
  Mutate(model, seed);
  return Store(model, data, capacity);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* first, size_t first_size,
                                            const uint8_t* second, size_t second_size,
                                            uint8_t* data, size_t capacity, unsigned seed) {
  std::optional<pb::ModelProto> model = Parse(first, first_size);
  const std::optional<pb::ModelProto> other = Parse(second, second_size);
  if (!model || !other) return 0;
  Append(*model, *other, seed);
  return Store(*model, data, capacity);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::optional<pb::ModelProto> model = Parse(data, size);
  if (!model) return -1;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const Options options = OptionsOf(*model);
  if (options.explain) IsAccepted(AnalyzeBuffer(bytes, options).status());
  if (!options.target.empty()) IsAccepted(CheckBuffer(bytes, options).status());
  std::string result;
  if (!IsAccepted(OptimizeBuffer(bytes, result, options).status())) return 0;
  const absl::Status again =
      Guarded({}, [&] { return LoadBuffer(result, {.inline_functions = false}); }).status();
  if (!again.ok()) ReportFind("the result does not load", again);
  return 0;
}

}  // namespace onnxfold::fuzz
