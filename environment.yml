# Everything that building, testing and linting onnxfold needs.
name: onnxfold
channels:
  - conda-forge
dependencies:
  # Toolchain
  - cxx-compiler
  - sysroot_linux-64=2.28 # So that the wheel runs on systems that old.
  - cmake
  - ninja
  - ccache
  # The library
  - libonnx=1.22
  - libprotobuf
  - libabseil
  - eigen
  - rapidjson
  # The command line
  - cli11
  - inja
  - miniz
  - rhash
  - nlohmann_json
  - onnxruntime-cpp=1.24.2=*cpu*
  # The Python package
  - nanobind=2
  - scikit-build-core
  - patchelf
  - pip
  - wheel
  # Tests
  - gtest
  - gmock
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.24.2
  - pytest
  - pytest-xdist
  - valgrind
  - compiler-rt=22.1.0
  - psutil
  - markdown-it-py
  - selenium
  - actionlint
  # Lint
  - clang-tools=22
  - clangxx=22
  - ruff
  - mypy
