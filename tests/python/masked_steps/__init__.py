"""One step for each kind of operator that has a padding rule. See masked_programs.py."""

from masked_steps import (
    control_flow,
    elementwise,
    indexing,
    layers,
    layout,
    reductions,
    sources,
    windows,
)

__all__ = [
    "control_flow",
    "elementwise",
    "indexing",
    "layers",
    "layout",
    "reductions",
    "sources",
    "windows",
]
