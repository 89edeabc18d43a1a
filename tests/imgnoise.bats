#!/usr/bin/env bats
load helpers

# The mean, deviation, kurtosis and neighbours' correlation of a 300x200 grey PFM.
moments() {
    tail -c 240000 | perl -0777 -ne '@v = unpack "f<*"; $m += $_ / @v for @v;
        for $i (0 .. $#v) { $d = $v[$i] - $m; $s += $d ** 2 / @v; $k += $d ** 4 / @v;
            $c[$_] += $d * ($v[$i - (1, 128, 300)[$_]] - $m) / @v for 0 .. 2 }
        printf "%f %f %f %f\n", $m, sqrt $s, $k / $s ** 2, (abs($c[0]) + abs($c[1]) + abs $c[2]) / $s'
}

# assert_moments MEAN DEVIATION KURTOSIS OPTION...
assert_moments() {
    read -r mean deviation kurtosis correlation < <(pgmmake -maxval 10 0.4 300 200 |
        imgnoise -f pfm "${@:4}" | moments)
    assert_near "$mean" "$1" 0.005
    assert_near "$deviation" "$2" 0.003
    assert_near "$kurtosis" "$3" 0.08
    assert_near "$correlation" 0 0.03
}

@test "each distribution has its moments, and is white" {
    assert_moments 0.4 0.3 3 --sigma 0.3
    assert_moments 0.4 0.2 3 --method multiplicative --sigma 50%
    assert_moments 0.4 0.2 1.8 --method uniform --sigma 51/255
    assert_moments 0.4 0.1732 1.8 --method uniform --amplitude 0.3
    assert_moments 0.5 0.2887 1.8 --method impulse --fraction 1
    assert_moments 0.5 0.5 1 --method salt-pepper --fraction 1
}

@test "sigma 25/255 gives the PSNR that papers quote" {
    pgmmake 0.5 400 300 >gray.pgm
    assert_near "$(imgnoise --sigma 25/255 gray.pgm | pnmpsnr -machine gray.pgm -)" 20.17 0.06
}

@test "salt, pepper and impulses hit their share" {
    share() { pgmhist -machine "$1" | awk -v at="$2" '$1 == at { print $2 / 120000 }'; }
    pgmmake -maxval 3 0.34 400 300 >gray.pgm
    imgnoise --method salt-pepper --fraction 20% gray.pgm >salted.pgm
    imgnoise --method impulse --fraction 20% gray.pgm >impulses.pgm
    for level in 0 3; do
        assert_near "$(share salted.pgm $level)" 0.1 0.004
        assert_near "$(share impulses.pgm $level)" 0.05 0.003
    done
    assert_equal "$(share salted.pgm 2)" 0
    imgnoise --method impulse --fraction 0 gray.pgm | cmp - gray.pgm
}

@test "seeds, frames and channels differ, unless --mono" {
    ppmmake rgb:80/80/80 300 20 >gray.ppm
    cat gray.ppm gray.ppm | imgnoise -o %d.ppm
    imgnoise gray.ppm | cmp - 0.ppm
    run -1 cmp -s 0.ppm 1.ppm
    run -1 cmp -s 0.ppm <(imgnoise --seed 1 gray.ppm)
    run -1 cmp -s <(pamchannel 0 <0.ppm) <(pamchannel 2 <0.ppm)
    imgnoise --mono gray.ppm >mono.ppm
    cmp <(pamchannel 0 <mono.ppm) <(pamchannel 2 <mono.ppm)
}

@test "alpha and unknowns are kept" {
    pamstack -quiet -tupletype RGB_ALPHA <(noise_picture 300 3) <(pgmramp -lr 300 3) >alpha.pam
    for method in gauss multiplicative uniform impulse salt-pepper; do
        cmp <(imgnoise --method $method alpha.pam | pamchannel 3) <(pamchannel 3 <alpha.pam)
    done
    assert_equal "$(float_image 1 2 inf inf | imgnoise | floats 2)" 'Inf Inf'
    assert_equal "$(float_image 1 1 inf | imgnoise -m impulse --fraction 1 | floats 1)" Inf
}

@test "mistakes are refused" {
    pgmmake 0.5 2 2 >gray.pgm
    assert_refuses 2 'write 25/255' imgnoise --sigma 25 gray.pgm
    assert_refuses 2 '--fraction applies only' imgnoise --fraction 0.1 gray.pgm
    assert_refuses 2 '--sigma applies only' imgnoise -m impulse --sigma 0.1 gray.pgm
    assert_refuses 1 labels imgnoise <(imgconvert --kind labels gray.pgm)
}
