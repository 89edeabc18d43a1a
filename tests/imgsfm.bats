#!/usr/bin/env bats
load helpers
load multiview

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ring_wall
    ring_cameras 6 9 >true.json
    photograph true.json -o view%d.png
}

setup() {
    enter_test
    cp "$BATS_FILE_TMPDIR"/{true.json,view?.png} .
}

# Fewer features keep the tests quick.
imgsfm() {
    command imgsfm --max 200 "$@"
}

focal_lengths() {
    camera_rows <"$1" | cut -d ' ' -f 1 | xargs
}

# pose_error COLUMN [OPTION]...: of found.json against true.json.
pose_error() {
    camconvert --compare true.json "${@:2}" found.json | column "$1"
}

@test "it recovers rendered cameras and their focal length, from photos in any order" {
    command imgsfm view{3,0,5,1,4,2}.png | sort >found.json
    assert_near "$(shape_miss found.json true.json)" 0 0.015
    assert_all_near "$(focal_lengths found.json)" '140 140 140 140 140 140' 3
    assert_regex "$(head -1 found.json)" '^\{"name":"view0.png","frame":1,'
}

@test "the result stands upright and faces +z, with its points round the origin" {
    imgsfm view?.png --points points.obj --tracks tracks.tsv >found.json
    # How far up each camera's x axis points, and its mean direction in x and z.
    assert_all_near "$(camera_rows <found.json |
        awk '{ tilt += $3 ^ 2; down += $6; x += $8; z += $10 }
             END { print sqrt(tilt / NR), down / NR, x / NR, z / NR }')" '0 -1 0 -0.95' 0.06
    assert_near "$(awk '/^v / { n++; near += $2 ^ 2 + $3 ^ 2 + $4 ^ 2 < 1; red += $5 > $7 }
        END { print near / red }' points.obj)" 0.5 0.01
    assert_equal "$(column point <tracks.tsv | sort -u | wc -l)" "$(grep -c '^v ' points.obj)"
    assert_equal "$(column image <tracks.tsv | uniq | xargs)" "$(echo view?.png)"
}

@test "a known lens is kept, and two views suffice" {
    head -1 true.json >lens.json
    command imgsfm --camera lens.json view?.png >found.json
    assert_equal "$(focal_lengths found.json)" '140 140 140 140 140 140'
    assert_near "$(shape_miss found.json true.json)" 0 0.01
    assert_equal "$(imgsfm --camera true.json view0.png view1.png | wc -l)" 2
    head -2 true.json >two.json
    assert_refuses 1 'two.json: there is no camera for view2.png' imgsfm -c two.json view?.png
}

@test "it finds a zoom by itself, unless told that the lens is shared" {
    ring_cameras 7 8 1.2 '130 + i * 37 % 5 * 12' >true.json
    photograph true.json >zoom.ppm
    imgsfm zoom.ppm >found.json
    assert_all_near "$(focal_lengths found.json)" "$(focal_lengths true.json)" 6
    assert_near "$(shape_miss found.json true.json)" 0 0.04
    imgsfm -q --lens shared zoom.ppm >shared.json
    assert_equal "$(focal_lengths shared.json | xargs -n 1 | uniq | wc -l)" 1
}

@test "one zoomed photo among many gets a lens of its own" {
    ring_cameras 9 7 1.2 'i == 4 ? 170 : 140' >true.json
    photograph true.json | imgsfm >found.json
    assert_all_near "$(focal_lengths found.json)" "$(focal_lengths true.json)" 4
}

# with_exif MILLIMETRES: a JPEG that states this focal length for 35 mm film.
with_exif() {
    imgconvert -f jpeg | perl -0777 -pe 'BEGIN { $tiff = pack "a2 v V v(v v V V)V v(v v V V)V",
        "II", 42, 8, 1, 0x8769, 4, 1, 26, 0, 1, 0xA405, 3, 1, shift, 0 }
        substr($_, 2, 0) = pack "n n a6 a*", 0xFFE1, 8 + length $tiff, "Exif", $tiff' "$1"
}

@test "EXIF gives the focal length where the motion does not show it" {
    for x in 0 0.2 0.4; do
        echo '{"width":160,"height":120,"K":[[92.4,0,79.5],[0,92.4,59.5],[0,0,1]],
               "R":[[-1,0,0],[0,-1,0],[0,0,1]],"t":['$x',0,-1.5]}' >one.json
        photograph one.json | tee -a bare.ppm | with_exif 20 >"slide$x.jpg"
    done
    assert_refuses 3 'focal length would be off.*give --focal' imgsfm bare.ppm
    imgsfm slide*.jpg >found.json
    assert_all_near "$(focal_lengths found.json)" '92.4 92.4 92.4' 4
    imgsfm --focal 120 slide*.jpg >told.json
    assert_all_near "$(focal_lengths told.json)" '120 120 120' 12
}

@test "a badly stated focal length gives way to the images" {
    imgsfm --focal 600 view[0-3].png >found.json 2>said
    assert_regex "$(<said)" 'stated focal length of 600 pixels is ignored'
    assert_all_near "$(focal_lengths found.json)" '140 140 140 140' 7
}

@test "priors put the result in their world" {
    awk 'NR % 2 { sub(/^{/, "{\"name\":\"elsewhere/view" NR - 1 ".jpg\","); print }' true.json >some.json
    imgsfm --priors some.json --prior-sigma 0.01 --prior-angle 0.2 view?.png >found.json
    assert_all_near "$(camera_rows <found.json | cut -d ' ' -f 2- | xargs)" \
        "$(camera_rows <true.json | cut -d ' ' -f 2- | xargs)" 0.02
    assert_refuses 1 'no camera has the name' imgsfm --priors some.json view1.png view3.png
    assert_refuses 2 'only with --priors' imgsfm --prior-sigma 1 view?.png
}

@test "a prior that is far out is named and ignored" {
    sed '3s/"t":[^]]*/"t":[9,9,9/' true.json >stray.json
    imgsfm --camera true.json --priors stray.json view?.png >found.json 2>said
    assert_regex "$(<said)" '^imgsfm: warning: the prior of view2.png is ignored: it is 1[0-9.]* away'
    assert_near "$(pose_error position_max --fit none)" 0 0.02
}

@test "cameras that a few features hardly hold are refused" {
    campath --orbit 48 --size 320x240 "$ROOT"/docs/scenes/gears.obj | sed -n 1,4p |
        objrender --camera - "$ROOT"/docs/scenes/gears.obj >gears.ppm
    assert_refuses 3 'would be off by' imgsfm gears.ppm
}

@test "every frame of a slow video is placed, from fewer key frames" {
    ring_cameras 23 0.8 >true.json
    photograph true.json | imgsfm --tracks tracks.tsv >found.json
    assert_near "$(shape_miss found.json true.json)" 0 0.02
    assert_near "$(column image <tracks.tsv | uniq | wc -l)" 10 5
}

@test "closing a loop removes the drift" {
    ring_cameras 40 9 >true.json
    photograph true.json | imgnoise --sigma 3/255 >loop.ppm
    imgsfm --max 300 loop.ppm >closed.json
    imgsfm --max 300 --no-loops loop.ppm >open.json
    closed=$(shape_miss closed.json true.json)
    assert_near "$closed" 0 0.025
    assert_near "$closed" 0 "$(shape_miss open.json true.json | awk '{ print $1 / 2 }')"
}

@test "a place that only looks the same closes no loop" {
    cp "$BATS_FILE_TMPDIR"/wall.* .
    scenery 750 280 >half.pgm
    pamcat -lr half.pgm half.pgm | pnmtopng >wall.png
    ring_cameras 27 9 >true.json
    objrender --unlit --camera true.json wall.obj | imgsfm >found.json
    assert_near "$(shape_miss found.json true.json)" 0 0.1
}

@test "it names the images that it cannot place" {
    scenery 160 120 7 >stranger.pgm
    pgmmake 0.5 160 120 >blank.pgm
    run --separate-stderr -0 imgsfm view0.png stranger.pgm view[123].png blank.pgm
    assert_equal "${#lines[@]}" 4
    # shellcheck disable=SC2154 # run sets it
    assert_regex "$stderr" 'stranger.pgm is not placed: it matches no.*blank.pgm is not placed: it has too'
}

@test "a pure rotation, unrelated photos or one photo have no answer" {
    photograph <(ring_cameras 4 12 0) >pan.ppm
    assert_refuses 3 'only turns' imgsfm pan.ppm
    assert_refuses 3 'only turns' imgsfm --camera true.json pan.ppm
    assert_refuses 3 'too little parallax' imgsfm view0.png view0.png view0.png
    for seed in 1 2 3; do scenery 160 120 $seed; done >unrelated.pgm
    assert_refuses 3 'no two images' imgsfm unrelated.pgm
    assert_refuses 3 'no two images' imgsfm <(pgmmake 1 1 1) <(pgmmake 1 1 9)
    assert_refuses 3 'one image' imgsfm view0.png
}

@test "grey, 16-bit, float and alpha pictures go together" {
    imgconvert --channels gray view0.png >0.pgm
    imgconvert --depth 16 view1.png >1.ppm
    imgcalc 'x < 9 ? 0/0 : a' view2.png -f pfm >2.pfm
    imgconvert --channels rgba view3.png >3.pam
    imgsfm 0.pgm 1.ppm 2.pfm 3.pam >found.json
    assert_near "$(shape_miss found.json <(head -4 true.json))" 0 0.015
}
