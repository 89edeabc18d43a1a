#!/usr/bin/env bats
load helpers
load clouds

# sheet WIDTH HEIGHT: the rectangle from the origin to (WIDTH, 1), at z = HEIGHT.
sheet() {
    printf 'v %s %s %s\n' 0 0 "$2" "$1" 0 "$2" "$1" 1 "$2" 0 1 "$2"
    echo 'f 1 2 3 4'
}

@test "parallel sheets are their gap apart, wherever they are" {
    sheet 1 0 | objxform --translate 500000,4100000,0 >truth
    sheet 1 0.25 | objxform --translate 500000,4100000,0 | objcompare --samples 500 truth >table
    for name in mean rms hausdorff to_truth from_truth; do
        assert_near "$(column $name <table)" 0.25 0.00001
    done
    assert_equal "$(column completeness <table) $(column fscore <table)" '0 0'
}

@test "half a surface is accurate but incomplete, by area" {
    sheet 2 0 >truth
    sheet 1 0 | objcompare --samples 20000 --tolerance 0.1 truth >table
    assert_near "$(column to_truth <table)" 0 0.000001
    assert_near "$(column from_truth <table)" 0.25 0.007
    assert_near "$(column hausdorff <table)" 1 0.000001
    assert_near "$(column precision <table)" 1 0
    assert_near "$(column completeness <table)" 0.55 0.01
    assert_near "$(column fscore <table)" 0.7097 0.01
}

@test "points are measured to faces, edges and corners, and to other points" {
    objgen box >cube
    for each in '0.2 0.3 1.5|0.5' '4 5 0|5' '2 3 3|3' '0 0.75 0|0.25'; do
        assert_near "$(echo "v ${each%|*}" | objcompare --samples 9 cube | column to_truth)" "${each#*|}" 1e-6
    done
    ball 500 >ball.obj
    assert_near "$(ball 500 'x *= 1.5; y *= 1.5; z *= 1.5' | objcompare ball.obj | column mean)" 0.5 1e-5
}

@test "the error mesh is blue where right and red where wrong" {
    sheet 1 0 >truth
    sheet 2 0 | objcompare --samples 9 --errors errors.ply --range 1 truth >table
    assert_equal "$(worst_point 'x < 1 ? red > blue : red < blue' <errors.ply)" 0
}

@test "thresholds give status 3, and idle options are refused" {
    sheet 2 0 >truth
    sheet 1 0 >half
    objcompare --samples 999 --max-mean 0.2 --max-hausdorff 1.1 --min-completeness 40% truth half
    assert_refuses 3 'mean distance' objcompare --samples 999 --max-mean 0.1 truth half
    assert_refuses 3 Hausdorff objcompare --samples 999 --max-hausdorff 0.9 truth half
    assert_refuses 3 completeness objcompare --samples 999 --min-completeness 60% truth half
    assert_refuses 2 'range applies only' objcompare --range 1 truth half
    assert_refuses 2 'only one of' objcompare -
}

@test "sizes whose squares no float holds are refused" {
    echo 'v 0 0 0' >origin.obj
    printf 'v %s 0 0\n' 1e-25 2e-25 >tiny.obj
    printf 'v %s 0 0\n' 1e22 2e22 >huge.obj
    assert_refuses 1 'must span 1e-12' objcompare tiny.obj origin.obj
    assert_refuses 1 'must be below 1e19' objcompare huge.obj origin.obj
}
