"""imgdenoise, imginpaint and the grid solvers."""

from functools import partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from harness import Array, Bench, case, opencv, read
from pictures import photo


def race_on_set(bench: Bench, work: str, pattern: str, options: str, peer: str,
                operation: Callable[[Array], Array], target: float) -> None:
    """One process for each picture; the row holds means."""
    seconds, decibels = [], []
    for path in sorted(bench.data.glob(f"denoising/{pattern}/clean.png")):
        bench.shell(f"imgnoise --sigma 25/255 '{path}' -o noisy.pnm")
        ours = f"imgdenoise {options} noisy.pnm -o out.pnm"
        jobs = [ours, opencv("noisy.pnm", operation, "out.pnm")]
        seconds.append([timing.seconds for timing in bench.medians(jobs, bench.runs)])
        for job in jobs:
            bench.once(job)
            decibels.append(cv2.PSNR(read(str(path)), read("out.pnm")))
    mine, theirs = np.mean(seconds, axis=0)
    bench.report(work, f"{1000 * mine:.1f}", f"{bench.peak_megabytes(ours):.0f}",
                 f"{peer} {1000 * theirs:.1f}", f"{theirs / mine:.2f}x", f"{target:g}x",
                 f"{np.mean(decibels[::2]):.2f} / {np.mean(decibels[1::2]):.2f} dB")


def total_variation(image: Array) -> Array:
    from skimage.restoration import denoise_tv_chambolle
    return (255 * denoise_tv_chambolle(image, 0.07) + 0.5).astype(np.uint8)


@case
def denoise(bench: Bench) -> None:
    # The peers' strengths are those that score best on these pictures; ours are the defaults.
    bench.race_table()
    race_on_set(bench, "sparse, Set12, sigma 25", "set12-*", "", "OpenCV non-local means",
                lambda image: cv2.fastNlMeansDenoising(image, h=22), 1)
    race_on_set(bench, "tv, Set12, sigma 25", "set12-*", "--method tv", "scikit-image",
                total_variation, 4)
    race_on_set(bench, "sparse, Kodak colour, sigma 25", "kodak-[12]*", "",
                "OpenCV non-local means", lambda image: cv2.fastNlMeansDenoising(image, h=18), 1)


@case
def denoise_video(bench: Bench) -> None:
    bench.table("Colour video through a pipe", "Frames a second", "MB")
    for width, height, frames in (1920, 1080, 4), (3840, 2160, 2):
        bench.shell(f"imgnoise --sigma 10/255 {photo(bench, width, height)} -o noisy.ppm")
        for method in "sparse", "tikhonov", "tv":
            command = f"cat{' noisy.ppm' * frames} | imgdenoise --method {method} | cat >/dev/null"
            bench.report(f"{method}, {width}x{height}",
                         f"{frames / bench.once(command).seconds:.2f}",
                         f"{bench.peak_megabytes(command):.0f}")


def inpainting_error(clean: Array) -> float:
    misses = (read("out.ppm") - clean.astype(float))[read("mask.pgm") > 0]
    return float(np.sqrt(np.mean(misses ** 2)))


def spoil(clean: Array) -> None:
    mask = np.zeros(clean.shape[:2], np.uint8)
    for y in range(50, len(mask), 90):
        cv2.putText(mask, "The quick brown fox jumps over a lazy dog " * 8, (5, y), 0, 1.2, 255, 3)
    mask[mask > 0] = 255
    cv2.imwrite("mask.pgm", mask)
    cv2.imwrite("spoiled.ppm", np.maximum(clean, mask[..., None]))


def opencv_inpaint() -> None:
    cv2.imwrite("out.ppm", cv2.inpaint(read("spoiled.ppm"), read("mask.pgm"), 3, cv2.INPAINT_NS))


@case
def inpaint(bench: Bench) -> None:
    clean = read(photo(bench, 1536, 1024))
    spoil(clean)
    bench.race_table()
    for method in "tikhonov", "tv":
        bench.race(f"{method}, text on 1.6 MP",
                   f"imginpaint --method {method} --mask mask.pgm spoiled.ppm -o out.ppm",
                   {"OpenCV": opencv_inpaint}, 2, partial(inpainting_error, clean))


@case
def multigrid(bench: Bench) -> None:
    solvers = "multigrid-cg", "v-cycle", "w-cycle", "full-multigrid"
    bench.table("A hole of nearly the whole picture: ns a pixel (cycles)", *solvers)
    for side in 500, 1600, 5000:
        bench.shell(f"imggen perlin --size {side}x{side} -o hills.pgm")
        bench.shell("imgcalc 'min(x, y, width - 1 - x, height - 1 - y) > 8' hills.pgm -o hole.pgm")
        cells = []
        for solver in solvers:
            bench.shell(f"imginpaint --method tikhonov --solver {solver} --mask hole.pgm "
                        "--trace out.tsv hills.pgm -o /dev/null")
            last = Path("out.tsv").read_text().splitlines()[-1].split("\t")
            cells.append(f"{1e9 * float(last[-1]) / side ** 2:.1f} ({last[2]})")
        bench.report(f"{side ** 2 / 1e6:g} MP", *cells)
