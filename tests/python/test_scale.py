"""Work grows with the number of nodes and no faster, and the stack does not grow at all.

Work is counted in instructions, which other load on the machine does not change.
"""

import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from benchmarks import graphs

from command import ONNXFOLD

NODES = 800
GROWTH = 4
MOST_WORK_GROWTH = 4.5

# Valgrind takes seconds to start, so tools/bench alone measures the other shapes.
COUNTED = {
    graphs.deep_chain,
    graphs.wide_broadcast,
    graphs.sibling_attributes,
    graphs.many_outputs,
    graphs.equal_sized_weights,
    graphs.many_subgraphs,
    graphs.padded_outputs,
    graphs.wide_padded_sum,
}


def run_under(prefix, model, options, folder):
    path = folder / f"{len(model.graph.node)}.onnx"
    onnx.save(model, path)
    command = [*prefix, ONNXFOLD, path, f"{path}.result", *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def instructions(model, options, folder):
    counter = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    log = run_under(counter, model, options, folder)
    return int(re.search(r"I +refs: +([\d,]+)", log)[1].replace(",", ""))


def run_on_small_stack(model, options, folder):
    run_under(["bash", "-c", 'ulimit -s 256 && exec "$@"', "bash"], model, options, folder)


@pytest.fixture(scope="module")
def start_up(tmp_path_factory):
    return instructions(graphs.deep_chain(3), (), tmp_path_factory.mktemp("start"))


@pytest.mark.parametrize("shape", [s for s in graphs.SHAPES if s.make in COUNTED], ids=str)
def test_work_is_linear(shape, start_up, tmp_path):
    def work(nodes):
        return instructions(shape.make(nodes), shape.options, tmp_path) - start_up

    with ThreadPoolExecutor() as pool:
        small, large = pool.map(work, (NODES, GROWTH * NODES))
    assert large / small < MOST_WORK_GROWTH


@pytest.mark.parametrize("shape", graphs.SHAPES, ids=str)
def test_nothing_recurses_on_depth(shape, tmp_path):
    run_on_small_stack(shape.make(10_000), shape.options, tmp_path)


@pytest.mark.parametrize(("turns", "norms"), [(2000, 0), (0, 2000), (40, 40)])
def test_a_weight_may_be_folded_any_number_of_times(turns, norms, tmp_path):
    lines = [f"w{i + 1} = Transpose(w{i})" for i in range(turns)]
    lines.append(f"x0 = Gemm(x, w{turns})")
    lines += [
        f"x{i + 1} = BatchNormalization <epsilon = 0.0> (x{i}, flip, none, none, one)"
        for i in range(norms)
    ]
    model = graphs.parse("float[N, 136] x", [f"x{norms}"], lines)
    one = np.ones(136, np.float32)
    weight = np.tri(136, dtype=np.float32)
    for name, value in {"w0": weight, "flip": -one, "none": 0 * one, "one": one}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(value, name))
    run_on_small_stack(model, (), tmp_path)

    result = onnx.load(next(tmp_path.glob("*.result")), "protobuf").graph
    (layer,) = result.node
    folded = next(tensor for tensor in result.initializer if tensor.name == layer.input[1])
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(folded), weight)
