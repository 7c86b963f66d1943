#include "tools/verify/generate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

#include "tools/verify/protos.h"

namespace onnxfold::verify {
namespace {

using Random = std::mt19937_64;

double Uniform(Random& random, double low = 0, double high = 1) {
  return std::uniform_real_distribution(low, high)(random);
}

template <typename List>
const auto& Pick(Random& random, const List& list) {
  return list[random() % list.size()];
}

struct Recipe {
  // Floats are center + spread * z, where z is standard normal, or uniform from -1 to 1.
  bool is_normal;
  double center;
  double spread;
  double density;            // Of the ones in a mask.
  double marked;             // The share of elements that are at a marker, or near a threshold.
  int distinct = 0;          // If set, integers take no more values than this.
  bool counts_back = false;  // Indices are negative too.
};

constexpr auto kRecipes = std::to_array<Recipe>({
    {true, 0, 1, 0.7, 0.2},
    {false, 0.5, 0.5, 1, 0},
    {true, 0, 4, 0.9, 0.03},
    {false, -1, 0.9, 0, 1, 1},
    {false, 1.5, 0.5, 1, 0},
    {true, 0, 0.3, 0.3, 0.6, 5},
    {true, 0, 16, 0.8, 0.1, 0, true},
    {false, 0.05, 0.05, 0.5, 0.3},
});
constexpr int kOverridingTrial = 5;
constexpr double kHuge = 8;

// `setting` is for an input of a few numbers, such as the speed of a voice or a solver's tolerance,
// whose wrong values mean a run without end.
Recipe RecipeOf(int trial, const Domain& setting, Random& random) {
  if (setting.is_size) return {false, 1, 0.4, 1, 0};
  if (setting.ends_a_loop) return {false, 0.5, 0.45, 1, 0};
  if (trial < std::ssize(kRecipes)) return kRecipes.at(trial);
  // Later trials search for what the first ones missed.
  Recipe recipe = Pick(random, kRecipes);
  recipe.center = Pick(random, std::array{0.0, 0.0, 0.5, 0.5, 1.0, -1.0, 3.0});
  recipe.spread = std::exp2(Uniform(random, -6, 6));
  recipe.density = Uniform(random);
  return recipe;
}

// The numbers of one column of one input.
class Source {
 public:
  Source(DType type, const Domain& domain, Recipe recipe, Generator::Attempt attempt,
         const Sizes& sizes, int64_t longest_axis, Random& random)
      : domain_(domain), recipe_(recipe), random_(random) {
    if (attempt.caution >= 2) recipe_ = {false, 0.5, 0.5, std::max(recipe.density, 0.5), 0};
    if (attempt.caution >= 4) recipe_ = {false, 0.75, 0.25, attempt.caution == 4 ? 1.0 : 0.0, 0};
    is_whole_ = !IsFloat(type) || (domain.is_whole && !domain.limits.empty());
    is_mask_ = type == DType::kBool || (domain.is_mask && domain.limits.empty() &&
                                        (!IsFloat(type) || attempt.trial % 2 == 0));
    if (is_whole_) {
      ChooseRange(type, attempt, sizes, longest_axis);
    } else if (domain.is_size && recipe_.spread + std::abs(recipe_.center) > 2) {
      recipe_.spread = 1;
      recipe_.center = 0;
    }
    if (domain.quantized && !is_whole_ && attempt.trial % 4 != 2) {
      const auto [low, high] = *domain.quantized;
      recipe_ = {false, std::midpoint(low, high), (high - low) / 2 * Uniform(random, 0.5, 1)};
    }
    const Interval range = RangeOf(type);
    lowest_ = static_cast<double>(range.lo);
    highest_ = static_cast<double>(range.hi);
    if (recipe_.marked == 1 && !domain.markers.empty()) marker_ = Pick(random, domain.markers);
    for (int i = 0; i < recipe_.distinct && is_whole_; ++i) few_.push_back(Whole());
  }

  double Next() {
    if (is_mask_) return Uniform(random_) < recipe_.density ? 1 : 0;
    return std::clamp(Uniform(random_) < recipe_.marked ? Marked() : Plain(), lowest_, highest_);
  }

 private:
  void ChooseRange(DType type, Generator::Attempt attempt, const Sizes& sizes,
                   int64_t longest_axis) {
    double low = std::max(0.0, domain_.least);
    double end = std::numeric_limits<double>::infinity();
    for (const Domain::Limit& limit : domain_.limits) {
      const std::optional<int64_t> rows = Evaluate(limit.rows, sizes);
      if (!rows) continue;
      low = std::max(low, -limit.offset / limit.scale);
      end = std::min(end, (static_cast<double>(*rows) - limit.offset) / limit.scale);
    }
    if (std::isinf(end)) {
      // It may be a length, a flag, a pixel or a plain number.
      const std::array ends = {static_cast<double>(longest_axis) + 1, 10.0, 2.0};
      end = low + (BitsOf(type) == 8 ? 128 : ends.at(attempt.trial % ends.size()));
      if (type == DType::kUint8) end = 256;
      if (domain_.is_size) end = std::min(end, 13.0);
    }
    if (attempt.caution >= 1) end = std::min(end, low + std::max(2.0, (end - low) / 4));
    if (attempt.caution >= 3) end = std::min(end, low + 2);
    if (attempt.caution == 4) low = std::max(low, std::min(1.0, end - 1));
    if (attempt.caution >= 4) end = low + 1;
    if (recipe_.counts_back && attempt.caution == 0 && low == 0 && !domain_.is_size) low = -end;
    low_ = static_cast<int64_t>(std::clamp(std::ceil(low), -1e15, 1e15));
    high_ = std::max(low_, static_cast<int64_t>(std::clamp(std::ceil(end), -1e15, 1e15)) - 1);
  }

  // The ends of the range more often than chance would have them.
  double Whole() {
    constexpr double kAtEnds = 0.06;
    if (Uniform(random_) < kAtEnds) return static_cast<double>(random_() % 2 == 0 ? low_ : high_);
    return static_cast<double>(std::uniform_int_distribution(low_, high_)(random_));
  }

  double Deviation() {
    return recipe_.spread * (recipe_.is_normal ? normal_(random_) : Uniform(random_, -1, 1));
  }

  double Plain() {
    if (!is_whole_) return recipe_.center + Deviation();
    return few_.empty() ? Whole() : Pick(random_, few_);
  }

  double Marked() {
    if (marker_) return *marker_;
    const size_t count = domain_.markers.size() + domain_.thresholds.size();
    if (count == 0) return Plain();
    const size_t i = random_() % count;
    if (i < domain_.markers.size()) return domain_.markers[i];
    const double threshold = domain_.thresholds[i - domain_.markers.size()];
    if (is_whole_) return std::round(threshold) + std::floor(Uniform(random_, -1, 2));
    // Some are right at it, which tells > from >=.
    constexpr double kAtThreshold = 0.2;
    if (recipe_.marked == 1) return threshold + Plain();
    return threshold + (Uniform(random_) < kAtThreshold ? 0 : Deviation());
  }

  const Domain& domain_;
  Recipe recipe_;
  Random& random_;
  std::normal_distribution<double> normal_;
  bool is_whole_;
  bool is_mask_;
  int64_t low_ = 0;
  int64_t high_ = 0;
  double lowest_;
  double highest_;
  std::optional<double> marker_;
  std::vector<double> few_;
};

Tensor MakeStrings(const Ints& dims, const Domain& domain, Random& random) {
  static constexpr std::array kFillers = {"a", "the", "Monday", "7", "0.5", "two words", "é", ""};
  std::vector<std::string> strings(ElementCount(dims));
  for (std::string& text : strings) {
    const bool is_known = !domain.words.empty() && Uniform(random) < 0.8;
    text = is_known ? Pick(random, domain.words) : Pick(random, kFillers);
  }
  return Tensor::FromStrings(dims, std::move(strings));
}

Ints DimsOf(const Value& input, const Sizes& sizes, Generator::Attempt attempt) {
  Ints dims;
  if (!input.has_rank()) {
    constexpr std::array<int, SizeChooser::kPlans> kRanks = {2, 1, 3, 4, 0};
    for (int i = 0; i < kRanks.at(attempt.plan); ++i) dims.push_back(2 + (attempt.trial + i) % 4);
    return dims;
  }
  for (const Dim dim : input.shape()) dims.push_back(Evaluate(dim, sizes).value_or(1));
  return dims;
}

void MarkChangedRows(const std::vector<ChangedWeight>& changed, Domain& domain) {
  for (const Domain::Limit& limit : domain.limits) {
    const auto table = std::ranges::find(changed, limit.table, &ChangedWeight::in_original);
    if (table == changed.end()) continue;
    const int64_t width = limit.table->tensor()->size() / limit.rows.constant();
    for (const int64_t element : table->elements) {
      const int64_t row = element / width;
      domain.markers.push_back((static_cast<double>(row) - limit.offset) / limit.scale);
    }
  }
}

// A caller may feed an input that has a default, so a result must not have folded that in.
std::optional<Tensor> Overridden(const Tensor& default_value, Random& random) {
  constexpr int64_t kLargest = 1 << 16;
  if (!IsFloat(default_value.type()) || default_value.size() > kLargest) return std::nullopt;
  std::vector<double> values = default_value.ToDoubles();
  for (double& value : values) value = value * Uniform(random, 1, 1.25) + 0.01;
  return Tensor::FromDoubles(default_value.type(), default_value.dims(), values);
}

}  // namespace

Generator::Generator(Model& original, const std::vector<const Value*>& inputs,
                     const std::vector<ChangedWeight>& changed, uint64_t seed)
    : sizes_(original, inputs), seed_(seed) {
  for (const Value* value : inputs) {
    Input& input = inputs_.emplace_back(value);
    input.default_value = original.graph().inputs.at(value->index).default_value;
    if (!input.default_value) input.columns = DomainsOf(*value);
    for (Domain& domain : input.columns) MarkChangedRows(changed, domain);
  }
}

std::optional<NamedData> Generator::Make(Attempt attempt) const {
  const std::optional<Sizes> sizes = sizes_.Choose(attempt.trial, attempt.plan);
  if (!sizes) return std::nullopt;
  int64_t longest_axis = 1;
  for (const Input& input : inputs_) {
    for (const int64_t dim : input.default_value ? Ints() : DimsOf(*input.value, *sizes, attempt)) {
      longest_axis = std::max(longest_axis, dim);
    }
  }
  std::seed_seq seed{seed_, seed_ >> 32, static_cast<uint64_t>(attempt.trial)};
  Random random(seed);
  NamedData data;
  for (const auto& [value, columns, default_value] : inputs_) {
    const auto make = [&](DType type, const Ints& dims) {
      if (type == DType::kString) return MakeStrings(dims, columns[0], random);
      if (!IsNumeric(type)) {
        std::string bytes(ByteCount(type, dims), '\0');
        for (char& byte : bytes)
          byte = static_cast<char>(random() & 0x37);  // Finite in any format.
        return Tensor::FromBytes(type, dims, std::move(bytes));
      }
      const bool is_setting = ElementCount(dims) <= 4 && type != DType::kBool;
      const Recipe recipe = RecipeOf(attempt.trial, is_setting ? columns[0] : Domain(), random);
      std::vector<Source> sources;
      for (const Domain& domain : columns) {
        sources.emplace_back(type, domain, recipe, attempt, *sizes, longest_axis, random);
      }
      std::vector<double> values(ElementCount(dims));
      for (size_t i = 0; i < values.size(); ++i) values[i] = sources[i % sources.size()].Next();
      return Tensor::FromDoubles(type, dims, values);
    };
    if (default_value) {
      if (attempt.trial != kOverridingTrial || attempt.caution > 0) continue;
      if (const auto tensor = Overridden(*default_value, random)) data[value->name] = {*tensor};
    } else if (value->facts.container_type.empty()) {
      data[value->name] = {make(value->type(), DimsOf(*value, *sizes, attempt))};
    } else {
      data[value->name] = MakeContainer(value->facts.container_type, make);
    }
  }
  return data;
}

bool Generator::IsHuge(const NamedData& inputs) {
  return std::ranges::any_of(inputs, [](const auto& entry) {
    const Tensor& tensor = entry.second.tensor;
    return IsFloat(tensor.type()) &&
           std::ranges::any_of(tensor.ToFloats(), [](float x) { return std::abs(x) > kHuge; });
  });
}

}  // namespace onnxfold::verify
