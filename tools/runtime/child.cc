#include "tools/runtime/child.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "onnxfold/ir/error.h"
#include "onnxfold/ir/file.h"

namespace onnxfold {
namespace {

// A crash is an expected result, and the parent's handlers and output are not the child's.
void Detach() {
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGTERM}) {
    std::signal(number, SIG_DFL);
  }
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

}  // namespace

void Channel::Send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) throw Broken();
    if (count > 0) bytes.remove_prefix(count);
  }
}

void Channel::Receive(std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t count = read(socket_, into.data(), into.size());
    if (count == 0 || (count < 0 && errno != EINTR)) throw Broken();
    if (count > 0) into = into.subspan(count);
  }
}

bool Channel::AwaitAnswer(absl::Duration wait) const {
  pollfd request{.fd = socket_, .events = POLLIN};
  return poll(&request, 1, static_cast<int>(absl::ToInt64Milliseconds(wait))) > 0;
}

void Channel::AwaitHangUp() const {
  pollfd request{.fd = socket_, .events = POLLHUP};
  while (poll(&request, 1, -1) < 0) {
  }
}

Child::Child(absl::FunctionRef<void(Channel&)> body) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    Fail("cannot start a process: %s", LastSystemError());
  }
  id_ = fork();
  if (id_ == 0) {
    close(sockets[0]);
    Detach();
    Channel channel(sockets[1]);
    try {
      body(channel);
    } catch (...) {  // Nothing may unwind into the parent's code.
      _exit(1);
    }
    _exit(0);
  }
  const std::string error = LastSystemError();
  close(sockets[1]);
  if (id_ < 0) {
    close(sockets[0]);
    Fail("cannot start a process: %s", error);
  }
  channel_ = Channel(sockets[0]);
}

Child::~Child() {
  if (id_ > 0) End();
}

absl::Duration Child::CpuTime() const {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(id_, &clock) == 0) clock_gettime(clock, &time);
  return absl::DurationFromTimespec(time);
}

std::string Child::End() {
  kill(id_, SIGKILL);
  int status = 0;
  while (waitpid(id_, &status, 0) < 0 && errno == EINTR) {
  }
  id_ = -1;
  close(channel_.socket());
  if (WIFSIGNALED(status)) return strsignal(WTERMSIG(status));
  return absl::StrCat("exit status ", WEXITSTATUS(status));
}

}  // namespace onnxfold
