#include "api/analyze.h"

#include <array>
#include <set>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "ir/outputs.h"
#include "onnxfold/ir/walk.h"
#include "ops/contents.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

class Analyzer {
 public:
  explicit Analyzer(const Model& model) : model_(model) {}

  Analysis Run() && {
    analysis_.ir_version = model_.ir_version;
    analysis_.opset = model_.opset;
    analysis_.ops = CountOps(model_);
    AddGraph(model_.graph(), 0);
    return std::move(analysis_);
  }

 private:
  void AddGraph(const Graph& graph, int depth) {
    for (const Graph::Input& input : graph.inputs) AddValue(*input.value, depth);
    for (const Node* node : SortedNodes(graph)) {
      for (const Graph* subgraph : node->Subgraphs()) AddGraph(*subgraph, depth + 1);
      for (const Value* output : node->outputs) {
        if (output != nullptr) AddValue(*output, depth);
      }
    }
  }

  void AddValue(const Value& value, int depth) {
    Analysis::Value added{
        .name = value.name,
        .op = value.producer != nullptr ? value.producer->type : "",
        .type =
            std::string(value.facts.container_type.empty() ? NameOf(value.type()) : "container"),
        .depth = depth,
        .is_output = std::ranges::count(value.uses, model_.graph().result, &Use::node) > 0};
    if (value.has_rank()) {
      auto& dims = added.dims.emplace();
      for (const Dim dim : value.shape()) dims.push_back(ToExtent(dim, value));
    }
    for (const Dim element : KnownContents(value).value_or(std::vector<Dim>{})) {
      added.contents.push_back(Print(element, value));
    }
    analysis_.values.push_back(std::move(added));
  }

  Analysis::Extent ToExtent(Dim dim, const Value& user) {
    Analysis::Extent extent{.expression = Print(dim, user),
                            .is_data_dependent = dim.is_data_dependent()};
    if (dim.is_constant()) extent.constant = dim.constant();
    if (const std::optional<Dim> bound = UpperBound(dim)) {
      extent.bound = Print(*bound, user);
      if (bound->range().has_upper()) extent.max = bound->range().hi;
    }
    return extent;
  }

  std::string Print(Dim dim, const Value& user) {
    return ToString(dim, [&](const Symbol& symbol) {
      const auto [entry, is_new] = names_.try_emplace(&symbol);
      if (is_new) entry->second = AddSymbol(symbol, user);
      return entry->second;
    });
  }

  std::string AddSymbol(const Symbol& symbol, const Value& first_user) {
    static constexpr std::array kKinds = {"input", "extent", "count", "element"};
    std::string name = symbol.name;
    while (name.empty() || taken_.contains(name)) {
      int& last = symbol.is_data_dependent ? last_count_ : last_dim_;
      name = absl::StrCat(symbol.is_data_dependent ? "n" : "d", ++last);
    }
    taken_.insert(name);
    const Interval range = symbol.range;
    analysis_.symbols.push_back(
        {.name = name,
         .kind = kKinds.at(static_cast<size_t>(symbol.kind)),
         .value = model_.value(symbol.value).name,
         .index = symbol.index,
         .node = first_user.producer != nullptr ? first_user.producer->Describe() : "",
         .min = range.has_lower() ? std::optional(range.lo) : std::nullopt,
         .max = range.has_upper() ? std::optional(range.hi) : std::nullopt,
         .is_data_dependent = symbol.is_data_dependent});
    return name;
  }

  const Model& model_;
  Analysis analysis_;
  absl::flat_hash_map<const Symbol*, std::string> names_;
  std::set<std::string> taken_;
  int last_count_ = 0;
  int last_dim_ = 0;
};

}  // namespace

Analysis Analyze(Model& model) {
  InferModel(model);
  return Analyzer(model).Run();
}

}  // namespace onnxfold
