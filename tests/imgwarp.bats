#!/usr/bin/env bats
load helpers

# value_at X Y: of the grey float image on standard input.
value_at() {
    imgcrop --region "1x1+$1+$2" | floats 1
}

steady_flow() {
    perl -e '($w, $h, @uv) = @ARGV; print pack "a4 l<2 f<*", "PIEH", $w, $h, (@uv) x ($w * $h)' -- "$@"
}

@test "whole-pixel moves are exact with every interpolating filter" {
    noise_picture 150 90 >a.ppm
    for filter in bilinear nearest area catmull-rom lanczos; do
        imgwarp --filter $filter --rotate 90 --expand a.ppm | cmp - <(pamflip -ccw a.ppm)
        imgwarp --filter $filter --reflect horizontal --stored a.ppm | cmp - <(pamflip -lr a.ppm)
        imgwarp --filter $filter --translate 7,-3 -b white a.ppm |
            cmp - <(pamcut 0 3 143 87 a.ppm | pnmpad -white -left 7 -bottom 3)
    done
    imgwarp --reflect -45 --size 90x150 a.ppm | cmp - <(pamflip -xy a.ppm)
    imgwarp --translate 200,-100 -e mirror a.ppm | cmp - <(imgcrop --region 150x90-200+100 -e mirror a.ppm)
    imgwarp --translate 20,-100 -e clamp a.ppm | cmp - <(imgcrop --region 150x90-20+100 -e clamp a.ppm)
    pamcut -width 1 a.ppm | imgwarp --rotate 180 | cmp - <(pamcut -width 1 a.ppm | pamflip -r180)
}

# shellcheck disable=SC2016 # Perl's variables
@test "a ramp shows where each pixel came from" {
    draw_float 201 101 x >x.pfm
    draw_float 201 101 y >y.pfm
    # 20 right of the centre shows what lay 30 degrees clockwise of that.
    assert_near "$(imgwarp --rotate 30 x.pfm | value_at 120 50)" 117.32 0.011
    assert_near "$(imgwarp --rotate 30 y.pfm | value_at 120 50)" 60 0.001
    assert_near "$(imgwarp --shear 0.1 x.pfm | value_at 80 70)" 78 0.001
    assert_near "$(imgwarp --scale 2 --center 10,10 x.pfm | value_at 31 9)" 20.5 0.001
    assert_near "$(imgwarp --translate 10,0 --scale 2 x.pfm | value_at 100 9)" 90 0.001
    assert_near "$(imgwarp --scale 2 --translate 10,0 x.pfm | value_at 100 9)" 95 0.001
    assert_near "$(imgwarp --scale 2 --translate 10,0 --invert x.pfm | value_at 90 50)" 90 0.001
    assert_near "$(imgwarp --matrix '1 0 0; 0 1 0; -0.001 0 1' x.pfm | value_at 100 9)" 90.909 0.002
    assert_near "$(imgwarp --matrix '-2 0 0; 0 -2 0; 0.002 0 -2' x.pfm | value_at 100 9)" 90.909 0.002
    echo '{"width":201,"height":101,"K":[[100,0,100],[0,100,50],[0,0,1]],"t":[0,0,0],
        "dist":[-0.2,0.1,0.01,0.02,0.3],"R":[[1,0,0],[0,1,0],[0,0,1]]}' >camera.json
    # OpenCV's formula at (-0.4, 0.3).
    assert_near "$(imgwarp --undistort camera.json x.pfm | value_at 60 80)" 62.4625 0.002
    assert_near "$(imgwarp --undistort camera.json y.pfm | value_at 60 80)" 78.7781 0.002
}

@test "8-bit pictures agree with floats" {
    noise_picture 300 200 >rgb
    ppmtopgm rgb >gray
    for name in rgb gray; do
        for filter in bilinear catmull-rom; do
            imgwarp -r 33 -e mirror --filter $filter --stored $name >bytes
            pamtopfm $name | imgwarp -r 33 -e mirror --filter $filter | imgconvert -q -d 8 >floats
            assert [ "$(largest_difference bytes floats)" -le 1 ]
        done
    done
    imgwarp -r 33 rgb >bytes
    pamdepth 65535 rgb | imgwarp -r 33 | pamdepth 255 >words
    assert [ "$(largest_difference bytes words)" -le 1 ]
}

@test "scaling is imgresize's, however steep" {
    noise_picture 400 200 >a.ppm
    for filter in bilinear area lanczos mitchell gaussian; do
        for scale in 0.5 0.2 0.025; do
            imgwarp --scale $scale --expand --filter $filter a.ppm >warped
            imgresize --scale $scale --filter $filter a.ppm >resized
            assert [ "$(largest_difference warped resized)" -le 1 ]
        done
    done
    imgwarp --scale 3,0.1 --expand a.ppm >warped
    imgresize --size 1200x20 --filter bilinear a.ppm >resized
    assert [ "$(largest_difference warped resized)" -le 1 ]
}

@test "a shrunken chessboard is grey, in light or as stored, up to the horizon" {
    draw_gray 400 400 '(x + y) % 2 * 255' >board.pgm
    imgwarp --rotate 17 --scale 0.3 --size 60x60 board.pgm >light
    assert_near "$(pamsumm -min -brief light)" 188 2
    assert_near "$(pamsumm -max -brief light)" 188 2
    imgwarp --matrix '0.4 0.5 0; 0 0.9 0; 0 0.005 1' --stored -e mirror --size 200x175 board.pgm |
        pamcut -top 40 >stored
    assert_near "$(pamsumm -mean -brief stored)" 127.5 1
    assert_near "$(pamsumm -max -brief stored)" 128 16
}

@test "a clamped edge repeats the border pixels alone, with any filter and at any shrinking" {
    draw_gray 60 60 'y == 59 ? 200 : x * y % 7 * 30' >a.pgm
    for move in '1 0 0; 0 1 -100' '0.2 0 0; 0 0.2 -20' '0.6 0.1 2; 0 0.7 -80; 0 0.002 1'; do
        imgwarp --matrix "$move" --filter lanczos -e clamp a.pgm | cmp - <(draw_gray 60 60 200 | imgconvert)
    done
}

@test "shrinking one way leaves the other sharp, and nothing shows from behind the horizon" {
    draw_gray 64 64 'x % 2 * 255' >bars.pgm
    assert_equal "$(imgwarp -s 1,0.1 -r 90 --size 1x4 bars.pgm | samples)" '255 0 255 0'
    pgmmake 1 100 100 | imgwarp --matrix '1 0 0; 0 1 0; 0 0.02 -0.3' --translate 200,100 \
        --size 400x300 >out
    assert_equal "$(pamcut -height 140 out | pamsumm -max -brief)" 0
    assert_equal "$(pamsumm -max -brief out)" 255
}

@test "alpha measures the outline's area, and clear colour does not leak" {
    ppmmake red 40 30 | imgconvert -c rgba | imgwarp --rotate 25 --expand >out.pam
    assert_near "$(pamchannel 3 <out.pam | pamsumm -sum -brief)" $((40 * 30 * 255)) 300
    printf 'P7\nWIDTH 2\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n\377\0\0\376\0\377\0\0' |
        imgwarp --translate -0.5,0 --size 1x1 >out.pam
    assert_equal "$(samples <out.pam)" '255 0 0 127'
}

@test "unknowns are skipped, labels stay labels, and flow vectors move" {
    assert_equal "$(float_image 4 1 4 8 inf 20 | imgwarp -t 0.25,0 | floats 4)" '4 7 Inf 20'
    assert_equal "$(float_image 4 1 4 8 inf 20 | imgwarp -t 1,0 | floats 4)" 'Inf 4 8 Inf'
    draw_gray 40 40 '(x > y) * 100 + 7' | imgconvert --kind labels | imgwarp -r 30 -s 0.7 >out
    grep -aq 'lightpipe labels' out
    assert_equal "$(pgmhist -machine out | awk '$2 { print $1 }' | xargs)" '0 7 107'
    assert_equal "$(steady_flow 3 3 2 1 | imgwarp -r 90 -s 3 | floats 2)" '3 -6'
    assert_equal "$(pbmmake -gray 8 8 | imgwarp -r 10 | shape)" '8 8 1 255'
}

@test "a transform is read as text or JSON, and streams are paired" {
    noise_picture 20 10 >a.ppm
    imgwarp -t 3,2 a.ppm >first
    imgwarp -t 1,0 a.ppm >second
    for text in '1 0 3\n0 1 2' '\xEF\xBB\xBF# H\r\n1,0,3\r\n0,1,2\r\n0,0,1\r\n' \
        '[[2. 0. 6.e+00]\n [0. 2. 4.]\n [0. 0. 2.]]' '{"matrix":[[1,0,3],[0,1,2]],"rms":1}'; do
        imgwarp --transform <(printf %b "$text") a.ppm | cmp - first
    done
    printf '{"matrix":[[1,0,%d],[0,1,%d],[0,0,1]]}\n' 3 2 1 0 >two.json
    imgwarp --transform two.json a.ppm | cmp - <(cat first second)
    imgwarp --transform two.json a.ppm a.ppm | cmp - <(cat first second)
    head -1 two.json | imgwarp --transform - a.ppm a.ppm | cmp - <(cat first first)
    assert_refuses 1 'ends after 2 transforms' imgwarp --transform two.json a.ppm a.ppm a.ppm
    assert_refuses 1 'more transforms than the 2' imgwarp --transform <(cat two.json two.json) a.ppm a.ppm
}

@test "flow takes the second frame back onto the first" {
    noise_picture 90 70 >a.ppm
    pnminvert a.ppm >b.ppm
    steady_flow 90 70 2 -1 >one.flo
    steady_flow 90 70 0 0 >none.flo
    imgwarp -t -2,1 a.ppm >moved
    imgwarp --flow one.flo a.ppm | cmp - moved
    imgwarp --flow one.flo a.ppm a.ppm | cmp - <(cat moved moved)
    imgwarp --flow <(cat one.flo) a.ppm a.ppm a.ppm a.ppm | cmp - <(cat moved moved moved moved)
    cat one.flo none.flo >two.flo
    imgwarp --flow two.flo a.ppm | cmp - <(cat moved a.ppm)
    imgwarp --flow two.flo b.ppm a.ppm b.ppm | cmp - <(cat moved b.ppm)
    imgwarp --flow two.flo --in-step a.ppm b.ppm | cmp - <(cat moved b.ppm)
    assert_refuses 1 'too many flows for 2 frames' imgwarp --flow two.flo a.ppm b.ppm
    assert_refuses 1 'ends after 2 flows' imgwarp --flow two.flo a.ppm b.ppm a.ppm b.ppm
    assert_equal "$(draw_gray 3 1 '10 + 10 * x' |
        imgwarp --stored --flow <(flow_image 3 1 0.5 0 1e10 1e10 0 0) | samples)" '15 0 30'
}

@test "refusals point at the place" {
    noise_picture 20 10 >a.ppm
    printf '1 0 0\n0 1 x\n' >word
    printf '1 0 0\n0 1\n0 0 1\n' >short
    printf '1 2 0\n2 4 0\n' >flat
    printf '\n{"H":[]}\n' >keyless
    assert_refuses 1 "word:2: 'x' is not a number" imgwarp --transform word a.ppm
    assert_refuses 1 'short:2: .* 3 numbers, not 2' imgwarp --transform short a.ppm
    assert_refuses 1 'flat.*singular' imgwarp --transform flat a.ppm
    assert_refuses 1 'keyless:2: .*no "matrix"' imgwarp --transform keyless a.ppm
    assert_refuses 1 'not flow' imgwarp --flow a.ppm a.ppm
    assert_refuses 1 'flow is 1x1' imgwarp --flow <(flow_image 1 1 0 0) a.ppm
    assert_refuses 1 horizon imgwarp --matrix '1 0 0 0 1 0 0.1 0 -1' --expand a.ppm
    assert_refuses 2 'say how' imgwarp a.ppm
    assert_refuses 2 flattens imgwarp --scale 0 a.ppm
    assert_refuses 2 'center applies only' imgwarp -t 1,1 --center 0,0 a.ppm
}

@test "every 8-bit level survives the trip through light" {
    pgmramp -lr 256 200 >levels.pgm
    imgwarp --translate 0,0.5 --edge clamp levels.pgm | cmp - levels.pgm
}
