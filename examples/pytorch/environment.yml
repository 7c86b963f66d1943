# What export_static.py needs beside onnxfold. PyTorch is too large for the project's environment.
name: onnxfold-pytorch
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pytorch=2.10=cpu_generic*
  - onnxscript
  - onnxruntime=1.24
