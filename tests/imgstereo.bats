#!/usr/bin/env bats
load helpers
load stereo_scene
load texture

rendered_pair() {
    make_stereo_scene
    render <(camera 0) --frames 0 --baseline 0.5 --aov disparity=truth.pfm >left.ppm
    render <(camera 0.5) --frames 0 >right.ppm
}

# shifted_pair DISPARITY [WIDTH [GAIN OFFSET]]
shifted_pair() {
    texture "${2:-150}" 40 2 0 0 0 2 0 >left.pgm
    texture "${2:-150}" 40 2 0 "$(awk "BEGIN { print 2 * $1 }")" 0 2 0 "${@:3}" >right.pgm
    pgmmake 0 "${2:-150}" 40 | imgcalc -f pfm "a + $1" - >truth.pfm
}

@test "every method and preset recovers a rendered scene, and depth to half a percent" {
    rendered_pair
    for options in '-p fast' '-p best' '-m block' ''; do
        # shellcheck disable=SC2086
        imgstereo $options left.ppm right.ppm -o found.pfm
        imgcompare --disparity --max-outliers 5% truth.pfm found.pfm
    done
    assert_near "$(imgcalc 'abs(a / b - 1)' truth.pfm found.pfm | values 1 | median)" 0 0.005
}

@test "fractions of a pixel, negative disparity and another exposure" {
    for disparity in 7.3 20.5 -11.7; do
        shifted_pair $disparity 150 0.5 20
        imgstereo -f pfm left.pgm right.pgm | imgcrop --region 110x40+25+0 |
            imgcompare --disparity --max-epe 0.2 <(imgcrop --region 110x40+25+0 truth.pfm)
    done
}

@test "faint texture is matched through noise" {
    shifted_pair 6
    imgcalc 'a / 5 + 0.4' left.pgm | imgnoise --sigma 8/255 >noisy.pgm
    imgcalc 'a / 5 + 0.4' right.pgm | imgnoise --sigma 8/255 --seed 1 >>noisy.pgm
    imgstereo -f pfm noisy.pgm | imgcompare --disparity --max-outliers 10% truth.pfm
}

@test "a small false match beyond infinity is dropped, unless the range asks for it" {
    noise_picture 210 60 | ppmtopgm >all.pgm
    pamcut -width 190 all.pgm >left.pgm
    pamcut -left 100 -top 10 -width 24 -height 24 left.pgm |
        pnmpaste - 130 10 <(pamcut -left 20 all.pgm) |
        pnmpaste <(pgmnoise -randomseed 2 24 24) 80 10 >right.pgm
    least() { imgstereo "$@" -f pfm left.pgm right.pgm | imgstat | column min; }
    assert_near "$(least)" 20 3
    assert_near "$(least --min-disparity -40)" -30 1
}

@test "a range of several hundred, in several tiles" {
    noise_picture 1000 24 | ppmtopgm >all.pgm
    imgstereo -d 400 -f pfm <(pamcut -width 700 all.pgm) <(pamcut -left 300 all.pgm) |
        imgcrop --region 390x24+310+0 | imgstat >found
    assert_near "$(column min <found)" 300 0.3
    assert_near "$(column max <found)" 300 0.3
}

@test "the mask marks what the board hides, and --sparse leaves that unknown" {
    rendered_pair
    imgstereo --sparse --occlusion hidden.pgm left.ppm right.ppm -o sparse.pfm
    mean_in() { imgcrop --region "$1" hidden.pgm | pamsumm -mean -normalize -brief; }
    assert_near "$(mean_in 8x50+39+35)" 1 0.15
    assert_near "$(mean_in 100x50+55+35)" 0 0.03
    assert_equal "$(imgcompare --disparity truth.pfm sparse.pfm | column missing)" \
        $(($(pamsumm -sum -brief hidden.pgm) / 255))
    imgcompare --disparity --exclude hidden.pgm --max-outliers 1.5% truth.pfm sparse.pfm
}

@test "dim 16-bit views, floats at any scale, and unknown pixels" {
    shifted_pair 6
    for side in left right; do
        imgconvert --depth 16 $side.pgm | imgcalc 'a / 200' - >$side.deep
        imgconvert --depth float $side.pgm |
            imgcalc '1e6 * a + 0 * sqrt(hypot(x - 40, y - 20) - 1.1)' - >$side.pfm
    done
    imgstereo -f pfm left.deep right.deep | imgcompare --disparity --max-epe 0.2 truth.pfm
    for preset in default best; do
        imgstereo -p $preset -f pfm left.pfm right.pfm | imgcompare --disparity truth.pfm >scores
        assert_equal "$(column missing <scores)" 5
        assert_near "$(column epe <scores)" 0 0.2
    done
}

@test "views may take turns in one stream, and threads change nothing" {
    rendered_pair
    imgstereo -j 1 -p best left.ppm right.ppm -o one.pfm
    cat left.ppm right.ppm | imgstereo -j 4 -p best -f pfm | cmp - one.pfm
    imgstereo left.ppm right.ppm -o one.pfm
    cat left.ppm right.ppm left.ppm right.ppm | imgstereo -f pfm | cmp - <(cat one.pfm one.pfm)
    LIGHTPIPE_ISA=base imgstereo -f pfm left.ppm right.ppm | imgcompare --disparity --max-epe 0.01 one.pfm
}

@test "flat and unrelated views have no answer, but do not end a stream" {
    shifted_pair 5
    pgmmake 0.5 150 40 >flat.pgm
    assert_refuses 3 'no detail in common' imgstereo -p best flat.pgm flat.pgm
    assert_refuses 3 'no detail in common' imgstereo left.pgm <(pgmnoise -randomseed 1 150 40)
    cat flat.pgm flat.pgm left.pgm right.pgm | imgstereo -o d%d.pfm 2>message
    assert grep -q '1 of 2 pairs' message
    assert_refuses 3 'no value is known' imgcompare truth.pfm d0.pfm
}

@test "bad pairs and idle options are refused" {
    shifted_pair 5
    assert_refuses 1 'no right one' imgstereo left.pgm
    assert_refuses 1 'sizes differ' imgstereo left.pgm "$IMAGES/ref-1x1.ppm"
    assert_refuses 2 'radius applies only' imgstereo --radius 2 left.pgm right.pgm
    assert_refuses 2 'is above' imgstereo --min-disparity 9 -d 3 left.pgm right.pgm
}
