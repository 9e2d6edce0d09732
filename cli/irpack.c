/* irpack: does things with a model, once it has been validated. */
#include <stdlib.h>
#include <string.h>

#include "cli/command.h"

/* `operands` are those after the model. Findings go to `options`. */
typedef irp_status action(const irp_file *file, char **operands, const irp_options *options);

static irp_status convert(const irp_file *file, char **operands, const irp_options *options) {
    irp_report_begin(options->context, operands[0]);
    irp_status status = irp_save(irp_file_model(file), operands[0], options);
    irp_report_end(options->context, status, NULL);
    return status;
}

static irp_status info(const irp_file *file, char **operands, const irp_options *options) {
    (void)operands;
    (void)options;
    irp_status status = irp_describe(file, stdout);
    if (status == IRP_NO_MEMORY) (void)command_out_of_memory();
    return status;
}

typedef struct {
    const char *name, *synopsis, *summary;
    int operand_count;
    action *act;
} subcommand;

static const subcommand subcommands[] = {
    {"convert", "convert IN OUT", "write the model as OUT, which ends in .irp or .json", 2, convert},
    {"info", "info MODEL", "show inputs, outputs, operator counts and weight bytes", 1, info},
    {0}};

static const struct option long_options[] = {
    {"help", no_argument, NULL, OPTION_HELP}, {"version", no_argument, NULL, OPTION_VERSION}, {0}};

static int help(void) {
    (void)puts("Usage: irpack COMMAND ARGUMENT...\n"
               "Each command takes a model in any supported format ('-' is standard input), and\n"
               "validates it first. An output file appears whole or not at all.\n");
    for (const subcommand *command = subcommands; command->name; command++)
        (void)printf("  %-16s%s\n", command->synopsis, command->summary);
    (void)puts("\n"
               "  -h, --help      show this help and exit\n"
               "  --version       show the version and exit\n"
               "\n"
               "Exit code: 0 if it was done, 1 if the model is invalid, 2 for any other failure.");
    return EXIT_SUCCESS;
}

static int perform(const subcommand *command, char **operands) {
    irp_report *report = irp_report_new(IRP_REPORT_FINDINGS_ONLY, stderr);
    if (!report) return command_out_of_memory();
    irp_options options = command_options(report);
    irp_file *file = command_load(operands[0], &options);
    bool done = file && command->act(file, operands + 1, &options) == IRP_OK;
    irp_close(file);
    int code = irp_report_finish(report);
    return code == EXIT_SUCCESS && !done ? EXIT_COULD_NOT_CHECK : code;
}

static int run(int argc, char **argv) {
    int option = getopt_long(argc, argv, ":h", long_options, NULL);
    if (option == OPTION_HELP) return help();
    if (option == OPTION_VERSION) return command_version();
    if (option != -1) return command_bad_option(option, argv);
    if (optind >= argc) return command_misuse("name a command", NULL);
    for (const subcommand *command = subcommands; command->name; command++) {
        if (strcmp(command->name, argv[optind]) != 0) continue;
        if (argc - optind - 1 != command->operand_count) return command_misuse("expected", command->synopsis);
        return perform(command, argv + optind + 1);
    }
    return command_misuse("there is no command", argv[optind]);
}

int main(int argc, char **argv) {
    command_start("irpack");
    return command_finish(run(argc, argv));
}
