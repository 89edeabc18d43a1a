# Made-up pictures to learn from, for the tests of imglearn and imgclassify.

# stripes COUNT SEED: noisy 16x16 frames whose stripes go by turns across, down and aslant.
stripes() {
    perl -e '($count, $seed) = @ARGV; srand $seed;
        for $i (0 .. $count - 1) {
            ($u, $v) = @{([0, 1], [1, 0], [0.7, 0.7])[$i % 3]}; $phase = rand;
            print "P5 16 16 255\n", pack "C*", map {
                128 + 70 * sin($u * ($_ % 16) + $v * int($_ / 16) + $phase) + rand(60) - 30 } 0 .. 255 }' "$@"
}

stripe_labels() {
    awk -v count="$1" 'BEGIN { split("across down aslant", name)
        for (i = 0; i < count; i++) print name[i % 3 + 1] }'
}

# shapes COUNT SEED MAPS: 48x40 frames with a red disc, class 1, and a blue square, class 2. Their
# label maps go to the file MAPS.
shapes() {
    perl -e '($count, $seed, $maps) = @ARGV; srand $seed; open MAPS, ">", $maps;
        for (1 .. $count) {
            ($a, $b, $c, $d) = (10 + rand 28, 10 + rand 20, 8 + rand 32, 8 + rand 24);
            @class = map { ($x, $y) = ($_ % 48, int($_ / 48));
                ($x - $a) ** 2 + ($y - $b) ** 2 < 90 ? 1 : abs($x - $c) < 8 && abs($y - $d) < 8 ? 2 : 0
            } 0 .. 48 * 40 - 1;
            print MAPS "P5 48 40 255\n", pack "C*", @class;
            print "P6 48 40 255\n", pack "C*", map { map { $_ + rand 60 }
                @{([90, 110, 90], [180, 60, 50], [50, 70, 170])[$_]} } @class }' "$@"
}

# The share of pixels that are equal in two label maps.
agreement() {
    pamarith -equal "$1" "$2" | pamsumm -mean -brief
}

# A small network's layers, which learn the stripes in a moment.
tiny_architecture() {
    printf '%s\n' input 'conv outputs=8 size=3' 'relu name=early' 'maxpool size=2' \
        'conv outputs=8 size=3' relu avgpool fc softmax
}
