#!/usr/bin/env bats
load helpers
load shapes

list() {
    imgregions -f tsv "${@:2}" | column "$1" | xargs
}

@test "a rectangle and an ellipse have their known measures" {
    local along='((x - 45.5) * 0.866 - (y - 40) * 0.5)' across='((x - 45.5) * 0.5 + (y - 40) * 0.866)'
    draw_gray 130 80 "255 * (($along / 30) ^ 2 + ($across / 12) ^ 2 < 1 ||\
        x >= 100 && x < 120 && y >= 5 && y < 45)" | imgregions -f tsv >table
    assert_equal "$(sed -n 2p table | cut -f 2-5,7-14 | xargs)" \
        '1 109.500 24.500 800 100 5 20 40 23.094 11.547 90.000 1'
    for expected in 'x 45.5 0.1' 'y 40 0.1' 'major 30 0.2' 'minor 12 0.2' 'angle 30 0.5' \
        'area 1131 8' 'perimeter 138.1 1.5'; do
        read -r name value tolerance <<<"$expected"
        assert_near "$(column "$name" <table | tail -n 1)" "$value" "$tolerance"
    done
    assert_near "$(column perimeter <table | head -n 1)" 120 4
}

@test "perimeters of discs are within 3% from radius 10" {
    for radius in 10 11.5 17 40; do
        for center in 42 42.37; do
            draw_gray 85 85 "255 * $(disc $center 42.2 $radius)" >disc.pgm
            assert_near "$(list perimeter disc.pgm | awk "{ print \$1 / 6.2832 / $radius }")" 1 0.03
        done
    done
}

@test "100,000 objects keep distinct labels" {
    echo 'P1 2 2 0 1 1 1' | pnmtile 1000 400 >dots.pbm
    imgregions --labels labels.npy -f tsv dots.pbm >table
    assert_equal "$(column label <table | sort -u | wc -l)" 100000
    imgregions -f tsv labels.npy | column label | cmp - <(column label <table)
    assert_refuses 1 'npy' imgregions --labels labels.pgm -f tsv dots.pbm
}

@test "an empty mask gives a header and no rows" {
    run -0 imgregions --split -f tsv <(pgmmake 0 20 20)
    assert_equal "${#lines[@]}" 1
    assert_output --regexp $'^image\tlabel\tx\ty\tarea\tperimeter'
}

@test "labels are kept, further pieces get new ones, and corners join unless told" {
    echo 'P2 6 2 255  7 7 3 0 7 0  0 0 0 3 0 0' >map.pgm
    assert_equal "$(list label map.pgm) / $(list class map.pgm)" '7 3 8 / 7 3 7'
    assert_equal "$(list area --neighbors 4 map.pgm)" '2 1 1 1'
    assert_equal "$(imgregions --labels - map.pgm | samples)" '7 7 3 0 8 0 0 0 0 3 0 0'
}

@test "units, size filters and the border" {
    draw_gray 30 12 '255 * (x < 3 || y > 1 && y < 10 && (x > 5 && x < 8 || x > 9 && x < 20))' >in.pgm
    assert_equal "$(list area in.pgm)" '36 16 80'
    assert_equal "$(list area --clear-border in.pgm)" '16 80'
    assert_equal "$(list area --min-area 36 --max-area 79 in.pgm)" 36
    assert_equal "$(list area --pixel-size 0.1 --min-area 0.36 in.pgm)" '0.36 0.8'
    assert_equal "$(list x --pixel-size 2 in.pgm)" '2 13 29'
}

@test "mean colours come from the picture, frame by frame" {
    echo 'P2 3 1 255 255 255 0' >mask.pgm
    echo 'P3 3 1 10  10 0 2  10 0 4  5 5 5' >photo.ppm
    assert_equal "$(imgregions -i photo.ppm -f tsv mask.pgm mask.pgm | tail -n 1 | cut -f 16- | xargs)" \
        '1 0 0.3'
    assert_refuses 1 'more frames' imgregions -i <(imgconvert photo.ppm photo.ppm) -f tsv mask.pgm
    assert_refuses 1 'sizes differ' imgregions -i <(pgmmake 1 2 2) mask.pgm
}

@test "--split parts touching discs, and leaves an ellipse and a thin line whole" {
    draw_gray 150 70 "255 * ($(disc 18 20 14) || $(disc 41 22 13) || $(disc 30 42 11) ||\
        ((x - 90) / 30) ^ 2 + ((y - 20) / 9) ^ 2 < 1 || x - y == 60 && y > 35)" >in.pgm
    assert_equal "$(list label in.pgm)" '1 2 3'
    imgregions --split -f tsv in.pgm >table
    assert_equal "$(column label <table | xargs)" '1 2 3 4 5'
    assert_near "$(column x <table | head -n 1)" 18 1
    assert_equal "$(column area <table | paste -s -d + | add_up)" "$(list area in.pgm | tr ' ' + | add_up)"
}

@test "--split passes over holes and bumps, but not the gaps in a clump" {
    local washers pitted square
    washers="($(disc 20 20 16) || $(disc 50 20 16)) - $(disc 20 20 8) - $(disc 50 20 8)"
    pitted="$(disc 100 20 17) - $(disc 100 13 2) - $(disc 100 27 2)"
    square="$(disc 15 55 11) || $(disc 36 55 11) || $(disc 15 76 11) || $(disc 36 76 11)"
    draw_gray 125 90 "255 * ($washers || $pitted || $square || $(disc 80 65 20) || $(disc 104 65 4.5))" >in.pgm
    assert_equal "$(list x --split in.pgm | xargs printf '%.0f ')" '100 20 50 15 36 81 15 36 '
    assert_equal "$(list area --split in.pgm | tr ' ' + | add_up)" "$(list area in.pgm | tr ' ' + | add_up)"
}

@test "--split leaves a crumb that hangs by a corner, and parts equals that do" {
    draw_gray 70 26 '255 * (x < 20 && y < 20 || x >= 20 && x < 24 && y >= 20 && y < 24 ||\
        x >= 40 && x < 50 && y < 10 || x >= 30 && x < 40 && y >= 10 && y < 20)' >in.pgm
    assert_equal "$(list area --split in.pgm)" '416 100 100'
}

@test "--split works within each label of a map that has no background" {
    draw_gray 70 40 "1 + ($(disc 20 20 14) || $(disc 46 20 14))" >in.pgm
    assert_equal "$(imgregions --split -f tsv in.pgm | awk '$14 == 2 { print int($3 + 0.5) }' | xargs)" '20 46'
}

add_up() {
    echo $(($(cat)))
}

@test "outlines go round objects and their holes" {
    echo 'P2 4 4 255  0 255 255 255  0 255 0 255  0 255 255 255  255 0 0 0' >in.pgm
    run -0 imgregions --neighbors 4 --svg - in.pgm
    assert_line --index 0 --partial 'viewBox="0 0 4 4"'
    assert_line --index 1 --regexp 'id="object-1" .* d="M1 3H4V0H1ZM3 2H2V1H3Z"'
    assert_line --index 2 --partial 'd="M0 4H1V3H0Z"'
    assert_refuses 1 'one frame' imgregions --svg out.svg -f tsv in.pgm in.pgm
}

@test "the drawing outlines and numbers each object on the picture" {
    draw_gray 60 60 "255 * $(disc 30 30 20)" >disc.pgm
    imgregions -i <(pgmmake 0.2 60 60) disc.pgm >out.ppm
    assert_equal "$(value_at 2 2 <out.ppm) / $(value_at 50 30 <out.ppm)" '51 51 51 / 255 255 0'
    ((200 < $(pamcut 24 24 12 12 out.ppm | pamchannel 2 | pamsumm -max -brief)))
}

@test "masks as people save them are read, and a photograph is refused" {
    draw_gray 70 50 "255 * ($(disc 20 25 14) || $(disc 53 22 9))" >mask.pgm
    pnmtojpeg -quality 60 mask.pgm >mask.jpg
    pnmsmooth -quiet mask.pgm | pnmsmooth -quiet | pnmsmooth -quiet >soft.pgm
    pgmtoppm red mask.pgm >red.ppm
    pamstack -quiet -tupletype RGB_ALPHA <(noise_picture 70 50) mask.pgm >cutout.pam
    pamtopfm mask.pgm >float.pfm
    for name in mask.jpg soft.pgm red.ppm cutout.pam float.pfm; do
        assert_equal "$(list label $name)" '1 2'
        assert_near "$(list area $name | cut -d ' ' -f 1)" 613 15
    done
    assert_equal "$(list area -t 0.2 red.ppm)" "$(list area mask.pgm)"
    assert_refuses 1 'imgseg --method threshold' imgregions <(noise_picture 40 40)
}
