"""The survey's rows for meshes, points and rendering."""

from functools import partial
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np

from cloud_cases import clean, compare, make_cloud, mesh_with_open3d, thin
from harness import Array, Bench, read
from mesh_cases import Mesh, read_with_assimp, render_with_llvmpipe
from meshtool_cases import GYROID, gyroid_error, gyroid_with_skimage
from pictures import made
from scene_cases import SHARPEN, cube_with_opencv, shade_with_moderngl, software_device
from shading_cases import save_scene
from survey import Trial, filter_row, row
from survey_inputs import FRAME, THUMBNAIL, cached, clip, cow, mosaic, scaled, torus
from trace_cases import write_whitted_scenes

torus_obj = partial(torus, suffix="obj")

filter_row("objconvert OBJ to PLY, 50,000 triangles", torus_obj, "objconvert -q {} -o out.ply",
           ("Assimp", "assimp export {} out.ply -fplyb >log"))
filter_row("objconvert PLY to OBJ, 50,000 triangles", torus, "objconvert -q {} -o out.obj",
           ("Assimp", "assimp export {} out.obj -fobj >log"))
filter_row("objxform rotation, 50,000 triangles", torus, "objxform --rotate x,30 {} -o out.ply",
           ("Assimp", "assimp export {} out.ply -fplyb -rx=30 -ptv >log"))
filter_row("objxform weld, orient and subdivide, 50,000 triangles", torus,
           "objxform --weld 1e-5 --orient --subdivide 1 --normals crease {} -o out.ply")
filter_row("objxform atlas, 50,000 triangles", torus, "objxform --uv atlas {} -o out.ply")
filter_row("raytrace path, 50,000 triangles", torus,
           "raytrace -s 301x199 --samples 4 {} -o out.ppm")


def arrays(name: str) -> Mesh:
    mesh = import_module("open3d").io.read_triangle_mesh(name)
    return Mesh(np.array(mesh.vertices), np.array(mesh.triangles))


@row("objstat, OBJ of 50,000 triangles")
def measure(bench: Bench, scale: int) -> Trial:
    name = torus_obj(bench, scale)
    return Trial(f"objstat {name} -o out.tsv", {"Assimp": partial(read_with_assimp, name)})


@row("objgen implicit, 117 cells a side")
def implicit(bench: Bench, scale: int) -> Trial:
    cells = round(117 * scale ** (1 / 3))
    return Trial(f"objgen implicit -n {cells} --open '{GYROID}' -o out.ply",
                 {"scikit-image": partial(gyroid_with_skimage, cells)}, gyroid_error)


@row("objcompare, 50,000 triangles and 30,000 samples")
def distances(bench: Bench, scale: int) -> Trial:
    import_module("open3d")
    bench.shell(f"cp {torus(bench, scale)} truth.ply && objxform -r y,1 truth.ply -o mesh.ply")
    return Trial(f"objcompare --samples {30000 * scale} truth.ply mesh.ply -o out.tsv",
                 {"Open3D": partial(compare, 30000 * scale)})


def scan(count: int, bench: Bench, scale: int) -> str:
    """Noisy points of the cow."""
    import_module("open3d")
    make_cloud(bench, "noisy.ply", count * scale, 0.6 / (count * scale) ** 0.5, cow(bench))
    return "noisy.ply"


@row("cloudfilter --outliers, 40,000 points")
def outliers(bench: Bench, scale: int) -> Trial:
    return Trial(f"cloudfilter --outliers {scan(40000, bench, scale)} -o out.ply",
                 {"Open3D": clean})


@row("cloudfilter --thin, 100,000 points")
def thinning(bench: Bench, scale: int) -> Trial:
    cell = 0.02 / scale ** 0.5
    return Trial(f"cloudfilter --thin {cell} {scan(100000, bench, scale)} -o out.ply",
                 {"Open3D": partial(thin, cell)})


@row("cloudfilter --register, 20,000 points")
def register(bench: Bench, scale: int) -> Trial:
    bench.shell(f"objxform --rotate y,70 -t 1,0,0 {scan(20000, bench, scale)} -o moved.ply")
    return Trial("cloudfilter -q --register noisy.ply moved.ply -o out.ply")


@row("cloudmesh poisson, 7,000 points")
def surface(bench: Bench, scale: int) -> Trial:
    return Trial(f"cloudmesh {scan(7000, bench, scale)} -o out.ply",
                 {"Open3D": partial(mesh_with_open3d, 6 if scale == 1 else 7)},
                 lambda: float(bench.shell("objcompare --samples 900 cow.ply out.ply").split()[11]))


for method in "rbf", "delaunay":
    filter_row(f"cloudmesh {method}, 7,000 points", partial(scan, 7000),
               f"cloudmesh -m {method} {{}} -o out.ply")


def raster(command: str, bench: Bench, scale: int) -> Trial:
    """Both the triangles and the pixels grow."""
    name, (width, height) = torus(bench, scale), scaled(FRAME, scale)
    mesh = arrays(name)
    bench.shell(f"campath --orbit 3 --size {width}x{height} {name} -o orbit.json")
    return Trial(f"{command} -c orbit.json {name} -o out.ppm", {"moderngl on llvmpipe": partial(
        render_with_llvmpipe, mesh, mesh.normals(), "orbit.json", 4)})


row("objrender, 3 frames of 0.3 MP, 50,000 triangles")(partial(raster, "objrender"))
row("glrender, 3 frames of 0.3 MP, 50,000 triangles")(
    lambda bench, scale: raster(f"glrender --device {software_device(bench)}", bench, scale))


@row("imgshader sharpening, 12 frames")
def shader(bench: Bench, scale: int) -> Trial:
    Path("sharpen.frag").write_text(SHARPEN)
    video = clip(12, bench, scale)
    return Trial(f"imgshader --device {software_device(bench)} sharpen.frag {video} -o out.ppm",
                 {"moderngl": partial(shade_with_moderngl, video, 12 * scale, FRAME)})


@row("raytrace whitted, 0.3 MP")
def whitted(bench: Bench, scale: int) -> Trial:
    mesh, (width, height) = arrays(cow(bench)), scaled((731, 411), scale)
    write_whitted_scenes(Mesh(mesh.vertices[:, [2, 1, 0]] * [-0.1, 0.1, 0.1] + [0, 0.09, 0],
                              mesh.triangles))
    return Trial(f"raytrace whitted.json -m whitted -s {width}x{height} --samples 1 --bounces 5 "
                 "-o out.ppm", {"Tachyon": f"tachyon whitted.dat -res {width} {height} "
                                           "-format PPM -o out.ppm >/dev/null"})


@row("raytrace path, 0.06 MP")
def paths(bench: Bench, scale: int) -> Trial:
    return Trial("raytrace -s {}x{} --samples 4 ".format(*scaled(THUMBNAIL, scale))
                 + f"{bench.data}/models/cornell-spheres/cornell-spheres.obj -o out.ppm")


@row("radiosity of a ring in a room, drawn at 0.02 MP")
def diffuse_light(bench: Bench, scale: int) -> Trial:
    """Patches and pixels both grow. The error is taken on a small copy, which hides noise."""
    def small(name: str) -> Array:
        return cv2.resize(np.minimum(read(name), 1), (47, 47), interpolation=cv2.INTER_AREA)

    save_scene(lights=[],
               objects=[{"mesh": f"{bench.data}/models/cornell-box/cornell-box.obj"},
                        {"shape": "torus", "segments": 12, "scale": 0.25, "translate": [0, 1, 0.4],
                         "material": {"model": "lambert", "diffuse": [0.3, 0.4, 0.8]}}])
    side, patch = round(141 * scale ** 0.5), 0.4 / scale ** 0.5
    bench.shell("campath --eye 0,1,3.4 --target 0,1,0 --fov 42 --size 47x47 -o view.json")
    trace = "raytrace scene.json -c view.json --filter box --bounces 30"
    truth = small(made(bench, f"{trace} --samples 256", "room.pfm"))
    return Trial(f"radiosity scene.json --patch-size {patch} --min-size {patch / 8} | "
                 f"objrender -c view.json --filter box -s {side}x{side} -o out.pfm",
                 {"raytrace": f"{trace} -s {side}x{side} --samples 64 -o out.pfm"},
                 lambda: float(np.mean(np.abs(small("out.pfm") - truth)) / np.mean(truth)))


@row("envmap latlong to a cube, 1 MP")
def environment(bench: Bench, scale: int) -> Trial:
    side = round(353 * scale ** 0.5)
    name = cached(f"around{side}.ppm", partial(mosaic, bench, (4 * side, 2 * side)))
    return Trial(f"envmap --stored --to cube {name} -o out.ppm",
                 {"OpenCV": partial(cube_with_opencv, name, side)})
