"""imgdraw, imgvis and imgtile."""

from functools import partial
from pathlib import Path
from typing import Callable

import cv2
import numpy as np

from harness import Array, Bench, Job, case, opencv, read
from pictures import large, variant, video
from raw_frames import frames_of

GREEN = (0, 255, 0)


def on_video(path: str, channels: int, operation: Callable[[int, Array], Array]) -> Job:
    def run() -> None:
        with open("out.ppm", "wb") as out:
            for number, frame in enumerate(frames_of(path, channels)):
                out.write(b"P6\n640 480\n255\n")
                out.write(operation(number, frame).data)
    return run


def save_table(name: str, header: str, rows: Array) -> None:
    np.savetxt(name, rows, fmt="%d", delimiter="\t", header=header.replace(" ", "\t"), comments="")


def draw_boxes(image: Array, boxes: list[list[int]]) -> Array:
    for _, x, y, width, height, label in boxes:
        cv2.rectangle(image, (x, y, width, height), GREEN, 2)
        cv2.rectangle(image, (x, y - 17, 22, 17), GREEN, -1)
        cv2.putText(image, str(label), (x + 3, y - 4), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0))
    return image


def draw_lines(lines: Array, image: Array) -> Array:
    for x1, y1, x2, y2 in lines.tolist():
        cv2.line(image, (x1, y1), (x2, y2), GREEN, 3, cv2.LINE_AA)
    return image


@case
def draw(bench: Bench) -> None:
    big, film, random = large(bench), video(bench), np.random.default_rng(1)
    starts = random.integers(0, [6000, 4000], (5000, 2))
    lines = np.hstack([starts, starts + random.integers(-100, 100, (5000, 2))])
    save_table("lines.tsv", "x1 y1 x2 y2", lines)
    boxes = np.column_stack([np.arange(98 * 20) // 20, random.integers(
        [0, 20, 20, 20, 10], [540, 380, 100, 100, 99], (98 * 20, 5))])
    save_table("boxes.tsv", "image x y width height label", boxes)
    corners = np.array([[100, 100], [5900, 400], [3000, 2000], [5500, 3900], [300, 3500]])

    bench.race_table()
    bench.race("5000 smooth lines, 24 MP",
               f"imgdraw -c lime -w 3 --marks lines -t lines.tsv {big} -o out.ppm",
               {"OpenCV": opencv(big, partial(draw_lines, lines))}, 2)
    bench.race("filled polygon, 24 MP", "imgdraw -c lime --fill --polygon "
               f"{','.join(map(str, corners.flat))} {big} -o out.ppm",
               {"OpenCV": opencv(big, lambda image: cv2.fillPoly(
                   image, [corners], GREEN, cv2.LINE_AA))}, 2)
    ours = f"imgdraw -c lime -w 2 -t boxes.tsv {film} -o out.ppm"
    bench.race("20 labelled boxes a frame, video", ours,
               {"OpenCV": on_video(film, 3, lambda number, frame: draw_boxes(
                   frame, boxes[20 * number:20 * number + 20].tolist()))}, 2)
    bench.race_copy(ours, film)


def color_flow(flow: Array) -> Array:
    """As OpenCV's optical flow tutorial does it."""
    speed, angle = cv2.cartToPolar(*cv2.split(flow))
    hue = cv2.convertScaleAbs(angle, alpha=90 / np.pi)
    value = cv2.normalize(speed, speed, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return cv2.cvtColor(cv2.merge([hue, np.full_like(hue, 255), value]), cv2.COLOR_HSV2BGR)


def color_scalar(data: Array) -> Array:
    levels = cv2.normalize(data, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)


@case
def vis(bench: Bench) -> None:
    gray = variant(bench, large(bench), "--channels gray", "gray24.pgm")
    floats = variant(bench, gray, "--depth float", "gray24.npy")
    film = variant(bench, video(bench), "--channels gray", "gray_video.pgm")
    truth = cv2.readOpticalFlow(str(bench.data / "flow/Urban2/truth.flo"))
    cv2.writeOpticalFlow("flow6.flo", cv2.resize(truth, (3000, 2000)))
    bench.race_table()
    bench.race("false colour, 24 MP of bytes", f"imgvis {gray} -o out.ppm",
               {"OpenCV": opencv(gray, color_scalar),
                "libvips": f"vips falsecolour {gray} out.ppm"}, 2)
    bench.race("false colour, 24 MP of floats", f"imgvis {floats} -o out.ppm",
               {"OpenCV": lambda: cv2.imwrite("out.ppm", color_scalar(np.load(floats)))}, 2)
    bench.race("flow, 6 MP", "imgvis flow6.flo -o out.ppm",
               {"OpenCV": lambda: cv2.imwrite(
                   "out.ppm", color_flow(cv2.readOpticalFlow("flow6.flo")))}, 2)
    bench.race("false colour, video", f"imgvis {film} -o out.ppm",
               {"OpenCV": on_video(film, 1, lambda _, frame: cv2.applyColorMap(
                   frame, cv2.COLORMAP_VIRIDIS))}, 2)
    bench.race_copy(f"imgvis {film} -o out.ppm", video(bench))  # as long as the result
    Path(floats).unlink()


def join(tiles: list[Array], columns: int) -> object:
    return cv2.imwrite("out.ppm", cv2.vconcat(
        [cv2.hconcat(tiles[i:i + columns]) for i in range(0, len(tiles), columns)]))


def thumbnail(number: int, frame: Array, height: int) -> Array:
    small = cv2.resize(frame, (256, height), interpolation=cv2.INTER_AREA)
    cell = cv2.copyMakeBorder(small, 3, 23, 3, 3, cv2.BORDER_CONSTANT)
    return cv2.putText(cell, str(number), (120, height + 18), cv2.FONT_HERSHEY_SIMPLEX, 0.45,
                       GREEN)


@case
def tile(bench: Bench) -> None:
    big, film = large(bench), video(bench)
    bench.shell(f"pamdice -outstem part -width 1500 -height 1000 {big}")
    parts = sorted(str(path) for path in Path().glob("part_*"))

    bench.race_table()
    bench.race("assemble 16 tiles, 24 MP", f"imgtile -a -c 4 {' '.join(parts)} -o out.ppm",
               {"libvips": f"vips arrayjoin '{' '.join(parts)}' out.ppm --across 4",
                "OpenCV": lambda: join([read(part) for part in parts], 4)}, 2)
    bench.race("contact sheet of 16, 24 MP", f"imgtile -c 4 {' '.join(parts)} -o out.ppm",
               {"OpenCV": lambda: join([thumbnail(number, read(part), 171)
                                        for number, part in enumerate(parts)], 4)}, 2)
    bench.race("contact sheet, video", f"imgtile -c 14 {film} -o out.ppm",
               {"OpenCV": lambda: join([thumbnail(number, frame, 192) for number, frame
                                        in enumerate(frames_of(film, 3))], 14)}, 2)
    for part in parts:
        Path(part).unlink()
