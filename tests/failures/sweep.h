/* Doing one job again and again, with each of its calls failing in turn. */
#ifndef IRP_TESTS_SWEEP_H
#define IRP_TESTS_SWEEP_H

#include "tests/failures/inject.h"
#include "tests/support/scratch.h"

typedef struct {
    irp_options options; /* they collect into `seen` */
    findings seen;
    uint64_t digest; /* of all that the job gave, but for files */
} outcome;

typedef struct job {
    const char *name;
    /* Calls are failing. It frees what it takes, and may call inject_stop before it looks at its results. */
    irp_status (*run)(const struct job *job, outcome *out);
    void (*prepare)(const struct job *job); /* before each run, with the folder "out" empty; may be NULL */
    const char *path;
    const irp_model *model;
    const void *detail;
    irp_options options;
    bool may_refuse; /* it need not succeed when nothing fails */
    bool silent;     /* it has no callback for findings */
    bool no_tmpfile;
    unsigned skip; /* calls that are passed over after each that fails, where there are thousands */
    /* Where a job writes two files: a pattern for the one that a failure may leave in its other version. */
    const char *companion;
} job;

/* Each run must give what an undisturbed one does, or else IRP_NO_MEMORY or IRP_IO, with a finding and with
 * "out" as it was. None may leak. Interrupted and short reads and writes must change nothing. */
void sweep(const job *job);

/* A sink's function that adds to a uint64_t, and that fails as any other call does. */
bool add_to_digest(void *digest, uint64_t offset, const void *data, size_t size);

#endif
