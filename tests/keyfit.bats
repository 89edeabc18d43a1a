#!/usr/bin/env bats
load helpers
load scenery

# matches COUNT WRONG CODE: a table from awk code that sets (u, v) for a random (x, y), with noise,
# and with that share of the rows wrong.
matches() {
    awk "BEGIN { srand(1); print \"x1 y1 x2 y2\"
        for (i = 0; i < $1; i++) { x = 640 * rand(); y = 480 * rand(); $3
            if (i % 10 < 10 * $2) { x = 640 * rand(); y = 480 * rand() }
            print x, y, u + rand() - 0.5, v + rand() - 0.5 } }"
}

# views DEPTH STEP: a camera that turns 0.1 about y, and moves by STEP x (0.8, 0, 0.6).
views() {
    matches 500 "${3:-0.7}" "z = $1; X = (x - 320) / 500 * z; Y = (y - 240) / 500 * z
        w = cos(0.1) * z - sin(0.1) * X + 0.6 * $2
        u = 320 + 500 * (cos(0.1) * X + sin(0.1) * z + 0.8 * $2) / w; v = 240 + 500 * Y / w"
    echo '{"width":640,"height":480,"K":[[500,0,320],[0,500,240],[0,0,1]],' \
        '"R":[[1,0,0],[0,1,0],[0,0,1]],"t":[0,0,0]}' >camera.json
}

@test "each map is found among 70% outliers" {
    while read -r model a b c d e f g h; do
        matches 500 0.7 "w = $g * x + $h * y + 1
            u = ($a * x + $b * y + $c) / w; v = ($d * x + $e * y + $f) / w" |
            keyfit --model "$model" --inliers good.tsv >fit
        assert_near "$(corner_miss "$(json_numbers matrix <fit)" "$a $b $c $d $e $f $g $h 1" 640 480)" 0 0.4
        assert_near "$(json_numbers inliers <fit)" 150 1
        assert_near "$(json_numbers rms <fit)" 0.408 0.04 # sqrt(2 / 12)
        assert_equal "$(column x1 <good.tsv | wc -l)" "$(json_numbers inliers <fit)"
    done <<'END'
translation 1 0 31.5 0 1 -12 0 0
similarity 0.6 -0.5 100 0.5 0.6 -20 0 0
affine -0.9 0.3 600 0.1 1.2 -30 0 0
homography 0.9 0.2 15 -0.1 1.1 40 0.0004 -0.0002
END
}

@test "the essential model gives the motion among 70% outliers" {
    views '4 + 6 * rand()' 1 >pairs
    keyfit -m essential --camera camera.json pairs >fit
    assert_all_near "$(json_numbers t <fit)" '0.8 0 0.6' 0.01
    assert_all_near "$(json_numbers R <fit)" '0.995 0 0.0998 0 1 0 -0.0998 0 0.995' 0.002
    echo "{\"width\":640,\"height\":480,\"K\":[$(json_numbers K <camera.json | xargs | tr ' ' ,)]}" >lens.json
    keyfit -m essential --camera lens.json pairs | cmp - fit
    assert_refuses 2 'needs --camera' keyfit -m essential pairs
    assert_refuses 2 'applies only' keyfit --camera camera.json pairs
}

@test "the fundamental model finds the epipole, also where one plane holds most points" {
    for scene in '4 + 6 * rand():0.7' 'i % 7 ? 9 : 3 + 3 * rand():0.3'; do
        views "${scene%:*}" 1 "${scene##*:}" | keyfit -m fundamental | json_numbers matrix >fit
        epipole=$(awk '{ w = $1 * $5 - $4 * $2; print ($4 * $8 - $7 * $5) / w, ($7 * $2 - $1 * $8) / w }' fit)
        assert_all_near "$epipole" '986.7 240' 15
    done
}

@test "a plane, or a camera that only turned, fixes no epipolar model" {
    views 5 1 0.3 >plane
    views '4 + 6 * rand()' 0 0.3 >turned
    assert_refuses 3 'use --model homography' keyfit -m fundamental plane
    assert_refuses 3 'use --model homography' keyfit -m fundamental turned
    assert_refuses 3 'use --model homography' keyfit -m essential -c camera.json turned
}

@test "random, collinear and too few matches give status 3 and the counts" {
    matches 100 1 'u = x; v = y' >random
    for model in translation similarity affine homography fundamental; do
        assert_refuses 3 'only [0-9]+ of 100 matches agree' keyfit -m $model random
    done
    for wrong in 0 0.3; do
        matches 100 $wrong 'y = x / 2; u = x + 5; v = y' >line
        for model in affine homography fundamental; do
            assert_refuses 3 "no $model model fits.* of 100 matches" keyfit -m $model line
        done
        keyfit -m similarity line
    done
    matches 3 0 'u = x; v = y' >few
    assert_refuses 3 '3 matches are too few' keyfit few
    assert_refuses 3 '0 matches are too few' keyfit <(echo x1,y1,x2,y2)
}

@test "four points by hand need --min-inliers" {
    printf 'X1,Y1,X2,Y2\r\n0,0,10,10\r\n100,0,210,10\r\n100,100,210,210\r\n0,100,10,210\r\n' >hand
    assert_refuses 3 'min-inliers' keyfit hand
    assert_all_near "$(keyfit --min-inliers 4 hand | json_numbers matrix)" '2 0 10 0 2 10 0 0 1' 1e-6
}

@test "each image gets a model, and a missing frame is no answer" {
    matches 20 0 'u = x + 9; v = y' >one
    frames() {
        echo image x1 y1 x2 y2
        for frame in "$@"; do sed "1d; s/^/$frame /" one; done
    }
    assert_equal "$(frames 0 1 | keyfit -m translation | cut -d '"' -f 4 | xargs)" '0 1'
    assert_refuses 3 'image 1: .* 0 matches' keyfit <(frames 0 2)
    assert_refuses 1 ':3: .*not a number' keyfit <(sed '3s/^/x/' one)
}
