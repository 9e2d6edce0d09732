/* irp_compare: what pairs, what agrees, and what is refused. */
#include <math.h>
#include <stdlib.h>

#include "format/span.h"
#include "tests/support/json_model.h"
#include "tests/support/unit.h"

#define MODEL(inputs, outputs, tensors, nodes) \
    JSON_GRAPH("'inputs':[" inputs "],'outputs':[" outputs "],'tensors':[" tensors "],'nodes':[" nodes "]")
#define TENSOR(name, type, shape, more) "{'name':'" name "','type':'" type "','shape':[" shape "]" more "}"
#define NODE(op, inputs, output) "{'op':'" op "','inputs':[" inputs "],'outputs':['" output "']}"
#define TURN(input, output, perm) \
    "{'op':'Transpose','inputs':['" input "'],'outputs':['" output "'],'attributes':{'perm':[" perm "]}}"
#define TAG(layout) ",'layout':'" layout "'"
#define SCALE(scale) ",'quantization':{'scheme':'per_tensor','scales':[" scale "],'zero_points':[3]}"
#define VALUES(type, shape, data) MODEL("", "'y'", TENSOR("y", type, shape, ",'data':[" data "]"), "")
#define ECHO(type, shape, more) MODEL("'x'", "'x'", TENSOR("x", type, shape, more), "")
#define X4 TENSOR("x", "f32", "4", "")

static json_model models[2];
static irp_trial trial;
static irp_comparison result;
static const irp_allocator *allocator;

static int reset(void **state __attribute__((unused))) {
    for (int s = 0; s < 2; s++) {
        if (models[s].builder) json_model_free(&models[s]);
        models[s] = (json_model){0};
    }
    trial = (irp_trial)IRP_TRIAL_INIT;
    allocator = irp_heap();
    return 0;
}

static irp_status compare(const char *a, const char *b) {
    irp_options options[2];
    irp_subject subject[2];
    for (int s = 0; s < 2; s++) {
        if (models[s].builder) json_model_free(&models[s]);
        if (json_model_load(&models[s], s ? b : a, IRP_ALLOW_ALL) != IRP_OK)
            fail_msg("%s", models[s].seen.text);
        options[s] = findings_collect(&models[s].seen, 0);
        subject[s] = (irp_subject){&models[s].model, &options[s]};
    }
    return irp_compare(subject, &trial, allocator, &result);
}

static bool agree(const char *a, const char *b) {
    if (compare(a, b) != IRP_OK) fail_msg("%s%s", models[0].seen.text, models[1].seen.text);
    return result.different_outputs == 0 && result.different_inner == 0;
}

static void expect_refusal(const char *a, const char *b, int side, const char *words) {
    assert_int_not_equal(compare(a, b), IRP_OK);
    if (!strstr(models[side].seen.text, words)) fail_msg("no '%s' in: %s", words, models[side].seen.text);
    assert_int_equal(models[!side].seen.errors, 0);
    assert_int_equal(result.outputs, 0);
}

#define BRANCHES(first, second) MODEL("'x'", "'y'", X4, first "," second "," NODE("Add", "'p','q'", "y"))
#define LEFT BRANCHES(NODE("Abs", "'x'", "p"), NODE("Exp", "'x'", "q"))

TEST(the_first_difference_is_in_the_first_models_order) {
    assert_true(agree(LEFT, BRANCHES(NODE("Exp", "'x'", "q"), NODE("Abs", "'x'", "p"))));
    assert_true(result.outputs == 1 && result.inner == 2);
    assert_false(agree(LEFT, BRANCHES(NODE("Neg", "'x'", "q"), NODE("Cos", "'x'", "p"))));
    assert_true(result.different_inner == 2 && result.different_outputs == 1);
    assert_true(irp_span_is(result.first.place.tensor_name, "p") &&
                irp_span_is(result.first.place.op_name, "Abs"));
    assert_false(agree(LEFT, BRANCHES(NODE("Abs", "'x'", "q"), NODE("Exp", "'x'", "p"))));
    assert_int_equal(result.different_outputs, 0);
}

TEST(a_difference_gives_its_element_values_and_largest_error) {
    assert_false(agree(VALUES("f32", "2,2", "1,2,3,4"), VALUES("f32", "2,2", "1,2,3.5,6")));
    assert_true(result.first.count == 2 && result.first.element[0] == 1 && result.first.element[1] == 0);
    assert_string_equal(result.first.value[0], "3");
    assert_string_equal(result.first.value[1], "3.5");
    assert_true(result.first.largest_error == 2);
    assert_false(agree(VALUES("f32", "2", "1,2"), VALUES("f32", "1,2", "1,2")));
    assert_true(result.first.count == 0 && result.first.type[1].rank == 2);
}

TEST(reals_have_a_tolerance_and_the_rest_are_exact) {
    trial.rtol = 0.25;
    trial.atol = 1;
    assert_true(agree(VALUES("f32", "", "-8"), VALUES("f64", "", "-11")));
    assert_false(agree(VALUES("f32", "", "-8"), VALUES("f64", "", "-11.001")));
    assert_true(agree(VALUES("f32", "2", "'nan','inf'"), VALUES("f16", "2", "'nan','inf'")));
    assert_false(agree(VALUES("f32", "", "'nan'"), VALUES("f32", "", "0")));
    assert_false(agree(VALUES("f32", "", "'inf'"), VALUES("f32", "", "1")));
    assert_true(isinf(result.first.largest_error));
    assert_true(agree(VALUES("i32", "", "-5"), VALUES("i64", "", "-5")));
    assert_false(agree(VALUES("i64", "", "9007199254740992"), VALUES("i64", "", "9007199254740993")));
    assert_true(result.first.largest_error == 1);
    assert_true(agree(VALUES("string", "2", "'a','b'"), VALUES("string", "2", "'a','b'")));
    assert_false(agree(VALUES("string", "2", "'a','b'"), VALUES("string", "2", "'a','c'")));
    assert_false(agree(VALUES("string", "", "''"), VALUES("i64", "", "0")));
}

#define PAIR(p, q, inputs, outputs) \
    MODEL(inputs, outputs, TENSOR(p, "f32", "4", "") "," TENSOR(q, "f32", "4", ""), "")
#define AB PAIR("a", "b", "'a','b'", "'a','b'")
#define WITH_DEFAULT(data) MODEL("'x'", "'x'", TENSOR("x", "u8", "", ",'data':[" data "]"), "")

TEST(ports_pair_by_name_and_then_by_position) {
    assert_true(agree(AB, PAIR("a", "b", "'b','a'", "'b','a'")));
    assert_true(agree(AB, PAIR("c", "d", "'c','d'", "'c','d'")));
    assert_false(agree(AB, PAIR("c", "d", "'c','d'", "'d','c'")));
    expect_refusal(AB, PAIR("a", "b", "'a','b'", "'a'"), 0, "output 1 has no twin");
    expect_refusal(VALUES("f32", "", "1"), ECHO("f32", "", ""), 1, "input 0 has no twin");
    expect_refusal(ECHO("f32", "2", ""), ECHO("f32", "3", ""), 1, "is f32[3], but f32[2] in the other");
    expect_refusal(ECHO("f32", "0", ""), ECHO("f32", "0", ""), 1, "no element to compare");
}

TEST(defaults_stand_unless_an_input_is_given) {
    assert_true(agree(WITH_DEFAULT("1"), VALUES("u8", "", "1")));
    assert_false(agree(WITH_DEFAULT("1"), WITH_DEFAULT("2")));
    trial.inputs = &(irp_array){{IRP_U8}, irp_str("7")};
    trial.input_count = 1;
    assert_true(agree(WITH_DEFAULT("1"), WITH_DEFAULT("2")));
    expect_refusal(WITH_DEFAULT("1"), VALUES("u8", "", "1"), 0, "input 0 has no twin");
    expect_refusal(ECHO("i8", "", ""), ECHO("i8", "", ""), 0, "R002");
    expect_refusal(ECHO("u8", "", ""), ECHO("i4", "", ""), 1, "cannot hold");
}

TEST(an_open_dimension_comes_from_the_twin_or_is_asked_for) {
    assert_true(agree(ECHO("f32", "'n'", ""), ECHO("f32", "3", "")));
    expect_refusal(ECHO("f32", "'n'", ""), ECHO("f32", "'n'", ""), 0, "--dim n=1");
    expect_refusal(ECHO("f32", "null,7", ""), ECHO("f32", "null,7", ""), 0, "--shape x=1x7");
}

#define AGAINST_ZERO(type, more) \
    ECHO(type, "999", more), \
        MODEL("'x'", "'y'", \
              TENSOR("x", type, "999", more) "," TENSOR("y", type, "999", ",'role':'variable'" more), "")

TEST(seeded_inputs_cover_their_range_and_follow_the_seed) {
    assert_false(agree(AGAINST_ZERO("f32", "")));
    double largest = result.first.largest_error;
    assert_true(largest > 0.99 && largest <= 1);
    assert_false(agree(AGAINST_ZERO("f32", "")));
    assert_true(result.first.largest_error == largest);
    trial.seed = 1;
    assert_false(agree(AGAINST_ZERO("f32", "")));
    assert_true(result.first.largest_error != largest);
    assert_false(agree(AGAINST_ZERO("i64", "")));
    assert_true(result.first.largest_error == 1);
    assert_false(agree(AGAINST_ZERO("i16", SCALE("1"))));
    assert_true(result.first.largest_error > 32000);
    assert_false(agree(AGAINST_ZERO("bool", "")));
    assert_in_range(result.first.count, 400, 600);
    assert_false(agree(AGAINST_ZERO("string", "")));
    assert_int_equal(result.first.count, 999);
}

TEST(twins_of_other_types_get_the_same_values) {
    trial.rtol = trial.atol = 0;
    assert_true(agree(ECHO("f32", "99", ""), ECHO("i8", "99", SCALE("0.25"))));
    assert_true(agree(ECHO("u8", "99", SCALE("0.1")), ECHO("u8", "99", SCALE("0.1"))));
    assert_true(agree(ECHO("i8", "99", SCALE("0.5")), ECHO("i16", "99", SCALE("0.25"))));
    assert_true(agree(ECHO("f32", "99", ""), ECHO("f16", "99", "")));
    assert_true(agree(ECHO("i64", "99", ""), ECHO("i32", "99", "")));
}

#define CUBE TENSOR("x", "f32", "2,2,2,2", "")
#define VIA(tag, there, back) \
    MODEL("'x'", "'y'", CUBE "," TENSOR("t", "f32", "2,2,2,2", tag), \
          TURN("x", "t", there) "," TURN("t", "y", back))
#define STRAIGHT(tag) VIA(tag, "0,1,2,3", "0,1,2,3")
#define TURNED(tag) VIA(tag, "0,2,3,1", "0,3,1,2")

TEST(layout_tags_are_undone) {
    assert_true(agree(STRAIGHT(TAG("nchw")), TURNED(TAG("nhwc"))));
    assert_true(agree(TURNED(TAG("khwc")), VIA(TAG("hwck"), "2,3,1,0", "3,2,0,1")));
    assert_true(agree(STRAIGHT(""), TURNED(TAG("nhwc"))));
    assert_true(agree(TURNED(TAG("nhwc")), STRAIGHT("")));
    assert_true(agree(TURNED(""), TURNED(TAG("nhwc"))));
    assert_false(agree(STRAIGHT(""), TURNED("")));
    assert_false(agree(STRAIGHT(TAG("nchw")), STRAIGHT(TAG("nhwc"))));
    assert_true(agree(ECHO("f32", "1,3,4,5", TAG("nchw")), ECHO("f32", "1,4,5,3", TAG("nhwc"))));
    assert_true(agree(ECHO("f32", "1,3,4,5", ""), ECHO("f32", "1,4,5,3", TAG("nhwc"))));
}

#define FIVE_CHANNELS(layout) ECHO("u8", "1,5,1,2", TAG(layout))

TEST(a_blocked_input_stands_for_its_channels_alone) {
    assert_true(agree(FIVE_CHANNELS("nc4hw4"), ECHO("u8", "1,1,2,5", TAG("nhwc"))));
    assert_true(agree(FIVE_CHANNELS("nchw"), FIVE_CHANNELS("nc4hw4")));
    trial.inputs = &(irp_array){{IRP_U8, IRP_PLAIN, 4, 0, {1, 5, 1, 2}}, irp_str("0123456789")};
    trial.input_count = 1;
    assert_true(agree(FIVE_CHANNELS("nc4hw4"), ECHO("f32", "1,1,2,5", TAG("nhwc"))));
}

static void *fail_once(void *context, void *block, size_t old_size, size_t new_size) {
    if (new_size > 0 && --*(int *)context == 0) return NULL;
    return irp_heap()->resize(irp_heap()->context, block, old_size, new_size);
}

TEST(budgets_hold_and_each_allocation_may_fail) {
    int failing = 0, left;
    allocator = &(irp_allocator){fail_once, &left};
    irp_status status;
    do {
        left = ++failing;
        status = compare(STRAIGHT(""), TURNED(TAG("nhwc")));
        assert_int_equal(status, left > 0 ? IRP_OK : IRP_NO_MEMORY);
    } while (status != IRP_OK);
    assert_true(failing > 20);
    allocator = irp_heap();
    trial.max_memory = 100000;
    expect_refusal(ECHO("f32", "20000", ""), ECHO("f32", "20000", ""), 0, "budget of 100000 bytes");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, reset, reset)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(the_first_difference_is_in_the_first_models_order),
        CASE(a_difference_gives_its_element_values_and_largest_error),
        CASE(reals_have_a_tolerance_and_the_rest_are_exact),
        CASE(ports_pair_by_name_and_then_by_position),
        CASE(defaults_stand_unless_an_input_is_given),
        CASE(an_open_dimension_comes_from_the_twin_or_is_asked_for),
        CASE(seeded_inputs_cover_their_range_and_follow_the_seed),
        CASE(twins_of_other_types_get_the_same_values),
        CASE(layout_tags_are_undone),
        CASE(a_blocked_input_stands_for_its_channels_alone),
        CASE(budgets_hold_and_each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
