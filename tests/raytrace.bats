#!/usr/bin/env bats
# tests/unit/{scattering,light_sampling,path_expression}.c hold the samplers, Snell's law, CSG
# volumes and light path expressions against their truths.
load helpers

# mean [IMAGE]: over all channels.
mean() {
    imgstat "$@" | column mean
}

# render SCENE OPTION...: linear light, from a scene's keys.
render() {
    raytrace -b black -f pfm "${@:2}" <<<"{$1}"
}

# One pixel that looks down at the origin.
DOWN='"camera": {"eye": [0, 0.5, 0], "fov": 0.1, "width": 1, "height": 1}'
FRONT='"camera": {"eye": [0, 0, 4], "fov": 40, "width": 16, "height": 16}'
FLOOR='{"shape": "plane", "material": {"diffuse": 0.5}}'

# floor_light OBJECTS LIGHTS OPTION...: the radiance of a floor of albedo 1/2 under those.
floor_light() {
    render "$DOWN, \"objects\": [$FLOOR${1:+, $1}], \"lights\": [$2]" "${@:3}" | mean
}

calc() {
    awk "BEGIN { pi = atan2(0, -1); print $1 }"
}

@test "white furnace: what keeps all light vanishes under a white sky" {
    for material in '"diffuse": 1' '"model": "mirror"' '"model": "glass"' \
        '"model": "metal", "diffuse": 1, "roughness": 0.8' '"diffuse": 1, "roughness": 0.3' \
        '"diffuse": 1, "opacity": 0.4'; do
        render "$FRONT, \"environment\": [1, 1, 1], \"objects\": [{\"material\": {$material}, \"children\": [
            {\"shape\": \"torus\", \"rotate\": [50, 0, 0], \"segments\": 12},
            {\"shape\": \"cone\", \"scale\": 0.6}]}]" -b white --samples 64 --bounces 200 >out.pfm
        assert_near "$(mean out.pfm)" 1 0.006
    done
}

# A closed box that glows inwards.
room() {
    echo '"camera": {"eye": [0.1, 0.2, 0.3], "fov": 100, "width": 16, "height": 16}, "objects": [
        {"vertices": [[-1,-1,-1],[1,-1,-1],[-1,1,-1],[1,1,-1],[-1,-1,1],[1,-1,1],[-1,1,1],[1,1,1]],
         "triangles": [[0,1,3],[0,3,2],[4,7,5],[4,6,7],[0,4,5],[0,5,1],[2,3,7],[2,7,6],[0,2,6],[0,6,4],[1,5,7],[1,7,3]],
         "material": {"emission": 1, "diffuse": 0.5, "reflect": '"${1:-0}"'}}]'
}

@test "in a glowing room each bounce adds a term of the geometric series" {
    for wanted in 0:1 1:1.5 2:1.75 100:2; do
        assert_near "$(render "$(room)" --samples 64 --bounces "${wanted%:*}" | mean)" "${wanted#*:}" 0.01
    done
}

@test "light path expressions pick their terms of that series" {
    for wanted in 'LE 1' 'LD*E 2' 'LD?S*E 2' 'LS+E 0.3333' 'LSDE 0.125' 'L(S|D)*E 4'; do
        render "$(room 0.25)" --samples 128 --bounces 100 --paths "${wanted% *}" >out.pfm
        assert_near "$(mean out.pfm)" "${wanted#* }" "$(calc "0.02 * ${wanted#* }")"
    done
    assert_near "$(render "$(room 0.25)" -m whitted --samples 64 | mean)" 2 0.05
    assert_refuses 2 'character 4' render "$(room)" --paths 'LD*X'
    assert_refuses 2 'no path matches' render "$(room)" --paths 'DE'
}

@test "lamps fall off with the square of distance, in every method" {
    for method in path whitted cast; do
        assert_near "$(floor_light '' '{"position": [3, 4, 0], "intensity": 100}' -m $method)" \
            "$(calc '0.5 / pi * 100 / 25 * 0.8')" 1e-4
        assert_near "$(floor_light '' '{"type": "directional", "direction": [3, -4, 0], "intensity": 2},
            {"type": "spot", "position": [0, 2, 0], "target": [0, 0, 0], "intensity": 4},
            {"type": "spot", "position": [0, 2, 0], "target": [9, 0, 0]}' -m $method)" \
            "$(calc '0.5 / pi * (1.6 + 1)')" 1e-4
    done
    many=$(for i in 1 2 3 4 5 6; do echo "{\"position\": [0, $i, 0], \"intensity\": $((i * i * i))}"; done | paste -sd,)
    assert_near "$(floor_light '' "$many")" "$(calc '0.5 / pi * 21')" 1e-3
}

@test "emitters give their analytic form factors" {
    square=$(calc '0.5 * 4 / pi / sqrt(2) * atan2(1, sqrt(2))')
    glow='"material": {"emission": 1}'
    pgmmake 1 2 2 >white.pgm
    for method in path whitted; do
        for object in '"shape": "plane", "size": 2, "rotate": [180, 0, 0], "translate": [0, 1, 0], '"$glow" \
            '"shape": "plane", "size": 2, "scale": [1, -1, 1], "translate": [0, 1, 0], "material": {"emission_map": "white.pgm"}' \
            '"shape": "box", "translate": [0, 2, 0], '"$glow"; do
            assert_near "$(floor_light "{$object}" '' -m $method --samples 2048)" "$square" 0.002
        done
        assert_near "$(floor_light '{"shape": "sphere", "translate": [3, 4, 0], '"$glow}" '' -m $method --samples 2048)" \
            "$(calc '0.5 * 0.8 / 25')" 1e-4
        assert_near "$(floor_light '{"shape": "cylinder", "translate": [0, 3, 0], '"$glow}" '' -m $method --samples 2048)" 0.1 0.002
        assert_near "$(floor_light '' '{"type": "area", "position": [0, 1, 0], "direction": [0, -1, 0], "size": 2, "points": 16}' \
            -m $method --samples 2048)" "$square" 0.002
    done
    assert_near "$(floor_light '{"shape": "sphere", "translate": [0, 2, 0]}' '' -m ao --ao-distance 9 --samples 2048)" 0.75 0.003
    assert_near "$(floor_light '{"shape": "sphere", "translate": [0, 2, 0]}' '' -m ao --ao-distance 0.9)" 1 0
}

@test "a small sun in an environment map is found, and gives its irradiance" {
    draw_gray 128 64 'x == 40 && y == 20 ? 255 : 0' | imgcalc 'a * 1000' -f pfm >sun.pfm
    wanted=$(calc '0.5 / pi * 1000 * (pi / 64) ^ 2 * sin(pi * 20.5 / 64) * cos(pi * 20.5 / 64)')
    assert_near "$(render "$DOWN, \"environment\": \"sun.pfm\", \"objects\": [$FLOOR]" --samples 256 | mean)" "$wanted" 0.003
}

@test "shadows follow opacity, and what is told to cast none" {
    lamp='{"position": [0, 2, 0], "intensity": 25.132741}'
    sheet='"shape": "plane", "size": 1, "translate": [0, 1, 0]'
    for method in path whitted; do
        assert_near "$(floor_light "{$sheet}" "$lamp" -m $method --bounces 1)" 0 0
        assert_near "$(floor_light "{$sheet, \"casts_shadows\": false}" "$lamp" -m $method --bounces 1)" 1 1e-4
        assert_near "$(floor_light "{$sheet, \"material\": {\"opacity\": 0.25}}" "$lamp" -m $method --bounces 1)" 0.75 1e-4
    done
    assert_near "$(floor_light "{$sheet}" "$lamp" -m cast)" 1 1e-4
}

@test "a glass slab passes Fresnel's share, and shifts the view by Snell's law" {
    slab='{"shape": "box", "size": [99, 99, 1], "material": {"ior": 1.5, "transmit": 1}}'
    # spot X: a small lamp behind the slab.
    spot() {
        echo "{\"shape\": \"sphere\", \"radius\": 0.02, \"translate\": [$1, 0, -1], \"material\": {\"emission\": 1}}"
    }
    eye() {
        echo "\"camera\": {\"eye\": [$1, 0, 1], \"fov\": 0.1, \"width\": 1, \"height\": 1}"
    }
    for method in path whitted; do
        assert_near "$(render "$(eye 0), \"objects\": [$slab, $(spot 0)]" -m $method --samples 1024 | mean)" \
            "$(calc '0.96 / 1.04')" 0.004
        assert_near "$(render "$(eye -1), \"objects\": [$slab, $(spot "$(calc '1 / sqrt(3.5)')")]" -m $method --samples 1024 | mean)" \
            "$(calc '(1 - 0.05024) ^ 2')" 0.004
    done
}

@test "no ray leaks through shared edges" {
    for size in 1e-9 1 1e9; do
        render "\"camera\": {\"eye\": [0, 0, 0], \"target\": [0, 1, 0], \"fov\": 90, \"width\": 65, \"height\": 65},
            \"environment\": [1e6, 1e6, 1e6], \"lights\": [{\"type\": \"directional\", \"direction\": [0, 1, 0]}],
            \"objects\": [{\"shape\": \"icosphere\", \"radius\": $size, \"material\": {\"diffuse\": 0.9}}]" \
            --samples 1 --bounces 8 >out.pfm
        assert_equal "$(imgstat out.pfm | column max)" 0
    done
}

@test "degenerate triangles and normals leave no unknown pixel" {
    printf '%s\n' 'v 0 0 0' 'v 1 0 0' 'v 0 1 0' 'v 1 1 0' 'v 0.5 0.5 0' 'v 1e-30 0 0' 'v 0 0 1' 'vn 0 0 0' 'vn 1 0 0' \
        'vn -1 0 0' 'vn 0 0 1e30' 'vt 0 0' 'f 1/1/1 2/1/1 3/1/1' 'f 2//2 4//3 3//4' 'f 2 5 3' 'f 1 1 1' 'f 1 6 3' 'f 1//2 7//3 2//3' >bad.obj
    noise_picture 4 4 >noise.ppm
    for material in '"shininess": 1e6' '"model": "glass"' '"roughness": 0, "normal_map": "noise.ppm"' '"emission": 1, "diffuse": 1'; do
        for method in path whitted ao; do
            render "\"objects\": [{\"mesh\": \"bad.obj\", \"material\": {$material}}]" -s 20x20 --samples 4 -m $method --denoise >out.pfm
            assert_equal "$(floats 1200 <out.pfm | grep -ci 'nan\|inf')" 0
        done
    done
}

LIT='"camera": {"eye": [1, 2, 5], "fov": 35, "width": 48, "height": 36},
    "lights": [{"position": [1, 2, 5], "intensity": 40}, {"type": "directional", "direction": [1, -2, -1], "shadow": false}],
    "objects": [{"shape": "torus", "rotate": [40, 0, 0], "material": {"diffuse": [0.6, 0.3, 0.1], "specular": 0.4, "shininess": 20},
                 "keyframes": [{"frame": 0, "translate": [0, 0, 0]}, {"frame": 1, "translate": [0.2, 0, 0]}]},
                {"shape": "plane", "size": 3, "translate": [0, -1, 0], "material": {"model": "phong", "specular": 0.3, "shininess": 5}}]'

@test "direct light and ground truth agree with objrender" {
    names='depth range position normal albedo uv id triangle flow'
    for tool in objrender raytrace; do
        # shellcheck disable=SC2046
        $tool --samples 1 --frames 0:0 $(for name in $names; do echo "--aov $name=$tool.$name.npy"; done) \
            $([[ $tool == objrender ]] || echo --bounces 1) -o $tool.light.npy <<<"{$LIT}"
    done
    for name in light $names; do
        imgcalc 'abs(a - b) > 0.003 ? 1 : 0' objrender."$name".npy raytrace."$name".npy -f npy >differs.npy
        assert_near "$(mean differs.npy)" 0 0.003
    done
}

@test "exact shapes give exact depth and normals" {
    render '"camera": {"eye": [0, 0, 5], "width": 1, "height": 1}, "objects": [{"csg": "difference", "children":
        [{"shape": "box"}, {"shape": "sphere", "translate": [0.6, 0, 1]}]}]' --aov depth=depth.pfm --aov normal=normal.pfm >/dev/null
    assert_near "$(floats 1 <depth.pfm)" 4.8 1e-4
    read -r x _ z <<<"$(floats 3 <normal.pfm)"
    assert_near "$x" 0.6 1e-4
    assert_near "$z" -0.8 1e-4
}

# edge_profile CAMERA OBJECT: a row across the edge x = 0 of a white sheet, 10 pixels to a unit.
edge_profile() {
    render "\"camera\": {\"width\": 8, \"height\": 1, \"K\": [[10, 0, 3.5], [0, 10, 0], [0, 0, 1]],
        \"R\": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], \"t\": [0, 0, 0]$1}, \"objects\": [{\"material\": {\"model\": \"unlit\", \"diffuse\": 1},
        \"vertices\": [[0, -9, 1], [9, 0, 1], [0, 9, 1]], \"triangles\": [[0, 1, 2]]$2}], \"frames\": ${FRAMES:-null}" --frames 0 --samples 1024 "${@:3}" |
        floats 24 | awk '{ for (i = 1; i <= NF; i += 3) printf "%s ", $i }'
}

# assert_row ACTUAL EXPECTED: lists of levels.
assert_row() {
    assert_all_near "$1" "$2" 0.015
}

@test "motion, a thin lens and the filter blur an edge by the right amounts" {
    assert_row "$(edge_profile '' '')" '0 0 0 0 1 1 1 1'
    assert_row "$(edge_profile ', "shutter": 0.5' \
        ', "keyframes": [{"frame": 0, "translate": [0, 0, 0]}, {"frame": 1, "translate": [-0.4, 0, 0]}]')" '0 0 0.25 0.75 1 1 1 1'
    assert_row "$(edge_profile ', "shutter": 1, "keyframes": [{"frame": 0, "t": [0, 0, 0]}, {"frame": 1, "t": [0.2, 0, 0]}]' '')" \
        '0 0 0 0 0.25 0.75 1 1'
    assert_row "$(edge_profile ', "aperture": 0.8, "focus": 1' '')" '0 0 0 0 1 1 1 1'
    # A disc 4 pixels wide: the means of its segments' areas over each pixel.
    assert_row "$(edge_profile ', "aperture": 0.8, "focus": 2' '')" '0 0 0.08 0.34 0.66 0.92 1 1'
    assert_row "$(edge_profile '' '' --filter triangle)" '0 0 0 0.125 0.875 1 1 1'
}

@test "a camera's blur follows its keyframes past the last frame, and does not smear a cut" {
    keys='"keyframes": [{"frame": 0, "t": [0, 0, 0]}, {"frame": 1, "t": [0.2, 0, 0]}]'
    assert_row "$(FRAMES=1 edge_profile ", \"shutter\": 1, $keys" '')" '0 0 0 0 0.25 0.75 1 1'
    cut='"interpolation": "step"'
    assert_row "$(edge_profile ", \"shutter\": 1, $cut, $keys" ", $cut, ${keys//\"t\"/\"translate\"}")" '0 0 0 0 1 1 1 1'
}

@test "lens distortion moves an edge to where the model puts it" {
    # 0.2 lands at 0.2 (1 + 6.25 * 0.04) = 0.25, the middle of the seventh pixel.
    assert_row "$(edge_profile ', "dist": [6.25, 0, 0, 0, 0]' ', "translate": [0.2, 0, 0]')" '0 0 0 0 0 0 0.5 1'
}

@test "a MERL table of constant reflectance is Lambertian" {
    perl -e 'print pack "l<3 d<*", 3, 3, 6, map { (1500 * 0.5 / 3.14159265 / $_) x 54 } 1, 1.15, 1.66' >grey.binary
    scene="$DOWN"', "environment": [1, 1, 1], "objects": [{"shape": "plane", "material": {"brdf": "grey.binary"}}]'
    assert_near "$(render "$scene" --samples 1024 | mean)" 0.5 0.005
    truncate -s 100 grey.binary
    assert_refuses 1 'grey.binary.*bytes' render "$scene"
}

@test "distant textures are filtered by the ray's footprint, in mirrors too" {
    draw_gray 64 64 '(x + y) % 2 * 255' >checks.pgm
    for target in 0.05,-1,0 0.05,1,0; do
        render '"camera": {"eye": [0, 0, 0], "target": ['$target'], "width": 8, "height": 8}, "objects": [
            {"shape": "plane", "translate": [0, -9, 0], "material": {"model": "unlit", "texture": "checks.pgm"}},
            {"shape": "plane", "translate": [0, 0.01, 0], "material": {"model": "mirror"}}]' -m whitted --samples 1 >out.pfm
        assert_near "$(imgstat out.pfm | column min)" 0.5 0.02
        assert_near "$(imgstat out.pfm | column max)" 0.5 0.02
    done
}

@test "a normal map tilts the light" {
    float_image 1 1 0 | imgcalc '0.8, 0.5, 0.9' -f pfm >tilt.pfm
    render "$DOWN"', "lights": [{"type": "directional", "direction": [-0.6, -0.8, 0], "intensity": 3.1415927}],
        "objects": [{"shape": "plane", "material": {"diffuse": 1, "normal_map": "tilt.pfm"}}]' --bounces 1 >out.pfm
    assert_near "$(mean out.pfm)" 1 1e-3
}

@test "a relief map shows what a real surface at that depth would" {
    imgcalc --size 2x2 0.25 --depth 16 >height.pgm
    imgcalc --size 64x64 '(2 + sin(x / 3) + sin(y / 4)) / 4' >paint.pgm
    sheet() {
        render '"camera": {"eye": [2, 4, 3], "fov": 20, "width": 20, "height": 15}, "objects": [{"shape": "plane", "size": 8,
            "translate": [0, '"$1"', 0], "material": {"model": "unlit", "texture": {"image": "paint.pgm", "filter": "bilinear"}'"$2"'}}]' --samples 1
    }
    sheet 0 ', "relief_map": "height.pgm", "relief_depth": 0.1' >relief.pfm
    sheet -0.6 | imgcompare --max-error 0.01 relief.pfm
}

@test "a picture that no light reaches is refused, or remarked on" {
    lamp='"shape": "plane", "size": 1, "translate": [0, 1, 0], "material": {"emission": 9}'
    assert_refuses 3 'no light reaches' raytrace <<<"{$DOWN, \"objects\": [$FLOOR, {$lamp}]}"
    run -0 raytrace -s 16x12 -o out.png <<<"{\"camera\": {\"eye\": [0, 4, 4]}, \"objects\": [$FLOOR, {$lamp}]}"
    assert_output --partial 'no light reaches'
    for object in "$FLOOR, {$lamp, \"rotate\": [180, 0, 0]}" '{"shape": "plane", "material": {"diffuse": 0}}'; do
        run -0 raytrace -o out.png <<<"{$DOWN, \"objects\": [$object]}"
        assert_output ''
    done
}

@test "a camera in a closed room with no lights carries a lamp" {
    assert_near "$(render "$DOWN"', "objects": [{"shape": "box", "material": {"diffuse": 1}}]' --bounces 1 | mean)" 0.45 1e-3
}

ALCOVE=$ROOT/docs/scenes/alcove.json

@test "denoising brings few samples nearer to many, and keeps the mean" {
    raytrace "$ALCOVE" -s 64x48 --samples 64 --seed 1 -o many.ppm
    raytrace "$ALCOVE" -s 64x48 --samples 8 -o few.ppm
    raytrace "$ALCOVE" -s 64x48 --samples 8 --denoise -o smooth.ppm
    imgcompare many.ppm smooth.ppm --min-psnr "$(calc "$(imgcompare many.ppm few.ppm | column psnr) + 2")"
    assert_near "$(calc "$(mean smooth.ppm) / $(mean many.ppm)")" 1 0.02
}

@test "threads and regions change no byte" {
    for options in '--noise 5%' '--samples 3 --denoise --filter mitchell'; do
        # shellcheck disable=SC2086
        raytrace "$ROOT/docs/scenes/glass.json" -s 120x20 $options -j 1 | pamcut 101 3 15 11 >wanted.ppm
        # shellcheck disable=SC2086
        raytrace "$ROOT/docs/scenes/glass.json" -s 120x20 $options -j 3 --region 15x11+101+3 | cmp wanted.ppm
    done
}

@test "a bare mesh stands on a floor, unless the background is clear" {
    raytrace "$MESHES/ref.obj" -s 40x30 --samples 4 -b white >floor.ppm
    raytrace "$MESHES/ref.obj" -s 40x30 --samples 4 -b white --no-floor >none.ppm
    assert_near "$(calc "$(mean floor.ppm) / $(mean none.ppm)")" 0.9 0.095
    raytrace "$MESHES/ref.obj" -s 40x30 --samples 1 -b none | pamchannel 3 >ours.pam
    objrender "$MESHES/ref.obj" -s 40x30 --samples 1 -b none | pamchannel 3 >theirs.pam
    assert_near "$(pamarith -difference ours.pam theirs.pam | pamsumm -mean -brief)" 0 1
}

@test "a time budget gives a whole picture, however short" {
    assert_near "$(render "$(room)" -s 64x64 --time 0.001 | mean)" 2 0.1
}

@test "an interrupted render saves what it has under another name" {
    echo earlier >out.png
    raytrace "$ALCOVE" -s 16x16 --samples 100000 -o out.png 2>message &
    # Until it has worked for 0.3 s, however busy the machine is.
    while ticks=$(cut -d ' ' -f 14 /proc/$!/stat) && ((ticks < 30)); do sleep 0.05; done
    kill $!
    status=0
    wait $! || status=$?
    assert_equal $status 143
    assert_regex "$(<message)" 'interrupted.*out.partial.png'
    assert_equal "$(<out.png)" earlier
    assert_near "$(calc "$(mean out.partial.png) / $(raytrace "$ALCOVE" -s 16x16 | mean)")" 1 0.1
}

@test "what cannot be traced, or would be ignored, is refused" {
    assert_refuses 2 'ao-distance applies only' raytrace --ao-distance 1 "$MESHES/ref.obj"
    assert_refuses 2 'bounces applies only' raytrace -m cast --bounces 2 "$MESHES/ref.obj"
    assert_refuses 1 'objrender draws points' raytrace <<<$'v 0 0 0\nv 1 1 1'
    assert_refuses 1 'not closed' render '"objects": [{"csg": "union", "children": [{"shape": "box"}, {"shape": "disk"}]}]'
}

@test "a skylight is learnt, which leaves its form factor and removes noise" {
    scene='"camera": {"eye": [0, 0.5, 0], "fov": 0.1, "width": 64, "height": 64}, "environment": [1, 1, 1],
        "objects": [{"csg": "difference", "material": {"diffuse": 0.5}, "children": [
            {"shape": "box", "size": [2.2, 1.1, 2.2], "translate": [0, 0.45, 0]},
            {"shape": "box", "size": [2, 0.9, 2], "translate": [0, 0.45, 0]},
            {"shape": "box", "size": [0.5, 1, 0.5], "translate": [0, 1, 0]}]}]'
    render "$scene" --bounces 1 --samples 32 >out.pfm
    assert_near "$(mean out.pfm)" "$(calc '0.5 * 4 / pi / sqrt(17) * atan2(1, sqrt(17))')" 0.0005
    assert_near "$(imgstat out.pfm | column min)" 0.037 0.025
}

@test "radiosity, the two-pass method and path tracing agree in a box" {
    radiosity "$ALCOVE" --patch-size 0.5 --min-size 0.25 --rays 64 -o lit.ply
    view=(-s 32x24 --region 32x20+0+4 -f pfm) # below the lamp
    paths=$(raytrace "$ALCOVE" "${view[@]}" --samples 32 --save-camera camera.json | mean)
    assert_near "$(raytrace "$ALCOVE" "${view[@]}" --samples 4 --radiosity lit.ply | mean)" "$paths" "$(calc "0.03 * $paths")"
    assert_near "$(objrender lit.ply -c camera.json "${view[@]}" | mean)" "$paths" "$(calc "0.03 * $paths")"
    assert_refuses 1 'not for this scene' raytrace "$MESHES/ref.obj" -s 20x20 --radiosity <(
        radiosity --patch-size 9 --min-size 9 <<<'{"lights": [{"position": [99, 9, 0]}], "objects": [{"shape": "box", "translate": [99, 0, 0]}]}')
}
