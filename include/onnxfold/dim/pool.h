#pragma once

#include <memory>
#include <vector>

#include "onnxfold/dim/dim.h"

#pragma GCC visibility push(default)
namespace onnxfold {

// Owns and interns the dims of one model. Dims of different pools do not mix.
class DimPool {
 public:
  DimPool();
  DimPool(const DimPool&) = delete;
  DimPool& operator=(const DimPool&) = delete;
  ~DimPool();

  // Equal descriptions give the same dim. Named symbols are told apart by their name alone.
  Dim Intern(const Symbol& symbol);
  // From now on, the symbol that comes from the same place is at most `most`. That is a promise
  // which the caller has to make true.
  void Limit(const Symbol& symbol, int64_t most);
  void ClearLimits();

  // Raises the lower end of a dim's range, for good. Expressions that contain the dim follow when
  // they are next built. Does nothing if the range would become empty.
  void AssumeAtLeast(Dim dim, int64_t least);

  // These two simplify nothing; the operators in dim.h do.
  Dim Intern(Atom::Kind kind, Dim lhs, Dim rhs, Interval range);
  Dim Intern(std::vector<Term> canonical_terms);
  // From here on, each symbol is a new one. Existing dims stay valid.
  void ForgetSymbols();

 private:
  struct Tables;

  Dim Add(Atom atom);

  std::unique_ptr<Tables> tables_;
};

}  // namespace onnxfold
#pragma GCC visibility pop
