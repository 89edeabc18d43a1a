#!/usr/bin/env bats
load helpers
load texture

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    texture 160 150 >scene.pgm
    export SCENE=$PWD/scene.pgm
}

places() {
    imgfind -f tsv "$@" | tail -n +2 | cut -f 2,3 | xargs
}

@test "an exact copy is found exactly, at any size, by either score, up to the border" {
    for box in '0 0 5 4' '31 17 16 16' '60 50 100 100' '3 140 150 1' '0 0 160 150'; do
        read -r x y width height <<<"$box"
        pamcut "$x" "$y" "$width" "$height" "$SCENE" >part.pgm
        assert_equal "$(imgfind -f tsv part.pgm "$SCENE" | tail -1 | cut -f 2- | xargs)" \
            "$x.000 $y.000 $width $height 1"
        assert_equal "$(places --score ssd part.pgm <"$SCENE")" "$x.000 $y.000"
    done
}

@test "a place between pixels is found, and ncc ignores the lighting" {
    texture 32 32 1 0 70.3 0 1 41.6 >ssd.pgm
    texture 32 32 1 0 70.3 0 1 41.6 0.4 120 >ncc.pgm
    for score in ncc ssd; do
        read -r x y < <(places --score $score $score.pgm "$SCENE")
        assert_near "$x" 70.3 0.03
        assert_near "$y" 41.6 0.03
    done
}

@test "the maps hold the textbook scores" {
    float_image 3 1 0 1 0 >spike.pfm
    float_image 5 1 0 2 0 1 2 >row.pfm
    read -r a b c < <(imgfind -f pfm spike.pfm row.pfm | floats 3 && echo)
    assert_near "$a" 1 1e-4
    assert_near "$b" -0.86603 1e-4
    assert_near "$c" 0 1e-4
    assert_equal "$(imgfind --score ssd -f pfm spike.pfm row.pfm | floats 3)" '0.33333 2 1.3333'
}

@test "--max lists each copy once, and colour tells copies apart" {
    pamcut 0 0 20 20 "$SCENE" >shape.pgm
    pgmtoppm red shape.pgm >red.ppm
    pgmtoppm green shape.pgm >green.ppm
    ppmmake gray 200 300 | pnmpaste green.ppm 10 10 | pnmpaste red.ppm 100 120 |
        pnmpaste red.ppm 120 120 | pnmpaste red.ppm 7 270 >copies.ppm
    assert_equal "$(places --max 9 red.ppm copies.ppm)" \
        '100.000 120.000 120.000 120.000 7.000 270.000'
    assert_equal "$(places --max 9 --min-score 0.99 --gray red.ppm copies.ppm | wc -w)" 8
}

@test "the template's transparent pixels and the picture's unknown ones are left out" {
    draw_gray 30 30 '((x - 15) ^ 2 + (y - 15) ^ 2 < 120) * 255' >disc.pgm
    pamcut 90 33 30 30 "$SCENE" | pamcomp -alpha disc.pgm - <(pgmnoise -randomseed 1 30 30) >mixed.pgm
    pamstack -quiet -tupletype GRAYSCALE_ALPHA mixed.pgm disc.pgm >sprite.pam
    imgconvert --depth float "$SCENE" | perl -0777 -pe '
        substr($_, -4 * (160 * 49 - 100), 40) = pack "f<*", (9 ** 9 ** 9) x 10' >holes.pfm
    for picture in "$SCENE" holes.pfm; do
        assert_equal "$(places --min-score 0.9999 sprite.pam "$picture")" '90.000 33.000'
        assert_equal "$(places --score ssd --max-score 1e-9 sprite.pam "$picture")" '90.000 33.000'
    done
}

@test "what is not there gives status 3, and unusable templates are refused" {
    pgmnoise -randomseed 1 24 24 >noise.pgm
    pgmmake 0.3 30 30 >flat.pgm
    assert_refuses 3 'no match: the best scores 0\.[0-4]' imgfind noise.pgm "$SCENE"
    assert_refuses 3 'no match' imgfind noise.pgm flat.pgm
    assert_refuses 1 'flat.pgm: .*--score ssd' imgfind flat.pgm "$SCENE"
    assert_refuses 1 'which goes first' imgfind "$SCENE" noise.pgm
    assert_refuses 2 'TEMPLATE' imgfind
    assert_refuses 2 'with --grid' imgfind --search 3 noise.pgm "$SCENE"
}

@test "the match is outlined" {
    pamcut 30 40 20 20 "$SCENE" | imgfind - "$SCENE" >drawn.ppm
    read -r red green _ < <(pamcut 40 40 1 1 drawn.ppm | samples)
    assert [ $((green - red)) -gt 100 ]
}

@test "blocks follow a shift between pixels, alike on any threads" {
    texture 160 150 1 0 -7.4 0 1 3.7 >moved.pgm
    for options in '--grid 16' '--grid 16 --score ssd --max-score 0.001' '--grid 21 --step 14'; do
        read -r -a words <<<"$options --search 9 -f tsv"
        imgfind "${words[@]}" -j 1 "$SCENE" moved.pgm >moves
        imgfind "${words[@]}" -j 3 "$SCENE" moved.pgm | cmp - moves
        read -r right wrong < <(awk 'NR == 1 || ($2 < 140 && $3 > 16)' moves | moves_within 7.4 -3.7 0.1)
        assert [ "$right" -ge 60 ]
        assert_equal "$wrong" 0
    done
}

@test "N frames give N-1 flows, and blocks with no hold give none" {
    cat "$SCENE" "$SCENE" "$SCENE" | imgfind --grid 16 -o flow%d.flo
    assert_equal "$(echo flow*)" 'flow0.flo flow1.flo'
    floats 2 <flow1.flo | awk '{ exit $1 ^ 2 + $2 ^ 2 > 1e-6 }'
    draw_gray 64 64 '(x > 20) * 200' >edge.pgm
    assert_refuses 3 'no match' imgfind --grid 16 edge.pgm edge.pgm
    assert_refuses 1 'two frames' imgfind --grid 16 edge.pgm
    assert_refuses 1 'the one before is 64x64' imgfind --grid 16 edge.pgm "$SCENE"
}
