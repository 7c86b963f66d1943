# The optimizers that onnxfold is compared with, as their users install them.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - onnxruntime==1.24.2
      - onnxscript==0.7.2
      - onnxsim==0.8.1
      - onnxslim==0.1.99
