#!/bin/bash
# run.bash TARGET SECONDS: seeds a target and runs it for that much processor time, or until a
# finding. The corpus, the log and any finding stay in $FUZZ_WORK/TARGET; giving the finding's path
# to $BUILD/fuzz/TARGET replays it.
set -euo pipefail
HERE=$(cd "$(dirname "$0")" && pwd)
ROOT=$HERE/../.. INPUTS=$HERE/../inputs
target=$1 seconds=$2 work=${FUZZ_WORK:-$BUILD/fuzz/work}/$1
PATH=$BUILD/bin:$PATH
# shellcheck source=tests/fuzz/seeds.bash
source "$HERE/seeds.bash"

# The words of a parser are the short strings in its source.
dictionary() {
    strings "$BUILD/fuzz/$target" | grep -o 'lib/[a-z]*/[a-z_]*\.c$' | sort -u |
        { env -C "$ROOT" xargs grep -sohE '"[][A-Za-z0-9_#=<>.:+-]{2,24}"' || true; } | sort -u
    printf '"%s"\n' 2147483647 4294967296 1048576 65536 1e38 1e308 1e-320 -1 nan \
        '\x0a--8<--\x0a' '\xEF\xBB\xBF' '\xFF\xFE' '\x0d\x0a' '\xFF\xFF\xFF\x7F'
}

if [[ ! -d $work/corpus ]]; then
    mkdir -p "$work/seeds" "$work/folder"
    (cd "$work/seeds" && "seed_$target")
    mv "$work/seeds" "$work/corpus"
fi
dictionary >"$work/dictionary"
cd "$work/folder"
status=0
(
    ulimit -S -t "$seconds"
    export ASAN_OPTIONS=quarantine_size_mb=32:malloc_context_size=8 UBSAN_OPTIONS=print_stacktrace=1
    exec "$BUILD/fuzz/$target" -dict=../dictionary -artifact_prefix="$work/" -max_len=8000 -len_control=100 \
        -malloc_limit_mb=256 -rss_limit_mb=1500 -timeout=0 -report_slow_units=1000000 \
        -print_final_stats=1 ../corpus
) >../log 2>&1 || status=$?
if ((status)); then grep -Ev '^#[0-9]|NEW_FUNC|^INFO|^stat::| fuzzer::' ../log | tail -n 60; fi
echo "$target: $(grep '^#[0-9].* cov: ' ../log | tail -n 1 | grep -o 'cov: .* corp: [0-9]*')," \
    "$(sed -n 's/^stat::number_of_executed_units: *//p' ../log) executions"
exit $status
