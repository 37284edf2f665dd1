# shellcheck shell=bash
# Builds and runs the fuzzers, for tests/run. See docs/testing.md.

core_fuzzers=(model gallery monitor link)
host_fuzzers=(host ply pcd las mesh table numpy bag)

# Cargo for this folder, with the versions of each dependency that the product has.
fuzz_cargo() {
    cp Cargo.lock fuzz/
    cargo "$1" --manifest-path fuzz/Cargo.toml "${@:2}"
}

fuzz_one() {
    local target=$1 seconds=$2 program=host features=host triple folder
    local flags=(-Cpasses=sancov-module
        -Cllvm-args=-sanitizer-coverage-{level=4,inline-8bit-counters,pc-table,trace-compares})
    if [[ " ${core_fuzzers[*]} " == *" $target "* ]]; then
        # These reach the unsafe kernels.
        program=device features=default flags+=(-Zsanitizer=address)
    elif [[ " ${host_fuzzers[*]} " != *" $target "* ]]; then
        echo "there is no target $target: choose from ${core_fuzzers[*]} ${host_fuzzers[*]}" >&2
        exit 2
    fi
    # Naming the target keeps the flags from build scripts.
    triple=$(rustc --print host-tuple)
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=${flags[*]} fuzz_cargo build --profile fuzz --target "$triple" \
        --target-dir target/fuzz --bin $program --features $features

    folder=target/fuzz/runs/$target
    mkdir -p "$folder"/{corpus,scratch}
    FUZZ_TARGET=$target FUZZ_CORPUS=$folder/corpus FUZZ_SCRATCH=$folder/scratch \
        RAYON_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 \
        "target/fuzz/$triple/fuzz/$program" "$folder/corpus" -artifact_prefix="$folder/" \
        -max_total_time="$seconds" -max_len=16384 -timeout=20 -malloc_limit_mb=512 \
        -rss_limit_mb=2048 -print_final_stats=1
}

fuzz() {
    local targets=("${1:-all}") target
    [[ ${targets[0]} != all ]] || targets=("${core_fuzzers[@]}" "${host_fuzzers[@]}")
    for target in "${targets[@]}"; do
        fuzz_one "$target" "${2:-600}"
    done
}
