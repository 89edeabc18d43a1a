#!/usr/bin/env bats
# Lighting, cameras, film and ground truth against closed forms.
load helpers
load raster

POINT='"lights":[{"type":"point","position":[0.5,2,0],"intensity":10}]'
TO_POINT='r = hypot(p - 0.5, 2, q)'

@test "a point light gives albedo / pi, the cosine and 1 / r^2, in both projections" {
    for camera in "$ABOVE" "$FLAT"; do
        scene "$camera" "$(sheet 0 '"diffuse":0.6')" "$POINT" | light >out.pfm
        assert_everywhere "$TO_POINT; abs(a - 0.6 / pi * 10 * 2 / r^3) < 1e-5" out.pfm
    done
}

@test "Phong, Blinn-Phong and its normalised form follow their formulas" {
    local half='h = (2 / r + 1) / hypot((p - 0.5) / r, 2 / r + 1, q / r)'
    while IFS='|' read -r model lobe; do
        scene "$FLAT" "$(sheet 0 '"model":"'"$model"'","diffuse":0,"specular":0.5,"shininess":8')" \
            "$POINT" | light >out.pfm
        assert_everywhere "$TO_POINT; $half; abs(a - 0.5 * $lobe / pi * 20 / r^3) < 1e-4" out.pfm
    done <<'END'
phong|(2 / r)^8
blinn-phong|h^8
normalized|2 * h^8
END
}

@test "spots, attenuation, ambient light and area lights" {
    while IFS='|' read -r keys radiance; do
        scene "$FLAT" "$(sheet 0 '"diffuse":1')" "\"lights\":[{$keys}]" | light >out.pfm
        assert_everywhere "r = hypot(p, 2, q); abs(a - ($radiance)) <= 0.002 * a + 1e-5" out.pfm
    done <<'END'
"type":"ambient","intensity":0.3|0.3
"type":"directional","direction":[3,-4,0],"intensity":2|2 * 0.8 / pi
"position":[0,2,0],"attenuation":[1,2,3]|2 / r / (1 + 2 * r + 3 * r^2) / pi
"type":"spot","position":[0,2,0],"target":[0,0,0],"angle":45,"inner_angle":30,"exponent":2|smoothstep(cos(pi / 4), cos(pi / 6), 2 / r) * (2 / r)^3 / r^2 / pi
"type":"area","position":[0,2,0],"target":[0,0,0],"size":0.05,"intensity":400|(2 / r)^2 / r^2 / pi
END
}

@test "Gouraud shading interpolates the corners' light, and flat shading has one shade a face" {
    local centered='"lights":[{"position":[0,2,0],"intensity":10}]'
    scene "$FLAT" "$(sheet 0 '"diffuse":1')" "$centered" | light --shading gouraud >out.pfm
    assert_everywhere 'abs(a - 20 / pi / hypot(4.5, 2, 4.5)^3) < 1e-6' out.pfm
    scene "$FLAT" '{"shape":"sphere","segments":6,"radius":1.5,"rotate":[20,10,0]}' \
        '"lights":[{"type":"directional","direction":[0.2,-1,0.1],"intensity":3}]' >ball.json
    shades() { objrender --samples 1 ball.json "$@" | ppmhist -noheader | wc -l; }
    assert [ "$(shades --shading flat)" -le 20 ]
    assert [ "$(shades)" -gt 60 ]
}

@test "fog goes by distance from the eye" {
    while IFS='|' read -r keys clear; do
        scene "$ABOVE" "$(paint 0 1 1)" "\"fog\":{\"color\":0,$keys}" | light >out.pfm
        assert_everywhere "r = hypot(p, 5, q); abs(a - $clear) < 1e-5" out.pfm
    done <<'END'
"start":4,"end":8|(8 - r) / 4
"density":0.2|exp(-0.2 * r)
"type":"exp2","density":0.2|exp(-(0.2 * r)^2)
END
    scene "$FLAT" "$(paint 0 1 1)" '"fog":{"color":0,"end":20}' | light | assert_color 0.75 0.75 0.75
}

@test "the depth of a tilted plane is exact in both projections" {
    local slope='{"shape":"plane","rotate":[0,0,30]}'
    scene "$FLAT" "$slope" | objrender --aov depth=flat.pfm -o /dev/null
    assert_everywhere 'abs(a - (5 - p * tan(pi / 6))) < 1e-5' flat.pfm
    scene "$ABOVE" "$slope" | objrender --aov depth=deep.pfm -o /dev/null
    assert_everywhere 'abs(a - 5 / (1 + p / 5 * tan(pi / 6))) < 1e-5' deep.pfm
}

@test "a ball on the axis is drawn on the principal point" {
    local camera='"width":40,"height":30,"K":[[60,0,22.3],[0,60,12.8],[0,0,1]],"t":[0,0,6]'
    scene "$camera"',"R":[[1,0,0],[0,1,0],[0,0,1]]' \
        '{"shape":"sphere","material":{"model":"unlit","diffuse":1}}' | light --samples 16 >ball.pfm
    mean() { imgcalc "$1" ball.pfm | imgstat | column mean; }
    assert_near "$(mean "a.r * x / $(mean a.r)")" 22.3 0.05
    assert_near "$(mean "a.r * y / $(mean a.r)")" 12.8 0.05
}

@test "flow is depth reprojected" {
    scene '"width":32,"height":32,"K":[[40,0,15],[0,40,16],[0,0,1]],"R":[[1,0,0],[0,1,0],[0,0,1]],
        "keyframes":[{"frame":0,"t":[0,0,4]},{"frame":1,"t":[0.3,-0.2,3.5]}]' \
        '{"shape":"torus"},{"shape":"box","scale":[9,9,1],"translate":[0,0,3]}' >moving.json
    objrender moving.json --frames 0:1 --aov depth=depth%d.pfm --aov flow=flow%d.flo -o /dev/null
    assert_everywhere 'u = ((x - 15) * a + 12) / (a - 0.5) + 15 - x
        ; v = ((y - 16) * a - 8) / (a - 0.5) + 16 - y; hypot(b.u - u, b.v - v) < 0.001' \
        depth0.pfm flow0.flo
}

@test "instances are placed, mirrored and numbered" {
    scene "$FLAT" '{"instance":"tile","id":7},{"instance":"tile","scale":[-1,1,1],"id":9}' \
        '"definitions":{"tile":{"shape":"plane","size":1,"translate":[1,0,0.5]}}' >two.json
    objrender two.json --cull back --samples 1 --unlit -b black --aov id=id.pgm -o out.ppm
    assert_everywhere 'a == (abs(q - 0.5) < 0.5) * (abs(abs(p) - 1) < 0.5) * (p > 0 ? 7 : 9)' id.pgm
    assert_everywhere '(a.r > 0) == (b > 0)' out.ppm id.pgm
    assert_equal "$(objrender -q two.json --cull front -b black | pamsumm -max -brief)" 0
}

@test "lines, wireframes and points have their widths" {
    local white='"material":{"model":"unlit","diffuse":1}'
    scene "$FLAT" '{"vertices":[[-9,0,0],[9,0,0]],"lines":[[0,1]],'"$white}" >line.json
    light line.json --line-width 4 >out.pfm
    assert_everywhere 'abs(a - (abs(q) < 0.25)) < 1e-5' out.pfm
    scene "$FLAT" '{"vertices":[[-9,0,0],[9,0,0],[0,0,30]],"triangles":[[0,1,2]],'"$white}" >face.json
    light face.json --draw lines --line-width 4 | cmp - out.pfm
    light face.json --draw wireframe --line-width 4 >out.pfm
    assert_everywhere 'abs(a - (q > 0.25)) < 1e-3' out.pfm
    scene "$FLAT" '{"vertices":[[0,0,0],[9,0,0],[0,0,30]],"triangles":[[0,1,2]],'"$white}" |
        light --draw points --point-size 10 --samples 1 >out.pfm
    assert_everywhere 'a == (hypot(p, q) < 5 / 8)' out.pfm
}

@test "every pattern and filter finds an edge's place, and keeps a flat colour" {
    scene "$FLAT" '{"shape":"plane","size":9,"translate":[4.55,0,0],
        "material":{"model":"unlit","diffuse":0.5}}' >edge.json
    for options in --supersample '--pattern stochastic' '--filter triangle' \
        '--filter gaussian --pattern stochastic'; do
        # shellcheck disable=SC2086
        light edge.json --samples 36 $options >out.pfm
        assert_everywhere 'p < 0.6 or abs(a - 0.5) < 1e-5' out.pfm
        assert_near "$(imgstat out.pfm | column mean)" 0.24375 0.0005
    done
}

@test "stochastic samples leave no gaps between triangles" {
    scene "$ABOVE" '{"shape":"sphere","radius":7,"material":{"model":"unlit","diffuse":1}}' |
        light --pattern stochastic | assert_color 1 1 1
}

@test "regions have the bytes of a whole picture, at any thread count" {
    while read -r name options; do
        # shellcheck disable=SC2086
        set -- "$name" --dither $options
        example "$@" -j 1 >whole.ppm
        for region in 50x41+0+0 70x41+50+0 50x49+0+41 70x49+50+41; do
            example "$@" -j 3 --region $region
        done | imgtile --assemble --columns 2 | cmp - whole.ppm
    done <<'END'
shadows --shadow-size 128 --shadow-warp --filter mitchell --pattern stochastic
transparency --transparency bsp --shadows z-pass
stencil
END
}

@test "a later frame alone has the bytes that it has in a run" {
    jq '.objects[1].keyframes = [{"frame":0,"translate":[0,1,0]}, {"frame":2,"translate":[0,2,0]}]' \
        "$SCENES/shadows.json" >moving.json
    set -- -s 60x45 --shadow-size 128 --visibility bsp moving.json
    objrender "$@" -o all%d.ppm
    objrender "$@" --frames 2:2 | cmp - all2.ppm
    refute cmp -s all0.ppm all2.ppm
    scene '"width":40,"height":30,"keyframes":[{"frame":0,"eye":[0,0,9]},{"frame":1,"eye":[3,0,9]}]' \
        '{"shape":"sphere","material":{"reflect":0.5}},{"shape":"box","translate":[2,0,1]}' \
        '"lights":[{"position":[0,3,5],"intensity":90,"shadow":{"map_size":64}}]' >still.json
    objrender still.json -o all%d.ppm
    objrender still.json --frames 1:1 | cmp - all1.ppm
}

@test "a file of lines is drawn as lines, unless points are asked for or left over" {
    printf '%s\n' 'v -1 0 -1' 'v 1 0 -1' 'v 1 0 1' 'l 1 2/7 -1' >bend.obj
    scene "$FLAT" '{"vertices":[[-1,0,-1],[1,0,-1],[1,0,1]],"lines":[[0,1],[1,2]]}' |
        objrender --save-camera above.json --aov triangle=wanted.pgm >/dev/null
    objrender -c above.json bend.obj --aov triangle=found.pgm >/dev/null
    assert_everywhere 'a == b' wanted.pgm found.pgm
    cmp <(objrender -s 32x32 --point-size 3 bend.obj) <(
        grep ^v bend.obj | objrender -s 32x32 --point-size 3)
    echo 'v 0 1 0' >>bend.obj
    cmp <(objrender -s 32x32 bend.obj) <(grep ^v bend.obj | objrender -s 32x32)
}

@test "noise is drawn as its albedo has it" {
    scene "$ABOVE" "$(sheet 0 '"model":"unlit","texture":{"perlin":{},"scale":2}')" |
        light --samples 1 --aov albedo=albedo.pfm >out.pfm
    assert_everywhere 'abs(a - b) < 1e-3' out.pfm albedo.pfm
}
