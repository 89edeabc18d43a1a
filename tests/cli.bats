#!/usr/bin/env bats
# Outputs, terminals and the environment, which all tools get from lib/cli and lib/stream.
load helpers

@test "-o may be the input, and keeps the file's mode and links" {
    cp "$IMAGES/ref-rgb.ppm" real.ppm
    chmod 640 real.ppm
    ln -s real.ppm link.ppm
    imgconvert --channels gray link.ppm -o link.ppm -f pgm
    assert [ -L link.ppm ]
    assert_equal "$(stat -c %a real.ppm)" 640
    assert_equal "$(shape <real.ppm)" '37 23 1 255'
}

@test "-o /dev/stdout writes to a redirected file instead of replacing it" {
    echo first >log
    objstat "$MESHES/ref.obj" -o /dev/stdout >>log
    assert_equal "$(wc -l <log)" 3
}

@test "an unwritable path or suffix fails before any input is read" {
    assert_refuses 1 'no/such/x.ppm: cannot write' imgconvert absent -o no/such/x.ppm
    assert_refuses 2 '.gif files are not written' imgconvert absent -o x.gif
    assert_refuses 2 'not written.*ffmpeg' imgconvert absent -o x.MP4
    assert_refuses 2 'not written.*tsv' imgstat absent -o x.csv
    assert_refuses 2 'does not write tsv' imgconvert absent -o x.tsv
}

@test "one PNG file refuses a second frame" {
    assert_refuses 1 'holds one frame.*%04d' imgconvert "$IMAGES/ref-stream.ppm" -o x.png
    assert [ ! -e x.png ]
}

@test "a terminal gets half-blocks instead of binary" {
    ppmmake rgb:ff/80/00 4 4 >orange.ppm
    run -0 script -qec 'imgconvert orange.ppm' /dev/null
    assert_output --partial $'\e[38;2;255;128;0m\e[48;2;255;128;0m▀'
    refute_output --partial P6
}

@test "a terminal is not read as input" {
    run -2 script -qec imgconvert /dev/null
    assert_output --partial 'no input'
}

@test "slow work shows progress on a terminal, unless -q" {
    slow="(cat '$IMAGES/ref-rgb.ppm'; sleep 1.5; cat '$IMAGES/ref-rgb.ppm') | imgconvert -o x.ppm"
    run -0 script -qec "$slow" /dev/null
    assert_output --partial 'imgconvert: frame 1, 100%'
    run -0 script -qec "$slow -q" /dev/null
    assert_output ''
}

@test "bad environment settings are usage errors" {
    LIGHTPIPE_ISA=mmx assert_refuses 2 LIGHTPIPE_ISA imgconvert "$IMAGES/ref-rgb.ppm"
    LIGHTPIPE_THREADS=many assert_refuses 2 LIGHTPIPE_THREADS imgconvert "$IMAGES/ref-rgb.ppm"
}

@test "a message stays one line whatever the file is called" {
    assert_refuses 1 'a\?b' imgconvert $'a\nb'
}

@test "file names stay text in tables" {
    for name in $'a\tb' 'say "hi"' '=1+1' 007; do cp "$MESHES/ref.obj" "$name"; done
    run -0 objstat $'a\tb' 'say "hi"' '=1+1' 007
    assert_line --index 1 --partial $'"a\tb"\t12\t'
    assert_line --index 2 --partial $'"say ""hi"""\t12\t'
    assert_line --index 3 --partial $'./=1+1\t12\t'
    assert_line --index 4 --partial $'./007\t12\t'
    assert_equal "$(objstat -f json $'a\tb' 'say "hi"' 007 | jq -sc 'map(.image)')" \
        '["a\tb","say \"hi\"","007"]'
}

@test "text in the middle of a stream is an error, not lost frames" {
    { cat "$IMAGES/ref-1x1.ppm"; echo 'frame 1 done'; cat "$IMAGES/ref-1x1.ppm"; } >noisy
    assert_refuses 1 'not another image' imgconvert noisy
}

@test "a tall image streams in little memory" {
    is_sanitized && skip 'sanitizers hold freed memory'
    tall() { echo 'P5 2000 60000 255' && head -c 120000000 /dev/zero; }
    for options in '--sigma 2' '--sigma 10' '--method median'; do
        # shellcheck disable=SC2086
        tall | command time -f %M -o peak imgsmooth -j 2 $options >/dev/null
        assert [ "$(<peak)" -lt 32000 ]
    done
    tall | command time -f %M -o peak imgresize -j 2 --scale 0.002 >/dev/null
    assert [ "$(<peak)" -lt 32000 ]
}

@test "small frames that run at once keep their order around large ones" {
    for size in 40x30 41x30 42x30 2000x1600 43x30 44x30 45x30 2000x1600; do
        imggen perlin --size $size --seed "${size%x*}"
    done >mixed.pgm
    imgtone -j 1 --equalize mixed.pgm >expected
    imgtone -j 4 --equalize mixed.pgm | cmp - expected
    imgtone -j 4 --equalize < <(cat mixed.pgm) | cmp - expected
}

@test "the frames before a truncated one are all written" {
    imggen perlin --size 320x240 --frames 9 >whole.pgm
    imgsmooth --method median --radius 6 whole.pgm >expected
    { cat whole.pgm; printf 'P5 320 240 255\n...'; } >cut.pgm
    run -1 bash -c 'imgsmooth -j 4 --method median --radius 6 cut.pgm >got'
    assert_output --partial truncated
    cmp got expected
}

@test "two outputs to one place are refused before any work, however it is spelt" {
    pgmramp -lr 20 20 >a.pgm
    echo precious >kept
    ln -s kept link
    for other in kept ./kept "$PWD/kept" link; do
        assert_refuses 2 'two outputs' imgflow -o kept --occlusion "$other" a.pgm a.pgm
    done
    assert_refuses 2 'two outputs' imgflow -o f%d --occlusion f%d a.pgm a.pgm
    assert_refuses 2 'two outputs' imgsirfs --save-light - a.pgm
    assert_equal "$(<kept)" precious
    imgflow -o /dev/null --occlusion /dev/null a.pgm a.pgm
}

@test "numbered input is explained, and an unlike option is not suggested" {
    assert_refuses 1 'only outputs are numbered' imgstat frame%04d.png
    run -2 imgstat --crop
    refute_output --partial 'did you mean'
}
