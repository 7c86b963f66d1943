// How Options::target bears on one run of the pipeline.
#pragma once

#include <optional>
#include <vector>

#include "onnxfold/ir/error.h"
#include "onnxfold/ir/model.h"
#include "onnxfold/options.h"
#include "onnxfold/report.h"
#include "onnxfold/target.h"

namespace onnxfold {

// The finished model is still not one that the target runs, and gets right.
struct TargetRefusal : Error {
  TargetRefusal(const std::string& target, std::vector<Finding> left);

  std::vector<Finding> findings;
};

// Sets Model::target for as long as it lives.
class Targeting {
 public:
  Targeting(Model& model, const Options& options);
  Targeting(const Targeting&) = delete;
  Targeting& operator=(const Targeting&) = delete;
  ~Targeting() { model_->target = nullptr; }

  bool has_target() const { return target_.has_value(); }
  // Whether the lowering is to run, for an inferred model.
  bool MakesStatic() const;

  // Rules are held only to what no later stage mends, so that they find as much to do as they can.
  enum class Stage : uint8_t { kBeforeLowering, kSimplifying, kLegalizing };
  void Enter(Stage stage);

  // Throws TargetRefusal. Without a target, notes the runtimes that lack what we have introduced.
  void Finish(Report& report) const;

 private:
  Model* model_;
  bool is_asked_to_be_static_;
  std::optional<Target> target_;
  Target in_force_;
};

// With the remedy of each finding, which it learns by optimizing the model.
std::vector<Finding> CheckAndAdvise(Model& model, const Options& options);

}  // namespace onnxfold
