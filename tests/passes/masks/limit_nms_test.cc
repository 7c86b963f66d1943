#include "absl/strings/str_replace.h"
#include "tests/support/rewriting.h"

namespace onnxfold {
namespace {

std::string Detections(std::string_view limit, std::string_view start, std::string_view end) {
  return absl::StrReplaceAll(R"(
    g (float[1,9,4] boxes, float[1,2,9] scores) => (int64[?] y)
      <int64[1] limit = {$limit}, float[1] iou = {0.5}, int64 column = {2},
       int64[1] start = {$start}, int64[1] end = {$end}> {
      kept = NonMaxSuppression(boxes, scores, limit, iou)
      indices = Gather<axis = 1>(kept, column)
      y = Slice(indices, start, end)
    })",
                             {{"$limit", limit}, {"$start", start}, {"$end", end}});
}

TEST(LimitNms, StopsAtTheLastRowThatIsRead) {
  ExpectRewrite("limit-nms", Detections("9223372036854775807", "1", "3"),
                Detections("3", "1", "3"));
}

TEST(LimitNms, KeepsALowerLimit) { ExpectUnchanged("limit-nms", Detections("2", "0", "3")); }

TEST(LimitNms, RefusesBoundsThatCountFromTheEnd) {
  ExpectRefusal("limit-nms", "all of its rows may be read", Detections("99", "-5", "3"));
  ExpectRefusal("limit-nms", "all of its rows may be read", Detections("99", "0", "-1"));
}

}  // namespace
}  // namespace onnxfold
