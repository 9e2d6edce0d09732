/* What the ONNX exporter refuses, and what survives it. tests/peers/test_export.py checks the numbers. */
#include "tests/support/json_model.h"
#include "tests/support/scratch.h"

static irp_status export_json(const char *text, findings *seen) {
    json_model source;
    if (json_model_load(&source, text, IRP_ALLOW_ALL) != IRP_OK) fail_msg("%s", source.seen.text);
    irp_options options = findings_collect(seen, 0);
    irp_status status = irp_save(&source.model, "out.onnx", &options);
    json_model_free(&source);
    return status;
}

TEST(what_onnx_lacks_is_refused_by_name) {
    findings seen;
    assert_int_equal(
        export_json(
            JSON_GRAPH(
                "'tensors': [{'name': 'x', 'type': 'f32', 'shape': [2]}], 'inputs': ['x'], 'outputs': []"),
            &seen),
        IRP_UNSUPPORTED);
    assert_string_equal(seen.rules, "X012");
    assert_int_equal(scratch_entry_count(), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(what_onnx_lacks_is_refused_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
