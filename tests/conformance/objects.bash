# shellcheck shell=bash
# A wheel, a boat and a tree, which the stored detectors know.
# shellcheck source=tests/objects.bash
source "$(dirname "$0")/../objects.bash"
make_scenes known-objects 100 1
cat known-objects.ppm
