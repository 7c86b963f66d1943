#pragma once

#include <span>
#include <string>
#include <string_view>

#include "io/proto.h"
#include "io/schema.h"         // IWYU pragma: export
#include "onnx/defs/schema.h"  // IWYU pragma: export
#include "onnxfold/ir/model.h"

namespace onnxfold {

struct SchemaSource {
  std::string_view type;
  int version;
  pb::OpSchema (*build)();
};

// Every version of every operator of the default domain. CMake writes the list.
std::span<const SchemaSource> SchemaSources();

// What OpSchemaRegistry::Schema gives. That first builds all of ONNX's schemas, which takes longer
// than optimizing a small model does; this builds only the one.
const pb::OpSchema* SchemaAt(int version, const std::string& domain, const std::string& type);

// Null if ONNX does not define the operator at the model's opset, or no longer does.
const pb::OpSchema* FindSchema(const Model& model, const std::string& domain,
                               const std::string& type);

}  // namespace onnxfold
