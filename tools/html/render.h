// Fills the templates under tools/*/templates, which are built into the program.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

namespace onnxfold::html {

// Every string in `data` is escaped before a template sees it: for Markdown if `name` ends in .md,
// and otherwise for HTML and XML. So no template can let a name turn into markup.
std::string Render(const std::string& name, const nlohmann::json& data);

}  // namespace onnxfold::html
