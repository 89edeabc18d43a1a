# A stream of small pictures, whose labels are in stripes.txt.
# shellcheck source=tests/learning.bash
source "$(dirname "$0")/../learning.bash"
stripes 6 1
