/* irvalidate: judges model files. */
#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/heap.h"

#define DEFAULT_CONFIG ".irvalidate.json"

enum {
    OPTION_FORMAT = OPTION_OWN,
    OPTION_COLOR,
    OPTION_STRICT,
    OPTION_TARGET,
    OPTION_ALLOW_OPS,
    OPTION_TRUST_OPS,
    OPTION_MAX_MEMORY,
    OPTION_MAX_WEIGHTS,
    OPTION_MAX_ACTIVATIONS,
    OPTION_REQUIRE_PROVED,
    OPTION_SCAN_NAN,
    OPTION_SCAN_WEIGHTS,
    OPTION_IGNORE,
    OPTION_CONFIG,
    OPTION_NO_CONFIG,
    OPTION_EXCLUDE,
    OPTION_FORCE_EXCLUDE,
    OPTION_BASELINE,
    OPTION_NO_BASELINE,
    OPTION_WRITE_BASELINE,
    OPTION_THREADS,
    OPTION_EXPLAIN
};
enum { MAX_THREADS = 1024 };
enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER };

static const struct option long_options[] = {
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"color", required_argument, NULL, OPTION_COLOR},
    {"strict", no_argument, NULL, OPTION_STRICT},
    {"target", required_argument, NULL, OPTION_TARGET},
    {"allow-ops", required_argument, NULL, OPTION_ALLOW_OPS},
    {"trust-ops", required_argument, NULL, OPTION_TRUST_OPS},
    {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY},
    {"max-weights", required_argument, NULL, OPTION_MAX_WEIGHTS},
    {"max-activations", required_argument, NULL, OPTION_MAX_ACTIVATIONS},
    {"require-proved", no_argument, NULL, OPTION_REQUIRE_PROVED},
    {"scan-nan", no_argument, NULL, OPTION_SCAN_NAN},
    {"scan-weights", no_argument, NULL, OPTION_SCAN_WEIGHTS},
    {"ignore", required_argument, NULL, OPTION_IGNORE},
    {"config", required_argument, NULL, OPTION_CONFIG},
    {"no-config", no_argument, NULL, OPTION_NO_CONFIG},
    {"exclude", required_argument, NULL, OPTION_EXCLUDE},
    {"force-exclude", no_argument, NULL, OPTION_FORCE_EXCLUDE},
    {"baseline", required_argument, NULL, OPTION_BASELINE},
    {"no-baseline", no_argument, NULL, OPTION_NO_BASELINE},
    {"write-baseline", required_argument, NULL, OPTION_WRITE_BASELINE},
    {"threads", required_argument, NULL, OPTION_THREADS},
    {"explain", required_argument, NULL, OPTION_EXPLAIN},
    SHARED_OPTIONS};

typedef struct {
    irp_gate gate;
    irp_policy policy;
    list operators, trusted, ignored, excluded; /* of const char * */
    bool strict, no_config;
    int color;
    uint32_t threads;
} settings;

static int help(void) {
    (void)fputs("Usage: irvalidate [OPTION]... FILE|DIR|- ...\n"
                "Checks models: .irp, ONNX, TFLite, Circle, MNN, MindSpore Lite, Tengine, irpack's\n"
                "JSON form, safetensors and GGUF, each known by its content. A folder is searched\n"
                "for models; '-' is standard input.\n"
                "\n"
                "Policy:\n"
                "  --trust-ops A,B        accept these operators although they have no rule; without it\n"
                "                         their file could not be checked. '*' matches any text\n"
                "  --strict               fail on warnings, and on operators with neither rule nor trust\n"
                "  --target RUNTIME       fail on what onnxruntime, litert or tflite-micro cannot run\n"
                "  --allow-ops A,B        fail on any other operator; those named are trusted too\n"
                "  --max-memory N         fail if weights and peak activations need more bytes;\n"
                "                         " SIZE_HELP "\n"
                "  --max-weights N        the same for the weights alone, as when they stay in flash\n"
                "  --max-activations N    the same for the activations alone, or the arena of a memory plan\n"
                "  --require-proved       fail on nodes that are deferred or unchecked, even if trusted\n"
                "  --scan-weights         read the weights, and warn of NaN, stray infinities, bad block\n"
                "                         scales, and the zeros that an unfinished download leaves\n"
                "  --scan-nan             the same, for NaN alone\n"
                "  --ignore RULE,RULE     drop these warnings or policy findings\n"
                "\n"
                "Shapes:\n"
                "  --dim NAME=N           give a named dimension a size, so that more nodes are proved\n"
                "  --shape INPUT=1x3      give an input a shape, likewise\n"
                "  --dim NAME=1..512      demand every size in a range; --max-memory holds for them all\n"
                "  --stored-shapes        TFLite, Circle: take stored shapes as fixed, as TFLite Micro does\n"
                "\n"
                "Collections:\n"
                "  --config FILE          take settings by path from FILE (default: " DEFAULT_CONFIG ",\n"
                "                         if the working folder has one)\n"
                "  --no-config            take none\n"
                "  --exclude PATTERN      leave these files or folders out of a folder's search\n"
                "  --force-exclude        apply exclusions to files named outright too\n"
                "  --baseline FILE        fail only on findings that FILE does not hold\n"
                "  --write-baseline FILE  record the findings in FILE\n"
                "  --no-baseline          do not use the config's baseline\n"
                "\n"
                "Other:\n"
                "  --format FORM          the report's form: text (default), json or sarif\n"
                "  --color WHEN           colour the text: auto (default), always or never\n"
                "  --threads N            the most threads to use (default, or 0: one a processor)\n"
                "  --explain RULE         describe a rule, such as G003, and exit\n"
                "  -h, --help             show this help and exit\n"
                "  --version              show the version and exit\n"
                "\n"
                "Lists, --exclude, --dim and --shape may be repeated. Options win over the config.\n"
                "Exit code: 1 if a file is invalid, else 2 if one could not be checked, if a binding or a\n"
                "pattern of the config applies to no model, or if no file was judged; else 0.\n",
                stdout);
    return EXIT_SUCCESS;
}

static int explain(const char *id) {
    const irp_rule_info *rule;
    for (size_t i = 0; (rule = irp_rule_at(i)); i++) {
        if (strcasecmp(rule->id, id) != 0) continue;
        const char *effect = "an error: the file could not be checked (exit code 2)";
        if (rule->status == IRP_OK) effect = "a warning (an error with --strict)";
        if (rule->status == IRP_INVALID) effect = "an error: the file is invalid (exit code 1)";
        (void)printf("%s: %s\n%s\nBreaking this rule is %s.\n", rule->id, rule->summary, rule->advice,
                     effect);
        return EXIT_SUCCESS;
    }
    return command_misuse("there is no rule", id);
}

/* The functions that take an option's value return OPTION_TAKEN, or the exit code. */
static int taken_if(bool good, const char *complaint) {
    return good ? OPTION_TAKEN : command_misuse(complaint, optarg);
}

static const char *const format_names[] = {
    [IRP_REPORT_TEXT] = "text", [IRP_REPORT_JSON] = "json", [IRP_REPORT_SARIF] = "sarif", NULL};
static const char *const color_names[] = {
    [COLOR_AUTO] = "auto", [COLOR_ALWAYS] = "always", [COLOR_NEVER] = "never", NULL};

/* The index of the option's value among `names`, or -1. */
static int find_value(const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (strcmp(optarg, names[i]) == 0) return i;
    return -1;
}

static bool parse_threads(const char *text, uint32_t *threads) {
    char *end;
    long count = strtol(text, &end, 10);
    *threads = (uint32_t)count;
    return end != text && *end == '\0' && count >= 0 && count <= MAX_THREADS;
}

/* Splits the value in place, at commas and at the line ends of a list that comes from a file. */
static int take_limit(uint64_t *limit, const char *complaint) {
    return taken_if(irp_parse_size(optarg, limit) && *limit, complaint);
}

static int take_words(list *words, const char *complaint) {
    size_t before = words->count;
    for (char *rest = optarg, *word; (word = strsep(&rest, ",\n"));) {
        while (isspace((unsigned char)*word)) word++;
        for (char *end = word + strlen(word); end > word && isspace((unsigned char)end[-1]);) *--end = '\0';
        if (!*word) continue;
        if (!list_add(words, &word, sizeof word)) return command_out_of_memory();
    }
    return words->count > before ? OPTION_TAKEN : command_misuse(complaint, NULL);
}

static int take_baseline(irp_gate *gate, int option) {
    if (gate->baseline)
        return command_misuse("give only one of --baseline, --write-baseline and --no-baseline", NULL);
    if (option == OPTION_WRITE_BASELINE) gate->flags |= IRP_GATE_WRITE_BASELINE;
    gate->baseline = option == OPTION_NO_BASELINE ? "" : optarg;
    return taken_if(option == OPTION_NO_BASELINE || *optarg, "a baseline is a file's path, not");
}

static int take_option(int option, char **argv, settings *s) {
    switch (option) {
    case OPTION_FORMAT: {
        int format = find_value(format_names);
        s->gate.format = (irp_report_format)format;
        return taken_if(format >= 0, "--format takes text, json or sarif, not");
    }
    case OPTION_COLOR:
        s->color = find_value(color_names);
        return taken_if(s->color >= 0, "--color takes auto, always or never, not");
    case OPTION_THREADS:
        return taken_if(parse_threads(optarg, &s->threads), "--threads takes a number from 0 to 1024, not");
    case OPTION_MAX_MEMORY: return take_limit(&s->policy.max_memory, SIZE_COMPLAINT("--max-memory"));
    case OPTION_MAX_WEIGHTS: return take_limit(&s->policy.max_weights, SIZE_COMPLAINT("--max-weights"));
    case OPTION_MAX_ACTIVATIONS:
        return take_limit(&s->policy.max_activations, SIZE_COMPLAINT("--max-activations"));
    case OPTION_TARGET:
        return taken_if(irp_parse_target(optarg, &s->policy.target),
                        "--target takes onnxruntime, litert or tflite-micro, not");
    case OPTION_ALLOW_OPS: return take_words(&s->operators, "--allow-ops needs an operator's name");
    case OPTION_TRUST_OPS:
        return take_words(&s->trusted, "--trust-ops needs an operator's name, or '*' for all");
    case OPTION_IGNORE: return take_words(&s->ignored, "--ignore needs a rule, such as X009");
    case OPTION_EXCLUDE:
        return list_add(&s->excluded, &optarg, sizeof optarg) ? OPTION_TAKEN : command_out_of_memory();
    case OPTION_BASELINE:
    case OPTION_NO_BASELINE:
    case OPTION_WRITE_BASELINE: return take_baseline(&s->gate, option);
    case OPTION_CONFIG:
    case OPTION_NO_CONFIG:
        if (option == OPTION_CONFIG && s->gate.config)
            return command_misuse("only one config is read; give --config once", NULL);
        s->no_config = option == OPTION_NO_CONFIG;
        s->gate.config = s->no_config ? NULL : optarg;
        break;
    case OPTION_STRICT: s->strict = true; break;
    case OPTION_REQUIRE_PROVED: s->policy.flags |= IRP_REQUIRE_PROVED; break;
    case OPTION_SCAN_NAN: s->gate.flags |= IRP_GATE_SCAN_NAN; break;
    case OPTION_SCAN_WEIGHTS: s->gate.flags |= IRP_GATE_SCAN_WEIGHTS; break;
    case OPTION_FORCE_EXCLUDE: s->gate.flags |= IRP_GATE_FORCE_EXCLUDE; break;
    case OPTION_EXPLAIN: return explain(optarg);
    case OPTION_HELP: return help();
    default: return command_shared_option(option, argv);
    }
    return OPTION_TAKEN;
}

static bool is_terminal(int fd) {
    const char *kind = getenv("TERM");
    return !(kind && strcmp(kind, "dumb") == 0) && isatty(fd);
}

static bool wants_color(int color) {
    const char *refusal = getenv("NO_COLOR");
    return color == COLOR_AUTO ? !(refusal && *refusal) && is_terminal(STDOUT_FILENO) : color == COLOR_ALWAYS;
}

/* The reader of a pipe may write to the same terminal at any time, and would garble the line. */
static bool wants_progress(void) {
    struct stat out;
    return is_terminal(STDERR_FILENO) && fstat(STDOUT_FILENO, &out) == 0 && !S_ISFIFO(out.st_mode) &&
           !S_ISSOCK(out.st_mode);
}

static void print_failure(void *context, const irp_finding *finding) {
    (void)context;
    (void)fprintf(stderr, "irvalidate: %s\n", finding->message);
}

static int validate(const char *const *paths, size_t count, settings *s) {
    if (count == 0) return command_misuse("name a file or a folder, or '-' for standard input", NULL);
    irp_options options = command_options();
    options.threads = s->threads;
    options.on_finding = print_failure;
    if (s->strict) options.flags |= IRP_STRICT;
    s->policy.operators = s->operators.items;
    s->policy.operator_count = s->operators.count;
    s->policy.trusted = s->trusted.items;
    s->policy.trusted_count = s->trusted.count;
    irp_gate *gate = &s->gate;
    gate->policy = &s->policy;
    gate->ignored = s->ignored.items;
    gate->ignored_count = s->ignored.count;
    gate->excluded = s->excluded.items;
    gate->excluded_count = s->excluded.count;
    /* A config that is there but cannot be read must not go unnoticed. */
    struct stat entry;
    if (!gate->config && !s->no_config && lstat(DEFAULT_CONFIG, &entry) == 0) gate->config = DEFAULT_CONFIG;
    if (wants_color(s->color)) gate->flags |= IRP_GATE_COLOR;
    if (wants_progress()) gate->progress = stderr;
    use_huge_pages();
    irp_status status = irp_judge(paths, count, gate, &options, stdout);
    clearerr(stdout); /* irp_judge has reported a failed write */
    return command_exit_code(status);
}

static int run(int argc, char **argv, settings *s) {
    for (int option; (option = getopt_long(argc, argv, ":h", long_options, NULL)) != -1;) {
        int code = take_option(option, argv, s);
        if (code != OPTION_TAKEN) return code;
    }
    return validate((const char *const *)argv + optind, (size_t)(argc - optind), s);
}

int main(int argc, char **argv) {
    command_start("irvalidate");
    settings s = {IRP_GATE_INIT, IRP_POLICY_INIT};
    int code = run(argc, argv, &s);
    free(s.operators.items);
    free(s.trusted.items);
    free(s.ignored.items);
    free(s.excluded.items);
    return command_finish(code);
}
