#!/usr/bin/env bats
# The conventions that all tools share, tried on each row of tests/conformance/*.tsv.
# shellcheck disable=SC2030,SC2031,SC2086,SC2154 # ROWS is a pattern; each_row sets reads, writes and command
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    noise_picture 61 43 | pnmsmooth -quiet >small.ppm
    pamflip -lr small.ppm >other.ppm
    noise_picture 160 140 | pamscale 3 >large.ppm
    pamdepth 65535 small.ppm >deep.ppm
    pamtopfm small.ppm >float.pfm
    ppmtopgm small.ppm >gray.pgm
    pamstack -quiet -tupletype RGB_ALPHA small.ppm <(pgmramp -lr 61 43) >alpha.pam
    ppmmake rgb:20/80/f0 1 1 >dot.ppm
    cp "$ROOT"/docs/scenes/gears.* .
    awk 'BEGIN { print "x1\ty1\tx2\ty2"; OFS = "\t"
        for (i = 0; i < 200; i++) { x = i * 37 % 401; y = i * i % 307
            print x, y, 0.9 * x + 0.1 * y + 5 + i % 3 / 10, y - 0.1 * x + 50 + i % 5 / 10 } }' >matches.tsv
    for maker in "$ROOT"/tests/conformance/*.bash; do
        bash -e -o pipefail "$maker" >"$(basename "$maker" .bash)"
    done
}

# each_row CHECK [READS]: calls CHECK in a fresh folder for each row, or each that reads READS.
# With ONCE set, of a tool's rows that read and write the same things only the first is taken.
each_row() (
    # Bats' tracing of every command would take longer than the tools.
    trap - DEBUG
    trap 'echo "failed: $BASH_COMMAND"' ERR
    number=0
    declare -A seen
    while IFS=$'\t' read -r -u 4 reads writes command; do
        [[ ${2:-$reads} == "$reads" ]] || continue
        form="${command%% *} $reads $writes"
        [[ ! ${ONCE-} || ! ${seen[$form]-} ]] || continue
        seen[$form]=1
        echo "row: $command"
        mkdir "$BATS_TEST_TMPDIR/$1$((++number))"
        cd "$BATS_TEST_TMPDIR/$1$number" || return
        ln "$BATS_FILE_TMPDIR"/* .
        input=small.ppm large=large.ppm
        [[ $reads != mesh ]] || input=gears.obj large=gears.obj
        [[ $reads != matches ]] || input=matches.tsv large=matches.tsv
        [[ ! -f $reads ]] || input=$reads large=$reads
        "$1"
    done 4< <(tail -q -n +2 "$ROOT"/tests/conformance/${ROWS:-*}.tsv)
    ((number > 0)) || [[ ${ROWS-} && ${2-} ]]
)

# For checks of code that all tools share: under the slow sanitizers a few tools stand for the rest.
each_plumbing_row() {
    if is_sanitized; then ROWS=${ROWS:-core} each_row "$@"; else each_row "$@"; fi
}

# invoke INPUT [OPTION]...: runs the row's command. AGAIN overrides what {again} names.
invoke() {
    local words
    eval "words=($command)"
    for i in "${!words[@]}"; do
        [[ ${words[i]} != '{again}' ]] || words[i]=${AGAIN:-$1}
        [[ ${words[i]} != '{}' ]] || words[i]=$1
    done
    "${RUNNER:-command}" "${words[@]}" "${@:2}"
}

# A table's first column names the file, which a pipe does not have.
result() {
    if [[ $writes == table ]]; then cut -f 2-; else cat; fi
}

@test "every tool has a row" {
    run comm -3 <(tool_names | sort) \
        <(tail -q -n +2 "$ROOT"/tests/conformance/*.tsv | cut -f 3 | cut -d ' ' -f 1 | sort -u)
    assert_output ''
}

@test "help, version and bad usage" {
    for tool in $(tool_names); do
        run -0 "$tool" --help
        assert_line --partial "Usage: $tool "
        is_sanitized && [[ $tool != imgconvert ]] && continue # the rest is one parser's work
        assert_equal "$("$tool" -h)" "$output"
        run -0 "$tool" --version
        assert_output --regexp "^$tool \(lightpipe\) [0-9.]+$"
        assert_refuses 2 "^$tool: unknown option --no-such-option" "$tool" --no-such-option
        assert_refuses 2 "did you mean 'quiet'" "$tool" --qiuet
        assert_refuses 2 'needs a value' "$tool" -o
        assert_refuses 2 '--threads takes' "$tool" -j 0
        assert_refuses 2 '--format takes' "$tool" -f nonsense
    done
}

bad_input() {
    [[ $reads != nothing ]] || return 0
    echo precious >kept
    head -c 700 "$input" >short
    echo 'f 1' >>short
    : >empty
    for name in absent empty short .; do
        assert_refuses 1 "^${command%% *}: $name" invoke "$name" -o kept
    done
    assert_equal "$(<kept)" precious
    assert_equal "$(find . -name '.lightpipe*')" ''
}
@test "bad input gives status 1, names the file and leaves -o alone" {
    if is_sanitized; then ONCE=1 each_row bad_input; else each_row bad_input; fi
}

routes() {
    invoke "$input" | result >expected
    [[ -s expected ]]
    invoke "$input" -o out
    result <out | cmp - expected
    invoke "$input" -o - | result | cmp - expected
    invoke "$input" -o >(result >substituted)
    wait $!
    cmp substituted expected
    [[ $reads != nothing ]] || return 0
    export AGAIN=$input
    invoke - <"$input" | result | cmp - expected
    dd if="$input" bs=999 status=none | invoke - | result | cmp - expected
    invoke <(cat "$input") | result | cmp - expected
    unset AGAIN
}
@test "files, pipes and - give the same result" {
    each_plumbing_row routes
}

streams() {
    cat small.ppm other.ppm small.ppm >three.ppm
    invoke three.ppm >out
    if [[ $writes == table ]]; then
        assert_equal "$(column image <out | uniq | xargs)" '0 1 2'
        return
    fi
    invoke three.ppm -o frame%02d
    cat frame00 frame01 frame02 | cmp - out
    invoke small.ppm | cmp - frame00
}
@test "each frame of a stream gets a result, and %02d numbers them" {
    each_row streams image
}

flushes() {
    mkfifo in
    AGAIN=small.ppm invoke small.ppm | result >expected
    AGAIN=small.ppm invoke in >out 3>&- &
    exec 5>in
    cat small.ppm >&5
    for _ in {1..400}; do
        result <out | cmp -s - expected && break
        sleep 0.025
    done
    result <out | cmp - expected
    exec 5>&-
    wait $!
}
@test "a frame is flushed before the next is awaited" {
    each_plumbing_row flushes image
}

depths() {
    for name in gray.pgm deep.ppm float.pfm alpha.pam dot.ppm; do
        invoke $name >"out-$name"
        [[ -s out-$name ]]
    done
    [[ $writes == same ]] || return 0
    assert_equal "$(shape <out-deep.ppm | cut -d ' ' -f 3,4)" '3 65535'
    assert_equal "$(shape <out-alpha.pam | cut -d ' ' -f 3,4)" '4 255'
    assert_equal "$(head -c 2 out-float.pfm)" PF
    invoke small.ppm >bytes.ppm
    imgcompare --min-psnr 35 bytes.ppm out-deep.ppm
    imgconvert --kind data small.ppm >data.ppm # like floats, it gets no curve
    invoke data.ppm >bytes.ppm
    imgconvert -q --depth 16 out-float.pfm | imgcompare --min-psnr 35 bytes.ppm
}
@test "grey, 16-bit, float, alpha and 1x1 input" {
    each_row depths image
}

threads() {
    invoke "$large" -j 1 >one
    invoke "$large" -j 2 | cmp - one
    LIGHTPIPE_THREADS=8 invoke "$large" | cmp - one
}
@test "the same bytes at 1, 2 and 8 threads" {
    is_sanitized && skip 'the next test runs each row on several threads'
    each_row threads
}

instruction_sets() {
    LIGHTPIPE_ISA=base invoke "$large" >baseline
    for isa in $isas; do
        LIGHTPIPE_THREADS=8 LIGHTPIPE_ISA=$isa invoke "$large" >out
        if [[ $writes == mesh ]]; then
            assert_near "$(objstat baseline out | awk -F '\t' '{ size[NR] = $4 > 0 ? $4 : $2 }
                END { print size[3] / size[2] }')" 1 0.01 # by area, or by a cloud's points
            continue
        elif [[ $writes == text ]]; then
            cmp baseline out
            continue
        elif [[ $writes != table ]]; then
            imgcompare --min-psnr 45 baseline out
            continue
        fi
        paste <(tr '\t' '\n' <baseline) <(tr '\t' '\n' <out) | awk -F '\t' '
            $1 != $2 && ($1 - $2) ^ 2 > 1e-6 * ($1 ^ 2 + 1e-4) { print "differs:", $0; exit 1 }'
    done
}
@test "each instruction set agrees to within rounding" {
    isas=avx2
    if grep -qw avx512bw /proc/cpuinfo; then isas+=' avx512'; fi
    each_row instruction_sets
}

with_no_room() {
    (ulimit -f 0 && exec "$@") 2>&1 | cat >&2
}

full_disk() {
    assert_refuses 1 'No space left' invoke "$input" -o /dev/full
    echo precious >kept
    RUNNER=with_no_room assert_refuses 1 'kept: cannot write' invoke "$input" -o kept
    assert_equal "$(<kept)" precious
}
@test "a full disk is an error and loses nothing" {
    ONCE=1 each_plumbing_row full_disk
}

with_closed_pipe() {
    perl -e 'pipe R, W; close R; open STDOUT, ">&W"; $SIG{PIPE} = "IGNORE"; exec @ARGV' "$@"
}

closed_pipe() {
    RUNNER=with_closed_pipe run -141 invoke "$input"
    assert_output ''
}
@test "a closed pipe ends a tool quietly" {
    ONCE=1 each_plumbing_row closed_pipe
}

killed() {
    mkdir folder
    echo precious >folder/kept
    mkfifo in
    for signal in TERM KILL; do
        AGAIN=large.ppm RUNNER=exec invoke in -o folder/kept 3>&- &
        exec 5>in
        cat large.ppm large.ppm large.ppm >&5 # more than a pipe holds, so writing has begun
        kill -s $signal $!
        wait $! || true
        exec 5>&-
        assert_equal "$(<folder/kept)" precious
        [[ $signal == KILL ]] || assert_equal "$(ls -A folder)" kept
    done
}
@test "a kill while writing -o leaves the old file" {
    ONCE=1 each_plumbing_row killed image
}

odd_names() {
    invoke "$input" | result >expected
    for name in 'a b' "it's \$x;*" '%s%n%' 'naïve' ./-dash; do
        cp -- "$input" "$name"
        invoke "$name" -o "$name.out"
        result <"$name.out" | cmp - expected
    done
}
@test "odd file names work, and %s in -o is not a format" {
    ONCE=1 each_plumbing_row odd_names
}
