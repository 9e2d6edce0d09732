/* The builder's calls, with a record of each that does not go through the library. Names and lists reach the
 * builder in blocks that are freed after the call, so ASan sees one that was not copied. */
#ifndef IRP_FUZZ_LEDGER_H
#define IRP_FUZZ_LEDGER_H

#include "fuzz/oracles/harness.h"

typedef struct {
    irp_draft *draft;
    irp_span name;
    irp_vector tensors; /* irp_tensor */
    irp_vector nodes;
    irp_indices inputs, outputs;
    uint32_t capture_count;
} ledger_graph;

/* Start from zero, and set `builder`. */
typedef struct {
    irp_builder *builder;
    bool failed;       /* a call has returned IRP_NONE or NULL, as every later one must */
    irp_vector graphs; /* ledger_graph: those that have ended */
    irp_vector buffers, symbols, metadata, entries, blocks;
} ledger;

/* A copy that lasts as long as the ledger. The calls below borrow what they are given for that long. */
void *ledger_keep(ledger *l, const void *bytes, size_t size);

uint32_t ledger_add_buffer(ledger *l, irp_span data);
int64_t ledger_add_symbol(ledger *l, irp_span name);
void ledger_add_metadata(ledger *l, irp_span key, irp_span value);
ledger_graph ledger_begin_graph(ledger *l, irp_span name);
/* Returns the index that the tensor has unless the builder has failed. */
uint32_t ledger_add_tensor(ledger *l, ledger_graph *graph, const irp_tensor *tensor);
void ledger_add_node(ledger *l, ledger_graph *graph, irp_op op, irp_span name, irp_indices inputs,
                     irp_indices outputs, const irp_attribute *attributes, uint32_t attribute_count);
/* Takes its ports from *graph, which passes to the ledger. */
void ledger_end_graph(ledger *l, const ledger_graph *graph);
void ledger_add_entry(ledger *l, irp_span name, uint32_t graph, const irp_span *names, uint32_t name_count);

/* The getters give back all that was recorded, and no more. */
void ledger_check(const ledger *l, const irp_model *model);
void ledger_free_graph(ledger_graph *graph);
void ledger_free(ledger *l);

#endif
