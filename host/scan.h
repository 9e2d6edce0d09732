/* Finding the models that the gate's arguments name. */
#ifndef IRP_HOST_SCAN_H
#define IRP_HOST_SCAN_H

#include "host/config.h"

typedef struct {
    char *path;
    const char *problem; /* why it cannot be checked; NULL for a file to load */
    int error;           /* an errno value that goes with the problem, or 0 */
    bool is_large;       /* it can keep several threads busy */
} irp_candidate;

/* The caller sets the first two members, and zeroes the rest. */
typedef struct {
    const irp_config *config;
    bool force_exclude;
    irp_vector candidates; /* irp_candidate, in the report's order */
    uint64_t excluded;
    bool has_folder, out_of_memory;
} irp_scan;

/* Adds a file, or each model below a folder. */
void irp_scan_path(irp_scan *scan, const char *path);
void irp_scan_free(irp_scan *scan);

#endif
