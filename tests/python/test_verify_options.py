"""`verify` and `--verify` with users' files and libraries, and beside the other options."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import numpy_helper

from command import ONNXFOLD
from verifying import assert_verdict, outcomes, parse

SUM = "g (float[N,3] x, int32[N,1] k) => (float[N,3] y) { f = Cast<to = 1>(k)  y = Add(x, f) }"
SELECT = """g (float[N] x) => (float[?] y) <float t = {0.5}> {
    m = Greater(x, t)  picked = Compress(x, m)  y = Neg(picked) }"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)
K = np.array([[7], [9]], np.int32)
Y = (X + K).astype(np.float32)


def write_data_set(folder, inputs, outputs=()):
    folder.mkdir(parents=True)
    for prefix, arrays in [("input", inputs), ("output", outputs)]:
        for number, array in enumerate(arrays):
            onnx.save_tensor(numpy_helper.from_array(array), folder / f"{prefix}_{number}.pb")
    return folder


# Users' inputs


def test_data_sets_and_their_stored_outputs(bench):
    data = bench.folder / "my données"
    for number in (2, 10):
        write_data_set(data / f"test_data_set_{number}", [X, K], [Y])
    verification = bench.optimize(SUM, "--data", data)
    assert_verdict(verification, "passed", "2 inputs")
    assert verification["trials"][1]["name"].endswith("_10")
    assert_verdict(bench.optimize(SUM, "--data", data, "--trials", 3), "passed", "5 inputs")

    bench.b.unlink()
    write_data_set(data / "test_data_set_11", [X, K], [-Y])
    verification = bench.optimize(SUM, "--data", data)
    assert_verdict(verification, "mismatch", "the original itself misses the stored outputs")
    assert verification["culprit"] is None
    assert not bench.b.exists()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("x", [X, X.astype(float), np.asfortranarray(X), X.astype(">f4")])
def test_npz(bench, save, x):
    save(bench.folder / "named.npz", k=K.astype(np.int64), x=x, y=Y)
    save(bench.folder / "in order.npz", x, K, y=Y)
    assert_verdict(bench.verify(SUM, SUM, "--data", bench.folder), "passed", "2 inputs")
    save(bench.folder / "named.npz", k=K, x=x, y=Y + 1)
    assert_verdict(bench.verify(SUM, SUM, "--data", bench.folder), "mismatch")


def test_npy_files_are_named_after_inputs_or_are_one_input_each(bench):
    np.save(bench.folder / "x.npy", X)
    np.save(bench.folder / "k.npy", K)
    files = ["--data", bench.folder / "x.npy", "--data", bench.folder / "k.npy"]
    assert_verdict(bench.verify(SUM, SUM, *files), "passed", "1 input")
    one = "g (float[2,N] v) => (float[2,N] y) { y = Neg(v) }"
    assert_verdict(bench.verify(one, one, *files), "passed", "2 inputs")


def test_numpy_strings(bench):
    words = np.array(["", "é", "日本語", "🙂 ok"])
    np.savez(bench.folder / "s.npz", x=words, y=np.char.encode(words, "utf-8"))
    model = "g (string[N] x) => (string[N] y) { y = Identity(x) }"
    assert_verdict(bench.verify(model, model, "--data", bench.folder), "passed")


def test_bad_data_is_refused_with_its_cause(bench):
    bench.verify(SUM, SUM)
    path = bench.folder / "d.npz"
    assert "cannot read" in bench.refusal("--data", path)
    assert "has no inputs" in bench.refusal("--data", bench.folder)
    for arrays, cause in [
        ({"x": X}, 'nothing for input "k"'),
        ({"x": X.T, "k": K}, '"x" is float[3, 2], but the model takes float[N, 3]'),
        ({"x": X, "k": K + 0.5}, '"k" is double'),
        ({"x": np.array([{}]), "k": K}, "pickled"),
    ]:
        np.savez(path, **arrays)
        assert cause in bench.refusal("--data", path)
    path.write_bytes(path.read_bytes()[:-30])
    assert "d.npz: it is no readable .npz file" in bench.refusal("--data", path)


def test_a_users_input_that_the_original_rejects_is_no_pass(bench):
    data = write_data_set(bench.folder / "data", [X, np.zeros((5, 1), np.int32)])
    assert_verdict(bench.verify(SUM, SUM, "--data", data, "--trials", 2), "inconclusive", "data")


def test_a_saved_input_overwrites_nothing(bench):
    data = write_data_set(bench.folder / "data", [X, K])
    before = (data / "input_0.pb").read_bytes()
    verification = bench.verify(SUM, SUM.replace("Add", "Sub"), "--save-input", data)
    assert verification["saved_input"] == f"{data}.1"
    assert (data / "input_0.pb").read_bytes() == before


# Static results


def test_pins_are_remembered_and_leave_out_other_data(bench):
    data = bench.folder / "data"
    for size in (6, 7):
        write_data_set(data / f"test_data_set_{size}", [np.ones(size, np.float32)])
    verification = bench.optimize(SELECT, "--static", "--dim", "N=6", "--data", data)
    assert_verdict(verification, "passed", "1 input")
    assert_verdict(bench.verify(None, None), "passed", "8 inputs")


def test_an_overflow_is_no_mismatch(bench):
    options = ["--static", "--input-shape", "x:20", "--max-rows", "picked=8"]
    verification = bench.optimize(SELECT, *options)
    assert_verdict(verification, "passed")
    assert outcomes(verification) == {"matched", "overflow"}
    np.save(bench.folder / "full.npy", np.ones(20))
    assert_verdict(bench.verify(None, None, "--data", bench.folder, "--trials", 8), "overflow")


def test_padding_must_be_zero(bench):
    bench.optimize(SELECT, "--static", "--dim", "N=9")
    result = onnx.load(bench.b)
    (last,) = (node for node in result.graph.node if "y" in node.output)
    result.graph.initializer.append(numpy_helper.from_array(np.float32(1), "one"))
    last.input[2] = "one"
    assert_verdict(bench.verify(None, result), "mismatch", "padding")


@pytest.mark.parametrize("options", [[], ["--static"], ["--static", "--random-inputs"]])
def test_random_operators(bench, options):
    model = """g (float[9] x, bool[9] m) => (float[?] y, float[9] z, int32[1,2] c) {
        s = Compress(x, m)  n = RandomNormalLike<mean = 2.0>(s)  y = Mul(s, n)
        p = Sigmoid(x)  b = Bernoulli(p)  u = RandomUniform<shape = [9]>()  z = Add(b, u)
        c = Constant<value = int32[1,2] {1, 2}>() }"""
    assert_verdict(bench.optimize(model, *options), "passed")
    assert_verdict(bench.verify(None, None), "passed")


# Other options


@pytest.mark.parametrize(
    "options",
    [
        ["--opset", 21],
        ["--inputs", "h"],
        ["--outputs", "h"],
        ["--fold-initializers"],
        ["--keep", "h"],
        ["--stop-after", 0],
    ],
)
def test_options_that_change_the_interface(bench, options):
    model = """g (float[N,2] x, float[2] w) => (float[N,2] y) <float[2] w = {1, 2}> {
        e = Exp(w)  h = Mul(x, e)  i = Identity(h)  y = Softmax(i) }"""
    assert_verdict(bench.optimize(parse(model, opset=11), *options), "passed")


def test_in_place_with_external_data(bench):
    weight = np.random.default_rng(0).random((40, 40), np.float32)
    model = parse(
        "g (float[N,40] x) => (float[N,40] y) { t = Transpose(w) y = MatMul(x, t) }", w=weight
    )
    onnx.save(model, bench.b)
    onnx.save(model, bench.a, save_as_external_data=True, location="a.onnx.data")
    assert bench.report(bench.a, bench.a, "--verify")["after"]["ops"] == {"MatMul": 1}
    assert sorted(os.listdir(bench.folder)) == ["a.onnx", "a.onnx.data", "b.onnx"]
    assert_verdict(bench.verify(None, None), "passed")


def test_external_data_behind_links_as_in_a_hugging_face_cache(bench):
    weight = np.ones(999, np.float32)
    blobs = bench.folder.parent / "blobs"
    blobs.mkdir()
    model = parse("g (float[999] x) => (float[999] y) { y = Add(x, w) }", w=weight)
    onnx.save(model, blobs / "1", save_as_external_data=True, location="weights")
    bench.a.symlink_to(blobs / "1")
    (bench.folder / "weights").symlink_to((blobs / "weights").rename(blobs / "2"))
    assert_verdict(bench.optimize(None), "passed")


def test_pipes_and_that_nothing_is_left_behind(bench):
    done = subprocess.run(
        [ONNXFOLD, "/dev/stdin", "/dev/stdout", "--verify"],
        input=parse(SUM).SerializeToString(),
        capture_output=True,
        env={**os.environ, "TMPDIR": str(bench.folder)},
        check=True,
    )
    assert len(onnx.load_from_string(done.stdout).graph.node) == 2
    assert b"Passed" in done.stderr
    assert not os.listdir(bench.folder)


# The runtime


def test_the_runtime_can_be_chosen(bench):
    library = Path(sys.prefix, "lib", "libonnxruntime.so.1")
    verification = bench.verify(SUM, SUM, "--onnxruntime", library)
    assert verification["onnxruntime_version"] == onnxruntime.__version__
    assert verification["onnxfold_version"] in bench.run("--version").stdout
    assert "cannot open" in bench.refusal("--onnxruntime", bench.a)
    assert "cannot use" in bench.refusal("--custom-op-library", bench.a)


@pytest.fixture(scope="module")
def custom_ops(tmp_path_factory):
    library = tmp_path_factory.mktemp("ops") / "ops.so"
    headers = next(Path(sys.prefix, "include").rglob("onnxruntime_c_api.h")).parent
    source = Path(__file__).with_name("custom_ops.c")
    compiler = Path(sys.prefix, "bin", "gcc")
    subprocess.run(
        [compiler, "-shared", "-fPIC", "-w", "-I", headers, source, "-o", library], check=True
    )
    return ["--custom-op-library", library]


def calling(operator):
    return f"g (float[N] x) => (float[N] y) {{ y = test.{operator}(x) }}"


def test_custom_operators(bench, custom_ops):
    assert_verdict(bench.optimize(calling("Twice")), "inconclusive", "does not load")
    assert_verdict(bench.optimize(None, *custom_ops), "passed")
    plain = "g (float[N] x) => (float[N] y) { y = Add(x, x) }"
    assert_verdict(bench.verify(None, plain, *custom_ops), "passed")


def test_a_crash_is_no_pass(bench, custom_ops):
    def verify(original, result):
        return bench.verify(calling(original), calling(result), *custom_ops)

    assert_verdict(verify("Crash", "Crash"), "inconclusive", "crashed")
    assert_verdict(verify("Twice", "CrashOnLarge"), "mismatch", "crashed")
    verification = verify("CrashOnLarge", "Twice")
    assert_verdict(verification, "passed")
    assert "crashed" in verification["notes"][0]


def test_an_unknown_random_operator_is_no_mismatch(bench, custom_ops):
    verification = bench.verify(calling("Random"), calling("Random"), *custom_ops, "--trials", 1)
    assert_verdict(verification, "inconclusive")
