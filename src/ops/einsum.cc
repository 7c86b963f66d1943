// Einsum, whose equation is a list of links.
#include "ops/einsum.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "ops/families.h"

namespace onnxfold {
namespace {

// A letter, or for an axis under an ellipsis its negative position there.
using Label = int;

std::vector<Label> LabelsOf(std::string_view term, int ellipsis_rank) {
  std::vector<Label> labels;
  for (const char letter : term) {
    Require(letter == '.' || absl::ascii_isalpha(letter));
    if (letter != '.') labels.push_back(letter);
    for (int i = -ellipsis_rank; letter == '.' && i < 0; ++i) labels.push_back(i);
  }
  return labels;
}

// An extent of 1 is repeated, and a label that is twice in one operand takes a diagonal. Only the
// plain case is a link.
Axis AxisOf(Signature& s, const Ports& ports, bool is_summed) {
  const Dim extent = ExtentOfLabel(s.node, ports);
  Ports walked;
  for (const Port port : ports) {
    if (s.in(port.input).dim(port.axis) != 1) walked.push_back(port);
  }
  if (walked.empty()) walked = ports;
  if (std::ranges::adjacent_find(walked, {}, &Port::input) != walked.end() ||
      std::ranges::any_of(walked, [&](Port p) { return s.in(p.input).dim(p.axis) != extent; })) {
    return extent;
  }
  if (!is_summed) return s.PassAll(walked);
  return walked.size() == ports.size() ? s.Combine(walked, Neutral::kZero) : extent;
}

void DescribeEinsum(Signature& s) {
  const Equation equation = EquationOf(s.node);
  for (const Ports& ports : equation.summed) AxisOf(s, ports, /*is_summed=*/true);
  Axes axes;
  for (const Ports& ports : equation.kept) axes.push_back(AxisOf(s, ports, /*is_summed=*/false));
  s.SetOutput(0, s.type(0), axes);
}

}  // namespace

Dim ExtentOfLabel(const Node& einsum, const Ports& ports) {
  Dim extent = 1;
  for (const Port port : ports)
    extent = Broadcast(extent, einsum.input(port.input)->dim(port.axis));
  return extent;
}

Equation EquationOf(const Node& einsum) {
  const std::string text =
      absl::StrReplaceAll(einsum.String("equation", ""), {{" ", ""}, {"...", "."}});
  const std::vector<std::string_view> sides = absl::StrSplit(text, "->");
  const std::vector<std::string_view> terms = absl::StrSplit(sides[0], ',');
  Require(sides.size() <= 2 && std::ssize(terms) == einsum.input_count() &&
          std::ranges::count(einsum.inputs, nullptr) == 0);
  std::map<Label, Ports> ports;
  int ellipsis_rank = 0;
  for (int input = 0; input < std::ssize(terms); ++input) {
    const int rank = einsum.input(input)->rank();
    const int covered = rank + 1 - static_cast<int>(terms[input].size());
    const std::vector<Label> labels = LabelsOf(terms[input], covered);
    Require(std::ssize(labels) == rank);
    for (int axis = 0; axis < rank; ++axis) {
      ports[labels[axis]].push_back({input, axis});
      ellipsis_rank = std::max(ellipsis_rank, -labels[axis]);
    }
  }
  Equation equation;
  std::vector<Label> kept;
  if (sides.size() == 2) kept = LabelsOf(sides[1], ellipsis_rank);
  for (const auto& [label, its_ports] : ports) {
    if (sides.size() == 1 && (label < 0 || its_ports.size() == 1)) kept.push_back(label);
    if (std::ranges::count(kept, label) == 0) equation.summed.push_back(its_ports);
  }
  for (const Label label : kept) {
    Require(ports.contains(label) && std::ranges::count(kept, label) == 1);
    equation.kept.push_back(ports[label]);
  }
  return equation;
}

std::vector<OpInfo> EinsumOps() { return {{"Einsum", DescribeEinsum}}; }

}  // namespace onnxfold
