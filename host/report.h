/* A report's bookkeeping, and the styles that write it out. */
#ifndef IRP_HOST_REPORT_H
#define IRP_HOST_REPORT_H

#include "host/show.h"

/* Each is its exit code. */
typedef enum { IRP_VERDICT_VALID, IRP_VERDICT_INVALID, IRP_VERDICT_UNKNOWN, IRP_VERDICT_COUNT } irp_verdict;

typedef struct {
    irp_verdict verdict;
    const irp_file *file; /* NULL unless it is valid */
    irp_vector unchecked; /* irp_op_count */
} irp_outcome;

typedef struct {
    void (*finding)(irp_report *report, const irp_finding *finding);
    void (*end_file)(irp_report *report, const irp_outcome *outcome);
    void (*finish)(irp_report *report);
} irp_report_style;

struct irp_report {
    const irp_report_style *style;
    FILE *out;
    bool incomplete; /* memory ran out */
    uint64_t file_count[IRP_VERDICT_COUNT];
    struct irp_report_file {
        const char *path;
        uint32_t shown[2]; /* by irp_severity */
        bool shown_invalid, capped;
    } current;
    struct json_t *files, *findings; /* of the JSON style; NULL until they are needed */
};

extern const irp_report_style irp_text_style, irp_findings_only_style, irp_json_style;

static inline const char *irp_verdict_name(irp_verdict verdict) {
    return verdict == IRP_VERDICT_VALID     ? "valid"
           : verdict == IRP_VERDICT_INVALID ? "invalid"
                                            : "could not check";
}

static inline const char *irp_severity_name(irp_severity severity) {
    return severity == IRP_ERROR ? "error" : "warning";
}

#endif
