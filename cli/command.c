#include "cli/command.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/bindings.h"

enum { MAX_FINDINGS = 100 };

static const char *command_name;
static uint32_t shared_flags;

void command_start(const char *name) {
    command_name = name;
    opterr = 0; /* its messages would echo an argument unescaped */
    /* Let the write fail instead, so that there is a message and an exit code. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

int command_finish(int code) {
    if (fflush(stdout) == 0 && !ferror(stdout)) return code;
    (void)fprintf(stderr, "%s: cannot write to standard output: %s\n", command_name, strerror(errno));
    return code == EXIT_SUCCESS ? EXIT_COULD_NOT_CHECK : code;
}

int command_misuse(const char *problem, const char *argument) {
    char text[256];
    (void)fprintf(stderr, "%s: %s", command_name, problem);
    if (argument) (void)fprintf(stderr, " '%s'", irp_escape(irp_str(argument), text, sizeof text));
    (void)fprintf(stderr, "\nTry '%s --help'.\n", command_name);
    return EXIT_COULD_NOT_CHECK;
}

int command_out_of_memory(void) {
    (void)fprintf(stderr, "%s: out of memory\n", command_name);
    return EXIT_COULD_NOT_CHECK;
}

static int version(void) {
    (void)printf("%s %s\n", command_name, IRP_VERSION);
    return EXIT_SUCCESS;
}

static int bad_option(int option, char **argv) {
    if (option == ':') return command_misuse("a value must follow", argv[optind - 1]);
    bool is_short = optopt != 0 && optopt != OPTION_HELP && optopt < OPTION_VERSION;
    return command_misuse("unknown option", is_short ? (char[]){'-', (char)optopt, '\0'} : argv[optind - 1]);
}

int command_shared_option(int option, char **argv) {
    if (option == OPTION_VERSION) return version();
    if (option == OPTION_STORED_SHAPES) {
        shared_flags |= IRP_STORED_SHAPES;
        return OPTION_TAKEN;
    }
    if (option != OPTION_DIM && option != OPTION_SHAPE) return bad_option(option, argv);
    int code = bindings_add(option, optarg);
    return code == EXIT_SUCCESS ? OPTION_TAKEN : code;
}

irp_options command_options(void) {
    irp_options options = IRP_OPTIONS_INIT;
    options.flags = IRP_ALLOW_ALL | shared_flags;
    bindings_apply(&options);
    return options;
}

/* The error that makes a file invalid is shown even past the cap. */
static void print_finding(void *context, const irp_finding *finding) {
    command_printer *printer = context;
    bool decides = finding->status == IRP_INVALID && !printer->shown_invalid;
    printer->shown_invalid |= decides;
    if (++printer->counts[finding->severity] <= MAX_FINDINGS || decides) {
        irp_print_finding(printer->path, finding, stderr);
    } else if (!printer->capped) {
        printer->capped = true;
        (void)fprintf(stderr, "%s: there are more findings; only the first %d of a severity are shown\n",
                      command_name, MAX_FINDINGS);
    }
}

irp_options command_printing(command_printer *printer) {
    irp_options options = command_options();
    options.max_findings = MAX_FINDINGS + 1;
    options.on_finding = print_finding;
    options.context = printer;
    return options;
}

void command_subject(const irp_options *options, const char *path) {
    *(command_printer *)options->context = (command_printer){path};
}
