#!/usr/bin/env bats
load helpers

@test "PNG, PFM and JPEG output is what Netpbm's converters read" {
    imgconvert -f png "$IMAGES/ref-rgb.ppm" | pngtopam | cmp - "$IMAGES/ref-rgb.ppm"
    imgconvert -f png "$IMAGES/rgba-16.pam" | pngtopam -alphapam | cmp - "$IMAGES/rgba-16.pam"
    imgconvert -f pfm "$IMAGES/ref-rgb.ppm" | pfmtopam | pamtopnm | cmp - "$IMAGES/ref-rgb.ppm"
    imgconvert -f jpg --quality 100 "$IMAGES/ref-rgb.ppm" | jpegtopnm -quiet >back.ppm
    assert_near "$(largest_difference back.ppm "$IMAGES/ref-rgb.ppm")" 0 4
}

@test "streams survive each lossless format, through files and pipes" {
    noise_picture 300 200 >a.ppm
    cat a.ppm "$IMAGES/ref-stream.ppm" >all.ppm
    for format in pam png pfm npy; do
        imgconvert -f $format all.ppm >stored
        imgconvert -f $format all.ppm | cmp - stored
        imgconvert --depth 8 stored | cmp - all.ppm
        imgconvert --depth 8 <(cat stored) | cmp - all.ppm
    done
    assert_equal "$(imgconvert -f jpeg all.ppm | imgconvert | shape | wc -l)" 4
}

@test "depth changes round as pamdepth does, and apply no curve" {
    pamseq 1 1023 -tupletype GRAYSCALE | pamtopnm >ramp.pgm
    imgconvert --depth 8 ramp.pgm | cmp - <(pamdepth 255 ramp.pgm)
    imgconvert --depth 16 ramp.pgm | cmp - <(pamdepth 65535 ramp.pgm)
    assert_equal "$(echo P2 3 1 255 0 51 255 | imgconvert --depth float | floats 3)" '0 0.2 1'
}

@test "grey is Rec. 601 luma; missing alpha is opaque" {
    echo P3 3 1 255 255 0 0 0 255 0 0 0 255 >primaries.ppm
    assert_equal "$(imgconvert --channels gray primaries.ppm | samples)" '76 150 29'
    noise_picture 203 9 >noise.ppm
    assert_near "$(largest_difference <(imgconvert -c gray noise.ppm) <(ppmtopgm noise.ppm))" 0 1
    assert_equal "$(echo P2 1 1 15 7 | imgconvert --channels rgba | samples)" '7 7 7 15'
    assert_equal "$(imgconvert -f pbm primaries.ppm | pamtopnm -plain | tail -1)" 101
}

@test "floats keep range and unknowns; integers warn of losing them" {
    float_image 4 1 -2 300 inf 0.5 >data.pfm
    imgconvert -f npy data.pfm >data.npy
    assert_equal "$(floats 4 <data.npy)" '-2 300 NaN 0.5'
    imgconvert data.npy | cmp - data.pfm
    assert_equal "$(imgconvert --depth 8 data.pfm 2>stderr | samples)" '0 255 0 128'
    assert grep -q clipped stderr
    assert grep -q unknown stderr
    assert_equal "$(imgconvert -q --depth 8 data.pfm 2>&1 >/dev/null)" ''
}

@test "flow keeps its unknown marker, and is refused as a picture" {
    flow_image 2 1 1.5 -2 1e10 1e10 >flow.flo
    imgconvert -f npy flow.flo | imgconvert | cmp - flow.flo
    assert_refuses 1 'flow' imgconvert -f png flow.flo
}

@test "Radiance is light: it is sRGB-encoded on the way to integers" {
    printf '#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x40\x00\x80' >half.hdr
    assert_equal "$(imgconvert half.hdr | floats 3)" '0.5 0.25 0'
    assert_equal "$(imgconvert --depth 8 half.hdr | samples)" '188 137 0'
    pgmramp -lr 300 5 | pgmtoppm white >ramp.ppm
    imgconvert -f hdr ramp.ppm | imgconvert --depth 8 >back.ppm
    assert_near "$(largest_difference ramp.ppm back.ppm)" 0 1
}

npy() {
    perl -e '($header, $template, @values) = @ARGV;
        print "\x93NUMPY\1\0", pack("v/a*", "$header\n"), pack $template, @values' -- "$@"
}

@test "NumPy doubles, byte orders, Fortran order, booleans and labels" {
    npy "{'descr': '>f8', 'fortran_order': True, 'shape': (2, 3), }" 'd>*' 1 4 2 5 3 6 >a.npy
    assert_equal "$(imgconvert -f npy a.npy | floats 6)" '1 2 3 4 5 6'
    npy "{'descr': '|b1', 'fortran_order': False, 'shape': (1, 2), }" 'C*' 0 1 >b.npy
    assert_equal "$(imgconvert b.npy | samples)" '0 255'
    npy "{'descr': '<i8', 'fortran_order': False, 'shape': (1, 2), }" 'q<*' 3 70000 >c.npy
    assert_equal "$(imgconvert c.npy | tail -c 8 | od -An -td4 | xargs)" '3 70000'
    assert_refuses 1 'labels do not fit' imgconvert -f pgm c.npy
    npy "{'descr': '<c8', 'fortran_order': False, 'shape': (1, 1), }" 'f*' 0 0 >d.npy
    assert_refuses 1 "type '<c8'" imgconvert d.npy
}

@test "kinds survive Netpbm and PNG, and labels are never rescaled" {
    echo P2 3 1 255 0 1 200 | imgconvert --kind labels >labels.pgm
    assert_equal "$(sed -n 2p labels.pgm)" '# lightpipe labels'
    imgconvert -f png labels.pgm | imgconvert -f pam | imgconvert | cmp - labels.pgm
    assert_equal "$(imgconvert --depth 16 labels.pgm | samples)" '0 1 200'
    assert_refuses 1 'one channel' imgconvert --kind labels "$IMAGES/ref-rgb.ppm"
    assert_refuses 1 'would change the labels' imgconvert -f jpeg labels.pgm
    refute grep -q lightpipe <(imgconvert "$IMAGES/comments.ppm")
}

@test "--frames picks, and refuses a frame that is not there" {
    for i in 0 1 2 3 4 5; do echo P2 1 1 255 $i; done >six.pgm
    picked() { imgconvert --frames "$1" six.pgm | pamtopnm -plain | sed -n '4~4p' | xargs; }
    assert_equal "$(picked 4)" 4
    assert_equal "$(picked 1:3)" '1 2 3'
    assert_equal "$(picked 1::2)" '1 3 5'
    assert_refuses 1 'no frame 6' imgconvert --frames 6 six.pgm
    assert_refuses 2 'frames takes' imgconvert --frames 3:1 six.pgm
}

@test "a format that cannot hold what was asked says so" {
    assert_refuses 2 'png cannot hold' imgconvert --depth float -f png "$IMAGES/ref-rgb.ppm"
    run -0 imgconvert "$IMAGES/ref-rgba.pam" -o flat.ppm
    assert_output --partial 'no alpha'
}

# with_companion MAIN COMPANION: a JPEG whose Multi-Picture index lists the other, without it.
with_companion() {
    perl -0777 -e '$size = -s pop; $_ = <>;
        $index = pack "a4 a2 n N n n2 N3 N4 N4", "MPF", "MM", 42, 8, 1, 0xB002, 7, 32, 26, 0,
            0, 0, 0, 0, 0, $size, 0, 0;
        substr $_, 2, 0, pack "n2 a*", 0xFFE2, 2 + length $index, $index; print' "$@"
}

@test "a phone's gain map is no frame, and hides none that follows" {
    ppmmake red 8 8 | pnmtojpeg >main.jpg
    pgmnoise -randomseed 1 4 4 | pnmtojpeg >gain.jpg
    with_companion main.jpg gain.jpg >stripped.jpg
    cat stripped.jpg gain.jpg >phone.jpg
    assert_equal "$(cat phone.jpg phone.jpg main.jpg | imgconvert 2>&1 | shape | uniq -c | xargs)" '3 8 8 3 255'
    run -0 imgconvert stripped.jpg -o out.ppm
    assert_output ''
    run -0 imgconvert <(cat stripped.jpg main.jpg) -o out.ppm
    assert_output --partial 'is ignored'
}

@test "what follows a JPEG or PNG never loses frames silently" {
    for format in jpeg png; do
        imgconvert -f $format "$IMAGES/ref-rgb.ppm" >one
        assert_equal "$(cat one <(printf '\0\0\xff\xff') one | imgconvert | shape | wc -l)" 2
        assert_refuses 1 'text before the image' imgconvert <(cat one <(printf -- '--frame\r\n\r\n') one)
        assert_refuses 1 'text before the image' imgconvert <(cat one <(printf 50%%) "$IMAGES/ref-rgb.ppm")
        pgmmake 0.01 99 99 | tail -c 5000 >appended
        run -0 imgconvert <(cat one appended) -o out.ppm
        assert_output ''
        run -0 imgconvert <(cat one appended one) -o out.ppm
        assert_output --partial 'is ignored'
    done
}

@test "an animated PNG says that frames are left out" {
    pnmtopng "$IMAGES/ref-rgb.ppm" >still.png
    {
        head -c 33 still.png
        printf '\0\0\0\10acTL\0\0\0\2\0\0\0\0\xf3\x8d\x93\x70'
        tail -c +34 still.png
    } >moving.png
    run -0 imgconvert moving.png -o out.ppm
    assert_output --partial 'animated PNG'
}

@test "numbered output may replace its inputs, but not before they are read" {
    for i in 0 1 2 10; do echo P2 1 1 255 $i >f$i.pgm; done
    assert_refuses 2 'f2.pgm would be overwritten' imgconvert f*.pgm -o f%d.pgm
    imgconvert f{0,1,2}.pgm -o f%d.pgm
    assert_equal "$(samples <f2.pgm)" 2
    assert_refuses 2 'not written' imgconvert f0.pgm -o f0.tga
}

@test "floats become labels only if they are whole" {
    assert_equal "$(float_image 2 1 3 700 | imgconvert --kind labels -f pgm | samples)" '3 700'
    assert_refuses 1 'holds 0.5' imgconvert --kind labels <(float_image 2 1 3 0.5)
}

@test "a PNG of many bands, noisy and plain, is what libpng reads at any thread count" {
    imgcalc --size 301x1100 'y < 500 ? 0.4 + 0.2 * random^9 : y < 800 ? random : 1, y / height, 0.5' \
        -o bands.ppm
    pamdepth 65535 bands.ppm | pamfunc -multiplier 0.9 >deep.ppm
    for picture in bands.ppm deep.ppm; do
        imgconvert -j 3 $picture -o bands.png
        pngtopam bands.png | cmp - $picture
        imgconvert -j 1 -f png $picture | cmp - bands.png
    done
    imggen checker --size 900x900 -o plain.png
    (($(wc -c <plain.png) < 20000))
}

@test "only two levels can be declared a mask" {
    assert_refuses 1 'only 0 and 255, but row 1 holds 1; .*imgcalc' \
        imgconvert --kind mask <(echo 'P2 1 2 255 255 1')
    assert_refuses 1 'holds 0.5' imgconvert --kind mask <(float_image 1 1 0.5)
    assert_equal "$(echo 'P2 2 1 7 0 7' | imgconvert --kind mask | samples)" '0 7'
    assert_equal "$(float_image 3 1 0 1 inf | imgconvert --kind mask | floats 3)" '0 1 Inf'
}
