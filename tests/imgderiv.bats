#!/usr/bin/env bats
load helpers

# middle COUNT: the middle one of the last COUNT floats on standard input.
middle() {
    floats "$1" | cut -d ' ' -f $(($1 / 2 + 1))
}

@test "central differences, and their edge rules" {
    draw_gray 4 1 '51 * (x * x - x) / 2' >in.pgm
    assert_equal "$(imgderiv --op dx -s 0 in.pgm -f pfm | floats 4)" '0 0.1 0.3 0.2'
    assert_equal "$(imgderiv --op dx -s 0 -e zero in.pgm -f pfm | floats 4)" '0 0.1 0.3 -0.1'
    assert_equal "$(imgderiv --op dxx -s 0 in.pgm -f pfm | floats 4)" '0 0.2 0.2 -0.4'
    assert_equal "$(pamflip -xy in.pgm | imgderiv --op dy -s 0 -f npy | floats 4)" '0 0.1 0.3 0.2'
}

@test "the gradient of a slope is exact at every sigma and depth" {
    draw_gray 35 35 '110 + 4 * x - 3 * y' >in.pgm
    imgconvert --depth float in.pgm >in.pfm
    for name in in.pgm in.pfm; do
        for sigma in 0 0.3 1 4; do
            assert_near "$(imgderiv -s $sigma $name -f pfm | middle 1225)" 0.019608 1e-6
            assert_near "$(imgderiv --op direction -s $sigma $name -f pfm | middle 1225)" 36.87 0.01
        done
        assert_near "$(imgderiv --op gradient $name -f flo | middle 2450)" -0.011765 1e-6
    done
}

@test "higher derivatives of a polynomial" {
    draw_float 25 25 '((x - 12) ^ 3 * (y - 12) + 5 * (x - 12) ^ 2 - (y - 12) ^ 2) / 100' >in.pfm
    for sigma in 0 0.5 2; do
        assert_near "$(imgderiv --order 3,1 -s $sigma in.pfm -f pfm | middle 625)" 0.06 1e-5
        assert_near "$(imgderiv --op laplace -s $sigma in.pfm -f pfm | middle 625)" 0.08 1e-5
    done
}

@test "a wide Gaussian damps a wave by the known factor" {
    draw_float 601 1 'sin((x - 300) / 20) + cos((x - 300) / 20)' >in.pfm
    # exp(-1/2) / 20^n, with the signs of the wave's derivatives
    assert_near "$(imgderiv --op dx -s 20 in.pfm -f pfm | middle 601)" 0.0303265 3e-6
    assert_near "$(imgderiv --op dxx -s 20 in.pfm -f pfm | middle 601)" -0.00151633 2e-7
    assert_near "$(imgderiv --order 3,0 -s 20 in.pfm -f pfm | middle 601)" -7.58163e-5 3e-8
}

@test "integers and floats agree across tiles and borders" {
    noise_picture 1030 70 >in.ppm
    imgconvert --depth float in.ppm >in.pfm
    for options in '--op magnitude' '--op dxy -s 3 -e zero' '--op laplace -s 2 -e clamp'; do
        # shellcheck disable=SC2086
        imgcompare --min-psnr 120 <(imgderiv $options in.ppm -f pfm) <(imgderiv $options in.pfm -f pfm)
    done
}

@test "colour is luma unless each channel is asked for, and unknowns do not spread" {
    printf 'P3 3 1 255 0 0 0 51 0 102 102 0 204\n' >in.ppm
    assert_equal "$(imgderiv --op dx -s 0 in.ppm -f pfm | middle 3)" 0.1054
    assert_equal "$(imgderiv --op dx -s 0 -c in.ppm -f pfm | floats 6)" '0.2 0 0.4 0.1 0 0.2'
    assert_equal "$(float_image 5 1 3 3 inf 3 5 | imgderiv -s 0 -f pfm | floats 5)" '0 0 Inf 1 1'
}

@test "a Gabor filter measures its own wave, and no other" {
    draw_float 41 41 '7 + 0.25 * cos(6.2831853 / 8 * ((x - 20) * 0.8660254 - (y - 20) * 0.5) + 1)' >in.pfm
    gabor() { imgderiv --op gabor "$@" in.pfm -f pfm | middle 1681; }
    assert_near "$(gabor --angle 30)" 0.25 0.002
    assert_near "$(gabor --angle 30 --aspect 2)" 0.25 0.002
    assert_near "$(gabor --angle 30 --phase 0)" 0.13508 0.002
    assert_near "$(gabor --angle 30 --phase 90)" 0.21037 0.002
    assert_near "$(gabor --angle 120)" 0 0.002
    assert_near "$(gabor --angle 30 --wavelength 4 --sigma 4)" 0 0.004
    assert_near "$(gabor --angles 6 --bank strongest)" 0.25 0.002
}

@test "a Gabor filter gives integers, in two passes, what its whole kernel gives floats" {
    for size in '600 40' '1 9' '1 1'; do
        # shellcheck disable=SC2086
        noise_picture $size >in.ppm
        for options in '-a 30' '-a 200 --phase 50 -e zero' '-a 90 --aspect 0.5' \
            '-s 1 --aspect 2'; do
            # shellcheck disable=SC2086
            gabor() { imgderiv --op gabor $options -f pfm; }
            imgconvert in.ppm -f pfm | gabor >whole.pfm
            gabor <in.ppm >passes.pfm
            assert_equal "$(imgcalc 'abs(a - b) < 1e-5' whole.pfm passes.pfm -f pgm | samples |
                xargs -n 1000 | tr ' ' '\n' | sort -u)" 255
        done
    done
}

@test "a flat frame is drawn black, and leaves the scale open" {
    ppmmake rgb:40/80/c0 30 20 >flat.ppm
    noise_picture 30 20 >busy.ppm
    for options in '-s 9' '--op gabor -a 20' '--op gabor -a 20 --aspect 0.5'; do
        read -ra words <<<"$options"
        cat flat.ppm busy.ppm | imgderiv "${words[@]}" -o out%d.pgm
        assert_equal "$(pamsumm -max -brief out0.pgm)" 0
        imgderiv "${words[@]}" busy.ppm | cmp - out1.pgm
    done
}

@test "a bank is its filters in order, as frames or channels" {
    noise_picture 30 20 >in.ppm
    for wavelength in 4 8; do
        for angle in 10 100; do imgderiv --op gabor -w $wavelength -a $angle in.ppm -f pfm; done
    done >expected
    bank=(imgderiv --op gabor -w 4 -a 10 --angles 2 --scales 2 in.ppm)
    "${bank[@]}" -f pfm | cmp - expected
    assert_equal "$("${bank[@]}" | shape | uniq -c | xargs)" '4 30 20 1 255'
    assert_near "$("${bank[@]}" --bank channels -f npy | floats 1)" \
        "$(imgderiv --op gabor -w 8 -a 100 in.ppm -f npy | floats 1)" 1e-6
}

@test "a drawing's scale is the range, or that of the first frame with signal" {
    for step in 0 100 40; do draw_gray 2 1 "$step * x"; done >video.pgm
    imgderiv -s 0 video.pgm -o out%d.pgm
    assert_equal "$(for i in 0 1 2; do samples <out$i.pgm; done | xargs)" '0 0 255 255 102 102'
    assert_equal "$(draw_gray 2 1 '40 * x' | imgderiv -s 0 --range 100/255 | samples)" '51 51'
    grep -q 'drawing of derivatives' out0.pgm
}

@test "a large picture is drawn to scale even if its sample is blank" {
    pgmmake 1 3 3 | pnmpad -black -right 1500 -bottom 1500 | imgderiv >out.pgm
    assert_equal "$(pamsumm -max -brief out.pgm)" 255
}

@test "what would be ignored or cannot be done is refused" {
    assert_refuses 2 'only to --op gabor' imgderiv --angle 3
    assert_refuses 2 'without --order' imgderiv --op dx --order 1,1
    assert_refuses 2 'whole numbers' imgderiv --order 1.5,0
    assert_refuses 2 'to drawings' imgderiv --range 1 -f pfm
    assert_refuses 2 'needs -f npy' imgderiv --op gabor --angles 2 --bank channels
    assert_refuses 2 'pixels wide' imgderiv --op gabor -w 500 --scales 4
    pgmmake 0 2 2 | imgconvert --kind labels >labels.pgm
    assert_refuses 1 'labels' imgderiv labels.pgm
}
