/* The report for people: a line a finding, a line a file, and a line for the whole. */
#include "host/report.h"

static void begin_line(const irp_report *report) {
    irp_show_name(report->out, irp_str(report->current.path));
    irp_show(report->out, ": ");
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

static void print_place(FILE *out, const irp_place *place) {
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

static void print_finding(irp_report *report, const irp_finding *finding) {
    begin_line(report);
    print_place(report->out, &finding->place);
    irp_show(report->out, "%s %s: %s\n", irp_severity_name(finding->severity), finding->rule,
             finding->message);
}

static void print_cap(irp_report *report, const irp_outcome *outcome) {
    (void)outcome;
    if (!report->current.capped) return;
    begin_line(report);
    irp_show(report->out, "note: there are more findings; only the first %d of a severity are shown\n",
             IRP_REPORT_MAX_FINDINGS);
}

static void print_coverage(FILE *out, const irp_outcome *outcome) {
    irp_show(out, "; %s; ", irp_file_format(outcome->file));
    irp_show_node_states(out, irp_file_model(outcome->file));
    irp_show(out, "; weights %s", irp_weights_state(outcome->file));
    for (size_t i = 0; i < IRP_ITEM_COUNT(outcome->unchecked, irp_op_count); i++) {
        irp_show(out, "%s", i ? ", " : "; unchecked: ");
        irp_show_operator(out, &IRP_ITEMS(outcome->unchecked, irp_op_count)[i]);
    }
}

static void print_verdict(irp_report *report, const irp_outcome *outcome) {
    print_cap(report, outcome);
    begin_line(report);
    irp_show(report->out, "%s", irp_verdict_name(outcome->verdict));
    for (irp_severity severity = IRP_ERROR; severity <= IRP_WARNING; severity++) {
        if (report->current.shown[severity] == 0) continue;
        irp_show(report->out, ", ");
        irp_show_count(report->out, report->current.shown[severity], irp_severity_name(severity));
    }
    if (report->current.capped) irp_show(report->out, " shown");
    if (outcome->file) print_coverage(report->out, outcome);
    irp_show(report->out, "\n");
}

static void print_summary(irp_report *report) {
    const uint64_t *count = report->file_count;
    uint64_t total = count[IRP_VERDICT_VALID] + count[IRP_VERDICT_INVALID] + count[IRP_VERDICT_UNKNOWN];
    if (total < 2) return;
    irp_show(report->out,
             "%" PRIu64 " files: %" PRIu64 " valid, %" PRIu64 " invalid, %" PRIu64 " could not be checked\n",
             total, count[IRP_VERDICT_VALID], count[IRP_VERDICT_INVALID], count[IRP_VERDICT_UNKNOWN]);
}

const irp_report_style irp_text_style = {print_finding, print_verdict, print_summary};
const irp_report_style irp_findings_only_style = {print_finding, print_cap, NULL};
