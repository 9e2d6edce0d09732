/* irvalidate: judges model files. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "cli/bindings.h"
#include "cli/scan.h"

enum { OPTION_FORMAT = OPTION_OWN, OPTION_STRICT, OPTION_THREADS, OPTION_EXPLAIN };
enum { MAX_THREADS = 1024 };

static const struct option long_options[] = {{"format", required_argument, NULL, OPTION_FORMAT},
                                             {"strict", no_argument, NULL, OPTION_STRICT},
                                             {"threads", required_argument, NULL, OPTION_THREADS},
                                             {"explain", required_argument, NULL, OPTION_EXPLAIN},
                                             BINDING_OPTIONS,
                                             {"help", no_argument, NULL, OPTION_HELP},
                                             {"version", no_argument, NULL, OPTION_VERSION},
                                             {0}};

typedef struct {
    irp_report_format format;
    bool strict;
    uint32_t threads;
} settings;

static int help(void) {
    (void)fputs(
        "Usage: irvalidate [OPTION]... FILE|DIR|- ...\n"
        "Checks models: .irp, ONNX, TFLite, Circle, MindSpore Lite and irpack's JSON form, each known by\n"
        "its content.\n"
        "A folder is searched for model extensions; '-' is standard input.\n"
        "\n"
        "  --format text|json  the report's form (default: text)\n"
        "  --strict            fail on warnings and on operators that have no rule\n"
        "  --dim NAME=N        give a named dimension a size, so that more nodes are proved\n"
        "  --shape INPUT=1x3   give an input a shape, likewise\n"
        "  --stored-shapes     TFLite, Circle: take stored shapes as fixed, as TFLite Micro does\n"
        "  --threads N         threads that check a large file (default, or 0: one a processor)\n"
        "  --explain RULE      describe a rule, such as G003, and exit\n"
        "  -h, --help          show this help and exit\n"
        "  --version           show the version and exit\n"
        "\n"
        "Exit code: 1 if a file is invalid, else 2 if one could not be checked, else 0.\n",
        stdout);
    return EXIT_SUCCESS;
}

static int explain(const char *id) {
    const irp_rule_info *rule;
    for (size_t i = 0; (rule = irp_rule_at(i)); i++) {
        if (strcasecmp(rule->id, id) != 0) continue;
        const char *effect = rule->status == IRP_OK ? "a warning (an error with --strict)"
                             : rule->status == IRP_INVALID
                                 ? "an error: the file is invalid (exit code 1)"
                                 : "an error: the file could not be checked (exit code 2)";
        (void)printf("%s: %s\n%s\nBreaking this rule is %s.\n", rule->id, rule->summary, rule->advice,
                     effect);
        return EXIT_SUCCESS;
    }
    return command_misuse("there is no rule", id);
}

static bool parse_format(const char *text, irp_report_format *format) {
    *format = strcmp(text, "json") == 0 ? IRP_REPORT_JSON : IRP_REPORT_TEXT;
    return *format == IRP_REPORT_JSON || strcmp(text, "text") == 0;
}

static bool parse_threads(const char *text, uint32_t *threads) {
    char *end;
    long count = strtol(text, &end, 10);
    *threads = (uint32_t)count;
    return end != text && *end == '\0' && count >= 0 && count <= MAX_THREADS;
}

static int validate(char **paths, const settings *chosen) {
    if (!*paths) return command_misuse("name a file or a folder, or '-' for standard input", NULL);
    unsigned standard_inputs = 0;
    for (char **path = paths; *path; path++) standard_inputs += strcmp(*path, "-") == 0;
    if (standard_inputs > 1) return command_misuse("standard input can be read only once", NULL);

    irp_report *report = irp_report_new(chosen->format, stdout);
    if (!report) return command_out_of_memory();
    irp_options options = command_options(report);
    options.threads = chosen->threads;
    if (chosen->strict) options.flags = (options.flags | IRP_STRICT) & ~(uint32_t)IRP_ALLOW_UNCHECKED;
    /* Among several models, each has only some of the names. */
    struct stat first;
    if (paths[1] || (stat(paths[0], &first) == 0 && S_ISDIR(first.st_mode)))
        options.flags |= IRP_SPARE_BINDINGS;
    for (; *paths; paths++) judge_argument(*paths, &options);
    return irp_report_finish(report);
}

static int run(int argc, char **argv) {
    settings chosen = {IRP_REPORT_TEXT};
    for (int option; (option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;) {
        switch (option) {
        case OPTION_FORMAT:
            if (!parse_format(optarg, &chosen.format))
                return command_misuse("--format takes text or json, not", optarg);
            break;
        case OPTION_THREADS:
            if (!parse_threads(optarg, &chosen.threads))
                return command_misuse("--threads takes a number from 0 to 1024, not", optarg);
            break;
        case OPTION_STRICT: chosen.strict = true; break;
        case OPTION_EXPLAIN: return explain(optarg);
        case OPTION_HELP: return help();
        default: {
            int code = command_shared_option(option, argv);
            if (code != OPTION_TAKEN) return code;
        }
        }
    }
    return validate(argv + optind, &chosen);
}

int main(int argc, char **argv) {
    command_start("irvalidate");
    return command_finish(run(argc, argv));
}
