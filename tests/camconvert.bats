#!/usr/bin/env bats
load helpers
load cameras

# Fails unless the file's last camera is side_camera's.
assert_side_camera() {
    assert_keys "$1" 1e-6 width 640 K.0.0 500 K.1.1 400 K.0.2 300 K.1.2 200 \
        R.0.2 1 R.1.1 -1 R.2.0 1 t.0 0 t.2 5
}

# In COLMAP's text, side_camera's turn is w x y z = 0, 1, 0, 1 over the root of 2.
colmap_model() {
    mkdir -p "$1"
    printf '# a comment\n7 OPENCV 640 480 500 400 300.5 200.5 -0.1 0.02 0.003 0.004\n' >"$1/cameras.txt"
    printf '%s\n' '3 0 0.70710678119 0 0.70710678119 0 0 5 7 b 10.png' '' \
        '4 1 0 0 0 0 0 0 7 b 9.png' '1.5 2.5 -1' >"$1/images.txt"
    echo '5 1 2 3 255 0 51 0.5 4 0' >"$1/points3D.txt"
}

@test "COLMAP's text and binary models are read, with their images and points" {
    colmap_model sparse/0
    mkdir images binary
    touch 'images/b 9.png' 'images/b 10.png'
    camconvert sparse/0 --points cloud.ply >cameras.json
    assert_side_camera cameras.json
    assert_keys cameras.json 0 dist.0 -0.1 dist.3 0.004
    assert [ "$(key name <cameras.json | head -1)" -ef 'images/b 9.png' ]
    camconvert sparse/0/images.txt | cmp - cameras.json
    side_camera | camconvert --to colmap --points cloud.ply -o out
    assert_equal "$(tail -1 out/points3D.txt)" '1 1 2 3 255 0 51 -1'
    perl -e 'print pack "Q< L<2 Q<2 d<4", 1, 7, 1, 640, 480, 500, 400, 300.5, 200.5' >binary/cameras.bin
    perl -e 'print pack "Q< L< d<7 L< Z* Q< d<2 q<", 1, 3, 0, sqrt 0.5, 0, sqrt 0.5, 0, 0, 5, 7,
        "a.png", 1, 1, 2, -1' >binary/images.bin
    camconvert binary >cameras.json
    assert_side_camera cameras.json
    truncate -s -5 binary/images.bin
    assert_refuses 1 'images.bin.*truncated' camconvert binary
    side_camera >one.json
    assert_refuses 1 'would read instead' camconvert one.json --to colmap -o binary
}

@test "COLMAP's text is written with shared lenses and its own pixel centres" {
    (side_camera pics/a.png && side_camera pics/b.png && side_camera pics/c.png 0.1,0,0,0,0.2) |
        camconvert --to colmap --images pics -o model
    assert_equal "$(tail -n +2 model/cameras.txt | xargs)" \
        '1 PINHOLE 640 480 500 400 300.5 200.5 3 FULL_OPENCV 640 480 500 400 300.5 200.5 0.1 0 0 0 0.2 0 0 0'
    assert_equal "$(awk 'NR == 4 { printf "%.4f %.4f %s %s %s", $2, $3 * $5, $8, $9, $10 }' model/images.txt)" \
        '0.0000 0.5000 5 1 b.png'
}

@test "COLMAP's tracks and features refer to each other" {
    (side_camera a.png && side_camera b.png) >two.json
    printf 'v 0 0 0\nv 0 1 0\nv 1 1 1\n' >cloud.obj
    printf 'image point x y\nb.png 1 300 123\na.png 1 300 120\nb.png 0 300 200\n' >seen.tsv
    camconvert two.json --to colmap --points cloud.obj --tracks seen.tsv -o model
    assert_equal "$(sed -n '3p;5p' model/images.txt)" $'300.5 120.5 2\n300.5 123.5 2 300.5 200.5 1'
    assert_equal "$(tail -3 model/points3D.txt | cut -d ' ' -f 8-)" $'0 2 1\n1.5 2 0 1 0\n-1'
    echo 'a.png 3 0 0' >>seen.tsv
    assert_refuses 1 'seen.tsv:5: the cloud has no point 3' \
        camconvert two.json --to colmap --points cloud.obj --tracks seen.tsv -o model
    assert_refuses 2 'with --to colmap' camconvert two.json --tracks seen.tsv
}

@test "Middlebury's files are read, and sizes come from the pictures" {
    mkdir set
    pgmmake 0 640 480 >set/a.pgm
    printf '1\r\na.pgm 500 0 300 0 400 200 0 0 1 0 0 1 0 -1 0 1 0 0 0 0 5\r\n' >set/par.txt
    camconvert set/par.txt >cameras.json
    assert_side_camera cameras.json
    assert_equal "$(key name <cameras.json)" set/a.pgm
    camconvert cameras.json --to middlebury -o set/again.txt
    tr -d '\r' <set/par.txt | cmp - set/again.txt
    printf 'cam0=[7 0 3; 0 7 2; 0 0 1]\ncam1=[7 0 4; 0 7 2; 0 0 1]\nbaseline=178.5\nwidth=9\nheight=5\n' |
        camconvert >pair.json
    assert_keys pair.json 0 K.0.2 4 t.0 -178.5 width 9
}

@test "a matrix is split whatever its scale, sign and layout" {
    printf 'CONTOUR\n-600 0 -1000 -3000\n-400 800 0 -2000\n-2 0 0 -10\n' | camconvert --size 640x480 >cameras.json
    assert_side_camera cameras.json
    assert_equal "$(side_camera | camconvert --to matrices)" 'a.png 300 0 500 1500 200 -400 0 1000 1 0 0 5'
}

@test "matrices of a left-handed world see it with z negated" {
    campath --orbit 4 "$ROOT/docs/scenes/gears.obj" >truth.json
    camconvert truth.json --to matrices | awk -v CONVFMT=%.15g '{ $4 = -$4; $8 = -$8; $12 = -$12 } 1' >mirrored.txt
    assert_refuses 0 left-handed camconvert mirrored.txt --size 640x480
    assert_near "$(camconvert -q mirrored.txt --compare truth.json --fit none | column angle_max)" 0 1e-6
}

@test "TUM's poses go from the camera to the world, and keep their times" {
    side_camera >lens.json
    printf '# t\n1305031102.175304 -5 0 0 0.70710678119 0 0.70710678119 0\n' >path.txt
    camconvert path.txt --camera lens.json >cameras.json
    assert_side_camera cameras.json
    assert_equal "$(camconvert cameras.json --to tum | tail -1 | cut -d ' ' -f 1)" 1305031102.175304
    assert_equal "$(side_camera rgb/12.5.png | camconvert --to tum | tail -1 | cut -d ' ' -f 1-4)" '12.500000 -5 0 0'
    assert_refuses 2 'with --camera' camconvert path.txt
}

@test "NeRF's cameras look along -z with y up" {
    pgmmake 0 40 30 | pnmtopng >r_0.png
    echo '{"camera_angle_x": 1.5707963268, "frames": [{"file_path": "./r_0",
        "transform_matrix": [[0,0,-1,-5], [0,1,0,0], [1,0,0,0], [0,0,0,1]]}]}' >transforms.json
    camconvert transforms.json >cameras.json
    assert_keys cameras.json 1e-6 K.0.0 20 K.1.1 20 K.0.2 19.5 K.1.2 14.5 R.0.2 1 R.1.1 -1 R.2.0 1 t.2 5
    (side_camera a.png 0.1,0,0,0,0 && side_camera b.png) | camconvert --to nerf >two.json
    assert_keys two.json 0 frames.0.k1 0.1 frames.1.cx 300.5 frames.1.transform_matrix.0.2 -1
    camconvert two.json >cameras.json
    assert_side_camera cameras.json
}

# A square of poses with side 2, and the same turned a quarter about z, doubled and moved.
squares() {
    printf '%s 0 0 0 1\n' '0 1 1 0' '1 -1 1 0' '2 -1 -1 0' '3 1 -1 0' '4 0 0 0' >truth.txt
    printf '%s 0 0 0.70710678119 0.70710678119\n' '3.001 9 2 0' '2 9 -2 0' '1 5 -2 0' '0 5 2 0' >moved.txt
}

@test "poses are compared after the best similarity, rigid motion or none" {
    squares
    camconvert --compare truth.txt moved.txt >errors.tsv
    assert_equal "$(tail -1 errors.tsv | cut -f 1-3 | xargs)" '4 1 0.5'
    assert_near "$(column position_max <errors.tsv)" 0 1e-9
    assert_near "$(column angle_max <errors.tsv)" 0 1e-6
    assert_near "$(camconvert --compare truth.txt --fit rigid moved.txt | column position_rms)" 1.41421 1e-5
    assert_equal "$(camconvert --compare truth.txt --fit none --each moved.txt | column angle | xargs)" '90 90 90 90'
    camconvert --align truth.txt --to tum moved.txt >aligned.txt
    assert_near "$(camconvert --compare truth.txt --fit none aligned.txt | column position_max)" 0 1e-9
}

@test "cameras are paired by name, whatever the folder and order" {
    (side_camera x/a.png && side_camera x/b.png | sed 's/0,0,5/0,0,8/') >truth.json
    side_camera y/b.jpg | sed 's/500/550/' >one.json
    assert_equal "$(camconvert --compare truth.json --fit none --each one.json | tail -1 | xargs)" 'y/b.jpg 3 0 0.1'
    assert_refuses 3 '1 cameras in common' camconvert --compare truth.json one.json
}

@test "many cameras pair by name, also with a COLMAP model, which is sorted once it is read" {
    campath --orbit 40 | awk '{ sub(/^\{/, "{\"name\":\"" 99 - NR ".png\","); print }' >ring.json
    camconvert --to colmap ring.json -o model
    camconvert --compare model --fit none ring.json >errors.tsv
    assert_equal "$(tail -1 errors.tsv | cut -f 1)" 40
    assert_near "$(column position_max <errors.tsv)" 0 1e-6
}

@test "refusals" {
    echo 'a.png 1 2 3' 4 5 >odd.txt
    assert_refuses 1 'odd.txt: not a camera file' camconvert odd.txt
    assert_refuses 1 'odd.txt:1: 6 fields' camconvert --from tum odd.txt
    echo 1 0 0 0 0 1 0 0 0 0 0 1 >parallel.txt
    assert_refuses 1 'parallel.txt:1: .*singular' camconvert parallel.txt
    echo 1 0 0 0 0 1 0 0 0 0 1 1 >P.txt
    assert_refuses 2 'give --size' camconvert P.txt
    assert_refuses 2 'name it with -o' camconvert --to colmap P.txt
    colmap_model model
    assert_refuses 1 'cannot hold the name' camconvert model --to colmap -o copy
    sed -i s/OPENCV/OPENCV_FISHEYE/ model/cameras.txt
    assert_refuses 1 'cameras.txt:2: only pinhole' camconvert model
    side_camera a.png 0.1,0,0,0,0 >lens.json
    assert_refuses 0 'distortion, so it is dropped' camconvert lens.json --to matrices
}
