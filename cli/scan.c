#include "cli/scan.h"

#include <errno.h>
#include <fts.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    const irp_options *options;
    void *folders; /* a search tree of the identities seen: links may reach a folder by many ways */
    bool found_any;
} scan;

typedef struct {
    uint64_t device, inode;
} identity;

static void could_not_check(scan *s, const char *path, const char *problem, int error) {
    char message[256];
    (void)snprintf(message, sizeof message, "%s%s%s", problem, error ? ": " : "",
                   error ? strerror(error) : "");
    irp_finding finding = {"F007", IRP_ERROR, IRP_IO, message, {IRP_NO_OFFSET, IRP_NONE, IRP_NONE, IRP_NONE}};
    irp_report *report = s->options->context;
    irp_report_begin(report, path);
    irp_report_finding(report, &finding);
    irp_report_end(report, IRP_IO, NULL);
    s->found_any = true;
}

static int compare_names(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int compare_identities(const void *a, const void *b) {
    return memcmp(a, b, sizeof(identity));
}

static bool is_first_visit(scan *s, const FTSENT *folder) {
    identity *key = malloc(sizeof *key);
    if (key) *key = (identity){folder->fts_statp->st_dev, folder->fts_statp->st_ino};
    identity **kept = key ? tsearch(key, &s->folders, compare_identities) : NULL;
    if (kept && *kept == key) return true;
    if (!kept) could_not_check(s, folder->fts_path, "cannot search the folder", ENOMEM);
    free(key);
    return false;
}

static void visit_file(scan *s, const FTSENT *entry) {
    if (!irp_has_model_extension(entry->fts_name)) return;
    s->found_any = true;
    if (entry->fts_info == FTS_DEFAULT) /* reading it might never end */
        could_not_check(s, entry->fts_path, "this is a pipe, a socket or a device, not a file", 0);
    else
        irp_close(command_load(entry->fts_path, s->options));
}

static void visit(scan *s, FTS *tree, FTSENT *entry) {
    switch (entry->fts_info) {
    case FTS_D:
        if (!is_first_visit(s, entry)) (void)fts_set(tree, entry, FTS_SKIP);
        break;
    case FTS_DP:
    case FTS_DC: break;
    case FTS_DNR:
    case FTS_ERR: could_not_check(s, entry->fts_path, "cannot search the folder", entry->fts_errno); break;
    case FTS_NS: /* unless it leads nowhere, it may be a folder of models */
        if (entry->fts_errno == ENOENT || entry->fts_errno == ELOOP)
            visit_file(s, entry);
        else
            could_not_check(s, entry->fts_path, "cannot open", entry->fts_errno);
        break;
    default: visit_file(s, entry);
    }
}

static void scan_folder(char *path, const irp_options *options) {
    scan s = {options};
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) visit(&s, tree, entry);
    if (errno)
        could_not_check(&s, path, "cannot search the folder", errno); /* fts_read clears it at the end */
    if (!s.found_any) could_not_check(&s, path, "no file in the folder has a model's extension", 0);
    if (tree) (void)fts_close(tree);
    tdestroy(s.folders, free);
}

void judge_argument(char *path, const irp_options *options) {
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        scan_folder(path, options);
    else
        irp_close(command_load(path, options));
}
