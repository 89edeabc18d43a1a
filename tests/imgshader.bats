#!/usr/bin/env bats
load helpers

fragment() {
    echo "void main() { color = $1; }"
}

@test "a copy keeps every sample, at each depth and layout" {
    fragment 'texelFetch(image, ivec2(gl_FragCoord), 0)' >copy.frag
    noise_picture 13 7 >rgb.ppm
    {
        cat rgb.ppm
        ppmtopgm rgb.ppm
        pgmnoise -maxval 65535 5 1
        pgmnoise -maxval 1000 1 5
        pamstack -quiet -tupletype RGB_ALPHA rgb.ppm <(pgmramp -lr 13 7)
        float_image 2 2 -3.5 1e6 inf 0.25
        flow_image 2 1 1.5 -2 3 4
    } >frames
    imgshader copy.frag frames | cmp - <(imgconvert frames)
}

@test "uv runs right and down, and results agree with Netpbm" {
    noise_picture 16 8 >in.ppm
    imgshader <(fragment '1 - texture(image, vec2(1 - uv.x, uv.y))') in.ppm | cmp - <(pamflip -lr in.ppm | pnminvert)
    assert_equal "$(imgshader <(fragment 'vec4(uv, resolution.y, 1)') -s 1x2 -d float -f npy in.ppm | floats 6)" '0.5 0.25 2 0.5 0.75 2'
}

@test "a compute shader covers the picture and shares memory" {
    noise_picture 24 16 >in.ppm
    imgshader "$ROOT/docs/scenes/shaders/mosaic.comp" in.ppm >out.ppm
    assert_near "$(largest_difference out.ppm <(pamscale -linear -reduce 8 -quiet in.ppm | pamenlarge 8))" 0 1
    ppmmake white 9 3 | imgshader "$ROOT/docs/scenes/shaders/mosaic.comp" | cmp - <(ppmmake white 9 3)
}

@test "frames in flight keep their order and numbers" {
    for level in {1..12}; do draw_gray 1 1 "$level"; done >video.pgm
    for threads in 1 3; do
        assert_equal "$(imgshader -j $threads <(fragment 'texture(image, uv) + 10 * frame / 255.0') video.pgm | imgstat |
            column max | awk '{ print int(255 * $1 + 0.5) }' | xargs)" "$(seq 1 11 122 | xargs)"
    done
}

@test "uniforms, a second picture and other channels" {
    echo 'uniform sampler2D other; uniform mat2 m; uniform int n[2];
        void main() { color = vec4(m * vec2(1, 0), n[1] / 255.0, texture(other, uv).r); }' >s.frag
    draw_gray 1 2 '10 + y' >other.pgm
    assert_equal "$(imgshader s.frag --set m=10/255,0,20/255,0 --set n=1,30 --texture other=other.pgm -c rgba other.pgm | samples)" \
        '10 20 30 10 10 20 30 11'
    assert_refuses 2 'whole numbers' imgshader s.frag --set n=1,0.5 other.pgm
    assert_refuses 2 'takes --texture' imgshader s.frag --set other=1 other.pgm
}

@test "errors name the user's file and line" {
    printf 'void main()\n{\n    color = 1 +;\n}\n' >bad.frag
    assert_refuses 1 '^imgshader: bad.frag:3: ' imgshader bad.frag /dev/null
    ppmmake red 2 2 >in.ppm
    assert_refuses 1 'in.ppm: .*shader' imgshader in.ppm bad.frag
}

@test "extensions may be asked for, and lines keep their numbers" {
    draw_gray 2 2 100 >in.pgm
    printf '%s\n' '// first' '#extension GL_ARB_gpu_shader5 : enable' 'void main() { color = bad; }' >a.frag
    assert_refuses 1 'a.frag:3: .bad' imgshader a.frag in.pgm
}

@test "a uniform with no value is warned of" {
    draw_gray 2 2 100 >in.pgm
    echo 'uniform float gain; uniform float lift = 0; void main() { color = vec4(gain + lift); }' >a.frag
    run -0 imgshader a.frag in.pgm -o out.pgm
    assert_output --regexp '^[^;]*gain has no value[^;]*; use --set gain=NUMBERS$'
    run -0 imgshader a.frag in.pgm --set gain=1 -o out.pgm
    assert_output ''
}
