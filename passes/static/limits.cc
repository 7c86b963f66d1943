#include "passes/static/limits.h"

#include <fnmatch.h>

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/rewrite/builder.h"
#include "ops/contents.h"
#include "ops/operands.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

std::vector<const Value*> ComputedValues(const Model& model) {
  std::vector<const Value*> values;
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    std::ranges::copy_if(node->outputs, std::back_inserter(values),
                         [](const Value* value) { return value != nullptr; });
  }
  return values;
}

// What an extent of a Loop's output is inside the body, if it has to be bounded there too or loses
// nothing by that. One that may shrink again is better cut when the Loop ends.
std::optional<Dim> CarriedExtent(const Value& output, int axis) {
  const Node* loop = output.ProducedBy(Op::kLoop);
  if (loop == nullptr || output.index + 2 >= loop->input_count()) return std::nullopt;
  const Graph& body = loop->Body("body");
  const Dim extent = body.inputs[output.index + 2].value->dim(axis);
  const bool grows = ProvablyLessEqual(extent, body.results()[output.index + 1]->dim(axis));
  return grows || !UsableBound(extent) ? std::optional(extent) : std::nullopt;
}

bool Exceeds(Dim extent, int64_t rows) {
  const std::optional<Dim> bound = UpperBound(extent);
  return !extent.is_constant() && (!bound || !ProvablyLessEqual(*bound, rows));
}

// Whether the extent is above `rows` whenever the symbol is above `most`, whatever the others are.
bool ExceedsBeyond(Dim extent, const Symbol* symbol, int64_t most, int64_t rows) {
  const Dim larger =
      extent.expr()->pool->Intern({.value = -1, .range = {most + 1, symbol->range.hi}});
  try {
    return ProvablyLess(rows, Substitute(extent, [&](const Atom& atom) {
                          return &atom.symbol == symbol ? std::optional(larger) : std::nullopt;
                        }));
  } catch (const Undecidable&) {
    return false;
  }
}

template <typename Map>
void KeepLeast(Map& map, const typename Map::key_type& key, int64_t rows) {
  int64_t& kept = map.try_emplace(key, rows).first->second;
  kept = std::min(kept, rows);
}

}  // namespace

std::optional<int64_t> UsableBound(Dim extent) {
  const std::optional<Dim> bound = UpperBound(extent);
  if (!bound || bound->range().hi >= kLargestBound) return std::nullopt;
  return std::max<int64_t>(bound->range().hi, 1);
}

RowLimits::RowLimits(Model& model, const std::map<std::string, int64_t>& max_rows)
    : model_(&model), own_outputs_(static_cast<int>(model.graph().outputs.size())) {
  if (max_rows.empty()) return;
  const std::vector<const Value*> values = ComputedValues(model);
  for (const auto& [glob, rows] : max_rows) {
    if (rows < 1) Fail("the bound on \"%s\" must be at least 1", glob);
    bool has_match = false;
    bool has_extent = false;
    for (const Value* value : values) {
      if (value->name != glob && fnmatch(glob.c_str(), value->name.c_str(), 0) != 0) continue;
      has_match = true;
      if (value->static_shape()) continue;
      has_extent = true;
      if (value->graph == &model.graph()) {
        by_output_.push_back(rows);
        model.AddOutput(model.graph(), {.name = value->name, .is_hidden = true}, value);
      } else {
        KeepLeast(by_name_, value->name, rows);
      }
    }
    if (!has_match) Fail("--max-rows: no computed value is named \"%s\"", glob);
    if (!has_extent) Fail("--max-rows: \"%s\" has no data-dependent extent", glob);
  }
}

RowLimits::RowsByValue RowLimits::Requested() const {
  RowsByValue requested;
  for (int output = own_outputs_; const int64_t rows : by_output_) {
    KeepLeast(requested, model_->graph().results()[output++], rows);
  }
  for (const Value* value : ComputedValues(*model_)) {
    const auto found = by_name_.find(value->name);
    if (found != by_name_.end()) KeepLeast(requested, value, found->second);
  }
  absl::erase_if(requested, [](const auto& request) { return !request.first->has_rank(); });
  return requested;
}

// The pool narrows any symbol that comes from a limited place.
std::optional<int64_t> RowLimits::LimitOn(const Symbol& symbol) const {
  const Symbol open{.kind = symbol.kind, .value = symbol.value, .index = symbol.index};
  const Interval range = model_->dims().Intern(open).range();
  return range.has_upper() ? std::optional(range.hi) : std::nullopt;
}

void RowLimits::LimitSymbols(Dim extent, int64_t rows) {
  constexpr int64_t kBeyondAnyBound = int64_t{1} << 32;
  for (const Symbol* symbol : SymbolsOf(extent)) {
    int64_t least = std::max<int64_t>(symbol->range.lo, 1);
    int64_t most = std::min(symbol->range.hi, kBeyondAnyBound) - 1;
    if (!symbol->is_data_dependent || most < least || !ExceedsBeyond(extent, symbol, most, rows)) {
      continue;
    }
    while (least < most) {
      const int64_t middle = least + (most - least) / 2;
      if (ExceedsBeyond(extent, symbol, middle, rows)) {
        most = middle;
      } else {
        least = middle + 1;
      }
    }
    model_->dims().Limit(*symbol, most);
    if (symbol->kind != Symbol::Kind::kExtent) continue;
    if (const auto carried = CarriedExtent(model_->value(symbol->value), symbol->index)) {
      LimitSymbols(*carried, most);
    }
  }
}

bool RowLimits::Cut(const Value& value, int64_t rows) {
  std::vector<Builder::Cut> cuts;
  for (int axis = 0; value.has_rank() && axis < value.rank(); ++axis) {
    if (Exceeds(value.dim(axis), rows)) cuts.push_back({axis, 0, rows});
  }
  Builder builder(*model_, *value.graph, value.producer->position);
  const Value* cut = builder.Slice(&value, cuts);
  if (cut == &value) return false;
  model_->ReplaceAllUses(value, cut);
  builder.Attach();
  cuts_[cut->producer] = rows;
  return true;
}

// Infers as it goes, since one cut may make those downstream needless.
bool RowLimits::CutIn(const Graph& graph, const RowsByValue& requested) {
  bool has_cut = false;
  for (const Node* node : SortedNodes(graph)) {
    InferNode(*model_, *node);
    bool has_inner_cut = false;
    for (const Graph* subgraph : node->Subgraphs()) has_inner_cut |= CutIn(*subgraph, requested);
    if (has_inner_cut) InferNode(*model_, *node);
    has_cut |= has_inner_cut;
    for (const Value* output : node->outputs) {
      const auto found = requested.find(output);
      if (found != requested.end()) has_cut |= Cut(*output, found->second);
    }
  }
  return has_cut;
}

void RowLimits::Impose() {
  InferModel(*model_);
  if (!is_active()) return;
  const RowsByValue requested = Requested();
  absl::flat_hash_set<std::pair<Dim, int64_t>> seen;
  for (const Value* value : ComputedValues(*model_)) {
    const auto found = requested.find(value);
    if (found == requested.end()) continue;
    const int64_t rows = found->second;
    for (const Dim extent : value->shape()) {
      if (seen.insert({extent, rows}).second && Exceeds(extent, rows)) LimitSymbols(extent, rows);
    }
  }
  CutIn(model_->graph(), requested);
  for (const auto& [cut, rows] : cuts_) {
    for (const Dim extent : cut->input(0)->facts.shape.value_or(Shape{})) {
      if (!UsableBound(extent)) KeepLeast(caps_, extent, rows);
    }
  }
  model_->KeepOutputs(model_->graph(), AxesBetween(0, own_outputs_));
}

void RowLimits::Lift() { model_->dims().ClearLimits(); }

bool RowLimits::Affect(Dim extent) const {
  const auto is_limited = [&](const Symbol* symbol) { return LimitOn(*symbol).has_value(); };
  return is_active() &&
         (Capped(extent) != extent || std::ranges::any_of(SymbolsOf(extent), is_limited));
}

Dim RowLimits::Capped(Dim extent) const {
  const auto capped = [&](Dim dim) {
    const auto cap = caps_.find(dim);
    return cap != caps_.end() ? std::optional(Min(dim, cap->second)) : std::nullopt;
  };
  if (caps_.empty() || UsableBound(extent)) return extent;
  return capped(extent).value_or(
      Substitute(extent, [&](const Atom& atom) { return capped(atom.dim); }));
}

std::map<int, int64_t> RowLimits::OnElementsOf(const Value& value) const {
  std::map<int, int64_t> limits;
  if (!is_active() || !IsIndex(value.type()) || !value.static_shape()) return limits;
  for (int index = 0; index < std::min(value.size().constant(), kMaxContents); ++index) {
    const Symbol element{.kind = Symbol::Kind::kElement, .value = value.id, .index = index};
    if (const std::optional<int64_t> limit = LimitOn(element)) limits[index] = *limit;
  }
  return limits;
}

}  // namespace onnxfold
