# Scenes of known objects for detectors: round wheels, wide boats and tall trees, on clouds.

# object_places FIRST COUNT: for each scene, a line of "CLASS X Y WIDTH HEIGHT COLOR" three times.
object_places() {
    awk -v first="$1" -v count="$2" '
        function unit() { state = state * 16807 % 2147483647; return state / 2147483647 }
        BEGIN { split("wheel boat tree", names); split("1 1.6 0.65", widths)
            for (n = first; n < first + count; n++) {
                state = 1 + n * 7919; unit(); unit()
                for (k = 0; k < 3; k++) {
                    class = (n + k) % 3 + 1; size = 28 + 14 * unit()
                    w = 2 * int(size * widths[class] / 2) + 1; h = 2 * int(size / widths[class] / 2) + 1
                    printf "%s %d %d %d %d %.2f,%.2f,%.2f ", names[class], 72 * k + 1 + unit() * (70 - w),
                        2 + unit() * (84 - h), w, h, 0.7 + 0.3 * unit(), 0.5 + 0.5 * unit(), unit()
                }
                print ""
            } }'
}

# object_outline CLASS X Y WIDTH HEIGHT: as an option of imgdraw.
object_outline() {
    local right=$(($2 + $4 - 1)) bottom=$(($3 + $5 - 1))
    case $1 in
    wheel) echo "--circle=$(($2 + $4 / 2)),$(($3 + $5 / 2)),$(($4 / 2))" ;;
    boat) echo "--polygon=$2,$3,$right,$3,$((right - $5 / 2)),$bottom,$(($2 + $5 / 2)),$bottom" ;;
    tree) echo "--polygon=$(($2 + $4 / 2)),$3,$right,$bottom,$2,$bottom" ;;
    esac
}

# make_scenes NAME FIRST COUNT: the streams NAME.ppm and NAME-masks.pgm, and the table NAME.tsv.
make_scenes() {
    local frame=0 words shapes masks k outline
    printf 'image\tx\ty\twidth\theight\tlabel\n' >"$1.tsv"
    while read -r -a words; do
        shapes=() masks=()
        for k in 0 6 12; do
            outline=$(object_outline "${words[@]:k:5}")
            shapes+=(--color "${words[k + 5]}" "$outline")
            masks+=(--color "$((k / 6 + 1))/255" "$outline")
            printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$frame" "${words[@]:k+1:4}" "${words[k]}" >>"$1.tsv"
        done
        imggen perlin --size 216x88 --cell 24 --seed $(($2 + frame)) --light 0.6,0.7,0.8 |
            imgdraw --fill "${shapes[@]}" >&3
        imgdraw --size 216x88 --fill --aliased "${masks[@]}" | ppmtopgm >&4
        frame=$((frame + 1))
    done < <(object_places "$2" "$3") 3>"$1.ppm" 4>"$1-masks.pgm"
}
