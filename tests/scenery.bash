# Pictures for the tools that match features, made with Netpbm alone.

# scenery WIDTH HEIGHT [SEED]: grey blotches of several sizes.
scenery() {
    local size
    for size in 4 13; do
        pgmnoise -randomseed $((${3:-0} * 100 + size)) $(($1 / size)) $(($2 / size)) |
            pamscale -filter catrom -xsize "$1" -ysize "$2" >".blotches$size"
    done
    pamarith -mean .blotches4 .blotches13
}

# json_numbers KEY: the numbers under that key in a line of JSON, separated by spaces.
json_numbers() {
    grep -oE "\"$1\":[][0-9.e+,-]*" | cut -d : -f 2 | tr '][,' '   ' | xargs
}

# corner_miss "MATRIX" "MATRIX" WIDTH HEIGHT: the farthest apart that they put a corner.
corner_miss() {
    awk -v a="$1" -v b="$2" -v w="$3" -v h="$4" 'BEGIN { if (split(a, p) + split(b, q) != 18) exit
        for (i = 0; i < 4; i++) { x = i % 2 * w; y = int(i / 2) * h
            s = p[7] * x + p[8] * y + p[9]; t = q[7] * x + q[8] * y + q[9]
            u = (p[1] * x + p[2] * y + p[3]) / s - (q[1] * x + q[2] * y + q[3]) / t
            v = (p[4] * x + p[5] * y + p[6]) / s - (q[4] * x + q[5] * y + q[6]) / t
            if (u * u + v * v > most) most = u * u + v * v }
        print sqrt(most) }'
}
