#!/usr/bin/env bats
load helpers
load cameras

# assert_same_points A B: columns x, y and z agree.
assert_same_points() {
    for name in x y z; do
        paste <(column $name <"$1") <(column $name <"$2") |
            awk 'NF != 2 || !(($1 - $2) ^ 2 < 1e-10) { print; exit 1 }'
    done
}

three_cameras() {
    side_camera a.png -0.1,0.02,0.003,-0.002,0.01
    side_camera b.png | sed 's/\[0,0,5\]/[-1,0,5]/'
    side_camera c.png | sed 's/\[0,0,5\]/[0,2,6]/'
}

@test "projection follows the formula, with distortion" {
    side_camera >plain.json
    printf 'id x y z\nnear 0 1 2\nbehind -6 0 0\naside 0 0 9\n' >points.txt
    assert_equal "$(camproject -c plain.json points.txt | cut -f 1-5 | tail -n +2 | xargs)" \
        'a.png near 500.00000 120.00000 5 a.png behind nan nan -1 a.png aside 1200.00000 200.00000 5'
    assert_equal "$(camproject -c plain.json --visible points.txt | column point)" near
    # At (0.4, -0.2) the radial gain is 0.98, and p1 adds (-0.0016, 0.0028).
    side_camera a.png -0.1,0,0.01,0,0 >lens.json
    camproject -c lens.json points.txt >seen.tsv
    assert_near "$(column x <seen.tsv | head -1)" 495.2 1e-4
    assert_near "$(column y <seen.tsv | head -1)" 122.72 1e-4
    assert_equal "$(printf 'x y z\n0 0 15\n' | camproject -c lens.json | column x)" nan
}

@test "a mesh's vertices are projected, from a file or a pipe" {
    side_camera >plain.json
    printf 'v 0 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\n' >one.obj
    assert_equal "$(camproject -c plain.json one.obj | column y | xargs)" '200.00000 120.00000 200.00000'
    camproject -c plain.json --mesh <one.obj >piped.tsv
    camproject -c plain.json one.obj | cmp - piped.tsv
}

@test "back-projection undoes projection, and meets planes" {
    three_cameras >cameras.json
    cube_points 9 >points.tsv
    camproject -c cameras.json points.tsv | camproject -c cameras.json --op back-project >back.tsv
    (cat points.tsv && tail -q -n +2 points.tsv points.tsv) >thrice.tsv
    assert_same_points thrice.tsv back.tsv
    side_camera >plain.json
    back() { printf 'x y\n300 280\n' | camproject -c plain.json --op back-project "$@" | tail -1 | cut -f 3- | xargs; }
    assert_equal "$(back --depth 10)" '5 -2 0'
    assert_equal "$(back --plane 0,1,0,1)" '0 -1 0'
    assert_equal "$(back --plane 0,1,0,-1)" 'nan nan nan'
    assert_equal "$(back)" '-5 0 0 0.9805806757 -0.1961161351 0'
}

@test "tracks and matches are triangulated" {
    three_cameras >cameras.json
    cube_points 9 >points.tsv
    camproject -c cameras.json points.tsv | camproject -c cameras.json --op triangulate >found.tsv
    assert_same_points points.tsv found.tsv
    assert_equal "$(column views <found.tsv | uniq)" 3
    tail -2 cameras.json >pair.json
    printf 'x1 y1 x2 y2\n200 200 300 333.33333\nnan nan 1 1\n' | camproject -c pair.json --op triangulate >found.tsv
    assert_near "$(column x <found.tsv | head -1)" 0 1e-5
    assert_equal "$(column x <found.tsv | tail -1)" nan
}

@test "a pose is found although a third of the points are wrong" {
    three_cameras >cameras.json
    cube_points 30 | camproject -c cameras.json | awk -v OFS='\t' 'NR % 3 == 0 { $3 += 20 + NR } 1' >seen.tsv
    sed 's/"t":\[[^]]*\]/"t":[9,9,9]/' cameras.json >lenses.json
    camproject -c lenses.json --op pose seen.tsv >found.json
    assert_equal "$(key inliers <found.json | xargs)" '20 20 20'
    assert_near "$(camconvert --compare cameras.json --fit none found.json | column position_max)" 0 1e-4
}

@test "refusals" {
    three_cameras >cameras.json
    side_camera >one.json
    printf 'x y z u v\n0 0 0 1 1\n1 0 0 2 2\n2 0 0 3 3\n3 0 0 4 4\n' >line.txt
    assert_refuses 3 'no pose fits' camproject -c one.json --op pose line.txt
    cube_points 40 | awk '{ print $0 "\t" (NR > 1 ? NR * 377 % 640 "\t" NR * NR * 31 % 480 : "u\tv") }' >random.tsv
    assert_refuses 3 'no pose fits' camproject -c one.json --op pose random.tsv
    assert_refuses 1 "column 'image'" camproject -c cameras.json --op back-project line.txt
    assert_refuses 1 'two or more' camproject -c one.json --op triangulate line.txt
    printf 'image x y\nz.png 1 1\n' >other.txt
    assert_refuses 1 'other.txt:2: .*no camera for image z.png' camproject -c cameras.json --op back-project other.txt
    assert_refuses 2 'with --camera' camproject line.txt
    assert_refuses 2 'applies only' camproject -c one.json --depth 1 line.txt
}
