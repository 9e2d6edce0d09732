/* irpack: does things with a model, once it has been validated. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bindings.h"
#include "cli/run.h"

enum { OPTION_OUTPUT = 'o', OPTION_MAX_MEMORY = OPTION_OWN, OPTION_MAX_STEPS };

/* `operands` begin with the model's path. Findings go to `options`. */
typedef irp_status action(const irp_file *file, char **operands, const run_settings *settings,
                          const irp_options *options);

static irp_status convert(const irp_file *file, char **operands, const run_settings *settings,
                          const irp_options *options) {
    (void)settings;
    irp_report_begin(options->context, operands[1]);
    irp_status status = irp_save(irp_file_model(file), operands[1], options);
    irp_report_end(options->context, status, NULL);
    return status;
}

static irp_status info(const irp_file *file, char **operands, const run_settings *settings,
                       const irp_options *options) {
    (void)settings;
    (void)operands;
    (void)options;
    irp_status status = irp_describe(file, stdout);
    if (status == IRP_NO_MEMORY) (void)command_out_of_memory();
    return status;
}

static irp_status execute(const irp_file *file, char **operands, const run_settings *settings,
                          const irp_options *options) {
    return run_model(irp_file_model(file), operands, settings, options);
}

typedef struct {
    const char *name, *synopsis, *summary;
    int operand_count;
    action *act;
    bool runs; /* it takes any number of inputs, and the options of a run */
} subcommand;

static const subcommand subcommands[] = {
    {"convert", "convert IN OUT", "write the model as OUT, which ends in .irp or .json", 2, convert},
    {"info", "info MODEL", "show inputs, outputs, operator counts and weight bytes", 1, info},
    {"run", "run MODEL [[NAME=]INPUT.npy]... -o DIR",
     "run the model, and write DIR/output_0.npy, DIR/output_1.npy, ...", 1, execute, true},
    {0}};

static const struct option long_options[] = {{"output", required_argument, NULL, OPTION_OUTPUT},
                                             {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY},
                                             {"max-steps", required_argument, NULL, OPTION_MAX_STEPS},
                                             BINDING_OPTIONS,
                                             {"help", no_argument, NULL, OPTION_HELP},
                                             {"version", no_argument, NULL, OPTION_VERSION},
                                             {0}};

static int help(void) {
    (void)puts("Usage: irpack COMMAND ARGUMENT...\n"
               "Each command takes a model in any supported format ('-' is standard input), and\n"
               "validates it first. An output file appears whole or not at all.\n");
    for (const subcommand *command = subcommands; command->name; command++)
        (void)printf("  %s\n      %s\n", command->synopsis, command->summary);
    (void)puts("\n"
               "  --dim NAME=N    give a named dimension a size\n"
               "  --shape INPUT=1x3x224x224\n"
               "                  give an input a shape\n"
               "  --stored-shapes TFLite, Circle: take stored shapes as fixed, as TFLite Micro does\n"
               "  -o, --output DIR\n"
               "                  run: the folder for the outputs, which is created if need be\n"
               "  --max-memory N  run: the most bytes to hold at once (default: 4294967296)\n"
               "  --max-steps N   run: roughly, the most arithmetic operations (default: 2^38)\n"
               "  -h, --help      show this help and exit\n"
               "  --version       show the version and exit\n"
               "\n"
               "Exit code: 0 if it was done, 1 if the model is invalid, 2 for any other failure.");
    return EXIT_SUCCESS;
}

static int perform(const subcommand *command, char **operands, const run_settings *settings) {
    irp_report *report = irp_report_new(IRP_REPORT_FINDINGS_ONLY, stderr);
    if (!report) return command_out_of_memory();
    irp_options options = command_options(report);
    irp_file *file = command_load(operands[0], &options);
    bool done = file && command->act(file, operands, settings, &options) == IRP_OK;
    irp_close(file);
    int code = irp_report_finish(report);
    return code == EXIT_SUCCESS && !done ? EXIT_COULD_NOT_CHECK : code;
}

static bool parse_budget(const char *text, uint64_t *budget) {
    errno = 0;
    *budget = strtoull(text, NULL, 10);
    return text[strspn(text, "0123456789")] == '\0' && errno == 0 && *budget > 0;
}

static int dispatch(const subcommand *command, int count, char **operands, const run_settings *settings) {
    bool has_folder = settings->folder && *settings->folder;
    if (command->runs ? count < command->operand_count || !has_folder
                      : count != command->operand_count || settings->folder || settings->max_memory ||
                            settings->max_steps)
        return command_misuse("expected", command->synopsis);
    return perform(command, operands, settings);
}

static int run(int argc, char **argv) {
    run_settings settings = {0};
    for (int option; (option = getopt_long(argc, argv, ":ho:", long_options, NULL)) != -1;) {
        switch (option) {
        case OPTION_OUTPUT: settings.folder = optarg; break;
        case OPTION_MAX_MEMORY:
        case OPTION_MAX_STEPS:
            if (!parse_budget(optarg,
                              option == OPTION_MAX_STEPS ? &settings.max_steps : &settings.max_memory))
                return command_misuse("a budget is a whole number above 0, in plain digits, not", optarg);
            break;
        case OPTION_HELP: return help();
        default: {
            int code = command_shared_option(option, argv);
            if (code != OPTION_TAKEN) return code;
        }
        }
    }
    if (optind >= argc) return command_misuse("name a command", NULL);
    for (const subcommand *command = subcommands; command->name; command++) {
        if (strcmp(command->name, argv[optind]) != 0) continue;
        return dispatch(command, argc - optind - 1, argv + optind + 1, &settings);
    }
    return command_misuse("there is no command", argv[optind]);
}

int main(int argc, char **argv) {
    command_start("irpack");
    return command_finish(run(argc, argv));
}
