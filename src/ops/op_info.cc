#include "onnxfold/ops/op_info.h"

#include <algorithm>
#include <array>

#include "ops/families.h"

namespace onnxfold {
namespace {

constexpr std::array kFamilies = {
    ConvolutionOps, EinsumOps,    ElementwiseOps,   GeneratorOps,    IndexingOps,
    LayoutOps,      MatrixOps,    NormalizationOps, QuantizationOps, ReductionOps,
    ResamplingOps,  SelectionOps, SequenceModelOps, SlicingOps,
};

class Table {
 public:
  Table() {
    for (const auto family : kFamilies) {
      for (const OpInfo& info : family()) {
        if (info.domain.empty() && OpNamed(info.type) != Op::kOther) {
          standard_.at(static_cast<size_t>(OpNamed(info.type))) = info;
        } else {
          others_.push_back(info);
        }
      }
    }
  }

  const OpInfo* Find(const Node& node) const {
    // ONNX Runtime had this one in the default domain before ONNX did.
    const bool is_early =
        node.op == Op::kOther && node.domain.empty() && node.type == "LayerNormalization";
    if (const Op op = is_early ? Op::kLayerNormalization : node.op; op != Op::kOther) {
      const std::optional<OpInfo>& info = standard_.at(static_cast<size_t>(op));
      return info ? &*info : nullptr;
    }
    const auto found = std::ranges::find_if(others_, [&](const OpInfo& info) {
      return info.type == node.type && info.domain == node.domain;
    });
    return found != others_.end() ? &*found : nullptr;
  }

 private:
  std::array<std::optional<OpInfo>, kOpCount> standard_;
  std::vector<OpInfo> others_;
};

}  // namespace

const Tensor& Call::in(size_t i) const {
  Require(has(i));
  return *inputs[i];
}

Ints Call::dims(size_t output) const {
  const std::optional<Shape>& shape = outputs[output].shape;
  std::optional<Ints> constants = shape ? ConstantDims(*shape) : std::nullopt;
  if (!constants) throw Undecidable();
  return *std::move(constants);
}

const OpInfo* InfoOf(const Node& node) {
  static const Table table;
  return node.custom_info != nullptr ? node.custom_info : table.Find(node);
}

std::optional<Signature> SignatureOf(const Node& node, DimPool& dims) {
  const OpInfo* info = InfoOf(node);
  if (info == nullptr) return std::nullopt;
  try {
    std::optional<Signature> signature(std::in_place, node, dims);
    info->describe(*signature);
    return signature;
  } catch (const Undecidable&) {
    return std::nullopt;
  }
}

bool MayBeRandom(const Node& node) {
  switch (node.op) {
    case Op::kBernoulli:
    case Op::kMultinomial:
    case Op::kRandomNormal:
    case Op::kRandomNormalLike:
    case Op::kRandomUniform:
    case Op::kRandomUniformLike:
      return true;
    case Op::kDropout:
      return node.input(2) != nullptr && node.input(2)->ints() != Ints{0};
    case Op::kOther:
      return InfoOf(node) == nullptr && node.domain != "ai.onnx.ml";
    default:
      return std::ranges::any_of(node.Subgraphs(), [](const Graph* subgraph) {
        return std::ranges::any_of(subgraph->nodes, [](const Node* inner) {
          return inner->is_live && MayBeRandom(*inner);
        });
      });
  }
}

}  // namespace onnxfold
