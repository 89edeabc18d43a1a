"""Fashion-MNIST, from Debian's dataset-fashion-mnist, as arrays and as our tools read it."""

import gzip
import os
from pathlib import Path

import numpy as np

from harness import Array

FOLDER = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
SIDE = 28


def fashion_arrays(part: str) -> tuple[Array, Array]:
    """The pictures, as bytes of shape (N, 28, 28), and the classes of "train" or "test"."""
    stem = "t10k" if part == "test" else part

    def payload(name: str, header: int) -> Array:
        return np.frombuffer(gzip.decompress((FOLDER / name).read_bytes()), np.uint8, -1, header)

    return (payload(f"{stem}-images-idx3-ubyte.gz", 16).reshape(-1, SIDE, SIDE),
            payload(f"{stem}-labels-idx1-ubyte.gz", 8))


def fashion_files(folder: Path) -> None:
    """Writes the streams train.pgm and test.pgm, and their labels train.txt and test.txt."""
    header = f"P5\n{SIDE} {SIDE}\n255\n".encode()
    for part in "train", "test":
        pictures, classes = fashion_arrays(part)
        (folder / f"{part}.pgm").write_bytes(b"".join(header + p.tobytes() for p in pictures))
        (folder / f"{part}.txt").write_text("".join(f"{c}\n" for c in classes))


def fashion_accuracy(table: str) -> float:
    """Of the text that imgclassify prints for test.pgm."""
    labels = [int(line.split("\t")[1]) for line in table.splitlines()[1:]]
    return float(np.mean(np.array(labels) == fashion_arrays("test")[1]))
