// Every rule, by family. Each family is one folder.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "onnxfold/rewrite/rule.h"

namespace onnxfold {

// Computes a node whose inputs are all known, where we have no kernel. Nothing if it cannot.
using NodeEvaluator = std::function<std::optional<std::vector<Tensor>>(const Node&)>;

struct RuleSet {
  // These bring a graph to the forms that other rules look for.
  Rules simplifying;
  // For a static result, these run just before the lowering.
  Rules preparing;
  // These run beside the simplifying ones once they have settled, since their results hide
  // patterns or facts.
  Rules finishing;
  // With a target, these run last, and mend what it objects to.
  Rules legalizing;
};

void AddCleanupRules(RuleSet& rules, NodeEvaluator evaluator);
void AddShapeRules(RuleSet& rules);
void AddMaskRules(RuleSet& rules);
void AddLayoutRules(RuleSet& rules);
void AddAlgebraRules(RuleSet& rules);
void AddFusionRules(RuleSet& rules);
void AddStaticRules(RuleSet& rules);
void AddLegalizingRules(RuleSet& rules);

// Some rules keep state, so a set serves one model.
RuleSet AllRules(NodeEvaluator evaluator = {});

}  // namespace onnxfold
