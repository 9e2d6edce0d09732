/* What every importer works with. It needs only the core: no heap, I/O or recursion of its own.
 *
 *     IRP_TRY(irp_begin_import(&import.base, input, ck, builder, &limit));
 *     return irp_end_import(&import.base, import_model(&import));
 *
 * A fault is reported where it is found, and a placeholder stands in for what it spoils. Whatever must end
 * the import, such as lack of memory or of budget, fails the builder, so loops watch irp_has_failed. */
#ifndef IRP_CONVERT_IMPORT_CONTEXT_H
#define IRP_CONVERT_IMPORT_CONTEXT_H

#include "convert/wire/flatbuffers.h"
#include "validator/infer/emit.h"

/* A file's tables may name the same bytes many times, so an import's work is limited by the file's size. */
typedef struct {
    uint64_t least, per_file_byte;
    const char *message; /* of the finding, once the budget has run out */
} irp_work_limit;

/* What is known of one tensor, in a format that numbers them. */
typedef struct {
    uint32_t tensor;    /* of the draft; IRP_NONE until the slot is filled */
    uint32_t writer;    /* the first node that lists it as an output, or IRP_NONE */
    uint32_t listed_by; /* the last node imported that lists it so, or IRP_NONE */
    uint8_t layout;     /* in whatever numbering suits the importer */
    bool is_input, is_read;
    bool is_faulty; /* it has been reported, so its readers are left out */
} irp_slot;

#define IRP_EMPTY_SLOT ((irp_slot){.tensor = IRP_NONE, .writer = IRP_NONE, .listed_by = IRP_NONE})

/* An importer's own state has this as its member `base`. */
typedef struct {
    const irp_input *input;
    irp_checker *ck;
    irp_builder *builder;
    const irp_work_limit *limit;
    uint64_t budget;  /* what is left of the limit */
    irp_draft *draft; /* the graph that is being imported */
    irp_slot *slots;  /* by the file's number of a tensor */
    uint32_t tensor_count;
    irp_vector slot_room, operands, results; /* slots.c */
    irp_vector attributes, attribute_values; /* unchecked.c */
} irp_import;

/* Fails only if `builder` is NULL, and then there is nothing to end. Both clear the checker's place. */
IRP_MUST_USE irp_status irp_begin_import(irp_import *import, const irp_input *input, irp_checker *ck,
                                         irp_builder *builder, const irp_work_limit *limit);
/* Gives what the importer returns: the builder's failure, which it reports, or else `status`. */
IRP_MUST_USE irp_status irp_end_import(irp_import *import, irp_status status);

static inline bool irp_has_failed(const irp_import *import) {
    return import->builder->failure != NULL;
}

static inline void irp_import_free(const irp_import *import, irp_vector *vector) {
    irp_vector_free(&import->builder->allocator, vector);
}

/* Takes `work`, counted in bytes, off the budget. Gives IRP_LIMIT once the builder has failed. */
irp_status irp_spend_work(irp_import *import, uint64_t work);

/* The number in decimal between two short texts, for a name. Firmware then needs no printf. */
irp_phrase irp_numbered_name(const char *before, uint32_t number, const char *after);

/* A translator turns one foreign node into ours. For a form that ours cannot express exactly it returns this
 * status, which IRP_TRY passes up, and its caller then builds an unchecked node. It is never reported. */
#define IRP_DECLINED ((irp_status)100)

/* How many inputs, or outputs, a row of an importer's operator table allows. */
typedef struct {
    uint16_t least, most;
} irp_arity;

/* The file's bytes, which these functions do not charge for. A `part` lies in input->bytes, or is empty. */

/* Makes the part readable. */
IRP_MUST_USE irp_status irp_fetch(irp_import *import, irp_span part);
/* The part as a blob, without reading it. */
irp_blob irp_file_blob(const irp_import *import, irp_span part);
/* As irp_load_blob without a copy to free, but a blob of the file itself is fetched in place. */
IRP_MUST_USE irp_status irp_fetch_blob(irp_import *import, irp_blob blob, irp_span *bytes);
/* Hands the blob to the builder. It is read only if it is short enough for shape rules to see. */
IRP_MUST_USE irp_status irp_import_blob(irp_import *import, irp_blob blob, uint32_t *handle);
/* The same, and adds `constant` to import->draft with that buffer. */
IRP_MUST_USE irp_status irp_import_constant(irp_import *import, irp_blob blob, irp_tensor *constant,
                                            uint32_t *tensor);

/* slots.c: a graph whose tensors the file numbers. Findings then give those numbers. */

/* Begins import->draft, which is graph `number` of the file. */
IRP_MUST_USE irp_status irp_begin_numbered_graph(irp_import *import, irp_span name, uint32_t number);
/* Makes `count` empty slots, in place of any earlier ones. */
IRP_MUST_USE irp_status irp_make_slots(irp_import *import, uint32_t count);
/* Frees the slots, and the room of the next two functions, before irp_end_import would. */
void irp_free_slots(irp_import *import);
/* Room for one node's inputs or results, which lasts until the next node's. NULL if there is no memory. */
uint32_t *irp_operand_room(irp_import *import, uint32_t count);
irp_result *irp_result_room(irp_import *import, uint32_t count);
/* Makes `node` the writer of those tensors in `outputs` (u32 each) that exist and have none yet. */
void irp_note_writer(irp_import *import, uint32_t node, irp_span outputs);
void irp_fill_slot(irp_import *import, uint32_t number, uint32_t tensor);
/* Marks the slot faulty, and fills it with a placeholder. */
void irp_fill_faulty_slot(irp_import *import, uint32_t number);
/* Entries look inputs up by name. If a name is missing or repeats, all become input_0, input_1 and so on. */
void irp_make_names_unique(irp_import *import, irp_span *names, uint32_t count);

/* unchecked.c: a Custom node, at the budget's cost. Begin it, add its attributes in any order, and emit it.
 */

void irp_begin_unchecked(irp_import *import, const char *format, irp_span domain, irp_span name,
                         int64_t version);
/* Adds an attribute, whose value starts as `bytes`. The next two append to it. The name is borrowed. */
void irp_add_own_attribute(irp_import *import, irp_span name, irp_attribute_kind kind, irp_span bytes);
void irp_append_bytes(irp_import *import, irp_span bytes);
void irp_append_number(irp_import *import, int64_t number, unsigned width);
/* An attribute of kind INT, or one of kind TENSOR. */
void irp_add_number_attribute(irp_import *import, const char *name, irp_attribute_kind kind, int64_t number);
/* Field `number` of the table, under the schema's name, if it is set and holds numbers or a string. */
void irp_add_field_attribute(irp_import *import, irp_fb_table table, const irp_fb_type *type,
                             unsigned number);
/* Sets the operator and the attributes of `node`, and emits it. */
void irp_emit_unchecked(irp_import *import, irp_draft *draft, irp_emission *node);

#endif
