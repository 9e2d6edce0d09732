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

/* The first of these records whose end falls, or takes more than its limit; failing that, the one after. */
static uint32_t first_bad_end(const irp_span *tables, const link *l, irp_range part) {
    size_t stride = irp_record_bytes(l->table), field = l->field;
    irp_span records = irp_span_part(tables[l->table], (uint64_t)part.begin * stride,
                                     (uint64_t)(part.end - part.begin) * stride);
    uint64_t begin = irp_child_range(tables, l->table, part.begin, l->field).begin, limit = l->limit;
    for (; records.len >= 4 && field <= records.len - 4; field += stride) {
        uint64_t end = irp_span_u32(records, field);
        if (end - begin > limit) break;
        begin = end;
    }
    return part.begin + (uint32_t)(field / stride);
}

/* `rising` says that first_bad_end has already passed every record. */
static irp_status check_link(irp_checker *ck, const irp_model *model, const irp_span *tables, const link *l,
                             bool rising) {
    uint32_t total = irp_record_count(tables, l->child), count = irp_record_count(tables, l->table);
    uint32_t index = rising ? count : first_bad_end(tables, l, (irp_range){0, count});
    /* Ends that overshoot are the last to rise. */
    while (index > 0 && irp_field(tables, l->table, index - 1, l->field) > total) index--;
    if (index < count) return report_share(ck, model, tables, l, index);
    uint32_t begin = irp_child_range(tables, l->table, count, l->field).begin;
    IRP_REQUIRE(ck, begin == total, RANGES, "%s accounts for %" PRIu32 " of the %" PRIu32 " records of %s",
                irp_table_name(l->table), begin, total, irp_table_name(l->child));
    return IRP_OK;
}

/* A slice of a table stays in the cache from one of its columns to the next. */
static void check_slice(irp_checker *quiet, void *context, unsigned slice) {
    const irp_graph *graph = context;
    const irp_span *tables = graph->private_.table;
    for (const link *l = graph_links; l < graph_links + IRP_COUNT(graph_links); l++) {
        irp_range part = irp_slice(irp_record_count(tables, l->table), slice);
        uint32_t index = first_bad_end(tables, l, part);
        if (index < part.end) report_share(quiet, graph->model, tables, l, index);
    }
}

irp_status irp_check_ranges(irp_checker *ck, const irp_model *model) {
    const irp_span *tables = model->private_.table;
    for (unsigned t = 0; t < IRP_GRAPH_TABLE_COUNT; t++) {
        link share = {IRP_TABLE_GRAPHS, 4 * t, (irp_table)t,
                      t == IRP_TABLE_GRAPH_NAMES ? IRP_MAX_NAME_BYTES : UINT32_MAX};
        IRP_TRY(check_link(ck, model, tables, &share, false));
    }
    for (size_t i = 0; i < IRP_COUNT(model_links); i++)
        IRP_TRY(check_link(ck, model, tables, &model_links[i], false));
    irp_graph graph;
    for (uint32_t g = 0; irp_get_graph(model, g, &graph); g++) {
        bool rising = irp_slices_are_clean(ck, &graph, check_slice, &graph);
        ck->place.graph = g;
        ck->place.graph_name = graph.name;
        for (size_t i = 0; i < IRP_COUNT(graph_links); i++)
            IRP_TRY(check_link(ck, model, graph.private_.table, &graph_links[i], rising));
    }
    irp_checker_clear_place(ck);
    return IRP_OK;
}
