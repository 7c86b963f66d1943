// A runtime with a kernel of its own for x * sigmoid(x) describes it, and adds a rule that uses it.
#include <onnx/defs/parser.h>
#include <onnx/defs/printer.h>
#include <onnxfold/onnxfold.h>
#include <onnxfold/rewrite/match.h>

#include <iostream>

namespace {

using onnxfold::Op;
namespace m = onnxfold::m;

// Every axis passes through, which gives the output's shape and says that padding does no harm.
void DescribeSilu(onnxfold::Signature& s) { s.SetOutput(0, s.type(0), s.PassExcept(0)); }

constexpr onnxfold::OpInfo kSilu = {.type = "Silu", .describe = DescribeSilu, .domain = "acme"};

onnxfold::Outcome FuseSilu(const onnxfold::Node& root, onnxfold::Patch& patch) {
  const onnxfold::Value* x = nullptr;
  const onnxfold::Value* gated = nullptr;
  // Mul is commutative, so this matches either order.
  if (!m::Match(root, m::Op(Op::kMul, m::Op(Op::kSigmoid, m::Any(&gated)), m::Any(&x))) ||
      x != gated) {
    return onnxfold::NoMatch();
  }
  if (x->type() != onnxfold::DType::kFloat) return patch.Refuse("the kernel takes only float");
  return patch.Replace(root, patch.Add(kSilu, {x}));
}

constexpr const char* kModel = R"(
  <ir_version: 10, opset_import: ["": 18]>
  example (float[N, 8] x) => (float[N, 8] y) {
    copy = Identity(x)
    gate = Sigmoid(copy)
    y = Mul(x, gate)
  })";

}  // namespace

int main() {
  ONNX_NAMESPACE::ModelProto model;
  if (!ONNX_NAMESPACE::OnnxParser::Parse(model, kModel).IsOK()) return 2;

  onnxfold::Options options;
  options.operators = {kSilu};  // For models that have it already.
  options.finishing_rules = {{"fuse-silu", "Fuses x * sigmoid(x)", {Op::kMul}, FuseSilu}};
  const absl::StatusOr<onnxfold::Report> report = onnxfold::Optimize(model, options);
  if (!report.ok()) {
    std::cerr << report.status().message() << '\n';
    return 1;
  }
  std::cout << model << '\n';
}
