#!/usr/bin/env bats
load helpers

# The "x y" of each edge pixel on standard input.
points() {
    pamtable | awk '{ for (i = 1; i <= NF; i++) if ($i) print i - 1, NR - 1 }'
}

columns() {
    points | cut -d ' ' -f 1 | sort -n | uniq -c | awk '{ print $2 "x" $1 }' | xargs
}

@test "a step gives one line, one pixel wide, from border to border" {
    draw_gray 600 40 'x < 512 ? 60 : 90' >in.pgm
    for method in canny laplace; do
        for sigma in 0 1.4 9; do
            for depth in 8 16 float; do
                imgconvert --depth $depth in.pgm | imgedge -m $method -s $sigma >out.pgm
                assert_regex "$(columns <out.pgm)" '^51[12]x40$'
            done
        done
    done
    grep -q 'lightpipe mask' out.pgm
}

@test "a noisy disc gives its circle and nothing else" {
    draw_gray 120 120 '((x - 60) ^ 2 + (y - 60) ^ 2 < 1600 ? 150 : 80) + 40 * rand()' >in.pgm
    for method in canny laplace; do
        imgedge -m $method in.pgm | points | awk '
            { off = sqrt(($1 - 60) ^ 2 + ($2 - 60) ^ 2) - 40; stray += off * off > 2.25 }
            END { print NR, stray }' >counts
        read -r count stray <counts
        assert_near "$count" 260 40
        assert_equal "$stray" 0
    done
}

@test "flat areas, slopes and noise have no edges" {
    for shade in 77 'x / 5' '2 * x' 'x + y' '100 + 50 * rand()'; do
        draw_gray 100 100 "$shade" >in.pgm
        for method in canny laplace; do
            assert_equal "$shade $(imgedge -m $method in.pgm | pamsumm -max -brief)" "$shade 0"
        done
    done
    # shellcheck disable=SC2046
    float_image 20 20 $(seq 400 | sed 's/.*5$/inf/; s/^[0-9]*$/0.7/') | imgedge >out.pgm
    assert_equal "$(pamsumm -max -brief out.pgm)" 0
}

@test "a drawing's faint edges and a dense pattern's are all found" {
    draw_gray 90 20 'x < 30 ? 0 : x < 60 ? 220 : 250' >in.pgm
    assert_equal "$(imgedge in.pgm | columns)" '29x20 59x20'
    assert_equal "$(draw_gray 36 9 'int(x / 6) % 2 * 99' | imgedge | columns)" \
        '5x9 11x9 17x9 23x9 29x9'
}

@test "thresholds are step heights at any sigma" {
    draw_gray 90 9 'x < 30 ? 0 : x < 60 ? 50 : 150' >in.pgm
    for options in '-s 1' '-s 3' '-m laplace'; do
        # shellcheck disable=SC2086
        for pair in 48:18 52:9 102:0; do
            assert_equal "$(imgedge $options --high "${pair%:*}/255" in.pgm | points | wc -l)" \
                "${pair#*:}"
        done
    done
}

@test "a weak edge is followed from a strong part, across bands and tiles" {
    draw_gray 40 600 'x < 10 ? 0 : x < 30 ? 30 + y / 10 : 60 + y / 10' >in.pgm
    assert_equal "$(imgedge --high 80/255 --low 20/255 in.pgm | points | wc -l)" 600
    assert_near "$(imgedge --high 80/255 --low 60/255 in.pgm | points | wc -l)" 300 10
    for turn in -r90 -r270; do
        assert_equal "$(pamflip $turn in.pgm | imgedge --high 80/255 --low 20/255 | points | wc -l)" 600
    done
}

@test "a stair has no crossing between its steps" {
    draw_gray 40 5 'x < 16 ? 0 : x < 24 ? 100 : 200' >in.pgm
    assert_equal "$(imgedge -m laplace --high 0.01 in.pgm | points | wc -l)" 10
}

@test "bad thresholds are refused" {
    pgmmake 0 2 2 >in.pgm
    assert_refuses 2 'must not be above' imgedge --low 0.2 --high 0.1 in.pgm
    assert_refuses 2 'try 100/255' imgedge --high 100 in.pgm
}
