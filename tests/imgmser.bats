#!/usr/bin/env bats
load helpers
load texture

# A dark ellipse with semi-axes 30 and 12 at 30 degrees, and a bright 20x20 square.
draw_shapes() {
    local along='((x - 45.5) * 0.866 - (y - 40) * 0.5)' across='((x - 45.5) * 0.5 + (y - 40) * 0.866)'
    draw_gray 130 80 "($along / 30) ^ 2 + ($across / 12) ^ 2 < 1 ? 20 :\
        (x >= 100 && x < 120 && y >= 10 && y < 30) ? 240 : 128"
}

@test "an ellipse and a square are found once each, with their moments" {
    draw_shapes >shapes.pgm
    imgmser --polarity dark -f tsv shapes.pgm >low
    assert_equal "$(wc -l <low)" 2
    for expected in 'x 45.5 0.1' 'y 40 0.1' 'major 30 0.3' 'minor 12 0.2' 'angle 30 0.5'; do
        read -r name value tolerance <<<"$expected"
        assert_near "$(column "$name" <low)" "$value" "$tolerance"
    done
    imgmser --polarity bright -f tsv shapes.pgm >high
    assert_equal "$(cut -f 2,3,7-10 high | tail -n +2 | xargs)" \
        '109.500 19.500 11.547 11.547 400 1'
    assert_equal "$(imgmser -f tsv shapes.pgm | column polarity | sort | xargs)" '-1 1'
    assert_equal "$(imgmser --min-area 401 -f tsv shapes.pgm | column polarity)" -1
    assert_equal "$(imgmser --max-area 5% -f tsv shapes.pgm | column polarity)" 1
}

@test "nested regions are all found, and only 4-connected pixels join" {
    draw_gray 99 99 '(x > 9 && x < 50 && y > 9 && y < 50 ? 100 : 250) - (x > 19 && x < 30 && y > 19 && y < 30) * 90 - (x > 29 && x < 38 && y > 29 && y < 38) * 90' |
        imgmser --polarity dark -f tsv | column area | sort -n >areas
    assert_equal "$(xargs <areas)" '64 100 1600'
}

@test "lighting, depth and the scale of floats change nothing" {
    draw_shapes >shapes.pgm
    ellipses() { imgmser -d none -f tsv | cut -f 2,3,7-10 | sort; }
    ellipses <shapes.pgm >expected
    pamfunc -multiplier 0.2 shapes.pgm | pamfunc -adder 99 | ellipses | cmp - expected
    pamdepth 65535 shapes.pgm | pamfunc -shiftright 6 | ellipses | cmp - expected
    pamtopfm shapes.pgm | ellipses | cmp - expected
}

@test "unknown pixels are in no region" {
    # shellcheck disable=SC2046
    float_image 20 20 $(perl -e 'for $y (0 .. 19) { for $x (0 .. 19) {
        print $x == 12 || $x == 4 && $y == 4 ? "inf " : $x > 1 && $x < 10 && $y > 1 && $y < 10 ? "-5 " : "70 " } }') |
        imgmser --polarity dark -f tsv | column area >areas
    assert_equal "$(<areas)" 63
}

@test "blank pictures, ramps and single rows have no regions" {
    for picture in '64 64 90' '256 40 x' '1 1 7' '1 20 y'; do
        read -r width height value <<<"$picture"
        assert_equal "$(draw_gray "$width" "$height" "$value" | imgmser -f tsv | wc -l)" 1
    done
}

@test "descriptors match through a shear, a turn and a zoom" {
    spots() { pamfunc -min 150 | pamfunc -max 165; }
    texture 150 150 | spots | imgmser --polarity bright -f tsv >first
    texture 260 260 0.3 0.7 -55 -0.6 0.35 105 | spots | imgmser --polarity bright -f tsv >second
    nearest_rows first second | awk '$1 > 25 && $1 < 125 && $2 > 25 && $2 < 125 { all++
        right += (0.3 * $3 + 0.7 * $4 - 55 - $1) ^ 2 + (0.35 * $4 - 0.6 * $3 + 105 - $2) ^ 2 < 4 }
        END { print right, all; exit right < 6 || right < 0.6 * all }'
}

@test "a patch shows its ellipse as a circle" {
    draw_shapes | imgmser --polarity dark --extent 2 --patch-size 40 --patches patch.pgm >drawn.ppm
    draw_gray 40 40 '(x - 19.5) ^ 2 + (y - 19.5) ^ 2 < 100 ? 20 : 128' >circle.pgm
    imgcompare --min-psnr 26 circle.pgm patch.pgm
    assert_equal "$(sed -n 2p drawn.ppm)" '# lightpipe drawing of regions'
    assert_refuses 2 'two outputs' imgmser --patches - circle.pgm
    assert_refuses 2 'add -f tsv' imgmser --descriptor hog circle.pgm
}
