// A Resize along a padded axis, or to a size that data decides, as weighted gathers. The source
// coordinates are computed in float by ONNX Runtime's formulas, since rounding them picks the rows.
#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "ops/operands.h"
#include "ops/value_range.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

class AxisResizer {
 public:
  // Without a scale, it follows from the sizes.
  AxisResizer(Site& site, int axis, const Value* scale)
      : site_(site),
        b_(site.b),
        axis_(axis),
        size_(site.scope.Bound(site.extent(axis))),
        from_(b_.Cast(site.scope.Count(Max(site.node.input(0)->dim(axis), 1)), DType::kFloat)),
        to_(b_.Cast(site.scope.Count(Max(site.extent(axis), 1)), DType::kFloat)),
        scale_(scale != nullptr ? scale : Apply(Op::kDiv, to_, from_)) {}

  // `least_scale` bounds how many rows one result can draw on.
  Padded Resize(const Padded& x, double least_scale) {
    const std::string_view mode = site_.node.String("mode", "nearest");
    const Value* source = SourceCoordinates();
    if (mode == "nearest") return RowsAt(x, Rounded(source));
    const int reach = mode == "linear" ? 1 : 2;
    if (site_.node.Flag("antialias") || site_.node.Flag("exclude_outside")) {
      return Filtered(x, source, reach, least_scale);
    }
    if (mode == "linear")
      source = b_.Min(b_.Max(source, Number(0)), Apply(Op::kSub, from_, Number(1)));
    const Value* below = b_.Add(Op::kFloor, {source});
    const Value* fraction = Apply(Op::kSub, source, below);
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
    const Value* last = site_.scope.Count(Max(site_.extent(axis_), 1) - 1);
    const Value* x = b_.Cast(b_.Min(Iota(b_, size_), last), DType::kFloat);
    if (mode == "asymmetric") return Apply(Op::kDiv, x, scale_);
    const Value* centered = Apply(Op::kDiv, Apply(Op::kAdd, x, Number(0.5)), scale_);
    if (mode == "tf_half_pixel_for_nn") return centered;
    if (mode == "half_pixel") return Apply(Op::kSub, centered, Number(0.5));
    if (mode == "half_pixel_symmetric") {
      const Value* share = Apply(Op::kDiv, to_, Apply(Op::kMul, scale_, from_));
      const Value* margin =
          Apply(Op::kMul, Apply(Op::kDiv, from_, Number(2)), Apply(Op::kSub, Number(1), share));
      return Apply(Op::kSub, Apply(Op::kAdd, margin, centered), Number(0.5));
    }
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

  // Each result is a normalized sum over a window, which antialiasing widens as the scale falls.
  // The places in the window get an axis of their own.
  Padded Filtered(const Padded& x, const Value* source, int reach, double least_scale) {
    const bool widens = site_.node.Flag("antialias");
    const Value* stretch =
        widens ? b_.Max(Apply(Op::kDiv, Number(1), scale_), Number(1)) : Number(1);
    const double widest = widens ? std::max(1 / least_scale, 1.0) : 1;
    const auto taps = static_cast<int64_t>(std::ceil(2 * reach * widest)) + 1;
    const Value* center = b_.Unsqueeze(source, {1});
    const Value* first = b_.Add(Op::kFloor, {Apply(Op::kSub, Apply(Op::kAdd, center, Number(1)),
                                                   Apply(Op::kMul, stretch, Number(reach)))});
    const Value* places = Apply(Op::kAdd, first, b_.Cast(Iota(b_, taps), DType::kFloat));
    const Value* distance =
        Apply(Op::kDiv, b_.Add(Op::kAbs, {Apply(Op::kSub, places, center)}), stretch);
    const Value* is_read = Apply(Op::kLess, distance, Number(reach));
    if (site_.node.Flag("exclude_outside")) {
      is_read = Apply(Op::kAnd, is_read,
                      Apply(Op::kAnd, Apply(Op::kGreater, places, Number(-1)),
                            Apply(Op::kLess, places, from_)));
    }
    distance = b_.Min(distance, Number(reach));
    const Value* weight = reach == 1
                              ? Apply(Op::kSub, Number(1), distance)
                              : b_.Where(Apply(Op::kLess, distance, Number(1)),
                                         CubicWeight(distance, true), CubicWeight(distance, false));
    weight = b_.Where(is_read, weight, Number(0));
    weight = Apply(Op::kDiv, weight, b_.Reduce(Op::kReduceSum, weight, {1}, /*keep_dims=*/true));

    const Padded rows = RowsAt(x, places);
    const std::vector<int> trailing = AxesBetween(2, x.rank() - axis_ + 1);
    const Value* read =
        b_.Where(b_.Unsqueeze(is_read, trailing), rows.value, Zero(b_, x.value->type()));
    const Value* terms =
        Apply(Op::kMul, read, b_.Unsqueeze(b_.Cast(weight, x.value->type()), trailing));
    return rows.With(b_.Reduce(Op::kReduceSum, terms, {axis_ + 1}));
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

struct Resizing {
  int axis;
  const Value* scale;  // Null if the node gives sizes.
  double least_scale;
};

// Null if the node gives sizes.
const Value* ScalesOf(const Site& site) {
  const int input = site.node.opset < 11 ? 1 : 2;
  const Value* operand = site.node.input(input);
  return operand != nullptr && operand->size() != 0 ? site.inputs[input].value : nullptr;
}

// The axes that may change.
std::vector<Resizing> ResizingsOf(Site& site, const std::vector<int>& listed) {
  Builder& b = site.b;
  const Value* scales = ScalesOf(site);
  std::vector<Resizing> resizings;
  for (int i = 0; i < std::ssize(listed); ++i) {
    const Dim from = site.node.input(0)->dim(listed[i]);
    const Dim to = site.extent(listed[i]);
    const double least = static_cast<double>(std::max<int64_t>(to.range().lo, 1)) /
                         static_cast<double>(std::max<int64_t>(site.scope.Bound(from), 1));
    if (scales == nullptr) {
      if (to != from) resizings.push_back({listed[i], nullptr, least});
    } else if (const Bounds range = ElementRange(*scales, i); range.lo != 1 || range.hi != 1) {
      const Value* scale = b.Gather(scales, b.Int(i));
      resizings.push_back({listed[i], scale, std::max(least, range.lo)});
      if (!site.Introduces(to)) continue;
      const Value* product =
          b.Add(Op::kMul, {b.Cast(site.scope.Count(from), DType::kFloat), scale});
      site.scope.Measure(to, b.Cast(product, DType::kInt64));
    }
  }
  return resizings;
}

// ONNX Runtime copies a tensor whose shape stays the same, whatever the scales are.
void IgnoreIdleScales(Site& site, std::vector<Resizing>& resizings) {
  Builder& b = site.b;
  const Value* is_idle = b.Scalar(DType::kBool, 1);
  for (const Resizing& resizing : resizings) {
    const Dim from = site.node.input(0)->dim(resizing.axis);
    const Dim to = site.extent(resizing.axis);
    if (resizing.scale == nullptr || ProvablyDifferent(from, to) ||
        ValueRange(*resizing.scale).lo >= 2)
      return;
    is_idle = b.Add(Op::kAnd,
                    {is_idle, b.Add(Op::kEqual, {site.scope.Count(from), site.scope.Count(to)})});
  }
  for (Resizing& resizing : resizings) {
    resizing.scale = b.Where(is_idle, b.Scalar(DType::kFloat, 1), resizing.scale);
  }
}

}  // namespace

void LowerResize(Site& site) {
  const Node& node = site.node;
  const int rank = site.inputs[0].rank();
  const std::vector<int> all = AxesBetween(0, rank);
  const std::vector<int> listed =
      NormalizeAxes(node.IntList("axes", {all.begin(), all.end()}), rank);
  const Value* scales = ScalesOf(site);
  const bool is_native = std::ranges::all_of(all, [&](int axis) {
    return site.signature.LinkOf({0, axis}) != Axis::kUnlinked ||
           (site.inputs[0].axes[axis] == nullptr && site.extent(axis).is_constant());
  });
  // Only the sizes may have to change, to those of the padded axes.
  if (is_native && (scales == nullptr || scales->tensor() != nullptr)) {
    site.Align();
    Ints sizes;
    for (const int axis : listed) {
      sizes.push_back(site.extent(axis).is_constant() ? site.extent(axis).constant()
                                                      : site.inputs[0].size(axis));
    }
    if (scales == nullptr) site.inputs.at(3) = Padded::Plain(site.b.IntList(sizes));
    return site.BindClone();
  }

  if (node.String("mode", "nearest") != "nearest" && !IsFloat(node.input(0)->type())) {
    throw Obstacle("interpolates integers, which each runtime rounds in its own way");
  }
  if (node.String("keep_aspect_ratio_policy", "stretch") != "stretch" && scales == nullptr) {
    throw Obstacle("has no padding rule for keep_aspect_ratio_policy");
  }
  std::vector<Resizing> resizings = ResizingsOf(site, listed);
  IgnoreIdleScales(site, resizings);
  Padded x = site.inputs[0];
  for (const auto& [axis, scale, least_scale] : resizings) {
    x = AxisResizer(site, axis, scale).Resize(x, least_scale);
  }
  site.Bind(x);
}

}  // namespace onnxfold
