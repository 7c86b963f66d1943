#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace onnxfold {

// What holds for each value of a model on every run that succeeds.
struct Analysis {
  struct Extent {
    std::optional<int64_t> constant;
    // Over the names of `symbols`, in Python's syntax. broadcast(a, b) is b if a is 1 and else a;
    // nonzero_or(a, b) is b if a is 0 and else a.
    std::string expression;
    // Then `expression` is the number of valid rows in a buffer of `bound` rows.
    bool is_data_dependent = false;
    // An expression that is not data-dependent. Empty if none can be proved.
    std::string bound;
    std::optional<int64_t> max;
  };

  struct Value {
    std::string name;
    std::string op;  // Of its producer. Empty for an input.
    std::string type;
    std::optional<std::vector<Extent>> dims;  // Absent if the rank is unknown.
    std::vector<std::string> contents;        // Of a small integer tensor, where they are known.
    int depth = 0;                            // Of the subgraph that it is in.
    bool is_output = false;
  };

  // An integer that is known only at run time.
  struct Symbol {
    std::string name;
    // "input" or "extent": extent `index` of `value`. "count": how many elements of `value` are not
    // zero. "element": element `index` of `value`.
    std::string kind;
    std::string value;
    int index = 0;
    std::string node;  // The first whose output has it.
    std::optional<int64_t> min;
    std::optional<int64_t> max;
    bool is_data_dependent = false;
  };

  int64_t ir_version = 0;
  int opset = 0;
  std::map<std::string, int64_t> ops;
  std::vector<Value> values;  // Inputs, then computed values in graph order.
  std::vector<Symbol> symbols;
};

}  // namespace onnxfold
#pragma GCC visibility pop
