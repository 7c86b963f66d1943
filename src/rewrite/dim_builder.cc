#include "rewrite/dim_builder.h"

namespace onnxfold {

const Value* DimBuilder::Build(Dim dim) {
  if (dim.is_constant()) return builder_->Int(dim.constant());
  if (const auto found = built_.find(dim); found != built_.end()) return found->second;
  const Value* value = source_(dim);
  if (value == nullptr) {
    value = dim.AsAtom() != nullptr ? BuildAtom(*dim.AsAtom()) : BuildPolynomial(dim);
  }
  return built_[dim] = value;
}

const Value* DimBuilder::BuildAtom(const Atom& atom) {
  Require(atom.kind != Atom::Kind::kSymbol);
  Builder& b = *builder_;
  const Value* lhs = Build(atom.lhs);
  const Value* rhs = Build(atom.rhs);
  switch (atom.kind) {
    case Atom::Kind::kMin:
      return b.Min(lhs, rhs);
    case Atom::Kind::kMax:
      return b.Max(lhs, rhs);
    case Atom::Kind::kFloorDiv:  // Div truncates, and Mod has the sign of the divisor.
      if (!ProvablyLessEqual(0, atom.lhs))
        lhs = b.Add(Op::kSub, {lhs, b.Add(Op::kMod, {lhs, rhs})});
      return b.Add(Op::kDiv, {lhs, rhs});
    default:
      const int64_t yields = atom.kind == Atom::Kind::kBroadcast ? 1 : 0;
      return b.Where(b.Add(Op::kEqual, {lhs, b.Int(yields)}), rhs, lhs);
  }
}

// Takes off the last term, or the last factor, so that what is left may be found already built.
const Value* DimBuilder::BuildPolynomial(Dim dim) {
  const auto apply = [&](Op op, Dim a, Dim b) { return builder_->Add(op, {Build(a), Build(b)}); };
  const std::vector<Term> terms = dim.terms();
  if (terms.size() == 1) {
    Term rest = terms[0];
    Dim factor = std::exchange(rest.coefficient, 1);
    if (factor == 1) {
      factor = rest.factors.back()->dim;
      rest.factors.pop_back();
    }
    return apply(Op::kMul, FromTerm(rest), factor);
  }
  const bool leads_negative = terms[0].coefficient < 0;
  const Dim term = FromTerm(leads_negative ? terms.front() : terms.back());
  if (leads_negative || terms.back().coefficient < 0) return apply(Op::kSub, dim - term, term * -1);
  return apply(Op::kAdd, dim - term, term);
}

}  // namespace onnxfold
