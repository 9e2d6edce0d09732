#include "host/report/show.h"

#include <stdarg.h>
#include <stdlib.h>

#include "host/model/proof.h"

void irp_show(FILE *out, const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)vfprintf(out, format, args);
    va_end(args);
}

void irp_show_name(FILE *out, irp_span name) {
    char text[IRP_ESCAPED_BYTES];
    (void)fputs(irp_escape(name, text, sizeof text), out);
}

void irp_show_count(FILE *out, uint64_t count, const char *noun) {
    irp_show(out, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

void irp_show_operator(FILE *out, const irp_op_count *op) {
    irp_show_name(out, op->domain);
    if (op->domain.len) irp_show(out, ".");
    irp_show_name(out, op->name);
}

static bool is_safe_to_paste(irp_span name) {
    static const char safe[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.:/+@-";
    for (size_t i = 0; i < name.len; i++)
        if (!memchr(safe, irp_span_u8(name, i), sizeof safe - 1)) return false;
    return true;
}

void irp_show_trust_list(FILE *out, const irp_op_count *ops, size_t count) {
    size_t listed = 0, left_out = 0;
    for (size_t i = 0; i < count; i++) {
        const irp_op_count *op = &ops[i];
        if (!op->unchecked || op->trusted) continue;
        if (is_safe_to_paste(op->domain) && is_safe_to_paste(op->name)) {
            if (listed++) irp_show(out, ",");
            irp_show_operator(out, op);
        } else {
            left_out++;
        }
    }
    if (left_out == 0) return;
    irp_show(out, "%s", listed ? " and " : "with ");
    irp_show_count(out, left_out, "name");
    irp_show(out, " in quotes");
}

void irp_show_node_states(FILE *out, const irp_model *model) {
    const uint32_t *count = model->node_count;
    irp_show_count(out, (uint64_t)count[IRP_PROVED] + count[IRP_DEFERRED] + count[IRP_UNCHECKED], "node");
    irp_show(out, " (%" PRIu32 " proved, %" PRIu32 " deferred, %" PRIu32 " unchecked)", count[IRP_PROVED],
             count[IRP_DEFERRED], count[IRP_UNCHECKED]);
}

void irp_show_weight_count(FILE *out, const irp_model *model) {
    irp_graph graph = {0};
    (void)irp_get_graph(model, 0, &graph);
    irp_show(out, "holds weights and no graph (");
    irp_show_count(out, graph.tensor_count, "tensor");
    irp_show(out, ")");
}

void irp_show_proved_count(FILE *out, const irp_model *model, const irp_proof *proof) {
    uint32_t proved = irp_proof_node_count(proof), deferred = model->node_count[IRP_DEFERRED];
    irp_show(out, "for all sizes: %" PRIu32 " of ", proved);
    irp_show_count(out, deferred, "deferred node");
    irp_show(out, " proved");
    if (proved < deferred) irp_show(out, ", %" PRIu32 " undecided", deferred - proved);
    uint32_t others = irp_proof_undecided_count(proof) - (deferred - proved);
    if (!others) return;
    irp_show(out, ", ");
    irp_show_count(out, others, "other node");
    irp_show(out, " undecided");
}

static unsigned count_unknown(const char *type) {
    unsigned count = strstr(type, "[*]") ? IRP_MAX_RANK + 1 : 0;
    for (; (type = strchr(type, '?')); type++) count++;
    return count;
}

const char *irp_best_output_type(const irp_model *model, const irp_proof *proof, uint32_t entry,
                                 uint32_t output, const irp_type *declared, char text[IRP_TYPE_TEXT_BYTES]) {
    const char *found = proof ? irp_proof_output_type(proof, entry, output) : NULL;
    irp_type_text(model, declared, text, IRP_TYPE_TEXT_BYTES);
    return found && count_unknown(found) <= count_unknown(text) ? found : text;
}

irp_memory_needs irp_memory_needs_of(const irp_model *model, const irp_proof *proof) {
    irp_footprint_detail detail = irp_measure_in_detail(model, irp_bounds_from(proof));
    /* A sum that leaves some tensors out and overstates others bounds nothing. */
    irp_memory_needs needs = {.footprint = detail.footprint.complete ? detail.footprint : irp_measure(model),
                              .uses_bounds = detail.uses_bounds};
    if (!irp_add_u64(needs.footprint.weights, needs.footprint.activations, &needs.total))
        needs.total = UINT64_MAX;
    return needs;
}

const char *irp_weights_state(const irp_file *file) {
    if (irp_file_model(file)->weights_verified) return "verified";
    return strcmp(irp_file_format(file), "irp") == 0 ? "not verified (deferred)"
                                                     : "not verified (the format has no checksum)";
}

/* "node 3 'conv1'", or as much of it as is known. */
static void print_part(FILE *out, const char **separator, const char *kind, uint32_t index, irp_span name) {
    if (index == IRP_NONE && name.len == 0) return;
    irp_show(out, "%s%s", *separator, kind);
    if (index != IRP_NONE) irp_show(out, " %" PRIu32, index);
    if (name.len) {
        irp_show(out, " '");
        irp_show_name(out, name);
        irp_show(out, "'");
    }
    *separator = ", ";
}

void irp_show_place(FILE *out, const irp_place *place) {
    const char *separator = "";
    if (place->offset != IRP_NO_OFFSET) {
        irp_show(out, "offset 0x%" PRIx64, place->offset);
        separator = ", ";
    }
    print_part(out, &separator, "graph", place->graph, place->graph_name);
    print_part(out, &separator, "node", place->node, place->node_name);
    if (place->op_name.len) {
        irp_show(out, "%s(", *separator ? " " : "");
        irp_show_name(out, place->op_name);
        irp_show(out, ")");
        separator = ", ";
    }
    print_part(out, &separator, "tensor", place->tensor, place->tensor_name);
    if (*separator) irp_show(out, ": ");
}

void irp_show_short_place(FILE *out, const irp_place *place) {
    const char *separator = "";
    print_part(out, &separator, "node", place->node, place->node_name);
    if (!*separator) print_part(out, &separator, "tensor", place->tensor, place->tensor_name);
}

#ifdef __GLIBC__
/* Its open_memstream does not tell of a write that failed. */
static ssize_t add_to_buffer(void *cookie, const char *bytes, size_t size) {
    irp_text_buffer *buffer = cookie;
    if (!irp_vector_append(irp_heap(), &buffer->text, (irp_span){(const uint8_t *)bytes, size}))
        buffer->failed = true;
    return (ssize_t)size;
}

bool irp_text_buffer_open(irp_text_buffer *buffer) {
    *buffer = (irp_text_buffer){0};
    buffer->out = fopencookie(buffer, "w", (cookie_io_functions_t){.write = add_to_buffer});
    return buffer->out != NULL;
}

bool irp_text_buffer_close(irp_text_buffer *buffer) {
    return fclose(buffer->out) == 0 && !buffer->failed;
}
#else
bool irp_text_buffer_open(irp_text_buffer *buffer) {
    *buffer = (irp_text_buffer){0};
    buffer->out = open_memstream(&buffer->written, &buffer->length);
    return buffer->out != NULL;
}

bool irp_text_buffer_close(irp_text_buffer *buffer) {
    bool failed = ferror(buffer->out);
    failed |= fclose(buffer->out) != 0;
    failed = failed || !irp_vector_append(irp_heap(), &buffer->text,
                                          (irp_span){(const uint8_t *)buffer->written, buffer->length});
    free(buffer->written);
    return !failed;
}
#endif
