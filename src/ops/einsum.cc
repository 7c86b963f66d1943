// Einsum, whose equation is a list of links.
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
  Dim extent = 1;
  Ports walked;
  for (const Port port : ports) {
    const Dim dim = s.in(port.input).dim(port.axis);
    extent = Broadcast(extent, dim);
    if (dim != 1) walked.push_back(port);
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
  const std::string equation =
      absl::StrReplaceAll(s.node.String("equation", ""), {{" ", ""}, {"...", "."}});
  const std::vector<std::string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string_view> terms = absl::StrSplit(sides[0], ',');
  Require(sides.size() <= 2 && std::ssize(terms) == s.node.input_count());
  std::map<Label, Ports> ports;
  int ellipsis_rank = 0;
  for (int input = 0; input < std::ssize(terms); ++input) {
    const int rank = s.in(input).rank();
    const int covered = rank + 1 - static_cast<int>(terms[input].size());
    const std::vector<Label> labels = LabelsOf(terms[input], covered);
    Require(std::ssize(labels) == rank);
    for (int axis = 0; axis < rank; ++axis) {
      ports[labels[axis]].push_back({input, axis});
      ellipsis_rank = std::max(ellipsis_rank, -labels[axis]);
    }
  }
  std::vector<Label> kept;
  if (sides.size() == 2) kept = LabelsOf(sides[1], ellipsis_rank);
  for (const auto& [label, its_ports] : ports) {
    if (sides.size() == 1 && (label < 0 || its_ports.size() == 1)) kept.push_back(label);
    if (std::ranges::count(kept, label) == 0) AxisOf(s, its_ports, /*is_summed=*/true);
  }
  Axes axes;
  for (const Label label : kept) {
    Require(ports.contains(label) && std::ranges::count(kept, label) == 1);
    axes.push_back(AxisOf(s, ports[label], /*is_summed=*/false));
  }
  s.SetOutput(0, s.type(0), axes);
}

}  // namespace

std::vector<OpInfo> EinsumOps() { return {{"Einsum", DescribeEinsum}}; }

}  // namespace onnxfold
