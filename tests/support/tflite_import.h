/* Assertions on what the importer makes of a file from tflite_write. */
#ifndef IRP_TESTS_TFLITE_IMPORT_H
#define IRP_TESTS_TFLITE_IMPORT_H

#include "tests/support/findings.h"
#include "tests/support/tflite_writer.h"
#include "tests/support/unit.h"

typedef struct {
    findings seen;
    irp_model model;
    irp_graph graph; /* of the default entry */
    tflite_file file;
} tflite_outcome;

/* `rules` is the exact findings, as in "G003 G007". The outcome lasts until the next call. */
const tflite_outcome *expect_tflite(const char *text, uint32_t flags, irp_status status, const char *rules);

#define TFLITE_VALID(text) expect_tflite(text, IRP_ALLOW_ALL, IRP_OK, "")
#define TFLITE_WARNS(text, rules) expect_tflite(text, IRP_ALLOW_ALL, IRP_OK, rules)
#define TFLITE_INVALID(text, rules) expect_tflite(text, IRP_ALLOW_ALL, IRP_INVALID, rules)
#define TFLITE_UNSUPPORTED(text, rules) expect_tflite(text, IRP_ALLOW_ALL, IRP_UNSUPPORTED, rules)

/* The tensor of this name in the default entry's graph. */
irp_tensor tflite_tensor(const tflite_outcome *outcome, const char *name);
/* Where the first finding is. */
void expect_tflite_place(const tflite_outcome *outcome, uint32_t subgraph, uint32_t op, uint32_t tensor);

#endif
