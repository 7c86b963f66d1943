#include "tools/verify/compare.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace onnxfold::verify {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A difference is rounding if it is at most this many times the largest that rounding caused.
constexpr double kSpreadMargin = 4;
// A value that rounding can move by more than this part of itself shows nothing.
constexpr double kWidestUsefulMargin = 0.1;

void Flatten(const Datum& datum, const std::string& name, const std::string& place, Leaves& into) {
  switch (datum.kind) {
    case Datum::Kind::kTensor:
      into[{name, place}] = datum.tensor;
      return;
    case Datum::Kind::kMap:
      Flatten(datum.items.at(0), name, place + ".keys", into);
      return Flatten(datum.items.at(1), name, place + ".values", into);
    case Datum::Kind::kNothing:
      into[{name, place + ".nothing"}] = Tensor::FromInts(DType::kBool, {}, Ints{1});
      return;
    case Datum::Kind::kSequence:
      into[{name, place + ".length"}] =
          Tensor::FromInts(DType::kInt64, {}, Ints{std::ssize(datum.items)});
      for (size_t i = 0; i < datum.items.size(); ++i) {
        Flatten(datum.items[i], name, absl::StrCat(place, "[", i, "]"), into);
      }
  }
}

std::vector<double> NumbersOf(const Tensor& tensor) {
  return IsNumeric(tensor.type()) ? tensor.ToDoubles() : std::vector<double>(tensor.size());
}

// For tensors of one type and shape. NaN equals NaN, and is infinitely far from anything else.
std::vector<double> Distances(const Tensor& a, const Tensor& b) {
  std::vector<double> distances(a.size());
  if (a == b) return distances;
  if (a.type() == DType::kString) {
    std::ranges::transform(a.strings(), b.strings(), distances.begin(),
                           [](const auto& x, const auto& y) { return x == y ? 0 : kInfinity; });
    return distances;
  }
  if (!IsNumeric(a.type())) return std::vector(a.size(), kInfinity);
  std::ranges::transform(a.ToDoubles(), b.ToDoubles(), distances.begin(), [](double x, double y) {
    if (x == y || (std::isnan(x) && std::isnan(y))) return 0.0;
    return std::isfinite(x) && std::isfinite(y) ? std::abs(x - y) : kInfinity;
  });
  if (!IsInteger(a.type()) || BitsOf(a.type()) < 64) return distances;
  // Doubles do not tell large integers apart.
  const Tensor::Bytes x = a.ReadBytes();
  const Tensor::Bytes y = b.ReadBytes();
  for (size_t i = 0; i < distances.size(); ++i) {
    if (distances[i] == 0 && x->compare(8 * i, 8, *y, 8 * i, 8) != 0) distances[i] = 1;
  }
  return distances;
}

// The lower quartile, which neither masked logits nor zeros can move far.
double TypicalMagnitude(std::vector<double> values) {
  std::erase_if(values, [](double value) { return value == 0 || !std::isfinite(value); });
  if (values.empty()) return 0;
  for (double& value : values) value = std::abs(value);
  const auto quartile = values.begin() + std::ssize(values) / 4;
  std::ranges::nth_element(values, quartile);
  return *quartile;
}

// One for all outputs is not meant for labels and indices.
std::optional<double> UsersTolerance(const std::map<std::string, double>& by_glob,
                                     const std::string& output, DType type) {
  if (const auto exact = by_glob.find(output); exact != by_glob.end()) return exact->second;
  const std::pair<const std::string, double>* longest = nullptr;
  for (const auto& entry : by_glob) {
    const bool loosens_all = entry.first == "*" && entry.second > 0;
    if (!Names(entry.first, output) || (loosens_all && !IsFloat(type))) continue;
    if (longest == nullptr || entry.first.size() > longest->first.size()) longest = &entry;
  }
  return longest != nullptr ? std::optional(longest->second) : std::nullopt;
}

struct Tolerance {
  double relative;
  double absolute;
  bool is_tightened;  // By the user, who then wants no excuses.
};

Tolerance ToleranceOf(const std::string& output, DType type, double typical,
                      const Standard& standard) {
  double relative = type == DType::kBfloat16 ? 1.6e-2 : type == DType::kFloat16 ? 2e-3 : 2e-5;
  if (standard.is_stored) relative = std::max(1e-3, 5 * relative);
  if (!IsFloat(type)) relative = 0;
  const double absolute = relative * (standard.is_stored ? std::max(typical, 1.0) : typical);
  const double rtol = UsersTolerance(standard.options->rtol, output, type).value_or(relative);
  const std::optional<double> atol = UsersTolerance(standard.options->atol, output, type);
  const bool is_atol_tight = atol && *atol <= absolute && rtol == relative;
  return {rtol, atol.value_or(absolute), rtol < relative || is_atol_tight};
}

std::string ElementText(const Tensor& tensor, int64_t index) {
  if (tensor.type() == DType::kString) {
    return absl::StrCat("\"", absl::Utf8SafeCEscape(tensor.strings()[index].substr(0, 60)), "\"");
  }
  if (!IsNumeric(tensor.type())) return "other bytes";
  if (tensor.type() == DType::kInt64) return absl::StrCat(tensor.ToInts()[index]);
  return absl::StrFormat("%.*g", IsFloat(tensor.type()) ? 8 : 20, tensor.ToDoubles()[index]);
}

std::string IndexText(const Ints& dims, int64_t index) {
  Ints position(dims.size());
  for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis]) {
    position[axis] = index % dims[axis];
  }
  return dims.empty() ? "" : absl::StrCat("[", absl::StrJoin(position, ", "), "]");
}

class LeafComparison {
 public:
  LeafComparison(const Leaves::value_type& expected, const Standard& standard,
                 Difference& difference)
      : output_(expected.first.first),
        label_(absl::StrCat("\"", output_, "\"", expected.first.second)),
        expected_(expected.second),
        standard_(standard),
        spread_(standard.spread != nullptr ? standard.spread->Find(expected.first) : nullptr),
        difference_(difference),
        tally_(difference.outputs[output_]) {}

  void Against(const Tensor* actual) {
    if (actual != nullptr && actual->type() == expected_.type() &&
        actual->dims() == expected_.dims()) {
      return CompareElements(*actual);
    }
    const bool is_alike = actual == nullptr || (actual->type() == expected_.type() &&
                                                actual->rank() == expected_.rank());
    const bool may_be_rounding =
        is_alike && !ToleranceOf(output_, expected_.type(), 0, standard_).is_tightened;
    if (may_be_rounding && spread_ != nullptr && spread_->reshaped_runs > 0) {
      tally_.undecided += std::max<int64_t>(expected_.size(), 1);
      return;
    }
    Object(actual == nullptr
               ? label_ + " is missing"
               : absl::StrCat(label_, " is ", TypeText(*actual), ", not ", TypeText(expected_)),
           may_be_rounding);
  }

 private:
  void Object(std::string mismatch, bool may_be_rounding) {
    if (!difference_.mismatch.empty() && (may_be_rounding || !difference_.may_be_rounding)) return;
    difference_.mismatch = std::move(mismatch);
    difference_.may_be_rounding = may_be_rounding;
  }

  // How far rounding may move each element. Empty if that is not known.
  std::vector<double> Margins() const {
    if (spread_ == nullptr) return {};
    // Too few runs could be measured.
    if (2 * spread_->reshaped_runs > std::max(standard_.spread->runs(), 8)) {
      return std::vector(expected_.size(), kInfinity);
    }
    // By chance some element has hardly moved, so each is allowed what is usual.
    std::vector<double> margins = spread_->by_element;
    const double usual = TypicalMagnitude(margins);
    for (double& margin : margins) {
      if (margin > 0) margin = kSpreadMargin * std::max(margin, usual);
    }
    return margins;
  }

  void CompareElements(const Tensor& actual) {
    const std::vector<double> values = NumbersOf(expected_);
    const std::vector<double> errors = Distances(expected_, actual);
    const double typical = expected_ == actual ? 0 : TypicalMagnitude(values);
    const Tolerance tolerance = ToleranceOf(output_, expected_.type(), typical, standard_);
    const std::vector<double> margins = tolerance.is_tightened ? std::vector<double>() : Margins();
    int64_t wrong = 0;
    size_t worst = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      const bool is_finite = std::isfinite(values[i]);
      const double magnitude = is_finite ? std::abs(values[i]) : 0;
      const double allowed = tolerance.absolute + tolerance.relative * magnitude;
      double margin = margins.empty() ? 0 : margins[i];
      if (!is_finite && standard_.excuses_overflow) margin = kInfinity;
      if (errors[i] > allowed + margin) {
        if (wrong++ == 0 || errors[i] > errors[worst]) worst = i;
      } else if (errors[i] > allowed && margin > kWidestUsefulMargin * (magnitude + typical)) {
        ++tally_.undecided;
        continue;
      }
      ++(std::isnan(values[i]) ? tally_.nan : tally_.compared);
      if (std::isfinite(errors[i])) tally_.max_error = std::max(tally_.max_error, errors[i]);
    }
    if (wrong == 0) return;
    const auto at = static_cast<int64_t>(worst);
    Object(absl::StrFormat("%s%s is %s, not %s (%d of %d values differ)", label_,
                           IndexText(expected_.dims(), at), ElementText(actual, at),
                           ElementText(expected_, at), wrong, expected_.size()),
           !tolerance.is_tightened);
  }

  const std::string& output_;
  std::string label_;
  const Tensor& expected_;
  const Standard& standard_;
  const Spread::Leaf* spread_;
  Difference& difference_;
  Tally& tally_;
};

}  // namespace

Leaves Flatten(const NamedData& outputs) {
  Leaves leaves;
  for (const auto& [name, datum] : outputs) Flatten(datum, name, "", leaves);
  return leaves;
}

void Spread::Add(const Leaves& expected, const Leaves& other) {
  ++runs_;
  for (const auto& [key, tensor] : expected) {
    Leaf& leaf = leaves_[key];
    leaf.by_element.resize(tensor.size());
    const auto found = other.find(key);
    if (found == other.end() || found->second.dims() != tensor.dims()) {
      ++leaf.reshaped_runs;
      continue;
    }
    // Label 3 is no nearer to label 4 than to 9, but a quantized value is.
    const bool has_neighbours = IsFloat(tensor.type()) || BitsOf(tensor.type()) <= 16;
    std::ranges::transform(leaf.by_element, Distances(tensor, found->second),
                           leaf.by_element.begin(), [&](double most, double distance) {
                             if (distance > 0 && !has_neighbours) return kInfinity;
                             return std::max(most, distance);
                           });
  }
}

const Spread::Leaf* Spread::Find(const Leaves::key_type& key) const {
  const auto found = leaves_.find(key);
  return found != leaves_.end() ? &found->second : nullptr;
}

Tally& Tally::operator+=(const Tally& other) {
  compared += other.compared;
  undecided += other.undecided;
  nan += other.nan;
  max_error = std::max(max_error, other.max_error);
  return *this;
}

Difference Compare(const Leaves& expected, const Leaves& actual, const Standard& standard) {
  Difference difference;
  for (const auto& leaf : expected) {
    const auto found = actual.find(leaf.first);
    LeafComparison(leaf, standard, difference)
        .Against(found != actual.end() ? &found->second : nullptr);
  }
  return difference;
}

bool Names(const std::string& glob, const std::string& output) {
  return glob == output || fnmatch(glob.c_str(), output.c_str(), 0) == 0;
}

std::string TypeText(const Tensor& tensor) {
  return absl::StrCat(NameOf(tensor.type()), "[", absl::StrJoin(tensor.dims(), ", "), "]");
}

std::string TypeText(const Declaration& declaration) {
  if (!declaration.container_type.empty()) return "a sequence, map or optional";
  if (!declaration.dims) return absl::StrCat(NameOf(declaration.type), " of any shape");
  const auto print = [](std::string* out, const Declaration::Extent& extent) {
    const auto* name = std::get_if<std::string>(&extent);
    const auto* size = std::get_if<int64_t>(&extent);
    *out += name != nullptr ? *name : size != nullptr ? absl::StrCat(*size) : "?";
  };
  return absl::StrCat(NameOf(declaration.type), "[", absl::StrJoin(*declaration.dims, ", ", print),
                      "]");
}

}  // namespace onnxfold::verify
