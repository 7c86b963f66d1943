"""Models that once crashed or hung onnxfold. Most are invalid in a way that only running shows."""

import pytest

from files import parse, run


def doubling_rank(steps):
    gathers = " ".join(f"x{i + 1} = Gather(x{i}, x{i})" for i in range(steps))
    return f"(int64[1,1] x0) => (int64[] x{steps}) {{ {gathers} }}"


def growing_loops(depth):
    body = f"y{depth} = Concat<axis = 0>(x{depth}, x{depth})"
    for i in reversed(range(depth)):
        body = f"""t{i} = Loop(n, c, x) <body = b (int64 i{i}, bool c{i}, float[?] x{i + 1})
                       => (bool c{i}, float[?] y{i + 1}) {{ {body} }}>
                   y{i} = Concat<axis = 0>(t{i}, x{i})"""
    return f"(int64 n, bool c, float[1] x, float[1] x0) => (float[?] y0) {{ {body} }}"


FINDS = {
    "repeats for more axes than there are": """() => (float[] y)
        <float[1] x = {1}, int64[2] r = {1, 2}> { y = Tile(x, r) }""",
    "coordinates for more axes than there are": """() => (float[] y)
        <float[1] x = {1}, int64[3] i = {0, 0, 0}> { y = GatherND(x, i) }""",
    "a gap in a list of inputs": """(float[2] x) => (float[2] y) { y = Max("", x) }""",
    "no input in a domain that is not imported": """() => (int64[2] y)
        { y = ai.onnx.ml.LabelEncoder<keys_int64s = [0], values_int64s = [5]>("") }""",
    "too few scales": """(float[1,1,4,4] x, float[8] roi) => (float[] y)
        <float[1] s = {2}>
        { y = Resize<coordinate_transformation_mode = "tf_crop_and_resize">(x, roi, s) }""",
    "a rank that doubles": doubling_rank(40),
    "loops in loops that all grow": growing_loops(20),
    "more classes than memory": """(float[1,4,4] b, float[1,1000000000,4] s) => (int64[?,3] y)
        <int64 k = {2}> { y = NonMaxSuppression(b, s, k) }""",
}


@pytest.mark.parametrize("options", [[], ["--static"], ["--target=litert"]], ids=str)
@pytest.mark.parametrize("name", FINDS)
def test_a_find_is_optimized_or_refused(name, options):
    model = parse(f"g {FINDS[name]}").SerializeToString()
    done = run("/dev/stdin", "/dev/null", *options, input=model)
    assert done.returncode in (0, 1, 2)
    assert b"internal error" not in done.stderr
    assert b"out of memory" not in done.stderr
