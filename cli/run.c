#include "cli/run.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NEW_FOLDER_MODE = 0777 };

typedef struct {
    irp_span name;
    irp_element element;
    bool has_default;
    const char *path; /* NULL until an argument gives it */
    irp_array *loaded;
} input;

typedef struct {
    const irp_options *options;
    uint32_t count;
    input *inputs;
    irp_array *arrays;
} job;

static irp_status refuse(const char *problem, irp_span subject) {
    char text[256];
    (void)fprintf(stderr, "irpack: %s '%s'\nTry 'irpack info MODEL', which lists the inputs.\n", problem,
                  irp_escape(subject, text, sizeof text));
    return IRP_MISUSE;
}

static irp_status no_memory(void) {
    (void)command_out_of_memory();
    return IRP_NO_MEMORY;
}

static irp_status list_inputs(job *j, const irp_model *model) {
    irp_entry entry;
    irp_graph graph;
    if (!irp_get_entry(model, 0, &entry) || !irp_get_graph(model, entry.graph, &graph)) return IRP_MISUSE;
    size_t count = graph.inputs.len / sizeof(uint32_t);
    j->inputs = calloc(count + 1, sizeof *j->inputs);
    j->arrays = calloc(count + 1, sizeof *j->arrays);
    if (!j->inputs || !j->arrays) return no_memory();
    for (irp_tensor tensor; irp_get_tensor(&graph, irp_u32_at(graph.inputs, j->count), &tensor); j->count++)
        j->inputs[j->count] =
            (input){irp_input_name(model, 0, j->count), tensor.type.element, tensor.buffer != IRP_NONE};
    return IRP_OK;
}

/* Names and paths may both hold '=', so the longest name that fits wins. */
static input *named_input(const job *j, const char *argument) {
    input *best = NULL;
    size_t length = strlen(argument);
    for (input *in = j->inputs; in < j->inputs + j->count; in++)
        if (in->name.len < length && argument[in->name.len] == '=' &&
            memcmp(argument, in->name.ptr, in->name.len) == 0 && (!best || in->name.len > best->name.len))
            best = in;
    return best;
}

static irp_status assign_by_name(const job *j, char **arguments) {
    for (; *arguments; arguments++) {
        input *in = named_input(j, *arguments);
        irp_span name = {(const uint8_t *)*arguments, strcspn(*arguments, "=")};
        if (!in && (*arguments)[name.len] == '=' && access(*arguments, F_OK) != 0)
            return refuse("the model has no input", name);
        if (in && in->path) return refuse("two files are given for the input", in->name);
        if (in) in->path = *arguments + in->name.len + 1;
    }
    return IRP_OK;
}

/* The first input from `in` on that needs a file and has none; NULL if there is no such input. */
static input *next_needed(const job *j, input *in) {
    while (in < j->inputs + j->count && (in->path || in->has_default)) in++;
    return in < j->inputs + j->count ? in : NULL;
}

static irp_status assign_by_position(const job *j, char **arguments) {
    input *in = next_needed(j, j->inputs);
    for (; *arguments; arguments++) {
        if (named_input(j, *arguments)) continue;
        if (!in) return refuse("no input without a default is left for the file", irp_str(*arguments));
        in->path = *arguments;
        in = next_needed(j, in);
    }
    return in ? refuse("no file is given for the input", in->name) : IRP_OK;
}

static irp_status load_inputs(const job *j, const char *model_path) {
    unsigned standard_inputs = strcmp(model_path, "-") == 0;
    for (uint32_t i = 0; i < j->count; i++) {
        input *in = &j->inputs[i];
        if (!in->path) continue;
        standard_inputs += strcmp(in->path, "-") == 0;
        if (standard_inputs > 1)
            return refuse("standard input cannot be read again, for the input", in->name);
        irp_report_begin(j->options->context, in->path);
        irp_status status = irp_load_array(in->path, in->element, j->options, &in->loaded);
        irp_report_end(j->options->context, status, NULL);
        if (status != IRP_OK) return status;
        j->arrays[i] = *in->loaded;
    }
    return IRP_OK;
}

/* Creates each folder that `path` leads through. */
static irp_status create_folders(char *path) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, NEW_FOLDER_MODE) == 0 || errno == EEXIST) continue;
        const char *cause = strerror(errno);
        char text[256];
        (void)fprintf(stderr, "irpack: cannot create the folder '%s': %s\n",
                      irp_escape(irp_str(path), text, sizeof text), cause);
        return IRP_IO;
    }
    return IRP_OK;
}

static irp_status save_outputs(const irp_outputs *outputs, const char *folder, const irp_options *options) {
    irp_status status = IRP_OK;
    irp_array array;
    for (uint32_t i = 0; status == IRP_OK && irp_get_output(outputs, i, &array); i++) {
        char *path;
        if (asprintf(&path, "%s/output_%" PRIu32 ".npy", folder, i) < 0) return no_memory();
        irp_report_begin(options->context, path);
        if (i == 0) status = create_folders(path);
        if (status == IRP_OK) status = irp_save_array(&array, path, options);
        irp_report_end(options->context, status, NULL);
        free(path);
    }
    return status;
}

static irp_status execute(const job *j, const irp_model *model, const char *model_path,
                          const run_settings *settings) {
    irp_request request = {sizeof request, 0, j->arrays, j->count, settings->max_memory, settings->max_steps};
    irp_outputs *outputs;
    irp_report_begin(j->options->context, model_path);
    irp_status status = irp_run(model, &request, irp_heap(), j->options, &outputs);
    irp_report_end(j->options->context, status, NULL);
    if (status == IRP_OK) status = save_outputs(outputs, settings->folder, j->options);
    irp_outputs_free(outputs);
    return status;
}

irp_status run_model(const irp_model *model, char **operands, const run_settings *settings,
                     const irp_options *options) {
    job j = {options};
    irp_status status = list_inputs(&j, model);
    if (status == IRP_OK) status = assign_by_name(&j, operands + 1);
    if (status == IRP_OK) status = assign_by_position(&j, operands + 1);
    if (status == IRP_OK) status = load_inputs(&j, operands[0]);
    if (status == IRP_OK) status = execute(&j, model, operands[0], settings);
    for (uint32_t i = 0; i < j.count; i++) irp_array_free(j.inputs[i].loaded);
    free(j.arrays);
    free(j.inputs);
    return status;
}
