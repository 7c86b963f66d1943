#pragma once

#include <memory>

#include "io/proto.h"
#include "io/tensor_proto.h"
#include "onnxfold/ir/model.h"

namespace onnxfold {

// Builds the IR, taking `proto` apart as it goes. Fails on a model that is not well formed.
std::unique_ptr<Model> Import(pb::ModelProto& proto, TensorReader& tensors);

Declaration ToDeclaration(const pb::TypeProto& type);

}  // namespace onnxfold
