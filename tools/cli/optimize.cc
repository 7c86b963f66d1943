#include <algorithm>
#include <chrono>
#include <iostream>

#include "api/json.h"
#include "onnxfold/onnxfold.h"
#include "tools/cli/command.h"
#include "tools/cli/options.h"
#include "tools/cli/text.h"
#include "tools/cli/verify.h"
#include "tools/html/page.h"
#include "tools/runtime/evaluator.h"
#include "tools/verify/json.h"

namespace onnxfold::cli {
namespace {

struct Arguments {
  std::filesystem::path input;
  std::filesystem::path output;
  std::filesystem::path json;
  std::filesystem::path html;
  Options options;
  VerifyOptions verify;
  bool verifies = false;
  bool is_quiet = false;
};

// --explain takes the next word as a node's name, unless that word is needed as IN or OUT.
void ReadExplain(const CLI::App& app, Arguments& arguments) {
  const CLI::Option* explain = app.get_option("--explain");
  if (!*explain) return;
  const std::string word = explain->results().back();
  if (!word.empty() && !arguments.output.empty()) {
    arguments.options.explain_node = word;
    return;
  }
  arguments.options.explain = true;
  if (word.empty()) return;
  const std::vector<CLI::Option*>& order = app.parse_order();
  const bool is_first =
      std::ranges::find(order, explain) < std::ranges::find(order, app.get_option("IN"));
  arguments.output = word;
  if (is_first) std::swap(arguments.input, arguments.output);
}

VerifiedReport Optimize(Arguments& arguments) {
  auto& [input, output, json, html, options, verify, verifies, is_quiet] = arguments;
  options.evaluator = OnnxRuntimeEvaluator(verify.onnxruntime);
  if (!verifies) return {ValueOrThrow(OptimizeFile(input, output, options))};
  if (verify.save_input.empty()) {
    const bool is_device = output.string().starts_with("/dev/");
    verify.save_input = (is_device ? "onnxfold" : output.string()) + ".mismatch";
  }
  return ValueOrThrow(OptimizeAndVerify(input, output, options, verify));
}

ExitStatus Run(Arguments& arguments) {
  auto& [input, output, json_path, html_path, options, verify, verifies, is_quiet] = arguments;
  // CLI11 would require them of the subcommands too.
  if (output.empty()) throw CLI::RequiredError(input.empty() ? "IN" : "OUT");
  std::vector<std::filesystem::path> other_inputs = verify.data;
  other_inputs.emplace_back(options.target);
  ReportFile json(json_path, {input, output}, other_inputs);
  ReportFile page(html_path, {input, output}, other_inputs);
  options.examples |= page.is_wanted();
  const auto start = std::chrono::steady_clock::now();
  const auto [report, verification] = Optimize(arguments);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  if (json.is_wanted() || page.is_wanted()) {
    nlohmann::json object = ToObject(report);
    if (verifies) object["verification"] = verification;
    json.Write(Dump(object));
    if (page.is_wanted()) page.Write(html::ReportPage(object, input, output));
  }
  if (!is_quiet) {
    std::ostream& out = IsSameFile(output, "/dev/stdout") ? std::cerr : std::cout;
    out << ToText(report, elapsed.count());
    if (verifies) out << '\n' << ToText(verification);
  }
  return verifies ? Conclude(verification) : kDone;
}

}  // namespace

Action DeclareOptimize(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("IN", arguments->input, "The model to read")->type_name("FILE");
  app.add_option("OUT", arguments->output, "The model to write; may be IN")->type_name("FILE");
  AddOptimizingOptions(app, arguments->options);
  app.remove_option(app.get_option("--explain"));
  app.add_option("--explain")
      ->description("List each rewrite and each near miss with its reason, or those of one node")
      ->type_name("NODE")
      ->expected(0, 1);
  app.add_option("--json", arguments->json, "Also write the report as JSON")->type_name("FILE");
  app.add_option("--html", arguments->html, "Also write it as a web page")->type_name("FILE");
  app.add_flag("-q,--quiet", arguments->is_quiet, "Print no summary");
  CLI::Option* verify = app.add_flag("--verify", arguments->verifies,
                                     "Compare result and original; on a mismatch write nothing");
  for (CLI::Option* option : AddVerifyOptions(app, arguments->verify)) option->needs(verify);
  return [&app, arguments] {
    ReadExplain(app, *arguments);
    return Run(*arguments);
  };
}

}  // namespace onnxfold::cli
