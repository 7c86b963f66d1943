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
      scope_.Attempt(*graph_.result, [&] {
        Padded x = scope_.Lowered(originals[i]);
        if (!graph_.outputs[i].is_hidden) x = Publish(x, std::string(graph_.outputs[i].name));
        model_.SetInput(*graph_.result, i, x.value);
      });
    }
    if (scope_.lowering().limits.is_active()) AddOverflow();
    if (valid_rows_.empty()) return;
    const Json object = Json::object_t(valid_rows_.begin(), valid_rows_.end());
    model_.added_metadata[kValidRowsKey] =
        object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }

 private:
  using Json = nlohmann::ordered_json;

  // An ordered object would search all its keys for each.
  Json& ValidRowsOf(const std::string& name) {
    const auto [entry, is_new] = positions_.try_emplace(name, valid_rows_.size());
    if (is_new) valid_rows_.emplace_back(name, Json::array());
    return valid_rows_[entry->second].second;
  }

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
      ValidRowsOf(name).push_back({{"axis", axis}, {"count", count}});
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
  std::vector<std::pair<std::string, Json>> valid_rows_;
  absl::flat_hash_map<std::string, size_t> positions_;  // In valid_rows_.
};

}  // namespace

void MakeStatic(Model& model, RowLimits& limits, const OpenInputs& open, Report& report) {
  limits.Impose();
  Lowering lowering{model, limits, report, open.obstacles, open.misfits};
  Scope scope(lowering, model.graph(), nullptr);
  for (const Graph::Input& input : model.graph().inputs) {
    if (input.value->static_shape()) scope.Bind(input.value, Padded::Plain(input.value));
  }
  for (const Graph::OpaqueInitializer& sparse : model.graph().opaque_initializers) {
    scope.Bind(sparse.value, Padded::Plain(sparse.value));
  }
  scope.LowerNodes(model.graph());
  OutputWriter(scope).Run();
  FailOn(lowering.obstacles);
  limits.Lift();
  InferModel(model);
}

void NameNodes(Model& model) {
  std::set<std::string> taken;
  const std::vector<const Node*> nodes = SortedNodesWithSubgraphs(model.graph());
  for (const Node* node : nodes) taken.insert(node->name);
  int number = 0;
  for (const Node* node : nodes) {
    while (node->name.empty()) {
      const std::string name = absl::StrCat(node->type, "_", number++);
      if (taken.insert(name).second) model.Edit(*node).name = name;
    }
  }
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
