#include "tools/cli/options.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace onnxfold::cli {
namespace {

// An option of the form NAME<separator>VALUE, which may be repeated. The name may hold the
// separator, and `parse` returns false on a bad value.
template <typename Value>
void AddNamed(CLI::App& app, const std::string& flag, const std::string& form, char separator,
              std::map<std::string, Value>& into, bool (*parse)(std::string_view, Value&),
              const std::string& help) {
  const auto add = [=, &into](const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) {
      const size_t split = argument.rfind(separator);
      Value value{};
      if (split == std::string::npos || split == 0 || !parse(argument.substr(split + 1), value)) {
        throw CLI::ValidationError(flag,
                                   absl::StrCat("expected ", form, ", not \"", argument, "\""));
      }
      const std::string name = argument.substr(0, split);
      if (into.try_emplace(name, value).first->second != value) {
        throw CLI::ValidationError(flag, "\"" + name + "\" is given twice");
      }
    }
  };
  app.add_option_function<std::vector<std::string>>(flag, add, help)
      ->type_name(form)
      ->allow_extra_args(false);
}

bool ParseSize(std::string_view text, int64_t& size) {
  return absl::SimpleAtoi(text, &size) && size >= 0;
}

// Also 1x3x224x224 and [1, 3, 224, 224], as other tools print shapes.
bool ParseShape(std::string_view text, std::vector<int64_t>& shape) {
  text = absl::StripAsciiWhitespace(text);
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  if (text.empty()) return true;
  for (const std::string_view size : absl::StrSplit(text, absl::ByAnyChar(",x"))) {
    if (!ParseSize(size, shape.emplace_back())) return false;
  }
  return true;
}

// An option that takes a list with commas between, and may be repeated.
void AddList(CLI::App& app, const std::string& flag, const std::string& form,
             std::vector<std::string>& into, const std::string& help) {
  app.add_option(flag, into, help)->type_name(form)->delimiter(',')->allow_extra_args(false);
}

}  // namespace

void AddReadingOptions(CLI::App& app, Options& options) {
  AddNamed(app, "--input-shape", "NAME:1,3,224,224", ':', options.input_shapes, ParseShape,
           "Pin the shape of an input");
  AddNamed(app, "--dim", "NAME=N", '=', options.dims, ParseSize,
           "Pin a named dimension everywhere");
  AddList(app, "--inputs", "VALUE,...", options.inputs,
          "Cut the graph so that these values are inputs");
  AddList(app, "--outputs", "VALUE,...", options.outputs,
          "Cut the graph so that these values are the outputs");
  app.add_flag("--fold-initializers", options.fold_initializers,
               "Make constants of the initializers that are also inputs");
  app.add_flag("--keep-functions", options.keep_functions, "Do not inline local functions");
}

void AddOptimizingOptions(CLI::App& app, Options& options) {
  AddReadingOptions(app, options);
  app.add_option("--target", options.target,
                 "Use only what this runtime gets right: a name, or a JSON profile")
      ->type_name("T");
  app.add_flag("--static", options.make_static,
               "Leave no data-dependent shape: pad, count and mask");
  AddNamed(app, "--max-rows", "VALUE=N", '=', options.max_rows, ParseSize,
           "With --static, bound the data-dependent extent of a value, or of a glob of values");
  app.add_flag("--random-inputs", options.random_inputs,
               "With --static, make what each random operator draws an input");
  app.add_option("--opset", options.opset, "Raise the opset to at least N first")->type_name("N");
  AddList(app, "--keep", "VALUE,...", options.keep,
          "Keep these values in the graph, under their names");
  AddList(app, "--skip", "RULE,...", options.skip, "Do not run these rules; globs match");
  AddList(app, "--only", "RULE,...", options.only, "Run no other rules; globs match");
  app.add_flag("--explain", options.explain,
               "List each rewrite, and each near miss with its reason");
}

}  // namespace onnxfold::cli
