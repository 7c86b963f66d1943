#include "io/schema_lookup.h"

#include <gtest/gtest.h>

namespace onnxfold {
namespace {

std::string Summary(const pb::OpSchema* schema) {
  if (schema == nullptr) return "none";
  return testing::PrintToString(std::tuple(schema->Name(), schema->domain(),
                                           schema->since_version(), schema->min_input(),
                                           schema->max_output()));
}

TEST(SchemaAt, AgreesWithTheRegistryOfOnnx) {
  for (const pb::OpSchema& op : pb::OpSchemaRegistry::get_all_schemas()) {
    for (int version = 1; version <= NewestOpset(); ++version) {
      EXPECT_EQ(Summary(SchemaAt(version, op.domain(), op.Name())),
                Summary(pb::OpSchemaRegistry::Schema(op.Name(), version, op.domain())));
    }
  }
  EXPECT_EQ(SchemaAt(1, "com.example", "Add"), nullptr);
  EXPECT_EQ(SchemaAt(17, "", "Addition"), nullptr);
}

}  // namespace
}  // namespace onnxfold
