#!/usr/bin/env bats
# The shape of the project: pages, tests and layers.
load helpers
load manual

# A folder includes only from itself and those on earlier lines, or earlier on its own.
LAYERS='base
        math
        geometry image color
        io stream
        filter solve draw
        net feature flow segment learn recon
        scene raster trace gl
        cli'

@test "every tool has a manual page, a bats file and a benchmark" {
    for tool in $(tool_names); do
        assert [ -f "$ROOT/man/$tool.1" ]
        assert [ -f "$ROOT/tests/$tool.bats" ]
        assert grep -qw "$tool" "$ROOT"/tests/bench/*_cases.py
    done
}

@test "no include points up the layers" {
    cd "$ROOT/lib"
    run awk -F '["/]' -v layers="$LAYERS" '
        BEGIN { count = split(layers, names, " "); for (i = 1; i <= count; i++) rank[names[i]] = i }
        /^#include "/ {
            split(FILENAME, path, "/")
            if (!rank[path[2]] || !rank[$2] || rank[$2] > rank[path[2]]) print FILENAME ": " $0
        }' ./*/*.[ch]
    assert_success
    assert_output ''
}

# The linker takes the first of two such definitions in an archive, and says nothing.
@test "no two files in libcore define one name" {
    nm --defined-only --extern-only "$BUILD/libcore.a" | awk 'NF == 3 { print $3 }' | sort >names
    assert [ -s names ]
    assert_equal "$(uniq -d names | grep -v '^__')" ''
}

@test "manual pages are valid, and their options are current (make man)" {
    is_sanitized && skip 'nothing here depends on the build'
    mandoc -T lint -W warning "$ROOT"/man/*
    for tool in $(tool_names); do
        "$ROOT/scripts/refresh-man" "$BUILD/bin/$tool" "$ROOT/man/$tool.1" |
            diff "$ROOT/man/$tool.1" -
    done
}

# The files that examples may name without making them.
make_example_files() {
    cp "$ROOT"/docs/scenes/gears.mtl .
    cp "$ROOT"/docs/scenes/gears.obj model.obj
    objrender --size 320x240 model.obj -o photo.jpg
    for turn in 30 32 34; do
        objrender --size 160x120 --view $turn,20 model.obj
    done >video.ppm
}

# Under sanitizers these examples take seconds each, and their tools' own tests cover the code.
SLOW_PAGES='/(glrender|imgsfm|imgsfs|imgsirfs|radiosity|raytrace)\.1$'

@test "the examples in the manual and in --help run" {
    make_example_files
    for page in "$ROOT"/man/*; do
        [[ $page =~ $SLOW_PAGES ]] && is_sanitized && continue
        sed -n '/^\.SH EXAMPLES/,$p' "$page" | sed -n '/^\.EX/,/^\.EE/{/^\.E[XE]/!p}' |
            unescape_roff >examples
        [[ $page != *.1 ]] || assert [ -s examples ]
        [[ $page != *.1 ]] || "$(basename "$page" .1)" --help | sed -n '/^Example:/{n;p}' >>examples
        bash -e -o pipefail examples >/dev/null || fail "an example in $page fails"
    done
}
