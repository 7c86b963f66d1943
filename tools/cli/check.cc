#include <iostream>

#include "onnxfold/json.h"
#include "onnxfold/onnxfold.h"
#include "tools/cli/command.h"
#include "tools/cli/options.h"
#include "tools/cli/text.h"

namespace onnxfold::cli {
namespace {

struct Arguments {
  std::filesystem::path model;
  std::filesystem::path json;
  Options options;
};

ExitStatus Run(const Arguments& arguments) {
  ReportFile json(arguments.json, {arguments.model}, {arguments.options.target});
  const std::vector<Finding> findings = ValueOrThrow(CheckFile(arguments.model, arguments.options));
  if (json.is_wanted()) json.Write(ToJson(findings));
  std::cout << ToText(findings);
  return findings.empty() ? kDone : kFallsShort;
}

}  // namespace

Action DeclareCheck(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("MODEL", arguments->model, "The model to read")->required()->type_name("FILE");
  app.add_option("--target", arguments->options.target, "A runtime's name, or a JSON profile")
      ->required()
      ->type_name("T");
  AddReadingOptions(app, arguments->options);
  app.add_option("--json", arguments->json, "Also write the findings as JSON")->type_name("FILE");
  return [arguments] { return Run(*arguments); };
}

}  // namespace onnxfold::cli
