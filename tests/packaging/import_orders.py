"""Makes a model static and runs it, for each order in which the three packages can be imported."""

import itertools
import subprocess
import sys

WORK = """
import sys, numpy
result = onnxfold.optimize(onnx.load(sys.argv[1]), static=True)
onnx.checker.check_model(result.model)
session = onnxruntime.InferenceSession(result.serialized)
feed = {each.name: numpy.zeros(each.shape, numpy.float32) for each in session.get_inputs()}
assert len(onnxfold.unpad(session, session.run(None, feed))) < len(session.get_outputs())
"""

for order in itertools.permutations(["onnx", "onnxruntime", "onnxfold"]):
    print("import", ", ".join(order), flush=True)
    subprocess.run(
        [sys.executable, "-c", f"import {', '.join(order)}{WORK}", sys.argv[1]], check=True
    )
