"""usage: call.py VERB MODEL OPTIONS. One call of the Python package."""

import json
import sys

import onnxfold

verb, model, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3])
if verb == "optimize":
    onnxfold.optimize(model, "result.onnx", **options)
elif verb == "optimize-in-memory":
    import onnx

    onnxfold.optimize(onnx.load(model), **options).model  # noqa: B018
else:
    getattr(onnxfold, verb)(model, **options)
