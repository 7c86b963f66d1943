#include "target/check.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "target/full_nms.h"
#include "target/objections.h"

namespace onnxfold {
namespace {

class Checker {
 public:
  Checker(Model& model, const Target& target)
      : model_(model), target_(target), pads_(target.Pads()) {}

  std::vector<Finding> Run() && {
    CheckInterface();
    for (const Node* node : SortedNodesWithSubgraphs(model_.graph())) {
      for (Objection& objection : WhyRefused(*node, target_)) {
        if (objection.is_advice) continue;
        Add(*node, objection.reason, std::move(objection.remedy), objection.is_silent);
      }
      if (target_.NeedsStaticModel()) CheckShapes(*node);
    }
    CheckOutputs();
    return std::move(findings_);
  }

 private:
  void Add(const Node& node, std::string_view reason, std::string remedy, bool is_silent) {
    findings_.push_back({node.Describe(), node.type, absl::StrCat(target_.name, " ", reason),
                         std::move(remedy), is_silent});
  }

  void CheckInterface() {
    if (target_.max_opset && model_.opset > *target_.max_opset) {
      findings_.push_back({"the model", "",
                           absl::StrFormat("%s reads opsets up to %d, and this is %d", target_.name,
                                           *target_.max_opset, model_.opset),
                           "export the model at an older opset"});
    }
    if (target_.shapes != Target::Shapes::kStatic) return;
    for (const Graph::Input& input : model_.graph().inputs) {
      if (input.value->static_shape()) continue;
      findings_.push_back({absl::StrFormat("input \"%s\"", input.value->name), "",
                           target_.name + " needs fixed shapes",
                           absl::StrFormat("pin it with --input-shape %s:...", input.value->name)});
    }
  }

  void CheckShapes(const Node& node) {
    if (target_.LimitsOf(node.type).pads_output) {
      if (!IsSizedByData(node.output())) return;
      Add(node, "pads the result to its bound, and gives no count", {}, true);
    } else if (std::ranges::none_of(node.inputs, IsSizedByData)) {
      if (std::ranges::none_of(node.outputs, IsSizedByData)) return;
      Add(node, "takes no shape that depends on the data", {}, false);
    } else if (pads_) {
      if (const std::string_view how = HowPaddingIsRead(node); !how.empty()) {
        Add(node, absl::StrCat("would ", how), {}, true);
      }
    }
  }

  // Work on each row alone only carries the padding along.
  std::string_view HowPaddingIsRead(const Node& node) {
    if (TakesIndices(node.op) && IsSizedByData(node.input(1))) {
      return "read the padding of the indices as if it were rows";
    }
    if (node.op == Op::kShape || node.op == Op::kSize) return "give the bound, and not the count";
    const std::optional<Signature> signature = SignatureOf(node, model_.dims());
    if (!signature || IsReshaping(node.op)) return {};
    for (int i = 0; i < node.input_count(); ++i) {
      if (!IsSizedByData(node.input(i))) continue;
      for (int axis = 0; axis < node.input(i)->rank(); ++axis) {
        const int link = signature->LinkOf({i, axis});
        if (node.input(i)->dim(axis).is_data_dependent() &&
            (link == Axis::kUnlinked || !signature->links()[link].is_independent())) {
          return "mix padding with the valid rows";
        }
      }
    }
    return {};
  }

  void CheckOutputs() {
    const Graph& graph = model_.graph();
    for (size_t i = 0; pads_ && i < graph.outputs.size(); ++i) {
      if (graph.outputs[i].is_hidden || !IsSizedByData(graph.results()[i])) continue;
      findings_.push_back({absl::StrFormat("output \"%s\"", graph.outputs[i].name), "",
                           target_.name + " would return padding, and no count", "", true});
    }
  }

  Model& model_;
  const Target& target_;
  bool pads_;
  std::vector<Finding> findings_;
};

}  // namespace

bool IsSizedByData(const Value* value) {
  if (value == nullptr) return false;
  if (value->has_rank()) return HasDataDependentShape(*value);
  const Node* node = value->producer;
  const OpInfo* info = node != nullptr ? InfoOf(*node) : nullptr;
  if (info == nullptr) return false;
  const bool selects = node->op == Op::kNonZero || node->op == Op::kCompress ||
                       node->op == Op::kUnique || node->op == Op::kNonMaxSuppression;
  for (int i = 0; i < node->input_count(); ++i) {
    const Value* input = node->input(i);
    if (input == nullptr || !input->facts.is_data_dependent) continue;
    if (selects || Contains(info->shape_operands, i)) return true;
  }
  return false;
}

std::vector<Finding> Check(Model& model, const Target& target) {
  DeclareFullNms(model);
  return Checker(model, target).Run();
}

}  // namespace onnxfold
