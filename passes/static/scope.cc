#include "passes/static/scope.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/walk.h"
#include "ops/contents.h"
#include "passes/static/padding.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"
#include "rewrite/availability.h"

namespace onnxfold {
namespace {

// Thrown at a node that cannot be judged, because of an obstacle that has been listed.
struct Blocked : std::exception {};

struct Unbounded : std::exception {};

}  // namespace

Scope::Scope(Lowering& lowering, const Graph& target, Scope* outer)
    : lowering_(lowering),
      outer_(outer),
      builder_(lowering.model, target, 0),
      counts_(builder_, [this](Dim dim) { return SourceOf(dim); }) {}

template <typename Map>
const Map::mapped_type* Scope::Find(Map Scope::* map, const Map::key_type& key) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = (scope->*map).find(key);
    if (found != (scope->*map).end()) return &found->second;
  }
  return nullptr;
}

void Scope::Bind(const Value* original, Padded padded, bool is_tame) {
  if (original == nullptr) return;
  Require(!original->has_rank() ||
          (padded.rank() == original->rank() && padded.value->rank() == original->rank()));
  for (int axis = 0; original->has_rank() && axis < original->rank(); ++axis) {
    // Inference may know more than the operator's rule, such as that n has to be 4.
    const Dim extent = original->dim(axis);
    if (extent.is_constant()) padded = MoveToPlain(builder_, padded, axis, extent.constant());
    Require(extent.is_constant() || padded.axes[axis] != nullptr);
    if (padded.axes[axis] != nullptr && Find(&Scope::first_layouts_, extent) == nullptr) {
      first_layouts_[extent] = padded.axes[axis];
    }
  }
  padded = WithLimitedElements(*original, is_tame ? padded : Tamed(builder_, padded));
  if (padded.value->name.empty()) lowering_.model.Edit(*padded.value).name = original->name;
  values_[original] = padded;
}

Padded Scope::Lowered(const Value* original) const {
  if (original == nullptr || original->is_constant()) return Padded::Plain(original);
  const Padded* padded = Find(&Scope::values_, original);
  if (padded == nullptr) throw Blocked();
  return *padded;
}

// Clamping a bounded number where it arises keeps everything computed from it consistent.
Padded Scope::WithLimitedElements(const Value& original, Padded padded) {
  const std::map<int, int64_t> limits = lowering_.limits.OnElementsOf(original);
  if (limits.empty()) return padded;
  Ints most(original.size().constant(), RangeOf(original.type()).hi);
  for (const auto& [element, limit] : limits) most[element] = limit;
  const Value* bound =
      builder_.Constant(Tensor::FromInts(original.type(), DimsOf(&original), most));
  AddOverflow(builder_.Add(Op::kGreater, {padded.value, bound}));
  return padded.With(builder_.Min(padded.value, bound));
}

void Scope::AddOverflow(const Value* exceeded) {
  Builder& b = builder_;
  if (exceeded->size() != 1) {
    exceeded = b.Cast(b.Reduce(Op::kReduceSum, b.Cast(exceeded, DType::kInt64), {}), DType::kBool);
  }
  exceeded = AsScalar(b, exceeded);
  overflow_ = overflow_ != nullptr ? b.Add(Op::kOr, {overflow_, exceeded}) : exceeded;
}

int64_t Scope::Bound(Dim extent) {
  if (extent.is_constant()) return extent.constant();
  if (const auto bound = UsableBound(lowering_.limits.Capped(extent))) return *bound;
  // Only the first node with such an extent is listed.
  bool is_new = false;
  for (const Symbol* symbol : SymbolsOf(extent)) {
    if (symbol->range.hi >= kLargestBound)
      is_new |= lowering_.reported_symbols.insert(symbol).second;
  }
  if (!is_new && !lowering_.obstacles.empty()) throw Blocked();
  throw Unbounded();
}

const Value* Scope::Count(Dim dim) { return counts_.Build(dim); }

const Value* Scope::SourceOf(Dim dim) {
  if (Rows* const* rows = Find(&Scope::first_layouts_, dim)) return (*rows)->Count();
  const Symbol* symbol = dim.AsSymbol();
  if (symbol == nullptr) return nullptr;
  const Value& origin = lowering_.model.value(symbol->value);
  if (symbol->kind == Symbol::Kind::kCount) return SelectedBy(*this, origin, dim)->Count();
  if (symbol->kind != Symbol::Kind::kElement) {
    throw Obstacle("has an extent that cannot be worked out from its inputs");
  }
  const Value* elements = builder_.Reshape(Lowered(&origin).value, {-1});
  return builder_.Cast(builder_.Gather(elements, builder_.Int(symbol->index)), DType::kInt64);
}

Rows* Scope::Compact(Dim extent, int64_t size) {
  if (extent.is_constant()) return nullptr;
  if (Rows* const* known = Find(&Scope::compact_layouts_, {extent, size})) return *known;
  const Value* count = Count(extent);
  const Dim capped = lowering_.limits.Capped(extent);
  const int64_t bound = std::min(size, UsableBound(capped).value_or(size));
  if (capped != extent) count = Limited(count, bound);
  return Define({}, [&] { return Rows::Description::Counted(extent, size, bound, count); });
}

const Value* Scope::Limited(const Value* count, int64_t bound) {
  AddOverflow(builder_.Add(Op::kGreater, {count, builder_.Int(bound)}));
  return builder_.Min(count, builder_.Int(bound));
}

void Scope::Measure(Dim extent, const Value* count) {
  const int64_t bound = Bound(extent);
  if (lowering_.limits.Affect(extent)) count = Limited(count, bound);
  count = Clamped(builder_, count, 0, bound);
  Define({}, [&] { return Rows::Description::Counted(extent, bound, bound, count); });
}

Rows* Scope::AnyLayout(Dim extent) {
  Rows* const* known = Find(&Scope::first_layouts_, extent);
  return known != nullptr ? *known : Compact(extent);
}

Rows* Scope::Define(const Key& key, absl::FunctionRef<Rows::Description()> describe) {
  if (Rows* const* known = Find(&Scope::keyed_layouts_, key)) return *known;
  Rows* rows = &lowering_.rows.emplace_back(builder_, describe());
  if (!key.first.empty()) keyed_layouts_[key] = rows;
  if (Find(&Scope::first_layouts_, rows->extent()) == nullptr)
    first_layouts_[rows->extent()] = rows;
  if (rows->is_compact()) compact_layouts_.try_emplace({rows->extent(), rows->size()}, rows);
  return rows;
}

Rows::Description Scope::MaskedBy(Dim extent, const Value* mask) {
  Builder& b = builder_;
  const int64_t size = mask->size().constant();
  const int64_t bound = std::min(size, Bound(extent));
  if (bound < size && lowering_.limits.Affect(extent)) {
    const Value* running = b.Add(Op::kCumSum, {b.Cast(mask, DType::kInt64), b.Int(0)});
    const Value* is_beyond = b.Add(Op::kGreater, {running, b.Int(bound)});
    AddOverflow(b.Slice(is_beyond, {0, size - 1, size}));
    mask = b.Add(Op::kAnd, {mask, b.Add(Op::kNot, {is_beyond})});
  }
  return {extent, size, bound, false, [mask] { return mask; }};
}

Padded Scope::Compacted(const Padded& x, int axis) {
  Rows* rows = x.axes[axis];
  if (rows == nullptr || rows->is_compact()) return x;
  return MoveTo(builder_, x, axis, Define({"compacted", {{rows, 0}}}, [&] {
                  return Rows::Description{rows->extent(),
                                           rows->bound(),
                                           rows->bound(),
                                           true,
                                           {},
                                           [rows] { return rows->Count(); }};
                }));
}

void Scope::LowerNodes(const Graph& source) {
  for (const Node* node : SortedNodes(source)) {
    if (lowering_.misfits.contains(node)) continue;
    builder_.set_position(node->position);
    const bool is_lowered = Attempt(*node, [&] {
      Lower(*this, *node);
      ReportBounds(*node);
    });
    if (!is_lowered) BindPlaceholders(*node);
  }
}

bool Scope::Attempt(const Node& node, absl::FunctionRef<void()> lower) {
  const auto list = [&](std::string_view obstacle) {
    const std::string line = absl::StrCat(node.Describe(), " ", obstacle);
    if (lowering_.obstacles.empty() || lowering_.obstacles.back() != line) {
      lowering_.obstacles.push_back(line);
    }
  };
  try {
    lower();
    CheckNewNodes(node);
    return true;
  } catch (const Obstacle& obstacle) {
    list(obstacle.what());
  } catch (const Unbounded&) {
    const auto* const output = std::ranges::find_if(
        node.outputs, [](const Value* value) { return value && !value->static_shape(); });
    list(absl::StrCat("has an extent with no provable bound: set one with --max-rows ",
                      output != node.outputs.end() ? (*output)->name : "VALUE", "=N"));
  } catch (const Undecidable&) {
    list("has operands for which there is no padding rule");
  } catch (const Blocked&) {  // NOLINT(bugprone-empty-catch): the cause is in the list.
  }
  builder_.Attach();
  return false;
}

// Stand-ins of the right rank let the nodes downstream show their own obstacles.
void Scope::BindPlaceholders(const Node& node) {
  constexpr int64_t kAnySize = 64;
  const auto stand_in = [&](DType type, const Shape& shape) {
    const Value* value = lowering_.model.NewValue(builder_.graph(), {});
    lowering_.model.Edit(*value).facts = {.type = type, .shape = shape};
    return value;
  };
  for (const Value* output : node.outputs) {
    if (output == nullptr || !output->has_rank()) continue;
    Padded padded;
    Shape shape;
    for (const Dim extent : output->shape()) {
      shape.push_back(extent.is_constant() ? extent : UsableBound(extent).value_or(kAnySize));
      padded.axes.push_back(extent.is_constant() ? nullptr : Define({}, [&] {
        const int64_t size = shape.back().constant();
        return Rows::Description::Counted(extent, size, size, stand_in(DType::kInt64, {}));
      }));
    }
    values_[output] = padded.With(stand_in(output->type(), shape));
  }
}

void Scope::CheckNewNodes(const Node& original) {
  std::optional<std::string> objection;
  for (const Node* node : builder_.nodes()) {
    if (!objection && node->op != original.op) objection = WhyUnavailable(*node, nullptr);
  }
  builder_.Attach();
  if (objection) throw Obstacle(absl::StrCat("cannot be padded: ", *objection));
}

void Scope::ReportBounds(const Node& node) {
  for (const Value* output : node.outputs) {
    if (output == nullptr || !output->has_rank()) continue;
    for (const Dim extent : output->shape()) {
      for (const Symbol* symbol : SymbolsOf(extent)) {
        if (!lowering_.reported_symbols.insert(symbol).second) continue;
        std::string reason = "the most that this operator can give";
        if (symbol->kind == Symbol::Kind::kCount) reason = "the size of its mask";
        if (symbol->kind == Symbol::Kind::kElement)
          reason = "the range of its operand, or its input";
        if (lowering_.limits.Affect(extent)) reason = "--max-rows";
        lowering_.report.bounds.push_back({node.Describe(), Bound(extent), reason});
      }
    }
  }
}

}  // namespace onnxfold
