#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace onnxfold {

// A StridedSlice takes no more entries than its masks have bits.
inline constexpr int kMostEntries = 31;

// Bit i of each mask is about entry i of begin, end and strides, and not about axis i.
struct Masks {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t ellipsis = 0;
  uint64_t new_axis = 0;
  uint64_t shrink = 0;
};

struct MaskAttribute {
  std::string_view name;
  uint64_t Masks::* mask;
};

inline constexpr auto kMaskAttributes = std::to_array<MaskAttribute>({
    {"begin_mask", &Masks::begin},
    {"end_mask", &Masks::end},
    {"ellipsis_mask", &Masks::ellipsis},
    {"new_axis_mask", &Masks::new_axis},
    {"shrink_axis_mask", &Masks::shrink},
});

constexpr uint64_t BitOf(int entry) { return uint64_t{1} << entry; }

}  // namespace onnxfold
