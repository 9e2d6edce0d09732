/* irp_check_tflite: the importer, the validator and the policy, on one part of the file at a time. Each of
 * the three has a pass of its own, in which the others are quiet. So each sees the file as it would see a
 * whole model, and a finding of a later one holds back no check of an earlier. */
#include "convert/tflite/arena/parts.h"
#include "format/build/pool.h"
#include "irpack/tflite.h"
#include "validator/policy/policy.h"

typedef struct {
    tfl_parts parts; /* which calls back with this */
    irp_input input;
    tfl_need need;
    void *memory;
    irp_options options;    /* the caller's */
    irp_checker *validator; /* NULL before its pass */
    irp_prepared_policy policy;
    irp_checker *policy_checker; /* likewise */
    irp_measurement measurement;
    irp_footprint_places places;
    uint64_t live;
} file_check;

/* A tensor that a part carries over has been validated in the part that first had it. Only that it is
 * an output, and must then have a source, may be new. */
static void pass_on_new(void *context, const irp_finding *finding) {
    const file_check *check = context;
    const irp_place *place = &check->validator->place;
    bool is_no_source = irp_span_is(irp_str(finding->rule), "G003");
    if (place->node == IRP_NONE && place->tensor < check->parts.carried && !is_no_source) return;
    check->options.on_finding(check->options.context, finding);
}

/* Findings name the subgraph and the operator as the importer does, since the part will be gone. */
static void measure(file_check *check, irp_graph *graph) {
    const tfl_parts *parts = &check->parts;
    irp_footprint_detail *detail = &check->measurement.detail;
    irp_footprint before = detail->footprint;
    if (parts->part == 1) check->live = 0;
    graph->private_.depth = parts->import.states[parts->subgraph].depth;
    irp_measure_part(&check->measurement, graph, parts->carried, &check->live);
    detail->footprint.weights += parts->new_weights;
    irp_place place = parts->import.base.ck->place;
    place.tensor = IRP_NONE;
    place.tensor_name = IRP_EMPTY;
    if (detail->footprint.activations > before.activations) check->places.peak = place;
    if (detail->footprint.complete == before.complete) return;
    irp_checker *ck = check->policy_checker;
    irp_checker_enter(ck, graph);
    ck->place.tensor = detail->open_tensor;
    place.tensor = irp_checker_place(ck).tensor;
    irp_checker_clear_place(ck);
    place.tensor_name = irp_tflite_tensor_name(&parts->import, place.tensor);
    check->places.open = place;
    irp_tensor_type(graph, detail->open_tensor, &check->places.open_type);
}

static void judge(tfl_parts *parts, irp_model *model, irp_graph *graph) {
    file_check *check = (file_check *)parts;
    if (check->validator) irp_validate_part(check->validator, model, graph);
    if (!check->policy_checker || !graph) return;
    if (parts->is_second_time)
        measure(check, graph);
    else
        irp_check_operators(check->policy_checker, &check->policy, model);
}

static irp_checker quiet_checker(const file_check *check) {
    return irp_checker_make(&(irp_options){sizeof(irp_options), check->options.flags});
}

/* False if the import ended early. */
static bool run_pass(file_check *check, irp_checker *importer) {
    irp_pool pool;
    irp_allocator allocator = irp_pool_open(&pool, check->memory, (size_t)check->need.total);
    return irp_tflite_import_parts(&check->input, importer, irp_builder_new(&allocator), &check->need,
                                   &check->parts) == IRP_OK;
}

static irp_status check_model(file_check *check, irp_checker *ck) {
    if (!run_pass(check, ck)) return ck->status;
    irp_checker importer = quiet_checker(check);
    check->validator = ck;
    if (ck->options.on_finding) {
        ck->options.on_finding = pass_on_new;
        ck->options.context = check;
    }
    run_pass(check, &importer);
    return ck->status;
}

/* The validator runs again, since the policy reads its counts. */
static irp_status check_policy(file_check *check) {
    irp_checker ck = irp_policy_checker(&check->options), importer = quiet_checker(check);
    check->validator->options.on_finding = NULL;
    check->policy_checker = &ck;
    check->parts.looks_ahead = irp_limits_memory(check->policy.limits);
    check->measurement = IRP_MEASUREMENT_INIT;
    check->places.peak = ck.place;
    bool is_complete = run_pass(check, &importer);
    check->policy_checker = NULL;
    IRP_REQUIRE(&ck, is_complete, LIMIT, "measuring the file would pass the budget of work");
    irp_footprint_detail detail = irp_end_measurement(&check->measurement, 0);
    irp_check_limits(&ck, check->policy.limits, &detail, &check->places);
    return ck.status;
}

irp_status irp_check_tflite(const void *data, size_t size, irp_arena *arena, const irp_policy *policy,
                            const irp_options *options) {
    irp_checker ck = irp_checker_make(options);
    ck.options.flags |= IRP_STORED_SHAPES | IRP_VERDICT_ONLY;
    file_check check = {
        .parts.judge = judge, .input = {size ? (irp_span){data, size} : IRP_EMPTY}, .options = ck.options};
    IRP_REQUIRE(&ck, (data || size == 0) && arena, USAGE,
                "irp_check_tflite needs the file's bytes and an arena");
    arena->needed = 0;
    if (policy) IRP_TRY(irp_prepare_policy(&ck, policy, &check.policy));
    tfl_import *import = &check.parts.import;
    IRP_TRY(irp_tflite_verify(&check.input, &ck, &import->model, &import->is_circle));
    check.need = irp_tflite_need(import);
    uint64_t skipped = irp_padding((uintptr_t)arena->bytes, sizeof(uint64_t)),
             needed = skipped + check.need.total;
    IRP_REQUIRE(&ck, needed <= SIZE_MAX / 2, LIMIT,
                "checking it takes more memory than this host can address");
    arena->needed = (size_t)needed;
    IRP_REQUIRE(&ck, arena->bytes && arena->size >= needed, MEMORY,
                "checking it takes an arena of %zu bytes, and this one has %zu", arena->needed,
                arena->bytes ? arena->size : 0);
    check.memory = (uint8_t *)arena->bytes + skipped;
    IRP_TRY(check_model(&check, &ck));
    return policy ? check_policy(&check) : IRP_OK;
}
