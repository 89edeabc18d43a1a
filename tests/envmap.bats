#!/usr/bin/env bats
load helpers

# A latlong whose colour is its direction.
directions() {
    pgmmake 0 128 64 | imgcalc -f pfm 'lon = (x + 0.5) * pi / 64 - pi; down = (y + 0.5) * pi / 64;
        sin(down) * sin(lon), cos(down), -sin(down) * cos(lon)'
}

# assert_direction FILE X Y 'DX DY DZ'
assert_direction() {
    read -r -a found <<<"$(imgcrop --region "1x1+$2+$3" "$1" | floats 3)"
    read -r -a wanted <<<"$4"
    for i in 0 1 2; do
        assert_near "${found[i]}" "${wanted[i]}" 0.03
    done
}

@test "cube faces lie as OpenGL's table has them" {
    directions | envmap --to cube -s 90x15 >cube.pfm
    face=0
    # At (s, t) = (0.4, -0.8) on each face, where the vector's length is 1.342.
    for wanted in '.745 .596 -.298' '-.745 .596 .298' '.298 .745 -.596' '.298 -.745 .596' '.298 .596 .745' '-.298 .596 -.745'; do
        assert_direction cube.pfm $((15 * face++ + 10)) 1 "$wanted"
    done
}

@test "a sphere map shows what a mirror ball reflects" {
    directions | envmap --to sphere -s 65x65 >ball.pfm
    assert_direction ball.pfm 32 32 '0 0 1'
    assert_direction ball.pfm 55 32 '1 0 0'
    assert_direction ball.pfm 32 9 '0 1 0'
}

@test "every layout comes back without seams" {
    directions >truth.pfm
    for layout in cube cross faces; do
        envmap --to $layout truth.pfm | envmap --from $layout >back.pfm
        assert_near "$(imgcompare truth.pfm back.pfm | column max_error)" 0 0.01
    done
    envmap --to sphere -s 256x256 truth.pfm | envmap -s 128x64 | imgcompare --min-psnr 30 truth.pfm
}

@test "turning about y slides a latlong" {
    noise_picture 32 16 >map.ppm
    envmap --rotate 0,90,0 map.ppm >turned.ppm
    assert_near "$(largest_difference turned.ppm <(pamcat -lr <(pamcut -left 8 map.ppm) <(pamcut -width 8 map.ppm)))" 0 1
}

@test "shrinking averages light, and labels are never blended" {
    pbmmake -gray 512 256 | pamdepth -quiet 255 | envmap --to cube -s 24x4 >small.pgm
    assert_near "$(pamsumm -min -brief small.pgm)" 188 2
    assert_near "$(pamsumm -max -brief small.pgm)" 188 2
    draw_gray 32 16 'x % 2 ? 3 : 9' | imgconvert --kind labels | envmap --to cube >labels.pgm
    assert_equal "$(samples <labels.pgm | tr ' ' '\n' | sort -u | xargs)" '3 9'
}

@test "a capture sees the environment, and objects where they stand" {
    directions | imgcalc 'a + 1' >sky.pfm
    echo '{"environment": "sky.pfm", "objects": [{"shape": "sphere", "segments": 16, "translate": [14, 0, 0],
        "material": {"model": "unlit", "diffuse": [7, 8, 9]}}]}' >scene.json
    envmap --at 0,500,0 -s 128x64 -f pfm scene.json | imgcompare --min-psnr 40 sky.pfm
    envmap --at 10,0,4 -s 128x64 scene.json -o seen.pfm
    assert_direction seen.pfm 80 32 '7 8 9'
}

@test "what cannot be a map is refused" {
    noise_picture 10 7 >odd.ppm
    assert_refuses 1 'odd.ppm: 10x7 is not the shape' envmap odd.ppm
    assert_refuses 1 'six squares in a row' envmap --from cube odd.ppm
    assert_refuses 1 'ends after 2' envmap --from faces odd.ppm odd.ppm
    assert_refuses 2 '6:1' envmap --to cube -s 10x10 odd.ppm
}
