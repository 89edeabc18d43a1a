#!/usr/bin/env bats
load helpers
load scenery

cut_three() {
    scenery 400 140 >whole.pgm
    for i in 0 1 2; do
        pamcut -left $((110 * i)) -width 180 whole.pgm >"part$i.pgm"
    done
}

@test "parts in any order give the whole again, and a stranger is left out" {
    cut_three
    imgstitch part2.pgm part0.pgm part1.pgm | imgcompare --min-psnr 40 whole.pgm
    scenery 180 140 5 >stranger.pgm
    cat part1.pgm stranger.pgm part2.pgm part0.pgm | imgstitch 2>log | imgcompare --min-psnr 40 whole.pgm
    assert_regex "$(<log)" 'frame 1 is left out'
    assert_refuses 3 'no two of the 2 photos overlap' imgstitch part0.pgm stranger.pgm
    assert_refuses 3 'at least two' imgstitch part0.pgm
}

@test "exposures are matched" {
    cut_three
    pamdepth 65535 whole.pgm | pamfunc -multiplier 0.6 >truth.pgm
    for part in 0:0.45 1:0.6 2:0.8; do # their geometric mean is 0.6
        pamdepth 65535 "part${part%:*}.pgm" | pamfunc -multiplier "${part#*:}"
    done >parts.pgm
    imgstitch parts.pgm | imgcompare --min-psnr 42 truth.pgm
    run -3 imgcompare --min-psnr 30 truth.pgm <(imgstitch --keep-exposure parts.pgm)
}

@test "a seam goes round a thing that is in one photo only" {
    cut_three
    pgmmake 1 20 30 | pnmpaste - 135 50 part0.pgm >visited.pgm
    imgstitch visited.pgm part1.pgm | pamcut 135 50 20 30 >place.pgm
    (($(pamsumm -min -brief place.pgm) > 220)) ||
        imgcompare --min-psnr 25 place.pgm <(pamcut 135 50 20 30 whole.pgm)
}

@test "a full turn becomes a cylinder of the right radius" {
    scenery 880 150 | pamtable | awk '{ for (i = 1; i <= NF; i++) wall[NR - 1, i - 1] = $i }
        END { radius = 440 / atan2(0, -1); for (n = 0; n < 10; n++) { print "P2 160 120 255"
            for (y = -59.5; y < 60; y++) for (x = -79.5; x < 80; x++) {
                u = n * 3 % 10 * 88 + 880 + radius * atan2(x, radius); i = int(u); u -= i
                v = 75 + radius * y / sqrt(x * x + radius ^ 2); j = int(v); v -= j
                a = wall[j, i % 880] * (1 - u) + wall[j, (i + 1) % 880] * u
                b = wall[j + 1, i % 880] * (1 - u) + wall[j + 1, (i + 1) % 880] * u
                print int(a + v * (b - a) + 0.5) } } }' >views.pgm
    imgstitch --save-transforms saved views.pgm >round.pgm
    assert_all_near "$(shape <round.pgm)" '880 120 1 255' 2
    imgstitch --transforms saved views.pgm | imgcompare --min-psnr 60 round.pgm
    imgstitch --transforms saved --crop --background none views.pgm >cropped.pam
    assert_all_near "$(shape <cropped.pam)" '880 114 2 255' 3
    assert [ "$(pamchannel 1 <cropped.pam | pamsumm -brief -min)" -gt 250 ]
    assert_refuses 3 'too wide for a plane' imgstitch --projection planar views.pgm
    # It is the wall again, but for where it was cut.
    scenery 880 150 >wall.pgm
    imgmatch -f tsv round.pgm <(pamcut -width 400 wall.pgm) | keyfit -m translation >fit
    assert [ "$(json_numbers inliers <fit)" -gt 300 ]
    assert_near "$(json_numbers rms <fit)" 0 0.6
}

@test "transforms are saved, and reused by name and on streams" {
    cut_three
    imgstitch --save-transforms saved part0.pgm part1.pgm >first.pgm
    assert_near "$(corner_miss "$(tail -n 1 saved | json_numbers matrix)" '1 0 110 0 1 0 0 0 1' 180 140)" 0 0.2
    imgstitch -t saved part1.pgm part0.pgm | imgcompare --min-psnr 60 first.pgm
    imgstitch -t saved <(cat part0.pgm part1.pgm) <(cat part1.pgm part2.pgm) -o frame%d.pgm
    imgcompare --min-psnr 40 frame1.pgm <(pamcut -left 110 whole.pgm)
    assert_refuses 1 '2 transforms but 3 photos' imgstitch -t saved part?.pgm
    assert_refuses 1 'was made for 180x140' imgstitch -t saved part0.pgm whole.pgm
}

@test "what no photo reaches is black, a colour, transparent or unknown" {
    printf '{"matrix":[[1,0,%d],[0,1,0]]}\n' 0 2 >apart
    pgmmake 1 1 1 >dot.pgm
    assert_equal "$(imgstitch -t apart dot.pgm dot.pgm | samples)" '255 0 255'
    assert_equal "$(imgstitch -t apart -b red dot.pgm dot.pgm | samples)" '255 255 255 255 0 0 255 255 255'
    assert_equal "$(imgstitch -t apart -b none dot.pgm dot.pgm | samples)" '255 255 0 0 255 255'
    assert_equal "$(imgstitch -t apart <(float_image 1 1 -7) <(float_image 1 1 9) | floats 3)" '-7 Inf 9'
}

@test "many parts out of order find their neighbours" {
    scenery 1810 80 >whole.pgm
    for i in {0..34}; do
        pamcut -left $((i * 13 % 35 * 50)) -width 110 whole.pgm
    done | imgstitch --projection planar --save-transforms places.json -o out.pgm
    refute grep -q unused places.json
    assert_near "$(pamfile -size out.pgm | cut -d' ' -f1)" 1810 120
}

@test "--crop keeps the largest rectangle that the photos fill" {
    scenery 200 100 >whole.pgm
    pamcut 0 0 120 80 whole.pgm >left.pgm
    pamcut 70 15 130 85 whole.pgm >right.pgm
    echo '{"matrix": [[1,0,0],[0,1,0]]} {"matrix": [[1,0,70],[0,1,15]]}' >places
    imgstitch --crop -t places left.pgm right.pgm | imgcompare --min-psnr 45 <(pamcut 0 15 200 65 whole.pgm)
}

@test "photos of a middling size are placed exactly, though they are not enlarged" {
    scenery 350 175 | imgresize --size 700x350 >whole.pgm
    pamcut -left 0 -width 460 whole.pgm >left.pgm
    pamcut -left 239 whole.pgm >right.pgm
    imgstitch left.pgm right.pgm | imgcompare --min-psnr 50 whole.pgm
}
