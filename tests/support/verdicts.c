#include "tests/support/verdicts.h"

#include <stdlib.h>

findings expect_file(fixture file, uint32_t flags, irp_status status, const char *rules) {
    findings seen;
    irp_options options = findings_collect(&seen, flags);
    irp_model model;
    irp_status given = irp_open(file.bytes, file.size, &options, &model);
    free(file.bytes);
    if (given != status || strcmp(seen.rules, rules) != 0)
        fail_msg("expected status %d and '%s', got status %d and:\n%s", status, rules, given, seen.text);
    if (status != IRP_OK) assert_int_equal(model.graph_count + model.entry_count + model.buffer_count, 0);
    return seen;
}

fixture patched(const char *recipe, fixture_patch patch) {
    fixture file = recipe_write(recipe);
    fixture_apply(&file, patch);
    fixture_reseal(file.bytes, file.size);
    return file;
}

static void expect_bytes(fixture file, irp_span bytes) {
    assert_int_equal(file.size, bytes.len);
    assert_true(irp_span_equal(fixture_span(&file), bytes));
    free(file.bytes);
}

void expect_rebuilds_to(const irp_model *model, irp_span bytes) {
    expect_bytes(fixture_write(model), bytes);
    expect_bytes(fixture_rebuild(model), bytes);
}
