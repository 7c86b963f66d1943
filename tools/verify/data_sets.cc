#include "tools/verify/data_sets.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "io/model_file.h"
#include "io/output_file.h"
#include "onnxfold/ir/error.h"
#include "tools/verify/numpy.h"
#include "tools/verify/protos.h"

namespace onnxfold::verify {
namespace {

namespace fs = std::filesystem;
using Port = Interface::Port;
using Ports = std::vector<Port>;
using Paths = std::vector<fs::path>;

auto NamingFile(const fs::path& path, auto read) {
  try {
    return read();
  } catch (const Error& error) {
    Fail("%s: %s", path.string(), error.what());
  }
}

// K of a name such as input_K.
std::optional<size_t> NumberAfter(std::string_view prefix, std::string_view name) {
  size_t number = 0;
  if (!absl::ConsumePrefix(&name, prefix) || !absl::SimpleAtoi(name, &number)) return std::nullopt;
  return number;
}

bool HasExtension(const fs::path& path, std::string_view extension) {
  return absl::AsciiStrToLower(path.extension().string()) == extension;
}

// With 2 in front of 10, and without what macOS leaves beside files.
Paths Entries(const fs::path& folder) {
  Paths entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  std::ranges::sort(entries, {},
                    [](const fs::path& path) { return std::pair(path.native().size(), path); });
  return entries;
}

// Files are numbered as the required inputs are, and then as those with a default.
Ports InFileOrder(Ports inputs) {
  std::ranges::stable_partition(inputs, std::logical_not(), &Port::is_optional);
  return inputs;
}

// NumPy makes float64 and int64 unless it is told otherwise.
Datum Converted(const Tensor& tensor, DType type) {
  if (tensor.type() == type || !IsNumeric(tensor.type()) || !IsNumeric(type)) return {tensor};
  try {
    const Tensor converted = Tensor::FromDoubles(type, tensor.dims(), tensor.ToDoubles());
    return {IsFloat(type) || converted.ToDoubles() == tensor.ToDoubles() ? converted : tensor};
  } catch (const Undecidable&) {  // Out of range, which Misfit reports.
    return {tensor};
  }
}

class Reader {
 public:
  explicit Reader(const Subject& original)
      : edited_(&original.interface()),
        in_file_(&original.interface_in_file()),
        numbered_(InFileOrder(in_file_->inputs)) {}

  DataSet ReadFolder(const fs::path& folder) const {
    return {folder.string(), ReadProtos(folder, "input_", numbered_, &Interface::Input),
            ReadProtos(folder, "output_", in_file_->outputs, &Interface::Output)};
  }

  DataSet ReadNpz(const fs::path& path) const {
    const std::string bytes = ReadFile(path);
    return FromArrays(path, NamingFile(path, [&] { return ParseNpz(bytes); }));
  }

  DataSet ReadNpys(const Paths& paths) const {
    std::map<std::string, Tensor> arrays;
    for (const fs::path& path : paths) {
      const std::string bytes = ReadFile(path);
      arrays[path.stem()] = NamingFile(path, [&] { return ParseNpy(bytes); });
    }
    return FromArrays(paths.size() == 1 ? paths[0] : paths[0].parent_path() / "*.npy", arrays);
  }

  // Null unless the model needs just one.
  const Port* OnlyInput() const {
    const bool has_one = std::ranges::count(edited_->inputs, false, &Port::is_optional) == 1;
    return has_one ? &*std::ranges::find(edited_->inputs, false, &Port::is_optional) : nullptr;
  }

 private:
  using Lookup = const Port* (Interface::*)(std::string_view) const;

  const Port* Find(Lookup lookup, std::string_view name) const {
    const Port* port = (edited_->*lookup)(name);
    return port != nullptr ? port : (in_file_->*lookup)(name);
  }

  // Many published files have no name, or a wrong one.
  NamedData ReadProtos(const fs::path& folder, std::string_view prefix, const Ports& numbered,
                       Lookup lookup) const {
    NamedData data;
    for (const fs::path& path : Entries(folder)) {
      const std::optional<size_t> number = NumberAfter(prefix, path.stem().string());
      if (!number || !HasExtension(path, ".pb")) continue;
      const std::string bytes = ReadFile(path);
      const Port* port = Find(lookup, NameInFile(bytes));
      if (port == nullptr || data.contains(port->name)) {
        if (*number >= numbered.size()) Fail("%s: the model has no use for it", path.string());
        port = &numbered[*number];
      }
      data[port->name] = NamingFile(path, [&] { return ParseDatum(bytes, port->declaration); });
    }
    return data;
  }

  // By its name, or as output_N.
  const Port* OutputFor(const std::string& name) const {
    if (const Port* output = Find(&Interface::Output, name)) return output;
    const size_t number = NumberAfter("output_", name).value_or(in_file_->outputs.size());
    return number < in_file_->outputs.size() ? &in_file_->outputs[number] : nullptr;
  }

  DataSet FromArrays(const fs::path& path, const std::map<std::string, Tensor>& arrays) const {
    DataSet set{.name = path.string()};
    for (const auto& [name, tensor] : arrays) {
      const Port* input = Find(&Interface::Input, name);
      for (const char* prefix : {"arr_", "input_"}) {
        const size_t number = NumberAfter(prefix, name).value_or(numbered_.size());
        if (input == nullptr && number < numbered_.size()) input = &numbered_[number];
      }
      if (input == nullptr && arrays.size() == 1) input = OnlyInput();
      if (input != nullptr) {
        set.inputs[input->name] = Converted(tensor, input->declaration.type);
      } else if (const Port* output = OutputFor(name)) {
        set.outputs[output->name] = Converted(tensor, output->declaration.type);
      }
    }
    return set;
  }

  const Interface* edited_;
  const Interface* in_file_;
  Ports numbered_;
};

bool HoldsProtos(const fs::path& folder) {
  return std::ranges::any_of(Entries(folder), [](const fs::path& path) {
    const std::string stem = path.stem();
    return HasExtension(path, ".pb") &&
           (NumberAfter("input_", stem) || NumberAfter("output_", stem));
  });
}

class Finder {
 public:
  explicit Finder(const Subject& original) : reader_(original), interface_(&original.interface()) {}

  // Returns whether `path` held any.
  bool Add(const fs::path& path) {
    if (fs::is_directory(path) && HoldsProtos(path)) {
      sets_.emplace_back([reader = reader_, path] { return reader.ReadFolder(path); });
    } else if (fs::is_directory(path)) {
      return std::ranges::count_if(Entries(path), [&](const fs::path& entry) {
               const bool is_set = entry.filename().string().starts_with("test_data_set");
               return (is_set || !fs::is_directory(entry)) && Add(entry);
             }) > 0;
    } else if (HasExtension(path, ".npz")) {
      sets_.emplace_back([reader = reader_, path] { return reader.ReadNpz(path); });
    } else if (HasExtension(path, ".npy")) {
      arrays_[path.parent_path()].push_back(path);
    } else {
      return false;
    }
    return true;
  }

  // The .npy files of a folder make one set, unless each can be a set of its own.
  std::vector<std::function<DataSet()>> Finish() && {
    for (const auto& [folder, paths] : arrays_) {
      const bool are_named = std::ranges::any_of(paths, [&](const fs::path& path) {
        const std::string stem = path.stem();
        return interface_->Output(stem) != nullptr || NumberAfter("output_", stem).has_value();
      });
      const size_t step = reader_.OnlyInput() != nullptr && !are_named ? 1 : paths.size();
      for (auto at = paths.begin(); at != paths.end(); at += step) {
        sets_.emplace_back(
            [reader = reader_, group = Paths(at, at + step)] { return reader.ReadNpys(group); });
      }
    }
    return std::move(sets_);
  }

 private:
  Reader reader_;
  const Interface* interface_;
  std::vector<std::function<DataSet()>> sets_;
  std::map<fs::path, Paths> arrays_;
};

bool Fits(const Tensor& tensor, const Declaration& declaration) {
  const auto fits = [](const Declaration::Extent& extent, int64_t size) {
    return !std::holds_alternative<int64_t>(extent) || std::get<int64_t>(extent) == size;
  };
  return tensor.type() == declaration.type &&
         (!declaration.dims || std::ranges::equal(*declaration.dims, tensor.dims(), fits));
}

}  // namespace

std::vector<std::function<DataSet()>> FindDataSets(const Paths& paths, const Subject& original) {
  Finder finder(original);
  for (const fs::path& path : paths) {
    if (access(path.c_str(), R_OK) != 0) {
      Fail("cannot read %s: %s", path.string(), LastSystemError());
    }
    if (!finder.Add(path)) {
      Fail("%s has no inputs: --data takes test_data_set_N folders, .npz and .npy", path.string());
    }
  }
  return std::move(finder).Finish();
}

std::string Misfit(const NamedData& inputs, const Interface& interface) {
  for (const Port& port : interface.inputs) {
    const auto found = inputs.find(port.name);
    if (found == inputs.end()) {
      if (!port.is_optional) return absl::StrCat("it has nothing for input \"", port.name, "\"");
    } else if (port.declaration.container_type.empty() &&
               !Fits(found->second.tensor, port.declaration)) {
      return absl::StrCat("\"", port.name, "\" is ", TypeText(found->second.tensor),
                          ", but the model takes ", TypeText(port.declaration));
    }
  }
  return {};
}

fs::path SaveDataSet(const NamedData& inputs, const Interface& interface, const fs::path& folder) {
  const fs::path wish = folder.has_filename() ? folder : folder.parent_path();
  fs::path free = wish;
  for (int n = 1; fs::exists(free) && !(fs::is_directory(free) && fs::is_empty(free)); ++n) {
    free = absl::StrCat(wish.string(), ".", n);
  }
  fs::create_directories(free);
  for (int number = 0; const Port& port : InFileOrder(interface.inputs)) {
    const auto found = inputs.find(port.name);
    if (found == inputs.end()) continue;
    OutputFile file(free / absl::StrCat("input_", number++, ".pb"));
    file.Write(SerializeDatum(found->second, port.name, port.declaration));
    file.Commit();
  }
  return free;
}

std::string ReadFile(const fs::path& path) {
  const std::shared_ptr<const InputFile> file = OpenSeekable(path);
  std::string bytes(file->size(), '\0');
  file->Read(0, bytes);
  return bytes;
}

}  // namespace onnxfold::verify
