"""The survey's rows for cameras, stereo and reconstruction."""

import json
import shutil
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import shape_baselines
from camera_cases import calibrate, calibration_rms
from harness import Bench, read
from hull_cases import carve
from meshtool_cases import path_with_scipy
from pictures import made
from sfm_cases import (STEP, center_misses, colmap, depth_maps, found_centers, read_cameras,
                       render_loop, rms)
from shading_cases import floats, mean_angle, save_scene, solve_photometric, stack_by_sharpness
from stereo_cases import cloud, filled, rectify, scene_flow, sgbm, shifted, write_rig
from survey import Trial, row
from survey_inputs import FRAME, THUMBNAIL, color, cow, moving_pair, scaled


def calibration(count: int, size: tuple[int, int], bench: Bench) -> Trial:
    """A board on a photo, seen from several sides."""
    wall, random = read(color(FRAME, bench, 10))[:1300, :1600], np.random.default_rng(4)
    wall[400:900, 470:1130] = 235
    wall[440:860, 500:1100] = np.kron(np.indices((7, 10)).sum(0) % 2,
                                      np.ones((60, 60)))[..., None] * 215 + 20
    k = np.array([[size[0], 0, size[0] / 2], [0, size[0], size[1] / 2], [0, 0, 1]])
    names = [f"board{i:02}.pgm" for i in range(count)]
    for name in names:
        turn = cv2.Rodrigues(random.uniform(-0.4, 0.4, 3))[0]
        shift = random.uniform([-120, -50, 1250], [120, 50, 1500]) - turn @ [800, 650, 0]
        view = cv2.warpPerspective(cv2.GaussianBlur(wall[..., 1], (0, 0), 1),
                                   k @ np.c_[turn[:, :2], shift], size)
        cv2.imwrite(name, view)
    return Trial(f"camcalib --board 9x6 {' '.join(names)} -o out.json",
                 {"OpenCV": partial(calibrate, names)}, calibration_rms)


row("camcalib 6 views of 0.3 MP, then more")(
    lambda bench, scale: calibration(6 * scale, FRAME, bench))
row("camcalib 6 views of 0.3 MP, then larger")(
    lambda bench, scale: calibration(6, scaled(FRAME, scale), bench))


@row("campath, 2,000 cameras on a spline")
def path(bench: Bench, scale: int) -> Trial:
    bench.shell(f"campath --orbit {7 * scale} -o keys.json")
    return Trial(f"campath -c keys.json -n {2000 * scale} -o out.json",
                 {"SciPy": partial(path_with_scipy, 2000 * scale)})


@row("camconvert from COLMAP, 20 views of 2,000 points, then more views")
def convert_cameras(bench: Bench, scale: int) -> Trial:
    import pycolmap

    def peer() -> None:
        model = pycolmap.Reconstruction("sparse")
        model.export_PLY("out.ply")
        Path("out.json").write_text("".join(json.dumps({
            "name": image.name, "K": image.camera.calibration_matrix().tolist(),
            "Rt": image.cam_from_world().matrix().tolist()}) + "\n"
            for image in model.images.values()))

    Path("sparse").mkdir(exist_ok=True)
    pycolmap.synthesize_dataset(pycolmap.SyntheticDatasetOptions(
        num_rigs=1, num_frames_per_rig=20 * scale, num_points3D=2000)).write_binary("sparse")
    return Trial("camconvert sparse --points out.ply -o out.json", {"COLMAP": peer})


@row("camproject, 30,000 points")
def project(bench: Bench, scale: int) -> Trial:
    def peer() -> None:
        world = np.loadtxt("points.tsv", skiprows=1)
        seen = (world @ np.transpose(view["R"]) + view["t"]) @ np.transpose(view["K"])
        rows = np.c_[np.arange(len(seen)), seen[:, :2] / seen[:, 2:], seen[:, 2], world]
        form = "0\t%d\t%.5f\t%.5f\t%.10g" + "\t%.12g" * 3 + "\n"
        Path("out.tsv").write_text(form * len(rows) % tuple(rows.ravel().tolist()))

    view = read_cameras(made(bench, "campath --orbit 1", "one-view.json"))[0]
    points = np.random.default_rng(4).uniform(-1, 1, 90000 * scale).tolist()
    Path("points.tsv").write_text("x\ty\tz\n" + "%.6f\t%.6f\t%.6f\n" * 30000 * scale % (*points,))
    return Trial("camproject -c one-view.json points.tsv -o out.tsv", {"NumPy": peer})


stereo_pair = partial(moving_pair, reach=(-5, -58), sideways=True)


@row("imgrectify, 0.3 MP")
def rectification(bench: Bench, scale: int) -> Trial:
    pair = stereo_pair(FRAME, bench, scale)[0]
    return Trial(f"imgrectify --stored -c rig.json {' '.join(pair)} -o out.ppm",
                 {"OpenCV": partial(rectify, pair, write_rig(*scaled(FRAME, scale)))})


def stereo(preset: str, size: tuple[int, int], bench: Bench, scale: int) -> Trial:
    """The error is the share of pixels off by over 1 px."""
    pair, truth = stereo_pair(size, bench, scale)
    return Trial(f"imgstereo -p {preset} --max-disparity 63 {' '.join(pair)} -o out.pfm",
                 {"SGBM 3-way": partial(sgbm, pair, 63)} if preset != "best" else {},
                 lambda: float(np.mean(abs(filled(read("out.pfm")) + truth[..., 0])[:, 64:] > 1)))


row("imgstereo fast, 0.3 MP")(partial(stereo, "fast", FRAME))
row("imgstereo default, 0.3 MP")(partial(stereo, "default", FRAME))
row("imgstereo best, 0.06 MP")(partial(stereo, "best", THUMBNAIL))


@row("sceneflow fast, 0.3 MP")
def moving_scene(bench: Bench, scale: int) -> Trial:
    pair = stereo_pair(FRAME, bench, scale)[0]
    moved = shifted(pair)
    return Trial(f"sceneflow -p fast --max-disparity 63 {' '.join(pair + moved)} -o out.pfm",
                 {"SGBM twice and DIS": partial(scene_flow, pair, moved)})


@row("imgcloud, 0.3 MP")
def depth_cloud(bench: Bench, scale: int) -> Trial:
    pair, truth = stereo_pair(FRAME, bench, scale)
    cv2.imwrite("disparity.pfm", -truth[..., 0])
    return Trial(f"imgcloud -d --fov 28 --baseline 1 disparity.pfm {pair[0]} -o out.ply",
                 {"OpenCV and NumPy": partial(cloud, "disparity.pfm", pair[0])})


def walk(bench: Bench, count: int) -> list[str]:
    """The first views of a rendered loop. Their cameras go to walk.json."""
    if not Path("loop70").exists():
        render_loop(bench, 70)
        bench.shell("mkdir loop70 && imgconvert loop.pgm -o loop70/%02d.png && cp loop.json loop70")
    shutil.rmtree("walk", ignore_errors=True)
    Path("walk").mkdir()
    names = [shutil.copy(f"loop70/{i:02}.png", "walk") for i in range(count)]
    Path("walk.json").write_text("".join(
        json.dumps(camera | {"name": name}) + "\n"
        for camera, name in zip(read_cameras("loop70/loop.json"), names)))
    return names


@row("imgsfm, 6 views of 0.08 MP")
def structure(bench: Bench, scale: int) -> Trial:
    """The error is that of the centres, in steps."""
    def error() -> float:
        found = found_centers("out.json") if Path("out.json").exists() else theirs
        return rms(center_misses(found, found_centers("walk.json"))) / STEP

    theirs: dict[str, object] = {}
    return Trial(f"imgsfm -q {' '.join(walk(bench, 6 * scale))} -o out.json",
                 {"COLMAP": partial(colmap, Path("walk"), theirs, "match_sequential")}, error)


@row("imgmvs, 3 views of 0.08 MP")
def dense(bench: Bench, scale: int) -> Trial:
    """The error is the share of pixels without a depth that is right within 1%."""
    def error() -> float:
        found, truth = (np.array(list(depth_maps(name))) for name in ("out.pfm", "depths.pfm"))
        return 1 - float(np.mean(abs(found / truth - 1) < 0.01))

    walk(bench, 3 * scale)
    bench.shell("objrender --samples 1 -c walk.json wall.obj --aov depth=depths.pfm -o /dev/null")
    return Trial("imgmvs --neighbors 2 walk.json -d out.pfm -o out.ply",
                 {"a plane sweep in OpenCV": partial(shape_baselines.sweep, "walk.json", 1.2, 3.5)},
                 error)


@row("imghull, 12 silhouettes, 128 cells")
def hull(bench: Bench, scale: int) -> Trial:
    if not Path("around.json").exists():
        bench.shell(f"campath --orbit 12 --size 673x449 {cow(bench)} >ring.json && objrender -c "
                    "ring.json -b none cow.ply | imgcalc 'a.alpha>0.5' -o shadow%d.pgm")
        Path("around.json").write_text("".join(
            json.dumps(camera | {"name": f"shadow{i}.pgm"}) + "\n"
            for i, camera in enumerate(read_cameras("ring.json"))))
    cells = round(128 * scale ** (1 / 3))
    return Trial(f"imghull -r {cells} around.json -o out.ply", {"NumPy and scikit-image": partial(
        carve, "around.json", cells, [-0.5, -0.77, -0.7], [1, 1.75, 1.78])})


def photograph_cow(bench: Bench, scale: int, light: list[float], name: str, **paint: str) -> None:
    """At 0.06 MP, with mask.pgm and the normals in truth.pfm."""
    side = round(245 * scale ** 0.5)
    mesh = made(bench, f"objxform --center --rotate y,140 --normals smooth "
                       f"'{bench.data}/models/spot/spot.obj'", "turned-cow.obj")
    save_scene(camera={"projection": "orthographic", "eye": [0, 0, 9], "view_height": 2},
               lights=[{"type": "directional", "direction": [-value for value in light],
                        "intensity": 2.5, "shadow": False}],
               objects=[{"mesh": mesh, "material": {"model": "lambert", "diffuse": 0.8, **paint}}])
    bench.shell(f"objrender scene.json --size {side}x{side} -b black --aov normal=truth.pfm -f pfm "
                f"| imgconvert -c gray -d 16 -o {name}")
    cv2.imwrite("mask.pgm", np.isfinite(floats("truth.pfm")[..., 0]) * np.uint8(255))


def normal_error() -> float:
    truth = floats("truth.pfm")
    return mean_angle(floats("out_normals.pfm"), truth, np.isfinite(truth[..., 0]))


@row("imgsfs photometric, 6 lights, 0.06 MP")
def photometric(bench: Bench, scale: int) -> Trial:
    lights = np.array([[0.6 * np.cos(turn), 0.6 * np.sin(turn), 0.8] for turn in range(6)])
    pictures = [Path(f"lamp{i}.pgm") for i in range(6)]
    np.savetxt("lights.txt", lights, "%.6f")
    for light, picture in zip(lights.tolist(), pictures):
        photograph_cow(bench, scale, light, picture.name)
    return Trial(f"imgsfs {' '.join(map(str, pictures))} --mask mask.pgm --lights lights.txt "
                 "--normals out_normals.pfm -o out.pfm",
                 {"NumPy and SciPy": partial(solve_photometric, pictures, lights)}, normal_error)


@row("imgsfs shading, 0.06 MP")
def shading(bench: Bench, scale: int) -> Trial:
    photograph_cow(bench, scale, [0.4, 0.3, 0.87], "lit.pgm")
    return Trial("imgsfs lit.pgm --mask mask.pgm -o out.pfm")


@row("imgsirfs, 0.06 MP")
def intrinsic(bench: Bench, scale: int) -> Trial:
    photograph_cow(bench, scale, [0.3, 0.4, 0.87], "lit.pgm",
                   texture=f"{bench.data}/models/spot/spot.png")
    return Trial("imgsirfs lit.pgm --mask mask.pgm --normals out_normals.pfm --shading out_s.pfm "
                 "-o out.pfm", {"Retinex and inflation in SciPy": partial(
                     shape_baselines.split_and_inflate, "lit.pgm", "mask.pgm")}, normal_error)


@row("imgsft, 0.3 MP")
def slant(bench: Bench, scale: int) -> Trial:
    bench.shell("imgcalc --size 509x509 random | imgsmooth --sigma 1.5 | imgtone --normalize "
                "-o grain.pgm")
    floor = {"shape": "plane", "rotate": [53, 0, 0], "scale": 3,
             "material": {"model": "unlit", "texture": {"image": "grain.pgm",
                                                        "filter": "anisotropic"}}}
    save_scene(camera={"eye": [0, 0, 4], "fov": 40},
               objects=[{"rotate": [0, 0, 70], "children": [floor]}])
    bench.shell("objrender scene.json --size {}x{} ".format(*scaled(FRAME, scale))
                + "--aov normal=truth.pfm | imgconvert -c gray -o slanted.pgm")
    return Trial("imgsft slanted.pgm --normals out_normals.pfm -o out.tsv",
                 {"local spectra in SciPy": partial(shape_baselines.slant, "slanted.pgm", 40)},
                 normal_error)


@row("imgdefocus, 5 frames of 0.3 MP")
def focal_stack(bench: Bench, scale: int) -> Trial:
    sharp = read(color(FRAME, bench, scale))
    blurs = [sharp, *(cv2.GaussianBlur(sharp, (0, 0), 0.9 * step) for step in range(1, 5))]
    bands = np.linspace(0, sharp.shape[1], 6).astype(int)
    names = [f"focus{i}.ppm" for i in range(5)]
    for i, name in enumerate(names):
        cv2.imwrite(name, np.hstack([blurs[abs(i - j)][:, bands[j]:bands[j + 1]]
                                     for j in range(5)]))
    return Trial(f"imgdefocus {' '.join(names)} --sharp out.ppm -o out.pfm",
                 {"OpenCV": partial(stack_by_sharpness, names)},
                 lambda: rms(read("out.ppm") - sharp.astype(np.float32)))
