#include "api/custom_operators.h"

#include <map>
#include <utility>

#include "onnxfold/ir/error.h"
#include "onnxfold/ir/walk.h"

namespace onnxfold {

void DescribeOperators(Model& model, std::span<const OpInfo> operators) {
  if (operators.empty()) return;
  std::map<std::pair<std::string_view, std::string_view>, const OpInfo*> by_name;
  for (const OpInfo& info : operators) {
    if (info.domain.empty() && OpNamed(info.type) != Op::kOther) {
      Fail("%s is a standard operator, so one of your own by that name needs a domain", info.type);
    }
    if (info.describe == nullptr) Fail("the operator %s has no description", info.type);
    if (!by_name.try_emplace({info.domain, info.type}, &info).second) {
      Fail("the operator %s is described twice", info.type);
    }
  }
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    const auto found = by_name.find({node->domain, node->type});
    if (found != by_name.end()) model.Edit(*node).custom_info = found->second;
  }
}

}  // namespace onnxfold
