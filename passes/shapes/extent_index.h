#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "onnxfold/ir/graph.h"

namespace onnxfold {

// The position in `all` of each of `wanted`, side by side if they can be. Nothing if one is absent.
std::optional<Ints> PositionsIn(std::span<const Dim> all, std::span<const Dim> wanted);

// The tensors whose extents a Shape node could read.
class ExtentIndex {
 public:
  // A new reader can stand in the way of a fusion, so the first of these is best.
  enum class Standing : uint8_t {
    kMeasured,  // A graph input, or a tensor that a Shape reads already.
    kShared,    // One that has several users anyway.
    kPrivate,
  };

  struct Source {
    const Value* tensor;
    Standing standing;
    Ints axes;
    bool is_one_shape_node;  // Otherwise a Gather has to follow.
  };

  explicit ExtentIndex(int opset) : opset_(opset) {}

  void Add(const Value* tensor, Standing standing);
  // The best tensor that has all of these extents, and among equals the first that was added.
  std::optional<Source> Find(std::span<const Dim> extents) const;
  // A graph input, or a tensor that is measured already, with this many elements. Null if none.
  const Value* FindSize(Dim size) const;

 private:
  struct Entry {
    const Value* tensor;
    Standing standing;
  };

  std::optional<Source> Read(const Entry& entry, std::span<const Dim> extents) const;

  int opset_;
  std::vector<Entry> entries_;  // One for each distinct shape.
  absl::flat_hash_map<Shape, size_t> by_shape_;
  absl::flat_hash_map<Dim, std::vector<size_t>> by_extent_;
  absl::flat_hash_map<Dim, const Value*> by_size_;
};

}  // namespace onnxfold
