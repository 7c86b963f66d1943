import shutil

import pytest

from command import ONNXFOLD
from verifying import Bench


def pytest_sessionstart():
    if not shutil.which(ONNXFOLD):
        pytest.exit(f"{ONNXFOLD} does not exist: build it, or name the command in ONNXFOLD", 2)


@pytest.fixture
def bench(tmp_path):
    folder = tmp_path / "bench"
    folder.mkdir()
    return Bench(folder)
