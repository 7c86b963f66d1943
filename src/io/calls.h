// Which local function a node calls, and what its calls come to.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "io/proto.h"

namespace onnxfold {

using Nodes = google::protobuf::RepeatedPtrField<pb::NodeProto>;
using FunctionKey = std::tuple<std::string, std::string, std::string>;

// In subgraphs too.
void ForEachNode(Nodes& nodes, absl::FunctionRef<void(pb::NodeProto&)> visit);

FunctionKey KeyOf(const pb::FunctionProto& function);

class Calls {
 public:
  explicit Calls(pb::ModelProto& model);

  // Null unless `node` calls a local function.
  pb::FunctionProto* Callee(const pb::NodeProto& node) const;

 private:
  std::map<FunctionKey, pb::FunctionProto*> functions_;
};

// Fails on functions that call each other in a cycle, or in a chain of over 100.
void ValidateCalls(const pb::ModelProto& model);

// Fails if inlining would add more than the limits allow. The calls must be valid.
void RefuseLargeExpansion(pb::ModelProto& model);

}  // namespace onnxfold
