#include "ops/windows.h"

namespace onnxfold {
namespace {

Shape KernelOf(const Node& node) {
  if (node.op != Op::kConv && node.op != Op::kConvTranspose && node.op != Op::kConvInteger &&
      node.op != Op::kQLinearConv) {
    const Ints kernel = node.IntList("kernel_shape");
    return {kernel.begin(), kernel.end()};
  }
  const Value* weights = node.input(node.op == Op::kQLinearConv ? 3 : 1);
  Require(weights != nullptr && weights->rank() > 2);
  return {weights->shape().begin() + 2, weights->shape().end()};
}

}  // namespace

Ints ListOfLength(const Node& node, std::string_view name, size_t length, int64_t fallback) {
  Ints list = node.IntList(name);
  if (list.empty()) list.assign(length, fallback);
  Require(list.size() == length);
  return list;
}

std::vector<Sliding> WindowOf(const Node& node) {
  const Shape kernel = KernelOf(node);
  const size_t rank = kernel.size();
  Require(node.input(0) != nullptr && node.input(0)->shape().size() == rank + 2);
  const std::string_view auto_pad = node.String("auto_pad", "NOTSET");
  const Ints strides = ListOfLength(node, "strides", rank, 1);
  const Ints dilations = ListOfLength(node, "dilations", rank, 1);
  const Ints pads = ListOfLength(node, "pads", 2 * rank, 0);
  const bool is_explicit = auto_pad == "NOTSET" || auto_pad.empty();
  std::vector<Sliding> window;
  for (size_t i = 0; i < rank; ++i) {
    Require(strides[i] > 0 && dilations[i] > 0 && pads[i] >= 0 && pads[rank + i] >= 0);
    Require(is_explicit || (pads[i] == 0 && pads[rank + i] == 0));  // Runtimes differ.
    window.push_back({(kernel[i] - 1) * dilations[i] + 1, strides[i], dilations[i], pads[i],
                      pads[rank + i], auto_pad.starts_with("SAME")});
  }
  return window;
}

}  // namespace onnxfold
