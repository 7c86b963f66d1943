"""--explain and --stop-after."""

import onnx
import pytest

from verifying import parse

MODEL = """g (float[8] x, float[8] w) => (float[?] y, float[8] z)
    <float[8] w = {1, 2, 3, 4, 5, 6, 7, 8}, float t = {0}> {
    [dead] unused = Exp(x)
    [first] a = Neg(x)  [second] b = Neg(a)
    m = Greater(b, t)  [pick] s = Compress(b, m)  [kept] y = Relu(s)
    [weight] z = Sqrt(w)
}"""


@pytest.fixture(autouse=True)
def model(bench):
    onnx.save(parse(MODEL), bench.a)


def story(bench, node, *options):
    report = bench.report(bench.a, bench.b, f"--explain={node}", *options)
    return " ".join(report["node_explanation"])


def test_which_rewrite_removed_a_node(bench):
    assert story(bench, "dead") == 'Nothing used Exp "dead", so it was removed.'
    assert story(bench, "first").endswith('at Neg "second", removed Neg "first".')
    assert story(bench, "a") == story(bench, "first")
    assert "make-static" in story(bench, "pick", "--static")


def test_why_a_node_is_still_there(bench):
    assert 'Relu "kept" is still there' in story(bench, "kept")
    assert 'depends on the input "x"' in story(bench, "kept")
    assert "--fold-initializers" in story(bench, "weight")
    assert "fold-constants" in story(bench, "weight", "--fold-initializers")
    assert "is a constant" in story(bench, "t")


def test_a_near_miss_is_a_reason(bench):
    model = """g (float[2] x) => (float[?] y) <int64[1] n = {9999999}, float[3] c = {1, 2, 3}> {
        [large] t = Tile(c, n)  y = Concat<axis = 0>(x, t) }"""
    onnx.save(parse(model), bench.a)
    assert "fold-constants refused: " in story(bench, "large")


def test_an_unknown_node_is_refused(bench):
    done = bench.run(bench.a, bench.b, "--explain", "firs")
    assert done.returncode == 2
    assert 'there is Neg "first"' in done.stderr
    assert not bench.b.exists()


@pytest.mark.parametrize("position", range(3))
def test_a_word_after_explain_is_a_node_only_if_it_is_no_file(bench, position):
    def run(*words):
        arguments = [bench.a, bench.b]
        arguments[position:position] = words
        done = bench.run(*arguments)
        bench.b.unlink()
        return done.stdout

    assert run("--explain").startswith("Rewrites")
    assert run("--explain", "kept").startswith("What became of it")


def test_each_step_can_be_the_last(bench):
    options = ["--opset", 19, "--static", "--explain"]
    whole = bench.report(bench.a, bench.b, *options)
    steps = [step for step in whole["explanation"] if step["number"]]
    assert [step["number"] for step in steps] == list(range(1, whole["steps"] + 1))
    assert steps[0]["rule"] == "raise-opset"
    assert "make-static" in [step["rule"] for step in steps]
    for count in range(len(steps) + 1):
        report = bench.report(bench.a, bench.b, *options, "--stop-after", count, "--verify")
        assert [step for step in report["explanation"] if step["number"]] == steps[:count]
        assert report["verification"]["verdict"] == "passed"
    assert report["after"] == whole["after"]
