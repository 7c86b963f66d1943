// What a zoo run prints: a line for each model, a progress bar on a terminal, and a summary.
#pragma once

#include <chrono>
#include <string>

#include "tools/zoo/report.h"

namespace onnxfold::zoo {

class Console {
 public:
  // If `is_quiet`, only what fails is shown.
  explicit Console(bool is_quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { HideProgress(); }

  void ShowProgress(size_t done, size_t total);
  void Show(const Row& row);
  void ShowSummary(const ZooReport& report);

 private:
  void HideProgress();

  bool is_quiet_;
  bool has_bar_;
  std::string bar_;  // As it stands on the terminal.
  int failed_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace onnxfold::zoo
