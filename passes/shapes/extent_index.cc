#include "passes/shapes/extent_index.h"

#include <algorithm>
#include <numeric>

namespace onnxfold {
namespace {

// Keeps a search short. Nearly every tensor has the batch size, and a few of them are enough.
constexpr size_t kMostShapesPerExtent = 32;

constexpr int kOpsetOfShapeBounds = 15;

std::optional<Dim> SizeOf(const Value& tensor) {
  try {
    return tensor.size();
  } catch (const Undecidable&) {  // The product is too long an expression.
    return std::nullopt;
  }
}

}  // namespace

std::optional<Ints> PositionsIn(std::span<const Dim> all, std::span<const Dim> wanted) {
  Ints positions(wanted.size());
  if (const auto run = std::ranges::search(all, wanted); !run.empty()) {
    std::iota(positions.begin(), positions.end(), run.begin() - all.begin());
    return positions;
  }
  for (size_t i = 0; i < wanted.size(); ++i) {
    positions[i] = std::ranges::find(all, wanted[i]) - all.begin();
    if (positions[i] == std::ssize(all)) return std::nullopt;
  }
  return positions;
}

void ExtentIndex::Add(const Value* tensor, Standing standing) {
  if (!tensor->has_rank() || std::ranges::all_of(tensor->shape(), &Dim::is_constant)) return;
  if (standing == Standing::kMeasured) {
    if (const std::optional<Dim> size = SizeOf(*tensor)) by_size_.try_emplace(*size, tensor);
  }
  const auto [found, is_new] = by_shape_.try_emplace(tensor->shape(), entries_.size());
  if (!is_new) {
    if (standing < entries_[found->second].standing) entries_[found->second] = {tensor, standing};
    return;
  }
  entries_.push_back({tensor, standing});
  for (const Dim extent : tensor->shape()) {
    if (extent.is_constant()) continue;
    std::vector<size_t>& holders = by_extent_[extent];
    if (holders.size() < kMostShapesPerExtent) holders.push_back(found->second);
  }
}

std::optional<ExtentIndex::Source> ExtentIndex::Read(const Entry& entry,
                                                     std::span<const Dim> extents) const {
  const Shape& shape = entry.tensor->shape();
  std::optional<Ints> axes = PositionsIn(shape, extents);
  if (!axes) return std::nullopt;
  const bool is_one_shape_node = !std::ranges::search(shape, extents).empty() &&
                                 (opset_ >= kOpsetOfShapeBounds || extents.size() == shape.size());
  return Source{entry.tensor, entry.standing, *std::move(axes), is_one_shape_node};
}

std::optional<ExtentIndex::Source> ExtentIndex::Find(std::span<const Dim> extents) const {
  std::optional<Source> best;
  const auto consider = [&](size_t entry) {
    const auto rank = [](const Source& s) { return std::pair(s.standing, !s.is_one_shape_node); };
    std::optional<Source> source = Read(entries_[entry], extents);
    if (source && (!best || rank(*source) < rank(*best))) best = std::move(source);
  };
  for (const Dim extent : extents) {
    if (extent.is_constant()) continue;
    const auto holders = by_extent_.find(extent);
    if (holders == by_extent_.end()) return std::nullopt;
    std::ranges::for_each(holders->second, consider);
  }
  const auto whole = by_shape_.find(Shape(extents.begin(), extents.end()));
  if (whole != by_shape_.end()) consider(whole->second);
  return best;
}

const Value* ExtentIndex::FindSize(Dim size) const {
  const auto found = by_size_.find(size);
  return found != by_size_.end() ? found->second : nullptr;
}

}  // namespace onnxfold
