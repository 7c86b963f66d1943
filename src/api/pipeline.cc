#include "api/pipeline.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "api/examples.h"
#include "api/interface.h"
#include "api/open_inputs.h"
#include "api/opset.h"
#include "api/progress.h"
#include "api/rule_selection.h"
#include "api/steps.h"
#include "api/targeting.h"
#include "io/evaluator.h"
#include "ir/outputs.h"
#include "onnxfold/ir/error.h"
#include "passes/rules.h"
#include "passes/static/make_static.h"
#include "passes/strided_slice/strided_slice.h"
#include "rewrite/pass_manager.h"
#include "shape/infer.h"
#include "target/full_nms.h"

namespace onnxfold {
namespace {

NodeEvaluator Adapt(const Evaluator& evaluator, const Model& model, Report& report) {
  if (!evaluator) return {};
  return [&, is_gone =
                 std::make_shared<bool>()](const Node& node) -> std::optional<std::vector<Tensor>> {
    if (*is_gone) return std::nullopt;
    absl::StatusOr<std::vector<Tensor>> results = EvaluateWith(evaluator, model, node);
    if (results.ok()) return *std::move(results);
    if (absl::IsUnavailable(results.status())) {
      *is_gone = true;
      report.notes.push_back(absl::StrCat("Some constants, such as ", node.Describe(),
                                          ", were not folded: ", results.status().message(), "."));
    }
    return std::nullopt;
  };
}

void Advise(Model& model, const Options& options, Report& report) {
  std::ranges::move(NotesOnStridedSlices(model), std::back_inserter(report.notes));
  if (const int count = CountHinderingInitializers(model); count > 0) {
    report.notes.push_back(absl::StrCat("With --fold-initializers, ", count,
                                        " of the inputs that have a default could be folded."));
  }
  if (const auto count = std::ranges::count(model.graph().opaque_initializers, false,
                                            &Graph::OpaqueInitializer::is_sparse)) {
    report.notes.push_back(absl::StrCat(
        "Without external_data_dir, the tensors in external files were not read or folded (", count,
        " in all). The result refers to the same files."));
  }
  if (const auto limit = options.opset > 0 ? RuntimeLimit(model) : std::nullopt) {
    report.notes.push_back(*limit);
  }
}

void Rewrite(Model& model, const Options& options, Targeting& targeting, Steps& steps,
             Report& report) {
  RuleSet rules = SelectRules(AllRules(Adapt(options.evaluator, model, report)), options);
  if (options.emit_strided_slice) KeepRunsOfSlices(rules);
  ProgressMeter progress(options, model.node_count());
  const std::unique_ptr<Observer> examples = NewExampleRecorder(options, report);

  PassManager passes(model, {&steps, &progress, examples.get()});
  RowLimits limits(model, options.max_rows);
  if (targeting.MakesStatic()) targeting.Enter(Targeting::Stage::kBeforeLowering);
  passes.Run("simplify", rules.simplifying);
  targeting.Enter(Targeting::Stage::kSimplifying);
  const bool makes_static = targeting.MakesStatic();
  if (makes_static) {
    progress.Enter("make static");
    const OpenInputs open = PinOpenInputsOnTrial(model);
    targeting.Enter(Targeting::Stage::kBeforeLowering);
    if (!open.obstacles.empty()) passes.Run("simplify", rules.simplifying);
    if (passes.Run("prepare", rules.preparing)) passes.Run("simplify", rules.simplifying);
    targeting.Enter(Targeting::Stage::kSimplifying);
    steps.Take("make-static", [&] { MakeStatic(model, limits, open, report); });
    passes.Run("simplify", rules.simplifying);
    if (options.random_inputs) {
      steps.Take("random-inputs", [&] { MakeRandomValuesInputs(model, report); });
    }
  }
  passes.Run("finish", rules.finishing);
  if (targeting.has_target()) {
    targeting.Enter(Targeting::Stage::kLegalizing);
    // Run together, the two could undo each other beside a node that cannot be mended.
    if (passes.Run("legalize", rules.legalizing) && passes.Run("finish", rules.finishing)) {
      passes.Run("legalize", rules.legalizing);
    }
  }
  if (makes_static && !steps.has_stopped()) {
    DeclareFullNms(model);
    CheckStatic(model);
    NameNodes(model);
    report.cost = CostOf(model);
  }
  steps.Finish(targeting.has_target() ? rules.legalizing : rules.finishing);
}

}  // namespace

Report RunPipeline(Model& model, const Options& options) {
  Targeting targeting(model, options);
  Report report;
  report.before.ops = CountOps(model);
  Steps steps(model, options, report);
  EditInterface(model, options);
  if (options.opset < 0 || options.opset > model.opset) {
    steps.Take("raise-opset", [&] { RaiseOpset(model, options.opset); });
  }
  if (!model.has_training_info) {
    Rewrite(model, options, targeting, steps, report);
    Advise(model, options, report);
  } else if (options.make_static) {
    throw Error(absl::StatusCode::kFailedPrecondition,
                "a model with training_info cannot be made static");
  } else {
    InferModel(model);
    steps.Finish({});
    report.notes.emplace_back("The model has training_info, so its graph was left as it is.");
  }
  report.after.ops = CountOps(model);
  if (!steps.has_stopped()) targeting.Finish(report);
  if (options.emit_strided_slice && !model.has_training_info) {
    EmitStridedSlices(model);
    report.after.ops = CountOps(model);
  }
  return report;
}

}  // namespace onnxfold
