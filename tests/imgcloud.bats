#!/usr/bin/env bats
load helpers
load stereo_scene

vertices() {
    awk '/^v / { for (i = 2; i <= NF; i++) printf "%g ", sprintf("%.3f", $i) + 0 }' | xargs
}

@test "points lie on their rays, in their pixels' colours, and unknown depth gives none" {
    float_image 2 2 2 inf -1 4 >depth.pfm
    echo 'P3 2 2 255  255 0 0  0 0 0  0 0 0  0 0 255' >colors.ppm
    assert_equal "$(imgcloud --fov 90 -f obj depth.pfm colors.ppm | vertices)" '-1 1 -2 1 0 0 2 -2 -4 0 0 1'
    assert_equal "$(imgcloud --fov 90 --max-depth 3 -f obj depth.pfm | vertices)" '-1 1 -2'
    assert_equal "$(echo 'P2 2 1 65535 0 1500' | imgcloud --fov 90 --unit 0.001 -f obj | vertices)" '1.5 0 -1.5'
}

@test "disparity gives the points that depth does, by a pair or a baseline" {
    make_stereo_scene
    render <(camera 0 0.1) --frames 0 --baseline 0.5 --aov disparity=d.pfm --aov depth=z.pfm >/dev/null
    imgcloud -c <(camera 0 0.1) z.pfm | objstat | cut -f 2- >expected
    imgcloud -d -c <(camera 0 0.1) --baseline 0.5 d.pfm | objstat >found
    for name in min_x max_y min_z max_z; do
        assert_near "$(column $name <found)" "$(column $name <expected)" 1e-4
    done
    assert_near "$(column max_z <found)" -3.9 0.01
    { camera 0 && camera 0.5 | sed s/79.5/89.5/; } >pair.json # 200 * 0.5 / (15 + 10)
    assert_near "$(pgmmake 1 160 120 | imgcalc -f pfm '15 * a' - | imgcloud -d -c pair.json | objstat | column min_z)" -4 1e-5
}

@test "a mesh faces the camera and is torn where depth jumps" {
    float_image 4 3 2 2 9 9  2 2 9 9  2 inf 9 9 >depth.pfm
    imgcloud --fov 2 --mesh --normals -f obj depth.pfm >mesh.obj
    assert_equal "$(objstat mesh.obj | tail -1 | cut -f 2,3)" $'11\t7'
    assert_equal "$(awk '/^vn / { print $4 }' mesh.obj | sort -u)" 1
    assert [ "$(objstat mesh.obj | column volume | cut -c 1)" = - ] # seen from the origin, the inside
    assert_equal "$(imgcloud --fov 2 --mesh --max-angle 90 depth.pfm | objstat | column triangles)" 10
}

@test "a stream of maps from moving cameras is one surface" {
    make_stereo_scene
    { camera 0 && camera 1 0.1 0.5; } >cameras.json
    render cameras.json --aov depth=depths.pfm >views.ppm
    imgcloud -c cameras.json --step 4 -f obj depths.pfm views.ppm >cloud.obj
    assert_equal "$(grep -c '^v ' cloud.obj)" 2400
    assert_near "$(awk '/^v / && $4 < -6 { print ($4 + 8 - $2 / 7) ^ 2 }' cloud.obj | sort -g | tail -1)" 0 1e-6
}

@test "what would give a wrong shape is refused" {
    pgmmake 0.5 160 120 >map.pgm
    assert_refuses 2 'camera, or its --fov' imgcloud map.pgm
    assert_refuses 2 'needs --baseline' imgcloud -d --fov 50 map.pgm
    assert_refuses 1 'is --disparity missing' imgcloud -c <(camera 0 && camera 1) map.pgm
    assert_refuses 1 'not a rectified pair' imgcloud -d -c <(camera 0 && camera 1 0.1) map.pgm
    assert_refuses 1 'add -f pfm' imgcloud --fov 50 <(imgvis map.pgm)
    assert_refuses 1 'not depth' imgcloud --fov 50 "$IMAGES/ref-rgb.ppm"
    assert_refuses 3 'no points' imgcloud --fov 50 <(pgmmake 0 4 4)
}
