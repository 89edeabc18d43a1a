#!/usr/bin/env bats
load helpers
load texture

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    texture 160 120 >still.pgm
    texture 160 120 1 0 -2.3 0 1 1.6 >moved.pgm
    export STILL=$PWD/still.pgm MOVED=$PWD/moved.pgm
}

@test "a shift is followed to a tenth of a pixel, at every depth" {
    for depth in 8 16 float; do
        read -r right wrong < <(imgconvert --depth $depth "$STILL" "$MOVED" |
            imgtrack --max 40 --moves -f tsv | moves_within 2.3 -1.6 0.1)
        assert [ "$right" -ge 35 ]
        assert [ "$wrong" -le 1 ]
    done
}

@test "the pyramid follows a long move through a change of lighting" {
    texture 160 120 1 0 -17.5 0 1 -9.25 0.5 90 >far.pgm
    follow() { imgtrack --max 40 --moves -f tsv "$@" "$STILL" far.pgm | moves_within 17.5 9.25 0.2; }
    read -r right wrong < <(follow)
    assert [ "$right" -ge 24 ] # a fifth of the picture leaves
    assert [ "$wrong" -le 2 ]
    read -r right wrong < <(follow --levels 1)
    assert [ "$right" -lt 10 ]
}

@test "a turn and a zoom move each point by its own amount" {
    texture 160 120 1.02 0.04 -4 -0.04 1.02 2 >turned.pgm
    imgtrack --max 40 --moves -f tsv "$STILL" turned.pgm | awk 'NR > 1 {
        n += (1.02 * $5 + 0.04 * $6 - 4 - $3) ^ 2 + (1.02 * $6 - 0.04 * $5 + 2 - $4) ^ 2 < 0.09 }
        END { exit n < 35 }'
}

@test "covered points are lost, and new ones with new numbers keep their distance" {
    pgmnoise -randomseed 1 80 120 | pnmpaste - 80 0 "$STILL" >covered.pgm
    cat "$STILL" covered.pgm | imgtrack --max 40 -f tsv | awk '$1 == 1' >second
    assert_equal "$(wc -l <second)" 40
    assert_equal "$(awk '($5 == 1 && $3 > 82) || ($5 == 0) != ($2 >= 40)' second)" ''
    assert [ "$(awk '$5 == 1' second | wc -l)" -ge 12 ]
    awk '{ x[NR] = $3; y[NR] = $4
        for (i = 1; !$5 && i < NR; i++) if ((x[i] - $3) ^ 2 + (y[i] - $4) ^ 2 < 48.9) exit 1 }' second
}

@test "the backward check alone drops most points at a cut" {
    pgmnoise -randomseed 1 160 120 | pnmsmooth -quiet >cut.pgm
    survivors() { imgtrack --moves --min-score -1 -f tsv "$@" "$STILL" cut.pgm | wc -l; }
    assert [ $((2 * $(survivors))) -lt "$(survivors --max-error 1000)" ]
}

@test "given points are followed there and back, and none is added" {
    printf 'X,Y\r\n50.5,40\r\n' >point.csv
    cat "$STILL" "$MOVED" "$STILL" | imgtrack --points point.csv -f tsv >track
    assert_equal "$(column age <track | xargs)" '0 1 2'
    assert_near "$(column x <track | sed -n 2p)" 52.8 0.1
    assert_near "$(column y <track | tail -1)" 40 0.1
    assert_refuses 1 'outside' imgtrack -p <(printf 'x y\n500 1\n') "$STILL"
    assert_refuses 2 'add --max' imgtrack -p point.csv --threshold 0.5 "$STILL"
}

@test "scattered unknowns cost only the points that they touch" {
    imgconvert --depth float "$MOVED" | perl -0777 -pe '
        for $i (1 .. 12) { substr($_, -4 * 1511 * $i, 4) = pack "f<", 9 ** 9 ** 9 }' >holes.pfm
    read -r right wrong < <(imgtrack -n 40 --moves -f tsv "$STILL" holes.pfm | moves_within 2.3 -1.6 0.2)
    assert [ "$right" -ge 25 ]
    assert_equal "$wrong" 0
}

@test "blank frames have no points, and a change of size starts afresh" {
    pgmmake 0.5 160 120 >blank.pgm
    assert_equal "$(imgtrack -f tsv blank.pgm "$STILL" blank.pgm | column image | uniq)" "$STILL"
    pamcut -width 100 "$STILL" >narrow.pgm
    assert_equal "$(imgtrack -q -f tsv "$STILL" narrow.pgm | column age | uniq)" 0
}

@test "the drawing shows each point's path" {
    texture 160 120 1 0 -10 0 1 0 >right.pgm
    printf 'x y\n50 40\n' >point.tsv
    imgtrack -p point.tsv "$STILL" right.pgm -o frame%d.ppm
    read -r red _ blue < <(pamcut 53 40 1 1 frame1.ppm | samples)
    assert [ $((red - blue)) -gt 150 ]
}
