/* Finding the models that an argument names. */
#ifndef IRP_CLI_SCAN_H
#define IRP_CLI_SCAN_H

#include "cli/command.h"

/* Judges a file, or each model below a folder, for the report in options->context. */
void judge_argument(char *path, const irp_options *options);

#endif
