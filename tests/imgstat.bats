#!/usr/bin/env bats
load helpers

# columns NAME...: those columns of the file `table`, one after another, on one line.
columns() {
    for name; do column "$name" <table; done | xargs
}

@test "moments have their textbook values at each depth" {
    echo 'P2 4 2 10 2 4 4 4 5 5 7 9' >small.pgm
    for name in small.pgm <(pamdepth 1000 small.pgm); do
        imgstat "$name" >table
        assert_equal "$(columns width height channels min max mean stddev skewness kurtosis)" \
            '4 2 1 0.2 0.9 0.5 0.2 0.65625 -0.21875'
    done
    float_image 1 9 1000002 1000004 1000004 inf 1000004 1000005 1000005 1000007 1000009 |
        imgstat >table
    assert_equal "$(columns min max mean stddev skewness kurtosis unknown maxval)" \
        '1000002 1000009 1000005 2 0.65625 -0.21875 1 nan'
}

@test "range and mean agree with Netpbm, and the higher moments across depths" {
    noise_picture 2500 60 | pnmgamma 3 | pamfunc -adder 3 >noise.ppm
    imgstat --raw noise.ppm >table
    for measure in min max mean; do
        assert_near "$(columns $measure)" "$(pamsumm -$measure -brief noise.ppm)" 1e-4
    done
    imgstat --raw --per-channel noise.ppm >table
    assert_near "$(column mean <table | sed -n 2p)" \
        "$(pamchannel -infile noise.ppm 1 | pamsumm -mean -brief)" 1e-4
    for measure in stddev skewness kurtosis; do
        expected=$(imgstat noise.ppm | column $measure)
        assert_near "$(pamdepth 65535 noise.ppm | imgstat | column $measure)" "$expected" 2e-6
        assert_near "$(pamtopfm noise.ppm | imgstat | column $measure)" "$expected" 2e-6
    done
}

@test "what is undefined is nan, or null in JSON" {
    pgmmake 0 3000 1 | imgstat >table
    assert_equal "$(columns mean stddev skewness)" '0 0 nan'
    run -0 imgstat -p 50 -f json <(float_image 1 1 inf)
    assert_output --regexp '"min": ?null.*"stddev": ?null.*"unknown": ?1.*"p50": ?null'
}

@test "alpha is measured only by itself" {
    pamstack -quiet -tupletype GRAYSCALE_ALPHA <(echo 'P2 2 1 10 2 4') <(echo 'P2 2 1 10 0 10') >a.pam
    imgstat a.pam >table
    assert_equal "$(columns channels min max mean)" '2 0.2 0.4 0.3'
    imgstat --per-channel <a.pam >table
    assert_equal "$(columns channel mean)" '0 1 0.3 0.5'
}

@test "percentiles are exact and interpolated" {
    echo 'P2 5 1 255 50 10 40 20 30' | imgstat --raw -p 0,10,50 -p 87.5%,100 >table
    assert_equal "$(columns p0 p10 p50 p87.5 p100)" '10 14 30 45 50'
    float_image 3 2 1.0000001 -1e30 inf 1 -2 1e30 | imgstat -p 0,25,37.5,50,75 >table
    assert_equal "$(columns p0 p25 p37.5 p50 p75)" '-1e+30 -2 -0.5 1 1.0000001'
}

@test "labels and flow are measured as stored" {
    echo 'P2 4 1 255 0 3 3 1' | imgconvert --kind labels >labels.pgm
    imgstat labels.pgm >table
    assert_equal "$(columns max kind)" '3 labels'
    for format in pgm npy; do
        imgconvert -f $format labels.pgm | imgstat --histogram >table
        assert_equal "$(columns low count)" '0 1 2 3 1 1 0 2'
    done
    flow_image 2 1 -3 1 5 1e10 | imgstat -c >table
    assert_equal "$(columns min unknown kind)" '-3 1 0 1 flow flow'
}

@test "--at gives every channel of each point" {
    echo 'P3 2 2 255 1 2 3 4 5 6 7 8 9 0 51 255' >small.ppm
    imgstat --at 1,1 small.ppm >table
    assert_equal "$(columns channel value)" '0 1 2 0 0.2 1'
    imgstat --raw --at 0,1 --at 1,0 small.ppm >table
    assert_equal "$(columns value)" '7 8 9 4 5 6'
    assert_refuses 1 'small.ppm: 2,0 is outside' imgstat --at 2,0 small.ppm
}

@test "the histogram agrees with Netpbm" {
    for maxval in 255 1023; do
        pgmnoise -randomseed 1 -maxval $maxval 701 400 >noise.pgm
        diff <(imgstat --histogram --raw --bins 1024 noise.pgm | tail -n +2 | cut -f 2,4 | tr '\t' ' ') \
            <(pgmhist -machine noise.pgm)
    done
}

@test "bins and ranges" {
    pgmramp -lr 256 1 | imgstat --histogram --raw --bins 3 --range 10,19 >table
    assert_equal "$(columns low high count cumulative)" '10 14 17 13 16 19 4 3 3 4 7 10'
    float_image 5 1 -1 0 inf 0.9 3 | imgstat --histogram --bins 2 >table
    assert_equal "$(columns low high count)" '-1 1 1 3 3 1'
    ppmmake red 2 1 | imgstat --histogram --per-channel --bins 2 >table
    assert_equal "$(columns channel count)" '0 0 1 1 2 2 0 2 2 0 2 0'
}

@test "a plot's bars stand where the samples are, as high as they are many" {
    echo 'P2 3 1 3 0 0 2' >small.pgm
    imgstat --histogram small.pgm -o plot.ppm
    assert_equal "$(shape <plot.ppm)" '640 400 3 255'
    # The plot is 365 pixels high, with a tenth to spare, and each bin is 142 wide.
    for bar in '100 332' '240 0' '390 166'; do
        height=$(pamcut -left "${bar% *}" -width 1 -bottom 374 plot.ppm | ppmtopgm | pamtable |
            awk '$1 < 222 { n++ } END { print n + 0 }')
        assert_near "$height" "${bar#* }" 2
    done
    float_image 1 1 7 | imgstat --plot --log --size 100x100 >flat.ppm
    assert_equal "$(shape <flat.ppm)" '100 100 3 255'
}

@test "refusals" {
    assert_refuses 2 'percentiles takes' imgstat -p 50,101
    assert_refuses 2 'twice' imgstat -p 50,50
    assert_refuses 2 'at takes' imgstat --at 3
    assert_refuses 2 'only one of' imgstat --at 3,3 --histogram
    assert_refuses 2 'bins applies only' imgstat --bins 3
    assert_refuses 2 'add --plot' imgstat -f png
    assert_refuses 2 'lower value' imgstat --histogram --range 1,0
}
