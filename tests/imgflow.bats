#!/usr/bin/env bats
load helpers
load texture

# field WIDTH HEIGHT U V: a .flo file from Perl expressions in $x and $y.
field() {
    perl -e '($w, $h, $u, $v) = @ARGV; print pack "a4 l<2", "PIEH", $w, $h;
        $at = eval "sub { $u, $v }";
        for $y (0 .. $h - 1) { for $x (0 .. $w - 1) { print pack "f<2", $at->() } }' -- "$@"
}

shifted_pair() {
    texture 96 80 >a.pgm
    texture 96 80 1 0 -2.3 0 1 1.6 "$@" >b.pgm
    field 96 80 2.3 -1.6 >truth.flo
}

# A 32x32 square at (30, 30) moves right by $1 over a still background.
square_pair() {
    texture 160 96 >ground.pgm
    texture 32 32 0 1.5 300 1.5 0 500 0.7 70 >square.pgm
    pnmpaste square.pgm 30 30 ground.pgm >a.pgm
    pnmpaste square.pgm $((30 + $1)) 30 ground.pgm >b.pgm
    field 160 96 "$1 * (abs(\$x - 45.5) < 16 && abs(\$y - 45.5) < 16)" 0 >truth.flo
}

# mean_in REGION FILE, as a share of 255.
mean_in() {
    imgcrop --region "$1" "$2" | pamsumm -mean -normalize -brief
}

@test "every method and preset finds a shift" {
    shifted_pair
    for method in brox horn-schunck lucas-kanade; do
        for preset in default fast best; do
            imgflow -m $method -p $preset -f flo a.pgm b.pgm | imgcompare --max-epe 0.1 truth.flo
        done
    done
    imgflow -p fast -f flo --confidence sure.pgm a.pgm b.pgm | cmp - <(imgflow -p fast -f flo a.pgm b.pgm)
    imgflow -m lucas-kanade --window box --radius 5 -f flo a.pgm b.pgm |
        imgcompare --max-epe 0.1 truth.flo
}

@test "a zoom with a turn is followed, in colour too" {
    texture 96 80 1.08 0.06 -5 -0.06 1.08 2 | pgmtoppm yellow >a.ppm
    texture 96 80 | pgmtoppm yellow >b.ppm
    # shellcheck disable=SC2016
    field 96 80 '0.08 * $x + 0.06 * $y - 5' '0.08 * $y - 0.06 * $x + 2' >truth.flo
    imgflow -f flo a.ppm b.ppm | imgcompare --max-epe 0.15 truth.flo
}

@test "imgwarp --flow gives back the first frame" {
    shifted_pair
    imgflow a.pgm b.pgm -o flow.flo
    imgwarp --flow flow.flo b.pgm | imgcrop --region 84x68+6+6 |
        imgcompare --min-psnr 40 <(imgcrop --region 84x68+6+6 a.pgm)
}

@test "flow survives a change of brightness, a shadow, and any scale of values" {
    shifted_pair 0.6 50
    for method in brox horn-schunck lucas-kanade; do
        imgflow -m $method -f flo a.pgm b.pgm | imgcompare --max-epe 0.15 truth.flo
    done
    texture 96 80 1 0 -2.3 0 1 1.6 1 25 >b.pgm
    imgcalc 'a - 0.15 * (x > 50)' b.pgm | imgflow -f flo a.pgm - | imgcompare --max-epe 0.15 truth.flo
    for scale in 1e-9 1e12; do
        cat a.pgm b.pgm | imgconvert --depth float | imgcalc "a * $scale" - | imgflow -f flo |
            imgcompare --max-epe 0.1 truth.flo
    done
}

@test "flat frames and equal frames give no flow, at any size" {
    for size in '40 30' '1 1' '1 50' '50 2'; do
        # shellcheck disable=SC2086
        { pgmmake 0.3 $size >a.pgm && pgmmake 0.5 $size >b.pgm && texture $size >c.pgm &&
            field $size 0 0 >zero.flo; }
        for method in brox horn-schunck lucas-kanade; do
            imgflow -m $method -f flo a.pgm a.pgm b.pgm | imgcompare --max-error 0 zero.flo
            imgflow -m $method -f flo c.pgm c.pgm | imgcompare --max-error 0 zero.flo
        done
    done
}

@test "brox keeps a motion boundary that horn-schunck blurs" {
    square_pair 4
    imgflow -f flo a.pgm b.pgm | imgcompare --max-epe 0.08 truth.flo
    imgflow -m horn-schunck a.pgm b.pgm -o blurred.flo
    assert_refuses 3 epe imgcompare --max-epe 0.1 truth.flo blurred.flo
}

@test "an object that moves twice its size is found" {
    square_pair 70
    for preset in default best; do
        imgflow -p $preset -f flo a.pgm b.pgm | imgcrop --region 6x6+43+43 |
            imgcompare --max-epe 0.5 <(field 6 6 70 0)
    done
}

@test "the backward flow is that of the frames swapped, and the mask marks what gets covered" {
    square_pair 8
    imgflow a.pgm b.pgm -o forward.flo --backward back.flo --occlusion hidden.pgm
    imgflow -f flo b.pgm a.pgm | cmp - back.flo
    assert_near "$(mean_in 6x26+63+33 hidden.pgm)" 1 0.1
    assert_near "$(mean_in 22x22+35+35 hidden.pgm)" 0 0.02
    assert_near "$(mean_in 70x90+80+3 hidden.pgm)" 0 0.01
}

@test "confidence shows the aperture problem" {
    draw_gray 64 64 '50 + 150 * (x > 30 && y > 30)' >a.pgm
    draw_gray 64 64 '50 + 150 * (x > 31 && y > 31)' >b.pgm
    imgflow -m lucas-kanade --confidence sure.pgm a.pgm b.pgm -o flow.flo
    assert_near "$(mean_in 3x3+30+30 sure.pgm)" 1 0.1
    assert_near "$(mean_in 3x3+30+55 sure.pgm)" 0 0.02
    assert_near "$(mean_in 3x3+5+5 sure.pgm)" 0 0.02
    imgcrop --region 3x3+30+30 flow.flo | imgcompare --max-epe 0.1 <(field 3 3 1 1)
}

@test "unknown pixels stay unknown and do not spread" {
    shifted_pair
    imgconvert --depth float a.pgm | imgcalc 'a + 0 * sqrt(hypot(x - 40, y - 40) - 1.1)' - >a.pfm
    for preset in default fast best; do
        imgflow -p $preset -f flo a.pfm b.pgm | imgcompare truth.flo >scores
        assert_equal "$(column missing <scores)" 5
        assert_near "$(column epe <scores)" 0 0.1
    done
    imgflow -f flo b.pgm a.pfm | imgcompare --max-epe 0.1 <(field 96 80 -2.3 1.6)
}

@test "N frames give N-1 flows, each as its pair would alone" {
    shifted_pair
    cat a.pgm b.pgm a.pgm | imgflow -o flow%d.flo
    imgflow -f flo b.pgm a.pgm | cmp - flow1.flo
    assert [ ! -e flow2.flo ]
    imgflow -f flo --from a.pgm b.pgm b.pgm | cmp - <(cat flow0.flo flow0.flo)
    assert_equal "$(imgflow a.pgm b.pgm | shape)" '96 80 3 255'
    imgflow --range 5 a.pgm b.pgm | cmp - <(imgvis --range 5 flow0.flo)
}

@test "the same bytes at any thread count" {
    square_pair 9
    pamscale 2.5 a.pgm >a.ppm
    pamscale 2.5 b.pgm >b.ppm
    imgflow -j 1 a.ppm b.ppm -o one.flo
    imgflow -j 5 -f flo a.ppm b.ppm | cmp - one.flo
    LIGHTPIPE_ISA=base imgflow -f flo a.ppm b.ppm | imgcompare --max-epe 0.1 one.flo
}

@test "solvers agree, and the trace shows the energy falling" {
    texture 40 30 >a.pgm
    texture 40 30 1 0 -0.4 0 1 0.3 >b.pgm
    once=(imgflow -m horn-schunck --levels 1 --warps 1 -f flo a.pgm b.pgm)
    "${once[@]}" --solver cg --iterations 200 --trace trace.tsv >cg.flo
    imgcompare --max-epe 0.05 <(field 40 30 0.4 -0.3) cg.flo
    "${once[@]}" --solver v-cycle --iterations 20 | imgcompare --max-epe 0.001 cg.flo
    assert_equal "$(column iteration <trace.tsv | tail -1)" 200
    column energy <trace.tsv | head -10 | sort -c -g -r
    imgflow --levels 1 --warps 4 --trace robust.tsv -f flo a.pgm b.pgm |
        cmp - <(imgflow --levels 1 --warps 4 -f flo a.pgm b.pgm)
    assert_equal "$(column iteration <robust.tsv | xargs)" '0 1 2 3 4'
    column energy <robust.tsv | head -3 | sort -c -g -r
}

@test "a lone frame, unequal sizes and idle options are refused" {
    shifted_pair
    assert_refuses 1 'needs two frames' imgflow a.pgm
    assert_refuses 1 'frame 1 is 1x1, but the one before is 96x80' imgflow a.pgm "$IMAGES/ref-1x1.ppm"
    assert_refuses 2 'radius applies only' imgflow --radius 3 a.pgm b.pgm
    assert_refuses 2 'solver applies only' imgflow -m lucas-kanade --solver cg a.pgm b.pgm
    assert_refuses 2 'range applies only' imgflow --range 3 -f flo a.pgm b.pgm
    assert_refuses 2 'standard output' imgflow --occlusion - a.pgm b.pgm
    assert_refuses 2 'flo or npy' imgflow -f pfm a.pgm b.pgm
}
