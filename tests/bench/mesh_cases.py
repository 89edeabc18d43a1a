"""objrender beside Mesa's llvmpipe through EGL, and objstat beside Assimp."""

import ctypes
import ctypes.util
import json
import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from harness import Array, Bench, case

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


def render_with_llvmpipe(mesh: Mesh, normals: Array, cameras: str, samples: int) -> None:
    """From arrays in memory to a PPM stream, context and shaders included."""
    views = [json.loads(line) for line in Path(cameras).read_text().splitlines()]
    width, height = size = views[0]["width"], views[0]["height"]
    headless: dict[str, Any] = {"standalone": True, "backend": "egl"}
    gl = moderngl.create_context(**headless)
    program = gl.program(vertex_shader=VERTEX_SHADER, fragment_shader=FRAGMENT_SHADER)
    buffers = [(gl.buffer(values.astype("f4")), "3f", name)
               for values, name in ((mesh.vertices, "position"), (normals, "normal"))]
    shape = gl.vertex_array(program, buffers, gl.buffer(mesh.triangles.astype("u4")))
    many = samples if samples > 1 else 0
    target = gl.framebuffer(gl.renderbuffer(size, samples=many),
                            gl.depth_renderbuffer(size, samples=many))
    resolved = gl.framebuffer(gl.renderbuffer(size)) if many else target
    target.use()
    gl.enable(gl.DEPTH_TEST)
    with open("out.ppm", "wb") as out:
        for view in views:
            k, r, t = (np.array(view[key]) for key in "KRt")
            x, y, z = k @ np.column_stack([r, t])
            to_clip = [(2 * x + z) / width - z, (2 * y + z) / height - z, z - [0, 0, 0, 0.02], z]
            for name, value in (("to_clip", np.transpose(to_clip)), ("eye", -t @ r),
                                ("key", [-0.54, -0.59, -0.59] @ r), ("fill", [0.8, 0.1, -0.6] @ r)):
                getattr(program[name], "write")(np.asarray(value, "f4").tobytes())
            target.clear(0.16, 0.17, 0.2)
            shape.render()
            if many:
                gl.copy_framebuffer(resolved, target)
            out.write(b"P6\n%d %d\n255\n" % size)
            out.write(resolved.read(components=3))
    gl.release()


def read_with_assimp(name: str) -> None:
    assimp = ctypes.CDLL(ctypes.util.find_library("assimp"))
    assimp.aiImportFile.restype = ctypes.c_void_p
    assimp.aiReleaseImport(ctypes.c_void_p(assimp.aiImportFile(name.encode(), 0)))


@case
def meshes(bench: Bench) -> None:
    os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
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
