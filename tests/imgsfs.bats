#!/usr/bin/env bats
load helpers
load shading

# Eight lights round the camera, a picture for each, and their table in camera axes.
photograph() {
    awk 'BEGIN { print "x\ty\tz"; for (i = 0; i < 8; i++)
        print 0.6 * cos(i * 0.785) "\t" 0.6 * sin(i * 0.785) "\t-0.8" }' >lights.tsv
    tail -n +2 lights.tsv | while read -r x y z; do
        lit "$x" "$y" "$z" | imgcalc 'a * (x < 32 ? 0.8 : 0.3)' -
    done >frames.pfm
}

@test "a squashed ball comes back from its shading, with the light given in either axes" {
    ellipsoid 64 0.6
    lit 0.36 -0.48 -0.8 >photo.pfm
    imgsfs --mask mask.pgm --light 0.36,-0.48,-0.8 photo.pfm --normals n.pfm -o d.pfm
    assert_near "$(normal_error n.pfm)" 0 7
    assert_near "$(depth_error d.pfm)" 0 2
    assert_equal "$(imgstat d.pfm | column min)" 64
    imgsfs --mask mask.pgm --light 0.36,0.48,0.8 photo.pfm -f pfm | cmp - d.pfm
}

@test "outline, light and ambient are found in an 8-bit photo on a plain surround" {
    ellipsoid 64 1
    lit -0.6 0 -0.8 | imgcalc 'b > 0 ? 0.1 + 0.6 * a : 0.9' - mask.pgm |
        imgtone --encode srgb --depth 8 >photo.pgm
    imgsfs photo.pgm --normals n.pfm --save-lights light.tsv >drawing.ppm
    assert_near "$(normal_error n.pfm)" 0 6
    assert_near "$(column x <light.tsv)" -0.6 0.05
    assert_near "$(column y <light.tsv)" 0 0.05
    assert_near "$(column intensity <light.tsv)" 0.6 0.03
    assert_equal "$(imgstat n.pfm | column unknown)" \
        "$((3 * $(pamfunc -xormask 0xff mask.pgm | pamsumm -sum -brief) / 255))"
}

@test "photometric stereo is exact through shadows, paint and a highlight" {
    ellipsoid 64 0.6
    photograph
    imgsfs --lights lights.tsv --mask mask.pgm frames.pfm --normals n.pfm --reflectance r.pfm -o d.pfm
    assert_near "$(normal_error n.pfm)" 0 0.2
    assert_near "$(depth_error d.pfm)" 0 0.15
    assert_near "$(masked_mean 'abs(b - (x < 32 ? 0.8 : 0.3))' r.pfm)" 0 0.002
    { cat frames.pfm; lit 0 0 -1 | imgcalc 'a * (x < 32 ? 0.8 : 0.3) + (a > 0.9)' -; } >shiny.pfm
    printf '0\t0\t-1\n' >>lights.tsv
    imgsfs --lights lights.tsv --mask mask.pgm shiny.pfm --normals n.pfm >/dev/null
    assert_near "$(normal_error n.pfm)" 0 0.3
}

@test "lights may be bare numbers with y up, or be estimated and read back" {
    ellipsoid 64 1
    photograph
    imgsfs --lights lights.tsv frames.pfm -o expected.pfm
    tail -n +2 lights.tsv | awk '{ printf "%s %s %s\r\n", $1, -$2, -$3 }' >lights.txt
    imgsfs --lights lights.txt frames.pfm -f pfm | cmp - expected.pfm
    imgsfs --method photometric --mask mask.pgm frames.pfm --normals n.pfm --save-lights found.json >/dev/null
    assert_near "$(normal_error n.pfm)" 0 4
    imgsfs --lights found.json --mask mask.pgm frames.pfm --normals n.pfm >/dev/null
    assert_near "$(normal_error n.pfm)" 0 4
}

@test "normals integrate to depth, from floats or from a green-up map" {
    ellipsoid 64 0.6
    imgsfs --method integrate --mask mask.pgm normals.pfm -o d.pfm
    assert_near "$(depth_error d.pfm)" 0 0.1
    imgcalc 'b * (0.5 + a.r / 2), b * (0.5 - a.g / 2), b * (0.5 - a.b / 2)' normals.pfm mask.pgm |
        imgconvert --depth 8 | imgsfs --method integrate -o d.pfm
    assert_near "$(depth_error d.pfm)" 0 0.15
}

@test "a stream takes one mask, or one for each frame" {
    ellipsoid 24 1
    lit 0 0 -1 >one.pfm
    imgsfs --mask mask.pgm one.pfm >one.ppm
    imgsfs --mask mask.pgm one.pfm one.pfm one.pfm | cmp - <(cat one.ppm one.ppm one.ppm)
    imgsfs --mask <(cat mask.pgm mask.pgm) one.pfm one.pfm | cmp - <(cat one.ppm one.ppm)
    cat mask.pgm mask.pgm >two.pgm
    assert_refuses 1 'ends after 2 frames' imgsfs --mask two.pgm one.pfm one.pfm one.pfm
    assert_refuses 1 'has more frames' imgsfs --mask two.pgm one.pfm
}

@test "what cannot be answered is refused" {
    ellipsoid 64 1
    photograph
    noise_picture 30 20 >noise.ppm
    assert_refuses 3 'give --light or --mask' imgsfs noise.ppm
    assert_refuses 3 'hills and hollows' imgsfs --light 0,0,1 noise.ppm
    assert_refuses 3 'no shading' imgsfs --mask mask.pgm mask.pgm
    assert_refuses 1 'the mask is 64x64' imgsfs --mask mask.pgm noise.ppm
    assert_refuses 1 'no normal map' imgsfs --method integrate noise.ppm
    assert_refuses 1 '8 lights for 1 pictures' imgsfs --lights lights.tsv noise.ppm
    awk '{ print $1, NR == 1 ? $2 : 0, $3 }' lights.tsv >flat.txt
    assert_refuses 3 'one plane' imgsfs --lights flat.txt frames.pfm
    printf '0 0 1\n0 0 0\n' >zero.txt
    assert_refuses 1 'zero.txt:2: a light needs' imgsfs --lights zero.txt frames.pfm
}

@test "a rendered ring comes back under a light that is estimated" {
    echo '{"camera": {"projection": "orthographic", "eye": [0, 0, 9], "view_height": 2.4},
        "lights": [{"type": "directional", "direction": [-0.4, -0.3, -0.87], "intensity": 2.5, "shadow": false}],
        "objects": [{"shape": "torus", "rotate": [65, 0, 0], "scale": 0.9, "material": {"model": "lambert"}}]}' >ring.json
    objrender ring.json --size 128x128 --background none --aov normal=normals.pfm -o photo.pam
    imgsfs photo.pam --normals n.pfm -o d.pfm
    assert_near "$(imgcalc 'acos(min(a.r * b.r + a.g * b.g + a.b * b.b, 1)) * 57.3' n.pfm normals.pfm |
        imgstat | column mean)" 0 9
}

@test "even paint tells how deep a relief is when the lights are unknown" {
    ellipsoid 64 0.4
    photograph
    imgsfs --method photometric --mask mask.pgm frames.pfm --normals n.pfm -o d.pfm
    assert_near "$(normal_error n.pfm)" 0 3
}

@test "the surround is left out where it shows through a hole" {
    objgen torus --tube 0.4 | objrender --view 0,80 --size 100x75 --aov normal=normals.pfm --aov id=ids.pgm >photo.ppm
    imgcalc 'a > 0' ids.pgm >mask.pgm
    imgsfs photo.ppm --normals n.pfm -o d.pfm
    assert_equal "$(imgcalc 'hypot(x - 50, y - 37) < 5 ? a : nan' d.pfm | imgstat | column unknown)" 7500
    assert_near "$(normal_error n.pfm)" 0 18
}
