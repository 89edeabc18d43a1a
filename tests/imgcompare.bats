#!/usr/bin/env bats
load helpers

@test "a constant error gives the closed forms" {
    draw_gray 20 20 100 >a.pgm
    draw_gray 20 20 110 >b.pgm
    imgcompare a.pgm b.pgm >scores
    assert_near "$(column psnr <scores)" 28.1308 0.0001 # 20 log10(255 / 10)
    assert_near "$(column snr <scores)" 20 0.0001
    assert_near "$(column max_error <scores)" 0.0392157 1e-6
    assert_near "$(column ssim <scores)" 0.995476 1e-5 # (2ab + C1) / (a^2 + b^2 + C1)
}

@test "PSNR agrees with pnmpsnr" {
    pgmnoise -randomseed 1 300 200 >a.pgm
    pnmsmooth -quiet a.pgm >b.pgm
    assert_near "$(imgcompare a.pgm b.pgm | column psnr)" "$(pnmpsnr -machine a.pgm b.pgm)" 0.01
}

@test "SSIM agrees with scikit-image's Gaussian-weighted form" {
    draw_gray 40 30 '(x * 37 + y * y * 11) % 256' >a.pgm
    draw_gray 40 30 '((x * 37 + y * y * 11) % 256) * 0.7 + (x * y) % 50' >b.pgm
    assert_near "$(imgcompare a.pgm b.pgm | column ssim)" 0.910136 1e-5
}

@test "equal levels are equal at any depth, and JSON has null for infinity" {
    run -0 imgcompare --max-error 0 -f json "$IMAGES/ref-rgb.ppm" "$IMAGES/rgba-opaque.pam"
    assert_equal "$(jq -c '[.psnr, .ssim, .max_error]' <<<"$output")" '[null,1,0]'
    assert_equal "$(imgcompare "$IMAGES"/{ref-rgb.ppm,rgb-16.png} | column psnr)" inf
}

@test "--peak range uses the truth's own range" {
    float_image 2 1 100 150 >truth.pfm
    float_image 2 1 105 145 >result.pfm
    assert_near "$(imgcompare --peak range truth.pfm result.pfm | column psnr)" 20 1e-4
    assert_near "$(imgcompare --peak 500 truth.pfm result.pfm | column psnr)" 40 1e-4
}

@test "a missed threshold gives status 3 and still writes the table" {
    draw_gray 4 4 200 >a.pgm
    draw_gray 4 4 201 >b.pgm
    imgcompare --max-error 1/255 --min-psnr 48 a.pgm b.pgm
    assert_refuses 3 'psnr is 48.13' imgcompare --min-psnr 49 a.pgm b.pgm -o scores
    assert_near "$(column psnr <scores)" 48.13 0.01
    assert_refuses 3 'max_error' imgcompare --max-error 0.9/255 a.pgm b.pgm
}

@test "unknown truth is skipped; unknown results are counted and miss any threshold" {
    float_image 3 1 1 inf 2 >truth.pfm
    float_image 3 1 1.5 9 inf >result.pfm
    assert_equal "$(imgcompare truth.pfm result.pfm | tail -1 | cut -f 5-)" $'0.5\t0.5\t1'
    assert_refuses 3 missing imgcompare --max-error 1 truth.pfm result.pfm
}

@test "flow gets endpoint and angular error" {
    flow_image 3 1 0 0 0 0 1e10 1e10 >truth.flo
    flow_image 3 1 1 0 0 0 5 5 >result.flo
    assert_equal "$(imgcompare truth.flo result.flo | tail -1 | cut -f 2,3)" $'0.5\t22.5'
    printf 'P3\n# lightpipe drawing of flow\n3 1 1 0 0 0 0 0 0 0 0 0\n' >drawing.ppm
    assert_refuses 1 'add -f flo' imgcompare truth.flo drawing.ppm
}

@test "a still is repeated; other mismatches are errors" {
    imgconvert --frames 1 "$IMAGES/ref-stream.ppm" >second.ppm
    for still in second.ppm <(cat second.ppm); do
        assert_equal "$(imgcompare "$still" "$IMAGES/ref-stream.ppm" | column psnr | grep -n inf)" 2:inf
    done
    cat second.ppm second.ppm >two.ppm
    assert_refuses 1 'two.ppm ends after 2 frames' imgcompare two.ppm "$IMAGES/ref-stream.ppm"
    assert_refuses 1 'sizes differ' imgcompare second.ppm "$IMAGES/ref-1x1.ppm"
}

@test "SSIM keeps its accuracy for values far above the peak" {
    # One window over stripes of +-a against -+a: 1 - 4a^2 / (2a^2 + C2), with a = 1/64.
    stripes() { awk -v a="$1" 'BEGIN { for (i = 0; i < 121; i++) printf "%.6f\n", 5000 + i % 11 % 2 * 2 * a - a }'; }
    mapfile -t values < <(stripes 0.015625)
    float_image 11 11 "${values[@]}" >a.pfm
    mapfile -t values < <(stripes -0.015625)
    float_image 11 11 "${values[@]}" >b.pfm
    assert_near "$(imgcompare a.pfm b.pfm | column ssim)" 0.296567 1e-4
}

@test "light is compared with a picture on one curve, and labels with untagged labels" {
    pgmramp -lr 40 12 >ramp.pgm
    imgconvert ramp.pgm -o ramp.hdr
    imgcompare --min-psnr 50 ramp.pgm ramp.hdr
    imgcompare --min-psnr 50 ramp.hdr ramp.pgm
    imgconvert --kind labels --depth 16 ramp.pgm >labels.pgm
    imgcompare --max-error 0 ramp.pgm labels.pgm
    imgcompare --max-error 0 labels.pgm ramp.pgm
}

@test "--peak is refused for flow" {
    flow_image 1 1 0 0 >a.flo
    assert_refuses 2 'peak applies only' imgcompare --peak 2 a.flo a.flo
}

@test "outliers of flow are off by 3 pixels and 5%, unless told" {
    flow_image 4 1 0 0 100 0 0 0 0 0 >truth.flo
    flow_image 4 1 4 0 104 0 2 0 1e10 1e10 >result.flo
    assert_equal "$(imgcompare truth.flo result.flo | column outliers)" 0.5
    assert_equal "$(imgcompare --outlier 1 truth.flo result.flo | column outliers)" 1
    imgcompare --max-outliers 50% truth.flo result.flo
    assert_refuses 3 'outliers is 0.5' imgcompare --max-outliers 0.4 truth.flo result.flo
}

@test "disparity is scored in pixels, within masks" {
    float_image 4 1 10 10 10 inf >truth.pfm
    float_image 4 1 10.5 12 7 3 >result.pfm
    echo 'P2 4 1 255 255 255 0 255' >mask.pgm
    scores() { imgcompare --disparity "$@" truth.pfm result.pfm | tail -1 | cut -f 2,6; }
    assert_equal "$(scores)" $'1.833333\t0.6666667'
    assert_equal "$(scores --mask mask.pgm)" $'1.25\t0.5'
    assert_equal "$(scores --exclude mask.pgm)" $'3\t1'
    assert_equal "$(imgcompare --mask mask.pgm truth.pfm result.pfm | column max_error)" 2
    assert_refuses 1 'channel of floats' imgcompare --disparity truth.pfm mask.pgm
    assert_refuses 2 'with --disparity' imgcompare --max-outliers 1% truth.pfm result.pfm
}

@test "masks get region scores after the others" {
    echo 'P2 4 1 255 255 255 0 0' >a.pgm
    echo 'P2 4 1 255 0 255 255 0' >b.pgm
    assert_equal "$(imgcompare --regions a.pgm b.pgm | column overlap)" 0.3333333
    imgconvert --kind mask a.pgm >mask.pgm
    assert_equal "$(imgcompare mask.pgm b.pgm | head -1 | cut -f 2,8)" $'psnr\toverlap'
    assert_refuses 3 'overlap is' imgcompare --min-overlap 0.5 mask.pgm b.pgm
    assert_equal "$(pgmramp -lr 256 9 | imgcompare <(pgmmake 1 256 9 | imgconvert --kind mask) | column max_error)" 1
    assert_refuses 2 'tolerance applies only' imgcompare --tolerance 2 a.pgm b.pgm
}
