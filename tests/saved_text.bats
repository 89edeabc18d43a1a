#!/usr/bin/env bats
# Tables, cameras and scenes as editors, shells and spreadsheets save them.
load helpers

# Each filter writes the same text in another way.
with_bom() { printf '\xEF\xBB\xBF' && cat; }
with_crlf() { sed 's/$/\r/'; }
with_cr() { tr '\n' '\r'; }
without_last_end() { printf %s "$(cat)"; }
from_powershell() { with_crlf | with_bom | iconv -f UTF-8 -t UTF-16LE; }
big_endian() { with_bom | iconv -f UTF-8 -t UTF-16BE; }
TEXT_FORMS=(with_bom with_crlf with_cr without_last_end from_powershell big_endian)

all_quoted() { sed 's/[^\t]*/"&"/g; s/\t/,/g; $ { p; s/"[^"]*"/""/g }'; }
german() { echo 'sep=;' && sed -E 's/\t/;/g; s/([0-9])\.([0-9])/\1,\2/g'; }
padded() { sed 's/\t/,/g; s/$/,,/; 1 a ,,,,'; }
TABLE_FORMS=("${TEXT_FORMS[@]}" all_quoted german padded)

indented() { jq .; }
in_array() { jq -s .; }

# same_for_each FORMS... -- FILE COMMAND...: the command reads "given", a copy of FILE in each form.
same_for_each() {
    local forms=()
    while [[ $1 != -- ]]; do forms+=("$1") && shift; done
    cp "$2" given
    "${@:3}" >expected
    [[ -s expected ]]
    for form in "${forms[@]}"; do
        "$form" <"$2" >given
        "${@:3}" | cmp - expected || fail "$form changes the result of ${*:3}"
    done
}

make_inputs() {
    noise_picture 24 20 >in.ppm
    campath --orbit 2 --size 24x20 >cameras
    printf '%s\t%s\t%s\t%s\t%s\t%s\n' x y z width height label 2.5 3 -1 9 8 café 11 7.25 0.5 4 4 dog >table
    echo '{"objects": [{"shape": "box", "size": 0.5, "name": "café"}]}' | jq . >scene
}

@test "tables, in every form" {
    make_inputs
    same_for_each "${TABLE_FORMS[@]}" -- table imgdraw --table given in.ppm
    from_powershell <table | imgdraw --table - in.ppm | cmp - expected
    { echo 'sep=|' && tr '\t' '|' <table; } | imgdraw --table - in.ppm | cmp - expected
    sed '1 s/$/\t"a;b"/; 2,$ s/$/\t0/; s/\t/,/g' table | imgdraw --table - in.ppm | cmp - expected
}

@test "each reader of tables takes a spreadsheet's" {
    make_inputs
    same_for_each german from_powershell -- table camproject --camera cameras given
    same_for_each german from_powershell -- table imgdescribe -d histogram --points given in.ppm
    printf '%s\t%s\t%s\n' x y d0 1.5 2 10 3 4 200 >points
    same_for_each german from_powershell -- points imgmatch -f tsv given given
    printf '%s\t%s\t%s\t%s\n' x1 y1 x2 y2 0 0 1.5 2 9 0 10.5 2 0 9 1.5 11 9 9 10.5 11 >matches
    same_for_each german from_powershell -- matches keyfit --model translation --min-inliers 4 given
    printf '%s\t%s\n' wavelength lamp 400 0.5 550 1 700 0.25 >spectrum
    same_for_each german from_powershell -- spectrum imgcolor --spectrum given -f tsv
}

@test "kernels, transforms and lists of labels" {
    make_inputs
    printf '%s\t%s\t%s\n' 1.5 0 2.25 0 1 3 0 0 1 >matrix
    same_for_each "${TEXT_FORMS[@]}" padded -- matrix imgconvolve -n --kernel-file given in.ppm
    same_for_each "${TEXT_FORMS[@]}" padded -- matrix imgwarp --transform given in.ppm
    echo café >labels
    same_for_each with_bom from_powershell -- labels imgtile --labels given in.ppm
}

@test "cameras and scenes, in every form" {
    make_inputs
    same_for_each "${TEXT_FORMS[@]}" indented in_array -- cameras camconvert given
    same_for_each from_powershell in_array -- cameras objrender --camera given scene
    same_for_each "${TEXT_FORMS[@]}" -- scene objrender --size 9x9 given
    echo '{"objects": [{"include": "given"}]}' >outer
    same_for_each from_powershell -- scene objrender --size 9x9 outer
    for format in middlebury nerf; do
        camconvert --to $format cameras >other
        same_for_each from_powershell with_cr -- other camconvert --size 24x20 given
    done
}

@test "a long UTF-16 file is decoded to its end" {
    make_inputs
    { printf '# 注 %s\n' {1..3000} && echo 1 2 1; } >kernel
    same_for_each from_powershell -- kernel imgconvolve -n --kernel-file given in.ppm
}

@test "backslashes in the names of cameras' pictures" {
    make_inputs
    mkdir views
    cp in.ppm views/a.ppm
    head -1 cameras | jq -c '.name = "views/a.ppm"' >forward
    sed 's,/,\\\\,' forward >backward
    camconvert backward | cmp - <(camconvert forward)
    printf 'image\tx\ty\nviews/a.ppm\t3\t4\n' >pixel
    tail -1 cameras | jq -c '.name = "b.ppm"' | tee -a forward >>backward
    camproject --op back-project -c forward pixel | cut -f 2- >expected
    camproject --op back-project -c backward pixel | cut -f 2- | cmp - expected
}

@test "what is not read is refused with its cause" {
    make_inputs
    while IFS='|' read -r reader pattern text; do
        printf '%b' "$text" >given
        case $reader in
        table) command=(camproject --camera cameras given) ;;
        kernel) command=(imgconvolve --kernel-file given in.ppm) ;;
        transform) command=(imgwarp --transform given in.ppm) ;;
        camera) command=(camconvert given) ;;
        scene) command=(objrender given) ;;
        patches) command=(objgen bezier given) ;;
        esac
        assert_refuses 1 "given.*$pattern" "${command[@]}"
    done <<'END'
table|NUL.*UTF-8|x\0\t\0y\0\n\0
table|UTF-16 cannot be decoded|\xFF\xFEx\0\0\xD8y\0
table|Office file|\xD0\xCF\x11\xE0\0
table|Markdown|```csv\nx,y,z\n
table|it has '“x”', '“y”'|“x”,“y”,“z”\n1,2,3\n
kernel|decimal marks|0,25\n0,5\n0,25\n
kernel|decimal marks|-0,5\n2,5\n
kernel|not 0,5|1,5\n2\n1,5\n
kernel|#DIV/0!|#DIV/0!,1\n2,1\n3,1.5\n
transform|:1: '1,0' .* decimal comma|1,0 0,0 2,5\n
transform|#REF!|#REF!,0,0\n1,0,0\n0,1,0\n
camera|:2: '0,5' .* decimal comma|# trajectory\n0,5 1 2 3 0 0 0 1\n
camera|:2: .*no comma may follow|{"width": 1,\n}
camera|no comments|// left\n{}
camera|write / in paths|{"name": "c:\\pictures"}
camera|is empty|
scene|:2: .*no comma may follow|{"objects": [{"shape": "box"},\r]}
scene|no comments|// a box\n{"objects": []}
scene|straight double quotes|{“objects”: []}
scene|straight double quotes|{'objects': []}
scene|no-break space|{\xC2\xA0"objects": []}
scene|not UTF-8|{"comment": "caf\xE9"}
scene|write /|{"objects": [{"mesh": "models\\teapot.obj"}]}
patches|:3: .* decimal comma|1\n3 3\n0,5 0,5 0,5 0,5 0,5 0,5 0,5 0,5 0,5
END
}

@test "what may be misread is read with a warning" {
    make_inputs
    run -0 imgdraw --table <(iconv -f UTF-8 -t LATIN1 table) in.ppm -o out.ppm
    assert_output --regexp ":2: 'caf\?' is not UTF-8"
    run -0 imgconvolve -n --kernel-file <(printf '1,5\n2,5\n') in.ppm -o out.ppm
    assert_output --partial 'two columns'
    imgconvolve -nk '1 5; 2 5' in.ppm | cmp - out.ppm
}
