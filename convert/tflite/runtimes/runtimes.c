#include "convert/tflite/runtimes/runtimes.h"

#include <stdio.h>

/* How the data and the input after it broadcast. */
typedef struct {
    bool shapes_differ, has_single_element;
    uint32_t rank, runs; /* a run is of adjacent axes that broadcast alike */
} broadcast;

static int32_t size_from_end(irp_span shape, uint32_t axis) {
    uint32_t rank = irp_index_count(shape);
    return axis < rank ? irp_fb_i32_at(shape, rank - 1 - axis) : 1;
}

static broadcast broadcast_of(const tfl_kernel_call *call) {
    irp_span a = tfl_ints(call->data, TFL_TENSOR_SHAPE),
             b = tfl_ints(tfl_call_input(call, irp_tflite_kernel(call->code)->data + 1U), TFL_TENSOR_SHAPE);
    broadcast found = {.shapes_differ = !irp_span_equal(a, b),
                       .rank = irp_index_count(a.len > b.len ? a : b)};
    unsigned last = 0, seen = 0; /* bit 0: the first operand is longer than 1; bit 1: the second is */
    for (uint32_t axis = 0; axis < found.rank; axis++) {
        unsigned longer = (size_from_end(a, axis) != 1 ? 1U : 0) | (size_from_end(b, axis) != 1 ? 2U : 0);
        if (longer == 0 || longer == last) continue;
        found.runs++;
        seen |= longer;
        last = longer;
    }
    found.has_single_element = seen != 3;
    return found;
}

static bool is_computed(const tfl_kernel_call *call, uint32_t position) {
    if (!irp_fb_is_present(tfl_call_input(call, position))) return false;
    const irp_slot *slot = &call->import->base.slots[irp_index_at(call->inputs, position)];
    return slot->is_input || slot->writer != IRP_NONE;
}

/* Strings, complex numbers, and floats and integers that are shorter than those tried. */
static bool is_untried(unsigned kind) {
    enum { STRING = 5, C64 = 8, C128 = 11 };
    return kind == STRING || kind == C64 || kind == C128 || kind == TFL_KIND_I4 || kind >= TFL_KIND_Q4;
}

static bool breaks(const tfl_kernel_call *call, const tfl_limit *limit) {
    /* The kernels of TFLite Micro that refuse any type list those that they take, and all were tried. */
    if (limit->runtime == TFL_MICRO && limit->form == TFL_LIMIT_DATA_KIND && is_untried(call->kind))
        return true;
    if (limit->runtime == TFL_MICRO && limit->form == TFL_LIMIT_RESULT_KIND &&
        is_untried(irp_tflite_kind(call->result)))
        return true;
    if (!(limit->data_kinds >> call->kind & 1)) return false;
    switch (limit->form) {
    case TFL_LIMIT_DATA_KIND: return true;
    case TFL_LIMIT_INPUT_KIND:
        return limit->operand_kinds >> irp_tflite_kind(tfl_call_input(call, limit->value)) & 1;
    case TFL_LIMIT_RESULT_KIND: return limit->operand_kinds >> irp_tflite_kind(call->result) & 1;
    case TFL_LIMIT_COMPUTED_INPUT: return is_computed(call, limit->value);
    case TFL_LIMIT_ABSENT_INPUT: return irp_fb_i32_at(call->inputs, limit->value) == TFL_ABSENT;
    case TFL_LIMIT_RANK: return tfl_stored_rank(call->data) > limit->value;
    default: break;
    }
    broadcast found = broadcast_of(call);
    if (!found.shapes_differ) return false;
    if (limit->form == TFL_LIMIT_BROADCAST_RUNS) return found.runs > limit->value;
    return found.rank > limit->value &&
           (limit->form == TFL_LIMIT_BROADCAST_RANK || !found.has_single_element);
}

static tfl_kernel_verdict judge(const tfl_kernel_call *call, tfl_runtime runtime) {
    const tfl_kernel *kernel = irp_tflite_kernel(call->code);
    if (runtime == TFL_LITERT ? !kernel->greatest_version : !kernel->is_in_micro)
        return (tfl_kernel_verdict){TFL_REFUSES, IRP_WORDS("it has no kernel for the operator")};
    for (unsigned i = 0; i < kernel->limit_count; i++) {
        const tfl_limit *limit = &kernel->limits[i];
        if (limit->runtime == runtime && breaks(call, limit))
            return (tfl_kernel_verdict){(tfl_outcome)limit->outcome, .limit = limit};
    }
    tfl_kernel_verdict hazard = irp_tflite_find_hazard(call, runtime);
    const char *reason = hazard.outcome == TFL_RUNS ? irp_tflite_find_refusal(call, runtime) : NULL;
    return reason ? (tfl_kernel_verdict){TFL_REFUSES, IRP_WORDS(reason)} : hazard;
}

static const char *kind_name(unsigned kind) {
    static const char *const names[TFL_KIND_OTHER + 1] = {[TFL_KIND_F32] = "f32",
                                                          [TFL_KIND_F16] = "f16",
                                                          [TFL_KIND_F64] = "f64",
                                                          [TFL_KIND_BOOL] = "bool",
                                                          [TFL_KIND_I8] = "unquantized i8",
                                                          [TFL_KIND_U8] = "unquantized u8",
                                                          [TFL_KIND_I16] = "unquantized i16",
                                                          [TFL_KIND_U16] = "u16",
                                                          [TFL_KIND_I32] = "i32",
                                                          [TFL_KIND_U32] = "u32",
                                                          [TFL_KIND_I64] = "i64",
                                                          [TFL_KIND_U64] = "u64",
                                                          [TFL_KIND_Q8] = "quantized i8",
                                                          [TFL_KIND_QU8] = "quantized u8",
                                                          [TFL_KIND_Q16] = "quantized i16",
                                                          [TFL_KIND_Q4] = "quantized i4"};
    return names[kind] ? names[kind] : "another type";
}

static irp_phrase reason_of(const tfl_kernel_call *call, const tfl_kernel_verdict *verdict) {
    irp_phrase phrase;
    const tfl_limit *limit = verdict->limit;
    const char *data = kind_name(call->kind);
#define SAY(...) (void)snprintf(phrase.text, sizeof phrase.text, __VA_ARGS__)
    if (!limit)
        SAY("%s", verdict->reason);
    else if (limit->form == TFL_LIMIT_DATA_KIND)
        SAY("its kernel does not take %s", data);
    else if (limit->form == TFL_LIMIT_INPUT_KIND)
        SAY("with data of %s, its kernel does not take %s as input %u", data,
            kind_name(irp_tflite_kind(tfl_call_input(call, limit->value))), limit->value);
    else if (limit->form == TFL_LIMIT_RESULT_KIND)
        SAY("its kernel does not make %s of %s", kind_name(irp_tflite_kind(call->result)), data);
    else if (limit->form == TFL_LIMIT_COMPUTED_INPUT)
        SAY("its kernel needs a constant as input %u", limit->value);
    else if (limit->form == TFL_LIMIT_ABSENT_INPUT)
        SAY("its kernel needs input %u", limit->value);
    else
        SAY("its kernel %s %s up to a rank of %u", limit->form == TFL_LIMIT_RANK ? "takes" : "broadcasts",
            data, limit->value);
#undef SAY
    return phrase;
}

static void check_for_target(const tfl_kernel_call *call, tfl_runtime runtime, int32_t version) {
    irp_checker *ck = call->import->base.ck;
    const tfl_kernel *kernel = irp_tflite_kernel(call->code);
    const char *title = irp_tflite_runtime_titles[runtime];
    tfl_kernel_verdict verdict = judge(call, runtime);
    if (verdict.outcome != TFL_RUNS)
        IRP_REFUSE_FOR_TARGET(ck, "%s %s: %s", title,
                              verdict.outcome == TFL_ABORTS ? "aborts or corrupts memory" : "cannot run it",
                              reason_of(call, &verdict).text);
    else if (runtime == TFL_LITERT && (version < kernel->least_version || version > kernel->greatest_version))
        IRP_REFUSE_FOR_TARGET(ck, "%s has versions %u to %u of the operator, and this is version %" PRId32,
                              title, kernel->least_version, kernel->greatest_version, version);
}

/* A node that both refuse cleanly passes, since delegates and vendors' kernels add types. */
static void check_for_any(const tfl_kernel_call *call) {
    irp_checker *ck = call->import->base.ck;
    tfl_kernel_verdict verdicts[] = {judge(call, TFL_LITERT), judge(call, TFL_MICRO)};
    tfl_runtime aborting = verdicts[TFL_LITERT].outcome == TFL_ABORTS ? TFL_LITERT : TFL_MICRO,
                other = aborting == TFL_LITERT ? TFL_MICRO : TFL_LITERT;
    if (verdicts[aborting].outcome != TFL_ABORTS) return;
    if (verdicts[other].outcome == TFL_RUNS)
        irp_advise(ck, IRP_RULE_NO_ABORT, "%s aborts or corrupts memory: %s",
                   irp_tflite_runtime_titles[aborting], reason_of(call, &verdicts[aborting]).text);
    else
        IRP_NOTE(ck, NO_ABORT, "%s aborts or corrupts memory: %s; %s does not run it either",
                 irp_tflite_runtime_titles[aborting], reason_of(call, &verdicts[aborting]).text,
                 irp_tflite_runtime_titles[other]);
}

static void check_custom(const tfl_import *import, tfl_runtime runtime, irp_span name) {
    for (size_t i = 0; i < irp_tflite_custom_kernel_count; i++)
        if (irp_tflite_custom_kernels[i].is_in[runtime] &&
            irp_span_is(name, irp_tflite_custom_kernels[i].name))
            return;
    irp_require_registered(import->base.ck, &import->base.input->target, irp_tflite_runtime_titles[runtime],
                           irp_str("custom"), name);
}

void irp_tflite_check_kernels(const tfl_import *import, irp_fb_table op, const tfl_opcode *opcode) {
    irp_target_runtime target = import->base.input->target.runtime;
    tfl_runtime runtime = target == IRP_TARGET_LITERT ? TFL_LITERT : TFL_MICRO;
    /* Only the gate has a target, and it has every operator. */
    bool has_target = IRP_HAS_ALL && (target == IRP_TARGET_LITERT || target == IRP_TARGET_TFLITE_MICRO);
    if (import->is_circle || !irp_tflite_kernel(opcode->code)) return;
    if (opcode->code == TFL_CUSTOM) {
        if (has_target) check_custom(import, runtime, opcode->name);
        return;
    }
    irp_span outputs = tfl_ints(op, TFL_OP_OUTPUTS);
    tfl_kernel_call call = {import, opcode->code, tfl_ints(op, TFL_OP_INPUTS), irp_index_count(outputs)};
    if (tfl_byte(op, TFL_OP_OPTIONS_TYPE)) call.options = irp_fb_child(op, TFL_OP_OPTIONS);
    if (outputs.len) call.result = irp_fb_item(import->subgraph, TFL_GRAPH_TENSORS, irp_index_at(outputs, 0));
    call.data = tfl_call_input(&call, irp_tflite_kernel(call.code)->data);
    call.kind = irp_tflite_kind(call.data);
    if (has_target)
        check_for_target(&call, runtime, opcode->version);
    else
        check_for_any(&call);
}
