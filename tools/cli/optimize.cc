#include <chrono>
#include <iostream>

#include "api/json.h"
#include "onnxfold/onnxfold.h"
#include "tools/cli/command.h"
#include "tools/cli/options.h"
#include "tools/cli/text.h"
#include "tools/html/page.h"
#include "tools/runtime/evaluator.h"

namespace onnxfold::cli {
namespace {

struct Arguments {
  std::filesystem::path input;
  std::filesystem::path output;
  std::filesystem::path json;
  std::filesystem::path html;
  Options options;
  bool is_quiet = false;
};

ExitStatus Run(Arguments& arguments) {
  auto& [input, output, json_path, html_path, options, is_quiet] = arguments;
  // CLI11 would require them of the subcommands too.
  if (output.empty()) throw CLI::RequiredError(input.empty() ? "IN" : "OUT");
  ReportFile json(json_path, {input, output});
  ReportFile page(html_path, {input, output});
  options.examples |= page.is_wanted();
  options.evaluator = OnnxRuntimeEvaluator();
  const auto start = std::chrono::steady_clock::now();
  const Report report = ValueOrThrow(OptimizeFile(input, output, options));
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (json.is_wanted()) json.Write(ToJson(report));
  if (page.is_wanted()) page.Write(html::ReportPage(ToObject(report), input, output));
  if (!is_quiet) {
    (IsSameFile(output, "/dev/stdout") ? std::cerr : std::cout) << ToText(report, elapsed.count());
  }
  return kDone;
}

}  // namespace

Action DeclareOptimize(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("IN", arguments->input, "The model to read")->type_name("FILE");
  app.add_option("OUT", arguments->output, "The model to write; may be IN")->type_name("FILE");
  AddOptimizingOptions(app, arguments->options);
  app.add_option("--json", arguments->json, "Also write the report as JSON")->type_name("FILE");
  app.add_option("--html", arguments->html, "Also write it as a web page")->type_name("FILE");
  app.add_flag("-q,--quiet", arguments->is_quiet, "Print no summary");
  return [arguments] { return Run(*arguments); };
}

}  // namespace onnxfold::cli
