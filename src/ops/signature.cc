#include "onnxfold/ops/signature.h"

#include <algorithm>

#include "ops/contents.h"

namespace onnxfold {
namespace {

// A link with more ports than this, which only a variadic operator has, keeps them sorted by input.
constexpr size_t kMostUnsortedPorts = 16;

bool HasPort(std::span<const Port> ports, Port port) {
  if (ports.size() > kMostUnsortedPorts) {
    ports = std::ranges::equal_range(ports, port.input, {}, &Port::input);
  }
  return std::ranges::count(ports, port) > 0;
}

// Of two expressions for the same extent, the one that says more.
Dim Better(Dim a, Dim b) {
  if (a.is_constant() || b.is_constant()) return a.is_constant() ? a : b;
  if (a.is_data_dependent() != b.is_data_dependent()) return a.is_data_dependent() ? b : a;
  const auto is_opaque = [](Dim dim) {
    return dim.AsSymbol() != nullptr && dim.AsSymbol()->kind == Symbol::Kind::kExtent;
  };
  if (is_opaque(a) != is_opaque(b)) return is_opaque(a) ? b : a;
  return b.expr()->size < a.expr()->size ? b : a;
}

}  // namespace

const Value& Signature::in(int input) const {
  const Value* value = node.input(input);
  if (value == nullptr) throw Undecidable();
  return *value;
}

std::vector<Dim> Signature::Contents(int input) const {
  std::optional<std::vector<Dim>> contents = ContentsOf(in(input), *dims_);
  if (!contents) throw Undecidable();
  return *std::move(contents);
}

Ints Signature::Constants(int input) const {
  std::optional<Ints> constants = in(input).ints();
  if (!constants) throw Undecidable();
  return *std::move(constants);
}

Axis Signature::AddLink(Link::Role role, Ports ports, Neutral neutral) {
  std::optional<Dim> dim;
  for (Port& port : ports) {
    port.axis = in(port.input).Axis(port.axis);
    const Dim extent = in(port.input).dim(port.axis);
    if (!dim) {
      dim = extent;
    } else if (role == Link::Role::kBroadcast) {
      dim = Broadcast(*dim, extent);
    } else {
      Require(!dim->is_constant() || !extent.is_constant() || dim == extent);
      dim = Better(*dim, extent);
    }
  }
  if (ports.size() > kMostUnsortedPorts) std::ranges::stable_sort(ports, {}, &Port::input);
  links_.push_back({role, std::move(ports), dim.value_or(1), neutral});
  return {links_.back().dim, static_cast<int>(links_.size()) - 1};
}

Axis Signature::PassAll(Ports ports) {
  return AddLink(Link::Role::kPass, std::move(ports), Neutral::kZero);
}

Axis Signature::Combine(Ports ports, Neutral neutral) {
  return AddLink(Link::Role::kCombine, std::move(ports), neutral);
}

Axis Signature::Window(Port port, Neutral neutral, Dim output_extent) {
  return {output_extent, AddLink(Link::Role::kWindow, {port}, neutral).link};
}

Axes Signature::PassExcept(int input, std::span<const int> observed) {
  Axes axes;
  for (int axis = 0; axis < in(input).rank(); ++axis) {
    const bool is_observed = std::ranges::count(observed, axis) > 0;
    axes.push_back(is_observed ? Axis(in(input).dim(axis)) : Pass({input, axis}));
  }
  return axes;
}

Axes Signature::BroadcastInputs(std::span<const int> inputs, int trailing) {
  int rank = 0;
  for (const int input : inputs) rank = std::max(rank, in(input).rank());
  Axes axes;
  for (int from_end = rank; from_end > trailing; --from_end) {
    Ports ports;
    for (const int input : inputs) {
      if (in(input).rank() >= from_end) ports.push_back({input, -from_end});
    }
    axes.push_back(AddLink(Link::Role::kBroadcast, std::move(ports), Neutral::kZero));
  }
  return axes;
}

Dim Signature::NewExtent(int output, int axis, std::optional<Dim> at_most,
                         bool is_data_dependent) const {
  const Value* value = node.output(output);
  if (value == nullptr) throw Undecidable();
  Symbol symbol{.value = value->id, .index = axis, .is_data_dependent = is_data_dependent};
  if (at_most) {
    symbol.range.hi = std::max<int64_t>(at_most->range().hi, 0);
    if (!at_most->is_constant()) symbol.bound = at_most;
  }
  return dims_->Intern(symbol);
}

Dim Signature::Unknown(int output, int axis, std::optional<Dim> at_most) const {
  // Small integer operands are the ones that decide shapes.
  const bool is_data_dependent = std::ranges::any_of(node.inputs, [](const Value* input) {
    return input != nullptr && (HasDataDependentShape(*input) ||
                                (IsIndex(input->type()) && input->facts.is_data_dependent &&
                                 input->has_rank() && input->rank() <= 1));
  });
  return NewExtent(output, axis, at_most, is_data_dependent);
}

Dim Signature::Selected(int output, int axis, std::optional<Dim> at_most) const {
  return NewExtent(output, axis, at_most, HasDataDependentInput(node));
}

void Signature::SetOutput(int output, DType type, std::optional<Axes> axes) {
  if (node.output(output) != nullptr) outputs_[output] = {type, std::move(axes)};
}

int Signature::LinkOf(Port port) const {
  for (int i = 0; i < std::ssize(links_); ++i) {
    if (HasPort(links_[i].ports, port)) return i;
  }
  return Axis::kUnlinked;
}

std::optional<int> Signature::OutputAxisOf(int link, int output) const {
  const std::optional<Axes>& axes = outputs_[output].axes;
  if (link == Axis::kUnlinked || !axes) return std::nullopt;
  const auto* const found = std::ranges::find(*axes, link, &Axis::link);
  if (found == axes->end()) return std::nullopt;
  return found - axes->begin();
}

Shape ShapeOf(const Axes& axes) {
  Shape shape;
  for (const Axis& axis : axes) shape.push_back(axis.dim);
  return shape;
}

bool HasDataDependentShape(const Value& value) {
  return value.has_rank() && std::ranges::any_of(value.shape(), &Dim::is_data_dependent);
}

bool HasDataDependentInput(const Node& node) {
  return std::ranges::any_of(node.inputs, [](const Value* input) {
    return input != nullptr && input->facts.is_data_dependent;
  });
}

}  // namespace onnxfold
