#!/usr/bin/env bats
# Scene files, cameras, film and ground truth, through objrender.
# tests/unit/scene.c holds textures, filters and CSG against closed forms.
load helpers

# At the origin and looking along -z, with (x, y, -1) landing on pixel (15.5 + 16x, 11.5 - 16y).
CAMERA='"camera": {"width": 32, "height": 24, "K": [[16,0,15.5],[0,16,11.5],[0,0,1]],
    "R": [[1,0,0],[0,-1,0],[0,0,-1]], "t": [0,0,0]}'
WALL='{"shape": "plane", "rotate": [90,0,0], "translate": [0,0,-4]}'

# scene OBJECTS [OTHER KEYS]
scene() {
    echo "{$CAMERA, \"objects\": [$1]${2:+, $2}}"
}

# at FILE X Y [CHANNELS]: a pixel's floats.
at() {
    imgcrop --region "1x1+$2+$3" "$1" -f npy | floats "${4:-1}"
}

label_at() {
    pamcut "$2" "$3" 1 1 "$1" | samples
}

# worst FORMULA IMAGE...: the largest size of a formula's result, which must be known throughout.
worst() {
    imgcalc "${LET:-} d = $1; known(d) ? abs(d) : 1e9" "${@:2}" -f pfm | imgstat | column max
}

@test "version 1 opens with every key, and each of its objects shows" {
    run -0 objrender "$ROOT/tests/inputs/scenes/version-1.json" -o out.ppm --aov id=id.pgm
    assert_output ''
    assert_equal "$(shape <out.ppm | xargs)" '96 48 3 255 96 48 3 255 96 48 3 255'
    assert_equal "$(imgconvert --frames 0 id.pgm | samples | tr ' ' '\n' | sort -nu | xargs)" "$(seq 0 16 | xargs) 100"
}

@test "a broken scene names its line or key" {
    while IFS='|' read -r text pattern; do
        printf '%b' "$text" >bad.json
        assert_refuses 1 "bad.json.*$pattern" objrender bad.json
    done <<'END'
{"objects": [\n{"shape": "box"},\n]}|:3: bad JSON
{"version": 2, "new": 1}|version 2.*upgrade
{"object": []}|unknown key "object"; did you mean 'objects'
{"objects": []}|no objects
{"objects": [{"children": [{"shape": "box", "scael": 2}]}]}|objects\[0\].children\[0\]: .*did you mean 'scale'
{"objects": [{"shape": "spere"}]}|objects\[0\].shape: .*did you mean 'sphere'
{"objects": [{"shape": "box", "radius": 2}]}|radius: applies only
{"objects": [{"shape": "box", "translate": [1, 2]}]}|translate: must be a list of 3
{"objects": [{"mesh": "absent.obj"}]}|mesh: there is no file absent.obj
{"materials": {"steel": {}}, "objects": [{"shape": "box", "material": "stel"}]}|did you mean 'steel'
{"objects": [{"shape": "implicit", "formula": "x +"}]}|formula: formula, at its end
{"objects": [{"shape": "box", "matrix": [1,0,0,0, 0,1,0,0, 0,0,1,0, 5,0,0,1]}]}|transposed
{"objects": [{"shape": "box", "keyframes": [{"frame": 2}, {"frame": 1}]}]}|keyframes\[1\]: .*later
{"objects": [{"vertices": [[0,0,0]], "triangles": [[0,0,1]]}]}|triangles\[0\]: must name vertices
{"definitions": {"a": {"instance": "a"}}, "objects": [{"instance": "a"}]}|more than 64 deep
{"camera": {"eye": [0,0,0]}, "objects": [{"shape": "box"}]}|"eye" is at the "target"
{"lights": [{"type": "spot"}], "objects": [{"shape": "box"}]}|lights\[0\]: needs a "position"
{"render": {"samples": 0}, "objects": [{"shape": "box"}]}|render.samples: --samples takes
{"render": {"save-camera": "x"}, "objects": [{"shape": "box"}]}|render: unknown key
END
}

@test "includes are relative to their file, and a cycle is an error" {
    mkdir parts
    cp "$MESHES/ref.obj" parts
    echo '{"objects": [{"mesh": "ref.obj"}]}' >parts/a.json
    echo '{"objects": [{"include": "parts/a.json"}]}' >whole.json
    objrender -s 40x30 whole.json | cmp - <(objrender -s 40x30 parts/ref.obj)
    echo '{"objects": [{"include": "../whole.json"}]}' >parts/a.json
    assert_refuses 1 'a.json: objects\[0\].include: .*cycle' objrender whole.json
}

@test "a missing texture is a warning, and leaves the plain colour" {
    scene "$WALL" | jq '.objects[0].material = {diffuse: [1, 0, 0], texture: "absent.png"}' >s.json
    run -0 objrender --unlit s.json -o out.ppm
    assert_output --partial 'absent.png is missing'
    assert_equal "$(label_at out.ppm 3 3)" '255 0 0'
}

@test "transforms nest, whether written as angles, quaternions or matrices" {
    for turn in '"rotate": [0,0,90], "scale": 2' '"quaternion": [0,0,1,1], "scale": [2,2,-2]' \
        '"matrix": [[0,-2,0,0],[2,0,0,0],[0,0,2,0]]'; do
        scene "{\"translate\": [0.125,0.125,-4.5], \"children\": [{$turn, \"children\":
            [{\"shape\": \"box\", \"size\": 0.5, \"translate\": [1,0,0]}]}]}" |
            objrender --aov position=p.pfm --aov normal=n.pfm >/dev/null
        assert_equal "$(at p.pfm 16 3 3) $(at n.pfm 16 3 3 | sed 's/-0/0/g')" '0.125 2.125 -4 0 0 -1'
    done
}

@test "the depth of a tilted plane is exact in each projection" {
    scene '{"shape": "plane", "rotate": [45,0,0], "translate": [0,0,-4]}' >s.json
    objrender s.json --aov depth=d.pfm --aov range=r.pfm >/dev/null
    assert_near "$(worst 'a / (4 / (1 - (11.5 - y) / 16)) - 1' d.pfm)" 0 1e-6
    assert_near "$(worst 'b / a - sqrt(1 + ((x - 15.5)^2 + (y - 11.5)^2) / 256)' d.pfm r.pfm)" 0 1e-6
    jq '.camera.projection = "orthographic"' s.json | objrender --aov depth=d.pfm >/dev/null
    assert_near "$(worst 'a - 4 - (11.5 - y) / 16' d.pfm)" 0 1e-5
    jq '.camera += {projection: "oblique", oblique: [0.2, -0.5]}' s.json | objrender --aov depth=d.pfm >/dev/null
    assert_near "$(worst 'a - (4 + (11.5 - y) / 16) / 1.5' d.pfm)" 0 1e-5
}

@test "the optical axis lands on the principal point, also of a nine-parameter pose" {
    echo '{"objects": [{"shape": "sphere", "radius": 0.5, "material": {"model": "unlit", "diffuse": 1}}]}' >s.json
    echo '{"width": 32, "height": 24, "pose": [0,0,4, 20,30,40, 40, 3.3,-1.6]}' >c.json
    objrender -c c.json s.json --samples 64 -b black -o out.pfm --save-camera saved.json
    mean() { imgcalc "$1" out.pfm | imgstat | column mean; }
    assert_near "$(awk "BEGIN { print $(mean 'a * x') / $(mean a) }")" 18.8 0.01
    assert_near "$(awk "BEGIN { print $(mean 'a * y') / $(mean a) }")" 9.9 0.01
    assert_near "$(jq '.R[2][0]' saved.json)" -0.5 1e-9
}

@test "a saved parallel camera gives the same picture, and vision tools refuse it" {
    for projection in orthographic oblique; do
        objrender -s 60x40 -b black --projection $projection --save-camera c.json "$MESHES/ref.obj" >framed.ppm
        objrender -c c.json -b black "$MESHES/ref.obj" | cmp - framed.ppm
        assert_near "$(pnmcrop -black framed.ppm | shape | awk '{ print ($1 / 60 > $2 / 40 ? $1 / 60 : $2 / 40) }')" 0.89 0.04
    done
    assert_refuses 1 'needs a perspective camera' imgwarp --undistort c.json framed.ppm
}

# A square at depth 2 that moves 4 pixels right in each frame, before the wall.
sliding() {
    scene "$WALL"', {"shape": "plane", "size": 1, "rotate": [90,0,0], "id": 7,
        "keyframes": [{"frame": 0, "translate": [0,0,-2]}, {"frame": 2, "translate": [1,0,-2]}]}'
}

@test "N frames give N-1 flows, and occlusion is just what gets covered" {
    sliding | objrender --aov flow=f.flo --aov occlusion=o.pgm --aov id=id.pgm >out.ppm
    assert_equal "$(shape <out.ppm | wc -l) $(shape <o.pgm | wc -l) $(imgstat f.flo | column width | xargs)" '3 2 32 32'
    imgconvert --frames 1 f.flo -o second.flo
    assert_near "$(worst 'hypot(a[0] - 4 * (x >= 16 && x < 24 && y >= 8 && y < 16), a[1])' second.flo)" 0 1e-6
    imgconvert --frames 0 o.pgm | samples | cmp - <(draw_gray 32 24 '255 * (x >= 20 && x < 24 && y >= 8 && y < 16)' | samples)
    assert_equal "$(imgconvert --frames 0 id.pgm | label_at - 12 8) $(imgconvert --frames 0 id.pgm | label_at - 11 8)" '7 1'
    assert_refuses 2 'has one frame' objrender <(scene "$WALL") --aov flow=f.flo
    assert_refuses 2 'png cannot hold exact depth' objrender <(sliding) --aov depth=d.png
}

@test "flow is the depth, reprojected" {
    cp "$ROOT"/docs/scenes/gears.* .
    scene "$WALL"', {"mesh": "gears.obj", "scale": 0.4, "rotate": [60,0,0], "translate": [0,0,-3]}' >s.json
    jq -c '.camera | ., ., (.R = [[0.96,0,-0.28],[0,-1,0],[-0.28,0,-0.96]] | .t = [-1,0.25,0.5])' s.json >c.json
    objrender -c c.json s.json --frames 1 --aov depth=d.pfm --aov flow=f.flo >/dev/null
    LET='side = a * (x - 15.5) / 16; deep = 0.96 * a - 0.28 * side + 0.5;'
    assert_near "$(worst 'hypot(x + b[0] - 15.5 - 16 * (0.96 * side + 0.28 * a - 1) / deep,
        y + b[1] - 11.5 - (a * (y - 11.5) + 4) / deep)' d.pfm f.flo)" 0 1e-4
    objrender -c c.json s.json --frames 0 --aov occlusion=still.pgm >/dev/null
    assert_equal "$(pamsumm -max -brief still.pgm)" 0
}

@test "keyframes turn by quaternions, and one angle may go the long way" {
    for keys in '"quaternion": [0,0,0,1]}, {"frame": 3, "quaternion": [0,0,-1,-1]' \
        '"rotate": [0,0,0]}, {"frame": 24, "rotate": [0,0,720]'; do
        scene "{\"children\": [$WALL], \"keyframes\": [{\"frame\": 0, $keys}]}" |
            objrender --frames 1 --aov flow=f.flo >/dev/null
        assert_near "$(worst 'a[0] - ((x - 15.5) * (cos(pi / 6) - 1) - (11.5 - y) * sin(pi / 6))' f.flo)" 0 1e-4
    done
}

@test "disparity is f b / z, by --baseline or in both views of a pair" {
    scene "$WALL" >s.json
    objrender s.json --baseline 0.5 --aov disparity=d.pfm >/dev/null
    assert_near "$(worst 'a - 2' d.pfm)" 0 1e-6
    jq -c '.camera | ., (.t[0] = -0.75)' s.json >pair.json
    objrender -c pair.json s.json --aov disparity=d.pfm >/dev/null
    assert_equal "$(worst 'a - 3' d.pfm | xargs)" '0 0'
    assert_refuses 2 'give --baseline' objrender s.json --aov disparity=d.pfm
    assert_refuses 1 'not a rectified pair' objrender -c <(jq '.t[1] = .t[0]' pair.json) s.json --aov disparity=d.pfm
}

@test "triangle, barycentric, uv and albedo describe one point" {
    scene '{"vertices": [[0,0,-4],[4,0,-4],[0,4,-4],[-9,0,-4]], "triangles": [[3,0,2],[0,1,2]],
        "uvs": [[0,0],[1,0],[0,2],[0,0]], "colors": [[1,0,0],[0,1,0],[0,0,1],0], "material": {"diffuse": 0.5}}' |
        objrender --aov triangle=t.pgm --aov barycentric=b.pfm --aov uv=uv.pfm --aov albedo=a.pfm >/dev/null
    assert_equal "$(label_at t.pgm 19 10) $(label_at t.pgm 9 10) $(label_at t.pgm 9 20)" '2 1 0'
    assert_equal "$(at b.pfm 19 10 3) / $(at uv.pfm 19 10 3)" '0.6875 0.21875 0.09375 / 0.21875 0.1875 0'
    assert_near "$(at a.pfm 19 10 3 | cut -d ' ' -f 2)" 0.109375 1e-5
    assert_equal "$(at b.pfm 9 20)" NaN
}

@test "lights are radiometric" {
    while read -r expected keys; do
        scene "$WALL" "$keys" | jq '.camera.K[0][2] = 16 | .camera.K[1][2] = 12 | .objects[0].material = {diffuse: 0.5}' |
            objrender --samples 1 -o out.pfm
        assert_near "$(at out.pfm 16 12)" "$expected" 1e-3
    done <<'END'
0.5 "lights": [{"position": [0,0,-2], "intensity": 12.566371}]
0.25 "lights": [{"type": "directional", "direction": [1.7320508,0,-1], "intensity": 3.1415927}]
0 "lights": [{"type": "spot", "position": [0,0,0], "direction": [1,0,-1], "intensity": 99}]
0.1197 "lights": [{"type": "area", "position": [0,0,-3], "direction": [0,0,-1], "points": 16}]
0.2 "lights": [{"type": "ambient", "intensity": 0.6, "ground": 0.2}]
0.5 "environment": 1
0.18394 "environment": 1, "fog": {"density": 0.25, "color": 0}
END
}

@test "regions and frame ranges assemble to a single run, byte for byte" {
    cp "$ROOT/tests/inputs/scenes"/* .
    for film in '--samples 4' '--samples 3 --pattern stochastic --filter sinc --dither -b none'; do
        render() { eval "objrender version-1.json $film --frames 1 $*"; }
        render --aov id=id.pgm >whole.pam
        for region in 37x20+0+0 59x20+37+0 37x28+0+20 59x28+37+20; do
            render --region $region --aov id=part.pgm | cmp - <(imgcrop --region $region whole.pam)
            imgcrop --region $region id.pgm | cmp - part.pgm
        done
    done
    sliding >s.json
    objrender s.json --aov flow=all.flo >all.ppm
    objrender s.json --frames 0 --aov flow=f%d.flo -o %d.ppm
    objrender s.json --frames 1: --aov flow=f%d.flo -o %d.ppm
    cat 0.ppm 1.ppm 2.ppm | cmp - all.ppm
    cat f0.flo f1.flo | cmp - all.flo
    assert_refuses 1 'no frame 3: the last is 2' objrender s.json --frames 3
    assert_refuses 2 'not inside the picture' objrender s.json --region 9x9+30+0
}

@test "exposure, gamma and dither keep their promises" {
    scene "$WALL" | jq '.objects[0].material = {model: "unlit", diffuse: 0.125}' >s.json
    assert_equal "$(objrender s.json --exposure 1 --gamma 2 -d 16 | label_at - 0 0 | cut -c 1-4)" 3276
    objrender s.json --gamma 1 --dither >out.ppm
    assert_near "$(pamsumm -mean -brief out.ppm)" 31.875 0.03
    assert_equal "$(objrender <(scene '{"shape": "box", "translate": [0,0,-9]}') --exposure 3 --gamma 1.5 --dither -b '#336699' |
        label_at - 0 0)" '51 102 153'
    assert_refuses 2 'integer pictures' objrender s.json --gamma 2 -f pfm
}

@test "a scene's options give way to the command line, and end with the scene" {
    echo '{"render": {"size": [9, 7], "unlit": true}, "objects": [{"shape": "box"}]}' >s.json
    assert_equal "$(objrender s.json "$MESHES/ref.obj" | shape | xargs)" '9 7 3 255 800 600 3 255'
    assert_equal "$(objrender -s 1x1 --samples 1 s.json | samples)" '218 218 218'
}
