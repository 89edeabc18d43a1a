#!/usr/bin/env bats
load helpers

SOLVERS='jacobi gauss-seidel sor cg diagonal-cg multigrid-cg cascadic v-cycle w-cycle
         full-multigrid descent'

# Shading, a disc and stripes.
scene() {
    draw_gray 150 110 '70 + x / 3 + 60 * ((x - 50) ^ 2 + (y - 50) ^ 2 < 900) + (x > 100) * 30 * sin(y)'
}

psnr() {
    pnmpsnr -machine -rgb "$1" - | awk '{ print $1 }'
}

# at_least A B
at_least() {
    awk -v a="$1" -v b="$2" 'BEGIN { exit !(a >= b) }' || fail "$1 is less than $2"
}

@test "sparse beats tv, which beats tikhonov, which beats the noise" {
    scene >clean.pgm
    imgnoise --sigma 20/255 clean.pgm >noisy.pgm # 22.1 dB
    at_least "$(imgdenoise -m tikhonov noisy.pgm | psnr clean.pgm)" 27
    at_least "$(imgdenoise -m tv noisy.pgm | psnr clean.pgm)" 30
    at_least "$(imgdenoise noisy.pgm | psnr clean.pgm)" 35
}

@test "colour gains from its channels' likeness" {
    scene | pgmtoppm rgb:ff/e0/c0 >clean.ppm
    at_least "$(imgnoise --sigma 20/255 clean.ppm | imgdenoise | psnr clean.ppm)" 37
}

@test "the noise level is estimated, beside flat borders and in thin pictures" {
    scene >clean.pgm
    for sigma in 0.01 0.1; do
        found=$(imgnoise -s $sigma clean.pgm | pnmpad -black -top 100 | imgdenoise -f tsv | column sigma)
        assert_near "$found" $sigma "$(awk "BEGIN { print $sigma / 10 }")"
    done
    assert_near "$(pgmramp -tb 1 4000 | imgnoise -s 0.02 | imgdenoise -f tsv | column sigma)" 0.02 0.003
}

@test "noise that JPEG or a blur has smeared is found and removed" {
    scene | pgmtoppm rgb:ff/e0/c0 >clean.ppm
    imgnoise --sigma 10/255 clean.ppm | pnmtojpeg -quality 75 >photo.jpg
    before=$(imgconvert photo.jpg | psnr clean.ppm)
    at_least "$(imgdenoise photo.jpg | psnr clean.ppm)" $((${before%.*} + 4))
    for method in tv tikhonov; do
        at_least "$(imgdenoise -m $method photo.jpg | psnr clean.ppm)" "$before"
    done
    # The blur leaves over half of the noise at middle frequencies, but little at fine ones.
    assert_near "$(pgmmake 0.5 150 110 | imgnoise -s 0.1 | imgsmooth --sigma 0.6 | imgdenoise -f tsv |
        column sigma)" 0.06 0.02
}

@test "a clean drawing, and any picture at sigma 0, is left alone" {
    draw_gray 120 90 '50 + 100 * (x > y)' >drawing.pgm
    imgdenoise drawing.pgm | cmp - drawing.pgm
    for _ in {1..8}; do echo 'The quick brown fox jumps over the lazy dog'; done |
        pbmtext | pamscale -quiet 0.8 >print.pgm
    imgdenoise print.pgm | cmp - print.pgm
    noise_picture 20 20 >random.ppm
    imgdenoise --sigma 0 random.ppm | cmp - random.ppm
}

@test "tikhonov damps a cosine by 1 / (1 + 4 W sin^2), with every solver" {
    pgmmake 0 48 20 | imgcalc -f pfm 'cos(pi * 6 * (x + 0.5) / 48)' >wave.pfm
    imgcalc 'a / (1 + 4 * 5 * sin(pi * 3 / 48) ^ 2)' wave.pfm >damped.pfm
    for solver in fastest $SOLVERS; do
        imgdenoise -m tikhonov -w 5 --solver "$solver" wave.pfm | imgcompare --min-psnr 90 damped.pfm
    done
    imgcalc 'a / (1 + 4e4 * sin(pi * 3 / 48) ^ 2)' wave.pfm >damped.pfm
    imgdenoise -m tikhonov -w 10000 wave.pfm | imgcompare --min-psnr 80 damped.pfm
}

@test "tv moves each side of a step by W over its width, with every solver" {
    pgmmake 0 8 5 | imgcalc -f pfm 'x < 4 ? 0 : 10' >step.pfm
    for solver in fastest $SOLVERS; do
        imgdenoise -m tv -w 0.4 --tolerance 1e-5 --solver "$solver" step.pfm | imgcalc 'x < 4 ? a : 10 - a' >moved.pfm
        assert_near "$(imgstat moved.pfm | column mean)" 0.1 0.001
    done
}

@test "the trace starts at the picture's own energy, falls, and changes nothing" {
    float_image 2 2 0 1 0 1 >pair.pfm
    imgdenoise -m tikhonov -w 3 --trace trace.tsv pair.pfm >/dev/null
    assert_equal "$(head -1 trace.tsv | xargs)" 'image stage iteration energy residual seconds'
    assert_near "$(column energy <trace.tsv | head -1)" 6 1e-5
    assert_near "$(column energy <trace.tsv | tail -1)" 0.857143 1e-5 # 2W / (1 + 2W)
    scene | imgnoise >noisy.pgm
    for method in tv tikhonov; do
        imgdenoise -m $method --trace trace.tsv noisy.pgm | cmp - <(imgdenoise -m $method noisy.pgm)
        column energy <trace.tsv | head -5 | sort -c -g -r
        column seconds <trace.tsv | sort -c -g
    done
    cat noisy.pgm noisy.pgm | imgdenoise -m tv --iterations 2 --trace trace.tsv >/dev/null
    assert_equal "$(column image <trace.tsv | xargs)" '0 0 0 1 1 1'
}

@test "multiplicative noise goes, and the brightness stays" {
    pgmmake 0 120 80 | imgcalc -f pfm 'x < 60 ? 20 : 400' >clean.pfm
    imgnoise -m multiplicative -s 0.2 clean.pfm | imgdenoise --noise multiplicative >out.pfm
    imgcalc 'a / b' out.pfm clean.pfm | imgstat >ratio.tsv
    assert_near "$(column mean <ratio.tsv)" 1 0.008
    assert_near "$(imgcalc 'abs(a / b - 1)' out.pfm clean.pfm | imgstat | column mean)" 0 0.02
}

@test "impulses go better than with a median" {
    scene >clean.pgm
    for kind in impulse salt-pepper; do
        imgnoise -m $kind -p 30% clean.pgm >noisy.pgm
        median=$(imgsmooth -m median noisy.pgm | psnr clean.pgm)
        for method in sparse tv; do
            at_least "$(imgdenoise -n impulse -m $method noisy.pgm | psnr clean.pgm)" $((${median%.*} + 4))
        done
    done
}

@test "the bias of clipped noise is undone" {
    # The noisy mean is 0.07.
    assert_near "$(pgmmake 0.05 100 100 | imgnoise -s 0.1 | imgdenoise -s 0.1 | imgstat | column mean)" 0.05 0.005
}

@test "data of any scale gives the same result" {
    scene | imgnoise -f pfm >noisy.pfm
    for method in sparse tv tikhonov; do
        imgdenoise -m $method noisy.pfm >expected.pfm
        imgcalc '5000 + 1000 * a' noisy.pfm | imgdenoise -m $method | imgcalc '(a - 5000) / 1000' |
            imgcompare --min-psnr 55 expected.pfm
    done
}

@test "faint noise beside tall steps is removed too" {
    pgmmake 0 60 50 | imgcalc -f pfm 'floor(x / 20)' >steps.pfm
    for method in sparse tv; do
        imgnoise -s 0.001 steps.pfm | imgdenoise -m $method -s 0.001 | imgcompare --min-psnr 61 steps.pfm
    done
}

@test "unknown and transparent pixels are kept and do not spread" {
    pgmmake 0 60 50 | imgcalc -f pfm 'x > 40 || x == y ? unknown : 7' | imgnoise -s 0.01 >holes.pfm
    for method in sparse tv; do
        imgdenoise -m $method holes.pfm >out.pfm
        assert_equal "$(imgcalc 'known(a) != known(b)' holes.pfm out.pfm | imgstat | column max)" 0
        assert_near "$(imgstat out.pfm | column min)" 7 0.02
    done
    pgmmake 0 40 40 | imgcalc 'x < 20 ? 0.2 : 1, x < 20' >hidden.pam
    imgdenoise -m tikhonov -w 5 hidden.pam | cmp - hidden.pam
    float_image 2 1 inf inf >nothing.pfm
    imgdenoise nothing.pfm | cmp - nothing.pfm
}

@test "a constant picture of any shape stays constant" {
    for size in '1 1' '1 70' '133 2' '9 9'; do
        # shellcheck disable=SC2086
        pgmmake 0.5 $size >flat.pgm
        for options in '-s 0.1' '-m tv -w 1' '-n impulse'; do
            # shellcheck disable=SC2086
            imgdenoise $options flat.pgm | cmp - flat.pgm
        done
    done
}

@test "refusals" {
    scene >clean.pgm
    assert_refuses 2 'write 25/255' imgdenoise --sigma 25 clean.pgm
    assert_refuses 2 '--solver applies only' imgdenoise --solver cg clean.pgm
    assert_refuses 2 '--sigma applies only' imgdenoise -m tv -w 1 -s 0.1 clean.pgm
    assert_refuses 2 'two outputs' imgdenoise -m tv --trace - clean.pgm
    imgconvert --kind labels clean.pgm >labels.pgm
    assert_refuses 1 'label map' imgdenoise labels.pgm
}
