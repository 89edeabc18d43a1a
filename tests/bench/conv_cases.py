"""imgconvolve, imgfft, imgderiv and imgedge."""

from functools import partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from harness import Array, Bench, Job, case, opencv
from pictures import large, video


def opencv_video(source: str, operation: Callable[[Array], Array]) -> Job:
    """Reads 640x480 PPM frames and writes raw ones, which spares OpenCV its codecs."""
    def run() -> None:
        with open(source, "rb") as frames, open("out.raw", "wb") as result:
            while data := frames.read(len(b"P6\n640 480\n255\n") + 640 * 480 * 3):
                frame = np.frombuffer(data, np.uint8)[-640 * 480 * 3:].reshape(480, 640, 3)
                result.write(operation(frame).data)
    return run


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
               {"OpenCV": opencv_video(frames, partial(filtered, sharpen))}, 2)
    for side in 7, 31:
        kernel = np.random.default_rng(0).random((side, side))
        kernel /= kernel.sum()
        np.savetxt("kernel.txt", kernel)
        bench.race(f"any {side}x{side}, 24 MP",
                   f"imgconvolve --kernel-file kernel.txt {big} -o out.ppm",
                   {"OpenCV": opencv(big, partial(filtered, kernel))}, 2)
