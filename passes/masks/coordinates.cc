#include "passes/masks/coordinates.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "onnxfold/ops/op_info.h"
#include "ops/contents.h"

namespace onnxfold {
namespace {

using Column = Coordinates::Column;

constexpr int kNodesToVisit = 64;

// The coordinate along an axis of extent 1 is always 0, so its weight does not matter.
bool AreEqual(const Column& a, const Column& b, const Shape& mask) {
  for (size_t axis = 0; axis < mask.size(); ++axis) {
    if (mask[axis] != 1 && a[axis] != b[axis]) return false;
  }
  return true;
}

Column UnitColumn(int rank, int axis) {
  Column column(rank);
  column[axis] = 1;
  return column;
}

// The dims of one row.
std::optional<Ints> RowDims(const Value& value, int row_axis) {
  Shape shape = value.shape();
  shape[row_axis] = 1;
  std::optional<Ints> dims = ConstantDims(shape);
  return dims && ElementCount(*dims) <= kMaxContents ? dims : std::nullopt;
}

class Tracer {
 public:
  explicit Tracer(DimPool& dims) : dims_(dims) {}

  std::optional<Coordinates> Trace(const Value* value) {
    if (value == nullptr || value->producer == nullptr || !IsIndex(value->type()) ||
        !HasDataDependentShape(*value) || --budget_ < 0) {
      return std::nullopt;
    }
    const Node& node = *value->producer;
    switch (node.op) {
      case Op::kNonZero:
        return OfNonZero(node);
      case Op::kCast:
        return Trace(node.input(0));
      case Op::kMax:
        return node.input_count() == 1 ? Trace(node.input(0)) : std::nullopt;
      case Op::kMul:
        return Scaled(node, HasDataDependentShape(*node.input(0)) ? 0 : 1);
      case Op::kAdd:
        return Sum(node);
      default:
        return Moved(node, *value);
    }
  }

 private:
  static std::optional<Coordinates> OfNonZero(const Node& node) {
    const Value* mask = node.input(0);
    if (!mask->has_rank() || mask->rank() == 0 || !IsNumeric(mask->type())) return std::nullopt;
    Coordinates coordinates{mask, 1, {}};
    for (int axis = 0; axis < mask->rank(); ++axis) {
      coordinates.columns.push_back(UnitColumn(mask->rank(), axis));
    }
    return coordinates;
  }

  std::optional<Coordinates> Scaled(const Node& mul, int input) {
    const std::optional<std::vector<Dim>> factor = KnownContents(*mul.input(1 - input));
    if (!factor || factor->size() != 1 ||
        mul.input(input)->facts.shape != mul.output()->facts.shape) {
      return std::nullopt;
    }
    std::optional<Coordinates> coordinates = Trace(mul.input(input));
    if (!coordinates) return std::nullopt;
    for (Column& column : coordinates->columns) {
      for (Dim& weight : column) weight = weight * factor->front();
    }
    return coordinates;
  }

  std::optional<Coordinates> Sum(const Node& add) {
    if (add.input(0)->facts.shape != add.input(1)->facts.shape) return std::nullopt;
    std::optional<Coordinates> a = Trace(add.input(0));
    const std::optional<Coordinates> b = a ? Trace(add.input(1)) : std::nullopt;
    if (!a || !b || a->mask != b->mask || a->row_axis != b->row_axis) return std::nullopt;
    for (size_t i = 0; i < a->columns.size(); ++i) {
      std::ranges::transform(a->columns[i], b->columns[i], a->columns[i].begin(), std::plus());
    }
    return a;
  }

  // Any operator that moves whole columns: its kernel is run on one row of handles.
  std::optional<Coordinates> Moved(const Node& node, const Value& output) {
    const OpInfo* info = InfoOf(node);
    if (info == nullptr || info->moved_inputs == 0) return std::nullopt;
    std::optional<Coordinates> result;
    std::optional<Signature> signature;
    int link = Axis::kUnlinked;
    std::deque<Tensor> handles;
    std::vector<const Tensor*> inputs;
    for (int i = 0; i < node.input_count(); ++i) {
      const Value* input = node.input(i);
      if (!Contains(info->moved_inputs, i)) {
        inputs.push_back(input != nullptr ? input->tensor() : nullptr);
        continue;
      }
      const std::optional<Coordinates> part = Trace(input);
      if (!part) return std::nullopt;
      if (!result) {
        const std::optional<Signature> described = SignatureOf(node, dims_);
        if (!described) return std::nullopt;
        link = signature.emplace(*described).LinkOf({i, part->row_axis});
        result = {part->mask, 0, {}};
      }
      const std::optional<Ints> dims = RowDims(*input, part->row_axis);
      if (!dims || part->mask != result->mask || signature->LinkOf({i, part->row_axis}) != link) {
        return std::nullopt;
      }
      Ints positions(part->columns.size());
      std::iota(positions.begin(), positions.end(), std::ssize(result->columns));
      result->columns.insert(result->columns.end(), part->columns.begin(), part->columns.end());
      inputs.push_back(&handles.emplace_back(Tensor::FromInts(DType::kInt64, *dims, positions)));
    }
    if (!result || link == Axis::kUnlinked) return std::nullopt;

    std::vector<Facts> outputs;
    for (int i = 0; i < node.output_count(); ++i) {
      const std::optional<int> row_axis = signature->OutputAxisOf(link, i);
      const std::optional<Ints> dims =
          row_axis ? RowDims(*node.output(i), *row_axis) : std::nullopt;
      if (!dims) return std::nullopt;
      outputs.push_back({.type = DType::kInt64, .shape = Shape(dims->begin(), dims->end())});
      if (i == output.index) result->row_axis = *row_axis;
    }
    const std::vector<Column> table = std::exchange(result->columns, {});
    for (const int64_t handle :
         info->kernel({node, inputs, outputs, dims_})[output.index].ToInts()) {
      result->columns.push_back(table[handle]);
    }
    return result;
  }

  DimPool& dims_;
  int budget_ = kNodesToVisit;
};

std::optional<Selection> SelectionOfGather(const Node& gather, const Coordinates& indices) {
  const Value* data = gather.input(0);
  const int index_rank = gather.input(1)->rank();
  Selection selection{data, indices.mask,     0,
                      1,    indices.row_axis, index_rank - indices.row_axis - 1};
  if (gather.op == Op::kGather) {
    selection.axis = data->Axis(gather.Int("axis", 0));
  } else {
    const Dim depth = gather.input(1)->dim(-1);
    if (gather.Int("batch_dims", 0) != 0 || --selection.units_after < 0 ||
        depth != std::ssize(indices.columns)) {
      return std::nullopt;
    }
    selection.depth = static_cast<int>(depth.constant());
  }
  if (selection.depth == 1) {
    // A longer mask is an error only if it is set beyond the data, both here and for Compress.
    const bool fits = !ProvablyLess(data->dim(selection.axis), indices.mask->size());
    return indices.AreFlatPositions() && fits ? std::optional(selection) : std::nullopt;
  }
  if (!indices.AreInOrder() || selection.depth > data->rank() ||
      ProvablyLess(data->dim(0), indices.mask->dim(0))) {
    return std::nullopt;
  }
  for (int axis = 1; axis < selection.depth; ++axis) {
    if (data->dim(axis) != indices.mask->dim(axis)) return std::nullopt;
  }
  return selection;
}

}  // namespace

bool Coordinates::AreFlatPositions() const {
  const std::span<const Dim> shape = mask->shape();
  Column strides;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    strides.push_back(Product(shape.subspan(axis + 1)));
  return columns.size() == 1 && AreEqual(columns[0], strides, mask->shape());
}

bool Coordinates::AreInOrder() const {
  if (std::ssize(columns) != mask->rank()) return false;
  for (int axis = 0; axis < mask->rank(); ++axis) {
    if (!AreEqual(columns[axis], UnitColumn(mask->rank(), axis), mask->shape())) return false;
  }
  return true;
}

std::optional<Coordinates> CoordinatesOf(const Value* value, DimPool& dims) {
  try {
    return Tracer(dims).Trace(value);
  } catch (const Undecidable&) {  // A kernel needs an operand that is not constant.
    return std::nullopt;
  }
}

const Value* Unreshaped(const Value* value) {
  while (value->producer != nullptr && IsReshaping(value->producer->op)) {
    value = value->producer->input(0);
  }
  return value;
}

const Value* OriginOfMask(const Value* mask) {
  mask = Unreshaped(mask);
  while (const Node* cast = mask->ProducedBy(Op::kCast)) {
    const Value* source = cast->input(0);
    const bool keeps_zeros = source->type() == DType::kBool || mask->type() == DType::kBool;
    if (!keeps_zeros || !IsNumeric(source->type()) || !IsNumeric(mask->type())) break;
    mask = Unreshaped(source);
  }
  return mask;
}

std::optional<Selection> AsSelection(const Node& node, DimPool& dims) {
  if (node.op != Op::kCompress && node.op != Op::kGather && node.op != Op::kGatherND) {
    return std::nullopt;
  }
  const Value* data = node.input(0);
  if (!data->has_rank() || data->rank() == 0) return std::nullopt;
  if (node.op == Op::kCompress) {
    const auto* axis = node.Find<int64_t>("axis");
    return Selection{data, node.input(1), axis != nullptr ? data->Axis(*axis) : 0,
                     axis != nullptr ? 1 : data->rank()};
  }
  const std::optional<Coordinates> indices = CoordinatesOf(node.input(1), dims);
  return indices ? SelectionOfGather(node, *indices) : std::nullopt;
}

const Value* FlattenCovered(Builder& builder, const Selection& selection) {
  const auto& [data, mask, axis, depth, units_before, units_after] = selection;
  if (depth == 1) return data;
  const std::span<const Dim> rest = std::span<const Dim>(data->shape()).subspan(depth);
  if (rest.size() == 1) return builder.Add(Op::kFlatten, {data}, {{"axis", depth}});
  if (std::optional<Ints> target = ConstantDims(rest); target && ElementCount(*target) > 0) {
    target->insert(target->begin(), -1);
    return builder.Reshape(data, *target);
  }
  const Value* shape = builder.Add(Op::kShape, {data});
  const Value* covered =
      builder.Reduce(Op::kReduceProd, builder.Slice(shape, {0, 0, depth}), {}, true);
  const Value* target = builder.Concat({covered, builder.Slice(shape, {0, depth, kSliceToEnd})}, 0);
  return builder.Add(Op::kReshape, {data, target}, {{"allowzero", 1}});
}

const Value* FlatCondition(Builder& builder, const Value* mask) {
  const Value* origin = OriginOfMask(mask);
  if (origin->type() == DType::kBool && (mask->type() != DType::kBool || mask->rank() != 1))
    mask = origin;
  return builder.Reshape(builder.Cast(mask, DType::kBool), {-1});
}

}  // namespace onnxfold
