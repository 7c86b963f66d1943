// Sequences and optionals whose elements are known become plain tensors. A sequence is first
// brought to one SequenceConstruct, which its readers then look through.
#include <algorithm>

#include "passes/cleanup/cleanup.h"

namespace onnxfold {
namespace {

// Each step in building a sequence copies the list of its elements.
constexpr int64_t kLongestSequence = 1024;

std::optional<Values> ElementsOf(const Value* sequence) {
  if (sequence->ProducedBy(Op::kSequenceEmpty)) return Values{};
  const Node* construct = sequence->ProducedBy(Op::kSequenceConstruct);
  if (construct == nullptr || construct->input_count() > kLongestSequence) return std::nullopt;
  return construct->inputs;
}

// Counted from the front. Nothing if it is unknown, or beyond `last`, which fails the run.
std::optional<int64_t> PositionOf(const Value* operand, int64_t length, int64_t last) {
  const std::optional<Ints> given = operand != nullptr ? operand->ints() : Ints{last};
  if (!given || given->size() != 1) return std::nullopt;
  const int64_t position = given->front() < 0 ? given->front() + length : given->front();
  return position >= 0 && position <= last ? std::optional(position) : std::nullopt;
}

Outcome Stack(const Node& concat, Values elements, Patch& patch) {
  const int64_t axis = concat.Int("axis", 0);
  if (!concat.Flag("new_axis")) return patch.Replace(concat, patch.Concat(elements, axis));
  const std::optional<Ints> dims = elements[0]->static_shape();
  if (dims && elements.size() > 1 && ElementCount(*dims) > 0) {
    const int position = NormalizeAxis(axis, elements[0]->rank() + 1);
    Ints stacked = *dims;
    stacked.insert(stacked.begin() + position, std::ssize(elements));
    if (position < elements[0]->rank()) {
      return patch.Replace(concat, patch.Reshape(patch.Concat(elements, position), stacked));
    }
  }
  for (const Value*& element : elements)
    element = patch.Unsqueeze(element, {static_cast<int>(axis)});
  return patch.Replace(concat, patch.Concat(elements, axis));
}

Outcome ReadOrEdit(const Node& node, Patch& patch) {
  std::optional<Values> elements = ElementsOf(node.input(0));
  if (!elements) return NoMatch();
  const int64_t length = std::ssize(*elements);
  if (node.op == Op::kSequenceLength) return patch.Replace(node, patch.Int(length));
  if (node.op == Op::kConcatFromSequence) {
    return length > 0 ? Stack(node, *elements, patch) : NoMatch();
  }
  const bool inserts = node.op == Op::kSequenceInsert;
  const std::optional<int64_t> position =
      PositionOf(node.input(inserts ? 2 : 1), length, inserts ? length : length - 1);
  if (!position) return patch.Refuse("the position is not a constant in range");
  if (node.op == Op::kSequenceAt) return patch.Replace(node, (*elements)[*position]);
  if (inserts) {
    elements->insert(elements->begin() + *position, node.input(1));
  } else {
    elements->erase(elements->begin() + *position);
  }
  if (elements->empty()) return NoMatch();
  return patch.Replace(node, patch.Add(Op::kSequenceConstruct, *elements));
}

bool Unbinds(const Node& split) {
  return split.input(1) == nullptr && !split.Flag("keepdims", true);
}

bool IsReadAtKnownPlaces(const Value& sequence) {
  return std::ssize(sequence.uses) <= kLongestSequence &&
         std::ranges::all_of(sequence.uses, [](const Use& use) {
           const Op op = use.node->op;
           return op == Op::kSequenceLength || op == Op::kConcatFromSequence ||
                  (op == Op::kSequenceAt && use.node->input(1)->tensor() != nullptr);
         });
}

// Null if the number of pieces is not known.
const Value* PieceSizes(const Node& split, Dim extent, Patch& patch) {
  const Value* operand = split.input(1);
  if (operand != nullptr && operand->rank() == 1) {
    return operand->static_shape() ? patch.Cast(operand, DType::kInt64) : nullptr;
  }
  const std::optional<Ints> chunk = operand != nullptr ? operand->ints() : Ints{1};
  if (!extent.is_constant() || !chunk || chunk->size() != 1 || chunk->front() <= 0 ||
      extent.constant() / chunk->front() > kLongestSequence) {
    return nullptr;
  }
  Ints sizes(extent.constant() / chunk->front(), chunk->front());
  if (const int64_t rest = extent.constant() % chunk->front(); rest > 0) sizes.push_back(rest);
  return patch.IntList(sizes);
}

Outcome SplitIntoTensors(const Node& split, Patch& patch) {
  if (!IsReadAtKnownPlaces(*split.output())) return NoMatch();
  if (split.input(1) != nullptr && !split.Flag("keepdims", true)) {
    return patch.Refuse("runtimes differ on keepdims=0 beside sizes");
  }
  const Value* data = split.input(0);
  const int axis = data->Axis(split.Int("axis", 0));
  const Value* sizes = PieceSizes(split, data->dim(axis), patch);
  if (sizes == nullptr) return patch.Refuse("the number of pieces is not known");
  const int64_t count = sizes->size().constant();
  if (count == 0 || count > kLongestSequence) return NoMatch();
  Values pieces;
  if (Unbinds(split)) {
    for (int64_t i = 0; i < count; ++i) pieces.push_back(patch.Gather(data, patch.Int(i), axis));
  } else {
    pieces = patch.AddNode(Op::kSplit, {data, sizes}, {{"axis", axis}}, count).outputs;
  }
  return patch.Replace(split, patch.Add(Op::kSequenceConstruct, pieces));
}

Outcome Resolve(const Node& node, Patch& patch) {
  if (node.op == Op::kSplitToSequence) return SplitIntoTensors(node, patch);
  const Node* split = node.input(0)->ProducedBy(Op::kSplitToSequence);
  if (node.op == Op::kSequenceAt && split != nullptr && Unbinds(*split) &&
      node.input(1)->rank() == 0) {
    return patch.Replace(node, patch.Gather(split->input(0), node.input(1), split->Int("axis", 0)));
  }
  return ReadOrEdit(node, patch);
}

Outcome Unwrap(const Node& node, Patch& patch) {
  const Value* element = node.input(0);
  if (const Node* wrap = element != nullptr ? element->ProducedBy(Op::kOptional) : nullptr) {
    element = wrap->input(0);
  } else if (element != nullptr && element->type() == DType::kUndefined) {
    return NoMatch();
  }
  if (node.op == Op::kOptionalHasElement) {
    return patch.Replace(node, patch.Scalar(DType::kBool, element != nullptr ? 1 : 0));
  }
  return element != nullptr ? patch.Replace(node, element) : NoMatch();
}

}  // namespace

Rule ResolveSequences() {
  return {"resolve-sequence",
          "A sequence whose elements are known gives way to those tensors",
          {Op::kSequenceAt, Op::kSequenceErase, Op::kSequenceInsert, Op::kSequenceLength,
           Op::kConcatFromSequence, Op::kSplitToSequence},
          Resolve};
}

Rule ResolveOptionals() {
  return {"resolve-optional",
          "An optional that is known to be full or empty gives way to its element",
          {Op::kOptionalGetElement, Op::kOptionalHasElement},
          Unwrap};
}

}  // namespace onnxfold
