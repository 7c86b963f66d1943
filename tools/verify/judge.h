// Whether a result agrees with the original: in its interface, and on one input.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/verify/data_sets.h"
#include "tools/verify/rounding.h"
#include "tools/verify/subject.h"

namespace onnxfold::verify {

// An input on which the original has run.
struct Case {
  DataSet data;
  bool is_generated = false;
  uint64_t seed = 0;  // Of its draws.
  Results expected = {};
  absl::Duration time = {};
  Spread spread = {};  // As far as it has been needed.
};

struct Judgement {
  Verification::Trial::Outcome outcome;
  std::string detail = {};
  std::map<std::string, Tally> outputs = {};
};

class Judge {
 public:
  // Rounding is measured where `result` differs from the original, which also serves for the steps
  // on the way to it.
  Judge(Lab& lab, const Subject& original, const Subject& result)
      : lab_(&lab), original_(&original), result_(&result) {}

  // Why `result` cannot stand in for the original on any input. Empty if it may, and then its draws
  // are those of the original. What callers may want to know is added to `notes`.
  std::string Admit(Subject& result, std::vector<std::string>& notes) const;

  // For a result whose run on the case has been started.
  Judgement Finish(Subject& result, Case& c);

  // How the original misses the outputs that are stored with the case. Empty if it does not.
  std::string CompareWithStored(const Case& c) const;

 private:
  std::string CompareInputs(Subject& result, std::vector<std::string>& notes) const;
  std::string CompareOutputs(const Subject& result) const;
  Difference CompareWithinRounding(const Leaves& actual, Case& c);

  Lab* lab_;
  const Subject* original_;
  const Subject* result_;
  std::unique_ptr<NoisyTwin> twin_;
};

}  // namespace onnxfold::verify
