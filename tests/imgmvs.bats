#!/usr/bin/env bats
load helpers
load multiview

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    ring_wall
    ring_cameras 4 8 >true.json
    photograph true.json --aov depth=true.pfm >views.ppm
    imgconvert views.ppm -o view%d.png
}

setup() {
    enter_test
    cp "$BATS_FILE_TMPDIR"/{true.json,true.pfm,views.ppm,view?.png} .
}

# depth_score FOUND: the share of pixels with a depth, their median error against true.pfm, and the
# share of them that are over 3% off.
depth_score() {
    perl -e 'sub depths { open my $f, "<", shift; local $/; my ($all, @v) = <$f>;
            push @v, unpack "f<*", substr $all, 0, 4 * $1 * $2, "" while $all =~ s/^Pf\n(\d+) (\d+)\n\S+\n//;
            @v }
        @found = depths $ARGV[0]; @true = depths "true.pfm"; @found == @true or die;
        @e = sort { $a <=> $b } map abs($found[$_] / $true[$_] - 1), grep $found[$_] < 1e9, 0 .. $#true;
        print @e / @true, " ", $e[@e / 2], " ", grep($_ > 0.03, @e) / @e, "\n"' "$1"
}

assert_good_depths() {
    read -r filled median wrong < <(depth_score "$1")
    assert_near "$filled" 1 "${2:-0.25}"
    assert_near "$median" 0 0.005
    assert_near "$wrong" 0 0.015
}

@test "rendered depths come back to within 0.5%, as points on the wall that face inwards" {
    imgmvs true.json views.ppm --depth found.pfm -f ply-text >cloud.ply
    assert_good_depths found.pfm
    # The mean distance from the wall's formula, the normals' inward part, and blue over red.
    read -r count miss inward blue < <(sed '1,/end_header/d' cloud.ply | awk '{
        a = atan2($3, $1); r = sqrt($1 ^ 2 + $3 ^ 2)
        miss += sqrt((3 + 0.25 * sin(8 * a + 2 * $2) + 0.2 * sin(4 * a) * cos(3 * $2) - r) ^ 2)
        inward -= ($4 * $1 + $6 * $3) / r; red += $7; blue += $9 }
        END { print NR, miss / NR, inward / NR, blue / red }')
    assert_near "$miss" 0 0.012
    assert_near "$inward" 0.87 0.08
    assert_near "$blue" "$(awk 'BEGIN { print 160 / 255 }')" 0.02
    assert_near "$count" 26000 8000 # of 76800 pixels: what several views see is there once
}

@test "the loop closes: pictures to cameras to depths" {
    imgsfm --camera true.json --priors true.json view?.png | imgmvs --depth found.pfm -o cloud.ply
    assert_good_depths found.pfm
}

@test "pictures are found by name, beside the cameras, or by frame" {
    imgmvs --max-size 60 true.json views.ppm -o expected.ply
    mkdir set
    mv view?.png set
    awk '{ sub(/^{/, "{\"name\":\"view" NR - 1 ".png\","); print }' true.json >set/named.json
    imgmvs --max-size 60 set/named.json | cmp - expected.ply
    imgmvs --max-size 60 - set/view?.png <set/named.json | cmp - expected.ply
    awk '{ sub(/^{/, "{\"frame\":" NR ","); print }' true.json >later.json
    imgmvs --max-size 60 later.json <(scenery 20 20) views.ppm | cmp - expected.ply
    imgmvs set/named.json set/view{2,0,3,1}.png --depth found.pfm >/dev/null
    assert_good_depths found.pfm
}

@test "shrunk and deeper pictures give depths for the given cameras" {
    imgcalc 'a / 50' views.ppm -f pfm | imgmvs true.json - --max-size 140 --depth found.pfm >/dev/null
    assert_good_depths found.pfm
}

@test "a lens's distortion is undone, and put back in the depth maps" {
    sed 's/^{/{"dist":[0.15,0,0,0,0],/' true.json >bent.json
    # Where the lens shows each pixel, by a few steps towards the inverse of its polynomial.
    perl -e 'print pack "a4 l<2", "PIEH", 160, 120; for $y (0 .. 119) { for $x (0 .. 159) {
        ($u, $v, $g) = ($x - 79.5, $y - 59.5, 1);
        $g = 1 / (1 + 0.15 * $g * $g * ($u * $u + $v * $v) / 140 ** 2) for 1 .. 6;
        print pack "f<2", $u * ($g - 1), $v * ($g - 1) } }' >bend.flo
    imgwarp --flow bend.flo true.pfm -o true.pfm
    imgwarp --flow bend.flo views.ppm | imgmvs bent.json - --depth found.pfm >/dev/null
    assert_good_depths found.pfm 0.32
}

@test "--range bounds the search, and transparent or plain pixels get no depth" {
    imgmvs true.json views.ppm --max-size 80 --range 1,1.8 --depth near.pfm >/dev/null
    assert_near "$(imgstat near.pfm | column max | sort -g | tail -1)" 1.8 0.06
    draw_gray 160 120 'y < 30 ? 0 : 255' >alpha.pgm
    for view in view?.png; do
        imgcalc 'y < 90 ? a : 0.5' "$view" | pamstack -quiet -tupletype RGB_ALPHA - alpha.pgm
    done | imgmvs true.json - --neighbors 2 --depth part.pfm >/dev/null
    read -r filled _ < <(depth_score part.pfm)
    assert_near "$filled" 0.38 0.12
}

@test "it refuses what does not go together" {
    assert_refuses 1 'camera 1 names no image' imgmvs true.json
    assert_refuses 1 'camera 3 has no image' imgmvs true.json view0.png view1.png
    assert_refuses 1 'ends after 4 cameras' imgmvs true.json views.ppm view0.png
    assert_refuses 1 'camera 1 is 160x120, but its image is 20x20' imgmvs true.json <(scenery 20 20)
    assert_refuses 2 'NEAR < FAR' imgmvs --range 2,1 true.json
    assert_refuses 2 'PFM' imgmvs --depth depth.png true.json
    assert_refuses 3 'needs 2 views' imgmvs <(head -1 true.json) view0.png
    for seed in 1 2 3 4; do scenery 160 120 $seed; done >unrelated.pgm
    assert_refuses 3 'agree on no surface' imgmvs true.json unrelated.pgm
    assert_refuses 3 'agree on no surface' imgmvs <(ring_cameras 4 8 0) views.ppm
    assert_refuses 3 'agree on no surface' imgmvs true.json <(for _ in 1 2 3 4; do ppmmake red 4 3; done)
}
