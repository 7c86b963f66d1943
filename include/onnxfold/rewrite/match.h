// Patterns that look like the graph they match:
//
//   const Value* x;
//   if (m::Match(node, m::Op(Op::kMul, m::Any(&x), m::Splat(1)))) ...
//
// Captures are written only if the whole pattern matches. The operands of a commutative operator
// match in either order. Inputs beyond those in the pattern are not looked at.
#pragma once

#include <concepts>
#include <optional>

#include "onnxfold/ir/graph.h"
#include "onnxfold/ops/op_info.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// The one number in every element of a constant, or of an Expand or ConstantOfShape of it.
std::optional<double> SplatOf(const Value* value);

// Null unless exactly one input of one node uses the value.
inline const Node* OnlyUser(const Value* value) {
  return value != nullptr && value->has_one_use() ? value->uses[0].node : nullptr;
}

// The distinct nodes that use the value, in graph order.
std::vector<const Node*> UsersOf(const Value* value);

// Whether both are known to have the same shape on every run.
inline bool HaveSameShape(const Value* a, const Value* b) {
  return a->has_rank() && a->facts.shape == b->facts.shape;
}

namespace m {

// A pattern is called first to test a value, which may be null, and then again to capture.
enum class Mode : bool { kTest, kCapture };
template <typename P>
concept Pattern = std::predicate<P, const Value*, Mode>;

bool Match(const Value* value, const Pattern auto& pattern) {
  return pattern(value, Mode::kTest) && pattern(value, Mode::kCapture);
}
bool Match(const Node& node, const Pattern auto& pattern) { return Match(node.output(), pattern); }

// Matches where `read` gives something, and captures that.
template <typename T>
auto Reading(T* capture, auto read) {
  return [=](const Value* value, Mode mode) {
    if (value == nullptr) return false;
    const std::optional<T> found = read(value);
    if (found && capture != nullptr && mode == Mode::kCapture) *capture = *found;
    return found.has_value();
  };
}

inline auto Any(const Value** capture = nullptr) {
  return Reading(capture, [](const Value* value) { return std::optional(value); });
}

inline auto Is(const Value* expected) {
  return [=](const Value* value, Mode) { return value == expected; };
}

inline auto Constant(const Value** capture = nullptr) {
  return Reading(capture, [](const Value* value) {
    return value->tensor() != nullptr ? std::optional(value) : std::nullopt;
  });
}

// Of any shape, so the operand may still broadcast the result to a larger one.
inline auto AnySplat(double* capture) { return Reading(capture, SplatOf); }
inline auto Splat(double expected) {
  return [=](const Value* value, Mode) { return SplatOf(value) == expected; };
}

inline auto IntList(Ints* capture) {
  return Reading(capture, [](const Value* value) { return value->ints(); });
}

// Of rank 0.
inline auto ScalarInt(int64_t* capture) {
  return Reading(capture, [](const Value* value) -> std::optional<int64_t> {
    if (value->tensor() == nullptr || value->rank() != 0) return std::nullopt;
    const std::optional<Ints> elements = value->ints();
    return elements ? std::optional(elements->front()) : std::nullopt;
  });
}

auto AllOf(Pattern auto... patterns) {
  return [=](const Value* value, Mode mode) { return (patterns(value, mode) && ...); };
}

auto AnyOf(Pattern auto... patterns) {
  return [=](const Value* value, Mode mode) {
    return ((patterns(value, Mode::kTest) && (mode == Mode::kTest || patterns(value, mode))) ||
            ...);
  };
}

auto Capture(const Value** capture, Pattern auto pattern) { return AllOf(pattern, Any(capture)); }

// Nothing else needs the value, so its producer goes when the match is replaced.
auto OneUse(Pattern auto pattern) {
  return AllOf([](const Value* value, Mode) { return OnlyUser(value) != nullptr; }, pattern);
}

// The first output of a node.
auto Op(onnxfold::Op op, const Node** capture, Pattern auto... operands) {
  return [=](const Value* value, Mode mode) {
    const Node* node = value != nullptr && value->index == 0 ? value->ProducedBy(op) : nullptr;
    if (node == nullptr) return false;
    const auto matches = [&]([[maybe_unused]] size_t swap, [[maybe_unused]] Mode how) {
      [[maybe_unused]] size_t i = 0;
      return (operands(node->input(i++ ^ swap), how) && ...);
    };
    size_t swap = 0;
    if (!matches(swap, Mode::kTest)) {
      const OpInfo* info = sizeof...(operands) == 2 ? InfoOf(*node) : nullptr;
      if (info == nullptr || !info->is_commutative || !matches(++swap, Mode::kTest)) return false;
    }
    if (mode == Mode::kTest) return true;
    if (capture != nullptr) *capture = node;
    return matches(swap, mode);
  };
}
auto Op(onnxfold::Op op, Pattern auto... operands) {
  return Op(op, static_cast<const Node**>(nullptr), operands...);
}

// `pattern` with or without a unary `op` applied to it.
auto Maybe(onnxfold::Op op, Pattern auto pattern) { return AnyOf(Op(op, pattern), pattern); }

}  // namespace m
}  // namespace onnxfold
#pragma GCC visibility pop
