#include "cli/compare.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/inputs.h"

enum { EXIT_DIFFERENT = 1, TEXT_SIZE = 256 };

static void print_place(const irp_place *place) {
    char text[TEXT_SIZE];
    if (place->tensor_name.len)
        (void)printf("first: tensor '%s'", irp_escape(place->tensor_name, text, sizeof text));
    else
        (void)printf("first: tensor %" PRIu32, place->tensor);
    if (place->node != IRP_NONE) {
        (void)printf(", from node %" PRIu32, place->node);
        if (place->node_name.len) (void)printf(" '%s'", irp_escape(place->node_name, text, sizeof text));
        (void)printf(" (%s)", irp_escape(place->op_name, text, sizeof text));
    }
    (void)putchar('\n');
}

static void print_difference(const irp_difference *d) {
    char a[TEXT_SIZE], b[TEXT_SIZE];
    print_place(&d->place);
    irp_type_text(NULL, &d->type[0], a, sizeof a);
    if (d->count == 0) {
        (void)printf("  it is %s in A, and %s in B\n", a, irp_type_text(NULL, &d->type[1], b, sizeof b));
        return;
    }
    const char *quote = d->type[0].element == IRP_STRING ? "'" : "";
    (void)printf("  element [");
    for (int i = 0; i < d->type[0].rank; i++) (void)printf("%s%" PRId64, i ? "," : "", d->element[i]);
    (void)printf("] of %s is %s%s%s in A, and %s%s%s in B\n", a, quote, d->value[0], quote, quote,
                 d->value[1], quote);
    (void)printf("  elements that differ: %" PRId64, d->count);
    if (!*quote) (void)printf("; largest error: %.6g", d->largest_error);
    (void)putchar('\n');
}

static int print_verdict(const irp_comparison *c, const irp_trial *trial) {
    bool differs = c->different_outputs || c->different_inner;
    (void)printf("%s: %" PRIu32 " of %" PRIu32 " outputs and %" PRIu32 " of %" PRIu32
                 " inner tensors %s (rtol %g, atol %g, seed %" PRIu64 ")\n",
                 differs ? "different" : "same", differs ? c->different_outputs : c->outputs, c->outputs,
                 differs ? c->different_inner : c->inner, c->inner, differs ? "differ" : "agree", trial->rtol,
                 trial->atol, trial->seed);
    if (differs) print_difference(&c->first);
    return differs ? EXIT_DIFFERENT : EXIT_SUCCESS;
}

static int compare_loaded(const irp_subject subject[2], char **operands, irp_trial trial) {
    input_files inputs = {subject[0].options, .may_be_missing = true};
    irp_comparison comparison;
    bool reads_stdin = strcmp(operands[0], "-") == 0 || strcmp(operands[1], "-") == 0;
    irp_status status = inputs_load(&inputs, subject[0].model, operands + 2, reads_stdin);
    if (status == IRP_OK) {
        trial.inputs = inputs.arrays;
        trial.input_count = inputs.count;
        for (int s = 0; s < 2; s++) command_subject(subject[s].options, operands[s]);
        status = irp_compare(subject, &trial, irp_heap(), &comparison);
    }
    inputs_free(&inputs);
    return status == IRP_OK ? print_verdict(&comparison, &trial) : EXIT_COULD_NOT_CHECK;
}

int compare_models(char **operands, const irp_trial *trial) {
    if (strcmp(operands[0], "-") == 0 && strcmp(operands[1], "-") == 0)
        return command_misuse("standard input can be read only once", NULL);
    command_printer printer[2] = {{operands[0]}, {operands[1]}};
    irp_options options[2];
    irp_subject subject[2];
    irp_file *file[2];
    for (int s = 0; s < 2; s++) {
        options[s] = command_printing(&printer[s]);
        options[s].flags |= IRP_SPARE_BINDINGS; /* one may be the other with its dimensions bound */
        bool loaded = irp_load(operands[s], &options[s], &file[s]) == IRP_OK;
        subject[s] = (irp_subject){loaded ? irp_file_model(file[s]) : NULL, &options[s]};
    }
    int code = file[0] && file[1] ? compare_loaded(subject, operands, *trial) : EXIT_COULD_NOT_CHECK;
    for (int s = 0; s < 2; s++) irp_close(file[s]);
    return code;
}
