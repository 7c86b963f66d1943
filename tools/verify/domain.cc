#include "tools/verify/domain.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "onnxfold/ops/op_info.h"

namespace onnxfold::verify {
namespace {

constexpr int64_t kMostColumns = 8;
constexpr int kAllColumns = -1;

// A value whose elements are scale * x + offset, for elements x of one column of the input or all.
struct Trace {
  const Value* value;
  int column = kAllColumns;
  double scale = 1;
  double offset = 0;
};

// Empty unless it is a few numbers that are known.
std::vector<double> FewNumbers(const Value* value) {
  constexpr int64_t kFew = 16;
  const Tensor* tensor = value != nullptr ? value->tensor() : nullptr;
  if (tensor == nullptr || tensor->size() > kFew || !IsNumeric(tensor->type())) return {};
  return tensor->ToDoubles();
}

// Where a subgraph takes or gives what `use` hands over. Null if that is not known.
const Value* AcrossSubgraph(Use use) {
  const Node& node = *use.node;
  if (node.op == Op::kLoop && use.index >= 2) return node.Body("body").inputs.at(use.index).value;
  const Node* owner = node.op == Op::kReturn ? node.graph->owner : nullptr;
  return owner != nullptr && owner->op == Op::kIf ? owner->output(use.index) : nullptr;
}

// Whether the node's first output has the elements that `use` hands over.
bool Carries(Use use) {
  using enum Op;
  static constexpr std::array kCarriers = {kCast,      kFlatten, kIdentity,        kPad,
                                           kTranspose, kUnique,  kStringNormalizer};
  if (use.index == 0 && std::ranges::count(kCarriers, use.node->op) > 0) return true;
  const OpInfo* info = InfoOf(*use.node);
  return info != nullptr && Contains(info->moved_inputs, use.index);
}

// Takes a trace through arithmetic that keeps its order. Returns whether the node is such.
bool MapLinearly(Use use, Trace& trace) {
  const Op op = use.node->op;
  if (op != Op::kAdd && op != Op::kMul && (op != Op::kSub || use.index != 0)) return false;
  const std::vector<double> other = FewNumbers(use.node->input(1 - use.index));
  // Added to another integer, it is probably one coordinate of a flat index.
  if (other.size() != 1) return op == Op::kAdd && IsInteger(trace.value->type());
  if (op == Op::kMul) {
    trace.scale *= other[0];
    trace.offset *= other[0];
  } else {
    trace.offset += op == Op::kAdd ? other[0] : -other[0];
  }
  return trace.scale > 0 && std::isfinite(trace.scale * trace.offset);
}

class Tracer {
 public:
  explicit Tracer(const Value& input) {
    const Dim last = input.has_rank() && input.rank() > 1 ? input.dim(-1) : 1;
    const bool has_columns =
        last.is_constant() && last.constant() > 1 && last.constant() <= kMostColumns;
    domains_.resize(has_columns ? last.constant() : 1);
    Follow({&input});
  }

  std::vector<Domain> Run() && {
    while (!pending_.empty()) {
      const Trace trace = pending_.back();
      pending_.pop_back();
      for (const Use use : trace.value->uses) {
        try {
          Learn(trace, *use.node, use.index);
          Continue(trace, use);
        } catch (const Undecidable&) {  // NOLINT(bugprone-empty-catch): then it says nothing.
        }
      }
    }
    return std::move(domains_);
  }

 private:
  void Follow(const Trace& trace) {
    if (trace.value != nullptr && seen_.emplace(trace.value, trace.column).second) {
      pending_.push_back(trace);
    }
  }

  std::span<Domain> DomainsOf(const Trace& trace) {
    return trace.column == kAllColumns ? domains_ : std::span(domains_).subspan(trace.column, 1);
  }

  bool HasColumns(const Trace& trace) const {
    return trace.column == kAllColumns && domains_.size() > 1 && trace.value->has_rank() &&
           trace.value->rank() > 0 && trace.value->dim(-1) == std::ssize(domains_);
  }

  void Limit(const Trace& trace, Dim rows, const Value* table = nullptr) {
    for (Domain& domain : DomainsOf(trace)) {
      domain.limits.push_back({rows, trace.scale, trace.offset, table});
    }
  }

  void AtLeastOne(const Trace& trace) {
    for (Domain& domain : DomainsOf(trace)) {
      domain.least = std::max(domain.least, (1 - trace.offset) / trace.scale);
    }
  }

  void Add(const Trace& trace, std::vector<double> Domain::* list,
           const std::vector<double>& numbers) {
    for (Domain& domain : DomainsOf(trace)) {
      for (const double number : numbers) {
        const double x = (number - trace.offset) / trace.scale;
        if (std::abs(x) < 1e15) (domain.*list).push_back(x);
      }
    }
  }

  void Set(const Trace& trace, bool Domain::* flag) {
    for (Domain& domain : DomainsOf(trace)) domain.*flag = true;
  }

  void LimitCoordinates(Trace trace, const Node& node) {
    const int64_t first = node.Int("batch_dims", 0);
    const bool has_columns = HasColumns(trace);
    for (int i = 0; i < trace.value->dim(-1).constant(); ++i) {
      if (has_columns) trace.column = i;
      Limit(trace, node.input(0)->dim(first + i));
    }
  }

  // The keys of LabelEncoder, OneHotEncoder, DictVectorizer, TfIdfVectorizer and their like.
  void LearnKeys(const Trace& trace, const Node& node) {
    for (const auto& [name, payload, fields] : node.attributes) {
      const bool is_key = name.starts_with("keys_") || name.starts_with("cats_") ||
                          name.starts_with("pool_") || name.ends_with("_vocabulary") ||
                          name == "stopwords";
      if (const auto* ints = std::get_if<Ints>(&payload); ints != nullptr && is_key) {
        Add(trace, &Domain::markers, {ints->begin(), ints->end()});
      } else if (const auto* words = std::get_if<std::vector<std::string>>(&payload)) {
        if (is_key) AddWords(trace, *words);
      }
    }
  }

  void AddWords(const Trace& trace, const std::vector<std::string>& words) {
    for (Domain& domain : DomainsOf(trace)) {
      domain.words.insert(domain.words.end(), words.begin(), words.end());
    }
  }

  void LearnQuantization(const Trace& trace, const Node& node) {
    const std::vector<double> step = FewNumbers(node.input(1));
    const std::vector<double> zero = FewNumbers(node.input(2));
    const Interval levels = RangeOf(node.output()->type());
    if (step.size() != 1 || !std::isfinite(step[0]) || !levels.has_upper()) return;
    const auto at = [&](int64_t level) {
      const double value = (static_cast<double>(level) - (zero.empty() ? 0 : zero[0])) * step[0];
      return (value - trace.offset) / trace.scale;
    };
    for (Domain& domain : DomainsOf(trace)) domain.quantized = {at(levels.lo), at(levels.hi)};
  }

  void LearnFromIndexing(const Trace& trace, const Node& node) {
    const Value& data = *node.input(0);
    switch (node.op) {
      case Op::kGather:
      case Op::kGatherElements:
      case Op::kScatter:
      case Op::kScatterElements: {
        const int axis = data.Axis(node.Int("axis", 0));
        return Limit(trace, data.dim(axis), data.is_constant() && axis == 0 ? &data : nullptr);
      }
      case Op::kGatherND:
      case Op::kScatterND:
        return LimitCoordinates(trace, node);
      case Op::kNegativeLogLikelihoodLoss:
      case Op::kSoftmaxCrossEntropyLoss:
        if (const auto* ignored = node.Find<int64_t>("ignore_index")) {
          Add(trace, &Domain::markers, {static_cast<double>(*ignored)});
        }
        return Limit(trace, data.dim(1));
      case Op::kTopK:
        return Limit(trace, data.dim(node.Int("axis", -1)) + 1);
      case Op::kReverseSequence:
        return Limit(trace, data.dim(node.Int("time_axis", 0)) + 1);
      case Op::kDiv:
      case Op::kMod:
        if (IsInteger(data.type())) AtLeastOne(trace);
        return;
      default:
        if (node.type == "ArrayFeatureExtractor") Limit(trace, data.dim(-1));
    }
  }

  void Learn(const Trace& trace, const Node& node, int index) {
    const Value* other = node.input(index == 0 ? 1 : 0);
    LearnKeys(trace, node);
    switch (node.op) {
      case Op::kEqual:
        if (other->tensor() != nullptr && other->type() == DType::kString) {
          AddWords(trace, other->tensor()->strings());
        }
        return Add(trace, &Domain::markers, FewNumbers(other));
      case Op::kGreater:
      case Op::kGreaterOrEqual:
      case Op::kLess:
      case Op::kLessOrEqual:
        return Add(trace, &Domain::thresholds, FewNumbers(other));
      case Op::kCast:
        if (IsInteger(node.output()->type())) Set(trace, &Domain::is_whole);
        if (node.output()->type() != DType::kBool) return;
        [[fallthrough]];
      case Op::kNonZero:
        return Add(trace, &Domain::markers, {0});
      case Op::kSub:
        if (index == 1 && FewNumbers(other) == std::vector{1.0}) Set(trace, &Domain::is_mask);
        return;
      case Op::kOneHot:
        for (const double depth : FewNumbers(index == 0 ? other : nullptr)) {
          Limit(trace, static_cast<int64_t>(depth));
        }
        return;
      case Op::kGRU:
      case Op::kLSTM:
      case Op::kRNN:
        if (index != 4) return;
        AtLeastOne(trace);
        return Limit(trace, node.input(0)->dim(node.Int("layout", 0)) + 1);
      case Op::kQuantizeLinear:
        if (index == 0) LearnQuantization(trace, node);
        return;
      case Op::kRoiAlign:
        if (index == 2) Limit(trace, node.input(0)->dim(0));
        return;
      default:
        if (index == 1 && node.op != Op::kReturn) LearnFromIndexing(trace, node);
    }
  }

  // The one column that a Gather or Slice takes, if it does.
  int ColumnTaken(const Trace& trace, const Node& node) const {
    if (!HasColumns(trace)) return trace.column;
    const std::vector<double> starts = FewNumbers(node.input(1));
    const std::vector<double> axes =
        node.op == Op::kGather ? std::vector<double>{static_cast<double>(node.Int("axis", 0))}
                               : FewNumbers(node.input(3));
    if (starts.size() != 1 || axes.size() != 1 ||
        trace.value->Axis(static_cast<int>(axes[0])) != trace.value->rank() - 1 ||
        (node.op == Op::kSlice && node.output()->dim(-1) != 1)) {
      return kAllColumns;
    }
    return NormalizeAxis(static_cast<int64_t>(std::clamp(starts[0], -99.0, 99.0)),
                         static_cast<int>(domains_.size()));
  }

  void Continue(Trace trace, Use use) {
    using enum Op;
    const Node& node = *use.node;
    if (const Value* inner = AcrossSubgraph(use)) {
      trace.value = inner;
      return Follow(trace);
    }
    if (!Carries(use) && !MapLinearly(use, trace)) return;
    if (node.op == kGather || node.op == kSlice) trace.column = ColumnTaken(trace, node);
    const bool splits_columns = node.op == kSplit && HasColumns(trace) &&
                                node.output_count() == std::ssize(domains_) &&
                                trace.value->Axis(node.Int("axis", 0)) == trace.value->rank() - 1;
    for (int i = 0; i < (node.op == kSplit ? node.output_count() : 1); ++i) {
      trace.value = node.output(i);
      if (splits_columns) trace.column = i;
      if (trace.value != nullptr && trace.value->type() != DType::kBool) Follow(trace);
    }
  }

  std::vector<Domain> domains_;
  std::vector<Trace> pending_;
  absl::flat_hash_set<std::pair<const Value*, int>> seen_;
};

bool IsUnboundedBy(Use use) {
  const Node& node = *use.node;
  if (node.op == Op::kLoop) return use.index == 0;
  const OpInfo* info = InfoOf(node);
  if (info == nullptr || !Contains(info->shape_operands, use.index)) return false;
  const Value* output = node.output();
  return output != nullptr &&
         (!output->has_rank() || !std::ranges::all_of(output->shape(), [](Dim dim) {
           return UpperBound(dim).has_value();
         }));
}

// Whether the magnitude of the input's elements reaches a use for which `is_goal` holds.
bool Reaches(const Value& input, bool (*is_goal)(Use), bool passes_comparisons) {
  using enum Op;
  static constexpr std::array kBounding = {kShape,  kSize,   kNonZero, kNonMaxSuppression,
                                           kArgMax, kArgMin, kSigmoid, kSoftmax};
  absl::flat_hash_set<const Value*> seen = {&input};
  for (std::vector pending = {&input}; !pending.empty();) {
    const Value& value = *pending.back();
    pending.pop_back();
    for (const Use use : value.uses) {
      if (is_goal(use)) return true;
      const Op op = use.node->op;
      if (std::ranges::count(kBounding, op) > 0 || (op == kGather && use.index == 1)) continue;
      const Value* inner = AcrossSubgraph(use);
      for (const Value* next : inner != nullptr ? Values{inner} : use.node->outputs) {
        if (next == nullptr || (next->type() == DType::kBool && !passes_comparisons)) continue;
        if (seen.insert(next).second) pending.push_back(next);
      }
    }
  }
  return false;
}

bool IsLoopCondition(Use use) {
  const Node* owner = use.node->op == Op::kReturn ? use.node->graph->owner : nullptr;
  return owner != nullptr && owner->op == Op::kLoop && use.index == 0;
}

}  // namespace

std::vector<Domain> DomainsOf(const Value& input) {
  std::vector<Domain> domains = Tracer(input).Run();
  const bool is_size = Reaches(input, IsUnboundedBy, /*passes_comparisons=*/false);
  const bool ends_a_loop = Reaches(input, IsLoopCondition, /*passes_comparisons=*/true);
  for (Domain& domain : domains) {
    domain.is_size = is_size;
    domain.ends_a_loop = ends_a_loop;
    domain.is_mask |= absl::StrContainsIgnoreCase(input.name, "mask");
  }
  return domains;
}

}  // namespace onnxfold::verify
