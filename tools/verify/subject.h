#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/verify/compare.h"
#include "tools/verify/draws.h"
#include "tools/verify/lab.h"
#include "tools/verify/metadata.h"

namespace onnxfold::verify {

// The inputs and outputs of a model, without the counts of a static one.
struct Interface {
  struct Port {
    std::string name;
    Declaration declaration;
    bool is_optional = false;
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;

  // Null if there is none.
  const Port* Input(std::string_view name) const;
  const Port* Output(std::string_view name) const;
};

// What one run gave.
struct Results {
  Leaves leaves;  // Without padding.
  bool has_overflowed = false;
  std::string broken_promise;  // Of a static result, such as padding that is not zero.
};

// One of the two models, with its session. The runtime gets the file itself wherever it can, so
// that a fault in reading it cannot hide in both models.
class Subject {
 public:
  // `options` pin and cut it. So do the pins that `result` was made with, unless that is null.
  Subject(Lab& lab, std::filesystem::path file, const Options& options, const Subject* result);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;
  ~Subject();

  // Inferred, with its draws as its last inputs.
  const Model& model() const { return *model_; }
  Model& model() { return *model_; }
  // The same once more, to be instrumented.
  std::unique_ptr<Model> Copy() const;

  const Interface& interface() const { return interface_; }
  const Interface& interface_in_file() const { return interface_in_file_; }
  Draws& draws() { return draws_; }
  const Draws& draws() const { return draws_; }
  Worker& worker() { return *worker_; }

  // Those of `inputs` that it takes, and its draws.
  NamedData Feed(const NamedData& inputs, uint64_t seed) const;
  absl::StatusOr<Results> Read(absl::StatusOr<NamedData> outputs) const;

 private:
  void AdoptPins(const Subject& result);
  void Edit(Model& model) const;

  Lab* lab_;
  std::filesystem::path file_;
  std::filesystem::path edited_file_;
  Options options_;
  std::map<std::string, std::map<int, int64_t>> pins_;  // By input and axis.
  std::unique_ptr<Model> model_;
  Interface interface_in_file_;
  Interface interface_;
  Metadata metadata_;
  Draws draws_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace onnxfold::verify
