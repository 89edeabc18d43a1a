"""imgwarp, imgcrop, imgquant, and a pipeline of three processes."""

from functools import partial

import cv2
import numpy as np

from harness import Array, Bench, case, opencv, read
from pictures import large, photo, rms_error, variant, video
from raw_frames import each_frame


def rotate(flags: int, image: Array) -> Array:
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), 30, 1)
    return cv2.warpAffine(image, matrix, (width, height), flags=flags)


@case
def warp(bench: Bench) -> None:
    big, frames = large(bench), video(bench)
    linear = partial(rotate, cv2.INTER_LINEAR)
    bench.race_table()
    bench.race("rotate 30, stored, 24 MP", f"imgwarp -r 30 --stored {big} -o out.ppm",
               {"OpenCV": opencv(big, linear)}, 2,
               partial(rms_error, linear(read(big).astype(np.float32)), border=1200))
    bench.race("rotate 30, linear light (peer: stored), 24 MP", f"imgwarp -r 30 {big} -o out.ppm",
               {"OpenCV": opencv(big, linear)}, 2)
    bench.race("rotate 30, stored, video", f"imgwarp -r 30 --stored {frames} -o out.ppm",
               {"OpenCV": each_frame(frames, linear)}, 2)


@case
def crop(bench: Bench) -> None:
    big, frames = large(bench), video(bench)
    turn = partial(cv2.rotate, rotateCode=cv2.ROTATE_90_COUNTERCLOCKWISE)
    bench.race_table()
    bench.race("trim 100, 24 MP", f"imgcrop --trim 100 {big} -o out.ppm",
               {"libvips": f"vips crop {big} out.ppm 100 100 5800 3800",
                "OpenCV": opencv(big, lambda image: image[100:-100, 100:-100])}, 2)
    bench.race("quarter turn, 24 MP", f"imgcrop -r 90 {big} -o out.ppm",
               {"OpenCV": opencv(big, turn)}, 2)
    bench.race("quarter turn, video", f"imgcrop -r 90 {frames} -o out.ppm",
               {"OpenCV": each_frame(frames, turn)}, 2)
    bench.race_copy(f"imgcrop -r 90 {frames} -o out.ppm", frames)


@case
def pipeline(bench: Bench) -> None:
    big = large(bench)
    stages = [f"imgcrop --trim 100 {big}", "imgresize --scale 0.9 --filter bilinear --stored",
              "imgconvolve --kernel '-1 -1 -1; -1 16 -1; -1 -1 -1' --normalize -o out.ppm"]
    kernel = np.array([[-1, -1, -1], [-1, 16, -1], [-1, -1, -1]], np.float32) / 8
    bench.race_table()
    bench.race("crop, resize and sharpen in three processes, 24 MP", " | ".join(stages),
               {"OpenCV": opencv(big, lambda image: cv2.filter2D(
                   cv2.resize(image[100:-100, 100:-100], None, fx=0.9, fy=0.9), -1, kernel))}, 1.5)
    bench.shell(" | ".join(f"command time -f %M -o peak{i} {stage}"
                           for i, stage in enumerate(stages)))
    peaks = map(int, bench.shell("cat peak0 peak1 peak2").split())
    bench.report("the three together; the target is under 100 MB", "", f"{sum(peaks) / 1024:.0f}",
                 "", "", "", "")


@case
def quantize(bench: Bench) -> None:
    big, small, frames = large(bench), photo(bench, 640, 480), video(bench)
    gray = variant(bench, big, "-c gray", "gray24.pgm")
    table = (np.round(np.arange(256) / 85) * 85).astype(np.uint8)
    bench.race_table()
    bench.race("4 levels, 24 MP", f"imgquant -l 4 {big} -o out.ppm",
               {"OpenCV": opencv(big, lambda image: cv2.LUT(image, table))}, 2)
    bench.race("4 levels, video", f"imgquant -l 4 {frames} -o out.ppm",
               {"OpenCV": each_frame(frames, lambda image: cv2.LUT(image, table))}, 2)
    bench.race_copy(f"imgquant -l 4 {frames} -o out.ppm", frames)
    bench.race("Floyd-Steinberg, grey, 24 MP", f"imgquant -l 2 --dither -o out.pbm {gray}",
               {"pgmtopbm": f"pgmtopbm -floyd {gray} >out.pbm"}, 2)
    bench.race("256 colours, 640x480", f"imgquant -c 256 {small} -o out.ppm",
               {"ImageMagick": f"convert {small} +dither -colors 256 out.ppm"}, 2,
               partial(rms_error, read(small), border=1))
