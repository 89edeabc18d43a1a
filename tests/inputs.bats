#!/usr/bin/env bats
# Every row of inputs/MANIFEST.tsv; inputs/README.md says what the words mean.
load helpers

# list_rows FOLDER EXPECT: into the file `rows`. It fails if there is none.
list_rows() {
    awk -F '\t' -v folder="$1" -v expect="$2" 'index($1, folder) == 1 && $2 ~ expect' \
        "$ROOT/tests/inputs/MANIFEST.tsv" | sed "s|$1/|$ROOT/tests/inputs/&|g" >rows
    assert [ -s rows ]
}

assert_stderr_suits() {
    if [[ $1 == warn ]]; then assert grep -q warning: stderr; else assert_equal "$(<stderr)" ''; fi
}

@test "good images match their references, from files and pipes" {
    list_rows images 'same|close|warn'
    while IFS=$'\t' read -r file expect reference _; do
        echo "$file"
        imgconvert --depth 8 --channels rgba "$file" >got 2>stderr
        assert_stderr_suits "$expect"
        imgconvert -q --depth 8 --channels rgba <(cat "$file") | cmp - got
        imgconvert --depth 8 --channels rgba "$reference" >wanted
        if [[ $expect == close ]]; then
            assert_near "$(pamarith -difference got wanted | pamsumm -mean -brief)" 0 6 # 8 * 3/4
        else
            cmp got wanted
        fi
    done <rows
}

@test "the references are read as Netpbm reads them" {
    for file in "$IMAGES"/ref-*; do
        assert_equal "$(imgconvert "$file" | pamtopam | cksum)" "$(pamtopam <"$file" | cksum)"
    done
}

@test "good meshes measure and look like their references" {
    list_rows meshes 'same|close|warn'
    while IFS=$'\t' read -r file expect reference _; do
        echo "$file"
        objstat "$file" >table 2>stderr
        assert_stderr_suits "$expect"
        assert_near "$(column area <table)" 18.738 0.001
        assert_near "$(column volume <table)" 3.864 0.001
        assert_near "$(awk -F '\t' 'NR == 2 { print ($9 - $6) * ($10 - $7) * ($11 - $8) }' table)" \
            9.68555 0.0001
        assert_equal "$(objstat -q <(cat "$file") | cut -f 2-11)" "$(cut -f 2-11 table)"
        objrender -q --size 80x60 --up y "$file" |
            imgcompare --min-psnr 50 <(objrender --size 80x60 "$reference") >/dev/null
    done <rows
}

within_limits() {
    if is_sanitized; then "$@"; else (ulimit -v 262144 -t 1 && exec "$@"); fi
}

check_refusals() {
    echo precious >kept
    list_rows "$1" refuse
    while IFS=$'\t' read -r file _; do
        assert_refuses 1 "^$2: $file:" within_limits "$2" "$file" -o kept
        assert_refuses 1 "^$2: /dev/fd/" within_limits "$2" <(cat "$file") -o kept
    done <rows
    assert_equal "$(<kept)" precious
}

@test "bad images are refused within a second and 256 MB, and -o is untouched" {
    check_refusals images imgconvert
    is_sanitized || check_refusals images imgharris
}

@test "bad meshes are refused within a second and 256 MB, and -o is untouched" {
    check_refusals meshes objrender
}

@test "refusals name the fault" {
    cd "$ROOT/tests/inputs"
    while read -r tool file pattern; do
        run -1 "$tool" "$file" -o /dev/null
        assert_output --regexp "$pattern"
    done <<'END'
imgconvert images/bad/other-format.gif GIF.*giftopnm
imgconvert images/bad/other-format.tiff TIFF
imgconvert images/bad/other-format.webp WebP
imgconvert images/bad/other-format.bmp BMP
imgconvert images/bad/gzipped.ppm.gz gzip
imgconvert images/bad/error-page.jpg HTML
imgconvert images/bad/utf16.ppm UTF-16
imgconvert images/bad/fractional-width.pgm whole numbers
imgconvert images/bad/above-maxval.pgm above maxval 15
imgconvert images/bad/truncated.jpg truncated
objstat meshes/bad/index-0.obj :13: vertex index 0
objstat meshes/bad/decimal-commas.ply :11: .*comma
objstat meshes/bad/nan-windows.obj :2: .*#.* is not a finite number
objstat meshes/bad/image.obj PNG
objstat meshes/bad/no-end-header.ply end_header
END
}
