#!/usr/bin/env bats
load helpers

# photograph FOCUS: two walls at depths 2.4 and 3.2, through a lens of aperture 0.3 and focal length
# 100 pixels. A Gaussian with a quarter of the disc's width has its variance.
photograph() {
    [[ -e sharp.pfm ]] || imggen perlin --size 200x120 -f pfm | imgcalc 'a + 0.3 * sin(x * y / 90)^2' - >sharp.pfm
    for depth in 2.4 3.2; do
        imgsmooth --sigma "$(awk "BEGIN { print sqrt((7.5 * (1 / $depth - 1 / $1))^2 + 0.36) }")" \
            sharp.pfm >"wall$depth.pfm"
    done
    imgcalc 'x < 100 ? a : b' wall2.4.pfm wall3.2.pfm
}

# wall_error FILE LEFT RIGHT: the mean error away from the walls' edges.
wall_error() {
    imgcalc "abs(abs(x - 100) - 50) < 35 && abs(y - 60) < 45 ? abs(a - (x < 100 ? $2 : $3)) : nan" "$1" |
        imgstat | column mean
}

@test "two frames and a known lens give depth" {
    { photograph 2; photograph 4; } >pair.pfm
    imgdefocus --focus 2,4 --aperture 0.3 --fov 61.93 pair.pfm -o depth.pfm
    assert_near "$(wall_error depth.pfm 2.4 3.2)" 0 0.04
}

@test "a stack needs no lens, in either order, and without a focus it counts frames" {
    for focus in 1.5 2 3 6; do photograph $focus >$focus.pfm; done
    imgdefocus --focus 6,3,2,1.5 {6,3,2,1.5}.pfm -o depth.pfm
    assert_near "$(wall_error depth.pfm 2.4 3.2)" 0 0.04
    imgdefocus {1.5,2,3,6}.pfm -o places.pfm
    assert_near "$(wall_error places.pfm 1.5 2.125)" 0 0.04
}

@test "frames that breathe, shake and flicker are aligned, and the sharp picture beats each" {
    photograph 1.5 | imgwarp --scale 1.03 --translate 2,-1 --edge mirror >0.pfm
    photograph 2.4 | imgwarp --scale 1.015 --rotate 0.5 --edge mirror >1.pfm
    photograph 3.2 >2.pfm
    photograph 8 | imgwarp --scale 0.98 --edge mirror | imgcalc 'a * 1.1' - >3.pfm
    imgdefocus --focus 1.5,2.4,3.2,8 [0-3].pfm --sharp merged.pfm -o depth.pfm
    assert_near "$(wall_error depth.pfm 2.4 3.2)" 0 0.08
    imgsmooth --sigma 0.6 sharp.pfm >truth.pfm
    for name in merged 2; do
        imgcalc 'abs(a - b)' truth.pfm $name.pfm >error.pfm
        wall_error error.pfm 0 0
    done | xargs | awk '{ print; exit !($1 < $2 / 2) }'
}

@test "what is no focal stack is refused" {
    photograph 2 >near.pfm
    photograph 4 >far.pfm
    assert_refuses 1 'two frames' imgdefocus near.pfm
    assert_refuses 3 'no change of focus' imgdefocus near.pfm near.pfm
    assert_refuses 3 'no change of focus' imgdefocus <(pgmmake 0.5 50 50; pgmmake 0.6 50 50)
    assert_refuses 1 'the first frame is 200x120' imgdefocus near.pfm <(pgmnoise 9 9)
    assert_refuses 1 '3 focus settings for 2 frames' imgdefocus --focus 1,2,3 near.pfm far.pfm
    assert_refuses 1 'rise or fall' imgdefocus --focus 1,3,2 near.pfm far.pfm far.pfm
    assert_refuses 2 'only with --aperture' imgdefocus --focus 2,4 near.pfm far.pfm
}

@test "a ray-traced floor's depth comes back from the cameras that were saved" {
    imggen checker --size 256x256 -o checks.pgm
    objgen plane | objxform --texture checks.pgm --uv-matrix 6 --scale 3 >floor.obj
    for focus in 3 4 5.5; do
        echo '{"camera": {"eye": [0, 2.6, 3], "fov": 25, "aperture": 0.25, "focus": '$focus'},
            "objects": [{"mesh": "floor.obj"}]}' >floor.json
        raytrace floor.json --method cast --size 120x90 --samples 16 --aov depth=truth.pfm --save-camera one.json
        cat one.json >>cameras.json
    done >stack.ppm
    imgdefocus --camera cameras.json stack.ppm -o depth.pfm
    assert_near "$(imgcalc 'abs(a - b)' depth.pfm truth.pfm | imgstat | column mean)" 0 0.1
}
