/* Hashes the names in a long list of nodes before it is imported. Each new name misses the cache; here they
 * do so many at a time, and on two of the host's threads. Nothing is reported, and no task allocates. */
#include "convert/onnx/importer.h"

enum { LEAST_NODES = 1 << 12 /* the maps of fewer stay in the cache */ };

typedef struct {
    irp_pb_slot nodes;
    uint32_t field; /* of NodeProto */
    irp_name_map *map;
    uint64_t offered; /* names given to the map, which holds fewer if some repeat or it is full */
} name_pass;

static void enter_names(void *context, unsigned index) {
    name_pass *shared = (name_pass *)context + index, pass = *shared;
    irp_name_map map = *pass.map; /* copies, so that the threads write to no common cache line */
    irp_span batch[IRP_NAME_BATCH];
    unsigned count = 0;
    bool fits = true;
    for (irp_span message; fits && irp_pb_take(&pass.nodes, &message);) {
        irp_prefetch_ahead(message.ptr);
        for (irp_pb_field field; fits && irp_pb_next(&message, &field);) {
            if (field.number != pass.field || field.bytes.len == 0) continue;
            pass.offered++;
            batch[count++] = field.bytes;
            if (count < IRP_NAME_BATCH) continue;
            fits = irp_name_map_add_batch(&map, batch, count);
            count = 0;
        }
    }
    (void)irp_name_map_add_batch(&map, batch, count);
    *pass.map = map;
    shared->offered = pass.offered;
}

bool irp_onnx_survey(onnx_scope *scope, irp_pb_slot nodes) {
    onnx_import *import = scope->import;
    if (nodes.count < LEAST_NODES) return false;
    irp_name_map names = {0};
    name_pass passes[] = {{nodes, NODE_OUTPUTS, &scope->values}, {nodes, NODE_NAME, &names}};
    if (onnx_got(import, irp_name_map_reserve(import->allocator, &names, nodes.count))) {
        if (import->ck->spread)
            import->ck->spread(import->ck->options.threads, IRP_COUNT(passes), enter_names, passes);
        else
            for (unsigned i = 0; i < IRP_COUNT(passes); i++) enter_names(passes, i);
    }
    bool differ = IRP_ITEM_COUNT(names.entries, irp_named) == passes[1].offered;
    irp_name_map_free(import->allocator, &names);
    return differ;
}
