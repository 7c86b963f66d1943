"""Whatever happens while a result is written, every model on the disk stays whole."""

import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import onnx
import pytest

import command
from files import (
    LIBC,
    WEIGHT,
    adder,
    assert_refused,
    cached_model,
    limited,
    names_in,
    run,
    save_with_data,
    weight_of,
)

OTHER = WEIGHT + 1


def moments_of(*arguments):
    """Holds the command before and after each system call. A kill leaves what is on disk then."""
    trace_me, to_next_call = 0, 24
    with subprocess.Popen(
        [command.ONNXFOLD, "--quiet", *arguments], preexec_fn=lambda: LIBC.ptrace(trace_me, 0, 0, 0)
    ) as process:
        try:
            while os.WIFSTOPPED(status := os.waitpid(process.pid, 0)[1]):
                yield
                pending = 0 if os.WSTOPSIG(status) == signal.SIGTRAP else os.WSTOPSIG(status)
                LIBC.ptrace(to_next_call, process.pid, 0, pending)
            assert status == 0
        finally:
            process.kill()


@pytest.mark.parametrize("source", ["in.onnx", "out.onnx"])
def test_a_kill_at_any_moment_leaves_the_old_model_or_the_new(tmp_path, source):
    result = tmp_path / "out.onnx"
    save_with_data(tmp_path / "in.onnx", "weights", OTHER)
    save_with_data(result, "out.onnx.data")
    weights = {"old": WEIGHT, "new": weight_of(tmp_path / source)}
    seen = {}
    for _ in moments_of(tmp_path / source, result):
        state = tuple((path, path.stat()[:7]) for path in sorted(tmp_path.iterdir()))
        if state not in seen:
            seen[state] = "old" if len(onnx.load(result).graph.node) == 2 else "new"
            np.testing.assert_array_equal(weight_of(result), weights[seen[state]])
    if not seen:
        pytest.skip("this system does not allow ptrace")
    assert set(seen.values()) == {"old", "new"}
    assert names_in(tmp_path) == ["in.onnx", "out.onnx", "out.onnx.data", "weights"]


@pytest.mark.parametrize("source", ["in.onnx", "out.onnx"])
@pytest.mark.parametrize("room", [0, 5000, 20_000], ids=["none", "in data", "in model"])
@pytest.mark.parametrize("has_data", [False, True])
def test_a_full_disk_changes_nothing(tmp_path, source, room, has_data):
    for name in ["in.onnx", "out.onnx"]:
        model = adder()
        model.doc_string = "x" * 30_000
        onnx.save(model, tmp_path / name, save_as_external_data=has_data, location=f"{name}.data")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    full = limited(resource.RLIMIT_FSIZE, room)
    assert_refused([tmp_path / source, tmp_path / "out.onnx"], "cannot write", preexec_fn=full)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_listing_that_cannot_be_written_is_a_failure():
    with open("/dev/full", "wb") as full:
        assert subprocess.run([command.ONNXFOLD, "rules"], stdout=full).returncode == 2


def test_external_data_is_rewritten_in_place(tmp_path):
    path = tmp_path / "модель 1.onnx"
    save_with_data(path, f"{path.name}.data")
    for _ in range(2):
        run(path.name, path.name, cwd=tmp_path, check=True)
        assert names_in(tmp_path) == [path.name, f"{path.name}.data"]
        np.testing.assert_array_equal(weight_of(path), WEIGHT)


def test_the_data_file_of_in_is_not_overwritten(tmp_path):
    source, data = tmp_path / "in.onnx", tmp_path / "out.onnx.data"
    save_with_data(source, data.name)
    for _ in range(3):
        command.onnxfold(source, tmp_path / "out.onnx")
    assert_refused([source, data], "would overwrite")
    assert_refused(["inspect", source, "--json", data], "would overwrite")
    assert names_in(tmp_path) == ["in.onnx", "out.onnx", "out.onnx.1.data", data.name]
    for name in ("in.onnx", "out.onnx"):
        np.testing.assert_array_equal(weight_of(tmp_path / name), WEIGHT)


@pytest.mark.parametrize("keep", [shutil.copy, shutil.move])
def test_a_backup_of_out_keeps_its_data_file(tmp_path, keep):
    result, backup = tmp_path / "out.onnx", tmp_path / "out.onnx.bak"
    save_with_data(result, "out.onnx.data")
    keep(result, backup)
    save_with_data(tmp_path / "in.onnx", "weights", OTHER)
    command.onnxfold(tmp_path / "in.onnx", result)
    np.testing.assert_array_equal(weight_of(backup), WEIGHT)
    np.testing.assert_array_equal(weight_of(result), OTHER)


def test_out_may_have_lost_its_data_file(tmp_path):
    save_with_data(tmp_path / "out.onnx", "out.onnx.data")
    (tmp_path / "out.onnx.data").unlink()
    save_with_data(tmp_path / "in.onnx", "weights", OTHER)
    command.onnxfold(tmp_path / "in.onnx", tmp_path / "out.onnx")
    np.testing.assert_array_equal(weight_of(tmp_path / "out.onnx"), OTHER)


def test_nothing_is_written_through_a_link_into_the_cache(tmp_path):
    cached = cached_model(tmp_path)
    blobs = {path: path.read_bytes() for path in (tmp_path / "blobs").iterdir()}
    command.onnxfold(cached, cached)
    assert {path: path.read_bytes() for path in (tmp_path / "blobs").iterdir()} == blobs
    assert names_in(cached.parent) == ["model.onnx", "model.onnx.data"]
    np.testing.assert_array_equal(weight_of(cached), WEIGHT)


@pytest.mark.parametrize("mode", [0o600, 0o666])
@pytest.mark.parametrize("has_data", [False, True])
def test_out_keeps_its_mode_and_its_data_is_no_more_public(tmp_path, mode, has_data):
    path = tmp_path / "model.onnx"
    onnx.save(adder(), path, save_as_external_data=has_data, location="model.onnx.data")
    path.chmod(mode)
    run(path, path, umask=0o022, check=True)
    assert {each.stat().st_mode & 0o777 for each in tmp_path.iterdir()} == {mode}


@pytest.mark.parametrize(("result", "cause"), [(".", "directory"), ("no/out.onnx", "No such")])
def test_an_out_that_cannot_be_a_file(tmp_path, result, cause):
    save_with_data(tmp_path / "in.onnx", "weights")
    assert_refused([tmp_path / "in.onnx", tmp_path / result], "cannot write", cause)
