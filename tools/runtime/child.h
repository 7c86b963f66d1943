#pragma once

#include <sys/types.h>

#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/time/time.h"

namespace onnxfold {

// One end of the connection between a process and its child.
class Channel {
 public:
  // Thrown when the other side is gone.
  struct Broken {};

  explicit Channel(int socket) : socket_(socket) {}

  void Send(std::string_view bytes) const;
  void Receive(std::span<char> into) const;
  // Whether Receive has something to read or to throw, within this time.
  bool AwaitAnswer(absl::Duration wait) const;
  // Returns once the other side is gone.
  void AwaitHangUp() const;
  int socket() const { return socket_; }

 private:
  int socket_;
};

// A fork of this process, which runs `body` and exits.
class Child {
 public:
  explicit Child(absl::FunctionRef<void(Channel&)> body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  Channel& channel() { return channel_; }
  absl::Duration CpuTime() const;
  // Kills it if it still runs. Returns how it ended, such as "Segmentation fault".
  std::string End();

 private:
  pid_t id_ = -1;
  Channel channel_{-1};
};

}  // namespace onnxfold
