#!/usr/bin/env bats
# tests/unit/formula.c holds each function against the C library.
load helpers

value() {
    imgcalc --size 1x1 -q --format=pfm -j 1 "$1" | floats 1
}

@test "arithmetic agrees with pamarith, at 8 and 16 bits" {
    noise_picture 531 7 >a
    pamflip -lr a >b
    for maxval in 255 65535; do
        pamdepth $maxval a >a.ppm
        pamdepth $maxval b >b.ppm
        for pair in 'difference abs(a-b)' 'add a+b' 'subtract a-b' 'minimum min(a,b)' \
            'maximum max(a,b)'; do
            imgcalc -q "${pair#* }" a.ppm b.ppm | cmp - <(pamarith "-${pair% *}" a.ppm b.ppm)
        done
    done
    imgcalc 'a * b' a b | cmp - <(pamarith -multiply a b)
    pamflip -lr b | imgcalc '1 - a' | cmp - <(pnminvert a)
}

@test "precedence and spelling" {
    while read -r wanted formula; do
        assert_equal "$formula = $(value "$formula")" "$formula = $wanted"
    done <<'END'
7 1 + 2 * 3
-4 -2^2
512 2^3**2
0.125 2^-3
1 8 / 4 / 2
2 -7 % 3
1 7%3
0.25 50% - 25%
1 1 < 2 < 3
0 3 > 2 > 2
1 1 || 0 && 0
1 not 1 == 2 and 2 != 3
3 0 ? 1 : 0 ? 2 : 3
12 s = 2; s = s + 1; s * 4;
13 hypot(3, 4, 12)
5 max(1, 5, 2, 3)
0.5 smoothstep(2, 4, 3) * sign(.5e1)
180 degrees(pi)
3 mix(2, 6, 0.25) + fract(2) + clamp(-1, 0, 1)
END
    assert_equal "$(imgcalc '-floor(x + 1.5)' --size 1x1 -f pfm | floats 1)" -1
}

@test "a malformed formula is refused at its place" {
    pgmmake 0.5 2 2 >a.pgm
    while IFS='|' read -r formula message; do
        assert_refuses 2 "$message" imgcalc "$formula" a.pgm
    done <<'END'
a + * 2|character 5, at '\*': expected a number
(a + 1|at its end: expected '\)'
2a|character 2, .*to multiply, write \*
sqr(a)|character 1, .*did you mean 'sqrt'
1 + pow(a)|character 5, .*pow takes 2 arguments, not 1
a = 1|character 3, .*to compare, write ==
a ? 1|at its end: expected ':'
x / widht|character 5, .*did you mean 'width'
a.q|character 1, .*expected \.r
a[1]|a.pgm has no such channel
a[1|at its end: expected a number and
a + c|character 5, .*image 3, but 1 was given
1e99|not a number that a float can hold
|at its end: expected a number
END
    assert_refuses 2 'nesting' imgcalc "$(printf '(%.0s' {1..20000})a" a.pgm
    assert_refuses 2 'does not use a.pgm' imgcalc a a.pgm a.pgm
    assert_refuses 2 '--size applies only' imgcalc --size 2x2 a
    assert_refuses 1 'sizes differ' imgcalc a+b a.pgm <(pgmmake 0.5 3 2)
}

@test "channels are picked, shuffled and joined" {
    echo P3 2 1 255 10 20 30 40 50 60 >c.ppm
    echo P2 2 1 255 255 51 >g.pgm
    assert_equal "$(imgcalc 'a.b, a[1], a.red' c.ppm | samples)" '30 20 10 60 50 40'
    assert_equal "$(imgcalc 'a * b' c.ppm g.pgm | samples)" '10 20 30 8 10 12'
    assert_equal "$(imgcalc 'a * channel' c.ppm | samples)" '0 20 60 0 50 120'
    assert_equal "$(imgcalc 'a.luma' c.ppm | samples)" '18 48'
    assert_equal "$(imgcalc 'a.g, a, 0' g.pgm | samples)" '255 255 0 51 51 0'
    imgcalc 'a, b' c.ppm g.pgm >alpha.pam
    assert grep -qa RGB_ALPHA alpha.pam
    assert_equal "$(imgcalc '1 - a' alpha.pam | samples)" '245 235 225 255 215 205 195 51'
    assert_equal "$(imgcalc 'a.b, a.g, a.r' alpha.pam | samples)" '30 20 10 255 60 50 40 51'
    imgcalc a.alpha alpha.pam | cmp - <(pamtopnm g.pgm)
    assert_equal "$(imgcalc a.alpha c.ppm | samples)" '255 255'
}

@test "x, y, frame and random" {
    imgcalc --size 600x3 '(x % 200 + 20 * y) / 255' | cmp - <(draw_gray 600 3 'x % 200 + 20 * y')
    assert_equal "$(imgcalc --size 3x2 '(width * 10 + height) / 255' | samples)" '32 32 32 32 32 32'
    assert_equal "$(imgcalc --size 1x1 --frames 3 'frame / 255' | pamsplit -quiet - f%d; samples <f2)" 2
    assert_near "$(imgcalc --size 700x90 'random < 0.2' | pamsumm -mean -normalize -brief)" 0.2 0.01
}

@test "a comparison makes a mask, and is exact in steps of the image" {
    draw_gray 246 1 'x + 10' >a.pgm
    draw_gray 246 1 x >b.pgm
    count() { imgcalc "$1" a.pgm b.pgm | pamsumm -sum -brief | awk '{ print $1 / 255 }'; }
    assert_equal "$(count 'a - b == 10/255')" 246
    assert_equal "$(count 'a - b > 10/255 || a - b < 10/255')" 0
    assert_equal "$(count 'b >= 128/255')" 118
    assert_equal "$(count 'floor(b * b.maxval) == x')" 246
    assert grep -qa 'lightpipe mask' <(imgcalc 'a > 0.5' a.pgm)
}

@test "a tabulated formula equals the direct one" {
    noise_picture 400 230 >8.ppm
    pamdepth 65535 8.ppm | pnmsmooth -quiet >16.ppm
    for name in 8.ppm 16.ppm; do
        for depth in 8 16 float; do
            imgcalc -q --depth $depth '1.2 * a^0.7' $name |
                cmp - <(imgcalc -q --depth $depth '1.2 * a^0.7 + 0 * x' $name)
        done
    done
    run -0 imgcalc '1.2 * a^0.7' 8.ppm -o out
    assert_output --partial clipped
    run -0 imgcalc '1.2 * a^0.7' <(pgmmake 0.5 300 300) -o out
    assert_output ''
}

@test "floats are not clipped, and unknowns spread unless asked about" {
    assert_equal "$(echo P2 2 1 4 1 4 | imgcalc '2 * a - 1.5' -f pfm | floats 2)" '-1 0.5'
    float_image 3 1 2 inf 0 >f.pfm
    assert_equal "$(imgcalc 'max(1 / a, 0)' f.pfm | floats 3)" '0.5 Inf Inf'
    assert_equal "$(imgcalc 'a > 1 ? 5 : 6' f.pfm | floats 3)" '5 Inf 6'
    assert_equal "$(imgcalc 'known(a) ? a : 9' f.pfm | floats 3)" '2 9 0'
    assert_equal "$(imgcalc 'isnan(a) || a > 1' f.pfm | samples)" '255 255 0'
}

@test "labels count as themselves, and flow stays flow" {
    printf 'P2\n# lightpipe labels\n3 1 255 0 2 7\n' >labels.pgm
    assert_equal "$(imgcalc 'a == 7' labels.pgm | samples)" '0 0 255'
    imgcalc 'a == 2 ? 9 : a' labels.pgm >out.pgm
    assert_equal "$(samples <out.pgm)" '0 9 7'
    assert grep -qa 'lightpipe labels' out.pgm
    assert_equal "$(echo P2 3 1 99 5 6 7 | imgcalc '(a == 2) * b' labels.pgm | samples)" '0 6 0'
    assert_refuses 1 'labels do not fit' imgcalc 'a * 100' labels.pgm
    flow_image 1 1 3 4 >f.flo
    imgcalc '-2 * a' f.flo | cmp - <(flow_image 1 1 -6 -8)
    assert_equal "$(imgcalc 'hypot(a.u, a.v)' f.flo | floats 1)" 5
}

@test "any number of images, and a still beside a video" {
    for i in {1..30}; do echo P2 1 1 1000 "$i" >"$i.pgm"; done
    assert_equal "$(imgcalc "$(printf 'image%d + ' {1..30}) w" {1..30}.pgm | samples)" 488
    cat 5.pgm 9.pgm | imgcalc 'b - a' 2.pgm -o out%d.pgm
    assert_equal "$(samples <out0.pgm) $(samples <out1.pgm)" '3 7'
}

@test "an image that gives only its size gives its depth too" {
    assert_equal "$(float_image 2 1 0 0 | imgcalc 'x * 5 - 2.5' - | floats 2)" '-2.5 2.5'
}

@test "the colours of drawn flow do not pass for its vectors" {
    flow_image 2 1 0 0 3 0 | tee true.flo | imgvis >drawn.ppm
    assert_refuses 1 'drawing of flow.*-f flo' imgcalc 'hypot(a.u, a.v) > 1' drawn.ppm
    assert_equal "$(imgcalc --depth 8 'a.u > 1 && b.r > 0' true.flo drawn.ppm | samples)" '0 255'
}

@test "steps compared with levels get a hint" {
    pgmmake 0.6 2 2 >a.pgm
    assert_refuses 0 'write 128/255' imgcalc 'a > 128' a.pgm
    assert_refuses 0 'write 10/255' imgcalc 'abs(a - b) >= 10' a.pgm a.pgm
    imgconvert a.pgm -o a.pfm
    run imgcalc 'a * a.maxval > 128 && 255 * a > 128 && x < 9 || b > 128' a.pgm a.pfm -o out.pgm
    assert_success
    assert_output ''
}

@test "sums and differences of bytes are what floats give, and tell of clipping" {
    noise_picture 211 9 >a.ppm
    pamflip -lr a.ppm >b.ppm
    for formula in 'abs(a - b)' '3 * a - b * 2' 'max(a, b) - min(b, 51/255)' '1 - a' '-b + a * -1' \
        '200 * (a - b)' '0.2 * 5 * a + 0.4 * b' 'a * b' 'a + b + 0.5'; do
        imgcalc -q "$formula + 0 * (a + b)" a.ppm b.ppm |
            cmp - <(imgcalc -q "$formula + 0 * (a + b + y)" a.ppm b.ppm)
    done
    assert_refuses 0 'clipped' imgcalc 'a - b' a.ppm b.ppm -o low.ppm
    assert_refuses 0 'clipped' imgcalc 'a + b' a.ppm b.ppm -o high.ppm
}
