#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "api/explain.h"
#include "onnxfold/options.h"
#include "onnxfold/report.h"
#include "rewrite/pass_manager.h"

namespace onnxfold {

// Numbers the changes of a run, reports them, and allows none beyond Options::stop_after. A step is
// one rewrite, or a stage that changes the whole model at once.
class Steps : public Observer {
 public:
  Steps(const Model& model, const Options& options, Report& report);

  // Runs a stage, unless the run has stopped.
  void Take(std::string_view stage, absl::FunctionRef<void()> run);
  // Whether a step was withheld, so that the model is not what was asked for.
  bool has_stopped() const { return has_stopped_; }
  // `rules` are all that ran.
  void Finish(const Rules& rules);

  bool AllowsRewrite() override;
  void OnVisit(const Node& node) override;
  void OnRewrite(const Rule& rule, const Node& root) override;
  bool WantsRefusals() const override { return options_->explain || story_; }
  void OnRefusal(const Rule& rule, const Node& root, std::string_view why) override;

 private:
  void Begin(std::string_view rule, const Node* root);

  const Options* options_;
  Report* report_;
  std::optional<NodeStory> story_;
  Refusals refusals_;
  bool has_stopped_ = false;
};

}  // namespace onnxfold
