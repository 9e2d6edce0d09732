/* Going through the graphs that a node calls, in the order of their captures. */
#ifndef IRP_FORMAT_CALLEES_H
#define IRP_FORMAT_CALLEES_H

#include "format/reader.h"

typedef struct {
    const irp_graph *graph;
    irp_range attributes;
    irp_span items;
} irp_callees;

static inline irp_callees irp_callees_of(const irp_graph *graph, uint32_t node) {
    return (irp_callees){graph, irp_node_attributes(graph, node)};
}

/* The index of the next graph; IRP_NONE at the end. */
static inline uint32_t irp_next_callee(irp_callees *list) {
    irp_span item;
    while (!irp_span_take(&list->items, 4, &item)) {
        if (list->attributes.begin == list->attributes.end) return IRP_NONE;
        irp_attribute attribute = irp_stored_attribute(list->graph, list->attributes.begin++);
        if (irp_item_kind(attribute.kind) == IRP_ATTR_GRAPH) list->items = attribute.value;
    }
    return irp_index_at(item, 0);
}

#endif
