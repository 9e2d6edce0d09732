/* Checking a file in parts, for irp_check_tflite. A part is one operator, or one tensor that is a port or
 * that nothing uses. It is imported into an empty builder as a graph of its own, judged, and dropped. The
 * tensors of earlier parts come back as that graph's inputs, from what the file stores of them. */
#ifndef IRP_CONVERT_TFLITE_ARENA_PARTS_H
#define IRP_CONVERT_TFLITE_ARENA_PARTS_H

#include "convert/tflite/importer.h"

/* What outlasts a part of each tensor, besides its slot. */
typedef struct {
    uint32_t last_use; /* the last part of the subgraph in which a node has it; IRP_NONE for an output */
    uint32_t kept;     /* the offset of its record in `results`, or one of the three below */
} tfl_history;

#define TFL_NOT_YET IRP_NONE           /* no part has had it */
#define TFL_AS_SOURCE (IRP_NONE - 1)   /* an input, a constant, a variable or scratch memory */
#define TFL_AS_DECLARED (IRP_NONE - 2) /* a result, of which the file says all */

/* A result of which more is known than the file says, or a port. It is stored without the dimensions past its
 * rank, and then comes its value. */
typedef struct {
    uint64_t gaps; /* as in irp_operand */
    uint8_t first_pair[TFL_PAIR_BYTES];
    uint32_t value_bytes;
    uint8_t role, scheme;
    irp_type type;
} tfl_record;

static inline size_t tfl_record_bytes(int rank) {
    return offsetof(tfl_record, type.dim) + (rank > 0 ? (size_t)rank * sizeof(int64_t) : 0);
}

typedef struct tfl_parts tfl_parts;

struct tfl_parts {
    tfl_import import; /* the importer calls back with this */
    /* Is given each part as a model. `graph` is the part's, or NULL for the metadata and for the entries. Its
     * tensors below `carried` are those of earlier parts. */
    void (*judge)(tfl_parts *parts, irp_model *model, irp_graph *graph);
    /* Each subgraph is imported twice. The second time, a part's outputs are the tensors that later parts
     * use, and `new_weights` has the bytes of the constants that no earlier part had. */
    bool looks_ahead, is_second_time;
    uint64_t new_weights;
    uint32_t subgraph, part, carried;
    irp_vector history; /* tfl_history, by tensor */
    irp_vector results; /* tfl_record: of this subgraph */
    irp_vector ports;   /* tfl_record: of every subgraph so far, if there are several */
};

/* need.c: the bytes that a verified file takes in a pool. */

typedef struct {
    uint32_t most_tensors; /* of a subgraph */
    uint64_t results, ports;
    uint64_t total;
} tfl_need;

/* The two tables of a draft that may be long. Growing them would leave holes, so they are made to measure. */
typedef struct {
    uint64_t name_bytes, pair_bytes, longest_pairs;
    uint64_t other_bytes;
} tfl_part_need;

/* These read only the import's `model` and `is_circle`. */
tfl_need irp_tflite_need(const tfl_import *import);
/* What translating an operator adds, `but` a few of its usual steps. An input of the subgraph that has data
 * only starts with it, so `with_defaults` says to trust no stored value. */
uint64_t irp_tflite_step_bytes(const tfl_import *import, irp_fb_table subgraph, irp_fb_table op,
                               bool with_defaults, unsigned but);
bool irp_tflite_has_defaults(irp_fb_table model, irp_fb_table subgraph);
/* For a part that has the tensors in these two lists. */
tfl_part_need irp_tflite_part_need(irp_fb_table model, irp_fb_table subgraph, irp_span inputs,
                                   irp_span outputs);

/* parts.c: an importer. It leaves the builder empty. */
irp_status irp_tflite_import_parts(const irp_input *input, irp_checker *ck, irp_builder *builder,
                                   const tfl_need *need, tfl_parts *parts);

#endif
