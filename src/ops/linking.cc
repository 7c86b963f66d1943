#include "ops/linking.h"

#include <algorithm>

namespace onnxfold {

Axis PassBeside(Signature& s, Ports ports, const Ports& repeated) {
  const auto omitted = std::ranges::remove_if(ports, [&](Port port) { return !s.has(port.input); });
  ports.erase(omitted.begin(), omitted.end());
  Require(!ports.empty());
  const Dim extent = s.in(ports[0].input).dim(ports[0].axis);
  for (const Port port : repeated) {
    if (!s.has(port.input)) continue;
    const Value& other = s.in(port.input);
    if (!other.has_rank()) return extent;
    if (port.axis < -other.rank() || other.dim(port.axis) == 1) continue;
    if (other.dim(port.axis) != extent) return extent;
    ports.push_back(port);
  }
  return s.PassAll(std::move(ports));
}

Axes PassLeading(Signature& s, int count, std::span<const int> repeated) {
  Axes axes = Unlinked(s.in(0).shape());
  for (int axis = 0; axis < count; ++axis) {
    Ports others;
    for (const int input : repeated) others.push_back({input, axis - s.in(0).rank()});
    Require(axis < s.in(0).rank());
    axes[axis] = PassBeside(s, {{0, axis}}, others);
  }
  return axes;
}

Dim ExtentAttribute(const Node& node, std::string_view name, int64_t fallback) {
  const int64_t extent = node.Int(name, fallback);
  Require(extent > 0);
  return extent;
}

void DescribeSameShape(Signature& s) { s.SetOutput(0, s.type(0), Unlinked(s.in(0).shape())); }

}  // namespace onnxfold
