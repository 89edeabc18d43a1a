#!/usr/bin/env bats
# imglearn --method cnn and --method surrogate. tests/unit/backprop.c checks the gradients.
load helpers

# bars NAME COUNT SEED [SIDE [CLASS...]]: noisy bars in NAME.pgm, and their directions in NAME.txt.
bars() {
    perl -e '($name, $count, $seed, $side, @kinds) = @ARGV; srand $seed; $side ||= 8;
        @kinds = qw(level upright) unless @kinds;
        open P, ">$name.pgm"; open L, ">$name.txt";
        for $i (1 .. $count) {
            ($kind, $at) = ($kinds[$i % @kinds], 1 + int rand $side - 2);
            print L "$kind\n"; print P "P5 $side $side 255\n";
            for $y (0 .. $side - 1) { for $x (0 .. $side - 1) {
                %on = (level => $y == $at, upright => $x == $at,
                    rising => ($x + $y) % $side == $at, falling => ($x - $y) % $side == $at);
                print P chr(rand(80) + 150 * $on{$kind}) } } }' "$@"
}

# right MODEL NAME: how many frames of NAME.pgm get their label.
right() {
    imgclassify --model "$1" "$2.pgm" | column label | paste - "$2.txt" | awk '$1 == $2' | wc -l
}

# tensor MODEL NAME: a checksum of its bytes.
tensor() {
    perl -0777 -ne 'BEGIN { $name = pop } $n = unpack "Q<";
        /"\Q$name\E":\{[^}]*"data_offsets":\[(\d+),(\d+)\]/ or die;
        print substr $_, 8 + $n + $1, $2 - $1' "$@" | cksum
}

small_architecture() {
    printf '%s\n' 'conv outputs=8 size=3 name=first' batchnorm relu 'dropout rate=0.1' \
        'conv outputs=8 size=3 name=second' relu avgpool fc >small
}

# stop_training SIGNAL FILE COMMAND...: signals it once FILE appears or changes.
stop_training() {
    perl -e '($signal, $file, @command) = @ARGV;
        sub start { open my $in, "<", $file or return ""; read $in, my $text, 200; $text }
        $before = start();
        $SIG{INT} = "DEFAULT"; $child = fork or exec @command;
        for (1 .. 20000) { last if start() ne $before; select undef, undef, undef, 0.001 }
        kill $signal, $child; wait; print $? & 127' "$@"
}

@test "the default network learns, and reports its accuracy on examples held out" {
    bars train 120 1 8 level upright rising
    bars test 60 2 8 level upright rising
    run imglearn --epochs 6 --labels train.txt train.pgm -o model
    assert_output 'imglearn: held-out accuracy 100.0% (12 of 12)'
    assert_equal "$(right model test)" 60
    assert [ ! -e model.checkpoint ]
}

@test "held-out examples are not trained on" {
    bars train 80 1 8 level
    seq 80 | awk '{ print $1 % 2 }' >train.txt
    run imglearn --epochs 15 --augment none --validation 0.5 --labels train.txt train.pgm -o model
    held=$(sed -n 's/.*(\([0-9]*\) of 40)/\1/p' <<<"$output")
    assert_near "$held" 20 10
    assert_equal "$(right model train)" $((40 + held))
}

@test "the model depends on the seed, and not on the threads" {
    bars train 70 1
    set -- --epochs 1 --augment shift,scale,rotate,flip,color,contrast,blur -l train.txt train.pgm
    imglearn -j 1 "$@" >one
    imglearn -j 3 "$@" >three
    imglearn --seed 5 "$@" >other
    cmp one three
    run ! cmp -s one other
}

@test "an architecture may use every layer, and come through a pipe" {
    bars train 60 1
    bars test 40 2
    imglearn --epochs 15 --labels train.txt train.pgm -o model --architecture <(printf '%s\n' \
        '# comment' 'input size=10x10' 'conv outputs=8 size=3 name=a' batchnorm relu \
        'conv outputs=8 size=3' 'add with=a' 'maxpool size=2' 'local outputs=6 size=3' relu \
        'avgpool size=2' 'dropout rate=0.1' fc)
    assert_near "$(right model test)" 40 2
    assert_near "$(imgclassify --model model test.pgm | column score | sort -g | tail -1)" 0.95 0.05
}

@test "folders of colour pictures in any size, depth and transparency" {
    mkdir red blue
    for color in red blue; do
        ppmmake $color 30 20 >$color/a.ppm
        ppmmake $color 1 1 >$color/b.ppm
        ppmmake $color 300 200 | pamdepth 65535 >$color/c.ppm
        ppmmake $color 30 20 | imgconvert --depth float -o $color/d.pfm
        ppmmake $color 30 20 | imgconvert --channels rgba -o $color/e.png
    done
    imglearn --epochs 8 red blue -o model
    assert_equal "$(imgclassify --model model red/* blue/* | column label | uniq | xargs)" 'red blue'
}

@test "the default network fits any shape" {
    bars train 4 1
    for size in 1x1 1x40 300x2 17x19 100x90; do
        imglearn --epochs 1 --size $size --labels train.txt train.pgm -o model
        assert_equal "$(imgclassify --model model train.pgm | column label | wc -l)" 4
    done
}

@test "pictures are flipped only on request" {
    small_architecture
    bars train 60 1 8 rising falling
    imglearn -a small --epochs 20 --labels train.txt train.pgm -o model
    assert_equal "$(right model train)" 60
    imglearn -a small --epochs 20 --augment flip --labels train.txt train.pgm -o model
    assert_near "$(imgclassify --model model train.pgm | column score | sort -g | tail -1)" 0.5 0.3
}

@test "tuning gives a new head and leaves frozen layers alone" {
    small_architecture
    bars old 60 1
    bars new 90 2 8 rising falling level
    imglearn -a small --epochs 5 --labels old.txt old.pgm -o base
    imglearn --method cnn --network base --freeze batchnorm1 --labels new.txt new.pgm -o tuned
    assert_equal "$(right tuned new)" 90
    for name in first.weight batchnorm1.running_mean; do
        assert_equal "$(tensor tuned $name)" "$(tensor base $name)"
    done
    assert_not_equal "$(tensor tuned second.weight)" "$(tensor base second.weight)"
    assert_refuses 2 'no layer' imglearn -n base --freeze third -l new.txt new.pgm -o tuned
    assert_refuses 2 untrained imglearn -n base --freeze fc1 -l new.txt new.pgm -o tuned
}

@test "after SIGKILL and SIGINT, training resumes to the same bytes" {
    small_architecture
    bars train 64 1
    epochs=250 # long enough to be caught running
    ! is_sanitized || epochs=40
    set -- -j 1 -a small --epochs $epochs --labels train.txt train.pgm
    imglearn "$@" -o whole
    assert_equal "$(stop_training KILL model.checkpoint imglearn "$@" -o model)" 9
    run stop_training INT model.checkpoint imglearn "$@" -o model
    assert_output --regexp 'resuming from model.checkpoint.*interrupted at step.*2$'
    assert [ ! -e model ]
    run imglearn "$@" -j 2 -o model
    assert_output --regexp 'resuming from model.checkpoint, at step [1-9]'
    cmp whole model
    assert_equal "$(echo model*)" model
}

@test "a terminal shows the epoch, the loss and the held-out accuracy" {
    small_architecture
    bars train 40 1
    # Progress shows after a second, which it spends stopped. Later checkpoints span a step.
    cat >watch <<'END'
imglearn -j 1 -a small -e 99999 --validation 0.2 -l train.txt train.pgm -o model &
pid=$!
saved() {
    while kill -0 $pid && cmp -s last <(cat model.checkpoint 2>/dev/null); do sleep 0.01; done
    cp model.checkpoint last
}
: >last && saved && kill -STOP $pid && sleep 1.1 && kill -CONT $pid && saved && saved
kill $pid && wait
END
    run script -qec 'bash watch' /dev/null
    assert_output --regexp 'epoch [0-9]+ of 99999, loss [0-9.]+, held-out [0-9.]+%, [0-9]+ s left'
}

@test "a checkpoint of other pictures, labels or options is not used" {
    small_architecture
    bars train 20 1
    bars other 20 2
    stop_training TERM kept imglearn -a small -e 9999 -l train.txt train.pgm --checkpoint kept -o m
    set -- imglearn -a small -e 9999 --checkpoint kept -o m
    assert_refuses 1 'kept: a checkpoint of other' "$@" -l train.txt other.pgm
    assert_refuses 1 'kept: a checkpoint of other' "$@" -l <(sort train.txt) train.pgm
    for option in --seed=3 --rate=0.01 --augment=flip --batch=8 --epochs=9998; do
        assert_refuses 1 'kept: a checkpoint of other' "$@" -l train.txt train.pgm $option
    done
    assert_refuses 1 'unfinished training' imgclassify --model kept train.pgm
    head -c 2000 kept >short
    assert_refuses 1 short "$@" -l train.txt train.pgm --checkpoint short

    mv kept m.checkpoint
    run imglearn -a small -e 2 -l train.txt train.pgm -o m
    assert_output --partial 'starting afresh'
    imglearn -a small -e 2 -l train.txt train.pgm | cmp - m
    assert_refuses 1 'not a checkpoint' imglearn -l train.txt train.pgm --checkpoint m -o n
    assert [ -s m ]
}

@test "mistakes are refused" {
    bars train 8 1
    set -- imglearn --labels train.txt train.pgm -o model
    assert_refuses 2 "did you mean 'flip'" "$@" --augment shift,flop
    assert_refuses 2 'either none or' "$@" --augment none,flip
    assert_refuses 2 'of its own' "$@" --checkpoint model
    assert_refuses 1 'there are 2 classes' "$@" -a <(echo fc outputs=3)
    assert_refuses 1 ':2: unknown type' "$@" -a <(printf 'relu\nconvo\n')
    assert_refuses 2 'size differs' "$@" --size 9x9 -a <(printf 'input size=8\nfc\n')
    assert_refuses 2 'at least 2' "$@" --batch 1 -a <(printf 'fc\nbatchnorm\n')
    assert_refuses 3 diverged "$@" --rate 100 --decay 0 -a <(yes 'fc outputs=2' | head -40)
    assert [ ! -e model ]
}

# found MODEL: how many points of a grid in a.pgm have their nearest descriptor at the same in b.pgm.
found() {
    for picture in a b; do
        imgdescribe --model "$1" --scale 1 --step 10 $picture.pgm >$picture.tsv
    done
    awk 'FNR == 1 { next }
        NR == FNR { for (k = 7; k <= NF; k++) a[FNR, k] = $k; last = FNR; next }
        { best = 1e30
          for (i = 2; i <= last; i++) {
              d = 0; for (k = 7; k <= NF; k++) d += (a[i, k] - $k) ^ 2
              if (d < best) { best = d; nearest = i } }
          right += nearest == FNR }
        END { print right + 0 }' a.tsv b.tsv
}

@test "a surrogate descriptor matches shifted patches better than it did untrained" {
    printf '%s\n' 'input size=12' 'conv outputs=16 size=3 stride=2' batchnorm relu \
        'fc outputs=16' batchnorm >tiny
    noise_picture 100 100 | imgsmooth --sigma 1 >texture.ppm
    pgmnoise -randomseed 9 100 100 | imgsmooth --sigma 1 >scene.pgm
    pamcut 0 0 90 90 scene.pgm >a.pgm
    pamcut 1 1 90 90 scene.pgm | imgsmooth --sigma 1 >b.pgm
    set -- imglearn -q --method surrogate -a tiny --batch 128 texture.ppm
    "$@" --epochs 1 --rate 1e-9 -j 1 -o untrained
    "$@" --epochs 1 --rate 1e-9 -j 3 | cmp - untrained
    "$@" --epochs 6 -o learned
    assert [ "$(found learned)" -ge $(($(found untrained) + 8)) ]
}

@test "the default descriptor has 128 values; flat pictures and no variation are refused" {
    noise_picture 64 64 >noise.ppm
    imglearn --method surrogate --epochs 1 noise.ppm -o model
    assert_equal "$(imgdescribe --model model noise.ppm | head -1 | grep -o 'd[0-9]*$')" d127
    ppmmake gray 100 100 >flat.ppm
    assert_refuses 3 'any detail' imglearn --method surrogate flat.ppm -o model
    assert_refuses 2 variations imglearn --method surrogate --augment none noise.ppm -o model
    assert_refuses 2 square imglearn --method surrogate --size 16x8 noise.ppm -o model
}
