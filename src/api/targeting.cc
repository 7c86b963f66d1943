#include "api/targeting.h"

#include <algorithm>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "api/interface.h"
#include "api/pipeline.h"
#include "onnxfold/ir/walk.h"
#include "shape/infer.h"
#include "target/check.h"
#include "target/objections.h"
#include "target/profiles.h"

namespace onnxfold {
namespace {

constexpr const char* kLastRemedy = "change the model's source, or leave this part to the host";

std::string Listed(const std::string& target, const std::vector<Finding>& findings) {
  std::string text = absl::StrCat("cannot be made fit for ", target, ":");
  for (const Finding& finding : findings) {
    absl::StrAppend(&text, "\n  ", finding.node, ": ", finding.reason, "; ", finding.remedy);
  }
  return text;
}

// Nothing but the lowering replaces these, and a missing threshold can be written out.
bool OnlyLoweringMends(const Node& node, const Target& target) {
  return (node.op == Op::kUnique || node.op == Op::kNonMaxSuppression) &&
         std::ranges::any_of(WhyRefused(node, target), [](const Objection& objection) {
           return !objection.is_advice && objection.kind != Objection::Kind::kAbsentThreshold;
         });
}

bool NeedsLowering(const Model& model, const Target& target) {
  if (target.shapes == Target::Shapes::kStatic) return true;
  const bool needs_static_model = target.NeedsStaticModel();
  const auto is_pinned = [](const Graph::Input& input) {
    return input.value->static_shape().has_value();
  };
  // The lowering would fail, and the CPU can take those nodes.
  if (target.falls_back && !target.Pads() &&
      !std::ranges::all_of(model.graph().inputs, is_pinned)) {
    return false;
  }
  return std::ranges::any_of(SortedNodesWithSubgraphs(model.graph()), [&](const Node* node) {
    return needs_static_model ? std::ranges::any_of(node->outputs, IsSizedByData)
                              : OnlyLoweringMends(*node, target);
  });
}

void NoteWhoLacksNewOperators(Report& report) {
  std::vector<std::string> introduced;
  for (const auto& [op, count] : report.after.ops) {
    if (!report.before.ops.contains(op) && OpNamed(op) != Op::kOther) introduced.push_back(op);
  }
  if (introduced.empty()) return;
  std::map<std::string, std::vector<std::string>> runtimes;
  for (const BuiltInProfile& profile : BuiltInProfiles()) {
    const Target target = LoadTarget(std::string(profile.name));
    for (const std::string& op : introduced) {
      if (!target.Has(op)) runtimes[op].push_back(target.name);
    }
  }
  // Operators that the same runtimes lack share a line.
  std::map<std::string, std::vector<std::string>> operators;
  for (const auto& [op, names] : runtimes) operators[absl::StrJoin(names, ", ")].push_back(op);
  for (const auto& [names, ops] : operators) {
    report.notes.push_back(absl::StrCat("New in the model, and missing from ", names, ": ",
                                        absl::StrJoin(ops, ", "), ". For those, pass --target."));
  }
}

}  // namespace

TargetRefusal::TargetRefusal(const std::string& target, std::vector<Finding> left)
    : Error(absl::StatusCode::kFailedPrecondition, Listed(target, left)),
      findings(std::move(left)) {}

Targeting::Targeting(Model& model, const Options& options)
    : model_(&model),
      is_asked_to_be_static_(options.make_static || !options.max_rows.empty() ||
                             options.random_inputs) {
  if (!options.target.empty()) target_ = LoadTarget(options.target);
  if (target_ && target_->check_only) Fail("the target %s is only for check", target_->name);
  if (is_asked_to_be_static_ && !options.make_static && !(target_ && target_->NeedsStaticModel())) {
    Fail("%s needs --static", options.random_inputs ? "--random-inputs" : "--max-rows");
  }
  Enter(Stage::kSimplifying);
}

bool Targeting::MakesStatic() const {
  return is_asked_to_be_static_ || (target_ && NeedsLowering(*model_, *target_));
}

void Targeting::Enter(Stage stage) {
  if (!target_) return;
  model_->target = &(in_force_ = *target_);
  if (stage == Stage::kLegalizing) return;
  in_force_.avoids.clear();
  for (auto& [op, limits] : in_force_.limits) {
    limits.broadcasts = limits.negative_indices = limits.scalar_indices = true;
    if (stage == Stage::kBeforeLowering) limits.constant_inputs.clear();
  }
  if (stage != Stage::kBeforeLowering) return;
  for (const char* op : {"Compress", "NonMaxSuppression", "NonZero", "Range", "Unique"}) {
    in_force_.lacks.erase(op);
    in_force_.limits.erase(op);
    if (in_force_.operators) in_force_.operators->insert(op);
  }
}

void Targeting::Finish(Report& report) const {
  if (!target_) return NoteWhoLacksNewOperators(report);
  report.target = target_->name;
  report.findings = Check(*model_, *target_);
  std::vector<Finding> fatal;
  for (Finding& finding : report.findings) {
    if (finding.remedy.empty()) finding.remedy = kLastRemedy;
    if (finding.is_silent || !target_->falls_back) fatal.push_back(finding);
  }
  if (!fatal.empty()) throw TargetRefusal(target_->name, std::move(fatal));
}

std::vector<Finding> CheckAndAdvise(Model& model, const Options& options) {
  if (options.target.empty()) Fail("check needs a target");
  const Target target = LoadTarget(options.target);
  EditInterface(model, options);
  InferModel(model);
  std::vector<Finding> findings = Check(model, target);

  std::vector<Finding> left;
  std::string cure = absl::StrCat("optimize with --target ", options.target);
  try {
    if (target.check_only) {
      left = findings;
    } else if (!findings.empty()) {
      left = RunPipeline(model, {.target = options.target}).findings;
    }
  } catch (const TargetRefusal& refusal) {
    left = refusal.findings;
  } catch (const Error& error) {
    if (error.code() != absl::StatusCode::kFailedPrecondition) throw;
    cure += ", which says what else it needs";
  }
  std::set<std::pair<std::string, std::string>> incurable;
  for (const Finding& finding : left) incurable.emplace(finding.op, finding.reason);
  for (Finding& finding : findings) {
    if (incurable.contains({finding.op, finding.reason})) {
      if (finding.remedy.empty()) finding.remedy = kLastRemedy;
    } else if (finding.remedy.empty() || !finding.op.empty()) {
      finding.remedy = cure;
    }
  }
  return findings;
}

}  // namespace onnxfold
