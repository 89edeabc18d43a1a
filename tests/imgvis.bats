#!/usr/bin/env bats
load helpers

@test "scalars span viridis, and unknowns are black" {
    assert_all_near "$(float_image 4 1 3 5 7 inf | imgvis | samples)" \
        '68 1 84 33 145 140 253 231 37 0 0 0' 1
}

@test "the range is given as HIGH or LOW,HIGH, in levels or as stored" {
    assert_equal "$(float_image 3 1 -1 1 9 | imgvis -a scalar -c gray -r 5 | samples)" '0 51 255'
    assert_equal "$(float_image 3 1 -1 1 9 | imgvis -c gray -r 5,0 | samples)" '255 204 0'
    assert_equal "$(echo P2 1 1 1000 100 | imgvis -c gray -r 50% | samples)" 51
    assert_equal "$(echo P2 1 1 1000 100 | imgvis -c gray -r 0,500 | samples)" 51
}

@test "signed data is recognised, and has zero in the middle" {
    read -ra rgb < <(float_image 3 1 -1 0 2 | imgvis | samples)
    assert_equal "${rgb[*]:3:3}" '255 255 255'
    ((rgb[2] > rgb[0] && rgb[6] > rgb[8]))
    assert_equal "$(float_image 3 1 -1 0 2 | imgvis -c gray | samples)" '64 128 255'
}

@test "near is the same colour in depth and in disparity" {
    assert_equal "$(float_image 3 1 1 9 0 | imgvis --as depth | samples)" \
        "$(float_image 3 1 9 1 inf | imgvis --as disparity | samples)"
    assert_all_near "$(float_image 2 1 1 9 | imgvis --as depth | samples)" '122 4 3 48 18 59' 1
}

@test "angles wrap round" {
    assert_equal "$(float_image 2 1 -90 10 | imgvis --as angle | samples)" \
        "$(float_image 2 1 270 370 | imgvis --as angle | samples)"
}

@test "flow takes the Middlebury wheel's colours" {
    # right, down, left, up, still, half speed, unknown
    flow_image 7 1 2 0 0 2 -2 0 0 -2 0 0 1 0 1e10 1e10 >wheel.flo
    assert_all_near "$(imgvis wheel.flo | samples)" \
        '255 0 0 255 229 0 0 209 255 88 0 255 255 255 255 255 127 127 0 0 0' 1
    assert_equal "$(flow_image 1 1 2 0 | imgvis --range 1 | samples)" '191 0 0'
}

@test "normals are recognised" {
    perl -e 'print "PF\n4 1\n-1.0\n", pack "f<*", 0,0,-1, 1,0,0, 0,-1,0, 0,0,0' >normals.pfm
    assert_equal "$(imgvis normals.pfm | samples)" '128 128 255 255 128 128 128 255 128 0 0 0'
}

@test "labels have colours of their own, the same at any depth" {
    draw_gray 256 1 x | imgconvert --kind labels >labels.pgm
    imgvis labels.pgm >colors.ppm
    assert_equal "$(ppmhist -noheader colors.ppm | wc -l)" 256
    assert_equal "$(pamcut 0 0 1 1 colors.ppm | samples)" '0 0 0'
    imgconvert --depth 16 labels.pgm | imgvis | cmp - colors.ppm
    imgconvert --depth float -f npy labels.pgm | imgvis --as labels | cmp - colors.ppm
}

@test "the first frame with signal fixes the scale" {
    { float_image 2 1 0 0 && float_image 2 1 0 10 && float_image 2 1 2 4; } | imgvis -c gray -o f%d
    assert_equal "$(samples <f0), $(samples <f1), $(samples <f2)" '0 0, 0 255, 51 102'
    { flow_image 1 1 0 0 && flow_image 1 1 4 0 && flow_image 1 1 1 0; } | imgvis -o f%d
    assert_equal "$(samples <f2)" '255 191 191'
}

@test "a wild value does not flatten the rest, and a lone spike still shows" {
    # shellcheck disable=SC2046
    float_image 2001 1 $(seq 2000) 1e9 | imgvis -c gray >ramp.pgm
    assert_near "$(pamcut 1000 0 1 1 ramp.pgm | samples)" 128 1
    assert_equal "$(draw_gray 50 50 '9 * (x + y == 0)' | imgvis -c gray | pamsumm -brief -sum)" 255
}

@test "a legend goes below, shows the whole scale and keeps alpha" {
    pgmramp -lr 300 20 >ramp.pgm
    imgvis --legend ramp.pgm >with.ppm
    assert_equal "$(pamcut -height 20 with.ppm | samples)" "$(imgvis ramp.pgm | samples)"
    assert_all_near "$(pamcut 13 35 1 1 with.ppm | samples) $(pamcut 286 35 1 1 with.ppm | samples)" \
        '68 1 84 253 231 37' 2
    run -1 cmp -s <(float_image 1 1 0 | imgvis -l -r 5) <(float_image 1 1 0 | imgvis -l -r 6)
    assert_equal "$(flow_image 1 1 1 1 | imgvis -l | shape)" '208 53 3 255'
    assert_equal "$(echo P2 2 1 9 0 7 | imgvis -a labels -l | pamcut 7 9 1 1 | samples)" \
        "$(echo P2 1 1 9 7 | imgvis -a labels | samples)"
    pamstack -quiet -tupletype GRAYSCALE_ALPHA ramp.pgm ramp.pgm | imgvis -l |
        pamchannel -tupletype GRAYSCALE 3 | pamcut -height 20 | pamtopnm | cmp - ramp.pgm
}

@test "drawings, wrong channels and idle options are refused" {
    flow_image 1 1 1 1 >one.flo
    assert_refuses 1 'drawing of flow.*-f flo' imgvis <(imgvis one.flo)
    assert_refuses 1 'needs 3 channels, not 2' imgvis --as normal one.flo
    assert_refuses 2 '--colormap does not apply' imgvis -c turbo one.flo
    assert_refuses 2 '--range does not apply' imgvis --as labels -r 5 one.flo
    assert_refuses 2 '--range takes' imgvis -r 3,3 one.flo
}

@test "large floats that are read twice give the picture that a pipe does" {
    imgcalc --size 2100x1100 'sin(x / 90) * y' -o data.pfm
    imgvis data.pfm | cmp - <(dd if=data.pfm bs=1M status=none | imgvis)
}
