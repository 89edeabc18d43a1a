#!/usr/bin/env bats
load helpers

@test "a tetrahedron's closed forms, with the sign of its winding" {
    printf 'v %s\n' '0 0 0' '2 0 0' '0 2 0' '0 0 2' >points.obj
    printf 'f %s\n' '1 3 2' '1 2 4' '1 4 3' '2 3 4' | cat points.obj - | objstat >table
    assert_equal "$(tail -1 table | cut -f 2,3,6-11 | xargs)" '4 4 0 0 0 2 2 2'
    assert_near "$(column area <table)" 9.464102 1e-5 # 6 + 2 sqrt(3)
    assert_near "$(column volume <table)" 1.333333 1e-5
    printf 'f %s\n' '1 2 3' '1 4 2' '1 3 4' '2 4 3' | cat points.obj - | objstat >table
    assert_near "$(column volume <table)" -1.333333 1e-5
}

@test "a comb and a face bridged to its hole have their true areas" {
    face() { printf 'v %s 0\n' "$@" && echo "f $(seq -s ' ' $#)"; }
    assert_equal "$(face '0 0' '5 0' '5 3' '4 3' '4 1' '3 1' '3 3' '2 3' '2 1' '1 1' '1 3' '0 3' |
        objstat | column area)" 11
    assert_equal "$(face '0 0' '3 0' '3 3' '0 3' '0 0' '1 1' '1 2' '2 2' '2 1' '1 1' |
        objstat | column area)" 8
}

@test "faces may come before their vertices" {
    assert_equal "$(printf 'f 1 2 3\nv 0 0 0\nv 2 0 0\nv 0 1 0\n' | objstat | column area)" 1
}

@test "STL corners are welded" {
    assert_equal "$(objstat "$MESHES"/{binary,ascii}.stl | column vertices | xargs)" '12 12'
}

@test "a far mesh keeps the digits of its bounds" {
    assert_equal "$(objstat "$MESHES/far-from-origin.obj" -f json | jq '.max_y - .min_y')" 2.375
}

@test "points alone are a cloud" {
    assert_equal "$(printf 'v 1 2 3\nv 4 5 6\n' | objstat | tail -1 | cut -f 2-11 | xargs)" \
        '2 0 0 0 1 2 3 4 5 6'
}

@test "materials and textures are counted" {
    assert_equal "$(objstat "$MESHES"/ref{,-red,-textured}.obj | cut -f 12,13 | xargs)" \
        'materials textures 0 0 1 0 1 1'
}

@test "a library that is named again is read once" {
    printf 'newmtl a\nKd 1 0 0\n' >a.mtl
    printf 'mtllib a.mtl\nv 0 0 0\nmtllib A.MTL\n' >twice.obj
    assert_equal "$(objstat twice.obj | column materials)" 1
}
