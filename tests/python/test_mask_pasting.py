"""The end of torchvision's Mask R-CNN: a Loop resizes each mask to its box and pastes it in."""

import numpy as np
import onnx

import command
import oracle

# Every extent in the body follows from the corners, whose only bound is the Clip.
PASTING = """
<ir_version: 8, opset_import: ["" : 17]>
paste (float[4,4] corners, float[4,3,3] logits, float[4] scores) => (float[?,12,12] pasted)
  <float least = {0}, float most = {12}, float margin = {1.5}, float[0,12,12] none = {},
   float[4] outwards = {-1, -1, 1, 1}, bool yes = {1}, int64 first = {0},
   int64[1] zero = {0}, int64[1] one = {1},
   int64[1] side = {12}, int64[2] units = {1, 1}, int64[2] leading = {0, 1}> {
  keep = Greater(scores, least)
  chosen = Compress<axis = 0>(corners, keep)
  masks = Compress<axis = 0>(logits, keep)
  clipped = Clip(chosen, least, most)
  offsets = Mul(outwards, margin)
  expanded = Add(clipped, offsets)
  boxes = Cast<to = 7>(expanded)
  shape = Shape(masks)
  count = Gather(shape, first)
  pasted = Loop(count, yes, none) <body = each (int64 i, bool go, float[?,?,?] before)
      => (bool again, float[?,?,?] after) {
    box = Gather(boxes, i)
    x0, y0, x1, y1 = Split(box)
    x_end = Add(x1, one)
    y_end = Add(y1, one)
    across = Sub(x_end, x0)
    down = Sub(y_end, y0)
    width = Max(across, one)
    height = Max(down, one)
    sizes = Concat<axis = 0>(units, height, width)
    mask = Gather(masks, i)
    image = Unsqueeze(mask, leading)
    resized = Resize<mode = "linear">(image, , , sizes)
    plane = Squeeze(resized, leading)

    left = Max(x0, zero)
    top = Max(y0, zero)
    right = Min(x_end, side)
    bottom = Min(y_end, side)
    origin = Concat<axis = 0>(y0, x0)
    near = Concat<axis = 0>(top, left)
    far = Concat<axis = 0>(bottom, right)
    starts = Sub(near, origin)
    ends = Sub(far, origin)
    visible = Slice(plane, starts, ends)

    columns = Shape<start = 1>(visible)
    rows_below = Sub(side, bottom)
    shape_above = Concat<axis = 0>(top, columns)
    shape_below = Concat<axis = 0>(rows_below, columns)
    above = ConstantOfShape(shape_above)
    below = ConstantOfShape(shape_below)
    stacked = Concat<axis = 0>(above, visible, below)
    strip = Slice(stacked, zero, side, zero)

    rows = Shape<end = 1>(strip)
    columns_behind = Sub(side, right)
    shape_in_front = Concat<axis = 0>(rows, left)
    shape_behind = Concat<axis = 0>(rows, columns_behind)
    in_front = ConstantOfShape(shape_in_front)
    behind = ConstantOfShape(shape_behind)
    joined = Concat<axis = 1>(in_front, strip, behind)
    canvas = Slice(joined, zero, side, one)
    layer = Unsqueeze(canvas, zero)
    after = Concat<axis = 0>(before, layer)
    again = Identity(go)
  }>
}
"""


def feed_with(detections):
    """Some boxes stick out of the image, and those that are left out hold NaN."""
    rng = np.random.default_rng(detections)
    is_kept = rng.permutation(4) < detections
    near = rng.uniform(-4, 9, (4, 2))
    corners = np.hstack([near, near + rng.uniform(0, 14, (4, 2))])
    feed = {
        "corners": np.where(is_kept[:, None], corners, np.nan),
        "logits": np.where(is_kept[:, None, None], rng.uniform(-1, 1, (4, 3, 3)), np.nan),
        "scores": is_kept - 0.5,
    }
    return {name: value.astype(np.float32) for name, value in feed.items()}


def test_pasting_is_static_without_a_bound_from_the_user():
    model = onnx.parser.parse_model(PASTING)
    feeds = [feed_with(detections) for detections in range(5)]
    result = command.optimize(model, "--static")
    oracle.assert_equivalent(model, result, feeds)
    oracle.assert_static(result, feeds)
    assert oracle.constant_shapes(result.graph)["pasted"] == (4, 12, 12)
