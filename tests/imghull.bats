#!/usr/bin/env bats
load helpers

# A red ball of radius 1 at (1, 2, 3), from twelve cameras on two rings.
setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    echo '{"objects": [{"shape": "sphere", "translate": [1, 2, 3], "material": {"diffuse": [0.8, 0.1, 0.1]}}]}' >ball.json
    awk 'BEGIN { for (i = 0; i < 12; i++) { a = i * 0.5236; up = i % 2 ? 0.6 : -0.6; c = sqrt(1 - up * up)
        split(cos(a) " 0 " (-sin(a)) " " up * sin(a) " " (-c) " " up * cos(a) " " (-c * sin(a)) " " (-up) " " (-c * cos(a)), r)
        printf "{\"width\":96,\"height\":96,\"K\":[[180,0,47.5],[0,180,47.5],[0,0,1]],\"R\":[[%s,%s,%s],[%s,%s,%s],[%s,%s,%s]],\"t\":[%s,%s,%s]}\n",
            r[1], r[2], r[3], r[4], r[5], r[6], r[7], r[8], r[9],
            -r[1] - 2 * r[2] - 3 * r[3], -r[4] - 2 * r[5] - 3 * r[6], 6 - r[7] - 2 * r[8] - 3 * r[9] } }' >views.json
    objrender --camera views.json -b '#205080' --aov id=ids.pgm ball.json >photos.ppm
    imgcalc 'a > 0' ids.pgm >masks.pgm
}

setup() {
    enter_test
    cp "$BATS_FILE_TMPDIR"/* .
}

volume() {
    objstat | column volume
}

@test "a ball's hull holds it closely, and has its outlines" {
    imghull views.json masks.pgm --resolution 48 -o hull.ply
    assert_near "$(volume <hull.ply)" 4.22 0.08 # the ball's is 4.19
    objrender --camera views.json --aov id=again.pgm hull.ply >/dev/null
    assert_near "$(imgcalc '(a > 0) != (b > 0)' ids.pgm again.pgm | imgstat | column mean | sort -g | tail -1)" 0 0.01
    imghull views.json ids.pgm --resolution 48 | cmp - hull.ply
}

@test "--box cuts the hull, and --misses forgives a hole in one mask" {
    assert_near "$(imghull views.json masks.pgm -r 32 --box -1,2,1,3,4,5 | volume)" 2.11 0.05
    imgcalc 'a > 0 && (frame != 3 || hypot(x - 48, y - 48) > 15)' masks.pgm >holed.pgm
    assert_near "$(imghull views.json holed.pgm -r 32 | volume)" 2.8 0.3
    assert_near "$(imghull views.json holed.pgm -r 32 --misses 1 | volume)" 4.3 0.15
}

@test "photos give the same solid, though one shows the background's colour on it" {
    imgcalc 'blot = frame == 3 && hypot(x - 48, y - 48) < 10;
        blot ? 0.125 : a.r, blot ? 0.314 : a.g, blot ? 0.5 : a.b' photos.ppm >blotted.ppm
    assert_near "$(imghull views.json blotted.ppm -r 40 | volume)" 4.25 0.25
}

@test "views with nothing in common have no answer" {
    imgcalc 'a > 2' masks.pgm >empty.pgm
    assert_refuses 3 'silhouette is empty' imghull views.json empty.pgm
    assert_refuses 3 'no object in common' imghull views.json masks.pgm --box 5,5,5,6,6,6 -r 8
    assert_refuses 3 'needs 2 views' imghull <(head -1 views.json) <(pbmmake -white 96 96)
}

@test "a hull bounds imgmvs's search" {
    local views=("$ROOT"/tests/conformance/views.{json,mjpeg})
    imgmvs "${views[@]}" | objstat >all.tsv
    read -r middle width < <(paste <(column min_x <all.tsv) <(column max_x <all.tsv) |
        awk '{ print ($1 + $2) / 2, $2 - $1 }')
    objgen box | objxform --translate 1,0,0 --scale "$width" --translate "$middle,0,0" >right.ply
    imgmvs --hull right.ply "${views[@]}" | objstat >half.tsv
    assert_near "$(column min_x <half.tsv)" "$middle" "$(awk "BEGIN { print $width / 15 }")"
}
