// Random parts of models, drawn mostly from the values at which code goes wrong.
#pragma once

#include <cstdint>
#include <iterator>
#include <random>
#include <string>

#include "io/proto.h"

namespace onnxfold::fuzz {

class RandomProtos {
 public:
  explicit RandomProtos(unsigned seed) : engine_(seed) {}

  int Below(int64_t count) { return static_cast<int>(engine_() % count); }
  bool OneIn(int count) { return Below(count) == 0; }
  // `items` must not be empty.
  auto& Among(auto& items) { return *std::next(std::begin(items), Below(std::ssize(items))); }

  int64_t Integer();
  float Real();
  int ElementType();
  std::string Name();

  pb::TensorProto Tensor();
  // Makes 1 of each dim that would be too large.
  pb::TensorProto Tensor(int type, const std::vector<int64_t>& dims);
  // Of a type that has no random values, such as a graph, only the type is set.
  pb::AttributeProto Attribute(const std::string& name, pb::AttributeProto::AttributeType type);

  void ChangeElement(pb::TensorProto& tensor);
  void ChangeType(pb::TypeProto& type);
  // Clears, repeats or sets one field, at any depth, with no regard for its meaning.
  void Damage(google::protobuf::Message& message);

 private:
  std::mt19937 engine_;
};

}  // namespace onnxfold::fuzz
