#!/usr/bin/env bats
# Model files and architectures. tests/unit/net.c holds each layer against plain loops.
load helpers
load models
load scenery

STORED=$ROOT/tests/inputs/models/version1.safetensors

# outputs MODEL LAYER PICTURE
outputs() {
    imgclassify --model "$1" --layer "$2" "$3" | tail -n 1 | cut -f 2- | xargs
}

# refuses PATTERN: the model on standard input.
refuses() {
    cat >bad.model
    [[ -e any.ppm ]] || ripples 12 10 >any.ppm
    assert_refuses 1 "bad.model.*$1" imgclassify --model bad.model any.ppm
}

# refuses_architecture PATTERN LINE...
refuses_architecture() {
    printf '%s\n' "${@:2}" >bad.net
    [[ -e labels ]] || { printf 'a\nb\n' >labels && ripples 8 8 >a.ppm; }
    assert_refuses 1 "bad.net:$1" imglearn --method cnn --architecture bad.net --labels labels \
        a.ppm a.ppm -o never
}

# Python's safetensors wrote this file, with every type of layer and of number. Never replace it.
@test "a version 1 model gives what PyTorch does, from a file or a pipe" {
    ripples 12 10 >a.ppm
    assert_all_near "$(outputs "$STORED" fc1 a.ppm)" '6.281515 2.617520 -4.050289' 0.0001
    imgclassify --model <(cat "$STORED") --top 3 a.ppm >table
    assert_equal "$(column label <table | paste -sd /)" 'cat/sea lion/écureuil'
    assert_all_near "$(column score <table | xargs)" '0.97498 0.02499 0.00003' 0.0001
}

@test "ResNets of both kinds of block give timm's outputs, resizing and cropping included" {
    ripples 224 224 >exact.ppm
    ripples 331 250 >wide.ppm
    narrow_resnet 1 >basic
    narrow_resnet 4 >deep
    assert_all_near "$(outputs basic fc exact.ppm)" '-1.06509 0.37534 -0.92114 1.88561 -0.14075' 0.0001
    assert_all_near "$(outputs basic fc wide.ppm)" '-0.89369 0.84361 -0.98565 1.68274 -0.25387' 0.001
    assert_all_near "$(outputs deep fc exact.ppm)" '-12.56751 17.16264 9.02020 3.26550 10.59513' 0.001
    assert_equal "$(imgclassify --model basic wide.ppm | column label)" 3
    printf '\xEF\xBB\xBFa\r\nb\r\nc\r\ngreat white shark, man-eater \r\ne\r\n\r\n' >names
    assert_equal "$(imgclassify -m basic --labels names wide.ppm | column label)" \
        'great white shark, man-eater'
    assert_refuses 1 'are 4 names.* 5 classes' imgclassify -m basic --labels <(seq 4) wide.ppm
    assert_equal "$(outputs basic layer2 wide.ppm)" "$(outputs basic layer2.1.act2 wide.ppm)"
    assert_refuses 2 "no layer 'layer5'.* maxpool layer1 layer2 layer3 layer4 global_pool fc" \
        imgclassify -m basic --layer layer5 wide.ppm
    edit_header 's/layer3.0.bn1.bias/layer3.0.se.fc.bias/' <basic | refuses 'not a plain ResNet'
    edit_header 's/layer4.0.conv2/layer4.0.conv9/' <basic | refuses "'layer4.0.conv2' is not there"
    edit_header 's/\[4,64,3,3\]/[4,16,6,6]/' <basic |
        refuses 'shape \[4, 16, 6, 6\] where \[4, 64, 3, 3\]'
}

@test "a model cut short, or with a header that lies, is refused" {
    size=$(wc -c <"$STORED")
    head -c $((size - 1)) "$STORED" | refuses 'truncated: the header promises'
    head -c 100 "$STORED" | refuses 'truncated: the header has'
    head -c 5 "$STORED" | refuses 'too short'
    refuses 'empty' </dev/null
    cat "$STORED" <(echo) | refuses '1 bytes follow'
    entry() { printf '"%s":{"dtype":"%s","shape":[%s],"data_offsets":[%s]}' "$@"; }
    safetensors "{$(entry a F32 3 0,8)}" 8 | refuses 'has 8 bytes, but .* need 12'
    safetensors "{$(entry a F32 65536,65536,65536,65536 0,0)}" 0 | refuses 'has 0 bytes'
    safetensors "{$(entry a F32 -1 0,4)}" 4 | refuses 'not a whole number'
    safetensors "{$(entry a F32 2 0,8),$(entry b F32 1 4,8)}" 8 | refuses "'b' overlaps"
    safetensors "{$(entry a F32 1 4,8)}" 8 | refuses 'gap'
    safetensors "{$(entry a F32 1 4,0)}" 4 | refuses 'data_offsets'
    safetensors "{$(entry a Q4 1 0,1)}" 1 | refuses "unknown type 'Q4'"
    safetensors '{"a":' 0 | refuses 'damaged header'
    safetensors '{"__metadata__":{"lightpipe":1}}' 0 | refuses 'not a string'
    safetensors "{$(entry a F32 1 0,4)}" 4 | refuses 'neither a model from imglearn nor a ResNet'
    printf 'PK\3\4 and so on' | refuses 'PyTorch checkpoint'
    echo 'version https://git-lfs.github.com/spec/v1' | refuses 'git lfs pull'
}

@test "a newer model, or one whose parts do not fit, is refused" {
    edit_header 's/"lightpipe":"1"/"lightpipe":"2"/' <"$STORED" | refuses 'version 2.*upgrade'
    edit_header 's/"first.bias"/"other.bias"/' <"$STORED" | refuses "lacks the tensor 'first.bias'"
    edit_header 's/outputs=3 bias=yes/outputs=3 bias=no/' <"$STORED" | refuses 'no use for'
    edit_header 's/outputs=3/outputs=4/' <"$STORED" | refuses "'fc1.weight' has shape"
    edit_header 's/\\"cat\\",//' <"$STORED" | refuses '3 outputs for 2 classes'
    edit_header 's/\\"cat\\"/7/' <"$STORED" | refuses 'list of strings'
    edit_header 's/relu name/gelu name/' <"$STORED" | refuses "architecture:4: .*'gelu'"
    perl -0777 -pe '$at = 8 + unpack "Q<"; substr($_, $at) = "\xFF" x (length() - $at)' "$STORED" |
        refuses 'not finite'
}

@test "mistakes in an architecture are named, with their lines" {
    refuses_architecture "2: .*'strides'; did you mean 'stride'" '# note' 'conv size=3 strides=2'
    refuses_architecture "1: .*did you mean 'maxpool'" 'max_pool size=2'
    refuses_architecture '1: expected KEY=VALUE' 'conv 32'
    refuses_architecture '1: conv needs outputs' 'conv size=3' fc
    refuses_architecture '1: size has no value' 'conv size= outputs=3' fc
    refuses_architecture '1: size is given twice' 'maxpool size=2 size=3' fc
    refuses_architecture '2: .*only 2x2' 'maxpool size=4' 'maxpool size=3' fc
    refuses_architecture "2: .*did you mean 'skip'" 'relu name=skip' 'add with=skp' fc
    refuses_architecture '3: cannot add' 'relu name=a' 'maxpool size=2' 'add with=a' fc
    refuses_architecture '2: .*already' 'relu name=a' 'relu name=a' fc
    refuses_architecture "2: no later layer reads 'relu2'" relu relu 'fc from=relu1'
    refuses_architecture '2: input must be the first' relu input fc
    refuses_architecture '1: mean takes' 'input channels=3 mean=0.1,0.2' fc
    refuses_architecture '2: .*limit' 'conv size=1 outputs=99999' 'fc outputs=99999'
}

@test "an architecture as people type it is stored in full" {
    printf '%b\r\n' '\xEF\xBB\xBF# mine' '  Input\tmean = 0.1, 20%, 0.3  std=0.5' '' \
        'CONV size=3x1 outputs = 2 # two' 'fc outputs=classes' >typed.net
    ripples 8 6 >a.ppm
    imglearn -q --method cnn --architecture typed.net --epochs 1 --labels <(printf 'a\nb\n') \
        a.ppm a.ppm -o model
    assert grep -qaF 'input name=input size=8x6 channels=3 mean=0.1,0.2,0.3 std=0.5,0.5,0.5\n' model
    assert grep -qaF 'conv name=conv1 outputs=2 bias=yes size=3x1 stride=1 pad=0\n' model
}
