#!/usr/bin/env bats
load helpers

# assert_curve 'LEVEL...' 'EXPECTED...' OPTION...
assert_curve() {
    local levels expected got
    read -ra levels <<<"$1"
    read -ra expected <<<"$2"
    read -ra got <<<"$(float_image ${#levels[@]} 1 "${levels[@]}" | imgtone "${@:3}" |
        floats ${#levels[@]})"
    for i in "${!expected[@]}"; do
        assert_near "${got[i]}" "${expected[i]}" 2e-4
    done
}

@test "gamma and invert agree with Netpbm at 8 and 16 bits" {
    for maxval in 255 65535; do
        pgmramp -maxval $maxval -lr 1000 2 >ramp.pgm
        assert_near "$(largest_difference <(imgtone --gamma 2.2 ramp.pgm) \
            <(pnmgamma 2.2 ramp.pgm))" 0 $((maxval > 255))
        imgtone --invert ramp.pgm | cmp - <(pnminvert ramp.pgm)
    done
}

@test "each curve has its closed form, and floats are not clamped" {
    assert_curve '0 0.25 1' '-0.4 0.1 1.6' --contrast 2 --brightness 10%
    assert_curve '-0.25 0 0.25 4' '-0.5 0 0.5 2' --gamma 2
    assert_curve '0 0.09090909 1' '0 0.5 1' --log 99
    assert_curve '0 0.5 1' '0 0.090909 1' --exp 99
    assert_curve '0.1 3' '0.4 12' --exposure 2
    assert_curve '2 3 6' '0 0.25 1' --normalize
    assert_curve '2 3 8' '0 0.25 1.5' --range 2,6
    assert_curve '5 5' '5 5' --normalize
}

@test "codings have their published values" {
    assert_curve '0.002 0.18 0.5 1' '0.02584 0.46136 0.73536 1' --encode srgb
    assert_curve '0.01 0.18 1' '0.045 0.40885 1' --encode rec709
    assert_curve '-1 0 0.18 1' '0 0.092864 0.45732 0.66960' --encode cineon
    assert_curve '0.092864 0.669599 1' '0 1 13.522' --decode cineon
}

@test "every byte survives decoding and encoding, also through 16 bits" {
    pgmramp -lr 256 1 >ramp.pgm
    for coding in srgb rec709 adobe prophoto; do
        imgtone --decode $coding -f pfm ramp.pgm | imgtone --encode $coding -d 8 | cmp - ramp.pgm
    done
    imgtone --decode srgb --depth 16 ramp.pgm >linear.pgm
    assert grep -aq 'lightpipe data' linear.pgm
    imgtone --encode srgb --depth 8 linear.pgm | cmp - ramp.pgm
}

@test "options apply in the manual's order, however they are given" {
    assert_curve 0.03 0.5 --invert --gamma 2 --brightness 0.13 --exposure 2
    pgmramp -lr 256 1 >ramp.pgm
    imgtone --contrast 100 --range -49.5,50.5 ramp.pgm | cmp - ramp.pgm
}

@test "exposure acts on the light of a picture, and on the values of data" {
    echo 'P2 2 1 255 0 100' >gray.pgm
    assert_equal "$(imgtone --exposure 1 gray.pgm | samples)" '0 138'
    assert_equal "$(imgtone --exposure 1 --stored gray.pgm | samples)" '0 200'
    assert_equal "$(imgconvert --kind data gray.pgm | imgtone --exposure 1 | samples)" '0 200'
}

@test "tone curves have their closed forms" {
    assert_curve '-1 0 1 3 1e30' '0 0 0.5 0.75 1' --tonemap reinhard --exposure 0
    assert_curve '1 2 9' '0.625 1 1' --tonemap reinhard --exposure 0 --white 2
    assert_curve '0 1 11.2' '0 0.30430 1' --tonemap hable --exposure 0
    assert_curve '0 0.18 1 100' '0 0.26690 0.80380 1' --tonemap aces --exposure 0
}

@test "tone mapping finds the exposure at any scale, and encodes integers once" {
    assert_curve '0 100 400' '0 0.09 0.36' --key 0.18
    for light in 1e-6 1 5e4; do
        float_image 2 1 0 $light >light.pfm
        assert_equal "$(imgtone --tonemap reinhard light.pfm -f pgm | samples)" '0 109'
        assert_equal "$(imgtone --tonemap reinhard light.pfm --encode srgb -d 8 | samples)" '0 109'
        assert_equal "$(imgtone --tonemap reinhard light.pfm --gamma 1 -d 8 | samples)" '0 39'
    done
    ppmmake rgb:80/80/80 1 1 | imgconvert -o gray.hdr
    assert_equal "$(imgtone --exposure 0 gray.hdr -f ppm | samples)" '128 128 128'
}

@test "Reinhard's operator keeps the ratios of the channels" {
    echo 'P3 1 1 10 4 2 1' | imgtone --tonemap reinhard --stored --exposure 0 -f pfm >out.pfm
    assert_equal "$(floats 3 <out.pfm)" '0.32381 0.1619 0.080952' # over 1 + 0.2353
}

@test "equalisation gives each level its rank, at any depth and range" {
    echo 'P2 6 1 255 10 10 11 11 12 200' >gray.pgm
    assert_equal "$(imgtone --equalize gray.pgm | samples)" '0 0 128 128 191 255'
    assert_equal "$(pamdepth 1000 gray.pgm | imgtone --equalize | samples)" '0 0 500 500 750 1000'
    assert_curve '1000.002 -1e30 1000 1000.001 1e30' '0.75 0 0.25 0.5 1' --equalize
    assert_equal "$(echo 'P2 1 2 255 7 7' | imgtone --equalize | samples)" '7 7'
}

@test "equalised colour has the luma of equalised grey, and its own hue" {
    noise_picture 300 40 | pamfunc -multiplier 0.3 >dull.ppm
    imgtone --equalize dull.ppm | imgconvert -c gray >luma.pgm
    imgconvert -c gray dull.ppm | imgtone --equalize | imgcompare --min-psnr 45 luma.pgm
    run -0 samples < <(echo 'P3 3 1 255 0 0 0 60 40 20 200 200 200' | imgtone --equalize)
    assert_output '0 0 0 175 117 58 255 255 255'
}

@test "local equalisation treats each tile by itself, and blends between their centres" {
    draw_gray 80 16 '(x < 40 ? 10 : 200) + y' >halves.pgm
    imgtone --local-equalize --tiles 2x1 --clip-limit 256 halves.pgm >out.pgm
    draw_gray 80 16 '255 * (x < 20 || x >= 60 ? (y + 1) / 16 : \
        x < 40 ? (y + 1) / 16 * (59.5 - x) / 40 : \
        (59.5 - x) / 40 + (y + 1) / 16 * (x - 19.5) / 40)' >truth.pgm
    assert_near "$(largest_difference out.pgm truth.pgm)" 0 1
    pamdepth 65535 halves.pgm | imgtone --local-equalize --tiles 2x1 --clip-limit 256 -d 8 >deep.pgm
    assert_near "$(largest_difference deep.pgm truth.pgm)" 0 1
}

@test "the clip limit bounds the gain in contrast" {
    draw_gray 11 8 '100 + x' | imgtone --local-equalize --tiles 1x1 --clip-limit 3 >out.pgm
    assert_near $(($(pamsumm -max -brief out.pgm) - $(pamsumm -min -brief out.pgm))) 38.6 1
}

@test "alpha is kept, and hidden pixels are not counted" {
    pamstack -quiet -tupletype GRAYSCALE_ALPHA <(echo 'P2 4 1 255 5 10 20 30') \
        <(echo 'P2 4 1 255 0 9 255 77') >alpha.pam
    for option in --equalize --normalize; do
        assert_equal "$(imgtone $option alpha.pam | samples)" '0 0 0 9 128 255 255 77'
    done
    run -0 samples < <(imgtone --local-equalize --tiles 1x1 --clip-limit 256 alpha.pam)
    assert_output '0 0 85 9 170 255 255 77'
}

@test "unknown values stay unknown and affect nothing" {
    float_image 1 4 0.1 inf 0.5 0.3 >holed.pfm
    for options in '-g 2' '--log 9' '--exp 9' '-t aces' '-t hable' '-t reinhard' '--encode cineon' \
        '--decode adobe' --local-equalize; do
        # shellcheck disable=SC2086
        assert_regex "$(imgtone $options holed.pfm | floats 4)" '^[0-9.]+ [0-9.]+ Inf [0-9.]+$'
    done
    assert_equal "$(imgtone --equalize holed.pfm | floats 4)" '0.5 1 Inf 0'
    assert_equal "$(float_image 1 1 inf | imgtone -t aces -n --equalize | floats 1)" Inf
}

@test "a mask or bitmap stays one only while it has two levels" {
    pbmmake -gray 4 2 >bits.pbm
    imgtone --invert bits.pbm | cmp - <(pnminvert bits.pbm)
    assert_equal "$(imgtone --contrast 0.5 bits.pbm | shape)" '4 2 1 255'
    pamdepth -quiet 255 bits.pbm | imgconvert --kind mask >mask.pgm
    assert grep -aq 'lightpipe mask' <(imgtone --invert mask.pgm)
    assert grep -aq 'lightpipe data' <(imgtone --contrast 0.5 mask.pgm)
}

@test "refusals" {
    pgmramp -lr 4 4 | imgconvert --kind labels >labels.pgm
    assert_refuses 1 'labels.pgm: a label map' imgtone --gamma 2 labels.pgm
    assert_refuses 2 'name a change' imgtone labels.pgm
    assert_refuses 2 'tiles applies only' imgtone --equalize --tiles 2x2 labels.pgm
    assert_refuses 2 'white applies only' imgtone --white 2 labels.pgm
    assert_refuses 2 'two different' imgtone --range 1,1 labels.pgm
    assert_refuses 2 'cannot hold' imgtone -i --depth float -f png labels.pgm
}

@test "steps typed as levels are refused, with a spelling that works" {
    pgmmake 0.2 2 2 >gray.pgm
    assert_refuses 2 'brightness 51/255' imgtone --brightness 51 gray.pgm
    imgtone --brightness 51/255 gray.pgm | cmp - <(pgmmake 0.4 2 2)
    assert_refuses 2 'range 11/255,111/255' imgtone --range 11,111 gray.pgm
    imgtone --range 11/255,111/255 gray.pgm | cmp - <(pgmmake 0.4 2 2)
    assert_refuses 0 'range 0/255,200/255' imgtone --range 0,200 gray.pgm
    assert_refuses 0 'range 0/255,200/255' imgquant --levels 4 --range 0,200 gray.pgm
    assert imgtone --brightness 51 gray.pgm -o bright.pfm
}
