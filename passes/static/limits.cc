#include "passes/static/limits.h"

#include <fnmatch.h>

#include <algorithm>

#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/rewrite/builder.h"
#include "passes/static/tensors.h"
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

// What a Loop's output is inside its body, if it is carried.
const Value* CarriedBy(const Value& output) {
  const Node* loop = output.ProducedBy(Op::kLoop);
  if (loop == nullptr || output.index + 2 >= std::ssize(loop->Body("body").inputs)) return nullptr;
  return loop->Body("body").inputs[output.index + 2].value;
}

bool Exceeds(Dim extent, int64_t rows) {
  const std::optional<Dim> bound = UpperBound(extent);
  return !extent.is_constant() && (!bound || !ProvablyLessEqual(*bound, rows));
}

// The extent with one symbol at `value`, and the others as small as they get.
Dim WithSymbolAt(Dim extent, const Symbol* symbol, int64_t value) {
  return Substitute(extent, [&](const Atom& atom) -> std::optional<Dim> {
    if (atom.kind != Atom::Kind::kSymbol) return std::nullopt;
    return &atom.symbol == symbol ? value : std::max<int64_t>(atom.range.lo, 0);
  });
}

}  // namespace

RowLimits::RowLimits(Model& model, const std::map<std::string, int64_t>& max_rows)
    : model_(&model), own_outputs_(static_cast<int>(model.graph().outputs.size())) {
  if (max_rows.empty()) return;
  const std::vector<const Value*> values = ComputedValues(model);
  for (const auto& [glob, rows] : max_rows) {
    if (rows < 1) Fail("the bound on \"%s\" must be at least 1", glob);
    const size_t earlier = requests_.size();
    bool has_match = false;
    for (const Value* value : values) {
      if (value->name != glob && fnmatch(glob.c_str(), value->name.c_str(), 0) != 0) continue;
      has_match = true;
      if (value->static_shape()) continue;
      Request& request = requests_.emplace_back(value->name, rows);
      if (value->graph != &model.graph()) continue;
      request.output = static_cast<int>(model.graph().outputs.size());
      model.AddOutput(model.graph(), {.name = value->name, .is_hidden = true}, value);
    }
    if (!has_match) Fail("--max-rows: no computed value is named \"%s\"", glob);
    if (requests_.size() == earlier) Fail("--max-rows: \"%s\" has no data-dependent extent", glob);
  }
}

const Value* RowLimits::Find(const Request& request) const {
  if (request.output >= 0) return model_->graph().results()[request.output];
  const std::vector<const Value*> values = ComputedValues(*model_);
  const auto found = std::ranges::find(values, request.name, &Value::name);
  return found != values.end() ? *found : nullptr;
}

void RowLimits::LimitSymbols(Dim extent, int64_t rows) {
  // In end - start, say, neither is small just because the extent is. A cut bounds that.
  const auto is_operand = [](const Symbol* symbol) {
    return symbol->kind == Symbol::Kind::kElement;
  };
  if (extent.range().has_upper() && std::ranges::count_if(SymbolsOf(extent), is_operand) > 1)
    return;
  constexpr int64_t kBeyondAnyBound = int64_t{1} << 32;
  for (const Symbol* symbol : SymbolsOf(extent)) {
    const auto fits = [&](int64_t value) {
      return ProvablyLessEqual(WithSymbolAt(extent, symbol, value), rows);
    };
    int64_t most = 1;
    int64_t beyond = std::min(symbol->range.hi, kBeyondAnyBound);
    if (!symbol->is_data_dependent || beyond <= 1 || fits(beyond)) continue;
    while (most + 1 < beyond) {
      const int64_t middle = most + (beyond - most) / 2;
      (fits(middle) ? most : beyond) = middle;
    }
    model_->dims().Limit(*symbol, most);
    int64_t& limit =
        limits_.try_emplace({symbol->value, symbol->kind, symbol->index}, most).first->second;
    limit = std::min(limit, most);
  }
}

void RowLimits::Cut(const Value& value, int64_t rows) {
  std::vector<Builder::Cut> cuts;
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (Exceeds(value.dim(axis), rows)) cuts.push_back({axis, 0, rows});
  }
  if (cuts.empty()) return;
  Builder builder(*model_, *value.graph, value.producer->position);
  const Value* cut = builder.Slice(&value, cuts);
  model_->ReplaceAllUses(value, cut);
  builder.Attach();
  cuts_.insert(cut->producer);
  InferModel(*model_);
}

void RowLimits::Impose() {
  InferModel(*model_);
  for (const Request& request : requests_) {
    const Value* value = Find(request);
    if (value == nullptr || !value->has_rank()) continue;
    for (const Value* sized : {value, CarriedBy(*value)}) {
      for (const Dim extent : sized != nullptr && sized->has_rank() ? sized->shape() : Shape{}) {
        if (Exceeds(extent, request.rows)) LimitSymbols(extent, request.rows);
      }
    }
  }
  if (!is_active()) return;
  InferModel(*model_);
  for (const Request& request : requests_) {
    const Value* value = Find(request);
    if (value != nullptr && value->has_rank() && value->producer != nullptr)
      Cut(*value, request.rows);
  }
  model_->KeepOutputs(model_->graph(), AxesBetween(0, own_outputs_));
}

void RowLimits::Lift() { model_->dims().ClearLimits(); }

bool RowLimits::Affect(Dim extent) const {
  return std::ranges::any_of(SymbolsOf(extent), [&](const Symbol* symbol) {
    return limits_.contains({symbol->value, symbol->kind, symbol->index});
  });
}

std::map<int, int64_t> RowLimits::OnElementsOf(const Value& value) const {
  std::map<int, int64_t> limits;
  for (auto entry = limits_.lower_bound({value.id, Symbol::Kind::kElement, 0});
       entry != limits_.end() && std::get<0>(entry->first) == value.id; ++entry) {
    limits[std::get<2>(entry->first)] = entry->second;
  }
  return limits;
}

}  // namespace onnxfold
