"""imgconvolve, imgfft, imgderiv and imgedge."""

from functools import partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from harness import Array, Bench, case, opencv, read
from pictures import large, variant, video
from raw_frames import each_frame


def filtered(kernel: Array, image: Array) -> Array:
    return cv2.filter2D(image, -1, kernel)


@case
def convolve(bench: Bench) -> None:
    big, frames = large(bench), video(bench)
    sharpen = np.array([[0, -1, 0], [-1, 5, -1], [0, -1, 0]], np.float32)
    Path("sharpen.mat").write_text("3 3\n0 -1 0\n-1 5 -1\n0 -1 0\n")
    bench.race_table()
    bench.race("3x3 sharpen, 24 MP", f"imgconvolve -k sharpen {big} -o out.ppm",
               {"libvips": f"vips conv {big} out.ppm sharpen.mat --precision integer",
                "OpenCV": opencv(big, partial(filtered, sharpen))}, 2)
    bench.race("3x3 sharpen, video", f"imgconvolve -k sharpen {frames} -o out.ppm",
               {"OpenCV": each_frame(frames, partial(filtered, sharpen))}, 2)
    bench.race_copy(f"imgconvolve -k sharpen {frames} -o out.ppm", frames)
    for side in 7, 31:
        kernel = np.random.default_rng(0).random((side, side))
        kernel /= kernel.sum()
        np.savetxt("kernel.txt", kernel)
        bench.race(f"any {side}x{side}, 24 MP",
                   f"imgconvolve --kernel-file kernel.txt {big} -o out.ppm",
                   {"OpenCV": opencv(big, partial(filtered, kernel))}, 2)


def gray(bench: Bench) -> str:
    return variant(bench, large(bench), "-c gray", "gray24.pgm")


def of_luma(operation: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda image: operation(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))


def sobel(image: Array) -> Array:
    dx, dy = cv2.Sobel(image, cv2.CV_32F, 1, 0), cv2.Sobel(image, cv2.CV_32F, 0, 1)
    return cv2.convertScaleAbs(cv2.magnitude(dx, dy), alpha=0.25)


def blurred_sobel(image: Array) -> Array:
    """Sobel's own smoothing has a variance of about 0.5, so this makes sigma 1."""
    return sobel(cv2.GaussianBlur(image, (3, 3), 0))


def gabor_energy(image: Array) -> Array:
    even, odd = (cv2.filter2D(image, cv2.CV_32F,
                              cv2.getGaborKernel((31, 31), 4.48, 0.5, 8, 1, phase))
                 for phase in (0, np.pi / 2))
    return cv2.convertScaleAbs(cv2.magnitude(even, odd), alpha=0.05)


@case
def derivatives(bench: Bench) -> None:
    big, frames = gray(bench), video(bench)
    bench.race_table()
    for sigma, peer in (0, sobel), (1, blurred_sobel):
        bench.race(f"gradient, sigma {sigma}, grey 24 MP", f"imgderiv -s {sigma} {big} -o out.pgm",
                   {"OpenCV": opencv(big, peer, "out.pgm")}, 2)
        bench.race(f"gradient, sigma {sigma}, video", f"imgderiv -s {sigma} {frames} -o out.pgm",
                   {"OpenCV": each_frame(frames, of_luma(peer))}, 2)
    bench.race("Gabor energy, grey 24 MP", f"imgderiv --op gabor -a 30 {big} -o out.pgm",
               {"OpenCV": opencv(big, gabor_energy, "out.pgm")}, 2)


def canny(image: Array) -> Array:
    return cv2.Canny(cv2.GaussianBlur(image, (0, 0), 1.4), 25, 60, L2gradient=True)


@case
def edges(bench: Bench) -> None:
    big, frames = gray(bench), video(bench)
    bench.race_table()
    bench.race("Canny, grey 24 MP", f"imgedge {big} -o out.pgm",
               {"OpenCV": opencv(big, canny, "out.pgm")}, 2)
    bench.race("Canny, video", f"imgedge {frames} -o out.pgm",
               {"OpenCV": each_frame(frames, of_luma(canny))}, 2)


def spectrum(image: Array) -> Array:
    values = cv2.dft(image.astype(np.float32), flags=cv2.DFT_COMPLEX_OUTPUT)
    sizes = cv2.log(cv2.magnitude(*cv2.split(values)))
    return np.fft.fftshift(cv2.convertScaleAbs(sizes, alpha=12))


def low_pass(shape: tuple[int, int]) -> Callable[[Array], Array]:
    """The gains are made beforehand, in the packed layout of OpenCV's real transform."""
    down, across = np.fft.fftfreq(shape[0])[:, None], (np.arange(shape[1]) + 1) // 2 / shape[1]
    gains = (1 / (1 + ((down ** 2 + across ** 2) * 256) ** 2)).astype(np.float32)
    gains[:, 0] = gains[(np.arange(shape[0]) + 1) // 2, 0]
    return lambda image: cv2.convertScaleAbs(cv2.idft(
        cv2.multiply(cv2.dft(image.astype(np.float32)), gains),
        flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT))


@case
def fourier(bench: Bench) -> None:
    big, frames = gray(bench), video(bench)
    bench.race_table()
    bench.race("spectrum, grey 24 MP", f"imgfft {big} -o out.pgm",
               {"OpenCV": opencv(big, spectrum, "out.pgm")}, 2)
    bench.race("spectrum, video", f"imgfft {frames} -o out.pgm",
               {"OpenCV": each_frame(frames, of_luma(spectrum))}, 2)
    bench.race("low pass, grey 24 MP", f"imgfft --low-pass 1/16 {big} -o out.pgm",
               {"OpenCV": opencv(big, low_pass(read(big).shape), "out.pgm")}, 2)
