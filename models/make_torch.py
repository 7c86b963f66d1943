"""Exports the boolean-mask idioms with both of PyTorch's exporters. See README.md."""

import io
from collections.abc import Callable

import onnx
import torch
from torch import Tensor

from case_writer import INPUT_SHAPE, sample_inputs, write_case

Outputs = dict[str, Tensor]
Idioms = Callable[[Tensor, bool], Outputs]


def masks(x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Masks over the first one, two and three axes of x."""
    return x.sum((1, 2)) > 0, x.sum(2) > 0, x > 0


def select(x: Tensor, dynamo: bool) -> Outputs:
    rows, cells, elements = masks(x)
    columns = x.sum((0, 2)) > 0
    i, j = torch.where(cells)
    y = {
        "rank1": x[rows],
        "rank2": x[cells],
        "full_rank": x[elements],
        "second_axis": x[:, columns],
        "nonzero_squeeze": x[rows.nonzero().squeeze(1)],
        "nonzero_column": x[rows.nonzero()[:, 0]],
        "index_select": x.index_select(1, columns.nonzero().flatten()),
        "where_tuple": x[i, j],
    }
    if not dynamo:  # It cannot translate masked_select, or torch.where of a rank-1 mask.
        y["where_single"] = x[torch.where(rows)[0]]
        y["masked_select"] = torch.masked_select(x, elements)
        y["masked_select_broadcast"] = torch.masked_select(x, cells.unsqueeze(2))
    return y


def update(x: Tensor, dynamo: bool) -> Outputs:
    rows, cells, elements = masks(x)

    def assign(scale: int, index: Tensor, value: Tensor | float) -> Tensor:
        target = x * scale
        target[index] = value
        return target

    y = {
        "filled": assign(2, elements, 0.5),
        "masked_scatter": (-x).masked_scatter(elements, torch.exp(x)),
        "masked_scatter_selected": x.abs().masked_scatter(elements, torch.sqrt(x[elements])),
    }
    if dynamo:  # It spells `y[m] = values` as Where(m, values, y), which does not run.
        return y
    added = x * 3
    added[elements] += 1.5
    row_numbers = rows.nonzero().squeeze(1)
    return y | {
        "added": added,
        "mapped": assign(4, elements, torch.log(x[elements]) * 2 + 1),
        "rows_mapped": assign(5, rows, torch.tanh(x[rows])),
        "cells_mapped": assign(6, cells, torch.sigmoid(x[cells])),
        # The exporter misaligns the mask in `y[rows] = c`, so this one goes through indices.
        "rows_filled": assign(7, row_numbers, -1.0),
        "rows_by_index": assign(8, row_numbers, x[row_numbers].square()),
    }


def count(x: Tensor, dynamo: bool) -> Outputs:
    rows, cells, elements = masks(x)
    # `len(x[m])` would be frozen to the example's count by tracing; `size(0)` is what it means.
    return {
        "nonzero_rows": x.sum() / (elements.nonzero().shape[0] + 1),
        "selected_rows": x.sum() * x[rows].size(0),
        "selected_elements": x.sum() + x[cells].numel(),
    }


def constant_mask(x: Tensor, dynamo: bool) -> Outputs:
    return {
        "scattered": x[torch.tensor([True, True, False, False, True])],
        "contiguous": x[:, torch.tensor([False, True, True, True, False, False])],
        "strided": x[:, :, torch.tensor([True, False, True, False])],
        "rank2": x[torch.ones(INPUT_SHAPE[:2], dtype=torch.bool).tril()],
    }


def threshold_topk(x: Tensor, dynamo: bool) -> Outputs:
    """The per-level step of torchvision's RetinaNet, with x as logits of [anchors, classes]."""
    scores = torch.sigmoid(x).flatten()
    keep = scores > 0.5
    candidates = scores[keep]
    if dynamo:
        positions = keep.nonzero().squeeze(1)
        k = torch.sym_min(80, positions.size(0))
    else:
        positions = torch.where(keep)[0]
        size = torch._shape_as_tensor(positions)[0].unsqueeze(0)
        k = torch.min(torch.cat((torch.tensor([80]), size)))
    best, order = candidates.topk(k)
    positions = positions[order]
    anchors = torch.div(positions, x.shape[-1], rounding_mode="floor")
    return {"scores": best, "labels": positions % x.shape[-1], "boxes": x.flatten(0, 1)[anchors]}


def gather_unsqueeze(x: Tensor, dynamo: bool) -> Outputs:
    shared = x[:, 3]
    return {
        "restored": x[:, 1].unsqueeze(1),
        "negative": x[..., -1].unsqueeze(-1),
        "last_row": x[-1][None],
        "other_axis": x[:, 2].unsqueeze(2),
        "dropped": x[:, 0],
        "mixed_restored": shared.unsqueeze(1),
        "mixed_dropped": shared.relu(),
        "stacked": torch.stack([x[:, 5], x[:, 4]], 1),
        "evenly_spaced": x[:, [0, 2, 4]],
        "descending": x[:, [-1, -3, -5]],
        "uneven": x[:, [0, 1, 4]],
    }


class Wrapper(torch.nn.Module):
    def __init__(self, idioms: Idioms, dynamo: bool) -> None:
        super().__init__()
        self.idioms = idioms
        self.dynamo = dynamo

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.idioms(x, self.dynamo).values())


def export(idioms: Idioms, dynamo: bool, dynamic: bool) -> onnx.ModelProto:
    example = torch.from_numpy(sample_inputs(dynamic)[1])
    module = Wrapper(idioms, dynamo).eval()
    names = {"input_names": ["x"], "output_names": list(idioms(example, dynamo))}
    if dynamo:
        shapes = ({0: torch.export.Dim("batch")},) if dynamic else None
        program = torch.onnx.export(
            module, (example,), opset_version=18, dynamic_shapes=shapes, verbose=False, **names
        )
        model: onnx.ModelProto = program.model_proto
        return model
    file = io.BytesIO()
    axes = {"x": {0: "batch"}} if dynamic else None
    torch.onnx.export(
        module, (example,), file, dynamo=False, opset_version=17, dynamic_axes=axes, **names
    )
    return onnx.load_from_string(file.getvalue())


def main() -> None:
    for idioms in (select, update, count, constant_mask, threshold_topk, gather_unsqueeze):
        for exporter in ("torchscript", "dynamo"):
            for dynamic in (False, True) if idioms is not constant_mask else (False,):
                model = export(idioms, exporter == "dynamo", dynamic)
                write_case(f"{idioms.__name__}_{exporter}", model, dynamic)


if __name__ == "__main__":
    main()
