// A zoo's report as the files that CI systems and people read.
#pragma once

#include <string>

#include "tools/zoo/report.h"

namespace onnxfold::zoo {

std::string ToJson(const ZooReport& report);
std::string ToJUnit(const ZooReport& report);
std::string ToMarkdown(const ZooReport& report);
std::string ToHtml(const ZooReport& report);

}  // namespace onnxfold::zoo
