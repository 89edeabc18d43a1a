"""Timing, and the rows of the report. Each NAME_cases.py registers its cases with @case."""

import os
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable

import cv2

Array = Any
Job = str | Callable[[], object]
THREADS = len(os.sched_getaffinity(0))
SHELL_SYNTAX = set("|<>&;'\"$*")


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float


@dataclass
class Bench:
    """Commands run in `folder`, which is memory-backed. Files named out* are their results."""

    data: Path
    folder: Path
    runs: int

    def shell(self, command: str) -> str:
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], check=True,
                              stdout=subprocess.PIPE, text=True)
        return done.stdout

    def once(self, job: Job) -> Timing:
        for old in self.folder.glob("out*"):
            old.unlink()
        start, cpu_start = time.perf_counter(), time.process_time()
        if not isinstance(job, str):
            job()
            return Timing(time.perf_counter() - start, time.process_time() - cpu_start)
        words = ["bash", "-o", "pipefail", "-c", job] if SHELL_SYNTAX & set(job) else job.split()
        _, status, usage = os.wait4(os.posix_spawnp(words[0], words, os.environ), 0)
        if status:
            raise RuntimeError(f"failed: {job}")
        return Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime)

    def medians(self, jobs: list[Job], runs: int = 0) -> list[Timing]:
        """The jobs take turns, so that a drift in the machine's speed touches all alike."""
        slowest = max(self.once(job).seconds for job in jobs)
        runs = runs or (3 if slowest > 1 else self.runs if slowest > 0.05 else 4 * self.runs)
        rounds = [[self.once(job) for job in jobs] for _ in range(runs)]
        return [Timing(statistics.median(t.seconds for t in column),
                       statistics.median(t.cpu_seconds for t in column))
                for column in zip(*rounds)]

    def peak_megabytes(self, command: str) -> float:
        """Of the largest process, if the command is a pipeline."""
        subprocess.run(["time", "-f", "%M", "-o", "peak", "bash", "-c", command], check=True)
        return int(Path("peak").read_text()) / 1024

    def race(self, work: str, ours: str, peers: dict[str, Job], target: float,
             error: Callable[[], float] | None = None) -> None:
        """One row: ours beside the fastest peer. `error` scores the result that was just made."""
        peers = {name: job for name, job in peers.items()
                 if not isinstance(job, str) or shutil.which(job.split()[0])}
        mine, *theirs = self.medians([ours, *peers.values()])
        best, name = min((timing.seconds, name) for timing, name in zip(theirs, peers))
        errors = []
        for job in [ours, peers[name]] if error else []:
            self.once(job)
            errors.append(f"{error():.3g}" if error else "")
        self.report(work, f"{1000 * mine.seconds:.1f}", f"{self.peak_megabytes(ours):.0f}",
                    f"{name} {1000 * best:.1f}", f"{best / mine.seconds:.2f}x", f"{target:g}x",
                    " / ".join(errors))

    def race_copy(self, ours: str, source: str) -> None:
        """A second row, for work so light that moving the bytes sets the pace."""
        self.race("the same, beside a copy", ours,
                  {"dd": f"dd if={source} of=out.ppm bs=512k status=none"}, 0.8)

    def report(self, *cells: str) -> None:
        print("| " + " | ".join(cells) + " |", flush=True)

    def table(self, *titles: str) -> None:
        print()
        self.report(*titles)
        self.report(*["---"] * len(titles))

    def race_table(self) -> None:
        self.table("Work", "Ours, ms", "MB", "Fastest peer, ms", "Ratio", "Target",
                   "Error, ours / peer")


def read(path: str) -> Array:
    return cv2.imread(path, cv2.IMREAD_UNCHANGED)


def opencv(source: str, operation: Callable[[Array], Array], result: str = "out.ppm") -> Job:
    return lambda: cv2.imwrite(result, operation(read(source)))


CASES: dict[str, Callable[[Bench], None]] = {}


def case(function: Callable[[Bench], None]) -> Callable[[Bench], None]:
    CASES[function.__name__] = function
    return function
