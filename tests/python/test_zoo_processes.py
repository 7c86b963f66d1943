"""That each model of a zoo runs within limits, and that nothing of it is left behind."""

import contextlib
import os
import pty
import signal
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import pytest

from command import ONNXFOLD, TIMEOUT_SECONDS
from zoos import ENDLESS, GREEDY, write, write_manifest, zoo


@contextlib.contextmanager
def hanging_zoo(
    folder: Path, *options: str, jobs: int = 1
) -> Iterator[tuple[psutil.Popen, list[psutil.Process]]]:
    """A run that has come to hang in ONNX Runtime, and the processes that it has started."""
    write(folder / "models/endless.onnx", ENDLESS)
    write(folder / "models/plain.onnx")
    (folder / "scratch").mkdir()
    command = [ONNXFOLD, "zoo", "models", f"--jobs={jobs}", "--junit=junit.xml", *options]
    environment = {**os.environ, "TMPDIR": str(folder / "scratch")}
    with psutil.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
    ) as run:
        try:
            while len(started := run.children(recursive=True)) < 4 * jobs:
                assert run.poll() is None
                time.sleep(0.01)
            yield run, started
        finally:
            if run.poll() is None:
                run.terminate()


def has_ended(process: psutil.Process) -> bool:
    try:
        return bool(process.num_fds() == 0)  # It may yet have to be reaped.
    except (psutil.NoSuchProcess, psutil.AccessDenied):
        return True


def files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("options", [[], ["--output-dir=scratch"]])
def test_an_interruption_leaves_nothing(tmp_path: Path, number: int, options: list[str]) -> None:
    # A shell has its background jobs ignore Ctrl-C, and children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with hanging_zoo(tmp_path, *options) as (run, started):
        run.send_signal(number)
        assert run.wait(TIMEOUT_SECONDS) == -number
    assert all(map(has_ended, started))
    assert files_in(tmp_path) == ["models", "models/endless.onnx", "models/plain.onnx", "scratch"]


def test_no_process_outlives_a_runner_that_is_killed(tmp_path: Path) -> None:
    with hanging_zoo(tmp_path) as (run, started):
        run.kill()
    while not all(map(has_ended, started)):
        assert time.time() < started[0].create_time() + TIMEOUT_SECONDS
        time.sleep(0.01)


def test_the_time_limit_ends_every_process_of_a_model(tmp_path: Path) -> None:
    with hanging_zoo(tmp_path, "--timeout=3") as (run, started):
        assert "endless.onnx: stopped at the time limit of 3 s" in run.communicate()[0]
    assert all(map(has_ended, started))
    assert files_in(tmp_path / "scratch") == []


def test_a_crash_costs_one_row(tmp_path: Path) -> None:
    with hanging_zoo(tmp_path) as (run, started):
        run.children()[0].send_signal(signal.SIGSEGV)
        output = run.communicate()[0]
    assert run.returncode == 1
    assert "endless.onnx: crashed: Segmentation fault" in output
    assert "1 of 2 models passed" in output
    assert all(map(has_ended, started))


def test_the_memory_limit_costs_one_row(tmp_path: Path) -> None:
    write(tmp_path / "greedy.onnx", GREEDY)
    write(tmp_path / "plain.onnx")
    manifest = write_manifest(tmp_path, "greedy.onnx", "plain.onnx")
    run = zoo(manifest, "--memory-mb", 400)
    assert run.outcomes == {"greedy.onnx": "memory!", "plain.onnx": "passed"}


def test_jobs_run_at_once(tmp_path: Path) -> None:
    write(tmp_path / "models/endless too.onnx", ENDLESS)
    write(tmp_path / "models/endless as well.onnx", ENDLESS)
    with hanging_zoo(tmp_path, jobs=2) as (run, _):
        assert len(run.children()) == 2


def test_a_terminal_alone_gets_a_progress_bar(tmp_path: Path) -> None:
    write(tmp_path / "a.onnx")
    write(tmp_path / "b.onnx")
    assert zoo(tmp_path).stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([ONNXFOLD, "zoo", tmp_path, "--jobs=1"], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as stream:
        while chunk := stream.read(4096):
            shown += chunk
    assert b"[##########----------] 1/2" in shown
    assert shown.endswith(b" \r")
