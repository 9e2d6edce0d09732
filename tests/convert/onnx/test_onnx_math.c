/* What the import of the composed formulas, normalizations, losses and signals checks by itself.
 * tests/peers/test_onnx_math.py checks their numbers. */
#include "executor/constants/check.h"
#include "irpack/sizes.h"
#include "tests/support/onnx_import.h"

/* clang-format off */
#define NODES(opset, values, nodes) \
    "ir_version: 14 opset_import { version: " opset " } graph { " values nodes "output { name: y } }"
/* The output declares nothing, which is a warning. */
#define UNDECLARED "X009"
#define EXPECT_FAULT(model, rule) EXPECT_ONNX(model, UNDECLARED " " rule)
#define NODE(opset, values, op, inputs, attributes) NODES(opset, values, ONNX_NODE_WITH(op, inputs, "y", attributes))
#define X(dims) ONNX_INPUT("x", dims)
#define INTEGER(name, dims, value) ONNX_INITIALIZER(name, "7", dims, "int64_data: " value)

/* Every node has a rule, and holds at all sizes that meet the conditions, which follow the type of y. */
static void expect_proof(const char *model, const char *expected) {
    ONNX_OPEN(job, model, UNDECLARED);
    irp_proof *proof = NULL;
    assert_int_equal(irp_prove(&job.model, irp_heap(), NULL, &proof), IRP_OK);
    assert_int_equal(job.model.node_count[IRP_UNCHECKED], 0);
    assert_int_equal(irp_proof_node_count(proof), job.model.node_count[IRP_DEFERRED]);
    char found[256];
    int length = snprintf(found, sizeof found, "%s", irp_proof_output_type(proof, 0, 0));
    for (uint32_t i = 0; irp_proof_condition(proof, i); i++)
        length += snprintf(found + length, sizeof found - (size_t)length, "; %s", irp_proof_condition(proof, i));
    assert_string_equal(found, expected);
    irp_proof_free(proof);
    onnx_close(&job);
}

TEST(a_formula_keeps_the_type_of_its_input) {
    expect_proof(NODE("28", ONNX_VALUE("input", "x", "10", "N"), "Celu", "x", ""), "f16[N]");
    expect_proof(NODE("9", ONNX_VALUE("input", "x", "3", "N"), "Shrink", "x", ""), "i8[N]");
    expect_proof(NODE("22", ONNX_VALUE("input", "x", "16", "N"), "Softsign", "x", ""), "bf16[N]");
    expect_proof(NODE("24", X("N"), "Swish", "x", ""), "f32[N]");
    expect_proof(NODE("8", X("N"), "ThresholdedRelu", "x", ""), "f32[N]");
    expect_proof(NODE("15", X("N"), "Bernoulli", "x", ONNX_INT("dtype", "9")), "bool[N]");
    EXPECT_FAULT(NODE("15", X("N"), "Bernoulli", "x", ONNX_INT("dtype", "8")), "O006");
}

TEST(a_formula_after_an_unchecked_node_has_a_rule) {
    ONNX_OPEN(job, NODES("24", X("2"), ONNX_NODE(ONNX_UNCHECKED, "x", "t") ONNX_NODE("Swish", "t", "y")), UNDECLARED);
    assert_int_equal(job.model.node_count[IRP_UNCHECKED], 1);
    onnx_close(&job);
}

TEST(composed_reductions_check_their_axes) {
    expect_proof(NODE("13", X("N M"), "ReduceL1", "x", ONNX_INTS("axes", "1")), "f32[N,1]");
    expect_proof(NODE("13", X("N M"), "ReduceLogSum", "x", ONNX_INT("keepdims", "0")), "f32[]");
    expect_proof(NODE("18", X("N M") INTEGER("a", "1", "-2"), "ReduceSumSquare", "x a", ""), "f32[1,M]");
    EXPECT_FAULT(NODE("13", X("N M"), "ReduceL1", "x", ONNX_INTS("axes", "2")), "O010");
    expect_proof(NODE("13", X("N C H W"), "MeanVarianceNormalization", "x", ""), "f32[N,C,H,W]");
    EXPECT_FAULT(NODE("13", X("N C H"), "MeanVarianceNormalization", "x", ""), "O010");
}

#define GROUPS_18(x, scale, groups) \
    NODE("18", X(x) ONNX_INPUT("s", scale), "GroupNormalization", "x s s", ONNX_INT("num_groups", groups))

TEST(group_normalization_18_has_a_scale_for_each_group) {
    expect_proof(GROUPS_18("N 6", "2", "2"), "f32[N,6]");
    EXPECT_FAULT(GROUPS_18("N 6", "6", "2"), "O015");
    EXPECT_FAULT(GROUPS_18("N 7", "2", "2"), "O014");
    EXPECT_FAULT(GROUPS_18("N 6", "0", "0"), "O006");
    EXPECT_FAULT(GROUPS_18("6", "2", "2"), "O008");
}

#define BY_PLACE(dims) \
    NODE("7", X("N 3 4") ONNX_INPUT("p", dims), "BatchNormalization", "x p p p p", ONNX_INT("spatial", "0"))

TEST(batch_normalization_7_may_have_parameters_for_each_place) {
    expect_proof(BY_PLACE("3 4"), "f32[N,3,4]");
    EXPECT_FAULT(BY_PLACE("4 3"), "O015");
}

#define ENTROPY(x, reduction) \
    NODE("13", X(x) ONNX_VALUE("input", "l", "7", "N"), "SoftmaxCrossEntropyLoss", "x l", ONNX_STRING("reduction", reduction))

TEST(cross_entropy_has_classes_and_a_reduction) {
    expect_proof(ENTROPY("N C", "none"), "f32[N]");
    EXPECT_ONNX_SAYS(ENTROPY("N", "none"), UNDECLARED " O008", "scores is");
    EXPECT_FAULT(ENTROPY("N C", "max"), "O006");
}

TEST(generated_tensors_have_a_shape_and_a_type) {
    expect_proof(NODE("9", X("N M"), "EyeLike", "x", ONNX_INT("dtype", "6")), "i32[N,M]");
    EXPECT_FAULT(NODE("9", X("2 2 2"), "EyeLike", "x", ""), "O008");
    EXPECT_FAULT(NODE("9", X("2 2"), "EyeLike", "x", ONNX_INT("dtype", "0")), "O006");
    expect_proof(NODE("9", "", "RandomNormal", "", ONNX_INTS("shape", "2 0")), "f32[2,0]");
    EXPECT_FAULT(NODE("9", "", "RandomUniform", "", ONNX_INTS("shape", "2 -1")), "O006");
    EXPECT_FAULT(NODE("9", X("2"), "RandomNormalLike", "x", ONNX_INT("dtype", "0")), "O006");
}

#define OF_LENGTH(op, inputs, values) \
    NODES("17", X("N") values, ONNX_NODE("Shape", "x", "n") ONNX_NODE(op, inputs, "y"))

TEST(a_length_is_a_scalar_unless_it_is_computed) {
    expect_proof(NODE("17", INTEGER("n", "", "4"), "HannWindow", "n", ""), "f32[4]");
    EXPECT_FAULT(NODE("17", INTEGER("n", "1", "4"), "HannWindow", "n", ""), "O008");
    expect_proof(OF_LENGTH("HannWindow", "n", ""), "f32[N]; N >= 1");
    expect_proof(OF_LENGTH("BlackmanWindow", "n", ""), "f32[N]; N >= 1");
    expect_proof(OF_LENGTH("DFT", "s n", ONNX_INPUT("s", "1 8 1")), "f32[1,N,2]; N >= 1");
}

#define SCAN_8(inputs, state, scanned, attributes) \
    NODES("8", ONNX_INPUT("s", state) X(scanned) ONNX_INPUT("w", "2") ONNX_VALUE("input", "n", "7", "N"), \
          ONNX_NODE_WITH("Scan", inputs, "last y", ONNX_INT("num_scan_inputs", "1") attributes \
              ONNX_GRAPH("body", ONNX_INPUT("a", "2") ONNX_INPUT("b", "2") ONNX_NODE("Sum", "a b w", "c") \
                         ONNX_NODE("Neg", "c", "d") ONNX_OUTPUT("c", "2") ONNX_OUTPUT("d", "2"))))

TEST(scan_8_has_a_batch_axis) {
    expect_proof(SCAN_8("'' s x", "N 2", "N T 2", ONNX_INTS("directions", "1")), "f32[N,T,2]; N >= 1");
    EXPECT_FAULT(SCAN_8("'' s x", "N 2", "N T 2", ONNX_INTS("directions", "1 1")), "O006");
    EXPECT_FAULT(SCAN_8("'' s x", "3 2", "4 T 2", ""), "O012");
    EXPECT_FAULT(SCAN_8("'' s x", "N 2", "N T 3", ""), "G010");
    EXPECT_FAULT(SCAN_8("'' s ''", "N 2", "N T 2", ""), "O004");
    ONNX_OPEN(job, SCAN_8("n s x", "N 2", "N T 2", ""), UNDECLARED);
    assert_int_equal(job.model.node_count[IRP_UNCHECKED], 1);
    onnx_close(&job);
}

/* Both results are too large for an index, but only one is known before the run. */
#define INDEXED_BY(op, attributes) \
    NODES("17", X("2") ONNX_INITIALIZER("c", "1", "1", "float_data: 5"), ONNX_NODE_WITH(op, "c", "r", attributes) \
          ONNX_NODE_WITH("Cast", "r", "i", ONNX_INT("to", "7")) ONNX_NODE("Gather", "x i", "y"))

static irp_status status_of_constants(const char *model) {
    onnx_job job = {.file = onnx_write(model)};
    onnx_run(&job);
    irp_checker ck = irp_checker_make(NULL);
    irp_status status = job.status;
    if (status == IRP_OK) status = irp_check_constants(&ck, &job.model, irp_default_constant_options(&job.model, 0), irp_heap());
    onnx_close(&job);
    return status;
}

TEST(a_random_result_is_no_constant) {
    assert_int_equal(status_of_constants(INDEXED_BY("Exp", "")), IRP_INVALID);
    assert_int_equal(status_of_constants(INDEXED_BY("RandomNormalLike", "attribute { name: mean type: 1 f: 100 } ")), IRP_OK);
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_formula_keeps_the_type_of_its_input),
        cmocka_unit_test(a_formula_after_an_unchecked_node_has_a_rule),
        cmocka_unit_test(composed_reductions_check_their_axes),
        cmocka_unit_test(group_normalization_18_has_a_scale_for_each_group),
        cmocka_unit_test(batch_normalization_7_may_have_parameters_for_each_place),
        cmocka_unit_test(cross_entropy_has_classes_and_a_reduction),
        cmocka_unit_test(generated_tensors_have_a_shape_and_a_type),
        cmocka_unit_test(a_length_is_a_scalar_unless_it_is_computed),
        cmocka_unit_test(scan_8_has_a_batch_axis),
        cmocka_unit_test(a_random_result_is_no_constant),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
