#include "tools/zoo/supervisor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <iostream>

#include "absl/strings/numbers.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/file.h"

namespace onnxfold::zoo {
namespace {

constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
constexpr std::chrono::milliseconds kPollInterval(50);
constexpr std::chrono::seconds kLongestDeath(10);

sigset_t ChildSignal() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGCHLD);
  return set;
}

// A limit on address space would count what a runtime merely reserves, and would show as an error
// of that runtime. So resident memory is measured from outside.
int64_t ResidentBytesOfGroup(pid_t group) {
  int64_t pages = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    pid_t pid = 0;
    if (!absl::SimpleAtoi(entry.path().filename().string(), &pid) || getpgid(pid) != group)
      continue;
    int64_t size = 0;
    int64_t resident = 0;
    int64_t shared = 0;  // Such as libraries, which would count once for each process.
    std::ifstream(entry.path() / "statm") >> size >> resident >> shared;
    pages += resident - shared;
  }
  return pages * sysconf(_SC_PAGESIZE);
}

// Without reaping it, so that the id of its group cannot be given to another.
bool HasExited(pid_t pid) {
  siginfo_t info{};
  return waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid == pid;
}

[[noreturn]] void RunChild(const std::filesystem::path& log,
                           absl::FunctionRef<void()> work) noexcept {
  setpgid(0, 0);
  // If the parent is killed outright, the whole group follows.
  signal(SIGHUP, [](int /*signal*/) { kill(0, SIGKILL); });
  prctl(PR_SET_PDEATHSIG, SIGHUP);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  work();
  _exit(EXIT_SUCCESS);  // The objects on the stack are the parent's to clean up.
}

}  // namespace

HeldSignals::HeldSignals() {
  sigset_t blocked = ChildSignal();
  sigemptyset(&held_);
  for (const int signal : kEndingSignals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // As under nohup.
    sigaddset(&held_, signal);
    sigaddset(&blocked, signal);
  }
  sigprocmask(SIG_BLOCK, &blocked, &old_mask_);
}

void HeldSignals::Release() const { sigprocmask(SIG_SETMASK, &old_mask_, nullptr); }

void HeldSignals::Sleep(std::chrono::nanoseconds time) const {
  const sigset_t child = ChildSignal();
  const timespec timeout = {.tv_sec = 0, .tv_nsec = time.count()};
  sigtimedwait(&child, nullptr, &timeout);
  sigset_t pending;
  sigpending(&pending);
  sigandset(&pending, &pending, &held_);
  if (sigisemptyset(&pending) == 0) throw Error(absl::StatusCode::kCancelled, "interrupted");
}

Supervisor::Supervisor(const HeldSignals& signals) : signals_(signals) {
  signal(SIGCHLD, SIG_DFL);  // If it is ignored, there is no status to wait for.
}

Supervisor::~Supervisor() {
  for (const Child& child : children_) End(child);
}

double Supervisor::Child::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Supervisor::Start(size_t id, Limits limits, const std::filesystem::path& log,
                       absl::FunctionRef<void()> work) {
  std::cout.flush();
  std::array<int, 2> lifeline{};
  const pid_t pid = pipe2(lifeline.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (pid < 0) Fail("cannot start a process: %s", LastSystemError());
  if (pid == 0) {
    signals_.Release();
    RunChild(log, work);
  }
  setpgid(pid, pid);  // On both sides, since either may run first.
  close(lifeline[1]);
  children_.push_back({id, pid, lifeline[0], limits, std::chrono::steady_clock::now()});
}

Supervisor::Ending Supervisor::End(const Child& child) {
  const bool has_exited = HasExited(child.pid);
  Ending ending{.id = child.id, .seconds = child.seconds()};
  kill(-child.pid, SIGKILL);
  rusage usage{};
  wait4(child.pid, &ending.wait_status, 0, &usage);
  pollfd hang_up{.fd = child.lifeline};
  poll(&hang_up, 1, kLongestDeath / std::chrono::milliseconds(1));
  close(child.lifeline);
  // The kernel's figure has the peaks that fell between two measurements.
  ending.peak_bytes = std::max(child.peak_bytes, usage.ru_maxrss * 1024);
  if (ending.peak_bytes > child.limits.bytes) {
    ending.cause = Cause::kMemory;
  } else if (!has_exited) {
    ending.cause = Cause::kTime;
  } else if (ending.wait_status != 0) {
    ending.cause = Cause::kCrash;
  }
  return ending;
}

std::vector<Supervisor::Ending> Supervisor::Poll() {
  signals_.Sleep(kPollInterval);
  std::vector<Ending> endings;
  for (auto child = children_.begin(); child != children_.end();) {
    child->peak_bytes = std::max(child->peak_bytes, ResidentBytesOfGroup(child->pid));
    if (HasExited(child->pid) || child->seconds() > child->limits.seconds ||
        child->peak_bytes > child->limits.bytes) {
      endings.push_back(End(*child));
      child = children_.erase(child);
    } else {
      ++child;
    }
  }
  return endings;
}

}  // namespace onnxfold::zoo
