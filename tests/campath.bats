#!/usr/bin/env bats
load helpers

# query EXPRESSION: for each camera, to 4 decimals. It may use `eye` and `pixel([X, Y, Z])`.
query() {
    jq -r 'def eye: . as $c | [range(3) as $i | -([range(3) as $j | $c.R[$j][$i] * $c.t[$j]] | add)];
        def pixel($p): . as $c | [range(3) as $i | $c.t[$i] + ([range(3) as $j | $c.R[$i][$j] * $p[$j]] | add)] |
            [range(2) as $i | $c.K[$i][$i] * .[$i] / .[2] + $c.K[$i][2]];
        ['"$1"'] | flatten | map(. * 1e4 | round / 1e4 + 0) | join(" ")' | sed 's/-0\b\([^.]\|$\)/0\1/g' | paste -s -d ,
}

@test "a look-at camera has its target in the middle, with up above it" {
    campath --eye 1,2,7 --target 1,2,3 --fov 90 --size 201x100 >camera
    assert_equal "$(query 'eye, pixel([1,2,3]), pixel([2,6,3])' <camera)" '1 2 7 100 49.5 112.5 -0.5'
    assert_equal "$(campath --eye 0,5,0 --fov 90 -s 11x10 | query 'pixel([1,0,-1])')" '6 3.5'
    assert_refuses 2 'at its target' campath --eye 0,0,0
}

@test "an orbit goes round at one height, anticlockwise from above" {
    campath --orbit 4 --eye 1,2,3 --target 1,0,0 -s 9x9 >cameras
    assert_equal "$(query eye <cameras)" '1 2 3,4 2 0,1 2 -3,-2 2 0'
    assert_equal "$(query 'pixel([1,0,0])' <cameras)" '4 4,4 4,4 4,4 4'
    assert_equal "$(campath --orbit 3 --arc -180 --view 0,0 --distance 2 --up z | query eye)" \
        '0 -2 0,-2 0 0,0 2 0'
}

@test "an orbit keeps the whole model in view, from objrender's own angle" {
    objgen box | objxform -s 3,1,2 -t 50,0,9 >model
    campath --orbit 6 -s 60x80 model >cameras
    objrender -c cameras -b black --unlit model | pamsplit -quiet - frame%d
    for frame in frame?; do
        assert [ "$(pamsumm -sum -brief "$frame")" -gt 50000 ]
        assert_equal "$(pamcut 1 1 58 78 "$frame" | pamsumm -sum -brief)" "$(pamsumm -sum -brief "$frame")"
    done
    assert_equal "$(head -n 1 cameras | query .R)" "$(objrender model --save-camera - -o /dev/null | query .R)"
}

@test "paths pass through their keys, straight or by Catmull and Rom's weights" {
    keys=(-e '0,0,9' -e '16,0,9' -e '16,16,9' -e '48,16,9')
    assert_equal "$(campath "${keys[@]}" -n 7 --interpolate linear | query eye)" \
        '0 0 9,8 0 9,16 0 9,16 8 9,16 16 9,32 16 9,48 16 9'
    campath "${keys[@]}" -n 7 -s 9x9 >cameras
    assert_equal "$(sed -n '1p;3,5p;7p' cameras | query eye)" '0 0 9,16 0 9,15 8 9,16 16 9,48 16 9'
    assert_equal "$(query 'pixel([0,0,0])' <cameras | tr , '\n' | sort -u)" '4 4'
    assert_equal "$(campath "${keys[@]}" -n 8 --closed | tail -n 1 | query eye)" '25 8 9'
}

@test "cameras turn steadily between key frames" {
    campath --orbit 2 --arc 120 --eye 0,0,5 | jq -c '.frame = (input_line_number - 1) * 4' >keys
    for kind in linear spline; do
        assert_equal "$(campath -c keys --interpolate $kind | query .R)" \
            "$(campath --orbit 5 --arc 120 --eye 0,0,5 | query .R)"
    done
    assert_equal "$(campath -c <(campath --orbit 3 --eye 0,0,5) -n 6 --closed | query .R)" \
        "$(campath --orbit 6 --eye 0,0,5 | query .R)"
    assert_refuses 1 ':2: "frame" must rise' campath -n 3 -c <(tac keys)
}

@test "a stereo pair has the disparity of its baseline, along rows" {
    view=(--eye '0,0,4' --fov 90 -s 101x100 --stereo 0.4)
    assert_equal "$(campath "${view[@]}" | query 'pixel([0,2,0])')" '52.5 24.5,47.5 24.5'
    assert_equal "$(campath "${view[@]}" --converge 4 | query 'pixel([0,2,0])')" '50 24.5,50 24.5'
    assert_equal "$(campath --eye 4,0,0 | campath -c - --stereo 2 --side right | query eye)" '4 0 -1'
}

@test "what would be ignored is refused" {
    assert_refuses 2 'say where' campath
    assert_refuses 2 '--frames applies only' campath --orbit 3 --frames 9
    assert_refuses 2 '--side applies only' campath --orbit 3 --side left
    assert_refuses 2 'one for each' campath -e 0,0,1 -e 0,0,2 -t 0,0,0 -t 1,0,0 -t 2,0,0
    assert_refuses 2 'does not write tsv' campath --orbit 3 -o cameras.tsv
}
