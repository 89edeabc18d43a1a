#!/usr/bin/env bats
load helpers
load stereo_scene

# crooked_pair CAMERA-ARGUMENT...: of the right camera.
crooked_pair() {
    make_stereo_scene
    { camera 0 && camera "$@"; } >rig.json
    render <(head -1 rig.json) --frames 0 >left.ppm
    render <(tail -1 rig.json) --frames 0 >right.ppm
}

# assert_rows_match LEFT RIGHT: SIFT matches lie on one row, at positive disparity.
assert_rows_match() {
    imgmatch -f tsv "$1" "$2" | tail -n +2 >matches
    assert [ "$(wc -l <matches)" -gt 30 ]
    assert_near "$(awk '{ print ($3 - $5) ^ 2 }' matches | median)" 0 0.03
    assert [ "$(awk '{ print ($2 > $4) }' matches | median)" = 1 ]
}

@test "with cameras, the results are what the saved cameras would see" {
    crooked_pair 0.5 0.06 0.1 215
    imgrectify -c rig.json --fit inside --save-camera pair.json left.ppm right.ppm -o view%d.ppm
    assert_rows_match view0.ppm view1.ppm
    for side in 0 1; do
        render <(sed -n $((side + 1))p pair.json) --frames 0 | imgcompare --min-psnr 25 view$side.ppm
    done
}

@test "the pipe through imgstereo and imgcloud recovers the wall" {
    crooked_pair 0.5 0.06 0.1 215
    imgrectify -c rig.json --save-camera pair.json left.ppm right.ppm | imgstereo --sparse -f pfm |
        imgcloud --disparity -c pair.json -f obj >cloud.obj
    assert_near "$(awk '/^v / && $4 < -6 { print ($4 + 8 - $2 / 7) ^ 2 }' cloud.obj | median)" 0 0.004
}

@test "from matches alone, found or given" {
    crooked_pair 0.5 0.06 0.1 215
    imgrectify left.ppm right.ppm -o a.ppm --right b.ppm --save-transform maps.json
    assert_rows_match a.ppm b.ppm
    imgwarp --transform <(tail -1 maps.json) --size 160x120 right.ppm | imgcompare --min-psnr 50 b.ppm
    imgmatch -f tsv left.ppm right.ppm | imgrectify --matches - left.ppm right.ppm -o view%d.ppm
    assert_rows_match view0.ppm view1.ppm
}

@test "lens distortion is removed, and a rectified pair is left alone" {
    crooked_pair 0.5
    cat left.ppm right.ppm | imgrectify -c rig.json | imgcompare --max-error 1/255 <(cat left.ppm right.ppm)
    sed 's/}$/,"dist":[-0.2,0,0,0]}/' rig.json >bent.json
    imgrectify -c bent.json --right /dev/null left.ppm right.ppm |
        imgcompare --min-psnr 45 <(imgwarp --undistort <(head -1 bent.json) left.ppm)
}

@test "one camera above the other turns the views, and --fit decides the border" {
    crooked_pair 0 0.05 0.4
    imgrectify -c rig.json left.ppm right.ppm -o view%d.ppm
    assert_equal "$(shape <view0.ppm)" '120 160 3 255'
    assert_rows_match view0.ppm view1.ppm
    pgmmake 1 160 120 >white.pgm
    assert_near "$(imgrectify -c rig.json --fit inside white.pgm white.pgm | imgstat | column mean | sort -g | head -1)" 1 0.002
    imgrectify -c rig.json --fit all white.pgm white.pgm -o all%d.pgm
    assert_near "$(pamsumm -mean -normalize -brief all0.pgm)" 0.85 0.1
}

@test "what cannot be rectified has no answer" {
    crooked_pair 0 0.05
    assert_refuses 3 'in one place' imgrectify -c rig.json left.ppm right.ppm
    assert_refuses 3 'only turned' imgrectify left.ppm right.ppm
    assert_refuses 3 'too few' imgrectify left.ppm <(pgmmake 0.5 160 120)
    { camera 0 -1.4 && camera 1 -1.4; } >ahead.json
    assert_refuses 3 'towards the other' imgrectify -c ahead.json left.ppm right.ppm
    assert_refuses 1 'holds 1 camera' imgrectify -c <(camera 0) left.ppm right.ppm
    assert_refuses 2 'save-camera applies only' imgrectify --save-camera x.json left.ppm right.ppm
}
