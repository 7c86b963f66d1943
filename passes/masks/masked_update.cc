// y[m] = f(x[m])  ->  Where(m, f(x), y)
#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/rewrite/match.h"
#include "passes/masks/coordinates.h"
#include "passes/masks/masks.h"
#include "rewrite/rounding.h"

namespace onnxfold {
namespace {

// Where and `f` visit every element, while a scatter by rows skips whole rows at memcpy speed.
constexpr int64_t kWidestRow = 4;
constexpr int64_t kSmallTensor = 2048;
constexpr int kMostOperations = 12;

// Rebuilds the computation of selected rows for all rows.
class Densifier {
 public:
  // `mask` covers the leading axes of a tensor, whose extents are `covered`.
  Densifier(Patch& patch, const Value* mask, Shape covered)
      : patch_(patch), mask_(OriginOfMask(mask)), covered_(std::move(covered)) {}

  // `rows` has the shape [count, rest...], and the result broadcasts to [covered..., rest...].
  // Null if there is none, and then there may be an objection.
  const Value* Dense(const Value* rows) {
    if (const auto found = dense_.find(rows); found != dense_.end()) return found->second;
    const Value* dense = Rebuild(rows);
    return dense_[rows] = dense;
  }

  const std::string& objection() const { return objection_; }

 private:
  const Value* Object(const Node& node, std::string_view why) {
    objection_ = absl::StrFormat("%s %s", node.Describe(), why);
    return nullptr;
  }

  static bool IsSameInEveryRow(const Value* operand, const Value* rows) {
    return operand->rank() < rows->rank() || operand->dim(0) == 1;
  }

  const Value* Rebuild(const Value* rows) {
    if (const std::optional<double> splat = SplatOf(rows))
      return patch_.Scalar(rows->type(), *splat);
    if (rows->producer == nullptr || rows->rank() == 0) return nullptr;
    const Node& node = *rows->producer;
    if (const std::optional<Selection> selection = AsSelection(node, patch_.dims())) {
      return Unselected(*selection, rows);
    }
    if (node.op == Op::kExpand && IsSameInEveryRow(node.input(0), rows)) return node.input(0);
    const OpInfo* info = InfoOf(node);
    if (info == nullptr || !info->is_elementwise) return Object(node, "is not elementwise");
    if (RunsInLowPrecision(patch_.model())) {
      return Object(node, "would get a wider range from the rows that the mask leaves out");
    }
    if (++operations_ > kMostOperations) return Object(node, "makes too much work for every row");
    const std::optional<Signature> signature = SignatureOf(node, patch_.dims());
    if (!signature) return nullptr;
    for (const Guard& guard : signature->guards()) {
      if (SplatOf(node.input(guard.input)).value_or(0) <= 0) {
        return Object(node, "may fail on the rows that the mask leaves out");
      }
    }
    Values inputs = node.inputs;
    for (const Value*& input : inputs) {
      if (input == nullptr || IsSameInEveryRow(input, rows)) continue;
      input = Dense(input);
      if (input == nullptr) return nullptr;
    }
    return patch_.Clone(node, inputs).output();
  }

  const Value* Unselected(const Selection& selection, const Value* rows) {
    if (OriginOfMask(selection.mask) != mask_ || selection.axis != 0 ||
        selection.units_before != 0) {
      return nullptr;
    }
    Shape wanted = covered_;
    wanted.insert(wanted.end(), rows->shape().begin() + 1, rows->shape().end());
    if (selection.data->size() != Product(wanted)) return nullptr;
    for (const Value* data : {selection.data, Unreshaped(selection.data)}) {
      if (data->facts.shape == wanted) return data;
    }
    const std::optional<Ints> target = ConstantDims(wanted);
    return target && ElementCount(*target) > 0 ? patch_.Reshape(selection.data, *target) : nullptr;
  }

  Patch& patch_;
  const Value* mask_;
  Shape covered_;
  absl::flat_hash_map<const Value*, const Value*> dense_;
  int operations_ = 0;
  std::string objection_;
};

// PyTorch expands a mask of rows over the other axes, and flattens the updates. This gives the mask
// of rows, and the number of axes that it covers.
std::pair<const Value*, int> MaskOfRows(const Value* mask) {
  const Node* expand = mask->ProducedBy(Op::kExpand);
  if (expand == nullptr || expand->input(0)->rank() != mask->rank()) return {mask, mask->rank()};
  const Value* rows = expand->input(0);
  int depth = mask->rank();
  while (depth > 1 && rows->dim(depth - 1) == 1) --depth;
  if (!std::ranges::equal(std::span(rows->shape()).first(depth),
                          std::span(mask->shape()).first(depth))) {
    return {mask, mask->rank()};
  }
  return {rows, depth};
}

std::optional<Op> CombiningOp(std::string_view reduction) {
  if (reduction == "add") return Op::kAdd;
  if (reduction == "mul") return Op::kMul;
  return std::nullopt;
}

Outcome FoldScatter(const Node& scatter, Patch& patch) {
  const Value* target = scatter.input(0);
  const Value* indices = scatter.input(1);
  const std::optional<Coordinates> coordinates = CoordinatesOf(indices, patch.dims());
  if (!coordinates || !coordinates->AreInOrder() || indices->rank() != 2 ||
      coordinates->row_axis != 0) {
    return NoMatch();
  }
  const Value* mask = coordinates->mask;
  const std::span<const Dim> shape = target->shape();
  if (mask->rank() > target->rank() ||
      !std::ranges::equal(mask->shape(), shape.first(mask->rank()))) {
    return patch.Refuse("the mask may not have the shape of the data");
  }
  const std::string_view reduction = scatter.String("reduction", "none");
  const std::optional<Op> combine = CombiningOp(reduction);
  if (!combine && reduction != "none") return patch.Refuse("its reduction is %s", reduction);
  const Dim row_width = Product(shape.subspan(mask->rank()));
  if (!ProvablyLessEqual(row_width, kWidestRow) &&
      !ProvablyLessEqual(target->size(), kSmallTensor)) {
    return patch.Refuse("Where would be slower on a sparse mask over rows of %v elements",
                        row_width);
  }

  const Value* dense = nullptr;
  std::string objection = "the updates are used in order, and not by position";
  for (const auto& [rows_mask, depth] : {std::pair(mask, mask->rank()), MaskOfRows(mask)}) {
    const std::span<const Dim> rest = shape.subspan(depth);
    for (const Value* rows : {scatter.input(2), Unreshaped(scatter.input(2))}) {
      if (dense != nullptr || !rows->has_rank() || rows->rank() == 0 ||
          !std::ranges::equal(std::span(rows->shape()).subspan(1), rest)) {
        continue;
      }
      Densifier densifier(patch, rows_mask, Shape(shape.begin(), shape.begin() + depth));
      dense = densifier.Dense(rows);
      if (dense == nullptr && rows->dim(0).is_data_dependent() && !densifier.objection().empty()) {
        objection = densifier.objection();
      }
    }
  }
  if (dense == nullptr) return patch.Refuse("%s", objection);

  std::vector<int> trailing(target->rank() - mask->rank());
  std::iota(trailing.begin(), trailing.end(), mask->rank());
  const Value* condition = patch.Unsqueeze(patch.Cast(mask, DType::kBool), trailing);
  if (combine) dense = patch.Add(*combine, {target, dense});
  return patch.Replace(scatter, patch.Where(condition, dense, target));
}

// PyTorch's result[rows] = updates can also be a ScatterElements whose index is repeated along each
// row. With repeated rows it would stay one, since ONNX Runtime's ScatterND then races.
Outcome FoldRepeatedIndex(const Node& scatter, Patch& patch) {
  const Value* data = scatter.input(0);
  const Value* rows = nullptr;
  if (!m::Match(scatter.input(1), m::Op(Op::kExpand, m::Any(&rows))) ||
      rows->rank() != data->rank() || data->Axis(scatter.Int("axis", 0)) != 0 ||
      rows->size() != scatter.input(1)->dim(0) || rows->size() != rows->dim(0)) {
    return NoMatch();
  }
  const std::optional<Coordinates> coordinates = CoordinatesOf(rows, patch.dims());
  if (!coordinates || !coordinates->AreFlatPositions()) return patch.Refuse("its rows may repeat");
  if (!std::ranges::equal(std::span(data->shape()).subspan(1),
                          std::span(scatter.input(1)->shape()).subspan(1))) {
    return patch.Refuse("it may write only a part of each row");
  }
  const Value* column = patch.Cast(patch.Reshape(rows, {-1, 1}), DType::kInt64);
  return patch.Replace(scatter, patch.Add(Op::kScatterND, {data, column, scatter.input(2)},
                                          Without(scatter.attributes, "axis")));
}

}  // namespace

Rule ScatterWholeRows() {
  return {"scatter-whole-rows",
          "A ScatterElements of the whole rows that a mask picks becomes a ScatterND",
          {Op::kScatterElements},
          FoldRepeatedIndex};
}

Rule MaskedUpdateToWhere() {
  return {"masked-update-to-where",
          "y[m] = f(x[m]) and y[m] = c become Where, if f cannot fail and that is not slower",
          {Op::kScatterND},
          FoldScatter};
}

}  // namespace onnxfold
