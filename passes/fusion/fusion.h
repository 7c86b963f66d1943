#pragma once

#include "passes/rules.h"

namespace onnxfold {

Rules ActivationRules();
Rules NormalizationRules();
Rule FuseRotaryEmbedding();
Rule FuseAttention();
Rule ShareHeadSplit();
Rules AttentionOperandRules();

// For a pattern that matched, in a model whose opset lacks the operator.
inline Outcome RefuseBelow(int opset, Op op, Patch& patch) {
  return patch.Refuse("%s needs --opset %d", NameOf(op), opset);
}

}  // namespace onnxfold
