"""Runs our tools and their peers in turn on the same files, and prints Markdown tables."""

import argparse
import importlib
import os
import tempfile
from pathlib import Path

import cv2

from harness import CASES, THREADS, Bench


def main() -> None:
    for module in sorted(Path(__file__).parent.glob("*_cases.py")):
        importlib.import_module(module.stem)
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the public data sets")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("cases", nargs="*", help=f"any of: {' '.join(CASES)}")
    arguments = parser.parse_args()
    if not (arguments.data / "denoising").is_dir():
        parser.error(f"{arguments.data} lacks the data sets; see docs/performance.md")
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {' '.join(unknown)}")

    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.update(VIPS_CONCURRENCY=str(THREADS), OMP_NUM_THREADS=str(THREADS))
    cv2.setNumThreads(THREADS)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        bench = Bench(arguments.data.resolve(), Path(folder), arguments.runs)
        os.chdir(folder)
        print(f"{THREADS} threads; OpenCV {cv2.__version__}; {bench.shell('vips --version')}",
              end="")
        for name in arguments.cases or CASES:
            CASES[name](bench)


if __name__ == "__main__":
    main()
