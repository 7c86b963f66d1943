#include "rewrite/pass_manager.h"

#include <algorithm>
#include <array>
#include <functional>
#include <queue>
#include <ranges>

#include "ir/removal.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "shape/infer.h"
#include "shape/nonzero_dims.h"

namespace onnxfold {
namespace {

// Constants may grow by this much, and by an eighth of what they were.
constexpr int64_t kGrowthAllowance = int64_t{768} * 1024;

// Rules that converge need a few rewrites for each node.
constexpr int64_t kMostRewritesPerNode = 200;

}  // namespace

class PassManager::Worklist {
 public:
  Worklist(PassManager& manager, const Rules& rules)
      : manager_(manager),
        model_(*manager.model_),
        wants_refusals_(std::ranges::any_of(manager.observers_, &Observer::WantsRefusals)),
        rewrites_left_(kMostRewritesPerNode * (model_.node_count() + 10)) {
    for (const Rule& rule : rules) {
      for (int op = 0; op < kOpCount; ++op) {
        if (rule.roots.empty() ? static_cast<Op>(op) != Op::kReturn
                               : std::ranges::count(rule.roots, static_cast<Op>(op)) > 0) {
          rules_by_op_.at(op).push_back(&rule);
        }
      }
    }
  }

  // Visits every node, and again each one near a change. Returns whether there was a change.
  bool Sweep() {
    changed_ = false;
    const std::vector<const Node*> nodes = SortedNodesWithSubgraphs(model_.graph());
    for (int i = 0; i < std::ssize(nodes); ++i) model_.Edit(*nodes[i]).position = i;
    for (const Node* node : std::views::reverse(nodes)) EraseIfDead(*node);
    for (const Node* node : nodes) Push(*node);
    while (!queue_.empty()) {
      const Node& node = *queue_.top().node;
      queue_.pop();
      is_queued_[node.id] = false;
      if (node.is_live) Visit(node);
    }
    if (!changed_) VisitWholeGraphs(nodes);
    return changed_;
  }

 private:
  struct Entry {
    std::pair<int, int> order;
    const Node* node;

    bool operator>(const Entry& other) const { return order > other.order; }
  };

  void Push(const Node& node) {
    if (node.op == Op::kReturn) {
      if (node.graph->owner != nullptr) Push(*node.graph->owner);
      return;
    }
    if (node.id >= std::ssize(is_queued_)) is_queued_.resize(model_.node_count());
    if (!node.is_live || is_queued_[node.id]) return;
    is_queued_[node.id] = true;
    queue_.push({{node.position, node.id}, &node});
  }

  void EraseIfDead(const Node& first) {
    std::vector<const Node*> candidates = {&first};
    while (!candidates.empty()) {
      const Node& node = *candidates.back();
      candidates.pop_back();
      if (!node.is_live || !IsDead(node)) continue;
      changed_ = true;
      for (const Value* released : model_.Erase(node)) {
        if (released->producer == nullptr) continue;
        candidates.push_back(released->producer);
        // A rule may have been waiting for the value to have one use.
        if (released->has_one_use()) Push(*released->uses[0].node);
      }
    }
  }

  void Visit(const Node& node) {
    for (Observer* observer : manager_.observers_) observer->OnVisit(node);
    if (InferNode(model_, node)) {
      for (const Value* output : node.outputs) {
        if (output == nullptr) continue;
        for (const Use& use : output->uses) Push(*use.node);
      }
    }
    TryRules(node);
  }

  void VisitWholeGraphs(const std::vector<const Node*>& nodes) {
    TryRules(*model_.graph().result);
    for (const Node* node : std::views::reverse(nodes)) {
      for (const Graph* subgraph : node->Subgraphs()) {
        if (node->is_live) TryRules(*subgraph->result);
      }
    }
    // The next sweep visits every node, in an order that it has yet to work out.
    queue_ = {};
    is_queued_.clear();
  }

  void TryRules(const Node& root) {
    for (const Rule* rule : rules_by_op_.at(static_cast<size_t>(root.op))) {
      if (Try(*rule, root)) return;
    }
  }

  bool Try(const Rule& rule, const Node& root) {
    Patch patch(model_, root, manager_.most_constant_bytes_ - model_.constant_bytes(),
                wants_refusals_);
    Outcome outcome = Outcome::kNoMatch;
    try {
      outcome = rule.apply(root, patch);
      if (outcome == Outcome::kProposed) outcome = patch.Check();
    } catch (const Undecidable&) {
      return false;
    }
    if (outcome == Outcome::kProposed &&
        !std::ranges::all_of(manager_.observers_, &Observer::AllowsRewrite)) {
      return false;
    }
    for (Observer* observer : manager_.observers_) {
      if (outcome == Outcome::kProposed) observer->OnRewrite(rule, root);
      if (outcome == Outcome::kRefused && observer->WantsRefusals()) {
        observer->OnRefusal(rule, root, patch.reason());
      }
    }
    if (outcome != Outcome::kProposed) return false;
    if (--rewrites_left_ < 0) {
      FailInternally("the rules do not converge: %s still fires at %s", rule.name, root.Describe());
    }

    changed_ = true;
    for (Observer* observer : manager_.observers_) observer->BeforeCommit(rule, root, patch);
    const std::vector<const Value*> old_values = patch.OldValues();
    for (const Node* node : patch.Commit()) Push(*node);
    for (const Value* old_value : old_values) {
      if (old_value->producer != nullptr) EraseIfDead(*old_value->producer);
    }
    for (Observer* observer : manager_.observers_) observer->AfterCommit();
    Push(root);
    return true;
  }

  PassManager& manager_;
  Model& model_;
  bool wants_refusals_;
  int64_t rewrites_left_;
  bool changed_ = false;
  std::array<std::vector<const Rule*>, kOpCount> rules_by_op_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue_;
  std::vector<bool> is_queued_;
};

PassManager::PassManager(Model& model, std::vector<Observer*> observers)
    : model_(&model),
      observers_(std::move(observers)),
      most_constant_bytes_(model.constant_bytes() + model.constant_bytes() / 8 + kGrowthAllowance) {
  InferModel(model);
  LearnNonzeroDims(model);
}

bool PassManager::Run(std::string_view name, const Rules& rules) {
  for (Observer* observer : observers_) observer->BeforePass(name);
  // A pattern can reach further than the neighbours that a commit requeues, so only a sweep that
  // changes nothing shows that no rule applies.
  Worklist worklist(*this, rules);
  bool changed = false;
  while (worklist.Sweep()) changed = true;
  for (Observer* observer : observers_) observer->AfterPass(name);
  return changed;
}

}  // namespace onnxfold
