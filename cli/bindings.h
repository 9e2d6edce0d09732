/* The options --dim, --shape and --stored-shapes, which every command takes. */
#ifndef IRP_CLI_BINDINGS_H
#define IRP_CLI_BINDINGS_H

#include "cli/command.h"

#define BINDING_OPTIONS \
    {"stored-shapes", no_argument, NULL, OPTION_STORED_SHAPES}, \
        {"dim", required_argument, NULL, OPTION_DIM}, { \
        "shape", required_argument, NULL, OPTION_SHAPE \
    }

/* Takes the argument of OPTION_DIM or OPTION_SHAPE. Returns 0, or the exit code after a message. */
int bindings_add(int option, const char *text);
/* Points the options at those that have been added. */
void bindings_apply(irp_options *options);

#endif
