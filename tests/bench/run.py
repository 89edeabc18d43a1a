"""Runs our tools and their peers in turn on the same files, and prints Markdown tables."""

import argparse
import importlib
import os
import sys
import tempfile
from pathlib import Path

import cv2

from harness import CASES, THREADS, Bench
from survey import ROWS, omissions, run_survey, select


def main() -> None:
    for pattern in "*_cases.py", "*_survey.py":
        for module in sorted(Path(__file__).parent.glob(pattern)):
            importlib.import_module(module.stem)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public data sets")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--processor-time", action="store_true",
                        help="the survey compares this, not the clock's; for a busy machine")
    parser.add_argument("cases", nargs="*", default=[*CASES, "survey"],
                        help=f"survey, a tool for its rows of that, or any of: {' '.join(CASES)}")
    arguments = parser.parse_args()
    if not (arguments.data / "denoising").is_dir():
        parser.error(f"{arguments.data} lacks the data sets; see docs/performance.md")
    if unknown := [name for name in arguments.cases
                   if name not in [*CASES, "survey"] and not select([name])]:
        parser.error(f"no such case or tool: {' '.join(unknown)}")
    whole = "survey" in arguments.cases

    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.update(VIPS_CONCURRENCY=str(THREADS), OMP_NUM_THREADS=str(THREADS))
    cv2.setNumThreads(THREADS)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        bench = Bench(arguments.data.resolve(), Path(folder), arguments.runs)
        os.chdir(folder)
        print(f"{THREADS} threads; OpenCV {cv2.__version__}; {bench.shell('vips --version')}",
              end="")
        for name in filter(CASES.__contains__, arguments.cases):
            CASES[name](bench)
        titles = list(ROWS) if whole else select(arguments.cases)
        faults = run_survey(bench, titles, arguments.processor_time)
    if faults := faults + (omissions() if whole else []):
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
