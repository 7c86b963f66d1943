// A Resize along a padded axis, or to a size that data decides, as weighted gathers. The source
// coordinates are computed in float by ONNX Runtime's formulas, since rounding them picks the rows.
#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "ops/operands.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

class AxisResizer {
 public:
  AxisResizer(Site& site, int axis, std::optional<float> scale)
      : site_(site),
        b_(site.b),
        axis_(axis),
        size_(site.scope.Bound(site.extent(axis))),
        from_(b_.Cast(site.scope.Count(Max(site.node.input(0)->dim(axis), 1)), DType::kFloat)),
        to_(b_.Cast(site.scope.Count(Max(site.extent(axis), 1)), DType::kFloat)),
        scale_(scale ? Number(*scale) : Apply(Op::kDiv, to_, from_)) {}

  Padded Resize(const Padded& x) {
    const std::string_view mode = site_.node.String("mode", "nearest");
    const Value* source = SourceCoordinates();
    if (mode == "nearest") return RowsAt(x, Rounded(source));
    if (mode == "linear")
      source = b_.Min(b_.Max(source, Number(0)), Apply(Op::kSub, from_, Number(1)));
    const Value* below = b_.Add(Op::kFloor, {source});
    const Value* fraction = Apply(Op::kSub, source, below);
    const int reach = mode == "linear" ? 1 : 2;
    Padded sum;
    for (int offset = 1 - reach; offset <= reach; ++offset) {
      const Value* distance = offset <= 0 ? Apply(Op::kSub, fraction, Number(offset))
                                          : Apply(Op::kSub, Number(offset), fraction);
      const Value* weight = mode == "linear" ? Apply(Op::kSub, Number(1), distance)
                                             : CubicWeight(distance, offset == 0 || offset == 1);
      const Padded rows = RowsAt(x, Apply(Op::kAdd, below, Number(offset)));
      const Value* term =
          Apply(Op::kMul, rows.value, Along(b_, b_.Cast(weight, x.value->type()), axis_, x.rank()));
      sum = rows.With(sum.value != nullptr ? Apply(Op::kAdd, sum.value, term) : term);
    }
    return sum;
  }

 private:
  const Value* Number(double value) { return b_.Scalar(DType::kFloat, value); }
  const Value* Apply(Op op, const Value* x, const Value* y) { return b_.Add(op, {x, y}); }

  const Value* SourceCoordinates() {
    const std::string_view mode = site_.node.String(
        "coordinate_transformation_mode", site_.node.opset < 11 ? "asymmetric" : "half_pixel");
    const Value* x = b_.Cast(Iota(b_, size_), DType::kFloat);
    if (mode == "asymmetric") return Apply(Op::kDiv, x, scale_);
    const Value* centered = Apply(Op::kDiv, Apply(Op::kAdd, x, Number(0.5)), scale_);
    if (mode == "tf_half_pixel_for_nn") return centered;
    if (mode == "half_pixel") return Apply(Op::kSub, centered, Number(0.5));
    if (mode != "pytorch_half_pixel" && mode != "align_corners") {
      throw Obstacle(absl::StrFormat("has no padding rule for the coordinates \"%s\"", mode));
    }
    const Value* of_several =
        mode == "align_corners"
            ? Apply(Op::kDiv, Apply(Op::kMul, x, Apply(Op::kSub, from_, Number(1))),
                    Apply(Op::kSub, to_, Number(1)))
            : Apply(Op::kSub, centered, Number(0.5));
    return b_.Where(Apply(Op::kGreater, to_, Number(1)), of_several, Number(0));
  }

  const Value* Rounded(const Value* x) {
    const std::string_view mode = site_.node.String("nearest_mode", "round_prefer_floor");
    const Value* below = b_.Add(Op::kFloor, {x});
    const Value* above = b_.Add(Op::kCeil, {x});
    if (site_.node.opset < 11) return b_.Where(Apply(Op::kLess, scale_, Number(1)), above, below);
    if (mode == "floor" || mode == "ceil") return mode == "floor" ? below : above;
    const Value* fraction = Apply(Op::kSub, x, below);
    if (mode == "round_prefer_ceil")
      return b_.Where(Apply(Op::kLess, fraction, Number(0.5)), below, above);
    return b_.Where(Apply(Op::kGreater, fraction, Number(0.5)), above, below);
  }

  // Keys' kernel, by Horner's rule.
  const Value* CubicWeight(const Value* distance, bool is_near) {
    const double a = site_.node.Float("cubic_coeff_a", -0.75F);
    const auto coefficients =
        is_near ? std::array{a + 2, -(a + 3), 0.0, 1.0} : std::array{a, -5 * a, 8 * a, -4 * a};
    const Value* weight = Number(coefficients[0]);
    for (const double coefficient : std::span(coefficients).subspan(1)) {
      weight = Apply(Op::kAdd, Apply(Op::kMul, weight, distance), Number(coefficient));
    }
    return weight;
  }

  // A coordinate beyond an end reads the row at that end.
  Padded RowsAt(const Padded& x, const Value* coordinates) {
    const Value* last = b_.Add(Op::kSub, {CountAlong(b_, x, axis_), b_.Int(1)});
    const Value* row_numbers = b_.Min(b_.Cast(coordinates, DType::kInt64), last);
    return Taken(b_, x, axis_, site_.scope.Compact(site_.extent(axis_)), row_numbers);
  }

  Site& site_;
  Builder& b_;
  int axis_;
  int64_t size_;
  const Value* from_;
  const Value* to_;
  const Value* scale_;
};

// One for each axis, or none if the node gives sizes.
std::vector<float> ScalesOf(const Node& resize, const std::vector<int>& axes) {
  const Value* operand = resize.input(resize.opset < 11 ? 1 : 2);
  if (operand == nullptr || operand->size() == 0) return {};
  if (operand->tensor() == nullptr) throw Obstacle("has scales that are computed");
  const std::vector<float> listed = operand->tensor()->ToFloats();
  std::vector<float> scales(resize.input(0)->rank(), 1);
  for (size_t i = 0; i < axes.size(); ++i) scales[axes[i]] = listed.at(i);
  return scales;
}

}  // namespace

void LowerResize(Site& site) {
  const Node& node = site.node;
  const int rank = site.inputs[0].rank();
  const std::vector<int> all = AxesBetween(0, rank);
  const std::vector<int> listed =
      NormalizeAxes(node.IntList("axes", {all.begin(), all.end()}), rank);
  const std::vector<float> scales = ScalesOf(node, listed);
  const bool is_native = std::ranges::all_of(all, [&](int axis) {
    return site.signature.LinkOf({0, axis}) != Axis::kUnlinked ||
           (site.inputs[0].axes[axis] == nullptr && site.extent(axis).is_constant());
  });
  if (is_native) {  // Only the sizes may have to change, to those of the padded axes.
    site.Align();
    Ints sizes;
    for (const int axis : listed) {
      sizes.push_back(site.extent(axis).is_constant() ? site.extent(axis).constant()
                                                      : site.inputs[0].size(axis));
    }
    if (scales.empty()) site.inputs.at(3) = Padded::Plain(site.b.IntList(sizes));
    return site.BindClone();
  }

  const bool interpolates = node.String("mode", "nearest") != "nearest";
  if (node.Flag("antialias") || node.Flag("exclude_outside") ||
      (interpolates && !IsFloat(node.input(0)->type()))) {
    throw Obstacle("has no padding rule for antialias, exclude_outside or interpolated integers");
  }
  Padded x = site.inputs[0];
  for (const int axis : listed) {
    if (scales.empty() ? site.extent(axis) == node.input(0)->dim(axis) : scales[axis] == 1)
      continue;
    x = AxisResizer(site, axis, scales.empty() ? std::nullopt : std::optional(scales[axis]))
            .Resize(x);
  }
  site.Bind(x);
}

}  // namespace onnxfold
