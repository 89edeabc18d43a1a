#!/usr/bin/env bats
# tests/unit/perlin.c holds the noise against its definition.
load helpers

@test "ramps agree with pgmramp and closed forms" {
    imggen ramp --size 256x3 | cmp - <(pgmramp -lr 256 3)
    imggen ramp --size 3x256 --angle -90 | cmp - <(pgmramp -tb 3 256)
    assert_equal "$(imggen ramp --size 3x2 --angle 45 | samples)" '85 170 255 0 85 170'
    assert_equal "$(imggen ramp --size 3x1 --angle 180 -f pfm | floats 3)" '1 0.5 0'
    assert_equal "$(imggen ramp --size 4x1 --depth 16 | samples)" '0 21845 43690 65535'
    assert_equal "$(imggen radial --size 7x7 | pamcut -top 3 -height 1 | samples)" \
        '0 85 170 255 170 85 0'
}

@test "Mach's ramp between plateaus, and the staircase" {
    assert_equal "$(imggen mach --size 10x1 | samples)" '0 0 0 0 85 170 255 255 255 255'
    assert_equal "$(imggen steps --steps 4 --size 8x1 | samples)" '0 0 85 85 170 170 255 255'
    imggen steps --steps 256 --size 1024x1 | cmp - <(draw_gray 1024 1 'int(x / 4)')
}

@test "the checker is exact, and averages squares that split a pixel" {
    imggen checker --cell 7 --size 600x30 |
        cmp - <(draw_gray 600 30 '(int(x / 7) + int(y / 7)) % 2 * 255')
    assert_equal "$(imggen checker --cell 1.25 --size 5x1 -f pfm | floats 5)" '0 0.75 0.5 0.25 1'
}

@test "the zone plate is its formula" {
    draw_gray 120 81 '127.5 + 127.5 * cos(3.14159265359 * ((x - 60)^2 + (y - 40)^2) / 120)' >truth
    assert_near "$(largest_difference truth <(imggen zoneplate --size 120x81))" 0 1
}

@test "colours and alpha" {
    assert_equal "$(imggen ramp --size 2x1 --dark red --light '#0000ff' | samples)" '255 0 0 0 0 255'
    assert_equal "$(imggen ramp --size 2x1 --dark none --light red | samples)" \
        '255 0 0 0 255 0 0 255'
}

@test "every pattern works at 1x1 and 1xN" {
    for pattern in perlin zoneplate checker ramp radial mach steps; do
        assert_equal "$(imggen $pattern --size 1x1 | shape)" '1 1 1 255'
        refute grep -qi inf <(imggen $pattern --size 1x70 -f pfm | floats 70)
    done
}

@test "noise is mid-grey at its lattice and on average, and does not depend on the size" {
    assert_equal "$(imggen perlin --octaves 1 --cell 10 --size 21x1 -f pfm | floats 21 |
        cut -d ' ' -f 1,11,21)" '0.5 0.5 0.5'
    imggen perlin --cell 16 --size 400x300 >noise.pgm
    assert_near "$(pamsumm -mean -brief noise.pgm)" 127.5 1
    assert_near "$(pamsumm -max -brief noise.pgm)" 220 30
    imggen perlin --cell 16 --size 150x70 | cmp - <(pamcut -width 150 -height 70 noise.pgm)
    run -1 cmp -s noise.pgm <(imggen perlin --cell 16 --size 400x300 --seed 1)
}

@test "octaves too fine for the pixels add nothing" {
    imggen perlin --cell 16 --gain 1 --octaves 3 --size 99x99 -f pfm >three.pfm
    imggen perlin --cell 16 --gain 1 --octaves 9 --size 99x99 -f pfm |
        imgcalc '0.5 + (a - 0.5) * 3' | imgcompare --max-error 1e-5 three.pfm
    assert_refuses 2 alias imggen perlin --cell 2
}

@test "frames move smoothly through 3D noise" {
    imggen perlin --size 200x100 --frames 41 -o %d.pgm
    imggen perlin --size 200x100 --time 20 --speed 1 | cmp - 20.pgm
    assert_near "$(largest_difference 0.pgm 1.pgm)" 8 7
    assert_near "$(largest_difference 0.pgm 40.pgm)" 90 50
}

@test "mistakes are refused" {
    assert_refuses 2 "did you mean 'zoneplate'" imggen zone-plate
    assert_refuses 2 '--octaves applies only' imggen ramp --octaves 2
    assert_refuses 2 '--speed applies only' imggen perlin --speed 2
}
