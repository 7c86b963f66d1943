// Adjacent pieces of a tensor that go through the same arithmetic and are joined again, as x and y
// are when boxes are decoded. Each piece is a lane, and one node can do the work of all lanes.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "ops/strided.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

constexpr size_t kMostValues = 256;
constexpr int64_t kLargestConstant = 4096;

// Sets of lanes, each of which can be computed as their Concat.
class Packs {
 public:
  Packs(int axis_from_end, Patch& patch) : axis_(axis_from_end), patch_(&patch) {}

  // Adds the lanes, and all that they are computed from. If false, the packs are not to be used.
  bool Add(const Values& lanes) {
    if (const auto known = pack_of_.find(lanes[0]); known != pack_of_.end()) {
      return known->second == lanes;
    }
    if (pack_of_.size() + lanes.size() > kMostValues) return false;
    for (const Value* lane : lanes) {
      if (!pack_of_.emplace(lane, lanes).second) return false;
    }
    if (!AreAlike(lanes)) {
      const std::optional<Piece> piece = JoinedPiece(lanes);
      --nodes_saved_;
      return piece && CutOf(*piece);
    }
    nodes_saved_ += static_cast<int>(lanes.size()) - 1;
    for (const Value* lane : lanes) nodes_.insert(lane->producer);
    if (lanes[0]->producer->inputs == lanes[1]->producer->inputs) return false;  // Mere twins.
    for (int i = 0; i < lanes[0]->producer->input_count(); ++i) {
      const Values operands = OperandsOf(lanes, i);
      if (IsShared(operands)) {
        shared_.push_back(operands[0]);
        continue;
      }
      if (AreJoinableConstants(operands, lanes)) continue;
      if (!std::ranges::equal(operands, lanes, [&](auto* a, auto* b) { return Spans(a, b); }) ||
          !Add(operands)) {
        return false;
      }
    }
    return true;
  }

  int nodes_saved() const { return nodes_saved_; }

  // Whether nothing needs a single lane, once `concat` takes the packs.
  bool AreClosed(const Node& concat, const Values& unpacked_inputs) const {
    const auto is_packed = [&](const Value* x) {
      return x != nullptr && nodes_.contains(x->producer);
    };
    return std::ranges::none_of(unpacked_inputs, is_packed) &&
           std::ranges::none_of(shared_, is_packed) &&
           std::ranges::all_of(nodes_, [&](const Node* node) {
             return std::ranges::all_of(node->output()->uses, [&](const Use& use) {
               return use.node == &concat || nodes_.contains(use.node);
             });
           });
  }

  const Value* Build(const Values& lanes) {
    if (const auto found = built_.find(lanes[0]); found != built_.end()) return found->second;
    const Node& node = *lanes[0]->producer;
    if (!nodes_.contains(&node)) return built_[lanes[0]] = Take(*patch_, *JoinedPiece(lanes));
    Values inputs;
    for (int i = 0; i < node.input_count(); ++i) {
      const Values operands = OperandsOf(lanes, i);
      if (IsShared(operands)) {
        inputs.push_back(operands[0]);
      } else {
        inputs.push_back(operands[0]->is_constant() ? JoinedConstants(operands, lanes)
                                                    : Build(operands));
      }
    }
    return built_[lanes[0]] = patch_->Clone(node, inputs).output();
  }

 private:
  static Values OperandsOf(const Values& lanes, int input) {
    Values operands;
    for (const Value* lane : lanes) operands.push_back(lane->producer->input(input));
    return operands;
  }

  bool AreAlike(const Values& lanes) const {
    return std::ranges::all_of(lanes, [&](const Value* lane) {
      return lane->producer != nullptr && lane->graph == &patch_->graph() &&
             IsElementwise(*lane->producer) && IsSameOperator(*lane->producer, *lanes[0]->producer);
    });
  }

  std::optional<Piece> JoinedPiece(const Values& lanes) const {
    std::optional<Piece> joined = PieceOf(lanes[0], patch_->dims());
    for (size_t i = 1; joined && i < lanes.size(); ++i) {
      joined = Joined(*joined, PieceOf(lanes[i], patch_->dims()));
    }
    return joined && joined->axis == lanes[0]->Axis(axis_) ? joined : std::nullopt;
  }

  bool Spans(const Value* operand, const Value* lane) const {
    return operand != nullptr && operand->rank() == lane->rank() &&
           operand->dim(axis_) == lane->dim(axis_);
  }

  // One operand for all lanes, which broadcasts along the axis.
  bool IsShared(const Values& operands) const {
    const Value* first = operands[0];
    if (std::ranges::count(operands, first) != std::ssize(operands)) return false;
    return first == nullptr || first->rank() < -axis_ || first->dim(axis_) == 1;
  }

  Ints DimsWithAxis(const Value* constant) const {
    Ints dims = constant->tensor()->dims();
    dims.insert(dims.begin(), std::max(-axis_ - constant->rank(), 0), 1);
    return dims;
  }

  Ints DimsBesideAxis(const Value* constant) const {
    Ints dims = DimsWithAxis(constant);
    dims.erase(dims.end() + axis_);
    return dims;
  }

  bool AreJoinableConstants(const Values& operands, const Values& lanes) const {
    // The bounds of a Clip do not broadcast.
    return lanes[0]->producer->op != Op::kClip &&
           std::ranges::equal(operands, lanes, [&](const Value* operand, const Value* lane) {
             return operand != nullptr && operand->is_constant() && IsNumeric(operand->type()) &&
                    lane->dim(axis_).is_constant() &&
                    ProvablyLessEqual(operand->size() * lane->dim(axis_), kLargestConstant) &&
                    operand->type() == operands[0]->type() &&
                    DimsBesideAxis(operand) == DimsBesideAxis(operands[0]);
           });
  }

  const Value* JoinedConstants(const Values& operands, const Values& lanes) {
    Values parts;
    for (size_t i = 0; i < operands.size(); ++i) {
      const Ints dims = DimsWithAxis(operands[i]);
      Ints target = dims;
      target.end()[axis_] = lanes[i]->dim(axis_).constant();
      parts.push_back(
          patch_->Constant(Read(*operands[i]->tensor(), View::Broadcast(dims, target))));
    }
    return patch_->Concat(parts, parts[0]->Axis(axis_));
  }

  int axis_;
  Patch* patch_;
  int nodes_saved_ = 0;
  absl::flat_hash_map<const Value*, Values> pack_of_;
  absl::flat_hash_set<const Node*> nodes_;
  Values shared_;
  absl::flat_hash_map<const Value*, const Value*> built_;
};

// The inputs from `first` on that the same elementwise operator computes. At least `first`.
Values AlikeInputs(const Node& concat, int first) {
  Values lanes = {concat.input(first)};
  const Node* node = lanes[0]->producer;
  if (node == nullptr || !IsElementwise(*node)) return lanes;
  for (const Value* next : std::span(concat.inputs).subspan(first + 1)) {
    if (next->producer == nullptr || !IsSameOperator(*next->producer, *node)) break;
    lanes.push_back(next);
  }
  return lanes;
}

Outcome Merge(const Node& concat, Patch& patch) {
  if (concat.inputs.size() > kMostValues || !concat.output()->has_rank()) return NoMatch();
  Packs packs(AxisOf(concat) - concat.output()->rank(), patch);
  std::vector<Values> groups;
  Values unpacked;
  for (int next = 0; next < concat.input_count();) {
    const Values lanes = AlikeInputs(concat, next);
    next += static_cast<int>(lanes.size());
    if (Packs wider = packs; lanes.size() > 1 && wider.Add(lanes)) {
      packs = std::move(wider);
      groups.push_back(lanes);
      continue;
    }
    for (const Value* lane : lanes) groups.push_back({lane});
    unpacked.insert(unpacked.end(), lanes.begin(), lanes.end());
  }
  if (packs.nodes_saved() <= 0) return NoMatch();
  if (!packs.AreClosed(concat, unpacked)) return patch.Refuse("one of the pieces is needed alone");
  Values inputs;
  for (const Values& lanes : groups)
    inputs.push_back(lanes.size() > 1 ? packs.Build(lanes) : lanes[0]);
  return patch.Replace(concat, patch.Concat(inputs, AxisOf(concat)));
}

}  // namespace

Rule MergeLanes() {
  return {"merge-lanes",
          "The same arithmetic on adjacent pieces that a Concat then joins is done once for all",
          {Op::kConcat},
          Merge};
}

}  // namespace onnxfold
