#include "io/functions.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "ir/error.h"
#include "onnx/checker.h"
#include "onnx/inliner/inliner.h"

namespace onnxfold {
namespace {

// Far above any real model, and far below what nested calls can multiply up to.
constexpr int64_t kMaxInlinedNodes = 10'000'000;

using Nodes = google::protobuf::RepeatedPtrField<pb::NodeProto>;
using FunctionKey = std::tuple<std::string, std::string, std::string>;

void ForEachNode(Nodes& nodes, absl::FunctionRef<void(pb::NodeProto&)> visit) {
  for (pb::NodeProto& node : nodes) {
    visit(node);
    for (pb::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) ForEachNode(*attribute.mutable_g()->mutable_node(), visit);
      for (auto& graph : *attribute.mutable_graphs()) ForEachNode(*graph.mutable_node(), visit);
    }
  }
}

class Calls {
 public:
  explicit Calls(pb::ModelProto& model) {
    for (pb::FunctionProto& function : *model.mutable_functions()) {
      functions_[{function.domain(), function.name(), function.overload()}] = &function;
    }
  }

  pb::FunctionProto* Callee(const pb::NodeProto& node) const {
    const auto found = functions_.find({node.domain(), node.op_type(), node.overload()});
    return found != functions_.end() ? found->second : nullptr;
  }

  // The number of nodes after inlining. The calls must not form a cycle.
  int64_t InlinedSize(Nodes& nodes) {
    int64_t size = 0;
    ForEachNode(nodes, [&](const pb::NodeProto& node) {
      pb::FunctionProto* callee = Callee(node);
      if (callee != nullptr && !sizes_.contains(callee)) {
        sizes_[callee] = InlinedSize(*callee->mutable_node());
      }
      size += callee != nullptr ? sizes_[callee] + 1 : 1;
      if (size > kMaxInlinedNodes) {
        Fail("its local functions expand to more than the limit of %d nodes", kMaxInlinedNodes);
      }
    });
    return size;
  }

 private:
  std::map<FunctionKey, pb::FunctionProto*> functions_;
  std::map<const pb::FunctionProto*, int64_t> sizes_;
};

// libonnx's inliner ignores the defaults of attributes. So calls get them first, and only functions
// that no other one calls are inlined: whether an inner call has an attribute is not yet known.
void InlineOutermostFunctions(pb::ModelProto& model) {
  const Calls calls(model);
  ForEachNode(*model.mutable_graph()->mutable_node(), [&](pb::NodeProto& call) {
    const pb::FunctionProto* callee = calls.Callee(call);
    if (callee == nullptr) return;
    for (const pb::AttributeProto& fallback : callee->attribute_proto()) {
      if (std::ranges::count(call.attribute(), fallback.name(), &pb::AttributeProto::name) == 0) {
        *call.add_attribute() = fallback;
      }
    }
  });
  std::set<pb::inliner::FunctionId> inner;
  for (pb::FunctionProto& function : *model.mutable_functions()) {
    ForEachNode(*function.mutable_node(), [&](const pb::NodeProto& call) {
      // libonnx selects by name, so overloads that call each other go together.
      if (call.op_type() != function.name()) inner.emplace(call.domain(), call.op_type());
    });
  }
  pb::inliner::FunctionIdVector excluded(inner.begin(), inner.end());
  pb::inliner::InlineSelectedLocalFunctions(
      model, *pb::inliner::FunctionIdSet::Create(std::move(excluded), /*invert=*/true));
}

}  // namespace

void InlineFunctions(pb::ModelProto& model) {
  if (model.functions_size() == 0) return;
  try {
    pb::checker::check_function_call_cycles(model);
    Calls(model).InlinedSize(*model.mutable_graph()->mutable_node());
    int functions = 0;
    do {
      functions = model.functions_size();
      InlineOutermostFunctions(model);
    } while (model.functions_size() < functions);
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    Fail("its local functions cannot be inlined: %s", error.what());
  }
}

}  // namespace onnxfold
