#include "ir/constant_table.h"

#include <algorithm>

#include "absl/hash/hash.h"

namespace onnxfold {
namespace {

enum Level : uint8_t { kDescription, kPrefix, kEverything };

constexpr int64_t kPrefixBytes = 256;
constexpr int64_t kPartBytes = int64_t{256} * 1024;

size_t HashAt(int level, const Value& constant, size_t hash_so_far) {
  const Tensor& tensor = *constant.tensor();
  if (level == kDescription) {
    return absl::HashOf(tensor.type(), tensor.dims(), constant.tensor_fields);
  }
  if (tensor.type() == DType::kString) return absl::HashOf(hash_so_far, tensor.strings());
  if (level == kPrefix) return absl::HashOf(hash_so_far, tensor.ReadPrefix(kPrefixBytes));
  std::string buffer(std::min(kPartBytes, tensor.byte_size()), '\0');
  tensor.Stream(buffer, [&](std::string_view bytes) {
    // In the same parts, wherever the tensor is.
    for (size_t done = 0; done < bytes.size(); done += kPartBytes) {
      hash_so_far = absl::HashOf(hash_so_far, bytes.substr(done, kPartBytes));
    }
  });
  return hash_so_far;
}

}  // namespace

const Value* ConstantTable::Intern(const Value* constant) {
  return constant->tensor()->is_deferred() ? constant : Intern(constant, kDescription, 0);
}

const Value* ConstantTable::Intern(const Value* constant, int level, size_t hash) {
  hash = HashAt(level, *constant, hash);
  Bucket& bucket = buckets_[{level, hash}];
  if (!bucket.is_split) {
    if (bucket.only == nullptr) return bucket.only = constant;
    if (level == kEverything) {
      const bool is_equal = *bucket.only->tensor() == *constant->tensor() &&
                            bucket.only->tensor_fields == constant->tensor_fields;
      return is_equal ? bucket.only : constant;
    }
    bucket.is_split = true;
    Intern(bucket.only, level + 1, hash);
  }
  return Intern(constant, level + 1, hash);
}

}  // namespace onnxfold
