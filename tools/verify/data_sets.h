// The user's inputs, and the one that is saved for the user.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tools/verify/subject.h"

namespace onnxfold::verify {

struct DataSet {
  std::string name;
  NamedData inputs;
  NamedData outputs;  // Those that are stored with it.
};

// Finds the sets at once, and reads each when it is called. A failure names the file. `original`
// must outlive them.
std::vector<std::function<DataSet()>> FindDataSets(const std::vector<std::filesystem::path>& paths,
                                                   const Subject& original);

// Why the model does not take `inputs`. Empty if it does.
std::string Misfit(const NamedData& inputs, const Interface& interface);

// In the layout of a test_data_set_N folder. Overwrites nothing, so it may pick another name.
std::filesystem::path SaveDataSet(const NamedData& inputs, const Interface& interface,
                                  const std::filesystem::path& folder);

// Also of a pipe.
std::string ReadFile(const std::filesystem::path& path);

}  // namespace onnxfold::verify
