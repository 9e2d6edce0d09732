/* irp_compare finds no difference where there is none, and agrees with two plain runs where there is. */
#include <math.h>

#include "fuzz/oracles/trial.h"
#include "validator/ops/operator.h"

static irp_trial exact_trial(const fuzz_trial *trial, bool seeded, fuzz_dice *dice) {
    return (irp_trial){sizeof(irp_trial),
                       trial->input,
                       seeded ? 0 : trial->request.input_count,
                       fuzz_roll(dice),
                       .max_memory = FUZZ_RUN_MEMORY,
                       .max_steps = FUZZ_RUN_STEPS,
                       .trials = 1 + fuzz_below(dice, 3)};
}

static irp_status compare(const irp_model *a, const irp_model *b, uint32_t entry, const irp_trial *settings,
                          irp_comparison *result) {
    fuzz_findings seen;
    irp_options options = fuzz_collect_any(&seen, 0);
    fixture_heap heap = {0};
    irp_allocator allocator = fuzz_allocator(&heap);
    irp_subject subjects[] = {{a, &options, entry}, {b, &options, entry}};
    irp_evidence evidence;
    irp_trial trial = *settings;
    trial.evidence = &evidence;
    irp_status status = irp_compare(subjects, &trial, &allocator, result);
    FUZZ_ASSERT((status == IRP_OK) == (evidence.trials > 0) && evidence.trials <= trial.trials);
    FUZZ_ASSERT(evidence.rows_read <= evidence.rows && !(fabs(evidence.least_cosine) > 1 + 1e-9));
    /* With no tolerance, the outputs differ just where there is an error. */
    FUZZ_ASSERT((evidence.largest_error > 0) == (result->different_outputs > 0));
    FUZZ_ASSERT(status == seen.status && heap.live_bytes == 0);
    FUZZ_ASSERT((status == IRP_OK) == (result->outputs + result->inner > 0));
    FUZZ_ASSERT(result->different_outputs <= result->outputs && result->different_inner <= result->inner);
    const irp_difference *first = &result->first;
    FUZZ_ASSERT(fuzz_is_printable(first->value[0]) && fuzz_is_printable(first->value[1]));
    for (int i = 0; first->count > 0 && i < first->type[0].rank; i++)
        FUZZ_ASSERT(first->element[i] >= 0 && first->element[i] < first->type[0].dim[i]);
    return status;
}

/* With itself, or with itself in another layout. */
static void check_equal(const fuzz_trial *trial, fuzz_dice *dice) {
    irp_options options = {sizeof options, IRP_ALLOW_ALL};
    irp_builder *builder = irp_builder_new(irp_heap());
    irp_layout layout = (irp_layout)fuzz_below(dice, IRP_NC4HW4 + 1);
    irp_model twin = *trial->model;
    if (layout != IRP_PLAIN && !fuzz_overflows_as_reals(trial->model))
        FUZZ_ASSERT(irp_convert_layout(trial->model, layout, builder, &options, &twin) == IRP_OK);
    bool seeded = fuzz_below(dice, 2);
    irp_trial settings = exact_trial(trial, seeded, dice);
    irp_comparison result;
    irp_status status = compare(trial->model, &twin, trial->request.entry, &settings, &result);
    FUZZ_ASSERT(result.different_outputs == 0 && (result.different_inner == 0 || layout != IRP_PLAIN));
    FUZZ_ASSERT(seeded || !trial->outputs || (status != IRP_INVALID && status != IRP_UNSUPPORTED));
    irp_builder_free(builder);
}

/* Bits that differ may still stand for equal reals, but not for equal integers. */
static void check_count(const fuzz_trial *trial, const irp_outputs *other, const irp_comparison *result) {
    uint32_t least = 0, most = 0;
    irp_array a, b;
    for (uint32_t i = 0; irp_get_output(trial->outputs, i, &a) && irp_get_output(other, i, &b); i++) {
        if (fuzz_arrays_equal(&a, &b) && irp_types_agree(&a.type, &b.type)) {
            most += a.type.containers || /* whose empty members may differ in shape */
                    irp_tensor_is_quantized(&trial->graph, irp_u32_at(trial->graph.outputs, i));
            continue;
        }
        most++;
        least += irp_element_in(a.type.element, IRP_INTEGERS | IRP_T(BOOL) | IRP_T(STRING)) &&
                 a.type.layout != IRP_NC4HW4 &&
                 !irp_tensor_is_quantized(&trial->graph, irp_u32_at(trial->graph.outputs, i));
    }
    FUZZ_ASSERT(least <= result->different_outputs && result->different_outputs <= most);
}

static bool has_default(const irp_graph *graph) {
    irp_tensor port;
    for (uint32_t i = 0; irp_get_tensor(graph, irp_u32_at(graph->inputs, i), &port); i++)
        if (port.buffer != IRP_NONE) return true;
    return false;
}

/* With a copy in which one bit of one buffer has changed. */
static void check_changed(const fuzz_trial *trial, fuzz_dice *dice) {
    if (!trial->outputs || trial->model->buffer_count == 0) return;
    irp_blob blob = irp_get_blob(trial->model, fuzz_below(dice, trial->model->buffer_count));
    if (blob.size == 0) return;
    fixture file = fixture_copy(trial->file);
    size_t at = (size_t)(blob.data - trial->file.ptr) + fuzz_below(dice, blob.size);
    file.bytes[at] ^= (uint8_t)(1U << fuzz_below(dice, 8));
    fixture_reseal(file.bytes, file.size);
    irp_model twin;
    irp_outputs *other = NULL;
    irp_trial settings = exact_trial(trial, false, dice);
    irp_comparison result;
    if (fuzz_open(fixture_span(&file), IRP_ALLOW_ALL, &twin) == IRP_OK &&
        compare(trial->model, &twin, trial->request.entry, &settings, &result) == IRP_OK &&
        !has_default(&trial->graph) && irp_run(&twin, &trial->request, irp_heap(), NULL, &other) == IRP_OK)
        check_count(trial, other, &result);
    irp_outputs_free(other);
    fuzz_free(fixture_span(&file));
}

/* A model whose one input is its output. */
static bool build_echo(irp_builder *builder, const irp_tensor *like, irp_model *echo) {
    irp_draft *graph = irp_begin_graph(builder, IRP_EMPTY);
    irp_tensor port = {irp_str("x"), IRP_ROLE_INPUT, IRP_NONE, .quantization = like->quantization,
                       .type = like->type};
    uint32_t index = irp_add_tensor(graph, &port);
    irp_indices ports = {&index, 1};
    irp_add_entry(builder, IRP_EMPTY, irp_end_graph(graph, ports, 0, ports), NULL);
    return irp_finish(builder, NULL, echo) == IRP_OK;
}

/* Ports that store their values in the ways of two of the model's tensors. */
static void check_ports(const fuzz_trial *trial, fuzz_dice *dice) {
    irp_tensor like[2];
    for (int s = 0; s < 2; s++)
        if (!irp_get_tensor(&trial->graph, fuzz_below(dice, trial->graph.tensor_count + UINT64_C(1)),
                            &like[s]))
            return;
    if (fuzz_below(dice, 2)) {
        uint8_t element = like[1].type.element;
        like[1].type = like[0].type;
        like[1].type.element = fuzz_below(dice, 2) ? element : (uint8_t)fuzz_below(dice, IRP_I2 + 1);
    }
    irp_builder *builder[] = {irp_builder_new(irp_heap()), irp_builder_new(irp_heap())};
    irp_model echo[2];
    irp_trial settings = exact_trial(trial, true, dice);
    irp_comparison result;
    if (build_echo(builder[0], &like[0], &echo[0]) && build_echo(builder[1], &like[1], &echo[1]) &&
        compare(&echo[0], &echo[1], 0, &settings, &result) == IRP_OK)
        FUZZ_ASSERT(result.different_outputs == 0 || like[0].type.element != like[1].type.element ||
                    like[0].type.layout != like[1].type.layout || like[0].quantization.scheme ||
                    like[1].quantization.scheme);
    for (int s = 0; s < 2; s++) irp_builder_free(builder[s]);
}

void fuzz_check_comparison(const fuzz_trial *trial, fuzz_dice dice) {
    check_equal(trial, &dice);
    check_changed(trial, &dice);
    check_ports(trial, &dice);
}
