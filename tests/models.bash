# Model files, written without lightpipe.

# safetensors HEADER DATA_BYTES: a file with that JSON and so many zeros.
safetensors() {
    perl -e 'print pack("Q<", length $ARGV[0]), $ARGV[0], "\0" x $ARGV[1]' -- "$@"
}

# edit_header PERL: the model on standard input, with that done to its JSON in $_.
edit_header() {
    perl -0777 -e '$all = <STDIN>; $length = unpack "Q<", $all; $_ = substr $all, 8, $length;
        eval $ARGV[0] or die "no change\n"; print pack("Q<", length), $_, substr $all, 8 + $length' -- "$1"
}

# narrow_resnet EXPANSION: timm's ResNet with 1, 2, 1 and 1 blocks of 4, 4, 8 and 8 channels, and 5
# classes. EXPANSION is 1 for basic blocks and 4 for bottlenecks. Its floats lie unaligned.
narrow_resnet() {
    perl -e 'sub tensor { my ($name, $base, $size, @shape) = @_; my ($count, $at) = (1, length $data);
            $count *= $_ for @shape;
            $data .= pack "f<*", map { $base + $size * sin(++$n * $n % 9973) } 1 .. $count;
            push @entries, sprintf q("%s":{"dtype":"F32","shape":[%s],"data_offsets":[%d,%d]}),
                $name, join(",", @shape), $at, length $data }
        sub conv { my ($conv, $norm, $out, $in, $k) = @_;
            tensor("$conv.weight", 0, 2 / sqrt($in * $k * $k), $out, $in, $k, $k);
            tensor("$norm.$_", /weight|var/ ? 1 : 0, 0.2, $out)
                for qw(weight bias running_mean running_var) }
        $e = shift; conv("conv1", "bn1", $in = 64, 3, 7);
        for (qw(1.0 2.0 2.1 3.0 4.0)) { my ($p, $c) = ("layer$_", $_ < 3 ? 4 : 8);
            conv("$p.conv1", "$p.bn1", $c, $in, $e > 1 ? 1 : 3);
            conv("$p.conv2", "$p.bn2", $c, $c, 3);
            conv("$p.conv3", "$p.bn3", $c * $e, $c, 1) if $e > 1;
            conv("$p.downsample.0", "$p.downsample.1", $c * $e, $in, 1) if /\.0/;
            $in = $c * $e }
        tensor("fc.weight", 0, 1 / sqrt $in, 5, $in); tensor("fc.bias", 0, 1, 5);
        $_ = "{" . join(",", @entries) . "}"; $_ .= " " while length() % 4 != 2;
        print pack("Q<", length), $_, $data' -- "$1"
}

# ripples WIDTH HEIGHT: a colour picture, the same every time.
ripples() {
    perl -e '($w, $h) = @ARGV; print "P6\n$w $h\n255\n"; for $y (1 .. $h) { for $x (1 .. $w) {
        print pack "C3", map { 128 + 120 * sin($x * $x / 300 / $_ + $y * $_ / 9) } 1 .. 3 } }' -- "$@"
}
