/* irp_run apart from its kernels: inputs, state, budgets and failures. */
#include <stdlib.h>

#include "format/span.h"
#include "tests/support/op_case.h"
#include "tests/support/unit.h"

#define ADDS "'nodes':[{'op':'Add','inputs':['a','b'],'outputs':['y']}],'outputs':['y']"
#define SUM \
    JSON_GRAPH("'inputs':['a','b'],'tensors':[{'name':'a','type':'i8','shape':['n',1]}," \
               "{'name':'b','type':'i8','shape':['n',1],'role':'input'}]," ADDS)
#define A_AND(b) \
    JSON_GRAPH("'inputs':['a'],'tensors':[{'name':'a','type':'i8','shape':[]},{'name':'b'," b "}]," ADDS)

/* A Loop of three iterations around an If and a Scan, with strings and constants: all that allocates. */
static const char busy[] =
    "{'irpack':1,'graphs':["
    "{'outputs':[0],'tensors':[{'type':'string','shape':[2],'data':['one','two']}]},"
    "{'inputs':[0,1],'outputs':['s','s'],'tensors':[{'type':'i64','shape':[]},{'type':'i64','shape':[]}],"
    " 'nodes':[{'op':'Add','inputs':[0,1],'outputs':['s']}]},"
    "{'inputs':[0,1,2],'outputs':[1,'total','words','sums'],'tensors':[{'type':'i64','shape':[]},"
    " {'type':'bool','shape':[]},{'type':'i64','shape':[]},{'type':'i64','shape':[2],'data':[1,2]}],"
    " 'nodes':[{'op':'If','inputs':[1],'outputs':['words'],'attributes':{'then_branch':0,'else_branch':0}},"
    " {'op':'Scan','inputs':[2,3],'outputs':['total','sums'],'attributes':{'body':1,'num_scan_inputs':1}}]},"
    "{'outputs':['t','w','s'],'tensors':[{'type':'i64','shape':[],'data':[3]}],"
    " 'nodes':[{'op':'Loop','inputs':[0,null,0],'outputs':['t','w','s'],'attributes':{'body':2}}]}]}";

static void load(json_model *m, const char *text) {
    if (json_model_load(m, text, IRP_ALLOW_ALL) != IRP_OK) fail_msg("%s", m->seen.text);
}

/* Gives the ids of the findings. *first, if wanted, is the first byte of output 0. */
static const char *run(json_model *m, irp_request request, const irp_allocator *allocator, uint8_t *first) {
    irp_options options = findings_collect(&m->seen, 0);
    irp_outputs *outputs;
    irp_array array;
    request.size = sizeof request;
    irp_status status = irp_run(&m->model, &request, allocator, &options, &outputs);
    assert_int_equal(status == IRP_OK, outputs != NULL);
    assert_int_equal(status == IRP_OK, m->seen.errors == 0);
    if (first) *first = outputs && irp_get_output(outputs, 0, &array) ? irp_span_u8(array.bytes, 0) : 0;
    irp_outputs_free(outputs);
    return m->seen.rules;
}

static const char *run_on(json_model *m, irp_array input) {
    return run(m, (irp_request){.inputs = &input, .input_count = 1}, irp_heap(), NULL);
}

TEST(inputs_must_fit_their_declarations) {
    expect_json_run(SUM, "i8[2,1]~1,127 i8[2,1]~2,1", "i8[2,1]=3,-128");
    expect_json_run(SUM, "i8[0,1]~ i8[0,1]~", "i8[0,1]=");
    expect_json_run(SUM, "i8[1,1]~1", "R002");
    expect_json_run(SUM, "i8[1,1]~1 i8[1,1]~1 i8[1,1]~1", "R002");
    expect_json_run(SUM, "i8[1,1]~1 u8[1,1]~1", "R002");
    expect_json_run(SUM, "i8[1,1]~1 i8[1]~1", "R002");
    expect_json_run(SUM, "i8[1,1]~1 i8[1,2]~1,2", "R002");
    expect_json_run(SUM, "i8[1,1]~1 i8[2,1]~1,2", "R002");
    expect_json_run(SUM, "i8[0,1]~ i8[1,1]~1", "R002");
}

TEST(a_callers_array_is_not_trusted) {
    json_model m;
    load(&m, JSON_GRAPH("'inputs':['a'],'outputs':['a'],'tensors':[{'name':'a','type':'?'}]"));
    assert_string_equal(run_on(&m, (irp_array){{IRP_I16}, irp_str("12")}), "");
    assert_string_equal(run_on(&m, (irp_array){{IRP_I16}, irp_str("1")}), "R002");
    assert_string_equal(run_on(&m, (irp_array){{IRP_I16}, irp_str("123")}), "R002");
    assert_string_equal(run_on(&m, (irp_array){{IRP_UNTYPED}}), "R002");
    assert_string_equal(run_on(&m, (irp_array){{IRP_I8, .rank = IRP_UNKNOWN}}), "R002");
    assert_string_equal(run_on(&m, (irp_array){{IRP_I8, .rank = IRP_MAX_RANK}}), "");
    assert_string_equal(run_on(&m, (irp_array){{IRP_I8, .rank = IRP_MAX_RANK + 1}}), "R002");
    assert_string_equal(run_on(&m, (irp_array){{IRP_I8, .rank = 2, .dim = {0, INT64_MAX}}}), "R002");
    assert_string_equal(run_on(&m, (irp_array){{IRP_C64}, irp_str("12345678")}), "R003");
    const uint8_t *text = (const uint8_t *)"\2\0\0\0\0\0\0\0abc";
    assert_string_equal(run_on(&m, (irp_array){{IRP_STRING}, {text, 10}}), "");
    assert_string_equal(run_on(&m, (irp_array){{IRP_STRING}, {text, 7}}), "R002");
    assert_string_equal(run_on(&m, (irp_array){{IRP_STRING}, {text, 9}}), "T008");
    assert_string_equal(run_on(&m, (irp_array){{IRP_STRING}, {text, 11}}), "T008");
    assert_string_equal(run(&m, (irp_request){.entry = 1}, irp_heap(), NULL), "F009");
    json_model_free(&m);
}

TEST(a_default_stands_until_it_is_replaced) {
    json_model m;
    load(&m,
         JSON_GRAPH(
             "'inputs':['a'],'outputs':['a'],'tensors':[{'name':'a','type':'u8','shape':[],'data':[7]}]"));
    uint8_t first;
    run(&m, (irp_request){.inputs = &(irp_array){{IRP_UNTYPED}}, .input_count = 1}, irp_heap(), &first);
    assert_int_equal(first, 7);
    expect_run(&m.model, "u8[]~9", "u8[]=9");
    json_model_free(&m);
}

#define COUNTER(data) \
    JSON_GRAPH( \
        "'inputs':['a'],'outputs':['before','v'],'tensors':[{'name':'a','type':'i8','shape':[]}," \
        "{'name':'v','type':'i8','shape':[],'role':'variable'" data "}],'nodes':[" \
        "{'op':'Add','inputs':['v','v'],'outputs':['before']}," \
        "{'op':'Add','inputs':['v','a'],'outputs':['v']},{'op':'Add','inputs':['v','a'],'outputs':['v']}]")

TEST(a_variable_starts_afresh_in_each_run) {
    expect_json_run(COUNTER(""), "i8[]~3", "i8[]=0 i8[]=6");
    expect_json_run(COUNTER(",'data':[10]"), "i8[]~3", "i8[]=20 i8[]=16");
}

TEST(strings_pass_through_nested_graphs) {
    expect_json_run(busy, "", "i64[]=12 string[3,2]=one,two,one,two,one,two i64[3,2]=4,6,7,9,10,12");
}

#define VENDOR_NODE "'nodes':[{'op':'Custom','inputs':[0],'outputs':['y'],'attributes':{'name':'Own'}}]"

TEST(what_has_no_kernel_or_no_data_is_refused) {
    expect_json_run(A_AND("'type':'i8','shape':[],'data':[1]"), "i8[]~1", "i8[]=2");
    expect_json_run(A_AND("'type':'i8','shape':[],'role':'stripped'"), "i8[]~1", "R003");
    OP_CASES({"Custom", "i8[]~1", "'name':'Own'", "run:R003"},
             {"If",
              "bool[]~1",
              "'then_branch':0,'else_branch':1",
              "run:R003",
              {{"i8[]=1", "'outputs':['y']," VENDOR_NODE}, {"i8[]=2", "'outputs':[0]"}}},
             {"If",
              "bool[]~0",
              "'then_branch':0,'else_branch':1",
              "i8[]=2",
              {{"i8[]=1", "'outputs':['y']," VENDOR_NODE}, {"i8[]=2", "'outputs':[0]"}}});
}

TEST(a_deferred_rule_is_checked_on_the_shapes_that_turn_up) {
    json_model m;
    load(&m, JSON_GRAPH(
                 "'inputs':['a','b'],'tensors':[{'name':'a','type':'i8'},{'name':'b','type':'i8'}]," ADDS));
    expect_run(&m.model, "i8[2]~1,2 i8[1]~3", "i8[2]=4,5");
    expect_run(&m.model, "i8[2]~1,2 i8[3]~1,2,3", "O011");
    json_model_free(&m);
}

typedef struct {
    size_t held, peak;
    unsigned calls, failing_call;
} meter;

static void *metered(void *context, void *block, size_t old_size, size_t new_size) {
    meter *m = context;
    if (new_size && ++m->calls == m->failing_call) return NULL;
    m->held += new_size - old_size;
    if (m->held > m->peak) m->peak = m->held;
    return irp_heap()->resize(irp_heap()->context, block, old_size, new_size);
}

TEST(an_empty_result_does_not_hide_a_bad_operand) {
    const char *quotient =
        JSON_GRAPH("'inputs':['a','b'],'tensors':[{'name':'a','type':'i8','shape':[0]},"
                   "{'name':'b','type':'i8','shape':[1]}],"
                   "'nodes':[{'op':'Div','inputs':['a','b'],'outputs':['y']}],'outputs':['y']");
    expect_json_run(quotient, "i8[0]~ i8[1]~1", "i8[0]=");
    expect_json_run(quotient, "i8[0]~ i8[1]~0", "O018");
}

TEST(each_allocation_may_fail_and_nothing_leaks) {
    json_model m;
    load(&m, busy);
    meter whole = {0};
    assert_string_equal(run(&m, (irp_request){0}, &(irp_allocator){metered, &whole}, NULL), "");
    assert_int_equal(whole.held, 0);
    assert_true(whole.calls > 50);
    for (unsigned call = 1; call <= whole.calls; call++) {
        meter failing = {.failing_call = call};
        assert_string_equal(run(&m, (irp_request){0}, &(irp_allocator){metered, &failing}, NULL), "F008");
        assert_int_equal(failing.held, 0);
    }
    json_model_free(&m);
}

TEST(each_budget_holds_to_its_last_unit) {
    json_model m;
    load(&m, busy);
    meter used = {0};
    irp_allocator allocator = {metered, &used};
    assert_string_equal(run(&m, (irp_request){0}, &allocator, NULL), "");
    size_t peak = used.peak;
    assert_string_equal(run(&m, (irp_request){.max_memory = peak}, &allocator, NULL), "");
    assert_string_equal(run(&m, (irp_request){.max_memory = peak - 1}, &allocator, NULL), "R004");
    for (size_t budget = 1; budget < peak; budget += 8) {
        used.peak = 0;
        assert_string_equal(run(&m, (irp_request){.max_memory = budget}, &allocator, NULL), "R004");
        assert_true(used.peak <= budget && used.held == 0);
    }
    uint64_t steps = 1;
    for (; *run(&m, (irp_request){.max_steps = steps}, &allocator, NULL); steps++) {
        assert_string_equal(m.seen.rules, "R004");
        assert_int_equal(used.held, 0);
    }
    assert_in_range(steps, 1000, 20000);
    json_model_free(&m);
}

TEST(a_small_file_cannot_ask_for_a_huge_value) {
    expect_json_run(
        JSON_GRAPH("'outputs':[0],'tensors':[{'name':'v','type':'i2','shape':[2305843009213693952],"
                   "'role':'variable'}]"),
        "", "R004");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inputs_must_fit_their_declarations),
        cmocka_unit_test(a_callers_array_is_not_trusted),
        cmocka_unit_test(a_default_stands_until_it_is_replaced),
        cmocka_unit_test(a_variable_starts_afresh_in_each_run),
        cmocka_unit_test(strings_pass_through_nested_graphs),
        cmocka_unit_test(what_has_no_kernel_or_no_data_is_refused),
        cmocka_unit_test(a_deferred_rule_is_checked_on_the_shapes_that_turn_up),
        cmocka_unit_test(an_empty_result_does_not_hide_a_bad_operand),
        cmocka_unit_test(each_allocation_may_fail_and_nothing_leaks),
        cmocka_unit_test(each_budget_holds_to_its_last_unit),
        cmocka_unit_test(a_small_file_cannot_ask_for_a_huge_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
