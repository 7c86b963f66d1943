// What a comparison of two models found. docs/verify.md describes each field as JSON.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace onnxfold {

struct Verification {
  enum class Verdict : uint8_t {
    kPassed,
    kMismatch,
    kOverflow,      // A bound of the result is too small for one of the user's inputs, or for all.
    kInconclusive,  // No input could be compared.
  };

  // One set of inputs.
  struct Trial {
    enum class Outcome : uint8_t {
      kMatched,
      kMismatch,
      kOverflow,
      kUnstable,  // The models differ, but no more than rounding makes the original differ.
      kRejected,  // The original does not run on it.
    };

    std::string name;  // A path, or such as "generated 3".
    std::map<std::string, std::vector<int64_t>> shapes;
    Outcome outcome = Outcome::kMatched;
    std::string detail;
  };

  struct Output {
    std::string name;
    int64_t values = 0;  // How many were compared, over all trials.
    double max_error = 0;
  };

  // A node whose extent, branch or trip count the data decides.
  struct Coverage {
    std::string node;
    // For each trial that was compared: the valid rows, the iterations of a Loop, or for an If 1
    // and 0 for its two branches. -1 where the node did not run.
    std::vector<int64_t> rows;
    std::string gap;  // What never happened, if anything.
    // False if the gap leaves nodes that never saw a row.
    bool is_exercised = true;
  };

  // The first step after which the result is wrong. Step 0 is loading and saving.
  struct Culprit {
    int64_t step = 0;
    std::string rule;
    std::string node;
  };

  Verdict verdict = Verdict::kInconclusive;
  std::string summary;  // One line.
  std::vector<Trial> trials;
  std::vector<Output> outputs;
  std::vector<Coverage> coverage;
  std::optional<Culprit> culprit;
  std::string saved_input;  // The folder that holds the failing input.
  std::vector<std::string> notes;
  uint64_t seed = 0;
  std::string onnxfold_version;
  std::string onnxruntime_version;

  bool passed() const { return verdict == Verdict::kPassed; }
};

constexpr const char* NameOf(Verification::Verdict verdict) {
  constexpr std::array kNames = {"passed", "mismatch", "overflow", "inconclusive"};
  return kNames.at(static_cast<size_t>(verdict));
}

constexpr const char* NameOf(Verification::Trial::Outcome outcome) {
  constexpr std::array kNames = {"matched", "mismatch", "overflow", "unstable", "rejected"};
  return kNames.at(static_cast<size_t>(outcome));
}

}  // namespace onnxfold
