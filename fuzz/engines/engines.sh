# shellcheck shell=bash disable=SC2154 # scripts/fuzz sets the variables
# How each engine is built, started and read. A run of $target has a folder, $run, with seeds/, findings/ and a log
# for each fuzzer. $corpus is the target's working corpus, which the engines share.
#
#   ENGINE_build     builds the targets
#   ENGINE_fuzz N    is fuzzer number N, and fails unless it ran to its limit
#   ENGINE_collect   fills findings/ and $corpus, once all have ended
#   ENGINE_runs      prints how many inputs were tried

timeout=20 # seconds for one input
memory=2048 # MiB

# The libFuzzer program of $target. An input that fails is saved in findings/.
libfuzzer() {
    UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-} "build/fuzz/fuzz_$target" -timeout="$timeout" \
        -rss_limit_mb="$memory" -artifact_prefix="$run/findings/" "$@"
}

libfuzzer_build() {
    need_clang
    build fuzz --target write_seeds "${targets[@]/#/fuzz_}"
    quietly build/fuzz/write_seeds build/fuzz/seeds
}

libfuzzer_fuzz() {
    local options=()
    ((most_runs == 0)) || options=(-runs=$((most_runs + $(find "$corpus" "$run/seeds" | wc -l))))
    # The entropic schedule searches a list for each feature of each run, which takes most of the time here.
    libfuzzer -entropic=0 -dict="fuzz/targets/$target.dict" -max_len="$max_length" -max_total_time="$seconds" \
        -seed=$((seed ? seed + $1 - 1 : 0)) -print_final_stats=1 "${options[@]}" "${engine_options[@]}" \
        "$corpus" "$run/seeds" && grep -q '^Done [0-9]* runs' "$run/$1.log"
}

libfuzzer_collect() {
    :
}

# Running the seeds takes part of the time. A fuzzer that got no further has not fuzzed.
libfuzzer_runs() {
    awk '$2 == "INITED" { seeds[FILENAME] = substr($1, 2) }
         /^stat::number_of_executed_units:/ && FILENAME in seeds { runs += $2 - seeds[FILENAME] }
         END { printf "%.0f", runs }' "$run"/*.log
}

afl_build() {
    libfuzzer_build
    need_packages afl++ g++
    build afl --target "${targets[@]/#/fuzz_}"
    build afl-cmplog --target "${targets[@]/#/fuzz_}"
    build afl-mutators --target fuzzers
}

afl_fuzz() {
    local inputs=$run/inputs$1 options=()
    mkdir "$inputs"
    find "$run/seeds" "$corpus" -type f -size -$((max_length + 1))c -exec cp -n -t "$inputs" {} +
    # Nothing here needs the kernel to be tuned. A crash that a core dump delays is at worst saved as a hang.
    export AFL_SKIP_CPUFREQ=1 AFL_NO_AFFINITY=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1 AFL_NO_UI=1
    export AFL_FAST_CAL=1 AFL_BENCH_UNTIL_CRASH=1
    # CmpLog takes thousands of runs for each input, so on the seeds it would leave the mutator no time.
    export AFL_CMPLOG_ONLY_NEW=1
    # Trimming cuts bytes out blindly, and saves them without the mutator's repair.
    export AFL_DISABLE_TRIM=1
    # The defaults of afl-fuzz would let malloc fail quietly where libFuzzer reports it.
    export UBSAN_OPTIONS=abort_on_error=1:symbolize=0
    export ASAN_OPTIONS=$UBSAN_OPTIONS:detect_leaks=0:malloc_context_size=0:max_allocation_size_mb=$memory
    [[ ! -f fuzz/mutators/$target.c ]] || export AFL_CUSTOM_MUTATOR_LIBRARY=$PWD/build/afl-mutators/mutator_$target.so
    ((seed == 0)) || options+=(-s $((seed + $1 - 1)))
    ((most_runs == 0)) || options+=(-E "$most_runs")
    # The target is forked anew after 1,000 inputs; its processor time is counted only then.
    afl-fuzz -i "$inputs" -o "$run/afl" -S "$1" -V "$seconds" -t $((timeout * 1000)) -G "$max_length" \
        -x "fuzz/targets/$target.dict" -c "build/afl-cmplog/fuzz_$target" "${options[@]}" "${engine_options[@]}" \
        -- "build/afl/fuzz_$target" -1000 && rm -r "$inputs" && grep -q 'limit was reached' "$run/$1.log"
}

# afl-fuzz sees no leak, and skips a seed that crashes. So libFuzzer runs all that it kept, and reports on each
# crash too.
afl_collect() {
    local file hash
    for file in "$run"/afl/*/{crashes,hangs}/id:*; do
        [[ -f $file ]] || continue
        hash=$(sha1sum <"$file")
        if [[ $file == */hangs/id:* ]]; then
            cp "$file" "$run/findings/timeout-${hash::40}"
        else
            cp "$file" "$run/findings/crash-${hash::40}"
            libfuzzer "$file" || true
        fi
    done
    find "$run/afl" -path '*/queue/id:*' ! -path '*/.state/*' ! -name '*,orig:*' -exec sha1sum {} + |
        while read -r hash file; do ln -f "$file" "$corpus/$hash"; done
    libfuzzer -runs=0 -max_len="$max_length" "$corpus" "$run/seeds" && rm -r "$run"/afl/*/queue
}

afl_runs() {
    find "$run" -name fuzzer_stats -exec cat {} + | awk '$1 == "execs_done" { runs += $3 } END { printf "%.0f", runs }'
}
