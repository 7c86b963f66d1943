#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace onnxfold {

// Something in a model that a target would refuse, or get wrong.
struct Finding {
  std::string node;  // Or the input or output, in words.
  std::string op;    // Empty unless it is a node.
  std::string reason;
  std::string remedy;
  // The target would run the model, and give a wrong result.
  bool is_silent = false;
};

struct Report {
  struct Size {
    // By type. Subgraphs and the bodies of inlined functions are counted, and constants are not.
    std::map<std::string, int64_t> ops;
    // With external data.
    int64_t bytes = 0;
  };

  // An extent that make_static has padded.
  struct Bound {
    std::string node;  // Where the extent arises.
    int64_t rows = 0;
    std::string reason;  // Why there are never more.
  };

  // An axis of an output whose rows beyond `count` are zero.
  struct PaddedOutput {
    std::string name;
    int axis = 0;
    int64_t rows = 0;
    std::string count;  // The name of another output.
  };

  // The cost of one run of a static result.
  struct Cost {
    int64_t multiply_adds = 0;
    std::string largest_tensor;
    int64_t largest_tensor_bytes = 0;
  };

  // A rewrite, a near miss, or a stage without a node, such as "make-static".
  struct Step {
    std::string rule;
    std::string node;
    std::string refusal;  // Empty if the rule fired.
    int64_t number = 0;   // From 1. A near miss has none.
  };

  // A node or a value in a drawing. Its texts are cut at about 120 bytes.
  struct Box {
    // "changed" or "kept" for a node, "value", "constant", or "omitted" for the nodes beyond 14.
    std::string kind;
    std::string title;
    std::string caption;      // A value's type, or a node's constant operands and attributes.
    std::vector<int> inputs;  // Earlier boxes.
  };
  using Sketch = std::vector<Box>;

  // One place where a rule fired.
  struct Example {
    std::string rule;
    std::string node;
    Sketch before;
    Sketch after;
  };

  Size before;
  Size after;
  std::map<std::string, int64_t> rules_fired;
  std::vector<Bound> bounds;
  std::vector<PaddedOutput> padded_outputs;
  Cost cost;
  int64_t steps = 0;  // How many were taken.
  std::vector<Step> explanation;
  std::vector<Example> examples;
  // What became of Options::explain_node, a sentence each.
  std::vector<std::string> node_explanation;
  std::string target;
  // The nodes that the target leaves to its CPU fallback.
  std::vector<Finding> findings;
  // Advice, such as an option that would have helped.
  std::vector<std::string> notes;
};

}  // namespace onnxfold
#pragma GCC visibility pop
