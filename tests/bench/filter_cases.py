"""imgconvert, imgsmooth, imgresize, imgharris and imgcompare."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from harness import Array, Bench, case, opencv, read
from pictures import large, photo, rms_error, variant, video


def gaussian(sigma: float, image: Array) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)


@case
def smooth(bench: Bench) -> None:
    big, small = large(bench), photo(bench, 640, 480)
    exact = read(big).astype(np.float32)
    bench.race_table()
    bench.race("copy, 24 MP", f"imgconvert {big} -o out.ppm",
               {"dd": f"dd if={big} of=out.ppm bs=512k status=none"}, 0.8)
    for sigma in 2, 10:
        bench.race(f"Gaussian, sigma {sigma}, 24 MP", f"imgsmooth -s {sigma} {big} -o out.ppm",
                   {"libvips": f"vips gaussblur {big} out.ppm {sigma}",
                    "OpenCV": opencv(big, partial(gaussian, sigma))},
                   2, partial(rms_error, gaussian(sigma, exact)))
    bench.race("Gaussian, sigma 2, 640x480", f"imgsmooth -s 2 {small} -o out.ppm",
               {"GraphicsMagick": f"gm convert {small} -blur 0x2 out.ppm"}, 8,
               partial(rms_error, gaussian(2, read(small).astype(np.float32))))
    bench.race("box 15x15, 24 MP", f"imgsmooth -m box -r 7 {big} -o out.ppm",
               {"OpenCV": opencv(big, lambda image: cv2.blur(image, (15, 15)))}, 2,
               partial(rms_error, cv2.blur(exact, (15, 15))))
    for radius in 2, 5:
        side = 2 * radius + 1
        median = partial(cv2.medianBlur, ksize=side)
        bench.race(f"median {side}x{side}, 24 MP",
                   f"imgsmooth -m median -r {radius} {big} -o out.ppm",
                   {"OpenCV": opencv(big, median)}, 2, partial(rms_error, median(read(big))))
    bench.race("bilateral, radius 4, 24 MP",
               f"imgsmooth -m bilateral -s 2 -r 4 {big} -o out.ppm",
               {"OpenCV": opencv(big, lambda image: cv2.bilateralFilter(image, 9, 25.5, 2))}, 2)


@case
def resize(bench: Bench) -> None:
    big = large(bench)
    bench.race_table()
    bench.race("shrink to 0.3, stored", f"imgresize -s 0.3 --stored {big} -o out.ppm",
               {"libvips": f"vips resize {big} out.ppm 0.3",
                "OpenCV": opencv(big, lambda image: cv2.resize(
                    image, None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA))}, 2)
    bench.race("shrink to 0.3, linear light", f"imgresize -s 0.3 {big} -o out.ppm",
               {"pamscale": f"pamscale 0.3 {big} >out.ppm"}, 4)


def opencv_corners(picture: str) -> None:
    gray = cv2.cvtColor(read(picture), cv2.COLOR_BGR2GRAY)
    found = cv2.goodFeaturesToTrack(gray, 2000, 0.01, 4, useHarrisDetector=True)
    np.savetxt("out.tsv", found[:, 0], fmt="%.3f")


@case
def corners(bench: Bench) -> None:
    picture = photo(bench, 3000, 2000)

    bench.race_table()
    bench.race("2000 corners, 6 MP", f"imgharris --max 2000 {picture} -o out.tsv",
               {"OpenCV": partial(opencv_corners, picture)}, 3)


def repeatability(first: Array, second: Array, homography: Array, size: Array) -> float:
    moved = cv2.perspectiveTransform(first[None], homography)[0]
    moved = moved[((moved >= 0) & (moved < size)).all(axis=1)]
    return float((np.linalg.norm(moved[:, None] - second[None], axis=2).min(axis=1) < 1.5).mean())


@case
def corner_accuracy(bench: Bench) -> None:
    def ours(path: Path) -> Array:
        lines = bench.shell(f"imgharris --max 1000 -f tsv '{path}'").splitlines()
        return np.loadtxt(lines, skiprows=1, usecols=(1, 2), delimiter="\t")

    def peer(path: Path) -> Array:
        gray = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        found = cv2.goodFeaturesToTrack(gray, 1000, 1e-4, 4, useHarrisDetector=True)
        return found[:, 0].astype(float)

    bench.table("1000 corners, images 1 to 2 and 3: found again within 1.5 px", "Ours", "OpenCV")
    for folder in sorted(bench.data.glob("features/*")):
        size = np.array(read(str(folder / "img1.png")).shape[1::-1])
        shares = [np.mean([repeatability(find(folder / "img1.png"), find(folder / f"img{n}.png"),
                                         np.loadtxt(folder / f"H1to{n}.txt"), size)
                           for n in (2, 3)]) for find in (ours, peer)]
        bench.report(folder.name, *(f"{share:.0%}" for share in shares))


def opencv_similarity(truth: str, result: str) -> None:
    x, y = read(truth), read(result)
    cv2.PSNR(x, y)
    x, y = x.astype(np.float32), y.astype(np.float32)
    mx, my, xx, xy = (cv2.GaussianBlur(v, (11, 11), 1.5) for v in (x, y, x * x + y * y, x * y))
    product, squares = mx * my, mx * mx + my * my
    np.mean((2 * product + 6.5) * (2 * (xy - product) + 58.5)
            / ((squares + 6.5) * (xx - squares + 58.5)))


@case
def compare(bench: Bench) -> None:
    truth = photo(bench, 3000, 2000)
    bench.shell(f"imgsmooth {truth} -o blurred.ppm")

    bench.race_table()
    bench.race("PSNR and SSIM, 6 MP", f"imgcompare {truth} blurred.ppm -o out.tsv",
               {"OpenCV": partial(opencv_similarity, truth, "blurred.ppm")}, 2)


@case
def widths(bench: Bench) -> None:
    big = large(bench)
    sizes = [1, 3, 10, 30, 100, 300]
    bench.table("24 MP: ms at sigma or radius", *map(str, sizes))
    for name, option in ("gauss", "-s"), ("box", "-r"), ("deriche", "-s"):
        timings = bench.medians([f"imgsmooth -m {name} {option} {size} {big} -o out.ppm"
                                 for size in sizes], 5)
        bench.report(name, *(f"{1000 * timing.seconds:.0f}" for timing in timings))


@case
def routes(bench: Bench) -> None:
    big, half = large(bench), photo(bench, 3000, 2000)
    files = {"8-bit RGB": big,
             "grey": variant(bench, photo(bench, 9000, 8000), "-c gray", "gray72.pgm"),
             "16-bit": variant(bench, photo(bench, 4000, 3000), "-d 16", "deep.ppm"),
             "float": variant(bench, half, "-d float", "float.pfm"),
             "RGBA": variant(bench, photo(bench, 6000, 3000), "-c rgba", "alpha.pam"),
             "video": video(bench)}
    bench.table("Time for each byte; 8-bit RGB file is 1", *list(files)[1:], "pipe",
                "CPU, 4 at once / in turn")
    for command in ("imgsmooth -s 2", "imgsmooth -s 10", "imgsmooth -m box -r 7",
                    "imgsmooth -m median -r 2", "imgresize -s 0.3 --stored", "imgresize -s 0.3",
                    "imgharris -f tsv"):
        copies = [f"{command} {big} -o out{i}" for i in range(4)]
        *timings, together, in_turn = bench.medians(
            [*(f"{command} {name} -o out" for name in files.values()),
             f"cat {big} | {command} -o out", " & ".join([*copies, "wait"]), "; ".join(copies)], 5)
        costs = [timing.seconds / Path(name).stat().st_size
                 for timing, name in zip(timings, [*files.values(), big])]
        bench.report(command, *(f"{cost / costs[0]:.2f}" for cost in costs[1:]),
                     f"{together.cpu_seconds / in_turn.cpu_seconds:.2f}")
