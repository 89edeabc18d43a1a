# Pictures of known shapes, for the tests of segmentation.

# disc X Y RADIUS: an awk condition for draw_gray.
disc() {
    echo "((x - $1) ^ 2 + (y - $2) ^ 2 <= $3 ^ 2)"
}

# The number of different values in a Netpbm image on standard input.
distinct() {
    pgmhist -machine | awk '$2 { count++ } END { print count }'
}

# assert_overlap TRUTH RESULT LEAST: intersection over union of the pixels that are not 0.
assert_overlap() {
    paste <(samples <"$1" | tr ' ' '\n') <(samples <"$2" | tr ' ' '\n') | awk -v least="$3" '
        { both += $1 && $2; either += $1 || $2 }
        END { if (both < least * either || !either) { print "overlap", both "/" either; exit 1 } }'
}

# value_at X Y: one sample of a Netpbm image on standard input.
value_at() {
    pamcut "$1" "$2" 1 1 | samples
}
