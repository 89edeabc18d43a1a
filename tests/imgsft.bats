#!/usr/bin/env bats
load helpers

# The ray through a pixel of a 320x240 picture with a field of view of 50 degrees.
RAY='u = (x - 159.5) / 257.3; v = (y - 119.5) / 257.3'
WEAVE='0.5 + 0.2 * sin(s * 0.7) + 0.2 * sin(t * 0.55 + s * 0.1)'

# A floor that is 257.3 away on the axis, with a slant of 40 degrees and a tilt of 90.
floor() {
    imgcalc --size 320x240 "$RAY; z = 257.3 * 0.766 / (0.766 + 0.643 * v);
        s = u * z; t = v * z / 0.766; $1"
}

@test "a floor's slant and tilt come from a texture that is only taken to be even" {
    floor "$WEAVE" >floor.pgm
    imgsft --fov 50 -f tsv floor.pgm >found.tsv
    assert_near "$(column slant <found.tsv)" 40 2.5
    assert_near "$(column tilt <found.tsv)" 90 2
    imgcrop --rotate 180 floor.pgm | imgsft --fov 50 -f tsv >found.tsv
    assert_near "$(column tilt <found.tsv)" -90 2
    assert_near "$(column ny <found.tsv)" 0.643 0.04
}

@test "a known texture, turned any way, gives the depth in its own units" {
    floor "$WEAVE" >floor.pgm
    imgcalc --size 256x256 "s = 0.8 * x + 0.6 * y; t = 0.8 * y - 0.6 * x; $WEAVE" >texture.pgm
    imgsft --fov 50 --texture texture.pgm --texture-width 2.56 floor.pgm -o depth.pfm
    imgcalc "$RAY; abs(a / (2.573 * 0.766 / (0.766 + 0.643 * v)) - 1)" depth.pfm >error.pfm
    assert_near "$(imgstat error.pfm | column mean)" 0 0.03
}

@test "a pillar's normals turn with it" {
    local pillar="$RAY; k = 1 + u * u; z = (450 - sqrt(450^2 - k * (450^2 - 250^2))) / k;
        turn = asin(u * z / 250)"
    imgcalc -q --size 320x240 "$pillar; s = 250 * turn * 0.7; t = v * z * 0.7; $WEAVE" >pillar.pgm
    imgsft --fov 50 --surface curved pillar.pgm --normals normals.pfm -o depth.pfm
    imgcalc "$pillar; abs(x - 160) < 120 ? acos(min(a.r * sin(turn) - a.b * cos(turn), 1)) * 57.3 : nan" \
        normals.pfm >error.pfm
    assert_near "$(imgstat error.pfm | column mean)" 0 10
    imgcalc "$pillar; abs(x - 160) < 120 ? log(a / z) : nan" depth.pfm >error.pfm
    assert_near "$(imgstat error.pfm | column stddev)" 0 0.03
}

@test "with no texture there is no answer" {
    assert_refuses 3 'too little texture' imgsft <(pgmmake 0.5 200 200)
    assert_refuses 3 'at least 64 pixels' imgsft <(pgmnoise 200 50)
}

@test "a rendered floor's slant and tilt come back from its camera" {
    imggen checker --size 256x256 -o checks.pgm
    campath --view 20,50 --distance 1.2 --fov 45 --size 240x180 >camera.json
    objgen plane | objxform --texture checks.pgm --uv-matrix 6 --scale 2 | objrender -c camera.json |
        imgsft -c camera.json -f tsv >plane.tsv
    assert_near "$(column slant <plane.tsv)" 40 5
    assert_near "$(column tilt <plane.tsv)" 90 5
}

@test "a known texture whose squares would fill a patch still gives its depth" {
    local squares='0.2 + 0.6 * ((sin(s * pi / 56) > 0) != (sin(t * pi / 56) > 0))'
    imgcalc --size 640x480 "u = (x - 319.5) / 514.7; v = (y - 239.5) / 514.7;
        z = 514.7 * 0.866 / (0.866 + 0.5 * v); s = u * z; t = v * z / 0.866; $squares" >floor.pgm
    imgcalc --size 560x560 "s = x + 0.5; t = y + 0.5; $squares" >texture.pgm
    assert_near "$(imgsft --fov 50 --texture texture.pgm -f tsv floor.pgm | column depth)" 514.7 40
}
