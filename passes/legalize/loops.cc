// A Loop cannot be rebuilt, so these rules edit it.
#include <algorithm>

#include "passes/cleanup/cleanup.h"
#include "passes/legalize/legalize.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

using Kind = Objection::Kind;

// The writer puts an Identity between an input and an output of another name.
Outcome RenameForwarded(const Node& node, Patch& patch) {
  if (!Objects(patch.model().target, node, Objection::Kind::kForwarding)) return NoMatch();
  return patch.Amend([&body = node.Body("body")](Model& model) {
    for (const int i : ForwardedOutputs(body)) model.Edit(body).outputs[i].name += "_out";
  });
}

// The first stacked output becomes the last carried one, and so keeps its place. Each step drops
// the buffer's first row and appends its own.
Outcome CarryFirstStacked(const Node& loop, Patch& patch) {
  if (!Objects(patch.model().target, loop, Kind::kScanOutputs)) return NoMatch();
  const Graph& body = loop.Body("body");
  const int input = std::max(loop.input_count(), 2);
  Require(std::ssize(body.inputs) == input && body.result->input(input - 1) != nullptr);
  const Value* row = body.results()[input - 1];
  const std::optional<int64_t> trips = ConstantTrips(loop);
  std::optional<Ints> dims = row->static_shape();
  if (trips.value_or(0) == 0 || !dims || !IsNumeric(row->type())) {
    return patch.Refuse("the number or the shape of its rows is not fixed");
  }
  dims->insert(dims->begin(), *trips);
  return patch.Amend([&loop, &body, input, row, dims = *dims](Model& model) {
    Builder outer(model, *loop.graph, loop.position);
    const Value* zeros = Expanded(outer, Zero(outer, row->type()), dims);
    outer.Attach();
    model.SetInput(loop, input, zeros);
    const Value* rows = model.AddInput(body, "rows", {row->type(), zeros->shape()});
    Builder inner(model, body, loop.position);
    const Value* last = inner.Unsqueeze(row, {0});
    const Value* next =
        dims[0] == 1 ? last : inner.Concat({inner.Slice(rows, {0, 1, dims[0]}), last}, 0);
    inner.Attach();
    model.SetInput(*body.result, input - 1, next);
    model.Edit(body).outputs[input - 1] = {"next_rows"};
  });
}

Outcome Narrow(const Node& loop, Patch& patch) {
  const bool is_endless = loop.input(0) != nullptr && loop.input(1) != nullptr &&
                          loop.input(0)->ints() == Ints{kSliceToEnd};
  if (!is_endless || !Objects(patch.model().target, loop, Kind::kBeyondInt32)) return NoMatch();
  return patch.Rewire({&loop, 0}, Saturated(patch, loop.input(0)));
}

}  // namespace

Rule CopyForwardedInputs() {
  return {"copy-forwarded-inputs",
          "For a target that needs it, an Identity where a body returns one of its inputs",
          {Op::kLoop, Op::kScan},
          RenameForwarded};
}

Rule CarryStackedOutputs() {
  return {"carry-stacked-outputs",
          "For a target, a Loop with a constant trip count carries the rows that it would stack",
          {Op::kLoop},
          CarryFirstStacked};
}

Rule NarrowTripCount() {
  return {"narrow-trip-count",
          "For a target, the limit of a Loop that is meant to end by its condition fits in int32",
          {Op::kLoop},
          Narrow};
}

}  // namespace onnxfold
