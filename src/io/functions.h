// A model's local functions, which the IR does not model.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "onnxfold/ir/model.h"

namespace ONNX_NAMESPACE {
class ModelProto;
}

namespace onnxfold {

// Replaces each call by the function's body. The functions stay if one of them imports an opset at
// which it means something else than at the model's.
void InlineFunctions(ONNX_NAMESPACE::ModelProto& model);

// The functions that nothing calls, and the imports of domains other than the default that nothing
// uses.
void DropUnusedDefinitions(ONNX_NAMESPACE::ModelProto& model);

// The domains in which the model has a function of this name.
std::set<std::string> DomainsDefining(const Model& model, std::string_view name);

// Gives the model a function in a domain that it does not import yet. The function is the graph of
// `body`, and accepts attributes with the names of these.
void AddFunction(Model& model, const std::string& domain, const std::string& name,
                 const Attributes& attributes, Model& body);

// Makes the functions that were not inlined import `opset`. Their nodes cannot be converted, so
// this returns an obstacle for each that would have to be.
std::vector<std::string> RaiseKeptFunctions(
    Model& model, int opset,
    absl::FunctionRef<bool(std::string_view type, int from)> changes_meaning);

}  // namespace onnxfold
