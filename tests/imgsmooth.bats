#!/usr/bin/env bats
# tests/unit/smooth.c holds each method against its definition.
load helpers

@test "the three edges" {
    echo P2 3 1 255 90 0 0 >row.pgm
    box() { imgsmooth --method box --radius 2 --edge "$1" row.pgm | samples; }
    assert_equal "$(box mirror)" '36 36 18'
    assert_equal "$(box clamp)" '54 36 18'
    assert_equal "$(box zero)" '4 4 4'
}

@test "a repeated box is the box applied again" {
    assert_equal "$(echo P2 7 1 255 0 0 0 90 0 0 0 | imgsmooth -m box --repeat 2 | samples)" \
        '0 10 20 30 20 10 0'
}

@test "the median agrees with pgmmedian away from the border" {
    pgmnoise -randomseed 4 90 70 >noise.pgm
    inner() { pamcut -left 3 -right -4 -top 3 -bottom -4; }
    for radius in 1 2 3; do
        side=$((2 * radius + 1))
        cmp <(imgsmooth --method median --radius $radius noise.pgm | inner) \
            <(pgmmedian -width $side -height $side noise.pgm | inner)
    done
}

@test "bilateral keeps a step that the Gaussian blurs" {
    draw_gray 20 8 'x < 10 ? 40 : 220' >step.pgm
    imgsmooth --method bilateral --sigma 2 --range-sigma 10% step.pgm | cmp - step.pgm
    assert_near "$(largest_difference step.pgm <(imgsmooth --sigma 2 step.pgm))" 72 1
}

@test "colour under alpha 0 does not bleed" {
    pamstack -quiet -tupletype RGB_ALPHA <(echo P3 2 1 255 255 0 0 0 255 0) \
        <(echo P2 2 1 255 255 0) >edge.pam
    for method in gauss box deriche bilateral; do
        assert_equal "$(imgsmooth --method $method edge.pam | samples | cut -d ' ' -f 1-3)" '255 0 0'
    done
}

@test "unknown values neither spread nor pull their neighbours" {
    float_image 5 1 7 7 inf 7 7 >holed.pfm
    for method in gauss box deriche median bilateral; do
        assert_equal "$(imgsmooth --method $method holed.pfm | floats 5)" '7 7 Inf 7 7'
    done
}

@test "a huge float leaves no trace outside its box" {
    float_image 1 6 1e30 1 1 1 1 1 >spike.pfm
    assert_equal "$(imgsmooth --method box -f npy spike.pfm | floats 4)" '1 1 1 1'
}

@test "a bitmap comes out grey; labels are not blended" {
    assert_equal "$(echo P1 3 1 0 1 0 | imgsmooth --method box | samples)" '170 170 170'
    echo P2 3 1 255 1 9 1 | imgconvert --kind labels >labels.pgm
    assert_refuses 1 'label map' imgsmooth labels.pgm
    assert_equal "$(imgsmooth --method median labels.pgm | samples)" '1 1 1'
}

@test "an option of another method is refused, not ignored" {
    assert_refuses 2 'sigma applies only' imgsmooth --method median --sigma 2
    assert_refuses 2 'radius applies only' imgsmooth --radius 2
    assert_refuses 2 'from 0 to 2000' imgsmooth --sigma -1
    assert_refuses 2 'limit of 100' imgsmooth --method median --radius 101
    assert_refuses 2 "did you mean 'gauss'" imgsmooth --method gaussian
}

@test "deriche holds its margins once, not for each row" {
    is_sanitized && skip "sanitizers reserve address space"
    pgmmake 0.4 8 4000 >tall.pgm
    (ulimit -v 200000 && imgsmooth -j 1 --method deriche --sigma 2000 tall.pgm) >out.pgm
    assert_near "$(largest_difference tall.pgm out.pgm)" 0 1
}
