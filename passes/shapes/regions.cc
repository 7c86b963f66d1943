// Elementwise operators do not care how their elements are grouped. So a connected region of them,
// all of one shape, can work in another shape, if that leaves fewer reshapes at its border.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "onnxfold/rewrite/match.h"
#include "passes/shapes/absorption.h"
#include "passes/shapes/shapes.h"
#include "passes/shapes/targets.h"

namespace onnxfold {
namespace {

constexpr size_t kMostValues = 96;
constexpr size_t kMostUses = 16;

Shape WithoutUnits(Shape shape) {
  shape.erase(std::ranges::remove(shape, 1).begin(), shape.end());
  return shape;
}

// The shape in which an operand that broadcasts to `from` does the same for `to`.
std::optional<Shape> OperandShape(const Shape& operand, const Shape& from, const Shape& to) {
  const Shape tail(std::ranges::find_if(operand, [](Dim d) { return d != 1; }), operand.end());
  const auto ends_in_tail = [&](const Shape& shape) {
    return tail.size() <= shape.size() && std::equal(tail.rbegin(), tail.rend(), shape.rbegin());
  };
  if (ends_in_tail(from) && ends_in_tail(to)) return operand.size() <= to.size() ? operand : tail;
  if (WithoutUnits(from) != WithoutUnits(to)) return std::nullopt;
  Shape padded = operand;
  padded.insert(padded.begin(), from.size() - operand.size(), 1);
  Shape shape = to;
  size_t axis = 0;
  for (Dim& extent : shape) {
    if (extent == 1) continue;
    while (from[axis] == 1) ++axis;
    extent = padded[axis++];
  }
  return shape;
}

class Region {
 public:
  Region(const Value* seed, Shape to, Patch& patch)
      : patch_(patch), from_(seed->shape()), to_(std::move(to)) {
    Add(seed);
  }

  // False if it is too large to look at, or has no node.
  bool Grow() {
    for (size_t next = 0; next < values_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      const Value* value = values_[next];
      if (values_.size() > kMostValues || value->uses.size() > kMostUses) return false;
      Consider(value->producer);
      for (const Use& use : value->uses) Consider(use.node);
    }
    return !nodes_.empty();
  }

  int NodesSaved() const {
    int saved = 0;
    for (const Value* value : values_) {
      for (const Use& use : value->uses) {
        saved += IsExit(use) && use.node->output()->shape() == to_ ? 1 : 0;
      }
      const int stays = HasForeignUse(value) ? 1 : 0;
      if (nodes_.contains(value->producer)) {
        saved -= stays;
      } else if (const Value* source = SourceOf(value)) {
        saved += (source->shape() == to_ ? 1 : 0) - stays;
      } else {
        saved -= IsAbsorbing(value) ? 0 : 1;
      }
    }
    return saved;
  }

  Outcome Move() {
    for (const Value* value : values_) {
      for (const Use& use : value->uses) {
        if (IsExit(use)) Restore(use.node->output(), value);
      }
      if (nodes_.contains(value->producer) && HasForeignUse(value)) Restore(value, value);
    }
    // A new node that reads a replaced value would keep the old region alive.
    const std::vector<const Value*> replaced = patch_.OldValues();
    for (const Node* node : patch_.nodes()) {
      if (std::ranges::find_first_of(node->inputs, replaced) != node->inputs.end())
        return NoMatch();
    }
    return Outcome::kProposed;
  }

 private:
  bool IsMember(const Value* value) const {
    return value != nullptr && value->tensor() == nullptr && value->facts.shape == from_;
  }

  bool Suits(const Value* operand) const {
    if (operand == nullptr || IsMember(operand)) return true;
    if (!operand->has_rank() || operand->rank() > std::ssize(from_)) return false;
    if (operand->shape() == from_) return ConstantDims(to_).has_value();
    const std::optional<Shape> shape = OperandShape(operand->shape(), from_, to_);
    return shape && (shape == operand->shape() || operand->tensor() != nullptr);
  }

  void Add(const Value* value) {
    if (IsMember(value) && std::ranges::count(values_, value) == 0) values_.push_back(value);
  }

  void Consider(const Node* node) {
    if (node == nullptr || node->graph != &patch_.graph() || nodes_.contains(node)) return;
    const OpInfo* info = InfoOf(*node);
    if (info == nullptr || !info->is_elementwise || !IsMember(node->output())) return;
    const auto blocks = [&](const Value* operand) {
      // A bias or an activation is fused with the Conv or MatMul right in front of it.
      return !Suits(operand) ||
             (OnlyUser(operand) != nullptr &&
              (operand->ProducedBy(Op::kConv) || operand->ProducedBy(Op::kMatMul)));
    };
    if (std::ranges::any_of(node->inputs, blocks)) return;
    nodes_.insert(node);
    Add(node->output());
    for (const Value* input : node->inputs) Add(input);
  }

  // A reshaping of a member, which can read the moved value instead.
  bool IsExit(const Use& use) const {
    const Node& user = *use.node;
    return IsReshaping(user.op) && user.op != Op::kIdentity && use.index == 0 &&
           user.graph == &patch_.graph() && user.output()->has_rank() &&
           (nodes_.contains(user.input(0)->producer) || user.output()->shape() == to_);
  }

  bool HasForeignUse(const Value* value) const {
    return std::ranges::any_of(
        value->uses, [&](const Use& use) { return !nodes_.contains(use.node) && !IsExit(use); });
  }

  const Value* SourceOf(const Value* value) const {
    const Node* reshaping = ReshapingOf(value);
    return reshaping != nullptr && value->graph == &patch_.graph() ? reshaping->input(0) : nullptr;
  }

  bool IsAbsorbing(const Value* value) const {
    return value->producer != nullptr && value->graph == &patch_.graph() && !HasForeignUse(value) &&
           CanAbsorbReshape(*value->producer, to_);
  }

  const Value* Reshaped(const Value* value, const Shape& shape) {
    const Value* reshaped = ReshapeTo(patch_, value, shape);
    Require(reshaped != nullptr);
    return reshaped;
  }

  const Value* MovedOperand(const Value* operand) {
    if (IsMember(operand)) return Moved(operand);
    if (operand == nullptr || operand->tensor() == nullptr) return operand;
    const Shape shape =
        operand->shape() == from_ ? to_ : *OperandShape(operand->shape(), from_, to_);
    return patch_.Constant(operand->tensor()->Reshaped(*ConstantDims(shape)));
  }

  const Value* Moved(const Value* value) {
    if (const auto found = moved_.find(value); found != moved_.end()) return found->second;
    const Value* moved = nullptr;
    if (nodes_.contains(value->producer)) {
      Values inputs = value->producer->inputs;
      for (const Value*& input : inputs) input = MovedOperand(input);
      moved = patch_.Clone(*value->producer, inputs).output();
    } else if (IsAbsorbing(value)) {
      moved = AbsorbReshape(patch_, *value->producer, to_);
    } else {
      moved = Reshaped(SourceOf(value) != nullptr ? SourceOf(value) : value, to_);
    }
    return moved_[value] = moved;
  }

  void Restore(const Value* old_value, const Value* member) {
    patch_.Replace(old_value, Reshaped(Moved(member), old_value->shape()));
  }

  Patch& patch_;
  Shape from_;
  Shape to_;
  std::vector<const Value*> values_;
  absl::flat_hash_set<const Node*> nodes_;
  absl::flat_hash_map<const Value*, const Value*> moved_;
};

Outcome MoveRegion(const Node& reshaping, Patch& patch) {
  const Value* input = reshaping.input(0);
  const Value* output = reshaping.output();
  if (!input->has_rank() || !output->has_rank()) return NoMatch();
  Outcome outcome = NoMatch();
  for (const auto& [seed, other] : {std::pair(input, output), std::pair(output, input)}) {
    // Among scalars, the bounds of a Clip would pass for members.
    if (seed->rank() == 0) continue;
    Region region(seed, other->shape(), patch);
    if (!region.Grow()) continue;
    if (region.NodesSaved() > 0) return region.Move();
    outcome = patch.Refuse("as many reshapes would be needed elsewhere");
  }
  return outcome;
}

}  // namespace

Rule CancelReshapesAroundElementwise() {
  return {"reshapes-around-elementwise",
          "Elementwise operators work in whichever shape needs the fewest reshapes around them",
          ReshapingOps(), MoveRegion};
}

}  // namespace onnxfold
