#!/usr/bin/env bats
load helpers

# A bright box from (20.3, 15.6) to (60.3, 45.6), each pixel by its covered area.
draw_box() {
    local across='(x < 19.8 || x > 60.8 ? 0 : x < 20.8 ? x - 19.8 : x > 59.8 ? 60.8 - x : 1)'
    local down='(y < 15.1 || y > 46.1 ? 0 : y < 16.1 ? y - 15.1 : y > 45.1 ? 46.1 - y : 1)'
    draw_gray 80 60 "30 + 200 * $across * $down"
}

closest_pair() {
    awk 'NR > 1 { x[NR] = $2; y[NR] = $3; for (i = 2; i < NR; i++) {
            d = sqrt((x[i] - $2) ^ 2 + (y[i] - $3) ^ 2); if (!least || d < least) least = d } }
        END { print least }'
}

@test "a box has four corners, each placed within a quarter of a pixel, by either score" {
    for score in harris min-eigen; do
        draw_box | imgharris --score $score -f tsv >corners
        assert_equal "$(wc -l <corners)" 5
        while read -r _ x y _; do
            assert_near "$x" "$( ((${x%.*} < 40)) && echo 20.3 || echo 60.3)" 0.25
            assert_near "$y" "$( ((${y%.*} < 30)) && echo 15.6 || echo 45.6)" 0.25
        done < <(tail -n +2 corners)
    done
}

@test "a chessboard's crossings are found once each, across tiles and bands" {
    draw_gray 320 192 '(int(x / 16) + int(y / 16)) % 2 * 255' | imgharris -f tsv >corners
    assert_equal "$(awk 'NR > 1 { printf "%.1f %.1f\n", $2, $3 }' corners | sort)" \
        "$(for x in {15..303..16}; do printf "$x.5 %d.5\n" {15..175..16}; done | sort)"
}

@test "flat pictures, ramps and straight edges have no corners" {
    for picture in 90 '2 * x + y / 3' '128 + 80 * atan2(x - 0.6 * y - 20, 1)'; do
        for score in harris min-eigen; do
            assert_equal "$(draw_gray 80 60 "$picture" | imgharris --score $score -f tsv)" \
                $'image\tx\ty\tresponse'
        done
    done
}

@test "--max corners come strongest first, and keep their distance" {
    pgmnoise -randomseed 1 300 300 | imgharris --max 150 --min-distance 9 -f tsv >corners
    assert_equal "$(wc -l <corners)" 151
    column response <corners | sort -c -g -r
    assert_near "$(closest_pair <corners)" 10 1.002
}

@test "--spread gives the fainter half its share" {
    pgmnoise -randomseed 1 150 300 >strong.pgm
    pamcat -leftright strong.pgm <(pamfunc -multiplier 0.5 strong.pgm) >both.pgm
    on_right() { imgharris --max 100 --spread "$1" -f tsv both.pgm | awk '$2 + 0 > 155' | wc -l; }
    assert_equal "$(on_right 0)" 0
    assert_near "$(on_right 0.75)" 50 12
}

@test "the drawing is the picture plus rings, and says what it is" {
    draw_box >box.pgm
    imgharris box.pgm >drawn.ppm
    assert_equal "$(sed -n 2p drawn.ppm)" '# lightpipe drawing of corners'
    assert_equal "$(pamcut 40 30 1 1 drawn.ppm | samples)" '230 230 230'
    assert_equal "$(pamcut 17 15 1 1 drawn.ppm | samples | cut -d ' ' -f 2)" 255
}

@test "the image column holds names for stills" {
    draw_box | tee a.pgm >b.pgm
    assert_equal "$(imgharris -f json a.pgm b.pgm | jq -r .image | uniq | xargs)" 'a.pgm b.pgm'
}

@test "--laplace gives a Gaussian spot its sigma, and a disc its radius over the root of 2" {
    for sigma in 2.5 4 7; do
        draw_gray 120 120 "250 * exp(-((x - 60.3) ^ 2 + (y - 58) ^ 2) / 2 / $sigma ^ 2)" |
            imgharris --laplace --max 1 -f tsv >spot
        assert_near "$(column x <spot)" 60.3 "$(awk "BEGIN { print $sigma / 8 }")"
        assert_near "$(column y <spot)" 58 "$(awk "BEGIN { print $sigma / 8 }")"
        assert_near "$(awk -v s=$sigma 'NR == 2 { print $4 / s }' spot)" 1 0.06
    done
    draw_gray 120 120 '((x - 60) ^ 2 + (y - 60) ^ 2 < 100) * 200' | imgharris -l -n 1 -f tsv >disc
    assert_near "$(column scale <disc)" 7.07 0.4
}

@test "--laplace points and scales follow a turn and a zoom" {
    load texture
    texture 120 120 | imgharris -l -n 40 -f tsv >first
    texture 240 240 0 0.5 0 -0.5 0 119.5 | imgharris -l -f tsv >second
    awk 'FNR == 1 { next } NR == FNR { x[NR] = $3 / 2; y[NR] = 119.5 - $2 / 2; s[NR] = $4 / 2; next }
        { all++; for (i in x) if ((x[i] - $2) ^ 2 + (y[i] - $3) ^ 2 < 1 && (s[i] / $4 - 1) ^ 2 < 0.01) {
            again++; break } }
        END { print again, all; exit all < 20 || again < 0.8 * all }' second first
}

@test "--laplace finds nothing in a flat picture, and draws rings to scale" {
    assert_equal "$(pgmmake 0.37 90 90 | pamtopfm | imgharris -l -f tsv)" $'image\tx\ty\tscale\tresponse'
    draw_gray 120 120 '((x - 60) ^ 2 + (y - 60) ^ 2 < 100) * 200' | imgharris -l -n 1 >drawn.ppm
    read -r red green _ < <(pamcut 70 60 1 1 drawn.ppm | samples)
    assert [ $((green - red)) -gt 100 ]
}
