# For run.bash: seed_TARGET fills the current folder with first inputs. ../folder is where the target
# runs, for files that inputs may name.

# join_parts FILE...: one input that holds several files.
join_parts() {
    for part; do
        cat "$part"
        printf '\n--8<--\n'
    done
}

seed_images() {
    find "$INPUTS/images" -type f -size -12 -exec cp {} . \;
    for format in pfm npy png jpg hdr pam; do
        imggen perlin --size 9x5 | imgconvert --channels rgb -o "small.$format"
    done
    imggen perlin --size 9x5 | imgconvert --depth float -o float.npy
    perl -e 'print pack "a4 l<2 f<*", "PIEH", 2, 1, 1, 2, 1e10, 1e10' >small.flo
    cat small.pam small.pfm small.png small.npy small.jpg >stream
}

seed_meshes() {
    find "$INPUTS/meshes" -type f -size -12 -exec cp {} . \;
    cp "$INPUTS/scenes/tiles.ppm" ../folder
    for library in *.mtl; do
        printf '%s\n' 'mtllib input.mtl' 'v 0 0 0' 'v 1 0 0' 'v 0 1 0' 'vt 0 0' \
            "$(sed -n '/^newmtl/{s/new/use/p;q}' "$library")" 'f 1/1 2/1 3/1' |
            join_parts - "$library" >"$library.obj"
    done
}

seed_formulas() {
    grep -ohE "(imgcalc|--formula|--implicit) '[^']*'" "$ROOT"/tests/*.bats | cut -d "'" -f 2 |
        sort -u | awk '{ printf "%s", $0 >NR; close(NR) }'
    printf '@L(D|S)*[DS]?S+E' >paths
}

# The first letter picks the reader: see tables.c.
seed_tables() {
    local number=0
    while read -r text; do
        number=$((number + 1))
        printf %b "$text" >"$number"
    done <<'END'
cimage\tx\ty\n"a ""b""\n.png"\t1.5\tnan\n
c\xEF\xBB\xBFsep=;\r\nimage;x;y;\r\na;1,5;2e3;\r\n;;\r\n
c\xFF\xFEx\0\t\0y\0\r\0\n\0\x31\0\t\0\x32\0
c# x y\n1 2\n
c[{"image":"a","x":1,"y":null},\n{"image":"b","x":2,"y":3}]
k1 2 1\n2 4/2 2 # comment\n1 2 10%\n
k3 2 4 0\n1 2 3\n4 5 6\n
k[[1, -2.5f],\n ["3", 4]]
K1 2 1; 2 4 2
Csteelblue
C#ff8000
C0.5,10%,3/4
t{"matrix":[[1,0,2],[0,1,3],[0,0,1]],"model":"affine"}\n
t[[1. 0. 2.]\n [0. 1. 3.]]
p{"name":"a","matrix":[[1,0,2],[0,1,3],[0,0,1]],"projection":"cylinder","radius":99,"width":99,"height":50}
lx y z intensity\n0 0 1 2\n1 0 1 1\n
l0 0 1\n1 0 1\n
swavelength,a,b\n400,0.1,\n500,0.5,1\n700,0.2,2\n
fimage\tx\ty\tscale\tangle\tresponse\td0\td1\n0\t1\t2\t3\t4\t5\t6\t7\n1\t1\t2\t3\t4\t5\t6\t7\n
vimage,u,v,x,y,z\na,1,2,3,4,5\n7,1,2,3,4,5\n
mimage,x,y,width,height,label,score\n0,1,2,3,4,cat,0.5\nb.png,1,2,3,4,dog,1\n
bimage,x,y,width,height,label,score,difficult\n0,1,2,3,4,cat,0.5,0\nb.png,,,,,,,\n
b<annotation><filename>a.jpg</filename><size><width>9</width><height>9</height></size><object><name>a&amp;b</name><difficult>1</difficult><bndbox><xmin>1</xmin><ymin>2</ymin><xmax>3</xmax><ymax>4.5</ymax></bndbox><part><name>p</name></part></object></annotation>
b{"images":[{"id":1,"file_name":"a.jpg","width":9,"height":9}],"info":{},"annotations":[{"image_id":1,"category_id":2,"bbox":[1,2,3,4],"area":5,"iscrowd":1}],"categories":[{"id":2,"name":"cat"}]}
b[{"image_id":1,"category_id":2,"bbox":[1,2,3,4],"score":0.5}]
ncat\r\n 10 \n2\ncat\n\n
mx1,y1,x2,y2\n1,2,3,4\n
mx,y,scale,angle,u,v\n1,2,3,4,5,6\n
END
    { printf 'z1\n3 3\n' && seq 48 | xargs -n 3; } >listed
    { printf 'z1\n' && seq -s , 16 && echo 16 && seq 48 | xargs -n 3; } >indexed
}

# The scene that has every key, whole and with one item of its lists at a time.
seed_scenes() {
    local scenes=$INPUTS/scenes
    cp "$scenes"/{tiles.ppm,triangle.obj} ../folder
    cp "$ROOT"/docs/scenes/*.json "$ROOT"/docs/scenes/raster/*.json .
    join_parts "$scenes/version-1.json" >whole
    cat "$scenes/part.json" >>whole
    perl -MJSON::PP -0777 -ne '
        $all = decode_json $_; $box = { shape => "box" };
        sub seed { open OUT, ">", ++$count; print OUT encode_json({ objects => [$box], @_ }) }
        sub plain { map { delete $_->{material}; $_, plain(@{ $_->{children} // [] }) } @_ }
        seed($_ => $all->{$_}) for qw(camera environment fog render);
        seed(lights => [$_]) for @{ $all->{lights} };
        seed(objects => [{ %$box, material => $_ }]) for values %{ $all->{materials} };
        seed(objects => [$_], definitions => $all->{definitions}) for plain(@{ $all->{objects} });
    ' "$scenes/version-1.json"
}

seed_cameras() {
    campath --orbit 2 >orbit.json
    for format in middlebury matrices tum nerf; do
        camconvert --to $format orbit.json >"as-$format"
    done
    echo '{"name":"a.png","frame":1,"width":9,"height":9,"pose":[0,0,1,0,0,0,9,0,0],"dist":[0,0,0,0],
        "projection":"oblique","oblique":[1,0],"thin_lens":{"aperture":1,"focus":2},"motion_blur":1}' >pose
    printf '%s\n' 'cam0=[9 0 4; 0 9 4; 0 0 1]' 'cam1=[9 0 5; 0 9 4; 0 0 1]' baseline=2 width=9 >pair
    printf '%s\n' CONTOUR '9 0 4 1' '0 9 4 1' '0 0 1 5' >oxford
    printf '%s\n' '#' '1 OPENCV 9 9 8 8 4 4 0 0 0 0' --8\<-- '1 1 0 0 0 0 0 1 1 a b.png' '1 2 -1' \
        --8\<-- '1 0 0 5 9 9 9 0.5 1 0' >colmap-text
    perl -e 'print join "\n--8<--\n", pack("Q< L< l< Q<2 d<4", 1, 1, 1, 9, 9, 8, 8, 4, 4),
        pack("Q< L< d<7 L< Z* Q< d<2 q<", 1, 1, 1, (0) x 6, 1, "a.png", 1, 1, 2, -1),
        pack("Q<2 d<3 C3 d< Q< L<2", 1, 1, 0, 0, 5, 9, 9, 9, 0.5, 1, 1, 0)' >colmap-binary
}

# model_seed METADATA TYPE:BYTES NAME=SIDES...
model_seed() {
    perl -e '($about, $type, @tensors) = @ARGV; ($type, $bytes) = split /:/, $type; $at = 0;
        for (@tensors) {
            ($name, $sides) = split /=/; $end = $at + $bytes * eval $sides =~ tr/,/*/r;
            $about .= qq(,"$name":{"dtype":"$type","shape":[$sides],"data_offsets":[$at,$end]});
            $at = $end;
        }
        print qq(H{"__metadata__":$about}\n--8<--\n), "\0" x $at' "$@"
}

seed_models() {
    printf '%s\n' 'Ainput size=8x6 channels=2 mean=0.5,1/4 std=25% crop=0.9 # comment' \
        'conv outputs=4 size=3 name=a stride=1 pad=1 dilation=1 bias=no' batchnorm 'relu name=b' \
        'local outputs=4 size=1 from=a' 'add with=b' 'maxpool size=2' avgpool 'dropout rate=0.5' \
        'fc outputs=classes' softmax >layers
    printf 'Aconv outputs=16 size=3\nconv outputs=2 size=3x1 stride=2\navgpool size=2 pad=1\nfc' >short
    for model in "$INPUTS"/models/*.safetensors; do
        perl -0777 -ne 'print "H", join "\n--8<--\n", unpack "Q</a a600"' "$model" >"${model##*/}"
    done
    local about='{"lightpipe":"1","kind":"cnn","labels":"[\"a\",\"b\"]","architecture":'
    about+='"input size=2 channels=1\nconv outputs=2 size=1 name=c\nfc outputs=2 bias=no\nsoftmax"}'
    for type in F32:4 F16:2 BF16:2 F64:8 I64:8 U8:1; do
        model_seed "$about" $type c.weight=2,1,1,1 c.bias=2 fc1.weight=2,8 >"${type%:*}"
    done
    local tensors=('conv1.weight=1,3,7,7' 'fc.weight=2,1' fc.bias=2 bn1.{weight,bias,running_{mean,var}}"=1")
    for block in layer{1,2,3,4}.0; do
        tensors+=("$block".conv{1,2}".weight=1,1,3,3" "$block".bn{1,2}.{weight,bias,running_{mean,var}}"=1")
    done
    model_seed '{}' U8:1 "${tensors[@]}" >resnet
    perl -e 'print pack "Q</a* a4", q({"w":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}), ""' >whole
}
