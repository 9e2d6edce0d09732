/* Chooses a corpus for all the targets at once: the inputs that reach every edge between them, at little cost
 * in bytes and time. An edge that one target reaches is not bought again for another, but each target keeps a
 * valid input for every operator that it was given.
 *
 * Reads lines "TARGET PATH", and prints those that it keeps. An input that stops its target is named on
 * stderr and left out, and the exit status is then 1. The same lines give the same choice, in any order. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fuzz/oracles/harness.h"
#include "validator/ops/operator.h"

/* The build renames each target's entry point, and lists the names in FUZZ_TARGETS. */
#define X(name) int target_##name(const uint8_t *data, size_t size);
FUZZ_TARGETS
#undef X
#define X(name) {#name, target_##name},
static const struct {
    const char *name;
    int (*run)(const uint8_t *data, size_t size);
} targets[] = {FUZZ_TARGETS};

enum { OPERATOR_CODES = 512, MOST_FEATURES = 1 << 18, MOST_SECONDS = 10 };
/* Cost is counted in bytes: this many for being a file at all, and one for so many counted regions run. */
enum { FILE_COST = 1500, REGIONS_A_BYTE = 1000 };

/* A feature is a target's use of an operator, or an edge; they are numbered in that order. */
enum { FIRST_EDGE = IRP_COUNT(targets) * OPERATOR_CODES };

typedef struct {
    uint64_t cost; /* 0 until the input has run to its end */
    uint32_t count, feature[];
} trace;

typedef struct {
    char *line;
    trace *trace;
    uint32_t gain; /* no less than the number of its features that are still missing */
    bool kept;
} candidate;

static bool operator_seen[OPERATOR_CODES];
static uint32_t holders[MOST_FEATURES]; /* how many of the kept inputs have each feature */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker gives these names. */
extern uint8_t __start___sancov_cntrs[], __stop___sancov_cntrs[];
extern uint64_t __start___llvm_prf_cnts[], __stop___llvm_prf_cnts[];
irp_status __real_irp_open(const void *data, size_t size, const irp_options *options, irp_model *model);
irp_status __wrap_irp_open(const void *data, size_t size, const irp_options *options, irp_model *model);

/* Every target opens the file of each model that it accepts. */
irp_status __wrap_irp_open(const void *data, size_t size, const irp_options *options, irp_model *model) {
    irp_status status = __real_irp_open(data, size, options, model);
    irp_graph graph;
    irp_node node;
    for (uint32_t g = 0; status == IRP_OK && irp_get_graph(model, g, &graph); g++)
        for (uint32_t n = 0; irp_get_node(&graph, n, &node); n++)
            operator_seen[node.op % OPERATOR_CODES] = true;
    return status;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static size_t edge_count(void) {
    return (size_t)(__stop___sancov_cntrs - __start___sancov_cntrs);
}

static void run_traced(size_t target, const char *path, trace *out) {
    FILE *file = fopen(path, "rb");
    FUZZ_ASSERT(file && fseek(file, 0, SEEK_END) == 0);
    size_t size = (size_t)ftell(file);
    uint8_t *bytes = malloc(size + 1);
    FUZZ_ASSERT(bytes && fseek(file, 0, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size);
    FUZZ_ASSERT(setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS}) == 0);
    targets[target].run(bytes, size);
    free(bytes);

    uint64_t regions = 0;
    for (const uint64_t *count = __start___llvm_prf_cnts; count < __stop___llvm_prf_cnts; count++)
        regions += *count;
    for (size_t op = 0; op < OPERATOR_CODES; op++)
        if (operator_seen[op]) out->feature[out->count++] = (uint32_t)(target * OPERATOR_CODES + op);
    for (size_t edge = 0; edge < edge_count(); edge++)
        if (__start___sancov_cntrs[edge]) out->feature[out->count++] = (uint32_t)(FIRST_EDGE + edge);
    out->cost = FILE_COST + size + regions / REGIONS_A_BYTE;
}

/* Each input runs in a process of its own, where all counts start from zero. */
static void start_trace(const char *line, trace *shared) {
    size_t target = 0;
    irp_span name = {(const uint8_t *)line, strcspn(line, " ")};
    while (target < IRP_COUNT(targets) && !irp_span_is(name, targets[target].name)) target++;
    FUZZ_ASSERT(target < IRP_COUNT(targets) && line[name.len] == ' ');
    pid_t child = fork();
    FUZZ_ASSERT(child >= 0);
    if (child) return;
    run_traced(target, line + name.len + 1, shared);
    _exit(EXIT_SUCCESS);
}

/* The traces lie in one sparse, shared mapping: in the heap they would make each fork slower than the last.
 */
static bool trace_all(candidate *all, size_t count, unsigned long jobs) {
    size_t room = sizeof(trace) + (FIRST_EDGE + edge_count() + 1) / 2 * sizeof(uint64_t);
    char *traces =
        mmap(NULL, count * room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    FUZZ_ASSERT(traces != MAP_FAILED && FIRST_EDGE + edge_count() <= MOST_FEATURES);
    for (size_t i = 0; i < count; i++) {
        if (i >= jobs) (void)wait(NULL);
        all[i].trace = (void *)(traces + i * room);
        start_trace(all[i].line, all[i].trace);
    }
    while (wait(NULL) > 0) continue;
    bool sound = true;
    for (candidate *c = all; c < all + count; c++) {
        if (c->trace->cost == 0) {
            (void)fprintf(stderr, "stops its target: %s\n", c->line);
            *c->trace = (trace){FILE_COST};
            sound = false;
        }
        c->gain = c->trace->count;
    }
    return sound;
}

static uint32_t count_held_by(const trace *t, uint32_t inputs) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < t->count; i++) count += holders[t->feature[i]] == inputs;
    return count;
}

static void set_kept(candidate *c, bool kept) {
    c->kept = kept;
    c->gain = 0;
    for (uint32_t i = 0; i < c->trace->count; i++) holders[c->trace->feature[i]] += kept ? 1 : UINT32_MAX;
}

static int dearest_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->trace->cost != b->trace->cost) return a->trace->cost > b->trace->cost ? -1 : 1;
    return strcmp(a->line, b->line);
}

static bool is_better(const candidate *a, const candidate *b) {
    uint64_t left = a->gain * b->trace->cost, right = b->gain * a->trace->cost;
    return left > right || (left == right && a < b);
}

/* In the heap, each candidate is better than the two below it. */
static void sink(candidate **heap, size_t count, size_t at) {
    for (size_t below; (below = 2 * at + 1) < count; at = below) {
        if (below + 1 < count && is_better(heap[below + 1], heap[below])) below++;
        if (is_better(heap[at], heap[below])) return;
        candidate *sunk = heap[at];
        heap[at] = heap[below];
        heap[below] = sunk;
    }
}

/* Greedy set cover. Gains only fall, so only the best candidate's need be counted again. */
static void choose(candidate *all, size_t count) {
    qsort(all, count, sizeof *all, dearest_first);
    candidate **heap = calloc(count, sizeof(candidate *));
    FUZZ_ASSERT(heap);
    for (size_t i = count; i-- > 0;) {
        heap[i] = &all[i];
        sink(heap, count, i);
    }
    for (candidate *best; (best = heap[0])->gain > 0; sink(heap, count, 0)) {
        uint32_t gain = count_held_by(best->trace, 0);
        if (gain == best->gain)
            set_kept(best, true);
        else
            best->gain = gain;
    }
    free(heap);
    /* Later choices make some early ones needless. */
    for (candidate *c = all; c < all + count; c++)
        if (c->kept && count_held_by(c->trace, 1) == 0) set_kept(c, false);
}

int main(int argc, char **argv) {
    unsigned long jobs = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    if (jobs == 0) {
        (void)fputs("usage: select_corpus JOBS <LIST\n", stderr);
        return 2;
    }
    /* The list is not built with the library's vectors, whose edges would count for every input. */
    candidate *all = NULL;
    size_t count = 0;
    for (char line[4096]; fgets(line, sizeof line, stdin); count++) {
        candidate *longer = realloc(all, (count + 1) * sizeof *all);
        FUZZ_ASSERT(longer);
        all = longer;
        all[count] = (candidate){strndup(line, strcspn(line, "\n"))};
        FUZZ_ASSERT(all[count].line);
    }
    bool sound = count == 0 || trace_all(all, count, jobs);
    if (count) choose(all, count);
    for (size_t i = 0; i < count; i++) {
        if (all[i].kept) puts(all[i].line);
        free(all[i].line);
    }
    free(all);
    return sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
