#include "tools/runtime/worker.h"

#include <unistd.h>

#include <bit>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/time/clock.h"
#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

using Word = std::array<char, sizeof(int64_t)>;

// Not protobuf, which would copy each tensor twice and stop at 2 GB.
class Wire {
 public:
  explicit Wire(const Channel& channel) : channel_(&channel) {}

  void Put(int64_t number) const {
    const auto word = std::bit_cast<Word>(number);
    channel_->Send({word.data(), word.size()});
  }

  void Put(std::string_view bytes) const {
    Put(std::ssize(bytes));
    channel_->Send(bytes);
  }

  void Put(const NamedData& data) const {
    Put(std::ssize(data));
    for (const auto& [name, datum] : data) {
      Put(name);
      PutDatum(datum);
    }
  }

  int64_t Number() const {
    Word word{};
    channel_->Receive(word);
    return std::bit_cast<int64_t>(word);
  }

  std::string Bytes() const {
    std::string bytes(Number(), '\0');
    channel_->Receive(bytes);
    return bytes;
  }

  NamedData Data() const {
    NamedData data;
    for (int64_t left = Number(); left > 0; --left) {
      Datum& datum = data[Bytes()];
      datum = GetDatum();
    }
    return data;
  }

 private:
  void PutDatum(const Datum& datum) const {
    Put(static_cast<int64_t>(datum.kind));
    Put(std::ssize(datum.items));
    for (const Datum& item : datum.items) PutDatum(item);
    if (datum.kind != Datum::Kind::kTensor) return;
    const Tensor& tensor = datum.tensor;
    Put(static_cast<int64_t>(tensor.type()));
    Put(tensor.rank());
    for (const int64_t dim : tensor.dims()) Put(dim);
    if (tensor.type() != DType::kString) return Put(*tensor.ReadBytes());
    for (const std::string& text : tensor.strings()) Put(text);
  }

  Datum GetDatum() const {
    Datum datum{.kind = static_cast<Datum::Kind>(Number())};
    for (int64_t left = Number(); left > 0; --left) datum.items.push_back(GetDatum());
    if (datum.kind != Datum::Kind::kTensor) return datum;
    const DType type = DTypeFromNumber(Number());
    Ints dims(Number());
    for (int64_t& dim : dims) dim = Number();
    if (type != DType::kString) return {Tensor::FromBytes(type, dims, Bytes())};
    std::vector<std::string> strings(ElementCount(dims));
    for (std::string& text : strings) text = Bytes();
    return {Tensor::FromStrings(dims, std::move(strings))};
  }

  const Channel* channel_;
};

// Sends a status code, and then the data or a message.
void Answer(const Wire& wire, absl::FunctionRef<NamedData()> work) {
  const auto refuse = [&](absl::StatusCode code, std::string_view message) {
    wire.Put(static_cast<int64_t>(code));
    wire.Put(absl::StripAsciiWhitespace(message));
  };
  try {
    const NamedData data = work();
    wire.Put(static_cast<int64_t>(absl::StatusCode::kOk));
    wire.Put(data);
  } catch (const Error& error) {
    refuse(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    refuse(absl::StatusCode::kResourceExhausted, "out of memory");
  }
}

void Serve(const Channel& channel, const std::function<Session()>& load) {
  // A run that never ends must not outlive a parent that is killed.
  std::thread([&] {
    channel.AwaitHangUp();
    _exit(1);
  }).detach();
  const Wire wire(channel);
  Session session;
  Answer(wire, [&] {
    session = load();
    return NamedData();
  });
  while (true) {
    const NamedData inputs = wire.Data();
    Answer(wire, [&] { return session(inputs); });
  }
}

}  // namespace

Worker::Worker(std::function<Session()> load) : load_(std::move(load)) { Fork(); }

void Worker::Fork() {
  loaded_.reset();
  child_.emplace([&](const Channel& channel) { Serve(channel, load_); });
}

absl::Status Worker::AwaitLoad() {
  if (!loaded_) loaded_ = Receive(absl::InfiniteDuration()).status();
  return *loaded_;
}

void Worker::Start(const NamedData& inputs) {
  if (!child_) Fork();
  if (!AwaitLoad().ok()) return;
  started_ = absl::Now();
  cpu_time_at_start_ = child_->CpuTime();
  try {
    Wire(child_->channel()).Put(inputs);
  } catch (const Channel::Broken&) {  // NOLINT(bugprone-empty-catch): Finish finds out why.
  }
}

absl::StatusOr<NamedData> Worker::Finish(absl::Duration limit) {
  if (!loaded_->ok()) return *loaded_;
  return Receive(limit);
}

bool Worker::AwaitAnswer(absl::Duration limit) {
  // A run that waits for something uses no processor time.
  const absl::Time deadline = started_ + 20 * limit + absl::Seconds(30);
  while (true) {
    const bool has_answered = child_->channel().AwaitAnswer(absl::Milliseconds(50));
    time_ = child_->CpuTime() - cpu_time_at_start_;
    if (has_answered) return true;
    if (time_ > limit || absl::Now() > deadline) return false;
  }
}

absl::StatusOr<NamedData> Worker::Receive(absl::Duration limit) {
  if (!AwaitAnswer(limit)) {
    child_.reset();
    return absl::DeadlineExceededError(
        absl::StrFormat("it did not finish in %.3g s", absl::ToDoubleSeconds(limit)));
  }
  try {
    const Wire wire(child_->channel());
    const auto code = static_cast<absl::StatusCode>(wire.Number());
    if (code != absl::StatusCode::kOk) return absl::Status(code, wire.Bytes());
    return wire.Data();
  } catch (const Channel::Broken&) {
    const std::string end = child_->End();
    child_.reset();
    return absl::AbortedError("ONNX Runtime crashed: " + end);
  }
}

}  // namespace onnxfold
