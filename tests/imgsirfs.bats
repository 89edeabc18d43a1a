#!/usr/bin/env bats
load helpers
load shading

# A ball with spots of red and a dark grey stripe, lit from the upper left.
painted_ball() {
    ellipsoid 80 0.8
    lit -0.48 -0.36 -0.8 | imgcalc 'b * (0.15 + 0.8 * a)' - mask.pgm >shading.pfm
    local spot='(sin(x / 4) * sin(y / 4) > 0.6)' stripe='(abs(x - 50) < 4 ? 0.4 : 1)'
    imgcalc "0.8 * $stripe, (0.8 - 0.6 * $spot) * $stripe, (0.8 - 0.7 * $spot) * $stripe" \
        blank.pfm >paint.pfm
    imgcalc 'a * b' paint.pfm shading.pfm >photo.pfm
}

@test "paint, shading, shape and light come apart" {
    painted_ball
    imgsirfs --mask mask.pgm photo.pfm --normals n.pfm --reflectance r.pfm --shading s.pfm \
        --save-light light.tsv >/dev/null
    imgcalc -f pfm 'a > 0.5 ? log(b / c) : nan' mask.pgm s.pfm shading.pfm | imgstat >ratio.tsv
    assert_near "$(column stddev <ratio.tsv)" 0 0.05 # constant shading is off by 0.6
    assert_near "$(normal_error n.pfm)" 0 15         # a flat shape is off by 40
    assert_near "$(masked_mean 'abs(b.g * c - d.g)' r.pfm s.pfm photo.pfm)" 0 1e-6
    assert_near "$(awk 'NR == 2 { print atan2($4, $3) * 57.3 }' light.tsv)" -143 12
}

@test "a black object has no answer" {
    ellipsoid 20 1
    assert_refuses 3 'is black' imgsirfs --mask mask.pgm <(pgmmake 0 20 20)
}

@test "a rendered ball comes back with no options" {
    objgen sphere | objrender --size 80x60 --aov normal=normals.pfm --aov id=ids.pgm >photo.ppm
    imgcalc 'a > 0' ids.pgm >mask.pgm
    imgsirfs photo.ppm --normals n.pfm -o d.pfm
    assert_near "$(normal_error n.pfm)" 0 14
}
