"""trace_peers.py cycles|mitsuba JOB.json: renders a diffuse scene to peer.npy, and prints the
seconds from reading its meshes to writing the picture. Each peer needs a process of its own, since
they bring their own builds of the same libraries."""

import glob
import json
import math
import os
import sys
import time
from typing import Any

import numpy as np


def mitsuba(job: dict[str, Any]) -> float:
    # Its vector code needs a newer LLVM than Debian 12's usual one: libllvm19 serves.
    compilers = sorted(glob.glob("/usr/lib/*/libLLVM-1[7-9].so") +
                       glob.glob("/usr/lib/*/libLLVM-2?.so"))
    if compilers:
        os.environ["DRJIT_LIBLLVM_PATH"] = compilers[-1]
    import mitsuba as mi
    mi.set_variant("llvm_ad_rgb" if compilers else "scalar_rgb")

    def render(samples: int) -> None:
        scene: dict[str, Any] = {
            "type": "scene",
            "integrator": {"type": "path", "max_depth": job["bounces"] + 1},
            "sensor": {"type": "perspective", "fov": job["fov"], "fov_axis": "y",
                       "to_world": mi.ScalarTransform4f().look_at(job["eye"], job["target"],
                                                                  [0, 1, 0]),
                       "sampler": {"type": "multijitter", "sample_count": samples},
                       "film": {"type": "hdrfilm", "width": job["width"], "height": job["height"],
                                "rfilter": {"type": "box"}}}}
        if job["sky"]:
            scene["sky"] = {"type": "constant", "radiance": {"type": "rgb", "value": job["sky"]}}
        for number, part in enumerate(job["parts"]):
            diffuse = {"type": "diffuse", "reflectance": {"type": "rgb", "value": part["diffuse"]}}
            shape = {"type": "obj", "filename": part["mesh"], "face_normals": True,
                     "bsdf": {"type": "twosided", "inner": diffuse}}
            if any(part["emission"]):
                shape["emitter"] = {"type": "area",
                                    "radiance": {"type": "rgb", "value": part["emission"]}}
            scene[f"part{number}"] = shape
        np.save("peer.npy", np.array(mi.render(mi.load_dict(scene))))

    render(1)  # starts its compiler
    start = time.perf_counter()
    render(job["samples"])
    return time.perf_counter() - start


def cycles_material(bpy: Any, part: dict[str, Any]) -> Any:
    material = bpy.data.materials.new("part")
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    shader = nodes.new("ShaderNodeBsdfDiffuse")
    shader.inputs["Color"].default_value = (*part["diffuse"], 1)
    if any(part["emission"]):  # from the front only, as the others have it
        glow, front, both = (nodes.new(f"ShaderNode{name}")
                             for name in ("Emission", "MixShader", "AddShader"))
        glow.inputs["Color"].default_value = (*part["emission"], 1)
        link(nodes.new("ShaderNodeNewGeometry").outputs["Backfacing"], front.inputs[0])
        link(glow.outputs[0], front.inputs[1])
        link(front.outputs[0], both.inputs[0])
        link(shader.outputs[0], both.inputs[1])
        material.cycles.emission_sampling = "FRONT"
        shader = both
    link(shader.outputs[0], nodes["Material Output"].inputs[0])
    return material


def cycles(job: dict[str, Any]) -> float:
    import bpy
    from mathutils import Matrix, Vector
    bpy.ops.wm.read_factory_settings(use_empty=True)
    start, scene = time.perf_counter(), bpy.context.scene
    for part in job["parts"]:
        bpy.ops.wm.obj_import(filepath=part["mesh"], forward_axis="Y", up_axis="Z")
        mesh = bpy.context.selected_objects[0].data
        mesh.shade_flat()
        mesh.materials.append(cycles_material(bpy, part))
    scene.world = bpy.data.worlds.new("sky")
    scene.world.node_tree.nodes["Background"].inputs[0].default_value = (*[job["sky"]] * 3, 1)
    scene.camera = bpy.data.objects.new("eye", bpy.data.cameras.new("eye"))
    scene.collection.objects.link(scene.camera)
    scene.camera.data.sensor_fit = "VERTICAL"
    scene.camera.data.angle_y = math.radians(job["fov"])
    back = (Vector(job["eye"]) - Vector(job["target"])).normalized()
    right = Vector((0, 1, 0)).cross(back).normalized()
    turn = Matrix((right, back.cross(right), back)).transposed()
    scene.camera.matrix_world = Matrix.Translation(job["eye"]) @ turn.to_4x4()
    scene.render.engine = "CYCLES"
    scene.render.resolution_x, scene.render.resolution_y = job["width"], job["height"]
    scene.render.image_settings.file_format = "OPEN_EXR"
    scene.render.image_settings.exr_codec = "NONE"
    scene.render.filepath = os.path.abspath("peer.exr")
    for name, value in dict(samples=job["samples"], max_bounces=job["bounces"] - 1,
                            diffuse_bounces=job["bounces"] - 1, use_denoising=False,
                            use_adaptive_sampling=False, pixel_filter_type="BOX", filter_width=1,
                            sample_clamp_direct=0, sample_clamp_indirect=0).items():
        setattr(scene.cycles, name, value)
    bpy.ops.render.render(write_still=True)
    seconds = time.perf_counter() - start
    pixels = np.array(bpy.data.images.load(scene.render.filepath).pixels[:])
    np.save("peer.npy", pixels.reshape(job["height"], job["width"], 4)[::-1, :, :3])
    return seconds


if __name__ == "__main__":
    with open(sys.argv[2]) as file:
        print("\nseconds", {"cycles": cycles, "mitsuba": mitsuba}[sys.argv[1]](json.load(file)))
