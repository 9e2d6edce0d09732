#!/usr/bin/env bash
# Builds every fuzz target for ClusterFuzzLite or OSS-Fuzz. CMake reads $CC, $CXX, $CFLAGS and $CXXFLAGS itself.
set -euo pipefail
cd "$SRC/irpack"
# shellcheck source-path=SCRIPTDIR/..
source fuzz/engines/seeds.sh

# $WORK outlives a build, and CMake would keep the last sanitizer's flags.
build=$WORK/irpack
rm -rf "$build"
# The fuzzers run where neither library is installed: Jansson is linked from its archive, and xxHash is inlined.
cmake -S . -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=None -DIRPACK_FUZZERS=ON \
    -DIRPACK_FUZZ_ENGINE="$LIB_FUZZING_ENGINE" -DIRPACK_XXH_DISPATCH=OFF \
    -Dpkgcfg_lib_JANSSON_jansson="$(pkg-config --variable=libdir jansson)/libjansson.a"
cmake --build "$build" --target fuzzers write_seeds
# LeakSanitizer needs ptrace, which a container may forbid.
ASAN_OPTIONS=detect_leaks=0 "$build/write_seeds" "$build/seeds"

for target in $(list_targets); do
    fuzzer=$OUT/fuzz_$target
    cp "$build/fuzz_$target" "$fuzzer"
    cp "fuzz/targets/$target.dict" "$fuzzer.dict"
    printf '[libfuzzer]\nmax_len = %d\nentropic = 0\n' "$max_length" >"$fuzzer.options"
    gather_seeds "$target" "$build/corpus/$target" "$build/seeds"
    rm -f "${fuzzer}_seed_corpus.zip"
    zip -q -j -r "${fuzzer}_seed_corpus.zip" "$build/corpus/$target"
done
