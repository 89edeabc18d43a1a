"""raytrace beside POV-Ray and Tachyon, and at equal error beside Blender Cycles and Mitsuba 3."""

import importlib.util
import json
import math
import sys
from pathlib import Path
from typing import Any

import numpy as np

from harness import Array, Bench, case
from mesh_cases import Mesh, bunny

EYE, TARGET, LAMP, FOV = [0.0, 0.16, 0.42], [-0.02, 0.1, 0.0], [0.5, 0.8, 0.6], 30


def write_whitted_scenes(mesh: Mesh) -> None:
    """A bunny that reflects 40%, on a plane, under one point light, with 5 levels of rays."""
    floor, normals = mesh.vertices[:, 1].min(), mesh.normals()
    rise = math.tan(math.radians(FOV / 2))
    normals[np.linalg.norm(normals, axis=1) < 0.5] = [0, 1, 0]
    mesh.save_obj("bunny.obj")
    Path("whitted.json").write_text(json.dumps({
        "camera": {"eye": EYE, "target": TARGET, "fov": FOV},
        "lights": [{"position": LAMP, "intensity": math.pi, "attenuation": [1, 0, 0]},
                   {"type": "ambient", "intensity": 0.1}],
        "objects": [{"mesh": "bunny.obj", "material": {"diffuse": 0.5, "specular": 0.5,
                                                       "shininess": 50, "reflect": 0.4}},
                    {"shape": "plane", "translate": [0, floor, 0],
                     "material": {"diffuse": 0.7}}]}))

    def angled(rows: Array) -> str:
        return f"{len(rows)}," + ",".join("<%g,%g,%g>" % tuple(row) for row in rows)

    eye, target, lamp = (angled([point])[2:] for point in (EYE, TARGET, LAMP))
    Path("whitted.pov").write_text(f"""#version 3.7;
        global_settings {{ assumed_gamma 1 max_trace_level 5 }}
        camera {{ location {eye} right -x*{2 * rise * 16 / 9} up y*{2 * rise} look_at {target} }}
        light_source {{ {lamp} rgb 1 }}
        plane {{ y, {floor} pigment {{ rgb 1 }} finish {{ ambient 0.07 diffuse 0.7 }} }}
        mesh2 {{ vertex_vectors {{ {angled(mesh.vertices)} }} normal_vectors {{ {angled(normals)} }}
            face_indices {{ {angled(mesh.triangles)} }} pigment {{ rgb 1 }}
            finish {{ ambient 0.05 diffuse 0.5 specular 0.5 roughness 0.02 reflection 0.4 }} }}""")

    def spaced(rows: Array, form: str = "%g") -> str:
        return "\n".join(" ".join(form % value for value in row) for row in rows)

    mirror = [1, 1, -1]  # Tachyon's world is left-handed
    ahead = (np.array(TARGET) - EYE) * mirror
    Path("whitted.dat").write_text(f"""BEGIN_SCENE RESOLUTION 1920 1080
        CAMERA ZOOM {0.5 / rise} ASPECTRATIO 1 ANTIALIASING 0 RAYDEPTH 5
            CENTER {spaced([np.multiply(EYE, mirror)])} VIEWDIR {spaced([ahead])} UPDIR 0 1 0
        END_CAMERA
        LIGHT CENTER {spaced([np.multiply(LAMP, mirror)])} RAD 0 COLOR 1 1 1
        PLANE CENTER 0 {floor} 0 NORMAL 0 1 0
            TEXTURE AMBIENT 0.07 DIFFUSE 0.7 SPECULAR 0 OPACITY 1 COLOR 1 1 1 TEXFUNC 0
        VERTEXARRAY NUMVERTS {len(normals)} COORDS {spaced(mesh.vertices * mirror)}
            NORMALS {spaced(normals * mirror)}
            TEXTURE AMBIENT 0.05 DIFFUSE 0.5 SPECULAR 0.4 OPACITY 1
                PHONG PLASTIC 0.5 PHONG_SIZE 50 COLOR 1 1 1 TEXFUNC 0
            TRIMESH {len(mesh.triangles)} {spaced(mesh.triangles[:, ::-1], "%d")}
        END_VERTEXARRAY
        END_SCENE
        """)


@case
def whitted(bench: Bench) -> None:
    write_whitted_scenes(bunny(bench))
    ours = "raytrace whitted.json -m whitted -s 1920x1080 --samples 1 --bounces 5 -o out.ppm"
    work = "reflective bunny on a plane, 1080p, 1 sample"
    bench.race_table()
    bench.race(work, ours, {"POV-Ray": "povray whitted.pov +W1920 +H1080 -A -D +FP +Oout.ppm "
                                       "2>/dev/null"}, 5)
    bench.race(work, ours, {"Tachyon": "tachyon whitted.dat -format PPM -o out.ppm >/dev/null"}, 2)


def split_by_material(path: Path, grey: float = 0) -> list[dict[str, Any]]:
    """An OBJ of bare triangles for each material, which all three read alike, or one in grey."""
    materials: dict[str, dict[str, Any]] = {}
    for key, *words in filter(None, map(str.split, path.with_suffix(".mtl").open())):
        if key == "newmtl":
            material = materials[words[0]] = {"diffuse": [grey] * 3, "emission": [0, 0, 0]}
        elif key in ("Kd", "Ke") and not grey:
            material["diffuse" if key == "Kd" else "emission"] = [float(w) for w in words[:3]]
    vertices: list[list[float]] = []
    faces: dict[str, list[list[int]]] = {}
    name = next(iter(materials))
    for key, *words in filter(None, map(str.split, path.open())):
        if key == "v":
            vertices.append([float(word) for word in words])
        elif key == "usemtl" and not grey:
            name = words[0]
        elif key == "f":
            numbers = [int(word.split("/")[0]) for word in words]
            ring = [number - 1 if number > 0 else number + len(vertices) for number in numbers]
            faces.setdefault(name, []).extend([ring[0], *pair] for pair in zip(ring[1:], ring[2:]))
    for name, triangles in faces.items():
        Mesh(np.array(vertices), np.array(triangles)).save_obj(f"{name}.obj")
    return [{"mesh": f"{name}.obj", **materials[name]} for name in faces]


def path_command(job: dict[str, Any], samples: int) -> str:
    outside: dict[str, Any] = ({"environment": [job["sky"]] * 3} if job["sky"] else
                               {"render": {"background": "black"}})
    Path("scene.json").write_text(json.dumps({
        "camera": {key: job[key] for key in ("eye", "target", "fov", "width", "height")},
        **outside,
        "objects": [{"mesh": part["mesh"],
                     "material": {"model": "lambert", "shading": "flat",
                                  "diffuse": part["diffuse"], "emission": part["emission"]}}
                    for part in job["parts"]]}))
    return f"raytrace scene.json --bounces {job['bounces']} --samples {samples} -o out.npy"


def converged_strips(bench: Bench, job: dict[str, Any]) -> Array:
    """16 times the peers' samples in three strips across the picture, and NaN between them."""
    reference = np.full((job["height"], job["width"], 3), np.nan)
    for share in 1 / 6, 1 / 2, 5 / 6:
        top = int(share * job["height"]) // 16 * 16
        bench.shell(f"{path_command(job, 16 * job['samples'])} --seed 9 "
                    f"--region {job['width']}x16+0+{top}")
        reference[top:top + 16] = np.load("out.npy")
    return reference


def relative_error(picture: Array, reference: Array) -> float:
    return float(np.sqrt(np.nanmean((picture - reference) ** 2 / (reference ** 2 + 0.01))))


def race_at_equal_error(bench: Bench, title: str, job: dict[str, Any]) -> None:
    Path("job.json").write_text(json.dumps(job))
    reference = converged_strips(bench, job)
    bench.table("Work", "Ours, ms", "Samples, ours / peer", "Peer, ms", "Ratio", "Target",
                "Relative RMS error, ours / peer", "Mean radiance, ours over peer")
    for peer, module in ("Cycles", "bpy"), ("Mitsuba", "mitsuba"):
        if not importlib.util.find_spec(module):
            print(f"{peer} is left out: pip install --no-deps {module}", file=sys.stderr)
            continue
        script = Path(__file__).with_name("trace_peers.py")
        printed = bench.shell(f"{sys.executable} {script} {peer.lower()} job.json 2>peer.log")
        seconds, theirs = float(printed.split("\nseconds")[1].split()[0]), np.load("peer.npy")
        goal, samples = relative_error(theirs, reference), job["samples"] // 4
        while True:
            timing = bench.once(path_command(job, samples))
            ours = np.load("out.npy")
            error = relative_error(ours, reference)
            if error <= goal:
                break
            samples = math.ceil(samples * (error / goal) ** 1.5)
        bench.report(title, f"{1000 * timing.seconds:.0f}", f"{samples} / {job['samples']}",
                     f"{peer} {1000 * seconds:.0f}", f"{seconds / timing.seconds:.2f}x", "2x",
                     f"{error:.3g} / {goal:.3g}", f"{ours.mean() / theirs.mean():.4f}")


def sponza_job(bench: Bench) -> dict[str, Any]:
    return {"eye": [-12, 3, 0], "target": [0, 3, 0], "fov": 60, "width": 640, "height": 360,
            "samples": 32, "bounces": 5, "sky": 1,
            "parts": split_by_material(bench.data / "models/sponza/sponza.obj", grey=0.7)}


def cornell_job(bench: Bench) -> dict[str, Any]:
    return {"eye": [0, 1, 3.9], "target": [0, 1, 0], "fov": 38, "width": 320, "height": 320,
            "samples": 64, "bounces": 5, "sky": 0,
            "parts": split_by_material(bench.data / "models/cornell-box/cornell-box.obj")}


@case
def sponza_paths(bench: Bench) -> None:
    race_at_equal_error(bench, "grey Sponza, 640x360, 5 bounces", sponza_job(bench))


@case
def cornell_paths(bench: Bench) -> None:
    race_at_equal_error(bench, "Cornell box, 320x320, 5 bounces", cornell_job(bench))
