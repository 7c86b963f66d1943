// The options that change what a model takes, gives and keeps.
#pragma once

#include "onnxfold/ir/model.h"
#include "onnxfold/options.h"

namespace onnxfold {

// Folds overridable initializers, cuts the graph, pins inputs and keeps values, in that order.
void EditInterface(Model& model, const Options& options);

// How many overridable initializers stand in the way of a rewrite.
int CountHinderingInitializers(const Model& model);

}  // namespace onnxfold
