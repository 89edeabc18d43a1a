#!/usr/bin/env bats
# Installation, completion in the real shells, `man -k` and the tarball.
# shellcheck disable=SC2016 # other shells expand them
load helpers

make_here() {
    make -s -C "$ROOT" BUILD="$BUILD" --assume-old=all "$@"
}

setup_file() {
    is_sanitized && return
    export STAGED=$BATS_FILE_TMPDIR/stage\ area/opt/lp
    (umask 077 && make_here install DESTDIR="$BATS_FILE_TMPDIR/stage area" PREFIX=/opt/lp)
}

setup() {
    is_sanitized && skip 'nothing here depends on the build'
    enter_test
}

# at_prompt SETUP LINE SHELL...: LINE as it stands after a tab, typed at that shell on a terminal.
at_prompt() {
    rm -f completed
    printf '%s\n' "$1" "imgsmooth() { echo \"\$*\" >completed; }" "$2"$'\t' exit |
        HOME=$PWD TERM=vt100 timeout 60 script -qec "${*:3}" /dev/null >.screen
    cat completed
}

# The same few completions, through a function that types a line and prints the arguments.
check_completions() {
    touch 'my photo.png'
    assert_equal "$("$1" 'imgsmooth --si')" --sigma
    assert_equal "$("$1" 'imgsmooth --method med')" '--method median'
    assert_equal "$("$1" 'imgsmooth --method=bil')" --method=bilateral
    assert_equal "$("$1" 'imgsmooth -f pn -o my')" '-f pn -o my photo.png'
    assert_equal "$("$1" 'imgsmooth my')" 'my photo.png'
    assert_equal "$("$1" 'imgsmooth --sigma my')" '--sigma my'
}

@test "make install places everything, readable by all, and make uninstall removes only that" {
    assert_equal "$(ls "$STAGED/bin")" "$(tool_names | sort)"
    assert_equal "$(find "$STAGED/share/man" -type f -printf '%f\n' | sort)" "$(ls "$ROOT/man")"
    assert_equal "$(find "$STAGED" ! -perm -o=r)" ''
    cp -al "$STAGED" copy
    touch copy/bin/other copy/share/man/man1/other.1
    make_here uninstall DESTDIR="$PWD" PREFIX=/copy
    assert_equal "$(find copy -type f -printf '%f\n' | sort | xargs)" 'other other.1'
    assert [ ! -e copy/share/doc/lightpipe ]
}

@test "the README's pipeline runs from the installed programs, in an empty folder" {
    awk '/^```/ { inside = !inside; if (!inside) exit; next } inside' "$ROOT/README.md" >../first
    PATH=$STAGED/bin:/usr/bin:/bin bash -e -o pipefail ../first
    assert [ "$(pngtopam corners.png | ppmhist -noheader | wc -l)" -gt 100 ]
}

@test "bash completes options, choices and files" {
    for script in "$STAGED"/share/bash-completion/completions/*; do cat "$script"; done >all.bash
    in_bash() { at_prompt 'source all.bash' "$1" bash --norc -i; }
    check_completions in_bash
    assert_equal "$(bash -ec 'source all.bash; complete -p' | wc -l)" "$(tool_names | wc -l)"
}

@test "zsh completes options, choices and files" {
    command -v zsh || skip 'zsh is not installed'
    echo 'fpath=($STAGED/share/zsh/site-functions $fpath); autoload compinit; compinit -u -C' >.zshrc
    in_zsh() { at_prompt : "$1" zsh -d -i | sed 's/^--sigma=$/--sigma/'; }
    check_completions in_zsh
    # Each tool's options must get through the parser of _arguments, which complains on the screen.
    tool_names | sed 's/$/ --versi\t >>versions/' | cat - <(echo exit) |
        HOME=$PWD TERM=vt100 timeout 60 script -qec 'zsh -d -i' /dev/null >.screen
    refute grep -E '_arguments|comparguments' .screen
    assert_equal "$(cut -d ' ' -f 1 versions)" "$(tool_names)"
}

@test "fish completes options, choices and files" {
    command -v fish || skip 'fish is not installed'
    touch 'my photo.png'
    in_fish() {
        HOME=$PWD fish --no-config -c 'set fish_complete_path $STAGED/share/fish/vendor_completions.d
            for line in $argv; complete --do-complete $line; end' -- "$@" 2>&1 | cut -f 1
    }
    run -0 in_fish 'imgsmooth --sig' 'imgsmooth --method med' 'imgsmooth --method=bil' \
        'imgsmooth -o my' 'imgsmooth my' 'imgsmooth --sigma my'
    assert_output $'--sigma\nmedian\n--method=bilateral\nmy photo.png\nmy photo.png'
    mapfile -t lines < <(tool_names | sed 's/$/ --versi/')
    assert_equal "$(in_fish "${lines[@]}" | uniq -c | xargs)" "${#lines[@]} --version"
}

@test "man -k finds every page, and tools by the words that people type" {
    command -v mandb || skip 'man-db is not installed'
    cp -r "$STAGED/share/man" .
    mandb --quiet --config-file /dev/null "$PWD/man"
    MANWIDTH=200 MANPATH=$PWD/man man -k -C /dev/null . >index
    assert_equal "$(cut -d ' ' -f 1 index | sort)" "$(find man/man? -type f -printf '%f\n' |
        sed 's/\..$//' | sort)"
    assert_equal "$(cut -f 1 "$ROOT/tests/keywords.tsv" | sort)" "$(tool_names | sort)"
    run awk -F '\t' 'NR == FNR { split($0, words, " "); line[words[1]] = tolower($0); next }
        { for (i = 2; i <= NF; i++) if (!index(line[$1], $i)) print $1 " is not found by " $i }' \
        index "$ROOT/tests/keywords.tsv"
    assert_output ''
}

@test "the tarball holds the sources and nothing else, and makes itself again" {
    make_here dist TARBALL="$PWD/first.tar.gz"
    tar -x -f first.tar.gz
    version=$(imgstat --version | cut -d ' ' -f 3)
    make -s -C "lightpipe-$version" dist TARBALL="$PWD/second.tar.gz"
    cmp first.tar.gz second.tar.gz
    [[ -e $ROOT/.git ]] && command -v git || return 0
    git -C "$ROOT" ls-files --cached --others --exclude-standard | sort >tracked
    find "lightpipe-$version" ! -type d -printf '%P\n' | sort | diff - tracked
}
