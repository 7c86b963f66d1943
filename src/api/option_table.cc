#include "api/option_table.h"

#include <array>

namespace onnxfold {
namespace {

using enum OptionRow::Use;

constexpr auto kTable = std::to_array<OptionRow>({
    {"input_shapes", "--input-shape", "NAME:1,3,224,224", &Options::input_shapes, kReading,
     "Pin the shape of an input"},
    {"dims", "--dim", "NAME=N", &Options::dims, kReading, "Pin a named dimension everywhere"},
    {"inputs", "--inputs", "VALUE,...", &Options::inputs, kReading,
     "Cut the graph so that these values are inputs"},
    {"outputs", "--outputs", "VALUE,...", &Options::outputs, kReading,
     "Cut the graph so that these values are the outputs"},
    {"fold_initializers", "--fold-initializers", "", &Options::fold_initializers, kReading,
     "Make constants of the initializers that are also inputs"},
    {"keep_functions", "--keep-functions", "", &Options::keep_functions, kReading,
     "Do not inline local functions"},
    {"external_data_dir", "--external-data-dir", "FOLDER", &Options::external_data_dir, kReading,
     "Look for external data here, and not beside the model"},
    {"target", "--target", "T", &Options::target, kOptimizing,
     "Use only what this runtime gets right: a name, or a JSON profile"},
    {"static", "--static", "", &Options::make_static, kOptimizing,
     "Leave no data-dependent shape: pad, count and mask"},
    {"max_rows", "--max-rows", "VALUE=N", &Options::max_rows, kOptimizing,
     "With --static, bound the data-dependent extent of a value, or of a glob of values"},
    {"random_inputs", "--random-inputs", "", &Options::random_inputs, kOptimizing,
     "With --static, make what each random operator draws an input"},
    {"opset", "--opset", "N", &Options::opset, kOptimizing, "Raise the opset to at least N first"},
    {"emit_strided_slice", "--emit-strided-slice", "", &Options::emit_strided_slice, kOptimizing,
     "Write each run of slicing operators as one TensorFlow-style StridedSlice"},
    {"keep", "--keep", "VALUE,...", &Options::keep, kOptimizing,
     "Keep these values in the graph, under their names"},
    {"skip", "--skip", "RULE,...", &Options::skip, kOptimizing,
     "Do not run these rules; globs match"},
    {"only", "--only", "RULE,...", &Options::only, kOptimizing, "Run no other rules; globs match"},
    {"explain", "--explain", "", &Options::explain, kOptimizing,
     "List each rewrite, and each near miss with its reason"},
    {"examples", "--examples", "", &Options::examples, kOptimizing,
     "Put one rewrite of each rule, as two small graphs, into the JSON report"},
    {"explain_node", "--explain-node", "NODE", &Options::explain_node, kOptimizing,
     "Say why this node is still there, or which rewrite removed it"},
    {"stop_after", "--stop-after", "N", &Options::stop_after, kOptimizing,
     "Make no change beyond step N, as --explain numbers them"},
});

}  // namespace

std::span<const OptionRow> OptionTable() { return kTable; }

}  // namespace onnxfold
