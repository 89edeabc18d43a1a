#!/usr/bin/env bats
load helpers
load meshes

@test "solids are watertight, with the areas and volumes of geometry" {
    while read -r shape euler area volume; do
        objgen "$shape" -n 100 >mesh
        assert_equal "$(topology <mesh)" "0 $euler"
        assert_near "$(measure area <mesh)" "$area" 0.03
        assert_near "$(measure volume <mesh)" "$volume" 0.01
    done <<'END'
sphere 2 12.5664 4.1888
icosphere 2 12.5664 4.1888
cylinder 2 18.8496 6.2832
cone 2 10.1664 2.0944
torus 0 9.8696 1.2337
END
    assert_equal "$(objgen box -n 3 | topology)" '0 2'
    assert_equal "$(objgen cube | measure volume)" 8
    assert_equal "$(objgen icosphere -n 5 | measure triangles)" 20
    assert_equal "$(objgen plane -n 4 | bounds)" '-1 0 -1 1 0 1'
    assert_near "$(objgen disk -n 4 | measure area)" 2 1e-6
}

@test "normals and texture coordinates are those of the shape" {
    for shape in sphere icosphere; do
        assert_near "$(objgen $shape -n 16 | worst_corner '(nx-x)^2 + (ny-y)^2 + (nz-z)^2')" 0 1e-10
        assert_near "$(objgen $shape -n 16 | worst_corner 'y + cos(v * 3.14159265)')" 0 1e-5
        assert_near "$(objgen $shape -n 16 |
            worst_corner 'x + sin(u * 6.2831853) * sin(v * 3.14159265)')" 0 1e-5
    done
    assert_near "$(objgen torus -n 12 --tube 0.5 |
        worst_corner '(x - nx / 2)^2 + (z - nz / 2)^2 - 1 + (y - ny / 2)^2')" 0 1e-5
    assert_near "$(objgen plane | worst_corner '(2*u-1-x)^2 + (2*v-1+z)^2 + (ny-1)^2')" 0 0
}

@test "a height field has a vertex on each pixel, and holes where pixels are unknown" {
    draw_gray 5 3 '51 * x + 17 * y' | objgen heightfield --height 3 >mesh
    assert_equal "$(bounds <mesh)" '-1 0 -0.5 1 2.8 0.5'
    assert_near "$(worst_corner 'y - 1.2 * (x + 1) - 0.4 * (z + 0.5)' <mesh)" 0 1e-5
    assert_near "$(objxform --normals flat mesh | worst_corner 'ny - 1 / sqrt(2.6)')" 0 1e-5
    float_image 3 3 0 0 0 0 inf 0 0 0 0 | objgen heightfield >mesh
    assert_equal "$(measure area <mesh) $(measure vertices <mesh)" '2 8'
    assert_refuses 1 'at least 2x2' objgen heightfield <(pgmmake 0.5 1 9)
}

@test "a parametric surface closes where its borders meet" {
    objgen parametric -u '0,2*pi' -v '-pi/2,pi/2' 'cos(v)*sin(u), sin(v), cos(v)*cos(u)' >mesh
    assert_equal "$(topology <mesh)" '0 2'
    assert_near "$(measure volume <mesh)" 4.1888 0.02
    assert_equal "$(objgen parametric -n 4 -u -1,1 'u, v, sqrt(u)' | bounds)" '0 0 0 1 1 1'
    assert_refuses 2 'three numbers' objgen parametric 'u, v'
    assert_refuses 2 "'t' is unknown" objgen parametric 'u, v, t'
    assert_refuses 3 'no surface' objgen parametric 'u, u, u'
}

@test "Bezier patches in both layouts lie on their polynomial" {
    awk 'BEGIN { for (i = 0; i < 16; i++) print i % 4 / 3, int(i / 4) / 3, i % 4 == 3 }' >points
    { printf '1\n3 3\n' && cat points; } >listed
    { echo 1 && seq -s , 16 && echo 16 && tr ' ' , <points; } >indexed
    objgen bezier listed >mesh
    objgen bezier <indexed | cmp - mesh
    assert_near "$(worst_corner 'z - x^3' <mesh)" 0 1e-5
    assert_near "$(worst_corner 'nx + 3 * x^2 * nz + (nz <= 0)' <mesh)" 0 1e-4
    sed -i 's/,16$/,17/' indexed
    assert_refuses 1 'indexed:2: an index' objgen bezier indexed
    assert_refuses 1 'truncated' objgen bezier <(head -n 15 listed)
}

@test "an implicit surface lies on its formula, however that is put" {
    for formula in 'x^2 + y^2 + z^2 - 1' 'x^2 + y^2 = 1 - z^2' 'r = x^2 + y^2 + z^2; r < 1'; do
        objgen implicit -n 41 "$formula" >mesh
        assert_equal "$(topology <mesh)" '0 2'
        assert_near "$(worst_corner 'sqrt(x^2 + y^2 + z^2) - 1' <mesh)" 0 2e-4
        assert_near "$(measure volume <mesh)" 4.1888 0.03
    done
    assert_equal "$(objgen implicit -n 40 '(hypot(x, z) - 1)^2 + y^2 - 0.1' | topology)" '0 0'
    assert_refuses 3 'does not change sign' objgen implicit -n 8 'x^2 + 1'
}

@test "an implicit surface is watertight in noise, at zeros, at unknowns and at the bounds" {
    for formula in 'sin(999*x*y + 777*z*z + 55*y)' 'floor(2 * sin(99*x*y + 77*z))' 'sqrt(x) - y'; do
        run -0 topology < <(objgen implicit -n 36 --bounds 0,-1,-2,4,0.5,-1.2 "$formula")
        assert_output --regexp '^0 '
    done
    assert_near "$(objgen implicit -n 8 --bounds 1 'y - 0.3' | measure volume)" 5.2 0.01
    assert_near "$(objgen implicit -n 8 --bounds 1 --open 'y - 0.3' | measure area)" 4 1e-5
}

@test "what would be ignored is refused" {
    assert_refuses 2 "did you mean 'sphere'" objgen spere
    assert_refuses 2 'only to a torus' objgen sphere --tube 0.1
    assert_refuses 2 "takes no '2'" objgen sphere 2
    assert_refuses 2 'needs a formula' objgen implicit
    assert_refuses 2 'not glb' objgen box -o box.glb
    assert_refuses 1 'limit' objgen box -n 16000
}
