#!/usr/bin/env bats
load helpers

SCENES=$ROOT/docs/scenes

lit_scene() {
    noise_picture 16 16 | pnmsmooth -quiet >texture.ppm
    cat <<'END'
{"camera": {"eye": [1, 3, 7], "fov": 40, "width": 96, "height": 64}, "environment": [0.1, 0.15, 0.2],
 "fog": {"density": 0.03},
 "lights": [{"position": [3, 4, 3], "intensity": 30}, {"type": "directional", "direction": [1, -1, -1]},
            {"type": "spot", "position": [-3, 4, 2], "target": [-2, 0, 0], "intensity": [30, 10, 5]},
            {"type": "area", "position": [0, 4, 0], "points": 2, "intensity": 4}],
 "objects": [
  {"shape": "plane", "size": 7, "translate": [0, -1, 0], "material": {"texture": {"image": "texture.ppm", "scale": 2, "rotate": 20}}},
  {"shape": "sphere", "segments": 24, "translate": [-2, 0, 0], "material": {"model": "phong", "specular": 0.5}},
  {"shape": "torus", "segments": 16, "scale": [-1, 2, 1], "material": {"model": "normalized", "specular": 0.1, "shading": "flat"}},
  {"shape": "plane", "size": 2, "rotate": [70, 0, 0], "translate": [2, 0, 1], "material": {"diffuse": "red", "opacity": 0.5}}]}
END
}

# agree PSNR ARGUMENT...
agree() {
    objrender "${@:2}" >ours.pnm
    glrender "${@:2}" | imgcompare --min-psnr "$1" ours.pnm
}

@test "objrender agrees with OpenGL" {
    agree 42 -s 96x64 "$SCENES/gears.obj"
    agree 42 -s 96x64 --projection oblique --samples 3 "$SCENES/gears.obj"
    agree 33 -s 96x64 -b none --samples 3 "$SCENES/gears.obj" # a sample more or less at the rim brings its full colour
    lit_scene >lit.json
    agree 42 lit.json --samples 1
    agree 40 lit.json --samples 5 --filter mitchell --exposure 0.5
}

@test "a region is that part of the whole picture" {
    glrender -s 60x40 "$SCENES/gears.obj" | imgcrop --region 20x15+17+9 >part.ppm
    glrender -s 60x40 --region 20x15+17+9 "$SCENES/gears.obj" | cmp - part.ppm
}

# A square that just fills 16x16 pixels.
square() {
    echo '{"camera": {"eye": [0, 0, 5], "projection": "orthographic", "view_height": 2, "width": 16, "height": 16},
        "objects": [{"shape": "plane", "size": 2, "rotate": [90, 0, 0], "material": {"model": "unlit", "diffuse": 1}}]}'
}

covered() {
    glrender -b black --samples 16 -f pfm "$@" | imgstat | column mean
}

@test "a user's fragment shader gets its uniforms and textures, the right way up" {
    noise_picture 16 16 >texture.ppm
    echo 'uniform sampler2D skin; uniform vec2 shift;
        void main() { color = texture(skin, incoming.uv + shift); }' >skin.frag
    square | glrender --samples 1 --fragment skin.frag --texture skin=texture.ppm --set shift=1,-2 >out.ppm
    assert_near "$(largest_difference out.ppm texture.ppm)" 0 1
    square >square.json
    assert_refuses 2 'takes 2 numbers' glrender --fragment skin.frag --set shift=1 square.json
    assert_refuses 2 'no uniform of that name' glrender --fragment skin.frag --set other=1 square.json
}

@test "vertex, tessellation and geometry shaders change what is covered" {
    square >square.json
    printf '#version 330\nlayout(location = 0) in vec3 p; uniform mat4 projection, model_view;
        void main() { gl_Position = projection * model_view * vec4(p / 2, 1); }' >half.vert
    printf '#version 330\nout vec4 c; void main() { c = vec4(1); }' >white.frag
    assert_near "$(covered --vertex half.vert --fragment white.frag square.json)" 0.25 1e-6
    assert_near "$(covered --geometry "$SCENES/shaders/shrink.geom" --set size=0.5 square.json)" 0.25 0.01
    echo 'layout(triangles) in;
        void main() {
            vec3 p = mat3(incoming[0].position, incoming[1].position, incoming[2].position) * gl_TessCoord;
            outgoing.color = vec3(1);
            p.xy *= max(abs(p.x), abs(p.y)) / max(length(p.xy), 1e-9);
            gl_Position = projection * vec4(p, 1);
        }' >disk.tese
    assert_near "$(covered --tess-control "$SCENES/shaders/round.tesc" --tess-evaluation disk.tese --set level=16 square.json)" 0.785 0.005
    assert_refuses 2 'with --tess-evaluation' glrender --tess-control disk.tese square.json
}

@test "the example shaders run together" {
    cd "$SCENES/shaders"
    run -0 glrender -s 48x24 --vertex twist.vert --tess-control round.tesc --tess-evaluation round.tese --set level=2 \
        --geometry shrink.geom --fragment toon.frag ../shapes.json -o "$BATS_TEST_TMPDIR/out.ppm"
    assert_output ''
}

@test "errors name the user's file and line" {
    square >square.json
    printf '// a comment about #version\nvoid main()\n{\n    color = colour;\n}\n' >bad.frag
    assert_refuses 1 '^glrender: bad.frag:4: .*colour' glrender --fragment bad.frag square.json
    printf '#version 450\n\nvoid main() { gl_Position = absent; }\n' >bad.vert
    assert_refuses 1 '^glrender: bad.vert:3: ' glrender --vertex bad.vert square.json
    echo 'float missing(); void main() { color = vec4(missing()); }' >unlinked.frag
    assert_refuses 1 'unlinked.frag.*missing' glrender --fragment unlinked.frag square.json
}

@test "devices are listed, and one that is not there is refused" {
    assert_equal "$(glrender --list-devices | column device | head -n 1)" 0
    assert_refuses 2 'no --device 63' glrender --device 63 "$SCENES/gears.obj"
}
