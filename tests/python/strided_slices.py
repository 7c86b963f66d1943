"""NumPy's basic indexing, as StridedSlice nodes and as runs of standard operators."""

import itertools
from collections.abc import Iterator, Sequence
from types import EllipsisType
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

Entry = slice | int | EllipsisType | None
Key = tuple[Entry, ...]

TENSORFLOW = "ai.onnx.converters.tensorflow"
MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
INT64 = np.iinfo(np.int64)
JUNK = 7  # Stands where a mask makes TensorFlow ignore an operand.


def ranges(bounds: Sequence[int], strides: Sequence[int]) -> list[Entry]:
    ends = [None, *bounds]
    return [slice(*parts) for parts in itertools.product(ends, ends, strides)]


def keys(entries: Sequence[Entry], rank: int, longest: int) -> Iterator[Key]:
    """Every valid key of up to `longest` entries."""
    for length in range(1, longest + 1):
        for key in itertools.product([*entries, None, ...], repeat=length):
            if key.count(...) <= 1 and len(key) - key.count(...) - key.count(None) <= rank:
                yield key


def encode(key: Key) -> tuple[list[list[int]], dict[str, int]]:
    """The operands and masks of a StridedSlice."""
    rows, masks = [], dict.fromkeys(MASKS, 0)
    for i, entry in enumerate(key):
        if isinstance(entry, slice):
            masks["begin_mask"] |= (entry.start is None) << i
            masks["end_mask"] |= (entry.stop is None) << i
            rows.append([JUNK if x is None else x for x in (entry.start, entry.stop, entry.step)])
            continue
        # The bits of lower precedence are set too, since they must not count.
        outranked = {...: MASKS, None: MASKS[:2] + MASKS[3:]}.get(entry, MASKS[:2] + MASKS[4:])
        for name in outranked:
            masks[name] |= 1 << i
        rows.append([entry if isinstance(entry, int) else JUNK, JUNK, 1])
    return [list(column) for column in zip(*rows, strict=True)], masks


def decode(node: onnx.NodeProto, constants: dict[str, Any]) -> Key:
    """What TensorFlow reads in a StridedSlice with constant operands."""
    masks = {attribute.name: attribute.i for attribute in node.attribute}
    key: list[Entry] = []
    for i, row in enumerate(zip(*(constants[name] for name in node.input[1:]), strict=True)):
        begin, end, stride = map(int, row)
        is_open, is_endless, is_ellipsis, is_new, shrinks = (masks[m] >> i & 1 for m in MASKS)
        whole = slice(None if is_open else begin, None if is_endless else end, stride)
        key.append(... if is_ellipsis else None if is_new else begin if shrinks else whole)
    return tuple(key)


class Batch:
    """One model with many outputs, each of which indexes the input x."""

    def __init__(self, dims: Sequence[int | str], opset: int = 18) -> None:
        self.rank, self.opset = len(dims), opset
        self.inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, dims)]
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.operands: dict[str, Any] = {}
        self.keys: dict[str, Sequence[Key]] = {}  # By output, applied in turn.

    def operand(self, values: Any, dtype: Any = np.int64, is_computed: bool = False) -> str:
        array = np.array(values, dtype)
        name = f"{array.dtype}{values}{'?' if is_computed else ''}"
        if name not in self.operands and is_computed:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            self.inputs.append(helper.make_tensor_value_info(name, kind, array.shape))
        elif name not in self.operands:
            self.initializers.append(numpy_helper.from_array(array, name))
        self.operands[name] = array
        return name

    def add(self, op: str, inputs: Sequence[str], **attributes: Any) -> str:
        output = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def add_strided_slice(
        self, key: Key, dtype: Any = np.int64, computed: Sequence[int] = ()
    ) -> None:
        """`computed` lists those of begin, end and strides that are inputs of the model."""
        lists, masks = encode(key)
        operands = [self.operand(values, dtype, i in computed) for i, values in enumerate(lists)]
        self.keys[self.add("StridedSlice", ["x", *operands], domain=TENSORFLOW, **masks)] = [key]

    def add_run(self, *chain: Key) -> None:
        """One node for each entry, as PyTorch exports it. The keys have no ellipsis."""
        value = "x"
        for key in chain:
            axis = 0
            for entry in key:
                value = self.add_entry(value, axis, entry)
                axis += not isinstance(entry, int)
        self.keys[value] = chain

    def add_entry(self, value: str, axis: int, entry: Entry) -> str:
        if isinstance(entry, int):
            return self.add("Gather", [value, self.operand(entry)], axis=axis)
        if not isinstance(entry, slice):
            if self.opset < 13:
                return self.add("Unsqueeze", [value], axes=[axis])
            return self.add("Unsqueeze", [value, self.operand([axis])])
        first, last = (0, INT64.max) if entry.step > 0 else (-1, INT64.min)
        start = first if entry.start is None else entry.start
        stop = last if entry.stop is None else entry.stop
        if self.opset < 10:
            return self.add("Slice", [value], starts=[start], ends=[stop], axes=[axis])
        operands = [self.operand([number]) for number in (start, stop, axis, entry.step)]
        return self.add("Slice", [value, *operands])

    def model(self) -> onnx.ModelProto:
        outputs = []
        for name, chain in self.keys.items():
            entries = [entry for key in chain for entry in key]
            rank = self.rank + entries.count(None) - sum(isinstance(e, int) for e in entries)
            outputs.append(helper.make_tensor_value_info(name, 1, [None] * rank))
        graph = helper.make_graph(self.nodes, "batch", self.inputs, outputs, self.initializers)
        imports = [helper.make_opsetid("", self.opset), helper.make_opsetid(TENSORFLOW, 1)]
        return helper.make_model(graph, opset_imports=imports, ir_version=7)

    def feed(self, shape: Sequence[int]) -> dict[str, Any]:
        x = np.arange(1, 1 + np.prod(shape), dtype=np.float32).reshape(shape)
        return {"x": x} | {info.name: self.operands[info.name] for info in self.inputs[1:]}

    def expected(self, output: str, x: Any) -> Any:
        for key in self.keys[output]:
            x = x[key]
        return x
