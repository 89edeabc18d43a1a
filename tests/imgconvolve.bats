#!/usr/bin/env bats
load helpers

# kernel WIDTH HEIGHT EXPRESSION: rows of weights from an awk expression in x and y.
kernel() {
    awk "BEGIN { for (y = 0; y < $2; y++) {
        for (x = 0; x < $1; x++) printf \"%s \", $3; print \"\" } }"
}

@test "a bright pixel becomes the kernel, and correlation turns it" {
    draw_gray 3 3 'x == 1 && y == 1' >dot.pgm
    assert_equal "$(imgconvolve -k '1 2 3; 4 5 6; 7 8 9' dot.pgm | samples)" '1 2 3 4 5 6 7 8 9'
    assert_equal "$(imgconvolve -c -k '1 2 3; 4 5 6; 7 8 9' dot.pgm | samples)" '9 8 7 6 5 4 3 2 1'
    assert_equal "$(imgconvolve -k '1 2; 3 4' dot.pgm | samples)" '1 2 0 3 4 0 0 0 0'
    assert_equal "$(imgconvolve -k '1 2; 3 4' --origin 0,0 dot.pgm | samples)" '0 0 0 0 1 2 0 3 4'
}

@test "agrees with pnmconvol inside the border" {
    noise_picture 150 40 >in.ppm
    for weights in '0,-1,0;-1,5,-1;0,-1,0' '.1,.2,0;.3,-.1,.1;0,.25,.15' '.11,.23,.37'; do
        pnmconvol -quiet -matrix="$weights" in.ppm | pamcut 1 1 148 38 >theirs.ppm
        imgconvolve --correlate --kernel "$weights" in.ppm | pamcut 1 1 148 38 >ours.ppm
        assert_near "$(largest_difference ours.ppm theirs.ppm)" 0 1
    done
}

@test "each edge rule, with a kernel wider than the image" {
    draw_gray 2 1 '10 + 10 * x' >in.pgm
    for method in direct separable fourier; do
        for pair in 'mirror:110 100' 'clamp:100 110' 'zero:30 30'; do
            run imgconvolve -m $method -e "${pair%:*}" -k '1 1 1 1 1 1 1' in.pgm -o out.pgm
            assert_equal "$(samples <out.pgm)" "${pair#*:}"
        done
    done
}

@test "all methods give one result at each depth" {
    noise_picture 170 90 >bytes.ppm
    pamdepth 65535 bytes.ppm >deep.ppm
    pamstack -quiet -tupletype RGB_ALPHA bytes.ppm <(draw_gray 170 90 '(x > 60) * y') >alpha.pam
    kernel 3 3 '(x + 1) * (y + 2)' >small
    kernel 24 13 '(x + 1) * (y % 5)' >large
    kernel 7 5 '(x - 2) * (y + 1)' >signed
    for name in bytes.ppm deep.ppm alpha.pam; do
        for weights in small large signed; do
            imgconvolve -n --kernel-file $weights -m direct $name >expected
            for method in auto separable fourier; do
                imgconvolve -n --kernel-file $weights -m $method $name >out
                assert_near "$(largest_difference out expected)" 0 1
            done
        done
    done
}

@test "bytes are the exact sums, rounded and clipped" {
    noise_picture 200 9 >in.ppm
    for weights in sharpen emboss box '3 -20 40 -20 1' '100/7 -100/7 1/7'; do
        imgconvolve -k "$weights" --offset 10/255 in.ppm -f pfm | imgconvert -q --depth 8 >exact.ppm
        imgconvolve -k "$weights" --offset 10/255 in.ppm | cmp - exact.ppm
    done
}

@test "floats keep negative sums, and integers say when they lose them" {
    draw_gray 3 1 '102 - 51 * x' >in.pgm
    assert_equal "$(imgconvolve -k '1 0 -1' in.pgm -f pfm | floats 3)" '-0.2 -0.4 -0.2'
    assert_equal "$(imgconvolve -k '4 0 -4' -n -g 2 --offset 1 in.pgm | samples)" '153 51 153'
    run imgconvolve -k '1 0 -1' in.pgm -o out.pgm
    assert_output --partial 'negative results are clipped'
}

@test "unknown values do not spread, whatever the weights sum to" {
    float_image 5 1 2 2 inf 2 5 >in.pfm
    for method in direct separable fourier; do
        assert_equal "$(imgconvolve -m $method -k '1 1 1' in.pfm | floats 5)" '6 6 Inf 10.5 12'
        assert_equal "$(imgconvolve -m $method -k '1 0 -1' --offset 1 in.pfm | floats 5)" \
            '1 1 Inf 4 4'
        assert_equal "$(imgconvolve -m $method -k '0 0 1' in.pfm | floats 5)" '2 2 2 Inf 2'
    done
}

@test "transparent colours do not show" {
    pamstack -quiet -tupletype GRAYSCALE_ALPHA <(draw_gray 3 1 'x < 2 ? 100 : 255') \
        <(draw_gray 3 1 'x < 2 ? 255 : 0') >in.pam
    assert_equal "$(imgconvolve -k '1 1 1' -n in.pam | samples)" '100 255 100 170 100 85'
    assert_equal "$(imgconvolve -k '-1 3 -1' in.pam | samples)" '100 255 100 255 255 0'
    assert_equal "$(imgconvolve -k '1 -2 1' --offset 0.2 in.pam | samples)" '51 255 51 255 0 0'
}

@test "kernels as people write them" {
    noise_picture 20 10 >in.ppm
    imgconvolve -k '1 2 1; 0 4 -1' -n in.ppm >expected
    for text in '[[1, 2, 1], [0, 4, -1]]' '1,2,1;0,4,-1;' '[1/7 2/7 1/7; 0 4/7 −1/7]'; do
        imgconvolve -k "$text" -n in.ppm | cmp - expected
    done
    for text in '\xef\xbb\xbf# ours; new\r\n1\t2\t1\r\n\r\n0\t4\t-1e0 # last' '1;2;1\n0;4;-1\n'; do
        imgconvolve --kernel-file <(printf %b "$text") -n in.ppm | cmp - expected
    done
    imgconvolve --kernel-image <(float_image 3 2 1 2 1 0 4 -1) -n in.ppm | cmp - expected
}

@test "a bad kernel is refused at its place" {
    assert_refuses 2 "row 2: weight 3, 'x4', is not a number" imgconvolve -k '1 2 1; 2 3 x4'
    assert_refuses 2 'row 2: this row has 2 weights, but the first has 3' imgconvolve -k '1 2 1; 2 3'
    assert_refuses 2 'decimal mark' imgconvolve -k '0,25 0,5 0,25'
    assert_refuses 2 'no weights' imgconvolve -k ''
    assert_refuses 2 "did you mean 'sharpen'" imgconvolve -k sharp
    assert_refuses 2 'kernel-file' imgconvolve -k weights.txt
    assert_refuses 2 'give one of' imgconvolve
    assert_refuses 2 'column times a row' imgconvolve -k sharpen -m separable
    assert_refuses 2 'inside the kernel' imgconvolve -k sharpen --origin 3,0
    assert_refuses 2 'every weight is 0' imgconvolve -k '0 0' -n
    printf '1 2\n\n3 nan\n' >weights
    assert_refuses 1 "weights:3: weight 2, 'nan'" imgconvolve --kernel-file weights
    pgmmake 0 2 2 | imgconvert --kind labels >labels.pgm
    assert_refuses 1 'labels cannot be blended' imgconvolve -k box labels.pgm
    assert_refuses 1 'kernel-image' imgconvolve --kernel-file labels.pgm
}

@test "arrays from JSON, C, Python, MATLAB, spreadsheets and libvips are the same kernel" {
    noise_picture 9 7 >in.ppm
    imgconvolve -k '1 -2 3; 4 5 6' -g 1/16 in.ppm >expected.ppm
    while IFS= read -r text; do
        printf '%b' "$text" >kernel.txt
        imgconvolve --kernel-file kernel.txt -g 1/16 in.ppm | cmp - expected.ppm
    done <<'END'
[\n  [\n    1,\n    -2,\n    3\n  ],\n  [\n    4,\n    5,\n    6\n  ]\n]\n
[[1. -2.\n  3.]\n [4. 5.\n  6.]]
{ {1.0f, -2.0f, 3.0f} ,\n  {4.0f, 5.0f, 6.0f} };
((1, -2, 3), (4, 5, 6))
% weights\n[1 \xe2\x80\x932 3\n 4 5 6];
"1","-2","3"\r\n"4","5","6"\r\n
3 2\n1 -2 3\n4 5 6\n
3 2 2 0\n2 -4 6\n8 10 12\n
END
    printf '3 2 16\n1 -2 3\n4 5 6\n' | tee kernel.mat >kernel.txt
    imgconvolve --kernel-file kernel.mat in.ppm | cmp - expected.ppm
    imgconvolve --kernel-file kernel.txt -n in.ppm |
        cmp - <(imgconvolve -nk '3 2 16; 1 -2 3; 4 5 6' in.ppm)
    printf '2 1 1 128\n1 -1\n' >offset.mat
    assert_refuses 1 'give --offset 128/255' imgconvolve --kernel-file offset.mat in.ppm
    assert_refuses 2 'not a number' imgconvolve -k '"0,5","0,5"' in.ppm
}
