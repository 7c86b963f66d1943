// Operators that scale their input by its statistics, and the losses.
#include "ops/families.h"
#include "ops/linking.h"
#include "ops/operands.h"

namespace onnxfold {
namespace {

void DescribeBatchNormalization(Signature& s) {
  const bool is_training = s.node.output_count() > 1 || s.node.Flag("training_mode");
  const bool has_channels = s.in(0).rank() > 1 && s.node.Flag("spatial", true);
  Axes axes =
      has_channels && !is_training ? s.PassExcept(0, {{1}}) : PassLeading(s, is_training ? 0 : 1);
  if (has_channels) axes[1] = s.PassAll({{0, 1}, {1, 0}, {2, 0}, {3, 0}, {4, 0}});
  s.SetOutput(0, s.type(0), axes);
  for (int i = 1; i < s.node.output_count(); ++i) {
    s.SetOutput(i, s.type(3), has_channels ? Axes{axes[1]} : Unlinked(s.in(3).shape()));
  }
}

void DescribeInstanceNormalization(Signature& s) {
  Axes axes = PassLeading(s, 1);
  Require(axes.size() > 1);
  axes[1] = s.PassAll({{0, 1}, {1, 0}, {2, 0}});
  s.SetOutput(0, s.type(0), axes);
}

void DescribeGroupNormalization(Signature& s) { s.SetOutput(0, s.type(0), PassLeading(s, 1)); }

void SetStatistics(Signature& s, Axes axes, int first_normalized) {
  std::fill(axes.begin() + first_normalized, axes.end(), 1);
  for (const int output : {1, 2}) {
    s.SetOutput(output, TypeAttribute(s.node, "stash_type", DType::kFloat), axes);
  }
}

void DescribeLayerNormalization(Signature& s) {
  const int axis = s.in(0).Axis(s.node.Int("axis", -1));
  const Axes axes = PassLeading(s, axis, {{1, 2}});
  s.SetOutput(0, s.type(1), axes);
  SetStatistics(s, axes, axis);
}

void DescribeSkipLayerNormalization(Signature& s) {
  const int axis = s.in(0).Axis(-1);
  const Axes axes = PassLeading(s, axis, {{1}});
  s.SetOutput(0, s.type(0), axes);
  SetStatistics(s, axes, axis);
  s.SetOutput(3, s.type(0), axes);
}

void DescribeEmbedLayerNormalization(Signature& s) {
  Require(s.in(0).rank() == 2);
  const Axes axes{s.in(0).dim(0), s.in(0).dim(1), s.in(2).dim(1)};
  s.SetOutput(0, s.type(2), axes);
  s.SetOutput(1, DType::kInt32, Axes{axes[0]});
  s.SetOutput(2, s.type(2), axes);
}

void DescribeLrn(Signature& s) {
  Axes axes = s.PassExcept(0, {{1}});
  Require(axes.size() > 1);
  axes[1] = s.Window({0, 1}, Neutral::kZero, axes[1].dim);
  s.SetOutput(0, s.type(0), axes);
}

void DescribeLpNormalization(Signature& s) {
  const int axis = s.in(0).Axis(s.node.Int("axis", -1));
  Axes axes = s.PassExcept(0, {{axis}});
  axes[axis] = s.Combine({{0, axis}}, Neutral::kZero);
  s.SetOutput(0, s.type(0), axes);
}

void DescribeMeanVarianceNormalization(Signature& s) {
  const std::vector<int> axes = NormalizeAxes(s.node.IntList("axes", {0, 2, 3}), s.in(0).rank());
  s.SetOutput(0, s.type(0), axes.empty() ? PassLeading(s, 0) : s.PassExcept(0, axes));
}

// The scores are [batch, classes, more...], and the labels lack the classes.
void DescribeLoss(Signature& s) {
  Require(s.in(1).rank() > 0 && s.in(0).rank() == s.in(1).rank() + 1);
  const bool is_reduced = s.node.String("reduction", "mean") != "none";
  Axes scores = Unlinked(s.in(0).shape());
  Axes losses;
  for (int i = 0; !is_reduced && i < s.in(1).rank(); ++i) {
    const int axis = i == 0 ? 0 : i + 1;
    losses.push_back(scores[axis] = s.PassAll({{0, axis}, {1, i}}));
  }
  s.AddGuard({1, 0});
  s.SetOutput(0, s.type(0), losses);
  s.SetOutput(1, s.type(0), scores);
}

}  // namespace

std::vector<OpInfo> NormalizationOps() {
  return {
      {"BatchNormalization", DescribeBatchNormalization},
      {"InstanceNormalization", DescribeInstanceNormalization},
      {"GroupNormalization", DescribeGroupNormalization},
      {"LayerNormalization", DescribeLayerNormalization},
      {"RMSNormalization", DescribeLayerNormalization},
      {"SimplifiedLayerNormalization", DescribeLayerNormalization},  // ONNX Runtime's own.
      {"LRN", DescribeLrn},
      {"LpNormalization", DescribeLpNormalization},
      {"MeanVarianceNormalization", DescribeMeanVarianceNormalization},
      {"NegativeLogLikelihoodLoss", DescribeLoss},
      {"SoftmaxCrossEntropyLoss", DescribeLoss},
      Microsoft("SkipLayerNormalization", DescribeSkipLayerNormalization),
      Microsoft("SkipSimplifiedLayerNormalization", DescribeSkipLayerNormalization),
      Microsoft("EmbedLayerNormalization", DescribeEmbedLayerNormalization),
  };
}

}  // namespace onnxfold
