#include "api/conversions.h"

#include <algorithm>
#include <array>

#include "absl/strings/strip.h"
#include "io/schema.h"
#include "rewrite/availability.h"

namespace onnxfold {
namespace {

Outcome Restate(const Node& node, Patch& patch, Values inputs, Attributes attributes) {
  return patch.Replace(node, patch.Clone(node, std::move(inputs), std::move(attributes)));
}

// It worked on everything from `axis` on as one row.
Outcome ConvertSoftmax(const Node& node, Patch& patch) {
  const Value* x = node.input(0);
  const int64_t axis = node.Int("axis", 1);
  std::vector<int> long_axes;
  for (int i = x->has_rank() ? x->Axis(axis) : 0; x->has_rank() && i < x->rank(); ++i) {
    if (x->dim(i) != 1) long_axes.push_back(i);
  }
  if (axis == -1 || (x->has_rank() && long_axes.size() <= 1)) {
    return Restate(node, patch, {x}, {{"axis", long_axes.empty() ? -1 : long_axes[0]}});
  }
  const Value* rows = patch.Add(node.op, {patch.Add(Op::kFlatten, {x}, {{"axis", axis}})});
  Attributes literal;
  if (patch.opset() >= 14) literal.push_back({"allowzero", 1});
  return patch.Replace(node, patch.Add(Op::kReshape, {rows, patch.Add(Op::kShape, {x})}, literal));
}

const Value* OldResize(const Node& node, Patch& patch, const Value* x, const Value* scales,
                       const char* rounding) {
  Attributes attributes = {{"mode", std::string(node.String("mode", "nearest"))}};
  if (patch.opset() < 11) {
    return patch.Add(patch.opset() < 10 ? Op::kUpsample : Op::kResize, {x, scales}, attributes);
  }
  attributes.push_back({"coordinate_transformation_mode", "asymmetric"});
  attributes.push_back({"nearest_mode", rounding});
  const Value* no_roi =
      patch.opset() < 13 ? patch.Constant(Tensor::FromFloats(DType::kFloat, {0}, {})) : nullptr;
  return patch.Add(Op::kResize, {x, no_roi, scales}, attributes);
}

Outcome ConvertUpsample(const Node& node, Patch& patch) {
  const auto* list = node.Find<std::vector<float>>("scales");
  const Value* scales =
      list != nullptr
          ? patch.Constant(Tensor::FromFloats(DType::kFloat, {std::ssize(*list)}, *list))
          : node.input(1);
  Require(node.input(0) != nullptr && scales != nullptr);
  return patch.Replace(node, OldResize(node, patch, node.input(0), scales, "floor"));
}

// At opset 10 the nearest element is the earlier one on an axis that grows, and the later one on
// an axis that shrinks.
Outcome ConvertFirstResize(const Node& node, Patch& patch) {
  const Value* x = node.input(0);
  const Value* scales = node.input(1);
  const auto all = [&](auto test) {
    return scales->tensor() != nullptr && std::ranges::all_of(scales->tensor()->ToFloats(), test);
  };
  if (node.String("mode", "nearest") != "nearest" || all([](float s) { return s >= 1; })) {
    return patch.Replace(node, OldResize(node, patch, x, scales, "floor"));
  }
  if (all([](float s) { return s <= 1; })) {
    return patch.Replace(node, OldResize(node, patch, x, scales, "ceil"));
  }
  const Value* one = patch.Scalar(DType::kFloat, 1);
  const Value* shrunk = OldResize(node, patch, x, patch.Min(scales, one), "ceil");
  return patch.Replace(node, OldResize(node, patch, shrunk, patch.Max(scales, one), "floor"));
}

// Operands can now be omitted in place of being empty, and one way of mapping coordinates is gone.
Outcome ConvertSecondResize(const Node& node, Patch& patch) {
  Values inputs = node.inputs;
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && inputs[i]->has_rank() && inputs[i]->size() == 0)
      inputs[i] = nullptr;
  }
  Attributes attributes = node.attributes;
  if (node.String("coordinate_transformation_mode", "") == "tf_half_pixel_for_nn") {
    if (node.String("mode", "nearest") != "nearest" || node.String("nearest_mode", "") != "floor") {
      return patch.Refuse("opset 13 has tf_half_pixel_for_nn only with nearest_mode floor");
    }
    attributes = With(Without(attributes, "coordinate_transformation_mode"),
                      {"nearest_mode", "round_prefer_ceil"});
  }
  return Restate(node, patch, inputs, attributes);
}

Outcome ConvertScatter(const Node& node, Patch& patch) {
  Require(node.input_count() == 3 && std::ranges::count(node.inputs, nullptr) == 0);
  return patch.Replace(node, patch.Add(Op::kScatterElements, node.inputs, node.attributes));
}

// It could not train, so its ratio meant nothing.
Outcome ConvertDropout(const Node& node, Patch& patch) {
  if (node.IsOutputUsed(1)) return patch.Refuse("its mask has another type or other values there");
  return patch.Replace(node, patch.Add(Op::kDropout, {node.input(0)}));
}

Outcome ConvertBatchNormalization(const Node& node, Patch& patch) {
  if (!node.Flag("spatial", true)) return patch.Refuse("spatial=0 exists only up to opset 8");
  if (node.output_count() > 1 && patch.opset() >= 14) {
    return patch.Refuse("its training outputs exist only up to opset 13");
  }
  return Restate(node, patch, node.inputs, Without(node.attributes, "spatial"));
}

// The bounds of Clip and the value of Pad were floats, and now have the type of the data.
Outcome ConvertFloatOperands(const Node& node, Patch& patch) {
  Values inputs = node.inputs;
  for (size_t i = node.op == Op::kPad ? 2 : 1; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    inputs[i] = patch.Scalar(inputs[0]->type(), inputs[i]->tensor()->ToDoubles()[0]);
  }
  return Restate(node, patch, inputs, node.attributes);
}

// Equal pieces now have to be asked for.
Outcome ConvertSplit(const Node& node, Patch& patch) {
  const Value* x = node.input(0);
  const Value* given = node.input(1);
  if (given != nullptr && !(given->has_rank() && given->size() == 0)) return NoMatch();
  const int64_t axis = node.Int("axis", 0);
  const int64_t count = node.output_count();
  if (x->has_rank() && !x->dim(axis).range().Contains(0)) {
    return Restate(node, patch, {x}, With(node.attributes, {"num_outputs", count}));
  }
  // With num_outputs, ONNX Runtime refuses an empty axis.
  const int index = x->has_rank() ? x->Axis(axis) : static_cast<int>(axis);
  const Value* extents =
      patch.Gather(patch.Add(Op::kShape, {x}), patch.IntList(Ints(count, index)));
  return Restate(node, patch, {x, patch.Add(Op::kDiv, {extents, patch.Int(count)})},
                 node.attributes);
}

// With count_include_pad, ONNX Runtime used to divide by the whole window. From opset 19 it leaves
// out what ceil_mode adds, so that becomes padding, and miscounts some padding, so that becomes a
// Pad.
Outcome ConvertAveragePool(const Node& node, Patch& patch) {
  if (!node.Flag("count_include_pad")) return NoMatch();
  const Ints kernel = node.IntList("kernel_shape");
  const size_t rank = kernel.size();
  if (node.String("auto_pad", "").starts_with("SAME")) {
    return rank == 1 ? NoMatch() : patch.Refuse("ONNX Runtime miscounts its padding from opset 19");
  }
  const Ints strides = node.IntList("strides", Ints(rank, 1));
  Ints pads = node.IntList("pads", Ints(2 * rank, 0));
  Require(strides.size() == rank && pads.size() == 2 * rank);
  for (size_t i = 0; node.Flag("ceil_mode") && i < rank; ++i) {
    pads[rank + i] = (Min(Dim(pads[rank + i]) + strides[i], kernel[i]) - 1).constant();
  }
  const Attributes attributes = Without(Without(node.attributes, "ceil_mode"), "auto_pad");
  if (!MiscountsPadding(pads)) {
    return Restate(node, patch, node.inputs, With(attributes, {"pads", pads}));
  }
  pads.insert(pads.begin() + rank, 2, 0);  // The batch and the channels.
  pads.insert(pads.begin(), 2, 0);
  return Restate(node, patch, {patch.Add(Op::kPad, {node.input(0), patch.IntList(pads)})},
                 Without(attributes, "pads"));
}

Outcome ConvertRoiAlign(const Node& node, Patch& patch) {
  return Restate(node, patch, node.inputs,
                 With(node.attributes, {"coordinate_transformation_mode", "output_half_pixel"}));
}

Outcome ConvertGridSample(const Node& node, Patch& patch) {
  const std::string mode(absl::StripPrefix(node.String("mode", "bilinear"), "bi"));
  return Restate(node, patch, node.inputs, With(node.attributes, {"mode", mode}));
}

Outcome ConvertDft(const Node& node, Patch& patch) {
  return Restate(node, patch, {node.input(0), node.input(1), patch.Int(node.Int("axis", 1))},
                 Without(node.attributes, "axis"));
}

// It had a scale and a bias for each group, and now has them for each channel.
Outcome ConvertGroupNormalization(const Node& node, Patch& patch) {
  Require(node.input_count() == 3 && std::ranges::count(node.inputs, nullptr) == 0);
  const int64_t channels = node.input(0)->dim(1).constant();
  const int64_t groups = node.Int("num_groups", 0);
  constexpr int64_t kMostChannels = int64_t{1} << 20;
  Require(groups > 0 && channels % groups == 0 && channels <= kMostChannels);
  Ints group_of;
  for (int64_t i = 0; i < channels; ++i) group_of.push_back(i / (channels / groups));
  Values inputs = node.inputs;
  for (const int i : {1, 2}) inputs[i] = patch.Gather(inputs[i], patch.IntList(group_of));
  return patch.Replace(node, patch.Add(Op::kGroupNormalization, inputs, node.attributes));
}

Outcome ConvertScan(const Node& /*node*/, Patch& patch) {
  return patch.Refuse("a Scan with a batch axis exists only at opset 8");
}

// ONNX Runtime had it before ONNX did, with the same meaning.
Outcome Adopt(const Node& node, Patch& patch) {
  Require(node.input(0) != nullptr);
  return patch.Replace(
      node, patch.AddNode(OpNamed(node.type), node.inputs, node.attributes, node.output_count()));
}

struct Change {
  std::string_view type;
  int opset;
  Outcome (*convert)(const Node& node, Patch& patch);
};

// An operator's first conversion that applies goes all the way to the new opset.
constexpr auto kChanges = std::to_array<Change>({
    {"AveragePool", 19, ConvertAveragePool},
    {"BatchNormalization", 9, ConvertBatchNormalization},
    {"BatchNormalization", 14, ConvertBatchNormalization},
    {"Clip", 11, ConvertFloatOperands},
    {"DFT", 20, ConvertDft},
    {"Dropout", 10, ConvertDropout},
    {"Dropout", 12, ConvertDropout},
    {"GridSample", 20, ConvertGridSample},
    {"GroupNormalization", 21, ConvertGroupNormalization},
    {"Hardmax", 13, ConvertSoftmax},
    {"LayerNormalization", 17, Adopt},
    {"LogSoftmax", 13, ConvertSoftmax},
    {"Pad", 11, ConvertFloatOperands},
    {"Resize", 11, ConvertFirstResize},
    {"Resize", 13, ConvertSecondResize},
    {"RoiAlign", 16, ConvertRoiAlign},
    {"Scan", 9, ConvertScan},
    {"Scatter", 11, ConvertScatter},
    {"Softmax", 13, ConvertSoftmax},
    {"Split", 18, ConvertSplit},
    {"ThresholdedRelu", 10, Adopt},
    {"Upsample", 9, ConvertUpsample},
    {"Upsample", 10, ConvertUpsample},
});

const Change* FirstChange(std::string_view type, int from, int to) {
  const auto* const found = std::ranges::find_if(kChanges, [&](const Change& change) {
    return change.type == type && from < change.opset && change.opset <= to;
  });
  return found != kChanges.end() ? found : nullptr;
}

}  // namespace

bool ChangesMeaning(std::string_view type, int from, int to) {
  return FirstChange(type, from, to) != nullptr;
}

Outcome Convert(const Node& node, int from, Patch& patch) {
  // Some exporters went on writing these two after ONNX had deprecated them.
  if (node.op == Op::kOther && (node.type == "Upsample" || node.type == "Scatter")) from = 0;
  if (const Change* change = FirstChange(node.type, from, patch.opset())) {
    return change->convert(node, patch);
  }
  const bool is_still_extra = node.type == "SimplifiedLayerNormalization" ||
                              node.type == "StridedSlice" ||
                              ChangesMeaning(node.type, patch.opset(), NewestOpset());
  if (node.op != Op::kOther || is_still_extra) return NoMatch();
  return patch.Refuse("opset %d does not define it, so its meaning is unknown", from);
}

}  // namespace onnxfold
