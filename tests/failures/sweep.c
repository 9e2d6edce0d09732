#include "tests/failures/sweep.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "format/records.h"

enum { MOST_FILES = 8 };

typedef struct {
    char path[64];
    uint64_t digest;
} entry;

typedef struct {
    entry at[MOST_FILES];
    size_t count;
} listing;

typedef struct {
    irp_status status;
    outcome out;
    listing before, after;
    const char *victim;
    int64_t leaked;
} trial;

bool add_to_digest(void *digest, uint64_t offset, const void *data, size_t size) {
    if (inject_fails("the sink", ENOSPC)) return false;
    *(uint64_t *)digest += (2 * offset + 1) * irp_checksum((irp_span){data, size});
    return true;
}

static listing list_output(bool then_remove) {
    listing files = {0};
    glob_t found = {0};
    (void)glob("out/{*,.[!.]*}", GLOB_BRACE, NULL, &found);
    assert_in_range(found.gl_pathc, 0, MOST_FILES);
    for (entry *file = files.at; files.count < found.gl_pathc; file++) {
        (void)snprintf(file->path, sizeof file->path, "%s", found.gl_pathv[files.count++]);
        fixture content = scratch_read(file->path);
        file->digest = irp_checksum(fixture_span(&content));
        free(content.bytes);
        if (then_remove) assert_int_equal(remove(file->path), 0);
    }
    globfree(&found);
    return files;
}

static void attempt(const job *j, injection plan, trial *t) {
    *t = (trial){0};
    if (j->prepare) j->prepare(j);
    if (j->prepare) t->before = list_output(false);
    irp_options collecting = findings_collect(&t->out.seen, 0), *options = &t->out.options;
    *options = j->options;
    options->size = sizeof *options;
    options->flags |= IRP_ALLOW_ALL;
    options->on_finding = collecting.on_finding;
    options->context = collecting.context;
    int64_t held = inject_held();
    plan.no_tmpfile = j->no_tmpfile;
    inject_start(plan);
    t->status = j->run(j, &t->out);
    inject_stop();
    t->victim = inject_victim();
    t->leaked = inject_held() - held;
    if (j->prepare) t->after = list_output(true);
}

static bool holds(const listing *files, const entry *file, bool same_content) {
    for (const entry *other = files->at; other < files->at + files->count; other++)
        if (strcmp(other->path, file->path) == 0) return !same_content || other->digest == file->digest;
    return false;
}

static const char *judge_files(const job *j, const trial *clean, const trial *t) {
    bool done = t->status == IRP_OK;
    const listing *wanted = done ? &clean->after : &t->before, *other = done ? &t->before : &clean->after;
    for (size_t i = 0; i < wanted->count; i++)
        if (!holds(&t->after, &wanted->at[i], false)) return "a file is lost";
    for (const entry *file = t->after.at; file < t->after.at + t->after.count; file++) {
        if (holds(wanted, file, true)) continue;
        if (j->companion && fnmatch(j->companion, file->path, 0) == 0 && holds(other, file, true)) continue;
        if (holds(wanted, file, false)) return "a file has the wrong content";
        if (strcmp(t->victim, "unlink") != 0) return "a stray file is left";
    }
    return NULL;
}

/* NULL, or what is wrong. */
static const char *judge(const job *j, const trial *clean, const trial *t, bool may_fail) {
    if (t->leaked) return "memory, a descriptor or a mapping has leaked";
    if (may_fail && (t->status == IRP_NO_MEMORY || t->status == IRP_IO)) {
        if (!j->silent && !strstr(t->out.seen.rules, t->status == IRP_IO ? "F007" : "F008"))
            return "no finding gives the cause";
    } else if (t->status != clean->status) {
        return "the status is wrong";
    } else if (t->status == IRP_OK &&
               (t->out.digest != clean->out.digest || strcmp(t->out.seen.text, clean->out.seen.text) != 0)) {
        return "it succeeds with another result";
    }
    return judge_files(j, clean, t);
}

/* False if the job ended before the plan touched it. */
static bool survive(const job *j, const trial *clean, injection plan, unsigned *faults) {
    trial t;
    attempt(j, plan, &t);
    const char *fault = t.victim ? judge(j, clean, &t, !plan.stutter) : NULL;
    if (fault && ++*faults <= 3)
        print_error("%s %s: with call %u (%s)%s, %s; status %d\n%s", j->name, j->path ? j->path : "",
                    plan.first, t.victim,
                    plan.stutter             ? " stuttering"
                    : plan.last > plan.first ? " and all after it failing"
                                             : " failing",
                    fault, (int)t.status, t.out.seen.text);
    return t.victim != NULL;
}

void sweep(const job *j) {
    trial clean;
    assert_true(mkdir("out", S_IRWXU) == 0 || errno == EEXIST);
    attempt(j, (injection){0}, &clean);
    if (clean.status != IRP_OK && !j->may_refuse)
        fail_msg("%s fails by itself:\n%s", j->name, clean.out.seen.text);
    assert_int_equal(clean.leaked, 0);
    unsigned call = 1, faults = 0;
    for (; survive(j, &clean, (injection){call, call}, &faults); call += 1 + j->skip)
        survive(j, &clean, (injection){call, UINT_MAX}, &faults);
    survive(j, &clean, (injection){.stutter = true}, &faults);
    if (call == 1 && clean.status == IRP_OK) fail_msg("%s: no call was made to fail", j->name);
    if (getenv("SWEEP_VERBOSE"))
        print_message("%s %s: %u calls\n", j->name, j->path ? j->path : "", call - 1);
    if (faults) fail_msg("%s: %u runs went wrong", j->name, faults);
}
