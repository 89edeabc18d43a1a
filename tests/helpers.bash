# Loaded by every bats file. Each test runs in its own empty folder with the tools on PATH.
bats_require_minimum_version 1.5.0
bats_load_library bats-support
bats_load_library bats-assert

ROOT=$(cd "$BATS_TEST_DIRNAME/.." && pwd)
export BUILD=${BUILD:-$ROOT/build}
export IMAGES=$ROOT/tests/inputs/images/ok MESHES=$ROOT/tests/inputs/meshes/ok
export PATH=$BUILD/bin:$PATH LC_ALL=C
export ASAN_OPTIONS=exitcode=99:allocator_may_return_null=1 UBSAN_OPTIONS=exitcode=99
unset LIGHTPIPE_THREADS LIGHTPIPE_ISA

# A file with a setup of its own calls this first.
enter_test() {
    set -o pipefail
    # Bats' tracing inside functions takes longer than the tools, so a failure names only the test's
    # own line. Its error handlers must still be able to end the tracing.
    set +o functrace
    declare -ft bats_error_trap bats_check_status_from_trap bats_teardown_trap || true
    cd "$BATS_TEST_TMPDIR" || return
}

setup() {
    enter_test
}

tool_names() {
    basename -s .c "$ROOT"/tools/*.c
}

# Sanitizers and emulators reserve terabytes of address space and add memory of their own.
is_sanitized() {
    grep -qE '__asan_init|qemu-' "$BUILD/bin/imgconvert"
}

# column NAME: that column of the TSV on standard input, without its header.
column() {
    awk -F '\t' -v name="$1" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) at = i; if (!at) exit 1; next }
        { print $at }'
}

# assert_near ACTUAL EXPECTED TOLERANCE
assert_near() {
    [[ $1 =~ ^-?[0-9][0-9.e+-]*$ ]] || fail "'$1' is not a number; expected $2"
    awk -v a="$1" -v b="$2" -v t="$3" 'BEGIN { exit !(a - b <= t && b - a <= t) }' ||
        fail "$1 is not within $3 of $2"
}

# assert_all_near "ACTUAL..." "EXPECTED..." TOLERANCE
assert_all_near() {
    local actual expected i
    read -r -a actual <<<"$1"
    read -r -a expected <<<"$2"
    assert_equal "${#actual[@]}" "${#expected[@]}"
    for i in "${!expected[@]}"; do
        assert_near "${actual[i]}" "${expected[i]}" "$3"
    done
}

# assert_refuses STATUS PATTERN COMMAND...: one line on standard error, which matches.
assert_refuses() {
    local wanted=$1 pattern=$2 got=0
    shift 2
    "$@" >/dev/null 2>.message || got=$?
    [[ $got == "$wanted" && $(wc -l <.message) == 1 && $(<.message) =~ $pattern ]] ||
        fail "$*: expected status $wanted and /$pattern/, got $got and: $(<.message)"
}

# The samples of a Netpbm image on standard input, on one line, as Netpbm reads them.
samples() {
    pamtable | tr '|' ' ' | xargs
}

# The largest difference of two Netpbm images in stored units, as Netpbm sees it.
largest_difference() {
    pamarith -difference "$1" "$2" | pamsumm -max -brief
}

# The size, depth and maxval of a Netpbm image on standard input: "W H D M".
shape() {
    pamfile -allimages -machine | awk '{ print $4, $5, $6, $7 }'
}

# draw_gray WIDTH HEIGHT EXPRESSION: a PGM from an awk expression in x and y, from 0 to 255.
draw_gray() {
    awk "BEGIN { print \"P2\", $1, $2, 255
        for (y = 0; y < $2; y++) for (x = 0; x < $1; x++) print int(($3) + 0.5) }" | pamtopnm
}

# noise_picture WIDTH HEIGHT: random RGB, the same every time.
noise_picture() {
    rgb3toppm <(pgmnoise -randomseed 1 "$1" "$2") <(pgmnoise -randomseed 2 "$1" "$2") \
        <(pgmnoise -randomseed 3 "$1" "$2")
}

# float_image WIDTH HEIGHT VALUE...: a grey PFM from rows given top first. "inf" is unknown.
float_image() {
    perl -e '($w, $h, @v) = @ARGV; print "Pf\n$w $h\n-1.0\n";
        print pack "f<*", @v[$_ * $w .. ($_ + 1) * $w - 1] for reverse 0 .. $h - 1' -- "$@"
}

# draw_float WIDTH HEIGHT EXPRESSION: a grey PFM from an awk expression in x and y.
draw_float() {
    # shellcheck disable=SC2046
    float_image "$1" "$2" $(awk "BEGIN { OFMT = \"%.9g\"
        for (y = 0; y < $2; y++) for (x = 0; x < $1; x++) print ($3) }")
}

# flow_image WIDTH HEIGHT U V U V...: a .flo file.
flow_image() {
    perl -e 'print pack "a4 l<2 f<*", "PIEH", @ARGV' -- "$@"
}

# floats COUNT: the last COUNT floats on standard input, to 5 digits, on one line.
floats() {
    tail -c $((4 * $1)) | perl -0777 -ne 'print join " ", map { sprintf "%.5g", $_ } unpack "f<*"'
}
