# Small scenes with known answers, for the tests of objrender.
export SCENES=$BATS_TEST_DIRNAME/../docs/scenes/raster

# Straight down from y = 5. $FLOOR gives imgcalc the point (p, 0, q) that each pixel sees, with
# either projection.
export ABOVE='"width":32,"height":32,"eye":[0,5,0],"target":[0,0,0],"fov":43.6028189727'
export FLAT="$ABOVE"',"projection":"orthographic"'
export FLOOR='p = (x - 15.5) / 8; q = (y - 15.5) / 8'

# scene CAMERA_KEYS OBJECTS [OTHER_KEYS]
scene() {
    echo "{\"camera\":{$1},\"objects\":[$2]${3:+,$3}}"
}

# sheet HEIGHT MATERIAL_KEYS [OTHER_KEYS]: a level square that fills the view from above.
sheet() {
    echo "{\"shape\":\"plane\",\"size\":9,\"translate\":[0,$1,0],\"material\":{$2}${3:+,$3}}"
}

# paint HEIGHT COLOUR OPACITY [OTHER_KEYS]: such a square, unlit.
paint() {
    sheet "$1" "\"model\":\"unlit\",\"diffuse\":$2,\"opacity\":$3" "${4:-}"
}

# Linear light, on black.
light() {
    objrender -q -b black -f pfm "$@"
}

# assert_everywhere CONDITION IMAGE...: an imgcalc formula holds at every sample.
assert_everywhere() {
    local least
    least=$(imgcalc -f pfm "$FLOOR; $1" "${@:2}" | imgstat | column min | sort | head -1)
    [[ $least == 1 ]] || fail "not so everywhere: $1"
}

# assert_color R G B: of all of the float picture on standard input.
assert_color() {
    assert_everywhere "abs(a.r - $1) + abs(a.g - $2) + abs(a.b - $3) < 2e-4" -
}

# differing A B: the share of pixels where two pictures are visibly unlike.
differing() {
    imgcalc 'max(abs(a.r - b.r), abs(a.g - b.g), abs(a.b - b.b)) > 0.1' "$1" "$2" | imgstat |
        column mean
}

# example NAME OPTION...
example() {
    objrender -s 120x90 "$SCENES/$1.json" "${@:2}"
}
