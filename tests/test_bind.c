/* Binding dimensions, and what flows from it. */
#include "tests/support/op_case.h"
#include "tests/support/unit.h"

#include "format/span.h"

#define DIM(name, size) \
    { \
        {(const uint8_t *)(name), sizeof(name) - 1}, IRP_BIND_DIMENSION, { \
            size \
        } \
    }
#define SHAPE(name, rank, ...) \
    { \
        {(const uint8_t *)(name), sizeof(name) - 1}, rank, { \
            __VA_ARGS__ \
        } \
    }
#define BIND(b, text, rules, ...) \
    bind(b, text, rules, (irp_binding[]){__VA_ARGS__}, \
         sizeof((irp_binding[]){__VA_ARGS__}) / sizeof(irp_binding))

typedef struct {
    json_model source, bound;
} binding_test;

static void finish(binding_test *b) {
    json_model_free(&b->bound);
    json_model_free(&b->source);
}

/* A test that expects errors has nothing left to look at, or to free. */
static void bind(binding_test *b, const char *text, const char *rules, const irp_binding *bindings,
                 size_t count) {
    if (json_model_load(&b->source, text, IRP_ALLOW_ALL) != IRP_OK) fail_msg("%s", b->source.seen.text);
    irp_options options = findings_collect(&b->bound.seen, IRP_ALLOW_ALL);
    options.bindings = bindings;
    options.binding_count = count;
    b->bound.builder = irp_builder_new(irp_heap());
    b->bound.status = irp_bind(&b->source.model, b->bound.builder, &options, &b->bound.model);
    if (strcmp(b->bound.seen.rules, rules) != 0)
        fail_msg("expected '%s', got:\n%s", rules, b->bound.seen.text);
    assert_int_equal(b->bound.status == IRP_OK, b->bound.seen.errors == 0);
    if (b->bound.status != IRP_OK) finish(b);
}

static void expect_states(const irp_model *model, uint32_t proved, uint32_t deferred) {
    assert_int_equal(model->node_count[IRP_PROVED], proved);
    assert_int_equal(model->node_count[IRP_DEFERRED], deferred);
}

static void expect_output(const irp_model *model, const char *expected) {
    irp_graph graph;
    irp_tensor tensor;
    char text[128];
    assert_true(irp_get_graph(model, model->graph_count - 1, &graph));
    assert_true(irp_get_tensor(&graph, irp_u32_at(graph.outputs, 0), &tensor));
    assert_string_equal(irp_type_text(model, &tensor.type, text, sizeof text), expected);
}

static const char sum[] =
    JSON_GRAPH("'inputs':['a','b'],'outputs':['y'],'tensors':["
               "{'name':'a','type':'f32','shape':['n',3]},{'name':'b','type':'f32','shape':['m',null]}],"
               "'nodes':[{'op':'Add','inputs':['a','b'],'outputs':['y']}]");

TEST(a_node_is_proved_once_all_its_dimensions_are_bound) {
    binding_test b;
    BIND(&b, sum, "", DIM("n", 2));
    expect_states(&b.bound.model, 0, 1);
    finish(&b);
    BIND(&b, sum, "", DIM("n", 2), SHAPE("b", 2, 2, 1));
    expect_states(&b.bound.model, 1, 0);
    expect_output(&b.bound.model, "f32[2,3]");
    expect_run(&b.bound.model, "f32[2,3]~1,2,3,4,5,6 f32[2,1]~10,20", "f32[2,3]=11,12,13,24,25,26");
    finish(&b);
}

TEST(bound_shapes_can_break_a_rule) {
    binding_test b;
    BIND(&b, sum, "O011", DIM("n", 2), DIM("m", 3));
    BIND(&b, sum, "T004", DIM("n", INT64_MAX));
}

TEST(a_binding_must_fit_the_model) {
    binding_test b;
    BIND(&b, sum, "R001", DIM("batch", 1));
    BIND(&b, sum, "R001", DIM("n", -1));
    BIND(&b, sum, "R001", SHAPE("c", 1, 1));
    BIND(&b, sum, "R001", SHAPE("a", 1, 3));
    BIND(&b, sum, "R001", SHAPE("a", 2, 1, 4));
    BIND(&b, sum, "R001", SHAPE("a", 2, 1, 3), DIM("n", 2));
    BIND(&b, sum, "R001", SHAPE("b", 2, 1, 3), SHAPE("b", 2, 1, 1));
}

/* x.reshape(x.shape[0], -1), as exporters write it. */
static const char flatten[] = JSON_GRAPH(
    "'inputs':['x'],'outputs':['y'],'tensors':["
    "{'name':'x','type':'f32','shape':['n','c',4]},{'name':'zero','type':'i64','shape':[1],'data':[0]},"
    "{'name':'rest','type':'i64','shape':[1],'data':[-1]}],'nodes':["
    "{'op':'Shape','inputs':['x'],'outputs':['s']},{'op':'Gather','inputs':['s','zero'],'outputs':['first']},"
    "{'op':'Concat','inputs':['first','rest'],'outputs':['to'],'attributes':{'axis':0}},"
    "{'op':'Reshape','inputs':['x','to'],'outputs':['y']}]");

TEST(shape_arithmetic_folds_away_or_carries_names) {
    binding_test b;
    BIND(&b, flatten, "", DIM("n", 2), DIM("c", 3));
    expect_states(&b.bound.model, 1, 0);
    expect_output(&b.bound.model, "f32[2,12]");
    finish(&b);
    BIND(&b, flatten, "", DIM("c", 3));
    expect_output(&b.bound.model, "f32[n,12]");
    finish(&b);
}

/* Each branch reshapes x to a size of its own. */
#define BRANCH(name, size) \
    "{'name':'" name \
    "','captures':['x'],'outputs':['y'],'tensors':[{'name':'x','type':'f32','shape':['n']}," \
    "{'name':'to','type':'i64','shape':[2],'data':[1," size \
    "]}],'nodes':[{'op':'Reshape','inputs':['x','to'],'outputs':['y']}]}"
#define CHOICE(inputs, tensor, nodes) \
    "{'irpack':1,'graphs':[" BRANCH("two", "2") "," BRANCH( \
        "three", "3") ",{'inputs':[" inputs "],'outputs':['y'],'tensors':[" \
                      "{'name':'x','type':'f32','shape':['n']}," tensor "],'nodes':[" nodes \
                      "{'op':'If','inputs':['c','x','x'],'outputs':['y'],'attributes':{'then_branch':'two'," \
                      "'else_branch':'three'}}]}]}"

static const char by_shape[] =
    CHOICE("'x'", "{'name':'k','type':'i64','shape':[],'data':[2]}",
           "{'op':'Size','inputs':['x'],'outputs':['s']},{'op':'Equal','inputs':['s','k'],'outputs':['c']},");
static const char by_input[] = CHOICE("'x','c'", "{'name':'c','type':'bool','shape':[]}", "");

TEST(a_branch_that_cannot_be_taken_is_dropped) {
    binding_test b;
    BIND(&b, by_shape, "", DIM("n", 3));
    assert_int_equal(b.bound.model.graph_count, 1);
    expect_states(&b.bound.model, 1, 0);
    expect_run(&b.bound.model, "f32[3]~1,2,3", "f32[1,3]=1,2,3");
    finish(&b);
    BIND(&b, by_shape, "O013", DIM("n", 4));
}

TEST(one_failing_branch_is_a_warning_and_two_are_an_error) {
    binding_test b;
    BIND(&b, by_input, "O019", DIM("n", 2));
    assert_non_null(strstr(b.bound.seen.text, "else_branch cannot run with these shapes: O013"));
    expect_run(&b.bound.model, "f32[2]~1,2 bool[]~1", "f32[1,2]=1,2");
    expect_run(&b.bound.model, "f32[2]~1,2 bool[]~0", "O013");
    finish(&b);
    BIND(&b, by_input, "O013 O013", DIM("n", 4));
}

TEST(shapes_flow_into_the_body_of_a_scan) {
    binding_test b;
    BIND(&b,
         "{'irpack':1,'graphs':[{'name':'step','inputs':['v'],'outputs':['w'],'tensors':[{'name':'v','type':'"
         "f32'}],"
         "'nodes':[{'op':'Relu','inputs':['v'],'outputs':['w']}]},{'inputs':['x'],'outputs':['y'],'tensors':["
         "{'name':'x','type':'f32'}],"
         "'nodes':[{'op':'Scan','inputs':['x'],'outputs':['y'],'attributes':{'body':'step','num_scan_inputs':"
         "1}}]}]}",
         "", SHAPE("x", 2, 5, 3));
    expect_states(&b.bound.model, 2, 0);
    expect_output(&b.bound.model, "f32[5,3]");
    finish(&b);
}

static void *fail_at(void *context, void *block, size_t old_size, size_t new_size) {
    int *left = context;
    return new_size && (*left)-- == 0 ? NULL
                                      : irp_heap()->resize(irp_heap()->context, block, old_size, new_size);
}

TEST(each_allocation_of_a_binding_may_fail) {
    const char *const texts[] = {flatten, by_shape, by_input};
    for (size_t t = 0; t < IRP_COUNT(texts); t++) {
        json_model source;
        assert_int_equal(json_model_load(&source, texts[t], IRP_ALLOW_ALL), IRP_OK);
        for (int failing = 0, left = -1; left < 0; failing++) {
            findings seen;
            irp_options options = findings_collect(&seen, IRP_ALLOW_ALL);
            irp_binding binding = DIM("n", 2);
            options.bindings = &binding;
            options.binding_count = 1;
            left = failing;
            irp_builder *builder = irp_builder_new(&(irp_allocator){fail_at, &left});
            irp_model bound;
            irp_status status = irp_bind(&source.model, builder, &options, &bound);
            assert_int_equal(status, left < 0 ? IRP_NO_MEMORY : IRP_OK);
            irp_builder_free(builder);
        }
        json_model_free(&source);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_is_proved_once_all_its_dimensions_are_bound),
        cmocka_unit_test(bound_shapes_can_break_a_rule),
        cmocka_unit_test(a_binding_must_fit_the_model),
        cmocka_unit_test(shape_arithmetic_folds_away_or_carries_names),
        cmocka_unit_test(a_branch_that_cannot_be_taken_is_dropped),
        cmocka_unit_test(one_failing_branch_is_a_warning_and_two_are_an_error),
        cmocka_unit_test(shapes_flow_into_the_body_of_a_scan),
        cmocka_unit_test(each_allocation_of_a_binding_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
