/* Tengine's two framings. Both are changed in place, a field at a time; what grows in a .tmfile goes to its
 * end, and a blob's records move up. The offsets here are those of convert/tengine/tmfile.c and packed.c. */
#include "convert/tengine/importer.h"
#include "fuzz/mutators/mutator.h"

enum { MOST_GROWTH = 1024, MOST_DATA_BYTES = 512, OPERATOR_TYPES = 110 };

typedef struct {
    uint8_t *data;
    size_t size;
    unsigned seed;
} editor;

/* Outside the file, reading gives 0 and writing does nothing. */
static uint32_t get(const editor *e, uint64_t at, unsigned width) {
    return (uint32_t)irp_span_uint((irp_span){e->data, e->size}, at, width);
}

static void set(editor *e, uint64_t at, uint64_t value, unsigned width) {
    if (at + width <= e->size) irp_store(e->data + at, value, width);
}

static uint32_t word(const editor *e, uint64_t at) {
    return get(e, at, 4);
}

static uint32_t below(editor *e, uint32_t bound) {
    return (uint32_t)random_below(&e->seed, bound);
}

static void change_number(editor *e, uint64_t at, unsigned width) {
    bool as_float = width == 4 && one_in(&e->seed, 8);
    set(e, at,
        as_float ? random_float(&e->seed) : (uint64_t)random_number(&e->seed, (int32_t)get(e, at, width)),
        width);
}

static uint32_t element_bytes(uint32_t data_type) {
    static const uint8_t bytes[] = {4, 2, 1, 1, 4, 2};
    return data_type < sizeof bytes ? bytes[data_type] : 0;
}

static uint32_t product(const editor *e, uint64_t dims, uint32_t rank) {
    uint32_t count = 1;
    for (uint64_t i = 0; i < rank && i < TG_MAX_RANK; i++) count *= word(e, dims + 4 * i);
    return count;
}

/* The .tmfile. */

enum { HEADER_MODEL = 8, MODEL_SUBGRAPHS = 8, GRAPH_LAYOUT = 4, GRAPH_INPUTS = 12, GRAPH_NODES = 20 };
enum { GRAPH_TENSORS = 24, GRAPH_BUFFERS = 28, NODE_INPUTS = 4, NODE_OPERATOR = 12 };
enum { OPERATOR_TYPE = 4, OPERATOR_PARAMS = 8, TENSOR_BUFFER = 4, TENSOR_DIMS = 8, TENSOR_SCALES = 16 };
enum { TENSOR_KIND = 24, TENSOR_DATA_TYPE = 28, SCALE_BYTES = 12 };

/* Adds `size` bytes that repeat the `old_size` at `old`, or else are zero, and returns their place. */
static size_t append(editor *e, size_t size, uint64_t old, uint64_t old_size) {
    irp_span pattern = irp_span_part((irp_span){e->data, e->size}, old, old_size);
    size_t at = e->size + (size_t)irp_padding(e->size, 4);
    memset(e->data + e->size, 0, at + size - e->size);
    for (size_t i = 0; pattern.len && i < size; i++) e->data[at + i] = pattern.ptr[i % pattern.len];
    e->size = at + size;
    return at;
}

/* The place of any item of the vector that a field points to. */
static uint64_t choose_item(editor *e, uint64_t field) {
    uint64_t vector = word(e, field);
    return vector + 4 + 4 * (uint64_t)below(e, word(e, vector));
}

static void change_vector(editor *e, uint64_t field) {
    uint64_t old = word(e, field), old_count = old ? word(e, old) : 0;
    if (old_count && !one_in(&e->seed, 3)) {
        change_number(e, choose_item(e, field), 4);
        return;
    }
    size_t count = one_in(&e->seed, 2) ? below(e, TG_MAX_RANK + 2)
                                       : (old_count + (one_in(&e->seed, 2) ? 1 : UINT64_MAX)) % 16;
    size_t vector = append(e, 4, 0, 0);
    append(e, 4 * count, old + 4, 4 * old_count);
    set(e, vector, count, 4);
    set(e, field, vector, 4);
}

static void change_tm_node(editor *e, uint64_t node) {
    uint64_t op = word(e, node + NODE_OPERATOR), params = word(e, op + OPERATOR_PARAMS);
    uint32_t words = params < op ? (uint32_t)irp_min_u64((op - params) / 4, TG_MAX_WORDS) : TG_MAX_WORDS;
    switch (below(e, 8)) {
    case 0: change_vector(e, node + NODE_INPUTS + 4 * (uint64_t)one_in(&e->seed, 4)); break;
    case 1:
    case 2:
        set(e, op + OPERATOR_TYPE, below(e, OPERATOR_TYPES), 4);
        params = append(e, 4 * (size_t)TG_MAX_WORDS, 0, 0);
        for (uint64_t w = 0; w < TG_MAX_WORDS; w++) set(e, params + 4 * w, below(e, 2), 4);
        set(e, op + OPERATOR_PARAMS, params, 4);
        break;
    case 3: /* one of the first words may lead to a list */
        if (params) change_vector(e, params + 4 * (uint64_t)below(e, 3));
        break;
    default: change_number(e, params ? params + 4 * (uint64_t)below(e, words) : op, 4);
    }
}

static void add_scales(editor *e, uint64_t tensor) {
    size_t count = 1 + below(e, 4), scale = append(e, SCALE_BYTES, 0, 0),
           vector = append(e, 4 + 4 * count, 0, 0);
    set(e, scale, (uint64_t)random_number(&e->seed, 0), 4);
    set(e, scale + 4, random_float(&e->seed), 4);
    set(e, vector, count, 4);
    for (size_t i = 0; i < count; i++) set(e, vector + 4 + 4 * i, scale, 4);
    set(e, tensor + TENSOR_SCALES, vector, 4);
}

static void refit_buffer(editor *e, uint64_t graph, uint64_t tensor) {
    uint64_t dims = word(e, tensor + TENSOR_DIMS), buffers = word(e, graph + GRAPH_BUFFERS);
    uint32_t index = word(e, tensor + TENSOR_BUFFER);
    if (word(e, tensor + TENSOR_KIND) != TG_CONSTANT || index >= word(e, buffers)) return;
    uint64_t buffer = word(e, buffers + 4 + 4 * (uint64_t)index), old_size = word(e, buffer);
    uint32_t size =
        product(e, dims + 4, dims ? word(e, dims) : 0) * element_bytes(word(e, tensor + TENSOR_DATA_TYPE));
    set(e, buffer, size, 4);
    if (size > old_size) /* a buffer at offset 0 is stripped */
        set(e, buffer + 4, size <= MOST_DATA_BYTES ? append(e, size, word(e, buffer + 4), old_size) : 0, 4);
}

static void change_tm_tensor(editor *e, uint64_t graph, uint64_t tensor) {
    switch (below(e, 8)) {
    case 0: set(e, tensor + TENSOR_KIND, below(e, TG_LAST_TENSOR_KIND + 2), 4); break;
    case 1: set(e, tensor + TENSOR_DATA_TYPE, below(e, 7), 4); break;
    case 2: add_scales(e, tensor); break;
    case 3: set(e, tensor + TENSOR_DIMS, 0, 4); break;
    default: change_vector(e, tensor + TENSOR_DIMS);
    }
    if (!one_in(&e->seed, 8)) refit_buffer(e, graph, tensor);
}

/* Results without shapes take those that are computed, so that a change upstream does not contradict them. */
static void forget_results(editor *e, uint64_t graph) {
    enum { RESULT = 1, MOST_TENSORS = 256 };
    uint64_t tensors = word(e, graph + GRAPH_TENSORS);
    for (uint64_t t = 0; t < word(e, tensors) && t < MOST_TENSORS; t++) {
        uint64_t tensor = word(e, tensors + 4 + 4 * t);
        if (word(e, tensor + TENSOR_KIND) == RESULT) set(e, tensor + TENSOR_DIMS, 0, 4);
    }
}

static void change_tmfile(editor *e) {
    uint64_t graph = word(e, choose_item(e, (uint64_t)word(e, HEADER_MODEL) + MODEL_SUBGRAPHS));
    uint32_t choice = below(e, 16);
    if (one_in(&e->seed, 16)) forget_results(e, graph);
    if (choice < 9)
        change_tm_node(e, word(e, choose_item(e, graph + GRAPH_NODES)));
    else if (choice < 14)
        change_tm_tensor(e, graph, word(e, choose_item(e, graph + GRAPH_TENSORS)));
    else if (choice == 14)
        change_vector(e, graph + GRAPH_INPUTS + 4 * (uint64_t)below(e, 5));
    else
        set(e, graph + GRAPH_LAYOUT + 4 * (uint64_t)below(e, 2), below(e, 3), 4);
}

/* The blob. */

enum { BLOB_NODES = 4, BLOB_TENSORS = 8, BLOB_TENSOR_COUNT = 12, BLOB_NODE_COUNT = 14, BLOB_LAYOUT = 20 };
enum { RECORD_OP = 20, RECORD_OP_TYPE = 24, RECORD_PARAM_SIZE = 28, RECORD_PARAMS = 30, NODE_HEAD = 32 };
enum {
    RECORD_KIND = 25,
    RECORD_DATA_TYPE = 26,
    RECORD_RANK = 27,
    RECORD_ELEMENT_SIZE = 28,
    RECORD_LAYOUT = 29
};
enum { RECORD_COUNT = 32, RECORD_DATA_SIZE = 36, RECORD_DIMS = 40, TENSOR_HEAD = 56, WRITTEN_DIMS = 4 };

static uint64_t choose_record(editor *e, unsigned first_field, unsigned count_field) {
    uint64_t at = word(e, first_field);
    for (uint32_t left = below(e, get(e, count_field, 2)); left > 0 && at < e->size; left--)
        at += word(e, at);
    return at;
}

/* Makes the padded part of a record that starts at `at` hold `size` bytes, and mends the sizes around it. */
static void resize_part(editor *e, uint64_t record, uint64_t at, uint64_t old_size, uint64_t size) {
    old_size += irp_padding(old_size, 4);
    size += irp_padding(size, 4);
    if (at + old_size > e->size) return;
    memmove(e->data + at + size, e->data + at + old_size, (size_t)(e->size - at - old_size));
    if (size > old_size) memset(e->data + at + old_size, 0, (size_t)(size - old_size));
    e->size = (size_t)(e->size - old_size + size);
    set(e, record, word(e, record) - old_size + size, 4);
    if (record < word(e, BLOB_TENSORS)) set(e, BLOB_TENSORS, word(e, BLOB_TENSORS) - old_size + size, 4);
    set(e, 0, e->size, 4);
}

static void change_packed_node(editor *e, uint64_t node) {
    static const uint8_t param_sizes[] = {0, 4, 20, 40, 48, 72};
    uint32_t old = get(e, node + RECORD_PARAM_SIZE, 2), size = param_sizes[below(e, sizeof param_sizes)];
    if (old >= 4 && !one_in(&e->seed, 3)) {
        change_number(e, node + RECORD_PARAMS + 4 * (uint64_t)below(e, old / 4), 4);
        return;
    }
    resize_part(e, node, node + NODE_HEAD, old, size);
    set(e, node + RECORD_OP, NODE_HEAD + size - RECORD_OP, 4);
    set(e, node + RECORD_OP_TYPE, below(e, OPERATOR_TYPES), 2);
    set(e, node + RECORD_PARAM_SIZE, size, 2);
    /* A list of operands follows the parameters; an index that stands in the head is smaller. */
    for (uint64_t list = node + NODE_INPUTS; list <= node + NODE_INPUTS + 4; list += 4)
        if (word(e, list) >= NODE_HEAD + old)
            set(e, list, word(e, list) - old - irp_padding(old, 4) + size, 4);
}

static void change_packed_tensor(editor *e, uint64_t tensor) {
    switch (below(e, 8)) {
    case 0: set(e, tensor + RECORD_KIND, below(e, TG_LAST_TENSOR_KIND + 2), 1); break;
    case 1: set(e, tensor + RECORD_DATA_TYPE, below(e, 7), 1); break;
    case 2: set(e, tensor + RECORD_RANK, below(e, WRITTEN_DIMS + 2), 1); break;
    case 3: set(e, tensor + RECORD_LAYOUT, below(e, 3), 1); break;
    default: change_number(e, tensor + RECORD_DIMS + 4 * (uint64_t)below(e, WRITTEN_DIMS), 4);
    }
    uint32_t rank = get(e, tensor + RECORD_RANK, 1),
             width = element_bytes(get(e, tensor + RECORD_DATA_TYPE, 1));
    uint32_t count = rank ? product(e, tensor + RECORD_DIMS, rank) : below(e, 2);
    uint32_t old = word(e, tensor + RECORD_DATA_SIZE),
             size = old && count * width <= MOST_DATA_BYTES ? count * width : 0;
    set(e, tensor + RECORD_ELEMENT_SIZE, width, 1);
    set(e, tensor + RECORD_COUNT, count, 4);
    set(e, tensor + RECORD_DATA_SIZE, size, 4);
    resize_part(e, tensor, tensor + TENSOR_HEAD, old, size);
}

static void change_blob(editor *e) {
    uint32_t choice = below(e, 16);
    if (choice < 8)
        change_packed_node(e, choose_record(e, BLOB_NODES, BLOB_NODE_COUNT));
    else if (choice < 15)
        change_packed_tensor(e, choose_record(e, BLOB_TENSORS, BLOB_TENSOR_COUNT));
    else
        set(e, BLOB_LAYOUT + below(e, 2), below(e, 2), 1);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    editor e = {data, size, seed};
    if (size < 4 || size > max_size || one_in(&e.seed, 16)) return LLVMFuzzerMutate(data, size, max_size);
    if (size + MOST_GROWTH > max_size || one_in(&e.seed, 6)) {
        unsigned width = 1U << below(&e, 3);
        change_number(&e, width * random_below(&e.seed, size / width), width);
    } else if (irp_looks_like_tgpack((irp_span){data, size})) {
        change_blob(&e);
    } else {
        change_tmfile(&e);
    }
    return e.size;
}
