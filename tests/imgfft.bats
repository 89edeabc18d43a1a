#!/usr/bin/env bats
load helpers

# waves EXPRESSION: 64x8, where wave(n) has n cycles across and suits both kinds of border.
waves() {
    awk "function wave(n) { return cos(6.283185307 * n * (x + 0.5) / 64) }
        BEGIN { print \"P2 64 8 65535\"
        for (y = 0; y < 8; y++) for (x = 0; x < 64; x++) print int(65535 * ($1) + 0.5) }" | pamtopnm
}

# The places and values of the floats above 1e-4, of COUNT on standard input.
peaks() {
    floats "$1" | awk '{ for (i = 1; i <= NF; i++) if ($i > 1e-4) printf "%d:%.3f ", i - 1, $i }'
}

@test "a wave gives its mean in the centre and half its amplitude on each side" {
    waves '0.5 + 0.2 * wave(5)' >in.pgm
    assert_equal "$(imgfft in.pgm -f npy | peaks 512)" '283:0.100 288:0.500 293:0.100 '
}

@test "a moved point has a flat spectrum and a sloping phase" {
    float_image 5 1 0 5 0 0 0 >row.pfm
    float_image 1 5 0 5 0 0 0 >column.pfm
    for name in row.pfm column.pfm; do
        assert_equal "$(imgfft $name -f npy | floats 5)" '1 1 1 1 1'
        assert_equal "$(imgfft --op phase $name -f npy | floats 5)" '144 72 0 -72 -144'
        assert_equal "$(imgfft --op complex $name | floats 2)" '-0.80902 -0.58779'
    done
}

@test "the inverse restores any size, colour and alpha" {
    for size in '1 1' '1 7' '37 23' '64 50'; do
        # shellcheck disable=SC2086
        noise_picture $size >in.ppm
        imgfft --op complex in.ppm | imgfft --op inverse -f ppm | cmp - in.ppm
        imgfft --op inverse --phase <(imgfft --op phase in.ppm -f pfm) <(imgfft in.ppm -f pfm) \
            -f ppm | cmp - in.ppm
    done
    pamstack -quiet -tupletype RGB_ALPHA in.ppm <(pgmramp -lr 64 50) >in.pam
    imgfft --op complex in.pam | imgfft --op inverse -f pam | cmp - in.pam
}

@test "ideal filters part three waves" {
    waves '0.5 + 0.1 * wave(2) + 0.1 * wave(8) + 0.1 * wave(20)' >in.pgm
    while read -r option band kept; do
        for edge in mirror wrap; do
            imgfft --shape ideal --edge $edge "$option" "$band" in.pgm >out.pgm
            assert_near "$(largest_difference out.pgm <(waves "0.5 + 0.1 * ($kept)"))" 0 1
        done
    done <<<'--low-pass 1/16 wave(2)
        --high-pass 0.2 wave(20)
        --band-pass 1/16,0.2 wave(8)
        --band-stop 1/16,0.2 wave(2) + wave(20)'
}

@test "smooth filters have their stated gains, along either axis" {
    waves '0.5 + 0.2 * wave(8) + 0.2 * wave(16)' >in.pgm
    while read -r gain options; do
        waves "0.5 + 0.1 * wave(8) + 0.2 * $gain * wave(16)" >expected.pgm
        # shellcheck disable=SC2086
        pamflip -xy in.pgm | imgfft --low-pass 1/8 $options | pamflip -xy >out.pgm
        assert_near "$(largest_difference out.pgm expected.pgm)" 0 1
    done <<<'1/17
        1/65 --order 3
        1/16 --shape gaussian'
}

@test "one side does not bleed into the other unless the image wraps" {
    draw_gray 100 3 'x < 50 ? 0 : 200' >in.pgm
    assert_equal "$(imgfft -l 0.1 in.pgm | pamcut 0 0 1 1 | samples)" 0
    assert_near "$(imgfft -l 0.1 -e wrap in.pgm | pamcut 0 0 1 1 | samples)" 80 10
}

@test "unknown values do not spread, and floats get no offset" {
    float_image 4 1 2 inf 2 2 >in.pfm
    assert_equal "$(imgfft -l 0.1 in.pfm | floats 4)" '2 Inf 2 2'
    assert_equal "$(imgfft in.pfm -f pfm | peaks 4)" '2:2.000 '
    assert_near "$(pgmmake 0.3 5 5 | imgfft --high-pass 0.1 -f pfm | floats 1)" 0 1e-6
}

@test "the drawing is in decibels" {
    waves '0.1 + 0.02 * wave(5)' | imgfft --range -60,-20 >out.pgm
    assert_equal "$(pamcut 32 4 1 1 out.pgm | samples)" 255
    assert_near "$(pamcut 37 4 1 1 out.pgm | samples)" 127.5 1
    assert_refuses 1 'drawing of a spectrum.*-f pfm' imgfft --op inverse out.pgm
}

@test "what would be ignored or cannot be done is refused" {
    pgmmake 0 2 2 >in.pgm
    assert_refuses 1 'needs the floats' imgfft --op inverse in.pgm
    assert_refuses 2 'without a filter' imgfft --op phase -l 0.1
    assert_refuses 2 'to a filter' imgfft --shape ideal
    assert_refuses 2 'no frequency' imgfft --band-pass 0.3,0.1
    assert_refuses 2 'cycles per pixel' imgfft --band-stop 10,30
    assert_refuses 2 'npy' imgfft --op complex -f png
}

@test "a wave is found at lengths of every mix of factors" {
    for length in 8 17 18 25 30 49 202 360 1000; do
        draw_gray $length 1 "int(128.5 + 102 * cos(6.283185307 * 3 * x / $length))" >row.pgm
        pamflip -xy row.pgm >column.pgm
        for name in row.pgm column.pgm; do
            assert_equal "$(imgfft $name -f npy | floats $length | tr ' ' '\n' |
                awk '$1 > 0.01 { printf "%d:%.1f ", NR - 1, $1 }')" \
                "$((length / 2 - 3)):0.2 $((length / 2)):0.5 $((length / 2 + 3)):0.2 "
        done
    done
}
