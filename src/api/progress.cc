#include "api/progress.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

struct Stage {
  std::string_view name;
  double start;
  double end;
};

constexpr std::array kStages = {
    Stage{"load", 0, 0.1},     Stage{"simplify", 0.1, 0.5}, Stage{"make static", 0.5, 0.6},
    Stage{"finish", 0.6, 0.8}, Stage{"save", 0.8, 1},
};

constexpr int64_t kVisitsPerCall = 64;

}  // namespace

void ProgressMeter::Show(std::string_view stage, double part) {
  if (!options_->progress) return;
  // A pass that runs again, or is not listed, counts as part of the stage that has been reached.
  const auto* const found = std::ranges::find(kStages, stage, &Stage::name);
  if (found != kStages.end()) {
    const double fraction = std::lerp(found->start, found->end, part);
    if (fraction >= shown_.fraction) shown_ = {found->name, fraction};
  }
  if (!options_->progress(shown_)) throw Error(absl::StatusCode::kCancelled, "cancelled");
}

void ProgressMeter::BeforePass(std::string_view name) {
  visits_ = 0;
  Enter(name);
}

// How often each node will be visited is not known, so the end is only ever approached.
void ProgressMeter::OnVisit(const Node& /*node*/) {
  if (++visits_ % kVisitsPerCall != 0) return;
  Show(shown_.stage, static_cast<double>(visits_) / static_cast<double>(visits_ + node_count_));
}

SaveOptions StartSaving(const Options& options) {
  const auto show = [&options](double part) { ProgressMeter(options).Show("save", part); };
  show(0);
  return {.data_folder = options.external_data_dir, .progress = show};
}

}  // namespace onnxfold
