#include "tools/zoo/console.h"

#include <unistd.h>

#include <array>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/text/display.h"

namespace onnxfold::zoo {
namespace {

using enum Row::Status;

// No line starts with a name, since CI systems take commands from the start of a line.
void ShowLine(std::string_view label, std::string_view text) {
  std::cout << absl::StrFormat("%-8s  %s\n", label, Printable(text)) << std::flush;
}

void ShowDetail(std::string_view text) { ShowLine("", absl::StrCat("| ", text)); }

std::string Figures(const Row& row) {
  int64_t before = 0;
  for (const nlohmann::json& count : row.report.at("before").at("ops"))
    before += count.get<int64_t>();
  return absl::StrFormat("%d → %d nodes, %s, %.2f s", before, row.result->nodes,
                         Scaled(row.result->bytes, "B"), row.seconds);
}

}  // namespace

Console::Console(bool is_quiet)
    : is_quiet_(is_quiet), has_bar_(!is_quiet && isatty(STDERR_FILENO) != 0) {}

void Console::ShowProgress(size_t done, size_t total) {
  if (!has_bar_) return;
  constexpr size_t kWidth = 20;
  const size_t full = kWidth * done / total;
  const auto seconds = (std::chrono::steady_clock::now() - start_) / std::chrono::seconds(1);
  const std::string bar = absl::StrFormat(
      "[%s%s] %d/%d%s %d:%02d", std::string(full, '#'), std::string(kWidth - full, '-'), done,
      total, failed_ > 0 ? absl::StrCat(", ", failed_, " failed,") : "", seconds / 60,
      seconds % 60);
  if (bar != std::exchange(bar_, bar)) std::cerr << '\r' << bar << std::flush;
}

void Console::HideProgress() {
  if (bar_.empty()) return;
  std::cerr << '\r' << std::string(bar_.size(), ' ') << '\r' << std::flush;
  bar_.clear();
}

void Console::Show(const Row& row) {
  static constexpr std::array kLabels = {"FAILED", "known", "improved", "passed"};
  const Row::Status status = row.status();
  failed_ += status == kFailed ? 1 : 0;
  if (is_quiet_ && status != kFailed) return;
  HideProgress();
  const std::string text = status == kFailed         ? row.failures[0].message
                           : status == kKnownFailure ? row.known_failure
                           : status == kImproved     ? absl::StrJoin(row.improvements, ", ")
                                                     : Figures(row);
  ShowLine(kLabels.at(static_cast<size_t>(status)), absl::StrCat(row.name, ": ", text));
  if (status != kFailed) return;
  for (const Failure& failure : row.failures) {
    if (&failure != row.failures.data()) ShowDetail(failure.message);
    for (const std::string& detail : failure.details) ShowDetail(detail);
  }
}

void Console::ShowSummary(const ZooReport& report) {
  HideProgress();
  for (const Failure& problem : report.problems) ShowLine("FAILED", problem.message);
  if (is_quiet_) return;
  for (const std::string& note : report.notes) ShowLine("note", note);
  std::cout << (report.passed() ? "\nOK: " : "\nFAILED: ") << report.Summary() << '\n';
}

}  // namespace onnxfold::zoo
