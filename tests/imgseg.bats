#!/usr/bin/env bats
load helpers
load shapes

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    draw_gray 96 72 "255 * $(disc 45 36 20)" >one.pgm
    draw_gray 96 72 "255 * ($(disc 26 30 14) || $(disc 68 42 16))" >two.pgm
    for name in one two; do
        pgmtoppm rgb:30/60/50-rgb:c0/80/30 $name.pgm | imgnoise --sigma 0.03 >$name.ppm
    done
    draw_gray 96 72 'x < 40 ? 1 : y < 30 ? 2 : 3' >thirds.pgm
    draw_gray 96 72 'x < 40 ? 40 : y < 30 ? 120 : 210' | imgnoise --sigma 0.02 >thirds.ppm
}

setup() {
    enter_test
    cp "$BATS_FILE_TMPDIR"/* .
}

count_objects() {
    imgregions -f tsv "$@" | tail -n +2 | wc -l
}

# assert_labels TRUTH RESULT MOST_WRONG
assert_labels() {
    local wrong
    wrong=$(pamarith -difference "$1" "$2" | pgmhist -machine | awk '$1 { n += $2 } END { print n + 0 }')
    ((wrong <= $3)) || fail "$wrong pixels are wrong"
}

@test "each method that gives regions finds three plain ones" {
    for options in '' '--by means' '--by contrast' '-n 3' '-m watershed' '-m watershed -n 3' \
        '-m watershed --at 9,9 --at 60,9 --at 60,60' '-m grow --at 9,9 --at 60,9 --at 60,60' \
        '-m kmeans -k 3' '-m kmeans -k 3 --position 0.3' '-m threshold -k 3'; do
        echo "$options"
        # shellcheck disable=SC2086
        imgseg $options thirds.ppm >out.pgm
        assert_labels thirds.pgm out.pgm 8
    done
    grep -qa 'lightpipe labels' out.pgm
}

@test "a dim picture has the regions of a bright one, and plain noise has one" {
    pamfunc -divisor 10 thirds.ppm >dim.pgm
    for options in '' '--by means' '--by contrast' '-m watershed'; do
        # shellcheck disable=SC2086
        assert_labels thirds.pgm <(imgseg $options dim.pgm) 8
        # shellcheck disable=SC2086
        assert_equal "$(pgmmake 0.5 96 72 | imgnoise --sigma 0.01 | imgseg $options | distinct)" 1
    done
    assert_equal "$(imgseg --by means -t 0.15 dim.pgm | distinct)" 1
}

@test "each method that gives a mask finds a disc" {
    for options in '-m threshold' '-m threshold --lighting even' '-m threshold -t 0.43' \
        '-m grow --at 45,36' '-m snake' '-m snake --at 45,36' '-m snake --box 60x56+14+8' \
        '-m levelset' '-m levelset --box 60x56+14+8' '-m levelset --at 45,36' \
        '-m levelset --by contrast' '-m levelset --by contrast --at 45,36' '-m graphcut' \
        '-m graphcut --neighbors 4 --means 0.31,0.54' '--box 60x56+14+8' '--box 96x72+0+0' \
        '-m graphcut --at 45,36'; do
        echo "$options"
        # shellcheck disable=SC2086
        imgseg $options one.ppm >out.pgm
        assert_overlap one.pgm out.pgm 0.93
        grep -qa 'lightpipe mask' out.pgm
    done
}

@test "energies never rise" {
    noise_picture 24 18 | pamscale 4 -filter cubic | pamarith -mean - two.ppm >rough.ppm
    for options in '-m kmeans -k 5' '-m superpixel -n 30' '-m snake -t 0.1' '-m levelset' \
        '-m levelset --by contrast -t 0.1' '--box 84x60+6+6' '-m semantic --smoothness 0.02'; do
        # shellcheck disable=SC2086
        imgseg $options --energy steps.tsv rough.ppm >/dev/null
        column energy <steps.tsv | awk -v name="$options" '
            NR == 1 { first = $1 }
            NR > 1 && $1 > last { print name, "rises at step", NR - 1; exit 1 }
            { last = $1 }
            END { if (!(last < first)) { print name, "never falls"; exit 1 } }'
    done
}

@test "threshold counts bright or dark objects under uneven light" {
    local spots='((x % 32 - 16) ^ 2 + (y % 32 - 16) ^ 2 < 90)'
    draw_gray 160 96 "255 * $spots" >truth.pgm
    for levels in "30 + 0.9 * x + 60 * $spots" "(240 - 0.011 * ((x - 60) ^ 2 + (y - 40) ^ 2)) * (1 - 0.5 * $spots)"; do
        draw_gray 160 96 "$levels" | imgnoise --sigma 0.02 | imgseg -m threshold >out.pgm
        assert_equal "$(count_objects out.pgm)" 15
        assert_overlap truth.pgm out.pgm 0.97
    done
}

@test "threshold looks past a plain margin round a photo" {
    local spots='((x % 32 - 16) ^ 2 + (y % 32 - 16) ^ 2 < 90)'
    draw_gray 160 96 "50 + 0.4 * x + 90 * $spots" | imgnoise --sigma 0.01 >photo.pgm
    imgseg -m threshold photo.pgm >bare.pgm
    assert_equal "$(count_objects bare.pgm)" 15
    for sides in '-left 9 -right 20 -top 2 -bottom 14' '-top 24 -bottom 24' '-left 12'; do
        for color in -white -black; do
            # shellcheck disable=SC2086
            assert_labels <(pnmpad -black $sides bare.pgm) \
                <(pnmpad $color $sides photo.pgm | imgseg -m threshold) 0
        done
    done
    pnmpad -white -width 180 -height 116 photo.pgm | pnmpad -black -width 186 -height 122 >twice.pgm
    assert_equal "$(imgseg -m threshold twice.pgm | count_objects)" 15
    pnmpad -white -width 180 -height 116 photo.pgm | pnmsmooth -quiet >soft.pgm
    assert_equal "$(imgseg -m threshold soft.pgm | count_objects)" 15
}

@test "threshold takes no plain background for a margin" {
    local card='(x > 9 && x < 86 && y > 9 && y < 62)'
    for shape in "$card" "($card - $(disc 45 36 12))" "($card && x % 26 != 9)"; do
        draw_gray 96 72 "255 * $shape" >truth.pgm
        draw_gray 96 72 "40 + 150 * $shape" >clean.pgm
        assert_labels truth.pgm <(imgseg -m threshold clean.pgm) 0
        assert_labels truth.pgm <(imgnoise --sigma 0.01 clean.pgm | imgseg -m threshold) 0
    done
    draw_gray 96 72 "180 * $card + 60 * $(disc 45 36 12)" | imgseg -m threshold >out.pgm
    assert_labels <(draw_gray 96 72 "255 * $card") out.pgm 0
}

@test "threshold copes with heavy noise, finds nothing in noise alone, and keeps real holes" {
    imgnoise -q --sigma 0.15 two.ppm | imgseg -m threshold >out.pgm
    assert_equal "$(count_objects out.pgm)" 2
    assert_overlap two.pgm out.pgm 0.9
    assert_equal "$(pgmmake 0.5 120 90 | imgnoise --sigma 0.03 | imgseg -m threshold | count_objects)" 0
    draw_gray 96 72 "255 * ($(disc 40 36 30) - $(disc 40 36 3) + $(disc 85 9 2))" >crisp.pgm
    assert_labels crisp.pgm <(imgseg -m threshold crisp.pgm) 0
    assert_labels crisp.pgm <(imgseg -m threshold --min-area 0 crisp.pgm) 0
    assert_equal "$(imgseg -m threshold --min-area 40 crisp.pgm | imgregions -f tsv | column area)" 2821
}

@test "a given threshold is exact, and --objects picks a side" {
    echo 'P2 4 1 255 0 100 101 255' >in.pgm
    assert_equal "$(imgseg -m threshold -t 100/255 in.pgm | samples)" '0 0 255 255'
    assert_equal "$(imgseg -m threshold -t 100/255 --objects dark in.pgm | samples)" '255 255 0 0'
    assert_equal "$(float_image 3 1 -7 inf 30 | imgseg -m threshold -t -9 | samples)" '255 0 255'
    draw_gray 96 72 "128 + 90 * $(disc 26 30 14) - 90 * $(disc 68 42 16)" >both.pgm
    assert_equal "$(imgseg -m threshold both.pgm | count_objects)" 2
    assert_equal "$(imgseg -m threshold --objects dark both.pgm | imgregions -f tsv | column x)" 68.000
}

@test "--regions is exact, its results nest, and --boundaries holds them all" {
    noise_picture 12 9 | pamscale 8 -filter cubic >in.ppm
    for count in 1 7 40; do
        imgseg -n $count in.ppm >$count.pgm
        assert_equal "$(distinct <$count.pgm) $(count_objects --neighbors 4 $count.pgm)" "$count $count"
    done
    assert_equal "$(paste <(samples <7.pgm | tr ' ' '\n') <(samples <40.pgm | tr ' ' '\n') | sort -u | wc -l)" 40
    imgseg --boundaries -f pfm in.ppm | imgseg -m threshold -t 0.1 >strong.pgm
    imgseg -t 0.1 --style outlines in.ppm | ppmcolormask -color rgb:ff/ff/00 | pnminvert |
        pamdepth -quiet 255 >outlined.pgm
    assert_overlap strong.pgm outlined.pgm 1
}

@test "superpixels are connected, about as many as asked, and follow edges" {
    imgseg -m superpixel -n 48 two.ppm >out.pgm
    assert_equal "$(distinct <out.pgm) $(count_objects --neighbors 4 out.pgm)" '48 48'
    imgregions -i two.pgm -f tsv out.pgm | column mean | awk '{ mixed += $1 < 0.5 ? $1 : 1 - $1 } END { exit mixed / NR > 0.01 }'
}

@test "level sets split in two, and a start finds only what it reaches" {
    for by in means contrast; do
        imgseg -m levelset --by $by --box 88x64+4+4 two.ppm >out.pgm
        assert_equal "$(count_objects out.pgm)" 2
        assert_overlap two.pgm out.pgm 0.9
    done
    assert_equal "$(imgseg -m levelset --at 26,30 two.ppm | count_objects)" 1
}

@test "strokes steer a cut, whether as two masks or as colours" {
    draw_gray 96 72 '255 * (y == 50 && x > 50 && x < 90)' >object.pgm
    draw_gray 96 72 '255 * (y == 10 && x > 5 && x < 90)' >back.pgm
    draw_gray 96 72 '255 * (x >= 40 && y >= 30)' >truth.pgm
    imgseg -m graphcut --markers object.pgm --background back.pgm thirds.ppm >out.pgm
    assert_overlap truth.pgm out.pgm 0.99
    rgb3toppm back.pgm object.pgm <(pgmmake 0 96 72) >strokes.ppm
    imgseg -m graphcut --markers strokes.ppm thirds.ppm | cmp - out.pgm
}

@test "a large cut-out is exact at full size, and keeps the picture's colours" {
    pamenlarge 5 one.pgm >truth.pgm
    pgmtoppm blue-yellow truth.pgm | imgseg --box 300x280+70+40 --cutout >out.pam
    assert_equal "$(largest_difference truth.pgm <(pamchannel 3 <out.pam))" 0
    assert_equal "$(value_at 225 180 <out.pam)" '255 255 0 255'
}

@test "flow, depth with gaps, and texture are segmented" {
    # shellcheck disable=SC2046
    flow_image 48 32 $(awk 'BEGIN { for (i = 0; i < 1536; i++) print i % 48 < 20 ? "3 0" : "0 -3" }') >in.flo
    assert_labels <(draw_gray 48 32 '1 + (x >= 20)') <(imgseg in.flo) 0
    # shellcheck disable=SC2046
    float_image 48 32 $(awk 'BEGIN { for (i = 0; i < 1536; i++) print i % 48 == 9 ? "inf" : i < 768 ? 5000 : 5040 }') >in.pfm
    assert_labels <(draw_gray 48 32 'x == 9 ? 0 : 1 + (y >= 16)') <(imgseg in.pfm) 0
    draw_gray 128 64 '128 + 90 * sin(x < 64 ? x : y)' | imgseg -m kmeans -k 2 --features texture >out.pgm
    assert_equal "$(imgregions -f tsv out.pgm | column x | awk '{ print int($1 / 8 + 0.5) }' | xargs)" '4 12'
    imgcalc 'a * 255' -f pfm one.ppm | imgseg | pamfunc -subtractor 1 >out.pgm
    assert_overlap one.pgm out.pgm 0.98
    assert_refuses 1 'add -f flo' imgseg <(imgvis in.flo)
}

@test "semantic smooths noisy scores, from channels or frames, and follows the picture" {
    for class in 1 2 3; do
        imgcalc "abs(a * 255 - $class) < 0.5 ? 0.6 : 0.3" thirds.pgm |
            imgnoise -q --sigma 0.15 --seed $class >$class.pgm
    done
    pamfunc -subtractor 1 thirds.pgm >truth.pgm
    imgseg -m semantic 1.pgm 2.pgm 3.pgm >out.pgm
    assert_labels truth.pgm out.pgm 40
    rgb3toppm 1.pgm 2.pgm 3.pgm >scores.ppm
    imgseg -m semantic scores.ppm | cmp - out.pgm
    cat 1.pgm 2.pgm 3.pgm 1.pgm 2.pgm 3.pgm | imgseg -m semantic -k 3 | cmp - <(cat out.pgm out.pgm)
    run assert_labels truth.pgm <(imgseg -m semantic --smoothness 0 scores.ppm) 500
    assert_failure
    imgseg -m semantic --scores <(pamscale 0.25 scores.ppm) thirds.ppm >out.pgm
    assert_labels truth.pgm out.pgm 10
    assert_refuses 1 'after 2 of 3' imgseg -m semantic -k 3 1.pgm 2.pgm
}

@test "semantic refuses scores that have their classes first" {
    # A channel for each x, a row for each class.
    for size in '3 20 24' '12 10 10'; do
        read -r classes height width <<<"$size"
        { printf 'P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL 255\nENDHDR\n' "$height" "$classes" "$width"
          draw_gray "$width" $((classes * height)) "200 * (int(y / $height) % 3 == (x > 4))" |
              tail -c $((classes * height * width)); } | imgconvert -o first.npy
        assert_refuses 1 'classes go last' imgseg -m semantic first.npy
        imgseg -m semantic --classes "$width" first.npy >out.pgm
    done
}

@test "--style means paints each region's mean" {
    echo 'P2 4 1 255 10 20 200 220' | imgseg -m kmeans -k 2 --style means >out.ppm
    assert_equal "$(pamchannel 0 <out.ppm | samples)" '15 15 210 210'
}

@test "every method takes a dot, a row and a column, and is the same on any threads" {
    pamenlarge 3 two.ppm >large.ppm
    for options in merge threshold kmeans 'grow --at 0,0 --at 0,0.6' watershed superpixel snake \
        levelset graphcut semantic; do
        read -ra words <<<"$options"
        imgseg -j 1 -m "${words[@]}" large.ppm | cmp - <(imgseg -j 3 -m "${words[@]}" large.ppm)
        for size in '1 1' '9 1' '1 9'; do
            # shellcheck disable=SC2086
            noise_picture $size >tiny.ppm
            run imgseg -m "${words[@]:0:3}" tiny.ppm -o out.pgm
            [[ $status == 3 && $options == snake ]] || assert_success
        done
    done
}

@test "marks outside the picture, and options that would be ignored, are refused" {
    assert_refuses 1 'box 20x20\+100\+5 lies outside the 96x72 picture' imgseg --box 20x20+100+5 one.ppm
    assert_refuses 1 'point 96,3 lies outside' imgseg -m grow --at 96,3 one.ppm
    assert_refuses 1 'nothing is marked' imgseg -m grow --markers <(pgmmake 0 96 72) one.ppm
    assert_refuses 2 'needs seeds' imgseg -m grow one.ppm
    assert_refuses 2 'classes applies only' imgseg -k 3 one.ppm
    assert_refuses 2 'threshold applies only' imgseg -n 3 -t 0.2 one.ppm
    assert_refuses 3 'vanished' imgseg -m snake <(pgmmake 0.5 40 40)
    assert_refuses 3 'nothing stands out' imgseg --box 20x20+9+9 <(pgmmake 0.5 40 40)
}
