// A Scan runs once for each place of its inputs, padding included. A Loop can stop at the count.
#include <algorithm>

#include "onnxfold/ir/walk.h"
#include "ops/operands.h"
#include "passes/static/preparing.h"

namespace onnxfold {
namespace {

// The entry of an attribute that lists one number for each scanned input or output.
int64_t EntryOf(const Node& scan, const char* attribute, size_t i) {
  const Ints entries = scan.IntList(attribute);
  return i < entries.size() ? entries[i] : 0;
}

int StateCount(const Node& scan) {
  return scan.input_count() - static_cast<int>(scan.Int("num_scan_inputs", 0));
}

int ScannedAxis(const Node& scan, int input) {
  return scan.input(input)->Axis(EntryOf(scan, "scan_input_axes", input - StateCount(scan)));
}

// Takes over the nodes of the Scan's body.
const Graph& LoopBody(Model& model, const Node& scan, const Value* length) {
  const Graph& old_body = scan.Body("body");
  const Graph& body = model.NewGraph(old_body.name);
  Builder b(model, body, 0);
  const Value* forward =
      model.AddInput(body, "iteration", {.type = DType::kInt64, .shape = Shape{}});
  const Value* again = model.AddInput(body, "again", {.type = DType::kBool, .shape = Shape{}});
  const Value* backward = b.Add(Op::kSub, {b.Add(Op::kSub, {length, b.Int(1)}), forward});
  for (int i = 0; i < scan.input_count(); ++i) {
    const Value& input = *old_body.inputs[i].value;
    const int scanned = i - StateCount(scan);
    if (scanned < 0) {
      model.ReplaceAllUses(input, model.AddInput(body, input.name, input.facts));
    } else {
      const Value* place =
          EntryOf(scan, "scan_input_directions", scanned) != 0 ? backward : forward;
      model.ReplaceAllUses(input, b.Gather(scan.input(i), place, ScannedAxis(scan, i)));
    }
  }
  b.Attach();
  model.MoveNodes(old_body, body);
  model.AddOutput(body, {"again"}, again);
  for (const Value* result : old_body.results()) model.AddOutput(body, {result->name}, result);
  return body;
}

void Convert(Model& model, const Node& scan) {
  const int states = StateCount(scan);
  Builder b(model, *scan.graph, scan.position);
  const Value* length =
      b.Gather(b.Add(Op::kShape, {scan.input(states)}), b.Int(ScannedAxis(scan, states)));
  Values inputs = {length, b.Scalar(DType::kBool, 1)};
  inputs.insert(inputs.end(), scan.inputs.begin(), scan.inputs.begin() + states);
  b.Attach();
  const Node& loop =
      b.AddNode(Op::kLoop, inputs, {{"body", &LoopBody(model, scan, length)}}, scan.output_count());
  model.Edit(loop).name = scan.name;
  for (int i = 0; i < scan.output_count(); ++i) {
    const Value& old_output = *scan.output(i);
    const Value* output = loop.output(i);
    model.Edit(*output).name = old_output.name;
    if (i >= states) {
      if (EntryOf(scan, "scan_output_directions", i - states) != 0) {
        output = b.Slice(output, {0, -1, kSliceToFront, -1});
      }
      const int axis = old_output.Axis(EntryOf(scan, "scan_output_axes", i - states));
      output = b.Transpose(output, MovingAxis(old_output.rank(), 0, axis));
    }
    model.ReplaceAllUses(old_output, output);
  }
  b.Attach();
  model.Erase(scan);
}

Outcome Propose(const Node& scan, Patch& patch) {
  Values values = scan.inputs;
  values.insert(values.end(), scan.outputs.begin(), scan.outputs.end());
  // Inference gives the outputs a rank only if the Scan is well-formed.
  const auto is_plain_tensor = [](const Value* value) {
    return value != nullptr && value->has_rank() && value->type() != DType::kString;
  };
  if (scan.opset < 11 || scan.outputs.empty() || !std::ranges::all_of(values, is_plain_tensor))
    return NoMatch();
  for (const Node* node : SortedNodesWithSubgraphs(scan.Body("body")))
    values.push_back(node->output());
  const auto is_static = [](const Value* value) {
    return value == nullptr || value->static_shape();
  };
  if (std::ranges::all_of(values, is_static)) return patch.Refuse("its shapes are static");
  return patch.Amend([&scan](Model& model) { Convert(model, scan); });
}

}  // namespace

Rule ScanToLoop() {
  return {"scan-to-loop",
          "For --static, a Scan with a data-dependent shape becomes a Loop",
          {Op::kScan},
          Propose};
}

}  // namespace onnxfold
