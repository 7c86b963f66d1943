#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <set>

#include "tools/verify/coverage.h"
#include "tools/verify/generate.h"
#include "tools/verify/judge.h"

namespace onnxfold::verify {

// Runs two models on input after input, until one shows a mismatch or there have been enough.
class Verifier {
 public:
  // `between_runs` may throw, to cancel.
  Verifier(Lab& lab, const std::filesystem::path& original, const std::filesystem::path& result,
           const Options& options, std::function<void()> between_runs);

  Verification Run();

  // After Run: whether the result was at fault, and not the stored outputs.
  bool has_found_fault() const { return has_found_fault_; }
  // Whether another result fails as well, on the same input.
  bool FailsToo(const std::filesystem::path& other);

 private:
  using Outcome = Verification::Trial::Outcome;

  void RunTrials();
  void RunUsersInput(DataSet data);
  void RunGenerated(int count);
  // Tries ever tamer inputs until the original takes one.
  void Generate(const Generator& generator, int trial);
  // Fails if the original rejects the input, and then nothing is recorded.
  absl::Status Try(Case c);
  bool IsWorthTrying(const NamedData& inputs);
  absl::Duration LimitForGenerated() const;
  bool NeedsMoreEvidence(int matches) const;
  void Record(const DataSet& data, Outcome outcome, std::string detail);
  int Count(Outcome outcome) const;
  void Conclude(Verification::Verdict verdict, std::string summary);
  void Weigh();
  void AddNotes();

  Lab* lab_;
  std::function<void()> between_runs_;
  Subject result_;
  Subject original_;
  Coverage coverage_;
  Judge judge_;

  Verification verification_;
  std::vector<ChangedWeight> changed_weights_;
  std::map<std::string, Tally> tallies_;
  std::optional<Case> failure_;
  bool has_found_fault_ = false;
  std::set<uint64_t> tried_;
  std::optional<int> most_caution_needed_;
  int least_caution_needed_ = Generator::kMostCaution;
  int crashes_ = 0;
  int timeouts_ = 0;
  std::optional<absl::Duration> slowest_run_;
  std::set<std::string> notes_;
};

}  // namespace onnxfold::verify
