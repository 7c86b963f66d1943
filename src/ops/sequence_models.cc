// Recurrent layers and attention.
#include "ops/families.h"
#include "ops/linking.h"

namespace onnxfold {
namespace {

void DescribeRecurrent(Signature& s) {
  Require(s.in(0).rank() == 3);
  const bool is_batch_first = s.node.Flag("layout");
  const int batch_axis = is_batch_first ? 0 : 1;
  const Port time{0, 1 - batch_axis};
  const Axis batch = PassBeside(s, {{0, batch_axis}, {4, 0}, {5, batch_axis}, {6, batch_axis}});
  const std::string_view direction = s.node.String("direction", "forward");
  const Dim directions = direction == "bidirectional" ? 2 : 1;
  const Dim hidden =
      s.node.Find<int64_t>("hidden_size") ? ExtentAttribute(s.node, "hidden_size") : s.in(2).dim(2);
  // Later steps change the final state, and in reverse every step.
  const bool is_causal =
      direction == "forward" && !s.node.IsOutputUsed(1) && !s.node.IsOutputUsed(2);
  const Dim length = s.in(0).dim(time.axis);
  const Axis steps = is_causal ? s.Window(time, Neutral::kZero, length) : length;
  if (s.has(4)) s.AddGuard({4, 1});
  s.SetOutput(0, s.type(0),
              is_batch_first ? Axes{batch, steps, directions, hidden}
                             : Axes{steps, directions, batch, hidden});
  for (const int state : {1, 2}) {
    s.SetOutput(state, s.type(0),
                is_batch_first ? Axes{batch, directions, hidden} : Axes{directions, batch, hidden});
  }
}

void DescribeReverseSequence(Signature& s) {
  const int batch = s.in(0).Axis(s.node.Int("batch_axis", 1));
  Axes axes = s.PassExcept(0, {{batch, s.in(0).Axis(s.node.Int("time_axis", 0))}});
  axes[batch] = s.PassAll({{0, batch}, {1, 0}});
  s.AddGuard({1, 1});
  s.SetOutput(0, s.type(0), axes);
}

// An operand of Attention is [batch, heads, length, size], or [batch, length, heads * size].
struct Heads {
  Dim count;
  Dim length;
  Dim size;
};

Heads HeadsOf(const Signature& s, int input) {
  const Value& x = s.in(input);
  if (x.rank() == 4) return {x.dim(1), x.dim(2), x.dim(3)};
  Require(x.rank() == 3);
  const Dim count = ExtentAttribute(s.node, input == 0 ? "q_num_heads" : "kv_num_heads");
  return {count, x.dim(1), FloorDiv(x.dim(2), count)};
}

void DescribeAttention(Signature& s) {
  const Heads q = HeadsOf(s, 0);
  const Heads k = HeadsOf(s, 1);
  const Heads v = HeadsOf(s, 2);
  const bool has_heads_axis = s.in(0).rank() == 4;
  const Axis batch = PassBeside(s, {{0, 0}, {1, 0}, {2, 0}, {4, 0}, {5, 0}, {6, 0}}, {{3, -4}});
  const Axis queries = s.node.Flag("is_causal")
                           ? Axis(q.length)
                           : PassBeside(s, {{0, has_heads_axis ? 2 : 1}}, {{3, -2}});
  const Dim keys = s.has(4) ? s.in(4).dim(2) + k.length : k.length;
  s.SetOutput(0, s.type(0),
              has_heads_axis ? Axes{batch, q.count, queries, v.size}
                             : Axes{batch, queries, q.count * v.size});
  s.SetOutput(1, s.type(1), Axes{batch, k.count, keys, k.size});
  s.SetOutput(2, s.type(2), Axes{batch, v.count, keys, v.size});
  s.SetOutput(3, s.type(0), Axes{batch, q.count, queries, keys});
}

void DescribeRotaryEmbedding(Signature& s) {
  const bool has_heads_axis = s.in(0).rank() == 4;
  const int sequence = has_heads_axis ? 2 : 1;
  Axes axes = Unlinked(s.in(0).shape());
  Require(has_heads_axis || axes.size() == 3);
  // Without positions, the caches have a row for each token.
  const auto tokens = [&](int axis) {
    return s.has(3) ? Ports{{3, axis}} : Ports{{1, axis}, {2, axis}};
  };
  axes[0] = PassBeside(s, {{0, 0}}, tokens(0));
  axes[sequence] = PassBeside(s, {{0, sequence}}, tokens(1));
  if (s.has(3)) s.AddGuard({3, 0});
  s.SetOutput(0, s.type(0), axes);
}

// The caches that ONNX Runtime's attentions give back may share a buffer with the past ones, which
// the graph does not show. Their shapes are left to the model's declarations.
void SetAttended(Signature& s, Dim width) {
  Require(s.in(0).rank() >= 3);
  s.SetOutput(0, s.type(0), Axes{s.in(0).dim(0), s.in(0).dim(1), width});
}

void DescribeProjectingAttention(Signature& s) {
  const Ints widths = s.node.IntList("qkv_hidden_sizes");
  Require(widths.empty() || widths.size() == 3);
  SetAttended(s, widths.empty() ? FloorDiv(s.in(1).dim(1), 3) : widths[2]);
}

void DescribeMultiHeadAttention(Signature& s) {
  const Value& values = s.in(s.has(2) ? 2 : 0);
  Require(values.rank() >= 3);
  SetAttended(s, values.rank() == 3 ? values.dim(2)
                                    : ExtentAttribute(s.node, "num_heads") * values.dim(-1));
}

void DescribeGroupQueryAttention(Signature& s) {
  const Dim heads = ExtentAttribute(s.node, "num_heads");
  const Dim packed_heads = heads + ExtentAttribute(s.node, "kv_num_heads") * 2;
  const Dim width = s.in(0).dim(2);
  SetAttended(s, s.has(1) ? width : FloorDiv(width, packed_heads) * heads);
}

}  // namespace

std::vector<OpInfo> SequenceModelOps() {
  return {
      {"LSTM", DescribeRecurrent},
      {"GRU", DescribeRecurrent},
      {"RNN", DescribeRecurrent},
      {"ReverseSequence", DescribeReverseSequence},
      {"Attention", DescribeAttention},
      {"RotaryEmbedding", DescribeRotaryEmbedding},
      Microsoft("Attention", DescribeProjectingAttention),
      Microsoft("MultiHeadAttention", DescribeMultiHeadAttention),
      Microsoft("GroupQueryAttention", DescribeGroupQueryAttention),
      Microsoft("RotaryEmbedding", DescribeSameShape),
  };
}

}  // namespace onnxfold
