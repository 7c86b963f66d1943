#include "io/streaming.h"

#include <gmock/gmock.h>

#include <random>

#include "onnxfold/ir/error.h"

namespace onnxfold {
namespace {

// Each call gives other bytes, with a period that no window is a multiple of.
std::string Pattern(int64_t size, std::mt19937& random) {
  std::string bytes(251, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  while (std::ssize(bytes) < size) bytes += bytes;
  return bytes.substr(0, size);
}

Tensor Later(const Tensor& tensor) {
  return Tensor::Deferred(tensor.type(), tensor.dims(), [tensor] { return tensor; });
}

class Streaming : public testing::Test {
 protected:
  // Enough for several threads, with parts that end on, before and after the edges of windows.
  Streaming() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same on every run.
    for (int round = 0; round < 4; ++round) {
      for (const int64_t size : {0, 1 << 20, 1, 0, (1 << 19) - 1, 77, 3'000'001}) {
        const Tensor part = Verbatim(Pattern(size, random));
        parts.push_back(round > 0 && random() % 3 == 0 ? Later(part) : part);
        expected += *part.ReadBytes();
      }
    }
  }

  std::vector<Tensor> parts;
  std::string expected;
};

TEST_F(Streaming, FillsMemoryInOrder) {
  std::string actual(expected.size(), '\0');
  std::vector<double> shares;
  StreamTo(actual.data(), parts, [&](double share) { shares.push_back(share); });
  EXPECT_TRUE(actual == expected);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
}

TEST_F(Streaming, FillsAFileInOrder) {
  const auto path = std::filesystem::path(testing::TempDir()) / std::to_string(getpid());
  OutputFile file(path);
  StreamTo(file, parts, {});
  file.Commit();
  const InputFile written(path);
  std::filesystem::remove(path);
  std::string actual(written.size(), '\0');
  written.Read(0, actual);
  EXPECT_TRUE(actual == expected);
}

TEST_F(Streaming, ReportsAFailureOnAnyThread) {
  std::string memory(expected.size() + 1, '\0');
  for (int position = 0; position < std::ssize(parts); position += 4) {
    std::vector<Tensor> failing = parts;
    failing.insert(failing.begin() + position,
                   Tensor::Deferred(DType::kUint8, {1}, []() -> Tensor { Fail("no space"); }));
    EXPECT_THROW(StreamTo(memory.data(), failing, {}), Error);
  }
}

}  // namespace
}  // namespace onnxfold
