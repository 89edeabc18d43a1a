# shell_of TITLE: the commands under that heading of lightpipe.7, down to the next of its rank.
shell_of() {
    awk -v title="$1" '
        /^\.S[HS] / && ($1 == ".SH" || $1 == rank) { rank = "" }
        /^\.S[HS] / && substr($0, 5) == title { rank = $1 }
        /^\.EE/ { is_code = 0 }
        rank && is_code
        /^\.EX/ { is_code = 1 }' "$ROOT/man/lightpipe.7" | unescape_roff
}

unescape_roff() {
    sed -e 's/\\-/-/g' -e "s/\\\\(aq/'/g" -e 's/\\&//g' -e 's/\\e/\\/g'
}
