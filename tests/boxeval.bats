#!/usr/bin/env bats
load helpers

# figures COLUMN... -- ARGUMENT...: those cells of boxeval's last row.
figures() {
    local names=()
    while [[ $1 != -- ]]; do names+=("$1") && shift; done
    boxeval "${@:2}" >figures.tsv || return
    for name in "${names[@]}"; do column "$name" <figures.tsv | tail -1; done | xargs
}

# Four objects. The results are a hit, a miss, a hit, the same again, and a hit.
make_tables() {
    printf '%s\n' 'image x y width height label' 'a.jpg 0 0 10 10 cat' 'a.jpg 20 0 10 10 cat' \
        'b.jpg 0 0 10 10 cat' 'b.jpg 20 0 10 10 cat' >truth.tsv
    printf '%s\n' 'image x y width height label score' 'b.jpg 20 0 10 10 cat 0.5' 'a.jpg 0 0 10 10 cat 0.9' \
        'a.jpg 50 0 10 10 cat 0.8' 'b.jpg 0 0 10 10 cat 0.7' 'b.jpg 1 0 10 10 cat 0.6' >found.tsv
}

# voc PICTURE [NAME XMIN YMIN XMAX YMAX DIFFICULT]...
voc() {
    echo "<?xml version=\"1.0\"?><annotation><filename>$1</filename>"
    shift
    while (($#)); do
        echo "<object><name> $1 </name><difficult>$6</difficult>
            <bndbox><xmin>$2</xmin><ymin>$3</ymin><xmax>$4</xmax><ymax>$5</ymax></bndbox>
            <part><name>head</name><bndbox><xmin>1</xmin><xmax>2</xmax></bndbox></part></object>"
        shift 6
    done
    echo '</annotation>'
}

@test "each rule gives its closed form" {
    make_tables
    # (1 + 2/3 + 3/5) / 4; (3 + 3 * 2/3 + 2 * 3/5) / 11; (26 + 25 * 2/3 + 25 * 3/5) / 101
    assert_equal "$(figures ap recall precision -- --rule voc truth.tsv found.tsv)" '0.566667 0.750000 0.600000'
    assert_equal "$(figures ap -- --rule voc2007 truth.tsv found.tsv)" 0.563636
    assert_equal "$(figures ap ap50 ar1 ar ap_large -- truth.tsv found.tsv)" '0.570957 0.570957 0.500000 0.750000 nan'
    assert_equal "$(figures ap results -- --rule voc --max 1 truth.tsv found.tsv)" '0.500000 2'
    assert_equal "$(figures ap -- truth.tsv truth.tsv)" 1.000000
    assert_equal "$(head -1 found.tsv | figures ap ar -- truth.tsv -)" '0.000000 0.000000'
    assert_equal "$(echo '[]' | figures ap -- truth.tsv -)" 0.000000
}

@test "curves as a table and as a plot" {
    make_tables
    assert_equal "$(boxeval --curves truth.tsv found.tsv | tail -n +2 | cut -f 2- | sed 's/0*\(\t\|$\)/ /g' | xargs)" \
        '0.9 0.25 1. 0.8 0.25 0.5 0.7 0.5 0.666667 0.6 0.5 0.5 0.5 0.75 0.6'
    assert_equal "$(boxeval -f ppm --size 300x200 truth.tsv found.tsv | shape)" '300 200 3 255'
    run -1 cmp -s <(boxeval -f ppm truth.tsv found.tsv) <(boxeval -f ppm truth.tsv truth.tsv)
    assert_equal "$(boxeval --recall -f ppm truth.tsv found.tsv | shape)" '800 600 3 255'
}

@test "an overlap that equals the limit is enough" {
    printf 'x y width height\n0 0 10 10\n' >truth.tsv
    printf 'x y width height\n0 0 10 7\n' >found.tsv
    assert_equal "$(figures ap ap50 ap75 -- truth.tsv found.tsv)" '0.500000 1.000000 0.000000'
    assert_equal "$(figures ap -- --rule voc --overlap 70% truth.tsv found.tsv)" 1.000000
    assert_equal "$(figures ap -- --rule voc --overlap 0.71 truth.tsv found.tsv)" 0.000000
}

@test "COCO takes the next free object, and VOC does not" {
    printf 'x y width height\n0 0 10 10\n2 0 10 10\n' >truth.tsv
    printf 'x y width height\n0 0 10 10\n0 0 10 10\n' >found.tsv
    assert_equal "$(figures ap50 -- truth.tsv found.tsv)" 1.000000
    assert_equal "$(figures ap -- --rule voc truth.tsv found.tsv)" 0.500000
}

random_coco() {
    awk 'function draw(n) { state = (state * 75 + 74) % 65537; return state % n }
        BEGIN { state = 1; truth = "truth.json"; results = "results.json"
            printf "{\"info\": {\"year\": 1}, \"annotations\": [" >truth; printf "[" >results
            for (i = 1; i <= 60; i++) {
                x = 8 * draw(6); y = 8 * draw(6); w = 16 * (1 + draw(8)); h = 16 * (1 + draw(8))
                image = 12 - 2 * draw(4); label = 1 + draw(2); crowd = draw(8) == 0
                item = "%s{\"image_id\": %d, \"category_id\": %d, \"bbox\": [%d, %d, %d, %d], "
                printf item "\"id\": %d, \"iscrowd\": %d, \"area\": %d}\n", (i > 1 ? "," : ""),
                    image, label, x, y, w, h, i, crowd, w * h / (1 + i % 2) >truth
                for (k = 0; k < 16; k++) { dx = draw(9); dw = draw(13)
                    printf item "\"score\": 0.%d}\n", (i + k > 1 ? "," : ""), image, label,
                        x + dx, y, w - dw, h, draw(10) >results } }
            print "], \"images\": [{\"id\": 12}, {\"id\": 6}, {\"id\": 10}, {\"id\": 8}, {\"id\": 1}]," >truth
            print "\"categories\": [{\"id\": 2, \"name\": \"b\"}, {\"id\": 1, \"name\": \"a\"}]}" >truth
            print "]" >results }'
}

@test "the twelve figures of pycocotools 2.0.11, with crowds, ties and over 100 results" {
    random_coco
    assert_equal "$(boxeval truth.json results.json | tail -1 | cut -f 4- | xargs)" \
        '0.526803 0.697486 0.576470 0.594971 0.538676 0.780506 0.108995 0.536640 0.961839 0.912500 0.970471 1.000000'
    assert_equal "$(boxeval <(cat truth.json) - <results.json | column label | xargs)" 'b a mean'
}

@test "VOC files count from 1, and difficult objects do not count" {
    make_tables
    mkdir xml
    voc a.jpg cat 1 1 10 10 0 cat 21 1 30 10 0 cat 51 1 60 10 1 >xml/a.xml
    voc before-renaming.jpg cat 1 1 10 10 0 cat 21.0 1 30 10 0 'R&amp;D' 1 1 5 5 1 >xml/b.xml
    assert_equal "$(figures objects results ap -- --rule voc --overlap 1 xml found.tsv)" '4 4 0.687500'
    assert_equal "$(column label <figures.tsv | xargs)" 'cat R&D mean'
    assert_equal "$(boxeval xml/*.xml found.tsv)" "$(boxeval xml found.tsv)"
}

@test "images pair by path, base name or frame number, and never by a guess" {
    make_tables
    expected=$(boxeval truth.tsv found.tsv)
    assert_equal "$(sed 's|^\(.\).jpg|photos/\1.png|' found.tsv | boxeval truth.tsv -)" "$expected"
    assert_equal "$(sed 's/^a.jpg/0/; s/^b.jpg/1/' found.tsv | boxeval -q truth.tsv -)" "$expected"
    sed 's|^\(.\).jpg|C:\\data\\\1\\image.jpg|' truth.tsv >folders.tsv
    assert_equal "$(sed 's|^\(.\).jpg|\1/image.jpg|' found.tsv | boxeval folders.tsv -)" "$expected"
    assert_refuses 1 'could be its' boxeval folders.tsv <(sed 's/^..jpg/image.jpg/' found.tsv)
    assert_refuses 1 'could be the picture' boxeval truth.tsv <(sed 's|^\(.\).jpg|\1/a.jpg|' found.tsv)
    assert_refuses 1 "'xb.jpg' is not in" boxeval truth.tsv <(sed 's/^..jpg/x&/' found.tsv)
    echo 'c.jpg 0 0 10 10 cat 1' >>found.tsv
    run -0 boxeval --rule voc truth.tsv found.tsv
    assert_line --partial "such as 'c.jpg': they count as having no objects"
    echo 'c.jpg "" "" "" "" ""' >>truth.tsv
    assert_equal "$(figures precision -- --rule voc truth.tsv found.tsv 2>&1)" 0.500000
}

@test "labels are kept apart unless they are ignored" {
    make_tables
    sed 's/cat/dog/' found.tsv >dogs.tsv
    assert_refuses 1 'any-label' boxeval truth.tsv dogs.tsv
    assert_equal "$(figures ap -- --any-label --rule voc truth.tsv dogs.tsv)" 0.566667
    echo 'a.jpg 50 0 10 10 dog' >>truth.tsv
    assert_equal "$(boxeval --rule voc truth.tsv found.tsv | column ap | xargs)" '0.566667 0.000000 0.283333'
}

@test "recall of proposals" {
    make_tables
    echo 'a.jpg 20 0 10 6 anything 0.1' >>found.tsv
    assert_equal "$(boxeval --recall truth.tsv found.tsv | tail -n +2 | xargs)" \
        '1 4 0.500000 0.500000 0.500000 0.500000 3 4 1.000000 0.750000 0.825000 0.900000'
    assert_equal "$(boxeval --recall --curves truth.tsv found.tsv | grep -P '^3\t0.6[01]' | cut -f 3 | xargs)" \
        '1.000000 0.750000'
}

label_map() {
    printf 'P2\n# lightpipe labels\n8 1 255\n%s\n' "$*" | imgconvert
}

@test "masks from streams or folders of label maps" {
    printf '%s\n' 'image x y width height' 'a.jpg 0 0 4 1' 'a.jpg 4 0 4 1' 'b.jpg 0 0 8 1' >truth.tsv
    printf '%s\n' 'image x y width height score' 'a.jpg 4 0 4 1 0.9' 'a.jpg 0 0 4 1 0.8' >found.tsv
    mkdir true found
    label_map 1 1 1 1 2 2 2 2 >true/a.pgm
    label_map 0 0 0 0 0 0 1 1 >true/b.pgm
    label_map 2 2 2 0 0 0 0 1 >found/a.pgm
    # The better result overlaps by 1/4 and the other by 3/4.
    assert_equal "$(figures ap -- --rule voc --true-masks true --masks found truth.tsv found.tsv)" 0.166667
    assert_equal "$(figures ar -- --true-masks true --masks found truth.tsv found.tsv)" 0.200000
    cat true/* >true.pgm
    assert_refuses 1 'ends after 1' boxeval --true-masks true.pgm --masks found/a.pgm truth.tsv found.tsv
    cat found/a.pgm <(label_map 0 0 0 0 0 0 0 0) >found.pgm
    assert_equal "$(figures ar -- --true-masks true.pgm --masks found.pgm truth.tsv found.tsv)" 0.200000
    assert_refuses 1 'outside its box' boxeval --true-masks true --masks <(label_map 1 0 0 0 0 0 0 2) truth.tsv found.tsv
    assert_refuses 1 'has the label 3' boxeval --true-masks true --masks <(label_map 3 0 0 0 0 0 0 1) truth.tsv found.tsv
    assert_refuses 1 'more label maps' boxeval --true-masks <(cat true/* true/*) --masks found truth.tsv found.tsv
}

@test "bad files are refused at the place" {
    make_tables
    random_coco
    assert_refuses 1 ':2: the box has a negative' boxeval truth.tsv <(printf 'x y width height\n1 1 -2 3\n')
    assert_refuses 1 ':2: a box needs four' boxeval truth.tsv <(printf 'x y width height\n1 nan 2 3\n')
    assert_refuses 1 ':3: not a number: one' boxeval <(voc a.jpg cat one 1 2 2 0) found.tsv
    assert_refuses 1 'bad XML' boxeval <(voc a.jpg cat 1 1 2 2 0 | head -3) found.tsv
    assert_refuses 1 ':1: not a VOC file' boxeval <(echo '<svg/>') found.tsv
    assert_refuses 1 'cut short' boxeval truth.json <(head -9 results.json)
    assert_refuses 1 ":3: the item needs a 'bbox'" boxeval truth.json <(sed '3s/bbox/box/' results.json)
    assert_refuses 1 "image '99' is not in" boxeval truth.json <(sed '3s/_id": [0-9]*/_id": 99/' results.json)
    assert_refuses 1 "id 6, which 'images' does not" boxeval <(sed 's/{"id": 6}, //' truth.json) results.json
    assert_refuses 3 'no objects' boxeval <(head -1 truth.tsv) found.tsv
    assert_refuses 2 'rule applies only' boxeval --recall --rule voc truth.tsv found.tsv
    assert_refuses 2 'size applies only' boxeval --size 300x300 truth.tsv found.tsv
    assert_refuses 2 'go together' boxeval --masks x truth.tsv found.tsv
}

@test "the table of imgregions is a list of boxes" {
    pgmmake 1 6 4 | pnmpad -black -left 3 -top 5 -right 2 | imgregions -f tsv >found.tsv
    printf 'x y width height\n3 5 6 4\n' >true.tsv
    assert_near "$(boxeval true.tsv found.tsv | column ap | tail -n 1)" 1 0
}

@test "a column of pictures is known under other names" {
    for name in filename 'Photo taken'; do
        printf '%s,x,y,width,height\na.JPG,1,2,30,40\nb.JPG,99,2,30,40\n' "$name" >truth.csv
        tr ab ba <truth.csv | sed "1s/.*/$name,x,y,width,height/" >swapped.csv
        assert_equal "$(figures ap -- --rule voc truth.csv truth.csv)" 1.000000
        assert_equal "$(figures ap -- --rule voc truth.csv swapped.csv)" 0.000000
    done
}

@test "COCO's outlines are never passed over in silence" {
    printf 'image x y width height\n1 0 0 9 9\n' >truth.tsv
    result='"image_id": 1, "category_id": 1, "score": 1, "segmentation": {"counts": "a"}'
    echo "[{$result, \"bbox\": [0, 0, 9, 9]}]" >both.json
    run -0 boxeval truth.tsv both.json
    assert_output --partial 'only boxes are scored'
    assert_refuses 1 "'segmentation' is not read" boxeval truth.tsv <(echo "[{$result}]")
    assert_refuses 2 'must be label maps' boxeval truth.tsv both.json --masks both.json --true-masks a.json
}
