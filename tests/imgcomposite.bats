#!/usr/bin/env bats
load helpers

# rgba WIDTH SAMPLE...: one row of RGBA.
rgba() {
    printf 'P7\nWIDTH %d\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n' "$1"
    perl -e 'print pack "C*", @ARGV' "${@:2}"
}

with_alpha() {
    pamstack -quiet -tupletype RGB_ALPHA "$@"
}

@test "each operator covers the areas that Porter and Duff give it" {
    # Red covers 0.6 and blue 0.2: both 0.12, red alone 0.48, blue alone 0.08. Times 255, premultiplied:
    rgba 1 255 0 0 153 >front.pam
    rgba 1 0 0 255 51 >back.pam
    while read -r op wanted; do
        assert_equal "$op $(imgcomposite --op "$op" --stored --premultiplied output front.pam \
            back.pam | samples)" "$op $wanted"
    done <<'END'
clear 0 0 0 0
src 153 0 0 153
dst 0 0 51 51
over 153 0 20 173
dst-over 122 0 51 173
in 31 0 0 31
dst-in 0 0 31 31
out 122 0 0 122
dst-out 0 0 20 20
atop 31 0 20 51
dst-atop 122 0 31 153
xor 122 0 20 143
add 153 0 51 204
multiply 122 0 20 173
screen 153 0 51 173
END
    assert_equal "$(imgcomposite --stored front.pam back.pam | samples)" '225 0 30 173'
}

@test "over and the blend modes agree with Netpbm" {
    noise_picture 300 20 >front.ppm
    pamflip -r180 front.ppm >back.ppm
    pgmramp -lr 300 20 >matte.pgm
    pamcomp -linear -alpha matte.pgm -xoff -9 -yoff 4 front.ppm back.ppm | pamtopnm >truth.ppm
    imgcomposite --stored --offset -9,4 --matte matte.pgm front.ppm back.ppm >out.ppm
    assert_near "$(largest_difference truth.ppm out.ppm)" 0 1
    with_alpha front.ppm matte.pgm | imgcomposite --stored --offset -9,4 - back.ppm >out.ppm
    assert_near "$(largest_difference truth.ppm out.ppm)" 0 1
    for op in add multiply; do
        imgcomposite --stored --op $op front.ppm back.ppm | cmp - <(pamarith -$op front.ppm back.ppm)
    done
    imgcomposite --stored --op screen front.ppm back.ppm | pnminvert |
        cmp - <(pamarith -multiply <(pnminvert front.ppm) <(pnminvert back.ppm))
}

@test "pictures mix in linear light; measurements do not" {
    draw_gray 256 256 x >x.pgm
    draw_gray 256 256 y >y.pgm
    awk 'function light(v) { v /= 255; return v > 0.04045 ? ((v + 0.055) / 1.055)^2.4 : v / 12.92 }
        BEGIN { print "P2 256 256 25500"; for (y = 0; y < 256; y++) for (x = 0; x < 256; x++) {
            v = 0.3 * light(x) + 0.7 * light(y)
            print int(25500 * (v > 0.0031308 ? 1.055 * v^(1 / 2.4) - 0.055 : 12.92 * v) + 0.5) } }' \
        >truth.pgm
    imgcomposite --opacity 0.3 x.pgm y.pgm | imgcompare --max-error 0.53/255 truth.pgm
    assert_equal "$(echo P3 1 1 65535 0 0 0 | imgcomposite --opacity 0.5 -b white | samples)" \
        '48192 48192 48192'
    assert_equal "$(echo P2 1 1 1000 0 | imgcomposite --opacity 0.5 -b white | samples)" 500
}

@test "pixels that only one image shows keep their samples" {
    noise_picture 300 9 | pamdepth 65535 | pnmsmooth -quiet >16.ppm
    noise_picture 300 9 >8.ppm
    for name in 8.ppm 16.ppm; do
        imgcomposite --op dst <(pamflip -lr $name) $name | cmp - $name
        imgcomposite --op dst-over <(pamflip -lr $name) $name | cmp - $name
    done
    noise_picture 40 5 >small.ppm
    imgcomposite --offset 250,3 small.ppm 8.ppm | cmp - <(pnmpaste small.ppm 250 3 8.ppm)
    # shellcheck disable=SC2002 # a pipe, of which only the last rows show
    cat 8.ppm | imgcomposite --offset -260,-4 - small.ppm | cmp - <(pamcut 260 4 40 5 8.ppm)
    run -0 imgcomposite --offset 300,0 small.ppm 8.ppm -o out.ppm
    assert_output --partial outside
    cmp out.ppm 8.ppm
}

@test "outside the front is transparent, and grey meets colour at the greater depth" {
    assert_equal "$(imgcomposite --op dst-in --offset 1,0 <(echo P2 1 1 255 7) \
        <(echo P2 3 1 255 10 20 30) | samples)" '0 0 20 255 0 0'
    assert_equal "$(imgcomposite <(echo P2 1 1 255 255) <(echo P3 1 2 1000 1 2 3 4 5 6) | samples)" \
        '1000 1000 1000 4 5 6'
}

@test "premultiplied alpha goes in and out" {
    rgba 2 200 100 50 51 9 9 9 0 >straight.pam
    imgcomposite --background none --premultiplied output straight.pam >weighted.pam
    assert_equal "$(samples <weighted.pam)" '40 20 10 51 0 0 0 0'
    assert_equal "$(imgcomposite -b none --premultiplied front weighted.pam | samples)" \
        '200 100 50 51 0 0 0 0'
    rgba 2 0 90 255 255 30 30 30 102 >back.pam
    imgcomposite --premultiplied front weighted.pam back.pam | cmp - <(imgcomposite straight.pam back.pam)
    imgcomposite --premultiplied back back.pam weighted.pam | cmp - <(imgcomposite back.pam straight.pam)
}

@test "floats are not clipped, and an unknown is transparent" {
    float_image 4 1 4 inf 4 inf >front.pfm
    float_image 4 1 -2 3 inf inf >back.pfm
    assert_equal "$(imgcomposite --opacity 0.5 front.pfm back.pfm | floats 4)" '1 3 4 Inf'
    assert_equal "$(imgcomposite --op add front.pfm back.pfm | floats 4)" '2 3 4 Inf'
}

@test "keying recovers the matte and leaves no fringe" {
    draw_gray 90 60 '(d = 25 - sqrt((x - 45)^2 + (y - 30)^2)) < 0 ? 0 : d > 8 ? 255 : d * 255 / 8' \
        >matte.pgm
    ppmmake rgb:b0/b0/b0 90 60 >subject.ppm
    noise_picture 90 60 >back.ppm
    imgcomposite --matte matte.pgm subject.ppm back.ppm >truth.ppm
    for pair in 'green #30a050' 'blue #2040c0'; do
        imgcomposite --matte matte.pgm --background "${pair#* }" subject.ppm >shot.ppm
        imgcomposite --key "${pair% *}" shot.ppm back.ppm | imgcompare --min-psnr 42 truth.ppm
        imgcomposite --key "${pair% *}" --background none shot.ppm | pamchannel 3 >alpha.pam
        assert_near "$(largest_difference alpha.pam matte.pgm)" 0 8
    done
    imgcomposite --matte matte.pgm --background magenta subject.ppm |
        imgcomposite --key magenta --tolerance 0 - back.ppm | imgcompare --min-psnr 42 truth.ppm
}

@test "a noisy, unevenly lit screen goes, and skin stays" {
    ppmmake rgb:d8/a0/80 30 30 >skin.ppm
    imggen ramp --size 120x90 --dark '#207838' --light '#40c060' | imgnoise --sigma 3/255 |
        pnmpaste skin.ppm 40 30 | imgcomposite --key green --background none >cut.pam
    assert_near "$(pamchannel 3 <cut.pam | pamsumm -sum -brief)" $((900 * 255)) 500
    pamcut 40 30 30 30 cut.pam | pamtopnm | cmp - skin.ppm
    run -0 imgcomposite --key green --background black skin.ppm -o out.ppm
    assert_output --partial 'no screen'
    cmp out.ppm skin.ppm
}

@test "a bright yellow is not taken for a dim green screen" {
    ppmmake rgb:f0/ff/20 9 9 | pnmpaste - 0 0 <(ppmmake rgb:20/60/30 40 40) |
        imgcomposite --key green --background none >cut.pam
    assert_near "$(pamcut 0 0 1 1 cut.pam | pamchannel 3 | samples)" 235 20
}

@test "mistakes are refused" {
    pgmmake 0.5 2 2 >gray.pgm
    assert_refuses 2 'whole pixels' imgcomposite --offset 0.5,0 gray.pgm gray.pgm
    assert_refuses 2 '--tolerance applies only' imgcomposite --tolerance 0.1 gray.pgm gray.pgm
    assert_refuses 2 'needs a hue' imgcomposite --key white gray.pgm gray.pgm
    assert_refuses 1 'only an RGB picture' imgcomposite --key green gray.pgm gray.pgm
    assert_refuses 1 'the matte is 3x2' imgcomposite -m <(pgmmake 1 3 2) gray.pgm gray.pgm
    assert_refuses 1 labels imgcomposite <(imgconvert --kind labels gray.pgm) gray.pgm
}

@test "bytes laid over bytes agree with the same work in 16 bits" {
    imggen perlin --size 301x20 --seed 1 >matte.pgm
    imgcalc 'a,1-a,x/300,clamp(3*a-1,0,1)' matte.pgm >front.pam
    imgcalc 'y/19,a*a,1-a' matte.pgm >back.ppm
    imgconvert --depth 16 back.ppm >deep.ppm
    for options in '' --stored '--matte matte.pgm --offset 3,1' '--stored --opacity 0.3'; do
        # shellcheck disable=SC2086
        imgcomposite $options front.pam deep.ppm | imgconvert --depth 8 >expected.ppm
        # shellcheck disable=SC2086
        imgcomposite $options front.pam back.ppm >got.ppm
        assert [ "$(pamarith -difference expected.ppm got.ppm | pamsumm -max -brief)" -le 1 ]
    done
}
