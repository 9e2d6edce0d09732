/* Collecting findings in a test. */
#ifndef IRP_TESTS_FINDINGS_H
#define IRP_TESTS_FINDINGS_H

#include "irpack/irpack.h"

typedef struct {
    unsigned errors, warnings;
    char rules[256]; /* the ids in order, as in "G003 X007"; those that do not fit are left out */
    char text[4096]; /* a line a finding: id, node, operator, tensor and message */
    irp_place first; /* the first finding's numbers; its names are cleared */
} findings;

/* Empties *seen, and gives options that fill it. */
irp_options findings_collect(findings *seen, uint32_t flags);

#endif
