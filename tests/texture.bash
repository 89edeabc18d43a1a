# A smooth, irregular texture that is known everywhere, so that any warp of it is exact.

# texture WIDTH HEIGHT [A B C D E F [GAIN OFFSET]]: pixel (x, y) shows the texture at
# (A x + B y + C, D x + E y + F).
texture() {
    perl -e '($w, $h, $a, $b, $c, $d, $e, $f, $gain, $offset) = @ARGV;
        ($a, $e) = (1, 1) unless defined $a;
        $gain //= 1;
        @waves = map { [0.05 * 1.24 ** $_ * cos(2.4 * $_), 0.05 * 1.24 ** $_ * sin(2.4 * $_), $_ * $_] }
            0 .. 11;
        print "P5\n$w $h\n255\n";
        for $y (0 .. $h - 1) { for $x (0 .. $w - 1) {
            ($u, $v, $sum) = ($a * $x + $b * $y + $c, $d * $x + $e * $y + $f, 0);
            $sum += sin($u * $$_[0] + $v * $$_[1] + $$_[2]) for @waves;
            print chr(($offset + $gain * (128 + 80 * atan2($sum / 3, 1))) + 0.5) } }' -- "$@"
}

# moves_within DX DY TOLERANCE: of the x1 y1 x2 y2 rows on standard input, how many are that move,
# and how many are not.
moves_within() {
    awk -v dx="$1" -v dy="$2" -v t="$3" '
        NR == 1 { for (i = 1; i <= NF; i++) if ($i == "x1") at = i; next }
        { n[($(at + 2) - $at - dx) ^ 2 + ($(at + 3) - $(at + 1) - dy) ^ 2 < t * t]++ }
        END { print n[1] + 0, n[0] + 0 }'
}

# nearest_rows A B: for each row of table A, that row's x and y, then those of the row of B with the
# nearest descriptor, and the distance.
nearest_rows() {
    perl -e 'sub load { open my $in, "<", shift; my ($names, @rows) = map { [split] } <$in>;
            my ($first) = grep { $$names[$_] eq "d0" } 0 .. $#$names;
            map { [@$_[1, 2], [@$_[$first .. $#$_]]] } @rows }
        @others = load $ARGV[1];
        for $row (load $ARGV[0]) { $least = 1e30;
            for $other (@others) { $sum = 0;
                $sum += ($$row[2][$_] - $$other[2][$_]) ** 2 for 0 .. $#{$$row[2]};
                ($least, $best) = ($sum, $other) if $sum < $least }
            print "@$row[0, 1] @$best[0, 1] ", sqrt($least), "\n" }' "$@"
}
