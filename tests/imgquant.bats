#!/usr/bin/env bats
load helpers

DITHERS=(random ordered halftone floyd-steinberg jarvis stucki)

color_count() {
    ppmhist -noheader | wc -l
}

psnr() {
    imgcompare "$@" | column psnr
}

@test "rounding is pamdepth's there and back, and truncating clears bits" {
    draw_gray 256 1 x >ramp.pgm
    for levels in 2 4 6 16 256; do
        imgquant --levels $levels ramp.pgm | cmp - <(pamdepth $((levels - 1)) ramp.pgm | pamdepth 255)
    done
    imgquant --levels 8 --method truncate ramp.pgm | cmp - <(pamfunc -andmask e0 ramp.pgm)
    imgquant --levels 256 --method truncate ramp.pgm | cmp - ramp.pgm
    pgmramp -lr -maxval 65535 65536 1 >deep.pgm
    imgquant --levels 4096 --method truncate deep.pgm | cmp - <(pamfunc -andmask fff0 deep.pgm)
}

@test "floats keep their unknowns, and take a range" {
    float_image 5 1 -4 0 inf 2.6 9 >a.pfm
    assert_equal "$(imgquant -l 5 --range -10,10 a.pfm | floats 5)" '-5 0 Inf 5 10'
    assert_equal "$(imgquant -l 4 --range -10,10 -m truncate a.pfm | floats 5)" '-5 0 Inf 0 5'
    assert_equal "$(imgquant -l 3 -m optimal a.pfm | floats 5)" '-4 1.3 Inf 1.3 9'
    assert_equal "$(imgquant -l 4 -m optimal --dither a.pfm | floats 5)" '-4 0 Inf 2.6 9'
    run imgquant -l 5 a.pfm -o out
    assert_output --partial 'clipped; give --range'
    assert_equal "$(float_image 2 1 inf inf | imgquant -c 2 | floats 2)" 'Inf Inf'
}

@test "optimal levels for a Gaussian are those that Max published" {
    perl -e 'print "Pf\n400 400\n-1.0\n"; for $i (0 .. 399) { for $j (0 .. 399) { print pack "f<",
        sqrt(-2 * log(($i + 0.5) / 400)) * cos(6.2831853 * ($j + 0.5) / 400) } }' >normal.pfm
    imgquant -l 4 -m optimal --save-palette levels.pfm normal.pfm -o out
    read -r a b c d <<<"$(floats 4 <levels.pfm)"
    assert_near "$a" -1.510 0.01
    assert_near "$b" -0.4528 0.01
    assert_near "$c" 0.4528 0.01
    assert_near "$d" 1.510 0.01
}

@test "a palette beats pnmquant's, and each pixel takes its nearest colour" {
    noise_picture 30 20 | pamscale -filter triangle 6 >a.ppm
    imgquant --colors 40 --save-palette map.ppm a.ppm >ours.ppm
    assert_equal "$(color_count <ours.ppm)" 40
    pnmquant -quiet -meanpixel 40 a.ppm >theirs.ppm
    imgcompare --min-psnr "$(psnr a.ppm theirs.ppm)" a.ppm ours.ppm
    imgquant --palette map.ppm a.ppm | cmp - ours.ppm
    pnmremap -quiet -mapfile map.ppm a.ppm >remapped.ppm
    assert_near "$(psnr a.ppm ours.ppm)" "$(psnr a.ppm remapped.ppm)" 0.0001
}

@test "an image with few colours is kept, down to a single pixel of one" {
    ppmmake red 1 1 | pnmpaste - 300 200 <(ppmmake blue 600 400) >a.ppm
    for dither in none "${DITHERS[@]}"; do
        imgquant --colors 2 --dither "$dither" a.ppm | cmp - a.ppm
    done
    draw_gray 60 60 'x % 3 * 127.5' >three.pgm
    imgquant --levels 3 --dither random three.pgm | cmp - three.pgm
}

@test "every dither keeps the mean, with levels or a palette, stored or in light" {
    pbmmake -gray 2 1 >map.pbm
    pgmmake 0.2 128 128 >gray.pgm
    pgmmake 0.2 512 512 >wide.pgm # diffusion loses a little error over the border
    ppmtoppm <gray.pgm >rgb.ppm
    for dither in "${DITHERS[@]}"; do
        for how in '-l 2 gray.pgm' '-l 4 rgb.ppm' '-p map.pbm gray.pgm' '-p map.pbm rgb.ppm'; do
            # shellcheck disable=SC2086
            imgquant -d "$dither" $how >out
            assert_near "$(pamsumm -mean -brief out)" 51 1.5
            assert_equal "$(color_count <out)" 2
        done
        # sRGB 0.2 is 3.31% of the light.
        assert_near "$(imgquant -l 2 -d "$dither" --linear wide.pgm | pamsumm -mean -brief)" 8.44 0.6
    done
}

@test "the patterns: Bayer's matrix, clustered dots, and diffusion by hand" {
    assert_equal "$(pgmmake 0.3 4 4 | imgquant -l 2 -d ordered --cell 4 | pamdepth 1 | samples)" \
        '1 0 1 0 0 1 0 0 1 0 1 0 0 0 0 0'
    # Clustered dots outlive a median filter, and dispersed ones do not.
    pgmmake 0.3 48 48 >gray.pgm
    assert_near "$(imgquant -l 2 -d halftone --cell 12 gray.pgm | pgmmedian | pamsumm -mean -brief)" 76 12
    # 100 -> 0; 100 + 43.75 -> 255; then leftwards 100 + 6.25 - 34.8 -> 0; 100 + 10.4 + 31.3 -> 255
    assert_equal "$(draw_gray 2 2 100 | imgquant -l 2 --dither | samples)" '0 255 255 0'
    assert_equal "$(pgmmake 0.1 20 20 | imgquant -l 2 -d atkinson | pamsumm -max -brief)" 0
    imgquant -l 2 -d random gray.pgm gray.pgm -o frame%d
    run -1 cmp -s frame0 frame1
    run -1 cmp -s frame0 <(imgquant -l 2 -d random --seed 1 gray.pgm)
}

@test "alpha passes unchanged, and clear pixels have no say" {
    pamstack -quiet -tupletype RGB_ALPHA <(pnmcat -lr <(ppmmake red 8 8) <(noise_picture 8 8)) \
        <(draw_gray 16 8 'x < 8 ? 99 + x : 0') >a.pam
    for how in '-c 1' '-l 2 --dither' '-l 2 -m optimal'; do
        # shellcheck disable=SC2086
        imgquant $how a.pam >out
        cmp <(pamchannel 3 <out) <(pamchannel 3 <a.pam)
        cmp <(pamcut -width 8 out) <(pamcut -width 8 a.pam)
    done
}

@test "refusals" {
    noise_picture 100 100 >a.ppm
    assert_refuses 2 'give one of' imgquant a.ppm
    assert_refuses 2 'give one of' imgquant -l 2 -c 2 a.ppm
    assert_refuses 2 "did you mean 'ordered'" imgquant -l 2 --dither orderd a.ppm
    assert_refuses 2 'power of two' imgquant -l 2 -d ordered --cell 6 a.ppm
    assert_refuses 2 'applies only' imgquant -l 2 -m truncate --dither a.ppm
    assert_refuses 1 'a.ppm: a palette needs' imgquant -p a.ppm a.ppm
    assert_refuses 1 'label map' imgquant -l 2 <(pgmmake 0 2 2 | imgconvert --kind labels)
}
