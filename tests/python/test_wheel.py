"""The wheel of the build under test, away from the environment that it was built in."""

import os
import shutil
import sys
import venv
from pathlib import Path

import onnxruntime
import pytest

from built import BUILD, RETINANET, run
from command import REPOSITORY

BARE = {"PATH": os.defpath}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    tools = f"{sys.prefix}/bin{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"ONNXFOLD_BUILD": str(BUILD), "PATH": tools}
    dist = tmp_path_factory.mktemp("dist")
    run(REPOSITORY / "tools/wheel", dist, env=variables)
    return next(dist.glob("onnxfold-*-manylinux_*.whl"))


def install(wheel, *pip_options, into=()):
    run(sys.executable, "-m", "pip", *pip_options, "install", "--no-deps", *into, wheel)


@pytest.fixture(scope="module")
def bare(wheel):
    folder = wheel.parent / "a venv"
    venv.create(folder)
    install(wheel, "--python", folder / "bin/python")
    return folder


def test_it_needs_nothing_but_the_c_library(bare):
    for binary in bare / "bin/onnxfold", *bare.glob("lib/*/site-packages/onnxfold/*.so"):
        libraries = run("ldd", binary, env=BARE)
        assert "not found" not in libraries
        assert sys.prefix not in libraries


def test_python_and_the_command_make_retinanet_static(bare, tmp_path):
    one, other = tmp_path / "one.onnx", tmp_path / "other.onnx"
    assert "Padded outputs" in run(bare / "bin/onnxfold", RETINANET, one, "--static", env=BARE)
    script = "import sys, onnxfold; onnxfold.optimize(*sys.argv[1:], static=True)"
    run(bare / "bin/python", "-c", script, RETINANET, other, env=BARE)
    assert one.read_bytes() == other.read_bytes()


def test_the_command_finds_the_onnxruntime_package(bare):
    (packages,) = bare.glob("lib/*/site-packages")
    link = packages / "onnxruntime"
    link.symlink_to(Path(onnxruntime.__file__).parent)
    model = REPOSITORY / "models/count_dynamo/model.onnx"
    run(bare / "bin/onnxfold", "verify", model, model, "--trials=1", env=BARE)
    link.unlink()


def test_the_pytorch_example_beside_another_protobuf(wheel, tmp_path):
    example = REPOSITORY / "examples/pytorch"
    environment = REPOSITORY / "build/pytorch-env"
    if not (environment / "bin/python").exists():
        conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
        run(conda, "env", "create", "-y", "-p", environment, "-f", example / "environment.yml")
    install(wheel, into=["--target", tmp_path])
    python, variables = environment / "bin/python", BARE | {"PYTHONPATH": str(tmp_path)}
    assert "equal to PyTorch's" in run(python, example / "export_static.py", env=variables)
    first = (
        "import onnxfold, onnx, onnxruntime, sys; print(onnxfold.optimize(onnx.load(sys.argv[1])))"
    )
    assert "Result" in run(python, "-c", first, RETINANET, env=variables)
