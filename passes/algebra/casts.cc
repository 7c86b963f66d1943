#include "ops/value_range.h"
#include "passes/algebra/algebra.h"

namespace onnxfold {
namespace {

int SignificandBits(DType type) {
  if (type == DType::kDouble) return 53;
  if (type == DType::kFloat) return 24;
  return type == DType::kFloat16 ? 11 : 8;
}

// The run of integers that a type holds without a gap.
Interval ExactIntegers(DType type) {
  if (!IsFloat(type)) return RangeOf(type);
  const int64_t limit = int64_t{1} << SignificandBits(type);
  return {-limit, limit};
}

bool HoldsEveryElement(DType type, const Value& x) {
  if (type == x.type()) return true;
  if (IsFloat(x.type())) return IsFloat(type) && BitsOf(type) > BitsOf(x.type());
  const Interval held = ExactIntegers(type);
  const Interval range = ValueRange(x).ToInterval();
  // An interval cannot tell the top of uint64 from that of int64.
  if (x.type() == DType::kUint64 && !range.has_upper()) return false;
  return Hull(held, range) == held;
}

Outcome RemoveCast(const Node& cast, Patch& patch) {
  const Value* x = cast.input(0);
  if (x->type() == DType::kUndefined || x->type() != cast.output()->type()) return NoMatch();
  return patch.Replace(cast, x);
}

Outcome MergeCasts(const Node& outer, Patch& patch) {
  const Node* inner = outer.input(0)->ProducedBy(Op::kCast);
  if (inner == nullptr) return NoMatch();
  const Value* x = inner->input(0);
  const DType middle = inner->output()->type();
  const DType last = outer.output()->type();
  if (!IsNumeric(x->type()) || !IsNumeric(middle) || !IsNumeric(last)) return NoMatch();
  if (!HoldsEveryElement(middle, *x)) {
    return patch.Refuse("%s does not hold every %s", NameOf(middle), NameOf(x->type()));
  }
  if (!IsFloat(x->type()) && IsFloat(middle) && IsInteger(last) && !HoldsEveryElement(last, *x)) {
    return patch.Refuse("an integer would wrap around where a float does not");
  }
  return patch.Replace(outer, patch.Cast(x, last));
}

}  // namespace

Rules CastRules() {
  return {
      {"remove-cast", "A Cast to the type that a value already has goes", {Op::kCast}, RemoveCast},
      {"merge-casts",
       "Two Casts become one, or none, where the type between them loses nothing",
       {Op::kCast},
       MergeCasts},
  };
}

}  // namespace onnxfold
