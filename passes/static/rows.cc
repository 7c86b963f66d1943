#include "passes/static/rows.h"

#include <algorithm>

#include "passes/static/forms.h"
#include "passes/static/ordering.h"
#include "passes/static/tensors.h"

namespace onnxfold {

const Value* Rows::Mask() {
  if (mask_ != nullptr) return mask_;
  return mask_ = d_.mask ? d_.mask() : builder_->Add(Op::kLess, {Iota(*builder_, size()), Count()});
}

const Value* Rows::Count() {
  if (count_ != nullptr) return count_;
  if (d_.count) return count_ = d_.count();
  return count_ = builder_->Reduce(Op::kReduceSum, builder_->Cast(Mask(), DType::kInt64), {});
}

const Value* Rows::RunningCount() {
  if (running_count_ != nullptr) return running_count_;
  return running_count_ = RunningCountOf(*builder_, Mask());
}

const Value* Rows::Ranks() {
  Builder& b = *builder_;
  if (ranks_ != nullptr) return ranks_;
  if (is_compact()) return ranks_ = Iota(b, size());
  return ranks_ = b.Where(Mask(), b.Add(Op::kSub, {RunningCount(), b.Int(1)}), b.Int(0));
}

const Value* Rows::Places() {
  if (places_ != nullptr) return places_;
  if (is_compact()) return places_ = Iota(*builder_, bound());
  return places_ = SetPlaces(
             *builder_, Mask(), bound(), [&] { return RunningCount(); }, [&] { return Count(); });
}

Padded Padded::Plain(const Value* value) {
  Padded plain{value};
  if (value != nullptr && value->has_rank()) plain.axes.resize(value->rank());
  return plain;
}

bool Padded::has_padding() const {
  return std::ranges::any_of(axes, [](const Rows* rows) { return rows != nullptr; });
}

Padded MoveToPlain(Builder& b, Padded x, int axis, int64_t size) {
  Rows* source = std::exchange(x.axes[axis], nullptr);
  if (source == nullptr || source->is_compact()) return x.With(Resized(b, x.value, axis, size));
  return x.With(Gathered(b, x.value, Resized(b, source->Places(), 0, size), axis));
}

Padded MoveTo(Builder& b, Padded x, int axis, Rows* target) {
  if (x.axes[axis] == target) return x;
  if (!target->is_compact() && x.size(axis) > 0) return Taken(b, x, axis, target, target->Ranks());
  x = MoveToPlain(b, x, axis, target->size());
  x.axes[axis] = target;
  return x;
}

const Value* PlacesOf(Builder& b, const Padded& x, int axis, const Value* row_numbers) {
  Rows* rows = x.axes[axis];
  if (rows == nullptr || rows->is_compact()) return Clamped(b, row_numbers, 0, x.size(axis) - 1);
  return b.Gather(rows->Places(), Clamped(b, row_numbers, 0, rows->bound() - 1));
}

Padded Taken(Builder& b, Padded x, int axis, Rows* target, const Value* row_numbers) {
  x.value = Gathered(b, x.value, PlacesOf(b, x, axis, row_numbers), axis);
  x.axes[axis] = target;
  return x;
}

Padded Stretched(Builder& b, const Padded& x, int axis, Rows* target, int64_t size) {
  const Value* is_single = b.Add(Op::kEqual, {x.axes[axis]->Count(), b.Int(1)});
  const Value* row_numbers = target != nullptr ? target->Ranks() : Iota(b, size);
  return Taken(b, x, axis, target, b.Where(is_single, b.Int(0), row_numbers));
}

const Value* CountAlong(Builder& b, const Padded& x, int axis) {
  return x.axes[axis] != nullptr ? x.axes[axis]->Count() : b.Int(x.size(axis));
}

const Value* ValidPlaces(Builder& b, const Padded& x, std::span<const int> axes) {
  const Value* valid = nullptr;
  for (const int axis : axes) {
    if (x.axes[axis] == nullptr) continue;
    const Value* mask = Along(b, x.axes[axis]->Mask(), axis, x.rank());
    valid = valid != nullptr ? b.Add(Op::kAnd, {valid, mask}) : mask;
  }
  return valid;
}

const Value* ValidPlaces(Builder& b, const Padded& x) {
  return ValidPlaces(b, x, AxesBetween(0, x.rank()));
}

Padded Fill(Builder& b, const Padded& x, std::span<const int> axes, const Value* scalar) {
  const Value* valid = ValidPlaces(b, x, axes);
  if (valid == nullptr) return x;
  if (scalar->type() == DType::kBool && scalar->ints() == Ints{0}) {
    return x.With(b.Add(Op::kAnd, {valid, x.value}));
  }
  return x.With(b.Where(valid, x.value, scalar));
}

Padded Fill(Builder& b, const Padded& x, const Value* scalar) {
  return Fill(b, x, AxesBetween(0, x.rank()), scalar);
}

}  // namespace onnxfold
