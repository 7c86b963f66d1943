#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "onnxfold/ops/op_info.h"
#include "ops/operands.h"
#include "ops/strided.h"
#include "passes/cleanup/cleanup.h"
#include "passes/cleanup/evaluable.h"
#include "passes/cleanup/fold_memory.h"
#include "shape/evaluate.h"

namespace onnxfold {
namespace {

// More than this is too much to pay for one node, unless it lets the node's users fold too.
constexpr int64_t kGrowthForOneNode = int64_t{64} * 1024;

// Inference has worked out small values, and an empty one has nothing to work out.
Outcome ReplaceKnownOutputs(const Node& node, Patch& patch) {
  Outcome outcome = NoMatch();
  for (const Value* output : node.outputs) {
    if (output == nullptr || output->uses.empty()) continue;
    if (const Tensor* tensor = output->tensor()) {
      outcome = patch.Replace(output, patch.Constant(*tensor));
    } else if (IsNumeric(output->type()) && output->has_rank() &&
               std::ranges::count(output->shape(), 0) > 0) {
      if (const std::optional<Ints> dims = output->static_shape()) {
        outcome =
            patch.Replace(output, patch.Constant(Tensor::FromBytes(output->type(), *dims, {})));
      }
    }
  }
  return outcome;
}

// Nothing if the size of an output is not known beforehand.
std::optional<int64_t> ResultBytes(const Node& node) {
  int64_t bytes = 0;
  for (const Value* output : node.outputs) {
    const std::optional<Ints> dims = output != nullptr ? output->static_shape() : Ints{0};
    if (!dims) return std::nullopt;
    if (output != nullptr) bytes = (Dim(bytes) + ByteCount(output->type(), *dims)).constant();
  }
  return bytes;
}

int64_t ReleasedBytes(const Node& node) {
  int64_t bytes = 0;
  for (const Value* input : node.inputs) {
    if (input != nullptr && input->has_one_use()) bytes += input->tensor()->byte_size();
  }
  return bytes;
}

bool FeedsOnlyConstants(const Node& node) {
  return std::ranges::all_of(node.outputs, [](const Value* output) {
    return output == nullptr || std::ranges::all_of(output->uses, [](const Use& use) {
             const Value* result = use.node->output();
             return result != nullptr && !result->facts.is_data_dependent && result->static_shape();
           });
  });
}

// A rearranged weight is computed only as it is saved, so that few at a time are in memory.
std::optional<Tensor> Defer(const Node& node) {
  const std::optional<Ints> dims = node.output()->static_shape();
  const DType type = node.output()->type();
  if (node.op != Op::kTranspose || !dims || !IsNumeric(type) ||
      ByteCount(type, *dims) <= kGrowthForOneNode) {
    return std::nullopt;
  }
  const Tensor& weight = *node.input(0)->tensor();
  const auto transpose = [weight, axes = PermutationOf(node)] { return Transposed(weight, axes); };
  return Tensor::Deferred(type, *dims, transpose, {&weight, 1});
}

Outcome Fold(const Node& node, Patch& patch, const NodeEvaluator& evaluator, FoldMemory& memory) {
  if (const Outcome outcome = ReplaceKnownOutputs(node, patch); outcome != NoMatch())
    return outcome;
  if (node.inputs.empty() || node.output() == nullptr || !HasKnownInputs(node) ||
      !node.Subgraphs().empty() || MayBeRandom(node)) {
    return NoMatch();
  }
  if (node.type == "DequantizeLinear") return patch.Refuse("folding would undo the quantization");
  const std::optional<int64_t> result_bytes = ResultBytes(node);
  if (result_bytes) {
    const int64_t growth = *result_bytes - ReleasedBytes(node);
    const int64_t limit = FeedsOnlyConstants(node)
                              ? patch.spare_bytes()
                              : std::min(patch.spare_bytes(), kGrowthForOneNode);
    if (growth > std::max<int64_t>(limit, 1024)) {
      return patch.Refuse("folding would add %d bytes to the file", growth);
    }
  }

  const std::optional<Tensor> deferred = Defer(node);
  if (deferred ? !FoldMemory::AllowsDeferring(patch.model(), node)
               : !memory.Claim(patch.model(), node, result_bytes.value_or(0))) {
    return patch.Refuse("folding would take more memory than a model of over 2 GB is given");
  }
  if (deferred) return patch.Replace(node, patch.Constant(*deferred));
  std::vector<Facts> outputs;
  for (const Value* output : node.outputs)
    outputs.push_back(output != nullptr ? output->facts : Facts{});
  std::optional<std::vector<Tensor>> results = Evaluate(patch.model(), node, outputs);
  if (!results && evaluator && IsSafeToEvaluate(node, patch.dims())) results = evaluator(node);
  if (!results) return patch.Refuse("its inputs are constant, but there is no kernel for them");
  for (int i = 0; i < node.output_count(); ++i) {
    if (node.IsOutputUsed(i)) patch.Replace(node.output(i), patch.Constant((*results)[i]));
  }
  return Outcome::kProposed;
}

// A node that is asked about again has failed, or gave more than the budget allows.
NodeEvaluator OncePerNode(NodeEvaluator evaluator) {
  return [evaluator = std::move(evaluator),
          asked = std::make_shared<absl::flat_hash_set<int>>()](const Node& node) {
    return asked->insert(node.id).second ? evaluator(node) : std::nullopt;
  };
}

}  // namespace

Rule FoldConstants(NodeEvaluator evaluator) {
  if (evaluator) evaluator = OncePerNode(std::move(evaluator));
  return {"fold-constants",
          "A value that is the same on every run becomes a constant",
          {},
          [evaluator = std::move(evaluator), memory = std::make_shared<FoldMemory>()](
              const Node& node, Patch& patch) { return Fold(node, patch, evaluator, *memory); }};
}

}  // namespace onnxfold
