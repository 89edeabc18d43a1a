#!/usr/bin/env bats
# tests/unit/morphology.c checks the filters against their definitions.
load helpers
load shapes

row() {
    echo "P2 $# 1 255 $*" | imgconvert --kind "${KIND:-data}"
}

@test "erosion and dilation agree with Netpbm" {
    pgmnoise -randomseed 1 50 40 >noise.pgm
    pbmmake -white 7 7 >square.pbm
    for op in erode dilate; do
        imgmorph --op $op -r 3 noise.pgm | pamcut 3 3 44 34 >ours
        pgmmorphconv -$op square.pbm noise.pgm | pamcut 3 3 44 34 >theirs
        assert_equal "$(largest_difference ours theirs)" 0
    done
}

@test "opening drops what is narrow, closing bridges gaps, and the kind is kept" {
    assert_equal "$(row 0 9 0 0 7 7 7 0 | imgmorph --op open | samples)" '0 0 0 0 7 7 7 0'
    assert_equal "$(row 9 0 8 0 0 0 7 | imgmorph --op close | samples)" '9 8 8 0 0 0 7'
    grep -qa 'lightpipe mask' <(KIND=mask row 0 255 0 | imgmorph --op dilate)
}

@test "a wide disc grows a point into a disc, on a mask or in grey" {
    for level in 255 99; do
        draw_gray 130 120 "(x == 64 && y == 58) * $level" | imgmorph --op dilate -s disc -r 55 >out
        assert_equal "$(largest_difference out <(draw_gray 130 120 "$(disc 64 58 55) * $level"))" 0
    done
}

@test "a very wide disc in grey stays near the circle, at the border too" {
    for place in '125 120 101' '3 230 187' '240 9 260'; do
        read -r x y radius <<<"$place"
        draw_gray 250 240 "(x == $x && y == $y) * 99" | imgmorph --op dilate -s disc -r "$radius" |
            samples | tr ' ' '\n' | awk -v x="$x" -v y="$y" -v r="$radius" '
            { past = sqrt(((NR - 1) % 250 - x) ^ 2 + (int((NR - 1) / 250) - y) ^ 2) - r }
            ($1 == 99 ? past : -past) > 1 + r / 100 { wrong++ }
            END { exit wrong || NR != 250 * 240 }'
    done
}

@test "opening by a very wide disc brightens nothing, though its erosion is black and white" {
    draw_gray 240 240 "x + y ? 255 * $(disc 120 120 112) : 9" >in.pgm
    imgmorph --op open -s disc -r 110 in.pgm >out.pgm
    assert_equal "$(value_at 120 120 <out.pgm)" 255
    assert_equal "$(largest_difference <(pamarith -maximum in.pgm out.pgm) in.pgm)" 0
}

@test "labels shrink from each other and grow only into the background" {
    export KIND=labels
    assert_equal "$(row 1 1 1 5 5 5 0 | imgmorph --op erode | samples)" '1 1 0 0 5 0 0'
    assert_equal "$(row 1 9 0 0 0 0 2 | imgmorph --op dilate -r 3 | samples)" '1 9 9 9 2 2 2'
    assert_equal "$(row 1 1 1 7 5 5 5 | imgmorph --op open | samples)" '1 1 1 0 5 5 5'
    assert_equal "$(row 1 0 1 0 0 0 2 | imgmorph --op close | samples)" '1 1 1 0 0 0 2'
}

@test "unknowns are skipped and stay unknown" {
    assert_equal "$(float_image 4 1 3 inf -2 5 | imgmorph | floats 4)" '3 Inf -2 -2'
    assert_equal "$(float_image 4 1 3 inf -2 5 | imgmorph --op fill | floats 4)" '3 Inf -2 5'
}

@test "holes are filled, but not bays, nor gaps between labels" {
    draw_gray 60 30 "255 * ($(disc 15 15 12) - $(disc 15 15 5) + $(disc 58 15 12) - $(disc 58 15 5))" |
        imgmorph --op fill >out
    draw_gray 60 30 "255 * ($(disc 15 15 12) + $(disc 58 15 12) - $(disc 58 15 5))" >expected
    assert_equal "$(largest_difference out expected)" 0
    echo 'P2 6 3 255  4 4 4 4 4 2  4 0 4 4 0 2  4 4 4 4 4 2' | imgconvert --kind labels |
        imgmorph --op fill | pamcut 0 1 6 1 >out
    assert_equal "$(samples <out)" '4 4 4 4 0 2'
}

@test "distances are Euclidean, and are drawn unless floats are asked for" {
    draw_gray 4 3 '255 * (x + y > 0)' >mask.pgm
    assert_equal "$(imgmorph --op distance -f npy mask.pgm | floats 4)" '2 2.2361 2.8284 3.6056'
    assert_equal "$(imgmorph --op distance --outside -f npy mask.pgm | floats 12 | cut -c -5)" '1 0 0'
    grep -qa 'drawing of distances' <(imgmorph --op distance --range 5 mask.pgm)
    run -0 imgmorph --op distance -o out.npy <(pgmmake 1 2 1)
    assert_output --partial 'no background'
    assert_equal "$(floats 2 <out.npy)" 'NaN NaN'
}

@test "what would be ignored, or has no meaning, is refused" {
    assert_refuses 2 'radius applies only' imgmorph --op fill -r 2
    assert_refuses 2 'outside applies only' imgmorph --outside
    assert_refuses 1 'no mask or label map' imgmorph --op distance <(noise_picture 30 30)
}
