#!/usr/bin/env bats
load helpers

FILTERS='lanczos area bilinear catmull-rom mitchell gaussian'

@test "sizes" {
    size() { imgresize "$@" "$IMAGES/ref-rgb.ppm" | shape | cut -d ' ' -f 1,2; }
    assert_equal "$(size --scale 2)" '74 46'
    assert_equal "$(size --scale 1%)" '1 1'
    assert_equal "$(size --size 10x90)" '10 90'
    assert_equal "$(size --size x46)" '74 46'
    assert_equal "$(size --size 74x900 --fit)" '74 46'
    assert_refuses 2 'either' imgresize --scale 2 --size 3x3
    assert_refuses 2 'size takes' imgresize --size 0x3
    assert_refuses 1 'limit' imgresize --scale 100000 "$IMAGES/ref-rgb.ppm"
}

@test "area agrees with pamscale's pixel mixing" {
    noise_picture 301 203 >noise.ppm
    for size in '90 61' '7 5'; do
        read -r width height <<<"$size"
        imgresize --size "${width}x$height" --filter area --stored noise.ppm >ours.ppm
        pamscale -linear -width "$width" -height "$height" noise.ppm >theirs.ppm
        assert_near "$(largest_difference ours.ppm theirs.ppm)" 0 1
    done
}

@test "kernels have their published values" {
    at_halves() { float_image 8 1 0 0 0 1 0 0 0 0 | imgresize --size 16x1 --filter "$1" | floats 9; }
    assert_equal "$(at_halves bilinear | cut -d ' ' -f 1-3)" '0.75 0.25 0'
    assert_equal "$(at_halves catmull-rom | cut -d ' ' -f 1-3)" '0.86719 0.22656 -0.070312'
    assert_equal "$(at_halves mitchell | cut -d ' ' -f 1-2)" '0.78212 0.25608'
    assert_equal "$(at_halves lanczos | cut -d ' ' -f 1-3)" '0.89277 0.27101 -0.13327'
}

@test "black and white average to half the light, unless the samples are measurements" {
    echo P2 2 1 255 0 255 >pair.pgm
    assert_equal "$(imgresize --size 1x1 pair.pgm | samples)" 188
    assert_near "$(imgresize --size 1x1 --stored pair.pgm | samples)" 127.5 0.5
    assert_near "$(imgconvert --kind data pair.pgm | imgresize --size 1x1 | samples)" 127.5 0.5
    assert_near "$(pamdepth 65535 pair.pgm | imgresize --size 1x1 | samples)" 32767.5 0.5
}

@test "scale 1 changes nothing, at 8 and 16 bits" {
    noise_picture 70 50 >noise.ppm
    imgresize --scale 1 noise.ppm | cmp - noise.ppm
    pamdepth 65535 noise.ppm | pamfunc -adder 77 >deep.ppm
    imgresize --scale 1 deep.ppm | cmp - deep.ppm
}

@test "a ramp keeps its place: no half-pixel drift" {
    draw_gray 60 4 '4 * x' >ramp.pgm
    for filter in $FILTERS; do
        # Output pixel 7 of 15 is centred on x = 29.5, and 62 of 120 on x = 30.75.
        imgresize --stored --filter "$filter" --size 15x1 ramp.pgm >small.pgm
        assert_equal "$(pamcut -left 7 -width 1 small.pgm | samples)" 118
        [[ $filter == area ]] && continue
        imgresize --stored --filter "$filter" --size 120x1 ramp.pgm >large.pgm
        assert_equal "$(pamcut -left 62 -width 1 large.pgm | samples)" 123
    done
}

@test "a zone plate's fine rings go grey instead of aliasing" {
    draw_gray 400 400 '127.5 + 127 * cos(3.14159265 * (x * x + y * y) / 800)' >zone.pgm
    imgresize --stored --scale 0.25 zone.pgm | pamcut -left 45 -width 50 -height 95 >outer.pgm
    assert_near "$(pamsumm -max -brief outer.pgm)" 127.5 2.5
    assert_near "$(pamsumm -min -brief outer.pgm)" 127.5 2.5
}

@test "no fringe of hidden colour" {
    pamstack -quiet -tupletype RGB_ALPHA <(echo P3 2 1 255 200 0 0 0 255 0) \
        <(echo P2 2 1 255 254 0) >edge.pam
    for filter in $FILTERS; do
        assert_equal "$(imgresize --size 1x1 --filter "$filter" edge.pam | samples)" '200 0 0 127'
    done
}

@test "nearest, labels and masks keep their values" {
    imgresize --scale 3 --filter nearest "$IMAGES/ref-rgb.ppm" |
        cmp - <(pamenlarge 3 "$IMAGES/ref-rgb.ppm")
    assert_equal "$(echo P2 2 1 255 1 9 | imgconvert --kind labels | imgresize --size 4x1 | samples)" \
        '1 1 9 9'
}

@test "flow vectors scale with the picture, and unknowns do not spread" {
    assert_equal "$(flow_image 1 1 3 5 | imgresize --size 2x3 | floats 2)" '6 15'
    assert_equal "$(float_image 3 1 4 inf 4 | imgresize --size 6x1 | floats 6)" '4 4 Inf Inf 4 4'
}
