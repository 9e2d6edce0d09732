/* The report for programs, a line for each file. A failed allocation makes the enclosing value NULL, and so
 * on outwards. */
#include "convert/import/weights.h"
#include "host/report/report.h"

json_t *irp_json_with(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new(object, key, value) == 0) return object;
    json_decref(object);
    return NULL;
}

json_t *irp_json_with_item(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0) return list;
    json_decref(list);
    return NULL;
}

bool irp_json_print(json_t *value, FILE *out) {
    bool printed = value && (json_dumpf(value, out, JSON_ENCODE_ANY) == 0 || ferror(out));
    json_decref(value);
    return printed;
}

/* A JSON string cannot hold every byte, and a program that prints one should not have to escape it. */
json_t *irp_json_name(irp_span name) {
    char text[IRP_ESCAPED_BYTES];
    return json_string(irp_escape(name, text, sizeof text));
}

/* The names in a message are escaped already, but a long message may have been cut inside its last character.
 */
json_t *irp_json_message(irp_span message) {
    size_t end = message.len;
    while (end > 0 && (irp_span_u8(message, end - 1) & 0xC0) == 0x80) end--;
    uint8_t lead = end ? irp_span_u8(message, end - 1) : 0;
    size_t needed = 0; /* each 1 bit that follows the lead byte's first announces a continuation byte */
    while (lead & 0x80 && lead & 0x40 >> needed) needed++;
    return json_stringn((const char *)message.ptr, message.len - end < needed ? end - 1 : message.len);
}

static json_t *with_count(json_t *object, const char *key, uint64_t count) {
    return irp_json_with(object, key, json_integer((json_int_t)count));
}

static json_t *with_index(json_t *place, const char *key, uint32_t index) {
    return index == IRP_NONE ? place : with_count(place, key, index);
}

static json_t *with_name(json_t *place, const char *key, irp_span name) {
    return name.len ? irp_json_with(place, key, irp_json_name(name)) : place;
}

json_t *irp_json_place(const irp_place *place) {
    json_t *object = json_object();
    if (place->offset <= INT64_MAX) object = with_count(object, "offset", place->offset);
    object = with_name(with_index(object, "graph", place->graph), "graph_name", place->graph_name);
    object = with_name(with_index(object, "node", place->node), "node_name", place->node_name);
    object = with_name(object, "operator", place->op_name);
    return with_name(with_index(object, "tensor", place->tensor), "tensor_name", place->tensor_name);
}

static json_t *counts(const char *const *keys, const uint64_t *values, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) object = with_count(object, keys[i], values[i]);
    return object;
}

static json_t *finding_counts(const uint64_t *findings) {
    return counts((const char *[]){"errors", "warnings", "baselined", "ignored"}, findings, IRP_CLASS_COUNT);
}

json_t *irp_json_summary(const irp_report *report) {
    json_t *summary = counts((const char *[]){"valid", "invalid", "could_not_check", "baselined"},
                             report->files, IRP_VERDICT_COUNT);
    summary = with_count(summary, "excluded", report->excluded);
    summary = with_count(summary, "unchecked_nodes", report->unchecked_nodes);
    summary = with_count(summary, "trusted_nodes", report->trusted_nodes);
    summary = irp_json_with(summary, "finding_counts", finding_counts(report->findings));
    summary = irp_json_with(summary, "run_findings", json_incref(report->run_findings));
    if (report->config) summary = with_name(summary, "config", irp_str(report->config));
    if (!report->baseline) return summary;
    return with_count(with_name(summary, "baseline", irp_str(report->baseline)), "baseline_gone",
                      report->gone);
}

static void add_finding(irp_report_part *part, const irp_listed_finding *listed) {
    const irp_finding *finding = &listed->finding;
    json_t *object = json_pack("{ss ss sb}", "rule", finding->rule, "severity",
                               irp_severity_name(finding->severity), "baselined", listed->baselined);
    object = irp_json_with(object, "message", irp_json_message(irp_str(finding->message)));
    object = irp_json_with(object, "place", irp_json_place(&finding->place));
    part->pending = irp_json_with_item(part->pending ? part->pending : json_array(), object);
    if (!part->pending) part->incomplete = true;
}

static json_t *unchecked_operators(const irp_vector *unchecked) {
    json_t *list = json_array();
    IRP_FOR_EACH (const irp_op_count, op, *unchecked) {
        json_t *object = irp_json_with(json_object(), "domain", irp_json_name(op->domain));
        object = with_count(irp_json_with(object, "name", irp_json_name(op->name)), "nodes", op->nodes);
        list = irp_json_with_item(list, irp_json_with(object, "trusted", json_boolean(op->trusted)));
    }
    return list;
}

static json_t *for_all_sizes(const irp_model *model, const irp_proof *proof) {
    json_t *conditions = json_array();
    const char *condition;
    for (uint32_t i = 0; proof && (condition = irp_proof_condition(proof, i)); i++)
        conditions = irp_json_with_item(conditions, irp_json_message(irp_str(condition)));
    json_t *object = with_count(json_object(), "proved", proof ? irp_proof_node_count(proof) : 0);
    object = with_count(object, "undecided",
                        proof ? irp_proof_undecided_count(proof) : model->node_count[IRP_DEFERRED]);
    return irp_json_with(object, "conditions", conditions);
}

json_t *irp_json_with_coverage(json_t *object, const irp_report_part *part) {
    const irp_model *model = irp_file_model(part->file);
    const uint64_t nodes[] = {model->node_count[IRP_PROVED], model->node_count[IRP_DEFERRED],
                              model->node_count[IRP_UNCHECKED]};
    object = with_name(object, "format", irp_str(irp_file_format(part->file)));
    object =
        irp_json_with(object, "nodes",
                      counts((const char *[]){"proved", "deferred", "unchecked"}, nodes, IRP_COUNT(nodes)));
    if (irp_holds_only_weights(model)) object = irp_json_with(object, "has_graph", json_false());
    object = irp_json_with(object, "for_all_sizes", for_all_sizes(model, part->proof));
    object = with_count(object, "trusted_nodes", part->trusted_nodes);
    object = irp_json_with(object, "unchecked_operators", unchecked_operators(&part->unchecked));
    return irp_json_with(object, "weights_verified", json_boolean(model->weights_verified));
}

static void print_file(irp_report_part *part) {
    json_t *object = irp_json_with(json_object(), "path", irp_json_name(irp_str(part->path)));
    object = with_name(object, "verdict", irp_str(irp_verdict_name(part->verdict)));
    if (part->file) object = irp_json_with_coverage(object, part);
    object = irp_json_with(object, "finding_counts", finding_counts(part->findings));
    object = irp_json_with(object, "findings_capped", json_boolean(part->capped));
    object = irp_json_with(object, "findings", part->pending ? json_incref(part->pending) : json_array());
    irp_show(part->out, "\n  ");
    if (!irp_json_print(object, part->out)) part->incomplete = true;
}

static bool begin(irp_report *report, FILE *out) {
    (void)report;
    irp_show(out, "{\"version\": 1, \"files\": [");
    return true;
}

static bool finish(const irp_report *report, FILE *out) {
    irp_show(out, "\n], \"summary\": ");
    if (!irp_json_print(irp_json_summary(report), out)) return false;
    irp_show(out, "}\n");
    return true;
}

const irp_report_style irp_json_style = {.begin = begin,
                                         .finding = add_finding,
                                         .end_file = print_file,
                                         .finish = finish,
                                         .separator = ",",
                                         .lists_baselined = true};
