/* Ends: each column of them rises to exactly the size of its child table. */
#include "validator/stages.h"

typedef struct {
    irp_table table;
    unsigned field;
    irp_table child;
    uint32_t limit; /* on one record's share */
} link;

#define LINK(table, field, child, limit) \
    { IRP_TABLE_##table, IRP_##field, IRP_TABLE_##child, limit }

static const link graph_links[] = {
    LINK(NODES, NODE_OPERANDS_END, OPERANDS, UINT32_MAX),
    LINK(NODES, NODE_ATTRIBUTES_END, ATTRIBUTES, UINT32_MAX),
    LINK(NODES, NODE_NAME_END, NODE_NAMES, IRP_MAX_NAME_BYTES),
    LINK(ATTRIBUTES, ATTRIBUTE_NAME_END, ATTRIBUTE_NAMES, IRP_MAX_NAME_BYTES),
    LINK(ATTRIBUTES, ATTRIBUTE_VALUE_END, ATTRIBUTE_VALUES, UINT32_MAX),
    LINK(TENSORS, TENSOR_DIMS_END, DIMS, IRP_MAX_RANK),
    LINK(TENSORS, TENSOR_CONSUMERS_END, CONSUMERS, UINT32_MAX),
    LINK(TENSORS, TENSOR_QUANT_END, QUANTS, UINT32_MAX),
    LINK(TENSORS, TENSOR_NAME_END, TENSOR_NAMES, IRP_MAX_NAME_BYTES),
    LINK(QUANTS, QUANT_PARAMS_END, QUANT_PARAMS, UINT32_MAX),
};

static const link model_links[] = {
    LINK(ENTRIES, NAMED_NAME_END, ENTRY_NAMES, IRP_MAX_NAME_BYTES),
    LINK(ENTRIES, ENTRY_PORTS_END, PORTS, UINT32_MAX),
    LINK(PORTS, NAMED_NAME_END, PORT_NAMES, IRP_MAX_NAME_BYTES),
    LINK(SYMBOLS, NAMED_NAME_END, SYMBOL_NAMES, IRP_MAX_NAME_BYTES),
    LINK(METADATA, NAMED_NAME_END, METADATA_KEYS, IRP_MAX_NAME_BYTES),
    LINK(METADATA, METADATA_VALUE_END, METADATA_VALUES, UINT32_MAX),
};

static irp_status report_share(irp_checker *ck, const irp_model *model, const irp_span *tables, const link *l,
                               uint32_t index) {
    irp_range range = irp_child_range(tables, l->table, index, l->field);
    uint32_t total = irp_record_count(tables, l->child);
    const char *table = irp_table_name(l->table), *child = irp_table_name(l->child);
    if (model->private_.head.len)
        ck->place.offset =
            (uint64_t)(irp_record(tables, l->table, index).ptr - model->private_.head.ptr) + l->field;
    IRP_REQUIRE(ck, range.begin <= range.end && range.end <= total, RANGES,
                "record %" PRIu32 " of %s ends at %" PRIu32 " in %s, expected %" PRIu32 " to %" PRIu32, index,
                table, range.end, child, range.begin, total);
    return IRP_FAIL(ck, LIMIT, "record %" PRIu32 " of %s has %" PRIu32 " in %s; the limit is %" PRIu32, index,
                    table, range.end - range.begin, child, l->limit);
}

/* The first record whose end falls, or takes more than its limit; failing that, the number of records. */
static uint32_t count_rising(irp_span records, const link *l, uint32_t *last_end) {
    uint64_t begin = 0, limit = l->limit;
    size_t stride = irp_record_bytes(l->table), field = l->field;
    for (; records.len >= 4 && field <= records.len - 4; field += stride) {
        uint64_t end = irp_span_u32(records, field);
        if (end - begin > limit) break;
        begin = end;
    }
    *last_end = (uint32_t)begin;
    return (uint32_t)(field / stride);
}

static irp_status check_link(irp_checker *ck, const irp_model *model, const irp_span *tables, const link *l) {
    uint32_t total = irp_record_count(tables, l->child), begin,
             index = count_rising(tables[l->table], l, &begin);
    /* Ends that overshoot are the last to rise. */
    while (index > 0 && irp_field(tables, l->table, index - 1, l->field) > total) index--;
    if (index < irp_record_count(tables, l->table)) return report_share(ck, model, tables, l, index);
    IRP_REQUIRE(ck, begin == total, RANGES, "%s accounts for %" PRIu32 " of the %" PRIu32 " records of %s",
                irp_table_name(l->table), begin, total, irp_table_name(l->child));
    return IRP_OK;
}

static void check_graph_link(irp_checker *quiet, void *context, unsigned slice) {
    const irp_graph *graph = context;
    _Static_assert(IRP_COUNT(graph_links) <= IRP_SLICES, "each link is a slice");
    if (slice < IRP_COUNT(graph_links))
        check_link(quiet, graph->model, graph->private_.table, &graph_links[slice]);
}

irp_status irp_check_ranges(irp_checker *ck, const irp_model *model) {
    const irp_span *tables = model->private_.table;
    for (unsigned t = 0; t < IRP_GRAPH_TABLE_COUNT; t++) {
        link share = {IRP_TABLE_GRAPHS, 4 * t, (irp_table)t,
                      t == IRP_TABLE_GRAPH_NAMES ? IRP_MAX_NAME_BYTES : UINT32_MAX};
        IRP_TRY(check_link(ck, model, tables, &share));
    }
    for (size_t i = 0; i < IRP_COUNT(model_links); i++)
        IRP_TRY(check_link(ck, model, tables, &model_links[i]));
    irp_graph graph;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++) {
        if (irp_slices_are_clean(ck, &graph, check_graph_link, &graph)) continue;
        ck->place.graph = g;
        ck->place.graph_name = graph.name;
        for (size_t i = 0; i < IRP_COUNT(graph_links); i++)
            IRP_TRY(check_link(ck, model, graph.private_.table, &graph_links[i]));
    }
    irp_checker_clear_place(ck);
    return IRP_OK;
}
