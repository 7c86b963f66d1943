// Operands that are attributes in old opsets and inputs in new ones. The IR always has the inputs.
#pragma once

#include <optional>
#include <string>

#include "onnxfold/ir/model.h"

namespace onnxfold {

// Turns such attributes of a node fresh from a file into constant inputs. The bounds of Clip and
// the value of Pad then have the type float, whatever the data's type is.
void MoveAttributesToInputs(Model& model, const Node& node);

struct Spelling {
  Values inputs;
  Attributes attributes;
};

// The node as its opset spells it, or nothing if it has an operand that only an input can say.
std::optional<Spelling> Spell(const Node& node);

}  // namespace onnxfold
