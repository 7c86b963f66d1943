#include "shape/evaluate.h"

#include <algorithm>
#include <deque>
#include <numeric>

#include "onnxfold/ops/op_info.h"
#include "ops/contents.h"

namespace onnxfold {
namespace {

std::optional<std::vector<Tensor>> Run(Model& model, const Node& node,
                                       std::span<const Tensor* const> inputs,
                                       std::span<const Facts> outputs) {
  const OpInfo* info = InfoOf(node);
  if (info == nullptr || info->kernel == nullptr) return std::nullopt;
  try {
    return info->kernel({node, inputs, outputs, model.dims()});
  } catch (const Undecidable&) {
    return std::nullopt;
  }
}

}  // namespace

bool HasKnownInputs(const Node& node) {
  return std::ranges::all_of(node.inputs, [](const Value* input) {
    return input == nullptr || input->tensor() != nullptr;
  });
}

std::optional<std::vector<Tensor>> Evaluate(Model& model, const Node& node,
                                            std::span<const Facts> outputs) {
  // A kernel relies on the checks of its description.
  if (!SignatureOf(node, model.dims())) return std::nullopt;
  absl::InlinedVector<const Tensor*, 4> inputs;
  for (const Value* input : node.inputs) {
    inputs.push_back(input != nullptr ? input->tensor() : nullptr);
  }
  std::optional<std::vector<Tensor>> results = Run(model, node, inputs, outputs);
  // An invalid model can hand a kernel types that it was not written for.
  if (results && !std::ranges::equal(*results, outputs, {}, &Tensor::type, &Facts::type)) {
    return std::nullopt;
  }
  return results;
}

// The kernel moves handles, which are positions in a table of the inputs' expressions.
std::optional<std::vector<std::vector<Dim>>> MoveContents(Model& model, const Node& node,
                                                          std::span<const Facts> outputs) {
  const OpInfo* info = InfoOf(node);
  if (info == nullptr || info->moved_inputs == 0) return std::nullopt;
  for (int i = 0; i < node.input_count(); ++i) {
    const Value* input = node.input(i);
    const bool is_needed = input != nullptr && !Contains(info->moved_inputs, i);
    if (is_needed && input->tensor() == nullptr) return std::nullopt;
  }
  std::vector<Dim> table;
  std::deque<Tensor> handles;
  absl::InlinedVector<const Tensor*, 4> inputs;
  for (int i = 0; i < node.input_count(); ++i) {
    const Value* input = node.input(i);
    if (input == nullptr || !Contains(info->moved_inputs, i)) {
      inputs.push_back(input != nullptr ? input->tensor() : nullptr);
      continue;
    }
    const std::optional<std::vector<Dim>> contents = ContentsOf(*input, model.dims());
    const std::optional<Ints> dims = input->static_shape();
    if (!contents || !dims) return std::nullopt;
    Ints positions(contents->size());
    std::iota(positions.begin(), positions.end(), std::ssize(table));
    table.insert(table.end(), contents->begin(), contents->end());
    inputs.push_back(&handles.emplace_back(Tensor::FromInts(DType::kInt64, *dims, positions)));
  }
  const std::optional<std::vector<Tensor>> moved = Run(model, node, inputs, outputs);
  if (!moved) return std::nullopt;
  std::vector<std::vector<Dim>> results;
  for (const Tensor& tensor : *moved) {
    std::vector<Dim>& contents = results.emplace_back();
    for (const int64_t position : tensor.ToInts()) contents.push_back(table[position]);
  }
  return results;
}

}  // namespace onnxfold
