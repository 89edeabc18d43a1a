"""imgsfs, imgsirfs, imgdefocus and imgsft. Scenes with known answers are our own renders."""

import json
from pathlib import Path

import cv2
import numpy as np
from scipy.fft import dctn, idctn

from harness import Array, Bench, case, read

TO_CAMERA_AXES = np.array([1, -1, -1])


def floats(path: str | Path) -> Array:
    image = read(str(path))
    image = image[..., ::-1] if image.ndim == 3 else image
    return image / 65535 if image.dtype == np.uint16 else np.where(np.isinf(image), np.nan, image)


def mean_angle(found: Array, truth: Array, inside: Array) -> float:
    """An unknown normal counts as 90 degrees off."""
    cosines = np.nan_to_num((found[inside] * truth[inside]).sum(1))
    return float(np.degrees(np.arccos(np.clip(cosines, -1, 1))).mean())


def save_scene(**scene: object) -> None:
    Path("scene.json").write_text(json.dumps(scene))


def solve_photometric(pictures: list[Path], lights: Array) -> None:
    """Least squares, which shadows mislead, and depth by cosine transforms."""
    seen = np.stack([read(str(path)) for path in pictures], 2).astype(np.float32)
    normals = seen @ np.linalg.pinv(lights * TO_CAMERA_AXES).T.astype(np.float32)
    normals /= np.linalg.norm(normals, axis=2, keepdims=True) + 1e-20
    slopes = normals[..., :2] / np.maximum(-normals[..., 2:], 0.05)
    divergence = np.gradient(slopes[..., 0], axis=1) + np.gradient(slopes[..., 1], axis=0)
    down, across = (2 * np.cos(np.pi * np.arange(n) / n) - 2 for n in divergence.shape)
    depth = idctn(dctn(divergence) / np.minimum(down[:, None] + across, -1e-9).astype(np.float32))
    cv2.imwrite("out.pfm", depth)
    cv2.imwrite("out_normals.pfm", normals[..., ::-1].copy())


@case
def photometric(bench: Bench) -> None:
    folder = bench.data / "photometric/bunny-lambert"
    lights = np.loadtxt(folder / "lights.txt")
    bench.race_table()
    for side in 256, 1536:
        bench.shell(f"imgresize --size {side}x '{folder}'/light??.png -o lit%02d.pgm")
        bench.shell(f"imgresize --size {side}x --filter nearest '{folder}/mask.png' -o mask.pgm")
        truth = cv2.resize(floats(folder / "normals.pfm"), (side, side), interpolation=0)
        pictures = sorted(Path().glob("lit??.pgm"))
        ours = f"imgsfs {' '.join(map(str, pictures))} --mask mask.pgm --normals out_normals.pfm"
        bench.race(f"photometric stereo, 12 lights, {side}x{side}",
                   f"{ours} --lights {folder}/lights.txt -o out.pfm",
                   {"NumPy and SciPy": lambda: solve_photometric(pictures, lights)}, 2,
                   lambda: mean_angle(floats("out_normals.pfm"), truth * TO_CAMERA_AXES,
                                      read("mask.pgm") > 0))


@case
def shading(bench: Bench) -> None:
    shapes: dict[str, dict[str, object]]
    shapes = {"ellipsoid": {"shape": "sphere", "scale": [1, 0.8, 0.5]},
              "torus": {"shape": "torus", "rotate": [65, 0, 0]},
              "lumpy ball": {"shape": "implicit",
                             "formula": "x^2 + y^2 + z^2 - 0.7 - 0.2 * sin(5*x) * sin(5*y+1)"},
              "bunny (not smooth)": {"mesh": str(bench.data / "models/bunny/bunny.ply"),
                                     "scale": 12, "translate": [0.2, -1.3, 0]}}
    bench.table("One picture, 400x400: degrees off", "Light given", "Light estimated", "Flat",
                "Target", "ms")
    for name, shape in shapes.items():
        save_scene(camera={"projection": "orthographic", "eye": [0, 0, 9], "view_height": 2.3},
                   lights=[{"type": "directional", "direction": [-0.4, -0.3, -0.87],
                            "intensity": 2.5, "shadow": False}],
                   objects=[dict(shape, material={"model": "lambert"})])
        bench.shell("objrender scene.json --size 400x400 --background none "
                    "--aov normal=truth.pfm -o photo.pam")
        truth, errors = floats("truth.pfm"), []
        inside = np.isfinite(truth[..., 0]) & (read("photo.pam")[..., 3] > 127)
        for light in "--light 0.4,0.3,0.87", "":
            ours = f"imgsfs photo.pam {light} --normals out_normals.pfm -o out.pfm"
            seconds = bench.medians([ours], 3)[0].seconds
            errors.append(mean_angle(floats("out_normals.pfm"), truth, inside))
        errors.append(mean_angle(np.broadcast_to([0, 0, -1], truth.shape), truth, inside))
        bench.report(name, *(f"{error:.1f}" for error in errors), "12", f"{1000 * seconds:.0f}")


def error_at_best_scale(found: Array, truth: Array) -> float:
    found, truth = found.ravel(), truth.ravel()
    return float(np.mean((found * (found @ truth) / (found @ found) - truth) ** 2))


@case
def intrinsic(bench: Bench) -> None:
    bench.table("imgsirfs: error over the baseline's; target 0.7", "Normals, angle",
                "Shading, squared", "Reflectance, squared", "ms")
    rows = []
    for folder in sorted(bench.data.glob("intrinsic/*")):
        ours = (f"imgsirfs {folder}/image.png --mask {folder}/mask.png --normals out_n.pfm "
                "--shading out_s.pfm --reflectance out_r.pfm -o out.pfm")
        seconds = bench.medians([ours], 3)[0].seconds
        inside = read(str(folder / "mask.png")) > 0
        down, across = np.gradient(floats(folder / "height.pfm"))
        normals = -np.dstack([across, down, np.ones_like(down)])
        normals /= np.linalg.norm(normals, axis=2, keepdims=True)
        sloped = inside & np.isfinite(normals).all(2)
        image, light, paint = (floats(folder / f"{name}.png")[inside]
                               for name in ("image", "shading", "reflectance"))
        rows.append([mean_angle(floats("out_n.pfm"), normals, sloped) /
                     mean_angle(np.broadcast_to([0, 0, -1], normals.shape), normals, sloped),
                     error_at_best_scale(floats("out_s.pfm")[inside], light) /
                     error_at_best_scale(np.ones_like(light), light),
                     error_at_best_scale(floats("out_r.pfm")[inside], paint) /
                     error_at_best_scale(image, paint)])
        bench.report(folder.name, *(f"{ratio:.2f}" for ratio in rows[-1]), f"{1000 * seconds:.0f}")
    bench.report("geometric mean", *(f"{ratio:.2f}" for ratio in np.exp(np.log(rows).mean(0))), "")


def stack_by_sharpness(paths: list[str]) -> None:
    """The usual script: align by ECC at a quarter of the size, and pick by the Laplacian."""
    frames = [read(path) for path in paths]
    small = [cv2.resize(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), None, fx=0.25, fy=0.25,
                        interpolation=cv2.INTER_AREA) for frame in frames]
    height, width = frames[0].shape[:2]
    merged, most = frames[0].copy(), np.zeros((height, width), np.float32)
    places, move = most.copy(), np.eye(2, 3, dtype=np.float32)
    for index, frame in enumerate(frames):
        move = cv2.findTransformECC(small[len(small) // 2], small[index], move, cv2.MOTION_AFFINE,
                                    (3, 30, 1e-4))[1]
        frame = cv2.warpAffine(frame, move * np.float32([1, 1, 4]), (width, height),
                               flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        detail = cv2.Laplacian(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.CV_32F, ksize=5)
        detail = cv2.GaussianBlur(detail * detail, (0, 0), 4)
        sharper = detail > most
        places[sharper], most = index, np.maximum(most, detail)
        cv2.copyTo(frame, sharper.view(np.uint8), merged)
    cv2.imwrite("out.pfm", places)
    cv2.imwrite("out.ppm", merged)


@case
def defocus(bench: Bench) -> None:
    bench.shell(f"imgconvert '{bench.data}'/focus/pcb/*.jpg -o slice%d.ppm")
    paths = [f"slice{i}.ppm" for i in range(7)]
    bench.race_table()
    bench.race("focal stack, 7 x 3 MP", f"imgdefocus {' '.join(paths)} --sharp out.ppm -o out.pfm",
               {"OpenCV": lambda: stack_by_sharpness(paths)}, 2)
    bench.table("Ray-traced frames: depth error, % of the range; target 5", "Mean",
                "Mean, 20 px or more from an occluding edge")
    texture = {"model": "unlit", "texture": str(bench.data / "maps/bricks/colour.jpg")}
    for settings in [3.0, 6], [2.8, 3.4, 4.4, 6]:
        for index, focus in enumerate(settings):
            save_scene(camera={"eye": [0, 0, 4], "fov": 25, "aperture": 0.12, "focus": focus},
                       objects=[{"shape": "box", "scale": [3, 3, 0.01], "rotate": [-50, 0, 0],
                                 "material": texture},
                                {"shape": "sphere", "radius": 0.45, "translate": [0, 0.2, 0.4],
                                 "material": texture}])
            bench.shell(f"raytrace scene.json --method cast --size 400x300 --samples 64 "
                        f"--aov depth=truth.pfm -o focus{index}.ppm")
        bench.shell(f"imgdefocus focus[0-{len(settings) - 1}].ppm --aperture 0.12 --fov 25 "
                    f"--focus {','.join(map(str, settings))} -o out.pfm")
        truth = floats("truth.pfm")
        error = 100 * np.abs(floats("out.pfm") - truth) / np.ptp(truth)
        clear = cv2.morphologyEx(np.abs(cv2.Laplacian(truth, -1)),
                                 cv2.MORPH_DILATE, np.ones((41, 41))) < 0.1
        bench.report(str(len(settings)), f"{error.mean():.1f}", f"{error[clear].mean():.1f}")


@case
def texture(bench: Bench) -> None:
    bench.shell("imggen checker --size 512x512 -o checker.pgm && imgconvert "
                f"'{bench.data}/maps/bricks/colour.jpg' -o bricks.ppm && "
                "imgcalc --size 512x512 random | imgsmooth --sigma 2 | imgtone --normalize "
                "-o grain.pgm")
    bench.table("Planes, 640x480: degrees off at slants 20, 40, 55; target 5", "Texture even",
                "Texture known", "ms")
    for name, width in ("checker.pgm", 0.6), ("bricks.ppm", 1), ("grain.pgm", 3.5):
        errors: list[list[str]] = [[], []]
        for slant, turn in (20, 30), (40, 0), (55, 110):
            floor = {"shape": "plane", "rotate": [90 - slant, 0, 0], "scale": width,
                     "material": {"model": "unlit",
                                  "texture": {"image": name, "filter": "anisotropic"}}}
            save_scene(camera={"eye": [0, 0, 4], "fov": 50},
                       objects=[{"rotate": [0, 0, turn], "children": [floor]}])
            bench.shell("objrender scene.json --size 640x480 --aov normal=truth.pfm -o photo.ppm")
            for row, option in zip(errors, ["", f"--texture {name}"]):
                bench.shell(f"imgsft photo.ppm --fov 50 {option} --normals out.pfm -f tsv")
                truth = floats("truth.pfm")
                error = mean_angle(floats("out.pfm"), truth, np.isfinite(truth[..., 0]))
                row.append(f"{error:.1f}")
        seconds = bench.medians(["imgsft photo.ppm --fov 50 -o out.tsv"])[0].seconds
        bench.report(name.split(".")[0], *map(", ".join, errors), f"{1000 * seconds:.0f}")
