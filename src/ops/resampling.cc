// Operators that read an image or a signal on another grid.
#include <cmath>
#include <numeric>

#include "ops/families.h"
#include "ops/linking.h"
#include "ops/operands.h"
#include "ops/value_range.h"

namespace onnxfold {
namespace {

// Runtimes multiply as floats. For a whole number or a short binary fraction that is exact, at any
// extent that a tensor has in practice.
std::optional<Dim> Scaled(Dim extent, float scale) {
  Require(scale > 0 && scale < 0x1p24F);
  if (extent.is_constant()) {
    const float product = static_cast<float>(extent.constant()) * scale;
    Require(product < 0x1p62F);
    return static_cast<int64_t>(product);
  }
  constexpr int64_t kLargestDenominator = 1024;
  constexpr int64_t kLargestNumerator = 15;
  const float parts = scale * kLargestDenominator;
  if (parts != std::floor(parts)) return std::nullopt;
  const int64_t common = std::gcd(static_cast<int64_t>(parts), kLargestDenominator);
  const int64_t numerator = static_cast<int64_t>(parts) / common;
  if (common != kLargestDenominator && numerator > kLargestNumerator) return std::nullopt;
  return FloorDiv(extent * numerator, kLargestDenominator / common);
}

// What a Resize does to one axis.
struct Resizing {
  std::optional<Dim> extent;
  bool is_kept = false;
  std::optional<Dim> at_most = {};  // Without an extent.
};

std::vector<Resizing> BySizes(const Signature& s, const std::vector<int>& axes) {
  std::vector<Resizing> resizings(axes.size());
  if (!s.in(3).static_shape() ||
      s.node.String("keep_aspect_ratio_policy", "stretch") != "stretch") {
    return resizings;
  }
  const std::vector<Dim> sizes = s.Contents(3);
  Require(sizes.size() == axes.size());
  for (size_t i = 0; i < axes.size(); ++i) {
    resizings[i] = {Max(sizes[i], 0), sizes[i] == s.in(0).dim(axes[i])};
  }
  return resizings;
}

Resizing ByScale(Dim extent, Bounds scale) {
  Resizing resizing;
  if (scale.lo == scale.hi)
    resizing = {Scaled(extent, static_cast<float>(scale.hi)), scale.hi == 1};
  if (extent.range().has_upper()) {
    constexpr double kRounding = 1 + 0x1p-22;
    resizing.at_most =
        WholePartBelow(static_cast<double>(extent.range().hi) * scale.hi * kRounding);
  }
  return resizing;
}

std::vector<Resizing> ByScales(const Signature& s, const std::vector<int>& axes, bool crops) {
  std::vector<Resizing> resizings(axes.size());
  if (crops) return resizings;  // Runtimes differ on whether the region scales the result.
  const auto* attribute = s.node.Find<std::vector<float>>("scales");
  const Value* operand = attribute ? nullptr : &s.in(s.node.opset < 11 ? 1 : 2);
  Require(attribute ? attribute->size() == axes.size()
                    : operand->tensor() == nullptr || operand->size() == std::ssize(axes));
  for (int i = 0; i < std::ssize(axes); ++i) {
    const Bounds scale =
        attribute ? Bounds{(*attribute)[i], (*attribute)[i]} : ElementRange(*operand, i);
    resizings[i] = ByScale(s.in(0).dim(axes[i]), scale);
  }
  return resizings;
}

void DescribeResize(Signature& s) {
  const int rank = s.in(0).rank();
  Ints all(rank);
  std::iota(all.begin(), all.end(), 0);
  const std::vector<int> axes = NormalizeAxes(s.node.IntList("axes", all), rank);
  const std::string_view coordinates = s.node.String("coordinate_transformation_mode", "");
  const bool has_sizes = s.has(3) && !(s.in(3).has_rank() && s.in(3).size() == 0);
  const std::vector<Resizing> listed =
      has_sizes ? BySizes(s, axes) : ByScales(s, axes, coordinates == "tf_crop_and_resize");
  std::vector<Resizing> resizings;
  for (const Dim extent : s.in(0).shape()) resizings.push_back({extent, true});
  for (size_t i = 0; i < axes.size(); ++i) resizings[axes[i]] = listed[i];

  const bool data_decides =
      s.node.input_count() > 1 && s.node.inputs.back()->facts.is_data_dependent;
  Axes result;
  for (int axis = 0; const auto& [extent, is_kept, at_most] : resizings) {
    // An interpolation reads its neighbors even with the weight 0, and they may be NaN.
    const bool reads_one = s.node.String("mode", "nearest") == "nearest" || (rank >= 4 && axis < 2);
    if (is_kept && reads_one && !coordinates.starts_with("tf_")) {
      result.push_back(s.Pass({0, axis}));
    } else if (extent) {
      result.emplace_back(*extent);
    } else {
      result.emplace_back(data_decides ? s.Selected(0, axis, at_most)
                                       : s.Unknown(0, axis, at_most));
    }
    ++axis;
  }
  s.SetOutput(0, s.type(0), result);
}

void DescribeRoiAlign(Signature& s) {
  s.AddGuard({1, 0});  // The size of a box decides how many samples are taken.
  s.AddGuard({2, 0});
  s.SetOutput(
      0, s.type(0),
      Axes{s.PassAll({{1, 0}, {2, 0}}), s.Pass({0, 1}), ExtentAttribute(s.node, "output_height", 1),
           ExtentAttribute(s.node, "output_width", 1)});
}

void DescribeGridSample(Signature& s) {
  Require(s.in(0).rank() == s.in(1).rank());
  Axes axes{s.PassAll({{0, 0}, {1, 0}}), s.Pass({0, 1})};
  for (int axis = 1; axis < s.in(1).rank() - 1; ++axis) axes.push_back(s.Pass({1, axis}));
  s.AddGuard({1, 0});  // Reflecting a NaN gives an index out of range.
  s.SetOutput(0, s.type(0), axes);
}

void DescribeAffineGrid(Signature& s) {
  const std::vector<Dim> size = s.Contents(1);
  Require(size.size() == 4 || size.size() == 5);
  Axes axes{size[0] == s.in(0).dim(0) ? s.Pass({0, 0}) : Max(size[0], 0)};
  for (size_t i = 2; i < size.size(); ++i) axes.emplace_back(Max(size[i], 0));
  axes.emplace_back(Dim(std::ssize(size) - 2));
  s.SetOutput(0, s.type(0), axes);
}

void DescribeBlockMove(Signature& s) {
  const Value& x = s.in(0);
  Require(x.rank() == 4);
  const Dim block = ExtentAttribute(s.node, "blocksize");
  const bool to_space = s.node.op == Op::kDepthToSpace;
  Axes axes{s.Pass({0, 0}),
            to_space ? FloorDiv(x.dim(1), block * block) : x.dim(1) * block * block};
  for (const int axis : {2, 3}) {
    axes.push_back(to_space ? s.Window({0, axis}, Neutral::kZero, x.dim(axis) * block)
                            : FloorDiv(x.dim(axis), block));
  }
  s.SetOutput(0, s.type(0), axes);
}

Dim LengthOperand(const Signature& s, int input) {
  const std::vector<Dim> contents = s.Contents(input);
  Require(contents.size() == 1);
  return Max(contents[0], 0);
}

void DescribeStft(Signature& s) {
  const Dim step = LengthOperand(s, 1);
  Require(step != 0);
  const Dim length = s.has(2) ? s.in(2).dim(0) : LengthOperand(s, 3);
  const Dim frames = Max(FloorDiv(s.in(0).dim(1) - length, step) + 1, 0);
  s.SetOutput(0, s.type(0),
              Axes{s.Pass({0, 0}), s.Window({0, 1}, Neutral::kZero, frames),
                   s.node.Flag("onesided", true) ? FloorDiv(length, 2) + 1 : length, 2});
}

// The last axis holds the real part and perhaps the imaginary one.
void DescribeDft(Signature& s) {
  const Ints operand = s.has(2) ? s.Constants(2) : Ints{-2};
  Require(operand.size() == 1);
  const int axis = s.in(0).Axis(s.node.opset < 20 ? s.node.Int("axis", 1) : operand[0]);
  const int last = s.in(0).rank() - 1;
  Require(axis != last);
  Axes axes = s.PassExcept(0, {{axis, last}});
  const bool is_one_sided = s.node.Flag("onesided");
  const bool gives_reals = is_one_sided && s.node.Flag("inverse");
  const Dim natural = gives_reals ? Max((axes[axis].dim - 1) * 2, 0) : axes[axis].dim;
  const Dim length = s.has(1) ? LengthOperand(s, 1) : natural;
  axes[axis] = is_one_sided && !gives_reals ? FloorDiv(length, 2) + 1 : length;
  axes[last] = gives_reals ? 1 : 2;
  s.SetOutput(0, s.type(0), axes);
}

void DescribeWindowFunction(Signature& s) {
  s.SetOutput(0, TypeAttribute(s.node, "output_datatype", DType::kFloat),
              Axes{LengthOperand(s, 0)});
}

}  // namespace

std::vector<OpInfo> ResamplingOps() {
  return {
      {"Resize", DescribeResize, nullptr, 0, Inputs({1, 2, 3})},
      {"Upsample", DescribeResize, nullptr, 0, Inputs({1})},
      {"RoiAlign", DescribeRoiAlign},
      {"GridSample", DescribeGridSample},
      {"AffineGrid", DescribeAffineGrid, nullptr, 0, Inputs({1})},
      {"DepthToSpace", DescribeBlockMove},
      {"SpaceToDepth", DescribeBlockMove},
      {"STFT", DescribeStft, nullptr, 0, Inputs({1, 3})},
      {"DFT", DescribeDft, nullptr, 0, Inputs({1, 2})},
      {"BlackmanWindow", DescribeWindowFunction, nullptr, 0, Inputs({0})},
      {"HammingWindow", DescribeWindowFunction, nullptr, 0, Inputs({0})},
      {"HannWindow", DescribeWindowFunction, nullptr, 0, Inputs({0})},
  };
}

}  // namespace onnxfold
