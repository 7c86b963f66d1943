// Random expressions are built twice, as dims and as plain integers at many points.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "onnxfold/dim/dim.h"
#include "onnxfold/dim/pool.h"

namespace onnxfold {
namespace {

// Two extents of inputs, a count of at most the first, a count of at most 5, and any integer.
using Point = std::array<int64_t, 5>;

std::vector<Point> Points() {
  std::vector<Point> points;
  for (const int64_t a : {0, 1, 2, 7}) {
    for (const int64_t b : {0, 1, 3, 7}) {
      for (const int64_t count : {int64_t{0}, a / 2, a}) {
        points.push_back({a, b, count, (a + b + count) % 6, (a * 3 + b + count) % 7 - 3});
      }
    }
  }
  return points;
}

// Nothing where an operation is undefined, as a division by zero is.
using Number = std::optional<int64_t>;

Number Apply(Atom::Kind kind, int64_t a, int64_t b) {
  switch (kind) {
    case Atom::Kind::kFloorDiv:
      return b > 0 ? Number(FloorDiv(a, b)) : std::nullopt;
    case Atom::Kind::kMin:
      return std::min(a, b);
    case Atom::Kind::kMax:
      return std::max(a, b);
    case Atom::Kind::kNonzeroOr:
      return a != 0 ? a : b;
    default:
      if (a < 0 || b < 0 || (a != b && a != 1 && b != 1)) return std::nullopt;
      return a == 1 ? b : a;
  }
}

Number Evaluate(Dim dim, const Point& point) {
  int64_t sum = 0;
  for (const Term& term : dim.terms()) {
    int64_t product = term.coefficient;
    for (const Atom* atom : term.factors) {
      const Number lhs = Evaluate(atom->lhs, point);
      const Number rhs = Evaluate(atom->rhs, point);
      if (!lhs || !rhs) return std::nullopt;
      const Number factor = atom->kind == Atom::Kind::kSymbol ? point.at(atom->symbol.index)
                                                              : Apply(atom->kind, *lhs, *rhs);
      if (!factor) return std::nullopt;
      product *= *factor;
    }
    sum += product;
  }
  return sum;
}

struct Sample {
  Dim dim;
  std::vector<Number> expected;  // At each point.
};

class RandomDims : public testing::TestWithParam<int> {
 protected:
  RandomDims() {
    const Dim first = pool_.Intern(Symbol{.index = 0});
    symbols_ = {first, pool_.Intern(Symbol{.index = 1}),
                pool_.Intern(Symbol{.index = 2, .bound = first, .is_data_dependent = true}),
                pool_.Intern(Symbol{.index = 3, .range = {0, 5}, .is_data_dependent = true}),
                pool_.Intern(Symbol{.index = 4, .range = {}})};
    while (samples.size() < 120) {
      try {
        samples.push_back(Draw(1 + Below(3)));
      } catch (const Undecidable&) {
        continue;
      }
    }
  }

  // Calls `check` at each point at which both are defined.
  void ForEachPoint(const Sample& a, const Sample& b, const auto& check) const {
    for (size_t i = 0; i < points.size() && !HasFailure(); ++i) {
      if (a.expected[i] && b.expected[i]) check(points[i], *a.expected[i], *b.expected[i]);
    }
  }

  std::vector<Point> points = Points();
  std::vector<Sample> samples;

 private:
  int Below(int limit) { return static_cast<int>(random_() % limit); }

  Sample Leaf() {
    const Dim dim = Below(3) == 0 ? Dim(Below(8) - 1) : symbols_[Below(5)];
    Sample leaf{dim, {}};
    for (const Point& point : points) leaf.expected.push_back(Evaluate(dim, point));
    return leaf;
  }

  Sample Draw(int depth) {
    if (depth == 0) return Leaf();
    const Sample a = Draw(depth - 1);
    const Sample b = Draw(Below(depth));
    const auto combine = [&](Dim dim, const auto& operation) {
      Sample result{dim, std::vector<Number>(points.size())};
      for (size_t i = 0; i < points.size(); ++i) {
        if (a.expected[i] && b.expected[i]) {
          result.expected[i] = operation(*a.expected[i], *b.expected[i]);
        }
      }
      return result;
    };
    const auto atom = [&](Dim dim, Atom::Kind kind) {
      return combine(dim, [&](int64_t x, int64_t y) { return Apply(kind, x, y); });
    };
    switch (Below(8)) {
      case 0:
        return combine(a.dim + b.dim, std::plus());
      case 1:
        return combine(a.dim - b.dim, std::minus());
      case 2:
        return combine(a.dim * b.dim, std::multiplies());
      case 3:
        return atom(FloorDiv(a.dim, b.dim), Atom::Kind::kFloorDiv);
      case 4:
        return atom(Min(a.dim, b.dim), Atom::Kind::kMin);
      case 5:
        return atom(Max(a.dim, b.dim), Atom::Kind::kMax);
      case 6:
        return atom(NonzeroOr(a.dim, b.dim), Atom::Kind::kNonzeroOr);
      default:
        return atom(Broadcast(a.dim, b.dim), Atom::Kind::kBroadcast);
    }
  }

  std::mt19937 random_{static_cast<uint32_t>(GetParam())};
  DimPool pool_;
  std::vector<Dim> symbols_;
};

TEST_P(RandomDims, SimplifyToTheSameNumberWithinTheirBounds) {
  for (const Sample& sample : samples) {
    SCOPED_TRACE(ToString(sample.dim));
    const std::optional<Dim> bound = UpperBound(sample.dim);
    EXPECT_FALSE(bound && bound->is_data_dependent());
    ForEachPoint(sample, sample, [&](const Point& point, int64_t expected, int64_t) {
      EXPECT_EQ(Evaluate(sample.dim, point), expected) << testing::PrintToString(point);
      EXPECT_TRUE(sample.dim.range().Contains(expected)) << testing::PrintToString(point);
      if (!bound) return;
      EXPECT_GE(Evaluate(*bound, point), expected) << testing::PrintToString(point);
    });
  }
}

TEST_P(RandomDims, SubstituteToTheSameNumber) {
  for (const Sample& sample : samples) {
    ForEachPoint(sample, sample, [&](const Point& point, int64_t expected, int64_t) {
      // One symbol at a time, so that what lies between is simplified too.
      Dim dim = sample.dim;
      for (int index = 0; index < std::ssize(point); ++index) {
        dim = Substitute(dim, [&](const Atom& atom) -> std::optional<Dim> {
          if (atom.kind != Atom::Kind::kSymbol || atom.symbol.index != index) return std::nullopt;
          return point.at(index);
        });
      }
      EXPECT_EQ(dim, expected) << ToString(sample.dim) << testing::PrintToString(point);
    });
  }
}

TEST_P(RandomDims, ProveOnlyWhatIsTrue) {
  for (const Sample& a : samples) {
    for (const Sample& b : samples) {
      const bool is_at_most = ProvablyLessEqual(a.dim, b.dim);
      const bool shares_zero = ZeroImplies(a.dim, b.dim);
      ForEachPoint(a, b, [&](const Point& point, int64_t x, int64_t y) {
        if ((!is_at_most || x <= y) && (!shares_zero || x != 0 || y == 0)) return;
        ADD_FAILURE() << ToString(a.dim) << " is " << x << " and " << ToString(b.dim) << " is " << y
                      << " at " << testing::PrintToString(point);
      });
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomDims, testing::Range(0, 6));

}  // namespace
}  // namespace onnxfold
