#include "passes/static/site.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "ops/value_range.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

using PaddingRule = void (*)(Site&);

PaddingRule RuleFor(Op op) {
  switch (op) {
    case Op::kNonZero:
      return LowerNonZero;
    case Op::kTopK:
      return LowerTopK;
    case Op::kRange:
      return LowerRange;
    case Op::kConstantOfShape:
      return LowerConstantOfShape;
    case Op::kShape:
    case Op::kSize:
      return LowerShape;
    case Op::kUnique:
      return LowerUnique;
    case Op::kNonMaxSuppression:
      return LowerNonMaxSuppression;
    case Op::kReshape:
    case Op::kFlatten:
    case Op::kSqueeze:
    case Op::kUnsqueeze:
      return LowerReshape;
    case Op::kExpand:
      return LowerExpand;
    case Op::kTile:
      return LowerTile;
    case Op::kConcat:
      return LowerConcat;
    case Op::kSlice:
      return LowerSlice;
    case Op::kSplit:
      return LowerSplit;
    case Op::kPad:
      return LowerPad;
    case Op::kGather:
      return LowerGather;
    case Op::kGatherND:
      return LowerGatherND;
    case Op::kGatherElements:
      return LowerGatherElements;
    case Op::kScatterND:
      return LowerScatterND;
    case Op::kScatter:
      throw Obstacle("cannot be padded before --opset 11");
    case Op::kScatterElements:
      return LowerScatterElements;
    case Op::kReduceMax:
    case Op::kReduceMin:
    case Op::kReduceLogSumExp:
      return LowerReduction;
    case Op::kReduceMean:
    case Op::kGlobalAveragePool:
      return LowerMean;
    case Op::kArgMax:
    case Op::kArgMin:
    case Op::kHardmax:
      return LowerArgExtreme;
    case Op::kTrilu:
    case Op::kEyeLike:
      return LowerByPosition;
    case Op::kLayerNormalization:
    case Op::kRMSNormalization:
      return LowerLayerNormalization;
    case Op::kGroupNormalization:
    case Op::kInstanceNormalization:
      return LowerGroupNormalization;
    case Op::kMeanVarianceNormalization:
      return LowerMeanVarianceNormalization;
    case Op::kAveragePool:
      return LowerAveragePool;
    case Op::kGRU:
    case Op::kLSTM:
    case Op::kRNN:
      return LowerRecurrent;
    case Op::kNegativeLogLikelihoodLoss:
    case Op::kSoftmaxCrossEntropyLoss:
      return LowerLoss;
    case Op::kOneHot:
      return LowerOneHot;
    case Op::kResize:
      return LowerResize;
    default:
      return LowerBySignature;
  }
}

bool IsStatic(const Value* value) { return value == nullptr || value->static_shape(); }

bool IsStaticAsItIs(const Node& node) {
  const bool selects = node.op == Op::kNonZero || node.op == Op::kCompress ||
                       node.op == Op::kUnique || node.op == Op::kNonMaxSuppression;
  return !selects && std::ranges::all_of(node.inputs, IsStatic) &&
         std::ranges::all_of(node.outputs, IsStatic) && !HasComputedShapeOperand(node);
}

void Copy(Scope& scope, const Node& node) {
  Values inputs;
  for (const Value* input : node.inputs) inputs.push_back(scope.Lowered(input).value);
  const Node& copy = scope.builder().Clone(node, inputs);
  for (int i = 0; i < node.output_count(); ++i) {
    if (node.output(i) == nullptr) continue;
    // Where inference cannot tell, the declaration did.
    Value& output = scope.lowering().model.Edit(*copy.output(i));
    output.declaration = node.output(i)->declaration;
    if (!output.static_shape())
      output.facts = {.type = node.output(i)->type(), .shape = node.output(i)->shape()};
    scope.Bind(node.output(i), Padded::Plain(&output));
  }
}

// Padding makes elements where the original had none, so even an unpadded divisor may be new.
void MakeDivisionSafe(Site& site) {
  Builder& b = site.b;
  Padded& divisor = site.inputs[1];
  const Bounds range = ValueRange(*divisor.value);
  if (range.lo > 0) return;
  const Value* zero = Zero(b, divisor.value->type());
  divisor = divisor.With(b.Where(b.Add(Op::kEqual, {divisor.value, zero}),
                                 b.Scalar(divisor.value->type(), 1), divisor.value));
  // The lowest integer divided by -1 traps too.
  if (range.lo < 0) site.inputs[0] = Fill(b, site.inputs[0], zero);
  if (range.lo < 0) divisor = Fill(b, divisor, b.Scalar(divisor.value->type(), 1));
}

}  // namespace

bool HasComputedShapeOperand(const Node& node) {
  const OpInfo* info = InfoOf(node);
  for (int i = 0; info != nullptr && i < node.input_count(); ++i) {
    const Value* input = node.input(i);
    if (Contains(info->shape_operands, i) && input != nullptr && input->tensor() == nullptr)
      return true;
  }
  return false;
}

Site::Site(Scope& scope, const Node& node, const Signature& signature)
    : scope(scope), b(scope.builder()), node(node), signature(signature) {
  for (const Value* input : node.inputs) inputs.push_back(scope.Lowered(input));
}

Rows* Site::Unify(const Ports& ports, Dim extent, bool broadcasts) {
  const auto extent_of = [&](Port port) { return node.input(port.input)->dim(port.axis); };
  const auto may_stretch = [&](Port port) {
    return broadcasts && extent_of(port) != extent && extent_of(port).range().Contains(1);
  };
  // Moving rows costs a copy, so a layout that all have is kept.
  std::vector<Rows*> layouts;
  for (const Port port : ports) {
    Rows* rows = inputs[port.input].axes[port.axis];
    if (rows != nullptr && !may_stretch(port) && std::ranges::count(layouts, rows) == 0) {
      layouts.push_back(rows);
    }
  }
  Rows* target = nullptr;
  if (!extent.is_constant()) target = layouts.size() == 1 ? layouts[0] : scope.Compact(extent);
  const int64_t size = target != nullptr ? target->size() : extent.constant();
  for (const Port port : ports) {
    Padded& x = inputs[port.input];
    if (x.axes[port.axis] == nullptr && (target == nullptr || may_stretch(port))) continue;
    if (may_stretch(port)) {
      x = Stretched(b, x, port.axis, target, size);
    } else {
      x = target != nullptr ? MoveTo(b, x, port.axis, target) : MoveToPlain(b, x, port.axis, size);
    }
  }
  return target;
}

void Site::Align() {
  link_layouts_.clear();
  for (const Link& link : signature.links()) {
    if (link.role == Link::Role::kWindow) Compact(link.ports[0]);
    link_layouts_.push_back(Unify(link.ports, link.dim, link.role == Link::Role::kBroadcast));
  }
}

void Site::Neutralize() {
  for (int input = 0; input < std::ssize(inputs); ++input) {
    std::map<Neutral, std::vector<int>> axes;
    for (int axis = 0; axis < inputs[input].rank(); ++axis) {
      const int link = signature.LinkOf({input, axis});
      if (link != Axis::kUnlinked && inputs[input].axes[axis] != nullptr &&
          !signature.links()[link].is_independent()) {
        axes[signature.links()[link].neutral].push_back(axis);
      }
    }
    for (const auto& [neutral, filled] : axes) {
      Padded& x = inputs[input];
      x = Fill(b, x, filled, NeutralScalar(b, x.value->type(), neutral));
    }
  }
}

void Site::MakeGuardedInputsSafe() {
  // Bounds on floats say nothing about NaN, but are trusted for the integers that a Cast gives.
  if (node.op == Op::kCast && IsFloat(node.input(0)->type()) && IsInteger(node.output()->type())) {
    const Bounds range = ValueRange(*inputs[0].value);
    if (range.lo > -Bounds::kInfinity || range.hi < Bounds::kInfinity) {
      inputs[0] = Fill(b, inputs[0], Zero(b, inputs[0].value->type()));
    }
  }
  for (const Guard& guard : signature.guards()) {
    Padded& x = inputs[guard.input];
    if (node.op == Op::kDiv || node.op == Op::kMod) {
      MakeDivisionSafe(*this);
    } else if (x.value->type() == DType::kString) {
      x = Fill(b, x, b.Constant(Tensor::FromStrings({}, {std::to_string(guard.safe_value)})));
    } else {
      x = Fill(b, x, b.Scalar(x.value->type(), guard.safe_value));
    }
  }
}

Values Site::InputValues() const {
  Values values;
  for (const Padded& input : inputs) values.push_back(input.value);
  return values;
}

Padded Site::Result(const Value* value, int output) {
  Padded result{value};
  const std::optional<Axes>& axes = signature.output(output).axes;
  if (!axes) throw Undecidable();
  for (const Axis& axis : *axes) {
    Rows* rows = axis.link != Axis::kUnlinked ? link_layouts_.at(axis.link) : nullptr;
    if (rows != nullptr && signature.links()[axis.link].role == Link::Role::kWindow) {
      rows = scope.Compact(axis.dim, result.size(result.rank()));
    }
    result.axes.push_back(rows);
  }
  return result;
}

void Site::BindClone() {
  const Node& clone = b.Clone(node, InputValues());
  for (int i = 0; i < node.output_count(); ++i) {
    if (node.output(i) != nullptr) Bind(Result(clone.output(i), i), i);
  }
}

void LowerBySignature(Site& site) {
  if (HasComputedShapeOperand(site.node)) {
    throw Obstacle("takes a shape from a computed value, for which it has no padding rule");
  }
  for (int input = 0; input < std::ssize(site.inputs); ++input) {
    for (int axis = 0; axis < site.inputs[input].rank(); ++axis) {
      if (site.inputs[input].axes[axis] != nullptr &&
          site.signature.LinkOf({input, axis}) == Axis::kUnlinked) {
        throw Obstacle(
            absl::StrFormat("has no rule for padding along axis %d of input %d", axis, input));
      }
    }
  }
  site.Align();
  site.Neutralize();
  site.MakeGuardedInputsSafe();
  site.BindClone();
}

void Lower(Scope& scope, const Node& node) {
  if (!node.Subgraphs().empty()) return LowerControlFlow(scope, node);
  if (IsStaticAsItIs(node)) return Copy(scope, node);
  for (const Value* input : node.inputs) scope.Lowered(input);  // An earlier obstacle comes first.
  for (const Value* output : node.outputs) {
    if (output == nullptr || output->has_rank()) continue;
    throw Obstacle(output->facts.container_type.empty() ? "gives a tensor whose rank is not known"
                                                        : "gives a sequence, map or optional");
  }
  const std::optional<Signature> signature = SignatureOf(node, scope.builder().dims());
  if (!signature) throw Obstacle("has no padding rule, or no shape rule");
  Site site(scope, node, *signature);
  if (!TryLowerSelection(site)) RuleFor(node.op)(site);
}

}  // namespace onnxfold
