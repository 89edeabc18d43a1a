"""The survey's rows for filters, drawing and restoration."""

from functools import partial

import cv2
import numpy as np

from calc_cases import gaussian_noise, over_in_integers
from conv_cases import blurred_sobel, canny, filtered, gabor_energy, low_pass, spectrum
from draw_cases import color_scalar, draw_lines, join, save_table, thumbnail
from filter_cases import gaussian, opencv_similarity
from harness import Bench, opencv, read
from pictures import made, rms_error
from raw_frames import each_frame, frames_of
from solve_cases import inpainting_error, opencv_inpaint, spoil, total_variation
from survey import COPY, Trial, copy_of, filter_row, row
from survey_inputs import FRAME, PHOTO, THUMBNAIL, clip, color, gray, noisy, scaled
from tone_cases import equalize_luma, gamma, measure
from warp_cases import rotate

photo, gray_photo, frame = partial(color, PHOTO), partial(gray, PHOTO), partial(color, FRAME)
copy = COPY, copy_of("{}")


def jpeg(bench: Bench, scale: int) -> str:
    return made(bench, f"imgconvert {photo(bench, scale)}", f"street{scale}.jpg")


def png(bench: Bench, scale: int) -> str:
    return made(bench, f"imgconvert {frame(bench, scale)}", f"street{scale}.png")


filter_row("imgconvert to grey, 2 MP", photo, "imgconvert -c gray {} -o out.pgm",
           ("OpenCV", partial(cv2.cvtColor, code=cv2.COLOR_BGR2GRAY)), copy)
filter_row("imgconvert from JPEG, 2 MP", jpeg, "imgconvert {} -o out.ppm",
           ("OpenCV", lambda image: image), ("libvips", "vips copy {} out.ppm"))
filter_row("imgconvert from PNG, 0.3 MP", png, "imgconvert {} -o out.ppm",
           ("OpenCV", lambda image: image), ("libvips", "vips copy {} out.ppm"))
filter_row("imgconvert to PNG, 0.3 MP", frame, "imgconvert {} -o out.png",
           ("OpenCV", lambda image: image))
filter_row("imgcrop quarter turn, 2 MP", photo, "imgcrop -r 90 {} -o out.ppm",
           ("OpenCV", partial(cv2.rotate, rotateCode=cv2.ROTATE_90_COUNTERCLOCKWISE)), copy)
filter_row("imgresize to 0.37, 2 MP", photo, "imgresize -s 0.37 --stored {} -o out.ppm",
           ("libvips", "vips resize {} out.ppm 0.37"),
           ("OpenCV", partial(cv2.resize, dsize=None, fx=0.37, fy=0.37,
                              interpolation=cv2.INTER_AREA)))
filter_row("imgwarp rotation, 2 MP", photo, "imgwarp -r 30 --stored {} -o out.ppm",
           ("OpenCV", partial(rotate, cv2.INTER_LINEAR)))
filter_row("imgsmooth gauss, sigma 3, 2 MP", photo, "imgsmooth -s 3 {} -o out.ppm",
           ("libvips", "vips gaussblur {} out.ppm 3"), ("OpenCV", partial(gaussian, 3)))
filter_row("imgsmooth median 7x7, 0.3 MP", frame, "imgsmooth -m median -r 3 {} -o out.ppm",
           ("OpenCV", partial(cv2.medianBlur, ksize=7)))
filter_row("imgsmooth bilateral 11x11, 2 MP", photo,
           "imgsmooth -m bilateral -s 2.5 -r 5 {} -o out.ppm",
           ("OpenCV", lambda image: cv2.bilateralFilter(image, 11, 25.5, 2.5)))
filter_row("imgderiv gradient, grey 2 MP", gray_photo, "imgderiv -s 1 {} -o out.pgm",
           ("OpenCV", blurred_sobel))
filter_row("imgderiv Gabor, grey 2 MP", gray_photo, "imgderiv --op gabor -a 30 {} -o out.pgm",
           ("OpenCV", gabor_energy))
filter_row("imgedge, grey 2 MP", gray_photo, "imgedge {} -o out.pgm", ("OpenCV", canny))
filter_row("imgfft spectrum, grey 0.3 MP", partial(gray, FRAME), "imgfft {} -o out.pgm",
           ("OpenCV", spectrum))
filter_row("imgtone gamma, 2 MP", photo, "imgtone --gamma 2.2 {} -o out.ppm",
           ("libvips", "vips gamma {} out.ppm --exponent 2.2"), ("OpenCV", gamma), copy)
filter_row("imgtone equalise, 2 MP", photo, "imgtone --equalize {} -o out.ppm",
           ("OpenCV", equalize_luma))
filter_row("imgtone CLAHE, grey 2 MP", gray_photo, "imgtone --local-equalize {} -o out.pgm",
           ("OpenCV", cv2.createCLAHE(2, (8, 8)).apply))
filter_row("imgcolor to Lab, 2 MP", photo, "imgcolor --to lab -d 8 {} -o out.ppm",
           ("OpenCV", partial(cv2.cvtColor, code=cv2.COLOR_BGR2Lab)))
filter_row("imgquant 64 colours, 0.3 MP", frame, "imgquant -c 64 {} -o out.ppm",
           ("GraphicsMagick", "gm convert {} +dither -colors 64 out.ppm"))
filter_row("imgquant Floyd-Steinberg, grey 2 MP", gray_photo,
           "imgquant -l 2 --dither {} -o out.pbm", ("pgmtopbm", "pgmtopbm -floyd {} >out.pbm"))
filter_row("imgnoise, 2 MP", photo, "imgnoise -s 25/255 {} -o out.ppm", ("OpenCV", gaussian_noise))
filter_row("imgvis false colour, grey 2 MP", gray_photo, "imgvis {} -o out.ppm",
           ("OpenCV", color_scalar), ("libvips", "vips falsecolour {} out.ppm"))
filter_row("imgdenoise tikhonov, 0.3 MP", partial(noisy, frame),
           "imgdenoise -m tikhonov {} -o out.ppm")


@row("imgconvolve any 9x9, 2 MP")
def convolve(bench: Bench, scale: int) -> Trial:
    picture, kernel = photo(bench, scale), np.random.default_rng(4).random((9, 9)) / 40
    np.savetxt("kernel.txt", kernel)
    return Trial(f"imgconvolve --kernel-file kernel.txt {picture} -o out.ppm",
                 {"OpenCV": opencv(picture, partial(filtered, kernel))})


@row("imgfft low pass, grey 0.3 MP")
def fourier_filter(bench: Bench, scale: int) -> Trial:
    picture = gray(FRAME, bench, scale)
    return Trial(f"imgfft --low-pass 1/16 {picture} -o out.pgm",
                 {"OpenCV": opencv(picture, low_pass(read(picture).shape), "out.pgm")})


@row("imgstat, 2 MP")
def statistics(bench: Bench, scale: int) -> Trial:
    picture = photo(bench, scale)
    return Trial(f"imgstat {picture} -o out.tsv", {"OpenCV": lambda: measure(read(picture))})


@row("imgcompare, 0.3 MP")
def compare(bench: Bench, scale: int) -> Trial:
    pair = frame(bench, scale), noisy(frame, bench, scale)
    return Trial(f"imgcompare {' '.join(pair)} -o out.tsv",
                 {"OpenCV": partial(opencv_similarity, *pair)})


@row("imgcalc difference, 2 MP")
def difference(bench: Bench, scale: int) -> Trial:
    a, b = photo(bench, scale), photo(bench, scale, 1)
    return Trial(f"imgcalc 'abs(a-b)' {a} {b} -o out.ppm",
                 {"OpenCV": opencv(a, lambda image: cv2.absdiff(image, read(b))), COPY: copy_of(a)})


@row("imgcalc difference, 12 frames")
def video_difference(bench: Bench, scale: int) -> Trial:
    video, still = clip(12, bench, scale), frame(bench, 1)
    return Trial(f"imgcalc 'abs(a-b)' {video} {still} -o out.ppm",
                 {"OpenCV": each_frame(video, partial(cv2.absdiff, read(still))),
                  COPY: copy_of(video)})


@row("imgcomposite over, 2 MP")
def composite(bench: Bench, scale: int) -> Trial:
    layers = gray_photo(bench, scale), photo(bench, scale, 1), photo(bench, scale)
    return Trial(f"imgcomposite --stored -m {' '.join(layers)} -o out.ppm",
                 {"OpenCV": partial(over_in_integers, *layers)})


@row("imggen Perlin noise, 2 MP")
def generate(bench: Bench, scale: int) -> Trial:
    width, height = scaled(PHOTO, scale)
    return Trial(f"imggen perlin -s {width}x{height} --octaves 1 -o out.pgm",
                 {"libvips": f"vips perlin out.pgm {width} {height} --cell-size 64 --uchar"})


@row("imgdraw 2,000 lines, 2 MP")
def draw(bench: Bench, scale: int) -> Trial:
    picture, random = photo(bench, scale), np.random.default_rng(4)
    starts = random.integers(0, scaled(PHOTO, scale), (2000 * scale, 2))
    lines = np.hstack([starts, starts + random.integers(-60, 60, starts.shape)])
    save_table("lines.tsv", "x1 y1 x2 y2", lines)
    return Trial(f"imgdraw -c lime -w 3 --marks lines -t lines.tsv {picture} -o out.ppm",
                 {"OpenCV": opencv(picture, partial(draw_lines, lines))})


@row("imgtile contact sheet, 12 frames")
def tile(bench: Bench, scale: int) -> Trial:
    video = clip(12, bench, scale)
    return Trial(f"imgtile -c 6 {video} -o out.ppm", {"OpenCV": lambda: join(
        [thumbnail(number, image, 171) for number, image in enumerate(frames_of(video))], 6)})


@row("imgdenoise sparse, 0.06 MP")
def denoise(bench: Bench, scale: int) -> Trial:
    source = partial(color, THUMBNAIL)
    picture = noisy(source, bench, scale)
    return Trial(f"imgdenoise {picture} -o out.ppm",
                 {"OpenCV": opencv(picture, partial(cv2.fastNlMeansDenoising, h=15))},
                 partial(rms_error, read(source(bench, scale)), border=1))


@row("imgdenoise tv, grey 0.3 MP")
def denoise_by_variation(bench: Bench, scale: int) -> Trial:
    source = partial(gray, FRAME)
    picture = noisy(source, bench, scale)
    return Trial(f"imgdenoise -m tv {picture} -o out.pgm",
                 {"scikit-image": opencv(picture, total_variation, "out.pgm")},
                 partial(rms_error, read(source(bench, scale)), "out.pgm", 1))


def inpaint(method: str, bench: Bench, scale: int) -> Trial:
    clean = read(frame(bench, scale))
    spoil(clean)
    return Trial(f"imginpaint -m {method} --mask mask.pgm spoiled.ppm -o out.ppm",
                 {"OpenCV": opencv_inpaint}, partial(inpainting_error, clean))


row("imginpaint tikhonov, text on 0.3 MP")(partial(inpaint, "tikhonov"))
row("imginpaint tv, text on 0.3 MP")(partial(inpaint, "tv"))
