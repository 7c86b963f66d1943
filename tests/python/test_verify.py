"""What `verify` passes and what it catches, on generated inputs."""

import numpy as np
import onnx
import pytest

from command import REPOSITORY
from verifying import assert_verdict, outcomes, parse

RANDOM = np.random.default_rng(0)


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


@pytest.mark.parametrize(("name", "options"), [("lstm", []), ("masked_loss", ["--static"])])
def test_one_changed_weight_of_a_real_model(bench, name, options):
    model = onnx.load(REPOSITORY / "models" / name / "model.onnx")
    assert_verdict(bench.optimize(model, *options), "passed")
    result = onnx.load(bench.b)
    largest = max(result.graph.initializer, key=lambda tensor: len(tensor.raw_data))
    weight = onnx.numpy_helper.to_array(largest).copy()
    weight.flat[weight.size // 3] += 0.05
    largest.raw_data = weight.tobytes()
    assert_verdict(bench.verify(None, result), "mismatch")


FAULTS = {
    "operands swapped": ("(float[N] x, float[N] z) => (float[N] y) { y = Sub(@) }", "x, z", "z, x"),
    "a slice that only long inputs show": (
        "(float[N] x) => (float[?] y) <int64[1] s = {0}, int64[1] e = {@}> { y = Slice(x, s, e) }",
        "40",
        "41",
    ),
    "a frozen batch": (
        "(float[B,6] x) => (float[?,2,3] y) <int64[3] t = {@, 2, 3}> { y = Reshape(x, t) }",
        "-1",
        "1",
    ),
    "a frozen input": ("(float[@,6] x) => (float[?,6] y) { y = Relu(x) }", "B", "1"),
    "two dims confused": (
        """(float[H,W] x) => (int64 y) <int64 i = {@}> { s = Shape(x)  y = Gather(s, i) }""",
        "0",
        "1",
    ),
    "a threshold that includes itself": (
        "(float[99] x) => (bool[99] y) <float t = {37.5}> { y = @(x, t) }",
        "Greater",
        "GreaterOrEqual",
    ),
    "an ignored label": (
        "(int64[9] x) => (bool[9] y) <int64 t = {@}> { y = Equal(x, t) }",
        "-100",
        "-101",
    ),
    "only an empty mask": (
        """(float[99] x, bool[99] m) => (float[1] y) <float[1] f = {@}> {
          s = Compress(x, m)  c = Concat<axis = 0>(s, f)  y = ReduceMax(c) }""",
        "-99",
        "-98",
    ),
    "large integers": (
        "(int64[3] x) => (int64[3] y) <int64 c = {@}> { y = Add(x, c) }",
        2**60,
        2**60 + 1,
    ),
    "float16": ("(float16[9] x) => (float16[9] y) { y = Elu<alpha = @>(x) }", "1.0", "1.02"),
    "strings": (
        """(string[N] x) => (string[N] y) { y = ai.onnx.ml.LabelEncoder<
          keys_strings = ["cat", "dog"], values_strings = ["chat", "@"]>(x) }""",
        "chien",
        "loup",
    ),
    "the keys of maps": (
        """(float[N,2] x) => (seq(map(string, float)) y) {
          y = ai.onnx.ml.ZipMap<classlabels_strings = ["no", "@"]>(x) }""",
        "yes",
        "oui",
    ),
    "a map as an input": (
        """(map(string, float) x) => (float[1,2] y) {
          y = ai.onnx.ml.DictVectorizer<string_vocabulary = [@]>(x) }""",
        '"left", "right"',
        '"right", "left"',
    ),
    "a longer sequence": (
        "(seq(float[2]) s, float[2] x) => (seq(float[2]) y) { y = @ }",
        "Identity(s)",
        "SequenceInsert(s, x)",
    ),
    "an optional": (
        "(float[2] x) => (optional(float[2]) y) { y = @ }",
        "Optional<type: type_proto = float[2]>()",
        "Optional(x)",
    ),
    "outputs in another order": (
        "(float[2] x) => (@) { a = Relu(x)  b = Neg(x) }",
        "float[2] a, float[2] b",
        "float[2] b, float[2] a",
    ),
    "an unused input dropped": ("(float[2] x@) => (float[2] y) { y = Neg(x) }", ", bool b", ""),
    "a default that is folded in": (
        "(float[2] x, float[2] w) => (float[2] y) <float[2] w = {1, 2}, float[2] c = {1, 2}>"
        "{ y = Mul(x, @) }",
        "w",
        "c",
    ),
    "two draws merged": (
        """(float[N] x) => (float[N] y) {
          a = RandomNormalLike(x)  b = RandomNormalLike(x)  y = Sub(a, @) }""",
        "b",
        "a",
    ),
    "another distribution": (
        "(float[4] x) => (float[4] y) { y = RandomUniform<shape = [4], high = @>() }",
        "1.0",
        "2.0",
    ),
    "a dropout in training": (
        "(float[99] x) => (float[99] y) <float r = {@}, bool t = {1}> { y = Dropout(x, r, t) }",
        "0.5",
        "0.4",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_small_fault_is_caught(bench, fault):
    text, right, wrong = FAULTS[fault]
    original, result = (f"g {text}".replace("@", str(part)) for part in (right, wrong))
    assert_verdict(bench.verify(original, original), "passed")
    saved = bench.folder / "saved"
    assert_verdict(bench.verify(None, result, "--save-input", saved), "mismatch")
    if saved.exists():
        assert_verdict(bench.verify(None, None, "--data", saved), "mismatch")
        assert_verdict(bench.verify(None, original, "--data", saved), "passed")


def test_one_row_of_a_large_table_is_found(bench):
    text = "g (int64[1,4] ids) => (float[1,4,2] y) { y = Gather(table, ids) }"
    table = floats(50_000, 2)
    original = parse(text, table=table)
    table[31_415, 1] += 0.1
    assert_verdict(bench.verify(original, parse(text, table=table)), "mismatch")


def test_a_changed_weight_that_no_input_shows_is_no_pass(bench):
    text = "g (float[16] x) => (float[16] y) { t = Tanh(x)  b = Add(t, bias)  y = Relu(b) }"
    bias = np.full(16, -5, np.float32)
    original = parse(text, bias=bias)
    bias[3] = -4
    assert_verdict(bench.verify(original, parse(text, bias=bias)), "inconclusive", '"bias"')
    assert_verdict(bench.verify(None, None, "--rtol", 1e-4), "passed")


def test_a_mask_dropped_from_a_padded_sum(bench):
    model = """g (float[20] x) => (float[1] y) <float t = {0.5}> {
        m = Greater(x, t)  s = Compress(x, m)  y = ReduceSum(s) }"""
    assert_verdict(bench.optimize(model, "--static"), "passed")
    result = onnx.load(bench.b)
    (where,) = (node for node in result.graph.node if node.op_type == "Where")
    where.input[2] = where.input[1]
    assert_verdict(bench.verify(None, result), "mismatch")


def test_sizes_and_integers_suit_their_consumers(bench):
    model = """g (int64[B,S] ids, float[B,P] past, float[B,T] mask, int64[B,2] at, int64[B] by)
        => (float[B,T] y, float[B] z, int64[B] q) {
        new = Gather(table, ids)  all = Concat<axis = 1>(past, new)  y = Add(all, mask)
        z = GatherND(grid, at)  q = Div(by, by) }"""
    verification = bench.optimize(parse(model, table=floats(7), grid=floats(3, 50)))
    assert outcomes(verification) == {"matched"}
    assert not verification["notes"]
    shapes = [trial["shapes"] for trial in verification["trials"]]
    assert len({s["ids"][1] for s in shapes}) >= 5
    assert sum(s["mask"][1] == s["past"][1] + s["ids"][1] for s in shapes) >= 7


def test_the_seed_decides_the_inputs(bench):
    model = "g (float[999] x) => (int64[1,?] y) { r = Relu(x)  y = NonZero(r) }"
    rows = [bench.verify(model, model, "--seed", seed)["coverage"] for seed in (1, 1, 2)]
    assert rows[0] == rows[1] != rows[2]


# Rounding


def regrouped(tail, outputs, size, scale=0.1, **initializers):
    """Two models in which v is x * scale * 3, rounded differently."""
    constants = {
        "a": np.float32(scale),
        "b": np.float32(3),
        "ab": np.float32(scale) * np.float32(3),
    }
    return [
        parse(
            f"g (float[{size}] x) => ({outputs}) {{ {head} {tail} }}", **constants, **initializers
        )
        for head in ("u = Mul(x, a)  v = Mul(u, b)", "v = Mul(x, ab)")
    ]


@pytest.mark.parametrize(
    ("tail", "outputs"),
    [
        ("w = Mul(v, k)  y = Floor(w)", "float[N] y"),
        ("w = Add(v, k)  m = Greater(w, k)  y = Mul(v, k)  z = Sin(y)", "bool[N] m, float[N] z"),
        ("w = Mul(v, k)  s = Sin(w)  m = Greater(a, s)  y = NonZero(m)", "int64[1,?] y"),
        ("s = Shape(v)  t, y = TopK(v, s)", "int64[N] y"),
    ],
    ids=["steps", "amplified", "selected", "sorted"],
)
def test_rounding_is_no_mismatch(bench, tail, outputs):
    original, result = regrouped(tail, outputs, 5_000, k=np.float32(50_000))
    assert_verdict(bench.verify(original, result, "--rtol", 0, "--atol", 0), "mismatch")
    assert_verdict(bench.verify(None, None), "passed")


def test_a_fault_shows_through_rounding(bench):
    models = [
        regrouped("w = Mul(v, k)  y = Sin(w)", "float[N] y", 99, k=np.float32(k))
        for k in (3000, 3000.5)
    ]
    assert_verdict(bench.verify(models[0][0], models[1][1]), "mismatch")


def test_chaos_is_no_pass(bench):
    tail = "w = Mul(v, k)  s = Sin(w)  y = ReduceSum(s)"
    models = regrouped(tail, "float[1] y", 99, k=np.float32(1e12))
    verification = bench.verify(*models, "--trials", 2)
    assert_verdict(verification, "inconclusive", "rounding alone")


def test_tolerances_are_by_output(bench):
    text = "g (float[9] x) => (float[9] loose, float[9] y) { loose = Elu<alpha = @>(x) y = Neg(x) }"
    bench.verify(text.replace("@", "1.0"), text.replace("@", "1.01"))
    assert_verdict(bench.verify(None, None, "--rtol", "y=0.1"), "mismatch", '"loose"')
    assert_verdict(bench.verify(None, None, "--rtol", 0, "--rtol", "lo*=0.1"), "passed")
    assert_verdict(bench.verify(None, None, "--atol", 0.02), "passed")
    assert "no such output" in bench.refusal("--rtol", "typo=1")
    assert "cannot be" in bench.refusal("--atol", "-1")


# Nothing shown is no pass


def test_no_input_that_runs(bench):
    model = "g (float[3] x) => (float[?] y) <int64[1] t = {7}> { u = Unique(x) y = Reshape(u, t) }"
    verification = bench.verify(model, model)
    assert_verdict(verification, "inconclusive", "no input could be run")
    assert outcomes(verification) == {"rejected"}
    assert "nothing to run" in bench.refusal("--trials", 0)


def test_nothing_but_nan(bench):
    model = "g (float[3] x) => (float[3] y) { z = Sub(x, x)  y = Div(z, z) }"
    assert_verdict(bench.verify(model, model), "inconclusive", "NaN")


def test_one_output_of_nothing_but_nan(bench):
    model = "g (float[3] x) => (float[3] y, float[3] z) { z = Sub(x, x)  y = Div(z, z) }"
    assert_verdict(bench.verify(model, model), "inconclusive", '"y" is always NaN')


IDENTITY = "g (float[N] x) => (float[N] y) { y = Identity(x) }"


def test_stored_outputs_may_be_numbered(bench):
    x, folder = floats(3), bench.folder / "arrays"
    folder.mkdir()
    for output, passes in [(x, True), (x + 1, False)]:
        np.savez(bench.folder / "set.npz", input_0=x, output_0=output)
        np.save(folder / "input_0.npy", x)
        np.save(folder / "output_0.npy", output)
        for data in (bench.folder / "set.npz", folder):
            verification = bench.verify(IDENTITY, IDENTITY, "--data", data)
            assert (verification["verdict"] == "passed") == passes


def test_generated_inputs_do_not_stand_in_for_given_ones(bench):
    data = bench.folder / "set.npz"
    np.savez(data, x=floats(3))
    verification = bench.optimize(IDENTITY, "--dim", "N=2", "--data", data, "--trials", 2)
    assert_verdict(verification, "inconclusive", "none of the given inputs")
    assert "overwrite" in bench.refusal("--data", data, "--json", data)


def test_a_solver_gets_a_tolerance_that_it_can_meet(bench):
    model = """g (float x, float tolerance) => (float y) <bool t = {1}, float half = {0.5}> {
        y = Loop<body = b (int64 i, bool c, float v) => (bool d, float w) {
            w = Mul(v, half)  a = Abs(w)  d = Greater(a, tolerance) }>("", t, x) }"""
    verification = bench.verify(model, model)
    assert outcomes(verification) == {"matched"}
    assert not verification["notes"]


def test_a_model_that_never_ends(bench):
    model = """g (float[1] x) => (float[1] y) <bool t = {1}> {
        y = Loop<body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
            d = Identity(c)  w = Sin(v) }>("", t, x) }"""
    verification = bench.verify(model, model, "--run-timeout", 0.2)
    assert_verdict(verification, "inconclusive", "did not finish")


# Coverage


def test_masks_come_out_empty_partial_and_full(bench):
    model = """g (float[50] x) => (int64[1,?] y) <float t = {0.4}> {
        s = Sigmoid(x)  m = Greater(s, t)  [rows] y = NonZero(m) }"""
    (site,) = bench.verify(model, model, "--trials", 16)["coverage"]
    assert (site["node"], site["gap"]) == ('NonZero "rows"', "")
    assert 50 in site["rows"]
    assert any(0 < rows < 50 for rows in site["rows"])


def test_a_path_that_is_never_taken_is_reported(bench):
    model = """g (float[5] x, int64 n) => (float[?] y, float[?,1] z)
        <float t = {2}, bool go = {1}> {
        s = Sigmoid(x)  top = ReduceMax(s)  c = Greater(top, t)
        y = If<then_branch = a () => (float[?] p) { [hidden] p = Unique(x) },
               else_branch = b () => (float[?] q) {
                   m = Greater(s, t)  [none] q = Compress(x, m) }>(c)
        z = Loop<body = l (int64 i, bool d) => (bool e, float[1] w) {
            e = Identity(d)  [inner] u = Unique(x)  w = ReduceSum(u) }>(n, go) }"""
    verification = bench.verify(model, model)
    assert_verdict(verification, "passed", "3 paths were never exercised")
    sites = {site["node"]: site for site in verification["coverage"]}
    assert sites['the If that gives "y"']["gap"] == "never took its then-branch"
    assert sites['Unique "hidden"']["gap"] == "never ran"
    assert sites['Compress "none"']["gap"] == "never had a row"
    assert max(sites['Unique "inner"']["rows"]) == 5
    assert any("always empty" in note for note in verification["notes"])
