#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "onnxfold/dim/dim.h"

namespace onnxfold {
namespace {

using Namer = absl::FunctionRef<std::string(const Symbol&)>;

std::string Operand(Dim dim, Namer name) {
  const Atom* atom = dim.AsAtom();
  const bool is_primary = dim.is_constant() || (atom && atom->kind != Atom::Kind::kFloorDiv);
  return is_primary ? ToString(dim, name) : absl::StrCat("(", ToString(dim, name), ")");
}

std::string AtomToString(const Atom& atom, Namer name) {
  const auto call = [&](const char* function) {
    return absl::StrCat(function, "(", ToString(atom.lhs, name), ", ", ToString(atom.rhs, name),
                        ")");
  };
  switch (atom.kind) {
    case Atom::Kind::kSymbol:
      return name(atom.symbol);
    case Atom::Kind::kFloorDiv:
      return absl::StrCat(Operand(atom.lhs, name), "//", Operand(atom.rhs, name));
    case Atom::Kind::kMin:
      return call("min");
    case Atom::Kind::kMax:
      return call("max");
    case Atom::Kind::kBroadcast:
      return call("broadcast");
    case Atom::Kind::kNonzeroOr:
      return call("nonzero_or");
  }
  return {};
}

}  // namespace

std::string ToString(Dim dim, Namer name) {
  if (dim.is_constant()) return absl::StrCat(dim.constant());
  std::string text;
  for (const Term& term : dim.expr()->terms) {
    const bool negative = term.coefficient < 0;
    const bool stands_alone = term.factors.size() == 1 &&
                              (term.coefficient == 1 || (term.coefficient == -1 && !text.empty()));
    std::vector<std::string> parts;
    const std::string magnitude = absl::StrCat(term.coefficient).substr(negative ? 1 : 0);
    if (magnitude != "1" || term.factors.empty()) parts.push_back(magnitude);
    for (const Atom* factor : term.factors) {
      const std::string part = AtomToString(*factor, name);
      const bool needs_parentheses = factor->kind == Atom::Kind::kFloorDiv && !stands_alone;
      parts.push_back(needs_parentheses ? absl::StrCat("(", part, ")") : part);
    }
    if (text.empty()) {
      text = negative ? "-" : "";
    } else {
      text += negative ? " - " : " + ";
    }
    text += absl::StrJoin(parts, "*");
  }
  return text;
}

std::string ToString(Dim dim) {
  return ToString(dim, [](const Symbol& symbol) {
    return symbol.name.empty() ? absl::StrCat("?", symbol.value, ".", symbol.index) : symbol.name;
  });
}

}  // namespace onnxfold
