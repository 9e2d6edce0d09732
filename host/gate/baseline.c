#include "host/gate/baseline.h"

#include <errno.h>
#include <stdlib.h>

#include "host/os/disk.h"
#include "host/report/show.h"

/* An entry's keys, with the fields of its label from RULE up to COUNT. */
enum { PATH, RULE, SEVERITY, FIRST_NAME, HASH = FIRST_NAME + 4, COUNT };
static const char *const keys[] = {"path",     "rule",        "severity", "graph_name", "node_name",
                                   "operator", "tensor_name", "xxh128",   "count",      NULL};

void irp_identify_finding(const irp_finding *finding, char identity[IRP_IDENTITY_BYTES]) {
    const irp_place *place = &finding->place;
    const irp_span names[] = {place->graph_name, place->node_name, place->op_name, place->tensor_name};
    char *end = stpcpy(stpcpy(stpcpy(identity, finding->rule), "\t"), irp_severity_name(finding->severity));
    for (size_t i = 0; i < IRP_COUNT(names); i++) {
        *end++ = '\t';
        end += strlen(irp_escape(names[i], end, IRP_IDENTITY_NAME_BYTES));
    }
}

char *irp_baseline_key(const irp_baseline *baseline, const char *path, size_t links_end) {
    char text[IRP_ESCAPED_BYTES];
    char *relative = irp_path_resolved(baseline->document.root, path, links_end);
    char *key = relative ? strdup(irp_escape(irp_str(relative), text, sizeof text)) : NULL;
    free(relative);
    return key;
}

static uint64_t count_in(const json_t *tally, const char *label) {
    return (uint64_t)json_integer_value(json_object_get(tally, label));
}

uint64_t irp_baseline_count(const irp_baseline *baseline, const char *key, const char *label) {
    return count_in(json_object_get(baseline->known, key), label);
}

bool irp_baseline_record(irp_baseline *baseline, const char *key, json_t *tally) {
    bool matters = baseline->writing && json_object_size(tally) > 0;
    if (!matters && !json_object_get(baseline->known, key)) return true;
    return json_object_set(baseline->found, key, tally) == 0;
}

static irp_status read_field(irp_document *d, size_t index, const json_t *entry, unsigned field,
                             const char **text) {
    const json_t *value = json_object_get(entry, keys[field]);
    (void)snprintf(d->place, sizeof d->place, "findings[%zu].%s", index, keys[field]);
    *text = !value && field >= FIRST_NAME ? "" : irp_json_text(value);
    if (!*text) return irp_document_expected(d, "a string", value);
    size_t limit = IRP_IDENTITY_NAME_BYTES;
    if (field == PATH) limit = IRP_ESCAPED_BYTES;
    if (field == RULE) limit = sizeof "X000";
    if (strlen(*text) >= limit || strchr(*text, '\t'))
        return irp_document_expected(d, "what a report gives here", value);
    if (field == HASH && value &&
        (strlen(*text) != IRP_HASH_DIGITS || (*text)[strspn(*text, "0123456789abcdef")]))
        return irp_document_expected(d, "32 hexadecimal digits in lower case", value);
    if (field == SEVERITY && strcmp(*text, "error") != 0 && strcmp(*text, "warning") != 0)
        return irp_document_expected(d, "\"error\" or \"warning\"", value);
    return IRP_OK;
}

/* A rule that this release lacks is no fault: a later one may have written the file. */
static irp_status read_entry(irp_baseline *baseline, size_t index, json_t *entry) {
    irp_document *d = &baseline->document;
    (void)snprintf(d->place, sizeof d->place, "findings[%zu]", index);
    IRP_TRY(irp_document_keys(d, entry, keys));
    char label[IRP_LABEL_BYTES], *end = label;
    const char *path = "", *text = "";
    IRP_TRY(read_field(d, index, entry, PATH, &path));
    for (unsigned field = RULE; field < COUNT; field++) {
        IRP_TRY(read_field(d, index, entry, field, &text));
        end = stpcpy(stpcpy(end, field == RULE ? "" : "\t"), text);
    }
    json_t *count = json_object_get(entry, keys[COUNT]), *tally = json_object_get(baseline->known, path);
    (void)snprintf(d->place, sizeof d->place, "findings[%zu].%s", index, keys[COUNT]);
    if (json_integer_value(count) < 1 || json_integer_value(count) > UINT32_MAX)
        return irp_document_expected(d, "a count of 1 or more", count);
    json_t *hash = json_object_get(entry, keys[HASH]);
    if (hash && json_object_set(baseline->hashes, path, hash) != 0) return IRP_OUT_OF_MEMORY(d->ck);
    /* A merge may repeat a line, and must not thereby allow a second instance. */
    if (count_in(tally, label) >= (uint64_t)json_integer_value(count)) return IRP_OK;
    if (!tally) {
        tally = json_object();
        if (json_object_set_new(baseline->known, path, tally) != 0) return IRP_OUT_OF_MEMORY(d->ck);
    }
    return json_object_set(tally, label, count) == 0 ? IRP_OK : IRP_OUT_OF_MEMORY(d->ck);
}

static irp_status read_entries(irp_baseline *baseline) {
    irp_document *d = &baseline->document;
    IRP_TRY(irp_document_read(d));
    IRP_TRY(irp_document_keys(d, d->tree, (const char *[]){"version", "findings", NULL}));
    const json_t *findings = json_object_get(d->tree, "findings");
    if (!json_is_array(findings)) return irp_document_expected(d, "a list under \"findings\"", findings);
    for (size_t i = 0; i < json_array_size(findings); i++)
        IRP_TRY(read_entry(baseline, i, json_array_get(findings, i)));
    return IRP_OK;
}

irp_status irp_baseline_open(irp_checker *ck, const char *path, bool writing, irp_baseline *baseline) {
    *baseline = (irp_baseline){{ck, path},
                               .known = json_object(),
                               .found = json_object(),
                               .hashes = json_object(),
                               .writing = writing};
    if (!baseline->known || !baseline->found || !baseline->hashes) return IRP_OUT_OF_MEMORY(ck);
    struct stat old;
    bool is_stream = strcmp(path, "-") == 0, exists = is_stream || stat(path, &old) == 0;
    IRP_REQUIRE(ck, writing || exists || errno != ENOENT, READABLE,
                "%s: cannot open: there is no such baseline; --write-baseline makes one",
                IRP_NAME(irp_str(path)));
    if (!writing) return read_entries(baseline);
    IRP_REQUIRE(ck, !is_stream, USAGE, "a baseline is written to a file, not to standard output");
    IRP_REQUIRE(ck, exists || errno == ENOENT, READABLE, "%s: cannot open: %s", IRP_NAME(irp_str(path)),
                strerror(errno));
    if (exists && !S_ISREG(old.st_mode))
        return irp_document_fault(&baseline->document, "this is %s, not a file", irp_file_kind(old.st_mode));
    if (!exists || old.st_size == 0) return irp_document_set_root(&baseline->document, path);
    /* The file must be a baseline: with its value left out, --write-baseline would overwrite a model. */
    irp_status status = read_entries(baseline);
    if (status == IRP_MISUSE)
        IRP_NOTE(ck, USAGE, "%s: only a baseline is replaced; remove the file to start anew",
                 IRP_NAME(irp_str(path)));
    return status;
}

void irp_baseline_free(irp_baseline *baseline) {
    json_decref(baseline->known);
    json_decref(baseline->found);
    json_decref(baseline->hashes);
    irp_document_free(&baseline->document);
}

/* Undoes irp_escape, in place. */
static void unescape(char *text) {
    char *out = text;
    for (; *text; text++) {
        if (*text == '\\' && text[1] == 'x' && strspn(text + 2, "0123456789abcdef") >= 2) {
            *out++ = (char)strtol((char[]){text[2], text[3], '\0'}, NULL, 16);
            text += 3;
        } else {
            if (*text == '\\' && text[1] == '\\') text++;
            *out++ = *text;
        }
    }
    *out = '\0';
}

static irp_status find_missing(const irp_baseline *baseline, const char *key, bool *missing) {
    char *path = irp_join_path(baseline->document.root, irp_str(key));
    if (!path) return IRP_OUT_OF_MEMORY(baseline->document.ck);
    unescape(path + strlen(baseline->document.root));
    struct stat status;
    *missing = lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
    free(path);
    return IRP_OK;
}

static uint64_t count_gone(json_t *known, const json_t *found) {
    uint64_t gone = 0;
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at)) {
        uint64_t before = (uint64_t)json_integer_value(json_object_iter_value(at));
        gone += before - irp_min_u64(before, count_in(found, json_object_iter_key(at)));
    }
    return gone;
}

typedef struct {
    const char *path, *label;
    json_t *count;
} line;

static int compare_lines(const void *left, const void *right) {
    const line *a = left, *b = right;
    int order = strcmp(a->path, b->path);
    return order ? order : strcmp(a->label, b->label);
}

static bool list_lines(json_t *files, irp_vector *lines) {
    for (void *file = json_object_iter(files); file; file = json_object_iter_next(files, file)) {
        json_t *tally = json_object_iter_value(file);
        for (void *at = json_object_iter(tally); at; at = json_object_iter_next(tally, at)) {
            line one = {json_object_iter_key(file), json_object_iter_key(at), json_object_iter_value(at)};
            if (!IRP_APPEND(lines, one)) return false;
        }
    }
    if (lines->len) qsort(lines->bytes, IRP_ITEM_COUNT(*lines, line), sizeof(line), compare_lines);
    return true;
}

static bool print_line(const line *one, FILE *out) {
    json_t *entry = json_pack("{ss}", keys[PATH], one->path);
    bool complete = true;
    const char *text = one->label;
    for (unsigned field = RULE; field < COUNT; field++) {
        size_t length = strcspn(text, "\t");
        if (length || field < FIRST_NAME)
            complete &= json_object_set_new(entry, keys[field], json_stringn(text, length)) == 0;
        text += length;
        if (*text == '\t') text++;
    }
    complete =
        complete && json_object_set(entry, keys[COUNT], one->count) == 0 && json_dumpf(entry, out, 0) == 0;
    json_decref(entry);
    return complete;
}

/* A line for each entry, so that a change shows as whole lines. */
static bool print_lines(const irp_vector *lines, irp_text_buffer *buffer) {
    if (!irp_text_buffer_open(buffer)) return false;
    bool complete = true;
    irp_show(buffer->out, "{\"version\": 1, \"findings\": [");
    for (size_t i = 0; complete && i < IRP_ITEM_COUNT(*lines, line); i++) {
        irp_show(buffer->out, "%s\n  ", i ? "," : "");
        complete = print_line(&IRP_ITEMS(*lines, line)[i], buffer->out);
    }
    irp_show(buffer->out, "\n]}\n");
    return irp_text_buffer_close(buffer) && complete;
}

static irp_status save(irp_baseline *baseline) {
    irp_vector lines = {0};
    irp_text_buffer buffer = {0};
    irp_status status = list_lines(baseline->found, &lines) && print_lines(&lines, &buffer)
                            ? irp_document_save(&baseline->document, irp_vector_span(&buffer.text))
                            : IRP_OUT_OF_MEMORY(baseline->document.ck);
    irp_vector_free(irp_heap(), &buffer.text);
    irp_vector_free(irp_heap(), &lines);
    return status;
}

irp_status irp_baseline_finish(irp_baseline *baseline, uint64_t *gone) {
    json_t *known = baseline->known;
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at)) {
        const char *key = json_object_iter_key(at);
        json_t *tally = json_object_iter_value(at), *found = json_object_get(baseline->found, key);
        bool missing = false;
        if (!found) IRP_TRY(find_missing(baseline, key, &missing));
        if (found || missing)
            *gone += count_gone(tally, found);
        else if (json_object_set(baseline->found, key, tally) != 0)
            return IRP_OUT_OF_MEMORY(baseline->document.ck);
    }
    return baseline->writing ? save(baseline) : IRP_OK;
}
