// Reshaping and repeating padded tensors.
#include <algorithm>
#include <ranges>

#include "absl/strings/str_format.h"
#include "ops/strided.h"
#include "passes/static/site.h"
#include "passes/static/tensors.h"

namespace onnxfold {
namespace {

// Axis `axis` as several, of these extents.
Padded SplitUp(Scope& scope, Padded x, int axis, std::span<const Dim> extents) {
  Builder& b = scope.builder();
  std::vector<Rows::Factor> factors;
  const auto is_static = [](Dim extent) { return extent.is_constant(); };
  const auto leading = std::ranges::find_if(extents, [](Dim extent) { return extent != 1; });
  const std::span<const Dim> inner(leading == extents.end() ? leading : leading + 1, extents.end());
  const Rows* merged = x.axes[axis];
  const auto same_extent = [](const Rows::Factor& factor, Dim extent) {
    return (factor.rows != nullptr ? factor.rows->extent() : factor.size) == extent;
  };

  if (merged != nullptr && Product(extents) == merged->extent() && Product(inner) == 1 &&
      leading != extents.end()) {
    for (const Dim extent : extents)
      factors.push_back(extent == 1 ? Rows::Factor{nullptr, 1}
                                    : Rows::Factor{x.axes[axis], x.size(axis)});
  } else if (merged != nullptr && std::ranges::equal(merged->factors(), extents, same_extent)) {
    factors = merged->factors();  // This undoes a merge.
  } else {
    int64_t size = 1;
    for (const Dim extent : extents) {
      factors.push_back({scope.Compact(extent), scope.Bound(extent)});
      size *= factors.back().size;
    }
    if (std::ranges::all_of(inner, is_static) || x.size(axis) == 0) {
      x = MoveToPlain(b, x, axis, size);
    } else {  // The strides are known only at run time.
      const Value* row_numbers = nullptr;
      for (int i = 0; i < std::ssize(extents); ++i) {
        const Value* index =
            Along(b, Iota(b, factors[i].size), i, static_cast<int>(extents.size()));
        row_numbers =
            Plus(b, row_numbers, Times(b, index, scope.Count(Product(extents.subspan(i + 1)))));
      }
      x = Taken(b, x, axis, nullptr, b.Reshape(row_numbers, {size}));
    }
  }

  Ints dims = DimsOf(x.value);
  dims.erase(dims.begin() + axis);
  x.axes.erase(x.axes.begin() + axis);
  for (const Rows::Factor& factor : factors) {
    dims.insert(dims.begin() + axis, factor.size);
    x.axes.insert(x.axes.begin() + axis++, factor.rows);
  }
  return x.With(ReshapedTo(b, x.value, dims));
}

// Runs of input axes, and of output axes, that hold the same elements.
struct Group {
  int first_input;
  int inputs;
  int first_output;
  int outputs;
};

std::vector<Group> GroupsOf(std::span<const Dim> from, std::span<const Dim> to) {
  const int from_rank = static_cast<int>(from.size());
  const int to_rank = static_cast<int>(to.size());
  std::vector<Group> groups;
  int i = 0;
  int j = 0;
  for (int inputs = 1; i + inputs < from_rank; ++inputs) {
    const Dim size = Product(from.subspan(i, inputs));
    for (int outputs = 0; j + outputs <= to_rank; ++outputs) {
      if (Product(to.subspan(j, outputs)) != size || size == 0) continue;
      groups.push_back({i, inputs, j, outputs});
      i += std::exchange(inputs, 0);
      j += outputs;
      break;
    }
  }
  groups.push_back({i, from_rank - i, j, to_rank - j});
  return groups;
}

// For the elements of a Reshape's target that only the run tells from a 0 or a -1.
void MeasureOpenAxes(Site& site) {
  Builder& b = site.b;
  const Value& data = *site.node.input(0);
  double places = 1;
  for (const Dim extent : site.node.output()->shape())
    places *= static_cast<double>(site.scope.Bound(extent));
  if (places >= kLargestBound) {
    throw Obstacle(absl::StrFormat(
        "may put all its elements along any of several axes: bound them with --max-rows %s=N",
        site.node.output()->name));
  }
  Values given;
  const Value* others = b.Int(1);  // The product of all but a -1.
  for (int axis = 0; axis < site.node.output()->rank(); ++axis) {
    const Value* element = b.Gather(site.inputs[1].value, b.Int(axis));
    if (!site.node.Flag("allowzero") && axis < data.rank()) {
      element = b.Where(b.Add(Op::kEqual, {element, b.Int(0)}), site.scope.Count(data.dim(axis)),
                        element);
    }
    given.push_back(element);
    others = Times(b, b.Add(Op::kAbs, {element}), others);
  }
  const Value* rest = b.Add(Op::kDiv, {site.scope.Count(data.size()), b.Max(others, b.Int(1))});
  for (int axis = 0; axis < std::ssize(given); ++axis) {
    if (!site.Introduces(site.extent(axis))) continue;
    site.scope.Measure(site.extent(axis),
                       b.Where(b.Add(Op::kLess, {given[axis], b.Int(0)}), rest, given[axis]));
  }
}

}  // namespace

// The elements stay in order, so the merged axis is valid where all of its factors are.
Padded Merged(Scope& scope, const Padded& x, int first, int last) {
  if (last == first + 1) return x;
  Builder& b = scope.builder();
  const Ints sizes = DimsOf(x.value);
  const int64_t size = SizeBetween(sizes, first, last);
  Scope::Key key{"merged", {}};
  std::vector<Rows::Factor> factors;
  for (int axis = first; axis < last; ++axis) {
    if (x.axes[axis] == nullptr && sizes[axis] == 1) continue;
    factors.push_back({x.axes[axis], sizes[axis]});
    key.second.emplace_back(x.axes[axis], sizes[axis]);
  }
  const auto padded = std::ranges::count_if(
      factors, [](const Rows::Factor& factor) { return factor.rows != nullptr; });
  Rows* rows = factors.size() == 1 ? factors[0].rows : nullptr;
  if (padded > 0 && factors.size() > 1 && size > 0) {
    rows = scope.Define(key, [&] {
      Rows::Description merged{
          1, size, 1, padded == 1 && factors[0].rows != nullptr && factors[0].rows->is_compact()};
      Padded grid;
      Ints dims;
      for (const auto& [factor, factor_size] : factors) {
        merged.extent = merged.extent * (factor != nullptr ? factor->extent() : factor_size);
        merged.bound *= factor != nullptr ? factor->bound() : factor_size;
        grid.axes.push_back(factor);
        dims.push_back(factor_size);
      }
      merged.mask = [&b, grid, dims, size] {
        return b.Reshape(Expanded(b, ValidPlaces(b, grid), dims), {size});
      };
      merged.count = [&b, factors] {
        const Value* count = nullptr;
        for (const auto& [factor, factor_size] : factors) {
          const Value* term = factor != nullptr ? factor->Count() : b.Int(factor_size);
          count = count != nullptr ? Times(b, count, term) : term;
        }
        return count;
      };
      merged.factors = factors;
      return merged;
    });
  }

  Padded result = x;
  Ints dims = sizes;
  dims.insert(dims.erase(dims.begin() + first, dims.begin() + last), size);
  result.axes.insert(result.axes.erase(result.axes.begin() + first, result.axes.begin() + last),
                     rows);
  return result.With(ReshapedTo(b, x.value, dims));
}

void LowerReshape(Site& site) {
  const std::span<const Dim> to = site.node.output()->shape();
  if (std::ranges::any_of(to, [&](Dim extent) { return site.Introduces(extent); }))
    MeasureOpenAxes(site);
  const std::vector<Group> groups = GroupsOf(site.node.input(0)->shape(), to);
  Padded x = site.inputs[0];
  for (const Group& group : std::views::reverse(groups)) {
    x = Merged(site.scope, x, group.first_input, group.first_input + group.inputs);
    x = SplitUp(site.scope, x, group.first_input, to.subspan(group.first_output, group.outputs));
  }
  const bool keeps_layouts = std::ranges::all_of(x.axes, [&](const Rows* rows) {
    return rows == nullptr || std::ranges::count(site.inputs[0].axes, rows) > 0;
  });
  site.scope.Bind(site.node.output(), x, /*is_tame=*/keeps_layouts);
}

void LowerExpand(Site& site) {
  Builder& b = site.b;
  Padded x = site.inputs[0];
  const int rank = site.node.output()->rank();
  const int added = rank - x.rank();
  x.value = b.Unsqueeze(x.value, AxesBetween(0, added));
  x.axes.insert(x.axes.begin(), added, nullptr);
  Ints dims = DimsOf(x.value);
  for (int axis = 0; axis < rank; ++axis) {
    const Dim extent = site.extent(axis);
    if (axis >= added && site.node.input(0)->dim(axis - added) == extent) continue;
    Rows* layout = site.scope.AnyLayout(extent);
    dims[axis] = layout != nullptr ? layout->size() : extent.constant();
    if (x.axes[axis] != nullptr) x = Stretched(b, x, axis, layout, dims[axis]);
    x.axes[axis] = layout;
  }
  site.Bind(x.With(Expanded(b, x.value, dims)));
}

void LowerTile(Site& site) {
  Builder& b = site.b;
  Padded x = site.inputs[0];
  const std::vector<Dim> repeats = site.signature.Contents(1);
  Ints fixed_repeats(repeats.size(), 1);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim extent = site.extent(axis);
    if (repeats[axis] == 1 || (repeats[axis].is_constant() && x.axes[axis] == nullptr)) {
      fixed_repeats[axis] = repeats[axis].constant();
      continue;
    }
    Rows* layout = site.scope.AnyLayout(extent);
    const Value* period = site.scope.Count(Max(site.node.input(0)->dim(axis), 1));
    const Value* numbers = layout != nullptr ? layout->Ranks() : Iota(b, extent.constant());
    x = Taken(b, x, axis, layout, b.Add(Op::kMod, {numbers, period}));
  }
  site.Bind(x.With(b.Add(Op::kTile, {x.value, b.IntList(fixed_repeats)})));
}

}  // namespace onnxfold
