#include "tests/support/tflite_writer.h"

#include <stdio.h>
#include <stdlib.h>

#include "convert/tflite/schema.h"

enum { FIRST_CODE = -9, LAST_SMALL_CODE = 127, WORD_BYTES = 64 };

/* Each list is in the order of its values. The negative operator codes are Circle's. */
static const char operators[] =
    "ATTENTION RUN_MODEL ROPE RMS_NORM GRU BCQ_GATHER BCQ_FULLY_CONNECTED INSTANCE_NORM - ADD "
    "AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP "
    "FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION "
    "LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN "
    "SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD "
    "UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE "
    "UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX "
    "DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2 GREATER "
    "GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL "
    "NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR "
    "ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL "
    "FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE "
    "CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE "
    "MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND "
    "SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE "
    "BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT "
    "HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS "
    "RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 "
    "UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN "
    "BITCAST BITWISE_XOR RIGHT_SHIFT ";

static const char types[] =
    "f32 f16 i32 u8 i64 string bool i16 c64 i8 f64 c128 u64 resource variant u32 u16 i4 "
    "bf16 i2 u4 ";

static const char *const enums[] = {
    ("FLOAT32 FLOAT16 INT32 UINT8 INT64 STRING BOOL INT16 COMPLEX64 INT8 FLOAT64 COMPLEX128 UINT64 RESOURCE "
     "VARIANT UINT32 UINT16 INT4 BFLOAT16 INT2 UINT4 FLOAT8_E4M3FN FLOAT8_E5M2 "),
    "NONE RELU RELU_N1_TO_1 RELU6 TANH SIGN_BIT ",
    "SAME VALID ",
    "REFLECT SYMMETRIC ",
    "DENSE SPARSE_CSR ",
    "FULL BASIC ",
    "DEFAULT SHUFFLED4x16INT8 ",
};

/* Options tables that are not named after their operator. */
static const char *const shared_options[][2] = {
    {"Pool2D", "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D "},
    {"Reducer", "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL "},
    {"MaximumMinimum", "MAXIMUM MINIMUM "},
    {"L2Norm", "L2_NORMALIZATION "},
    {"SequenceRNN", "UNIDIRECTIONAL_SEQUENCE_RNN "},
    {"Conv3D", "CONV_3D_TRANSPOSE "},
    {"Random", "RANDOM_STANDARD_NORMAL RANDOM_UNIFORM MULTINOMIAL "},
};

typedef struct {
    fb_text text; /* first, so that `define` finds the rest */
    fb_node *model, *graph;
    fb_file after, trailer;
    fb_file moved; /* the indices of the buffers whose data is in `after`, as uint32_t */
} writer;

static int64_t position_in(const char *list, irp_span word) {
    for (int64_t position = 0; *list; position++) {
        size_t length = strcspn(list, " ");
        if (irp_span_equal(word, (irp_span){(const uint8_t *)list, length})) return position;
        list += length + 1;
    }
    return -1;
}

static irp_span bytes_of(fb_node *node, const char *field) {
    fb_file data = fb_get(node, field)->data;
    return (irp_span){data.bytes, data.size};
}

static int64_t tensor_index(writer *w, irp_span name) {
    if (irp_span_is(name, "-")) return -1;
    if (irp_span_u8(name, 0) == '#') return strtoll((const char *)name.ptr + 1, NULL, 0);
    const fb_value *tensors = fb_get(w->graph, "tensors");
    for (uint32_t i = 0; i < tensors->count; i++)
        if (irp_span_equal(bytes_of(tensors->nodes[i], "name"), name)) return i;
    fb_give_up(&(fb_text){(const char *)name.ptr}, "no such tensor");
}

static bool define(fb_text *text, irp_span word, int64_t *number) {
    *number =
        irp_span_u8(word, 0) == '$' ? tensor_index((writer *)text, irp_span_part(word, 1, word.len - 1)) : -1;
    for (size_t i = 0; i < IRP_COUNT(enums) && *number < 0; i++) *number = position_in(enums[i], word);
    return *number >= 0;
}

static bool accept_word(writer *w, const char *word) {
    fb_text ahead = w->text;
    if (!irp_span_is(fb_word(&ahead), word)) return false;
    w->text = ahead;
    return true;
}

static bool ends_statement(writer *w) {
    return fb_accept(&w->text, ';') || *w->text.at == 0;
}

static void take_fields(writer *w, fb_node *node) {
    while (!ends_statement(w))
        if (!fb_take_field(&w->text, node)) fb_give_up(&w->text, "no such field");
}

static void start_graph(writer *w) {
    w->graph = fb_open(w->model, "subgraphs");
    static const char *const lists[] = {"tensors", "inputs", "outputs", "operators"};
    for (size_t i = 0; i < IRP_COUNT(lists); i++) fb_get(w->graph, lists[i])->present = true;
}

/* Returns the number of elements. */
static uint64_t take_shape(writer *w, fb_node *tensor) {
    if (!fb_accept(&w->text, '[')) fb_give_up(&w->text, "expected a shape");
    bool has_rank = !fb_accept(&w->text, '*'), is_dynamic = false;
    fb_get(tensor, "shape")->present = has_rank;
    fb_put(tensor, "has_rank", has_rank);
    uint64_t count = 1;
    for (; !fb_accept(&w->text, ']'); fb_accept(&w->text, ',')) {
        irp_span word = fb_word(&w->text);
        if (word.len == 0) fb_give_up(&w->text, "expected a dimension");
        bool is_unknown = irp_span_is(word, "?");
        int64_t size = is_unknown ? 1 : strtoll((const char *)word.ptr, NULL, 0);
        fb_put(tensor, "shape", size);
        fb_put(tensor, "shape_signature", is_unknown ? -1 : size);
        is_dynamic |= is_unknown;
        count *= (uint64_t)size;
    }
    fb_get(tensor, "shape_signature")->present = is_dynamic;
    return count;
}

static fb_node *own_buffer(writer *w, fb_node *tensor, fb_node **buffer) {
    if (*buffer) return *buffer;
    fb_put(tensor, "buffer", fb_get(w->model, "buffers")->count);
    return *buffer = fb_open(w->model, "buffers");
}

/* The buffer's offset counts from the start of `after` until the FlatBuffer's size is known. */
static void move_after(writer *w, fb_node *buffer) {
    irp_span data = bytes_of(buffer, "data");
    uint32_t index = fb_get(w->model, "buffers")->count - 1;
    fb_get(buffer, "data")->present = false;
    fb_put(buffer, "offset", (int64_t)w->after.size);
    fb_put(buffer, "size", (int64_t)data.len);
    fb_append(&w->after, data.ptr, data.len);
    fb_append(&w->moved, &index, sizeof index);
}

static bool next_is_field_of(writer *w, const char *names) {
    fb_text ahead = w->text;
    return position_in(names, fb_word(&ahead)) >= 0;
}

static void take_tensor_fields(writer *w, fb_node *tensor, const char *type, uint64_t default_bytes) {
    fb_node *buffer = NULL;
    bool is_after = false;
    while (!ends_statement(w)) {
        if (accept_word(w, "after")) {
            is_after = true;
        } else if (accept_word(w, "data") && fb_accept(&w->text, '=')) {
            fb_value *data = fb_get(own_buffer(w, tensor, &buffer), "data");
            data->present = true;
            data->data.size = 0;
            fb_take_values(&w->text, type, &data->data);
        } else if (next_is_field_of(w, "offset size ")) {
            fb_take_field(&w->text, own_buffer(w, tensor, &buffer));
        } else if (!fb_take_field(&w->text, tensor) &&
                   !fb_take_field(&w->text, fb_open(tensor, "quantization"))) {
            fb_give_up(&w->text, "no such field");
        }
    }
    if (default_bytes && !fb_get(tensor, "buffer")->present) {
        fb_value *data = fb_get(own_buffer(w, tensor, &buffer), "data");
        data->present = true;
        fb_append(&data->data, NULL, (size_t)default_bytes);
    }
    if (is_after && buffer) move_after(w, buffer);
}

static void take_tensor(writer *w, irp_span role) {
    uint32_t index = fb_get(w->graph, "tensors")->count;
    fb_node *tensor = fb_open(w->graph, "tensors");
    irp_span name = fb_word(&w->text), type = fb_word(&w->text);
    fb_get(tensor, "name")->present = true;
    fb_append(&fb_get(tensor, "name")->data, name.ptr, name.len);
    if (position_in(types, type) < 0) fb_give_up(&w->text, "no such type");
    fb_put(tensor, "type", position_in(types, type));
    if (irp_span_is(role, "input")) fb_put(w->graph, "inputs", index);
    if (irp_span_is(role, "output")) fb_put(w->graph, "outputs", index);
    if (irp_span_is(role, "variable")) fb_put(tensor, "is_variable", true);
    const char *element = irp_span_is(type, "bool") ? "u8" : (const char *)type.ptr;
    uint64_t bits = take_shape(w, tensor) * strtoull(element + 1 + irp_span_is(type, "bf16"), NULL, 10);
    take_tensor_fields(w, tensor, element, irp_span_is(role, "const") ? irp_ceil_div(bits, 8) : 0);
}

/* Names, up to the first field. */
static void take_operands(writer *w, fb_node *node, const char *field) {
    fb_get(node, field)->present = true;
    for (;;) {
        fb_text ahead = w->text;
        irp_span word = fb_word(&ahead);
        if (word.len == 0 || *ahead.at == '=' || *ahead.at == '{') return;
        w->text = ahead;
        if (irp_span_is(word, ">")) return;
        fb_put(node, field, tensor_index(w, word));
    }
}

static void add_usual_options(fb_node *node, irp_span op) {
    for (size_t i = 0; i < IRP_COUNT(shared_options); i++)
        if (position_in(shared_options[i][1], op) >= 0) op = irp_str(shared_options[i][0]);
    char name[WORD_BYTES];
    (void)snprintf(name, sizeof name, "%.*sOptions", (int)op.len, (const char *)op.ptr);
    fb_node *options = fb_choose(node, "builtin_options", irp_str(name));
    for (unsigned i = 0; options && i < options->type->count; i++)
        if (strncmp(options->type->fields[i].name, "stride_", 7) == 0)
            fb_put(options, options->type->fields[i].name, 1);
}

static void take_operator(writer *w, irp_span op) {
    int64_t code = position_in(operators, op) + FIRST_CODE;
    if (irp_span_u8(op, 0) == '#')
        code = strtoll((const char *)op.ptr + 1, NULL, 0);
    else if (code < FIRST_CODE)
        fb_give_up(&(fb_text){(const char *)op.ptr}, "no such statement");
    fb_node *node = fb_open(w->graph, "operators");
    fb_put(node, "opcode_index", fb_get(w->model, "operator_codes")->count);
    fb_node *opcode = fb_open(w->model, "operator_codes");
    fb_put(opcode, "deprecated_builtin_code", code < LAST_SMALL_CODE ? code : LAST_SMALL_CODE);
    fb_put(opcode, "builtin_code", code);
    take_operands(w, node, "inputs");
    take_operands(w, node, "outputs");
    add_usual_options(node, op);
    const fb_value *options = fb_get(node, "builtin_options");
    while (!ends_statement(w))
        if (!(options->count && fb_take_field(&w->text, options->nodes[0])) &&
            !fb_take_field(&w->text, node) && !fb_take_field(&w->text, opcode))
            fb_give_up(&w->text, "no such field");
}

static void take_statement(writer *w) {
    irp_span word = fb_word(&w->text);
    if (irp_span_is(word, "model")) {
        take_fields(w, w->model);
    } else if (irp_span_is(word, "trailer")) {
        w->text.at += strspn(w->text.at, " ");
        fb_take_values(&w->text, "u8", &w->trailer);
    } else {
        if (!w->graph || irp_span_is(word, "graph")) start_graph(w);
        if (position_in("graph subgraph ", word) >= 0)
            take_fields(w, w->graph);
        else if (position_in("input output tensor variable const ", word) >= 0)
            take_tensor(w, word);
        else
            take_operator(w, word);
    }
}

static tflite_file encode(writer *w, const char *identifier) {
    fb_file body = fb_encode(w->model, identifier);
    for (size_t at = 0; at < w->moved.size; at += sizeof(uint32_t)) {
        uint32_t index;
        memcpy(&index, w->moved.bytes + at, sizeof index);
        fb_node *buffer = fb_get(w->model, "buffers")->nodes[index];
        fb_put(buffer, "offset", (int64_t)(irp_span_u64(bytes_of(buffer, "offset"), 0) + body.size));
    }
    free(body.bytes);
    body = fb_encode(w->model, identifier);
    fb_append(&w->after, w->trailer.bytes, w->trailer.size);
    tflite_file file = {realloc(body.bytes, body.size + w->after.size), body.size + w->after.size};
    if (!file.bytes) abort();
    memcpy(file.bytes + body.size, w->after.bytes, w->after.size);
    return file;
}

tflite_file tflite_write(const char *text) {
    writer w = {{text, define}};
    const irp_fb_schema *schema = accept_word(&w, "circle") ? &irp_circle_schema : &irp_tflite_schema;
    w.model = fb_new(schema->root);
    fb_put(w.model, "version", schema == &irp_circle_schema ? 0 : 3);
    fb_get(w.model, "operator_codes")->present = true;
    fb_open(w.model, "buffers");
    while (*w.text.at)
        if (!ends_statement(&w)) take_statement(&w);
    tflite_file file = encode(&w, schema->identifier);
    fb_free(w.model);
    free(w.after.bytes);
    free(w.trailer.bytes);
    free(w.moved.bytes);
    return file;
}
