#include "dim/assume.h"

namespace onnxfold {

// What a dim means never changes, which is why its parts are handed out as const. What is known
// about it may.
void AssumeAtLeast(Dim dim, int64_t least) {
  if (least <= dim.range().lo || least > dim.range().hi) return;
  const_cast<Expr*>(dim.expr())->range.lo = least;
  if (const Atom* atom = dim.AsAtom()) const_cast<Atom*>(atom)->range.lo = least;
}

}  // namespace onnxfold
