# For the tests of camcalib, camconvert and camproject.

# key PATH: a number from each line of JSON on standard input, as in `key K.0.2`.
# Perl reads it as its own syntax, since loading a JSON module would take most of the tests' time.
key() {
    perl -e '@path = split /\./, shift; while (<>) { $v = eval "+" . s/":/"=>/gr or die;
        $v = ref $v eq "ARRAY" ? $v->[$_] : $v->{$_} for @path; print $v // 0, "\n" }' "$1"
}

# assert_keys FILE TOLERANCE PATH VALUE...: of the file's last line.
assert_keys() {
    local file=$1 tolerance=$2
    for ((shift = 3; shift < $#; shift += 2)); do
        assert_near "$(tail -1 "$file" | key "${*:shift:1}")" "${*:shift+1:1}" "$tolerance"
    done
}

# A camera at (-5, 0, 0) that looks along +x with y up: (x, y, z) is (z, -y, x + 5) to it.
side_camera() {
    echo "{\"name\":\"${1:-a.png}\",\"width\":640,\"height\":480,\"dist\":[${2:-0,0,0,0,0}]," \
        '"K":[[500,0,300],[0,400,200],[0,0,1]],"R":[[0,0,1],[0,-1,0],[1,0,0]],"t":[0,0,5]}'
}

# COUNT points spread through a cube about the origin, as a table.
cube_points() {
    awk -v count="$1" 'BEGIN { print "x\ty\tz"
        for (i = 1; i <= count; i++) print sin(7 * i) "\t" sin(11 * i + 1) "\t" sin(i * i) }'
}
