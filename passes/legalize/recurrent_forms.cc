// LSTM, GRU and RNN, written out step by step.
#include <algorithm>

#include "passes/legalize/legalize.h"

namespace onnxfold {
namespace {

constexpr int64_t kMostSteps = 1024;

// One direction of a layer. Gates lie side by side along the last axis, in ONNX's order.
class Cell {
 public:
  Cell(Mending& m, int direction) : m_(m), size_(m.in(2)->dim(2).constant()) {
    const auto own = [&](int input) { return m.b.Gather(m.in(input), m.b.Int(direction)); };
    const int64_t width = m.in(2)->dim(1).constant();
    projected_ = m.Apply(Op::kMatMul, {m.in(), m.b.Transpose(own(1), {1, 0})});
    weights_ = m.b.Transpose(own(2), {1, 0});
    if (m.node.input(3) != nullptr) {
      projected_ = Add(projected_, m.b.Slice(own(3), {0, 0, width}));
      bias_ = m.b.Slice(own(3), {0, width, 2 * width});
    }
    const Value* zeros = m.Expanded(m.Number(0), {m.in()->dim(1), size_});
    hidden_ = m.node.input(5) != nullptr ? own(5) : zeros;
    memory_ = m.node.input(6) != nullptr ? own(6) : zeros;
    if (m.node.op == Op::kGRU && !m.node.Flag("linear_before_reset")) {
      candidate_weights_ = Gate(weights_, 2);
    }
  }

  const Value* Step(int64_t time) {
    const Value* input = m_.b.Gather(projected_, m_.b.Int(time));
    const Value* recurrent = m_.Apply(Op::kMatMul, {hidden_, weights_});
    if (bias_ != nullptr) recurrent = Add(recurrent, bias_);
    const Value* gates = Add(input, recurrent);
    if (m_.node.op == Op::kRNN) return hidden_ = Tanh(gates);
    if (m_.node.op == Op::kGRU) return hidden_ = GatedUnit(input, recurrent, gates);
    memory_ = Add(Mul(Opened(gates, 2), memory_), Mul(Opened(gates, 0), Tanh(Gate(gates, 3))));
    return hidden_ = Mul(Opened(gates, 1), Tanh(memory_));
  }

  const Value* hidden() const { return hidden_; }
  const Value* memory() const { return memory_; }

 private:
  const Value* Add(const Value* a, const Value* b) { return m_.Apply(Op::kAdd, {a, b}); }
  const Value* Mul(const Value* a, const Value* b) { return m_.Apply(Op::kMul, {a, b}); }
  const Value* Tanh(const Value* x) { return m_.Apply(Op::kTanh, {x}); }
  const Value* Gate(const Value* x, int gate) {
    return m_.b.Slice(x, {x->rank() - 1, gate * size_, (gate + 1) * size_});
  }
  const Value* Opened(const Value* x, int gate) { return m_.Apply(Op::kSigmoid, {Gate(x, gate)}); }

  const Value* GatedUnit(const Value* input, const Value* recurrent, const Value* gates) {
    const Value* reset = Opened(gates, 1);
    const Value* past = Mul(reset, candidate_weights_ != nullptr ? hidden_ : Gate(recurrent, 2));
    if (candidate_weights_ != nullptr) {
      past = m_.Apply(Op::kMatMul, {past, candidate_weights_});
      if (bias_ != nullptr) past = Add(past, Gate(bias_, 2));
    }
    const Value* candidate = Tanh(Add(Gate(input, 2), past));
    return Add(candidate, Mul(Opened(gates, 0), m_.Apply(Op::kSub, {hidden_, candidate})));
  }

  Mending& m_;
  int64_t size_;
  const Value* projected_;  // What the inputs of all steps add to the gates.
  const Value* weights_;
  const Value* candidate_weights_ = nullptr;  // Only where a GRU resets before the product.
  const Value* bias_ = nullptr;
  const Value* hidden_;
  const Value* memory_;
};

const Value* Stack(Builder& b, Values pieces, int axis) {
  for (const Value*& piece : pieces) piece = b.Unsqueeze(piece, {axis});
  return b.Concat(pieces, axis);
}

Values AsSteps(Mending& m) {
  const Node& layer = m.node;
  if (layer.input(4) != nullptr || layer.input(7) != nullptr || layer.Flag("layout") ||
      layer.Flag("input_forget") || layer.Find<float>("clip") != nullptr ||
      layer.Find<std::vector<std::string>>("activations") != nullptr) {
    throw Unmendable("only the plain layer can be written out");
  }
  const Dim length = m.in()->dim(0);
  if (!length.is_constant() || length == 0 || length.constant() > kMostSteps) {
    throw Unmendable("its sequence has no fixed length, or is too long to write out");
  }
  const int64_t steps = length.constant();
  Values sequences;
  Values hidden;
  Values memory;
  for (int direction = 0; direction < m.in(1)->dim(0).constant(); ++direction) {
    const bool is_reverse = direction == 1 || layer.String("direction", "") == "reverse";
    Cell cell(m, direction);
    Values rows(steps);
    for (int64_t step = 0; step < steps; ++step) {
      const int64_t time = is_reverse ? steps - 1 - step : step;
      rows[time] = cell.Step(time);
    }
    sequences.push_back(Stack(m.b, rows, 0));
    hidden.push_back(cell.hidden());
    memory.push_back(cell.memory());
  }
  Values results = {Stack(m.b, sequences, 1), Stack(m.b, hidden, 0), Stack(m.b, memory, 0)};
  results.resize(layer.outputs.size());
  return results;
}

}  // namespace

std::vector<Form> RecurrentForms() { return {{{Op::kGRU, Op::kLSTM, Op::kRNN}, AsSteps}}; }

}  // namespace onnxfold
