#include "passes/static/make_static.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"
#include "shape/infer.h"

namespace onnxfold {
namespace {

void FailOn(const std::vector<std::string>& obstacles) {
  if (obstacles.empty()) return;
  throw Error(absl::StatusCode::kFailedPrecondition,
              absl::StrCat("cannot be made static:\n  ", absl::StrJoin(obstacles, "\n  ")));
}

// Padding cannot be judged while an input's shape is open, but a missing bound can.
std::vector<std::string> ObstaclesOfOpenInputs(const Model& model) {
  std::vector<std::string> obstacles;
  for (const Graph::Input& input : model.graph().inputs) {
    const Value& value = *input.value;
    if (value.static_shape()) continue;
    if (value.type() == DType::kUndefined) {
      obstacles.push_back(absl::StrFormat("input \"%s\" is not a tensor", value.name));
      continue;
    }
    const auto print = [](std::string* out, Dim dim) {
      *out += ToString(
          dim, [](const Symbol& symbol) { return symbol.name.empty() ? "N" : symbol.name; });
    };
    obstacles.push_back(absl::StrFormat(
        "input \"%s\" has no fixed shape: pin it with --input-shape %s:%s", value.name, value.name,
        value.has_rank() ? absl::StrJoin(value.shape(), ",", print) : "N,..."));
  }
  if (obstacles.empty()) return obstacles;
  std::set<const Symbol*> listed;
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    const Value* output = node->output();
    if (output == nullptr || !output->has_rank()) continue;
    for (const Dim extent : output->shape()) {
      const auto is_new = [&](const Symbol* symbol) {
        return symbol->is_data_dependent && listed.insert(symbol).second;
      };
      if (!UpperBound(extent) && std::ranges::count_if(SymbolsOf(extent), is_new) > 0) {
        obstacles.push_back(absl::StrFormat(
            "%s may have an extent with no provable bound: set one with --max-rows %s=N",
            node->Describe(), output->name));
      }
    }
  }
  return obstacles;
}

// Moves the valid rows of the outputs to the front, zeroes the rest, and adds their counts.
class OutputWriter {
 public:
  explicit OutputWriter(Scope& scope)
      : scope_(scope), model_(scope.lowering().model), graph_(model_.graph()) {
    for (const Graph::Input& input : graph_.inputs) taken_.insert(input.value->name);
    for (const Graph::Output& output : graph_.outputs) taken_.insert(output.name);
  }

  void Run() {
    const Values originals = graph_.results();
    for (int i = 0; i < std::ssize(originals); ++i) {
      Padded x = scope_.Lowered(originals[i]);
      if (!graph_.outputs[i].is_hidden) x = Publish(x, std::string(graph_.outputs[i].name));
      model_.SetInput(*graph_.result, i, x.value);
    }
    if (scope_.lowering().limits.is_active()) AddOverflow();
    if (valid_rows_.empty()) return;
    model_.added_metadata[kValidRowsKey] =
        valid_rows_.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

 private:
  Padded Publish(Padded x, const std::string& name) {
    Builder& b = scope_.builder();
    const bool has_one_count = std::ranges::count(x.axes, nullptr) == x.rank() - 1;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.axes[axis] == nullptr) continue;
      x = scope_.Compacted(x, axis);
      Rows* rows = x.axes[axis];
      if (rows->bound() < rows->size())
        x = MoveTo(b, x, axis, scope_.Compact(rows->extent(), rows->bound()));
      std::string& count = counts_[rows->extent()];
      if (count.empty()) {
        count = has_one_count ? name + "_count" : absl::StrCat(name, "_count", axis);
        while (!taken_.insert(count).second) count += "_";
        model_.AddOutput(graph_, {count}, rows->Count());
      }
      valid_rows_[name].push_back({{"axis", axis}, {"count", count}});
      scope_.lowering().report.padded_outputs.push_back({name, axis, x.size(axis), count});
    }
    return x.has_padding() ? Fill(b, x, Zero(b, x.value->type())) : x;
  }

  void AddOverflow() {
    if (taken_.contains(kOverflowOutput)) Fail("the model already has a \"%s\"", kOverflowOutput);
    const Value* overflow = scope_.overflow();
    model_.AddOutput(graph_, {kOverflowOutput},
                     overflow != nullptr ? overflow : Zero(scope_.builder(), DType::kBool));
  }

  Scope& scope_;
  Model& model_;
  const Graph& graph_;
  std::set<std::string> taken_;
  absl::flat_hash_map<Dim, std::string> counts_;
  nlohmann::ordered_json valid_rows_;
};

}  // namespace

void MakeStatic(Model& model, RowLimits& limits, Report& report) {
  limits.Impose();
  FailOn(ObstaclesOfOpenInputs(model));
  Lowering lowering{model, limits, report};
  Scope scope(lowering, model.graph(), nullptr);
  for (const Graph::Input& input : model.graph().inputs)
    scope.Bind(input.value, Padded::Plain(input.value));
  for (const Graph::OpaqueInitializer& sparse : model.graph().opaque_initializers) {
    scope.Bind(sparse.value, Padded::Plain(sparse.value));
  }
  scope.LowerNodes(model.graph());
  FailOn(lowering.obstacles);
  scope.Attempt(*model.graph().result, [&] { OutputWriter(scope).Run(); });
  FailOn(lowering.obstacles);
  limits.Lift();
  InferModel(model);
}

void CheckStatic(const Model& model) {
  std::vector<std::string> obstacles;
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    const bool is_static = std::ranges::all_of(node->outputs, [](const Value* output) {
      return output == nullptr || output->static_shape();
    });
    if (!is_static || HasComputedShapeOperand(*node)) {
      obstacles.push_back(node->Describe() + " is left with a shape that is computed at run time");
      break;  // The nodes after it only inherit that.
    }
  }
  FailOn(obstacles);
}

}  // namespace onnxfold
