/* What the commands share. */
#ifndef IRP_CLI_COMMAND_H
#define IRP_CLI_COMMAND_H

#include <getopt.h>

#include "irpack/irpack.h"

enum { EXIT_COULD_NOT_CHECK = 2 };

/* What getopt_long returns for the options that every command has. A command's own follow OPTION_OWN. */
enum { OPTION_HELP = 'h', OPTION_VERSION = 256, OPTION_DIM, OPTION_SHAPE, OPTION_STORED_SHAPES, OPTION_OWN };

/* Call it first. `name` begins the command's own messages. */
void command_start(const char *name);
/* Returns `code`, or a failure if standard output could not be written. */
int command_finish(int code);

/* These print their message, and return the exit code. `argument` may be NULL. */
int command_misuse(const char *problem, const char *argument);
int command_out_of_memory(void);
/* The same message, for a caller that returns a status. */
static inline irp_status command_no_memory(void) {
    (void)command_out_of_memory();
    return IRP_NO_MEMORY;
}

/* Handles --dim, --shape, --stored-shapes, --version, and what getopt_long returns that is no option. Returns
 * OPTION_TAKEN, or the exit code. */
enum { OPTION_TAKEN = -1 };
int command_shared_option(int option, char **argv);

/* Options that allow every node state, and send findings to the report. */
irp_options command_options(irp_report *report);
/* Loads a model as one file of the report in options->context. NULL unless it is valid. */
irp_file *command_load(const char *path, const irp_options *options);

#endif
