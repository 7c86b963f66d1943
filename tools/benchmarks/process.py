"""The wall time and peak memory of a whole process."""

import contextlib
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .environments import HOME

Command = Sequence[str | Path]

# Every program is run again until it has had this many runs, or this much time.
MOST_RUNS = 5
MOST_SECONDS = 3

# A child's peak memory starts from its parent's, so the command is started by a bare interpreter
# (under 10 MB) and not by this process, which holds models.
LAUNCHER = """
import os, signal, sys, time
limit, *command = sys.argv[1:]
silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawnp(command[0], command, os.environ, file_actions=silence)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, float(limit))
_, status, usage = os.wait4(child, 0)
signal.setitimer(signal.ITIMER_REAL, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    was_stopped: bool = False  # Then both figures are lower bounds.

    def __str__(self) -> str:
        digits = 3 if self.seconds < 1 else 2 if self.seconds < 10 else 1
        return f"{'over ' * self.was_stopped}{self.seconds:.{digits}f} / {self.megabytes:.0f}"


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder. All are on one disk, so that every program pays the same for writing."""
    HOME.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        yield Path(folder)


def run_once(
    command: Command, folder: Path, limit: float = 0, statuses: Sequence[int] = (0,)
) -> Cost | None:
    """Nothing if it fails. A `limit` other than 0 is the time after which it is stopped."""
    launcher = [sys.executable, "-I", "-S", "-c", LAUNCHER, str(limit), *command]
    done = subprocess.run(launcher, cwd=folder, capture_output=True, text=True, errors="replace")
    status, seconds, peak = map(float, (done.stdout or "nan nan nan").split())
    was_stopped = status == -signal.SIGKILL and 0 < limit <= seconds
    if status not in statuses and not was_stopped:
        print(*command, f"failed ({status:.0f}): {done.stderr[-500:]}", file=sys.stderr)
        return None
    return Cost(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10), was_stopped)


def measure(command: Command, limit: float = 0, statuses: Sequence[int] = (0,)) -> Cost | None:
    """The fastest of several runs, each in an empty folder."""
    costs: list[Cost] = []
    while len(costs) < MOST_RUNS and sum(cost.seconds for cost in costs) < MOST_SECONDS:
        with scratch() as folder:
            cost = run_once(command, folder, limit, statuses)
        if cost is None or cost.was_stopped:
            return min(costs, key=lambda cost: cost.seconds, default=cost)
        costs.append(cost)
    return min(costs, key=lambda cost: cost.seconds)
