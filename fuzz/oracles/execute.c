/* Valid means safe to run: an accepted model is run as it is, in each layout, and with its dimensions bound.
 */
#include <stdlib.h>

#include "fuzz/oracles/harness.h"
#include "irpack/irpack.h"
#include "validator/operator.h"

enum { MOST_INPUTS = 16, MOST_INPUT_BYTES = 1 << 14, MEMORY = 8 << 20, STEPS = 1 << 19, OPEN_SIZE = 2 };

typedef struct {
    irp_array array[MOST_INPUTS];
    irp_binding binding[MOST_INPUTS];
    uint32_t count;
    uint8_t bytes[MOST_INPUT_BYTES];
} inputs;

/* Every dimension that is not fixed is OPEN_SIZE. Strings are empty; the rest are mostly small numbers. */
static bool make_inputs(const irp_model *model, inputs *in) {
    static const uint8_t zeros[MOST_INPUT_BYTES];
    irp_entry entry;
    irp_graph graph;
    irp_tensor tensor;
    FUZZ_ASSERT(irp_get_entry(model, 0, &entry) && irp_get_graph(model, entry.graph, &graph));
    for (size_t i = 0; i < sizeof in->bytes; i++)
        in->bytes[i] = (uint8_t)(i % 8 == 0 ? i / 8 % 3 : i % 24 == 23 ? 0x3F * (i > 128) : 0);
    for (in->count = 0; irp_get_tensor(&graph, irp_u32_at(graph.inputs, in->count), &tensor); in->count++) {
        irp_type type = tensor.type;
        if (type.rank < 0) type.rank = 0;
        for (int i = 0; i < type.rank; i++)
            if (type.dim[i] < 0) type.dim[i] = OPEN_SIZE;
        if (in->count == MOST_INPUTS || !irp_type_is_fixed(&type) || !irp_size_fits(&type) ||
            irp_byte_size(&type) > MOST_INPUT_BYTES)
            return false;
        in->array[in->count] =
            (irp_array){type, {type.element == IRP_STRING ? zeros : in->bytes, (size_t)irp_byte_size(&type)}};
        in->binding[in->count] = (irp_binding){irp_input_name(model, 0, in->count), type.rank};
        memcpy(in->binding[in->count].dim, type.dim, sizeof type.dim);
    }
    return true;
}

/* A proved node can still meet a bad value, an unsupported one or the end of a budget, and nothing else. */
static void check_stop(void *context, const irp_finding *finding) {
    const irp_model *model = context;
    irp_graph graph;
    if (getenv("FUZZ_VERBOSE")) (void)fprintf(stderr, "run: %s: %s\n", finding->rule, finding->message);
    FUZZ_ASSERT(finding->status == IRP_INVALID || finding->status == IRP_UNSUPPORTED ||
                finding->status == IRP_LIMIT);
    if (!irp_get_graph(model, finding->place.graph, &graph) ||
        irp_get_node_state(&graph, finding->place.node) != IRP_PROVED)
        return;
    FUZZ_ASSERT(strstr("O010 O017 O018 Q001 Q004 T008 T010 R003 R004", finding->rule));
}

/* NULL if the run stops. */
static irp_outputs *run(const irp_model *model, const inputs *in) {
    irp_options options = {sizeof options, .on_finding = check_stop, .context = (void *)model};
    irp_request request = {sizeof request, 0, in->array, in->count, MEMORY, STEPS};
    irp_outputs *outputs;
    irp_status status = irp_run(model, &request, irp_heap(), &options, &outputs);
    FUZZ_ASSERT((status == IRP_OK) == (outputs != NULL));
    return outputs;
}

void fuzz_check_same_outputs(const irp_outputs *expected, const irp_outputs *found) {
    irp_array a, b;
    for (uint32_t i = 0; irp_get_output(expected, i, &a); i++) {
        FUZZ_ASSERT(irp_get_output(found, i, &b) && a.type.element == b.type.element);
        /* A loop that never runs can only say of its outputs what is declared, which binding improves. */
        FUZZ_ASSERT(irp_span_equal(a.bytes, b.bytes) &&
                    (a.bytes.len == 0 || irp_shapes_agree(&a.type, &b.type)));
    }
}

/* Whatever is valid converts to something valid, which runs as well as before. `expected` may be NULL. */
static void check_layouts(const irp_model *model, const inputs *in, const irp_outputs *expected) {
    irp_options options = {sizeof options, IRP_ALLOW_ALL};
    for (irp_layout layout = IRP_NCHW; layout <= IRP_NC4HW4; layout++) {
        irp_builder *builder = irp_builder_new(irp_heap());
        irp_model converted;
        FUZZ_ASSERT(irp_convert_layout(model, layout, builder, &options, &converted) == IRP_OK);
        FUZZ_ASSERT(model->node_count[IRP_DEFERRED] + model->node_count[IRP_UNCHECKED] ||
                    !converted.node_count[IRP_DEFERRED]);
        irp_request request = {sizeof request, 0, in->array, in->count, MEMORY, STEPS};
        irp_outputs *found = NULL;
        irp_status status = expected ? irp_run(&converted, &request, irp_heap(), NULL, &found) : IRP_OK;
        FUZZ_ASSERT(status == IRP_OK || status == IRP_LIMIT);
        if (found) fuzz_check_same_outputs(expected, found);
        irp_outputs_free(found);
        irp_builder_free(builder);
    }
}

void fuzz_execute(const irp_model *model) {
    inputs in;
    in.count = 0;
    bool runnable = make_inputs(model, &in);
    irp_outputs *plain = runnable ? run(model, &in) : NULL;
    check_layouts(model, &in, plain);
    if (!runnable) return;
    irp_options options = {sizeof options, IRP_ALLOW_ALL, .bindings = in.binding, .binding_count = in.count};
    irp_builder *builder = irp_builder_new(irp_heap());
    irp_model bound;
    if (irp_bind(model, builder, &options, &bound) == IRP_OK) {
        /* Through a file, so that findings name its own nodes. */
        irp_span file = fuzz_write_irp(&bound);
        FUZZ_ASSERT(fuzz_open(file, IRP_ALLOW_ALL, &bound) == IRP_OK);
        irp_outputs *folded = run(&bound, &in);
        if (plain && folded) fuzz_check_same_outputs(plain, folded);
        irp_outputs_free(folded);
        fuzz_free(file);
    }
    irp_builder_free(builder);
    irp_outputs_free(plain);
}
