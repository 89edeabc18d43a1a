# For the tests of tools that write meshes. Each reads a mesh on standard input.

# measure COLUMN: one of objstat's.
measure() {
    objstat | column "$1"
}

# "X0 Y0 Z0 X1 Y1 Z1", to 5 decimals.
bounds() {
    objstat | awk -F '\t' 'NR == 2 { for (i = 6; i < 12; i++) printf "%g ", sprintf("%.5f", $i) + 0 }' |
        sed 's/-0 /0 /g' | xargs
}

# The number of edges that are not used just once each way, then Euler's characteristic.
topology() {
    objconvert -q -f obj --drop normals,uvs | awk '
        $1 == "v" { vertices++ }
        $1 == "f" { faces++; for (i = 2; i < 5; i++) uses[$i " " $(i == 4 ? 2 : i + 1)]++ }
        END {
            for (edge in uses) {
                split(edge, ends, " ")
                paired = (ends[2] " " ends[1]) in uses
                faults += !paired || uses[edge] > 1
                edges += paired ? 0.5 : 1
            }
            print faults + 0, vertices - edges + faces
        }'
}

# worst_corner EXPRESSION: its largest size over all corners, in awk, of x y z nx ny nz u v.
worst_corner() {
    objconvert -q -f obj | awk '
        $1 == "v" { X[++p] = $2; Y[p] = $3; Z[p] = $4 }
        $1 == "vt" { U[++t] = $2; V[t] = $3 }
        $1 == "vn" { NX[++n] = $2; NY[n] = $3; NZ[n] = $4 }
        $1 == "f" {
            for (i = 2; i < 5; i++) {
                split($i, at, "/")
                x = X[at[1]]; y = Y[at[1]]; z = Z[at[1]]; u = U[at[2]]; v = V[at[2]]
                nx = NX[at[3]]; ny = NY[at[3]]; nz = NZ[at[3]]
                value = '"$1"'
                if (value < 0) value = -value
                if (value > worst) worst = value
                corners++
            }
        }
        END { print corners ? worst + 0 : "none" }'
}

# assert_same_picture A B: two meshes look alike.
assert_same_picture() {
    objrender -q -s 64x48 "$1" -o .first.ppm
    objrender -q -s 64x48 "$2" | imgcompare --min-psnr 45 .first.ppm - >/dev/null
}
