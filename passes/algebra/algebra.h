#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rules CastRules();
Rules NeutralOperandRules();
Rules LogicRules();
Rules RangeRules();
Rules ClampRules();
Rules UnaryRules();
Rules ConstantChainRules();
Rules ReductionRules();
Rules LabelEncoderRules();
Rules WeightRules();
Rules ScaleRules();
Rules PaddingRules();
Rules GemmRules();
Rules SiblingRules();

}  // namespace onnxfold
