#include "io/calls.h"

#include "io/model_limits.h"
#include "onnx/checker.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// In floating point, since calls multiply.
struct Size {
  double nodes = 0;
  double bytes = 0;

  void Add(const Size& other, double times = 1) {
    nodes += times * other.nodes;
    bytes += times * other.bytes;
  }
};

Size SizeOf(const google::protobuf::MessageLite& message, Nodes* nodes) {
  Size size{.bytes = static_cast<double>(message.ByteSizeLong())};
  if (nodes != nullptr) ForEachNode(*nodes, [&](const pb::NodeProto&) { ++size.nodes; });
  return size;
}

Size SizeOf(pb::AttributeProto& attribute) {
  return SizeOf(attribute, attribute.has_g() ? attribute.mutable_g()->mutable_node() : nullptr);
}

// Measures what inlining would add, without doing it.
class Expansion {
 public:
  explicit Expansion(pb::ModelProto& model) : calls_(model) {}

  Size AddedTo(Nodes& nodes) {
    Size added;
    ForEachNode(nodes, [&](pb::NodeProto& call) {
      pb::FunctionProto* callee = calls_.Callee(call);
      if (callee == nullptr) return;
      const Body& body = BodyOf(*callee);
      added.Add(body.size);
      for (pb::AttributeProto& argument : *call.mutable_attribute()) {
        added.Add(SizeOf(argument), body.CopiesOf(argument) - 1);
      }
    });
    return added;
  }

 private:
  // A function, once all that it calls is inlined.
  struct Body {
    Size size;
    std::map<std::string, double> references = {};  // By the name of an attribute of the call.

    double CopiesOf(const pb::AttributeProto& argument) const {
      const auto found = references.find(argument.name());
      return found != references.end() ? found->second : 1;
    }
  };

  const Body& BodyOf(pb::FunctionProto& function) {
    if (const auto known = bodies_.find(&function); known != bodies_.end()) return known->second;
    Body body{SizeOf(function, function.mutable_node())};
    body.size.Add(AddedTo(*function.mutable_node()));
    ForEachNode(*function.mutable_node(), [&](const pb::NodeProto& node) {
      pb::FunctionProto* callee = calls_.Callee(node);
      for (const pb::AttributeProto& attribute : node.attribute()) {
        if (!attribute.has_ref_attr_name()) continue;
        body.references[attribute.ref_attr_name()] +=
            callee != nullptr ? BodyOf(*callee).CopiesOf(attribute) : 1;
      }
    });
    for (pb::AttributeProto& fallback : *function.mutable_attribute_proto()) {
      body.size.Add(SizeOf(fallback), body.CopiesOf(fallback));
    }
    return bodies_[&function] = std::move(body);
  }

  Calls calls_;
  std::map<const pb::FunctionProto*, Body> bodies_;
};

}  // namespace

void ForEachNode(Nodes& nodes, absl::FunctionRef<void(pb::NodeProto&)> visit) {
  for (pb::NodeProto& node : nodes) {
    visit(node);
    for (pb::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) ForEachNode(*attribute.mutable_g()->mutable_node(), visit);
      for (auto& graph : *attribute.mutable_graphs()) ForEachNode(*graph.mutable_node(), visit);
    }
  }
}

FunctionKey KeyOf(const pb::FunctionProto& function) {
  return {function.domain(), function.name(), function.overload()};
}

Calls::Calls(pb::ModelProto& model) {
  for (pb::FunctionProto& function : *model.mutable_functions()) {
    functions_[KeyOf(function)] = &function;
  }
}

pb::FunctionProto* Calls::Callee(const pb::NodeProto& node) const {
  const auto found = functions_.find({node.domain(), node.op_type(), node.overload()});
  return found != functions_.end() ? found->second : nullptr;
}

void ValidateCalls(const pb::ModelProto& model) {
  try {
    pb::checker::check_function_call_cycles(model);
  } catch (const pb::checker::ValidationError& error) {
    Fail("its local functions are invalid: %s", error.what());
  }
}

void RefuseLargeExpansion(pb::ModelProto& model) {
  const Size added = Expansion(model).AddedTo(*model.mutable_graph()->mutable_node());
  if (added.nodes > kMostInlinedNodes || added.bytes > kMostInlinedBytes) {
    Fail(
        "its local functions expand to more than the limit of %d nodes or %d GB; with "
        "--keep-functions they stay as they are",
        kMostInlinedNodes, kMostInlinedBytes >> 30);
  }
}

}  // namespace onnxfold
