#!/usr/bin/env bats
load helpers
load meshes

# square MATERIAL X Y Z  UX UY UZ  VX VY VZ: from a corner along two edges, facing their cross product.
square() {
    echo "usemtl $1"
    awk -v numbers="${*:2}" 'BEGIN { split(numbers, n, " ")
        for (k = 0; k < 4; k++) {
            printf "v"
            for (i = 1; i <= 3; i++) printf " %g", n[i] + (k % 3 > 0) * n[i + 3] + (k > 1) * n[i + 6]
            print ""
        }
        print "f -4 -3 -2 -1" }'
}

materials() {
    printf 'newmtl %s\nKd %s\nKe %s\n' lamp 0 1 black 0 0 grey 0.5 0 white 0.7 0 red '0.6 0.1 0.1' 0 \
        glow 0.5 1 bright 0.5 12 >m.mtl
    echo 'mtllib m.mtl'
}

# worst_vertex CONDITION EXPRESSION: its largest size over a lit mesh, in awk, of x y z, the normal's
# ny and the red irradiance e. mean_vertex is its mean.
over_vertices() {
    objconvert -f ply-text | awk 'NF == 15 { x = $1; y = $2; z = $3; ny = $5; e = $13
            if (!('"$2"')) next
            value = '"$3"'; sum += value; count++
            if (value^2 > worst^2) worst = value }
        END { print count ? '"$1"' : "none" }'
}

worst_vertex() {
    over_vertices 'worst + 0' "$@"
}

mean_vertex() {
    over_vertices 'sum / count' "$@"
}

factor() {
    awk -F '\t' -v from="$1" -v to="$2" '$2 == from && $3 == to { print $5 }' factors
}

@test "form factors match the closed forms, with and without a screen between" {
    { materials && square grey 0 0 0 0 0 1 1 0 0 && square lamp 0 1 0 1 0 0 0 0 1 &&
        square red 0 0 0 0 1 0 0 0 1; } >squares.obj
    radiosity -f tsv --rays 64 squares.obj >factors
    assert_near "$(factor grey lamp)" 0.199825 0.002
    assert_near "$(factor grey red)" 0.200044 0.002
    square black -9 0.5 0.5 20 0 0 0 0 9 >>squares.obj # hides just half, by symmetry
    radiosity -f tsv --rays 64 squares.obj >factors
    assert_near "$(factor grey lamp)" 0.099912 0.002
}

@test "irradiance under a square lamp is that of the closed form" {
    { materials && square black -1 0 -1 0 0 2 2 0 0 && square lamp 0 1 0 1 0 0 0 0 1; } >scene.obj
    radiosity --rays 16 scene.obj >lit
    corner() { # for a lamp from overhead to (a, b)
        echo "(($1) / sqrt(1 + ($1)^2) * atan2($2, sqrt(1 + ($1)^2)) + ($2) / sqrt(1 + ($2)^2) * atan2($1, sqrt(1 + ($2)^2))) / 2"
    }
    exact="$(corner 1-x 1-z) - $(corner 0-x 1-z) - $(corner 1-x 0-z) + $(corner 0-x 0-z)"
    assert_near "$(worst_vertex 'y == 0' "e / ($exact) - 1" <lit)" 0 0.005
}

@test "a furnace sums its geometric series, bounce by bounce" {
    { materials && echo 'usemtl glow' && objgen box | objxform --flip --normals none -f obj; } >furnace.obj
    options=(--patch-size 0.6 --rays 128)
    assert_near "$(radiosity "${options[@]}" --bounces 1 furnace.obj | worst_vertex 1 'e / 3.14159 - 1')" 0 0.002
    assert_near "$(radiosity "${options[@]}" --bounces 3 furnace.obj | mean_vertex 1 'e / 3.14159')" 1.75 0.005
    radiosity "${options[@]}" furnace.obj >lit
    assert_near "$(worst_vertex 1 'e / 3.14159 - 2' <lit)" 0 0.03
    assert_near "$(objrender -s 9x9 -f pfm lit | imgcrop --region 1x1+4+4 | imgstat | column mean)" 2 0.02
    sed -i 's/Kd 0.5/Kd 1/' m.mtl
    assert_refuses 3 'never dies away' radiosity --patch-size 9 --rays 16 furnace.obj
}

@test "a white ball vanishes under a white sky, which also lights a bare model" {
    echo '{"environment": [1,1,1], "materials": {"m": {"diffuse": [1,1,1]}}, "objects": [
        {"shape": "plane", "material": "m"}, {"mesh": "ball", "material": "m", "translate": [0,1,0]}]}' >scene.json
    objgen icosphere -n 10 >ball
    assert_near "$(radiosity --patch-size 1 --rays 64 scene.json | mean_vertex 'y < 1 && x^2 + z^2 < 4 && ny^2 < 0.9' 'e / 3.14159')" 1 0.02
    assert_near "$(objgen box | radiosity --patch-size 1 --rays 16 | worst_vertex 1 'e - 3.14159')" 0 1e-4
}

# A tile at height 1 over a floor, under a point light at height 2. The argument is the tile's material.
lamp_scene() {
    cat <<END
{"lights": [{"type": "point", "position": [0,2,0], "intensity": 4}],
 "materials": {"black": {"diffuse": [0,0,0]}, "tile": $1},
 "objects": [{"mesh": "plane", "scale": 2, "material": "black"},
             {"mesh": "plane", "scale": 0.37, "translate": [0,1,0], "material": "tile"}]}
END
    objgen plane -o plane
}

@test "elements crowd along a shadow's edge, and leave no cracks" {
    lamp_scene '{"diffuse": [0,0,0]}' >scene.json
    radiosity --rays 16 --patch-size 1 --min-size 0.02 scene.json >lit
    assert_near "$(worst_vertex 'y == 0 && (x^2 > 0.62 || z^2 > 0.62)' 'e / (8 / (4 + x^2 + z^2)^1.5) - 1' <lit)" 0 0.01
    assert_near "$(worst_vertex 'y == 0 && x^2 < 0.48 && z^2 < 0.48' e <lit)" 0 0
    # The edge is at 0.74, and light falls to half there by the same ramp all along it.
    assert_near "$(worst_vertex 'y == 0 && (x - 0.74)^2 < 0.012^2 && z^2 < 0.4' \
        'e / (8 / (4 + x^2 + z^2)^1.5) - 0.5 - (x - 0.74) / 0.05' <lit)" 0 0.15
    assert_near "$(mean_vertex 'y == 0' '((x^2 > z^2 ? x : z)^2 - 0.55)^2 < 0.02' <lit)" 0.8 0.2
    assert_equal "$(topology <lit | cut -d ' ' -f 2)" 2 # two sheets, with no hole in either
}

@test "light passes a veil, and with --specular is sent on by a mirror" {
    lamp_scene '{"diffuse": [0,0,0], "opacity": 0.25}' >scene.json
    assert_near "$(radiosity --rays 16 --patch-size 1 --min-size 0.1 scene.json |
        worst_vertex 'y == 0 && x^2 < 0.25 && z^2 < 0.25' 'e / (8 / (4 + x^2 + z^2)^1.5) - 0.75')" 0 0.02
    assert_near "$(jq '.objects[1].casts_shadows = false' scene.json | radiosity --rays 16 --patch-size 1 --min-size 0.1 |
        worst_vertex 'y == 0 && x^2 < 0.25 && z^2 < 0.25' 'e / (8 / (4 + x^2 + z^2)^1.5) - 1')" 0 0.02
    lamp_scene '{"diffuse": [0,0,0], "reflect": [0.5,0.5,0.5]}' |
        jq '.objects[1] += {scale: 2, translate: [0,3,0]}' >scene.json
    options=(--rays 64 --patch-size 0.8 --min-size 0.4)
    image='(e - 8 / (4 + x^2 + z^2)^1.5) / (16 / (16 + x^2 + z^2)^1.5)' # of the lamp, at height 4
    assert_near "$(radiosity "${options[@]}" scene.json | mean_vertex 'y == 0 && x^2 + z^2 < 2' "$image")" 0 0.02
    assert_near "$(radiosity "${options[@]}" --specular scene.json | mean_vertex 'y == 0 && x^2 + z^2 < 2' "$image")" 0.5 0.02
}

@test "a pane of glass tints light once, as it does for the ray tracer" {
    lamp_scene '{"transmit": 0.25, "ior": 1}' | jq '.objects[1] |=
        {material, shape: "box", size: [4, 0.02, 4], translate: [0, 1, 0]}' >scene.json
    assert_near "$(radiosity --rays 32 --patch-size 0.8 --min-size 0.4 --bounces 1 --specular scene.json |
        mean_vertex 'y == 0 && x^2 + z^2 < 2' 'e / (8 / (4 + x^2 + z^2)^1.5)')" 0.25 0.03
}

@test "the sun in an environment map lights a floor as it should" {
    draw_gray 64 32 'y < 2 ? 255 : 1' | imgconvert --depth float -o sky.pfm
    objgen plane -o plane
    echo '{"environment": "sky.pfm", "objects": [{"mesh": "plane"}]}' >scene.json
    # pi * (sin^2(pi / 16) * 254 + 1) / 255, and a little from interpolating the map.
    assert_near "$(radiosity --rays 16 --patch-size 2 scene.json | worst_vertex 'ny > 0' e)" 0.133 0.004
}

# assert_agrees A B: within 3% of A's mean, on average over blocks, with the lamp clipped.
assert_agrees() {
    for file in "$1" "$2"; do
        imgcalc 'min(a, 1)' "$file" | imgresize --scale 0.125 --filter area -o "small-$file"
    done
    assert_near "$(imgcalc 'abs(a - b)' "small-$1" "small-$2" | imgstat | column mean)" 0 \
        "$(imgstat "small-$1" | column mean | awk '{ print 0.03 * $1 }')"
}

@test "the lit mesh, the light map, two passes and path tracing agree in a box like Cornell's" {
    {
        materials
        square white -1 0 -1 0 0 2 2 0 0 && square white -1 2 -1 2 0 0 0 0 2
        square white -1 0 -1 2 0 0 0 2 0 && square red -1 0 -1 0 2 0 0 0 2
        square grey 1 0 -1 0 2 0 0 0 2 # wound the wrong way
        square bright -0.3 1.98 -0.3 0.6 0 0 0 0 0.6 && square white -0.2 0.6 -0.5 0 0 0.8 0.8 0 0
    } >box.obj
    campath --eye 0,1,3.4 --target 0,1,0 --fov 42 -s 48x48 >camera
    options=(--rays 96 --patch-size 0.25 --min-size 0.04)
    radiosity "${options[@]}" box.obj -o lit.ply
    radiosity "${options[@]}" --light-map light.hdr --map-size 200 box.obj -o mapped.obj
    raytrace -c camera --samples 64 --bounces 20 --filter box box.obj -o path.pfm
    raytrace -c camera --samples 16 --filter box --radiosity lit.ply box.obj -o two-pass.pfm
    objrender -c camera --samples 16 lit.ply -o lit.pfm
    objrender -c camera --samples 16 mapped.obj -o mapped.pfm
    for result in lit mapped two-pass; do
        assert_agrees path.pfm $result.pfm
    done
}

@test "a light map keeps textures sharp, in any picture format" {
    noise_picture 8 8 >noise.ppm
    objgen plane | objxform --texture noise.ppm >tile.obj
    echo '{"lights": [{"type": "directional", "direction": [0,-1,0], "intensity": 6.2831853}],
        "objects": [{"mesh": "tile.obj"}]}' >scene.json
    objrender -s 32x32 --unlit -b black tile.obj -f pfm | imgcalc '2 * a' - -o expected.pfm
    for map in light.pfm light.png; do
        radiosity --rays 16 --patch-size 2 -l $map --map-size 16 scene.json |
            objrender -s 32x32 -b black -f pfm | imgcompare --min-psnr 40 expected.pfm -
    done
}

@test "what has no answer or would be ignored is refused" {
    objgen plane -o plane
    echo '{"lights": [{"type": "point", "position": [5,0,0], "intensity": 1}], "objects": [{"mesh": "plane"}]}' >edge.json
    assert_refuses 3 'no light reaches' radiosity --rays 16 --patch-size 2 edge.json
    assert_refuses 3 'no surface' radiosity <(echo 'v 0 0 0')
    assert_refuses 2 'only to OBJ' radiosity -l a.hdr -o a.ply plane
    assert_refuses 2 'name of a picture' radiosity -l - plane
    assert_refuses 2 'only with --light-map' radiosity --map-size 64 plane
    assert_refuses 2 'raise --patch-size' radiosity --patch-size 1e-4 plane
    assert_refuses 1 'no irradiance' raytrace --radiosity plane plane
}
