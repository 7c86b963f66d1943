#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "onnxfold/rewrite/rule.h"

namespace onnxfold {

// Timing, counting, explaining and checking are all observers.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void BeforePass(std::string_view /*name*/) {}
  virtual void AfterPass(std::string_view /*name*/) {}
  virtual void OnVisit(const Node& /*node*/) {}
  // Asked of each patch that is ready. Once one says no, it must go on saying so.
  virtual bool AllowsRewrite() { return true; }
  // Called just before the patch is committed.
  virtual void OnRewrite(const Rule& /*rule*/, const Node& /*root*/) {}
  // Around the commit itself and the removal of what it leaves unused.
  virtual void BeforeCommit(const Rule& /*rule*/, const Node& /*root*/, const Patch& /*patch*/) {}
  virtual void AfterCommit() {}
  // Reasons are put into words only if an observer wants them. A refusal may be reported again.
  virtual bool WantsRefusals() const { return false; }
  virtual void OnRefusal(const Rule& /*rule*/, const Node& /*root*/, std::string_view /*why*/) {}
};

// Applies rules until none fires. One worklist drives them together with inference and the removal
// of dead code, in graph order, so the result depends on nothing but the model and the rules.
class PassManager {
 public:
  // Infers the model, and sets the size budget from its constants as they are now.
  PassManager(Model& model, std::vector<Observer*> observers);

  // At each node, earlier rules come first. Returns whether anything changed.
  bool Run(std::string_view name, const Rules& rules);

 private:
  class Worklist;

  Model* model_;
  std::vector<Observer*> observers_;
  int64_t most_constant_bytes_;
};

}  // namespace onnxfold
