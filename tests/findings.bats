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

@test "a vertex that no face uses stays finite" {
    printf 'v 0 0 0\nv 1 0 0\nv 0 1 0\nv 1e99 0 0\nf 1 2 3\n' >in.obj
    assert_equal "$(objconvert -f obj in.obj | objstat | column area)" 0.5
}
