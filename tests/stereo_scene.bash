# A textured board before a textured wall, for the tools that recover depth and motion.

# camera X [TURN [RISE [FOCAL]]]: 160x120, at (X, RISE, 0), looking along -z but TURN radians to its left.
camera() {
    awk -v x="$1" -v turn="${2:-0}" -v y="${3:-0}" -v f="${4:-200}" 'BEGIN { c = cos(turn); s = sin(turn)
        printf "{\"width\":160,\"height\":120,\"K\":[[%g,0,79.5],[0,%g,59.5],[0,0,1]],", f, f
        printf "\"R\":[[%.12f,0,%.12f],[0,-1,0],[%.12f,0,%.12f]],", c, -s, -s, -c
        printf "\"t\":[%.12f,%g,%.12f]}\n", -c * x, y, s * x }'
}

# Writes scene.json. From frame 0 to 1 the board, about 4 away, moves by (0.1, 0.05, 0.2); the wall,
# about 8 away, stays.
make_stereo_scene() {
    pgmnoise -randomseed 1 110 110 | pamscale -quiet -filter sinc 3 >paint.pgm
    printf 'newmtl paint\nKd 1 1 1\nmap_Kd paint.pgm\n' >paint.mtl
    quad() {
        printf 'mtllib paint.mtl\nusemtl paint\n'
        printf 'v %s %s %s\n' "-$1" "-$1" "$2" "$1" "-$1" "$3" "$1" "$1" "$3" "-$1" "$1" "$2"
        printf 'vt %s %s\n' 0 0 "$4" 0 "$4" "$4" 0 "$4"
        echo 'f 1/1 2/2 3/3 4/4'
    }
    quad 7 -9 -7 1 >wall.obj
    quad 0.6 -3.9 -4.1 0.2 >board.obj
    echo '{"objects": [{"mesh": "wall.obj"}, {"mesh": "board.obj", "keyframes": [
        {"frame": 0, "translate": [0, 0, 0]}, {"frame": 1, "translate": [0.1, 0.05, 0.2]}]}]}' >scene.json
}

# render CAMERAS [OPTION]...
render() {
    objrender --unlit --camera "$@" scene.json
}

# values CHANNELS: the floats of the PFM on standard input, a pixel to a line, the top row last.
values() {
    perl -0777 -ne 'BEGIN { $n = shift } s/^(.*\n){3}//; @v = unpack "f<*";
        print join(" ", splice @v, 0, $n), "\n" while @v' "$1"
}

median() {
    sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'
}
