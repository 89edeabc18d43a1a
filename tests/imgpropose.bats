#!/usr/bin/env bats
load helpers

# Two plain shapes, and one whose halves differ, on a grainy ground.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ppmmake rgb:70/80/70 160 120 | imgdraw --fill --color red --box 30x50+10+20 \
        --color blue --circle 120,35,20 --color yellow --box 50x15+60+80 \
        --color white --box 50x15+60+95 | imgnoise --sigma 0.03 >scene.ppm
    printf 'x y width height\n10 20 30 50\n100 15 41 41\n60 80 50 30\n' >truth.tsv
    export SCENE=$PWD/scene.ppm TRUTH=$PWD/truth.tsv
}

recall() {
    imgpropose -f tsv "$@" | boxeval --recall --overlap 0.8 "$TRUTH" - | column recall | tail -1
}

@test "whole objects are among the first few boxes, at any depth and in grey" {
    assert_equal "$(recall -n 30 "$SCENE")" 1.000000
    assert_equal "$(imgconvert --depth 16 "$SCENE" | recall -n 30)" 1.000000
    assert_equal "$(imgconvert --depth float "$SCENE" | recall -n 30)" 1.000000
    assert_equal "$(ppmtopgm "$SCENE" | recall -n 100)" 1.000000
}

@test "boxes are ranked, distinct and inside, and a short list starts a long one" {
    imgpropose -f tsv "$SCENE" >all.tsv
    assert_equal "$(head -1 all.tsv | xargs)" 'image x y width height label score'
    column score <all.tsv | sort -c -r -g
    assert_equal "$(cut -f 2-5 all.tsv | sort | uniq -d)" ''
    assert_equal "$(awk 'NR > 1 && ($2 < 0 || $3 < 0 || $2 + $4 > 160 || $3 + $5 > 120)' all.tsv)" ''
    assert_equal "$(imgpropose -f tsv --max 7 "$SCENE")" "$(head -8 all.tsv)"
}

@test "a large picture has boxes in its own pixels, the same on any threads" {
    pamenlarge 6 "$SCENE" >large.ppm
    awk 'NR > 1 { for (i = 1; i <= 4; i++) $i *= 6 } 1' "$TRUTH" >truth.tsv
    assert_equal "$(TRUTH=truth.tsv recall -n 50 large.ppm)" 1.000000
    cmp <(imgpropose -f tsv -j 1 large.ppm) <(imgpropose -f tsv -j 5 large.ppm)
}

@test "a plain cut-out stands out from its clear ground" {
    pgmmake 1 30 40 | pnmpad -black -left 20 -right 30 -top 10 -bottom 10 >alpha.pgm
    pamstack -quiet -tupletype RGB_ALPHA <(ppmmake red 80 60) alpha.pgm >cut.pam
    printf 'x y width height\n20 10 30 40\n' >truth.tsv
    assert_equal "$(TRUTH=truth.tsv recall -n 3 cut.pam)" 1.000000
}

@test "a plain picture is its own only box" {
    for size in '1 1' '1 40' '50 30'; do
        # shellcheck disable=SC2086
        assert_equal "$(pgmmake 0.5 $size | imgpropose -f tsv | tail -n +2 | cut -f 2-5 | xargs)" "0 0 $size"
    done
}

@test "the drawing marks the listed box, and imgdraw draws the table" {
    imgpropose -n 1 -f tsv "$SCENE" >best.tsv
    read -r x y width height < <(tail -1 best.tsv | cut -f 2-5)
    imgpropose -n 1 "$SCENE" | pamarith -difference - "$SCENE" | ppmtopgm | pgmtopbm -threshold -value 0.01 |
        pnmcrop -black -reportfull >changed
    assert_equal "$(awk '{ print -$1 + 0, -$3 + 0, $5, $6 }' changed | tr -d -)" "$x $y $width $height"
    imgdraw --table best.tsv "$SCENE" >drawn.ppm
    assert [ "$(largest_difference drawn.ppm "$SCENE")" -gt 50 ]
}

@test "each frame of a stream has its own rows" {
    cat "$SCENE" <(pamflip -lr "$SCENE") "$SCENE" | imgpropose -f tsv -n 4 >all.tsv
    assert_equal "$(column image <all.tsv | uniq -c | xargs)" '4 0 4 1 4 2'
    assert_equal "$(sed -n '2,5p' all.tsv | cut -f 2-)" "$(tail -4 all.tsv | cut -f 2-)"
}
