#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "onnxfold/ir/graph.h"
#include "tools/runtime/datum.h"
#include "tools/verify/verify.h"

namespace onnxfold::verify {

// The tensors in a run's outputs, by the output's name and a place within it, such as "[2].keys".
using Leaves = std::map<std::pair<std::string, std::string>, Tensor>;

Leaves Flatten(const NamedData& outputs);

// How far rounding alone has been seen to move the original's outputs on one input.
class Spread {
 public:
  struct Leaf {
    std::vector<double> by_element;  // Infinite where a value that has no neighbours changed.
    int reshaped_runs = 0;
  };

  // `other` is what a run with other rounding gave in place of `expected`.
  void Add(const Leaves& expected, const Leaves& other);

  int runs() const { return runs_; }
  const Leaf* Find(const Leaves::key_type& key) const;

 private:
  std::map<Leaves::key_type, Leaf> leaves_;
  int runs_ = 0;
};

struct Tally {
  int64_t compared = 0;   // Equal, or off by a little that rounding explains.
  int64_t undecided = 0;  // Off by a lot that rounding explains.
  int64_t nan = 0;        // In both, which shows nothing.
  double max_error = 0;   // Among those compared, and those that are wrong.

  Tally& operator+=(const Tally& other);
  bool is_mostly_undecided() const { return undecided > 3 * compared; }
};

struct Difference {
  std::string mismatch;         // The first, if any.
  bool may_be_rounding = true;  // Whether a wider Spread could excuse it.
  std::map<std::string, Tally> outputs;
};

struct Standard {
  const VerifyOptions* options;
  const Spread* spread = nullptr;
  // Outputs from another runtime, or another day, are held to the ONNX Model Zoo's tolerance.
  bool is_stored = false;
  // On huge inputs a value may overflow in one model and not in the other.
  bool excuses_overflow = false;
};

Difference Compare(const Leaves& expected, const Leaves& actual, const Standard& standard);

// Whether a key of VerifyOptions::rtol or atol is for this output.
bool Names(const std::string& glob, const std::string& output);

// Such as float[2, 3].
std::string TypeText(const Tensor& tensor);
std::string TypeText(const Declaration& declaration);

}  // namespace onnxfold::verify
