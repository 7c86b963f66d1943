// Columns that are taken out of a tensor, computed with, and given their axis back.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/rewrite/match.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

constexpr size_t kMostValues = 64;

// The values of one rank that elementwise operators connect, and which all lack the same axis.
class Region {
 public:
  Region(const Node& unsqueeze, int axis, Patch& patch)
      : patch_(patch), axis_(axis), rank_(unsqueeze.input(0)->rank()) {
    values_.push_back(unsqueeze.input(0));
  }

  // Whether the axis is dropped at every way in, and put back at every way out.
  bool IsClosed() {
    for (size_t i = 0; i < values_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      if (values_.size() > kMostValues || !AdmitProducer(values_[i]) || !AdmitUsers(values_[i])) {
        return false;
      }
    }
    return true;
  }

  void KeepAxis() {
    for (const Node* exit : exits_) patch_.Replace(*exit, WithAxis(exit->input(0)));
  }

 private:
  bool IsInner(const Node& node) const {
    return IsElementwise(node) && node.graph == &patch_.graph() && node.output()->has_rank() &&
           node.output()->rank() == rank_;
  }

  // Whether an operand broadcasts the same way once the others have the axis.
  bool IsIndifferent(const Value* operand) const {
    return operand == nullptr ||
           (operand->rank() < rank_ && (operand->rank() <= rank_ - axis_ || operand->size() == 1));
  }

  void Add(const Value* value) {
    if (std::ranges::count(values_, value) == 0) values_.push_back(value);
  }

  bool AdmitProducer(const Value* value) {
    const Node* node = value->producer;
    if (node == nullptr || node->graph != &patch_.graph()) return false;
    if (IsReshaping(node->op)) return true;
    if (node->op == Op::kGather) {
      const std::optional<Piece> piece = PieceOf(value, patch_.dims());
      return piece && piece->drops_axis && piece->axis == axis_ && piece->extent().is_constant();
    }
    if (!IsInner(*node)) return false;
    return std::ranges::all_of(node->inputs, [&](const Value* operand) {
      if (IsIndifferent(operand) || operand->is_constant()) return true;
      Add(operand);
      return operand->rank() == rank_;
    });
  }

  bool AdmitUsers(const Value* value) {
    if (value->uses.size() > kMostValues) return false;
    return std::ranges::all_of(UsersOf(value), [&](const Node* user) {
      if (IsInner(*user)) {
        Add(user->output());
        return true;
      }
      exits_.push_back(user);
      return user->op == Op::kUnsqueeze && user->graph == &patch_.graph() &&
             UnsqueezedAxes(*user) == std::vector{axis_};
    });
  }

  const Value* WithAxis(const Value* value) {
    if (IsIndifferent(value)) return value;
    if (const auto found = rebuilt_.find(value); found != rebuilt_.end()) return found->second;
    const Value* rebuilt = Rebuild(value);
    Require(rebuilt != nullptr);
    return rebuilt_[value] = rebuilt;
  }

  const Value* Rebuild(const Value* value) {
    Shape shape = value->shape();
    shape.insert(shape.end() - (rank_ - axis_), 1);
    if (value->is_constant())
      return patch_.Constant(value->tensor()->Reshaped(*ConstantDims(shape)));
    const Node& node = *value->producer;
    if (IsReshaping(node.op))
      return ReshapeTo(patch_, node.input(0), shape, NonzeroProductOf(node));
    if (node.op == Op::kGather) {
      Piece piece = *PieceOf(value, patch_.dims());
      piece.drops_axis = false;
      return Take(patch_, piece);
    }
    Values operands;
    for (const Value* operand : node.inputs) operands.push_back(WithAxis(operand));
    return patch_.Clone(node, operands).output();
  }

  Patch& patch_;
  int axis_;
  int rank_;
  std::vector<const Value*> values_;
  std::vector<const Node*> exits_;
  absl::flat_hash_map<const Value*, const Value*> rebuilt_;
};

Outcome Keep(const Node& unsqueeze, Patch& patch) {
  const Node* producer = unsqueeze.input(0)->producer;
  if (producer == nullptr || !IsElementwise(*producer) || unsqueeze.input(0)->rank() == 0) {
    return NoMatch();
  }
  const std::vector<int> axes = UnsqueezedAxes(unsqueeze);
  if (axes.size() != 1) return NoMatch();
  Region region(unsqueeze, axes[0], patch);
  if (!region.IsClosed()) return NoMatch();
  region.KeepAxis();
  return Outcome::kProposed;
}

}  // namespace

Rule KeepAxis() {
  return {"keep-axis",
          "An axis that is dropped for some elementwise work and then put back stays throughout",
          {Op::kUnsqueeze},
          Keep};
}

}  // namespace onnxfold
