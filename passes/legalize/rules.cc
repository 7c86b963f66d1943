// Makes rules of the legalizations, and legalizes what their forms build.
#include <algorithm>
#include <ranges>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "onnxfold/ops/op_info.h"
#include "passes/legalize/legalize.h"
#include "passes/rules.h"
#include "rewrite/availability.h"
#include "shape/evaluate.h"

namespace onnxfold {
namespace {

using Kind = Objection::Kind;

constexpr size_t kDeepest = 12;
// For each node of the outermost form. Those that work need a few dozen.
constexpr int kMostAttempts = 500;
constexpr int64_t kMostFoldedElements = 8192;

// Those that change least come first.
const std::vector<Legalization>& Legalizations() {
  static const std::vector<Legalization> all = {
      DropDefaultAttributes(), StateScoreThreshold(), AvoidEmptyTensors(),   FlattenIndexing(),
      SliceToGather(),         NarrowSentinels(),     WrapNegativeIndices(), UnscalarIndices(),
      PlainCumSum(),           SplitToSlices(),       ReshapingToReshape(),  WriteOutDims(),
      ExpandOperands(),        LowerRank(),           ChangeType(),          Decompose(),
  };
  return all;
}

bool Serves(const Form& form, Op op) {
  return form.ops.empty() || std::ranges::count(form.ops, op) > 0;
}

// These lead into and out of a mended node, and go when its neighbours are mended too.
bool IsBorder(const Node& node, Kind kind) {
  const bool measures_input = node.op == Op::kShape && node.input(0)->producer == nullptr;
  return (kind == Kind::kRank && (IsReshaping(node.op) || measures_input)) ||
         (kind == Kind::kType && node.op == Op::kCast);
}

class Legalizer {
 public:
  explicit Legalizer(Patch& patch) : patch_(patch), target_(*patch.model().target) {}

  std::optional<Values> Mend(const Node& node, const Legalization& legalization,
                             std::span<const Objection> objections) {
    std::vector<Kind> cured;
    for (const Objection& objection : objections) {
      if (std::ranges::count(legalization.cures, objection.kind) > 0)
        cured.push_back(objection.kind);
    }
    if (cured.empty() || under_way_.size() == kDeepest) return std::nullopt;
    for (const Form& form : legalization.forms) {
      // Lowering a rank makes progress each time. Any other form would go round in circles.
      const std::pair attempt(&form, node.op);
      if (!Serves(form, node.op) ||
          (cured != std::vector{Kind::kRank} && std::ranges::count(under_way_, attempt) > 0)) {
        continue;
      }
      if (--attempts_left_ < 0 && !under_way_.empty()) break;
      under_way_.push_back(attempt);
      const absl::Cleanup leave = [&] { under_way_.pop_back(); };
      if (std::optional<Values> results = Try(form, node, cured)) return results;
    }
    return std::nullopt;
  }

  // Why the first form that applied did not work.
  const std::string& reason() const { return reason_; }

 private:
  std::optional<Values> Try(const Form& form, const Node& node, std::span<const Kind> cured) {
    const size_t first = patch_.nodes().size();
    try {
      Mending mending(node, patch_);
      Values results = Rebuilt(first, form.build(mending));
      for (const Node* made : NodesBehind(results, first)) Approve(*made, node, cured);
      return results;
    } catch (const Unmendable& unmendable) {
      if (under_way_.size() == 1 && reason_.empty()) reason_ = unmendable.reason;
    } catch (const Undecidable&) {  // NOLINT(bugprone-empty-catch): the form does not apply.
    }
    patch_.KeepFirst(first);
    return std::nullopt;
  }

  // The patch's nodes from `first` on that the results need, producers first.
  std::vector<const Node*> NodesBehind(const Values& results, size_t first) const {
    absl::flat_hash_set<const Node*> needed;
    const auto need = [&](const Values& values) {
      for (const Value* value : values) {
        if (value != nullptr) needed.insert(value->producer);
      }
    };
    need(results);
    std::vector<const Node*> nodes;
    for (const Node* node : std::views::reverse(std::span(patch_.nodes()).subspan(first))) {
      if (!needed.contains(node)) continue;
      nodes.push_back(node);
      need(node->inputs);
    }
    std::ranges::reverse(nodes);
    return nodes;
  }

  // Builds the same again, with each node folded or mended where it can be.
  Values Rebuilt(size_t first, const Values& results) {
    const std::vector<const Node*> drafts = NodesBehind(results, first);
    patch_.KeepFirst(first);
    absl::flat_hash_map<const Value*, const Value*> finals;
    const auto final_of = [&](Values values) {
      for (const Value*& value : values) {
        const auto found = finals.find(value);
        if (found == finals.end()) continue;
        value = found->second;
        Require(value != nullptr);
      }
      return values;
    };
    for (const Node* draft : drafts) {
      const Values outputs = Finished(patch_.Clone(*draft, final_of(draft->inputs)));
      for (int i = 0; i < draft->output_count(); ++i) {
        if (draft->output(i) != nullptr) finals[draft->output(i)] = outputs[i];
      }
    }
    return final_of(results);
  }

  Values Finished(const Node& node) {
    if (under_way_.size() == 1) attempts_left_ = kMostAttempts;
    const std::vector<Objection> objections = WhyRefused(node, target_);
    const int64_t most = objections.empty() ? 0 : kMostFoldedElements;
    if (const std::optional<Tensor> folded = Folded(node, most)) return {patch_.Constant(*folded)};
    for (const Legalization& legalization : Legalizations()) {
      if (std::optional<Values> results = Mend(node, legalization, objections)) {
        results->resize(node.outputs.size());
        return *results;
      }
    }
    return node.outputs;
  }

  // The result may have as many elements as an input, or else `most`.
  std::optional<Tensor> Folded(const Node& node, int64_t most) {
    if (node.output_count() != 1) return std::nullopt;
    const Value& output = *node.output();
    if (output.tensor() != nullptr) return *output.tensor();
    if (!HasKnownInputs(node) || !output.static_shape()) return std::nullopt;
    for (const Value* input : node.inputs) {
      if (input != nullptr) most = std::max(most, input->tensor()->size());
    }
    if (output.size().constant() > most) return std::nullopt;
    const auto tensors = Evaluate(patch_.model(), node, {&output.facts, 1});
    return tensors ? std::optional(tensors->front()) : std::nullopt;
  }

  void Approve(const Node& made, const Node& old, std::span<const Kind> cured) const {
    if (auto reason = WhyUnavailable(made, &old)) throw Unmendable(*std::move(reason));
    if (auto reason = WhyWorse(made, &old, &target_)) throw Unmendable(*std::move(reason));
    for (const Objection& objection : WhyRefused(made, target_)) {
      if (std::ranges::count(cured, objection.kind) > 0 && !IsBorder(made, objection.kind)) {
        throw Unmendable(target_.name + " " + objection.reason);
      }
    }
  }

  Patch& patch_;
  const Target& target_;
  std::vector<std::pair<const Form*, Op>> under_way_;
  int attempts_left_ = 0;
  std::string reason_;
};

Outcome Legalize(const Legalization& legalization, const Node& node, Patch& patch) {
  const Target* target = patch.model().target;
  if (target == nullptr || node.op == Op::kOther || !node.Subgraphs().empty()) return NoMatch();
  Legalizer legalizer(patch);
  std::optional<Values> results = legalizer.Mend(node, legalization, WhyRefused(node, *target));
  if (!results) {
    return legalizer.reason().empty() ? NoMatch() : patch.Refuse("%s", legalizer.reason());
  }
  results->resize(node.outputs.size());
  for (int i = 0; i < node.output_count(); ++i) {
    if (!node.IsOutputUsed(i)) continue;
    if ((*results)[i] == nullptr) return patch.Refuse("its output %d is needed", i);
    patch.Replace(node.output(i), (*results)[i]);
  }
  return Outcome::kProposed;
}

std::vector<Op> RootsOf(const Legalization& legalization) {
  std::vector<Op> roots;
  for (const Form& form : legalization.forms) {
    if (form.ops.empty()) return {};
    roots.insert(roots.end(), form.ops.begin(), form.ops.end());
  }
  return roots;
}

}  // namespace

void AddLegalizingRules(RuleSet& rules) {
  for (const Legalization& legalization : Legalizations()) {
    rules.legalizing.push_back({legalization.name, legalization.summary, RootsOf(legalization),
                                [&legalization](const Node& node, Patch& patch) {
                                  return Legalize(legalization, node, patch);
                                }});
  }
  rules.legalizing.insert(rules.legalizing.end(), {IfToWhere(), CopyForwardedInputs(),
                                                   CarryStackedOutputs(), NarrowTripCount()});
}

}  // namespace onnxfold
