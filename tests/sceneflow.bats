#!/usr/bin/env bats
load helpers
load stereo_scene

BOARD=44x44+58+38 WALL=30x100+125+10

# assert_moves FILE REGION X Y Z TOLERANCE: the median distance from that motion.
assert_moves() {
    assert_near "$(imgcrop --region "$2" "$1" | values 3 | awk -v x="$3" -v y="$4" -v z="$5" '
        { print $1 ~ /Inf/ ? 99 : sqrt(($1 - x) ^ 2 + ($2 - y) ^ 2 + ($3 - z) ^ 2) }' | median)" 0 "$6"
}

@test "the motion in a rendered stereo video is recovered" {
    make_stereo_scene
    { camera 0 && camera 0.5; } >rig.json
    render <(camera 0) -o left%d.ppm
    render <(camera 0.5) -o right%d.ppm
    sceneflow -c rig.json <(cat left[01].ppm) <(cat right[01].ppm) -o motion.pfm
    assert_moves motion.pfm $BOARD 0.1 -0.05 -0.2 0.03
    assert_moves motion.pfm $WALL 0 0 0 0.01
    sceneflow -c <(camera 0) --baseline 0.5 -f pfm {left,right}0.ppm {left,right}1.ppm | cmp - motion.pfm
    sceneflow {left,right}0.ppm {left,right}1.ppm -o pixels.pfm
    assert_moves pixels.pfm 4x4+78+58 5.26 -2.63 1.32 0.3 # 200 * (0.1, -0.05) / 3.8; 100 / 3.8 - 25
}

@test "true depth and flow give the true motion, less the camera's" {
    make_stereo_scene
    { camera 0 && camera 0.1 0.02; } >cameras.json
    render cameras.json --aov depth=depth.pfm --aov flow=flow.flo --aov occlusion=hidden.pgm >video.ppm
    sceneflow -c cameras.json --world --depth depth.pfm --flow flow.flo -o motion.pfm
    assert_moves motion.pfm $BOARD 0.1 0.05 0.2 1e-4
    assert_moves motion.pfm $WALL 0 0 0 1e-4
    sceneflow -c cameras.json --world --depth depth.pfm video.ppm -o found.pfm
    assert_moves found.pfm $BOARD 0.1 0.05 0.2 0.005
    # What gets hidden is unknown, and does not leap forward.
    assert_near "$(imgcalc 'abs(a)' motion.pfm | imgstat | column max)" 0.2 0.01
    assert_near "$(values 3 <motion.pfm | grep -c Inf)" $(($(pamsumm -sum -brief hidden.pgm) / 255)) 150
}

@test "the drawing is grey where still, and black where unknown" {
    { float_image 3 1 2 2 2 && float_image 3 1 2 3 inf; } >depth.pfm
    flow_image 3 1 0 0 0 0 0 0 >flow.flo
    assert_equal "$(sceneflow --fov 50 -r 1 --depth depth.pfm --flow flow.flo | samples)" \
        '128 128 128 128 128 255 0 0 0'
}

@test "streams that do not go together are refused" {
    float_image 1 1 2 >depth.pfm
    flow_image 1 1 0 0 >flow.flo
    by_depth=(sceneflow --fov 50 --depth)
    assert_refuses 1 'needs two depth maps' "${by_depth[@]}" depth.pfm --flow flow.flo
    assert_refuses 1 'flows end' "${by_depth[@]}" <(cat depth.pfm{,,}) --flow flow.flo
    assert_refuses 1 'more flows' "${by_depth[@]}" <(cat depth.pfm{,}) --flow <(cat flow.flo{,})
    assert_refuses 1 'not flow' "${by_depth[@]}" <(cat depth.pfm{,}) --flow depth.pfm
    assert_refuses 2 'needs the maps' sceneflow --depth depth.pfm --flow flow.flo
    assert_refuses 1 'two stereo pairs' sceneflow "$IMAGES"/ref-rgb.ppm{,}
}
