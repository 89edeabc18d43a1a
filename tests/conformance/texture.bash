# shellcheck shell=bash
# A woven floor.
imgcalc --size 200x160 "z = 1 / (1 + y / 300); 0.5 + sin((x - 100) * z) * sin(300 * z) / 2"
