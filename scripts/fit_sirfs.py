"""Fits imgsirfs's priors to renders of painted, bumpy objects in random daylight.

With the tools on PATH: python3 scripts/fit_sirfs.py | clang-format > lib/recon/sirfs_priors.h
It needs NumPy and SciPy.
"""

import json
import os
import subprocess
import tempfile
from typing import Any

import numpy as np
from scipy.optimize import minimize

Array = Any
OBJECTS, LIGHTS, SIDE = 24, 200, 256
CAMERA = {"projection": "orthographic", "eye": [0, 0, 9], "target": [0, 0, 0], "view_height": 2.6}
random = np.random.default_rng(1)


def run(command: str) -> None:
    subprocess.run(command, shell=True, check=True)


def daylight() -> list[dict[str, object]]:
    """A sun that is mostly above and in front, a weak light from anywhere, and sky over ground."""
    sun = random.normal([0, 0.6, 0.7], [0.6, 0.4, 0.35])
    sky = random.uniform(0.03, 0.3)
    return [{"type": "directional", "direction": (-sun).tolist(), "intensity": 2.5},
            {"type": "directional", "direction": random.normal(size=3).tolist(),
             "intensity": random.uniform(0, 0.5)},
            {"type": "ambient", "intensity": sky, "ground": [sky * random.uniform(0.1, 0.6)] * 3}]


def lumps() -> list[dict[str, object]]:
    return [{"shape": "sphere", "material": "skin", "scale": random.uniform(0.25, 0.8, 3).tolist(),
             "rotate": random.uniform(0, 180, 3).tolist(),
             "translate": random.uniform(-0.5, 0.5, 3).tolist()} for _ in range(5)]


def paint(seed: int) -> None:
    """Patches of four paints, with a grain like that of a photograph."""
    colors = random.uniform(0.5, 0.9, (4, 1)) * random.uniform(0.4, 1, (4, 3))
    formula = ", ".join(f"a < 0.42 ? {c[0]} : a < 0.5 ? {c[1]} : a < 0.58 ? {c[2]} : {c[3]}"
                        for c in colors.T)
    run(f"imggen perlin --size 512x256 --seed {seed} | imgcalc --depth 16 '{formula}' - |"
        f"imgnoise -q --sigma 2/255 --seed {seed} > paint.ppm")


def render(objects: object, skin: dict[str, object], side: int) -> tuple[Array, Array, Array]:
    """Shading, normals with their third part towards the viewer, and albedo."""
    with open("scene.json", "w") as scene:
        json.dump({"camera": CAMERA, "lights": daylight(), "objects": objects,
                   "materials": {"skin": {"model": "lambert", "diffuse": [1, 1, 1], **skin}}},
                  scene)
    run(f"raytrace scene.json --method whitted --size {side}x{side} --samples 1 "
        "--aov normal=normal.npy --aov albedo=albedo.npy -o light.npy")
    albedo = np.load("albedo.npy")
    shading = np.load("light.npy").sum(2) / albedo.sum(2)
    return shading, np.load("normal.npy") * [1, 1, -1], albedo


def changes(values: Array) -> Array:
    """Between neighbours, a row for each pair; NaN where one is off the object."""
    values = values.reshape(SIDE, SIDE, -1)
    return np.concatenate([np.diff(values, axis=axis).reshape(-1, values.shape[2])
                           for axis in (0, 1)])


def fit_student(samples: Array) -> tuple[float, float]:
    """Scale s and tail a of the density (1 + x^2 / s^2)^-a, by maximum likelihood."""
    grid = np.linspace(-3, 3, 60001)

    def cost(logs: Array) -> float:
        scale, tail = np.exp(logs)
        total = ((1 + (grid / scale) ** 2) ** -tail).sum()
        return float(tail * np.log1p((samples / scale) ** 2).mean() + np.log(total))

    scale, tail = np.exp(minimize(cost, np.log([0.02, 1.2]), method="Nelder-Mead").x)
    return float(scale), float(tail)


def fit_surfaces() -> dict[str, float]:
    rows = []
    for seed in range(OBJECTS):
        paint(seed)
        run(f"imggen perlin --size 512x256 --seed {OBJECTS + seed} --depth 16 -o bumps.pgm")
        bumps = {"image": "bumps.pgm", "projector": "spherical"}
        skin: dict[str, object] = {
            "texture": {"image": "paint.ppm", "projector": "spherical"},
            "bump_map": bumps, "normal_strength": random.uniform(0.5, 4)}
        shading, normals, albedo = render(lumps(), skin, SIDE)
        gray = albedo.mean(2, keepdims=True)
        logs = np.log(np.dstack([shading, gray, albedo[..., ::2] / gray]))
        rows.append(changes(np.dstack([logs, normals])))
    known = np.concatenate(rows)
    known = known[np.isfinite(known).all(1)][::7]
    shading_fit, paint_fit = fit_student(known[:, 0]), fit_student(known[:, 1])
    return {"REFLECTANCE_SCALE": paint_fit[0], "REFLECTANCE_TAIL": paint_fit[1],
            "CHROMA_SCALE": fit_student(known[:, 2:4].ravel())[0],
            "SHADING_SCALE": shading_fit[0], "SHADING_TAIL": shading_fit[1],
            "CREASE_SCALE": float(np.quantile(np.linalg.norm(known[:, 4:], axis=1), 0.995))}


def fit_lights() -> tuple[Array, Array]:
    """The mean and precision of a ball's shading terms, when its brightest is 1."""
    terms = []
    for _ in range(LIGHTS):
        shading, normals, _albedo = render([{"shape": "sphere", "material": "skin"}], {}, 48)
        inside = np.isfinite(normals[..., 0])
        x, y, t = normals[inside].T
        basis = np.stack([x * 0 + 1, x, y, t, x * y, x * t, y * t, x * x - y * y, 3 * t * t - 1], 1)
        seen = shading[inside] / np.quantile(shading[inside], 0.99)
        # Half a ball leaves some sums of terms nearly open, which a slight ridge settles.
        terms.append(np.linalg.solve(basis.T @ basis / len(x) + 1e-3 * np.eye(9),
                                     basis.T @ seen / len(x)))
    return np.mean(terms, 0), np.linalg.inv(np.cov(np.transpose(terms)) + 1e-3 * np.eye(9))


def in_braces(values: Array) -> str:
    return "{" + ", ".join(f"{value:.3g}" for value in values) + "}"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
        os.chdir(folder)
        surfaces, (mean, precision) = fit_surfaces(), fit_lights()
    print("/* Written by scripts/fit_sirfs.py. Changes of log reflectance and log shading between\n"
          " * neighbours have densities (1 + x^2 / SCALE^2)^-TAIL. */\n#pragma once\n")
    for name, value in surfaces.items():
        print(f"#define {name} {value:.4f}F")
    print(f"\n/* A Gaussian over the terms of a reflectance map. */\n"
          f"static const double light_mean[9] = {in_braces(mean)};\n"
          "static const double light_precision[9][9] = "
          f"{{{', '.join(map(in_braces, precision))}}};")


if __name__ == "__main__":
    main()
