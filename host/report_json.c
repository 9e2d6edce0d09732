/* The report for programs. Jansson's setters take over their value and fail on NULL, so that a failed
 * allocation anywhere below surfaces in `put` or `append`. */
#include <jansson.h>

#include "host/report.h"

enum { REPORT_VERSION = 1 };

static void put(irp_report *report, json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) != 0) report->incomplete = true;
}

static void append(irp_report *report, json_t **array, json_t *value) {
    if (!*array) *array = json_array();
    if (json_array_append_new(*array, value) != 0) report->incomplete = true;
}

static json_t *take(json_t **array) {
    json_t *taken = *array ? *array : json_array();
    *array = NULL;
    return taken;
}

/* A JSON string cannot hold every byte, and a program that prints one should not have to escape it. */
static json_t *escaped(irp_span name) {
    char text[IRP_ESCAPED_BYTES];
    return json_string(irp_escape(name, text, sizeof text));
}

static void put_index(irp_report *report, json_t *place, const char *key, uint32_t index) {
    if (index != IRP_NONE) put(report, place, key, json_integer(index));
}

static void put_name(irp_report *report, json_t *place, const char *key, irp_span name) {
    if (name.len) put(report, place, key, escaped(name));
}

static json_t *place_object(irp_report *report, const irp_place *place) {
    json_t *object = json_object();
    if (place->offset <= INT64_MAX) put(report, object, "offset", json_integer((json_int_t)place->offset));
    put_index(report, object, "graph", place->graph);
    put_name(report, object, "graph_name", place->graph_name);
    put_index(report, object, "node", place->node);
    put_name(report, object, "node_name", place->node_name);
    put_name(report, object, "operator", place->op_name);
    put_index(report, object, "tensor", place->tensor);
    put_name(report, object, "tensor_name", place->tensor_name);
    return object;
}

static void add_finding(irp_report *report, const irp_finding *finding) {
    /* Its names are escaped already, but a long message may have been cut inside a character. */
    json_t *message = json_string(finding->message);
    append(report, &report->findings,
           json_pack("{ss ss so so}", "rule", finding->rule, "severity", irp_severity_name(finding->severity),
                     "message", message ? message : escaped(irp_str(finding->message)), "place",
                     place_object(report, &finding->place)));
}

static void put_coverage(irp_report *report, json_t *object, const irp_outcome *outcome) {
    const irp_model *model = irp_file_model(outcome->file);
    json_t *operators = NULL;
    for (size_t i = 0; i < IRP_ITEM_COUNT(outcome->unchecked, irp_op_count); i++) {
        const irp_op_count *op = &IRP_ITEMS(outcome->unchecked, irp_op_count)[i];
        append(report, &operators,
               json_pack("{so so sI}", "domain", escaped(op->domain), "name", escaped(op->name), "nodes",
                         (json_int_t)op->nodes));
    }
    put(report, object, "format", json_string(irp_file_format(outcome->file)));
    put(report, object, "nodes",
        json_pack("{sI sI sI}", "proved", (json_int_t)model->node_count[IRP_PROVED], "deferred",
                  (json_int_t)model->node_count[IRP_DEFERRED], "unchecked",
                  (json_int_t)model->node_count[IRP_UNCHECKED]));
    put(report, object, "unchecked_operators", take(&operators));
    put(report, object, "weights_verified", json_boolean(model->weights_verified));
}

static void add_file(irp_report *report, const irp_outcome *outcome) {
    json_t *object = json_pack("{so ss}", "path", escaped(irp_str(report->current.path)), "verdict",
                               irp_verdict_name(outcome->verdict));
    if (outcome->file) put_coverage(report, object, outcome);
    put(report, object, "findings", take(&report->findings));
    put(report, object, "findings_capped", json_boolean(report->current.capped));
    append(report, &report->files, object);
}

static void dump(irp_report *report) {
    const uint64_t *count = report->file_count;
    json_t *root = json_pack("{si so s{sI sI sI}}", "version", REPORT_VERSION, "files", take(&report->files),
                             "summary", "valid", (json_int_t)count[IRP_VERDICT_VALID], "invalid",
                             (json_int_t)count[IRP_VERDICT_INVALID], "could_not_check",
                             (json_int_t)count[IRP_VERDICT_UNKNOWN]);
    if (report->incomplete || json_dumpf(root, report->out, JSON_INDENT(2)) != 0) report->incomplete = true;
    irp_show(report->out, "\n");
    json_decref(root);
    json_decref(report->findings);
}

const irp_report_style irp_json_style = {add_finding, add_file, dump};
