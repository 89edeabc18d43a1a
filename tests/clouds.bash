# For the tests of tools that read clouds of points.

# points COUNT STATEMENTS: an OBJ cloud. The awk statements set x, y and z from the index i, from
# u and v, which fill the unit square evenly, and from noise(), which has a deviation of 1.
points() {
    awk -v n="$1" 'function noise() { return (rand() + rand() + rand() + rand() - 2) * sqrt(3) }
        BEGIN { srand(1); for (i = 0; i < n; i++) {
            u = (i + 0.5) / n; v = i * 0.6180339887 % 1; color = ""
            '"$2"'
            printf "v %.7f %.7f %.7f %s\n", x, y, z, color } }'
}

# ball COUNT [STATEMENTS]: points on the unit sphere, which the statements may then move.
ball() {
    points "$1" "y = 1 - 2 * u; r = sqrt(1 - y * y)
        x = r * cos(6.283185307 * v); z = r * sin(6.283185307 * v); ${2:-}"
}

# worst_point EXPRESSION: its largest size over the vertices of the mesh on standard input, in awk,
# of x y z, red and blue, and a cloud's nx ny nz.
worst_point() {
    objconvert -q -f ply-text | awk '
        $1 == "element" { in_vertex = $2 == "vertex"; if (in_vertex) left = $3 }
        $1 == "property" && in_vertex { at[$3] = ++fields }
        body && left-- > 0 {
            x = $1; y = $2; z = $3; nx = $(at["nx"] + 0); ny = $(at["ny"] + 0); nz = $(at["nz"] + 0)
            red = $(at["red"] + 0) / 255; blue = $(at["blue"] + 0) / 255
            value = '"$1"'
            if (value < 0) value = -value
            if (value > worst) worst = value
            count++
        }
        $1 == "end_header" { body = 1 }
        END { print count ? worst + 0 : "none" }'
}
