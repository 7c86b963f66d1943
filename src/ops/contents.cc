#include "ops/contents.h"

#include <algorithm>

#include "onnxfold/ops/op_info.h"
#include "ops/value_range.h"

namespace onnxfold {
namespace {

// As many as a Pad of a tensor of rank 8 has.
constexpr int64_t kMaxElementSymbols = 16;

bool KeepsCount(const Node& node) {
  if (node.op == Op::kCast) {
    return IsNumeric(node.input(0)->type()) && IsNumeric(node.output()->type()) &&
           (node.input(0)->type() == DType::kBool || node.output()->type() == DType::kBool);
  }
  return node.op == Op::kTranspose || IsReshaping(node.op);
}

}  // namespace

std::optional<std::vector<Dim>> KnownContents(const Value& value) {
  if (value.facts.contents) return value.facts.contents;
  const Tensor* tensor = value.tensor();
  if (tensor == nullptr || !IsIndex(value.type()) || tensor->size() > kMaxContents) {
    return std::nullopt;
  }
  const Ints constants = tensor->ToInts();
  return std::vector<Dim>(constants.begin(), constants.end());
}

std::optional<std::vector<Dim>> ContentsOf(const Value& value, DimPool& dims) {
  if (!IsIndex(value.type())) return std::nullopt;
  if (auto known = KnownContents(value)) return known;
  const std::optional<Ints> shape = value.static_shape();
  if (!shape || ElementCount(*shape) > kMaxElementSymbols) return std::nullopt;
  Symbol symbol{.kind = Symbol::Kind::kElement,
                .value = value.id,
                .range = ValueRange(value).ToInterval(),
                .is_data_dependent = value.facts.is_data_dependent};
  std::vector<Dim> contents;
  for (; symbol.index < ElementCount(*shape); ++symbol.index) {
    contents.push_back(dims.Intern(symbol));
  }
  return contents;
}

Dim CountOf(const Value& mask, DimPool& dims) {
  const Value* origin = &mask;
  while (origin->producer != nullptr && KeepsCount(*origin->producer)) {
    origin = origin->producer->input(0);
  }
  if (const Node* expand = origin->ProducedBy(Op::kExpand);
      expand != nullptr && origin->has_rank() && expand->input(0)->has_rank()) {
    if (const std::optional<Dim> copies = ExactDiv(origin->size(), expand->input(0)->size())) {
      return CountOf(*expand->input(0), dims) * *copies;
    }
  }
  if (const Tensor* tensor = origin->tensor(); tensor != nullptr && IsNumeric(tensor->type())) {
    const std::vector<double> elements = tensor->ToDoubles();
    return tensor->size() - std::ranges::count(elements, 0.0);
  }
  Symbol symbol{.kind = Symbol::Kind::kCount,
                .value = origin->id,
                .is_data_dependent = origin->facts.is_data_dependent};
  if (origin->has_rank()) {
    symbol.range.hi = origin->size().range().hi;
    if (!origin->size().is_constant()) symbol.bound = origin->size();
  }
  return dims.Intern(symbol);
}

}  // namespace onnxfold
