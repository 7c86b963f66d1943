"""Exports the boolean-mask idioms with tf2onnx. See README.md."""

from collections.abc import Callable

import numpy as np
import onnx
import tensorflow as tf
import tf2onnx

from case_writer import INPUT_SHAPE, write_case

Outputs = dict[str, tf.Tensor]
Idioms = Callable[[tf.Tensor], Outputs]


def masks(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Masks over the first one, two and three axes of x."""
    return tf.reduce_sum(x, (1, 2)) > 0, tf.reduce_sum(x, 2) > 0, x > 0


def select(x: tf.Tensor) -> Outputs:
    rows, cells, elements = masks(x)
    columns = tf.reduce_sum(x, (0, 2)) > 0
    return {
        "rank1": tf.boolean_mask(x, rows),
        "rank2": tf.boolean_mask(x, cells),
        "full_rank": tf.boolean_mask(x, elements),
        "second_axis": tf.boolean_mask(x, columns, axis=1),
        "gather_nd_rank1": tf.gather_nd(x, tf.where(rows)),
        "gather_nd_rank2": tf.gather_nd(x, tf.where(cells)),
        "gather_nd_full_rank": tf.gather_nd(x, tf.where(elements)),
        "gather_column": tf.gather(x, tf.where(rows)[:, 0]),
        "gather_int32": tf.gather(
            x, tf.cast(tf.reshape(tf.where(columns), [-1]), tf.int32), axis=1
        ),
        "gather_unsqueezed": tf.gather(x, tf.where(rows)),
    }


def update(x: tf.Tensor) -> Outputs:
    rows, cells, elements = (tf.where(mask) for mask in masks(x))
    selected = tf.gather_nd(x, elements)
    halves = tf.fill([tf.shape(elements)[0]], 0.5)
    return {
        "mapped": tf.tensor_scatter_nd_update(x * 2, elements, tf.math.log(selected) * 2 + 1),
        "filled": tf.tensor_scatter_nd_update(x * 3, elements, halves),
        "added": tf.tensor_scatter_nd_add(x * 4, elements, tf.ones_like(selected)),
        "rows_mapped": tf.tensor_scatter_nd_update(x * 5, rows, tf.tanh(tf.gather_nd(x, rows))),
        "cells_mapped": tf.tensor_scatter_nd_update(
            x * 6, cells, tf.sigmoid(tf.boolean_mask(x, masks(x)[1]))
        ),
        "into_zeros": tf.scatter_nd(elements, tf.sqrt(selected), tf.shape(x, tf.int64)),
    }


def count(x: tf.Tensor) -> Outputs:
    rows, cells, elements = masks(x)
    return {
        "where_rows": tf.shape(tf.where(elements))[0],
        "selected_rows": tf.shape(tf.boolean_mask(x, rows))[0],
        "selected_elements": tf.size(tf.boolean_mask(x, cells)),
    }


def constant_mask(x: tf.Tensor) -> Outputs:
    return {
        "scattered": tf.boolean_mask(x, [True, True, False, False, True]),
        "contiguous": tf.boolean_mask(x, [False, True, True, True, False, False], axis=1),
        "strided": tf.boolean_mask(x, [True, False, True, False], axis=2),
        "rank2": tf.gather_nd(x, tf.where(np.tri(*INPUT_SHAPE[:2], dtype=bool))),
    }


def threshold_topk(x: tf.Tensor) -> Outputs:
    """A detector's candidate selection, with x as logits of [anchors, classes]."""
    classes = INPUT_SHAPE[-1]
    scores = tf.reshape(tf.sigmoid(x), [-1])
    keep = scores > 0.5
    candidates = tf.boolean_mask(scores, keep)
    best, order = tf.math.top_k(candidates, tf.minimum(80, tf.shape(candidates)[0]))
    positions = tf.gather(tf.where(keep)[:, 0], order)
    boxes = tf.gather(tf.reshape(x, [-1, classes]), positions // classes)
    return {"scores": best, "labels": positions % classes, "boxes": boxes}


def gather_unsqueeze(x: tf.Tensor) -> Outputs:
    shared = tf.gather(x, 3, axis=1)
    return {
        "restored": tf.expand_dims(tf.gather(x, 1, axis=1), 1),
        "sliced": tf.expand_dims(x[..., -1], -1),
        "other_axis": tf.expand_dims(tf.gather(x, 2, axis=1), 2),
        "dropped": tf.gather(x, 0, axis=1),
        "mixed_restored": tf.expand_dims(shared, 1),
        "mixed_dropped": tf.nn.relu(shared),
        "evenly_spaced": tf.gather(x, [0, 2, 4], axis=1),
        "uneven": tf.gather(x, [0, 1, 4], axis=1),
    }


def export(idioms: Idioms, dynamic: bool) -> onnx.ModelProto:
    shape = (None, *INPUT_SHAPE[1:]) if dynamic else INPUT_SHAPE
    signature = [tf.TensorSpec(shape, tf.float32, name="x")]
    function = tf.function(idioms, autograph=False)
    model: onnx.ModelProto = tf2onnx.convert.from_function(function, signature, opset=17)[0]
    return model


def main() -> None:
    for idioms in (select, update, count, constant_mask, threshold_topk, gather_unsqueeze):
        for dynamic in (False, True) if idioms is not constant_mask else (False,):
            write_case(f"{idioms.__name__}_tf2onnx", export(idioms, dynamic), dynamic)


if __name__ == "__main__":
    main()
