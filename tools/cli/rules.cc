#include <iostream>

#include "onnxfold/onnxfold.h"
#include "tools/cli/command.h"
#include "tools/cli/text.h"

namespace onnxfold::cli {

Action DeclareRules(CLI::App& app) {
  const CLI::Option* markdown = app.add_flag("--markdown", "As a Markdown table");
  return [markdown] {
    std::cout << (*markdown ? ToMarkdown(ListRules()) : ToText(ListRules()));
    return kDone;
  };
}

}  // namespace onnxfold::cli
