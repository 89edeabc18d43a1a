"""imgcalc, imgnoise, imggen and imgcomposite."""

from functools import partial

import cv2
import numpy as np

from harness import Array, Bench, Job, case, opencv, read
from pictures import large, made, photo, rms_error, video
from raw_frames import each_frame


def second(bench: Bench) -> str:
    return made(bench, f"imgcalc a.g,a.b,1-a.r {large(bench)}", "second.ppm")


@case
def calc(bench: Bench) -> None:
    big, other, clip, still = large(bench), second(bench), video(bench), photo(bench, 640, 480)
    bench.race_table()
    bench.race("difference, 24 MP", f"imgcalc 'abs(a-b)' {big} {other} -o out.ppm",
               {"OpenCV": opencv(big, lambda image: cv2.absdiff(image, read(other))),
                "libvips": f"vips subtract {big} {other} out.ppm"}, 2)
    bench.race("channel shuffle, 24 MP", f"imgcalc a.b,a.g,a.r {big} -o out.ppm",
               {"OpenCV": opencv(big, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGB))}, 2)
    bench.race("mask, 24 MP", f"imgcalc 'a.luma>0.5' {big} -o out.pgm",
               {"OpenCV": opencv(big, lambda image: cv2.threshold(
                   cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), 127, 255, 0)[1], "out.pgm")}, 2)
    difference = f"imgcalc 'abs(a-b)' {clip} {still} -o out.ppm"
    bench.race("difference, video", difference,
               {"OpenCV": each_frame(clip, partial(cv2.absdiff, read(still)))}, 2)
    bench.race_copy(difference, clip)


def gaussian_noise(image: Array) -> Array:
    terms = cv2.randn(np.empty(image.shape, np.int16), (0, 0, 0), (25, 25, 25))
    return cv2.add(image, terms, dtype=cv2.CV_8U)


@case
def noise(bench: Bench) -> None:
    big, clip = large(bench), video(bench)
    bench.race_table()
    for name, source, peer in (("24 MP", big, opencv(big, gaussian_noise)),
                               ("video", clip, each_frame(clip, gaussian_noise))):
        bench.race(f"Gaussian noise, {name}", f"imgnoise -s 25/255 {source} -o out.ppm",
                   {"OpenCV": peer}, 2)


@case
def generate(bench: Bench) -> None:
    bench.race_table()
    bench.race("Perlin noise, 24 MP", "imggen perlin -s 6000x4000 --octaves 1 -o out.pgm",
               {"libvips": "vips perlin out.pgm 6000 4000 --cell-size 64 --uchar"}, 2)
    bench.race("zone plate, 24 MP", "imggen zoneplate -s 6000x4000 -o out.pgm",
               {"libvips": "vips zone out.pgm 6000 4000 --uchar"}, 2)
    bench.race("Perlin noise, video (ours 3D, the peer 2D)",
               "imggen perlin -s 640x480 -n 98 --octaves 1 -o out.pgm",
               {"libvips": f"vips perlin out.pgm 640 {98 * 480} --cell-size 64 --uchar"}, 2)


def over_in_integers(matte: str, front: str, back: str) -> None:
    weights = cv2.cvtColor(read(matte), cv2.COLOR_GRAY2BGR)
    cv2.imwrite("out.ppm", cv2.add(cv2.multiply(read(front), weights, scale=1 / 255),
                                   cv2.multiply(read(back), ~weights, scale=1 / 255)))


@case
def composite(bench: Bench) -> None:
    big, other, clip, still = large(bench), second(bench), video(bench), photo(bench, 640, 480)
    matte = made(bench, "imggen perlin -s 6000x4000", "matte.pgm")
    small_matte = made(bench, "imggen perlin -s 640x480", "small_matte.pgm")

    def over(front: Array, weights: Array, back: Array) -> Array:
        return cv2.blendLinear(front, back, weights, 1 - weights)

    def weights_of(path: str) -> Array:
        return read(path) * np.float32(1 / 255)

    peers: dict[str, Job] = {
        "OpenCV": partial(over_in_integers, matte, other, big),
        "OpenCV blendLinear": opencv(big, lambda back: over(read(other), weights_of(matte), back))}
    exact = over(read(other).astype(np.float32), weights_of(matte), read(big).astype(np.float32))
    command = f"imgcomposite -m {matte} {other} {big} -o out.ppm"
    frames = f"imgcomposite -m {small_matte} {still} {clip} -o out.ppm"
    frame_peer = {"OpenCV": each_frame(clip, partial(over, read(still), weights_of(small_matte)))}
    bench.race_table()
    bench.race("over, stored, 24 MP", f"{command} --stored", peers, 2, partial(rms_error, exact))
    bench.race("over, linear light (the peer stored), 24 MP", command, peers, 2)
    bench.race("over, stored, video", f"{frames} --stored", frame_peer, 2)
    bench.race("over, linear light (the peer stored), video", frames, frame_peer, 2)
