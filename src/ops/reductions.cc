// Operators that combine the elements along some axes.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "ops/contents.h"
#include "ops/families.h"
#include "ops/operands.h"
#include "ops/strided.h"

namespace onnxfold {
namespace {

// Nothing where no value is neutral. ArgMax and Hardmax observe positions, and a mean its count.
std::optional<Neutral> NeutralOf(Op op) {
  switch (op) {
    case Op::kReduceSum:
    case Op::kReduceSumSquare:
    case Op::kReduceL1:
    case Op::kReduceL2:
    case Op::kReduceLogSum:
      return Neutral::kZero;
    case Op::kReduceProd:
      return Neutral::kOne;
    case Op::kReduceMax:
    case Op::kReduceLogSumExp:
    case Op::kSoftmax:
    case Op::kLogSoftmax:
      return Neutral::kLowest;
    case Op::kReduceMin:
      return Neutral::kHighest;
    default:
      return std::nullopt;
  }
}

Axes CombineAlong(Signature& s, const std::vector<int>& reduced) {
  Axes axes = s.PassExcept(0, reduced);
  if (const std::optional<Neutral> neutral = NeutralOf(s.node.op)) {
    for (const int axis : reduced) axes[axis] = s.Combine({{0, axis}}, *neutral);
  }
  return axes;
}

Dim Step(Op op, Dim a, Dim b) {
  if (op == Op::kReduceSum) return a + b;
  if (op == Op::kReduceProd) return a * b;
  return op == Op::kReduceMax ? Max(a, b) : Min(a, b);
}

double Step(Op op, double a, double b) {
  if (op == Op::kReduceSum) return a + b;
  if (op == Op::kReduceProd) return a * b;
  Require(!std::isnan(a) && !std::isnan(b));  // Runtimes differ.
  return op == Op::kReduceMax ? std::max(a, b) : std::min(a, b);
}

void DescribeReduce(Signature& s) {
  const std::vector<int> reduced = ReducedAxes(s.node);
  Axes axes = CombineAlong(s, reduced);
  for (const int axis : std::views::reverse(reduced)) {
    if (s.node.Flag("keepdims", true)) {
      axes[axis] = 1;
    } else {
      axes.erase(axes.begin() + axis);
    }
  }
  const bool gives_positions = s.node.op == Op::kArgMax || s.node.op == Op::kArgMin;
  s.SetOutput(0, gives_positions ? DType::kInt64 : s.type(0), axes);
}

// For the reductions that exporters use on shapes, and to count a mask.
void DescribeExactReduce(Signature& s) {
  DescribeReduce(s);
  if (!IsIndex(s.type(0)) || Product(ShapeOf(s.output(0).axes.value_or(Axes{}))) != 1) return;
  const Node* cast = s.in(0).ProducedBy(Op::kCast);
  if (s.node.op == Op::kReduceSum && cast != nullptr && cast->input(0)->type() == DType::kBool) {
    s.SetContents({CountOf(s.in(0), s.dims())});
  } else if (const auto contents = KnownContents(s.in(0)); contents && !contents->empty()) {
    Dim result = contents->front();
    for (size_t i = 1; i < contents->size(); ++i) result = Step(s.node.op, result, (*contents)[i]);
    if (s.type(0) == DType::kInt64 || !result.is_data_dependent()) s.SetContents({result});
  } else if (s.in(0).size() == 1) {
    s.SetContents(s.Contents(0));
  }
}

template <typename T>
std::vector<T> Reduce(const Call& call, const std::vector<T>& elements) {
  Ints kept = call.in(0).dims();
  for (const int axis : ReducedAxes(call.node)) kept[axis] = 1;
  const Ints targets = View::Broadcast(kept, call.in(0).dims()).Positions();
  std::vector<T> results(ElementCount(kept));
  std::vector<bool> is_started(results.size());
  for (size_t i = 0; i < elements.size(); ++i) {
    T& result = results[targets[i]];
    result = is_started[targets[i]] ? Step(call.node.op, result, elements[i]) : elements[i];
    is_started[targets[i]] = true;
  }
  return results;
}

std::vector<Tensor> ReduceKernel(const Call& call) {
  Require(call.in(0).size() > 0);  // Runtimes differ.
  if (IsFloat(call.type())) {
    return {Tensor::FromDoubles(call.type(), call.dims(), Reduce(call, call.in(0).ToDoubles()))};
  }
  const Ints elements = call.in(0).ToInts();
  const std::vector<Dim> results = Reduce(call, std::vector<Dim>(elements.begin(), elements.end()));
  return {Tensor::FromInts(call.type(), call.dims(), ConstantDims(results).value_or(Ints{}))};
}

void DescribeSoftmax(Signature& s) {
  s.SetOutput(0, s.type(0), CombineAlong(s, ReducedAxes(s.node)));
}

void DescribeCumulative(Signature& s) {
  if (!s.in(1).ints()) {
    s.SetOutput(0, s.type(0), Unlinked(s.in(0).shape()));
    return;
  }
  Require(s.in(1).size() == 1);
  const int axis = s.in(0).Axis(s.Constants(1)[0]);
  Axes axes = s.PassExcept(0, {{axis}});
  axes[axis] = s.Combine({{0, axis}}, s.node.op == Op::kCumSum ? Neutral::kZero : Neutral::kOne);
  s.SetOutput(0, s.type(0), axes);
}

}  // namespace

std::vector<OpInfo> ReductionOps() {
  std::vector<OpInfo> ops = {
      {"ArgMax", DescribeReduce},      {"ArgMin", DescribeReduce},   {"Softmax", DescribeSoftmax},
      {"LogSoftmax", DescribeSoftmax}, {"Hardmax", DescribeSoftmax}, {"CumSum", DescribeCumulative},
      {"CumProd", DescribeCumulative},
  };
  for (const char* type : {"ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin"}) {
    ops.push_back({type, DescribeExactReduce, ReduceKernel, 0, Inputs({1})});
  }
  for (const char* type : {"ReduceMean", "ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp",
                           "ReduceSumSquare"}) {
    ops.push_back({type, DescribeReduce, nullptr, 0, Inputs({1})});
  }
  return ops;
}

}  // namespace onnxfold
