// Reads a StridedSlice node as tf2onnx leaves it.
#include <algorithm>
#include <bit>
#include <limits>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "io/functions.h"
#include "onnxfold/ir/walk.h"
#include "passes/strided_slice/indexing.h"
#include "passes/strided_slice/masks.h"
#include "passes/strided_slice/strided_slice.h"
#include "rewrite/positions.h"

namespace onnxfold {
namespace {

enum class Kind : uint8_t { kEllipsis, kNewAxis, kIndex, kRange };

// Other operators go by this name too, with masks that are lists or with operands as attributes.
std::optional<Masks> MasksOf(const Node& node) {
  if (node.input_count() != 4 || std::ranges::count(node.inputs, nullptr) > 0 ||
      node.output_count() != 1 || node.output() == nullptr) {
    return std::nullopt;
  }
  Masks masks;
  for (const Attribute& attribute : node.attributes) {
    const std::string& name = attribute.name;
    if (name == "T" || name == "Index" || name.starts_with('_')) continue;  // TensorFlow's own.
    const auto* const known = std::ranges::find(kMaskAttributes, name, &MaskAttribute::name);
    const auto* bits = std::get_if<int64_t>(&attribute.value);
    if (known == kMaskAttributes.end() || bits == nullptr) return std::nullopt;
    masks.*known->mask = static_cast<uint32_t>(*bits);
  }
  return masks;
}

// Nothing if no operand tells, or if they differ.
std::optional<int64_t> EntryCount(const Node& node) {
  std::set<int64_t> lengths;
  for (const Value* operand : std::span(node.inputs).subspan(1)) {
    if (!IsIndex(operand->type()) || (operand->has_rank() && operand->rank() != 1)) return {};
    if (const std::optional<Ints> dims = operand->static_shape()) lengths.insert(dims->front());
  }
  return lengths.size() == 1 ? std::optional(*lengths.begin()) : std::nullopt;
}

Kind KindOf(const Masks& masks, int entry) {
  if ((masks.ellipsis & BitOf(entry)) != 0) return Kind::kEllipsis;
  if ((masks.new_axis & BitOf(entry)) != 0) return Kind::kNewAxis;
  return (masks.shrink & BitOf(entry)) != 0 ? Kind::kIndex : Kind::kRange;
}

int CountBesides(std::span<const Kind> kinds, Kind left_out) {
  return static_cast<int>(std::ranges::count_if(
      kinds, [&](Kind kind) { return kind != left_out && kind != Kind::kEllipsis; }));
}

Indexing Read(const Node& node, const Masks& masks, std::span<const Kind> kinds, Builder& b) {
  const Value& x = *node.input(0);
  const auto operand = [&](int input, int entry, uint64_t mask = 0) -> const Value* {
    if ((mask & BitOf(entry)) != 0) return nullptr;
    return Folded(b, b.Gather(b.Cast(node.input(input), DType::kInt64), b.Int(entry)));
  };
  Indexing indexing;
  int axis = 0;
  int result_axis = 0;
  for (int i = 0; i < std::ssize(kinds); ++i) {
    if (kinds[i] == Kind::kEllipsis) {
      const int rest = -CountBesides(kinds.subspan(i), Kind::kNewAxis);
      result_axis = x.has_rank() ? result_axis + x.rank() + rest - axis
                                 : -CountBesides(kinds.subspan(i), Kind::kIndex);
      axis = x.has_rank() ? x.rank() + rest : rest;
    } else if (kinds[i] == Kind::kNewAxis) {
      indexing.new_axes.push_back(result_axis++);
    } else if (kinds[i] == Kind::kIndex) {
      indexing.indices.push_back({axis++, operand(1, i)});
    } else {
      indexing.ranges.push_back(
          {axis++, operand(1, i, masks.begin), operand(2, i, masks.end), operand(3, i)});
      ++result_axis;
    }
  }
  return indexing;
}

// The shape of an unknown operator is what the file declares, which may be stale.
bool ContradictsDeclaration(const Value& declared, const Value& result) {
  return declared.declaration != nullptr && declared.has_rank() && result.has_rank() &&
         !std::ranges::equal(declared.shape(), result.shape(), std::not_fn(ProvablyDifferent));
}

Outcome Lower(const Node& node, Patch& patch) {
  const std::optional<Masks> masks = MasksOf(node);
  if (!masks) return patch.Refuse("its inputs or attributes are not TensorFlow's");
  const std::optional<int64_t> count = EntryCount(node);
  if (!count || *count > kMostEntries) {
    return patch.Refuse("begin, end and strides are not integer vectors of one known length");
  }
  if (std::popcount(masks->ellipsis) > 1) return patch.Refuse("it has more than one ellipsis");
  std::vector<Kind> kinds;
  for (int i = 0; i < *count; ++i) kinds.push_back(KindOf(*masks, i));
  const Value* x = node.input(0);
  if (x->has_rank() && CountBesides(kinds, Kind::kNewAxis) > x->rank()) {
    return patch.Refuse("it indexes more axes than its input has");
  }
  if (!x->has_rank() && masks->ellipsis != 0 && patch.opset() < 11) {
    return patch.Refuse("an ellipsis over an unknown rank needs --opset 11");
  }
  const Indexing indexing = Read(node, *masks, kinds, patch);
  for (const Indexing::Range& range : indexing.ranges) {
    if (range.stride->ints() == Ints{0}) return patch.Refuse("it has a stride of 0");
  }
  const Value* result = Indexed(patch, x, indexing);
  if (!ContradictsDeclaration(*node.output(), *result)) return patch.Replace(node, result);
  return patch.Amend([&node](Model& model) { model.Edit(*node.output()).declaration = nullptr; });
}

// Tells TensorFlow's operator from a call of the model's own function.
class Recognizer {
 public:
  bool Accepts(const Model& model, const Node& node) {
    if (node.type != kStridedSlice || node.custom_info != nullptr) return false;
    if (!own_domains_) own_domains_ = DomainsDefining(model, kStridedSlice);
    return !own_domains_->contains(node.domain);
  }

 private:
  std::optional<std::set<std::string>> own_domains_;
};

}  // namespace

Rule LowerStridedSlice() {
  return {"lower-strided-slice",
          "TensorFlow's StridedSlice becomes Slice, Gather, Squeeze and Unsqueeze",
          {Op::kOther},
          [recognizer = std::make_shared<Recognizer>()](const Node& node, Patch& patch) {
            constexpr int kOldestModelledOpset = 7;
            if (!recognizer->Accepts(patch.model(), node)) return NoMatch();
            if (patch.opset() < kOldestModelledOpset) {
              return patch.Refuse("nothing is rewritten below opset %d", kOldestModelledOpset);
            }
            return Lower(node, patch);
          }};
}

std::vector<std::string> NotesOnStridedSlices(Model& model) {
  const Rule rule = LowerStridedSlice();
  std::vector<std::string> notes;
  for (const Node* node : SortedNodesWithSubgraphs(model.graph())) {
    if (node->op != Op::kOther) continue;
    Patch patch(model, *node, std::numeric_limits<int64_t>::max(), /*wants_reasons=*/true);
    try {
      if (rule.apply(*node, patch) == Outcome::kProposed) patch.Check();
    } catch (const Undecidable&) {
      patch.Refuse("its bounds overflow");
    }
    if (patch.reason().empty()) continue;
    notes.push_back(absl::StrCat(node->Describe(), " stays: ", patch.reason(), "."));
  }
  return notes;
}

}  // namespace onnxfold
