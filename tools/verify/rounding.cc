#include "tools/verify/rounding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "onnxfold/ir/walk.h"
#include "onnxfold/ops/op_info.h"
#include "onnxfold/rewrite/builder.h"

namespace onnxfold::verify {
namespace {

// The error added to x is gain * (x*a - x*b - x*(a - b)), which is what rounding leaves of zero.
// That needs no random operator, and like real rounding it keeps equal values equal. Whole numbers
// are spared, since they may be counts or indices.
struct Noise {
  DType type;
  double unit_gain;  // The size of its ulp in those of a float.
  double most_gain;
};
constexpr std::array kNoises = {Noise{DType::kFloat, 1, 32}, Noise{DType::kFloat16, 0x1p13, 1}};
constexpr double kAllWhole = 0x1p24;  // From here on every float is.
constexpr int kTerms = 4;             // a, b, a - b and the gain.

std::string InputName(const Noise& noise, int term) {
  return absl::StrCat("onnxfold_noise_", NameOf(noise.type), "_", term);
}

bool Rounds(const Node& node) {
  using enum Op;
  static constexpr std::array kExact = {
      kAbs,           kCast,     kCastLike, kCeil,    kClip, kDropout,   kFlatten, kFloor,
      kGlobalMaxPool, kIdentity, kMax,      kMaxPool, kMin,  kNeg,       kPad,     kReduceMax,
      kReduceMin,     kRelu,     kRound,    kSign,    kTopK, kTranspose, kTrilu,   kUnique};
  const OpInfo* info = InfoOf(node);
  return node.output() != nullptr && IsFloat(node.output()->type()) && node.Subgraphs().empty() &&
         std::ranges::count(kExact, node.op) == 0 && (info == nullptr || info->moved_inputs == 0);
}

bool IsSameOperand(const Value* a, const Value* b) {
  if (a == nullptr || b == nullptr) return a == b;
  if (a->is_constant() && b->is_constant()) return *a->tensor() == *b->tensor();
  return a->name == b->name && a->static_shape() == b->static_shape();
}

bool IsSameWork(const Node& a, const Node& b) {
  return a.type == b.type && std::ranges::equal(a.inputs, b.inputs, IsSameOperand) &&
         std::ranges::equal(a.attributes, b.attributes, [](const auto& x, const auto& y) {
           return x.name == y.name && x.value == y.value;
         });
}

// A node that the result has as well rounds there as it does here.
std::vector<const Node*> NodesThatMayRoundOtherwise(const Model& original, const Model& result) {
  absl::flat_hash_map<std::string_view, const Node*> by_output;
  for (const Node* node : SortedNodesWithSubgraphs(result.graph())) {
    if (node->output() != nullptr) by_output[node->output()->name] = node;
  }
  std::vector<const Node*> nodes = SortedNodesWithSubgraphs(original.graph());
  std::erase_if(nodes, [&](const Node* node) {
    if (!Rounds(*node)) return true;
    const auto twin = by_output.find(node->output()->name);
    return twin != by_output.end() && IsSameWork(*node, *twin->second);
  });
  return nodes;
}

class NoiseWriter {
 public:
  explicit NoiseWriter(Model& model) : model_(model) {
    for (const Noise& noise : kNoises) {
      for (int term = 0; term < kTerms; ++term) {
        terms_[noise.type].push_back(model.AddInput(model.graph(), InputName(noise, term),
                                                    {.type = DType::kFloat, .shape = Shape{}}));
      }
    }
  }

  // The inputs too, since what cancels within a node is not seen in its output.
  void Disturb(const Node& node) {
    Builder b(model_, *node.graph, node.position);
    for (int i = 0; i < node.input_count(); ++i) {
      if (const Value* noisy = Noisy(b, node.input(i))) model_.SetInput(node, i, noisy);
    }
    for (const Value* output : node.outputs) {
      if (const Value* noisy = Noisy(b, output)) model_.ReplaceAllUses(*output, noisy);
    }
    b.Attach();
  }

 private:
  // Null for what gets no noise. Arithmetic on shapes is among that: it has to be exact.
  const Value* Noisy(Builder& b, const Value* value) {
    if (value == nullptr || !value->facts.is_data_dependent || noisy_.contains(value)) {
      return nullptr;
    }
    const auto noise = std::ranges::find(kNoises, value->type(), &Noise::type);
    if (noise == kNoises.end()) return nullptr;
    const Values& terms = terms_[noise->type];
    const Value* x = b.Cast(value, DType::kFloat);
    const Value* finite = b.Add(
        Op::kClip, {x, b.Scalar(DType::kFloat, -kAllWhole), b.Scalar(DType::kFloat, kAllWhole)});
    const auto times = [&](int term) { return b.Add(Op::kMul, {finite, terms[term]}); };
    const Value* error = b.Add(Op::kSub, {times(0), times(1)});
    error = b.Add(Op::kMul, {b.Add(Op::kSub, {error, times(2)}), terms[3]});
    const Value* fraction = b.Add(Op::kSub, {finite, b.Add(Op::kFloor, {finite})});
    error = b.Add(Op::kMul, {error, b.Add(Op::kCeil, {fraction})});
    return *noisy_.insert(b.Cast(b.Add(Op::kAdd, {x, error}), value->type())).first;
  }

  Model& model_;
  absl::flat_hash_map<DType, Values> terms_;
  absl::flat_hash_set<const Value*> noisy_;
};

}  // namespace

NoisyTwin::NoisyTwin(Lab& lab, const Subject& original, const Model& result)
    : lab_(&lab), original_(&original) {
  const std::unique_ptr<Model> model = original.Copy();
  const std::vector<const Node*> nodes = NodesThatMayRoundOtherwise(*model, result);
  NoiseWriter writer(*model);
  for (const Node* node : nodes) writer.Disturb(*node);
  worker_ = lab.Launch(lab.Store(*model));
}

absl::StatusOr<Results> NoisyTwin::Run(NamedData feed, int run) {
  std::mt19937 random(run / 2);
  for (const Noise& noise : kNoises) {
    const double a = std::uniform_real_distribution<float>(1.5, 2)(random);
    const double b = std::uniform_real_distribution<float>(1, 1.5)(random);
    const double gain = noise.unit_gain * std::min(std::ldexp(1, run / 2 % 6), noise.most_gain);
    const std::array<double, kTerms> terms = {a, b, a - b, run % 2 == 0 ? gain : -gain};
    for (int term = 0; term < kTerms; ++term) {
      feed[InputName(noise, term)] = {Tensor::FromDoubles(DType::kFloat, {}, {&terms.at(term), 1})};
    }
  }
  worker_->Start(feed);
  constexpr int kSlowdown = 10;
  return original_->Read(worker_->Finish(kSlowdown * lab_->run_limit()));
}

}  // namespace onnxfold::verify
