// Which of a model's data-dependent paths an input takes.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "tools/verify/subject.h"

namespace onnxfold::verify {

class Coverage {
 public:
  // What a node selected and what it left out, or for an If 1 and 0 as its condition says. Both are
  // -1 if it did not run, and the most that they were if it ran in a loop.
  struct Reading {
    int64_t taken = -1;
    int64_t left = -1;
  };
  using Readings = std::vector<Reading>;

  enum class Kind : uint8_t { kMask, kExtent, kBranch, kLoop };

  // Starts a session on a copy of the model that has an output for each such node, if any.
  Coverage(Lab& lab, const Subject& original);

  void Start(const NamedData& feed);
  absl::StatusOr<Readings> Finish(absl::Duration limit);

  // Whether some node was in a state in which no recorded input has had it.
  bool IsNew(const Readings& readings) const;
  void Record(const Readings& readings);
  bool HasGap() const;
  std::vector<Verification::Coverage> Report() const;

 private:
  struct Site {
    Kind kind;
    std::string node;
    Readings readings = {};
  };

  std::vector<Site> sites_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace onnxfold::verify
