#!/usr/bin/env bats
load helpers

@test "tikhonov restores a harmonic function, with every solver" {
    pgmmake 0 50 41 | imgcalc -f pfm '((x - 20) ^ 2 - (y - 15) ^ 2) / 1000' >saddle.pfm
    imgcalc 'hypot(x - 25, y - 20) < 12 ? unknown : a' saddle.pfm >holed.pfm
    for solver in fastest jacobi gauss-seidel sor cg diagonal-cg multigrid-cg cascadic v-cycle \
        w-cycle full-multigrid descent; do
        imginpaint -m tikhonov --solver $solver holed.pfm | imgcompare --min-psnr 85 saddle.pfm
    done
}

@test "multigrid needs no more cycles for a larger hole" {
    for side in 40 640; do
        imggen perlin --size ${side}x$side -f pfm |
            imgcalc 'hypot(x / width - 0.5, y / height - 0.5) < 0.4 ? unknown : a' |
            imginpaint -m tikhonov --trace trace.tsv >/dev/null
        assert [ "$(column iteration <trace.tsv | tail -1)" -le 8 ]
    done
}

@test "tv carries an edge across a hole, where tikhonov blurs it" {
    draw_gray 60 60 'x < 30 ? 40 : 200' >edge.pgm
    draw_gray 60 60 '255 * (x > 10 && x < 50 && y > 22 && y < 38)' >mask.pgm
    imginpaint --mask mask.pgm -m tv edge.pgm | imgcompare --min-psnr 34 edge.pgm
    imginpaint --mask mask.pgm -m tikhonov edge.pgm >blurred.pgm
    run -3 imgcompare --min-psnr 28 edge.pgm blurred.pgm
}

@test "tv fills thin holes as well as multigrid does, at any thread count" {
    draw_gray 400 300 '(x + 2 * y) % 90 < 40 ? 40 : 200' >bars.pgm
    draw_gray 400 300 '255 * (y % 20 < 7 || x == 0)' >mask.pgm
    imginpaint --mask mask.pgm -m tv --solver v-cycle bars.pgm >grid.pgm
    imginpaint --mask mask.pgm -m tv -j 1 bars.pgm >list.pgm
    imginpaint --mask mask.pgm -m tv -j 3 bars.pgm | cmp - list.pgm
    imgcompare --min-psnr 30 grid.pgm list.pgm
}

@test "sparse restores texture" {
    draw_gray 64 64 '128 + 80 * sin(0.9 * x + 0.4 * y)' >stripes.pgm
    draw_gray 64 64 '255 * (x > 29 && x < 34 && y > 20 && y < 40)' >mask.pgm
    imginpaint --mask mask.pgm -m sparse stripes.pgm | imgcompare --min-psnr 35 stripes.pgm
    imginpaint --mask mask.pgm stripes.pgm >flat.pgm
    run -3 imgcompare --min-psnr 30 stripes.pgm flat.pgm
}

@test "only the holes change, and what they held does not matter" {
    noise_picture 200 150 >picture.ppm
    draw_gray 200 150 '255 * (x % 70 < 5 && y % 60 < 4 || x == y + 40 || x == 199)' >mask.pgm
    imgcalc 'b ? 1 : a' picture.ppm mask.pgm >spoiled.ppm
    for method in tv tikhonov sparse; do
        imginpaint -m $method --iterations 3 --mask mask.pgm picture.ppm -j 1 >filled.ppm
        imginpaint -m $method --iterations 3 --mask mask.pgm spoiled.ppm -j 4 | cmp - filled.ppm
        imgcalc 'b ? 1 : a' filled.ppm mask.pgm | cmp - spoiled.ppm
    done
}

@test "flow and thin maps are filled, out to the border" {
    assert_equal "$(flow_image 4 1 0 8 1e10 1e10 2 4 1e10 1e10 | imginpaint -m tikhonov | floats 8)" '0 8 1 6 2 4 2 4'
    assert_equal "$(float_image 1 3 inf 1500 inf | imginpaint | floats 3)" '1500 1500 1500'
}

@test "masks of 0 and 1, in colour, as bitmaps and as labels" {
    noise_picture 30 20 >picture.ppm
    draw_gray 30 20 '255 * (x > 20)' >mask.pgm
    imginpaint --mask mask.pgm picture.ppm >expected.ppm
    draw_gray 30 20 'x > 20' >ones.pgm
    pgmtoppm blue mask.pgm >blue.ppm
    pgmtopbm -threshold mask.pgm >bits.pbm
    draw_gray 30 20 '(x > 20) * (1 + y * 10)' | imgconvert --kind labels >labels.pgm
    for mask in ones.pgm blue.ppm bits.pbm labels.pgm; do
        imginpaint --mask $mask picture.ppm | cmp - expected.ppm
    done
}

@test "one mask serves several files, and a stream of masks goes frame by frame" {
    noise_picture 30 20 >a.ppm
    pamflip -lr a.ppm >b.ppm
    draw_gray 30 20 '255 * (x > 20)' >m.pgm
    draw_gray 30 20 '255 * (y < 5)' >n.pgm
    imginpaint --mask - a.ppm b.ppm <m.pgm >both.ppm
    (imginpaint --mask m.pgm a.ppm && imginpaint --mask m.pgm b.ppm) | cmp - both.ppm
    cat a.ppm b.ppm | imginpaint --mask <(cat m.pgm n.pgm) |
        cmp - <(imginpaint --mask m.pgm a.ppm && imginpaint --mask n.pgm b.ppm)
}

@test "hidden colour does not leak into a hole" {
    pgmmake 0 5 1 | imgcalc 'x < 2 ? 0.2 : 1, x < 2' >half.pam
    draw_gray 5 1 '255 * (x == 2)' >mask.pgm
    assert_equal "$(imginpaint --mask mask.pgm half.pam | pamchannel 0 | samples)" '51 51 51 255 255'
}

@test "refusals" {
    pgmmake 0.5 8 8 >gray.pgm
    pgmmake 1 8 8 >all.pgm
    pgmmake 1 8 9 >tall.pgm
    assert_refuses 3 'every pixel is a hole' imginpaint --mask all.pgm gray.pgm
    assert_refuses 1 'sizes differ' imginpaint --mask tall.pgm gray.pgm
    assert_refuses 2 'with --mask' imginpaint gray.pgm
    assert_refuses 2 'both come from' imginpaint --mask -
    assert_refuses 0 'mask is empty' imginpaint --mask <(pgmmake 0 8 8) gray.pgm
}
