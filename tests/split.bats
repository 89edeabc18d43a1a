#!/usr/bin/env bats
# Work that is split by frame or by region, and put together again, equals a single run.
load helpers

make_video() {
    imggen perlin --size 64x48 --cell 16 --frames 5 | imgnoise --sigma 0.02 >video.pgm
}

# assert_splits OVERLAP PIPELINE: as frames 0 and 1, then the rest. A table's header comes once.
assert_splits() {
    echo "pipeline: $2"
    eval "$2" <video.pgm >whole
    imgconvert --frames "0:$((1 + $1))" video.pgm | eval "$2" >parts
    imgconvert --frames 2: video.pgm | LIGHTPIPE_FIRST_FRAME=2 bash -o pipefail -c "$2" >second
    if [[ $2 == *tsv* ]]; then tail -n +2 second; else cat second; fi >>parts
    cmp whole parts
}

@test "random numbers, formulas, labels and tables follow the frame's number in the whole video" {
    make_video
    assert_splits 0 'imgnoise --seed 3 | imgquant --levels 2 --dither random'
    assert_splits 0 "imgcalc 'a * random + frame / 10'"
    assert_splits 0 'imgtile --columns 1 --rows 1'
    assert_splits 0 'imgstat -f tsv'
    assert_splits 0 'imgsift -f tsv'
    assert_splits 0 'imgseg --method threshold | imgregions -f tsv'
    imgconvert --frames 2: video.pgm | imgnoise >unnumbered
    imgnoise video.pgm | imgconvert --frames 2: >whole
    run -1 cmp unnumbered whole
}

@test "a part finds its own rows in a table of the whole video" {
    make_video
    imgharris --max 3 video.pgm -o corners.tsv
    imgdraw --table corners.tsv video.pgm | imgconvert --frames 2: >whole
    imgconvert --frames 2: video.pgm | LIGHTPIPE_FIRST_FRAME=2 imgdraw -q --table corners.tsv | cmp - whole
    assert_splits 0 'tee part.pgm | imgharris --max 3 -o points.tsv &&
        imgdescribe --points points.tsv -f tsv <part.pgm'
}

@test "drawings with --range, and tools that pair frames given one more" {
    make_video
    assert_splits 0 'imgderiv --range 0.1'
    assert_splits 0 'imgfft --range 100'
    assert_splits 0 'imgvis --range 0,1'
    assert_splits 1 'imgflow --range 2'
    assert_splits 1 'imgflow -f flo'
    assert_splits 1 'imgfind --grid 16 --search 4 -f flo'
}

@test "numbered files start at the first frame, but a renderer's --frames has its own numbers" {
    make_video
    export LIGHTPIPE_FIRST_FRAME=7
    imgconvert --frames 0:1 video.pgm -o a%02d.pgm
    objrender --size 16x12 --frames 3:4 "$ROOT/docs/scenes/turntable.json" -o b%d.ppm
    assert_equal "$(echo a* b*)" 'a07.pgm a08.pgm b3.ppm b4.ppm'
    assert_refuses 2 'a07.pgm would be overwritten' imgconvert a08.pgm a07.pgm -o a%02d.pgm
    assert_equal "$(imgcalc --size 1x1 --frames 2 --depth 8 'frame / 255' | imgstat --raw | column max |
        xargs)" '7 8'
    for bad in -1 2x 1e9 999999999999; do
        LIGHTPIPE_FIRST_FRAME=$bad assert_refuses 2 LIGHTPIPE_FIRST_FRAME imgstat video.pgm
    done
}

@test "a camera's frame is its own number already" {
    campath --orbit 1 | jq -c '.frame = 9' >camera.json
    assert_equal "$(printf 'x y z\n0 0 0\n' | LIGHTPIPE_FIRST_FRAME=9 camproject -c camera.json |
        column image)" 9
}

@test "renders split by frame and by region, with their ground truth" {
    for renderer in objrender 'raytrace --samples 3'; do
        render() { $renderer --size 40x30 --dither "$ROOT/docs/scenes/turntable.json" "$@"; }
        mkdir whole parts
        render --frames 0:2 --aov flow=whole/%d.flo -o whole/%d.ppm
        for first in 0 1; do render --frames $first:2:2 --aov flow=parts/%d.flo -o parts/%d.ppm; done
        diff -r whole parts
        for region in 23x11+0+0 17x11+23+0 23x19+0+11 17x19+23+11; do
            render --frames 1 --region $region
        done | imgtile --assemble --columns 2 | cmp - whole/1.ppm
        rm -r whole parts
    done
}

@test "filters give strips with a margin the bytes of the whole" {
    noise_picture 70 90 >bytes
    imgconvert --depth float bytes >floats
    while read -r filter; do
        for picture in bytes floats; do
            echo "$filter on $picture"
            for y in 0 30 60; do
                top=$((y ? y - 13 : 0)) end=$((y < 60 ? y + 43 : 90))
                imgcrop --region 70x$((end - top))+0+$top $picture | eval "$filter" |
                    imgcrop --region 70x30+0+$((y - top))
            done | imgtile --assemble --columns 1 | cmp - <(eval "$filter" <$picture)
        done
    done <<'END'
imgsmooth --sigma 7 --radius 13
imgsmooth --method box --radius 13
imgsmooth --method median --radius 5
imgsmooth --method bilateral --radius 5
imgconvolve --kernel '1 -2 4; 3 5 -1; 0 2 1' --normalize
imgmorph --op open --shape disc --radius 6
imgtone --gamma 2
END
}

@test "a Gaussian with --radius is the plain sum over that window" {
    float_image 9 1 0 0 0 0 1 0 0 0 0 | imgsmooth --sigma 10 --radius 1 >blurred
    # exp(-1/200) / (1 + 2 exp(-1/200)) and 1 / (1 + 2 exp(-1/200))
    assert_equal "$(floats 9 <blurred)" '0 0 0 0.33278 0.33445 0.33278 0 0 0'
}
