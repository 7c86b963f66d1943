// A rule looks at a node and its surroundings, and proposes a patch. The engine commits it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "onnxfold/rewrite/builder.h"

#pragma GCC visibility push(default)
namespace onnxfold {

enum class Outcome : uint8_t {
  kNoMatch,  // Not this rule's pattern.
  kRefused,  // Its pattern, but wrong or worthless here, for a reason that users can ask for.
  kProposed,
};

inline Outcome NoMatch() { return Outcome::kNoMatch; }

// New nodes in the root's graph, and the values that they are to replace. The engine drops the
// nodes that end up unused, and itself refuses a patch that changes a type or shape, needs an
// operator that the opset or ONNX Runtime lacks, or outgrows the size budget.
class Patch : public Builder {
 public:
  struct Replacement {
    const Value* old_value;
    const Value* new_value;
  };
  struct Rewiring {
    Use use;
    const Value* new_value;
  };

  Patch(Model& model, const Node& root, int64_t spare_bytes, bool wants_reasons)
      : Builder(model, *root.graph, root.position),
        root_(&root),
        spare_bytes_(spare_bytes),
        wants_reasons_(wants_reasons) {}

  // `old_value` is in the root's graph. Its uses by this patch's own nodes stay as they are.
  Outcome Replace(const Value* old_value, const Value* new_value);
  // The first output.
  Outcome Replace(const Node& node, const Value* new_value) {
    return Replace(node.output(), new_value);
  }
  // Every output, by that of `new_node` in the same place.
  Outcome Replace(const Node& node, const Node& new_node);
  // Changes one operand, of a node in the root's graph or below it. The new value may differ from
  // the old, as long as the node's results do not.
  Outcome Rewire(Use use, const Value* new_value);
  // In place of all that, an edit that the engine runs unchecked. It is for what new nodes cannot
  // say: a change to the outputs of a node, or to its subgraphs.
  Outcome Amend(std::function<void(Model&)> edit) {
    amendment_ = std::move(edit);
    return Outcome::kProposed;
  }
  // Moves the nodes of one of the root's subgraphs, which has no inputs, into the root's graph.
  void Inline(const Graph& subgraph) { inlined_ = &subgraph; }

  template <typename... Args>
  Outcome Refuse(const absl::FormatSpec<Args...>& format, const Args&... args) {
    if (wants_reasons_) reason_ = absl::StrFormat(format, args...);
    return Outcome::kRefused;
  }

  // By how much the constants of the model may still grow.
  int64_t spare_bytes() const { return spare_bytes_; }

  // For the engine.
  Outcome Check();
  // Returns the nodes whose inputs changed, and the new ones.
  std::vector<const Node*> Commit();
  // Before Commit: the values that are to lose uses.
  std::vector<const Value*> OldValues() const;
  const std::string& reason() const { return reason_; }

 private:
  std::vector<const Value*> NewValues() const;
  void DropUnusedNodes();
  int64_t Growth() const;

  const Node* root_;
  int64_t spare_bytes_;
  bool wants_reasons_;
  std::vector<Replacement> replacements_;
  std::vector<Rewiring> rewirings_;
  std::function<void(Model&)> amendment_;
  const Graph* inlined_ = nullptr;
  std::string reason_;
};

struct Rule {
  std::string_view name;     // In lower case with hyphens, as users type it.
  std::string_view summary;  // One line for `onnxfold rules`.
  // The operators at which to try it. Empty for all. A rule at Op::kReturn looks at a whole graph,
  // and is tried only once the others have settled.
  std::vector<Op> roots;
  // Throwing Undecidable, as reading an unknown rank does, is the same as not matching.
  std::function<Outcome(const Node& root, Patch& patch)> apply;
};

using Rules = std::vector<Rule>;

}  // namespace onnxfold
#pragma GCC visibility pop
