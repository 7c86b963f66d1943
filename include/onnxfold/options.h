#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "onnxfold/ops/op_info.h"
#include "onnxfold/rewrite/rule.h"

namespace ONNX_NAMESPACE {
class ModelProto;
class TensorProto;
}  // namespace ONNX_NAMESPACE

#pragma GCC visibility push(default)
namespace onnxfold {

// Runs a model that has one node and no inputs, and appends its outputs in order. After a failure
// that node stays as it is, and after kUnavailable the evaluator is not called again.
using Evaluator = std::function<absl::Status(const ONNX_NAMESPACE::ModelProto& model,
                                             std::vector<ONNX_NAMESPACE::TensorProto>& outputs)>;

struct Progress {
  std::string_view stage;  // "load", "simplify", "make static", "finish" or "save".
  double fraction = 0;     // An estimate for the whole call, from 0 to 1. It never falls.
};

// The members that are plain data each have a row in src/api/option_table.cc, which makes them
// options of the command, of C and of Python.
struct Options {
  // Pins the shapes of inputs, by name.
  std::map<std::string, std::vector<int64_t>> input_shapes;
  // Pins named dimensions, wherever they appear.
  std::map<std::string, int64_t> dims;

  // The runtime that is to run the result: the name of a built-in profile, the path of a JSON file,
  // or JSON itself. If it pads or refuses data-dependent shapes, that implies make_static.
  std::string target;

  // Leaves no data-dependent shape: such extents are padded to a bound, counted and masked.
  bool make_static = false;
  // Bounds the data-dependent extents of the values whose names match a glob. With this the result
  // has the output "onnxfold_overflow".
  std::map<std::string, int64_t> max_rows;
  // With make_static, what each random operator draws becomes an input, after the original ones.
  bool random_inputs = false;

  // Raises the opset to at least this before anything else. Otherwise it never changes.
  int opset = 0;

  // Cuts the graph: these values become inputs, and these the only outputs. Inputs that are then
  // unused go, and the pins above apply to those that remain.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  // Values that stay in the graph under their names, without becoming outputs.
  std::vector<std::string> keep;
  // Makes constants of the initializers that are also inputs, so callers can no longer feed them.
  bool fold_initializers = false;
  // Leaves the model's local functions as they are, in place of inlining them.
  bool keep_functions = false;
  // Writes each run of Slice, constant Gather, Squeeze and Unsqueeze as one StridedSlice node.
  bool emit_strided_slice = false;

  // The folder in which the locations of external data start. For a file the default is its own
  // folder. For a model in memory there is none, and such tensors are passed through unread.
  std::filesystem::path external_data_dir;

  // Globs over the names of rules. If `only` is not empty, no other rule runs.
  std::vector<std::string> only;
  std::vector<std::string> skip;

  // Fills Report::explanation.
  bool explain = false;
  // Fills Report::examples.
  bool examples = false;
  // The name of a node, or of its value, for Report::node_explanation.
  std::string explain_node;
  // Makes no change beyond the step of this number, as Report::explanation counts them.
  std::optional<int64_t> stop_after;

  // The rest is the caller's own code, which runs only on the calling thread.

  // Tried at each node before the built-in rules.
  Rules rules;
  // The same, but only once the graph is simplified and static. This is the place for a fusion.
  Rules finishing_rules;
  // Operators that ONNX does not define. Their results must depend on nothing but their inputs.
  std::vector<OpInfo> operators;
  // Folds the constant nodes for which onnxfold has no kernel, such as Cos or MatMul.
  Evaluator evaluator;
  // Called at the start of each stage, and often within. Returning false cancels the call.
  std::function<bool(const Progress&)> progress;
};

}  // namespace onnxfold
#pragma GCC visibility pop
