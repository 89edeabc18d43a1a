# A rendered world with known cameras, for the tools that find them again.
load scenery

# ring_wall: wall.obj, a rough ring of radius 3 whose texture nowhere repeats.
ring_wall() {
    scenery 1500 280 | pgmtoppm '#ffd0a0' | pnmtopng >wall.png
    printf 'newmtl wall\nKd 1 1 1\nmap_Kd wall.png\n' >wall.mtl
    awk 'BEGIN { print "mtllib wall.mtl\nusemtl wall"; n = 120; m = 16
        for (j = 0; j <= m; j++) for (i = 0; i <= n; i++) {
            a = 2 * atan2(0, -1) * i / n; y = 3.6 * j / m - 1.8
            r = 3 + 0.25 * sin(8 * a + 2 * y) + 0.2 * sin(4 * a) * cos(3 * y)
            print "v", r * cos(a), y, r * sin(a); print "vt", i / n, j / m
            k = j * (n + 1) + i + 1
            if (i && j) printf "f %d/%d %d/%d %d/%d %d/%d\n", k, k, k - 1, k - 1,
                k - n - 2, k - n - 2, k - n - 1, k - n - 1 } }' >wall.obj
}

# ring_cameras COUNT DEGREES [RADIUS [FOCAL]]: 160x120, that far apart on a circle, looking
# outwards and swaying. FOCAL is an awk expression in the camera's number, i.
ring_cameras() {
    awk -v count="$1" -v step="$2" -v r="${3:-1.2}" 'BEGIN { for (i = 0; i < count; i++) {
        a = i * step * atan2(0, -1) / 180; f = '"${4:-140}"'
        x = r * cos(a); y = r * 0.15 * sin(9 * a); z = r * sin(a)
        c = cos(a + 0.1 * sin(7 * a)); s = sin(a + 0.1 * sin(7 * a))
        p = sin(0.12 * cos(11 * a)); q = sqrt(1 - p * p)
        printf "{\"width\":160,\"height\":120,\"K\":[[%g,0,79.5],[0,%g,59.5],[0,0,1]],", f, f
        printf "\"R\":[[%.9f,0,%.9f],[%.9f,%.9f,%.9f],[%.9f,%.9f,%.9f]],", -s, c,
            p * c, -q, p * s, q * c, p, q * s
        printf "\"t\":[%.9f,%.9f,%.9f]}\n", s * x - c * z, q * y - p * (c * x + s * z),
            -p * y - q * (c * x + s * z) } }'
}

# photograph CAMERAS [OPTION]...
photograph() {
    objrender --unlit --camera "$@" "$BATS_FILE_TMPDIR/wall.obj"
}

# camera_rows: for each camera on standard input, "fx R11 ... R33 x y z", ending in its centre.
camera_rows() {
    perl -ne '$c = eval "+" . s/":/"=>/gr or die; @r = map @$_, @{$c->{R}}; @t = @{$c->{t}};
        print join(" ", $c->{K}[0][0], @r,
            map { -$r[$_] * $t[0] - $r[$_ + 3] * $t[1] - $r[$_ + 6] * $t[2] } 0 .. 2), "\n"'
}

# shape_miss FOUND TRUE: the largest error in a distance between two cameras, at the best scale.
shape_miss() {
    paste -d ' ' <(camera_rows <"$1") <(camera_rows <"$2") | awk '
        function apart(p, i, j) {
            return sqrt((p[i, 1] - p[j, 1]) ^ 2 + (p[i, 2] - p[j, 2]) ^ 2 + (p[i, 3] - p[j, 3]) ^ 2) }
        NF != 26 { print "the counts differ"; unequal = 1; exit }
        { for (k = 1; k <= 3; k++) { a[NR, k] = $(10 + k); b[NR, k] = $(23 + k) } }
        END { if (unequal) exit
            for (i = 1; i <= NR; i++) for (j = 1; j < i; j++) {
                ours += apart(a, i, j); theirs += apart(b, i, j) }
            for (i = 1; i <= NR; i++) for (j = 1; j < i; j++) {
                miss = (apart(a, i, j) * theirs / ours - apart(b, i, j)) ^ 2
                if (miss > most) most = miss }
            print sqrt(most) }'
}
