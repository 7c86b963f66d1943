#include "tools/verify/verifier.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/onnxfold.h"

namespace onnxfold::verify {
namespace {

using Verdict = Verification::Verdict;

constexpr int kDefaultTrials = 8;
// For each trial that was asked for, so many more may look for what is missing.
constexpr int kSearchesPerTrial = 3;
// Each of these costs a new session, or a long wait.
constexpr int kMostCrashes = 24;
constexpr int kMostTimeouts = 3;

// The same in every process, so that a saved input gets the draws that it had.
uint64_t Fingerprint(const NamedData& inputs) {
  uint64_t hash = 0;
  const auto mix = [&](std::string_view bytes) {
    hash = hash * 31 + std::hash<std::string_view>()(bytes);
  };
  for (const auto& [key, tensor] : Flatten(inputs)) {
    mix(TypeText(tensor));
    tensor.type() == DType::kString ? mix(absl::StrJoin(tensor.strings(), ","))
                                    : mix(*tensor.ReadBytes());
  }
  return hash;
}

void CheckTolerances(const VerifyOptions& options, const Interface& interface) {
  for (const auto* tolerances : {&options.rtol, &options.atol}) {
    for (const auto& [glob, tolerance] : *tolerances) {
      const auto is_named = [&](const Interface::Port& port) { return Names(glob, port.name); };
      if (std::ranges::none_of(interface.outputs, is_named)) {
        Fail("there is a tolerance for \"%s\", but no such output", glob);
      }
    }
  }
}

std::string Inputs(int64_t count) { return absl::StrCat(count, count == 1 ? " input" : " inputs"); }

}  // namespace

Verifier::Verifier(Lab& lab, const std::filesystem::path& original,
                   const std::filesystem::path& result, const Options& options,
                   std::function<void()> between_runs)
    : lab_(&lab),
      between_runs_(std::move(between_runs)),
      result_(lab, result, {.operators = options.operators}, nullptr),
      original_(lab, original, options, &result_),
      coverage_(lab, original_),
      judge_(lab, original_, result_) {
  CheckTolerances(lab.options(), original_.interface());
}

Verification Verifier::Run() {
  verification_.seed = lab_->options().seed;
  verification_.onnxfold_version = Version();
  verification_.onnxruntime_version = lab_->runtime().version();
  RunTrials();
  Weigh();
  for (const Interface::Port& output : original_.interface().outputs) {
    const Tally& tally = tallies_[output.name];
    verification_.outputs.push_back({output.name, tally.compared + tally.nan, tally.max_error});
  }
  verification_.coverage = coverage_.Report();
  AddNotes();
  return verification_;
}

// The first reason stands, unless a mismatch follows.
void Verifier::Conclude(Verdict verdict, std::string summary) {
  if (!verification_.summary.empty() && verdict != Verdict::kMismatch) return;
  verification_.verdict = verdict;
  verification_.summary = std::move(summary);
}

void Verifier::RunTrials() {
  const VerifyOptions& options = lab_->options();
  const std::vector<std::function<DataSet()>> sets = FindDataSets(options.data, original_);
  if (const absl::Status loaded = original_.worker().AwaitLoad(); !loaded.ok()) {
    if (absl::IsUnavailable(loaded)) Fail("%s", loaded.message());
    return Conclude(Verdict::kInconclusive,
                    absl::StrCat("the original does not load: ", loaded.message()));
  }
  if (std::string fault = judge_.Admit(result_, verification_.notes); !fault.empty()) {
    has_found_fault_ = true;
    return Conclude(Verdict::kMismatch, std::move(fault));
  }
  for (const auto& read : sets) {
    if (!failure_) RunUsersInput(read());
  }
  if (!sets.empty() && Count(Outcome::kRejected) == std::ssize(sets)) {
    Conclude(Verdict::kInconclusive, "none of the given inputs could be run with these pins");
  }
  RunGenerated(options.trials.value_or(options.data.empty() ? kDefaultTrials : 0));
}

void Verifier::RunUsersInput(DataSet data) {
  if (const std::string misfit = Misfit(data.inputs, original_.interface()); !misfit.empty()) {
    const bool lacks_input =
        std::ranges::any_of(original_.interface().inputs, [&](const Interface::Port& port) {
          return !port.is_optional && !data.inputs.contains(port.name);
        });
    // A set of other sizes than the pins is merely not for this result.
    if (lacks_input || !Misfit(data.inputs, original_.interface_in_file()).empty()) {
      Fail("%s: %s", data.name, misfit);
    }
    return Record(data, Outcome::kRejected, misfit);
  }
  for (const Interface::Port& port : original_.interface_in_file().inputs) {
    // They were computed from another value than the default that has been folded in.
    if (port.is_optional && original_.interface().Input(port.name) == nullptr &&
        data.inputs.contains(port.name)) {
      data.outputs.clear();
    }
  }
  if (const absl::Status status = Try({data}); !status.ok()) {
    Record(data, Outcome::kRejected, std::string(status.message()));
    Conclude(Verdict::kInconclusive,
             absl::StrCat("the original fails on ", data.name, ": ", status.message()));
  } else if (verification_.trials.back().outcome == Outcome::kOverflow) {
    Conclude(Verdict::kOverflow,
             absl::StrCat(data.name, " has more rows than a bound of --max-rows"));
  }
}

void Verifier::RunGenerated(int count) {
  if (count == 0 || failure_) return;
  std::vector<const Value*> inputs;
  for (size_t i = 0; const Interface::Port& port : original_.interface().inputs) {
    const Value* value = original_.model().graph().inputs[i++].value;
    if (!port.is_optional || result_.interface().Input(port.name) != nullptr)
      inputs.push_back(value);
  }
  // Who allows a difference expects the models to differ.
  const auto allows = [](const auto& tolerance) { return tolerance.second > 0; };
  if (std::ranges::none_of(lab_->options().rtol, allows) &&
      std::ranges::none_of(lab_->options().atol, allows)) {
    changed_weights_ = ChangedWeights(original_.model(), result_.model());
  }
  const Generator generator(original_.model(), inputs, changed_weights_, lab_->options().seed);
  const int wanted = Count(Outcome::kMatched) + count - count / 4;
  for (int trial = 0; trial < int64_t{count} * (1 + kSearchesPerTrial); ++trial) {
    const bool is_hopeless = trial >= 3 && !most_caution_needed_;
    if (failure_ || is_hopeless || crashes_ >= kMostCrashes || timeouts_ >= kMostTimeouts) return;
    if (trial < count || NeedsMoreEvidence(wanted)) {
      Generate(generator, trial);
    } else if (!coverage_.HasGap()) {
      return;
    } else if (const auto data = generator.Make({trial, 0, least_caution_needed_});
               data && IsWorthTrying(*data)) {
      Try({{absl::StrCat("generated ", trial + 1), *data}, true}).IgnoreError();
    }
  }
}

bool Verifier::NeedsMoreEvidence(int matches) const {
  return Count(Outcome::kMatched) < matches || !changed_weights_.empty() ||
         std::ranges::any_of(std::views::values(tallies_), &Tally::is_mostly_undecided);
}

// Once the model's pace is known, an input on which it never ends need not cost the whole limit.
absl::Duration Verifier::LimitForGenerated() const {
  constexpr int kMostSlowdown = 300;
  if (!slowest_run_) return lab_->run_limit();
  return std::min(lab_->run_limit(), absl::Seconds(5) + kMostSlowdown * *slowest_run_);
}

bool Verifier::IsWorthTrying(const NamedData& inputs) {
  between_runs_();
  coverage_.Start(original_.Feed(inputs, lab_->options().seed + Fingerprint(inputs)));
  const absl::StatusOr<Coverage::Readings> readings = coverage_.Finish(LimitForGenerated());
  timeouts_ += absl::IsDeadlineExceeded(readings.status()) ? 1 : 0;
  return readings.ok() && coverage_.IsNew(*readings);
}

void Verifier::Generate(const Generator& generator, int trial) {
  const int most_caution = std::max(2, most_caution_needed_.value_or(Generator::kMostCaution));
  DataSet first{absl::StrCat("generated ", trial + 1)};
  absl::Status refusal;
  for (int plan = 0; plan < SizeChooser::kPlans; ++plan) {
    for (int caution = 0; caution <= most_caution && timeouts_ < kMostTimeouts; ++caution) {
      const std::optional<NamedData> inputs = generator.Make({trial, plan, caution});
      if (!inputs || !tried_.insert(Fingerprint(*inputs)).second) continue;
      const absl::Status status = Try({{first.name, *inputs}, true});
      if (status.ok()) {
        most_caution_needed_ = std::max(caution, most_caution_needed_.value_or(0));
        least_caution_needed_ = std::min(caution, least_caution_needed_);
        return;
      }
      if (refusal.ok()) first.inputs = *inputs;
      refusal.Update(status);
    }
  }
  if (!refusal.ok()) Record(first, Outcome::kRejected, std::string(refusal.message()));
}

absl::Status Verifier::Try(Case c) {
  between_runs_();
  c.seed = lab_->options().seed + Fingerprint(c.data.inputs);
  const NamedData feed = original_.Feed(c.data.inputs, c.seed);
  original_.worker().Start(feed);
  result_.worker().Start(result_.Feed(feed, c.seed));
  coverage_.Start(feed);
  const absl::Duration limit = c.is_generated ? LimitForGenerated() : lab_->run_limit();
  absl::StatusOr<Results> expected = original_.Read(original_.worker().Finish(limit));
  c.time = original_.worker().time();
  const absl::StatusOr<Coverage::Readings> readings = coverage_.Finish(limit);
  if (!expected.ok()) {
    result_.worker().Finish(limit).IgnoreError();
    const absl::Status& status = expected.status();
    crashes_ += absl::IsAborted(status) ? 1 : 0;
    timeouts_ += absl::IsDeadlineExceeded(status) ? 1 : 0;
    if (absl::IsAborted(status) || absl::IsDeadlineExceeded(status)) {
      notes_.insert(
          absl::StrCat("The original was left out on an input, since ", status.message(), "."));
    }
    return status;
  }
  c.expected = *std::move(expected);
  slowest_run_ = std::max(c.time, slowest_run_.value_or(c.time));
  Judgement judgement = judge_.Finish(result_, c);
  has_found_fault_ = judgement.outcome == Outcome::kMismatch;
  if (const std::string miss = has_found_fault_ ? "" : judge_.CompareWithStored(c); !miss.empty()) {
    judgement = {Outcome::kMismatch, "the original itself misses the stored outputs: " + miss};
  }
  Record(c.data, judgement.outcome, judgement.detail);
  if (judgement.outcome == Outcome::kOverflow) return absl::OkStatus();
  for (const auto& [name, tally] : judgement.outputs) tallies_[name] += tally;
  if (readings.ok()) {
    coverage_.Record(*readings);
  } else {
    notes_.insert(absl::StrCat("Valid rows could not be counted: ", readings.status().message()));
  }
  if (judgement.outcome == Outcome::kMismatch) {
    Conclude(Verdict::kMismatch, absl::StrCat("on ", c.data.name, ", ", judgement.detail));
    failure_ = std::move(c);
  }
  return absl::OkStatus();
}

void Verifier::Record(const DataSet& data, Outcome outcome, std::string detail) {
  Verification::Trial trial{.name = data.name, .outcome = outcome, .detail = std::move(detail)};
  for (const auto& [name, datum] : data.inputs) {
    if (datum.kind == Datum::Kind::kTensor) trial.shapes[name] = datum.tensor.dims();
  }
  verification_.trials.push_back(std::move(trial));
}

int Verifier::Count(Outcome outcome) const {
  return static_cast<int>(
      std::ranges::count(verification_.trials, outcome, &Verification::Trial::outcome));
}

// That nothing went wrong is not enough: something must have been shown.
void Verifier::Weigh() {
  const int compared = Count(Outcome::kMatched) + Count(Outcome::kUnstable);
  if (compared == 0 && Count(Outcome::kOverflow) > 0) {
    Conclude(Verdict::kOverflow, "every input has more rows than a bound of --max-rows");
  } else if (compared == 0) {
    const std::vector<Verification::Trial>& trials = verification_.trials;
    Conclude(Verdict::kInconclusive,
             absl::StrCat("no input could be run; give some with --data",
                          trials.empty() ? "" : ". On the first: " + trials[0].detail));
  }
  Tally all;
  for (const auto& [name, tally] : tallies_) {
    all += tally;
    if (tally.nan > 0 && tally.compared == 0 && lab_->options().data.empty()) {
      Conclude(Verdict::kInconclusive,
               absl::StrFormat("\"%s\" is always NaN; give inputs with --data", name));
    }
    if (!tally.is_mostly_undecided()) continue;
    Conclude(Verdict::kInconclusive,
             absl::StrFormat("rounding alone changes most of \"%s\" in the original", name));
  }
  if (all.nan > 0 && all.compared == 0) {
    Conclude(Verdict::kInconclusive, "the original gives nothing but NaN; give inputs with --data");
  }
  for (const auto& [weight, elements] : changed_weights_) {
    Conclude(Verdict::kInconclusive,
             absl::StrFormat("the weight \"%s\" differs in %d of its %d values, though no input "
                             "showed it; to accept that, set --rtol",
                             weight->name, elements.size(), weight->tensor()->size()));
  }
  Conclude(Verdict::kPassed, "the models agree on " + Inputs(compared));
}

void Verifier::AddNotes() {
  std::vector<std::string>& notes = verification_.notes;
  if (failure_ && !lab_->options().save_input.empty()) {
    try {
      verification_.saved_input =
          SaveDataSet(failure_->data.inputs, original_.interface(), lab_->options().save_input);
    } catch (const std::runtime_error& error) {
      notes.push_back(absl::StrCat("The failing input was not saved: ", error.what()));
    }
  }
  notes.insert(notes.end(), notes_.begin(), notes_.end());
  if (!verification_.passed()) return;
  if (const auto count = std::ranges::count(verification_.coverage, false,
                                            &Verification::Coverage::is_exercised)) {
    absl::StrAppend(&verification_.summary, ", but ", count,
                    count == 1 ? " path was" : " paths were", " never exercised");
  }
  if (const int count = Count(Outcome::kOverflow); count > 0) {
    notes.push_back(
        absl::StrCat("A bound overflowed on ", Inputs(count), ", which showed nothing."));
  }
  for (const auto& [name, tally] : tallies_) {
    if (tally.compared > 0) continue;
    notes.push_back(
        absl::StrFormat("\"%s\" was always %s. Real inputs, with --data, may show more.", name,
                        tally.nan > 0 ? "NaN" : "empty"));
  }
  if (most_caution_needed_ && least_caution_needed_ >= Generator::kMostCaution - 1) {
    notes.emplace_back("The original ran only on integers that were all 0 or all 1.");
  }
  if (!original_.draws().empty()) {
    notes.emplace_back(
        "Both models were fed the same draws in place of their random operators, "
        "so stored outputs do not apply.");
  }
}

bool Verifier::FailsToo(const std::filesystem::path& other) {
  between_runs_();
  Subject candidate(*lab_, other, {}, nullptr);
  std::vector<std::string> notes;
  if (!judge_.Admit(candidate, notes).empty()) return true;
  if (!failure_) return false;
  const NamedData feed = original_.Feed(failure_->data.inputs, failure_->seed);
  candidate.worker().Start(candidate.Feed(feed, failure_->seed));
  return judge_.Finish(candidate, *failure_).outcome == Outcome::kMismatch;
}

}  // namespace onnxfold::verify
