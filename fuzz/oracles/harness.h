/* The oracles that the harnesses share. A broken promise is printed, and aborts. */
#ifndef IRP_FUZZ_HARNESS_H
#define IRP_FUZZ_HARNESS_H

#include "convert/import.h"
#include "irpack/run.h"
#include "tests/support/fixture.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fuzz_fail(const char *file, int line, const char *promise);
#define FUZZ_ASSERT(promise) ((promise) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #promise))

typedef struct {
    unsigned errors, warnings;
    irp_status status; /* the verdict that the findings add up to */
} fuzz_findings;

/* Empties *seen, and gives options that fill it and check each finding. */
irp_options fuzz_collect(fuzz_findings *seen, uint32_t flags);
/* irp_open, whose verdict must follow from its findings. */
irp_status fuzz_open(irp_span file, uint32_t flags, irp_model *model);

typedef struct {
    fixture_heap heap;
    fuzz_findings seen;
    irp_builder *builder;
    irp_model model;
} fuzz_import;

/* Imports and validates, allowing nodes in every state. *out must not move until it is freed. */
irp_status fuzz_import_run(irp_importer *importer, const irp_input *input, fuzz_import *out);
/* Every byte of its heap must come back. */
void fuzz_import_free(fuzz_import *import);

/* Each gives a block of exactly `len` bytes, so that ASan sees a read past the end. */
irp_span fuzz_write_irp(const irp_model *model);
irp_span fuzz_write_json(const irp_model *model);
void fuzz_free(irp_span bytes);

/* Calls every getter, reads every byte that they give, and checks what a runtime takes on trust. */
void fuzz_walk(const irp_model *model);

/* Runs a model that came from irp_open, before and after binding its dimensions, within small budgets. */
void fuzz_execute(const irp_model *model);
/* Two runs gave the same bits. */
void fuzz_check_same_outputs(const irp_outputs *expected, const irp_outputs *found);

/* All that is promised of an accepted file: it opens, walks, and comes back as the same bytes from the
 * writer, the builder and the JSON form. */
void fuzz_check_file(irp_span file, irp_model *model);
/* The same for the file that an imported model writes, which must have the same counts. */
void fuzz_check_import(const irp_model *imported);
/* Imports twice, with the same result: from memory, and from a file that is read only where the importer
 * asks. An accepted model goes through fuzz_check_import. */
void fuzz_check_importer(irp_importer *importer, irp_input input);

typedef struct {
    irp_source source; /* first, so that a pointer to it leads here */
    irp_span content;
} fuzz_source;

const char *fuzz_read_memory(const irp_source *source, uint64_t offset, void *out, size_t size);

#endif
