// Each row is a graph that computes y, and what inference says about y. ONNX Runtime must agree.
#include <gtest/gtest.h>

#include "absl/strings/str_cat.h"
#include "onnxfold/ops/op_info.h"
#include "tests/support/execute.h"

namespace onnxfold {
namespace {

struct Row {
  std::string_view inputs;
  std::string_view nodes;
  std::string_view expected;
  int opset = 21;
};

std::unique_ptr<Model> ModelOf(const Row& row) {
  return ParseModel(absl::StrCat(R"(<ir_version: 10, opset_import: ["com.microsoft": 1, "": )",
                                 row.opset, "]> g (", row.inputs, ") => (y) {", row.nodes, "}"));
}

Dim ValueOn(const Model& model, const NamedTensors& inputs, Dim dim) {
  return Substitute(dim, [&](const Atom& atom) -> std::optional<Dim> {
    if (atom.kind != Atom::Kind::kSymbol || atom.symbol.kind != Symbol::Kind::kInput) return {};
    return inputs.at(model.value(atom.symbol.value).name).dims()[atom.symbol.index];
  });
}

void ExpectInferred(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.nodes);
    const std::unique_ptr<Model> model = ModelOf(row);
    const Value& y = ValueNamed(*model, "y");
    EXPECT_EQ(TypeText(y), row.expected);
    absl::Status failure;
    int runs = 0;
    for (const NamedTensors& inputs : MakeInputs(*model, {.tries_empty_dims = false})) {
      const absl::StatusOr<NamedTensors> outputs = Runtime().Run(Serialized(*model), inputs);
      failure.Update(outputs.status());
      if (!outputs.ok()) continue;
      ++runs;
      const Ints& actual = outputs->at("y").dims();
      ASSERT_EQ(std::ssize(actual), y.rank());
      for (int axis = 0; axis < y.rank(); ++axis) {
        const Dim inferred = ValueOn(*model, inputs, y.dim(axis));
        EXPECT_TRUE(!inferred.is_constant() || inferred == actual[axis])
            << ToString(inferred) << " is really " << actual[axis];
      }
    }
    EXPECT_GT(runs, 0) << failure;
  }
}

// A letter for each axis of y's first input: Pass, Broadcast, Combine, Window, or "-" for none.
void ExpectRoles(std::initializer_list<Row> rows) {
  for (const Row& row : rows) {
    const std::unique_ptr<Model> model = ModelOf(row);
    const Node& node = *ValueNamed(*model, "y").producer;
    const std::optional<Signature> signature = SignatureOf(node, model->dims());
    ASSERT_TRUE(signature) << row.nodes;
    std::string roles;
    for (int axis = 0; axis < node.input(0)->rank(); ++axis) {
      const int link = signature->LinkOf({0, axis});
      roles += link < 0 ? '-' : "PBCW"[static_cast<int>(signature->links()[link].role)];
    }
    EXPECT_EQ(roles, row.expected) << row.nodes;
  }
}

TEST(Descriptions, Convolutions) {
  constexpr std::string_view kIn = "float[N,4,H] x, float[4,4,3] w";
  ExpectInferred({
      {kIn, "y = Conv<pads=[1,1]>(x, w)", "float[N, 4, H]"},
      {kIn, "y = Conv<dilations=[2]>(x, w)", "float[N, 4, max(H - 4, 1)]"},
      {kIn, "y = Conv<pads=[1,1], strides=[2]>(x, w)", "float[N, 4, (H + 1)//2]"},
      {kIn, R"(y = Conv<auto_pad="SAME_LOWER", strides=[2]>(x, w))", "float[N, 4, (H + 1)//2]"},
      {kIn, "y = ConvTranspose<strides=[2], pads=[1,1], output_padding=[1]>(x, w)",
       "float[N, 4, 2*H]"},
      {kIn, "y = ConvTranspose<group=2>(x, w)", "float[N, 8, H + 2]"},
      {kIn, R"(y = ConvTranspose<auto_pad="SAME_UPPER", strides=[2]>(x, w))", "float[N, 4, 2*H]"},
      {kIn, R"(y = ConvTranspose<auto_pad="SAME_UPPER", strides=[4]>(x, w))", "float[N, 4, ?]"},
      {"uint8[N,1,H,5] x, uint8[2,1,1,3] w", "y = ConvInteger(x, w)", "int32[N, 2, H, 3]"},
  });
}

TEST(Descriptions, Pools) {
  constexpr std::string_view kIn = "float[N,2,H] x";
  ExpectInferred({
      {kIn, "y = MaxPool<kernel_shape=[3], strides=[2], pads=[1,1]>(x)", "float[N, 2, (H + 1)//2]"},
      {kIn, "y = MaxPool<kernel_shape=[2], strides=[2]>(x)", "float[N, 2, max(H//2, 1)]"},
      {kIn, "y = MaxPool<kernel_shape=[2], strides=[2], ceil_mode=1>(x)",
       "float[N, 2, (H + 1)//2]"},
      {kIn, "y = AveragePool<kernel_shape=[1], strides=[3], ceil_mode=1>(x)",
       "float[N, 2, (H + 2)//3]"},
      {kIn, R"(y = LpPool<kernel_shape=[3], strides=[2], auto_pad="SAME_UPPER">(x))",
       "float[N, 2, (H + 1)//2]"},
      {kIn, "v, y = MaxPool<kernel_shape=[1]>(x)", "int64[N, 2, H]"},
      {kIn, "y = GlobalAveragePool(x)", "float[N, 2, 1]"},
      {"float[1,1,2] x", "y = MaxPool<kernel_shape=[3], strides=[2]>(x)", "float[1, 1, 1]"},
      {"float[1,1,1] x", "y = MaxPool<kernel_shape=[3], strides=[2]>(x)", "float[1, 1, 0]"},
  });
}

TEST(Descriptions, Normalizations) {
  constexpr std::string_view kIn = "float[N,C,C] x, float[C] p";
  ExpectInferred({
      {kIn, "y = BatchNormalization(x, p, p, p, p)", "float[N, C, C]"},
      {kIn, "y = InstanceNormalization(x, p, p)", "float[N, C, C]"},
      {kIn, "v, y = LayerNormalization(x, p)", "float[N, C, 1]"},
      {kIn, "y = LayerNormalization(x, p, p)", "float[N, C, C]", 13},
      {kIn, "y = SimplifiedLayerNormalization(x, p)", "float[N, C, C]"},
      {kIn, "v, m, d, y = com.microsoft.SkipLayerNormalization(x, x, p)", "float[N, C, C]"},
      {"float[N,3] x, int64[N] t", R"(y = SoftmaxCrossEntropyLoss<reduction="none">(x, t))",
       "float[N]"},
  });
}

TEST(Descriptions, Resampling) {
  constexpr std::string_view kIn = "float[N,4,H,W] x";
  ExpectInferred({
      {kIn, "s = Constant<value_floats=[1.,1.,2.,0.5]>() y = Resize(x, , s)",
       "float[N, 4, 2*H, W//2]"},
      {kIn, "s = Constant<value_floats=[1.7]>() y = Resize<axes=[2]>(x, , s)", "float[N, 4, ?, W]"},
      {"float[N,4,H,W] x, float[N,4,A,B] like", "s = Shape(like) y = Resize(x, , , s)",
       "float[N, 4, A, B]"},
      {kIn, "y = Upsample<scales=[1.,1.,3.,3.]>(x)", "float[N, 4, 3*H, 3*W]", 7},
      {kIn, "y = DepthToSpace<blocksize=2>(x)", "float[N, 1, 2*H, 2*W]"},
      {kIn, "y = SpaceToDepth<blocksize=2>(x)", "float[N, 16, H//2, W//2]"},
      {"float[2,3,H,W] x, float[R,4] r, int64[R] b", "y = RoiAlign<output_width=7>(x, r, b)",
       "float[R, 3, 1, 7]"},
      {"float[N,3,4,4] x, float[N,A,B,2] g", "y = GridSample(x, g)", "float[N, 3, A, B]"},
      {"float[N,L,1] x, float[4] w", "s = Constant<value_int=2>() y = STFT(x, s, w)",
       "float[N, max(L//2 - 1, 0), 3, 2]"},
      {"float[N,L,1] x", "y = DFT<onesided=1>(x)", "float[N, L//2 + 1, 2]"},
  });
}

TEST(Descriptions, Products) {
  ExpectInferred({
      {"float[B,I,K] a, float[B,K,J] b", R"(y = Einsum<equation="...ik, ...kj->...ji">(a, b))",
       "float[B, J, I]"},
      {"float[J,K] a, float[K,I] b", R"(y = Einsum<equation="jk,ki">(a, b))", "float[I, J]"},
      {"float[I,I] a", R"(y = Einsum<equation="ii->i">(a))", "float[I]"},
      {"uint8[B,M,4] a, uint8[4,N] b", "y = MatMulInteger(a, b)", "int32[B, M, N]"},
      {"float[B,4,M] a, float[N,4] b", "y = com.microsoft.FusedMatMul<transA=1, transB=1>(a, b)",
       "float[B, M, N]"},
      {"float[M,4] a, int8[4,N] b, float s", "y = com.microsoft.DynamicQuantizeMatMul(a, b, s)",
       "float[M, N]"},
      {"float[N,C] x, float[C] s", "y = QuantizeLinear(x, s)", "uint8[N, C]"},
  });
}

TEST(Descriptions, SequenceModels) {
  constexpr std::string_view kLayer = "float[S,B,3] x, float[2,6,3] w, float[2,6,2] r";
  constexpr std::string_view kHeads = "float[B,S,8] q, float[B,T,8] k, float[B,T,4] v";
  ExpectInferred({
      {kLayer, R"(y = GRU<hidden_size=2, direction="bidirectional">(x, w, r))",
       "float[S, 2, B, 2]"},
      {kLayer, R"(v, y = GRU<hidden_size=2, direction="bidirectional">(x, w, r))",
       "float[2, B, 2]"},
      {kHeads, "y = Attention<q_num_heads=2, kv_num_heads=2>(q, k, v)", "float[B, S, 4]", 23},
      {kHeads, "y = com.microsoft.MultiHeadAttention<num_heads=2>(q, k, v)", "float[B, S, 4]"},
      {"float[B,S,4] x, float[4,24] w, float[24] b",
       "y = com.microsoft.Attention<num_heads=2>(x, w, b)", "float[B, S, 8]"},
  });
}

TEST(Descriptions, LinksOnlyWhatPaddingLeavesAlone) {
  constexpr std::string_view kIn = "float[N,4,H] x, float[4,4,3] w, float[4] p";
  ExpectRoles({
      {kIn, "y = Conv<strides=[2]>(x, w)", "PCW"},
      {kIn, R"(y = Conv<strides=[2], auto_pad="SAME_UPPER">(x, w))", "PC-"},
      {kIn, "y = AveragePool<kernel_shape=[3], pads=[1,1]>(x)", "PP-"},
      {kIn, "y = AveragePool<kernel_shape=[3], pads=[1,1], count_include_pad=1>(x)", "PPW"},
      {kIn, "v, y = MaxPool<kernel_shape=[3]>(x)", "---"},
      {kIn, "y = GlobalMaxPool(x)", "PPC"},
      {kIn, "y = GlobalAveragePool(x)", "PP-"},
      {kIn, "y, m, v = BatchNormalization<training_mode=1>(x, p, p, p, p)", "-P-"},
      {kIn, "y = LayerNormalization<axis=1>(x, p)", "P--"},
      {kIn, "y, s, z = DynamicQuantizeLinear(x)", "CCC"},
      {kIn, "y = RNN(x, w, w)", "WP-"},
      {kIn, R"(y = RNN<direction="reverse">(x, w, w))", "-P-"},
      {kIn, R"(y = Einsum<equation="nch,c->nh">(x, p))", "PCP"},
  });
}

TEST(Descriptions, SurviveUncheckedOperands) {
  for (const char* type : {"Attention", "MultiHeadAttention", "GroupQueryAttention", "BiasGelu",
                           "SkipLayerNormalization", "EmbedLayerNormalization", "FusedMatMul",
                           "MatMulNBits", "MatMulIntegerToFloat", "QGemm", "QLinearAdd",
                           "QLinearConcat", "QLinearAveragePool", "QLinearGlobalAveragePool"}) {
    for (const char* operands : {"()", "(s)", "(s, , x)", "(x, s)", "(x, x, x, x, x, x)"}) {
      const std::string node = absl::StrCat("y = com.microsoft.", type, operands);
      EXPECT_NO_THROW(ModelOf({"float s, float[N] x", node, ""})) << node;
    }
  }
}

}  // namespace
}  // namespace onnxfold
