#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rules CastRules();
Rules NeutralOperandRules();
Rules LogicRules();

}  // namespace onnxfold
