#!/usr/bin/env bats
# Runs each program of tests/unit under each instruction set.
load helpers

run_units() {
    for source in "$ROOT"/tests/unit/*.c; do
        LIGHTPIPE_ISA=$1 "$BUILD/unit/$(basename "$source" .c)"
    done
}

@test "unit tests, baseline" {
    run_units base
}

@test "unit tests, AVX2" {
    grep -qw avx2 /proc/cpuinfo || skip 'the processor has no AVX2'
    run_units avx2
}

@test "unit tests, AVX-512" {
    grep -qw avx512bw /proc/cpuinfo || skip 'the processor has no AVX-512'
    run_units avx512
}
