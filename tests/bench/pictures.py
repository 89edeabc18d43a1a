"""The benchmark's pictures, made on first use from the public data."""

from pathlib import Path

import cv2
import numpy as np

from harness import Bench, read


def photo(bench: Bench, width: int, height: int) -> str:
    """Photographs at their own scale, side by side, so that detail does not depend on size."""
    name = f"photo{width}x{height}.ppm"
    if not Path(name).exists():
        paths = sorted(bench.data.glob("denoising/kodak-*/clean.png"))
        tiles = [cv2.imread(str(path)) for path in paths]
        tiles = [tile if tile.shape[0] == 512 else np.rot90(tile) for tile in tiles]
        rows = [np.hstack([tiles[(i + 3 * j) % len(tiles)] for i in range(width // 768 + 1)])
                for j in range(height // 512 + 1)]
        cv2.imwrite(name, np.vstack(rows)[:height, :width])
    return name


def large(bench: Bench) -> str:
    return photo(bench, 6000, 4000)


def made(bench: Bench, command: str, name: str) -> str:
    if not Path(name).exists():
        bench.shell(f"{command} -o {name}")
    return name


def variant(bench: Bench, source: str, options: str, name: str) -> str:
    return made(bench, f"imgconvert {options} {source}", name)


def video(bench: Bench) -> str:
    """98 hand-held frames of 640x480, as one PPM stream."""
    return variant(bench, f"'{bench.data}'/video/kitchen/frame*.jpg", "", "video.ppm")


def rms_error(truth: object, result: str = "out.ppm", border: int = 64) -> float:
    """In 8-bit levels, away from the border, where programs differ by convention."""
    difference = read(result).astype(np.float32) - truth
    return float(np.sqrt(np.mean(difference[border:-border, border:-border] ** 2)))
