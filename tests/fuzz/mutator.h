// Changes to a model that mostly leave it loadable, so that they reach inference and the rules.
#pragma once

#include "io/proto.h"

namespace onnxfold::fuzz {

void Mutate(pb::ModelProto& model, unsigned seed);

// Adds the graph of `other`, with its first input fed by an output of `model`.
void Append(pb::ModelProto& model, const pb::ModelProto& other, unsigned seed);

}  // namespace onnxfold::fuzz
