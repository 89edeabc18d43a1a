#!/usr/bin/env bats
load helpers
load meshes
load clouds

OFF_SPHERE='sqrt(x * x + y * y + z * z) - 1'
METHODS='poisson rbf delaunay algebraic'

@test "each method makes a sphere's points a sphere: watertight, facing out, and coloured" {
    ball 1500 'color = (x + 1) / 2 " 0.5 " (1 - x) / 2' >ball.obj
    for method in $METHODS; do
        options=(-m "$method")
        [[ $method != algebraic ]] || options+=(-n 24)
        cloudmesh "${options[@]}" ball.obj >mesh
        assert_equal "$method $(topology <mesh)" "$method 0 2"
        assert_near "$(measure volume <mesh)" 4.18879 0.04
        assert_near "$(worst_point "$OFF_SPHERE" <mesh)" 0 0.008
        assert_near "$(worst_point 'red - (x + 1) / 2' <mesh)" 0 0.03
    done
}

@test "a torus keeps its hole, from random points without normals" {
    objgen torus >ring
    cloudfilter --sample 3000 ring | objconvert --drop normals >cloud
    for method in poisson rbf delaunay; do
        cloudmesh -m $method cloud >mesh
        assert_equal "$method $(topology <mesh)" "$method 0 0"
        objcompare --samples 2000 --max-mean 0.005 --max-hausdorff 0.05 ring mesh
    done
}

@test "noise is averaged, even where it is wider than the gaps, and outliers are passed over" {
    ball 12000 'k = i % 100 ? 1 + 0.03 * noise() : 1.4 + 3 * rand(); x *= k; y *= k; z *= k' >ball.obj
    for method in poisson rbf; do
        cloudmesh -m $method ball.obj >mesh
        assert_equal "$method $(topology <mesh)" "$method 0 2"
        assert_near "$(worst_point "$OFF_SPHERE" <mesh)" 0 0.045
    done
}

@test "an open scan gets no surface where it has no points, unless asked to close" {
    ball 3000 'if (y < 0) continue' >dome.obj
    for method in $METHODS; do
        options=(-m "$method")
        [[ $method != algebraic ]] || options+=(-n 40)
        cloudmesh "${options[@]}" dome.obj >mesh
        assert_near "$(measure min_y <mesh)" 0 0.12
        assert_near "$(measure area <mesh)" 6.5 0.4
        cloudmesh "${options[@]}" --close dome.obj >mesh
        assert_equal "$method $(topology <mesh)" "$method 0 2"
        assert_near "$(measure volume <mesh)" 3.1 1.1
    done
}

@test "a flat grid with a hole stays flat, and keeps the hole" {
    points 1600 'x = i % 40; y = int(i / 40); z = 0; if ((x - 20) ^ 2 + (y - 20) ^ 2 < 64) continue' >flat.obj
    for method in $METHODS; do
        cloudmesh -m "$method" flat.obj >mesh
        assert_near "$(worst_point z <mesh)" 0 0.1
        assert_near "$(measure area <mesh)" 1450 150
        assert_equal "$(worst_point '(x - 20) ^ 2 + (y - 20) ^ 2 < 30' <mesh)" 0
    done
    assert_refuses 3 'enclose no volume' cloudmesh -m delaunay --close flat.obj
}

@test "repeated points, and one very distant one, change nothing" {
    ball 500 >once.obj
    { cat once.obj once.obj once.obj && echo 'v 1e6 0 0'; } >cloud.obj
    for method in poisson rbf delaunay; do
        assert_near "$(cloudmesh -m $method cloud.obj | measure volume)" 4.17 0.05
    done
}

@test "a side sampled 16 times more thinly is still covered" {
    { ball 16000 'if (y < 0) continue' && ball 1000 'if (y >= 0) continue'; } | cloudmesh >mesh
    assert_equal "$(topology <mesh)" '0 2'
    assert_near "$(worst_point "$OFF_SPHERE" <mesh)" 0 0.03
}

@test "--largest keeps the piece with most points, not most area" {
    { ball 900 && ball 300 'x = 2 * x + 5; y *= 2; z *= 2'; } >two.obj
    for method in poisson delaunay; do
        assert_near "$(cloudmesh -m $method two.obj | measure max_x)" 7 0.1
        assert_near "$(cloudmesh -m $method --largest two.obj | measure max_x)" 1 0.1
    done
}

@test "given normals decide the side, unless new ones are asked for" {
    ball 800 | cloudfilter --normals --toward 0,0,0 >hollow
    assert_near "$(cloudmesh hollow | measure volume)" -4.19 0.1
    assert_near "$(cloudmesh --new-normals hollow | measure volume)" 4.19 0.1
}

@test "algebraic finds the simplest shape that fits, and reports it" {
    fit() { cloudmesh -m algebraic -n 16 --equation - -o mesh.ply; }
    ball 2000 'if (y < 0) continue; k = 2 + 0.01 * noise(); x = k * x + 5; y *= k; z *= k' | fit >fit.json
    assert_equal "$(jq -r .shape fit.json)" sphere
    assert_near "$(jq .radius fit.json)" 2 0.005
    assert_near "$(jq '.center[0]' fit.json)" 5 0.005
    assert_near "$(jq .rms fit.json)" 0.01 0.002
    points 1000 'x = u; y = v; z = 3 - 0.75 * x + 0.002 * noise()' | fit >fit.json
    assert_equal "$(jq -r .shape fit.json)" plane
    assert_near "$(jq '.normal[0]' fit.json)" 0.6 0.002
    assert_near "$(jq .offset fit.json)" 2.4 0.002
    points 1000 'x = 2 * u - 1; y = 2 * v - 1; z = x * y' | fit >fit.json
    assert_equal "$(jq -r .shape fit.json)" quadric
    assert_near "$(worst_point 'z - x * y' <mesh.ply)" 0 0.001
    points 100 'x = u; y = v; z = 0' >flat.obj
    assert_refuses 3 'lie in one plane' cloudmesh -m algebraic --shape sphere flat.obj
}

@test "survey coordinates keep their precision" {
    ball 1500 'x += 500000; y += 4100000' >far.obj
    for method in $METHODS; do
        cloudmesh -m "$method" far.obj | objxform --translate -500000,-4100000,0 >mesh
        assert_near "$(worst_point "$OFF_SPHERE" <mesh)" 0 0.008
    done
}

@test "points that repeat, exactly or nearly, still give the whole surface" {
    ball 400 >once.obj
    for jitter in 0 0.001; do
        awk -v j=$jitter '{ for (n = 0; n < 12; n++)
            print "v", $2 + j * rand(), $3 + j * rand(), $4 + j * rand() }' once.obj >often.obj
        cloudmesh often.obj >mesh
        assert_equal "$(topology <mesh)" '0 2'
        assert_near "$(measure volume <mesh)" 4.18879 0.15
        assert_equal "$(cloudfilter --outliers often.obj | measure vertices)" 4800
    done
}

@test "too few, coincident and collinear points are refused" {
    ball 5 >few.obj
    points 50 'x = y = z = 2' >same.obj
    points 50 'x = u; y = 2 * u; z = 1 - u' >line.obj
    points 400 'x = i % 2; y = i % 4 > 1; z = 0' >heaps.obj
    for method in $METHODS; do
        assert_refuses 1 'few.obj: too few points' cloudmesh -m "$method" few.obj
        assert_refuses 1 'same.obj: all 50 points coincide' cloudmesh -m "$method" same.obj
        assert_refuses 1 'line.obj: all 50 points are collinear' cloudmesh -m "$method" line.obj
        assert_refuses 1 'heaps.obj: .*coincident heaps' cloudmesh -m "$method" heaps.obj
    done
    assert_refuses 2 'screening applies only' cloudmesh -m rbf --screening 2 few.obj
    assert_refuses 2 'shape applies only' cloudmesh --shape plane few.obj
    assert_refuses 2 'resolution applies only' cloudmesh -m delaunay -n 20 few.obj
}
