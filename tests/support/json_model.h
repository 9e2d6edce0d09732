/* Models typed in the JSON form (docs/json.md), with ' for " so that they read well in C. */
#ifndef IRP_TESTS_JSON_MODEL_H
#define IRP_TESTS_JSON_MODEL_H

#include "tests/support/findings.h"

typedef struct {
    irp_status status;
    findings seen;
    irp_model model; /* empty unless the status is IRP_OK */
    irp_builder *builder;
} json_model;

/* A model of one graph, from that graph's members. */
#define JSON_GRAPH(members) "{'irpack': 1, 'graphs': [{" members "}]}"

/* Imports and validates `text` with these option flags. Returns out->status. Free *out whatever that is. */
irp_status json_model_load(json_model *out, const char *text, uint32_t flags);
/* The same for a file's exact bytes: ' stays as it is. */
irp_status json_model_load_bytes(json_model *out, irp_span bytes, uint32_t flags);
void json_model_free(json_model *model);

/* Fails the test unless, with IRP_ALLOW_ALL, the ids of the findings are exactly `rules` ("" for none), and
 * their text holds `fragment`. */
#define EXPECT_JSON(text, rules, fragment) json_model_expect(text, rules, fragment, __FILE__, __LINE__)
void json_model_expect(const char *text, const char *rules, const char *fragment, const char *file, int line);

#endif
