#include <algorithm>

#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "passes/static/make_static.h"

namespace onnxfold {
namespace {

double SizeOf(const Value* value) {
  double size = 1;
  for (const int64_t dim : value->static_shape().value_or(Ints{0}))
    size *= static_cast<double>(dim);
  return size;
}

double MultiplyAdds(const Node& node, DimPool& dims) {
  const auto per_filter = [&] {
    return SizeOf(node.input(1)) / static_cast<double>(node.input(1)->dim(0).constant());
  };
  switch (node.op) {
    case Op::kConv:
    case Op::kConvInteger:
      return SizeOf(node.output()) > 0 ? SizeOf(node.output()) * per_filter() : 0;
    case Op::kConvTranspose:
      return SizeOf(node.input(0)) > 0 ? SizeOf(node.input(0)) * per_filter() : 0;
    case Op::kEinsum:
    case Op::kGemm:
    case Op::kMatMul:
    case Op::kMatMulInteger: {
      double total = SizeOf(node.output());
      const std::optional<Signature> signature = SignatureOf(node, dims);
      for (const Link& link : signature ? signature->links() : std::span<const Link>()) {
        if (link.role == Link::Role::kCombine) total *= static_cast<double>(link.dim.constant());
      }
      return total;
    }
    default:
      return 0;
  }
}

// Of an If, the dearer branch counts. Of a Loop, every step that it may take, or else one.
double MultiplyAdds(const Graph& graph, DimPool& dims) {
  double total = 0;
  for (const Node* node : SortedNodes(graph)) {
    double inner = 0;
    for (const Graph* subgraph : node->Subgraphs())
      inner = std::max(inner, MultiplyAdds(*subgraph, dims));
    const Value* trips = node->op == Op::kLoop ? node->input(0) : nullptr;
    if (trips != nullptr && trips->tensor() != nullptr && trips->tensor()->Splat() < 0x1p31) {
      inner *= trips->tensor()->Splat().value_or(1);
    }
    total += inner + MultiplyAdds(*node, dims);
  }
  return total;
}

int64_t Saturated(double amount) { return static_cast<int64_t>(std::min(amount, 0x1p62)); }

}  // namespace

Report::Cost CostOf(Model& model) {
  Report::Cost cost{.multiply_adds = Saturated(MultiplyAdds(model.graph(), model.dims()))};
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    for (const Value* output : node->outputs) {
      const int64_t bytes =
          output != nullptr ? Saturated(SizeOf(output) * BitsOf(output->type()) / 8) : 0;
      if (bytes <= cost.largest_tensor_bytes) continue;
      cost.largest_tensor_bytes = bytes;
      cost.largest_tensor = "from " + node->Describe();
    }
  }
  return cost;
}

}  // namespace onnxfold
