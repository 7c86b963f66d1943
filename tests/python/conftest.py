import shutil

import pytest

from command import ONNXFOLD


def pytest_sessionstart():
    if not shutil.which(ONNXFOLD):
        pytest.exit(f"{ONNXFOLD} does not exist: build it, or name the command in ONNXFOLD", 2)
