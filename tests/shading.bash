# Matte shapes with known normals, in camera axes, for the tests of shape from one view.

# ellipsoid SIZE DEPTH: normals.pfm, mask.pgm and depth.pfm of a ball squashed to DEPTH of its radius.
ellipsoid() {
    local u="(x - $1 / 2) / (0.45 * $1)" v="(y - $1 / 2) / (0.45 * $1)"
    imgcalc --size "$1x$1" 0 -o blank.pfm
    imgcalc "$u, $v, sqrt(max(1 - ($u)^2 - ($v)^2, 0))" blank.pfm >ball.pfm
    imgcalc 'a.b > 0' ball.pfm | imgconvert --depth 8 >mask.pgm
    imgcalc "-a.b * $2 * 0.45 * $1" ball.pfm >depth.pfm
    imgcalc "a.r, a.g, -a.b / $2" ball.pfm | imgcalc 'a / sqrt(a.r^2 + a.g^2 + a.b^2)' - >normals.pfm
}

# lit X Y Z: the light from those normals under a unit light in camera axes, as floats.
lit() {
    imgcalc "b * max(a.r * ($1) + a.g * ($2) + a.b * ($3), 0)" normals.pfm mask.pgm
}

# masked_mean FORMULA IMAGE...: its mean inside mask.pgm, which is the image a.
masked_mean() {
    imgcalc -f pfm "a > 0.5 ? ($1) : nan" mask.pgm "${@:2}" | imgstat | column mean
}

# normal_error FILE: the mean angle to normals.pfm, in degrees.
normal_error() {
    masked_mean 'acos(min(b.r * c.r + b.g * c.g + b.b * c.b, 1)) * 57.3' normals.pfm "$1"
}

# depth_error FILE: the standard deviation of its difference from depth.pfm.
depth_error() {
    imgcalc -f pfm 'a > 0.5 ? b - c : nan' mask.pgm depth.pfm "$1" | imgstat | column stddev
}
