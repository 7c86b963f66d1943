#include "onnxfold/ir/dtype.h"

#include <array>

namespace onnxfold {
namespace {

enum class Family : uint8_t { kOther, kFloat, kSigned, kUnsigned };

struct Description {
  std::string_view name;
  int bits;
  Family family = Family::kOther;
};

constexpr auto kTypes = std::to_array<Description>({
    {"undefined", 0},
    {"float", 32, Family::kFloat},
    {"uint8", 8, Family::kUnsigned},
    {"int8", 8, Family::kSigned},
    {"uint16", 16, Family::kUnsigned},
    {"int16", 16, Family::kSigned},
    {"int32", 32, Family::kSigned},
    {"int64", 64, Family::kSigned},
    {"string", 0},
    {"bool", 8},
    {"float16", 16, Family::kFloat},
    {"double", 64, Family::kFloat},
    {"uint32", 32, Family::kUnsigned},
    {"uint64", 64, Family::kUnsigned},
    {"complex64", 64},
    {"complex128", 128},
    {"bfloat16", 16, Family::kFloat},
    {"float8e4m3fn", 8},
    {"float8e4m3fnuz", 8},
    {"float8e5m2", 8},
    {"float8e5m2fnuz", 8},
    {"uint4", 4},
    {"int4", 4},
    {"float4e2m1", 4},
    {"float8e8m0", 8},
    {"uint2", 2},
    {"int2", 2},
});

const Description& Describe(DType type) { return kTypes.at(static_cast<size_t>(type)); }

}  // namespace

DType DTypeFromNumber(int64_t number) {
  return number > 0 && number < std::ssize(kTypes) ? static_cast<DType>(number) : DType::kUndefined;
}

std::string_view NameOf(DType type) { return Describe(type).name; }
int BitsOf(DType type) { return Describe(type).bits; }
bool IsFloat(DType type) { return Describe(type).family == Family::kFloat; }

bool IsInteger(DType type) {
  return Describe(type).family == Family::kSigned || Describe(type).family == Family::kUnsigned;
}

Interval RangeOf(DType type) {
  if (type == DType::kBool) return {0, 1};
  if (!IsInteger(type)) return {};
  const bool is_signed = Describe(type).family == Family::kSigned;
  if (BitsOf(type) == 64) return is_signed ? Interval{} : Interval::NonNegative();
  const int64_t count = int64_t{1} << BitsOf(type);
  return is_signed ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

}  // namespace onnxfold
