#pragma once

#include <nlohmann/json_fwd.hpp>

namespace onnxfold::html {

// Gives the boxes of a Report::Sketch their places and its edges their SVG paths, top to bottom.
nlohmann::json LayOut(const nlohmann::json& sketch);

}  // namespace onnxfold::html
