#include "tools/cli/command.h"

#include <CLI/CLI.hpp>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "onnxfold/onnxfold.h"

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

void AddSharedOptions(CLI::App& app, Command& command) {
  AddNamed(app, "--input-shape", "NAME:1,3,224,224", ':', command.options.input_shapes, ParseShape,
           "Pin the shape of an input");
  AddNamed(app, "--dim", "NAME=N", '=', command.options.dims, ParseSize,
           "Pin a named dimension everywhere");
  AddList(app, "--inputs", "VALUE,...", command.options.inputs,
          "Cut the graph so that these values are inputs");
  AddList(app, "--outputs", "VALUE,...", command.options.outputs,
          "Cut the graph so that these values are the outputs");
  app.add_flag("--fold-initializers", command.options.fold_initializers,
               "Make constants of the initializers that are also inputs");
  app.add_flag("--keep-functions", command.options.keep_functions, "Do not inline local functions");
  app.add_option("--json", command.json, "Also write the report as JSON")->type_name("FILE");
}

void AddOptimizeOptions(CLI::App& app, Command& command) {
  app.add_option("IN", command.input, "The model to read")->type_name("FILE");
  app.add_option("OUT", command.output, "The model to write; may be IN")->type_name("FILE");
  AddSharedOptions(app, command);
  app.add_flag("--static", command.options.make_static,
               "Leave no data-dependent shape: pad, count and mask");
  AddNamed(app, "--max-rows", "VALUE=N", '=', command.options.max_rows, ParseSize,
           "With --static, bound the data-dependent extent of a value, or of a glob of values");
  app.add_flag("--random-inputs", command.options.random_inputs,
               "With --static, make what each random operator draws an input");
  app.add_option("--opset", command.options.opset, "Raise the opset to at least N first")
      ->type_name("N");
  AddList(app, "--keep", "VALUE,...", command.options.keep,
          "Keep these values in the graph, under their names");
  AddList(app, "--skip", "RULE,...", command.options.skip, "Do not run these rules; globs match");
  AddList(app, "--only", "RULE,...", command.options.only, "Run no other rules; globs match");
  app.add_flag("--explain", command.options.explain,
               "List each rewrite, and each near miss with its reason");
  app.add_flag("-q,--quiet", command.is_quiet, "Print no summary");
}

}  // namespace

std::variant<Command, ExitStatus> ParseCommandLine(int argc, char** argv) {
  Command command;
  CLI::App app("Makes ONNX models smaller, and data-dependent ones static.", "onnxfold");
  app.set_version_flag("--version", std::string("onnxfold ") + Version());
  app.require_subcommand(0, 1);
  app.footer(
      "Exit status: 0 done; 1 the model cannot be made what was asked; 2 bad usage or a bad file.");
  AddOptimizeOptions(app, command);

  CLI::App& inspect = *app.add_subcommand("inspect", "Show ops, shapes, bounds and valid rows");
  inspect.add_option("MODEL", command.input, "The model to read")->required()->type_name("FILE");
  AddSharedOptions(inspect, command);

  CLI::App& rules = *app.add_subcommand("rules", "List the rewrite rules");
  rules.add_flag("--markdown", command.is_markdown, "As a Markdown table");

  try {
    app.parse(argc, argv);
    if (inspect.parsed()) {
      command.kind = Command::Kind::kInspect;
    } else if (rules.parsed()) {
      command.kind = Command::Kind::kRules;
    } else if (command.output.empty()) {
      throw CLI::RequiredError(command.input.empty() ? "IN" : "OUT");
    }
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    std::cerr << "onnxfold: " << error.what() << " (see onnxfold --help)\n";
    return kBadInput;
  }
  return command;
}

}  // namespace onnxfold::cli
