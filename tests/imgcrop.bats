#!/usr/bin/env bats
load helpers

@test "a region is what pamcut gives, from a file or a pipe, and to either" {
    noise_picture 900 400 >a.ppm
    pamdepth 65535 a.ppm >deep.ppm
    for name in a.ppm deep.ppm; do
        pamcut 17 30 800 350 $name >expected
        imgcrop --region 800x350+17+30 $name | cmp - expected
        imgcrop --trim 17,30,83,20 <(cat $name) | cmp - expected
        imgcrop --region 804x354+15+28 --trim 2 $name -o out
        cmp out expected
    done
    imgcrop --region 1x400+899+0 a.ppm | cmp - <(pamcut 899 0 1 400 a.ppm)
}

@test "a slow reader gets every frame of a file intact" {
    noise_picture 900 300 >a.ppm
    cat a.ppm <(pnminvert a.ppm) a.ppm >three.ppm
    imgcrop --trim 1 three.ppm | (sleep 0.1 && cat) | cmp - <(pamcut 1 1 898 298 three.ppm)
}

@test "flips and turns are pamflip's, at every pixel size" {
    noise_picture 131 70 >rgb
    ppmtopgm rgb >gray
    pamdepth 65535 rgb >deep
    pamstack -quiet -tupletype RGB_ALPHA rgb gray >alpha
    pamcut -width 1 rgb >thin
    for name in rgb gray deep alpha thin; do
        for pair in '--flip=horizontal -lr' '--flip=vertical -tb' '--flip=transpose -xy' \
            '--rotate=90 -ccw' '--rotate=180 -r180' '--rotate=-90 -cw' \
            '--flip=transverse -xform=transpose,leftright,topbottom'; do
            imgcrop "${pair% *}" $name | cmp - <(pamflip "${pair#* }" $name)
        done
    done
}

@test "flips and turns compose in the order given, after the cut" {
    noise_picture 9 5 >a.ppm
    for first in --flip={x,y,transpose} --rotate=90; do
        for second in --flip={x,transverse} --rotate=270; do
            imgcrop "$first" "$second" --trim 1,0,0,2 a.ppm |
                cmp - <(pamcut 1 0 8 3 a.ppm | imgcrop "$first" | imgcrop "$second")
        done
    done
}

@test "padding: a colour, a mirror or the last pixel" {
    noise_picture 30 20 >a.ppm
    imgcrop --pad 1,2,3,4 -b white a.ppm |
        cmp - <(pnmpad -white -left 1 -top 2 -right 3 -bottom 4 a.ppm)
    imgcrop --region 40x20-4+0 a.ppm | cmp - <(pnmpad -black -left 4 -right 6 a.ppm)
    draw_gray 3 1 'x + 1' >row.pgm
    draw_gray 1 3 'y + 1' >column.pgm
    assert_equal "$(imgcrop --pad 4,0 -e mirror row.pgm | samples)" '3 3 2 1 1 2 3 3 2 1 1'
    assert_equal "$(imgcrop --pad 0,4 -e mirror column.pgm | samples)" '3 3 2 1 1 2 3 3 2 1 1'
    assert_equal "$(imgcrop --trim 0,1,0,0 --pad 0,2 -e clamp column.pgm | samples)" '2 2 2 3 3 3'
    draw_gray 3000 100 'y' >tall.pgm
    imgcrop --pad 0,100 -e mirror <(cat tall.pgm) |
        cmp - <(pnmcat -tb <(pamflip -tb tall.pgm) tall.pgm <(pamflip -tb tall.pgm))
}

@test "padding is clear with alpha and unknown for floats, and flow turns" {
    assert_equal "$(ppmmake red 1 1 | imgconvert -c rgba | imgcrop --pad 1,0,0,0 | samples)" \
        '0 0 0 0 255 0 0 255'
    assert_equal "$(float_image 1 1 7 | imgcrop --pad 1,0 | floats 3)" 'Inf 7 Inf'
    assert_equal "$(float_image 1 1 7 | imgcrop --pad 1,0 -b 0 | floats 3)" '0 7 0'
    assert_equal "$(flow_image 1 1 2 1 | imgcrop --rotate 90 | floats 2)" '1 -2'
}

@test "refusals" {
    noise_picture 30 20 >a.ppm
    assert_refuses 2 'give --region' imgcrop a.ppm
    assert_refuses 1 'a.ppm: the region 5x5.30.0 lies outside' imgcrop --region 5x5+30+0 a.ppm
    assert_refuses 1 'leaves nothing of 30x20' imgcrop --trim 10 a.ppm
    assert_refuses 2 'imgwarp turns' imgcrop --rotate 45 a.ppm
    assert_refuses 2 'whole pixels' imgcrop --pad 1,2,3 a.ppm
    assert_refuses 2 'flip takes' imgcrop --flip up a.ppm
    assert_refuses 2 'applies only' imgcrop --trim 1 --background red a.ppm
}
