#!/usr/bin/env bats
load helpers
load cameras

# board_view YAW PITCH ROLL X Y [SHIFT [COLUMNS]]: a board of COLUMNS x 6 inner corners, turned
# about its middle at (X, Y, 14). The camera stands SHIFT along x, with fx 300, fy 305, centre
# (165, 115) and k1 -0.2. Each pixel's ray is undistorted and met with the board.
board_view() {
    pgmmake 0 320 240 | imgcalc "p = (x - 165) / 300; q = (y - 115) / 305; s = p * p + q * q;
        g1 = 1 - 0.2 * s; g2 = 1 - 0.2 * s / g1 ^ 2; g3 = 1 - 0.2 * s / g2 ^ 2;
        g4 = 1 - 0.2 * s / g3 ^ 2; g5 = 1 - 0.2 * s / g4 ^ 2; rx = p / g5; ry = q / g5;
        ca = cos($1); sa = sin($1); cb = cos($2); sb = sin($2); ox = $4 - ${6:-0}; oy = $5;
        far = (ox * sa * cb - oy * sb + 14 * ca * cb) / (rx * sa * cb - ry * sb + ca * cb);
        dx = far * rx - ox; dy = far * ry - oy; dz = far - 14;
        u0 = dx * ca - dz * sa; v0 = dx * sa * sb + dy * cb + dz * ca * sb;
        bu = u0 * cos($3) + v0 * sin($3); bv = v0 * cos($3) - u0 * sin($3); half = (${7:-9} + 1) / 2;
        abs(bu) > half || abs(bv) > 3.5 ? 0.9 :
            0.5 - 0.4 * tanh(5 * sin(pi * (bu + half))) * tanh(5 * sin(pi * (bv + 3.5)))"
}

# rig_views SHIFT [COLUMNS]
rig_views() {
    board_view 0 0 0 0 0 "$@"
    board_view 0.5 0 0.1 1.5 1 "$@"
    board_view -0.5 0.2 3 -1.2 -1 "$@"
    board_view 0.1 0.5 -0.2 -1.2 1 "$@"
    board_view 0.2 -0.5 0 1.5 -0.7 "$@"
    board_view 0.3 0.3 1.57 0.5 0 "$@"
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    rig_views 0 | imgnoise --sigma 0.01 -o left%d.pgm
    rig_views 0.8 | imgnoise --sigma 0.01 --seed 1 -o right%d.pgm
}

@test "the lens, poses and corners of a known camera come back" {
    camcalib --board 9x6 --square 0.5 --poses poses.json --corners corners.tsv \
        "$BATS_FILE_TMPDIR"/left?.pgm >lens.json
    assert_keys lens.json 0.6 K.0.0 300 K.1.1 305 K.0.2 165 K.1.2 115 views 6
    assert_keys lens.json 0.02 dist.0 -0.2 rms 0.02
    head -1 poses.json >first.json
    assert_keys first.json 0.02 t.0 -2 t.1 1.25 t.2 7 R.0.0 1 R.1.1 -1
    # (-4, -2.5, 14) is the top left corner, and its radius squared is 0.11352.
    assert_near "$(column x <corners.tsv | head -1)" 81.232 0.05
    assert_near "$(column y <corners.tsv | head -1)" 61.772 0.05
    sed -n 3p poses.json >turned.json
    assert_keys turned.json 0.15 R.1.1 1
    camcalib --points corners.tsv --size 320x240 >again.json
    assert_keys again.json 0.01 K.0.0 "$(key K.0.0 <lens.json)"
}

@test "the same bytes from a pipe and at any thread count, and either way round" {
    cat "$BATS_FILE_TMPDIR"/left?.pgm >views.pgm
    camcalib -b 9x6 -j 1 views.pgm >lens.json
    camcalib -b 9x6 -j 3 <views.pgm | cmp - lens.json
    assert_near "$(LIGHTPIPE_ISA=base camcalib -b 9x6 views.pgm | key K.0.0)" "$(key K.0.0 <lens.json)" 0.01
    imgconvert --depth 16 --channels rgba views.pgm | camcalib -b 6x9 --distortion k1 >other.json
    assert_keys other.json 0.6 K.0.0 300
    assert_keys other.json 0 dist.1 0 dist.2 0
}

@test "a large picture is searched small and measured whole" {
    imgresize --scale 3.5 --stored "$BATS_FILE_TMPDIR"/left[123].pgm | camcalib -b 9x6 -d k1 >lens.json
    assert_keys lens.json 3 K.0.0 1050 K.0.2 578.75
    assert_keys lens.json 0.15 rms 0
}

@test "a rig's step comes back, also from a board that is the same upside down" {
    camcalib -b 9x6 --stereo "$BATS_FILE_TMPDIR"/{left,right}?.pgm >rig.json
    assert_equal "$(key t.0 <rig.json | head -1)" 0
    assert_keys rig.json 0.02 t.0 -0.8 t.1 0 t.2 0 R.0.2 0 views 6
    (rig_views 0 8 && rig_views 0.8 8) | camcalib -b 8x6 --stereo >rig.json
    assert_keys rig.json 0.02 t.0 -0.8 views 6
}

@test "each view that is not used is named, with the reason" {
    cp "$BATS_FILE_TMPDIR"/left?.pgm .
    noise_picture 320 240 >noise.ppm
    pgmmake 0.5 1 1 >dot.pgm
    imgcalc 'x > 235 ? 1 : a' left0.pgm >hidden.pgm
    imgresize --scale 0.8 left1.pgm >small.pgm
    pgmmake 0 320 240 | imgcalc -f flo '3 * sin(y / 25), 0' >wobble.flo
    imgwarp --flow wobble.flo left1.pgm >bent.pgm
    run -0 --separate-stderr camcalib -b 9x6 small.pgm noise.ppm dot.pgm hidden.pgm bent.pgm left?.pgm
    assert_equal "$(key views <<<"$output")" 6
    # shellcheck disable=SC2154
    output=$stderr
    assert_output --partial 'noise.ppm is not used'
    assert_output --partial 'dot.pgm is not used: it shows no chessboard'
    assert_output --partial 'hidden.pgm is not used: the largest whole grid in it has 8x6'
    assert_output --partial 'small.pgm is not used: it is 256x192'
    assert_output --partial 'bent.pgm is not used: its points miss'
}

@test "known points give P, and its K, R and t" {
    cube_points 12 | awk 'NR == 1 { print "x,y,z,u,v"; next } { z = $1 + 5
        printf "%s,%s,%s,%.6f,%.6f\n", $1, $2, $3, (500 * $3 - 20 * $2) / z + 300, 200 - 400 * $2 / z }' >known.csv
    camcalib --points known.csv --size 640x480 >camera.json
    assert_keys camera.json 0.01 K.0.0 500 K.0.1 20 K.1.1 400 K.0.2 300 K.1.2 200 t.2 5 R.0.2 1 R.1.1 -1
    assert_keys camera.json 0.05 P.0.0 300 P.0.1 -20 P.0.2 500 P.0.3 1500 P.1.1 -400 P.2.3 5
    awk -F , -v OFS=, 'NR > 1 { $3 = -$3 } 1' known.csv >mirrored.csv
    run -3 camcalib --points mirrored.csv --size 640x480
    assert_output --partial left-handed
}

@test "a long lens is found, although a plane then has two poses that look alike" {
    for pose in '0.5 0.1 1 1' '-0.4 0.3 -2 1' '0.1 -0.5 2 -1' '-0.3 -0.4 -1 -1' '0.2 0.5 0 0'; do
        awk -v pose="$pose" 'BEGIN { split(pose, p); a = p[1]; b = p[2]
            for (y = -3; y <= 3; y++) for (x = -4; x <= 4; x++) {
                z = 200 + x * sin(a) + y * cos(a) * sin(b)
                print "at" a, x, y, 0, 320 + 7000 * (x * cos(a) - y * sin(a) * sin(b) + p[3]) / z,
                    240 + 7000 * (y * cos(b) + p[4]) / z } }'
    done | cat <(echo image x y z u v) - | camcalib --points - --size 640x480 -d none >lens.json
    assert_keys lens.json 10 K.0.0 7000
    assert_keys lens.json 0.001 rms 0 views 5
}

@test "no answer from views that cannot give one" {
    cp "$BATS_FILE_TMPDIR"/{left,right}?.pgm .
    assert_refuses 3 'but one shows 9x6' camcalib -b 10x7 left?.pgm
    assert_refuses 3 'but one shows 9x6' camcalib -b 8x6 left?.pgm
    assert_refuses 3 'no image shows a chessboard' camcalib -b 9x6 <(pgmmake 0.5 99 99)
    (cat left0.pgm && board_view 0 0 0.2 1 0.5 && board_view 0 0 -0.1 -1 -0.5) >flat.pgm
    assert_refuses 3 'do not settle the focal length' camcalib -b 9x6 flat.pgm
    assert_refuses 3 'one rig' camcalib -q -b 9x6 --stereo left[1-4].pgm right{4,3,2,1}.pgm
    assert_refuses 1 'as many right views' camcalib -b 9x6 --stereo left[123].pgm
    assert_refuses 2 'inner corners' camcalib left0.pgm
    assert_refuses 2 'takes --size' camcalib --points known.tsv
}
