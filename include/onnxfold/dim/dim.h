// Symbolic integers: the extents of tensors, and the contents of the small tensors that hold
// shapes.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "onnxfold/dim/interval.h"

#pragma GCC visibility push(default)
namespace onnxfold {

struct Atom;
struct Expr;
struct Symbol;
class DimPool;

// Thrown when a question about a model has no answer that can be proved, for instance because an
// expression overflows or an operator's operands do not fit together. Inference then knows nothing
// about the node, and a rule does not fire.
struct Undecidable : std::exception {};

inline void Require(bool condition) {
  if (!condition) throw Undecidable();
}

// coefficient * factors[0] * factors[1] * ...
struct Term {
  int64_t coefficient = 0;
  absl::InlinedVector<const Atom*, 2> factors;

  friend bool operator==(const Term&, const Term&) = default;
};

// A constant, or a polynomial over atoms. Dims are canonical and interned, so `==` is cheap, and
// true means equal on every run. False only means that equality was not proved.
class Dim {
 public:
  Dim(int64_t constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  explicit Dim(const Expr* expr) : expr_(expr) {}
  Dim(int constant) : constant_(constant) {}  // NOLINT(google-explicit-constructor)

  bool is_constant() const { return expr_ == nullptr; }
  // Throws Undecidable unless the dim is constant.
  int64_t constant() const {
    Require(is_constant());
    return constant_;
  }
  const Expr* expr() const { return expr_; }

  Interval range() const;
  // Whether it varies with the contents of the model's inputs, and not just with their shapes.
  bool is_data_dependent() const;
  // The terms of the polynomial, highest degree first. Zero has none.
  std::vector<Term> terms() const;
  // Null unless the dim is exactly one atom, or exactly one symbol.
  const Atom* AsAtom() const;
  const Symbol* AsSymbol() const;

  friend bool operator==(const Dim&, const Dim&) = default;
  template <typename H>
  friend H AbslHashValue(H state, const Dim& dim) {
    return H::combine(std::move(state), dim.constant_, dim.expr_);
  }

 private:
  int64_t constant_ = 0;
  const Expr* expr_ = nullptr;
};

using Shape = absl::InlinedVector<Dim, 4>;

// An integer that is known only at run time, and where to find it then.
struct Symbol {
  enum class Kind : uint8_t {
    kInput,    // Extent `index` of the graph input `value`, and of every input dim of this name.
    kExtent,   // Extent `index` of `value`, which its operator's shape rule cannot express.
    kCount,    // How many elements of `value` are not zero.
    kElement,  // Element `index` of the integer tensor `value`.
  };

  Kind kind = Kind::kExtent;
  int value = 0;  // The id of a value of the model.
  int index = 0;
  std::string name = {};  // The model's own name for it, if any.
  Interval range = Interval::NonNegative();
  std::optional<Dim> bound = {};  // An upper bound, where `range` cannot say it.
  bool is_data_dependent = false;

  friend bool operator==(const Symbol&, const Symbol&) = default;
};

// What a polynomial cannot take apart.
struct Atom {
  enum class Kind : uint8_t { kSymbol, kFloorDiv, kMin, kMax, kBroadcast, kNonzeroOr };

  Kind kind = Kind::kSymbol;
  Symbol symbol = {};  // For kSymbol.
  Dim lhs = {};        // For the others.
  Dim rhs = {};
  Interval range = {};
  int id = 0;    // In order of creation, which makes the canonical form deterministic.
  Dim dim = {};  // The polynomial that is just this atom.
};

struct Expr {
  DimPool* pool = nullptr;
  std::vector<Term> terms;
  Interval range;
  int id = 0;
  int size = 0;  // The number of leaves, written out as a tree.
  bool is_data_dependent = false;
};

Dim operator+(Dim a, Dim b);
Dim operator-(Dim a, Dim b);
Dim operator*(Dim a, Dim b);
Dim Product(std::span<const Dim> dims);
Dim FromTerm(const Term& term);

// The divisor is taken to be positive.
Dim FloorDiv(Dim a, Dim b);
Dim CeilDiv(Dim a, Dim b);
// The polynomial q for which a = q * b, if there is one.
std::optional<Dim> ExactDiv(Dim a, Dim b);

Dim Min(Dim a, Dim b);
Dim Max(Dim a, Dim b);
Dim Clamp(Dim value, Dim lo, Dim hi);
// What two extents that broadcast together give. This is not Max: 0 with 1 is 0.
Dim Broadcast(Dim a, Dim b);
// `a` unless that is zero, and then `b`: what a computed element of a Reshape's target means.
Dim NonzeroOr(Dim a, Dim b);

bool ProvablyLessEqual(Dim a, Dim b);
inline bool ProvablyLess(Dim a, Dim b) { return ProvablyLessEqual(a + 1, b); }
inline bool ProvablyDifferent(Dim a, Dim b) { return ProvablyLess(a, b) || ProvablyLess(b, a); }
// Whether `b` is zero on every run on which `a` is.
bool ZeroImplies(Dim a, Dim b);

// Replaces each atom for which `replacement` has an answer, and simplifies.
Dim Substitute(Dim dim, absl::FunctionRef<std::optional<Dim>(const Atom&)> replacement);
// The distinct symbols in `dim`, in order of appearance.
std::vector<const Symbol*> SymbolsOf(Dim dim);
// An upper bound that is not data-dependent, such as 100 or batch * sequence.
std::optional<Dim> UpperBound(Dim dim);

// In Python's syntax, with the functions min, max, broadcast and nonzero_or.
std::string ToString(Dim dim, absl::FunctionRef<std::string(const Symbol&)> name);
std::string ToString(Dim dim);

template <typename Sink>
void AbslStringify(Sink& sink, const Dim& dim) {
  sink.Append(ToString(dim));
}

}  // namespace onnxfold
#pragma GCC visibility pop
