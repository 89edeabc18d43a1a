#!/usr/bin/env bats
# tests/unit/canvas.c holds shapes against Bresenham's algorithms, shared edges and areas.
load helpers

# ink WxH OPTION...: white shapes on black, as a PGM.
ink() {
    imgdraw --size "$1" --color white "${@:2}" | ppmtopgm
}

# The first and last column and row that are not black.
extent() {
    pamtable | awk '{ for (x = 1; x <= NF; x++) if ($x) {
            if (!seen++) { left = right = x; top = NR }
            if (x < left) left = x; if (x > right) right = x; bottom = NR } }
        END { print left - 1, right - 1, top - 1, bottom - 1 }'
}

@test "an aliased line is ppmdraw's" {
    ppmmake black 40 30 >black.ppm
    for line in '2 3 37 20' '30 1 9 28' '5 5 5 25'; do
        ppmdraw -script "setcolor white; line $line" black.ppm >wanted.ppm
        imgdraw --aliased --color white --line "$line" black.ppm | cmp - wanted.ppm
    done
}

@test "a box names its first pixel, and its outline lies inside" {
    assert_equal "$(ink 5x4 --box 4x3+1+0 | samples)" \
        '0 255 255 255 255 0 255 0 0 255 0 255 255 255 255 0 0 0 0 0'
    assert_equal "$(ink 4x1 --fill --box 0.5,0,2.25,1 | samples)" '128 255 191 0'
    assert_equal "$(ink 4x1 --fill --box 3x9-1-4 | samples)" '255 255 0 0'
}

@test "polygons that share an edge share no pixel, and a star has a hole" {
    run -0 bash -c 'imgdraw --size 4x4 --aliased --fill --color 1,1,1,0.5 \
        --polygon "0,0 4,0 4,4" --polygon "(0, 0) (4, 4) (0, 4)" | pamsumm -brief -min'
    assert_output 128
    assert_equal "$(ink 4x4 --aliased --fill --polygon '0,0 4,0 4,4' | pamsumm -brief -sum)" 2550
    ink 41x41 --fill --polygon '20,0 32,38 0,14 40,14 8,38' >star.pgm
    assert_equal "$(pamcut 20 20 1 1 star.pgm | samples) $(pamcut 20 9 1 1 star.pgm | samples)" '0 255'
}

@test "angles turn anticlockwise, and wide aliased lines have their width" {
    ink 41x41 --fill --ellipse 20,20,18,3,45 >turned.pgm
    assert_equal "$(pamcut 30 10 1 1 turned.pgm | samples) $(pamcut 30 30 1 1 turned.pgm | samples)" '255 0'
    for width in 2 3 4; do
        assert_equal "$(ink 1x9 --aliased -w $width --line -9,4,9,4 | pamsumm -brief -sum)" $((255 * width))
    done
}

@test "colour blends over alpha, 16 bits and unknowns" {
    pamstack -quiet -tupletype RGB_ALPHA <(ppmmake blue 1 1) <(pgmmake -maxval 255 0.2 1 1) >clear.pam
    # alpha 0.5 + 0.2 x 0.5, of which red is 5/6
    assert_near "$(imgdraw -c 1,0,0,0.5 --point 0,0 clear.pam | samples | cut -d ' ' -f 1)" 212.5 0.5
    assert_equal "$(imgdraw -c 1,0,0,0.5 --point 0,0 clear.pam | samples | cut -d ' ' -f 4)" 153
    assert_equal "$(pgmmake -maxval 65535 0 2 1 | imgdraw -c 1000/65535 --point 1,0 | samples)" '0 1000'
    assert_equal "$(float_image 3 1 inf inf 7 | imgdraw -c 2.5 --point 1,0 | floats 3)" 'Inf 2.5 7'
}

@test "grey takes colour, while bitmaps and label maps stay what they are" {
    assert_equal "$(pgmmake 0 1 1 | imgdraw -c red --point 0,0 | samples)" '255 0 0'
    assert_equal "$(pbmmake -white 9 9 | imgdraw -c black --circle 4,4,3 | head -c 2)" P4
    pgmmake 0 9 9 | imgconvert --kind labels >labels.pgm
    imgdraw -c 7/255 --line 0,0,8,3 labels.pgm >drawn.pgm
    assert_equal "$(samples <drawn.pgm | tr ' ' '\n' | sort -u | xargs)" '0 7'
    assert_refuses 1 'label map' imgdraw -c red --point 0,0 labels.pgm
}

@test "text is UTF-8, has its size, and breaks at a newline" {
    read -r left _ top bottom < <(ink 200x200 --font-size 100 --text 10,20,H | extent)
    assert_near $((bottom - top + 1)) 72.9 1 # DejaVu Sans: capitals of 1493/2048 em
    assert_near "$left" 20 1
    ink 30x30 --text 0,0,A >latin.pgm
    ink 30x30 --text '0,0,Α' | cmp - latin.pgm # Greek alpha has the same outline
    run -1 cmp -s latin.pgm <(ink 30x30 --text '0,0,Ä')
    ink 30x60 --text $'0,0,\nA' | pamcut -top 19 -height 30 | cmp - latin.pgm
    ink 30x30 --text $'0,0,\xE9' | cmp - <(ink 30x30 --text $'0,0,\xEF\xBF\xBD')
    assert_refuses 1 'latin.pgm: cannot be read' imgdraw --size 9x9 --font latin.pgm --text 0,0,A
}

# same_as TABLE OPTION...: the table draws what the options do.
same_as() {
    printf '%b' "$1" >table
    ink 60x50 --width 1 --table table | cmp - <(ink 60x50 "${@:2}")
}

@test "a table's columns choose the marks" {
    same_as 'y\tresponse\tx\n20\t9\t10\nnan\t1\t5\n' --circle 10,20,3.5
    same_as 'x,y,width,height\r\n5,6,30,20\r\n' --box 30x20+5+6
    same_as 'x y scale angle\n30 30 12 90\n' --circle 30,30,12 --line 30,30,30,18
    same_as 'X;Y;Major;Minor;Angle\n30;25;20;7,5;30\n' --ellipse 30,25,20,7.5,30
    same_as '{"x1":3,"y1":4,"x2":50,"y2":40}' --arrow 3,4,50,40
    printf 'x1 y1 x2 y2\n3 4 50 40\n' >table
    ink 60x50 -w 1 --marks lines -t table | cmp - <(ink 60x50 --line 3,4,50,40)
    ink 60x50 -w 1 --marks boxes -t table | cmp - <(ink 60x50 --box 48x37+3+4)
}

@test "boxes are captioned above with their label and score" {
    printf 'x y width height label score\n5 30 20 10 =cat 0.876\n' >boxes
    assert_equal "$(ink 99x50 -w 1 --caption none -t boxes | extent)" '5 24 30 39'
    ink 99x50 -t boxes >captioned.pgm
    assert_equal "$(extent <captioned.pgm | cut -d ' ' -f 3)" 13
    printf 'x,y,width,height,note\n5,30,20,10,=cat 0.88\n' >noted
    ink 99x50 --caption note -t noted | cmp - captioned.pgm
}

@test "each frame takes its own rows, by number or by name" {
    pgmmake 0 3 1 | tee a.pgm b.pgm >c.pgm
    mark() { imgdraw -c white -w 1 --table "$@" | pamsplit -quiet - 'f%d' && for f in f[0-9]; do samples <"$f"; done | xargs; }
    printf 'image x y width height\n2 2 0 1 1\n0 0 0 1 1\n' >numbered
    assert_equal "$(cat ./?.pgm | mark numbered)" '255 0 0 0 0 0 0 0 255'
    printf 'image x y width height\nc.pgm 2 0 1 1\n./a.pgm 0 0 1 1\n' >named
    assert_equal "$(mark named "$PWD/a.pgm" b.pgm c.pgm)" '255 0 0 0 0 0 0 0 255'
    mkdir elsewhere && cd elsewhere
    assert_equal "$(mark ../named ../c.pgm)" '0 0 255'
    assert_equal "$(cat ../c.pgm ../a.pgm | mark ../named)" '0 0 255 255 0 0'
    assert_refuses 1 'names 2 files.* 3 frames' imgdraw -t ../named <(cat ../?.pgm)
    run -0 imgdraw -t ../named ../b.pgm -o out.ppm
    assert_output --partial 'names none of these frames'
    mkdir left right && cp ../a.pgm left && cp ../a.pgm right && cp ../b.pgm left
    printf 'image x y width height\nleft/a.pgm 2 0 1 1\nb.png 0 0 1 1\n' >../moved
    mkdir ../far && cd ../far
    assert_equal "$(mark ../moved ../elsewhere/{right/a,left/a,left/b}.pgm)" '0 0 0 0 0 255 0 0 0'
}

@test "imgharris's table draws as imgharris does" {
    noise_picture 60 50 >noise.ppm
    imgharris -n 9 -f tsv noise.ppm | imgdraw --table - noise.ppm >drawn.ppm
    assert_near "$(largest_difference drawn.ppm <(imgharris -n 9 noise.ppm))" 0 1
}

@test "settings hold for the shapes after them, or for all if they come last" {
    assert_equal "$(imgdraw --size 2x1 -c red --point 0,0 -c blue --point 1,0 | samples)" '255 0 0 0 0 255'
    assert_equal "$(imgdraw --size 2x1 --point 0,0 --point 1,0 -c red | samples)" '255 0 0 255 0 0'
    assert_refuses 2 'last --color' imgdraw --point 0,0 -c red --point 1,0 -c blue
    assert_refuses 2 '--fill.* none of the shapes' imgdraw --fill --line 0,0,1,1
    assert_refuses 2 '--width' imgdraw --width 3 --fill --circle 0,0,1
    assert_refuses 2 '--caption' imgdraw --caption label --point 0,0
    assert_refuses 2 'nothing to draw' imgdraw
}

@test "shapes far outside the picture are clipped" {
    assert_equal "$(ink 2x2 --line -1e11,1,1e11,1 | samples)" '0 0 255 255'
    assert_equal "$(ink 2x1 --fill --circle 0,0,1e11 | samples)" '255 255'
    assert_equal "$(ink 2x1 --fill --polygon -1e9,-1e9,1e9,-1e9,0,1e9 | samples)" '255 255'
    printf 'x y major minor\n1e300 -1e300 1e308 5\n0 inf 1 1\n' >wild
    assert_equal "$(ink 2x1 -t wild | shape)" '2 1 1 255'
}

@test "mistakes are pointed at" {
    assert_refuses 2 "character 5 of '1,2,x,4' a number" imgdraw --line 1,2,x,4
    assert_refuses 2 'character 6 .* a number is due' imgdraw --polygon 1,2,3
    assert_refuses 2 'character 7 .* should end' imgdraw --circle 1,2,3,4
    assert_refuses 2 'negative size' imgdraw --circle 1,2,-3
    printf 'x\ty\n1\t2\n3\tfour\n' >bad.tsv
    assert_refuses 1 "bad.tsv:3: 'four' in column 'y'" imgdraw --size 9x9 -t bad.tsv
    assert_refuses 1 "bad.tsv:1: .*no column 'width'" imgdraw --size 9x9 --marks boxes -t bad.tsv
    assert_refuses 2 'standard input' imgdraw -t -
}
