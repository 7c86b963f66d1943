// Runs work in processes of its own, so that a crash, a hang or a leak costs only that work.
#pragma once

#include <signal.h>
#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "absl/functional/function_ref.h"

namespace onnxfold::zoo {

// Holds back Ctrl-C and its kin until it is destroyed. So whatever is declared after it cleans up
// first, and the program still ends by that signal.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { Release(); }

  // Returns early when a child ends. Throws once a signal is waiting.
  void Sleep(std::chrono::nanoseconds time) const;
  void Release() const;

 private:
  sigset_t held_{};
  sigset_t old_mask_{};
};

struct Limits {
  double seconds = 0;
  int64_t bytes = 0;  // Resident, over the process and those that it starts.
};

class Supervisor {
 public:
  enum class Cause : uint8_t { kDone, kCrash, kTime, kMemory };
  struct Ending {
    size_t id = 0;
    Cause cause = Cause::kDone;
    int wait_status = 0;
    double seconds = 0;
    int64_t peak_bytes = 0;
  };

  explicit Supervisor(const HeldSignals& signals);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

  // Forks, so the caller must have no other thread. What `work` prints goes to `log`.
  void Start(size_t id, Limits limits, const std::filesystem::path& log,
             absl::FunctionRef<void()> work);
  size_t running() const { return children_.size(); }
  // Waits a moment. Nothing is left of the processes that it returns, or of those they started.
  std::vector<Ending> Poll();

 private:
  struct Child {
    size_t id;
    pid_t pid;     // Also of its process group.
    int lifeline;  // A pipe that breaks once the child and all its forks are gone.
    Limits limits;
    std::chrono::steady_clock::time_point start;
    int64_t peak_bytes = 0;

    double seconds() const;
  };

  static Ending End(const Child& child);

  const HeldSignals& signals_;
  std::vector<Child> children_;
};

}  // namespace onnxfold::zoo
