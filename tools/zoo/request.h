// What is asked of one model: the zoo's settings, fitted to it.
#pragma once

#include <string>

#include "tools/verify/verify.h"
#include "tools/zoo/entry.h"

namespace onnxfold::zoo {

struct Request {
  std::filesystem::path model;
  Options options;
  VerifyOptions verify;
};

// Of the `shared` pins and tolerances, those for dims, inputs and outputs that the model lacks are
// dropped. Fails if the model cannot be read.
Request RequestFor(const Entry& entry, const Settings& shared, VerifyOptions verify);

// Pins the inputs to their shapes in the first data set that fits. Returns whether any was open.
bool PinToData(Request& request);

// The command line that does the same.
std::string CommandFor(const Request& request);

}  // namespace onnxfold::zoo
