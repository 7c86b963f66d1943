#include "target/objections.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "onnxfold/ops/op_info.h"
#include "ops/operands.h"
#include "ops/value_range.h"

namespace onnxfold {
namespace {

using Kind = Objection::Kind;

// Every runtime folds what constants alone decide.
bool IsFixed(const Value& value) {
  constexpr size_t kLongestSearch = 64;
  std::vector<const Value*> sources = {&value};
  for (size_t i = 0; i < sources.size(); ++i) {
    const Value* source = sources[i];
    if (source == nullptr || source->tensor() != nullptr) continue;
    if (source->producer == nullptr || source->facts.is_data_dependent || i > kLongestSearch) {
      return false;
    }
    sources.insert(sources.end(), source->producer->inputs.begin(), source->producer->inputs.end());
  }
  return true;
}

// As opposed to moving, converting or counting its elements.
bool Computes(const Node& node) {
  const OpInfo* info = InfoOf(node);
  return info != nullptr && info->moved_inputs == 0 && node.op != Op::kCast &&
         node.op != Op::kShape && node.op != Op::kSize && node.op != Op::kConstantOfShape;
}

// Importers read a constant shape operand as they would an attribute. Resize's can be left out or
// filled in, except for the scales beside its sizes before opset 13.
bool MayBeEmpty(const Node& node, int input) {
  const OpInfo* info = InfoOf(node);
  if (node.op == Op::kResize && (node.opset >= 13 || input == 1)) return false;
  return info != nullptr && Contains(info->shape_operands, input) &&
         node.input(input)->is_constant();
}

std::optional<std::string> TextOf(const Attribute& attribute) {
  if (const auto* text = std::get_if<std::string>(&attribute.value)) return *text;
  if (const auto* number = std::get_if<int64_t>(&attribute.value)) return absl::StrCat(*number);
  if (const auto* number = std::get_if<float>(&attribute.value)) return absl::StrCat(*number);
  return std::nullopt;
}

class Inspector {
 public:
  Inspector(const Node& node, const Target& target)
      : node_(node), target_(target), limits_(target.LimitsOf(node.type)) {
    for (const Values* values : {&node.inputs, &node.outputs}) {
      std::ranges::copy_if(*values, std::back_inserter(values_), std::identity());
    }
  }

  std::vector<Objection> Run() && {
    using Check = void (Inspector::*)();
    for (const Check check :
         {&Inspector::Operator, &Inspector::Types, &Inspector::Rank, &Inspector::ZeroSize,
          &Inspector::Int32, &Inspector::Operands, &Inspector::Attributes, &Inspector::Indices,
          &Inspector::Steps, &Inspector::Counts, &Inspector::Nms, &Inspector::Broadcasting,
          &Inspector::Forwarding, &Inspector::OpenReshape, &Inspector::ImplicitBatch}) {
      try {
        (this->*check)();
      } catch (const Undecidable&) {  // NOLINT(bugprone-empty-catch): what is unknown may be fine.
      }
      if (node_.op == Op::kOther) break;
    }
    return std::move(found_);
  }

 private:
  template <typename... Args>
  Objection& Object(Kind kind, const absl::FormatSpec<Args...>& format, const Args&... args) {
    return found_.emplace_back(Objection{kind, absl::StrFormat(format, args...)});
  }

  void Operator() {
    if (node_.op != Op::kOther) {
      if (!target_.Has(node_.type)) {
        Object(Kind::kOperator, "has no %s", node_.type);
      } else if (target_.avoids.contains(node_.type)) {
        Object(Kind::kOperator, "handles %s badly", node_.type).is_advice = true;
      }
      return;
    }
    const std::string name = absl::StrCat(node_.domain, ".", node_.type);
    if (target_.extensions.contains(name) || target_.extensions.contains(node_.domain + ".*")) {
      return;
    }
    Object(Kind::kOperator, "has no %s", name).remedy =
        "if you have a plugin for it, list it under \"extensions\" in a profile of your own";
  }

  void Types() {
    const auto allows = [](const auto& types, DType type) {
      return types.empty() || type == DType::kUndefined || types.contains(NameOf(type));
    };
    for (const Value* value : values_) {
      if (allows(target_.types, value->type())) continue;
      Object(Kind::kType, "has no %s tensors", NameOf(value->type()));
      return;
    }
    const DType type = KernelType(node_);
    if (!allows(limits_.types, type) ||
        (target_.int64 == Target::Int64::kNone && type == DType::kInt64 && Computes(node_))) {
      Object(Kind::kType, "has no %s of %s", node_.type, NameOf(type));
    }
  }

  void Rank() {
    const std::optional<int> most = limits_.max_rank ? limits_.max_rank : target_.max_rank;
    int rank = 0;
    for (const Value* value : values_) rank = std::max(rank, value->has_rank() ? value->rank() : 0);
    if (most && rank > *most) {
      Object(Kind::kRank, "takes ranks up to %d here, and this is %d", *most, rank).remedy =
          node_.opset >= 14 || node_.output() == nullptr || node_.output()->static_shape()
              ? ""
              : "pin the inputs with --input-shape, or pass --opset 14";
    }
  }

  void ZeroSize() {
    if (target_.zero_size_tensors) return;
    for (int i = 0; i < node_.input_count() + node_.output_count(); ++i) {
      const bool is_input = i < node_.input_count();
      const Value* value = is_input ? node_.input(i) : node_.output(i - node_.input_count());
      if (value == nullptr || !value->has_rank() || (is_input && MayBeEmpty(node_, i))) continue;
      if (std::ranges::count(value->shape(), Dim(0)) == 0) continue;
      Object(Kind::kZeroSize, "takes no tensor without elements");
      return;
    }
  }

  void Int32() {
    if (target_.int64 == Target::Int64::kNative) return;
    constexpr int64_t kLargestRead = 1 << 16;
    const Interval fits = RangeOf(DType::kInt32);
    for (const Value* input : node_.inputs) {
      if (input == nullptr || input->type() != DType::kInt64 || input->tensor() == nullptr ||
          input->tensor()->size() > kLargestRead) {
        continue;
      }
      for (const int64_t element : input->tensor()->ToInts()) {
        if (element >= fits.lo && element <= fits.hi) continue;
        Objection& objection =
            Object(Kind::kBeyondInt32, "computes int64 in 32 bits, which do not hold %d", element);
        // Importers clamp the bounds of a Slice, and take such a trip count for none.
        objection.is_advice =
            node_.op == Op::kSlice || (node_.op == Op::kLoop && input == node_.input(0));
        objection.is_silent = !objection.is_advice;
        return;
      }
    }
  }

  // onnx2tf marks such a dim as dynamic, and delegates then refuse the model.
  void OpenReshape() {
    if (node_.op != Op::kReshape || !target_.NeedsStaticModel()) return;
    const std::optional<Ints> dims = node_.output()->static_shape();
    const std::optional<Ints> written = node_.input(1)->ints();
    if (!dims || !written || dims == written || ElementCount(*dims) == 0) return;
    Object(Kind::kComputedOperand, "may take a -1 or 0 in a shape for a dynamic dim").is_advice =
        true;
  }

  void Operands() {
    for (const int position : limits_.constant_inputs) {
      const Value* input = node_.input(position);
      if (input == nullptr || IsFixed(*input)) continue;
      Object(Kind::kComputedOperand, "needs a constant as input %d of %s", position, node_.type)
          .remedy = input->facts.is_data_dependent ? "" : "pin the inputs with --input-shape";
      return;
    }
  }

  void Attributes() {
    for (const Attribute& attribute : node_.attributes) {
      const auto allowed = limits_.attributes.find(attribute.name);
      if (allowed == limits_.attributes.end()) continue;
      if (allowed->second.empty()) {
        Object(Kind::kAttribute, "takes no %s on %s", attribute.name, node_.type);
      } else if (const auto text = TextOf(attribute); text && !allowed->second.contains(*text)) {
        Object(Kind::kAttribute, "takes %s=%s on %s, and not %s", attribute.name,
               absl::StrJoin(allowed->second, " or "), node_.type, *text);
      }
    }
  }

  void Indices() {
    if (!TakesIndices(node_.op)) return;
    const Value& indices = *node_.input(1);
    if (!limits_.negative_indices && MayBeNegative(indices)) {
      Object(Kind::kNegativeIndices, "does not count negative indices from the end, and these %s",
             indices.tensor() != nullptr ? "are negative" : "may be negative")
          .is_silent = true;
    }
    if (!limits_.scalar_indices && indices.rank() == 0) {
      Object(Kind::kScalarIndices, "takes no scalar indices");
    }
  }

  void Broadcasting() {
    const OpInfo* info = limits_.broadcasts ? nullptr : InfoOf(node_);
    if (info == nullptr || !info->is_elementwise || node_.op == Op::kClip) return;
    const auto is_full = [&](const Value* x) { return x->shape() == node_.output()->shape(); };
    if (std::ranges::all_of(values_, is_full)) return;
    Object(Kind::kBroadcast, "broadcasts the operands of %s wrongly", node_.type).is_silent = true;
  }

  void Steps() {
    if (node_.op != Op::kSlice || limits_.negative_steps || node_.input(4) == nullptr) return;
    if (ValueRange(*node_.input(4)).lo < 0) Object(Kind::kNegativeStep, "cannot slice backwards");
  }

  void Forwarding() {
    if (limits_.forwards_inputs) return;
    for (const Graph* body : node_.Subgraphs()) {
      if (ForwardedOutputs(*body).empty()) continue;
      Object(Kind::kForwarding, "cannot read a body that returns an input under its own name");
    }
  }

  void Counts() {
    if (node_.op == Op::kLoop && !limits_.scan_outputs &&
        node_.output_count() > node_.input_count() - 2) {
      Object(Kind::kScanOutputs, "has no Loop that stacks its results");
    }
    if (!limits_.max_count) return;
    const int64_t most = *limits_.max_count;
    if (node_.op == Op::kTopK) {
      const Dim k = node_.output()->dim(node_.Int("axis", -1));
      if (k.range().hi <= most) return;
      Object(Kind::kCount, "takes K up to %d, and this %s", most,
             k.is_constant() ? absl::StrCat("is ", k.constant()) : "may be more")
          .remedy = "lower K in the model's source";
    } else if (node_.op == Op::kDiv || node_.op == Op::kMod) {
      // Of most integers nothing is known, and those are nearly always small.
      const Value& dividend = *node_.input(0);
      const int64_t largest = ValueRange(dividend).ToInterval().hi;
      if (!IsIndex(dividend.type()) || !dividend.facts.is_data_dependent || largest <= most ||
          largest >= RangeOf(DType::kInt32).hi) {
        return;
      }
      Object(Kind::kCount, "divides integers exactly only up to %d, and these reach %d", most,
             largest)
          .is_silent = true;
    } else if (node_.op == Op::kLoop) {
      if (node_.input(0) != nullptr && ValueRange(*node_.input(0)).hi <= most) return;
      Object(Kind::kCount, "ends a Loop after %d steps", most).is_silent = true;
    } else if (node_.op == Op::kNonMaxSuppression) {
      const Value& scores = *node_.input(1);
      if ((scores.dim(1) * scores.dim(2)).range().hi <= most) return;
      Object(Kind::kCount, "considers only the best %d boxes", most).is_silent = true;
    }
  }

  void Nms() {
    if (node_.op != Op::kNonMaxSuppression) return;
    const auto miscomputes = [&](Kind kind, std::string reason) {
      found_.push_back({kind, std::move(reason), "", true});
    };
    if (!limits_.optional_threshold && node_.input(4) == nullptr &&
        ValueRange(*node_.input(1)).lo <= 0) {
      miscomputes(Kind::kAbsentThreshold, "takes an absent score threshold for 0");
    }
    if (!limits_.orders_by_class && node_.input(1)->dim(1) != 1) {
      miscomputes(Kind::kRowOrder, "orders the rows by score, and not class by class");
    }
  }

  // Axis 0 of every computed tensor is the batch, which TensorRT does not see.
  void ImplicitBatch() {
    if (node_.op != Op::kGather || !limits_.implicit_batch) return;
    const Value& params = *node_.input(0);
    const Value& indices = *node_.input(1);
    const auto refuses = [&](std::string reason) {
      found_.push_back(
          {Kind::kImplicitBatch, std::move(reason), "use TF-TRT's dynamic shape mode"});
    };
    const auto has_one_batch = [](const Value& x) { return x.rank() > 0 && x.dim(0) == 1; };
    const bool params_are_fixed = IsFixed(params);
    if (params_are_fixed != (AxisOf(node_) == 0)) {
      refuses(params_are_fixed ? "gathers from constant params only along axis 0"
                               : "cannot gather from computed params along the batch axis");
    }
    if (params_are_fixed == IsFixed(indices) &&
        !(has_one_batch(params) && has_one_batch(indices))) {
      refuses(absl::StrCat("needs a batch size of 1 where params and indices are both ",
                           params_are_fixed ? "constant" : "computed"));
    }
  }

  const Node& node_;
  const Target& target_;
  const Target::Limits& limits_;
  Values values_;
  std::vector<Objection> found_;
};

}  // namespace

std::vector<Objection> WhyRefused(const Node& node, const Target& target) {
  if (node.op == Op::kReturn) return {};
  return Inspector(node, target).Run();
}

std::optional<std::string> WhyWorse(const Node& node, const Node* precedent, const Target* target) {
  // Nodes that leave a subgraph are no worse outside it.
  if (target == nullptr || (precedent != nullptr && !precedent->Subgraphs().empty())) {
    return std::nullopt;
  }
  // Standard operators, which can still be legalized, are better than a foreign one that it lacks.
  if (precedent != nullptr && precedent->op == Op::kOther && node.op != Op::kOther &&
      Objects(target, *precedent, Kind::kOperator)) {
    return std::nullopt;
  }
  for (const Objection& objection : WhyRefused(node, *target)) {
    const bool is_of_operator = objection.kind == Kind::kOperator ||
                                (objection.kind == Kind::kType && node.op != Op::kCast);
    if (precedent != nullptr && (!is_of_operator || precedent->type == node.type) &&
        Objects(target, *precedent, objection.kind)) {
      continue;
    }
    return absl::StrCat(target->name, " ", objection.reason);
  }
  return std::nullopt;
}

bool Objects(const Target* target, const Node& node, Objection::Kind kind) {
  return target != nullptr &&
         std::ranges::count(WhyRefused(node, *target), kind, &Objection::kind) > 0;
}

std::vector<int> ForwardedOutputs(const Graph& graph) {
  std::vector<int> positions;
  for (int i = 0; i < std::ssize(graph.outputs); ++i) {
    const Value& result = *graph.results()[i];
    if (result.graph == &graph && result.producer == nullptr &&
        result.name == graph.outputs[i].name) {
      positions.push_back(i);
    }
  }
  return positions;
}

bool MayBeNegative(const Value& indices) {
  if (indices.tensor() == nullptr) return ValueRange(indices).lo < 0;
  return std::ranges::any_of(indices.tensor()->ToInts(), [](int64_t index) { return index < 0; });
}

bool TakesIndices(Op op) {
  return op == Op::kGather || op == Op::kGatherElements || op == Op::kGatherND ||
         op == Op::kScatter || op == Op::kScatterElements || op == Op::kScatterND;
}

DType KernelType(const Node& node) {
  const Value* operand = node.input(node.op == Op::kWhere ? 1 : 0);
  return operand != nullptr ? operand->type() : DType::kUndefined;
}

}  // namespace onnxfold
