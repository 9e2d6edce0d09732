/* irp_prove on small graphs: each kind of condition and finding, subgraphs, formulas, ranges and limits. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/findings.h"
#include "tests/support/recipe.h"
#include "tests/support/unit.h"
#include "validator/infer/sizes/memory.h"

/* A member that is left out means none: no finding, no condition, no node unproved. */
typedef struct {
    const char *rules, *message;
    const char *conditions; /* joined by "; " */
    uint32_t unproved;
    const char *output;    /* the first one's type, if it matters */
    uint64_t output_bytes; /* likewise its bound */
    irp_binding bindings[2];
    uint32_t flags;
} expectation;

/* clang-format off */
#define EXPECT(text, ...) expect(text, (expectation){__VA_ARGS__}, __LINE__)
#define RANGE(name, least, greatest) {{(const uint8_t *)(name), sizeof(name) - 1}, IRP_BIND_RANGE, {least, greatest}}
#define SIZE(name, size) {{(const uint8_t *)(name), sizeof(name) - 1}, IRP_BIND_DIMENSION, {size}}
/* clang-format on */

static void expect_text(const char *found, const char *expected, int line) {
    if (strcmp(found, expected ? expected : "") != 0)
        fail_msg("line %d: expected '%s', found '%s'", line, expected ? expected : "", found);
}

static void expect_proof(const irp_model *model, const irp_proof *proof, const expectation *e, int line) {
    char conditions[1024] = "";
    for (uint32_t i = 0; irp_proof_condition(proof, i); i++)
        (void)snprintf(conditions + strlen(conditions), sizeof conditions - strlen(conditions), "%s%s",
                       i ? "; " : "", irp_proof_condition(proof, i));
    expect_text(conditions, e->conditions, line);
    uint32_t unproved = irp_proof_undecided_count(proof);
    assert_true(unproved >= model->node_count[IRP_DEFERRED] - irp_proof_node_count(proof));
    if (unproved != e->unproved) fail_msg("line %d: %u nodes are unproved", line, (unsigned)unproved);
    if (e->output) expect_text(irp_proof_output_type(proof, 0, 0), e->output, line);
    if (!e->output_bytes) return;
    irp_graph graph;
    uint64_t bytes;
    assert_true(irp_get_graph(model, model->graph_count - 1, &graph));
    assert_true(irp_proof_most_bytes(proof, graph.index, irp_u32_at(graph.outputs, 0), &bytes));
    assert_int_equal(bytes, e->output_bytes);
}

static void expect(const char *text, expectation e, int line) {
    irp_builder *builder = irp_builder_new(irp_heap());
    findings seen;
    irp_options options = findings_collect(&seen, IRP_ALLOW_ALL);
    irp_model model;
    recipe_build(builder, text);
    if (irp_finish(builder, &options, &model) != IRP_OK) fail_msg("line %d: %s", line, seen.text);
    options = findings_collect(&seen, e.flags | IRP_BOUND_MEMORY);
    options.bindings = e.bindings;
    while (options.binding_count < 2 && e.bindings[options.binding_count].name.len) options.binding_count++;
    irp_proof *proof;
    irp_status status = irp_prove(&model, irp_heap(), &options, &proof);
    assert_int_equal(status == IRP_OK, seen.errors == 0);
    if (strcmp(seen.rules, e.rules ? e.rules : "") != 0 || (e.message && !strstr(seen.text, e.message)))
        fail_msg("line %d: %s", line, seen.text);
    expect_proof(&model, proof, &e, line);
    irp_proof_free(proof);
    irp_builder_free(builder);
}

/* Pieces of a recipe. Each declares its own result, with no shape. */
#define F(op, inputs, y) "result " y " f32[*];" op " " inputs " > " y
#define I(op, inputs, y) "result " y " i64[*];" op " " inputs " > " y
#define TEST_OF(op, inputs, y) "result " y " bool[*];" op " " inputs " > " y
#define LIST(name, length, items) "constant " name " i64[" length "] data=i64:" items ";"
#define SCALAR(name, item) "constant " name " i64[] data=i64:" item ";"
/* Demands that the list `size` holds no more than the length of x. */
#define AT_MOST(size, x, y) "result " y " f32[*]; result i" y " i64[*]; TopK " x " " size " > " y " i" y ";"

/* The first n rows of a table of 8. */
#define POSITIONS \
    "input x f32[n]; constant table f32[8,2];" SCALAR("zero", "0") SCALAR("one", "1") \
        I("Size", "x", "n") ";" I("Range", "zero n one", "r") ";" F("Gather", "table r", "y") "; end y;"
#define PAIRS "input x f32[n];" LIST("s", "2", "-1,2") F("Reshape", "x s", "y") "; end y;"
#define TRACED(size) "input x f32[n];" LIST("s", "1", size) F("Reshape", "x s", "y") "; end y;"

TEST(each_kind_of_condition_is_stated_in_the_names_of_the_model) {
    EXPECT("input x f32[n,?];" F("Relu", "x", "y") "; end y;", .output = "f32[n,x.shape[1]]");
    EXPECT(POSITIONS, .conditions = "n >= 1; n <= 8", .output = "f32[n,2]", .output_bytes = 64);
    EXPECT(PAIRS, .conditions = "n % 2 == 0", .output = "f32[n // 2,2]");
    EXPECT("input x f32[n,k]; constant w f32[3,5];" F("MatMul", "x w", "y") "; end y;",
           .conditions = "k = 3");
    EXPECT("input a f32[past]; input b f32[new]; input m f32[total];" F("Concat", "a b", "c") ";" F(
               "MatMul", "c m", "y") "; end y;",
           .conditions = "total = past + new");
    EXPECT("input a f32[n]; input b f32[m];" F("Add", "a b", "y") "; end y;", .conditions = "m = n");
    EXPECT("input x f32[2,n]; constant w f32[2,3];" F("Add", "x w", "y") "; end y;",
           .conditions = "n = 3 or n = 1");
}

TEST(a_skip_connection_needs_a_multiple_of_the_stride) {
    EXPECT("input x f32[1,1,h]; constant by f32[3] data=f32:1,1,4;" F(
               "MaxPool", "x",
               "p") " kernel_shape=ints:4 strides=ints:4;" F("Resize", "p - by",
                                                             "u") ";" F("Concat", "x u",
                                                                        "y") " axis=int:1; end y;",
           .conditions = "h >= 4; h % 4 == 0");
}

TEST(a_clash_is_an_error_that_names_both_nodes) {
    EXPECT("input x f32[n]; constant a f32[3]; constant b f32[7];" F("MatMul", "x a", "y") " node=three;" F(
               "MatMul", "x b", "z") " node=seven; end y z;",
           .rules = "O020", .message = "'three' (MatMul) needs n = 3", .unproved = 2);
    EXPECT("input x f32[n];" F("Concat", "x x", "c") ";" F("MatMul", "x c", "y") "; end y;", .rules = "O020",
           .unproved = 2);
}

TEST(a_size_left_by_tracing_is_an_error_unless_it_is_one_or_allowed_or_bound) {
    EXPECT(TRACED("16"), .rules = "O021", .message = "fixes it at 16", .conditions = "n = 16");
    EXPECT(TRACED("16"), .rules = "O021", .conditions = "n = 16", .flags = IRP_ALLOW_TRACED);
    EXPECT(TRACED("1"), .rules = "O021", .conditions = "n = 1");
    EXPECT(TRACED("16"), .bindings = {SIZE("n", 16)});
    EXPECT(TRACED("16"), .rules = "O020", .unproved = 1, .bindings = {SIZE("n", 15)});
}

TEST(no_error_rests_on_two_dimensions_being_equal_where_they_broadcast) {
    EXPECT("input a f32[n]; input b f32[m]; constant u f32[1]; constant v f32[5];" F("Add", "a b", "c") ";" F(
               "MatMul", "a u", "y") ";" F("MatMul", "b v", "z") "; end c y z;",
           .conditions = "n = 1; m = 5");
    /* With n = m, only 0 would be left. */
    EXPECT("input a f32[n]; input b f32[m];" F("Add", "a b", "c") ";" F("Concat", "a a", "d") ";" I(
               "Shape", "d", "k") ";"
                                  "result y f32[*]; result i i64[*]; TopK b k > y i; end y c;",
           .conditions = "m >= 2 * n; n >= m or n = 1 or m = 1");
}

/* Below 4 the target is 0, which copies the dimension. */
TEST(no_error_rests_on_a_quotient_not_being_zero) {
    EXPECT("input x f32[n];" LIST("four", "1", "4")
               I("Shape", "x", "s") ";" I("Div", "s four", "q") ";" F("Reshape", "x q", "y") "; end y;",
           .unproved = 1);
}

TEST(what_follows_an_assumption_that_cannot_be_made_is_not_demanded) {
    /* The target is -n, which at n = 1 has the size inferred. */
    EXPECT(
        "input x f32[n];" I("Shape", "x", "s") ";" I("Neg", "s", "t") ";" F("Reshape", "x t", "y") "; end y;",
        .unproved = 1);
}

TEST(a_demand_on_an_expression_past_a_limit_leaves_its_node_undecided) {
    EXPECT("input x f32[a,b,c,d,e,f,g];" LIST("s", "1", "6") F("Reshape", "x s", "y") "; end y;",
           .rules = "O022", .unproved = 1);
}

TEST(an_axis_that_follows_from_a_size_leaves_its_node_undecided) {
    EXPECT("input x f32[n]; input u f32[1];" I("Shape", "x", "s") "; result y f32[]; Squeeze u s > y; end y;",
           .rules = "O022", .unproved = 1);
}

#define PLACE_FROM_SIZE "input x f32[n]; input values f32[1]; result place i64[1]; Shape x > place;"
#define DENSIFIED PLACE_FROM_SIZE "result y f32[4]; Densify values place > y shape=ints:4; end y;"
#define SCALED_BY_SIZE \
    PLACE_FROM_SIZE LIST("three", "1", \
                         "3") "result d i64[1]; Sub place three > d; result s f32[1]; Cast d > s to=int:1;" \
                              "result y u8[1]; QuantizeLinear values s > y; end y;"

TEST(a_node_of_fixed_shapes_is_undecided_if_it_reads_a_size_that_nothing_bounds) {
    EXPECT(DENSIFIED, .unproved = 1);
    EXPECT(DENSIFIED, .rules = "P010", .message = "n = 4", .unproved = 1, .bindings = {RANGE("n", 1, 4)});
    EXPECT(DENSIFIED, .rules = "P011", .unproved = 1, .bindings = {RANGE("n", 1, 3)});
    EXPECT(SCALED_BY_SIZE, .rules = "P011", .unproved = 1, .bindings = {RANGE("n", 1, 5)});
}

TEST(a_constant_state_fixes_the_batch_of_a_recurrent_layer) {
    EXPECT("input x f32[steps,batch,1]; constant w f32[1,3,1]; constant h f32[1,2,1];" F("GRU", "x w w - - h",
                                                                                         "y") "; end y;",
           .rules = "O021", .conditions = "batch = 2");
}

TEST(folding_rounds_and_wraps_as_the_tensors_do) {
    /* In single precision 10 * 0.7 is 7, and in double it falls just short. */
    EXPECT("input x f32[10,n]; constant by f32[1] data=f32:0.7;" I("Shape", "x", "s") " end=int:1;" F(
               "Cast", "s", "r") " to=int:1;" F("Mul", "r by",
                                                "p") ";" I("Cast", "p", "k") " to=int:7;" F("ConstantOfShape",
                                                                                            "k",
                                                                                            "y") "; end y;",
           .output = "f32[7]");
    /* As an i32, n + 2^32 is n. */
    EXPECT("input x f32[n]; constant t f32[8];" LIST("big", "1", "4294967296")
               I("Shape", "x", "s") ";" I("Add", "s big", "w") ";"
                                                               "result k i32[1]; Cast w > k to=int:6;" F(
                                                                   "Gather", "t k", "y") "; end y;",
           .unproved = 1);
}

TEST(two_upper_bounds_are_not_each_left_out_for_the_other) {
    EXPECT("input a f32[n]; input b f32[m]; constant t f32[5];" I("Shape", "a", "sn") ";" I(
               "Shape", "b", "sm") ";" AT_MOST("sn", "t", "p") AT_MOST("sm", "t", "q") AT_MOST("sn", "b", "r")
               AT_MOST("sm", "a", "y") "end y;",
           .conditions = "m <= 5; m >= n; n >= m");
}

/* Branches, which capture a list. */
#define KEEPING "input k f32[?];" F("Relu", "k", "y") "; end y captures=1;"
#define PAIRING \
    "input k f32[?];" LIST("s", "2", "-1,2") LIST("f", "1", "-1") \
        F("Reshape", "k s", "p") ";" F("Reshape", "p f", "y") "; end y captures=1;"
#define DOUBLING "input k f32[?];" F("Concat", "k k", "y") "; end y captures=1;"
#define FAILING \
    "input k f32[?]; constant one f32[1];" F("Concat", "k one", "c") ";" F("MatMul", "k c", \
                                                                           "d") "; end k captures=1;"
#define CHOOSE F("If", "c x x", "y") " then_branch=graph:0 else_branch=graph:1; end y;"
#define BY_DATA "input x f32[n]; input c bool[];" CHOOSE
#define BY_SIZE \
    "input x f32[n];" SCALAR("four", "4") I("Size", "x", "n") ";" TEST_OF("Greater", "n four", "c") ";" CHOOSE

TEST(a_branch_has_conditions_of_its_own) {
    EXPECT(PAIRING KEEPING BY_DATA, .conditions = "in then_branch of node 0 (If): n % 2 == 0");
    EXPECT(PAIRING KEEPING BY_SIZE, .conditions = "if n >= 5: n % 2 == 0");
    EXPECT(PAIRING KEEPING BY_SIZE, .output = "f32[3]", .bindings = {SIZE("n", 3)});
}

TEST(a_branch_that_cannot_run_is_a_warning_or_a_condition_and_two_are_an_error) {
    EXPECT(FAILING KEEPING BY_DATA, .rules = "O019", .message = "then_branch cannot run", .unproved = 3);
    EXPECT(FAILING KEEPING BY_SIZE, .conditions = "n <= 4");
    EXPECT(FAILING FAILING BY_DATA, .rules = "O020", .unproved = 5);
}

#define GIVING(index) SCALAR("k", index) "result y i64[]; Identity k > y; end y;"
#define ROW_BY_CHOICE \
    "result i i64[]; If c > i then_branch=graph:0 else_branch=graph:1; constant table f32[3];" \
    "result y f32[]; Gather table i > y; end y;"

TEST(an_index_that_sizes_choose_is_not_taken_for_data) {
    EXPECT(GIVING("9") GIVING("0") "input x f32[n];" SCALAR(
               "four", "4") "result n i64[]; Size x > n;"
                            "result c bool[]; Greater n four > c;" ROW_BY_CHOICE,
           .rules = "P010", .message = "n = 5", .unproved = 1, .bindings = {RANGE("n", 1, 5)});
    EXPECT(GIVING("9") GIVING("0") "input x f32[n]; input c bool[];" ROW_BY_CHOICE,
           .bindings = {RANGE("n", 1, 5)});
}

TEST(a_range_is_not_passed_through_the_subgraph_of_an_unchecked_node) {
    EXPECT("input k f32[1]; end k captures=1; input x f32[n]; result y f32[1];" RECIPE_CUSTOM(
               "x > y") "body=graph:0; end y;",
           .rules = "P010", .message = "n = 2", .unproved = 1, .bindings = {RANGE("n", 1, 2)});
}

TEST(an_if_counts_at_its_larger_branch) {
    EXPECT(KEEPING DOUBLING BY_DATA, .output = "f32[?]", .output_bytes = 80, .bindings = {RANGE("n", 1, 10)});
}

TEST(one_graph_as_both_branches_is_not_proved_by_another_caller) {
    EXPECT(PAIRING KEEPING "input x f32[n]; input z f32[m]; input c bool[];" F(
               "If", "c z z", "w") " then_branch=graph:0 else_branch=graph:0;" CHOOSE,
           .conditions = "in then_branch of node 1 (If): n % 2 == 0", .unproved = 3);
}

TEST(a_caller_of_fixed_shapes_is_undecided_if_a_declared_name_cannot_fit) {
    EXPECT("input k f32[m]; result r f32[3]; Relu k > r; end r; input k f32[3]; end k;"
           "input x f32[m]; input w f32[2]; input z f32[3]; constant c bool[] data=u8:1; result d f32[];"
           "MatMul x w > d; result y f32[3]; If c z > y then_branch=graph:0 else_branch=graph:1; end y d;",
           .rules = "O022", .message = "at m = 2", .conditions = "m = 2", .unproved = 1);
}

#define LOOP_INPUTS "input i i64[]; input go bool[]; input k f32[?];"
#define LOOP_OVER_X "input x f32[n];" I("Size", "x", "n") "; result y f32[*];"

TEST(a_loop_keeps_the_sizes_that_its_body_keeps) {
    EXPECT(LOOP_INPUTS F("Relu", "k", "r") "; end go r r;" LOOP_OVER_X
                                           "result all f32[*]; Loop n - x > y all body=graph:0; end all;",
           .conditions = "n >= 1", .output = "f32[n,n]");
    EXPECT(LOOP_INPUTS F("Concat", "k k", "r") "; end go r;" LOOP_OVER_X
                                               "Loop n - x > y body=graph:0; end y;",
           .output = "f32[?]");
}

TEST(a_range_does_not_fail_by_the_name_that_a_body_gives_a_constant) {
    EXPECT("input i i64[]; input go bool[]; input k f32[n]; end go i captures=1;"
           "input x f32[n]; constant w f32[3]; input m i64[]; result y i64[*]; Loop m - w > y body=graph:0; "
           "end y x;",
           .rules = "P011", .conditions = "n = 3", .bindings = {RANGE("n", 2, 2)});
}

#define STACKING(controls, body_output) \
    LOOP_INPUTS "input r f32[" body_output "]; end go k r captures=1;" \
                "input x f32[n]; input m i64[]; input c bool[]; input w f32[" body_output "];" \
                "constant yes bool[] data=u8:1; constant no bool[] data=u8:0;" I( \
                    "Size", "x", "n") "; result y f32[*];" \
                                      "result all f32[*]; Loop " controls \
                                      " x w > y all body=graph:0; end all;"

/* After no iteration, the executor and onnxruntime give 0 for each size that is not declared. */
TEST(the_shape_of_what_is_stacked_is_known_only_after_an_iteration) {
    EXPECT(STACKING("n yes", "v"), .conditions = "n >= 1", .output = "f32[?,v]");
    EXPECT(STACKING("n no", "v"), .unproved = 1);
    EXPECT(STACKING("n c", "v"), .unproved = 1);
    EXPECT(STACKING("m -", "v"), .unproved = 1);
    EXPECT(STACKING("m c", "3"), .output = "f32[?,3]");
}

TEST(a_loop_that_stacks_a_growing_value_is_undecided) {
    EXPECT(LOOP_INPUTS F("Concat", "k k", "r") "; end go r r;" LOOP_OVER_X
                                               "result all f32[*]; Loop n - x > y all body=graph:0; end all;",
           .conditions = "n >= 1", .unproved = 1);
}

TEST(the_bodies_of_while_and_scan_leave_conditions) {
    EXPECT("input k f32[?]; constant w f32[3]; constant z f32[];" F("MatMul", "k w", "d") ";" TEST_OF(
               "Less", "d z",
               "c") "; end c;"
                    "input k f32[?];" F("Relu", "k", "r") "; end r;"
                                                          "input x f32[n];" F(
                                                              "While", "x",
                                                              "y") " condition=graph:0 body=graph:1; end y;",
           .conditions = "in condition of node 0 (While): n = 3", .output = "f32[n]");
    EXPECT("input row f32[?]; constant w f32[3,2];" F(
               "MatMul", "row w",
               "r") "; end r;"
                    "input x f32[steps,k];" F("Scan", "x", "y") " body=graph:0 num_scan_inputs=int:1; end y;",
           .conditions = "steps >= 1; k = 3", .output = "f32[steps,2]");
}

#define JOINED(total) \
    "input a f32[p]; input b f32[s]; input m f32[" total \
    "];" F("Concat", "a b", "c") ";" F("MatMul", "c m", "y") "; end m y;"

TEST(a_name_is_read_as_a_formula_unless_that_leads_to_a_clash) {
    EXPECT(JOINED("p+s"), .output = "f32[p + s]");
    EXPECT(JOINED("p*2+(s-p)//1"), .output = "f32[p + s]");
    EXPECT(JOINED("p+s+1"), .conditions = "'p+s+1' = p + s");
    EXPECT(JOINED("p+other"), .conditions = "'p+other' = p + s");
    EXPECT(JOINED("p//0"), .conditions = "'p//0' = p + s");
}

#define SHORTENED "input x f32[1,1,n]; result y f32[1,1,n-4]; MaxPool x > y kernel_shape=ints:5; end y;"

TEST(the_name_of_a_result_rules_out_no_size) {
    EXPECT(SHORTENED, .conditions = "n >= 5", .output = "f32[1,1,n - 4]");
    EXPECT(SHORTENED, .rules = "P010", .message = "n = 1", .conditions = "n >= 5",
           .bindings = {RANGE("n", 1, 9)});
    EXPECT("input x f32[n]; result y f32[n-5]; constant k i64[] data=i64:4; result z f32[]; Gather x k > "
           "z;" RECIPE_CUSTOM("x > y") "; end y z;",
           .rules = "P010", .conditions = "n >= 5", .bindings = {RANGE("n", 1, 9)});
}

TEST(a_range_holds_up_to_a_bound_and_fails_one_past_it) {
    EXPECT(POSITIONS, .conditions = "n >= 1; n <= 8", .output_bytes = 32, .bindings = {RANGE("n", 1, 4)});
    EXPECT(POSITIONS, .conditions = "n >= 1; n <= 8", .bindings = {RANGE("n", 1, 8)});
    EXPECT(POSITIONS, .rules = "P010", .message = "fails at n = 9", .conditions = "n >= 1; n <= 8",
           .bindings = {RANGE("n", 1, 9)});
    EXPECT(PAIRS, .rules = "P010", .message = "fails at n = 3", .conditions = "n % 2 == 0",
           .bindings = {RANGE("n", 2, 1000000)});
}

TEST(a_range_that_reaches_outside_the_proof_is_not_passed) {
    EXPECT(POSITIONS, .rules = "P011", .conditions = "n >= 1; n <= 8", .bindings = {RANGE("n", 0, 8)});
    EXPECT("input x f32[n];" F("Relu", "x", "y") "; end y;", .rules = "P011",
           .bindings = {RANGE("n", 1, INT32_MAX)});
}

TEST(a_range_is_not_passed_because_its_ends_are_no_sizes) {
    EXPECT("input h f32[n]; input x f32[n*2]; constant t f32[5];" I("Shape", "x",
                                                                    "s") ";" AT_MOST("s", "t", "y") "end y;",
           .rules = "P010", .message = "'n*2' = 6", .conditions = "n <= 2", .bindings = {RANGE("n*2", 1, 9)});
}

#define SQUARED \
    "input x f32[n];" SCALAR("k", "1000000000") I("Size", "x", "s") ";" I("Mul", "s s", "q") ";" I( \
        "Sub", "k q", "d") ";" I("Div", "k d", "y") "; end y;"

TEST(entries_share_the_points_at_which_ranges_are_tried) {
    EXPECT(SQUARED, .conditions = "n * n <= 999999999", .bindings = {RANGE("n", 1, 10000)});
    EXPECT(SQUARED "entry a 0; entry b 0;", .rules = "P011", .message = "too many sizes",
           .conditions = "in entry 'a': n * n <= 999999999; in entry 'b': n * n <= 999999999",
           .bindings = {RANGE("n", 1, 10000)});
}

/* At n = 6, the model runs with m = 1. */
TEST(a_range_does_not_fail_by_a_guess) {
    EXPECT("input a f32[n]; input b f32[m]; constant t f32[5];" F("Add", "a b", "c") ";" I(
               "Shape", "b", "s") ";" AT_MOST("s", "t", "y") "end y c;",
           .rules = "P011", .conditions = "n <= 5; m = n", .bindings = {RANGE("n", 6, 6), RANGE("m", 1, 1)});
}

TEST(a_negative_size_or_an_empty_range_is_misuse) {
    EXPECT(PAIRS, .rules = "R001", .unproved = 1, .bindings = {SIZE("n", -1000)});
    EXPECT(PAIRS, .rules = "R001", .unproved = 1, .bindings = {RANGE("n", 5, 4)});
}

/* Each level calls the one below three times, so the innermost would be walked some millions of times. */
TEST(the_budget_ends_a_proof_and_what_it_has_not_reached_is_unproved) {
    enum { LEVELS = 8 };
    char text[4096] = "input i i64[]; input go bool[]; input k f32[?];" F("Concat", "k k", "r") "; end go r;";
    for (int level = 0; level < LEVELS; level++)
        (void)snprintf(
            text + strlen(text), sizeof text - strlen(text),
            "input i i64[]; input go bool[]; input k f32[%s];" F("Loop", "- go k", "p") " body=graph:%d;" F(
                "Loop", "- go p", "q") " body=graph:%d;" F("Loop", "- go q", "r") " body=graph:%d; end go r;",
            level + 1 < LEVELS ? "?" : "n", level, level, level);
    EXPECT(text, .rules = "P011", .unproved = 3 * LEVELS + 1, .bindings = {RANGE("n", 1, 2)});
}

TEST(any_allocation_may_fail) {
    irp_builder *builder = irp_builder_new(irp_heap());
    irp_options options = {sizeof options, IRP_ALLOW_ALL | IRP_BOUND_MEMORY,
                           .bindings = &(irp_binding)RANGE("n", 0, 4), .binding_count = 1};
    irp_model model;
    recipe_build(builder, PAIRING DOUBLING BY_SIZE);
    assert_int_equal(irp_finish(builder, &options, &model), IRP_OK);
    bool has_refused = true;
    for (size_t refuse = 1; has_refused; refuse++) {
        fixture_heap heap = {.refuse = refuse};
        irp_allocator allocator = fixture_allocator(&heap);
        irp_proof *proof;
        irp_status status = irp_prove(&model, &allocator, &options, &proof);
        has_refused = heap.requests >= refuse;
        assert_int_equal(status, has_refused ? IRP_NO_MEMORY : IRP_OK);
        assert_int_equal(proof == NULL, has_refused);
        irp_proof_free(proof);
        assert_int_equal(heap.live_bytes, 0);
    }
    irp_builder_free(builder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_of_condition_is_stated_in_the_names_of_the_model),
        cmocka_unit_test(a_skip_connection_needs_a_multiple_of_the_stride),
        cmocka_unit_test(a_clash_is_an_error_that_names_both_nodes),
        cmocka_unit_test(a_size_left_by_tracing_is_an_error_unless_it_is_one_or_allowed_or_bound),
        cmocka_unit_test(no_error_rests_on_two_dimensions_being_equal_where_they_broadcast),
        cmocka_unit_test(no_error_rests_on_a_quotient_not_being_zero),
        cmocka_unit_test(what_follows_an_assumption_that_cannot_be_made_is_not_demanded),
        cmocka_unit_test(a_demand_on_an_expression_past_a_limit_leaves_its_node_undecided),
        cmocka_unit_test(an_axis_that_follows_from_a_size_leaves_its_node_undecided),
        cmocka_unit_test(a_node_of_fixed_shapes_is_undecided_if_it_reads_a_size_that_nothing_bounds),
        cmocka_unit_test(a_constant_state_fixes_the_batch_of_a_recurrent_layer),
        cmocka_unit_test(folding_rounds_and_wraps_as_the_tensors_do),
        cmocka_unit_test(two_upper_bounds_are_not_each_left_out_for_the_other),
        cmocka_unit_test(a_branch_has_conditions_of_its_own),
        cmocka_unit_test(a_branch_that_cannot_run_is_a_warning_or_a_condition_and_two_are_an_error),
        cmocka_unit_test(an_index_that_sizes_choose_is_not_taken_for_data),
        cmocka_unit_test(a_range_is_not_passed_through_the_subgraph_of_an_unchecked_node),
        cmocka_unit_test(an_if_counts_at_its_larger_branch),
        cmocka_unit_test(one_graph_as_both_branches_is_not_proved_by_another_caller),
        cmocka_unit_test(a_caller_of_fixed_shapes_is_undecided_if_a_declared_name_cannot_fit),
        cmocka_unit_test(a_loop_keeps_the_sizes_that_its_body_keeps),
        cmocka_unit_test(a_range_does_not_fail_by_the_name_that_a_body_gives_a_constant),
        cmocka_unit_test(the_shape_of_what_is_stacked_is_known_only_after_an_iteration),
        cmocka_unit_test(a_loop_that_stacks_a_growing_value_is_undecided),
        cmocka_unit_test(the_bodies_of_while_and_scan_leave_conditions),
        cmocka_unit_test(a_name_is_read_as_a_formula_unless_that_leads_to_a_clash),
        cmocka_unit_test(the_name_of_a_result_rules_out_no_size),
        cmocka_unit_test(a_range_holds_up_to_a_bound_and_fails_one_past_it),
        cmocka_unit_test(a_range_that_reaches_outside_the_proof_is_not_passed),
        cmocka_unit_test(a_range_is_not_passed_because_its_ends_are_no_sizes),
        cmocka_unit_test(entries_share_the_points_at_which_ranges_are_tried),
        cmocka_unit_test(a_range_does_not_fail_by_a_guess),
        cmocka_unit_test(a_negative_size_or_an_empty_range_is_misuse),
        cmocka_unit_test(the_budget_ends_a_proof_and_what_it_has_not_reached_is_unproved),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
