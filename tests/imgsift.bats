#!/usr/bin/env bats
load helpers
load scenery

strongest() {
    imgsift --max 1 --no-descriptors -f tsv "$@" | awk 'NR == 2 { print $2, $3, $4, $5 }'
}

@test "a spot is found at its own centre and sigma, bright or dark, in every octave" {
    for spot in '1.6 200' '3 -200' '5.5 200' '11 -200'; do
        read -r sigma gain <<<"$spot"
        draw_gray 130 110 "128 + $gain * (exp(-((x - 64.3)^2 + (y - 52.8)^2) / 2 / $sigma^2) - 0.5)" \
            >spot.pgm
        read -r x y scale _ < <(strongest spot.pgm)
        assert_all_near "$x $y" '64.3 52.8' "$(awk "BEGIN { print 0.03 + $sigma / 100 }")"
        assert_near "$scale" "$sigma" "$(awk "BEGIN { print $sigma / 20 }")"
    done
    read -r x y _ < <(strongest --coarse spot.pgm)
    assert_all_near "$x $y" '64.3 52.8' 0.15
}

@test "the angle points up the slope, anticlockwise as seen" {
    draw_gray 61 61 '100 + 60 * exp(-((x - 30)^2 + (y - 30)^2) / 18) + 80 * (r = ((x - 30) * 0.5 - (y - 30) * 0.866) / 12) / sqrt(1 + r * r)' \
        >slope.pgm
    imgsift -f tsv slope.pgm | awk '($2 - 30) ^ 2 + ($3 - 30) ^ 2 < 4 { print $5; exit }' >angle
    assert_near "$(<angle)" 60 5
    assert_equal "$(imgsift --upright -f tsv slope.pgm | column angle | uniq)" 0.00
}

@test "descriptors are 128 bytes of length 512, strongest first, and tiles leave no trace" {
    scenery 420 300 >whole.pgm
    imgsift -f tsv whole.pgm >whole.tsv
    column response <whole.tsv | sort -g -r -c
    run awk 'NR > 1 { s = 0; for (i = 7; i <= NF; i++) s += $i * $i
        if (NF != 134 || s < 505 ^ 2 || s > 519 ^ 2) print }' whole.tsv
    assert_output ''
    # The whole is cut into tiles at (210, 150); this part around that place is one tile.
    pamcut 96 64 240 200 whole.pgm | imgsift -f tsv | awk '
        NR == FNR { if ($4 < 2.5 && $6 > 0.02 && ($2 - 114) ^ 2 + ($3 - 86) ^ 2 < 2500) {
            x[++n] = $2 + 96; y[n] = $3 + 64 }; next }
        { for (i = 1; i <= n; i++) if (($2 - x[i]) ^ 2 + ($3 - y[i]) ^ 2 < 1e-4) seen[i] = 1 }
        END { for (i in seen) found++; exit !(n > 50 && found == n) }' - whole.tsv
}

@test "a dim 16-bit copy gives the same points" {
    scenery 120 100 >bright.pgm
    pamdepth 65535 bright.pgm | pamfunc -divisor 16 >dim.pgm
    count=$(imgsift -f tsv bright.pgm | wc -l)
    assert [ "$count" -gt 100 ]
    assert_near "$(imgsift -f tsv dim.pgm | wc -l)" "$count" 5
}

@test "unknown pixels spoil nothing" {
    # shellcheck disable=SC2046
    float_image 41 41 $(awk 'BEGIN { for (y = 0; y < 41; y++) for (x = 0; x < 41; x++)
        print (x * 7 + y * 3) % 23 ? 5000 * exp(-((x - 20) ^ 2 + (y - 20) ^ 2) / 32) : "inf" }') >holes.pfm
    assert_all_near "$(strongest holes.pfm | cut -d ' ' -f 1-3)" '20 20 4' 0.2
}

@test "blank and thin pictures have no points, and points are drawn by default" {
    for size in '90 70' '1 200' '200 3'; do
        # shellcheck disable=SC2086
        assert_equal "$(pgmmake 0.4 $size | imgsift -f tsv | wc -l)" 1
    done
    scenery 60 50 >in.pgm
    imgsift in.pgm >out.ppm
    assert [ "$(largest_difference out.ppm <(ppmtoppm <in.pgm))" -gt 50 ]
    assert_refuses 2 'applies only' imgsift --no-descriptors in.pgm
}
