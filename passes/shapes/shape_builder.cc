#include "passes/shapes/shape_builder.h"

#include <algorithm>
#include <limits>
#include <ranges>

#include "ops/contents.h"
#include "rewrite/availability.h"
#include "rewrite/dim_builder.h"

namespace onnxfold {
namespace {

// As many as a Pad of a tensor of rank 8 has.
constexpr int64_t kLongestList = 16;

// How many of the vectors that hold a dim are searched for the other dims of a list.
constexpr size_t kMostVectorsSearched = 16;

// A guess at the nodes that the arithmetic for one element takes.
constexpr int kCostOfComputing = 3;

DimList Reformed(DimList list) {
  list.is_scalar = !list.is_scalar;
  return list;
}

}  // namespace

std::optional<DimList> DimList::Of(const Value& value, DimPool& dims) {
  if (!IsIndex(value.type()) || !value.has_rank() || value.rank() > 1 ||
      !value.size().is_constant() || value.size().constant() > kLongestList) {
    return std::nullopt;
  }
  std::optional<std::vector<Dim>> elements = ContentsOf(value, dims);
  if (!elements) return std::nullopt;
  return DimList{*std::move(elements), value.rank() == 0, value.type()};
}

const Value* ShapeBuilder::Offer(const DimList& list, const Value* value) {
  if (!by_list_.try_emplace(list, value).second) return value;
  for (const Dim element : list.elements) {
    if (!list.is_scalar) vectors_with_[element].push_back(held_.size());
  }
  held_.push_back({list, value});
  return value;
}

void ShapeBuilder::OfferOperand(const Value* operand) {
  Values values = {operand};
  if (const Node* concat = operand->ProducedBy(Op::kConcat)) {
    values.insert(values.end(), concat->inputs.begin(), concat->inputs.end());
  }
  for (const Value* value : values) {
    if (const auto list = DimList::Of(*value, builder_->dims())) Offer(*list, value);
  }
}

const Value* ShapeBuilder::Find(const DimList& list) const {
  if (const std::optional<Ints> constants = ConstantDims(list.elements)) {
    const Ints dims = list.is_scalar ? Ints{} : Ints{std::ssize(*constants)};
    return builder_->Constant(Tensor::FromInts(list.type, dims, *constants));
  }
  const auto found = by_list_.find(list);
  return found != by_list_.end() ? found->second : nullptr;
}

// Counts the nodes that `build` makes, and takes them back.
std::optional<int> ShapeBuilder::Rehearse(absl::FunctionRef<void()> build) {
  const size_t held = held_.size();
  const size_t first = builder_->nodes().size();
  std::optional<int> cost;
  try {
    build();
    const std::span<const Node* const> made = std::span(builder_->nodes()).subspan(first);
    const auto is_available = [](const Node* node) { return !WhyUnavailable(*node, nullptr); };
    if (std::ranges::all_of(made, is_available)) cost = made.size();
  } catch (const Undecidable&) {
    cost.reset();
  }
  builder_->KeepFirst(first);
  for (; held_.size() > held; held_.pop_back()) {
    const DimList& list = held_.back().list;
    by_list_.erase(list);
    for (const Dim element : list.elements) {
      if (!list.is_scalar) vectors_with_[element].pop_back();
    }
  }
  return cost;
}

std::optional<int> ShapeBuilder::CostOf(const DimList& list) {
  return Rehearse([&] { Build(list); });
}

const Value* ShapeBuilder::BuildWithin(const DimList& list, int budget) {
  const std::optional<int> cost = CostOf(list);
  return cost && *cost <= budget ? Build(list) : nullptr;
}

std::optional<ShapeBuilder::Selection> ShapeBuilder::FindSelection(const DimList& list) const {
  const auto holders =
      vectors_with_.find(*std::ranges::find_if_not(list.elements, &Dim::is_constant));
  if (holders == vectors_with_.end()) return std::nullopt;
  for (const size_t index : holders->second | std::views::take(kMostVectorsSearched)) {
    const Held& held = held_[index];
    if (held.list.type != list.type) continue;
    if (std::optional<Ints> positions = PositionsIn(held.list.elements, list.elements)) {
      return Selection{held.value, *std::move(positions)};
    }
  }
  return std::nullopt;
}

const Value* ShapeBuilder::Select(const Selection& selection, bool is_scalar) {
  const auto& [vector, positions] = selection;
  if (!is_scalar) return builder_->Gather(vector, builder_->IntList(positions));
  if (vector->size() == 1) return builder_->Squeeze(vector, {0});
  return builder_->Gather(vector, builder_->Int(positions[0]));
}

// Reading is taking elements as they are, from a list that is held or from a tensor's shape.
std::optional<int> ShapeBuilder::CostOfReading(const DimList& list) const {
  if (std::ranges::all_of(list.elements, &Dim::is_constant) || by_list_.contains(list)) return 0;
  if (FindSelection(list) || by_list_.contains(Reformed(list))) return 1;
  if (list.is_scalar && extents_.FindSize(list.elements[0]) != nullptr) return 1;
  const std::optional<ExtentIndex::Source> source = extents_.Find(list.elements);
  if (!source) return std::nullopt;
  return source->is_one_shape_node && !list.is_scalar ? 1 : 2;
}

const Value* ShapeBuilder::Read(const DimList& list) {
  if (const Value* found = Find(list)) return found;
  if (const std::optional<Selection> selection = FindSelection(list)) {
    return Offer(list, Select(*selection, list.is_scalar));
  }
  if (const Value* twin = Find(Reformed(list))) {
    return Offer(list,
                 list.is_scalar ? builder_->Squeeze(twin, {0}) : builder_->Unsqueeze(twin, {0}));
  }
  if (const Value* tensor = list.is_scalar ? extents_.FindSize(list.elements[0]) : nullptr) {
    return Offer(list, builder_->Add(Op::kSize, {tensor}));
  }
  const std::optional<ExtentIndex::Source> source = extents_.Find(list.elements);
  if (!source) return nullptr;
  const auto& [tensor, standing, axes, is_one_shape_node] = *source;
  if (is_one_shape_node && !list.is_scalar) {
    Attributes bounds;
    if (axes.front() > 0) bounds.push_back({"start", axes.front()});
    if (axes.back() + 1 < tensor->rank()) bounds.push_back({"end", axes.back() + 1});
    return Offer(list, builder_->Add(Op::kShape, {tensor}, bounds));
  }
  const Value* shape = Offer({{tensor->shape().begin(), tensor->shape().end()}},
                             builder_->Add(Op::kShape, {tensor}));
  return Offer(list, Select({shape, axes}, list.is_scalar));
}

const Value* ShapeBuilder::Compute(const DimList& list) {
  const size_t first = builder_->nodes().size();
  DimBuilder arithmetic(*builder_, [&](Dim dim) {
    return dim == list.elements[0] ? nullptr : Read({{dim}, list.is_scalar});
  });
  const Value* result = Offer(list, arithmetic.Build(list.elements[0]));
  for (const Node* step : builder_->nodes() | std::views::drop(first)) {
    if (!step->output()->facts.contents) continue;
    if (const auto part = DimList::Of(*step->output(), builder_->dims())) {
      Offer(*part, step->output());
    }
  }
  return result;
}

const Value* ShapeBuilder::BuildElement(const DimList& list) {
  const std::optional<int> reading = CostOfReading(list);
  if (!reading) return Compute(list);
  const bool is_one_step_away = *reading > 1 && list.elements[0].AsSymbol() == nullptr &&
                                Rehearse([&] { Compute(list); }) == 1;
  return is_one_step_away ? Compute(list) : Read(list);
}

// The inputs of a Concat, and a guess at how many nodes they take.
std::pair<std::vector<DimList>, int> ShapeBuilder::CheapestPieces(
    std::span<const Dim> elements) const {
  std::vector<std::pair<std::vector<DimList>, int>> best = {{{}, 0}};  // For each prefix.
  for (size_t end = 1; end <= elements.size(); ++end) {
    best.emplace_back().second = std::numeric_limits<int>::max();
    for (size_t start = end == elements.size() ? 1 : 0; start < end; ++start) {
      const DimList piece{{elements.begin() + start, elements.begin() + end}};
      std::optional<int> cost = CostOfReading(piece);
      if (!cost && piece.elements.size() == 1) cost = kCostOfComputing;
      // Without constants at its ends, a new piece is more likely to serve again.
      const bool is_padded = elements[start].is_constant() || elements[end - 1].is_constant();
      if (!cost || (*cost > 0 && is_padded) || best[start].second + *cost >= best[end].second) {
        continue;
      }
      best[end] = {best[start].first, best[start].second + *cost};
      best[end].first.push_back(piece);
    }
  }
  return best.back();
}

const Value* ShapeBuilder::BuildVector(const DimList& list) {
  const std::optional<int> reading = CostOfReading(list);
  if (reading == 1) return Read(list);
  const auto [pieces, cost] = CheapestPieces(list.elements);
  if (reading && cost > 0) return Read(list);
  Values inputs;
  for (const DimList& piece : pieces) inputs.push_back(Build(piece));
  return Offer(list, builder_->Concat(inputs, 0));
}

const Value* ShapeBuilder::Build(const DimList& list) {
  if (const Value* found = Find(list)) return found;
  if (list.type == DType::kInt64) {
    if (const Value* narrow = Find({list.elements, list.is_scalar, DType::kInt32})) {
      return Offer(list, builder_->Cast(narrow, list.type));
    }
    return list.elements.size() == 1 ? BuildElement(list) : BuildVector(list);
  }
  if (FindSelection(list)) return Read(list);
  return Offer(list, builder_->Cast(Build({list.elements, list.is_scalar}), list.type));
}

}  // namespace onnxfold
