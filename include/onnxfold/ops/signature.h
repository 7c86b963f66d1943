// What an operator does with each axis of its inputs.
//
// An operator's description builds its output shapes from the calls below, so that one function
// serves shape inference, padding, and every rule that moves work across the operator. For MatMul:
//
//   s.Combine({{0, 1}, {1, 0}}, Neutral::kZero);
//   s.SetOutput(0, s.type(0), {s.Pass({0, 0}), s.Pass({1, 1})});
//
// An input axis that is in no link is one whose positions the operator observes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "onnxfold/dim/pool.h"
#include "onnxfold/ir/graph.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// One axis of one input.
struct Port {
  int input;
  int axis;

  friend bool operator==(const Port&, const Port&) = default;
};
using Ports = absl::InlinedVector<Port, 2>;

// A value that takes no part in a result.
enum class Neutral : uint8_t { kZero, kOne, kLowest, kHighest };

// Input axes that an operator walks along together.
struct Link {
  enum class Role : uint8_t {
    kPass,       // Each position is computed alone. The extents are equal.
    kBroadcast,  // The same, but an extent of 1 is repeated.
    kCombine,    // Positions are combined. Inserting `neutral` anywhere changes no other result.
    kWindow,     // A window slides along. Appending `neutral` changes no other result.
  };

  Role role;
  Ports ports;
  Dim dim;  // Of the inputs.
  Neutral neutral = Neutral::kZero;

  bool is_independent() const { return role == Role::kPass || role == Role::kBroadcast; }
};

// An axis of an output.
struct Axis {
  static constexpr int kUnlinked = -1;

  Axis(Dim dim, int link = kUnlinked) : dim(dim), link(link) {}  // NOLINT(*-explicit-constructor)
  Axis(int extent) : Axis(Dim(extent)) {}                        // NOLINT(*-explicit-constructor)

  Dim dim;
  int link;
};
using Axes = absl::InlinedVector<Axis, 6>;

// An input on some of whose values the operator fails, and a value on which it does not.
struct Guard {
  int input;
  int safe_value;
};

class Signature {
 public:
  struct Output {
    DType type = DType::kUndefined;
    std::optional<Axes> axes;
  };

  Signature(const Node& node, DimPool& dims)
      : node(node), dims_(&dims), outputs_(node.outputs.size()) {}

  const Node& node;  // NOLINT(*-avoid-const-or-ref-data-members)

  // For writing a description. Whatever is missing or unknown throws Undecidable.

  bool has(int input) const { return node.input(input) != nullptr; }
  const Value& in(int input) const;
  DType type(int input) const { return in(input).type(); }
  // The elements of a small integer input: as expressions, or as constants.
  std::vector<Dim> Contents(int input) const;
  Ints Constants(int input) const;
  DimPool& dims() const { return *dims_; }

  // Negative axes count from the end.
  Axis Pass(Port port) { return PassAll({port}); }
  Axis PassAll(Ports ports);
  Axis Combine(Ports ports, Neutral neutral);
  Axis Window(Port port, Neutral neutral, Dim output_extent);
  // Passes each axis of `input`, except that those in `observed` come back unlinked.
  Axes PassExcept(int input, std::span<const int> observed = {});
  // Broadcasts the inputs together as NumPy does, leaving out the last `trailing` axes of each.
  Axes BroadcastInputs(std::span<const int> inputs, int trailing = 0);
  void AddGuard(Guard guard) { guards_.push_back(guard); }

  // A new symbol, for extent `axis` of an output.
  Dim Unknown(int output, int axis, std::optional<Dim> at_most = {}) const;
  // The same for an extent that the contents of a tensor decide.
  Dim Selected(int output, int axis, std::optional<Dim> at_most) const;

  // Ignores an output that the node omits.
  void SetOutput(int output, DType type, std::optional<Axes> axes);
  // The elements of the first output.
  void SetContents(std::vector<Dim> contents) { contents_ = std::move(contents); }

  // For reading one.

  std::span<const Link> links() const { return links_; }
  std::span<const Guard> guards() const { return guards_; }
  const Output& output(int i) const { return outputs_[i]; }
  const std::optional<std::vector<Dim>>& contents() const { return contents_; }
  // The index of the link that has `port`, or Axis::kUnlinked.
  int LinkOf(Port port) const;
  // The axis of an output that follows a link.
  std::optional<int> OutputAxisOf(int link, int output = 0) const;

 private:
  Axis AddLink(Link::Role role, Ports ports, Neutral neutral);
  Dim NewExtent(int output, int axis, std::optional<Dim> at_most, bool is_data_dependent) const;

  DimPool* dims_;
  absl::InlinedVector<Link, 5> links_;
  absl::InlinedVector<Guard, 1> guards_;
  absl::InlinedVector<Output, 1> outputs_;
  std::optional<std::vector<Dim>> contents_;
};

inline Axes Unlinked(std::span<const Dim> dims) { return {dims.begin(), dims.end()}; }
Shape ShapeOf(const Axes& axes);

// Whether an input's elements, or its shape, vary with the contents of the model's inputs.
bool HasDataDependentInput(const Node& node);
bool HasDataDependentShape(const Value& value);

}  // namespace onnxfold
#pragma GCC visibility pop
