"""objrender beside Mesa's llvmpipe through EGL, and objstat beside Assimp."""

import ctypes
import ctypes.util
import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Callable

import moderngl
import numpy as np

from harness import Array, Bench, case, read

VERTEX_SHADER = """#version 330
uniform mat4 to_clip;
in vec3 position, normal;
out vec3 at, facing;
void main() { at = position; facing = normal; gl_Position = to_clip * vec4(position, 1); }
"""
FRAGMENT_SHADER = """#version 330
uniform vec3 eye, key, fill;
in vec3 at, facing;
out vec3 color;
float lit(vec3 n, vec3 v, vec3 l) {
    return max(dot(n, l), 0) * (0.7 + 0.15 * pow(max(dot(n, normalize(l + v)), 0), 40));
}
void main() {
    vec3 n = normalize(facing), v = normalize(eye - at);
    color = vec3(pow(0.09 + 0.74 * lit(n, v, key) + 0.2 * lit(n, v, fill), 1 / 2.2));
}
"""
SUN = np.array([0.3, -0.95, 0.1]) / np.linalg.norm([0.3, -0.95, 0.1])
SUN_SHADER = """#version 330
uniform mat4 to_map;
in vec3 position;
void main() { gl_Position = to_map * vec4(position, 1); }
"""
TEXTURED_VERTEX_SHADER = """#version 330
uniform mat4 to_clip, to_map;
in vec3 position, normal;
in vec2 uv;
out vec3 facing, in_map;
out vec2 place;
void main() {
    facing = normal;
    place = uv;
    in_map = (to_map * vec4(position + 0.04 * normal, 1)).xyz / 2 + 0.5;
    gl_Position = to_clip * vec4(position, 1);
}
"""
# Four weighted bilinear comparisons make the same box of 3x3 texels as objrender's filter.
TEXTURED_FRAGMENT_SHADER = """#version 330
uniform sampler2D paint;
uniform sampler2DShadow depths;
uniform vec3 sun, diffuse;
in vec3 facing, in_map;
in vec2 place;
out vec3 color;
float lit() {
    vec2 at = in_map.xy * 2048 - 0.5, f = fract(at), w = (2 - f) / 3;
    vec2 low = (floor(at) - 0.5 + 1 / (2 - f)) / 2048;
    vec2 high = (floor(at) + 1.5 + f / (1 + f)) / 2048;
    float z = in_map.z - 0.001;
    return mix(mix(texture(depths, vec3(high, z)), texture(depths, vec3(low.x, high.y, z)), w.x),
               mix(texture(depths, vec3(high.x, low.y, z)), texture(depths, vec3(low, z)), w.x),
               w.y);
}
void main() {
    float direct = max(-dot(normalize(facing), sun), 0) * (%d == 1 ? lit() : 1);
    color = texture(paint, place).rgb * pow(diffuse * (0.3 + direct), vec3(1 / 2.2));
}
"""
SCENES = Path(__file__).parents[2] / "docs/scenes/raster"
TECHNIQUES = """still-life
still-life --shading gouraud
still-life --draw wireframe
still-life --draw lines
still-life --cull back
still-life --supersample
still-life --pattern stochastic
still-life --filter mitchell
still-life --dither
still-life --visibility w-buffer
still-life --visibility bsp
fog
checker
checker --texture-filter anisotropic
projectors
tests
stencil
blending
shadows --shadows none
shadows --shadows map
shadows --shadow-warp
shadows --shadows z-fail
shadows --shadows z-pass
shadows --shadows planar
normal-map
relief-map
light-map
impostors
relief-impostors
transparency --transparency peel
transparency --transparency bsp
transparency --transparency sorted
transparency --transparency convex
transparency --transparency stipple
mirrors
reflection-maps"""


@dataclass
class Mesh:
    vertices: Array
    triangles: Array

    def subdivided(self) -> "Mesh":
        edges = np.sort(self.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
        unique, number = np.unique(edges, axis=0, return_inverse=True)
        corners = np.hstack([self.triangles, number.reshape(-1, 3) + len(self.vertices)])
        return Mesh(np.vstack([self.vertices, self.vertices[unique].mean(axis=1)]),
                    corners[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3))

    def normals(self) -> Array:
        a, b, c = self.vertices[self.triangles].transpose(1, 0, 2)
        sums = np.zeros_like(self.vertices)
        np.add.at(sums, self.triangles, np.cross(b - a, c - a)[:, None])
        return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-30)

    def save_obj(self, name: str) -> None:
        with open(name, "w") as file:
            np.savetxt(file, self.vertices, fmt="v %.6f %.6f %.6f")
            np.savetxt(file, self.triangles + 1, fmt="f %d %d %d")


def bunny(bench: Bench) -> Mesh:
    lines = (bench.data / "models/bunny/bunny.ply").read_text().splitlines()
    count = next(int(line.split()[2]) for line in lines if line.startswith("element vertex"))
    body = lines[lines.index("end_header") + 1:]
    return Mesh(np.loadtxt(body[:count], usecols=(0, 1, 2)),
                np.loadtxt(body[count:], usecols=(1, 2, 3), dtype=np.int64))


def open_llvmpipe() -> Any:
    os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
    headless: dict[str, Any] = {"standalone": True, "backend": "egl"}
    gl = moderngl.create_context(**headless)
    gl.enable(gl.DEPTH_TEST)
    return gl


def set_uniforms(program: Any, **values: Any) -> None:
    for name, value in values.items():
        if name in program:
            program[name].write(np.asarray(value, "f4").tobytes())


def write_frames(gl: Any, program: Any, draw: Callable[[], None], cameras: str,
                 samples: int) -> None:
    views = [json.loads(line) for line in Path(cameras).read_text().splitlines()]
    width, height = size = views[0]["width"], views[0]["height"]
    many = samples if samples > 1 else 0
    target = gl.framebuffer(gl.renderbuffer(size, samples=many),
                            gl.depth_renderbuffer(size, samples=many))
    resolved = gl.framebuffer(gl.renderbuffer(size)) if many else target
    target.use()
    with open("out.ppm", "wb") as out:
        for view in views:
            k, r, t = (np.array(view[key]) for key in "KRt")
            x, y, z = k @ np.column_stack([r, t])
            to_clip = [(2 * x + z) / width - z, (2 * y + z) / height - z, z - [0, 0, 0, 0.02], z]
            set_uniforms(program, to_clip=np.transpose(to_clip), eye=-t @ r,
                         key=[-0.54, -0.59, -0.59] @ r, fill=[0.8, 0.1, -0.6] @ r)
            target.clear(0.16, 0.17, 0.2)
            draw()
            if many:
                gl.copy_framebuffer(resolved, target)
            out.write(b"P6\n%d %d\n255\n" % size)
            out.write(resolved.read(components=3))
    gl.release()


def render_with_llvmpipe(mesh: Mesh, normals: Array, cameras: str, samples: int) -> None:
    """From arrays in memory to a PPM stream, context and shaders included."""
    gl = open_llvmpipe()
    program = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    buffers = [(gl.buffer(values.astype("f4")), "3f", name)
               for values, name in ((mesh.vertices, "position"), (normals, "normal"))]
    shape = gl.vertex_array(program, buffers, gl.buffer(mesh.triangles.astype("u4")))
    write_frames(gl, program, shape.render, cameras, samples)


@dataclass
class Part:
    """The faces of one material; a vertex is a position, a normal and (u, v)."""

    vertices: Array
    triangles: Array
    color: list[float]
    texture: Path | None


def read_parts(path: Path) -> list[Part]:
    """From an OBJ of triangles that have all three attributes."""
    rows: dict[str, list[list[str]]] = {"v": [], "vn": [], "vt": []}
    faces: dict[str, list[list[str]]] = {}
    materials: dict[str, dict[str, list[str]]] = {}
    for key, *words in filter(None, map(str.split, path.read_text().splitlines())):
        if key in rows:
            rows[key].append(words)
        elif key == "usemtl":
            corners = faces.setdefault(words[0], [])
        elif key == "f":
            corners.extend(word.split("/") for word in words)
        elif key == "mtllib":
            library = path.parent / words[0]
    for key, *words in filter(None, map(str.split, library.read_text().splitlines())):
        if key == "newmtl":
            material = materials.setdefault(words[0], {})
        elif materials:
            material[key] = words
    v, vt, vn = (np.array(rows[key], "f4") for key in ("v", "vt", "vn"))
    parts = []
    for name, corners in faces.items():
        indices = np.array([[int(i or 1) - 1 for i in corner] for corner in corners])
        unique, number = np.unique(indices, axis=0, return_inverse=True)
        image = materials[name].get("map_Kd")
        parts.append(Part(np.hstack([v[unique[:, 0]], vn[unique[:, 2]], vt[unique[:, 1]]]),
                          number.astype("u4"), [float(c) for c in materials[name]["Kd"]],
                          library.parent / image[-1] if image else None))
    return parts


def draw_shadow_map(gl: Any, parts: list[Part], buffers: list[tuple[Any, Any]]) -> Array:
    """Leaves it on texture unit 1, and returns its matrix."""
    across = np.cross(SUN, [1, 0, 0])
    axes = np.array([np.cross(across, SUN), across, SUN])
    seen = np.vstack([part.vertices[:, :3] for part in parts]) @ axes.T
    low, high = seen.min(axis=0), seen.max(axis=0)
    to_map = np.vstack([np.column_stack([2 * axes, -low - high]) / (high - low)[:, None] * 0.99,
                        [0, 0, 0, 1]])
    program = gl.program(vertex_shader=SUN_SHADER, fragment_shader="#version 330\nvoid main() {}")
    set_uniforms(program, to_map=to_map.T)
    depths = gl.depth_texture((2048, 2048))
    target = gl.framebuffer(depth_attachment=depths)
    target.use()
    target.clear()
    for vertices, triangles in buffers:
        gl.vertex_array(program, [(vertices, "3f 20x", "position")], triangles).render()
    depths.use(1)
    return to_map.T


def render_parts_with_llvmpipe(parts: list[Part], cameras: str, shadows: bool) -> None:
    gl = open_llvmpipe()
    program = gl.program(vertex_shader=TEXTURED_VERTEX_SHADER,
                         fragment_shader=TEXTURED_FRAGMENT_SHADER % shadows)
    buffers = [(gl.buffer(part.vertices), gl.buffer(part.triangles)) for part in parts]
    set_uniforms(program, sun=SUN)
    if shadows:
        set_uniforms(program, to_map=draw_shadow_map(gl, parts, buffers))
        program["depths"] = 1
    textures = {}
    for path in {part.texture for part in parts}:
        pixels = read(str(path)) if path else np.full((1, 1, 3), 255, np.uint8)
        textures[path] = gl.texture(pixels.shape[1::-1], 3, pixels[::-1, :, ::-1].tobytes())
        textures[path].build_mipmaps()
    shapes = [gl.vertex_array(program, [(vertices, "3f 3f 2f", "position", "normal", "uv")],
                              triangles) for vertices, triangles in buffers]

    def draw() -> None:
        for part, shape in zip(parts, shapes):
            set_uniforms(program, diffuse=part.color)
            textures[part.texture].use(0)
            shape.render()

    write_frames(gl, program, draw, cameras, 4)


def read_with_assimp(name: str) -> None:
    assimp = ctypes.CDLL(ctypes.util.find_library("assimp"))
    assimp.aiImportFile.restype = ctypes.c_void_p
    assimp.aiReleaseImport(ctypes.c_void_p(assimp.aiImportFile(name.encode(), 0)))


@case
def meshes(bench: Bench) -> None:
    coarse = bunny(bench)
    fine = coarse.subdivided().subdivided()
    coarse.save_obj("bunny.obj")
    fine.save_obj("fine.obj")
    bench.shell("for turn in {0..348..12}; do objrender bunny.obj -s 1920x1080 --view $turn,20 "
                "--save-camera - -o /dev/null; done >orbit.json")
    bench.shell("objrender bunny.obj -s 512x512 --save-camera thumbnail.json -o /dev/null")
    bench.race_table()
    for title, name, mesh in ("bunny", "bunny.obj", coarse), ("1.1 M triangles", "fine.obj", fine):
        bench.race(f"30 frames at 1080p, {title}",
                   f"objrender {name} --camera orbit.json --samples 1 -o out.ppm",
                   {"llvmpipe": partial(render_with_llvmpipe, mesh, mesh.normals(),
                                        "orbit.json", 1)}, 3)
    bench.race("512x512 thumbnail, 4 samples", "objrender bunny.obj -s 512x512 -o out.ppm",
               {"llvmpipe": partial(render_with_llvmpipe, coarse, coarse.normals(),
                                    "thumbnail.json", 4)}, 3)
    bench.race("read an OBJ of 1.1 M triangles", "objstat fine.obj -o out.tsv",
               {"Assimp": partial(read_with_assimp, "fine.obj")}, 5)


def write_sponza(bench: Bench, frames: int) -> None:
    """A walk along the nave, under the sun."""
    walk = [{"frame": 0, "eye": [-12, 3, 0], "target": [0, 4, 0]},
            {"frame": frames - 1, "eye": [-6, 3, 0.5], "target": [6, 4, 2]}]
    Path("sponza.json").write_text(json.dumps({
        "camera": {"width": 1920, "height": 1080, "fov": 60, "keyframes": walk},
        "lights": [{"type": "directional", "direction": SUN.tolist(), "intensity": np.pi},
                   {"type": "ambient", "intensity": 0.3}],
        "objects": [{"mesh": str(bench.data / "models/sponza/sponza.obj")}]}))


@case
def sponza(bench: Bench) -> None:
    write_sponza(bench, 6)
    bench.shell("objrender sponza.json --region 1x1+0+0 --save-camera walk.json -o /dev/null")
    bench.shell(f"objxform --normals crease {bench.data}/models/sponza/sponza.obj -o normals.obj")
    parts = read_parts(Path("normals.obj"))
    bench.race_table()
    for title, shadows in ("trilinear", False), ("trilinear, filtered shadow map", True):
        bench.race(f"Sponza, 6 frames at 1080p, 4 samples, {title}",
                   f"objrender sponza.json --shadows {'map' if shadows else 'none'} -o out.ppm",
                   {"llvmpipe": partial(render_parts_with_llvmpipe, parts, "walk.json", shadows)},
                   2)


def time_alone(bench: Bench, work: str, command: str) -> None:
    bench.report(work, f"{1000 * bench.medians([command], 3)[0].seconds:.1f}",
                 f"{bench.peak_megabytes(command):.0f}")


@case
def raster_costs(bench: Bench) -> None:
    write_sponza(bench, 6)
    bench.shell("objgen torus --segments 3200 -o large.ply")
    count = int(bench.shell("objstat large.ply | cut -f 3 | tail -1"))
    bench.table("Work", "Ours, ms", "MB")
    time_alone(bench, "Sponza, 6 frames at 1080p", "objrender sponza.json -o out.ppm")
    time_alone(bench, "the same, with depth, ids and flow",
               "objrender sponza.json -o out.ppm --aov depth=out.npy --aov id=out.pgm "
               "--aov flow=out.flo")
    time_alone(bench, f"{count / 1e6:.1f} M triangles at 1080p",
               "objrender large.ply -s 1920x1080 -o out.ppm")


@case
def raster_techniques(bench: Bench) -> None:
    bench.table("Scene and options, at 1280x720", "Ours, ms", "MB")
    for line in TECHNIQUES.splitlines():
        name, _, options = line.partition(" ")
        time_alone(bench, line, f"objrender -s 1280x720 {SCENES / name}.json {options} -o out.ppm")
