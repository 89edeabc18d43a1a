#!/usr/bin/env bats
# imgcompare on masks and labels. tests/unit/region_scores.c checks more values.
load helpers

scores() {
    imgcompare "$@" >table
    for name in overlap covering rand boundary_f; do column $name <table; done | xargs
}

@test "masks are scored by overlap, covering, Rand index and boundary" {
    echo 'P2 8 1 255 0 0 255 255 255 255 0 0' >truth.pgm
    echo 'P2 8 1 255 0 0 0 255 255 255 0 0' | imgconvert --kind mask >result.pgm
    assert_equal "$(scores truth.pgm result.pgm)" '0.75 0.775 0.75 0.5'
    assert_equal "$(scores --tolerance 1 truth.pgm result.pgm)" '0.75 0.775 0.75 1'
    assert_refuses 3 overlap imgcompare --min-overlap 0.8 truth.pgm result.pgm
}

@test "only overlap depends on how labels are numbered" {
    echo 'P2 4 1 255 1 1 2 2' >truth.pgm
    echo 'P2 4 1 65535 900 900 1 1' >result.pgm
    assert_equal "$(scores --regions truth.pgm result.pgm)" '0 1 1 1'
}
