/* Baselines: only new findings fail. */
#include <stdlib.h>

#include "format/checksum.h"
#include "tests/support/shell.h"

#define LOST(input, output) ONNX_NODE("Relu", input, output)
#define MODEL(nodes) ONNX_MODEL(ONNX_RELU nodes)
#define BASELINE(entries) "{\"version\": 1, \"findings\": [\n" entries "\n]}\n"
#define ENTRY(path, tensor) ENTRY_WITH(path, tensor, "")
#define ENTRY_WITH(path, tensor, more) \
    "  {\"path\": \"" path \
    "\", \"rule\": \"G003\", \"severity\": \"error\", \"operator\": \"Relu\", \"tensor_name\": \"" tensor \
    "\", " more "\"count\": 1}"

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
    fixture model = scratch_read("m/bad.onnx");
    XXH128_hash_t sum = XXH3_128bits(model.bytes, model.size);
    free(model.bytes);
    char hash[64], expected[512];
    (void)snprintf(hash, sizeof hash, "\"xxh128\": \"%016llx%016llx\", ", (unsigned long long)sum.high64,
                   (unsigned long long)sum.low64);
    (void)snprintf(expected, sizeof expected,
                   BASELINE(ENTRY_WITH("m/bad.onnx", "p", "%s") ",\n" ENTRY_WITH("m/bad.onnx", "q", "%s")),
                   hash, hash);
    assert_string_equal(shell_output, expected);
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

TEST(the_entries_of_a_file_that_was_examined_survive_a_change) {
    scratch_write_onnx("a.irp", MODEL(ONNX_NODE("Neg", "x", "a") ONNX_NODE("Abs", "x", "b")));
    shell_run("irvalidate --strict --allow-ops Relu --write-baseline b a.irp && ! grep xxh128 b", 0);
    scratch_write_onnx(
        "a.irp", MODEL(ONNX_NODE("Abs", "x", "b") ONNX_NODE("Relu", "x", "c") ONNX_NODE("Neg", "x", "a")));
    shell_expect("irvalidate --strict --allow-ops Relu --baseline b a.irp", 0,
                 "baselined, 3 known findings;");
}

#define VENDOR_MODEL(op) \
    MODEL(ONNX_NODE_WITH(op, "x", "z", "domain: acme")) "opset_import { domain: acme version: 1 }"

static void write_files_that_are_not_examined(void) {
    scratch_write("unread.pte", "\x08\0\0\0ET12", 8);
    scratch_write_zeros("long.pte", 200000);
    scratch_write_onnx("wiring.onnx", MODEL(LOST("q", "a")));
    scratch_write_onnx("vendor.onnx", VENDOR_MODEL("Op"));
    shell_run("head -c 40 wiring.onnx >cut.onnx; : >empty.onnx", 0);
}

TEST(a_file_that_was_not_examined_in_full_is_known_only_while_it_stays_the_same) {
    write_files_that_are_not_examined();
    shell_expect("irvalidate --write-baseline b *.onnx *.pte", 0, "6 baselined");
    shell_expect("touch *.onnx; irvalidate --baseline b *.onnx *.pte", 0, "6 baselined");
    shell_expect("echo >>unread.pte; irvalidate --baseline b unread.pte", 2,
                 "warning F010: the file has changed since");
    expect_words(shell_output, "error F005");
    shell_expect(
        "printf x | dd of=long.pte bs=1 seek=199999 conv=notrunc; ! irvalidate --baseline b long.pte", 0,
        "has changed");
    shell_expect("head -c 41 wiring.onnx >cut.onnx; irvalidate --baseline b cut.onnx", 1, "has changed");
    shell_expect("echo text >empty.onnx; irvalidate --baseline b empty.onnx", 1, "has changed");
    scratch_write_onnx("wiring.onnx", MODEL(LOST("q", "a") ONNX_NODE("Neg", "x", "c")));
    shell_expect("irvalidate --baseline b wiring.onnx", 1, "has changed");
    scratch_write_onnx("vendor.onnx", VENDOR_MODEL("Another"));
    shell_expect("irvalidate --baseline b vendor.onnx", 2, "acme.Another (1)");
    shell_expect("irvalidate --baseline b --trust-ops Another vendor.onnx", 0, "0 findings known, 1 gone");
    shell_expect("irvalidate --write-baseline b *.onnx *.pte >log; irvalidate --baseline b *.onnx *.pte", 0,
                 "6 baselined");
    shell_expect("cat unread.pte | irvalidate --write-baseline b -", 2, "cannot take the file's hash");
}

/* What release 1.0 wrote is the same but for the hashes. */
TEST(an_entry_without_a_hash_never_passes_in_silence) {
    write_files_that_are_not_examined();
    shell_run("irvalidate --strict --write-baseline b *.onnx *.pte && sed -i 's/\"xxh128\": [^ ]* //' b", 0);
    shell_expect("irvalidate --strict --baseline b unread.pte", 2,
                 "warning F010: the file cannot be read, and the baseline has no hash");
    shell_expect("irvalidate --strict --baseline b cut.onnx", 1, "has no hash");
    shell_expect("irvalidate --strict --baseline b --max-memory 1 wiring.onnx", 0,
                 "warning F010: the baseline has no hash of this file");
    expect_words(shell_output, "1 baselined; baseline b: 1 finding known, 0 gone");
    shell_expect("irvalidate --strict --baseline b vendor.onnx", 0, "baselined, 1 known finding;");
    shell_expect("irvalidate --strict --write-baseline b *.onnx *.pte >log; irvalidate --strict --baseline b "
                 "*.onnx *.pte",
                 0, "6 baselined");
    assert_null(strstr(shell_output, "F010"));
}

TEST(a_known_error_does_not_excuse_a_policy_that_it_keeps_from_being_applied) {
    static const char *const policies[] = {"--max-memory 1", "--allow-ops Neg", "--require-proved",
                                           "--scan-nan"};
    adopt();
    for (size_t i = 0; i < IRP_COUNT(policies); i++) {
        char script[128];
        (void)snprintf(script, sizeof script, "irvalidate m/bad.onnx --baseline known.json %s", policies[i]);
        shell_expect(script, 2, "error P009: the policy was not applied");
    }
    shell_run("irvalidate m/bad.onnx --max-memory 1 --write-baseline known.json", 0);
    shell_expect("irvalidate m/bad.onnx --max-memory 1 --baseline known.json", 0, "3 known findings");
    shell_expect("irvalidate m/bad.onnx --max-memory 1", 1, "invalid, 2 errors;");
}

TEST(entries_survive_another_folder) {
    adopt();
    shell_expect("ln -s m alias; irvalidate --baseline known.json ./m//bad.onnx alias \"$PWD/m\"", 0,
                 "3 baselined");
    shell_expect("cd m; irvalidate --baseline ../known.json . ../m/bad.onnx", 0, "2 baselined");
    shell_expect("mkdir new; mv m known.json new; irvalidate --baseline new/known.json new", 0,
                 "1 baselined");
}

TEST(another_finding_or_instance_or_file_is_new) {
    adopt();
    shell_expect("cp m/bad.onnx m/copy.onnx; irvalidate m --baseline known.json", 1,
                 "m/copy.onnx: invalid, 2 errors;");
    shell_expect("sed -i 's/\"p\"/\"r\"/' known.json; irvalidate m/bad.onnx --baseline known.json", 1,
                 "invalid, 1 error, 1 known finding;");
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
    scratch_write_onnx("m/bad.onnx", MODEL(""));
    shell_expect("irvalidate m --baseline known.json", 0, "0 findings known, 2 gone");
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

TEST(a_fault_of_a_side_file_is_never_baselined) {
    static const char *const faults[][2] = {
        {"true", "X005"},
        {"echo >m/w.bin", "X005"},
        {"echo version https://git-lfs.github.com/spec/v1 >m/w.bin", "F002"},
        {"mv m/w.bin outside; ln -s ../outside m/w.bin", "X006"},
        {"rm m/w.bin; mkdir m/w.bin", "X005"}};
    shell_run("mkdir m", 0);
    scratch_write_onnx("m/a.onnx", ONNX_WITH_SIDE_FILE("2", "w.bin"));
    for (size_t i = 0; i < IRP_COUNT(faults); i++) {
        shell_run(faults[i][0], 0);
        shell_expect("irvalidate m/a.onnx --write-baseline b", 1, "0 findings recorded");
        shell_expect("irvalidate m/a.onnx --baseline b", 1, faults[i][1]);
    }
}

TEST(a_faulty_location_is_the_models_own_fault_whatever_words_it_has) {
    scratch_write_onnx("a.onnx", ONNX_WITH_SIDE_FILE("2", "'/side file '"));
    shell_expect("irvalidate a.onnx", 1, "X006: location '/side file ' is absolute");
    shell_expect("irvalidate a.onnx --write-baseline b", 0, "1 finding recorded");
    shell_expect("irvalidate a.onnx --baseline b", 0, "a.onnx: baselined");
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
        {"{\"version\": NaN}", "JSON has no NaN or infinity"},
        {"<<<<<<< HEAD", "line 1, column 1"},
        {BASELINE(ENTRY("a", "p") ", {\"path\": \"a\"}"),
         "findings[1].rule: expected a string, found nothing"},
        {BASELINE("{\"node\": 1}"), "findings[0]: unknown key \"node\""},
        {BASELINE(ENTRY_WITH("a", "p", "\"xxh128\": \"00\", ")),
         "findings[0].xxh128: expected 32 hexadecimal digits"},
        {BASELINE(ENTRY("a", "p\\tq")), "findings[0].tensor_name: "},
        {BASELINE("{\"path\": \"a\", \"rule\": \"F001\", \"severity\": \"error\", \"count\": 0}"),
         "findings[0].count: "}};
    for (size_t i = 0; i < IRP_COUNT(mistakes); i++) {
        scratch_write_text("b", mistakes[i][0]);
        shell_expect("irvalidate --baseline b a.onnx", 2, mistakes[i][1]);
    }
    shell_expect("irvalidate --baseline absent a.onnx", 2,
                 "absent: cannot open: there is no such baseline; --write-baseline");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(baseline_is_sorted_a_line_an_entry),
        SCRATCH_TEST(a_baselined_file_passes_but_is_not_valid),
        SCRATCH_TEST(the_entries_of_a_file_that_was_examined_survive_a_change),
        SCRATCH_TEST(a_file_that_was_not_examined_in_full_is_known_only_while_it_stays_the_same),
        SCRATCH_TEST(an_entry_without_a_hash_never_passes_in_silence),
        SCRATCH_TEST(a_known_error_does_not_excuse_a_policy_that_it_keeps_from_being_applied),
        SCRATCH_TEST(entries_survive_another_folder),
        SCRATCH_TEST(another_finding_or_instance_or_file_is_new),
        SCRATCH_TEST(a_known_warning_passes_strict_but_excuses_no_error),
        SCRATCH_TEST(findings_are_gone_when_mended_or_deleted_but_not_when_unjudged),
        SCRATCH_TEST(a_file_that_cannot_be_read_is_never_baselined),
        SCRATCH_TEST(a_fault_of_a_side_file_is_never_baselined),
        SCRATCH_TEST(a_faulty_location_is_the_models_own_fault_whatever_words_it_has),
        SCRATCH_TEST(nothing_but_a_baseline_is_replaced_and_only_whole),
        SCRATCH_TEST(the_config_may_name_the_baseline),
        SCRATCH_TEST(a_mistake_in_the_baseline_is_named_with_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
