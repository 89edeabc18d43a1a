#!/usr/bin/env bats
load helpers
load learning

MODELS=$ROOT/tests/inputs/models

setup() {
    enter_test
    stripes 6 5 >test.pgm
    stripe_labels 6 >test.txt
}

@test "stored models of version 1 still give their answers" {
    for kind in svm logistic knn; do
        imgclassify --model "$MODELS/$kind-1.safetensors" test.pgm | column label | diff - test.txt
    done
    shapes 1 5 truth.pgm >shapes.ppm
    for kind in pixels pixels-head; do
        imgclassify --model "$MODELS/$kind-1.safetensors" shapes.ppm -o found.pgm
        assert_near "$(agreement truth.pgm found.pgm)" 1 0.04
    done
}

@test "rows name their file or frame, best first, and probabilities sum to 1" {
    mkdir folder
    imgconvert test.pgm -o folder/%d.png
    imgclassify -m "$MODELS/logistic-1.safetensors" --top 9 folder/1.png test.pgm >out
    assert_equal "$(head -1 out)" $'image\tlabel\tscore'
    assert_equal "$(column image <out | uniq -c | xargs)" '3 folder/1.png 3 1 3 2 3 3 3 4 3 5 3 6'
    column score <out | sed 3q | sort -grc
    assert_near "$(column score <out | awk '{ sum += $1 } END { print sum }')" 7 0.001
    imgclassify -m "$MODELS/svm-1.safetensors" folder | column label | diff - test.txt
}

@test "size, depth and colour do not change the answer" {
    pamsplit -quiet test.pgm %d.pgm
    for kind in svm logistic knn; do
        run -0 imgclassify -m "$MODELS/$kind-1.safetensors" <(pamenlarge 30 1.pgm) \
            <(pamdepth 65535 1.pgm) <(pamtopfm 1.pgm) <(ppmtoppm <1.pgm | pnmtojpeg)
        assert_equal "$(column label <<<"$output" | xargs)" 'down down down down'
    done
}

@test "--labels renames the classes" {
    printf 'A\r\nB b\r\nC\r\n' >names
    run -0 imgclassify -m "$MODELS/svm-1.safetensors" --labels names test.pgm
    assert_equal "$(column label <<<"$output" | sed 3q)" $'A\nC\nB b'
    assert_refuses 1 '6 names.* 3 classes' imgclassify -m "$MODELS/svm-1.safetensors" -l test.txt test.pgm
}

@test "features are a table, or one array" {
    printf 'P2 2 1 255 0 51\nP2 2 1 255 255 102\n' >two.pgm
    imglearn -m knn --features pixels -l <(printf 'a\nb\n') two.pgm -o m
    run -0 imgclassify -m m --features two.pgm
    assert_output $'image\tf0\tf1\n0\t0\t0.2\n1\t1\t0.4'
    imgclassify -m m --features -f npy two.pgm | cat >all.npy
    assert grep -aq "'shape': (2, 2)" all.npy
    assert_equal "$(floats 4 <all.npy)" '0 0.2 1 0.4'
    imgclassify -m m --features two.pgm -o %d.npy
    assert_equal "$(floats 2 <1.npy)" '1 0.4'
    # The distances are 1 and 3 quarters of the way, so the votes are 3 to 1.
    imglearn -k 2 --features pixels -l <(printf 'a\nb\n') two.pgm -o m
    assert_near "$(echo 'P2 2 1 20 5 5' | imgclassify -m m | column score)" 0.75 0.003
}

@test "a network gives classes, any layer, and a map of windows" {
    imglearn -q -a <(tiny_architecture) --epochs 1 -l test.txt test.pgm -o m
    assert_equal "$(imgclassify -m m --features test.pgm | awk '{ print NF }' | uniq)" 9
    assert_equal "$(imgclassify -m m --layer early test.pgm | awk '{ print NF }' | uniq)" 2049
    pamsplit -quiet test.pgm %d.pgm
    assert_equal "$(imgclassify -m m --dense 0.pgm | floats 3)" "$(imgclassify -m m -f npy 0.pgm | floats 3)"
    pamcat -lr 0.pgm 1.pgm | imgclassify -m m --dense >wide.npy
    assert grep -aq "'shape': (1, 9, 3)" wide.npy
    assert_refuses 1 'too small' imgclassify -m m --dense --scale 0.5 0.pgm
}

@test "per-pixel scores feed imgseg --method semantic" {
    shapes 1 7 truth.pgm >shapes.ppm
    model=$MODELS/pixels-1.safetensors
    imgclassify -m "$model" shapes.ppm | imgseg --method semantic --scores - shapes.ppm >found.pgm
    assert_near "$(agreement truth.pgm found.pgm)" 1 0.02
    assert_near "$(imgclassify -m "$model" shapes.ppm | imgstat | column mean | sed 1q)" 0.3333 0.001
    assert_equal "$(imgclassify -m "$model" --draw shapes.ppm | shape)" '48 40 3 255'
    pamenlarge 9 shapes.ppm | imgclassify -m "$model" -f pgm >large.pgm
    assert_near "$(agreement <(pamenlarge 9 truth.pgm) large.pgm)" 1 0.03
    assert_near "$(imgclassify -m "$model" -f tsv shapes.ppm | column score | sed 1q)" \
        "$(agreement truth.pgm <(pgmmake 0 48 40))" 0.02

    imglearn -m svm shapes.ppm --masks truth.pgm --foreground -o two
    cat shapes.ppm shapes.ppm | imgclassify -m two | imgseg --method semantic -o two%d.pgm
    assert_near "$(agreement <(pamfunc -max 1 truth.pgm) two1.pgm)" 1 0.02
}

@test "the frames before a bad one still get their rows" {
    pamsplit -quiet test.pgm %d.pgm
    head -c 100 0.pgm >short.pgm
    run -1 --separate-stderr imgclassify -m "$MODELS/svm-1.safetensors" {0,1,2}.pgm short.pgm 3.pgm
    assert_equal "$(column image <<<"$output" | xargs)" '0.pgm 1.pgm 2.pgm'
    run -1 --separate-stderr imgclassify -m "$MODELS/svm-1.safetensors" <(cat test.pgm short.pgm)
    assert_equal "${#lines[@]}" 7
}

@test "wrong models and idle options are refused" {
    svm=$MODELS/svm-1.safetensors
    assert_refuses 2 'give --model' imgclassify test.pgm
    assert_refuses 1 'truncated' imgclassify -m <(head -c -9 "$svm") test.pgm
    LC_ALL=C sed 's/"kind":"svm"/"kind":"knn"/' "$svm" >other
    assert_refuses 1 "lacks the tensor 'examples'" imgclassify -m other test.pgm
    perl -0777 -pe 'substr($_, -4) = "\xff" x 4' "$svm" >damaged
    assert_refuses 1 "damaged: 'head.bias'" imgclassify -m damaged test.pgm
    assert_refuses 1 'run it with imgdetect' imgclassify -m "$MODELS/detector-1.safetensors" test.pgm
    assert_refuses 2 'only to networks' imgclassify -m "$svm" --layer fc test.pgm
    assert_refuses 2 'applies only' imgclassify -m "$svm" --draw test.pgm
    assert_refuses 2 'applies only' imgclassify -m "$svm" --features --top 2 test.pgm
    assert_refuses 2 'not png' imgclassify -m "$svm" test.pgm -o out.png
}
