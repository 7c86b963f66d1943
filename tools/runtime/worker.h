#pragma once

#include <functional>
#include <optional>

#include "absl/status/statusor.h"
#include "tools/runtime/child.h"
#include "tools/runtime/onnxruntime.h"

namespace onnxfold {

// A session in a process of its own, since ONNX Runtime crashes on some inputs and never ends on
// others. Such a run gives kAborted or kDeadlineExceeded, and the next gets a new process.
class Worker {
 public:
  // Does not wait for `load`, which is called in the child.
  explicit Worker(std::function<Session()> load);

  absl::Status AwaitLoad();

  // In two steps, so that several workers run at once. The limit is on processor time since Start,
  // so that a busy machine changes no result.
  void Start(const NamedData& inputs);
  absl::StatusOr<NamedData> Finish(absl::Duration limit);
  // The processor time of the last run, once that has finished.
  absl::Duration time() const { return time_; }

 private:
  void Fork();
  bool AwaitAnswer(absl::Duration limit);
  absl::StatusOr<NamedData> Receive(absl::Duration limit);

  std::function<Session()> load_;
  std::optional<Child> child_;
  std::optional<absl::Status> loaded_;
  absl::Time started_;
  absl::Duration cpu_time_at_start_;
  absl::Duration time_;
};

}  // namespace onnxfold
