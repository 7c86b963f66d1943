// Convolutions and pools for which a neutral value behind the valid rows is not enough: where the
// windows start, what an average divides by, or an index depends on the number of rows.
//
// The operator's own padding is written out around the valid rows, and it then runs without any.
#include "ops/windows.h"

#include <algorithm>

#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

class WindowLowering {
 public:
  explicit WindowLowering(Site& site) : site_(site), b_(site.b), node_(site.node) {}

  void Run() {
    site_.Align();
    Padded& x = site_.inputs[0];
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (site_.ObservesPadding(0, axis)) site_.Compact({0, axis});
    }
    // A convolution mixes channels, which only its Signature knows how to pad.
    Require(node_.input_count() == 1 ||
            (x.axes[1] == nullptr &&
             std::ranges::none_of(std::span(site_.inputs).subspan(1), &Padded::has_padding)));
    Padded result = x;
    for (int axis = 2; const Sliding& window : WindowOf(node_)) {
      result.axes[axis] = site_.scope.Compact(site_.extent(axis));
      spreads_.push_back(Spread(axis++, window));
    }
    const Value* surrounded = Surrounded(x.value);
    Values inputs = site_.InputValues();
    inputs[0] = b_.Where(Everywhere(&Places::is_inside), surrounded, FillerOf(surrounded));
    const Node& clone = Slide(inputs);
    site_.Bind(
        result.With(node_.op == Op::kAveragePool ? Averaged(clone.output()) : clone.output()));
    if (node_.IsOutputUsed(1)) site_.Bind(result.With(TrueIndices(clone)), 1);
  }

 private:
  // What lies under the windows of one axis.
  struct Places {
    const Value* rows;        // The nearest valid row.
    const Value* is_inside;   // Whether it is that row.
    const Value* is_counted;  // Whether an average divides by it.
  };

  Places Spread(int axis, const Sliding& window) {
    const Padded& x = site_.inputs[0];
    const Value* count = CountAlong(b_, x, axis);
    const Value* before = b_.Int(window.before);
    const Value* end = Plus(b_, count, b_.Int(window.after));
    if (window.pads_itself) {
      if (ProvablyLess(window.span + 1, window.stride)) {
        throw Obstacle(
            "has SAME padding and a stride well beyond its kernel, on which runtimes disagree");
      }
      const Value* reach =
          site_.scope.Count((site_.extent(axis) - 1) * window.stride + window.span);
      const bool favors_front = node_.String("auto_pad", "") == "SAME_LOWER";
      const Value* total = b_.Add(Op::kSub, {reach, count});
      before = b_.Add(Op::kDiv, {Plus(b_, total, b_.Int(favors_front ? 1 : 0)), b_.Int(2)});
      end = b_.Add(Op::kSub, {reach, before});
    }
    const Dim size = Dim(site_.scope.Bound(site_.extent(axis)) - 1) * window.stride + window.span;
    const Value* offsets = b_.Add(Op::kSub, {Iota(b_, size.constant()), before});
    const Value* rows = b_.Max(b_.Min(offsets, b_.Add(Op::kSub, {count, b_.Int(1)})), b_.Int(0));
    const Value* is_inside = b_.Add(
        Op::kAnd, {b_.Add(Op::kEqual, {offsets, rows}), b_.Add(Op::kLess, {offsets, count})});
    return {rows, is_inside,
            node_.Flag("count_include_pad") ? b_.Add(Op::kLess, {offsets, end}) : is_inside};
  }

  const Value* Everywhere(const Value* Places::* flag) {
    const Value* all = nullptr;
    for (int axis = 2; const Places& places : spreads_) {
      const Value* one = Along(b_, places.*flag, axis++, site_.inputs[0].rank());
      all = all != nullptr ? b_.Add(Op::kAnd, {all, one}) : one;
    }
    return all;
  }

  const Value* Surrounded(const Value* x) {
    for (int axis = 2; const Places& places : spreads_) x = b_.Gather(x, places.rows, axis++);
    return x;
  }

  const Value* FillerOf(const Value* x) {
    if (node_.op == Op::kMaxPool)
      return Loser(b_, Padded::Plain(x), AxesBetween(2, x->rank()), Neutral::kLowest);
    const bool has_zero_point = !IsFloat(x->type()) && node_.input(2) != nullptr;
    return has_zero_point ? AsScalar(b_, site_.inputs[2].value) : Zero(b_, x->type());
  }

  const Node& Slide(const Values& inputs) {
    Attributes attributes = node_.attributes;
    for (const char* name :
         {"auto_pad", "pads", "ceil_mode", "count_include_pad", "storage_order"}) {
      attributes = Without(std::move(attributes), name);
    }
    return b_.Clone(node_, inputs, attributes);
  }

  // Pooling the places that count gives their share of each window.
  const Value* Averaged(const Value* over_whole_windows) {
    // Before opset 19 ONNX Runtime also counts what sticks out beyond the padding.
    if (node_.Flag("count_include_pad") && node_.opset < 19) return over_whole_windows;
    const DType type = over_whole_windows->type();
    const Value* counted = b_.Unsqueeze(b_.Cast(Everywhere(&Places::is_counted), type), {0, 1});
    const auto places = static_cast<double>(ElementCount(node_.IntList("kernel_shape")));
    const Value* share = b_.Max(Slide({counted}).output(), b_.Scalar(type, 1 / places));
    return b_.Add(Op::kDiv, {over_whole_windows, share});
  }

  // The indices of a MaxPool count through the tensor that it was given.
  const Value* TrueIndices(const Node& pool) {
    const Padded& x = site_.inputs[0];
    Values coordinates = Unraveled(pool.output(1), DimsOf(pool.input(0)));
    for (int axis = 2; axis < x.rank(); ++axis) {
      coordinates[axis] = b_.Gather(spreads_[axis - 2].rows, coordinates[axis]);
    }
    std::vector<int> order = AxesBetween(0, x.rank());
    if (node_.Flag("storage_order")) std::reverse(order.begin() + 2, order.end());
    const Value* index = coordinates[0];
    for (const int axis : std::span(order).subspan(1)) {
      index = Plus(b_, Times(b_, index, CountAlong(b_, x, axis)), coordinates[axis]);
    }
    return index;
  }

  // ONNX Runtime gives a window of nothing but -inf a negative index.
  Values Unraveled(const Value* indices, const Ints& dims) {
    Values extents;
    for (const int64_t dim : dims) extents.push_back(b_.Int(dim));
    return CoordinatesAt(b_, b_.Max(indices, b_.Int(0)), extents);
  }

  Site& site_;
  Builder& b_;
  const Node& node_;
  std::vector<Places> spreads_;
};

}  // namespace

void LowerWindows(Site& site) {
  const int first = site.node.IsOutputUsed(1) ? 0 : 2;
  const bool needs_counts =
      std::ranges::any_of(AxesBetween(first, site.inputs[0].rank()),
                          [&](int axis) { return site.ObservesPadding(0, axis); });
  if (!needs_counts) return LowerBySignature(site);
  WindowLowering(site).Run();
}

}  // namespace onnxfold
