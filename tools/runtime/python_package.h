#pragma once

#include <filesystem>

namespace onnxfold {

// The shared library of the onnxruntime package, if pip has installed that beside this program.
// Otherwise empty.
std::filesystem::path LibraryOfPythonPackage();

}  // namespace onnxfold
