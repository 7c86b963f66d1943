#include "passes/static/tensors.h"

#include <numeric>

#include "ops/value_range.h"
#include "passes/static/forms.h"

namespace onnxfold {

namespace {

bool IsScalar(const Value* x, double number) {
  return x->tensor() != nullptr && x->rank() == 0 && x->tensor()->Splat() == number;
}

}  // namespace

const Value* Plus(Builder& b, const Value* x, const Value* y) {
  if (x == nullptr || IsScalar(x, 0)) return y;
  return IsScalar(y, 0) ? x : b.Add(Op::kAdd, {x, y});
}

const Value* Times(Builder& b, const Value* x, const Value* y) {
  return IsScalar(y, 1) ? x : b.Add(Op::kMul, {x, y});
}

Ints DimsOf(const Value* x) {
  std::optional<Ints> dims = x->static_shape();
  if (!dims) throw Undecidable();
  return *std::move(dims);
}

const Value* Iota(Builder& b, int64_t size) {
  constexpr int64_t kLongestConstant = 4096;
  if (size > kLongestConstant) return b.Add(Op::kRange, {b.Int(0), b.Int(size), b.Int(1)});
  Ints numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  return b.IntList(numbers);
}

const Value* NeutralScalar(Builder& b, DType type, Neutral neutral) {
  if (neutral == Neutral::kZero) return Zero(b, type);
  if (neutral == Neutral::kOne) return b.Scalar(type, 1);
  const bool is_lowest = neutral == Neutral::kLowest;
  if (IsFloat(type)) return b.Scalar(type, is_lowest ? -Bounds::kInfinity : Bounds::kInfinity);
  const bool is_narrowed = type == DType::kInt64 && TargetOf(b).int64 != Target::Int64::kNative;
  const Interval range = RangeOf(is_narrowed ? DType::kInt32 : type);
  // All ones is the highest uint64.
  const int64_t highest = type == DType::kUint64 ? -1 : range.hi;
  return b.Constant(Tensor::FromInts(type, {}, {{is_lowest ? range.lo : highest}}));
}

const Value* Zero(Builder& b, DType type) {
  return type == DType::kString ? b.Constant(Tensor::FromStrings({}, {""})) : b.Scalar(type, 0);
}

const Value* ReshapedTo(Builder& b, const Value* x, const Ints& dims) {
  if (ElementCount(dims) > 0) return b.Reshape(x, dims);
  return Expanded(b, Zero(b, x->type()), dims);
}

const Value* Expanded(Builder& b, const Value* x, const Ints& dims) {
  return x->static_shape() == dims ? x : b.Add(Op::kExpand, {x, b.IntList(dims)});
}

const Value* AsScalar(Builder& b, const Value* x) {
  return b.Squeeze(x, AxesBetween(0, x->rank()));
}

const Value* Gathered(Builder& b, const Value* x, const Value* places, int axis) {
  if (x->type() != DType::kString) return b.Gather(x, places, axis);
  // ONNX Runtime copies only the first string of each row.
  const int last = x->rank() - 1;
  const Value* columns = b.Gather(b.Transpose(x, MovingAxis(x->rank(), axis, last)), places, last);
  return b.Transpose(columns, MovingAxis(x->rank(), last, axis));
}

Values CoordinatesAt(Builder& b, const Value* positions, const Values& extents) {
  Values coordinates(extents.size());
  for (size_t axis = extents.size() - 1; axis > 0; --axis) {
    coordinates[axis] = b.Add(Op::kMod, {positions, extents[axis]});
    positions = b.Add(Op::kDiv, {positions, extents[axis]});
  }
  coordinates[0] = positions;
  return coordinates;
}

const Value* StepsWithin(Builder& b, const Value* distance, const Value* step) {
  const Value* sign = b.Where(b.Add(Op::kLess, {step, b.Int(0)}), b.Int(-1), b.Int(1));
  return b.Add(Op::kDiv, {Plus(b, distance, b.Add(Op::kSub, {step, sign})), step});
}

const Value* Along(Builder& b, const Value* vector, int axis, int rank) {
  Ints dims(rank - axis, 1);
  dims[0] = vector->size().constant();
  return b.Reshape(vector, dims);
}

const Value* Resized(Builder& b, const Value* x, int axis, int64_t size) {
  Ints dims = DimsOf(x);
  if (dims[axis] >= size) return b.Slice(x, {axis, 0, size});
  dims[axis] = size - dims[axis];
  const Value* extension = Expanded(b, Zero(b, x->type()), dims);
  return x->dim(axis) == 0 ? extension : b.Concat({x, extension}, axis);
}

const Value* Clamped(Builder& b, const Value* x, int64_t lo, int64_t hi) {
  const Interval range = ValueRange(*x).ToInterval();
  if (range.lo < lo) x = b.Max(x, b.Int(lo));
  return range.hi > hi ? b.Min(x, b.Int(hi)) : x;
}

const Value* FromFront(Builder& b, const Value* index, const Value* extent) {
  index = b.Cast(index, DType::kInt64);
  if (ValueRange(*index).lo >= 0) return index;
  return b.Where(b.Add(Op::kLess, {index, b.Int(0)}), b.Add(Op::kAdd, {index, extent}), index);
}

}  // namespace onnxfold
