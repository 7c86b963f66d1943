// Writes runs as StridedSlice nodes.
//
// Where a mask makes TensorFlow ignore an operand, we write what Slice needs there. So a body only
// has to know the kind of each entry, and nodes that differ in that get different domains.
#include <algorithm>
#include <map>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "io/functions.h"
#include "ir/removal.h"
#include "onnxfold/ir/walk.h"
#include "passes/strided_slice/masks.h"
#include "passes/strided_slice/run.h"
#include "passes/strided_slice/strided_slice.h"

namespace onnxfold {
namespace {

using Kind = Run::Entry::Kind;

// The letters of a domain, by Kind.
constexpr std::string_view kLetters = "rbin";

struct Operands {
  std::string letters;
  Masks masks;
  Ints begin;
  Ints end;
  Ints strides;
};

// As TensorFlow reads them, and with open bounds spelled in one way.
Builder::Cut BoundsOf(const Run::Entry& entry, Dim extent) {
  Builder::Cut cut = entry.cut;
  if (cut.end >= kOpenEnd) cut.end = kSliceToEnd;
  if (cut.end <= -kOpenEnd) cut.end = kSliceToFront;
  if (entry.kind == Kind::kRangeOfReversed)
    cut = {cut.axis, -1 - cut.start, -1 - cut.end, -cut.step};
  if (cut.step < 0 && (cut.start >= kOpenEnd || extent - 1 == cut.start)) cut.start = -1;
  return cut;
}

Operands OperandsOf(const Run& run) {
  Operands operands;
  for (int i = 0; i < std::ssize(run.entries()); ++i) {
    const Run::Entry& entry = run.entries()[i];
    Builder::Cut cut{};
    if (entry.kind == Kind::kNewAxis) {
      operands.masks.new_axis |= BitOf(i);
    } else if (entry.kind == Kind::kIndex) {
      operands.masks.shrink |= BitOf(i);
      cut = entry.cut;
    } else {
      const Dim extent = run.source()->dim(entry.cut.axis);
      cut = BoundsOf(entry, extent);
      if (cut.start == (cut.step > 0 ? 0 : -1)) operands.masks.begin |= BitOf(i);
      if (cut.end == (cut.step > 0 ? kSliceToEnd : kSliceToFront)) {
        operands.masks.end |= BitOf(i);
        // A converter may narrow the operands to int32 before it looks at the masks.
        if (extent.is_constant())
          cut.end = cut.step > 0 ? extent.constant() : -1 - extent.constant();
      }
    }
    operands.letters += kLetters[static_cast<size_t>(entry.kind)];
    operands.begin.push_back(cut.start);
    operands.end.push_back(cut.end);
    operands.strides.push_back(cut.step);
  }
  return operands;
}

// Where the entries of each kind land.
struct Places {
  Ints entries;  // Those that use an axis of the input.
  std::vector<Builder::Cut> reversals;
  Ints is_reversed;  // For each axis of the input.
  std::vector<int> squeezed;
  std::vector<int> unsqueezed;
};

Places PlacesOf(const Run& run) {
  Places places;
  for (int i = 0; i < std::ssize(run.entries()); ++i) {
    const auto& [kind, cut, range] = run.entries()[i];
    if (kind == Kind::kNewAxis) {
      places.unsqueezed.push_back(i - static_cast<int>(places.squeezed.size()));
      continue;
    }
    places.entries.push_back(i);
    places.is_reversed.push_back(kind == Kind::kRangeOfReversed ? 1 : 0);
    if (kind == Kind::kRangeOfReversed)
      places.reversals.push_back({cut.axis, -1, kSliceToFront, -1});
    if (kind == Kind::kIndex) places.squeezed.push_back(cut.axis);
  }
  return places;
}

// Before opset 10 the bounds of a Slice are attributes, so the body holds them itself.
bool HoldsOperands(int opset) { return opset < 10; }

void BuildBody(const Run& run, const Operands& operands, Model& body) {
  const Graph& graph = body.graph();
  Builder b(body, graph, 0);
  const Places places = PlacesOf(run);
  const Value* x = body.AddInput(graph, "input");
  const auto operand = [&](const char* name, const Ints& known, bool is_position) {
    const Value* list = body.AddInput(graph, name, {DType::kInt64, Shape{std::ssize(known)}});
    if (HoldsOperands(body.opset)) {
      Ints kept;
      for (const int64_t entry : places.entries) kept.push_back(known[entry]);
      return b.IntList(kept);
    }
    if (places.entries.empty()) return list;
    if (!places.unsqueezed.empty()) list = b.Gather(list, b.IntList(places.entries));
    if (places.reversals.empty()) return list;
    const Tensor is_reversed =
        Tensor::FromInts(DType::kBool, {std::ssize(places.entries)}, places.is_reversed);
    // On a reversed axis, position p is at -1 - p.
    return b.Where(b.Constant(is_reversed), b.Add(Op::kSub, {b.Int(is_position ? -1 : 0), list}),
                   list);
  };
  const Value* begin = operand("begin", operands.begin, true);
  const Value* end = operand("end", operands.end, true);
  const Value* strides = operand("strides", operands.strides, false);
  if (!places.entries.empty()) {
    x = b.Add(Op::kSlice, {b.Slice(x, places.reversals), begin, end, nullptr, strides});
  }
  x = b.Unsqueeze(b.Squeeze(x, places.squeezed), places.unsqueezed);
  b.Attach();
  body.AddOutput(graph, {"output"}, x);
}

class Emitter {
 public:
  explicit Emitter(Model& model) : model_(model), taken_(DomainsDefining(model, kStridedSlice)) {
    for (const auto& [domain, version] : model.other_opsets) taken_.insert(domain);
  }

  const Value* Emit(const Run& run, const Node& last) {
    const Shape& shape = last.output()->shape();
    std::vector<Dim> elements;
    bool takes_all = true;
    for (const auto& [kind, cut, range] : run.entries()) {
      if (kind == Kind::kNewAxis) continue;
      elements.insert(elements.end(), {range.start, range.step, range.length});
      takes_all &= range.IsWholeOf(run.source()->dim(cut.axis));
    }
    if (takes_all && shape == run.source()->shape()) return run.source();
    // Runs that were spelled differently may turn out the same.
    const Value*& emitted = emitted_[{last.graph, run.source(), elements, shape}];
    if (emitted == nullptr) emitted = AddNode(run, last);
    return emitted;
  }

 private:
  const Value* AddNode(const Run& run, const Node& last) {
    const Operands operands = OperandsOf(run);
    Attributes attributes;
    for (const auto& [name, mask] : kMaskAttributes) {
      attributes.push_back({std::string(name), static_cast<int64_t>(operands.masks.*mask)});
    }
    Builder b(model_, *last.graph, last.position);
    Node& node = model_.Edit(model_.NewNode(*last.graph, Op::kOther,
                                            {run.source(), b.IntList(operands.begin),
                                             b.IntList(operands.end), b.IntList(operands.strides)},
                                            attributes));
    node.type = kStridedSlice;
    node.domain = DomainFor(run, operands, attributes);
    node.name = last.name;
    node.position = last.position;
    Value& output = model_.Edit(*node.output());
    output.name = last.output()->name;
    output.facts = last.output()->facts;
    output.declaration = last.output()->declaration;
    model_.Attach(node);
    return &output;
  }

  const std::string& DomainFor(const Run& run, const Operands& operands,
                               const Attributes& attributes) {
    const bool is_plain = operands.letters.find_first_not_of(kLetters[0]) == std::string::npos;
    const std::string stem = is_plain ? "onnxfold" : "onnxfold." + operands.letters;
    std::string& domain = HoldsOperands(model_.opset)
                              ? domains_[{stem, operands.begin, operands.end}]
                              : domains_[{stem, {}, {}}];
    if (!domain.empty()) return domain;
    domain = stem;
    for (int n = 2; !taken_.insert(domain).second; ++n) domain = absl::StrCat(stem, ".v", n);
    Model body;
    body.opset = model_.opset;
    BuildBody(run, operands, body);
    AddFunction(model_, domain, kStridedSlice, attributes, body);
    return domain;
  }

  Model& model_;
  std::set<std::string> taken_;
  std::map<std::tuple<std::string, Ints, Ints>, std::string> domains_;
  absl::flat_hash_map<std::tuple<const Graph*, const Value*, std::vector<Dim>, Shape>, const Value*>
      emitted_;
};

bool IsSqueezing(const Node* node) {
  return node != nullptr && (node->op == Op::kSqueeze || node->op == Op::kUnsqueeze);
}

// A Reshape would no longer show that a squeezed extent, which may be symbolic, is 1.
void KeepSqueezes(Rule& rule) {
  rule.apply = [apply = std::move(rule.apply)](const Node& node, Patch& patch) {
    const Outcome outcome = apply(node, patch);
    const bool hides_run = IsSqueezing(&node) && IsSqueezing(node.input(0)->producer) &&
                           !std::ranges::all_of(patch.nodes(), IsSqueezing);
    return hides_run ? NoMatch() : outcome;
  };
}

using Runs = absl::flat_hash_map<const Node*, Run>;

// The longest run that ends at the node. Several may share their beginning.
std::optional<Run> RunEndingAt(const Node& node, const Runs& runs, DimPool& dims) {
  const bool may_join = node.op == Op::kSlice || node.op == Op::kGather ||
                        (IsReshaping(node.op) && node.op != Op::kIdentity);
  if (!may_join || !node.output()->has_rank()) return std::nullopt;
  const Value* input = node.input(0);
  if (!IsNumeric(input->type()) && input->type() != DType::kString) return std::nullopt;
  try {
    const auto earlier = input->graph == node.graph ? runs.find(input->producer) : runs.end();
    std::optional<Run> run;
    if (earlier != runs.end()) run = earlier->second.Extended(node, dims);
    return run ? run : Run(input).Extended(node, dims);
  } catch (const Undecidable&) {
    return std::nullopt;
  }
}

}  // namespace

void KeepRunsOfSlices(RuleSet& rules) {
  std::erase_if(rules.finishing, [](const Rule& rule) {
    return rule.name == "slices-to-split" || rule.name == "rearrange-once";
  });
  for (Rules* phase : {&rules.simplifying, &rules.finishing}) {
    const auto merge = std::ranges::find(*phase, "merge-reshapes", &Rule::name);
    if (merge != phase->end()) KeepSqueezes(*merge);
  }
}

void EmitStridedSlices(Model& model) {
  const std::vector<const Node*> nodes = SortedNodesWithSubgraphs(model.graph());
  Runs runs;
  for (const Node* node : nodes) {
    if (auto run = RunEndingAt(*node, runs, model.dims())) runs.emplace(node, *std::move(run));
  }
  Emitter emitter(model);
  for (const Node* node : std::views::reverse(nodes)) {
    const auto found = runs.find(node);
    if (found != runs.end() && !IsDead(*node) && !found->second.has_only_reshapes()) {
      model.ReplaceAllUses(*node->output(), emitter.Emit(found->second, *node));
    }
    if (IsDead(*node)) model.Erase(*node);
  }
}

}  // namespace onnxfold
