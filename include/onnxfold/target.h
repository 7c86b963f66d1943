// What a runtime accepts, as data. docs/targets.md describes the JSON form, whose keys are these
// members' names.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "onnxfold/ir/dtype.h"

#pragma GCC visibility push(default)
namespace onnxfold {

struct Target {
  enum class Shapes : uint8_t {
    kAny,
    kSymbolic,  // They may vary with the shapes of the inputs, but not with their contents.
    kStatic,
  };
  enum class Int64 : uint8_t {
    kNative,
    kNarrowed,  // Accepted, and computed in int32.
    kNone,      // The same, but only to be moved and cast, and as indices and shapes.
  };
  enum class Nms : uint8_t { kLoop, kUnrolled, kNative };
  enum class Compaction : uint8_t { kScatter, kTopK, kSearch };

  // What the runtime asks of one operator.
  struct Limits {
    // Of the data that it works on, as ONNX's text spells them. Empty for any.
    std::set<std::string, std::less<>> types;
    std::optional<int> max_rank;
    std::set<int> constant_inputs;
    // The values that an attribute may have where it is present. With none, it must be absent.
    std::map<std::string, std::set<std::string>> attributes;
    // TopK's K, the steps of a Loop, the boxes that NonMaxSuppression considers, or the integers
    // that Div and Mod get right.
    std::optional<int64_t> max_count;
    bool scalar_indices = true;
    bool negative_indices = true;
    bool negative_steps = true;
    bool scan_outputs = true;
    // Whether an input of a body may also be its output, with no node between.
    bool forwards_inputs = true;
    // False if it gets the result wrong unless all operands have its shape.
    bool broadcasts = true;
    // Whether TopK, ArgMax or ArgMin takes the first of equal elements.
    bool stable_ties = true;
    // A data-dependent output comes padded to its bound, without a count.
    bool pads_output = false;
    // NonMaxSuppression: whether rows come class by class, and whether an absent score threshold
    // filters nothing.
    bool orders_by_class = true;
    bool optional_threshold = true;
    // Gather: TF-TRT's rules for a network whose batch axis is implicit.
    bool implicit_batch = false;
  };

  std::string name;
  std::string describes;  // The runtime and its version.
  bool was_run = false;   // False if the profile comes from documentation alone.
  bool check_only = false;
  // Nodes that it refuses run on the CPU instead, so they cost time and not correctness.
  bool falls_back = false;

  // Without `operators` it has every standard operator that is not in `lacks`. `extensions` are
  // those of other domains, each as "domain.Type", or as "domain.*" for all.
  std::optional<std::set<std::string, std::less<>>> operators;
  std::set<std::string, std::less<>> extensions;
  std::set<std::string, std::less<>> lacks;
  // Operators that it has but handles badly. They are replaced where possible, and never reported.
  std::set<std::string, std::less<>> avoids;
  std::map<std::string, Limits, std::less<>> limits;

  std::optional<int> max_opset;
  std::optional<int> max_rank;
  std::set<std::string, std::less<>> types;  // Empty for any.
  Shapes shapes = Shapes::kAny;
  Int64 int64 = Int64::kNative;
  bool zero_size_tensors = true;
  // Floats are computed in float16, or quantized.
  bool low_precision = false;

  // The forms that the static lowering takes. Where absent, the best whose operators it has.
  std::optional<Nms> nms;
  std::optional<Compaction> compaction;
  // The type in which it best takes a running count of rows.
  DType count_type = DType::kInt64;

  // For an operator of the default domain.
  bool Has(std::string_view op) const;
  const Limits& LimitsOf(std::string_view op) const;
  bool Pads() const;
  // Whether it pads or refuses data-dependent shapes.
  bool NeedsStaticModel() const { return shapes != Shapes::kAny || Pads(); }
};

}  // namespace onnxfold
#pragma GCC visibility pop
