#pragma once

#include <cstdint>
#include <string_view>

#include "onnxfold/dim/interval.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// Numbered as TensorProto.DataType. A type without a name here is carried, but never computed with.
enum class DType : uint8_t {
  kUndefined = 0,
  kFloat = 1,
  kUint8 = 2,
  kInt8 = 3,
  kUint16 = 4,
  kInt16 = 5,
  kInt32 = 6,
  kInt64 = 7,
  kString = 8,
  kBool = 9,
  kFloat16 = 10,
  kDouble = 11,
  kUint32 = 12,
  kUint64 = 13,
  kComplex64 = 14,
  kComplex128 = 15,
  kBfloat16 = 16,
};

// kUndefined for a number that ONNX has not assigned.
DType DTypeFromNumber(int64_t number);
// As ONNX's text syntax spells it.
std::string_view NameOf(DType type);
// Zero for strings.
int BitsOf(DType type);

// float, double, float16 and bfloat16.
bool IsFloat(DType type);
// Of 8 to 64 bits.
bool IsInteger(DType type);
// Whether a Tensor can read and write its elements as numbers.
inline bool IsNumeric(DType type) {
  return IsFloat(type) || IsInteger(type) || type == DType::kBool;
}
// The types that shapes and indices have.
inline bool IsIndex(DType type) { return type == DType::kInt64 || type == DType::kInt32; }
// The values of an integer or bool type, as far as int64 reaches.
Interval RangeOf(DType type);

}  // namespace onnxfold
#pragma GCC visibility pop
