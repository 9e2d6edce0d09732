/* Open sizes at the gate: findings, reports, ranges and memory (docs/sizes.md). */
#include <stdlib.h>

#include "tests/support/recipe.h"
#include "tests/support/shell.h"

#define SAMPLES "cp " SOURCE_DIR "/corpus/invalid/"
#define PAIR(a, b) "input a f32[" a "]; input b f32[" b "];"
#define RESHAPE_TO_TEN "constant s i64[1] data=i64:10; result y f32[10]; Reshape a s > y;"

static void write_model(const char *path, const char *recipe) {
    fixture file = recipe_write(recipe);
    scratch_write(path, file.bytes, file.size);
    free(file.bytes);
}

static void copy_samples(void) {
    shell_run(SAMPLES "O020-* clash.irp;" SAMPLES "O021-traced-* traced.irp;" SAMPLES
                      "O021-batch-* one.irp;" SAMPLES "O022-* region.irp;" SAMPLES "P010-* fifth.irp;" SAMPLES
                      "P011-* undecided.irp",
              0);
}

static void expect_absent(const char *words) {
    if (strstr(shell_output, words)) fail_msg("found '%s' in:\n%s", words, shell_output);
}

TEST(a_model_that_no_size_suits_is_invalid_but_still_opens) {
    copy_samples();
    shell_expect("irvalidate clash.irp", 1, "node 1 (Reshape): error O020: no size works");
    expect_words(shell_output, "node 0 (Reshape) needs n = 3");
    shell_expect("irvalidate --ignore O020 clash.irp", 2, "cannot ignore");
    shell_run("irpack convert clash.irp clash.onnx && irpack convert traced.irp traced.json", 0);
    shell_expect("irvalidate clash.onnx", 1, "error O020");
    shell_expect("irvalidate traced.json", 1, "error O021");
    shell_expect("irpack info clash.irp", 0, "error O020");
}

TEST(a_traced_size_is_an_error_unless_it_is_bound_or_is_one) {
    copy_samples();
    shell_expect("irvalidate traced.irp", 1, "error O021: n is declared open, but this node fixes it at 5");
    shell_run("irvalidate --ignore O021 traced.irp", 1);
    shell_run("irvalidate --strict --dim n=5 traced.irp && irvalidate --strict --shape x=5x2 traced.irp", 0);
    shell_expect("irvalidate --format sarif traced.irp", 1, "\"ruleId\": \"O021\"");
    shell_expect("irvalidate one.irp", 0, "warning O021");
    shell_expect("irvalidate --strict one.irp", 1, "error O021");
    shell_expect("irvalidate --strict --ignore O021 one.irp", 0, "1 finding ignored");
}

TEST(a_traced_size_is_a_warning_in_a_model_from_tflite) {
    write_model("t.irp", "input a f32[n,2];" RESHAPE_TO_TEN "end y; metadata tflite.tensors x;");
    shell_expect("irvalidate t.irp", 0, "warning O021");
    write_model("t.irp", "input a f32[n,2];" RESHAPE_TO_TEN "end y; metadata tflite x;");
    shell_expect("irvalidate t.irp", 1, "error O021");
}

TEST(a_size_that_follows_from_a_binding_is_not_blamed_on_tracing) {
    write_model("sum.irp", PAIR("n", "m") "result y f32[?]; Add a b > y; end y;");
    shell_expect("irvalidate --strict --dim n=8 sum.irp", 0, "given m = 8 or m = 1");
    shell_run("irvalidate --strict --shape a=8 sum.irp", 0);
    write_model("both.irp", PAIR("n,2", "m") RESHAPE_TO_TEN "end y b;");
    shell_expect("irvalidate --dim m=8 both.irp", 1, "error O021: n is");
}

TEST(a_baseline_holds_a_traced_size_whatever_else_changes) {
    write_model("t.irp", "input a f32[n,2];" RESHAPE_TO_TEN "end y;");
    shell_run("irvalidate --write-baseline b t.irp", 0);
    write_model("t.irp", "input a f32[n,2];" RESHAPE_TO_TEN "end y; metadata retrained yes;");
    shell_expect("irvalidate --baseline b t.irp", 0, "t.irp: baselined, 1 known finding");
    shell_expect("irvalidate --baseline b --dim n=1..8 t.irp", 1, "error P010");
}

TEST(a_known_error_does_not_excuse_a_range) {
    write_model("bad.irp", PAIR("n,2", "n,3") "result y f32[*]; Add a b > y; end y;");
    shell_run("irvalidate --write-baseline b bad.irp && irvalidate --baseline b bad.irp", 0);
    shell_expect("irvalidate --baseline b --dim n=1..8 bad.irp", 2, "error P009");
}

TEST(undecided_nodes_are_said_to_be_and_are_tried) {
    copy_samples();
    shell_expect("irvalidate region.irp", 0, "warning O022");
    shell_run("irvalidate --strict region.irp", 1);
    shell_run("irvalidate --strict --ignore O022 region.irp", 0);
    shell_expect("irvalidate --strict undecided.irp", 0, "0 of 1 deferred node proved, 1 undecided\n");
    shell_expect("irvalidate --dim n=1..8 undecided.irp", 2, "error P011");
    shell_run("irvalidate --dim n=1..8 --ignore P011 undecided.irp", 0);
}

TEST(a_failing_branch_is_warned_of_once) {
    /* clang-format off */
    scratch_write_onnx("if.onnx", ONNX_MODEL(
        ONNX_INPUT("x", "n 2") ONNX_INPUT("z", "m") ONNX_VALUE("input", "c", "9", "")
        ONNX_INITIALIZER("six", "7", "1", "int64_data: [6]") ONNX_INITIALIZER("ten", "7", "1", "int64_data: [10]")
        ONNX_NODE_WITH("If", "c", "y",
            ONNX_GRAPH("then_branch", ONNX_NODE("Reshape", "x six", "u") ONNX_NODE("Reshape", "x ten", "v")
                ONNX_NODE_WITH("Concat", "u v", "t", ONNX_INT("axis", "0")) ONNX_OUTPUT("t", "16"))
            ONNX_GRAPH("else_branch", ONNX_NODE("Relu", "z", "e") ONNX_OUTPUT("e", "m")))
        ONNX_OUTPUT("y", "?")));
    /* clang-format on */
    static const char *const commands[] = {"irvalidate if.onnx", "irvalidate --dim n=3 if.onnx",
                                           "irvalidate --dim m=3 if.onnx"};
    for (size_t i = 0; i < IRP_COUNT(commands); i++) {
        shell_expect(commands[i], 0, "warning O019: then_branch cannot run");
        expect_words(shell_output, "valid, 1 warning;");
    }
}

TEST(reports_give_the_conditions_and_keep_the_states) {
    copy_samples();
    shell_expect("irvalidate fifth.irp", 0,
                 "note: for all sizes: 1 of 1 deferred node proved, given n >= 5\n");
    expect_absent("note: output");
    shell_expect("irvalidate --format json fifth.irp", 0,
                 "\"nodes\": {\"proved\": 0, \"deferred\": 1, \"unchecked\": 0}, "
                 "\"for_all_sizes\": {\"proved\": 1, \"undecided\": 0, \"conditions\": [\"n >= 5\"]}");
    shell_expect("irvalidate --format json --dim n=5 fifth.irp", 0,
                 "\"for_all_sizes\": {\"proved\": 0, \"undecided\": 0, \"conditions\": []}");
    shell_expect("irvalidate --dim n=5..5 fifth.irp", 0, "(1 proved, 0 deferred");
    expect_absent("note:");
    shell_expect("irpack info fifth.irp", 0, "for all sizes: 1 of 1 deferred node proved\n  given n >= 5\n");
    shell_expect("irvalidate --require-proved --dim n=5..9 fifth.irp", 1, "error P001");
}

TEST(outputs_are_shown_as_expressions_and_many_are_counted) {
    write_model("m.irp", "input a f32[n]; result y f32[?]; Concat a a > y axis=int:0; end y a a a a;");
    shell_expect("irvalidate m.irp", 0,
                 "note: output 'y' is f32[2 * n]; 'a' is f32[n]; 'a' is f32[n]; and 2 more,");
    shell_expect("irpack info m.irp", 0, "output y: f32[2 * n]\n");
}

TEST(a_range_demands_each_size_in_it) {
    copy_samples();
    shell_run("irvalidate --strict --dim n=5..2000000000 fifth.irp", 0);
    shell_expect("irvalidate --dim n=4..9 fifth.irp", 1, "error P010: it fails at n = 4");
    shell_expect("irpack info --dim n=4..9 fifth.irp", 0, "error P010: it fails at n = 4");
    shell_expect("irvalidate --dim n=5..6 traced.irp", 1, "error P010: it fails at n = 6");
}

TEST(a_range_that_is_malformed_or_contradicted_is_refused) {
    static const char *const ranges[] = {"512..1",  "1..",   "..5",     "1-512",
                                         "1...512", "-1..5", "1..2..3", "1..99999999999999999999"};
    copy_samples();
    for (size_t i = 0; i < IRP_COUNT(ranges); i++) {
        char text[96];
        (void)snprintf(text, sizeof text, "irvalidate --dim n=%s fifth.irp", ranges[i]);
        shell_expect(text, 2, "a range with the least size first");
        (void)snprintf(text, sizeof text, "{'dim': {'n': '%s'}}", ranges[i]);
        shell_write_config(text);
        shell_expect("irvalidate fifth.irp", 2, "a range with the least size first");
    }
    shell_run("rm .irvalidate.json; irvalidate --dim n=5..9 --dim n=5..9 fifth.irp", 0);
    shell_expect("irvalidate --dim n=5..9 --dim n=5..8 fifth.irp", 2, "bound to two ranges");
    shell_expect("irvalidate --dim n=5..9 --dim n=6 fifth.irp", 2, "bound to both 6 and the range 5..9");
    shell_expect("irvalidate --shape x=6 --dim n=5..9 fifth.irp", 2, "bound to both 6 and the range 5..9");
}

TEST(commands_that_need_one_size_refuse_a_range) {
    static const char *const commands[] = {"convert fifth.irp b.irp", "run fifth.irp -o out",
                                           "codegen fifth.irp -o out", "compare fifth.irp fifth.irp",
                                           "info --dot fifth.irp"};
    copy_samples();
    for (size_t i = 0; i < IRP_COUNT(commands); i++) {
        char script[96];
        (void)snprintf(script, sizeof script, "irpack %s --dim n=5..9", commands[i]);
        shell_expect(script, 2, "give one size, not 'n=5..9'");
    }
    shell_run("irpack convert fifth.irp b.irp --dim n=5..5 && irvalidate --require-proved b.irp", 0);
}

TEST(ranges_and_sizes_replace_each_other_and_must_be_used) {
    copy_samples();
    shell_expect("irvalidate --dim k=1..8 fifth.irp", 2, "the model has no dimension named 'k'; it has 'n'");
    shell_expect("irvalidate --dim k=1..8 fifth.irp one.irp", 2, "has a dimension named 'k'");
    shell_write_config("{'dim': {'n': '1..8'}}");
    shell_expect("irvalidate fifth.irp", 1, "error P010");
    shell_run("irvalidate --dim n=6 fifth.irp && irvalidate --dim n=5..8 fifth.irp", 0);
    shell_write_config("{'dim': {'n': 6}}");
    shell_expect("irvalidate --dim n=1..8 fifth.irp", 1, "error P010");
    shell_write_config("{'dim': {'k': '1..8'}}");
    shell_expect("irvalidate fifth.irp", 2, "has a dimension named 'k'");
}

TEST(the_memory_limit_holds_for_a_whole_range_to_its_last_byte) {
    write_model("m.irp", "input a f32[n]; result y f32[?]; Concat a a > y axis=int:0; end y;");
    shell_expect("irpack info --dim n=1..10 m.irp", 0, "for --max-memory: at most 120 bytes");
    shell_run("irvalidate --max-memory 120 --dim n=1..10 m.irp", 0);
    shell_expect("irvalidate --max-memory 119 --dim n=1..10 m.irp", 1, "at most 120 of activations");
    shell_expect("irvalidate --max-memory 100G m.irp", 2, "error P006");
    shell_expect("irpack info m.irp", 0, "for --max-memory: at least 0 bytes");
}

TEST(a_dimension_that_follows_from_others_needs_no_binding) {
    write_model("m.irp", PAIR("n", "m") "input c f32[n+m]; end a b c;");
    shell_run("irvalidate --max-memory 56 --dim n=3 --dim m=4 m.irp", 0);
    shell_run("irvalidate --max-memory 56 --shape a=3 --dim m=1..4 m.irp", 0);
    shell_run("irvalidate --max-memory 55 --shape a=3 --shape b=4 m.irp", 1);
    shell_expect("irvalidate --max-memory 1G --dim n=3 m.irp", 2, "error P006");
}

TEST(only_a_condition_that_is_needed_bounds_an_open_dimension) {
    write_model("pair.irp", PAIR("n,1", "m,1") "result y f32[?,2]; Concat a b > y axis=int:1; end y;");
    shell_expect("irpack info --dim n=1..8 pair.irp", 0, "for --max-memory: at most 128 bytes");
    write_model("sum.irp", PAIR("n", "m") "result y f32[?]; Add a b > y; end y;");
    shell_expect("irvalidate --max-memory 1G --dim n=1..8 sum.irp", 2,
                 "error P006"); /* at n = 1, m is free */
}

TEST(an_if_counts_at_its_larger_branch) {
    /* clang-format off */
    scratch_write_onnx("if.onnx", ONNX_MODEL(
        ONNX_INPUT("x", "100") ONNX_VALUE("input", "c", "9", "")
        ONNX_NODE_WITH("If", "c", "y",
            ONNX_GRAPH("then_branch", ONNX_NODE("Relu", "x", "t") ONNX_OUTPUT("t", "100"))
            ONNX_GRAPH("else_branch", ONNX_NODE_WITH("Concat", "x x", "e", ONNX_INT("axis", "0")) ONNX_OUTPUT("e", "200")))
        ONNX_OUTPUT("y", "?")));
    /* clang-format on */
    shell_run("irvalidate --max-memory 2001 if.onnx", 0);
    shell_expect("irvalidate --max-memory 2000 if.onnx", 1, "at most 2001 of activations");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_model_that_no_size_suits_is_invalid_but_still_opens),
        SCRATCH_TEST(a_traced_size_is_an_error_unless_it_is_bound_or_is_one),
        SCRATCH_TEST(a_traced_size_is_a_warning_in_a_model_from_tflite),
        SCRATCH_TEST(a_size_that_follows_from_a_binding_is_not_blamed_on_tracing),
        SCRATCH_TEST(a_baseline_holds_a_traced_size_whatever_else_changes),
        SCRATCH_TEST(a_known_error_does_not_excuse_a_range),
        SCRATCH_TEST(undecided_nodes_are_said_to_be_and_are_tried),
        SCRATCH_TEST(a_failing_branch_is_warned_of_once),
        SCRATCH_TEST(reports_give_the_conditions_and_keep_the_states),
        SCRATCH_TEST(outputs_are_shown_as_expressions_and_many_are_counted),
        SCRATCH_TEST(a_range_demands_each_size_in_it),
        SCRATCH_TEST(a_range_that_is_malformed_or_contradicted_is_refused),
        SCRATCH_TEST(commands_that_need_one_size_refuse_a_range),
        SCRATCH_TEST(ranges_and_sizes_replace_each_other_and_must_be_used),
        SCRATCH_TEST(the_memory_limit_holds_for_a_whole_range_to_its_last_byte),
        SCRATCH_TEST(a_dimension_that_follows_from_others_needs_no_binding),
        SCRATCH_TEST(only_a_condition_that_is_needed_bounds_an_open_dimension),
        SCRATCH_TEST(an_if_counts_at_its_larger_branch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
