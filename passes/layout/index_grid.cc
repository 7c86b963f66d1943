#include "passes/layout/index_grid.h"

#include <algorithm>
#include <ranges>

#include "onnxfold/ops/op_info.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

constexpr int kLongestChain = 12;
constexpr int64_t kMostIndices = int64_t{1} << 24;

// A tensor that cycles through a range, holding each element `hold` times in a row. This speaks of
// flat positions, so no reshaping changes it.
struct Ramp {
  SliceRange range;
  Dim hold = 1;
};

std::optional<Ramp> RampOfColumn(const Tensor& tensor, int64_t column, int64_t width) {
  if (tensor.size() == 0 || tensor.size() > kMostIndices) return std::nullopt;
  const Ints elements = tensor.ToInts();
  const int64_t rows = tensor.size() / width;
  const auto at = [&](int64_t row) { return elements[row * width + column]; };
  int64_t hold = 1;
  while (hold < rows && at(hold) == at(0)) ++hold;
  int64_t length = 1;
  while (length * hold < rows && at(length * hold) != at(0)) ++length;
  const Dim step = length > 1 ? Dim(at(hold)) - at(0) : 1;
  if (rows % (length * hold) != 0) return std::nullopt;
  for (int64_t row = 0; row < rows; ++row) {
    if (at(row) != step * (row / hold % length) + at(0)) return std::nullopt;
  }
  return Ramp{{at(0), step.constant(), length}, hold};
}

std::optional<Ramp> Expanded(Ramp ramp, const Value& from, const Value& to) {
  if (ramp.range.length == 1) return ramp;
  Dim from_inner = 1;
  Dim to_inner = 1;
  for (int axis = -1; axis >= -from.rank(); --axis) {
    if (from_inner == ramp.hold && from.dim(axis) == ramp.range.length &&
        to.dim(axis) == ramp.range.length) {
      return Ramp{ramp.range, to_inner};
    }
    from_inner = from_inner * from.dim(axis);
    to_inner = to_inner * to.dim(axis);
  }
  return std::nullopt;
}

std::optional<Ramp> RampOf(const Value& value, DimPool& dims, int depth = 0) {
  if (const Tensor* tensor = value.tensor()) return RampOfColumn(*tensor, 0, 1);
  const Node* node = value.producer;
  if (node == nullptr || !value.has_rank() || depth > kLongestChain) return std::nullopt;
  if (node->op == Op::kRange) {
    const std::optional<Ints> start = node->input(0)->ints();
    const std::optional<Ints> step = node->input(2)->ints();
    if (!start || !step) return std::nullopt;
    return Ramp{{start->front(), step->front(), value.dim(0)}};
  }
  if (!IsReshaping(node->op) && node->op != Op::kExpand && node->op != Op::kSlice) {
    return std::nullopt;
  }
  const Value& source = *node->input(0);
  const std::optional<Ramp> ramp = RampOf(source, dims, depth + 1);
  if (!ramp || IsReshaping(node->op)) return ramp;
  if (node->op == Op::kExpand) return Expanded(*ramp, source, value);
  const std::optional<Piece> piece = PieceOf(&value, dims);
  if (!piece || source.shape() != Shape{ramp->range.length}) return std::nullopt;
  return Ramp{Compose(ramp->range, piece->range)};
}

// One ramp for each position along the last axis.
bool AppendColumns(const Value& value, DimPool& dims, std::vector<Ramp>& columns, int depth = 0) {
  const int64_t width = value.dim(-1).constant();
  const auto append = [&](const std::optional<Ramp>& ramp) {
    if (ramp) columns.push_back(*ramp);
    return ramp.has_value();
  };
  if (width == 1) return append(RampOf(value, dims));
  if (const Tensor* tensor = value.tensor()) {
    for (int64_t column = 0; column < width; ++column) {
      if (!append(RampOfColumn(*tensor, column, width))) return false;
    }
    return true;
  }
  const Node* node = value.producer;
  if (node == nullptr || depth > kLongestChain) return false;
  const auto append_all = [&](const Value* part) {
    return AppendColumns(*part, dims, columns, depth + 1);
  };
  if (IsReshaping(node->op)) return node->input(0)->dim(-1) == width && append_all(node->input(0));
  return node->op == Op::kConcat && AxisOf(*node) == value.rank() - 1 &&
         std::ranges::all_of(node->inputs, append_all);
}

}  // namespace

std::optional<std::vector<SliceRange>> IndexGrid(const Value& indices, DimPool& dims) {
  std::vector<Ramp> columns;
  if (!AppendColumns(indices, dims, columns)) return std::nullopt;
  std::vector<SliceRange> grid;
  Dim points = 1;
  for (const Ramp& column : std::views::reverse(columns)) {
    if (column.range.length != 1 && column.hold != points) return std::nullopt;
    points = points * column.range.length;
    grid.insert(grid.begin(), column.range);
  }
  if (points != Product(std::span(indices.shape()).first(indices.rank() - 1))) return std::nullopt;
  return grid;
}

}  // namespace onnxfold
