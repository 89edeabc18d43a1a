#!/usr/bin/env bats
# The tour in lightpipe.7, run as it is printed.
load helpers
load manual

@test "the tour's pipelines run in an empty folder, and find what is there" {
    is_sanitized && skip "each tool's own tests cover it"
    shell_of TOUR >../tour
    command -v ffmpeg || sed -i '/^ffmpeg/,/masks.mp4$/d' ../tour
    bash -e -o pipefail ../tour >../printed </dev/null
    assert_equal "$(column label <objects.tsv)" 1
    assert_near "$(imgstat panorama.jpg | column width)" 320 2
    imgconvert --frames 0 moving.pgm | imgcompare --regions --min-overlap 0.5 <(imgcalc --depth 8 'a > 0' id0.png)
    ! command -v ffmpeg || assert_near "$(ffmpeg -nostdin -v error -i masks.mp4 -f image2pipe -c:v pgm - |
        imgstat | column mean | tail -n 1)" 0.4 0.35
    assert_equal "$(column label <classes.tsv)" torus
    assert_near "$(column ap <precision.tsv | tail -n 1)" 1 0
    assert_near "$(tail -n 4 ../printed | column epe | tail -n 1)" 0 1
}

@test "the README and the tour name every tool, and every page that they cite exists" {
    for tool in $(tool_names); do
        assert grep -q "\`$tool\`" "$ROOT/README.md"
        assert grep -q "^\.BR $tool (1)" "$ROOT/man/lightpipe.7"
    done
    cat "$ROOT"/man/* | unescape_roff |
        sed -En 's/^\.BR ((img|obj|box|cam|cloud|lightpipe)[a-z-]*) \(([157])\).*/\1.\3/p' | sort -u >cited
    assert_equal "$(basename -a "$ROOT"/man/* | sort | comm -13 - cited)" ''
}
