/* What the ONNX exporter refuses, and what survives it. tests/peers/test_export.py checks the numbers. */
#include <stdio.h>
#include <stdlib.h>

#include "convert/onnx/export/export.h"
#include "tests/support/json_model.h"
#include "tests/support/scratch.h"

#define X "{'name': 'x', 'type': 'f32', 'shape': [1, 1, 2, 2]}"
#define Y "{'name': 'y', 'type': 'f32'}"
#define GRAPH(tensors, nodes) \
    JSON_GRAPH("'inputs': ['x'], 'outputs': ['y'], 'tensors': [" tensors "], 'nodes': [" nodes "]")
#define NODE(op, inputs, attributes) \
    "{'op': '" op "', 'inputs': [" inputs "], 'outputs': ['y'], 'attributes': {" attributes "}}"
#define CUSTOM(format, domain, version, output) \
    "{'op': 'Custom', 'inputs': ['x'], 'outputs': ['" output "'], 'attributes': {'format': '" format \
    "', 'domain': '" domain "', 'name': 'Odd', 'version': " #version "}}"
#define ADD_W(members) GRAPH(X ", {'name': 'w', 'shape': [1], " members "}", NODE("Add", "'x', 'w'", ""))

static void load(json_model *source, const char *text) {
    if (json_model_load(source, text, IRP_ALLOW_ALL) != IRP_OK) fail_msg("%s", source->seen.text);
}

static irp_status export_json(const char *text, findings *seen) {
    json_model source;
    load(&source, text);
    irp_options options = findings_collect(seen, 0);
    irp_status status = irp_save(&source.model, "out.onnx", &options);
    json_model_free(&source);
    return status;
}

/* The JSON form of what comes back from an export. */
static fixture round_trip(const char *text) {
    findings seen;
    if (export_json(text, &seen) != IRP_OK) fail_msg("%s", seen.text);
    irp_file *file = scratch_load("out.onnx", 0);
    assert_int_equal(irp_save(irp_file_model(file), "back.json", NULL), IRP_OK);
    irp_close(file);
    return scratch_read("back.json");
}

TEST(what_onnx_lacks_is_refused_by_name) {
    static const char *const cases[][2] = {
        {ADD_W("'type': 'f32', 'role': 'variable'"), "'w' is a variable"},
        {ADD_W("'type': 'f32', 'role': 'stripped'"), "'w' is a constant whose data was stripped"},
        {GRAPH(X ", " Y, CUSTOM("tflite", "", 1, "y")), "'Odd' is an operator of the format 'tflite'"},
        {GRAPH(X ", " Y, CUSTOM("onnx", "", 30, "y")), "no version 30"},
        {GRAPH(X ", " Y, CUSTOM("onnx", "a", 1, "y") ", " CUSTOM("onnx", "a", 2, "z")), "versions 1 and 2"},
        {GRAPH(X, CUSTOM("onnx", "", 19, "z") ", " NODE("Gelu", "'x'", "")),
         "opset 19, which the model's unchecked nodes need, has no Gelu"},
        {GRAPH("{'name': 'x', 'type': 'i4', 'shape': [2]}", NODE("Concat", "'x', 'x'", "'axis': 0")),
         "no Concat of i4"},
        {GRAPH("{'name': 'x', 'type': 'u4', 'shape': [2]},"
               "{'name': 'n', 'type': 'i64', 'shape': [1], 'data': [1]}",
               NODE("OneHot", "'n', 'n', 'x'", "")),
         "no OneHot of u4"},
        {GRAPH(X ", {'name': 's', 'type': 'i64', 'shape': [4], 'data': [1, 1, 3, 3]}",
               NODE("Resize", "'x', null, null, 's'", "'coordinate_transformation_mode': 'asymmetric_1024'")),
         "'asymmetric_1024'"},
        {GRAPH(X, NODE("Resource", "", "")), "no Resource"},
        {"{'irpack': 1, 'graphs': [{'inputs': ['x'], 'outputs': ['x'], 'tensors': [" X "]}],"
         "'entries': [{'name': 'a', 'graph': 0}, {'name': 'b', 'graph': 0}]}",
         "2 entries"}};
    for (size_t i = 0; i < IRP_COUNT(cases); i++) {
        findings seen;
        assert_int_equal(export_json(cases[i][0], &seen), IRP_UNSUPPORTED);
        assert_string_equal(seen.rules, "X012");
        expect_words(seen.text, cases[i][1]);
        assert_int_equal(scratch_entry_count(), 0);
    }
}

TEST(opset_is_the_lowest_that_serves) {
    static const struct {
        const char *model;
        uint8_t opset;
    } cases[] = {
        {GRAPH(X, NODE("Relu", "'x'", "")), 13},
        {GRAPH("{'name': 'x', 'type': 'i8', 'shape': [2]}", NODE("Relu", "'x'", "")), 14},
        {GRAPH(X, NODE("Shape", "'x'", "'start': 1")), 15},
        {GRAPH(X ", {'name': 'e', 'type': 'bf16', 'shape': [], 'data': [2]}", NODE("Pow", "'x', 'e'", "")),
         15},
        {GRAPH(X, NODE("Gelu", "'x'", "")), 20},
        {GRAPH(X, NODE("Cast", "'x'", "'to': 30")), 28},
        {GRAPH(X, "{'op': 'Custom', 'inputs': ['x'], 'outputs': ['z'],"
                  " 'attributes': {'format': 'onnx', 'name': 'Softsign', 'version': 9}}, " NODE("Softmax",
                                                                                                "'x'", "")),
         9}};
    for (size_t i = 0; i < IRP_COUNT(cases); i++) {
        findings seen;
        assert_int_equal(export_json(cases[i].model, &seen), IRP_OK);
        fixture file = scratch_read("out.onnx");
        irp_span bytes = fixture_span(&file);
        assert_int_equal(irp_span_u8(bytes, bytes.len - 1), cases[i].opset); /* the file's last field */
        free((void *)bytes.ptr);
        irp_close(scratch_load("out.onnx", 0));
    }
}

static const char vendor_model[] =
    "{'irpack': 1, 'metadata': [{'key': 'onnx.model_version', 'value': '007'}], 'graphs': ["
    "{'name': 'inner', 'captures': ['c'], 'outputs': ['c', 'c'], 'tensors': [{'name': 'c', 'type': 'f32'}]},"
    "{'inputs': ['x', 'd'], 'outputs': ['y'], 'tensors': [{'name': 'x', 'type': 'f32', 'shape': ['batch']},"
    " {'name': 'd', 'type': 'bool', 'shape': [1], 'hex': '02'},"
    " {'name': 'y', 'type': 'f32', 'containers': ['sequence', {'map': 'i64'}]},"
    " {'name': 'k', 'type': 'string', 'shape': [2], 'data': ['one', '']},"
    " {'name': 't', 'type': 'f16', 'shape': [5], 'role': 'scratch'}],"
    " 'nodes': [{'op': 'Custom', 'inputs': ['d', null, 'x'], 'outputs': ['y'],"
    "  'attributes': {'format': 'onnx', 'domain': 'com.example', 'name': 'Odd', 'version': 3},"
    "  'own': [{'name': 'g', 'kind': 'graph', 'value': 'inner'}, {'name': 'k', 'kind': 'tensor', 'value': "
    "'k'},"
    "   {'name': 'n', 'kind': 'ints', 'value': [-1, 300]}, {'name': 't', 'kind': 'tensor', 'value': "
    "'t'}]}]}]}";

TEST(vendor_node_and_ports_come_back_whole) {
    static const char *const words[] = {
        "\"com.example\"",    "\"version\": 3", "[-1, 300]",         "[\"one\", \"\"]",
        "\"scratch\"",        "\"inner\"",      "\"batch\"",         "[true]",
        "{\"map\": \"i64\"}", "\"007\"",        "\"d\", null, \"x\""};
    fixture back = round_trip(vendor_model);
    const char *text = (const char *)fixture_span(&back).ptr;
    for (size_t i = 0; i < IRP_COUNT(words); i++) expect_words(text, words[i]);
    free((void *)text);
}

TEST(an_attention_scale_of_minus_zero_is_left_out) {
    fixture back = round_trip(GRAPH(X, NODE("Attention", "'x', 'x', 'x'", "'scale': -0.0")));
    const char *text = (const char *)fixture_span(&back).ptr;
    expect_words(text, "\"Attention\"");
    assert_null(strstr(text, "scale"));
    free((void *)text);
}

TEST(ports_keep_their_names_and_other_names_give_way) {
    fixture back = round_trip(
        "{'irpack': 1, 'graphs': [{'inputs': [0], 'outputs': [2, 2, 0], 'tensors': [{'type': 'f32', 'shape': "
        "[]},"
        "{'name': 'out', 'type': 'f32', 'shape': []}, {'name': 'in', 'type': 'f32', 'shape': []}],"
        "'nodes': [{'op': 'Neg', 'inputs': [0], 'outputs': [1]}, {'op': 'Neg', 'inputs': [1], 'outputs': "
        "[2]}]}],"
        "'entries': [{'name': 'e', 'graph': 0, 'inputs': ['in'], 'outputs': ['out', 'out_1', 'in']}]}");
    const char *text = (const char *)fixture_span(&back).ptr;
    expect_words(text, "\"outputs\": [\"out\", \"out_1\", \"in\"]");
    expect_words(text, "\"inputs\": [\"in\"], \"outputs\": [\"out_2\"]");
    free((void *)text);
}

TEST(graphs_that_double_at_each_level_meet_a_limit) {
    char text[8192] = "{'irpack': 1, 'graphs': [";
    for (int level = 0; level <= 30; level++) {
        size_t end = strlen(text);
        (void)snprintf(text + end, sizeof text - end,
                       level ? ", {'inputs': ['c'], 'outputs': ['y'], 'tensors': [{'name': 'c', 'type': "
                               "'bool', 'shape': []}], 'nodes': [" NODE(
                                   "If", "'c', 'c'", "'then_branch': %d, 'else_branch': %d") "]}%s"
                             : "{'inputs': ['c'], 'outputs': ['c'], 'tensors': [{'name': 'c', 'type': "
                               "'bool', 'shape': []}]}",
                       level - 1, level - 1, level == 30 ? "]}" : "");
    }
    findings seen;
    assert_int_equal(export_json(text, &seen), IRP_LIMIT);
    expect_words(seen.text, "repeats a subgraph");
}

typedef struct {
    unsigned allowed;
    size_t live;
} rationed;

static void *resize_rationed(void *context, void *block, size_t old_size, size_t new_size) {
    rationed *heap = context;
    if (new_size && heap->allowed-- == 0) return NULL;
    heap->live += new_size - old_size;
    return irp_heap()->resize(irp_heap()->context, block, old_size, new_size);
}

static bool discard(void *context, uint64_t offset, const void *data, size_t size) {
    (void)context, (void)offset, (void)data;
    return size > 0;
}

TEST(each_allocation_may_fail_and_nothing_leaks) {
    static const char *const models[] = {
        vendor_model, GRAPH(X, NODE("QuantizeRows", "'x'", "'asymmetric': 1")),
        GRAPH(X, NODE("Raster", "'x'", "'shape': [3], 'regions': [0, 1, 2, 2, 0, 0, 2, 1, 0, 0, 1, 1]"))};
    for (size_t i = 0; i < IRP_COUNT(models); i++) {
        json_model source;
        load(&source, models[i]);
        irp_status status = IRP_NO_MEMORY;
        for (unsigned allowed = 0; status == IRP_NO_MEMORY; allowed++) {
            rationed heap = {allowed};
            irp_allocator allocator = {resize_rationed, &heap};
            irp_checker ck = irp_checker_make(NULL);
            irp_onnx_export *export;
            status = irp_onnx_plan(&source.model, &ck, &allocator, &export);
            if (status == IRP_OK) status = irp_onnx_write_model(export, &ck, IRP_EMPTY, &(irp_sink){discard});
            irp_onnx_export_free(export);
            assert_int_equal(heap.live, 0);
            assert_int_equal(status == IRP_OK, heap.allowed <= allowed); /* it wraps at the failure */
        }
        assert_int_equal(status, IRP_OK);
        json_model_free(&source);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(what_onnx_lacks_is_refused_by_name),
        SCRATCH_TEST(opset_is_the_lowest_that_serves),
        SCRATCH_TEST(vendor_node_and_ports_come_back_whole),
        SCRATCH_TEST(an_attention_scale_of_minus_zero_is_left_out),
        SCRATCH_TEST(ports_keep_their_names_and_other_names_give_way),
        SCRATCH_TEST(graphs_that_double_at_each_level_meet_a_limit),
        cmocka_unit_test(each_allocation_may_fail_and_nothing_leaks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
