#!/usr/bin/env bats
# tests/unit/raster.c holds coverage, clipping and interpolation against ray casting.
load helpers

# At the origin, with (x, y, 1) landing on pixel (8x, 8y).
camera() {
    echo '{"width":8,"height":8,"K":[[8,0,0],[0,8,0],[0,0,1]],"R":[[1,0,0],[0,1,0],[0,0,1]],"t":[0,0,0]}'
}

# square LEFT RIGHT: a white strip at depth 1, between two x.
square() {
    printf 'v %s 1 1 1 1\n' "$1 -1" "$2 -1" "$2 2" "$1 2"
    echo 'f -4 -3 -2 -1'
}

first_row() {
    pamcut -height 1 | pamchannel 0 | samples
}

@test "pixel centres are whole numbers, and the left edge owns a tie" {
    square 0.25 0.625 | objrender -c <(camera) --samples 1 --unlit -b black >out.ppm
    assert_equal "$(first_row <out.ppm)" '0 0 255 255 255 0 0 0'
}

@test "anti-aliasing is on by default and mixes in linear light" {
    square 0.25 0.59375 | objrender -c <(camera) --unlit -b black >out.ppm
    assert_equal "$(first_row <out.ppm)" '0 0 188 255 255 137 0 0'
    square 0.25 0.59375 | objrender -c <(camera) --unlit -b none >out.pam
    assert_equal "$(pamcut 2 0 1 1 out.pam | samples)" '255 255 255 128'
}

@test "any scale and offset is framed alike, and both windings are lit alike" {
    objrender -s 90x70 "$MESHES/ref.obj" >wanted.ppm
    for scale in 1e-12 1e15; do
        awk -v s=$scale '$1 == "v" { printf "v %.12g %.12g %.12g\n", s * ($2 + 99), s * $3, s * $4 }
            $1 == "f" { print "f", $2, NR % 2 ? $3 " " $4 : $4 " " $3 }' "$MESHES/ref.obj" |
            objrender -s 90x70 | imgcompare --min-psnr 45 wanted.ppm
    done
}

@test "the model fills the picture without touching its border" {
    for size in 200x100 100x300; do
        objrender -s $size -b black "$MESHES/ref.obj" | pnmcrop -black | shape >inner
        read -r width height _ <inner
        assert_near "$(awk "BEGIN { w = $width / ${size%x*}; h = $height / ${size#*x}
            print (w > h ? w : h) }")" 0.88 0.03
    done
}

@test "y is up, except in STL" {
    objrender --view 0,0 --save-camera y.json "$MESHES/ref.obj" >/dev/null
    assert_equal "$(jq -c .R y.json)" '[[1,0,0],[0,-1,0],[0,0,-1]]'
    objrender --view 0,0 --save-camera z.json "$MESHES/binary.stl" >/dev/null
    assert_equal "$(jq -c .R z.json)" '[[1,0,0],[0,0,-1],[0,1,0]]'
}

textured_square() {
    printf 'newmtl m\nmap_Kd texture.ppm\n' >square.mtl
    printf 'mtllib square.mtl\nusemtl m\n'
    printf 'v %s 1\n' '-0.0625 0.9375' '0.9375 0.9375' '0.9375 -0.0625' '-0.0625 -0.0625'
    printf 'vt %s\n' '0 0' '1 0' '1 1' '0 1'
    echo 'f 1/1 2/2 3/3 4/4'
}

@test "a texture seen texel for pixel comes out as it went in" {
    noise_picture 8 8 >texture.ppm
    textured_square | objrender -c <(camera) --unlit --samples 1 >out.ppm
    assert_near "$(largest_difference out.ppm texture.ppm)" 0 1
}

@test "a fine texture is mipmapped to its mean light" {
    pbmmake -gray 250 250 >texture.ppm
    textured_square | objrender -c <(camera) --unlit --samples 1 >out.ppm
    assert_near "$(pamsumm -min -brief out.ppm)" 188 1
    assert_near "$(pamsumm -max -brief out.ppm)" 188 1
}

@test "a saved camera gives the same picture, also far from the origin" {
    for mesh in ref.obj far-from-origin.obj; do
        objrender -s 90x70 --save-camera camera.json "$MESHES/$mesh" >framed.ppm
        objrender --camera camera.json "$MESHES/$mesh" | cmp - framed.ppm
    done
}

@test "N cameras give N frames, as lines, indented or in an array" {
    { camera; camera | jq -c '.width = 5'; } >two.json
    square 0 1 >square.obj
    objrender -c two.json square.obj >lines.ppm
    assert_equal "$(shape <lines.ppm | xargs)" '8 8 3 255 5 8 3 255'
    jq . two.json | objrender -c - square.obj | cmp - lines.ppm
    { printf '\xef\xbb\xbf'; jq -s . two.json | sed 's/$/\r/'; } | objrender -c - square.obj |
        cmp - lines.ppm
}

@test "a bad camera is refused with its line" {
    square 0 1 >square.obj
    while IFS='|' read -r change pattern; do
        { camera; camera | jq -c "$change"; } >bad.json
        assert_refuses 1 "bad.json:2: .*$pattern" objrender -c bad.json square.obj
    done <<'END'
del(.t)|no "t"
.K[2] = [4, 4, 1]|transposed
.R[0][0] = 2|not a rotation
.R[0][0] = -1|reflection
.width = 1.5|whole number
END
    assert_refuses 1 'no camera' objrender -c /dev/null square.obj
}

@test "through a distorting lens, the picture and its truth are those of the ray tracer" {
    objgen torus -o torus.ply
    objrender -s 96x72 --fov 70 --save-camera pinhole.json torus.ply >/dev/null
    for dist in '-0.3, 0.05, 0.01, -0.02, 0' '0.8, 0, 0, 0, 0'; do
        jq ".dist = [$dist]" pinhole.json >lens.json
        raytrace -m cast -c lens.json torus.ply --aov depth=wanted.pfm >wanted.ppm
        objrender -c lens.json torus.ply --aov depth=found.pfm >found.ppm
        imgcompare --min-psnr 33 wanted.ppm found.ppm
        differs='isnan(a) != isnan(b) || abs(a - b) > 0.001'
        assert_near "$(imgcalc "$differs" wanted.pfm found.pfm | imgstat | column mean)" 0 0.0005
    done
    objrender -c lens.json --region 30x20+41+33 torus.ply --aov depth=part.pfm |
        cmp - <(pamcut 41 33 30 20 found.ppm)
    assert_refuses 1 'too strong' objrender -c <(jq '.dist[0] = 1e5' lens.json) torus.ply
}

@test "past the fold of a lens there is only background" {
    printf 'v %s 1 1 1 1\n' '-99 -99' '99 -99' '0 99' >wall.obj
    echo 'f 1 2 3' >>wall.obj
    # r - r^3 reaches 0.385 at most.
    camera | jq '.width = 400 | .height = 1 | .K[0][0] = 400 | .dist = [-1, 0, 0, 0]' >lens.json
    objrender -c lens.json --samples 1 --unlit -b red wall.obj >out.ppm
    assert_equal "$(pamchannel 1 <out.ppm | pamsumm -sum -brief)" $((154 * 255))
    assert_equal "$(pamcut -left 399 out.ppm | samples)" '255 0 0'
}

@test "lines that are left out of a file with no faces are warned of" {
    printf '%s\n' 'v 0 0 0' 'v 1 1 1' 'l 1 2' >line.obj
    run -0 objconvert line.obj -o out.ply
    assert_output --partial 'line.obj: its lines are left out'
    printf '%s\n' ply 'format ascii 1.0' 'element vertex 2' 'property float '{x,y,z} 'element edge 1' \
        'property int vertex'{1,2} end_header '0 0 0' '1 1 1' '0 1' >edge.ply
    run -0 objrender -s 8x8 edge.ply -o out.ppm
    assert_output --partial 'lines are left out'
}

@test "a sun of one texel gives its due share of ambient light" {
    draw_gray 512 256 'x == 301 && y == 127 ? 255 : 0' | imgconvert --depth float -o sky.pfm
    echo '{"environment": {"image": "sky.pfm", "color": 1e5}, "objects": [{"shape": "plane",
        "material": {"diffuse": 1}}]}' >scene.json
    # Its solid angle is (pi / 256)^2, and light from the horizon counts as its mean over 4 pi.
    objrender -s 1x1 --view 0,90 scene.json -o lit.pfm
    assert_near "$(imgstat lit.pfm | column mean | head -1)" 1.198 0.05
}

@test "a bare cloud is drawn as points in their colours" {
    echo 'v 0.25 0.5 1 1 0 0' | objrender -c <(camera) --samples 1 --point-size 1 -b black >out.ppm
    assert_equal "$(pamcut 2 4 1 1 out.ppm | samples)" '255 0 0'
    assert_equal "$(pamsumm -sum -brief out.ppm)" 255
    grep '^v ' "$MESHES/ref.obj" | objrender -b black | pamsumm -max -brief >brightest
    assert [ "$(<brightest)" -gt 128 ]
}

@test "an empty view is never silent" {
    square 0 1 >square.obj
    run -0 objrender -c <(camera | jq '.t = [0, 0, -5]') square.obj -o out.ppm
    assert_output --partial 'does not see the mesh'
    assert_refuses 3 'edge on' objrender --view 90,0 -s 16x16 square.obj -o blank.ppm
    assert [ ! -e blank.ppm ]
    printf 'v 0 0 0\nv 1 1 0\nv 0 0 1\nf 1 2 3\n' >slanted.obj
    assert_refuses 3 'edge on' objrender --view 0,0 -s 16x16 slanted.obj
    printf 'v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3\n' >line.obj
    assert_refuses 3 'no surface' objrender line.obj
}

triangle() {
    printf 'v %s\n' '0 0 0' '1 0 0' '0 1 0'
}

@test "normals and uvs that are not finite give way to the face's own" {
    { triangle && echo f 1 2 3; } | objrender -s 40x30 >plain.ppm
    {
        triangle
        printf '%s\n' 'vn nan -nan NaN' 'vn -nan(ind) 1.#QNAN -1.#IND00' 'vt inf -inf' 'f 1/1/1 2/1/2 3/1/1'
    } | objrender -s 40x30 >odd.ppm
    assert_near "$(largest_difference plain.ppm odd.ppm)" 0 1
    assert_refuses 1 "1: 'x'" objrender <(echo vn 0 x 0)
}

@test "a texture in an unread format leaves the plain colour, with a warning" {
    ppmmake blue 2 2 | pamtotiff -quiet >skin.tif
    printf 'newmtl a\nKd 1 0 0\nmap_Kd skin.tif\n' >a.mtl
    { triangle && printf 'mtllib a.mtl\nusemtl a\nvt 0 0\nf 1/1 2/1 3/1\n'; } >a.obj
    run -0 objrender -s 9x9 --view 0,0 --unlit a.obj -o a.ppm
    assert_output --partial 'skin.tif is in a format that is not read'
    assert_equal "$(pamcut 2 6 1 1 a.ppm | samples)" '255 0 0'
}

@test "a PLY's float colours may run to 255" {
    {
        printf 'ply\nformat ascii 1.0\nelement vertex 1\n'
        printf 'property float %s\n' x y z red green blue
        printf 'end_header\n0 0 0 200 100 50\n'
    } >point.ply
    assert_equal "$(objrender -s 1x1 --point-size 9 point.ply | samples)" '200 100 50'
}

@test "options that would be ignored, and outputs that would collide, are refused" {
    { triangle && echo f 1 2 3; } >face.obj
    assert_refuses 2 'png cannot hold' objrender --depth float -f png face.obj
    assert_refuses 2 'point clouds' objrender --point-size 3 face.obj
    assert_refuses 2 'with faces' objrender --crease 3 <(triangle)
    assert_refuses 2 'two outputs go to standard output' objrender -s 4x4 --save-camera - face.obj
    assert_refuses 2 'two outputs go to both' objrender -s 4x4 --save-camera both -o both face.obj
    refute [ -e both ]
}

@test "a camera's optional keys may be null, and its distortion padded with zeros" {
    square 0 1 >square.obj
    objrender -c <(camera) square.obj >plain.ppm
    for change in '.dist = null | .name = null | .frame = null' '.dist = []' '.dist = [[range(14) * 0]]'; do
        objrender -c <(camera | jq "$change") square.obj | cmp - plain.ppm
    done
    assert_refuses 1 'must be k1' objrender -c <(camera | jq '.dist = [0,0,0,0,0,1,0,0]') square.obj
}
