#include "io/streaming.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/cleanup/cleanup.h"

namespace onnxfold {
namespace {

// Small enough to stay in a core's cache between being read and being written.
constexpr int64_t kWindow = int64_t{512} * 1024;
constexpr int64_t kBytesWorthAThread = int64_t{4} << 20;
// File systems let one thread at a time write to a file, so more would only wait.
constexpr int64_t kMostThreads = 4;
// Of indivisible tensors above this size, only one at a time is in memory.
constexpr int64_t kLargeTensor = int64_t{8} << 20;

// A range of the output: one indivisible tensor, or what lies within one aligned window.
struct Job {
  int64_t offset = 0;
  int64_t size = 0;
  const Tensor* first = nullptr;
  int64_t skipped = 0;  // The bytes of `first` that earlier jobs have.

  void ReadInto(char* next) const {
    int64_t left = size;
    int64_t start = skipped;
    for (const Tensor* part = first; left > 0; ++part, start = 0) {
      const int64_t length = std::min(left, part->byte_size() - start);
      part->ReadPart(start, {next, static_cast<size_t>(length)});
      next += length;
      left -= length;
    }
  }
};

std::vector<Job> Plan(std::span<const Tensor> parts) {
  std::vector<Job> jobs;
  int64_t offset = 0;
  for (const Tensor& part : parts) {
    const bool is_whole = part.is_indivisible();
    for (int64_t done = 0; done < part.byte_size();) {
      if (is_whole || offset % kWindow == 0 || jobs.back().first->is_indivisible()) {
        jobs.push_back({.offset = offset, .first = &part, .skipped = done});
      }
      const int64_t left = part.byte_size() - done;
      const int64_t length = is_whole ? left : std::min(left, kWindow - offset % kWindow);
      jobs.back().size += length;
      done += length;
      offset += length;
    }
  }
  return jobs;
}

int64_t SizeOf(const std::vector<Job>& jobs) {
  return jobs.empty() ? 0 : jobs.back().offset + jobs.back().size;
}

int64_t ThreadsFor(const std::vector<Job>& jobs) {
  return std::min<int64_t>(
      {SizeOf(jobs) / kBytesWorthAThread, std::thread::hardware_concurrency(), kMostThreads});
}

// The calling thread is one of `threads`. Each lends `run` a buffer of its own.
void RunAll(const std::vector<Job>& jobs, int64_t threads,
            const std::function<void(double)>& progress,
            absl::FunctionRef<void(const Job&, std::string& buffer)> run) {
  std::atomic<size_t> next = 0;
  std::mutex large_tensor;
  const auto work = [&](bool reports) {
    const absl::Cleanup stop_the_others = [&] { next = jobs.size(); };
    std::string buffer;
    for (size_t i = next++; i < jobs.size(); i = next++) {
      if (reports) progress(static_cast<double>(i) / static_cast<double>(jobs.size()));
      std::unique_lock turn(large_tensor, std::defer_lock);
      if (jobs[i].size > kLargeTensor) turn.lock();
      run(jobs[i], buffer);
    }
  };
  std::vector<std::future<void>> helpers;
  for (int64_t i = 1; i < threads; ++i) helpers.push_back(std::async(work, false));
  work(progress != nullptr);
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace

Tensor Verbatim(std::string bytes) {
  Ints dims = {std::ssize(bytes)};
  return Tensor::FromBytes(DType::kUint8, std::move(dims), std::move(bytes));
}

void StreamTo(OutputFile& file, std::span<const Tensor> parts,
              const std::function<void(double)>& progress) {
  const std::vector<Job> jobs = Plan(parts);
  file.Reserve(SizeOf(jobs));
  const auto write = [&](const Job& job, std::string& buffer) {
    if (job.first->is_indivisible()) return file.WriteAt(job.offset, *job.first->ReadBytes());
    buffer.resize(job.size);
    job.ReadInto(buffer.data());
    file.WriteAt(job.offset, buffer);
  };
  RunAll(jobs, file.is_stream() ? 1 : ThreadsFor(jobs), progress, write);
}

void StreamTo(char* memory, std::span<const Tensor> parts,
              const std::function<void(double)>& progress) {
  const std::vector<Job> jobs = Plan(parts);
  RunAll(jobs, ThreadsFor(jobs), progress,
         [&](const Job& job, std::string& /*buffer*/) { job.ReadInto(memory + job.offset); });
}

}  // namespace onnxfold
