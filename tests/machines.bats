#!/usr/bin/env bats
# The recipes of lightpipe.7, through GNU parallel and an sshd on loopback that plays two machines.
load helpers
load manual

start_sshd() {
    ssh-keygen -q -t ed25519 -N '' -f host_key
    ssh-keygen -q -t ed25519 -N '' -f user_key
    mkdir home shims
    ((EUID != 0)) || mkdir -p /run/sshd # where it drops its privileges
    cat >sshd_config <<END
ListenAddress 127.0.0.1
HostKey "$PWD/host_key"
AuthorizedKeysFile "$PWD/user_key.pub"
PidFile "$PWD/sshd.pid"
AuthenticationMethods publickey
StrictModes no
PermitUserRC no
SetEnv "HOME=$PWD/home" "PATH=$PWD/shims:$PATH" LC_ALL=C
ForceCommand cd && eval "\$SSH_ORIGINAL_COMMAND"
END
    for _ in {1..20}; do
        port=$((20000 + RANDOM % 10000))
        /usr/sbin/sshd -D -e -p $port -f "$PWD/sshd_config" >sshd.log 2>&1 3>&- &
        while kill -0 $! 2>/dev/null && [[ ! -s sshd.pid ]]; do sleep 0.02; done
        [[ ! -s sshd.pid ]] || return 0
    done
    fail "sshd does not start: $(<sshd.log)"
}

setup_file() {
    ! is_sanitized && type /usr/sbin/sshd parallel rsync ssh || return 0
    cd "$BATS_FILE_TMPDIR" || return
    start_sshd
    echo "loopback $(<host_key.pub)" >known_hosts
    cat >ssh_config <<END
HostName 127.0.0.1
Port $port
HostKeyAlias loopback
UserKnownHostsFile "$PWD/known_hosts"
IdentityFile "$PWD/user_key"
IdentitiesOnly yes
BatchMode yes
KexAlgorithms curve25519-sha256
END
    export HOME=$PWD PARALLEL_HOME=$PWD/home PARALLEL_SSH="ssh -F $PWD/ssh_config"
}

# Bats 1.8 cannot skip from setup_file.
setup() {
    is_sanitized && skip 'tests/split.bats covers the code'
    [[ -s $BATS_FILE_TMPDIR/sshd.pid ]] || skip "install the group 'extra' of packages.txt"
    enter_test
}

teardown_file() {
    [[ ! -s $BATS_FILE_TMPDIR/sshd.pid ]] || kill "$(<"$BATS_FILE_TMPDIR/sshd.pid")"
}

recipe() {
    printf '%s\n' one two >machines
    shell_of "$1" >recipe
    bash -e -o pipefail recipe </dev/null
}

# A ball that moves over a floor in 6 frames, with noise in its soft shadow.
write_scene() {
    echo '{"camera": {"width": 32, "height": 24, "eye": [0, 2, 5]}, "environment": 1,
        "objects": [{"shape": "plane", "translate": [0, -1, 0]}, {"shape": "sphere", "keyframes": [
            {"frame": 0, "translate": [-1, 0, 0]}, {"frame": 5, "translate": [1, 0, 0]}]}]}' >scene.json
}

@test "a folder of photos with awkward names, on machines that cannot see it" {
    mkdir photos
    # shellcheck disable=SC2016
    names=('a b' 'it'\''s "$HOME";*' '-%d' 'naïve')
    for i in "${!names[@]}"; do
        imggen perlin --size 200x6 --seed "$i" -f jpeg >"photos/${names[i]}.jpg"
    done
    recipe 'A folder of photos'
    for name in "${names[@]}"; do
        imgresize --size 800x -f png "photos/$name.jpg" | cmp - "photos/$name.png"
    done
    assert_equal "$(column Host <photos.log | sort -u | xargs)" 'one two'
    assert_equal "$(find "$BATS_FILE_TMPDIR/home" -name '*.jpg' -o -name '*.png')" ''
}

@test "a long video" {
    command -v ffmpeg || skip 'ffmpeg is not installed'
    imggen perlin --size 64x48 --cell 16 --frames 11 |
        ffmpeg -v error -f pgm_pipe -framerate 30000/1001 -i - -g 4 in.mp4
    recipe 'A long video'
    mkdir whole
    ffmpeg -nostdin -v error -i in.mp4 -f image2pipe -c:v ppm - | imgflow --range 8 -o whole/%06d.png
    assert [ -f whole/000009.png ]
    diff -r whole flow
    assert [ -s flow.mp4 ]
}

@test "an animation, with a job that is killed and resumed from the log" {
    write_scene
    # The first raytrace to be asked for frames 1 and 5 is killed between them.
    cat >"$BATS_FILE_TMPDIR/shims/raytrace" <<END
#!/bin/bash
if [[ \$* == *1::4* ]] && mkdir killed 2>/dev/null; then
    "$BUILD/bin/raytrace" "\${@/1::4/1}"
    kill -KILL \$\$
fi
exec "$BUILD/bin/raytrace" "\$@"
END
    chmod +x "$BATS_FILE_TMPDIR/shims/raytrace"
    run -1 recipe 'An animation'
    assert_equal "$(cd frames && echo *)" '0000.png 0001.png 0002.png 0003.png 0004.png'
    recipe 'An animation'
    assert_equal "$(column Seq <frames.log | sort | xargs)" '1 2 2 3 4'
    mkdir whole
    raytrace scene.json -o whole/%04d.png
    diff -r whole frames
}

@test "one large picture, rendered and filtered in strips" {
    write_scene
    # Path tracing at the page's size would take seconds; tests/split.bats has it at a small one.
    printf '#!/bin/sh\nexec "%s" --method whitted --samples 1 "$@"\n' "$BUILD/bin/raytrace" \
        >"$BATS_FILE_TMPDIR/shims/raytrace"
    chmod +x "$BATS_FILE_TMPDIR/shims/raytrace"
    recipe 'One large picture'
    "$BATS_FILE_TMPDIR/shims/raytrace" scene.json --frames 0 --size 800x600 -f png | cmp - picture.png
    imgsmooth --sigma 10 --radius 30 -f png picture.png | cmp - soft.png
}
