"""Ground truth, environment maps, and the OpenGL tools beside moderngl on the same driver."""

import os
from pathlib import Path
from typing import Any

import cv2
import moderngl
import numpy as np

from harness import Array, Bench, case, read
from mesh_cases import bunny, render_with_llvmpipe

SHARPEN = """void main() {
    vec2 d = 1 / vec2(textureSize(image, 0));
    color = 5 * texture(image, uv) - texture(image, uv + vec2(d.x, 0))
        - texture(image, uv - vec2(d.x, 0)) - texture(image, uv + vec2(0, d.y))
        - texture(image, uv - vec2(0, d.y));
}
"""
FULL_SCREEN = """#version 330
out vec2 uv;
void main() {
    uv = 2 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2 * uv - 1, 0, 1);
}
"""
# For each face of OpenGL's cube: outward, right and down.
FACES = np.array([[[1, 0, 0], [0, 0, -1], [0, -1, 0]], [[-1, 0, 0], [0, 0, 1], [0, -1, 0]],
                  [[0, 1, 0], [1, 0, 0], [0, 0, 1]], [[0, -1, 0], [1, 0, 0], [0, 0, -1]],
                  [[0, 0, 1], [1, 0, 0], [0, -1, 0]], [[0, 0, -1], [-1, 0, 0], [0, -1, 0]]], "f4")


@case
def ground_truth(bench: Bench) -> None:
    """The cost of depth, ids and flow, as a share of the picture's own."""
    Path("walk.json").write_text(
        f'{{"objects": [{{"mesh": "{bench.data / "models/sponza/sponza.obj"}"}}], "camera": '
        '{"width": 1920, "height": 1080, "fov": 60, "target": [0, 3, 0], "keyframes": '
        '[{"frame": 0, "eye": [-12, 3, 0]}, {"frame": 5, "eye": [-11, 3, 0.5]}]}}')
    picture = "objrender walk.json --frames 0:4 -o out.ppm"
    truth = " --aov depth=out-depth.npy --aov id=out-id.pgm --aov flow=out-flow.flo"
    plain, full = bench.medians([picture, picture + truth])
    bench.table("Work", "Picture, ms", "With depth, ids and flow, ms", "Extra", "Target")
    bench.report("objrender, Sponza, 5 frames at 1080p", f"{1000 * plain.seconds:.0f}",
                 f"{1000 * full.seconds:.0f}", f"{full.seconds / plain.seconds - 1:.0%}", "<100%")


def cube_with_opencv(source: str, side: int) -> None:
    latlong = read(source)
    height, width = latlong.shape[:2]
    steps = (np.arange(side, dtype="f4") + 0.5) * (2 / side) - 1
    x, y, z = (np.hstack([face[0, i] + steps * face[1, i] + steps[:, None] * face[2, i]
                          for face in FACES]) for i in range(3))
    across = (np.arctan2(x, -z) / (2 * np.pi) + 0.5) * width - 0.5
    down = np.clip(np.arctan2(np.sqrt(x * x + z * z), y) / np.pi * height - 0.5, 0, height - 1)
    cv2.imwrite("out.ppm",
                cv2.remap(latlong, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))


@case
def environment_maps(bench: Bench) -> None:
    faces = " ".join(f"{bench.data}/maps/lake/{name}.jpg" for name in "px nx py ny pz nz".split())
    bench.shell(f"envmap --from faces --size 4096x2048 {faces} -o lake.ppm")
    bench.race_table()
    bench.race("envmap --stored, 4096x2048 latlong to a cube",
               "envmap --stored --to cube lake.ppm -o out.ppm",
               {"ffmpeg": "ffmpeg -v error -i lake.ppm -vf v360=e:c6x1:w=6144:h=1024 out.ppm",
                "OpenCV": lambda: cube_with_opencv("lake.ppm", 1024)}, 2)


def shade_with_moderngl(path: str, frames: int, size: tuple[int, int]) -> None:
    headless: dict[str, Any] = {"standalone": True, "backend": "egl"}
    gl = moderngl.create_context(**headless)
    declared = "#version 330\nuniform sampler2D image; in vec2 uv; out vec4 color;\n"
    shape = gl.vertex_array(gl.program(FULL_SCREEN, declared + SHARPEN), [])
    texture = gl.texture(size, 3)
    texture.repeat_x = texture.repeat_y = False
    texture.use()
    target = gl.framebuffer(gl.renderbuffer(size))
    target.use()
    header = b"P6\n%d %d\n255\n" % size
    with open(path, "rb") as video, open("out.ppm", "wb") as out:
        for _ in range(frames):
            out.write(video.read(len(header)))
            texture.write(video.read(3 * size[0] * size[1]))
            shape.render(vertices=3)
            out.write(target.read(components=3))
    gl.release()


def software_device(bench: Bench) -> str:
    os.environ["LIBGL_ALWAYS_SOFTWARE"] = "1"
    rows = bench.shell("glrender --list-devices").splitlines()
    return next(row.split()[0] for row in rows if "\tsoftware\t" in row)


@case
def opengl(bench: Bench) -> None:
    """Both sides run on Mesa's software, which takes most of the time."""
    device = software_device(bench)
    mesh = bunny(bench)
    normals: Array = mesh.normals()
    mesh.save_obj("bunny.obj")
    bench.shell("campath --orbit 10 --size 1920x1080 bunny.obj >orbit.json")
    bench.shell("objrender --camera orbit.json bunny.obj >orbit.ppm")
    Path("sharpen.frag").write_text(SHARPEN)
    bench.race_table()
    bench.race("glrender, bunny, 10 frames at 1080p, 4 samples",
               f"glrender --device {device} --camera orbit.json bunny.obj -o out.ppm",
               {"moderngl": lambda: render_with_llvmpipe(mesh, normals, "orbit.json", 4)}, 2)
    bench.race("imgshader, sharpening 10 frames at 1080p",
               f"imgshader --device {device} sharpen.frag orbit.ppm -o out.ppm",
               {"moderngl": lambda: shade_with_moderngl("orbit.ppm", 10, (1920, 1080))}, 2)
