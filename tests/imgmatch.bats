#!/usr/bin/env bats
load helpers
load models
load scenery

# assert_finds "MATRIX" TOLERANCE FIRST SECOND
assert_finds() {
    local found
    found=$(imgmatch -f tsv "$3" "$4" | keyfit | json_numbers matrix)
    assert_near "$(corner_miss "$found" "$1" 240 200)" 0 "$2"
}

@test "turning, halving and relighting by Netpbm are undone without bias" {
    scenery 240 200 >a.pgm
    assert_finds '0 1 0 -1 0 239 0 0 1' 0.05 a.pgm <(pamflip -r90 a.pgm)
    assert_finds '-1 0 239 0 -1 199 0 0 1' 0.05 a.pgm <(pamflip -r180 a.pgm)
    assert_finds '0.5 0 -0.25 0 0.5 -0.25 0 0 1' 0.15 a.pgm <(pamscale -linear 0.5 a.pgm)
    assert_finds '1 0 0 0 1 0 0 0 1' 0.15 a.pgm <(pnmgamma 1.8 a.pgm | pamfunc -multiplier 0.3)
}

# waves "MATRIX": an endless pattern, sampled where the matrix takes each pixel.
waves() {
    local m
    read -r -a m <<<"$1"
    local w="(${m[6]} * x + ${m[7]} * y + 1)"
    draw_gray 240 200 "128 + 0 * (u = (${m[0]} * x + ${m[1]} * y + ${m[2]}) / $w) + \
        0 * (v = (${m[3]} * x + ${m[4]} * y + ${m[5]}) / $w) + \
        40 * (sin(u / 3 + 3 * sin(v / 11)) + sin(v / 2.3 + 4 * sin(u / 13)) + \
        sin((u + v) / 4.1 + 5 * sin((u - v) / 17)))"
}

@test "known similar, affine and projective warps are recovered" {
    waves '1 0 0 0 1 0 0 0 1' >a.pgm
    for matrix in '1.1 0.8 -90 -0.8 1.1 80 0 0 1' '0.7 0.3 10 -0.05 1 5 0 0 1' \
        '1 0.1 5 0 1.1 -4 0.001 0.0004 1'; do
        assert_finds "$matrix" 1 <(waves "$matrix") a.pgm
    done
}

@test "tables match as their pictures do, also piped, and a still is repeated" {
    scenery 90 70 >a.pgm
    pamflip -r90 a.pgm >b.pgm
    imgsift a.pgm -o a.tsv
    imgmatch -f tsv a.pgm b.pgm >expected
    imgmatch a.tsv b.pgm | cmp - expected
    imgsift -f json b.pgm | imgmatch a.tsv - | cmp - expected
    assert_equal "$(cat b.pgm a.pgm b.pgm | imgmatch -f tsv - a.pgm | column image | uniq | xargs)" '0 1 2'
    assert_refuses 1 'ends after 2' imgmatch <(cat a.pgm a.pgm) <(cat b.pgm b.pgm b.pgm)
    assert_equal "$(imgmatch a.pgm b.pgm | shape)" '160 90 3 255'
    assert_refuses 2 'only pictures can be drawn' imgmatch -f png a.tsv b.pgm
}

@test "the ratio and mutual tests, on descriptors of any length" {
    printf 'x y d0 d1 d2\n1 0 0 0 0\n2 0 0.1 0 0\n3 0 5 5 0.45\n' >a
    printf 'x y d0 d1 d2\n7 0 -0.3 0.4 0\n8 0 5 5 0\n9 0 5 5 1\n' >b
    pairs() { imgmatch "$@" a b | awk 'NR > 1 { print $2 + 0, $4 + 0, $6 }' | xargs; }
    assert_equal "$(pairs)" '1 7 0.5'
    assert_equal "$(pairs --ratio 0.9)" '1 7 0.5 3 8 0.45'
    assert_equal "$(pairs --no-mutual)" '1 7 0.5 2 7 0.56569'
    assert_refuses 1 'descriptors differ' imgmatch a <(printf 'x y d0\n1 1 1\n')
    assert_refuses 1 'no descriptors' imgmatch a <(printf 'x y\n1 1\n')
}

@test "large sets are searched in part, and still nearly all are found" {
    for side in 0 1; do
        awk -v side=$side 'BEGIN { srand(1); print "x y d0 d1 d2 d3 d4 d5"
            for (i = 0; i < 12500; i++) { printf "%d 0", i
                for (k = 0; k < 6; k++) printf " %.3f", rand() + side * 0.02 * rand(); print "" } }' >"$side"
    done
    assert [ "$(imgmatch 0 1 | awk '$2 == $4' | wc -l)" -gt 12400 ]
}

@test "unrelated and blank pictures give no model" {
    scenery 240 200 1 >a.pgm
    for other in 'scenery 240 200 2' 'pgmmake 0.5 80 60'; do
        $other | imgmatch -f tsv --ratio 0.95 a.pgm - >matches
        assert_refuses 3 'no homography model fits: .*[0-9]+ matches' keyfit matches
    done
}

@test "a network's layer matches turned pictures, as pictures or as tables" {
    narrow_resnet 1 >net
    scenery 120 100 >a.pgm
    pamflip -r90 a.pgm >b.pgm
    imgmatch --model net --points 40 -f tsv a.pgm b.pgm >direct
    assert_near "$(corner_miss "$(keyfit direct | json_numbers matrix)" '0 1 0 -1 0 119 0 0 1' 120 100)" 0 0.1
    imgmatch --model net --points 40 -f tsv -j 1 a.pgm b.pgm | cmp - direct
    imgsift --max 40 -f tsv a.pgm | imgdescribe --model net --points - a.pgm >a.tsv
    assert [ "$(imgmatch --model net a.tsv a.pgm --points 40 | column distance | awk '$1 < 20' | wc -l)" -ge 38 ]
    assert_refuses 1 'descriptors differ' imgmatch a.tsv b.pgm
    assert_refuses 2 'to pictures' imgmatch --model net a.tsv a.tsv
}
