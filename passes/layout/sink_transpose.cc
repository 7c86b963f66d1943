// Moving a Transpose down the graph to where it cancels or merges.
//
// The region behind the Transpose grows one node at a time. As soon as it would take fewer nodes
// and no more copying to run the region on the untransposed data, that is done.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "onnxfold/rewrite/match.h"
#include "passes/layout/commute.h"
#include "passes/layout/layout.h"
#include "passes/layout/pieces.h"

namespace onnxfold {
namespace {

constexpr size_t kMostNodes = 40;
constexpr size_t kMostEdges = 32;
constexpr int64_t kTypicalExtent = 64;
constexpr int64_t kLargestSharedConstant = int64_t{16} * 1024;

// What a change does to the number of nodes, and to the elements that Transposes copy.
struct Balance {
  int nodes = 0;
  double copied = 0;

  void Add(double elements) { *this = {nodes + 1, copied + elements}; }
  void Remove(double elements) { *this = {nodes - 1, copied - elements}; }
};

double EstimatedSize(const Value* value) {
  double size = 1;
  for (const Dim dim : value->shape()) {
    const Dim typical = Substitute(dim, [](const Atom& atom) -> std::optional<Dim> {
      if (atom.kind != Atom::Kind::kSymbol) return std::nullopt;
      return std::clamp(kTypicalExtent, atom.range.lo, atom.range.hi);
    });
    size *= static_cast<double>(typical.constant());
  }
  return size;
}

double CopiedBy(const Permutation& permutation, const Value* result) {
  return IsFusedIntoMatMul(permutation, result) ? 0 : EstimatedSize(result);
}

// Whether an operand broadcasts to the untransposed data as it is.
bool IsIndifferent(const Value* operand, const Permutation& permutation) {
  const int rank = static_cast<int>(permutation.size());
  for (int from_end = 1; from_end <= operand->rank(); ++from_end) {
    const int axis = rank - from_end;
    if (operand->dim(-from_end) != 1 && permutation[axis] != axis) return false;
  }
  return true;
}

class Region {
 public:
  Region(const Node& root, Patch& patch) : root_(root), patch_(patch) {
    Enter(root.output(), PermutationOf(root));
  }

  // Takes in the next node that can do without the Transpose. False if there is none.
  bool Grow() {
    while (!pending_.empty() && steps_.size() < kMostNodes) {
      const auto first = std::ranges::min_element(
          pending_, {}, [](const Node* node) { return std::pair(node->position, node->id); });
      const Node& node = **first;
      pending_.erase(first);
      if (Admit(node)) return true;
    }
    return false;
  }

  bool Pays() const {
    if (!has_prospect_ && MergingReshape() == nullptr) return false;
    Balance balance;
    balance.Remove(CopiedBy(PermutationOf(root_), root_.output()));
    if (MergingReshape() != nullptr) balance.Remove(0);
    for (const Value* value : values_) CountExits(value, balance);
    for (const auto& [operand, permutation] : operands_) CountEntry(operand, permutation, balance);
    return balance.nodes < 0 && balance.copied <= 0;
  }

  void Rewrite() {
    const Node* merging = MergingReshape();
    untransposed_[root_.output()] = merging != nullptr ? merging->input(0) : root_.input(0);
    for (const auto& [node, before] : steps_) {
      Values inputs = node->inputs;
      for (int i = 0; i < node->input_count(); ++i) {
        if (inputs[i] != nullptr && SharesLayout(*node, i)) {
          inputs[i] = Untransposed(inputs[i], before);
        }
      }
      const Values outputs = ApplyUntransposed(patch_, *node, std::move(inputs), before);
      for (int i = 0; i < node->output_count(); ++i) untransposed_[node->output(i)] = outputs[i];
    }
    for (const Value* value : values_) ReplaceExits(value);
  }

 private:
  struct Step {
    const Node* node;
    Permutation before;
  };

  bool IsInside(const Node* node) const {
    return std::ranges::count(steps_, node, &Step::node) > 0;
  }
  bool IsTransposeHere(const Node* node) const {
    return node != nullptr && node->op == Op::kTranspose && node->graph == root_.graph;
  }

  void Enter(const Value* value, const Permutation& permutation) {
    values_.push_back(value);
    permutations_[value] = permutation;
    has_prospect_ |= IsIdentity(permutation);
    if (IsIdentity(permutation)) return;
    for (const Use& use : value->uses) {
      has_prospect_ |= use.node->op == Op::kTranspose;
      if (use.node->graph == root_.graph && std::ranges::count(pending_, use.node) == 0) {
        pending_.push_back(use.node);
      }
    }
  }

  // The one permutation of the node's inputs from the region, if the others can be given it too.
  const Permutation* CommonPermutation(const Node& node) const {
    const Permutation* common = nullptr;
    for (int i = 0; i < node.input_count(); ++i) {
      const auto found = permutations_.find(node.input(i));
      if (found == permutations_.end()) continue;
      if (!SharesLayout(node, i) || (common != nullptr && *common != found->second)) return nullptr;
      common = &found->second;
    }
    return common;
  }

  // A constant is transposed for free, unless a large one would then be there twice.
  static bool IsFoldable(const Value* operand) {
    return operand->is_constant() && IsNumeric(operand->type()) &&
           (operand->has_one_use() || operand->tensor()->byte_size() <= kLargestSharedConstant);
  }

  // An output that the region already takes from outside would be computed twice.
  bool CanEnter(const Value* output) const {
    return output != nullptr && output->uses.size() <= kMostEdges && !outside_.contains(output);
  }

  bool Admit(const Node& node) {
    if (node.inputs.size() > kMostEdges || node.outputs.size() > kMostEdges || IsInside(&node) ||
        !std::ranges::all_of(node.outputs, [&](const Value* output) { return CanEnter(output); })) {
      return false;
    }
    // A Transpose on the way out is replaced, so the region must not go on to read it.
    Values reads = node.inputs;
    for (const Value* input : node.inputs) {
      if (input == nullptr || input == root_.output() || !IsTransposeHere(input->producer))
        continue;
      if (permutations_.contains(input->producer->input(0))) return false;
      reads.push_back(input->producer->input(0));
    }
    const Permutation* common = CommonPermutation(node);
    const auto after =
        common != nullptr ? PermutationAfter(node, *common, patch_.dims()) : std::nullopt;
    if (!after) return false;
    const Permutation before = *common;
    Values operands;
    for (int i = 0; i < node.input_count(); ++i) {
      const Value* input = node.input(i);
      if (input == nullptr || !SharesLayout(node, i) || permutations_.contains(input) ||
          IsFoldable(input) || IsIndifferent(input, before)) {
        continue;
      }
      if (input->rank() != std::ssize(before)) return false;
      operands.push_back(input);
    }
    for (const Value* operand : operands) {
      has_prospect_ |= IsTransposeHere(operand->producer);
      if (std::ranges::count(operands_, std::pair(operand, before)) == 0) {
        operands_.emplace_back(operand, before);
      }
    }
    outside_.insert(reads.begin(), reads.end());
    steps_.push_back({&node, before});
    for (const Value* output : node.outputs) Enter(output, *after);
    return true;
  }

  // In Reshape, Transpose, Reshape: the first, which the second can then do the work of.
  const Node* MergingReshape() const {
    const Node* first = root_.input(0)->producer;
    const bool merges = first != nullptr && IsReshaping(first->op) &&
                        first->output()->has_one_use() && root_.output()->has_one_use() &&
                        IsReshaping(steps_[0].node->op);
    return merges ? first : nullptr;
  }

  void CountExits(const Value* value, Balance& balance) const {
    const Permutation& permutation = permutations_.at(value);
    bool is_needed = false;
    for (const Use& use : value->uses) {
      if (IsTransposeHere(use.node)) {
        const Permutation own = PermutationOf(*use.node);
        const Permutation both = Permuted(permutation, own);
        balance.Remove(CopiedBy(own, use.node->output()));
        if (!IsIdentity(both)) balance.Add(CopiedBy(both, use.node->output()));
      } else {
        is_needed |= !IsInside(use.node);
      }
    }
    if (is_needed && !IsIdentity(permutation)) balance.Add(CopiedBy(permutation, value));
  }

  const Node* MergingTranspose(const Value* operand) const {
    return IsTransposeHere(operand->producer) ? operand->producer : nullptr;
  }

  void CountEntry(const Value* operand, const Permutation& permutation, Balance& balance) const {
    const double size = EstimatedSize(operand);
    const Node* transpose = MergingTranspose(operand);
    if (transpose == nullptr || PermutationOf(*transpose) != permutation) balance.Add(size);
    if (transpose != nullptr &&
        std::ranges::count(operands_, operand, [](const auto& entry) { return entry.first; }) ==
            1 &&
        std::ranges::all_of(operand->uses, [&](const Use& use) { return IsInside(use.node); })) {
      balance.Remove(size);
    }
  }

  const Value* Untransposed(const Value* value, const Permutation& permutation) {
    if (const auto found = untransposed_.find(value); found != untransposed_.end()) {
      return found->second;
    }
    if (IsIndifferent(value, permutation)) return value;
    const Permutation inverse = Inverse(permutation);
    if (const Node* transpose = MergingTranspose(value)) {
      return patch_.Transpose(transpose->input(0), Permuted(PermutationOf(*transpose), inverse));
    }
    if (value->is_constant()) {
      Ints dims = value->tensor()->dims();
      dims.insert(dims.begin(), permutation.size() - dims.size(), 1);
      value = patch_.Constant(value->tensor()->Reshaped(dims));
    }
    return patch_.Transpose(value, inverse);
  }

  void ReplaceExits(const Value* value) {
    const Permutation& permutation = permutations_.at(value);
    const Value* source = untransposed_.at(value);
    bool is_needed = false;
    for (const Node* user : UsersOf(value)) {
      if (IsTransposeHere(user)) {
        patch_.Replace(*user,
                       patch_.Transpose(source, Permuted(permutation, PermutationOf(*user))));
      } else {
        is_needed |= !IsInside(user);
      }
    }
    if (is_needed && value != root_.output()) {
      patch_.Replace(value, patch_.Transpose(source, permutation));
    }
  }

  const Node& root_;
  Patch& patch_;
  std::vector<const Node*> pending_;
  std::vector<Step> steps_;
  // What the region computes. Each is a Transpose, by its permutation, of what it will compute.
  std::vector<const Value*> values_;
  absl::flat_hash_map<const Value*, Permutation> permutations_;
  absl::flat_hash_map<const Value*, const Value*> untransposed_;
  // What it reads, and those of them from outside that would have to be transposed at run time.
  absl::flat_hash_set<const Value*> outside_;
  std::vector<std::pair<const Value*, Permutation>> operands_;
  bool has_prospect_ = false;  // Whether it has met anything that might go.
};

Outcome Sink(const Node& transpose, Patch& patch) {
  const Value* result = transpose.output();
  if (!result->has_rank() || result->uses.size() > kMostEdges ||
      transpose.input(0)->is_constant()) {
    return NoMatch();
  }
  Region region(transpose, patch);
  Outcome outcome = NoMatch();
  while (region.Grow()) {
    if (region.Pays()) {
      region.Rewrite();
      return Outcome::kProposed;
    }
    outcome = patch.Refuse("moving it would not leave fewer nodes for no more copying");
  }
  return outcome;
}

}  // namespace

Rule SinkTranspose() {
  return {"sink-transpose",
          "A Transpose moves past the operators behind it, if it then cancels or merges",
          {Op::kTranspose},
          Sink};
}

}  // namespace onnxfold
