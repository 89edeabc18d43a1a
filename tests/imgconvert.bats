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
