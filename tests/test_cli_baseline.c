/* Baselines: only new findings fail. */
#include "tests/support/shell.h"

#define LOST(input, output) ONNX_NODE("Relu", input, output)
#define MODEL(nodes) ONNX_MODEL(ONNX_RELU nodes)
#define BASELINE(entries) "{\"version\": 1, \"findings\": [\n" entries "\n]}\n"
#define ENTRY(path, tensor) \
    "  {\"path\": \"" path \
    "\", \"rule\": \"G003\", \"severity\": \"error\", \"operator\": \"Relu\", \"tensor_name\": \"" tensor \
    "\", \"count\": 1}"

static void adopt(void) {
    shell_run("mkdir m", 0);
    scratch_write_onnx("m/good.onnx", MODEL(""));
    scratch_write_onnx("m/bad.onnx", MODEL(LOST("q", "a") LOST("p", "b")));
    shell_expect("irvalidate m --write-baseline known.json", 0,
                 "1 baselined; baseline known.json: 2 findings recorded, 0 gone\n");
}

TEST(baseline_is_sorted_a_line_an_entry) {
    adopt();
    shell_run("cat known.json", 0);
    assert_string_equal(shell_output, BASELINE(ENTRY("m/bad.onnx", "p") ",\n" ENTRY("m/bad.onnx", "q")));
}

TEST(a_baselined_file_passes_but_is_not_valid) {
    adopt();
    shell_expect("irvalidate m --baseline known.json", 0, "m/bad.onnx: baselined, 2 known findings\n");
    expect_words(shell_output, "2 files: 1 valid, 0 invalid, 0 could not be checked, 1 baselined; baseline "
                               "known.json: 2 findings known, 0 gone\n");
    shell_expect("irvalidate m/bad.onnx --baseline known.json --format json", 0,
                 "\"verdict\": \"baselined\"");
    expect_words(shell_output, "\"severity\": \"error\", \"baselined\": true");
    shell_run("irvalidate m", 1);
}

TEST(entries_survive_reordering_and_another_folder) {
    adopt();
    scratch_write_onnx("m/bad.onnx",
                       ONNX_MODEL(LOST("p", "b") ONNX_NODE("Neg", "x", "c") LOST("q", "a") ONNX_RELU));
    shell_expect("ln -s m alias; irvalidate --baseline known.json ./m//bad.onnx alias \"$PWD/m\"", 0,
                 "3 baselined");
    shell_expect("cd m; irvalidate --baseline ../known.json . ../m/bad.onnx", 0, "2 baselined");
    shell_expect("mkdir new; mv m known.json new; irvalidate --baseline new/known.json new", 0,
                 "1 baselined");
}

TEST(another_finding_or_instance_or_file_is_new) {
    adopt();
    shell_expect("cp m/bad.onnx m/copy.onnx; irvalidate m --baseline known.json", 1,
                 "m/copy.onnx: invalid, 2 errors\n");
    scratch_write_onnx("m/bad.onnx", MODEL(LOST("q", "a") LOST("r", "b")));
    shell_expect("irvalidate m/bad.onnx --baseline known.json", 1, "invalid, 1 error, 1 known finding\n");
    scratch_write_onnx("a.onnx", MODEL(""));
    shell_run("irvalidate a.onnx --allow-ops Neg --write-baseline b", 0);
    scratch_write_onnx("a.onnx", MODEL(ONNX_NODE("Relu", "x", "z")));
    shell_expect("irvalidate a.onnx --allow-ops Neg --baseline b", 1, "invalid, 1 error, 1 known finding;");
}

TEST(a_known_warning_passes_strict_but_excuses_no_error) {
    scratch_write_onnx("a.irp", MODEL(""));
    shell_expect("irvalidate a.irp --write-baseline b", 0, "a.irp: valid, 1 known finding;");
    shell_expect("irvalidate a.irp --strict --baseline b", 0, "a.irp: baselined");
    shell_expect("irvalidate a.irp --strict --baseline b --allow-ops Neg", 1, "P004");
    adopt();
    shell_expect("sed -i s/error/warning/ known.json; irvalidate m --baseline known.json", 1, "2 errors");
}

TEST(findings_are_gone_when_mended_or_deleted_but_not_when_unjudged) {
    adopt();
    shell_expect("irvalidate m/good.onnx --baseline known.json", 0, "0 findings known, 0 gone");
    shell_run("cp known.json old; irvalidate m/good.onnx --write-baseline known.json", 0);
    expect_same_bytes("old", "known.json");
    scratch_write_onnx("m/bad.onnx", MODEL(LOST("q", "a")));
    shell_expect("irvalidate m --baseline known.json", 0, "1 finding known, 1 gone");
    shell_expect("rm m/bad.onnx; irvalidate m --baseline known.json", 0, "0 findings known, 2 gone");
    shell_run("irvalidate m --write-baseline known.json >log; cat known.json", 0);
    assert_string_equal(shell_output, "{\"version\": 1, \"findings\": [\n]}\n");
}

TEST(a_file_that_cannot_be_read_is_never_baselined) {
    adopt();
    shell_expect("cp known.json old; ln -sf nowhere m/bad.onnx; irvalidate m --write-baseline known.json", 2,
                 "m/bad.onnx: could not check");
    expect_same_bytes("old", "known.json");
    scratch_write_text(
        "b",
        BASELINE("{\"path\": \"m/bad.onnx\", \"rule\": \"F007\", \"severity\": \"error\", \"count\": 1}"));
    shell_run("irvalidate m --baseline b", 2);
    scratch_write("a.pte", "\x08\0\0\0ET12", 8);
    shell_expect("irvalidate a.pte --write-baseline b", 0, "a.pte: baselined");
}

TEST(nothing_but_a_baseline_is_replaced_and_only_whole) {
    adopt();
    shell_expect("cp m/bad.onnx old; irvalidate --write-baseline m/*.onnx", 2, "only a baseline is replaced");
    expect_same_bytes("old", "m/bad.onnx");
    shell_expect("irvalidate m --write-baseline absent/b", 2, "absent/b: cannot find its folder");
    shell_expect("irvalidate m --write-baseline m", 2, "this is a folder");
    shell_expect("cp known.json old; : >m/empty.irp; (ulimit -f 0; irvalidate m --write-baseline known.json "
                 "2>&1; echo code $?) | cat",
                 0, "known.json: cannot write: File too large; the old file is unchanged\ncode 2");
    shell_expect("irvalidate m --write-baseline known.json >/dev/full", 2, "No space left");
    expect_same_bytes("old", "known.json");
}

TEST(the_config_may_name_the_baseline) {
    adopt();
    scratch_write_text(".irvalidate.json", "{\"baseline\": \"known.json\"}");
    shell_expect("irvalidate m", 0,
                 "baseline known.json: 2 findings known, 0 gone; config .irvalidate.json\n");
    shell_expect("cd m; irvalidate --config ../.irvalidate.json .", 0,
                 "baseline ../known.json: 2 findings known");
    shell_run("irvalidate m --no-baseline", 1);
    shell_expect("irvalidate m --baseline a --write-baseline b", 2, "only one of");
}

TEST(a_mistake_in_the_baseline_is_named_with_its_place) {
    static const char *const mistakes[][2] = {
        {"", "the file is empty"},
        {"{}", "expected a list under \"findings\", found nothing"},
        {"<<<<<<< HEAD", "line 1, column 1"},
        {BASELINE(ENTRY("a", "p") ", {\"path\": \"a\"}"),
         "findings[1].rule: expected a string, found nothing"},
        {BASELINE("{\"node\": 1}"), "findings[0]: unknown key \"node\""},
        {BASELINE(ENTRY("a", "p\\tq")), "findings[0].tensor_name: "},
        {BASELINE("{\"path\": \"a\", \"rule\": \"F001\", \"severity\": \"error\", \"count\": 0}"),
         "findings[0].count: "}};
    for (size_t i = 0; i < IRP_COUNT(mistakes); i++) {
        scratch_write_text("b", mistakes[i][0]);
        shell_expect("irvalidate --baseline b a.onnx", 2, mistakes[i][1]);
    }
    shell_expect("irvalidate --baseline absent a.onnx", 2, "absent: cannot open");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(baseline_is_sorted_a_line_an_entry),
        SCRATCH_TEST(a_baselined_file_passes_but_is_not_valid),
        SCRATCH_TEST(entries_survive_reordering_and_another_folder),
        SCRATCH_TEST(another_finding_or_instance_or_file_is_new),
        SCRATCH_TEST(a_known_warning_passes_strict_but_excuses_no_error),
        SCRATCH_TEST(findings_are_gone_when_mended_or_deleted_but_not_when_unjudged),
        SCRATCH_TEST(a_file_that_cannot_be_read_is_never_baselined),
        SCRATCH_TEST(nothing_but_a_baseline_is_replaced_and_only_whole),
        SCRATCH_TEST(the_config_may_name_the_baseline),
        SCRATCH_TEST(a_mistake_in_the_baseline_is_named_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
