#!/usr/bin/env bats
# Names and labels stay text, in every writer and on a terminal, and read back unchanged.
load helpers

# Markup, a terminal's title sequence, its one-character CSI, and a reversal of the writing.
ODD=$'<b>&"q\' \e]0;t\a\xC2\x9B\xE2\x80\xAEé'
NAME=$'=1+1\t\r\n'$ODD

# field COLUMN: the first row's cell, as a reader of spreadsheets sees it.
field() {
    perl -0777 -ne 'BEGIN { $wanted = shift }
        while (/\G("(?:[^"]|"")*"|[^\t\r\n"]*)([\t\n])/gc) {
            ($cell, $end) = ($1, $2);
            $cell =~ s/""/"/g if $cell =~ s/\A"(.*)"\z/$1/s;
            push @{ $rows[$row] }, $cell;
            $row++ if $end eq "\n";
        }
        die "not a table\n" if pos != length or grep { @$_ != @{ $rows[0] } } @rows;
        print $rows[0][$_] eq $wanted ? $rows[1][$_] : "" for 0 .. $#{ $rows[0] }' "$1"
}

assert_inert() {
    run ! grep -aP '[\x00-\x08\x0B\x0C\x0E-\x1F\xFF]|\xC2\x9B|\xE2\x80\xAE' "$1"
}

# on_terminal COMMAND...
on_terminal() {
    SHELL=bash script -qec "${*@Q}" /dev/null </dev/null >screen
    assert grep -qa '<b>&' screen
    assert_inert screen
}

make_inputs() {
    pgmnoise -randomseed 1 24 24 | pamscale -filter triangle 4 >picture
    objgen box >mesh
    campath --orbit 1 >camera
    printf 'wavelength lamp\n400 1\n700 2\n' >spectrum
}

# The input that a tool's table names, and its other arguments. A new tool gets a picture.
arguments() {
    case $1 in
    boxeval | camcalib | camconvert | camproject | imgsfm | keyfit) ;; # see the tests below
    imgclassify) echo picture --model "$ROOT/tests/inputs/models/version1.safetensors" ;;
    imgdetect) echo picture --min-score 0 --model "$ROOT/tests/inputs/models/detector-1.safetensors" ;;
    imgcolor) echo spectrum --spectrum ;;
    imgcompare | imgfind | imglocate | imgmatch) echo picture picture ;;
    imgregions) echo picture --threshold 0.5 ;;
    imgsft) echo texture ;;
    objcompare) echo mesh --samples 100 mesh ;;
    objstat) echo mesh ;;
    radiosity) echo room --rays 16 ;;
    *) echo picture ;;
    esac
}

@test "every tool that prints a table keeps a file's name" {
    make_inputs
    objxform --flip mesh >room
    bash "$ROOT/tests/conformance/texture.bash" >texture
    for tool in $(tool_names); do
        [[ $("$tool" -f nonsense 2>&1) == *tsv* ]] || continue
        read -r input others < <(arguments "$tool") || continue
        echo "$tool"
        cp "$input" "$NAME"
        # shellcheck disable=SC2086
        assert_equal "$("$tool" -f tsv $others "$NAME" | field image)" "./$NAME"
    done
    cp picture "$NAME"
    assert_equal "$(imgstat -f json "$NAME" | jq -r .image)" "$NAME"
    on_terminal imgstat "$NAME"
}

@test "every tool's complaint about a name is one inert line" {
    for tool in $(tool_names); do
        assert_refuses 2 '<b>&' "$tool" --threads "$NAME"$'\xFF'
        assert_inert .message
    done
    assert_refuses 1 '^imgstat: =1\+1\?\?\?<b>&.*\?é\?: No such' imgstat "$NAME"$'\xFF'
    assert_inert .message
}

@test "a table's names find their files again" {
    make_inputs
    imgharris --max 3 -f tsv picture | imgdraw --table - picture >expected
    for name in "$NAME" $'\xFF\xFE' 12 1e3 ' a ' @a; do
        cp picture "$name"
        imgharris --max 3 -f tsv "$name" >table
        imgdraw --table table "$name" 2>messages | cmp - expected
        assert_equal "$(<messages)" ''
    done
    assert_refuses 1 'not UTF-8' imgstat -f json $'\xFF\xFE'
}

@test "labels cannot pass for formulas, and come back from tables as they were" {
    make_inputs
    for label in "$NAME" +a -a @a "'=a" ' =a' -1 - "it's"; do
        jq -n --arg name "$label" '{point: $name, x: 0, y: 0, z: 0}' >points
        camproject -c camera points >table
        cell=$(field point <table)
        [[ $label == -1 || $label == - || $label == "it's" ]] || cell=${cell#\'}
        [[ $(field point <table) != [=+@]* && $(field point <table) != -a ]]
        assert_equal "$cell" "$label"
        assert_equal "$(camproject -c camera -f json table | jq -r .point)" "$label"
    done
}

@test "classes keep their names, from learning to scoring" {
    make_inputs
    pgmmake 0 96 96 >blank
    printf '%s\n' "=$ODD" other >labels
    imglearn -q --method knn --neighbors 1 --labels labels picture blank -o model
    assert_equal "$(imgclassify -m model picture | field label)" "'=$ODD"
    assert_equal "$(imgclassify -m model -f json picture | jq -r .label)" "=$ODD"
    on_terminal imgclassify -m model picture
    imglocate --object "@$ODD=picture" -f tsv picture >found
    assert_equal "$(boxeval -f json found found | jq -rs '.[0].label')" "@$ODD"
}

@test "cameras keep their names, or the format is refused" {
    make_inputs
    jq -c --arg name "$NAME" '.name = $name' camera >named
    assert_equal "$(camconvert --to nerf named | camconvert | jq -r .name)" "$NAME"
    assert_equal "$(camproject -c named --mesh mesh | field image)" "./$NAME"
    assert_refuses 1 'cannot hold the name' camconvert --to middlebury named
    assert_refuses 1 'cannot hold the name' camconvert --to colmap named -o folder
    on_terminal camconvert named
    on_terminal camproject -c named --mesh mesh
    jq -c --arg name "${ODD// /}" '.name = $name' camera >named
    on_terminal camconvert --to middlebury named
}

@test "materials and textures keep their names, and cannot add lines to a mesh" {
    make_inputs
    cp picture "$ODD"
    printf 'newmtl =%s\nKd 1 0 0\nmap_Kd %s\n' "$ODD"$'\xFF' "$ODD" >odd.mtl
    printf 'mtllib odd.mtl\nusemtl =%s\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n' "$ODD"$'\xFF' >odd.obj
    objconvert odd.obj -o copy.obj
    assert_equal "$(grep -ah -e ^newmtl -e ^map_Kd copy.mtl)" "$(grep -av ^Kd odd.mtl)"
    assert_equal "$(objconvert copy.obj | grep -a ^usemtl)" "$(grep -a ^usemtl odd.obj)"
    on_terminal objconvert -f obj odd.obj
    on_terminal objconvert -f ply-text odd.obj
    objxform --texture picture odd.obj | objrender --size 9x9 >expected
    cp picture $'a\nv 9 9 9\nend_header\n'
    for format in obj ply; do
        objxform --texture $'a\nv 9 9 9\nend_header\n' odd.obj -o "$NAME.$format"
        assert_equal "$(objstat <"$NAME.$format" | column vertices)" 3
        objrender --size 9x9 "$NAME.$format" | cmp - expected
    done
}

@test "pictures and drawings carry no name" {
    make_inputs
    imgseg --method threshold picture >"$NAME"
    cp "$NAME" plain
    imgregions --svg named.svg "$NAME" >/dev/null
    imgregions --svg plain.svg plain >/dev/null
    cmp named.svg plain.svg
    imgvis "$NAME" | cmp - <(imgvis plain)
    printf 'P2\n# lightpipe drawing of \e[2J\xFF\n1 1 9 0\n' | imgconvert | head -n 3 >header
    assert_inert header
}
