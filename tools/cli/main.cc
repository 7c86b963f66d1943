#include <array>
#include <csignal>
#include <iostream>

#include "absl/strings/str_split.h"
#include "onnxfold/onnxfold.h"
#include "tools/cli/command.h"
#include "tools/cli/text.h"

namespace onnxfold::cli {
namespace {

struct Subcommand {
  const char* name;
  const char* help;
  Action (*declare)(CLI::App&);
};

constexpr std::array kSubcommands = {
    Subcommand{"inspect", "Show ops, shapes, bounds and valid rows", DeclareInspect},
    Subcommand{"check", "List what a runtime would refuse or get wrong", DeclareCheck},
    Subcommand{"verify", "Tell whether two models compute the same", DeclareVerify},
    Subcommand{"zoo", "Regression-test a folder or a manifest of models", DeclareZoo},
    Subcommand{"rules", "List the rewrite rules", DeclareRules},
};

ExitStatus Complain(const Error& error) {
  if (error.code() != absl::StatusCode::kFailedPrecondition) {
    std::cerr << "onnxfold: " << Printable(error.what()) << '\n';
    return kBadInput;
  }
  std::cerr << "onnxfold: ";
  for (const std::string_view line : absl::StrSplit(error.what(), '\n')) {
    std::cerr << Printable(line) << '\n';
  }
  return kFallsShort;
}

ExitStatus ParseAndRun(int argc, char** argv) {
  CLI::App app("Makes ONNX models smaller, and data-dependent ones static.", "onnxfold");
  app.set_version_flag("--version", std::string("onnxfold ") + Version());
  app.require_subcommand(0, 1);
  app.footer("Exit status: 0 done; 1 the model falls short; 2 bad usage or a bad file.");
  Action action = DeclareOptimize(app);
  for (const auto& [name, help, declare] : kSubcommands) {
    CLI::App& subcommand = *app.add_subcommand(name, help);
    subcommand.callback([&action, chosen = declare(subcommand)] { action = chosen; });
  }
  try {
    app.parse(argc, argv);
    const ExitStatus status = action();
    // What a subcommand prints is its result. A summary is not, and OUT is already written.
    if (!std::cout.flush() && !app.get_subcommands().empty()) Fail("cannot write standard output");
    return status;
  } catch (const CLI::Success& request) {
    app.exit(request);
    return kDone;
  } catch (const CLI::ParseError& error) {
    std::cerr << "onnxfold: " << error.what() << " (see onnxfold --help)\n";
    return kBadInput;
  }
}

ExitStatus Main(int argc, char** argv) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write past `ulimit -f` then fails as on a full disk.
  try {
    return ParseAndRun(argc, argv);
  } catch (const Error& error) {
    return Complain(error);
  } catch (const std::exception& error) {
    return Complain(Error(absl::StatusCode::kInvalidArgument, error.what()));
  }
}

}  // namespace
}  // namespace onnxfold::cli

int main(int argc, char** argv) { return onnxfold::cli::Main(argc, argv); }
