#!/usr/bin/env bats
load helpers
load objects

DETECTOR=$ROOT/tests/inputs/models/detector-1.safetensors
RCNN=$ROOT/tests/inputs/models/rcnn-1.safetensors

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    make_scenes train 0 6
    make_scenes test 100 3
    imgconvert --frames 0 test.ppm -o first.ppm
    head -n 4 test.tsv >first.tsv
    imglearn --method detector --boxes train.tsv --masks train-masks.pgm -o learnt.model \
        train.ppm 2>learnt.log
}

setup() {
    enter_test
    cp "$BATS_FILE_TMPDIR"/*.* .
}

# matches TRUTH OVERLAP [SCALE]: of the table on standard input, "RIGHT WRONG". A right row is the
# first with its frame and label to overlap a true box so much. A file's name counts as frame 0.
matches() {
    awk -F '\t' -v least="$2" -v s="${3:-1}" '
        function shared(a, m, b, n) { m = (a + m < b + n ? a + m : b + n) - (a > b ? a : b); return m > 0 ? m : 0 }
        FNR == 1 { next }
        NR == FNR { key[NR] = $1 $6; x[NR] = $2 * s; y[NR] = $3 * s; w[NR] = $4 * s; h[NR] = $5 * s; next }
        { for (i in key) if (key[i] == ($1 + 0) $6) {
                both = shared(x[i], w[i], $2, $4) * shared(y[i], h[i], $3, $5)
                if (both >= least * (w[i] * h[i] + $4 * $5 - both)) { delete key[i]; right++; next } }
            wrong++ }
        END { print right + 0, wrong + 0 }' "$1" -
}

# The least overlap of each row's mask with the true one under its box's centre, for test.ppm.
worst_mask() {
    paste <(pamsplit -quiet "$1" got%d && cat got? | pamtopnm -plain | tr -s ' \n' '\n') \
        <(pamtopnm -plain test-masks.pgm | tr -s ' \n' '\n') | awk -F '\t' -v each=$((216 * 88 + 4)) '
        NR == FNR { if (FNR > 1) truth[$1, ++rows[$1]] = int(($2 + $4 / 2) / 72) + 1; next }
        (FNR - 1) % each >= 4 { f = int((FNR - 1) / each); got[f, $1]++; real[f, $2]++; both[f, $1, $2]++ }
        END { worst = 1
            for (key in truth) { split(key, at, SUBSEP); t = truth[key]; b = both[key, t]
                overlap = b / (got[key] + real[at[1], t] - b); if (overlap < worst) worst = overlap }
            print worst }' "$2" -
}

@test "a detector learns square, wide and tall classes and their masks, with no tuning" {
    assert grep -q '18 of 18 objects are found, with 0 false' learnt.log
    imgdetect --model learnt.model --masks masks.pgm test.ppm -o found.tsv
    assert_equal "$(head -n 1 found.tsv | xargs)" 'image x y width height label score'
    assert_equal "$(matches test.tsv 0.75 <found.tsv)" '9 0'
    assert_near "$(worst_mask masks.pgm found.tsv)" 1 0.2
    assert_near "$(column score <found.tsv | sort -g | head -n 1)" 0.85 0.15
}

@test "an rcnn learns them on a network given by its path" {
    imglearn -q --method rcnn --network "$RCNN" --augment none --boxes train.tsv -o m train.ppm
    assert_equal "$(imgdetect --model m test.ppm -f tsv | matches test.tsv 0.6)" '9 0'
}

@test "stored models of version 1 still find the objects and their masks" {
    for model in "$DETECTOR" "$RCNN"; do
        imgdetect --model "$model" --masks masks.pgm test.ppm -o found.tsv
        assert_equal "$(matches test.tsv 0.6 <found.tsv)" '9 0'
        assert_near "$(worst_mask masks.pgm found.tsv)" 1 0.35
    done
}

@test "with no mask head, boxes are cut out; training gives the same bytes on any threads" {
    imglearn -q --size 24x24 --augment none --boxes train.tsv -j 1 -o m train.ppm
    imglearn -q --size 24x24 --augment none --boxes train.tsv -j 3 <train.ppm | cmp - m
    imgdetect --model m --masks masks.pgm test.ppm -o found.tsv
    assert_equal "$(matches test.tsv 0.6 <found.tsv)" '9 0'
    assert_near "$(worst_mask masks.pgm found.tsv)" 1 0.3
}

@test "classes that are each other's mirror images stay apart" {
    printf 'image\tx\ty\twidth\theight\tlabel\n' >signs.tsv
    for i in 0 1 2 3; do
        printf '%s\t%s\t%s\t31\t31\t%s\n' $i $((5 + 3 * i)) 9 left $i 70 $((4 + 5 * i)) right >>signs.tsv
        imggen perlin --size 110x56 --cell 24 --seed $i --light 0.5 | imgdraw --fill --color 1 \
            --polygon $((5 + 3 * i)),24,$((35 + 3 * i)),9,$((35 + 3 * i)),39 \
            --polygon 100,$((19 + 5 * i)),70,$((4 + 5 * i)),70,$((34 + 5 * i))
    done >signs.pgm
    imglearn -q --size 30x30 --boxes signs.tsv -o m signs.pgm
    assert_equal "$(imgdetect --model m signs.pgm -f tsv | matches signs.tsv 0.7)" '8 0'
}

@test "objects are found at other sizes and depths, in grey, and when dim" {
    finds() { assert_equal "$(imgdetect --model learnt.model -f tsv | matches first.tsv 0.6 "$1")" '3 0'; }
    finds 3 < <(imgresize --scale 3 first.ppm)
    finds 1 < <(ppmtopgm first.ppm)
    finds 1 < <(pamdepth 65535 first.ppm | pamfunc -divisor 16)
    finds 1 < <(imgconvert --depth float first.ppm | imgcalc 'a * 1000' -)
}

@test "a picture searched in tiles gives each object once" {
    pnmtile 864 528 first.ppm >many.ppm
    awk -F '\t' -v OFS='\t' 'NR == 1; NR > 1 { for (i = 0; i < 24; i++)
        print 0, $2 + i % 4 * 216, $3 + int(i / 4) * 88, $4, $5, $6 }' first.tsv >many.tsv
    assert_equal "$(imgdetect --model learnt.model -f tsv many.ppm | matches many.tsv 0.7)" '72 0'
}

@test "options narrow the list, which is best first" {
    imgdetect --model "$DETECTOR" --min-score 0 first.ppm -o all.tsv
    column score <all.tsv | sort -c -g -r
    imgdetect --model "$DETECTOR" --max 2 -f tsv first.ppm | cmp - <(head -n 3 all.tsv)
    mkdir folder && cp first.ppm first.tsv folder
    imgdetect --model "$DETECTOR" -f tsv folder | sed 's|^folder/||' | cmp - <(head -n 4 all.tsv)
    assert [ "$(imgdetect --model "$DETECTOR" --overlap 1 -f tsv first.ppm | wc -l)" -gt 6 ]
    assert_equal "$(imgdetect --model "$DETECTOR" --min-size 90 -f tsv first.ppm | wc -l)" 1
}

@test "empty and tiny pictures have no rows and an empty map; the default is a drawing" {
    for model in "$DETECTOR" "$RCNN"; do
        { ppmmake gray 1 1; ppmmake gray 300 1; imggen perlin --size 90x70 --light 0.6; } |
            imgdetect --model "$model" --masks masks.pgm -o found.tsv
        assert_equal "$(wc -l <found.tsv)" 1
        assert_equal "$(imgstat masks.pgm | column max | xargs)" '0 0 0'
    done
    imgdetect --model "$DETECTOR" first.ppm -o drawn.ppm
    assert grep -aq 'lightpipe drawing of boxes' drawn.ppm
    assert [ "$(largest_difference drawn.ppm first.ppm)" -gt 100 ]
}

@test "bad models, boxes, masks and options are refused" {
    head -c 5000 "$DETECTOR" >short
    assert_refuses 1 'short' imgdetect --model short first.ppm
    sed 's/"kind":"detector"/"kind":"logistic"/' "$DETECTOR" >other
    assert_refuses 1 'finds no objects' imgdetect --model other first.ppm
    assert_refuses 2 'give --model' imgdetect first.ppm
    assert_refuses 2 'at least' imgdetect --model "$DETECTOR" --min-size 1 first.ppm
    assert_refuses 2 'needs --network' imglearn --method rcnn --boxes first.tsv -o m first.ppm
    assert_refuses 2 'flip or none' imglearn --augment blur --boxes first.tsv -o m first.ppm
    assert_refuses 1 'more masks' imglearn --boxes test.tsv --masks train-masks.pgm -o m test.ppm
    assert_refuses 1 'more pictures' imglearn --boxes train.tsv --masks test-masks.pgm -o m train.ppm
    printf 'image x y width height\n0 500 0 30 30\n' >far.tsv
    assert_refuses 1 'lies outside' imglearn --boxes far.tsv -o m first.ppm
    sed -i 's/^0/first.ppm/' far.tsv # an empty pipe gives no pictures, so the table's are read
    assert_refuses 1 'lies outside first.ppm' imglearn --boxes far.tsv -o m < <(:)
    assert [ ! -e m ]
}
