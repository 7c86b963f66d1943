#pragma once

#include <cstdint>
#include <string_view>

#include "io/save.h"
#include "onnxfold/options.h"
#include "rewrite/pass_manager.h"

namespace onnxfold {

// Calls Options::progress, and fails with kCancelled when that says so.
class ProgressMeter : public Observer {
 public:
  explicit ProgressMeter(const Options& options, int node_count = 0)
      : options_(&options), node_count_(node_count) {}

  void Enter(std::string_view stage) { Show(stage, 0); }
  // `part` is from 0 to 1.
  void Show(std::string_view stage, double part);

  void BeforePass(std::string_view name) override;
  void OnVisit(const Node& node) override;

 private:
  const Options* options_;
  int node_count_;
  int64_t visits_ = 0;
  Progress shown_;
};

// Enters the last stage.
SaveOptions StartSaving(const Options& options);

}  // namespace onnxfold
