#!/usr/bin/env bats
load helpers
load meshes
load clouds

# hills FROM TO: a strip of a landscape in which no two places are alike.
hills() {
    points 3000 "x = $1 + ($2 - $1) * u; z = 2 * v
        y = 0.25 * sin(2 * x * x + z) * cos(3 * z - x) + 0.15 * z * z + 0.001 * noise()"
}

@test "clouds are merged, and thinning keeps the mean of each cube" {
    printf 'v 0 0 0 1 0 0\nv 0.2 0 0 0 0 1\n' >a.obj
    printf 'v 5 0 0 1 0 0\n' >b.obj
    assert_equal "$(cloudfilter a.obj b.obj | measure vertices)" 3
    cloudfilter --thin 1 a.obj b.obj >thin
    assert_equal "$(measure vertices <thin) $(bounds <thin)" '2 0.1 0 0 5 0 0'
    assert_near "$(worst_point blue <thin)" 0.5 0.01
}

@test "samples lie on the faces, evenly by area" {
    objgen box | objxform --scale 1,1,4 | cloudfilter --sample 9000 >cloud
    assert_equal "$(worst_point '(x * x - 1) * (y * y - 1) * (z * z - 16) ^ 2 > 0.001' <cloud)" 0
    assert_near "$(objconvert -f obj cloud | awk '$1 == "v" && $4 * $4 > 15.9999' | wc -l)" 1000 10
    assert_refuses 1 'cloud: --sample needs faces' cloudfilter --sample 5 cloud
}

@test "outliers go and the surface stays" {
    ball 4000 'k = i % 20 ? 1 + 0.003 * noise() : 1.15 + 2 * rand(); x *= k; y *= k; z *= k' |
        cloudfilter --outliers >cloud
    assert_near "$(worst_point 'sqrt(x * x + y * y + z * z) - 1' <cloud)" 0 0.02
    assert_near "$(measure vertices <cloud)" 3790 10
}

@test "normals are right and face out, on each of two bodies" {
    { ball 2000 'x += 3 + 0.005 * noise()' && ball 1000 'x -= 3'; } | cloudfilter --normals >cloud
    assert_near "$(worst_point 'nx * (x > 0 ? x - 3 : x + 3) + ny * y + nz * z - 1' <cloud)" 0 0.03
}

@test "normals keep their side round a box's edges, or face a viewpoint" {
    objgen box | objxform --scale 1,1,0.2 | cloudfilter --sample 6000 --normals >cloud
    assert_equal "$(worst_point 'x * nx + y * ny + 25 * z * nz < 0' <cloud)" 0
    points 400 'x = u; y = v; z = 0' | cloudfilter --normals --toward 0,0,-5 --neighbors 100 >cloud
    assert_near "$(worst_point 'nz + 1' <cloud)" 0 0.0001
}

@test "scans register from any pose, at survey coordinates too" {
    far=500000,100,4100000
    hills 0 2 | objxform --translate $far -o a.ply
    hills 0.8 2.6 | objxform --translate $far -o b.ply
    hills 0.8 2.6 | objxform --rotate 100,40,-70 --translate 7,8,9 -o moved.ply
    cloudfilter a.ply b.ply -o truth.ply
    cloudfilter --register --poses poses.json a.ply moved.ply | objcompare --max-hausdorff 0.004 truth.ply
    objxform --matrix "$(jq -c 'select(.name == "moved.ply").matrix' poses.json)" moved.ply |
        objcompare --max-hausdorff 0.004 b.ply
    assert_near "$(jq -s '.[1].overlap' poses.json)" 0.67 0.06
}

@test "--refine mends a small error, and scans that do not overlap get no answer" {
    hills 0 2 >a.obj
    hills 0.5 2.2 >b.obj
    objxform --rotate y,3 --translate 0.03,0.04,0 b.obj | cloudfilter --refine a.obj - >merged
    cloudfilter a.obj b.obj | objcompare --max-hausdorff 0.004 merged
    ball 400 'x *= 0.1; y *= 0.1; z *= 0.1' >ball.obj
    assert_refuses 3 'ball.obj: no pose' cloudfilter --register a.obj ball.obj
}

@test "survey coordinates keep a tenth of a millimetre" {
    points 400 'x = 500000.1234 + i % 20; y = 4100000.5678 + int(i / 20); z = 250' >far.obj
    cloudfilter --outliers --thin 0.5 --normals far.obj | objcompare --max-hausdorff 0.0001 far.obj
}

@test "degenerate clouds and idle options are refused" {
    points 50 'x = u; y = 2 * u; z = 0' >line.obj
    assert_refuses 1 'line.obj: all 50 points are collinear' cloudfilter --normals line.obj
    assert_refuses 2 'needs two clouds' cloudfilter --register line.obj
    assert_refuses 2 'toward applies only' cloudfilter --toward 0,0,0 line.obj
    assert_refuses 2 'poses applies only' cloudfilter --poses p.json line.obj
}
