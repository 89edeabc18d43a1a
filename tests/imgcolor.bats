#!/usr/bin/env bats
load helpers

# assert_color 'R G B' 'EXPECTED...' TOLERANCE OPTION...
assert_color() {
    assert_all_near "$(echo "P3 1 1 255 $1" | imgcolor -d float "${@:4}" | floats "$(wc -w <<<"$2")")" \
        "$2" "$3"
}

# The numbers in the last row of a table of spectra.
last_color() {
    tail -n 1 | cut -f 3-
}

@test "CIE models have their published values" {
    assert_color '255 255 255' '0.95046 1 1.08906' 1e-4 --to xyz
    assert_color '255 0 0' '0.4124 0.2126 0.0193' 1e-4 --to xyz
    assert_color '0 255 0' '0.3 0.6 0.7152' 1e-4 --to xyy
    assert_color '0 0 0' '0.3127 0.329 0' 1e-4 --to xyy
    assert_color '255 0 0' '53.24 80.09 67.20' 0.01 --to lab
    assert_color '0 0 255' '32.30 79.19 -107.86' 0.01 --to lab
    assert_color '119 119 119' '50.03 0 0' 0.01 --to lab
    assert_color '10 10 10' '2.742 0 0' 0.001 --to lab
    assert_color '255 0 0' '53.24 175.01 37.76' 0.01 --to luv
    assert_color '0 0 0' '0 0 0' 0 --to luv
}

@test "forms of RGB have their defining values" {
    assert_color '51 102 204' '220 0.75 0.8' 1e-4 --to hsv
    assert_color '204 51 102' '340 0.6 0.5' 1e-4 --to hsl
    assert_color '51 204 102' '140 0.75 0.8' 1e-4 --to hsv
    assert_color '255 255 255' '0 0 1' 0 --to hsl
    assert_color '255 0 0' '0.299 0.5959 0.2115' 2e-4 --to yiq
    assert_color '255 0 0' '0.299 -0.14713 0.615' 1e-4 --to yuv
    assert_color '0 0 255' '0.114 0.5 -0.08131' 1e-4 --to ycbcr
    assert_color '51 102 204' '0.8 0.6 0.2' 1e-4 --to cmy
    assert_color '51 102 204' '0.75 0.5 0 0.2' 1e-4 --to cmyk
    assert_color '0 0 0' '0 0 0 1' 0 --to cmyk
}

@test "other primaries give the published matrices" {
    assert_color '255 0 0' '0.6274 0.0691 0.0164' 1e-4 --to linear --to-primaries rec2020
    assert_color '255 0 0' '0.9175 0.2003 0.1386' 1e-4 --to p3
    assert_color '0 255 0' '0.565 1 0.2344' 2e-4 --to adobe
    assert_color '255 0 0' '0.6131 0.0702 0.0206' 1e-4 --to acescg
    assert_color '255 0 0' '0.7022 0.2757 0.1035' 2e-4 --to prophoto
    assert_color '255 255 255' '100 0 0' 1e-3 --from prophoto --to lab
    assert_color '255 0 0' '0.4866 0.229 0' 1e-4 --from-primaries .68,.32,.265,.69,.15,.06 --to xyz
}

@test "every model returns every pixel, through floats and through 16 bits" {
    pamcat -lr <(noise_picture 290 9) <(pgmramp -tb 3 9 | ppmtoppm) >in.ppm
    for model in linear hsv hsl yiq yuv ycbcr cmy cmyk xyz xyy lab luv p3 adobe rec2020 prophoto \
        acescg; do
        imgcolor --to $model -d float in.ppm | imgcolor --from $model -f ppm | cmp - in.ppm
        imgcolor -q --to $model -d 16 in.ppm | imgcolor -q --from $model -d 8 >back.ppm
        assert_near "$(largest_difference in.ppm back.ppm)" 0 1
    done
}

@test "integers span the manual's ranges and are tagged as data" {
    echo 'P3 2 1 255 255 0 0 128 128 128' >in.ppm
    assert_equal "$(imgcolor --to lab -f ppm in.ppm | samples)" '136 208 195 137 128 128'
    assert_equal "$(imgcolor --to ycbcr -d 8 in.ppm | samples)" '76 85 255 128 128 128'
    assert grep -aq 'lightpipe data' <(imgcolor --to hsv -d 8 in.ppm)
    assert_equal "$(imgcolor --to hsv in.ppm | head -c 2)" PF
}

@test "alpha is kept, grey is RGB, and an unknown pixel stays unknown" {
    pamstack -quiet -tupletype RGB_ALPHA <(noise_picture 21 3) <(pgmramp -lr 21 3) >alpha.pam
    for model in lab cmyk; do
        imgcolor --to $model alpha.pam | imgcolor --from $model -d 8 | cmp - alpha.pam
    done
    assert_equal "$(float_image 2 1 inf 0.5 | imgcolor --to hsv | floats 6)" 'Inf Inf Inf 0 0 0.5'
}

@test "Radiance HDR is known to be linear" {
    ppmmake rgb:77/77/77 1 1 | imgconvert -o gray.hdr
    assert_all_near "$(imgcolor --to lab gray.hdr | floats 3)" '50.03 0 0' 0.1
}

@test "colours outside the gamut are kept, clipped, mapped or marked" {
    echo 'P3 2 1 255 0 255 0 100 100 100' >wide.ppm
    assert_color '0 255 0' '-0.2249 1.0421 -0.0786' 1e-4 --from p3 --to linear
    run -0 --separate-stderr imgcolor --from p3 wide.ppm -o out.ppm
    # shellcheck disable=SC2154
    assert_regex "$stderr" clipped
    assert_equal "$(imgcolor --from p3 -g clip wide.ppm 2>&1 | samples)" '0 255 0 100 100 100'
    assert_equal "$(imgcolor --from p3 -g mark wide.ppm | samples)" '255 0 255 100 100 100'
    assert_equal "$(imgcolor -g mark --within smpte-c --mark-color white wide.ppm | samples)" \
        '255 255 255 100 100 100'
    # P3's green keeps its luminance, and moves 24.5% of the way to grey.
    assert_color '0 255 0' '0 0.9561 0.1104' 2e-4 --from p3 --to linear --gamut map
}

@test "no colour of sRGB is marked or moved after a trip through Lab" {
    pamseq 3 15 -tupletype RGB | pamtopnm | pamdepth 255 >cube.ppm
    for rule in mark map; do
        imgcolor --to lab cube.ppm | imgcolor --from lab --gamut $rule -d 8 | cmp - cube.ppm
    done
}

@test "a perfect white has each illuminant's published chromaticity" {
    printf 'nm,white,gray\r\n400,1,0.18\r\n700,1,0.18\r\n' >flat.csv
    assert_all_near "$(imgcolor --spectrum flat.csv --illuminant d65 --to xyy | last_color)" \
        '0.31272 0.32903 0.18' 3e-5
    assert_all_near "$(imgcolor --spectrum flat.csv --illuminant a --to xyy | last_color)" \
        '0.44758 0.40745 0.18' 3e-5
    assert_all_near "$(imgcolor --spectrum flat.csv --illuminant e | last_color)" \
        '0.18 0.18 0.18' 1e-4
    assert_equal "$(imgcolor --spectrum flat.csv | column spectrum | xargs)" 'white gray'
}

@test "spectral lines and a black body have their published colours" {
    assert_all_near "$(printf 'nm\tline\n520\t2\n' | imgcolor --spectrum --to xyy | last_color)" \
        '0.0743 0.8338 1' 1e-4
    assert_all_near "$(printf 'nm\tline\n555\t2\n' | imgcolor --spectrum --absolute | last_color)" \
        '699.46 1366 7.85' 0.01
    # Headless, backwards and off the observer's grid.
    awk 'BEGIN { for (w = 829; w > 360; w -= 3)
        print w, (560 / w) ^ 5 / (exp(1.4388e7 / (w * 4000)) - 1) }' >planck.txt
    assert_all_near "$(imgcolor --spectrum planck.txt --to xyy | last_color)" '0.3805 0.3768 1' 1e-4
}

@test "a malformed spectrum is refused at its place" {
    printf 'nm\tv\n400\t1\n410\tone\n' >bad.tsv
    assert_refuses 1 'bad.tsv:3:' imgcolor --spectrum bad.tsv
    printf 'um\tv\n0.4\t1\n0.7\t1\n' >bad.tsv
    assert_refuses 1 'give them in nm' imgcolor --spectrum bad.tsv
    printf 'nm\tv\n400\t1\n400\t2\n' >bad.tsv
    assert_refuses 1 '400 comes twice' imgcolor --spectrum bad.tsv
    printf 'nm\n400\n' >bad.tsv
    assert_refuses 1 'bad.tsv:1:' imgcolor --spectrum bad.tsv
}

# diagram_pixel FILE X Y: the pixel at that chromaticity, in a diagram of the default size.
diagram_pixel() {
    pamcut -width 1 -height 1 -left "$(awk "BEGIN { print int(80.5 + $2 / 0.8 * 528) }")" \
        -top "$(awk "BEGIN { print int(640.5 - $3 / 0.9 * 624) }")" "$1" | samples
}

@test "the diagram shows each chromaticity in its place, and an image's colours on it" {
    imgcolor --diagram >plain.ppm
    assert_equal "$(diagram_pixel plain.ppm 0.65 0.65)" '255 255 255'
    assert_all_near "$(diagram_pixel plain.ppm 0.4194 0.3607)" '255 170 140' 2
    echo 'P3 1 1 255 255 170 140' | imgcolor --diagram - >dotted.ppm
    assert_all_near "$(diagram_pixel dotted.ppm 0.4194 0.3607)" '77 51 42' 2
    printf 'nm\tline\n520\t1\n' | imgcolor --spectrum --diagram >ringed.ppm
    assert [ "$(largest_difference plain.ppm ringed.ppm)" -gt 100 ]
}

@test "refusals" {
    pgmramp -lr 4 4 >gray.pgm
    assert_refuses 1 'gray.pgm: lab has 3 channels' imgcolor --from lab gray.pgm
    assert_refuses 1 'label map' imgcolor --to lab <(imgconvert --kind labels gray.pgm)
    assert_refuses 2 'name a conversion' imgcolor gray.pgm
    assert_refuses 2 'form of RGB' imgcolor --to lab --to-primaries p3 gray.pgm
    assert_refuses 2 "did you mean 'rec2020'" imgcolor --to-primaries rec202 gray.pgm
    assert_refuses 2 'triangle' imgcolor --to-primaries .1,.1,.2,.2,.3,.3 gray.pgm
    assert_refuses 2 'only --spectrum' imgcolor --to lab -f tsv gray.pgm
}
