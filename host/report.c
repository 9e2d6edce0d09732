#include "host/report.h"

#include <stdlib.h>

irp_report *irp_report_new(irp_report_format format, FILE *out) {
    irp_report *report = calloc(1, sizeof *report);
    if (!report) return NULL;
    report->style = format == IRP_REPORT_JSON   ? &irp_json_style
                    : format == IRP_REPORT_TEXT ? &irp_text_style
                                                : &irp_findings_only_style;
    report->out = out;
    report->current.path = "";
    return report;
}

void irp_report_begin(irp_report *report, const char *path) {
    report->current = (struct irp_report_file){.path = path};
}

static void add_finding(irp_report *report, const irp_finding *finding) {
    struct irp_report_file *current = &report->current;
    uint32_t *shown = &current->shown[finding->severity == IRP_WARNING];
    bool decides_verdict = finding->status == IRP_INVALID && !current->shown_invalid;
    if (*shown >= IRP_REPORT_MAX_FINDINGS) current->capped = true;
    if (*shown >= IRP_REPORT_MAX_FINDINGS && !decides_verdict) return;
    ++*shown;
    if (decides_verdict) current->shown_invalid = true;
    report->style->finding(report, finding);
}

void irp_report_finding(void *report, const irp_finding *finding) {
    add_finding(report, finding);
}

void irp_report_end(irp_report *report, irp_status status, const irp_file *file) {
    irp_outcome outcome = {status == IRP_OK        ? IRP_VERDICT_VALID
                           : status == IRP_INVALID ? IRP_VERDICT_INVALID
                                                   : IRP_VERDICT_UNKNOWN,
                           status == IRP_OK ? file : NULL};
    if (outcome.file && !irp_count_operators(irp_file_model(file), true, &outcome.unchecked))
        report->incomplete = true;
    report->file_count[outcome.verdict]++;
    report->style->end_file(report, &outcome);
    irp_vector_free(irp_heap(), &outcome.unchecked);
    (void)fflush(report->out); /* a long scan shows its progress; ferror remembers a failure */
}

int irp_report_finish(irp_report *report) {
    if (report->style->finish) report->style->finish(report);
    bool written = fflush(report->out) == 0 && !ferror(report->out) && !report->incomplete;
    irp_verdict verdict = report->file_count[IRP_VERDICT_INVALID]               ? IRP_VERDICT_INVALID
                          : report->file_count[IRP_VERDICT_UNKNOWN] || !written ? IRP_VERDICT_UNKNOWN
                                                                                : IRP_VERDICT_VALID;
    free(report);
    return (int)verdict;
}
