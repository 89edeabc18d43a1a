#!/usr/bin/env bats
load helpers

@test "pamdice's tiles assemble byte for byte, from files or from a stream" {
    noise_picture 50 37 >whole.ppm
    pamdepth 1000 whole.ppm >whole.deep
    ppmtopgm whole.ppm | pgmtopbm >whole.pbm
    pamstack -quiet -tupletype RGB_ALPHA whole.ppm <(pgmramp -lr 50 37) >whole.pam
    for whole in whole.*; do
        pamdice -outstem tile -width 16 -height 15 "$whole"
        imgtile --assemble --columns 4 tile_* | cmp - "$whole"
        cat tile_* | imgtile --assemble --rows 3 | cmp - "$whole"
        rm tile_*
    done
}

@test "floats, unknowns, flow and labels assemble unchanged" {
    imgtile -a -c 1 <(float_image 2 1 -3 inf) <(float_image 2 1 1e9 0.1) |
        cmp - <(float_image 2 2 -3 inf 1e9 0.1)
    imgtile -a -c 2 <(flow_image 1 1 1 2) <(flow_image 1 1 3 4) | cmp - <(flow_image 2 1 1 2 3 4)
    echo P2 1 1 255 7 | imgconvert --kind labels >small.pgm
    echo P2 1 1 65535 300 | imgconvert --kind labels >large.pgm
    assert_equal "$(imgtile -a -c 2 small.pgm large.pgm | samples)" '7 300'
    assert_refuses 1 'label maps do not mix' imgtile -a -c 2 small.pgm <(pgmmake 0 1 1)
}

@test "videos assemble frame by frame" {
    for level in 1 2 3 4; do echo P2 1 1 9 $level >$level.pgm; done
    imgtile -a -c 2 <(cat 1.pgm 3.pgm) <(cat 2.pgm 4.pgm) >side.pgm
    assert_equal "$(tail -c 2 side.pgm | od -An -tu1 | xargs)" '3 4'
    cat ./[1-4].pgm | imgtile -a -c 2 -r 1 | cmp - side.pgm
}

@test "tiles that do not fit are named" {
    pgmmake 0 4 4 >a.pgm
    pgmmake 0 4 5 >b.pgm
    assert_refuses 1 'b.pgm: tile 1, in row 0 and column 1, is 4x5 where 4x4' imgtile -a -c 2 a.pgm b.pgm
    assert_refuses 1 '3 tiles do not fill' imgtile -a -c 2 a.pgm a.pgm a.pgm
    assert_refuses 2 'needs --columns' imgtile -a a.pgm
    assert_refuses 2 '--gap applies only' imgtile -a -c 1 --gap 2 a.pgm
}

@test "a sheet centres each picture in its cell, and mixes depths and channels" {
    imgtile --no-labels -c 2 --gap 0 --background 0 <(pgmmake -maxval 3 1 1 1) <(ppmmake red 3 1) >sheet.ppm
    assert_equal "$(samples <sheet.ppm)" '0 0 0 255 255 255 0 0 0 255 0 0 255 0 0 255 0 0'
    assert_equal "$(pgmmake 0 5 5 | imgtile --no-labels --gap 2 --background blue | shape)" '9 9 3 255'
}

@test "large pictures shrink in linear light, and --cell also enlarges" {
    pbmmake -gray 1024 512 | imgtile --no-labels -g 0 >small.pgm
    assert_equal "$(shape <small.pgm)" '256 128 1 255'
    assert_near "$(pamsumm -brief -mean small.pgm)" 188 1
    assert_equal "$(pgmmake 1 2 1 | imgtile --no-labels -g 0 --background 0 --cell 8x8 | pamsumm -brief -sum)" $((32 * 255))
    assert_equal "$(pgmmake 1 300 2 | imgtile --no-labels -g 0 --full-size | shape)" '300 2 1 255'
}

@test "labels are file names, frame numbers or the lines of a file" {
    pgmmake 0.5 60 40 | tee é.pgm >b.pgm
    imgtile é.pgm b.pgm >named.pgm
    printf '\xEF\xBB\xBFé.pgm\r\nb.pgm\r\n' >names
    cat é.pgm b.pgm | imgtile --labels names | cmp - named.pgm
    cat é.pgm b.pgm | imgtile >numbered.pgm
    imgtile --labels <(seq 0 1) é.pgm b.pgm | cmp - numbered.pgm
    run -1 cmp -s named.pgm numbered.pgm
    assert_refuses 1 'more pictures' imgtile --labels names b.pgm b.pgm b.pgm
    assert_refuses 1 'more labels' imgtile --labels names b.pgm
}

@test "a long label stays in its cell" {
    pgmmake 0 60 40 | imgtile --cell 60x40 --background 0 --labels <(printf 'é%.0s' {1..500}) >sheet.pgm
    assert_equal "$(pamcut -width 5 sheet.pgm | pamsumm -brief -max)" 0
    assert_equal "$(pamcut -left -5 sheet.pgm | pamsumm -brief -max)" 0
    (($(pamsumm -brief -max sheet.pgm) > 200))
}

@test "--rows and --columns make pages, and --paired a sheet for each frame" {
    for _ in {1..5}; do pgmmake 1 4 3; done >five.pgm
    assert_equal "$(imgtile -c 2 -r 2 -g 0 --no-labels five.pgm | shape | xargs)" '8 6 1 255 8 6 1 255'
    assert_equal "$(imgtile --paired five.pgm <(pgmmake 0 4 3) | shape | wc -l)" 5
}

@test "flow and data on a sheet are in false colour" {
    flow_image 2 1 1 0 0 1 >two.flo
    float_image 2 1 10 30 >two.pfm
    for data in two.*; do
        assert_equal "$(imgtile -g 0 --no-labels "$data" | samples)" "$(imgvis "$data" | samples)"
    done
}

@test "labels leave out the folder that all the files share" {
    mkdir -p all/one all/other
    pgmmake 0.5 60 40 | tee all/one/a.pgm >all/other/b.pgm
    imgtile all/*/*.pgm | cmp - <(imgtile --labels <(printf 'one/a.pgm\nother/b.pgm\n') all/*/*.pgm)
}
