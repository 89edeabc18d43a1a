#!/usr/bin/env bats
load helpers
load meshes

@test "meshes keep their measures and their looks in each format" {
    for name in concave-ngons.obj mixed-face-forms.obj colours-le.ply ref-textured.obj far-from-origin.ply; do
        for format in ply obj ply-text; do
            objconvert -f $format "$MESHES/$name" >mesh
            assert_equal "$(objstat mesh | cut -f 2-5)" "$(objstat "$MESHES/$name" | cut -f 2-5)"
            assert_same_picture "$MESHES/$name" mesh
        done
    done
    for format in stl stl-text; do
        objgen torus -n 8 | objconvert -f $format >mesh
        assert_equal "$(objstat <mesh)" "$(objgen torus -n 8 | objstat)"
    done
}

@test "text holds every float exactly" {
    objgen parametric -n 30 '10^(30 * u - 15), -1 / (v + 0.01), sin(99 * u * v)' >binary
    objconvert -f obj binary | objconvert -f ply-text | objconvert | cmp - binary
}

@test "binary files have the standard layouts" {
    printf 'v 0 0 0\nv 2 0 0\nv 0 3 0\nf 1 2 3\n' >one.obj
    objconvert one.obj -o one.stl
    assert_equal "$(perl -0777 -ne 'print join " ", length, unpack "x80 V f<12"' one.stl)" \
        '134 1 0 0 1 0 0 0 2 0 0 0 3 0'
    assert_equal "$(objconvert one.obj | perl -0777 -ne 's/.*end_header\n//s
        ; print join " ", unpack "f<9 C l<*"')" '0 0 0 2 0 0 0 3 0 3 0 1 2'
}

@test "NAME.obj gets a library beside it that moves with it, and no user's library is replaced" {
    mkdir -p project/out && cp "$MESHES"/ref-textured.* project && cp -r "$MESHES/textures" project
    echo precious >project/out/cube.mtl
    objconvert project/ref-textured.obj -o project/out/cube.obj
    objconvert project/ref-textured.obj -o project/ref-textured.obj
    mv project moved
    assert_equal "$(<moved/out/cube.mtl)" precious
    cmp moved/ref-textured.mtl "$MESHES/ref-textured.mtl"
    assert_same_picture "$MESHES/ref-textured.obj" moved/out/cube.obj
}

@test "MTL's mirrors, glass, opacity and maps are understood and written back" {
    ppmmake red 1 1 >a.ppm
    printf '%s\n' 'newmtl mirror' 'Kd 0' 'Ks 0.75' 'illum 3' 'newmtl glass' 'illum 7' 'Ni 1.25' \
        'Tf 1 0.5 0.5' 'newmtl maya' 'illum 4' 'Tf 1 1 1' 'newmtl veil' 'Tr 0.25' \
        'bump -bm 2 -s 3 4 a.ppm' 'newmtl gold' 'Pm 1' 'Pr 0.25' >in.mtl
    printf 'mtllib in.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl gold\nf 1 2 3\n' >in.obj
    objconvert in.obj -o out.obj
    # shellcheck disable=SC2016 # awk's own
    run -0 awk '$1 == "newmtl" { name = $2 } { print name, $0 }' out.mtl
    for line in 'mirror #lightpipe reflect 0.75 0.75 0.75' 'glass Tf 1 0.5 0.5' 'glass Ni 1.25' \
        'maya illum 2' 'maya d 1' 'veil d 0.75' 'veil map_bump -s 3 4 1 -bm 2 a.ppm' 'gold Pr 0.25'; do
        assert_line "$line"
    done
    objconvert out.obj -o again.obj
    cmp out.mtl again.mtl
}

@test "joined meshes keep materials that share a name, and --drop drops" {
    objgen box | objxform --color red -t -2,0,0 >left
    objgen box | objxform --color blue -t 2,0,0 >right
    objconvert left right <(objgen box | objxform -s 0.5) >all
    assert_equal "$(measure volume <all) $(measure materials <all)" '17 2'
    objrender -s 30x10 --view 0,0 --fov 5 --unlit all -o all.ppm
    assert_equal "$(pamcut 6 5 1 1 all.ppm | samples) $(pamcut 23 5 1 1 all.ppm | samples)" \
        '255 0 0 0 0 255'
    assert_equal "$(objconvert --drop materials all | head -c 3)" ply
    assert_equal "$(objconvert --drop faces all | objstat | cut -f 2,3 | tail -n 1 | xargs)" '24 0'
    run -0 objconvert all -o all.stl
    assert_output --partial 'holds no colours or materials'
    assert_refuses 1 'cannot hold points' objconvert --drop faces -f stl all
    assert_refuses 2 "did you mean 'normals'" objconvert --drop normal all
}

# A unit square, twice as wide under a parent that moves it, with an embedded texture whose top row
# is red and whose bottom row is green. The argument adds to the texture's description.
gltf_square() {
    local buffer picture
    buffer=$(perl -e 'print pack "f<20 v6", 0,0,0, 1,0,0, 1,1,0, 0,1,0, 0,1, 1,1, 1,0, 0,0, 0,1,2, 0,2,3' |
        base64 -w 0)
    picture=$(pnmcat -tb <(ppmmake red 8 4) <(ppmmake rgb:00/ff/00 8 4) | pnmtopng | base64 -w 0)
    cat <<END
{"scene":0, "scenes":[{"nodes":[0]}], "extensionsUsed":["KHR_texture_transform"],
 "nodes":[{"translation":[5,0,0],"children":[1]}, {"scale":[2,1,1],"mesh":0}],
 "meshes":[{"primitives":[{"attributes":{"POSITION":0,"TEXCOORD_0":1},"indices":2,"material":0}]}],
 "materials":[{"name":"flag","pbrMetallicRoughness":{"baseColorTexture":{"index":0$1},"metallicFactor":0}}],
 "textures":[{"source":0}], "images":[{"uri":"data:image/png;base64,$picture"}],
 "buffers":[{"byteLength":92,"uri":"data:application/octet-stream;base64,$buffer"}],
 "bufferViews":[{"buffer":0,"byteLength":92}],
 "accessors":[{"bufferView":0,"componentType":5126,"count":4,"type":"VEC3"},
  {"bufferView":0,"byteOffset":48,"componentType":5126,"count":4,"type":"VEC2"},
  {"bufferView":0,"byteOffset":80,"componentType":5123,"count":6,"type":"SCALAR"}],
 "asset":{"version":"2.0"}}
END
}

# The colours at the top left and the bottom right of that square.
corner_colors() {
    objrender -s 40x20 --view 0,0 --unlit --samples 1 >.square.ppm
    echo "$(pamcut 10 5 1 1 .square.ppm | samples), $(pamcut 29 14 1 1 .square.ppm | samples)"
}

@test "glTF and GLB come with node transforms and embedded textures, through pipes and to files" {
    gltf_square '' >square.gltf
    perl -MMIME::Base64 -0777 -ne 's/,"uri":"data:application[^,]*,([^"]*)"//; $data = decode_base64 $1;
        $_ .= " " x (-length() % 4); $_ = pack "V a4 a* V a4 a*", length, "JSON", $_, 92, "BIN", $data;
        print pack "a4 V V a*", "glTF", 2, 12 + length, $_' square.gltf >square.glb
    objconvert square.glb -o out.obj
    assert [ -f "$(awk '$1 == "map_Kd" { print $2 }' out.mtl)" ]
    objxform square.gltf >piped
    for file in square.gltf square.glb out.obj piped; do
        assert_equal "$(bounds <$file)" '5 0 0 7 1 0'
        assert_equal "$(corner_colors <$file)" '255 0 0, 0 255 0'
    done
}

@test "glTF's texture transform follows its specification" {
    # v' = 0.9 - 0.8 u, so the picture's rows run from right to left.
    gltf_square ',"extensions":{"KHR_texture_transform":{"rotation":1.5707963,"offset":[0,0.9],"scale":[0.8,0.5]}}' >turned.gltf
    assert_equal "$(corner_colors <turned.gltf)" '0 255 0, 255 0 0'
    assert_equal "$(objconvert turned.gltf | corner_colors)" '0 255 0, 255 0 0'
}

@test "COLLADA, FBX, 3DS, 3MF and DXF are known by content, and placed by their nodes" {
    cat >collada <<'END'
<?xml version="1.0"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
<library_geometries><geometry id="g"><mesh><source id="p"><float_array id="a" count="9">0 0 0 2 0 0 0 3 0</float_array>
<technique_common><accessor source="#a" count="3" stride="3"><param name="X" type="float"/><param name="Y" type="float"/>
<param name="Z" type="float"/></accessor></technique_common></source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
<triangles count="1"><input semantic="VERTEX" source="#v" offset="0"/><p>0 1 2</p></triangles></mesh></geometry></library_geometries>
<library_visual_scenes><visual_scene id="s"><node><translate>4 0 0</translate><instance_geometry url="#g"/></node></visual_scene>
</library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>
END
    cat >fbx <<'END'
; FBX 7.4.0 project file
FBXHeaderExtension: {
    FBXVersion: 7400
}
Objects: {
    Geometry: 1, "Geometry::", "Mesh" {
        Vertices: *9 {
            a: 0,0,0,2,0,0,0,3,0
        }
        PolygonVertexIndex: *3 {
            a: 0,1,-3
        }
    }
    Model: 2, "Model::m", "Mesh" {
        Properties70: {
            P: "Lcl Translation", "Lcl Translation", "", "A",4,0,0
        }
    }
}
Connections: {
    C: "OO",2,0
    C: "OO",1,2
}
END
    printf '%s\n' 0 SECTION 2 ENTITIES 0 3DFACE 10 4 20 0 30 0 11 6 21 0 31 0 12 4 22 0 32 3 \
        13 4 23 0 33 3 0 ENDSEC 0 EOF >dxf
    perl -e 'sub chunk { my ($id, $data) = @_; pack "v V a*", $id, 6 + length $data, $data }
        print chunk 0x4D4D, chunk 0x3D3D, chunk 0x4000, "m\0" . chunk 0x4100,
            chunk(0x4110, pack "v f<9", 3, 4,0,0, 6,0,0, 4,0,3) . chunk 0x4120, pack "v5", 1, 0,1,2,0' >3ds
    perl -MIO::Compress::Zip -e '$zip = IO::Compress::Zip->new("3mf", Name => "_rels/.rels", Stream => 0);
        $zip->print(q(<Relationships><Relationship Target="/3D/a.model" Id="r"
            Type="http://schemas.microsoft.com/3dmanufacturing/2013/01/3dmodel"/></Relationships>));
        $zip->newStream(Name => "3D/a.model");
        $zip->print(q(<model><resources><object id="1" type="model"><mesh><vertices><vertex x="0" y="0" z="0"/>
            <vertex x="2" y="0" z="0"/><vertex x="0" y="3" z="0"/></vertices><triangles>
            <triangle v1="0" v2="1" v3="2"/></triangles></mesh></object></resources>
            <build><item objectid="1" transform="1 0 0 0 1 0 0 0 1 4 0 0"/></build></model>)); $zip->close'
    for file in collada fbx dxf 3ds 3mf; do
        assert_equal "$file $(bounds <$file) $(measure area <$file)" "$file 4 0 0 6 3 0 3"
    done
}

@test "a damaged model is a one-line error" {
    gltf_square '' | sed 's/"data:application[^"]*"/"absent.bin"/' >lost.gltf
    assert_refuses 1 'lost.gltf: .*absent.bin' objconvert lost.gltf
    printf 'Kaydara FBX Binary  \0' >short.fbx
    assert_refuses 1 'short.fbx: cannot be read as fbx' objconvert short.fbx
    is_sanitized && return # where running out of memory is fatal
    printf 'OFF\n400000000 1 0\n0 0 0\n' >greedy.off
    assert_refuses 1 'greedy.off' objconvert greedy.off
}

@test "Targa and BMP textures look as Netpbm reads them" {
    noise_picture 7 5 | pamenlarge 3 >source.ppm
    pamtotga -rgb source.ppm >runs.tga
    pamtotga -cmap -norle source.ppm >mapped.tga 2>/dev/null
    ppmtobmp -quiet -bpp 24 source.ppm >full.bmp
    ppmtobmp -quiet -bpp 8 source.ppm >mapped.bmp
    objgen plane | objxform --texture source.ppm >expected
    for file in runs.tga mapped.tga full.bmp mapped.bmp; do
        sed "s/source.ppm/$file/" expected >got
        assert_same_picture expected got
    done
}

@test "a model with no colours is not black" {
    echo '<?xml version="1.0" encoding="utf-8"?><amf><object id="0"><mesh><vertices>' \
        "$(printf '<vertex><coordinates><x>%d</x><y>%d</y><z>0</z></coordinates></vertex>' 0 0 1 0 0 1)" \
        '</vertices><volume><triangle><v1>0</v1><v2>1</v2><v3>2</v3></triangle></volume></mesh></object></amf>' >plain.amf
    assert_equal "$(objconvert -f obj plain.amf | grep -m1 '^v ')" 'v 0 0 0'
}
