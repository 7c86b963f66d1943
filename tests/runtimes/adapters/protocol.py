"""What the adapters share. Each runs in its runtime's own environment, which has no onnxfold.

An adapter is called with a folder that holds model.onnx and input_N.npz. It writes output_N.npz,
with the arrays in the order of the model's outputs, and the file `dynamic` if any tensor of the
compiled model has no fixed shape.
"""

import sys
from pathlib import Path

import numpy as np


def serve(compile_model):
    """`compile_model(path)` gives a function from a list of inputs to one of outputs, and whether
    the compiled model is static."""
    folder = Path(sys.argv[1])
    run, is_static = compile_model(folder / "model.onnx")
    if not is_static:
        (folder / "dynamic").touch()
    for path in sorted(folder.glob("input_*.npz")):
        outputs = run(list(np.load(path).values()))
        np.savez(folder / path.name.replace("input", "output"), *outputs)
