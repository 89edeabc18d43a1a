"""Every tool on a small input and on one of ten times the work, beside a peer.

Each NAME_survey.py registers its rows here. Why a row is under the goal is in survey_reasons.py.
"""

import re
import shutil
import statistics
import subprocess
import sys
import time
import traceback
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Callable, Iterable

from harness import Array, Bench, Job, Timing, opencv
from survey_reasons import REASONS

GOAL = 2
COPY_GOAL = 0.8  # for work that moving the bytes paces
COPY = "a copy"
SCALES = 1, 10
MOST_GROWTH = 16  # leaves room for a logarithm, and for data that outgrows the caches
PATIENCE = 0.4  # seconds of repeats for one job on one input
TOOLS = sorted(path.stem for path in (Path(__file__).parents[2] / "tools").glob("*.c"))


@dataclass
class Trial:
    """Without peers only growth is measured. `error` scores the result that was just made."""

    ours: str
    peers: dict[str, Job] = field(default_factory=dict)
    error: Callable[[], float] | None = None


Setup = Callable[[Bench, int], Trial]
Input = Callable[[Bench, int], str]
ROWS: dict[str, Setup] = {}


def row(title: str) -> Callable[[Setup], Setup]:
    """The title starts with the tool, and gives the small size. A setup takes 1 or 10."""
    def register(setup: Setup) -> Setup:
        ROWS[title] = setup
        return setup
    return register


def filter_row(title: str, source: Input, command: str,
               *peers: tuple[str, str | Callable[[Array], Array]]) -> None:
    """The input stands for {} in commands. A function takes and gives a picture."""
    @row(title)
    def setup(bench: Bench, scale: int) -> Trial:
        name, result = source(bench, scale), command.split()[-1]
        return Trial(command.replace("{}", name),
                     {peer: job.replace("{}", name) if isinstance(job, str)
                      else opencv(name, job, result) for peer, job in peers})


def copy_of(name: str) -> str:
    return f"dd if={name} of=out.raw bs=512k status=none"


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    error: float | None


@dataclass
class Outcome:
    """Of one trial."""

    ours: Run
    megabytes: float
    peers: dict[str, Run]

    def rival(self) -> str:
        return min((run.seconds, name) for name, run in self.peers.items() if name != COPY)[1]

    def ratio(self, peer: str = "") -> float:
        return self.peers[peer or self.rival()].seconds / self.ours.seconds

    def paced_by_copying(self) -> bool:
        return COPY in self.peers and self.ratio(COPY) >= COPY_GOAL

    def misses(self) -> bool:
        return bool(self.peers) and self.ratio() < GOAL and not self.paced_by_copying()


def profile(command: str) -> str:
    """The three functions that take most time, in any process of the command."""
    record = [*"perf record -q -N --no-bpf-event -F 4000 -o perf.data bash -c".split(), command]
    if not shutil.which("perf") or subprocess.run(record, capture_output=True).returncode:
        return "needs perf"
    report = subprocess.run(["perf", "report", "-q", "-i", "perf.data", "--sort", "dso,symbol"],
                            capture_output=True, text=True).stdout
    shares: dict[str, float] = {}
    for share, file, symbol in re.findall(r"([\d.]+)% +(\S+).*? \[.\] (\S+)", report):
        name = symbol.split(".")[0] if file in TOOLS else file.strip("[").split(".")[0]
        shares[name] = shares.get(name, 0) + float(share)
    return ", ".join(f"{name} {shares[name]:.0f}%"
                     for name in sorted(shares, key=lambda name: -shares[name])[:3])


@dataclass
class Survey:
    bench: Bench
    by_processor_time: bool
    profiles: dict[str, str] = field(default_factory=dict)

    def seconds(self, timing: Timing) -> float:
        return timing.cpu_seconds if self.by_processor_time else timing.seconds

    def measure(self, trial: Trial) -> Outcome:
        """The jobs take turns. A first run only warms up, unless it is too slow to repeat."""
        peers = {name: job for name, job in trial.peers.items()
                 if not isinstance(job, str) or shutil.which(job.split()[0])}
        jobs = [trial.ours, *peers.values()]
        timings, errors = [], []
        for job in jobs:
            timings.append([self.bench.once(job)])
            errors.append(trial.error() if trial.error else None)
        for _ in range(self.bench.runs):
            for job, past in zip(jobs, timings):
                if sum(map(self.seconds, past)) < PATIENCE * (3 if job is trial.ours else 1):
                    past.append(self.bench.once(job))
        runs = [Run(statistics.median(map(self.seconds, past[1:] or past)),
                    min(timing.cpu_seconds for timing in past), error)
                for past, error in zip(timings, errors)]
        return Outcome(runs[0], self.bench.peak_megabytes(trial.ours), dict(zip(peers, runs[1:])))

    def run_row(self, title: str) -> list[Outcome]:
        outcomes, start = [], time.perf_counter()
        for scale in SCALES:
            trial = ROWS[title](self.bench, scale)
            outcomes.append(self.measure(trial))
            worst = outcomes[-1].misses() and outcomes[-1].ratio() == worst_ratio(outcomes)
            if worst or grows_too_fast(outcomes):
                self.profiles[title] = profile(trial.ours)
        ratios = race_cells(outcomes)[1] if outcomes[0].peers else "no peer"
        print(f"{title}: {ratios}, after {time.perf_counter() - start:.1f} s", file=sys.stderr)
        return outcomes

    def report(self, results: dict[str, list[Outcome]]) -> None:
        raced = [title for title, outcomes in results.items() if outcomes[0].peers]
        columns = "Ours, ms", "MB", "Growth of processor time", "of memory"
        if raced:
            self.bench.table("Work: small / ten times as much", *columns, "Fastest peer, ms",
                             "Ratio", "Error on the large, ours / peer", "Reason", "Profile")
        for title in sorted(raced, key=lambda title: worst_ratio(results[title])):
            self.bench.report(title, *growth_cells(results[title]), *race_cells(results[title]),
                              *self.explanation(title, results[title]))
        if alone := [title for title in results if title not in raced]:
            self.bench.table("Other methods, for their growth", *columns, "Reason", "Profile")
        for title in sorted(alone, key=lambda title: -growth(results[title])[0]):
            self.bench.report(title, *growth_cells(results[title]),
                              *self.explanation(title, results[title]))

    def explanation(self, title: str, outcomes: list[Outcome]) -> tuple[str, str]:
        if title in self.profiles:
            return REASONS.get(title, "**None is written.**"), self.profiles[title]
        paces = [f"{outcome.ratio(COPY):.2f}x" for outcome in outcomes
                 if outcome.paced_by_copying() and outcome.ratio() < GOAL]
        return f"It runs at {' / '.join(paces)} the speed of a copy." if paces else "", ""


def worst_ratio(outcomes: list[Outcome]) -> float:
    return min(outcome.ratio() for outcome in outcomes)


def growth(outcomes: list[Outcome]) -> tuple[float, float]:
    small, large = outcomes[0], outcomes[-1]
    return large.ours.cpu_seconds / small.ours.cpu_seconds, large.megabytes / small.megabytes


def grows_too_fast(outcomes: list[Outcome]) -> bool:
    return max(growth(outcomes)) > MOST_GROWTH


def growth_cells(outcomes: list[Outcome]) -> list[str]:
    return [" / ".join(f"{1000 * outcome.ours.seconds:.1f}" for outcome in outcomes),
            " / ".join(f"{outcome.megabytes:.0f}" for outcome in outcomes),
            *(f"**{factor:.1f}**" if factor > MOST_GROWTH else f"{factor:.1f}"
              for factor in growth(outcomes))]


def race_cells(outcomes: list[Outcome]) -> list[str]:
    names = " / ".join(dict.fromkeys(outcome.rival() for outcome in outcomes))
    theirs = [outcome.peers[outcome.rival()] for outcome in outcomes]
    return [f"{names} " + " / ".join(f"{1000 * run.seconds:.1f}" for run in theirs),
            " / ".join(f"{outcome.ratio():.2f}x" for outcome in outcomes),
            " / ".join(f"{run.error:.3g}" for run in (outcomes[-1].ours, theirs[-1])
                       if run.error is not None)]


def tool_of(title: str) -> str:
    return re.split("[ ,]", title)[0]


def select(names: Iterable[str]) -> list[str]:
    """Each name is a tool, or the first words of a row."""
    starts = [partial(re.match, re.escape(name) + "([ ,]|$)") for name in names]
    return [title for title in ROWS if any(start(title) for start in starts)]


def run_survey(bench: Bench, titles: list[str], by_processor_time: bool) -> list[str]:
    """Returns a line for each row that failed; the others are still reported."""
    survey = Survey(bench, by_processor_time)
    results, failures = {}, []
    for title in titles:
        try:
            results[title] = survey.run_row(title)
        except Exception:
            traceback.print_exc()
            failures.append(f"failed: {title}")
    survey.report(results)
    return failures


def omissions() -> list[str]:
    covered = set(map(tool_of, ROWS))
    return ([f"{tool} has no row in the survey" for tool in TOOLS if tool not in covered]
            + [f"a reason is given for no row: {title}" for title in REASONS if title not in ROWS])
