#include "tools/verify/sizes.h"

#include <algorithm>
#include <array>
#include <limits>

#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"

namespace onnxfold::verify {
namespace {

struct Start {
  int64_t leading;
  int64_t other;
};
constexpr auto kStarts = std::to_array<Start>(
    {{2, 5}, {1, 12}, {3, 33}, {4, 9}, {37, 3}, {2, 70}, {3, 18}, {1, 1}, {5, 2}, {1, 24}, {2, 7}});

// In elements of one input.
constexpr int64_t kSmallInput = 1 << 12;
constexpr int64_t kLargeInput = 1 << 16;
constexpr int64_t kHugeInput = 1 << 22;

// How far a dim is moved to meet a condition.
constexpr int64_t kReach = 4096;

}  // namespace

std::optional<int64_t> Evaluate(Dim dim, const Sizes& sizes) {
  try {
    return Substitute(dim,
                      [&](const Atom& atom) -> std::optional<Dim> {
                        if (atom.kind != Atom::Kind::kSymbol) return std::nullopt;
                        const auto size = sizes.find(&atom.symbol);
                        Require(size != sizes.end());
                        return size->second;
                      })
        .constant();
  } catch (const Undecidable&) {
    return std::nullopt;
  }
}

bool SizeChooser::Condition::Holds(const Sizes& sizes) const {
  const std::optional<int64_t> x = Evaluate(a, sizes);
  const std::optional<int64_t> y = Evaluate(b, sizes);
  if (!x || !y) return false;
  if (kind == Kind::kAtLeast) return x >= y;
  return x == y || (kind == Kind::kBroadcasts && (x == 1 || y == 1));
}

SizeChooser::SizeChooser(Model& model, std::vector<const Value*> inputs)
    : inputs_(std::move(inputs)) {
  for (const bool wants_leading : {true, false}) {
    for (const Value* input : inputs_) {
      for (int axis = 0; input->has_rank() && axis < input->rank(); ++axis) {
        const Symbol* symbol = input->dim(axis).AsSymbol();
        if (symbol == nullptr || wants_leading != (axis == 0 && input->rank() > 1)) continue;
        if (std::ranges::count(leading_, symbol) + std::ranges::count(others_, symbol) > 0)
          continue;
        (wants_leading ? leading_ : others_).push_back(symbol);
      }
    }
  }
  if (leading_.empty() && others_.empty()) return;
  for (const Node* node : SortedNodes(model.graph())) {
    try {
      AddConditions(*node, model.dims());
    } catch (const Undecidable&) {  // NOLINT(bugprone-empty-catch): the runtime will tell.
    }
  }
}

void SizeChooser::AddConditions(const Node& node, DimPool& dims) {
  using enum Condition::Kind;
  if (node.op == Op::kReshape) Add({kEqual, node.input(0)->size(), node.output()->size()});
  if (node.op == Op::kGather && node.input(1)->tensor() != nullptr) {
    int64_t rows = 0;
    for (const int64_t index : node.input(1)->tensor()->ToInts()) {
      rows = std::max(rows, std::min(index < 0 ? ~index : index, kReach) + 1);
    }
    Add({kAtLeast, node.input(0)->dim(node.Int("axis", 0)), rows});
  }
  const std::optional<Signature> signature = SignatureOf(node, dims);
  if (!signature) return;
  const auto extent = [&](Port port) { return node.input(port.input)->dim(port.axis); };
  for (int i = 0; const Link& link : signature->links()) {
    const std::optional<int> axis = signature->OutputAxisOf(i++);
    if (link.role == Link::Role::kWindow && axis) Add({kAtLeast, node.output()->dim(*axis), 1});
    for (const Port port : link.ports) {
      Add({link.role == Link::Role::kBroadcast ? kBroadcasts : kEqual, extent(link.ports[0]),
           extent(port)});
    }
  }
}

void SizeChooser::Add(Condition condition) {
  const auto& [kind, a, b] = condition;
  if (a == b || (a.is_constant() && b.is_constant()) ||
      (kind == Condition::Kind::kBroadcasts && (a == 1 || b == 1)) ||
      std::ranges::count(conditions_, condition) > 0) {
    return;
  }
  const auto is_input = [](const Symbol* symbol) { return symbol->kind == Symbol::Kind::kInput; };
  if (std::ranges::all_of(SymbolsOf(a), is_input) && std::ranges::all_of(SymbolsOf(b), is_input)) {
    conditions_.push_back(condition);
  }
}

Sizes SizeChooser::Assign(int64_t leading, int64_t other, int64_t step) const {
  Sizes sizes;
  for (const Symbol* symbol : leading_) {
    sizes[symbol] = leading;
    if (step == 1) ++leading;
  }
  for (const Symbol* symbol : others_) {
    const auto is_taken = [&](const auto& entry) { return entry.second == other; };
    while (step > 0 && std::ranges::any_of(sizes, is_taken)) other += step;
    sizes[symbol] = other;
  }
  return sizes;
}

// Of those whose size is open.
int64_t SizeChooser::LargestInput(const Sizes& sizes) const {
  int64_t largest = 0;
  for (const Value* input : inputs_) {
    if (!input->has_rank() || input->static_shape()) continue;
    largest = std::max(
        largest, Evaluate(input->size(), sizes).value_or(std::numeric_limits<int64_t>::max()));
  }
  return largest;
}

// Moves one symbol as little as it can. Of several, the one that leaves the most conditions met,
// and then the one that ends up largest.
void SizeChooser::Satisfy(const Condition& condition, Sizes& sizes) const {
  std::vector<const Symbol*> symbols = SymbolsOf(condition.a);
  std::ranges::copy(SymbolsOf(condition.b), std::back_inserter(symbols));
  const auto met = [&](const Sizes& candidate) {
    return std::ranges::count_if(conditions_, [&](const auto& c) { return c.Holds(candidate); });
  };
  // A dim of 1 would broadcast, but is not what was meant.
  Condition wanted = condition;
  if (wanted.kind == Condition::Kind::kBroadcasts) wanted.kind = Condition::Kind::kEqual;
  std::optional<Sizes> best;
  std::pair<int64_t, int64_t> best_merit;
  for (const Symbol* symbol : symbols) {
    Sizes candidate = sizes;
    for (int64_t i = 1; i < 2 * kReach; ++i) {
      candidate[symbol] = sizes[symbol] + (i % 2 == 1 ? (i + 1) / 2 : -i / 2);
      if (candidate[symbol] < 1 || !wanted.Holds(candidate)) continue;
      const std::pair<int64_t, int64_t> merit(met(candidate), candidate[symbol]);
      if (merit > best_merit) std::tie(best, best_merit) = std::tie(candidate, merit);
      break;
    }
  }
  if (best) sizes = *best;
}

std::optional<Sizes> SizeChooser::Choose(int trial, int plan) const {
  auto [leading, other] = kStarts.at(trial % kStarts.size());
  constexpr int64_t kStride = 32;  // Of most networks for images.
  const int64_t few = std::min<int64_t>(leading, 3);
  Sizes sizes;
  if (plan == 0) {
    const int64_t step = other > 1 ? 1 : 0;
    if (LargestInput(Assign(leading, other, step)) > kSmallInput) leading = few;
    while (other > 3 && LargestInput(Assign(leading, other, step)) > kLargeInput &&
           !others_.empty()) {
      other = other * 2 / 3;
    }
    sizes = Assign(leading, other, step);
  } else {
    const std::array plans = {Assign(few, kStride * (1 + trial % 3), kStride),
                              Assign(few, 2 + trial % 7, 0), Assign(1, 7 * kStride, 0),
                              Assign(1, 1, 0)};
    sizes = plans.at(plan - 1);
  }
  // A later move can undo an earlier one.
  for (int round = 0; plan < 2 && round < 3; ++round) {
    const Sizes before = sizes;
    for (const Condition& condition : conditions_) {
      if (!condition.Holds(sizes)) Satisfy(condition, sizes);
    }
    if (sizes == before) break;
  }
  const bool is_huge =
      LargestInput(sizes) > std::max(kHugeInput, 3 * LargestInput(Assign(1, 1, 0)));
  return is_huge ? std::nullopt : std::optional(sizes);
}

}  // namespace onnxfold::verify
