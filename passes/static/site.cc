#include "passes/static/site.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "passes/static/padding.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// Whether its result is one of its operand's elements, so that any loser is neutral.
bool OnlyCompares(Op op) {
  return op == Op::kReduceMax || op == Op::kReduceMin || op == Op::kMaxPool ||
         op == Op::kGlobalMaxPool;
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
    const Value* unmoved = x.value;
    if (may_stretch(port)) {
      x = Stretched(b, x, port.axis, target, size);
    } else {
      x = target != nullptr ? MoveTo(b, x, port.axis, target) : MoveToPlain(b, x, port.axis, size);
    }
    if (x.value != unmoved) x = Tamed(b, x);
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
      x = OnlyCompares(node.op) ? FillWithLosers(b, x, filled, neutral)
                                : Fill(b, x, filled, NeutralScalar(b, x.value->type(), neutral));
    }
  }
}

void Site::MakeGuardedInputsSafe() {
  for (const auto [input, safe] : signature.guards()) {
    Padded& x = inputs[input];
    const DType type = x.value->type();
    x = Guarded(b, x,
                type == DType::kString ? b.Constant(Tensor::FromStrings({}, {std::to_string(safe)}))
                                       : b.Scalar(type, safe));
  }
}

bool Site::Introduces(Dim extent) const {
  const Symbol* symbol = extent.AsSymbol();
  return symbol != nullptr && symbol->kind == Symbol::Kind::kExtent &&
         symbol->value == node.output()->id;
}

bool Site::ObservesPadding(int input, int axis) const {
  return inputs[input].axes[axis] != nullptr && signature.LinkOf({input, axis}) == Axis::kUnlinked;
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
    if (node.output(i) == nullptr) continue;
    const Padded result = Result(clone.output(i), i);
    // Work on single rows turns copies of a valid row into copies of a valid result.
    const bool is_tame =
        signature.guards().empty() &&
        std::ranges::all_of(signature.output(i).axes.value_or(Axes{}), [&](const Axis& axis) {
          return axis.dim.is_constant() ||
                 (axis.link != Axis::kUnlinked && signature.links()[axis.link].is_independent());
        });
    scope.Bind(node.output(i), result, is_tame);
  }
}

void LowerBySignature(Site& site) {
  if (HasComputedShapeOperand(site.node)) {
    throw Obstacle("takes a shape from a computed value, for which it has no padding rule");
  }
  for (int input = 0; input < std::ssize(site.inputs); ++input) {
    for (int axis = 0; axis < site.inputs[input].rank(); ++axis) {
      if (site.ObservesPadding(input, axis)) {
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

}  // namespace onnxfold
