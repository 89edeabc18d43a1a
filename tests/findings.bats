#!/usr/bin/env bats
# What `make fuzz` has found, through the tools.
load helpers

# peak_megabytes COMMAND...
peak_megabytes() {
    command time -f %M -o peak "$@" >/dev/null 2>&1 || true
    echo $(($(tail -n 1 peak) / 1024))
}

@test "a PNG chunk takes no memory for a length that it only claims" {
    for chunk in tEXt zTXt iTXt sPLT eXIf pCAL sCAL acTL; do
        { pgmmake 0 1 1 | imgconvert -f png | head -c 33 && printf '\x30\0\0\0%s' $chunk; } >in.png
        assert_refuses 1 truncated imgconvert in.png
    done
    { head -c 37 in.png && echo tEXt; } >text.png
    assert [ "$(peak_megabytes imgconvert text.png)" -lt 100 ]
    assert [ "$(peak_megabytes imgconvert <(cat text.png))" -lt 100 ]
}

@test "a mesh's numbers stay finite, so that it can be read again" {
    printf '%s\n' '#mtl newmtl m' '#mtl map_Kd -s 1e99 1 in.pgm' 'usemtl m' 'v 0 0 0 1e99 0 0' \
        'v 1 0 0' 'v 0 1 0' 'v 1e99 0 0' 'vt 1e99 0' 'vn 1e99 0 0' 'f 1/1/1 2/1/1 3/1/1' >in.obj
    pgmmake 1 1 1 >in.pgm
    objconvert -f obj in.obj >out.obj
    run ! grep -w inf out.obj
    assert_equal "$(objconvert -f obj in.obj | objstat | column area)" 0.5
}

@test "cameras and points that would be infinite are refused" {
    campath --orbit 1 >lens
    echo 0 1.7e308 1.7e308 1.7e308 0.3 0.3 0.3 0.85 >pose
    assert_refuses 1 'pose:1: .*too large' camconvert --camera lens pose
    camconvert --to colmap lens -o model
    echo 1 1e300 0 5 9 9 9 0.5 >model/points3D.txt
    assert_refuses 1 'points3D.txt:1: .*limit' camconvert model --points points.ply
}

@test "a table with no columns holds no spectrum" {
    assert_refuses 1 'needs a column' imgcolor --spectrum <(echo '[]')
}

@test "a progressive JPEG is not believed beyond its bytes" {
    pgmmake 0.5 2000 2000 | pnmtojpeg -progressive -optimize >plain.jpg
    assert_equal "$(imgstat plain.jpg | column width)" 2000
    perl -0777 -pe 's/(\xFF\xC2..\x08)..../$1\x40\x00\x40\x00/s' plain.jpg >claims.jpg
    assert_refuses 1 'too short for a JPEG of 16384x16384' imgstat claims.jpg
}
