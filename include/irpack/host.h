/* What needs an operating system: loading a model of any format, saving one, and reports. */
#ifndef IRPACK_HOST_H
#define IRPACK_HOST_H

#include <stdio.h>

#include "irpack/build.h"
#include "irpack/run.h"

IRP_BEGIN_API

/* An allocator on the process's heap. */
const irp_allocator *irp_heap(void);

/* A model together with the memory and open files behind it. */
typedef struct irp_file irp_file;

/* Reads a model in any supported format, known by its content, and validates it as irp_open does. The path
 * "-" means standard input. Tables are copied into private memory; weights stay in the file, where
 * irp_read_buffer reaches them. On failure *file is NULL, and a finding has said why. */
IRP_MUST_USE irp_status irp_load(const char *path, const irp_options *options, irp_file **file);
/* Accepts NULL. */
void irp_close(irp_file *file);

/* Lives until the file is closed. */
const irp_model *irp_file_model(const irp_file *file);
/* As reports name it: "irp", "onnx", "tflite" and so on. */
const char *irp_file_format(const irp_file *file);

/* Reads every floating-point weight, and warns of each tensor that holds a NaN.
 * Failure: IRP_IO or IRP_NO_MEMORY; with IRP_STRICT, IRP_INVALID for a NaN. */
IRP_MUST_USE irp_status irp_scan_weights(const irp_model *model, const irp_options *options);

/* Whether a folder scan should pick this name: it ends, in either case, in a binary format's extension. */
bool irp_has_model_extension(const char *path);

/* Writes a model in the format that the extension of `path` names: .irp, .onnx or .json. The file at `path`
 * is replaced whole or not at all, whatever fails and whenever the process dies. A large ONNX model gets a
 * side file, and what ONNX cannot express is IRP_UNSUPPORTED (docs/onnx.md). */
IRP_MUST_USE irp_status irp_save(const irp_model *model, const char *path, const irp_options *options);

/* Reads a NumPy .npy file (docs/executor.md). NumPy saves bf16 and the types of 8 bits or fewer that it lacks
 * as raw bytes, which are taken to be of type `declared`. On failure *array is NULL. */
IRP_MUST_USE irp_status irp_load_array(const char *path, irp_element declared, const irp_options *options,
                                       irp_array **array);
/* Frees what irp_load_array gave. Accepts NULL. */
void irp_array_free(irp_array *array);
/* Writes a .npy file, whole or not at all. */
IRP_MUST_USE irp_status irp_save_array(const irp_array *array, const char *path, const irp_options *options);

/* A report on any number of files (docs/reports.md). For each file: irp_report_begin, then irp_load with
 * irp_report_finding as the callback and the report as its context, then irp_report_end. */
typedef struct irp_report irp_report;
typedef enum { IRP_REPORT_TEXT, IRP_REPORT_JSON, IRP_REPORT_FINDINGS_ONLY } irp_report_format;

/* What a report shows of each severity for one file. With a higher irp_options.max_findings, it can tell when
 * there were more, and says so. */
#define IRP_REPORT_MAX_FINDINGS 100

/* NULL if there is no memory. */
irp_report *irp_report_new(irp_report_format format, FILE *out);
/* `path` is borrowed until irp_report_end. */
void irp_report_begin(irp_report *report, const char *path);
void irp_report_finding(void *report, const irp_finding *finding);
/* `file` is NULL if loading failed. */
void irp_report_end(irp_report *report, irp_status status, const irp_file *file);
/* Completes and frees the report. Returns the exit code: 1 if a file was invalid, else 2 if one could not be
 * checked or the report could not be written, else 0. */
IRP_MUST_USE int irp_report_finish(irp_report *report);

/* Prints a model's entries with their inputs and outputs, its operator counts and its weight bytes.
 * Failure: IRP_NO_MEMORY or IRP_IO. */
IRP_MUST_USE irp_status irp_describe(const irp_file *file, FILE *out);

IRP_END_API
#endif
