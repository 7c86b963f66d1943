"""The fault that --static cures: a runtime pads NonZero with zeros, which Gather reads as row 0."""

import numpy as np
import onnx
import pytest

import command
import oracle
import runtime

# Two pyramid levels, each thresholded and cut to its best three scores, then concatenated.
DETECTOR = """
<ir_version: 8, opset_import: ["": 17]>
detector (float[6] fine, float[6] coarse) => (float[n] scores)
<float threshold = {0.5}, int64[1] zero = {0}, int64[1] three = {3}, int64[1] six = {6},
 int64[4] room = {0, 0, 0, 6}, int64[1] one = {1}>
{
    LEVELS
    scores = Concat <axis = 0> (fine_best, coarse_best)
}
"""
LEVEL = """
    @_keep = Greater (@, threshold)
    NONZERO
    @_rows = Squeeze (@_found, zero)
    @_candidates = Gather (@, @_rows)
    @_size = Shape (@_candidates)
    @_k = Min (@_size, three)
    @_best, @_order = TopK (@_candidates, @_k)
"""
NONZERO = "@_found = NonZero (@_keep)"
ZERO_PADDED_NONZERO = """
    @_exact = NonZero (@_keep)
    @_long = Pad (@_exact, room)
    @_found = Slice (@_long, zero, six, one)
"""

FEED = {
    "fine": np.array([0.9, 0.1, 0.7, 0.2, 0.6, 0.8], np.float32),
    "coarse": np.array([0.3, 0.1, 0.95, 0.2, 0.4, 0.0], np.float32),
}
RIGHT_SCORES = [0.9, 0.8, 0.7, 0.95]


def detector(nonzero):
    level = LEVEL.replace("NONZERO", nonzero)
    levels = "".join(level.replace("@", name) for name in FEED)
    return onnx.parser.parse_model(DETECTOR.replace("LEVELS", levels))


def test_zero_padding_without_a_count_gives_wrong_scores():
    (exact,) = runtime.run(detector(NONZERO), [FEED])
    (padded,) = runtime.run(detector(ZERO_PADDED_NONZERO), [FEED])
    assert exact["scores"] == pytest.approx(RIGHT_SCORES)
    # Copies of row 0 push out real candidates, and let in a score below the threshold.
    assert padded["scores"] == pytest.approx([0.9, 0.9, 0.9, 0.95, 0.3, 0.3])


def test_static_result_gives_the_right_scores():
    result = command.make_static(detector(NONZERO), FEED)
    oracle.assert_static(result, [FEED])
    (outputs,) = runtime.run(result, [FEED])
    assert oracle.trim_padding(result, outputs)["scores"] == pytest.approx(RIGHT_SCORES)
