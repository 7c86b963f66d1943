# What export.py needs.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pytorch=2.10.0=cpu*
  - torchvision=0.25.0=cpu*
  - transformers=4.51.3
  - timm
  - onnx=1.21
