#!/usr/bin/env bats
load helpers
load meshes

# A box from the origin to (1, 2, 3).
brick() {
    objgen box | objxform --translate 1,1,1 --scale 0.5,1,1.5
}

@test "transforms apply in the order given" {
    while IFS='|' read -r options expected; do
        # shellcheck disable=SC2086 # several words
        brick | objxform $options >mesh
        assert_equal "$options: $(bounds <mesh)" "$options: $expected"
        assert [ "$(measure volume <mesh | cut -c 1)" != - ]
    done <<'END'
--translate 1,0,0 --scale 2|2 0 0 4 4 6
--scale 2 --translate 1,0,0|1 0 0 3 4 6
--rotate z,90|-2 0 0 0 1 3
--rotate 90,0,90|0 0 0 3 1 2
--rotate 1,1,1,120|0 0 0 3 1 2
--quaternion 0,0,1,1|-2 0 0 0 1 3
--matrix 0,1,0,5;1,0,0,0;0,0,1,0;0,0,0,1|5 0 0 7 1 3
--mirror z|0 0 -3 1 2 0
--up z|0 0 -2 1 3 0
--up x|-2 0 0 0 1 3
--center|-0.5 -1 -1.5 0.5 1 1.5
--fit --scale 3|-1 -2 -3 1 2 3
END
}

@test "normals follow a stretch and a mirror, and --flip reverses them" {
    objgen sphere -n 16 | objxform --scale -2,1,1 >mesh
    assert_near "$(worst_corner 'nx - x / 4 / sqrt(x^2 / 16 + y^2 + z^2)' <mesh)" 0 1e-5
    assert_near "$(objgen box | objxform --flip | worst_corner 'nx * x + ny * y + nz * z + 1')" 0 0
    assert_equal "$(objgen box | objxform --flip | measure volume)" -8
}

@test "detail survives a journey far from the origin" {
    for format in ply obj stl-text; do
        objgen sphere -n 8 | objxform -t 5e6,0,-7e6 -f $format | objxform -t -5e6,0,7e6 >mesh
        assert_near "$(worst_corner 'x^2 + y^2 + z^2 - 1' <mesh)" 0 1e-5
    done
}

@test "a texture survives a pipe into another folder" {
    cp "$MESHES"/ref-textured.* . && cp -r "$MESHES/textures" . && mkdir elsewhere
    objrender -s 64x48 ref-textured.obj -o expected.ppm
    objxform --scale 2 ref-textured.obj |
        (cd elsewhere && objxform --split 1 | objrender -s 64x48) >got.ppm
    imgcompare --min-psnr 40 expected.ppm got.ppm
    ppmmake red 2 2 | objxform --texture - <(objgen box) | objrender -s 9x9 --unlit >red.ppm
    assert_equal "$(pamcut 4 4 1 1 red.ppm | samples)" '255 0 0'
}

@test "Loop's rules put an octahedron's points where the paper says" {
    objgen sphere -n 4 | objxform --subdivide 1 >mesh
    assert_equal "$(topology <mesh) $(measure triangles <mesh)" '0 2 32'
    # Old points go to 1 - 4 * 31/256 along an axis, and new ones to 3/8 along two.
    assert_near "$(worst_corner '(x^2 + y^2 + z^2 - (33/64)^2) * (x^2 + y^2 + z^2 - 9/32)' <mesh)" 0 1e-9
    assert_equal "$(objgen box | objxform --subdivide 2 --crease 45 | measure volume)" 8
    assert_equal "$(objgen plane | objxform --subdivide 2 | measure area)" 4
    assert_near "$(objgen plane | objxform --split 2 | worst_corner '2 * u - 1 - x')" 0 0
    assert_refuses 2 limit objxform --subdivide 14 mesh
}

@test "--weld joins near points, and --orient mends the winding" {
    objgen torus -n 8 -f obj | objconvert --drop normals,uvs -f obj | awk '
        $1 == "v" { x[++n] = $2; rest[n] = $3 " " $4 }
        $1 == "f" { for (i = 2; i < 5; i++) printf "v %.7f %s\n", x[$i] + NR % 7 * 1e-5, rest[$i]
                    print NR % 3 ? "f -1 -2 -3" : "f -3 -2 -1" }' >soup.obj
    objxform --weld 1e-3 --orient soup.obj >mesh
    assert_equal "$(topology <mesh)" '0 0'
    assert_near "$(measure volume <mesh)" "$(objgen torus -n 8 | measure volume)" 1e-3
    assert_refuses 3 'leaves no face' objxform --weld 9 soup.obj
}

@test "each kind of normal" {
    objgen box | objxform --normals none -f obj >box.obj
    refute grep -q '^vn' box.obj
    assert_near "$(objxform --normals smooth box.obj | worst_corner 'nx - x / sqrt(3)')" 0 1e-6
    for kind in flat crease; do
        assert_near "$(objxform --normals $kind box.obj | worst_corner 'nx * x + ny * y + nz * z - 1')" 0 1e-6
    done
}

@test "projected coordinates follow their formulas, and no face spans the seam" {
    objgen sphere -n 12 | objxform --rotate y,20 >ball
    objgen cylinder -n 12 | objxform --uv none --uv cylindrical >mesh
    assert_near "$(worst_corner '2 * v - 1 - y' <mesh)" 0 1e-6
    assert_near "$(worst_corner 'x + sin(u * 6.2831853) * (x^2 + z^2)' <mesh)" 0 1e-5
    assert_near "$(objxform --uv spherical ball | worst_corner 'y + cos(v * 3.14159265)')" 0 1e-5
    assert_near "$(objxform --uv spherical ball | worst_corner 'i == 2 ? 0 * (first = u) : u - first')" 0.25 0.25
    assert_near "$(brick | objxform --uv planar | worst_corner '(u - 1 + z / 3)^2 + (v - y / 2)^2')" 0 1e-10
    assert_near "$(objgen box | objxform --uv box --flip-v --uv-matrix 2,4 |
        worst_corner 'nz > 0.5 ? (u - 1 - x)^2 + (v - 2 + 2 * y)^2 : 0')" 0 0
}

@test "an atlas gives each face a place of its own" {
    objgen torus -n 16 | objxform --uv atlas -f obj >mesh
    assert_near "$(worst_corner '(u - 0.5)^2 > 0.25 || (v - 0.5)^2 > 0.25' <mesh)" 0 0
    # shellcheck disable=SC2016 # awk's own
    run -0 awk -F '[ /]' '
        $1 == "vt" { U[++n] = $2; V[n] = $3 }
        $1 == "f" { a[++m] = $3; b[m] = $6; c[m] = $9 }
        function left(p, q) { return (U[q] - U[p]) * (y - V[p]) > (V[q] - V[p]) * (x - U[p]) }
        END {
            for (i = 1; i <= m; i++) {
                x = (U[a[i]] + U[b[i]] + U[c[i]]) / 3; y = (V[a[i]] + V[b[i]] + V[c[i]]) / 3
                for (j = 1; j <= m; j++) covers += left(a[j], b[j]) && left(b[j], c[j]) && left(c[j], a[j])
            }
            print covers, m
        }' mesh
    assert_output '256 256'
}

@test "--color is sRGB, for faces and for points" {
    objgen box | objxform --color '#4080c0' | objrender -s 9x9 --unlit >got.ppm
    assert_equal "$(pamcut 4 4 1 1 got.ppm | samples)" '64 128 192'
    run -0 objxform --color '#4080c0' -f ply-text <(echo 'v 1 2 3')
    assert_line '1 2 3 64 128 192'
}

@test "bad steps are refused before any input is read" {
    assert_refuses 2 'takes AXIS,DEGREES' objxform --rotate 90 absent
    assert_refuses 2 'other than 0' objxform --scale 0 absent
    assert_refuses 2 '0,0,0,1' objxform --matrix '1 0 0 0 0 1 0 0 0 0 1 0 1 2 3 1' absent
    assert_refuses 2 'applies only' objxform --crease 30 --normals flat absent
    assert_refuses 1 'needs faces' objxform --split 1 <(echo 'v 1 2 3')
    assert_refuses 1 'first with --uv' objxform --flip-v "$MESHES/ref.obj"
}
