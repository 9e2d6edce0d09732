#include "host/show.h"

#include <stdarg.h>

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

void irp_show_node_states(FILE *out, const irp_model *model) {
    const uint32_t *count = model->node_count;
    irp_show_count(out, (uint64_t)count[IRP_PROVED] + count[IRP_DEFERRED] + count[IRP_UNCHECKED], "node");
    irp_show(out, " (%" PRIu32 " proved, %" PRIu32 " deferred, %" PRIu32 " unchecked)", count[IRP_PROVED],
             count[IRP_DEFERRED], count[IRP_UNCHECKED]);
}

const char *irp_weights_state(const irp_file *file) {
    if (irp_file_model(file)->weights_verified) return "verified";
    return strcmp(irp_file_format(file), "irp") == 0 ? "not verified (deferred)"
                                                     : "not verified (the format has no checksum)";
}
