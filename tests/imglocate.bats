#!/usr/bin/env bats
load helpers

# pattern SEED WIDTH HEIGHT: random blobs, five pixels to each.
pattern() {
    pgmnoise -randomseed "$1" "$2" "$3" | pamscale -filter=triangle 5
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    pattern 1 18 14 >cover.pgm
    pattern 2 18 14 >poster.pgm
    pattern 3 48 36 >ground.pgm
    export COVER=$PWD/cover.pgm POSTER=$PWD/poster.pgm GROUND=$PWD/ground.pgm
}

# lay OBJECT MATRIX: the scene on standard input, with the object warped onto it.
lay() {
    echo "{\"matrix\": $2}" >matrix.json
    imgconvert --channels rgba "$1" | imgwarp --transform matrix.json --size 240x180 >layer.pam
    imgcomposite --op over layer.pam -
}

# How far the corners in the table's last row are from those of 90x70 under a matrix.
corner_error() {
    tail -1 | awk -v text="$1" '{ gsub(/[][,]/, " ", text); split(text, m, " ")
        for (i = 0; i < 4; i++) { x = (i == 1 || i == 2) * 90 - 0.5; y = (i >= 2) * 70 - 0.5
            w = m[7] * x + m[8] * y + m[9]
            dx = (m[1] * x + m[2] * y + m[3]) / w - $(9 + 2 * i)
            dy = (m[4] * x + m[5] * y + m[6]) / w - $(10 + 2 * i)
            if (dx * dx + dy * dy > most) most = dx * dx + dy * dy }
        print sqrt(most) }'
}

@test "a copy is found exactly, at any depth" {
    pnmpaste "$COVER" 31 52 "$GROUND" >scene.pgm
    for depth in 8 16 float; do
        imgconvert --depth $depth scene.pgm | imglocate -f tsv "$COVER" >found.tsv
        assert_equal "$(tail -n +2 found.tsv | cut -f 1-7 | xargs)" '0 31 52 90 70 cover 1.000'
    done
    assert_near "$(corner_error '1 0 31 0 1 52 0 0 1' <found.tsv)" 0 0.2
}

@test "turned, in perspective, and from 65 degrees aside" {
    for matrix in '[[0,-1.5,170],[1.5,0,20],[0,0,1]]' '[[1.9,0.3,30],[0.1,1.7,20],[0.004,0.001,1]]' \
        '[[0.6,-0.7,110],[0.3,1.45,20],[0,0,1]]'; do
        lay "$COVER" "$matrix" <"$GROUND" | imglocate -f tsv "$COVER" >found.tsv
        assert_equal "$(wc -l <found.tsv)" 2
        assert_near "$(corner_error "$matrix" <found.tsv)" 0 1.5
    done
}

@test "the score is the share that is seen, and a box is cut to the frame" {
    pnmpaste "$COVER" 30 50 "$GROUND" | pnmpaste "$POSTER" 75 50 >hidden.pgm
    imglocate -f tsv "$COVER" hidden.pgm >found.tsv
    assert_near "$(column score <found.tsv)" 0.5 0.15
    assert_near "$(column width <found.tsv)" 90 1
    assert_refuses 3 'no object' imglocate --min-score 0.8 "$COVER" hidden.pgm
    pnmpaste "$COVER" 0 50 "$GROUND" | pamcut -left 30 | imglocate -f tsv "$COVER" >found.tsv
    assert_equal "$(tail -1 found.tsv | cut -f 2-5 | xargs)" '0 50 60 70'
    assert_near "$(column x1 <found.tsv)" -30.5 0.5
}

@test "several copies of several objects, from a folder or by label" {
    pamflip -r180 "$COVER" >turned.pgm
    pnmpaste "$COVER" 10 10 "$GROUND" | pnmpaste "$COVER" 100 10 | pnmpaste turned.pgm 10 100 |
        pnmpaste "$POSTER" 130 100 >scene.pgm
    mkdir things
    mkdir things/cover
    cp "$POSTER" things
    cp "$COVER" things/cover/front.pgm
    echo notes >things/notes.txt
    imglocate -f tsv things scene.pgm >found.tsv
    assert_equal "$(tail -n +2 found.tsv | cut -f 2,3,6 | sort | xargs)" \
        '10 10 cover 10 100 cover 100 10 cover 130 100 poster'
    imglocate -f tsv --object "a book=$COVER" --object "a book=turned.pgm" scene.pgm >views.tsv
    assert_equal "$(column label <views.tsv | uniq -c | xargs)" '3 a book'
    assert_equal "$(imglocate -f tsv --max 2 things scene.pgm)" "$(head -3 found.tsv)"
    imgdraw --table found.tsv scene.pgm | ppmtopgm >drawn.pgm
    assert [ "$(largest_difference drawn.pgm scene.pgm)" -gt 50 ]
}

@test "what is absent is not found, even where a part is shared" {
    pamcut 20 20 28 28 "$COVER" | pnmpaste - 50 50 "$GROUND" >part.pgm
    pamflip -lr "$COVER" | pnmpaste - 50 50 "$GROUND" >mirrored.pgm
    pgmmake 0.5 1 1 >dot.pgm
    pgmramp -lr 300 1 >line.pgm
    run -3 imglocate -f tsv "$COVER" "$GROUND" part.pgm mirrored.pgm dot.pgm line.pgm
    assert_equal "${#lines[@]}" 2
}

@test "of two look-alikes the one that is there wins" {
    pamcut 0 0 40 70 "$POSTER" | pnmpaste - 0 0 "$COVER" >sequel.pgm
    pnmpaste sequel.pgm 60 40 "$GROUND" | imglocate -f tsv --object "$COVER" --object sequel.pgm >found.tsv
    assert_equal "$(column label <found.tsv)" sequel
}

@test "the clear part of an object's picture does not count" {
    pgmramp -ellipse 90 70 | pgmtopbm -threshold -value 0.2 | pamdepth -quiet 255 >alpha.pgm
    pamstack -quiet -tupletype GRAYSCALE_ALPHA "$COVER" alpha.pgm >oval.pam
    lay oval.pam '[[1,0,40],[0,1,30],[0,0,1]]' <"$GROUND" | imglocate -f tsv oval.pam >found.tsv
    assert_near "$(column score <found.tsv)" 1 0.05
}

@test "each frame is drawn, with an outline only where the object is" {
    pnmpaste "$COVER" 30 50 "$GROUND" >scene.pgm
    cat "$GROUND" scene.pgm | imglocate "$COVER" -o frame%d.ppm
    assert_equal "$(largest_difference frame0.ppm <(ppmtoppm <"$GROUND"))" 0
    pamarith -difference frame1.ppm <(ppmtoppm <scene.pgm) >changed.ppm
    assert [ "$(pamcut 117 80 5 5 changed.ppm | pamsumm -max -brief)" -gt 50 ]
    assert_equal "$(pamcut 40 60 70 50 changed.ppm | pamsumm -max -brief)" 0
}

@test "bad objects are refused" {
    pgmmake 0.5 50 50 >plain.pgm
    mkdir empty
    assert_refuses 1 'plain.pgm: the object has too little detail' imglocate plain.pgm "$GROUND"
    assert_refuses 1 'empty: the folder holds no' imglocate empty "$GROUND"
    assert_refuses 2 'OBJECT' imglocate
    assert_refuses 2 'both be standard input' imglocate -
}
