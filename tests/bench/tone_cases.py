"""imgtone, imgcolor and imgstat."""

from functools import partial

import cv2
import numpy as np

from harness import Array, Bench, case, opencv, read
from pictures import large, photo, rms_error, variant, video
from raw_frames import each_frame

GAMMA_TABLE = np.rint(255 * (np.arange(256) / 255) ** (1 / 2.2)).astype(np.uint8)


def gamma(image: Array) -> Array:
    return cv2.LUT(image, GAMMA_TABLE)


def equalize_luma(image: Array) -> Array:
    converted = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    cv2.insertChannel(cv2.equalizeHist(cv2.extractChannel(converted, 0)), converted, 0)
    return cv2.cvtColor(converted, cv2.COLOR_YCrCb2BGR)


def measure(image: Array) -> object:
    samples = image.reshape(len(image), -1)
    return cv2.meanStdDev(samples), cv2.minMaxLoc(samples)


@case
def tone(bench: Bench) -> None:
    big, clip = large(bench), video(bench)
    gray = variant(bench, big, "-c gray", "gray24.pgm")
    bench.race_table()
    bench.race("gamma, 24 MP", f"imgtone --gamma 2.2 {big} -o out.ppm",
               {"libvips": f"vips gamma {big} out.ppm --exponent 2.2",
                "OpenCV": opencv(big, gamma)}, 2, partial(rms_error, gamma(read(big))))
    bench.race_copy(f"imgtone --gamma 2.2 {big} -o out.ppm", big)
    bench.race("equalise, 24 MP grey", f"imgtone --equalize {gray} -o out.pgm",
               {"OpenCV": opencv(gray, cv2.equalizeHist, "out.pgm")}, 2,
               partial(rms_error, cv2.equalizeHist(read(gray)), "out.pgm"))
    bench.race("equalise, 24 MP colour", f"imgtone --equalize {big} -o out.ppm",
               {"OpenCV": opencv(big, equalize_luma)}, 2)
    bench.race("CLAHE, 24 MP grey", f"imgtone --local-equalize {gray} -o out.pgm",
               {"OpenCV": opencv(gray, cv2.createCLAHE(2, (8, 8)).apply, "out.pgm")}, 2)
    bench.race("gamma, video", f"imgtone --gamma 2.2 {clip} -o out.ppm",
               {"OpenCV": each_frame(clip, gamma)}, 2)
    bench.race_copy(f"imgtone --gamma 2.2 {clip} -o out.ppm", clip)
    bench.race("equalise, video", f"imgtone --equalize {clip} -o out.ppm",
               {"OpenCV": each_frame(clip, equalize_luma)}, 2)


@case
def color(bench: Bench) -> None:
    big, clip = large(bench), video(bench)
    bench.race_table()
    for model, code in ("lab", cv2.COLOR_BGR2Lab), ("hsv", cv2.COLOR_BGR2HSV_FULL):
        convert = partial(cv2.cvtColor, code=code)
        bench.race(f"to {model}, 24 MP", f"imgcolor --to {model} -d 8 {big} -o out.ppm",
                   {"OpenCV": opencv(big, convert)}, 2)
        bench.race(f"to {model}, video", f"imgcolor --to {model} -d 8 {clip} -o out.ppm",
                   {"OpenCV": each_frame(clip, convert)}, 2)
    bench.race_copy(f"imgcolor --to hsv -d 8 {clip} -o out.ppm", clip)
    small = photo(bench, 3000, 2000)
    bench.race("to lab as floats, 6 MP", f"imgcolor --to lab {small} -o out.pfm",
               {"libvips": f"vips colourspace {small} out.v lab",
                "OpenCV": opencv(small, lambda image: cv2.cvtColor(
                    image * np.float32(1 / 255), cv2.COLOR_BGR2Lab), "out.pfm")}, 2)


@case
def statistics(bench: Bench) -> None:
    big, clip = large(bench), video(bench)
    floats = variant(bench, photo(bench, 3000, 2000), "-d float", "float.pfm")

    def histograms() -> None:
        image = read(big)
        for channel in range(3):
            cv2.calcHist([image], [channel], None, [256], [0, 256])

    bench.race_table()
    bench.race("range and moments, 24 MP", f"imgstat {big} -o out.tsv",
               {"OpenCV": lambda: measure(read(big))}, 2)
    bench.race("range and moments, 6 MP of floats", f"imgstat {floats} -o out.tsv",
               {"OpenCV": lambda: measure(read(floats))}, 2)
    bench.race("three histograms, 24 MP", f"imgstat --histogram -c {big} -o out.tsv",
               {"libvips": f"vips hist_find {big} out.v", "OpenCV": histograms}, 2)
    bench.race("range and moments, video", f"imgstat {clip} -o out.tsv",
               {"OpenCV": each_frame(clip, measure, writes=False)}, 2)
