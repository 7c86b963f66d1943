#include "tools/verify/judge.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "onnxfold/ir/error.h"
#include "tools/verify/generate.h"

namespace onnxfold::verify {
namespace {

using Outcome = Verification::Trial::Outcome;
using Port = Interface::Port;

// Padding can make a right result this much slower than the original.
constexpr int kMostSlowdown = 200;

// Whether whatever fits `a` fits `b`.
bool Includes(const Declaration& b, const Declaration& a) {
  const auto includes = [](const Declaration::Extent& y, const Declaration::Extent& x) {
    return !std::holds_alternative<int64_t>(y) || x == y;
  };
  return a.type == b.type &&
         (!b.dims || (a.dims && std::ranges::equal(*b.dims, *a.dims, includes)));
}

const Value& InputOf(const Subject& subject, const Port& port) {
  return *subject.model().graph().inputs.at(&port - subject.interface().inputs.data()).value;
}

}  // namespace

std::string Judge::CompareInputs(Subject& result, std::vector<std::string>& notes) const {
  int dropped = 0;
  for (const Port& input : original_->interface().inputs) {
    const Port* other = result.interface().Input(input.name);
    if (other == nullptr && input.is_optional) {
      ++dropped;
    } else if (other == nullptr) {
      return absl::StrFormat("the result has no input \"%s\"", input.name);
    } else if (input.is_optional && !other->is_optional) {
      return absl::StrFormat("input \"%s\" has lost its default", input.name);
    } else if (!input.is_optional && !Includes(other->declaration, input.declaration)) {
      return absl::StrFormat("input \"%s\" is %s in the result, but %s in the original%s",
                             input.name, TypeText(other->declaration), TypeText(input.declaration),
                             input.declaration.type == other->declaration.type
                                 ? "; if it was pinned on purpose, give the same --input-shape"
                                 : "");
    }
  }
  if (dropped > 0) {
    notes.push_back(absl::StrCat("The result no longer takes ", dropped,
                                 " of the inputs that have a default."));
  }
  std::vector<const Value*> extra;
  for (const Port& input : result.interface().inputs) {
    if (input.is_optional || original_->interface().Input(input.name) != nullptr) continue;
    extra.push_back(&InputOf(result, input));
  }
  MatchDraws(original_->draws(), extra, result.draws());
  if (extra.empty()) return {};
  return absl::StrFormat("the result needs an input \"%s\" as well", extra[0]->name);
}

std::string Judge::CompareOutputs(const Subject& result) const {
  const Port* last = nullptr;
  for (const Port& output : original_->interface().outputs) {
    if (&output != original_->interface().Output(output.name)) continue;  // Listed twice.
    const Port* other = result.interface().Output(output.name);
    if (other == nullptr) return absl::StrFormat("the result has no output \"%s\"", output.name);
    if (last != nullptr && other < last) {
      return absl::StrFormat("the result has output \"%s\" in front of \"%s\", and not behind it",
                             other->name, last->name);
    }
    last = other;
  }
  return {};
}

std::string Judge::Admit(Subject& result, std::vector<std::string>& notes) const {
  if (std::string fault = CompareInputs(result, notes); !fault.empty()) return fault;
  if (std::string fault = CompareOutputs(result); !fault.empty()) return fault;
  const absl::Status loaded = result.worker().AwaitLoad();
  return loaded.ok() ? "" : absl::StrCat("the result does not load: ", loaded.message());
}

Difference Judge::CompareWithinRounding(const Leaves& actual, Case& c) {
  Standard standard{&lab_->options(), &c.spread};
  Difference difference = Compare(c.expected.leaves, actual, standard);
  if (!difference.mismatch.empty() && c.is_generated && Generator::IsHuge(c.data.inputs)) {
    standard.excuses_overflow = true;
    difference = Compare(c.expected.leaves, actual, standard);
  }
  while (!difference.mismatch.empty() && difference.may_be_rounding &&
         c.spread.runs() < NoisyTwin::kRuns) {
    if (!twin_) twin_ = std::make_unique<NoisyTwin>(*lab_, *original_, result_->model());
    const absl::StatusOr<Results> noisy =
        twin_->Run(original_->Feed(c.data.inputs, c.seed), c.spread.runs());
    // A run that fails excuses nothing.
    c.spread.Add(c.expected.leaves, noisy.ok() ? noisy->leaves : c.expected.leaves);
    if (c.spread.runs() % 2 == 0) difference = Compare(c.expected.leaves, actual, standard);
  }
  return difference;
}

std::string Judge::CompareWithStored(const Case& c) const {
  if (!original_->draws().empty()) return {};
  NamedData stored = c.data.outputs;
  std::erase_if(stored, [&](const auto& entry) {
    return original_->interface().Output(entry.first) == nullptr;
  });
  const Standard standard{.options = &lab_->options(), .is_stored = true};
  return Compare(Flatten(stored), c.expected.leaves, standard).mismatch;
}

Judgement Judge::Finish(Subject& result, Case& c) {
  const absl::StatusOr<Results> actual =
      result.Read(result.worker().Finish(std::max(lab_->run_limit(), kMostSlowdown * c.time)));
  if (!actual.ok()) {
    return {Outcome::kMismatch, absl::StrCat("the result fails: ", actual.status().message())};
  }
  if (!actual->broken_promise.empty()) return {Outcome::kMismatch, actual->broken_promise};
  if (actual->has_overflowed || c.expected.has_overflowed) {
    return {Outcome::kOverflow, "it has more rows than a bound of --max-rows"};
  }
  auto [mismatch, may_be_rounding, outputs] = CompareWithinRounding(actual->leaves, c);
  if (!mismatch.empty()) return {Outcome::kMismatch, mismatch, outputs};
  for (const auto& [name, tally] : outputs) {
    if (tally.undecided == 0) continue;
    return {Outcome::kUnstable,
            absl::StrFormat("\"%s\" differs, as it does between roundings of the original", name),
            outputs};
  }
  return {Outcome::kMatched, "", outputs};
}

}  // namespace onnxfold::verify
