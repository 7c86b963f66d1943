#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "onnxfold/rewrite/builder.h"
#include "passes/shapes/extent_index.h"

namespace onnxfold {

// An integer scalar or vector, told by what it holds.
struct DimList {
  std::vector<Dim> elements;
  bool is_scalar = false;
  DType type = DType::kInt64;

  // Nothing unless the value is a short list of integers.
  static std::optional<DimList> Of(const Value& value, DimPool& dims);

  friend bool operator==(const DimList&, const DimList&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const DimList& list) {
    return H::combine(std::move(state), list.elements, list.is_scalar, list.type);
  }
};

// Builds lists of dims with few nodes, and each only once, out of the values that it is offered.
class ShapeBuilder {
 public:
  explicit ShapeBuilder(Builder& builder) : builder_(&builder), extents_(builder.opset()) {}

  void OfferExtents(const Value* tensor, ExtentIndex::Standing standing) {
    extents_.Add(tensor, standing);
  }
  // Returns `value`.
  const Value* Offer(const DimList& list, const Value* value);

  // An operand of some node, and the pieces that it was made from.
  void OfferOperand(const Value* operand);

  // Null unless the list takes no new node.
  const Value* Find(const DimList& list) const;
  // How many nodes Build would add. Nothing if the offers do not suffice.
  std::optional<int> CostOf(const DimList& list);
  // Throws Undecidable if they do not.
  const Value* Build(const DimList& list);
  // Null if that takes more than so many nodes.
  const Value* BuildWithin(const DimList& list, int budget);

 private:
  struct Held {
    DimList list;
    const Value* value;
  };
  struct Selection {
    const Value* vector;
    Ints positions;
  };

  std::optional<int> Rehearse(absl::FunctionRef<void()> build);
  std::optional<Selection> FindSelection(const DimList& list) const;
  std::optional<int> CostOfReading(const DimList& list) const;
  const Value* Read(const DimList& list);
  const Value* Select(const Selection& selection, bool is_scalar);
  const Value* BuildElement(const DimList& list);
  const Value* Compute(const DimList& list);
  std::pair<std::vector<DimList>, int> CheapestPieces(std::span<const Dim> elements) const;
  const Value* BuildVector(const DimList& list);

  Builder* builder_;
  ExtentIndex extents_;
  std::vector<Held> held_;  // In order, so that a rehearsal can take its own back.
  absl::flat_hash_map<DimList, const Value*> by_list_;
  absl::flat_hash_map<Dim, std::vector<size_t>> vectors_with_;
};

}  // namespace onnxfold
