#!/usr/bin/env bats
load helpers
load models
load scenery
load texture

# The descriptor at the middle of a 41x41 picture of this expression.
at_middle() {
    draw_gray 41 41 "$1" | imgdescribe --step 99 "${@:2}" | tail -n +2 | cut -f 7- | xargs
}

@test "the grid is centred, and each descriptor has its length" {
    texture 60 41 >small.pgm
    assert_equal "$(imgdescribe --step 10 small.pgm | tail -n +2 | cut -f 2,3 | sed -n '1p;$p' | xargs)" \
        '14.500 15.000 44.500 25.000'
    for kind in sift:128 patch:64 histogram:16 hog:324 shape-context:60; do
        imgdescribe -d "${kind%:*}" small.pgm >table
        assert_equal "$(awk '{ print NF - 6 }' table | uniq)" "${kind#*:}"
    done
}

@test "closed forms: a ramp's patch, a step's histogram and gradients, a ring's shape" {
    assert_equal "$(at_middle '4 * x + 20' -d patch --side 4 --scale 1 | cut -d ' ' -f 1-4)" \
        '85 114 142 171'
    assert_equal "$(at_middle 'x < 20 ? 0 : x > 20 ? 255 : 127.5' -d histogram --bins 2)" '180 180'
    assert_equal "$(at_middle '5 * x' -d hog | xargs -n 9 | sed s/127/128/ | uniq)" '128 0 0 0 0 0 0 0 0'
    at_middle '(x - 20) ^ 2 + (y - 20) ^ 2 < 144 ? 200 : 0' -d shape-context | xargs -n 12 >rings
    assert_equal "$(head -4 rings | uniq)" '0 0 0 0 0 0 0 0 0 0 0 0'
    tail -1 rings | xargs -n 1 | awk '$1 < 62 || $1 > 86 { exit 1 }' # 255 / sqrt(12) is 74
}

@test "a found angle is the way that brightness rises" {
    draw_gray 41 41 '128 + 2 * (x - 20) - 3 * (y - 20)' | imgdescribe --orient find --step 99 >row
    assert_near "$(column angle <row)" 56.3 2
}

@test "a flat patch has no detail at any depth" {
    for kind in sift hog shape-context; do
        assert_equal "$(at_middle 77 -d $kind --scale 1.7 | xargs -n 1 | uniq)" 0
    done
    assert_equal "$(float_image 1 1 inf | imgdescribe -d patch | tail -1 | cut -f 7- | xargs -n 1 | uniq)" 128
}

@test "every descriptor finds its point again after a turn, a zoom and a change of lighting" {
    texture 120 120 >first.pgm
    texture 240 240 0.3 0.4 -24 -0.4 0.3 72 >same.pgm
    pamfunc -multiplier 0.5 same.pgm | pamfunc -adder 60 >dim.pgm
    for x in 35 50 65 80; do for y in 40 60 80; do echo "$x $y 2"; done; done >points
    sed '1i x y scale' points >first.tsv
    awk 'BEGIN { print "x y scale" }
        { u = $1 + 24; v = $2 - 72; print 1.2 * u - 1.6 * v, 1.6 * u + 1.2 * v, 4 }' points >second.tsv
    for kind in sift patch hog shape-context histogram; do
        second=$([[ $kind == histogram ]] && echo same.pgm || echo dim.pgm)
        nearest_rows <(imgdescribe -d $kind -p first.tsv first.pgm) \
            <(imgdescribe -d $kind -p second.tsv "$second") |
            awk -v kind=$kind '{ right += (0.3 * $3 + 0.4 * $4 - 24 - $1) ^ 2 + (0.3 * $4 - 0.4 * $3 + 72 - $2) ^ 2 < 1 }
                END { print kind, right; exit right < 11 }'
    done
}

@test "a table's angle turns the patch" {
    draw_gray 41 41 'y < 20 ? 200 : 0' >top.pgm
    printf 'x y angle\n20 20 90\n' | imgdescribe -p - --patches patch.pgm top.pgm >row
    assert_equal "$(column angle <row)" 90.00
    assert_equal "$(pamcut 30 16 1 1 patch.pgm | samples) $(pamcut 1 16 1 1 patch.pgm | samples)" '200 0'
}

@test "the axis of an ellipse is not taken for a direction" {
    draw_gray 41 41 'y < 20 ? 200 : 0' >top.pgm
    pamflip -r180 top.pgm >bottom.pgm
    printf 'x y major minor angle\n20 20 4 2 0\n' >ellipse
    assert_equal "$(imgdescribe -p ellipse top.pgm bottom.pgm | column angle | xargs printf '%.0f ')" '90 270 '
}

@test "rows go to the frames that they name" {
    texture 50 50 | tee a.pgm b.pgm >c.pgm
    where() { imgdescribe -p points "$@" | tail -n +2 | cut -f 1,2 | xargs; }
    printf 'image x y\n0 1 1\n2 3 3\n' >points
    assert_equal "$(cat a.pgm b.pgm c.pgm | where)" '0 1.000 2 3.000'
    assert_refuses 1 "no frame is left for the points of image '2'" imgdescribe -p points a.pgm
    printf 'image x y\nb.pgm 2 2\n' >points
    assert_equal "$(where a.pgm b.pgm c.pgm)" 'b.pgm 2.000'
    printf 'x y\n4 4\n' >points
    assert_equal "$(where a.pgm b.pgm)" 'a.pgm 4.000 b.pgm 4.000'
}

@test "bad points and ignored options are refused" {
    texture 30 30 >a.pgm
    assert_refuses 1 'outside a.pgm' imgdescribe -p <(printf 'x y\n99 1\n') a.pgm
    assert_refuses 1 'scale of 0' imgdescribe -p <(printf 'x y scale\n9 1 0\n') a.pgm
    assert_refuses 1 ':2: ' imgdescribe -p <(printf 'x y\n9 nan\n') a.pgm
    assert_refuses 2 'histogram' imgdescribe --bins 4 a.pgm
}

# Both networks copy their input, so the descriptor is the patch itself, or its 4x4 means.
@test "a network sees the turned patch without its lighting, whole or in pieces" {
    for side in 4 96; do
        safetensors "{\"__metadata__\":{\"lightpipe\":\"1\",\"kind\":\"cnn\",
            \"architecture\":\"input size=$side channels=1\\ndropout\"}}" 0 >copy
        for ramp in '4 * x + 20' '2 * x + 90'; do
            assert_all_near "$(at_middle "$ramp" -m copy --input-size $side --scale 1 | xargs -n 4 | uniq)" \
                '-335 -112 112 335' 1
        done
        draw_gray 41 41 '200 - 4 * y' | imgdescribe -m copy --input-size $side -s 1 -p <(printf 'x y\n20 20\n') >row
        assert_near "$(column angle <row)" 90 1
        assert_all_near "$(tail -n 1 row | cut -f 7-10)" '-335 -112 112 335' 6
    done
    assert_equal "$(at_middle 77 -m copy | xargs -n 1 | uniq)" 0
    draw_gray 9 9 x >a.pgm
    assert_refuses 2 'only with --model' imgdescribe --layer conv1 a.pgm
    assert_refuses 2 'only without --model' imgdescribe -m copy -d hog a.pgm
    assert_refuses 2 'too small' imgdescribe -m "$ROOT/tests/inputs/models/version1.safetensors" \
        --input-size 2 a.pgm
}

@test "points go to their own file, however its path is spelt" {
    pgmmake 0.5 20 20 | tee a.pgm b.pgm >c.pgm
    printf 'image\tx\ty\n%s\t5\t5\n%s\t6\t6\n' "$PWD/b.pgm" "$PWD/c.pgm" >points.tsv
    assert_equal "$(imgdescribe --points points.tsv a.pgm b.pgm c.pgm | cut -f 1 | xargs)" 'image b.pgm c.pgm'
}
