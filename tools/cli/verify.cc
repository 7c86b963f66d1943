#include "tools/cli/verify.h"

#include <iostream>

#include "absl/strings/numbers.h"
#include "api/json.h"
#include "tools/cli/command.h"
#include "tools/cli/options.h"
#include "tools/cli/text.h"
#include "tools/html/page.h"
#include "tools/verify/json.h"

namespace onnxfold::cli {
namespace {

struct Arguments {
  std::filesystem::path original;
  std::filesystem::path result;
  std::filesystem::path json;
  std::filesystem::path html;
  Options options;
  VerifyOptions verify;
  bool is_quiet = false;
};

CLI::Option* AddTolerance(CLI::App& app, const std::string& flag,
                          std::map<std::string, double>& into, const std::string& help) {
  const auto read = [flag, &into](const std::vector<std::string>& arguments) {
    for (const std::string& argument : arguments) {
      const size_t split = argument.rfind('=');
      double& tolerance = into[split == std::string::npos ? "*" : argument.substr(0, split)];
      if (!absl::SimpleAtod(argument.substr(split + 1), &tolerance)) {
        throw CLI::ValidationError(flag, "expected X or OUTPUT=X, not \"" + argument + "\"");
      }
    }
  };
  return app.add_option_function<std::vector<std::string>>(flag, read, help)
      ->type_name("[OUTPUT=]X")
      ->allow_extra_args(false);
}

ExitStatus Run(const Arguments& arguments) {
  ReportFile json(arguments.json, {arguments.original, arguments.result}, arguments.verify.data);
  ReportFile page(arguments.html, {arguments.original, arguments.result}, arguments.verify.data);
  const Verification verification = ValueOrThrow(
      Verify(arguments.original, arguments.result, arguments.verify, arguments.options));
  const nlohmann::json object = {{"verification", verification}};
  json.Write(Dump(object));
  if (page.is_wanted()) page.Write(html::ReportPage(object, arguments.original, arguments.result));
  if (!arguments.is_quiet) std::cout << ToText(verification);
  return Conclude(verification);
}

}  // namespace

std::vector<CLI::Option*> AddVerifyOptions(CLI::App& app, VerifyOptions& options) {
  app.add_option("--onnxruntime", options.onnxruntime, "The ONNX Runtime library to use")
      ->type_name("FILE")
      ->check(CLI::ExistingFile.description(""));
  return {
      app.add_option("--data", options.data,
                     "Your inputs: test_data_set_N folders, .npz or .npy files, or their folder")
          ->type_name("PATH")
          ->allow_extra_args(false),
      app.add_option("--trials", options.trials,
                     "How many inputs to generate: by default 8, or none with --data")
          ->type_name("N"),
      app.add_option("--seed", options.seed, "The seed of generated inputs")->type_name("N"),
      AddTolerance(app, "--rtol", options.rtol, "The relative tolerance; globs match outputs"),
      AddTolerance(app, "--atol", options.atol, "The absolute tolerance; globs match outputs"),
      app.add_option("--custom-op-library", options.custom_op_libraries,
                     "A library of your own operators for ONNX Runtime")
          ->type_name("FILE")
          ->allow_extra_args(false),
      app.add_option("--run-timeout", options.run_timeout,
                     "The limit for one run of the original: by default 60")
          ->type_name("SECONDS"),
      app.add_option("--save-input", options.save_input, "Where to save a failing input")
          ->type_name("FOLDER"),
  };
}

ExitStatus Conclude(const Verification& verification) {
  if (verification.passed()) return kDone;
  std::cerr << "onnxfold: " << NameOf(verification.verdict) << ": "
            << Printable(verification.summary) << '\n';
  if (const auto& culprit = verification.culprit) {
    std::cerr << "  Step " << culprit->step << " is at fault: " << Printable(culprit->rule)
              << (culprit->node.empty() ? "" : " at ") << Printable(culprit->node)
              << ". --stop-after " << culprit->step << " reproduces it.\n";
  }
  if (!verification.saved_input.empty()) {
    std::cerr << "  The input is in " << Printable(verification.saved_input) << ", for --data.\n";
  }
  return kFallsShort;
}

Action DeclareVerify(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("A", arguments->original, "The original")->required()->type_name("FILE");
  app.add_option("B", arguments->result, "The model that is to compute the same")
      ->required()
      ->type_name("FILE");
  AddVerifyOptions(app, arguments->verify);
  AddReadingOptions(app, arguments->options);
  app.add_option("--json", arguments->json, "Also write the report as JSON")->type_name("FILE");
  app.add_option("--html", arguments->html, "Also write it as a web page")->type_name("FILE");
  app.add_flag("-q,--quiet", arguments->is_quiet, "Print only a failure");
  return [arguments] { return Run(*arguments); };
}

}  // namespace onnxfold::cli
