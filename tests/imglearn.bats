#!/usr/bin/env bats
# Options, examples, and the classifiers that are not networks.
load helpers
load learning

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    stripes 45 1 >train.pgm
    stripe_labels 45 >train.txt
    stripes 12 2 >test.pgm
    stripe_labels 12 >test.txt
    shapes 6 1 maps.pgm >shapes.ppm
    shapes 1 2 truth.pgm >unseen.ppm
    tiny_architecture >tiny.net
    imglearn -q -a tiny.net --epochs 1 -l train.txt train.pgm -o tiny.safetensors
}

setup() {
    enter_test
    cp "$BATS_FILE_TMPDIR"/*.* .
}

labels_of() {
    imgclassify --model "$@" | column label
}

@test "each classifier tells unseen stripes apart by each feature that sees direction" {
    for choice in svm:hog 'svm:sift --words 12' logistic:hog,histogram logistic:pixels knn:pixels knn:hog; do
        # shellcheck disable=SC2086
        run -0 imglearn --method "${choice%:*}" --features ${choice#*:} -l train.txt train.pgm -o m
        assert_output 'imglearn: held-out accuracy 100.0% (9 of 9)'
        labels_of m test.pgm | diff - test.txt
    done
}

@test "held-out accuracy is honest about labels that mean nothing" {
    awk 'BEGIN { for (i = 0; i < 45; i++) print int(i / 3) % 3 }' >noise.txt
    for method in svm knn; do
        run -0 imglearn -m $method --features pixels --validation 50% -l noise.txt train.pgm -o m
        assert_output --regexp 'accuracy ([0-9]|[1-5][0-9])\.[0-9]% \([0-9]+ of 24\)'
    done
    labels_of m train.pgm | diff - noise.txt # but the model has learned from all of them
}

@test "a network's features travel inside the model" {
    imglearn -q --network tiny.safetensors --layer early -l train.txt train.pgm -o m
    assert_refuses 2 'nosuch' imglearn --network tiny.safetensors --layer nosuch -l train.txt train.pgm
    rm tiny.safetensors
    labels_of m test.pgm | diff - test.txt
}

make_folders() {
    mkdir -p 'photos/red things/old' photos/grün photos/.cache
    ppmmake rgb:e0/20/20 40 30 | pnmtojpeg >'photos/red things/a.jpg'
    ppmmake rgb:c0/40/10 300 500 | pamdepth 65535 | pnmtopng >'photos/red things/b.png'
    ppmmake rgb:f0/10/30 1 1 | pamtopfm >'photos/red things/old/c.pfm'
    ppmmake rgb:20/d0/20 33 33 | pnmtojpeg >photos/grün/a.jpg
    ppmmake rgb:10/b0/40 20 60 | pnmtopng -alpha <(pgmmake 0.9 20 60) >photos/grün/b.png
    pgmmake 0.5 9 9 >photos/grün/c.pgm
    for stray in .DS_Store grün/.DS_Store grün/._a.jpg grün/Thumbs.db grün/notes.txt .cache/x.png; do
        echo litter >"photos/$stray"
    done
    ln -s . photos/grün/again
    ppmmake rgb:d0/30/20 8 8 >red.ppm
    ppmmake rgb:20/c0/30 8 8 >green.ppm
}

@test "folders name the classes, whatever else lies in them" {
    make_folders
    run -0 imglearn -m svm --features histogram --validation 0 -o whole photos/
    assert_output ''
    assert_equal "$(labels_of whole red.ppm green.ppm)" $'red things\ngrün'
    imglearn -q -m svm --features histogram --validation 0 photos/* | cmp - whole
    imglearn -q -m logistic -o m photos/*/*.jpg photos/*/*.png photos/*/Thumbs.db
    assert_equal "$(labels_of m red.ppm green.ppm)" $'red things\ngrün'

    echo GIF89a >photos/grün/d.gif
    cp red.ppm photos
    run -0 imglearn -m svm --features histogram --validation 0 -o m photos
    assert_line --partial 'such as photos/grün/d.gif'
    assert_line --partial 'in no subfolder'
    cmp m whole
    assert_refuses 2 'give --labels, or a folder for each class' imglearn -m svm photos/grün/?.{jpg,png}
}

@test "labels are text, as editors save it" {
    (printf '\xef\xbb\xbf' && sed 's/across/007/; s/down/ T-shirt, top /; s/aslant/猫/; s/$/\r/' train.txt &&
        printf '\r\n\r\n') | imglearn -q -m svm -l - train.pgm -o m
    assert_equal "$(labels_of m test.pgm | sed 3q)" $'007\nT-shirt, top\n猫'
    run -0 imgclassify -m m -f json test.pgm
    assert_line --index 0 --partial '"label":"007"'
}

@test "labels that do not fit are refused" {
    assert_refuses 1 'test.txt: there are 12 labels for 45 images' imglearn -m svm -l test.txt train.pgm
    assert_refuses 1 '45 labels for 12 images' imglearn -l train.txt test.pgm
    assert_refuses 1 ':5: the line is blank' imglearn -m svm -l <(sed '5s/.*//' test.txt) test.pgm
    assert_refuses 1 ':2: .*tab' imglearn -m svm -l <(sed '2s/$/\tx/' test.txt) test.pgm
    assert_refuses 1 'needs two classes' imglearn -m svm -l <(sed 's/.*/a/' test.txt) test.pgm
    pgmmake 0.5 8 8 >flat.pgm
    assert_refuses 3 'same features' imglearn -m svm -l <(printf 'a\nb\n') flat.pgm flat.pgm
}

@test "options that a method would ignore are refused" {
    for options in '-m svm --epochs 2' '-m knn --cost 1' '-m svm -k 3' '-m cnn --features hog' \
        '-m svm --words 9' '-m svm --layer x' '-m svm --foreground' '-m svm --boxes b' \
        '-m surrogate' '-m svm --augment flip'; do
        # shellcheck disable=SC2086
        assert_refuses 2 'applies only' imglearn $options -l train.txt train.pgm
    done
    assert_refuses 2 "did you mean 'hog'" imglearn --features hogs -l train.txt train.pgm
    assert_refuses 2 'go together' imglearn --features network -l train.txt train.pgm
    assert_refuses 2 'name the folder' imglearn --boxes a.xml b.xml train.pgm
    assert_refuses 2 'needs --boxes' imglearn -m detector train.pgm
}

@test "models are the same at any thread count" {
    for options in '-m svm --features hog,sift --words 8' '-m logistic' '-m knn'; do
        # shellcheck disable=SC2086
        cmp <(imglearn -q $options -j 1 -l train.txt train.pgm) \
            <(imglearn -q $options -j 3 -l train.txt train.pgm)
    done
}

@test "each per-pixel classifier labels an unseen picture" {
    printf '%s\n' input 'conv outputs=16 size=3' relu 'conv outputs=3 size=1' >flat.net
    imglearn -q shapes.ppm --masks maps.pgm -a flat.net --epochs 3 --rate 0.03 --size 24x20 -o own
    assert_near "$(agreement truth.pgm <(imgclassify -m own -f pgm unseen.ppm))" 1 0.1
    for options in '-m svm' '-m logistic' '--network own --layer relu1' '--epochs 2 --rate 0.03'; do
        # shellcheck disable=SC2086
        imglearn -q shapes.ppm --masks maps.pgm $options --size 24x20 -o m
        assert_near "$(agreement truth.pgm <(imgclassify -m m -f pgm unseen.ppm))" 1 0.1
    done
}

@test "a per-pixel network keeps a mean that is stated for some channels only" {
    printf '%s\n' 'input mean=0,0.25,0.5' 'conv outputs=3 size=1' >stated.net
    imglearn -q unseen.ppm --masks truth.pgm -a stated.net --epochs 1 --size 12x10 -o m
    assert grep -aq 'mean=0,0.25,0.5' m
}

@test "label maps come as files, a folder or a stream, before or after the pictures" {
    mkdir maps pictures
    imgconvert maps.pgm -o maps/%d.png
    imgconvert shapes.ppm -o pictures/%d.png
    learn() { imglearn -q -m svm --size 12x10 "$@"; }
    learn shapes.ppm --masks maps.pgm >expected
    learn --masks maps.pgm shapes.ppm | cmp - expected
    learn --masks maps pictures | cmp - expected
    learn --masks maps/*.png pictures/*.png | cmp - expected
    learn pictures/*.png --masks maps/*.png | cmp - expected
    learn - --masks maps/*.png <shapes.ppm | cmp - expected
    assert_refuses 1 '1 label maps for 6 images' learn pictures --masks truth.pgm
    assert_refuses 1 'more label maps than the 1 images' learn unseen.ppm --masks maps
    assert_refuses 1 '16x16, but its picture, shapes.ppm, is 48x40' learn shapes.ppm --masks test.pgm
    assert_refuses 1 'no mask or label map' learn shapes.ppm --masks shapes.ppm
}

@test "maps pair with pictures by name, and lists beside numbered pictures get a warning" {
    mkdir maps pictures
    for n in 1 2 10; do
        draw_gray 12 2 "x < $n ? 200 : 50" >pictures/img$n.pgm
        draw_gray 12 2 "x < $n" >maps/${n}_mask.pgm
    done
    imglearn -m svm pictures --masks maps -o by-name
    cat maps/{1,10,2}_mask.pgm >stream.pgm
    run -0 imglearn -m svm pictures --masks stream.pgm -o in-order
    assert_output --partial 'img10.pgm comes before pictures/img2.pgm; if stream.pgm goes by number'
    cmp by-name in-order
    printf '%s\n' a b b >three
    run -0 imglearn -m knn -l three pictures -o m
    assert_output --partial 'if three goes by number'
    run -0 imglearn -m knn -l three pictures/img{1,2,10}.pgm -o m
    assert_output ''
}

@test "values in maps: masks, colours, pixels to leave out, and objects" {
    classes() {
        imglearn -q -m svm --size 24x20 unseen.ppm --masks - "$@" |
            imgclassify -m - -f tsv unseen.ppm | column label | xargs
    }
    assert_equal "$(pamfunc -multiplier 255 truth.pgm | classes)" '0 1'
    assert_equal "$(classes --foreground <truth.pgm)" '0 1'
    assert_equal "$(pamfunc -multiplier 100 truth.pgm | classes)" '0 100 200'
    assert_equal "$(ppmchange rgb:01/01/01 red rgb:02/02/02 blue truth.pgm | classes)" '0 #ff0000 #0000ff'
    assert_equal "$(ppmchange rgb:02/02/02 white truth.pgm | ppmtopgm | classes)" '0 1'
    voc() { ppmchange rgb:01/01/01 "rgb:$1" rgb:02/02/02 "rgb:$2" truth.pgm | classes; }
    assert_equal "$(voc 80/00/00 00/80/00)" '0 1 2'
    assert_equal "$(voc 00/80/00 e0/e0/c0 | xargs -n 1 | sort | xargs)" '0 1 2'
    assert_equal "$(voc 00/00/80 80/00/00)" '0 #000080 #800000'
    assert_equal "$(classes --labels <(printf 'lawn\ndisc\nbox\n') <truth.pgm)" 'lawn disc box'
}

@test "maps that seem to number objects get a warning" {
    for count in 1 2 3 1 2 3 1 2 3 3; do
        draw_gray 8 2 "x <= $count ? x : 0"
    done >objects.pgm
    run -0 imglearn -m svm --validation 0 objects.pgm --masks objects.pgm -o m
    assert_output --partial 'add --foreground'
    for _ in {1..10}; do draw_gray 8 2 'x % 4'; done >classes.pgm
    run -0 imglearn -m svm --validation 0 classes.pgm --masks classes.pgm -o m
    assert_output ''
}
