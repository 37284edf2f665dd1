# The commands that a page gives, on the programs that tests/run has built. reader.rs loads this.
set -o pipefail
CLOUDGAP=$BUILT/release/cloudgap

# Training is cut short, and the emulated board is given longer.
cloudgap() {
    local extra=
    case " $* " in
    *" --effort "*) ;;
    " demo "* | " train "* | *" --train "*) extra="--effort 0.01" ;;
    " reproduce productnet "*) extra="--quick --set uniform --metric w1" ;;
    " device "*) extra="--timeout $TIMEOUT" ;;
    esac
    "$CLOUDGAP" "$@" $extra $JSON
}

cargo() {
    case "$*" in
    "run --release -- "*) cloudgap "${@:4}" ;;
    "run --release --example $4 -- "*) "$BUILT/release/examples/$4" "${@:6}" ;;
    *) echo "nothing runs cargo $*: see docs/testing.md" >&2 && return 2 ;;
    esac
}

# It shares the other tests' build of the C library.
cmake() {
    case $1 in
    -S) command cmake "$@" "-DCLOUDGAP_BUILD_DIR=$BUILT/device" ;;
    *) CARGO_INCREMENTAL=0 command cmake "$@" ;;
    esac
}
