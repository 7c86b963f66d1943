#include "tools/verify/coverage.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/signature.h"
#include "onnxfold/rewrite/builder.h"

namespace onnxfold::verify {
namespace {

using Kind = Coverage::Kind;
using Reading = Coverage::Reading;

// Every opset and runtime can reduce and subtract it.
constexpr DType kType = DType::kInt32;

std::string OutputName(size_t site) { return absl::StrCat("onnxfold_reading_", site); }

struct Probe {
  Kind kind;
  const Node* node;
  const Value* reading;  // Of the shape [2].
};

class ProbeWriter {
 public:
  explicit ProbeWriter(Model& model) : model_(model) {}

  // Those of subgraphs too, whose readings become values of `graph`.
  std::vector<Probe> ProbesOf(const Graph& graph) {
    std::vector<Probe> probes;
    for (const Node* node : SortedNodes(graph)) {
      Builder b(model_, graph, node->position);
      if (node->op == Op::kIf) {
        ProbeIf(b, *node, probes);
      } else if (node->op == Op::kLoop) {
        ProbeLoop(b, *node, probes);
      } else if (const std::optional<int> axis = NewAxis(*node)) {
        probes.push_back(ProbeExtent(b, *node, *axis));
      }
      b.Attach();
    }
    return probes;
  }

 private:
  static const Value* Constant(Builder& b, const Ints& dims, int64_t value) {
    return b.Constant(Tensor::FromInts(kType, dims, Ints(ElementCount(dims), value)));
  }

  static const Value* Pair(Builder& b, const Value* taken, const Value* all) {
    const auto element = [&](const Value* x) { return b.Reshape(b.Cast(x, kType), {1}); };
    taken = element(taken);
    return b.Concat({taken, b.Add(Op::kSub, {element(all), taken})}, 0);
  }

  static const Value* Extent(Builder& b, const Value* x, int64_t axis) {
    return b.Gather(b.Add(Op::kShape, {x}), b.Int(axis));
  }

  // The axis of the node's first output at which a data-dependent extent arises.
  std::optional<int> NewAxis(const Node& node) {
    const Value* output = node.output();
    if (output == nullptr) return std::nullopt;
    std::optional<int> found;
    for (int axis = 0; output->has_rank() && axis < output->rank(); ++axis) {
      for (const Symbol* symbol : SymbolsOf(output->dim(axis))) {
        if (symbol->is_data_dependent && known_.insert(symbol).second && !found) found = axis;
      }
    }
    const auto along = [&](int64_t axis) -> std::optional<int> {
      if (axis < 0 && output->has_rank()) axis += output->rank();
      return axis >= 0 ? std::optional<int>(axis) : std::nullopt;
    };
    const bool is_decided_by_data = !node.inputs.empty() && node.inputs.back() != nullptr &&
                                    node.inputs.back()->facts.is_data_dependent;
    switch (node.op) {
      case Op::kNonZero:
        return is_decided_by_data ? along(1) : std::nullopt;
      case Op::kNonMaxSuppression:
        return 0;
      case Op::kCompress:
      case Op::kUnique:
        return is_decided_by_data ? along(node.Int("axis", 0)) : std::nullopt;
      case Op::kTopK:
        return is_decided_by_data ? along(node.Int("axis", -1)) : std::nullopt;
      case Op::kRange:
      case Op::kSlice:
      case Op::kConstantOfShape:
      case Op::kExpand:
      case Op::kTile:
        return found;
      default:
        return std::nullopt;
    }
  }

  static Probe ProbeExtent(Builder& b, const Node& node, int axis) {
    const Value* rows = Extent(b, node.output(), axis);
    const bool is_mask = node.op == Op::kNonZero || node.op == Op::kCompress;
    if (!is_mask) return {Kind::kExtent, &node, Pair(b, rows, rows)};
    return {Kind::kMask, &node, Pair(b, rows, b.Add(Op::kSize, {node.inputs.back()}))};
  }

  const Value* NewOutput(const Node& node, std::optional<Shape> shape) {
    const Value* output = model_.AddOutput(node);
    model_.Edit(*output).facts = {.type = kType, .shape = std::move(shape)};
    return output;
  }

  void ProbeIf(Builder& b, const Node& node, std::vector<Probe>& probes) {
    if (node.input(0)->facts.is_data_dependent) {
      probes.push_back({Kind::kBranch, &node, Pair(b, node.input(0), b.Int(1))});
    }
    for (const Graph* branch : node.Subgraphs()) {
      for (Probe probe : ProbesOf(*branch)) {
        for (const Graph* each : node.Subgraphs()) {
          model_.AddOutput(*each, {}, each == branch ? probe.reading : Constant(b, {2}, -1));
        }
        probe.reading = NewOutput(node, Shape{2});
        probes.push_back(probe);
      }
    }
  }

  void ProbeLoop(Builder& b, const Node& node, std::vector<Probe>& probes) {
    const Graph& body = node.Body("body");
    if (node.output_count() + 1 != std::ssize(body.outputs)) return;
    // With a first row of -1, since there may be no iteration.
    const auto stacked = [&](const Value* reading) {
      model_.AddOutput(body, {}, reading);
      return b.Concat({Constant(b, {1, 2}, -1), b.Reshape(NewOutput(node, {}), {-1, 2})}, 0);
    };
    const Value* count = node.input(0);
    if (count == nullptr || count->facts.is_data_dependent ||
        (node.input(1) != nullptr && body.results()[0]->facts.is_data_dependent)) {
      const Value* iterations =
          b.Add(Op::kSub, {Extent(b, stacked(Constant(b, {2}, 0)), 0), b.Int(1)});
      probes.push_back({Kind::kLoop, &node, Pair(b, iterations, iterations)});
    }
    for (Probe probe : ProbesOf(body)) {
      probe.reading = b.Reduce(Op::kReduceMax, stacked(probe.reading), {0});
      probes.push_back(probe);
    }
  }

  Model& model_;
  absl::flat_hash_set<const Symbol*> known_;
};

enum State : uint8_t { kEmpty = 1, kPartial = 2, kFull = 4 };

int StateOf(Reading reading) {
  if (reading.taken < 0) return 0;
  if (reading.taken == 0) return kEmpty;
  return reading.left > 0 ? kPartial : kFull;
}

int StatesOf(const Coverage::Readings& readings) {
  int states = 0;
  for (const Reading reading : readings) states |= StateOf(reading);
  return states;
}

// What never happened, and whether the nodes behind it were exercised all the same.
std::pair<const char*, bool> GapOf(Kind kind, int states) {
  if (states == 0) return {"never ran", false};
  if (kind == Kind::kBranch) {
    if (states == kEmpty) return {"never took its then-branch", false};
    return states == kFull ? std::pair("never took its else-branch", false) : std::pair("", true);
  }
  if (states == kEmpty) return {kind == Kind::kLoop ? "never iterated" : "never had a row", false};
  if (kind != Kind::kMask) return {"", true};
  if ((states & kPartial) == 0) return {"never partly full", true};
  return {(states & kEmpty) == 0 ? "never empty" : "", true};
}

bool MayNeedProbe(const Node* node) {
  return node->op == Op::kIf || node->op == Op::kLoop || node->op == Op::kNonZero ||
         node->op == Op::kCompress || node->op == Op::kUnique ||
         node->op == Op::kNonMaxSuppression ||
         (node->output() != nullptr && HasDataDependentShape(*node->output()));
}

}  // namespace

Coverage::Coverage(Lab& lab, const Subject& original) {
  if (std::ranges::none_of(SortedNodes(original.model().graph()), MayNeedProbe)) return;
  const std::unique_ptr<Model> model = original.Copy();
  const std::vector<Probe> probes = ProbeWriter(*model).ProbesOf(model->graph());
  if (probes.empty()) return;
  model->KeepOutputs(model->graph(), {});
  for (const Probe& probe : probes) {
    model->AddOutput(model->graph(), {OutputName(sites_.size())}, probe.reading);
    sites_.push_back({probe.kind, probe.node->Describe()});
  }
  worker_ = lab.Launch(lab.Store(*model));
}

void Coverage::Start(const NamedData& feed) {
  if (worker_) worker_->Start(feed);
}

absl::StatusOr<Coverage::Readings> Coverage::Finish(absl::Duration limit) {
  if (!worker_) return Readings();
  absl::StatusOr<NamedData> outputs = worker_->Finish(limit);
  if (!outputs.ok()) return outputs.status();
  Readings readings;
  for (size_t i = 0; i < sites_.size(); ++i) {
    const Ints pair = outputs->at(OutputName(i)).tensor.ToInts();
    readings.push_back({pair.at(0), pair.at(1)});
  }
  return readings;
}

bool Coverage::IsNew(const Readings& readings) const {
  return std::ranges::any_of(std::views::iota(size_t{0}, readings.size()), [&](size_t i) {
    return (StateOf(readings[i]) & ~StatesOf(sites_[i].readings)) != 0;
  });
}

void Coverage::Record(const Readings& readings) {
  for (size_t i = 0; i < readings.size(); ++i) sites_[i].readings.push_back(readings[i]);
}

bool Coverage::HasGap() const {
  return std::ranges::any_of(sites_, [](const Site& site) {
    return *GapOf(site.kind, StatesOf(site.readings)).first != '\0';
  });
}

std::vector<Verification::Coverage> Coverage::Report() const {
  std::vector<Verification::Coverage> report;
  for (const Site& site : sites_) {
    if (site.readings.empty()) continue;
    const auto [gap, is_exercised] = GapOf(site.kind, StatesOf(site.readings));
    const auto rows = std::views::transform(site.readings, &Reading::taken);
    report.push_back({site.node, {rows.begin(), rows.end()}, gap, is_exercised});
  }
  return report;
}

}  // namespace onnxfold::verify
