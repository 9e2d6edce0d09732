/* What the commands print: the gate's report on many files, one finding, and descriptions of a model. */
#ifndef IRPACK_GATE_H
#define IRPACK_GATE_H

#include <stdio.h>

#include "irpack/host.h"
#include "irpack/policy.h"

IRP_BEGIN_API

typedef enum { IRP_REPORT_TEXT = 0, IRP_REPORT_JSON = 1, IRP_REPORT_SARIF = 2 } irp_report_format;

enum {
    IRP_GATE_SCAN_NAN = 1 << 0,       /* warn of NaN, as irp_scan_weights does */
    IRP_GATE_WRITE_BASELINE = 1 << 1, /* record the findings in `baseline`, instead of comparing with it */
    IRP_GATE_FORCE_EXCLUDE = 1 << 2,  /* exclusions also apply to files that `paths` names */
    IRP_GATE_COLOR = 1 << 3,          /* colour a text report, for a terminal */
    IRP_GATE_SCAN_WEIGHTS = 1 << 4 /* look for NaN, stray infinities, bad block scales and tails of zeros */
};

/* Start from IRP_GATE_INIT. Any pointer may be NULL. What is set here wins over the config. */
typedef struct {
    size_t size; /* sizeof(irp_gate) */
    uint32_t flags;
    irp_report_format format;
    const irp_policy *policy;
    const char *const *ignored; /* ids of warnings and policy rules */
    size_t ignored_count;
    const char *config;          /* a file of settings by path; none is looked for */
    const char *baseline;        /* a file of known findings. NULL takes the config's, and "" takes none */
    FILE *progress;              /* a terminal, on which to count the files */
    const char *const *excluded; /* patterns of paths that a folder's search leaves out */
    size_t excluded_count;
} irp_gate;

#define IRP_GATE_INIT \
    { sizeof(irp_gate), 0, IRP_REPORT_TEXT, NULL, NULL, 0, NULL, NULL, NULL, NULL, 0 }

/* Judges files, and the models in folders, as irvalidate does (docs/gate.md), and writes a report to `out`
 * (docs/reports.md). The report does not depend on the number of threads. `gate` may be NULL.
 * Options: the bindings, threads, IRP_STRICT and IRP_STORED_SHAPES apply to each file, and max_findings to
 *          what is listed for it. The callback gets only failures of the gate, such as a bad config.
 * Result:  IRP_INVALID if a file is invalid. Otherwise IRP_OK, or why something could not be checked, read or
 *          written: IRP_UNSUPPORTED for a node that has no rule and is not trusted, and IRP_MISUSE if the
 *          report names a binding or a pattern that applied to nothing, or no file was judged. Findings
 *          in the baseline do not count. */
IRP_MUST_USE irp_status irp_judge(const char *const *paths, size_t path_count, const irp_gate *gate,
                                  const irp_options *options, FILE *out);

/* Reads a number of bytes as the config and the commands take it: "65536", "64K" or "64KiB", and likewise M
 * and G, all powers of 1024. False, with *bytes unchanged, if it is no such size. */
IRP_MUST_USE bool irp_parse_size(const char *text, uint64_t *bytes);

/* Reads what --dim gives a dimension: a size, as in "8", or a range that is not empty, as in "1..512". Sets
 * the binding's rank and sizes; "5..5" is a size. False, with *binding unchanged, for any other text. */
IRP_MUST_USE bool irp_parse_dim(const char *text, irp_binding *binding);

/* Reads what --target takes: "onnxruntime", "litert" or "tflite-micro". False, with *target unchanged, for
 * any other text. */
IRP_MUST_USE bool irp_parse_target(const char *text, irp_target_runtime *target);

/* Prints one line, as a text report does. `path` may be NULL. A failure shows in ferror(out). */
void irp_print_finding(const char *path, const irp_finding *finding, FILE *out);

/* Prints a model's inputs and outputs, its operators, its memory, and what irp_prove finds under the
 * bindings that it was loaded with.
 *
 * Failure: IRP_NO_MEMORY or IRP_IO. */
IRP_MUST_USE irp_status irp_describe(const irp_file *file, FILE *out);

/* The same for programs, as one JSON object (docs/reports.md), with each stored tensor too. */
IRP_MUST_USE irp_status irp_describe_json(const irp_file *file, FILE *out);

/* Loads a model as irp_load does, and prints it in Graphviz's DOT language with its findings marked. A model
 * that fails is drawn as far as it can be read. Returns what irp_load would, unless the drawing fails. */
IRP_MUST_USE irp_status irp_draw(const char *path, const irp_options *options, FILE *out);

IRP_END_API
#endif
