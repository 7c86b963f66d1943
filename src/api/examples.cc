#include "api/examples.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "api/captions.h"
#include "api/sketcher.h"

namespace onnxfold {
namespace {

using Nodes = absl::flat_hash_set<const Node*>;

constexpr size_t kMostEnds = 4;         // Values that one sketch leads to.
constexpr size_t kMostCandidates = 64;  // Places to draw, when a rule changes a whole graph.
constexpr size_t kLongestSearch = 64;   // In values.
// A rule gets this many chances to give an example that is small enough to be drawn whole.
constexpr int kMostAttempts = 8;

// The nodes through which `sources` are computed from `targets`, as far as a short search finds.
Nodes NodesBetween(const Values& sources, const Values& targets) {
  absl::flat_hash_map<const Value*, const Value*> successors;
  for (const Value* source : sources) successors[source] = nullptr;
  Values queue = sources;
  for (size_t i = 0; i < std::min(queue.size(), kLongestSearch); ++i) {
    if (queue[i]->producer == nullptr) continue;
    for (const Value* input : queue[i]->producer->inputs) {
      if (input != nullptr && successors.try_emplace(input, queue[i]).second)
        queue.push_back(input);
    }
  }
  Nodes nodes;
  for (const Value* value : targets) {
    while ((value = successors[value]) != nullptr) nodes.insert(value->producer);
  }
  return nodes;
}

int Count(const Report::Sketch& sketch, std::string_view kind) {
  return static_cast<int>(std::ranges::count(sketch, kind, &Report::Box::kind));
}

bool IsWhole(const Report::Example& example) {
  return Count(example.before, "omitted") + Count(example.after, "omitted") == 0;
}

// One rewrite, from just before it is committed. Afterwards it can tell what changed.
class Rewrite {
 public:
  Rewrite(const Rule& rule, const Node& root, const Patch& patch)
      : rule_(rule.name),
        root_(root),
        new_nodes_(patch.nodes().begin(), patch.nodes().end()),
        first_later_id_(patch.model().node_count()) {
    Watch(root);
    for (const Graph* subgraph : root.Subgraphs()) {
      new_nodes_.insert(subgraph->nodes.begin(), subgraph->nodes.end());  // If they are inlined.
    }
    absl::flat_hash_set<const Value*> seen;
    std::vector<const Value*> old_values = patch.OldValues();
    // An amendment does not say what it edits, but stays near the root.
    old_values.insert(old_values.end(), root.outputs.begin(), root.outputs.end());
    for (const Value* input : root.inputs) {
      if (input != nullptr && input->producer != nullptr) Watch(*input->producer);
    }
    for (const Value* value : old_values) {
      if (value == nullptr || !seen.insert(value).second) continue;
      for (const Use& use : value->uses) {
        Watch(*use.node);
        old_uses_.emplace_back(use, value);
      }
    }
  }

  Report::Example Draw() const {
    std::vector<Change> changes;
    for (const auto& [use, old_value] : old_uses_) {
      const Value* new_value = use.node->input(use.index);
      if (use.node->is_live && new_value != old_value) {
        changes.push_back({use.node, old_value, new_value});
      }
    }
    return root_.op == Op::kReturn ? DrawBestOf(changes) : DrawAtRoot(changes);
  }

 private:
  struct Change {
    const Node* user;
    const Value* old_value;
    const Value* new_value;
  };

  void Watch(const Node& node) {
    if (!snapshots_.contains(&node)) snapshots_[&node] = {false, node.inputs, CaptionOf(node)};
  }

  bool IsNew(const Node& node) const {
    return node.id >= first_later_id_ || new_nodes_.contains(&node);
  }

  Report::Example DrawAtRoot(const std::vector<Change>& changes) const {
    std::vector<Change> ends;
    for (const Change& change : changes) {
      const bool is_known = std::ranges::count(ends, change.old_value, &Change::old_value) > 0;
      if (change.user != &root_ && !is_known && ends.size() <= kMostEnds) ends.push_back(change);
    }
    return Draw(root_, ends, ends.empty() ? &root_ : nullptr);
  }

  // A rule over a whole graph changes many places. The one that loses the most nodes is drawn.
  Report::Example DrawBestOf(std::vector<Change> changes) const {
    changes.resize(std::min(changes.size(), kMostCandidates));
    std::vector<Report::Example> examples;
    for (const Change& change : changes) {
      const Node& user = *change.user;
      examples.push_back(user.op == Op::kReturn ? Draw(user, {change}, nullptr)
                                                : Draw(user, {}, &user));
    }
    if (examples.empty()) return {.rule = rule_};
    return std::ranges::max(examples, {}, [](const Report::Example& example) {
      return std::pair(IsWhole(example),
                       Count(example.before, "changed") - Count(example.after, "changed"));
    });
  }

  // With the nodes that change, and with those of `context`.
  Sketcher DrawSide(bool is_before, const std::vector<Change>& ends, const Node* edited,
                    const Nodes& context) const {
    Sketcher sketcher([=, this](const Node& node) -> std::optional<Sketcher::Look> {
      const bool is_changed = is_before ? !node.is_live : IsNew(node);
      if (!is_changed && &node != edited && !context.contains(&node)) return std::nullopt;
      Sketcher::Look look = is_before && snapshots_.contains(&node)
                                ? snapshots_.at(&node)
                                : Sketcher::Look{false, node.inputs, CaptionOf(node)};
      look.is_changed = is_changed;
      return look;
    });
    for (const auto& [user, old_value, new_value] : std::views::take(ends, kMostEnds)) {
      sketcher.AddResult(is_before ? *old_value : *new_value, *old_value);
    }
    if (ends.size() > kMostEnds) sketcher.AddOmission();
    if (edited != nullptr && (is_before || edited->is_live)) sketcher.AddNode(*edited);
    return sketcher;
  }

  // `edited` is a node that stays, with other operands or attributes.
  Report::Example Draw(const Node& place, const std::vector<Change>& ends,
                       const Node* edited) const {
    Sketcher after = DrawSide(false, ends, edited, {&root_});
    const Values old_sources = DrawSide(true, ends, edited, {&root_}).sources();
    // What the rule has looked through, but others still need.
    Nodes context = NodesBetween(old_sources, after.sources());
    const Node* twin = context.empty() && !ends.empty() ? TwinOf(ends[0], old_sources) : nullptr;
    context.insert({&root_, twin});
    Sketcher before = DrawSide(true, ends, edited, context);
    if (twin != nullptr) {
      before.AddNode(*twin);
      after = DrawSide(false, ends, edited, context);
    }
    return {rule_, Clipped(place.op == Op::kReturn ? "the outputs" : place.Describe()),
            before.sketch(), after.sketch()};
  }

  // A node elsewhere in the graph that takes over, as from a duplicate.
  const Node* TwinOf(const Change& end, const Values& old_sources) const {
    const Node* heir = end.new_value->producer;
    const bool is_upstream = std::ranges::count(old_sources, end.new_value) > 0;
    return heir != nullptr && !IsNew(*heir) && !is_upstream ? heir : nullptr;
  }

  std::string rule_;
  const Node& root_;
  Nodes new_nodes_;
  int first_later_id_;
  absl::flat_hash_map<const Node*, Sketcher::Look> snapshots_;  // Of the nodes that may be edited.
  std::vector<std::pair<Use, const Value*>> old_uses_;
};

class ExampleRecorder : public Observer {
 public:
  explicit ExampleRecorder(std::vector<Report::Example>& examples) : examples_(examples) {}

  void BeforeCommit(const Rule& rule, const Node& root, const Patch& patch) override {
    if (attempts_[rule.name]++ < kMostAttempts) pending_.emplace(rule, root, patch);
  }

  void AfterCommit() override {
    if (!pending_) return;
    Report::Example example = pending_->Draw();
    pending_.reset();
    if (IsWhole(example)) attempts_[example.rule] = kMostAttempts;
    const auto earlier = std::ranges::find(examples_, example.rule, &Report::Example::rule);
    if (earlier == examples_.end()) {
      examples_.push_back(std::move(example));
    } else if (IsWhole(example)) {
      *earlier = std::move(example);
    }
  }

 private:
  std::vector<Report::Example>& examples_;
  absl::flat_hash_map<std::string, int64_t> attempts_;
  std::optional<Rewrite> pending_;
};

}  // namespace

std::unique_ptr<Observer> NewExampleRecorder(const Options& options, Report& report) {
  if (!options.examples) return std::make_unique<Observer>();
  return std::make_unique<ExampleRecorder>(report.examples);
}

}  // namespace onnxfold
