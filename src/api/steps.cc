#include "api/steps.h"

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {

Steps::Steps(const Model& model, const Options& options, Report& report)
    : options_(&options), report_(&report) {
  if (options.stop_after.value_or(0) < 0) Fail("--stop-after cannot be negative");
  if (!options.explain_node.empty()) story_.emplace(model, options.explain_node);
}

bool Steps::AllowsRewrite() {
  has_stopped_ = report_->steps == options_->stop_after;
  return !has_stopped_;
}

void Steps::Begin(std::string_view rule, const Node* root) {
  ++report_->steps;
  if (!WantsRefusals()) return;
  const Report::Step step{
      std::string(rule), root != nullptr ? root->Describe() : "", {}, report_->steps};
  if (options_->explain) report_->explanation.push_back(step);
  if (story_) story_->OnStep(step, root);
}

void Steps::Take(std::string_view stage, absl::FunctionRef<void()> run) {
  if (!AllowsRewrite()) return;
  Begin(stage, nullptr);
  run();
}

void Steps::OnVisit(const Node& /*node*/) {
  if (story_) story_->Update();
}

void Steps::OnRewrite(const Rule& rule, const Node& root) {
  ++report_->rules_fired[std::string(rule.name)];
  Begin(rule.name, &root);
}

void Steps::OnRefusal(const Rule& rule, const Node& root, std::string_view why) {
  refusals_[{root.id, std::string(rule.name)}] = {&root, std::string(why)};
}

void Steps::Finish(const Rules& rules) {
  // A refusal matters only at a node that is still there.
  std::erase_if(refusals_, [](const auto& entry) { return !entry.second.node->is_live; });
  for (const auto& [key, refusal] : options_->explain ? refusals_ : Refusals()) {
    report_->explanation.push_back({key.second, refusal.node->Describe(), refusal.why});
  }
  if (story_) report_->node_explanation = story_->Tell(rules, refusals_, has_stopped_);
  if (has_stopped_) {
    report_->notes.push_back(
        absl::StrCat("Stopped after step ", report_->steps, ", so the result is not finished."));
  }
}

}  // namespace onnxfold
