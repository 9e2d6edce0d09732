/* A node that is proved without seeing an operand's value keeps its shape rule whatever that value is. It may
 * only find the value bad. This hides, and then changes, each list of integers in generated graphs. */
#include <stdio.h>

#include "fuzz/oracles/trial.h"
#include "generator/graphs.h"
#include "tests/support/findings.h"
#include "tests/support/unit.h"
#include "validator/check/stages.h"

enum { GRAPHS = 8000, MOST_BYTES = 128 };

typedef struct {
    const irp_graph *graph;
    uint32_t index, slot;
    irp_node node;
    irp_span value; /* of that input; no pointer hides it */
    bool results_fixed;
} experiment;

static void load(const irp_call *call, uint32_t slot, bool with_value, irp_operand *operand) {
    const experiment *x = call->context;
    irp_load_operand(x->graph, irp_index_at(x->node.inputs, slot), with_value, operand);
    if (with_value && slot == x->slot) operand->value = x->value;
}

static irp_status compare(irp_call *call, uint32_t index, const irp_type *computed) {
    experiment *x = call->context;
    x->results_fixed &= irp_type_is_fixed(computed);
    return irp_check_declared_result(call, x->graph, index, computed);
}

static bool is_proved_with(experiment *x, irp_span value, findings *seen) {
    irp_options options = findings_collect(seen, 0);
    irp_checker ck = irp_checker_make(&options);
    irp_call call;
    ck.mute_warnings = true;
    irp_begin_call(&call, &ck, irp_get_op(x->node.op), x->graph->model, irp_index_count(x->node.inputs),
                   x->node.outputs);
    call.load = load;
    call.yield = compare;
    call.context = x;
    x->value = value;
    x->results_fixed = true;
    return irp_bind_stored_attributes(&call, x->graph, x->index) == IRP_OK &&
           irp_apply_shape_rule(&call) == IRP_OK && call.all_fixed && x->results_fixed;
}

static bool holds_for_other_values(experiment *x, irp_span stored, unsigned width) {
    static const int64_t steps[] = {1, -1, 2, 7, -9, 100};
    for (size_t at = 0; at < stored.len; at += width) {
        for (size_t i = 0; i < IRP_COUNT(steps); i++) {
            uint8_t changed[MOST_BYTES];
            findings seen;
            memcpy(changed, stored.ptr, stored.len);
            irp_store(changed + at, irp_span_uint(stored, at, width) + (uint64_t)steps[i], width);
            if (is_proved_with(x, (irp_span){changed, stored.len}, &seen) || !seen.errors ||
                fuzz_is_bad_value(seen.rules))
                continue;
            print_error("%s, input %u: %s", irp_op_name(x->node.op), (unsigned)x->slot, seen.text);
            return false;
        }
    }
    return true;
}

static void try_node(experiment *x, unsigned *tried, unsigned *failed) {
    for (x->slot = 0; x->slot < irp_index_count(x->node.inputs); x->slot++) {
        irp_operand operand;
        findings seen;
        irp_load_operand(x->graph, irp_index_at(x->node.inputs, x->slot), true, &operand);
        if (!(irp_row_input(irp_get_op(x->node.op), x->slot)->flags & IRP_IN_VALUE) || !operand.value.ptr ||
            operand.value.len > MOST_BYTES || !irp_element_in(operand.type.element, IRP_INDICES) ||
            !is_proved_with(x, (irp_span){NULL, 0}, &seen))
            continue;
        ++*tried;
        *failed += !holds_for_other_values(x, operand.value, irp_element_bits(operand.type.element) / 8);
    }
}

TEST(a_proved_node_keeps_its_shapes_whatever_it_could_not_see) {
    unsigned tried = 0, failed = 0;
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        graph_choices choices;
        graph_case generated;
        irp_graph graph;
        graph_choices_from_seed(seed, &choices);
        assert_int_equal(graph_generate(&choices, 0, &generated), IRP_OK);
        for (uint32_t g = 0; irp_get_graph(&generated.model, g, &graph); g++)
            for (experiment x = {&graph}; irp_get_node(&graph, x.index, &x.node); x.index++)
                try_node(&x, &tried, &failed);
        graph_case_free(&generated);
    }
    assert_true(tried > GRAPHS / 10);
    assert_int_equal(failed, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_proved_node_keeps_its_shapes_whatever_it_could_not_see)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
