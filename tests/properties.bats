#!/usr/bin/env bats
# What must hold for any input, tried on random ones. SEED=N and CASES=N try others.
# shellcheck disable=SC2154 # pick sets variables by name
load helpers

# pick VARIABLE LOW HIGH. Bash's own generator differs between its versions.
pick() {
    state=$(((state * 1103515245 + 12345) % 2147483648))
    printf -v "$1" %d $(($2 + (state >> 8) % ($3 - $2 + 1)))
}

# pick_from VARIABLE CHOICE...
pick_from() {
    pick index 2 $#
    printf -v "$1" %s "${!index}"
}

# each_case PROPERTY
each_case() {
    for ((number = 0; number < ${CASES:-8}; number++)); do
        state=$((${SEED:-1} * 100003 + BATS_TEST_NUMBER * 1009 + number * 7919))
        echo "SEED=${SEED:-1}, case $number"
        "$1"
    done
}

# Writes `in`, of a width, height and channels that are picked, and with one of the maxvals given.
random_picture() {
    pick_from width 1 2 7 16 17 33 65
    pick_from height 1 2 5 16 17 35
    pick channels 1 "${MOST_CHANNELS:-4}"
    pick_from maxval "$@"
    perl -e '($w, $h, $c, $m, $seed) = @ARGV; srand $seed;
        $type = (qw(GRAYSCALE GRAYSCALE_ALPHA RGB RGB_ALPHA))[$c - 1];
        print "P7\nWIDTH $w\nHEIGHT $h\nDEPTH $c\nMAXVAL $m\nTUPLTYPE $type\nENDHDR\n",
            pack $m > 255 ? "n*" : "C*", map { int rand $m + 1 } 1 .. $w * $h * $c' \
        "$width" "$height" "$channels" "$maxval" "$state" | imgconvert >in
}

formats() {
    random_picture 255 65535
    pick_from first pam png npy
    pick_from second pnm png npy
    imgconvert -f "$first" in | imgconvert -f "$second" | imgconvert -f pnm | cmp - in
    ((channels != 2)) || return 0 # two floats are flow, so these would come back as RGBA
    imgconvert --depth float in | imgconvert --depth $((maxval > 255 ? 16 : 8)) -f pnm | cmp - in
}
@test "lossless formats and floats give a picture back" {
    each_case formats
}

flips() {
    random_picture 3 255 1023 65535
    imgcrop --flip horizontal in | imgcrop --flip horizontal | cmp - in
    imgcrop --flip horizontal in | imgcrop --flip vertical | cmp - <(imgcrop --rotate 180 in)
    imgcrop --rotate 90 in | imgcrop --rotate 270 | cmp - in
    imgcrop --rotate 90 in | pamtopam | cmp - <(pamflip -r90 in | pamtopam)
}
@test "flips and turns compose as they should" {
    each_case flips
}

tiles() {
    random_picture 3 255 65535
    until ((width > 1 && height > 1)); do random_picture 3 255 65535; done
    pick x 1 $((width - 1))
    pick y 1 $((height - 1))
    for region in "${x}x$y+0+0" "$((width - x))x$y+$x+0" "${x}x$((height - y))+0+$y" \
        "$((width - x))x$((height - y))+$x+$y"; do
        imgcrop --region "$region" in
    done | imgtile --assemble --columns 2 | cmp - in
}
@test "a picture that is cut anywhere is assembled again" {
    each_case tiles
}

shifts() {
    MOST_CHANNELS=1 random_picture 255 65535
    pick x 0 9
    pick y 0 9
    pick_from filter lanczos bilinear nearest
    imgwarp --filter "$filter" --size $((width + x))x$((height + y)) \
        --transform <(echo 1 0 "$x" 0 1 "$y") in |
        imgwarp --filter "$filter" --size "${width}x$height" --transform <(echo 1 0 "-$x" 0 1 "-$y") |
        cmp - in
    pick scale 2 5
    imgresize --filter nearest --scale "$scale" in |
        imgresize --filter area --size "${width}x$height" | cmp - in
}
@test "a move and its inverse, and an enlargement and its mean, change nothing" {
    each_case shifts
}

symmetry() {
    random_picture 255 65535
    pick radius 1 6
    pick_from filter "imgsmooth --method median" "imgmorph --op dilate" "imgmorph --op open"
    pick_from axis horizontal vertical transpose
    $filter --radius "$radius" in | imgcrop --flip "$axis" >expected
    imgcrop --flip "$axis" in | $filter --radius "$radius" | cmp - expected
}
@test "rank filters commute with flips" {
    each_case symmetry
}

openings() {
    MOST_CHANNELS=1 random_picture 1 255
    pick radius 1 4
    imgmorph --op open --radius "$radius" in >opened
    imgmorph --op open --radius "$radius" opened | cmp - opened
    assert_equal "$(pamarith -subtract opened in | pamsumm -max -brief)" 0
}
@test "an opening adds nothing, and a second changes nothing" {
    each_case openings
}

threads() {
    pick width 1 900
    pick size 1 9
    pick count 2 7
    imggen perlin --size "${width}x$((200000 / (width + 20)))" --seed "$state" >in
    pick_from filter "imgsmooth --sigma $size" "imgresize --scale 0.$size" "imgwarp --rotate ${size}7" \
        "imgnoise --sigma $size%" "imgmorph --op close --radius $size" "imgstat --percentiles $size"
    $filter -j "$count" in | cmp - <($filter -j 1 in)
}
@test "the bytes do not depend on the threads, at any shape" {
    each_case threads
}

random_mesh() {
    pick_from shape sphere torus cone box cylinder
    pick segments 3 9
    pick angle 1 359
    pick x -50 50
    objgen "$shape" --segments "$segments" | objxform --rotate "x,$angle" --translate "$x,1,0" >in
}

corners() {
    perl -0777 -ne 'print unpack "x84 (x12 a36 x2)*"'
}

mesh_formats() {
    random_mesh
    pick_from first obj ply-text ply
    pick_from second stl stl-text
    objconvert -f stl in | corners >expected
    objconvert -f "$first" in | objconvert -f "$second" | objconvert -f stl | corners |
        cmp - expected
}
@test "every mesh format keeps the triangles exactly" {
    each_case mesh_formats
}

mesh_moves() {
    random_mesh
    pick scale 2 9
    objxform --rotate "y,$angle" --scale "$scale" in >moved
    read -r before after < <(objstat in moved | column volume | xargs)
    assert_near "$(awk "BEGIN { print $after / $before / $scale ^ 3 }")" 1 0.001
    objxform --scale "1/$scale" --rotate "y,-$angle" moved | objconvert -f obj | grep '^v ' >back
    assert_near "$(objconvert -f obj in | grep '^v ' | paste - back | awk '
        { for (i = 2; i <= 4; i++) sum += ($i - $(i + 4)) ^ 2 } END { print sum / NR }')" 0 1e-9
}
@test "a mesh's volume follows its scale, and the inverse transform restores it" {
    each_case mesh_moves
}

cameras() {
    random_mesh
    pick fov 10 120
    pick_from format middlebury matrices nerf
    campath --orbit 3 --fov "$fov" --size 64x48 in >given
    camconvert --to "$format" given | camconvert --size 64x48 >again
    assert_near "$(jq -n --slurpfile a given --slurpfile b again '[$a, $b | [.[] | .K, .R, .t] |
        flatten] | transpose | map(.[0] - .[1] | fabs) | max')" 0 1e-6
}
@test "cameras survive each format" {
    each_case cameras
}
