#!/usr/bin/env bats
# Each technique against geometry, or against another technique.
load helpers
load raster

# A square of side 1 at height 1, over a white floor.
BLOCKER='{"shape":"plane","size":1,"translate":[1,1,0],"material":{"diffuse":1}}'
WHITE_FLOOR='{"shape":"plane","material":{"diffuse":1}}'

@test "the z-buffer, the w-buffer and the painter agree on surfaces that cut each other" {
    for name in visibility shadows; do
        example $name --shadows none >z.ppm
        for method in w-buffer bsp; do
            example $name --shadows none --visibility $method | imgcompare --min-psnr 48 z.ppm
        done
    done
}

@test "with few bits, a z-buffer loses a distant gap that a w-buffer keeps" {
    scene "$ABOVE" "$(paint -90 0 1),$(paint -89 1 1),$(paint 4 0 1 '"scale":1e-4')" >gap.json
    middle() { light gap.json --samples 1 --region 2x2+15+15 --depth-bits 8 "$@"; }
    middle | assert_color 0 0 0
    middle --visibility w-buffer | assert_color 1 1 1
}

@test "culling takes a closed shape's far or near side" {
    scene "$FLAT" '{"shape":"box","size":5}' >box.json
    for choice in back:2.5 front:7.5; do
        objrender box.json --cull "${choice%:*}" --aov depth=depth.pfm -o /dev/null
        assert_everywhere "abs(a - ${choice#*:}) < 1e-5" depth.pfm
    done
}

@test "every method puts a square's shadow where geometry does" {
    while IFS='|' read -r lamp shadowed; do
        for camera in "$FLAT" "$ABOVE"; do
            scene "$camera" "$WHITE_FLOOR,$BLOCKER" "\"lights\":[{$lamp}]" >scene.json
            light scene.json --samples 1 >lit.pfm
            for method in map 'map --shadow-warp' z-fail z-pass planar; do
                # shellcheck disable=SC2086
                light scene.json --samples 1 --shadows ${method/map/map --shadow-size 600} >out.pfm
                assert_everywhere "abs(a - b * (1 - ($shadowed))) < 1e-5" out.pfm lit.pfm
            done
        done
    done <<'END'
"type":"directional","direction":[-2,-1,0.5]|abs(p + 1) < 0.5 and abs(q - 0.5) < 0.5
"position":[3,2,0]|abs(p + 1) < 1 and abs(q) < 1
"type":"spot","position":[3,2,0],"target":[1,1,0],"angle":12|abs(p + 1) < 1 and abs(q) < 1
END
}

@test "maps and volumes agree on curved things, also round a light in their midst" {
    for place in '[-4,6,2]' '[0.2,1.2,0.6]'; do
        jq ".lights[0].position = $place" "$SCENES/shadows.json" >scene.json
        for method in none z-fail z-pass 'map --shadow-size 400'; do
            # shellcheck disable=SC2086
            objrender -s 120x90 scene.json --shadows $method >"${method%% *}.ppm"
        done
        imgcompare --min-psnr 45 z-fail.ppm z-pass.ppm
        assert_near "$(differing z-fail.ppm map.ppm)" 0 0.012
        assert_near "$(differing z-fail.ppm none.ppm)" 0.5 0.45
    done
}

@test "volumes are right with the eye in shadow" {
    scene "$ABOVE" "$WHITE_FLOOR"',{"shape":"box","translate":[0,8,0]}' \
        '"lights":[{"type":"directional","direction":[0,-1,0],"intensity":3.14159265}]' >under.json
    for method in z-fail z-pass; do
        light under.json --shadows $method >out.pfm
        assert_everywhere 'abs(a - (max(abs(p), abs(q)) > 1)) < 1e-5' out.pfm
    done
}

@test "the percentage-closer filter makes a ramp, and a light's settings ask for a map" {
    scene "$FLAT" "$WHITE_FLOOR,$BLOCKER" '"lights":[{"type":"directional","direction":[-2,-1,0],
        "shadow":{"map_size":48,"softness":4}}]' >soft.json
    light soft.json --shadows none >lit.pfm
    light soft.json | imgcalc 'p = (x - 15.5) / 8; p < 0 ? 1 - a.r / b.r : 0' - lit.pfm >dark.pfm
    assert_near "$(imgstat dark.pfm | column mean)" 0.0625 0.005
    assert_near "$(imgcalc '0.02 < a < 0.98' dark.pfm | imgstat | column mean)" 0.07 0.04
}

@test "holes let light and the ground truth through" {
    draw_gray 2 1 '255 * x' >half.pgm
    scene "$FLAT" "$WHITE_FLOOR,$(sheet 1 '"diffuse":0,"alpha_cutoff":0.5,"opacity_map":"half.pgm"')" \
        '"lights":[{"type":"directional","direction":[-1,-1,0],"intensity":4.442883}]' >holed.json
    jq '.lights[0].shadow.map_size = 512' holed.json >small.json
    for method in map z-fail planar; do
        light small.json --shadows $method --aov depth=depth.pfm >out.pfm
        assert_everywhere 'abs(a - (p < -1)) < 1e-4 and b == (p < 0 ? 5 : 4)' out.pfm depth.pfm
    done
}

@test "every way of blending gives layers their share" {
    scene "$ABOVE" "$(paint 2 '[1,0,0]' 0.5),$(paint 0 '[0,0,1]' 1),$(paint 1 '[0,1,0]' 0.25),$(
        paint -1 1 0.5)" >layers.json
    for method in peel bsp sorted convex; do
        light layers.json --transparency $method | assert_color 0.5 0.125 0.375
    done
    scene "$ABOVE" "$(paint 0 1 0.25)" >veil.json
    light veil.json --transparency stipple --samples 1 >out.pfm
    assert_everywhere 'a == (x % 2 == 0 and y % 2 == 0)' out.pfm
    assert_equal "$(objrender veil.json -b none --region 1x1+3+3 | samples)" '255 255 255 64'
}

@test "clear glass shows most of what is behind it, and has no albedo" {
    scene "$FLAT" "$(paint 0 '[1,0,0]' 1),$(sheet 1 '"model":"glass"')" '"lights":[]' |
        light --aov albedo=albedo.pfm | assert_color 0.85 0 0
    assert_color 0 0 0 <albedo.pfm
}

@test "the default is right for sheets that cross, and peeling equals BSP order" {
    scene "$FLAT" "$(paint 0 '[1,0,0]' 0.5 '"rotate":[0,0,20]'),$(paint 0 '[0,1,0]' 0.5)" |
        light >out.pfm
    assert_everywhere 'abs(a.r - (p > 0 ? 0.5 : 0.25)) + abs(a.r + a.g - 0.75) < 1e-5' out.pfm
    example transparency >peel.ppm
    example transparency --transparency bsp | imgcompare --min-psnr 55 peel.ppm
    example transparency --transparency sorted >sorted.ppm
    assert_near "$(differing peel.ppm sorted.ppm)" 0.11 0.1
}

@test "back-then-front is right for convex shapes that lie apart" {
    scene '"width":80,"height":60,"eye":[1,2,9]' '{"material":{"opacity":0.6},"children":[
        {"shape":"box","scale":[-1,1,1],"translate":[0.5,0,2]},{"shape":"sphere","translate":[-1,0,-2]}]}' >two.json
    objrender two.json --transparency convex | imgcompare --min-psnr 55 <(objrender two.json)
}

@test "peeling goes as deep as the layers do" {
    scene "$ABOVE" "$(for _ in {1..40}; do paint 0 1 0.02; done | paste -sd,)" | light >out.pfm
    assert_everywhere 'abs(a - (1 - 0.98^40)) < 1e-5' out.pfm
}

@test "blend functions, logic operations, masks and depth tests" {
    while IFS='|' read -r height keys color; do
        # shellcheck disable=SC2086
        scene "$FLAT" "$(paint 0 '[0.5,1,0]' 1),$(paint "$height" '[0.25,1,1]' 0.5 \
            "\"pipeline\":{$keys}")" | light | assert_color $color
    done <<'END'
1|"depth_write":false|0.375 1 0.5
1|"blend":false|0.25 1 1
1|"blend":{"source":"one","destination":"one"}|0.75 2 1
1|"blend":{"source":"dst-color","destination":"zero"}|0.125 1 0
1|"blend":{"equation":"reverse-subtract"}|0.25 0 0
1|"blend":{"equation":"max"}|0.5 1 1
1|"blend":{"source":"constant-color","destination":"one-minus-src-color","constant":0.1}|0.4 0.1 0.1
1|"logic":"xor"|0.035601 0 1
1|"blend":false,"color_write":"b"|0.5 1 1
1|"blend":false,"alpha":{"test":"less","reference":0.4}|0.5 1 0
-1|"blend":false|0.5 1 0
-1|"blend":false,"depth_test":"greater"|0.25 1 1
0|"blend":false,"depth_test":"equal"|0.25 1 1
END
}

@test "scissor and stencil tests shape the picture and the ground truth" {
    local mark='"color_write":"none","depth_write":false,"stencil":{"pass":"increment"}'
    scene "$FLAT" "$(paint 2 1 1 "\"pipeline\":{$mark,\"scissor\":[0,0,20,32]}"),$(
        paint 2 1 1 "\"pipeline\":{$mark,\"scissor\":[10,4,30,9]}"),$(
        paint 1 1 1 '"pipeline":{"stencil":{"test":"equal","reference":2}}')" |
        light --aov depth=depth.pfm >out.pfm
    assert_everywhere 'k = 10 <= x < 20 and 4 <= y < 13; a == k and known(b) == k' out.pfm depth.pfm
}

@test "a stencil with two sides counts crossings" {
    scene "$FLAT" "$(paint 0 0 1)"',{"shape":"box","children":[{"shape":"box","translate":[2,2,0]}],
        "pipeline":{"color_write":"none","depth_write":false,"stencil":{"pass":"increment-wrap"},
        "stencil_back":{"pass":"decrement-wrap"}}},'"$(
        paint 4 1 1 '"pipeline":{"stencil":{"test":"equal","reference":1}}')" | light >out.pfm
    assert_everywhere 'a == (max(abs(p), abs(q)) < 1)' out.pfm
}

@test "a normal map tilts the normal, with green up, and a light map adds its light" {
    imgcalc --size 2x2 '0.5 + 0.48 / 2, 0.5 + 0.6 / 2, 0.5 + 0.64 / 2' --depth 16 >tilt.ppm
    scene "$FLAT" "$(sheet 0 '"diffuse":1,"normal_map":"tilt.ppm"')" '"lights":[
        {"type":"directional","direction":[-1,0,0],"intensity":[3.14159,0,0]},
        {"type":"directional","direction":[0,0,1],"intensity":[0,3.14159,0]},
        {"type":"directional","direction":[0,-1,0],"intensity":[0,0,3.14159]}]' |
        light | assert_color 0.48 0.6 0.64
    imgcalc --size 2x2 '0.5, 2, 1' -o baked.pfm
    scene "$FLAT" "$(sheet 0 '"diffuse":0.4,"light_map":"baked.pfm"')" | light |
        assert_color 0.2 0.8 0.4
}

@test "a relief map shows what a real surface at that depth would" {
    imgcalc --size 2x2 0.25 --depth 16 >height.pgm
    imggen checker --size 64x64 --cell 8 | imgsmooth --sigma 3 >paint.pgm
    local camera='"width":40,"height":30,"eye":[2,4,3],"fov":20'
    local keys='"model":"unlit","texture":{"image":"paint.pgm","filter":"bilinear"}'
    scene "$camera" "$(sheet 0 "$keys"',"relief_map":"height.pgm","relief_depth":0.1')" | light >relief.pfm
    scene "$camera" "$(sheet -0.675 "$keys")" | light | imgcompare --max-error 0.01 relief.pfm
}

@test "an impostor faces any camera, and its relief meets other things at the right depth" {
    for eye in '[0,0,5]' '[3,4,0]'; do
        scene "${FLAT/\[0,5,0\]/$eye}" '{"shape":"impostor","material":{"model":"unlit","diffuse":1}}' |
            light >out.pfm
        assert_everywhere 'a == (max(abs(p), abs(q)) < 1)' out.pfm
    done
    imgcalc --size 256x2 '(x + 0.5) / 256' --depth 16 >ramp.pgm
    scene "$FLAT" "$(paint -0.5 0 1)"',{"shape":"impostor","material":{"model":"unlit","diffuse":1,
        "relief_map":{"image":"ramp.pgm","wrap":"clamp"},"relief_depth":0.5}}' | light >out.pfm
    assert_everywhere 'a == (0 < p < 1 and abs(q) < 1)' out.pfm
}

@test "a mirror shows the mirrored scene, and nothing from behind itself" {
    local thing='{"shape":"cone","translate":[0.5,1.2,0]}' lamp='"lights":[{"type":"ambient"},
        {"type":"directional","direction":[1,0,-1]}]'
    for camera in '"width":70,"height":70,"eye":[2,3,9],"fov":40'{,',"projection":"orthographic"'}; do
        scene "$camera" "$thing"',{"shape":"plane","material":{"model":"mirror"}},
            {"shape":"sphere","translate":[-1,-1.5,0]}' "$lamp" | objrender >mirror.ppm
        scene "$camera" "$thing,{\"scale\":[1,-1,1],\"children\":[$thing]}" "$lamp" | objrender |
            imgcompare --min-psnr 50 mirror.ppm
    done
}

@test "facing mirrors go as deep as is asked" {
    local glow='"model":"mirror","reflect":0.5,"emission":1'
    scene "$FLAT" "$(sheet 0 "$glow"),$(sheet 6 "$glow")" >hall.json
    light hall.json --mirrors 1 | assert_color 1.5 1.5 1.5
    light hall.json --mirrors 3 | assert_color 1.875 1.875 1.875
}

@test "a mirror ball shows the reflected direction, from any map or from the scene itself" {
    local ball='{"shape":"sphere","radius":2,"segments":96,"material":{"model":"mirror"'
    # A sphere map has no detail towards -z.
    local check='h = sqrt(max(1 - (p^2 + q^2) / 4, 0)); h < 0.5 or q * h < -0.9 or
        hypot(a.r - (1 + p * h) / 2, a.g - h^2, a.b - (1 + q * h) / 2) < 0.03'
    scene '"eye":[0,0,0],"target":[0,0,1]' '{"vertices":[[90,0,0],[-90,0,0],[0,90,0],[0,-90,0],[0,0,90],[0,0,-90]],
        "colors":[[1,0.5,0.5],[0,0.5,0.5],[0.5,1,0.5],[0.5,0,0.5],[0.5,0.5,1],[0.5,0.5,0]],"material":{"model":"unlit","diffuse":1},
        "triangles":[[0,2,4],[0,2,5],[0,3,4],[0,3,5],[1,2,4],[1,2,5],[1,3,4],[1,3,5]]}' >room.json
    scene "$FLAT" "$ball}},{\"include\":\"room.json\"}" | light >out.pfm
    assert_everywhere 'h = sqrt(max(1 - (p^2 + q^2) / 4, 0)); n = abs(p * h) + abs(q * h) + abs(2 * h^2 - 1)
        ; h < 0.5 or hypot(a.r - 0.5 - p * h / n / 2, a.g - 0.5 - (h^2 - 0.5) / n, a.b - 0.5 - q * h / n / 2) < 0.02' out.pfm
    imgcalc --size 128x64 -o latlong.pfm 'u = 2 * pi * ((x + 0.5) / 128 - 0.5); v = pi * (y + 0.5) / 64
        ; (1 + sin(u) * sin(v)) / 2, (1 + cos(v)) / 2, (1 - cos(u) * sin(v)) / 2'
    envmap --to cube latlong.pfm -o cube.pfm
    envmap --to sphere --size 200x200 latlong.pfm -o sphere.pfm
    for map in latlong cube sphere; do
        scene "$FLAT" "$ball,\"reflection_map\":\"$map.pfm\"}}" | light >out.pfm
        assert_everywhere "$check" out.pfm
    done
}

@test "a technique's options are refused without it" {
    scene "$FLAT" '{"shape":"sphere"}' >ball.json
    assert_refuses 2 'with --shadows map' objrender ball.json --shadows z-fail --shadow-bias 2
    assert_refuses 2 'z-buffer or w-buffer' objrender ball.json --visibility bsp --depth-bits 8
    assert_refuses 2 'lines and wireframes' objrender ball.json --line-width 2
    assert_refuses 1 'flat objects' objrender ball.json --shadows planar
    assert_refuses 1 'pipeline.stencil.*refrence.*reference' \
        objrender <(scene "$FLAT" "$(paint 0 1 1 '"pipeline":{"stencil":{"refrence":1}}')")
}

@test "every example scene renders without a warning" {
    for file in "$SCENES"/*.json; do
        run -0 objrender -s 32x24 --mirrors 0 --shadows none "$file" -o out.ppm
        assert_output ''
    done
}
