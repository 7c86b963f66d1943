// What the consumers of an input say about the values that it should have.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "onnxfold/ir/model.h"

namespace onnxfold::verify {

struct Domain {
  // scale * x + offset is an index into so many rows.
  struct Limit {
    Dim rows;
    double scale = 1;
    double offset = 0;
    const Value* table = nullptr;  // The constant whose first axis it indexes, if so.
  };

  std::vector<Limit> limits;
  double least = -std::numeric_limits<double>::infinity();
  std::vector<double> markers;     // What it is tested for equality with, such as an ignored label.
  std::vector<double> thresholds;  // What it is compared with.
  std::vector<std::string> words;
  std::optional<std::pair<double, double>> quantized;  // The range beyond which it saturates.
  bool is_mask = false;
  bool is_whole = false;  // It is cast to an integer.
  // It can make a tensor as large, or a loop as long, as it likes.
  bool is_size = false;
  bool ends_a_loop = false;  // As a tolerance does, or never does if it is negative.
};

// One for each position along the last axis if that is short, since those often mean different
// things, and otherwise one for all.
std::vector<Domain> DomainsOf(const Value& input);

}  // namespace onnxfold::verify
