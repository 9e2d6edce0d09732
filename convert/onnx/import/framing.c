/* The first pass: checks the encoding of the whole file against the schema, and fetches all but its weights.
 * The later passes therefore meet no wire faults. */
#include "convert/onnx/import/importer.h"

/* What a field holds: a scalar, or a message. */
/* clang-format off */
typedef enum {
    UNKNOWN, INT, INTS, FLOAT, FLOATS, BYTES, RAW_WEIGHTS, FLOAT_WEIGHTS, DOUBLE_WEIGHTS,
    MODEL, OPSET, ENTRY, EXTERNAL, TRAINING, FUNCTION, GRAPH, ANNOTATION, NODE, ATTRIBUTE, TENSOR, SEGMENT, SPARSE, VALUE,
    TYPE, TENSOR_TYPE, WRAPPER, MAP, SHAPE, DIMENSION, DEVICES, NODE_DEVICES, SHARDING, DEVICE_GROUP, SHARDED_DIM,
    SHARD, KIND_COUNT, MANY = 0x80
} kind;

enum { FIELD_COUNT = 27 };

static const struct {
    const char *name;
    uint8_t field[FIELD_COUNT];
} schema[KIND_COUNT] = {
    [MODEL] = {"ModelProto", {[1] = INT, BYTES, BYTES, BYTES, INT, BYTES, GRAPH, MANY | OPSET, [14] = MANY | ENTRY,
                              [20] = MANY | TRAINING, [25] = MANY | FUNCTION, MANY | DEVICES}},
    [OPSET] = {"OperatorSetIdProto", {[1] = BYTES, INT}},
    [ENTRY] = {"StringStringEntryProto", {[1] = BYTES, BYTES}},
    [EXTERNAL] = {"StringStringEntryProto", {[1] = BYTES, BYTES}},
    [TRAINING] = {"TrainingInfoProto", {[1] = GRAPH, GRAPH, MANY | ENTRY, MANY | ENTRY}},
    [FUNCTION] = {"FunctionProto", {[1] = BYTES, [4] = BYTES, BYTES, BYTES, MANY | NODE, BYTES, MANY | OPSET, BYTES,
                                    MANY | ATTRIBUTE, MANY | VALUE, BYTES, MANY | ENTRY}},
    [GRAPH] = {"GraphProto", {[1] = MANY | NODE, BYTES, [5] = MANY | TENSOR, [10] = BYTES, MANY | VALUE, MANY | VALUE,
                              MANY | VALUE, MANY | ANNOTATION, MANY | SPARSE, MANY | ENTRY}},
    [ANNOTATION] = {"TensorAnnotation", {[1] = BYTES, MANY | ENTRY}},
    [NODE] = {"NodeProto", {[1] = BYTES, BYTES, BYTES, BYTES, MANY | ATTRIBUTE, BYTES, BYTES, BYTES, MANY | ENTRY,
                            MANY | NODE_DEVICES}},
    [ATTRIBUTE] = {"AttributeProto", {[1] = BYTES, FLOAT, INT, BYTES, TENSOR, GRAPH, FLOATS, INTS, BYTES,
                                      MANY | TENSOR, MANY | GRAPH, [13] = BYTES, TYPE, MANY | TYPE, [20] = INT, BYTES,
                                      SPARSE, MANY | SPARSE}},
    [TENSOR] = {"TensorProto", {[1] = INTS, INT, SEGMENT, FLOAT_WEIGHTS, INTS, BYTES, INTS, BYTES, RAW_WEIGHTS,
                                DOUBLE_WEIGHTS, INTS, BYTES, MANY | EXTERNAL, INT, [16] = MANY | ENTRY}},
    [SEGMENT] = {"TensorProto.Segment", {[1] = INT, INT}},
    [SPARSE] = {"SparseTensorProto", {[1] = TENSOR, TENSOR, INTS}},
    [VALUE] = {"ValueInfoProto", {[1] = BYTES, TYPE, BYTES, MANY | ENTRY}},
    [TYPE] = {"TypeProto", {[1] = TENSOR_TYPE, [4] = WRAPPER, MAP, BYTES, ENTRY, TENSOR_TYPE, WRAPPER}},
    [TENSOR_TYPE] = {"TypeProto.Tensor", {[1] = INT, SHAPE}},
    [WRAPPER] = {"TypeProto.Sequence or Optional", {[1] = TYPE}},
    [MAP] = {"TypeProto.Map", {[1] = INT, TYPE}},
    [SHAPE] = {"TensorShapeProto", {[1] = MANY | DIMENSION}},
    [DIMENSION] = {"TensorShapeProto.Dimension", {[1] = INT, BYTES, BYTES}},
    [DEVICES] = {"DeviceConfigurationProto", {[1] = BYTES, INT, BYTES}},
    [NODE_DEVICES] = {"NodeDeviceConfigurationProto", {[1] = BYTES, MANY | SHARDING, INT}},
    [SHARDING] = {"ShardingSpecProto", {[1] = BYTES, INTS, MANY | DEVICE_GROUP, MANY | SHARDED_DIM}},
    [DEVICE_GROUP] = {"IntIntListEntryProto", {[1] = INT, INTS}},
    [SHARDED_DIM] = {"ShardedDimProto", {[1] = INT, MANY | SHARD}},
    [SHARD] = {"SimpleShardedDimProto", {[1] = INT, BYTES, INT}},
};
/* clang-format on */

enum {
    /* A subgraph adds a graph, a node and an attribute; the innermost may hold a type in all its wrappers. */
    MAX_DEPTH = 3 * (IRP_MAX_GRAPH_DEPTH + 2) + 2 * (IRP_MAX_CONTAINERS + 2),
    LEAST_WINDOW = 1 << 12,
    GREATEST_WINDOW = 1 << 20
};

typedef struct {
    const irp_input *input;
    irp_checker *ck;
    uint64_t fetched, window; /* where the latest fetch ended, and its size */
    uint64_t promised;        /* where the current top-level field ends */
    uint64_t known, unknown;  /* fields met inside sub-messages, and unknown ones anywhere */
    uint64_t external;        /* entries of external_data */
    bool cut_off;
} framer;

/* The window grows while reading is sequential, and shrinks after a skip so as to stay out of weights. */
static irp_status fetch_more(framer *f, uint64_t start, uint64_t end) {
    f->window = start > f->fetched ? LEAST_WINDOW : irp_min_u64(f->window * 2, GREATEST_WINDOW);
    if (start < f->fetched) start = f->fetched;
    if (end < start + f->window) end = irp_min_u64(start + f->window, f->input->bytes.len);
    const char *failure = f->input->fetch(f->input, start, end - start);
    IRP_REQUIRE(f->ck, !failure, READABLE, "%s", failure);
    f->fetched = end;
    return IRP_OK;
}

static irp_status fetch(framer *f, uint64_t start, uint64_t end) {
    return end <= f->fetched ? IRP_OK : fetch_more(f, start, end);
}

/* What a text-mode transfer did to the file, if its first bytes show it. A sound model is full of line
 * feeds, since that byte is the tag of each node and each input. */
static const char *text_mode_evidence(const framer *f, uint64_t fault) {
    irp_span start = irp_span_part(f->input->bytes, 0, irp_min_u64(f->input->bytes.len, LEAST_WINDOW));
    unsigned bare = 0, after_return = 0, replaced = 0;
    for (size_t i = 0; i < start.len; i++) {
        if (irp_span_is(irp_span_part(start, i, 3), "\xef\xbf\xbd")) replaced++;
        if (irp_span_u8(start, i) != '\n') continue;
        if (irp_span_u8(start, i - 1) == '\r')
            after_return++;
        else
            bare++;
    }
    if (bare == 0 && after_return > 1) return "every line feed follows a carriage return";
    if (replaced > 1 && fault < start.len) return "bytes have been replaced by U+FFFD";
    uint64_t left = f->input->bytes.len - fault;
    irp_span tail = irp_span_part(f->input->bytes, fault, left);
    if (f->promised <= fault && left <= 2 && (irp_span_is(tail, "\n") || irp_span_is(tail, "\r\n")))
        return "a line ending follows the last field";
    return NULL;
}

/* Reports a fault in the encoding. `why` is NULL if the file merely ends. */
static irp_status refuse_encoding(framer *f, uint64_t at, kind message, const char *why) {
    uint64_t size = f->input->bytes.len;
    const char *evidence = text_mode_evidence(f, at);
    f->ck->place.offset = at;
    IRP_REQUIRE(f->ck, !evidence, TEXT_MODE,
                "the encoding is broken, and %s: a text-mode transfer is the "
                "likely cause",
                evidence);
    f->cut_off = !why;
    IRP_REQUIRE(f->ck, why, CUT_OFF,
                "the file is cut off: it has %" PRIu64 " bytes, expected at least %" PRIu64, size,
                f->promised > size ? f->promised : size + 1);
    return IRP_FAIL(f->ck, WIRE, "in %s, %s%s", schema[message].name, why,
                    f->promised > size ? "; bytes seem to be missing from the middle of the file, as after a "
                                         "text-mode transfer"
                                       : "");
}

static irp_pb_wire scalar_wire(kind content) {
    switch (content) {
    case INT:
    case INTS: return IRP_PB_VARINT;
    case FLOAT:
    case FLOATS:
    case FLOAT_WEIGHTS: return IRP_PB_FIXED32;
    case DOUBLE_WEIGHTS: return IRP_PB_FIXED64;
    default: return IRP_PB_DELIMITED;
    }
}

static bool wire_suits(kind content, irp_pb_wire wire) {
    if (wire == IRP_PB_DELIMITED) return content != INT && content != FLOAT;
    return content == UNKNOWN || wire == scalar_wire(content);
}

static bool may_hold_weights(kind message) {
    static const bool holds[KIND_COUNT] = {
        [MODEL] = true, [TRAINING] = true,  [FUNCTION] = true, [GRAPH] = true,
        [NODE] = true,  [ATTRIBUTE] = true, [TENSOR] = true,   [SPARSE] = true};
    return holds[message];
}

/* Checks a string, or packed numbers, from `start` to `end`. */
static irp_status check_payload(framer *f, kind message, kind content, uint64_t start, uint64_t end) {
    if (end > f->input->bytes.len) return refuse_encoding(f, start, message, NULL);
    bool weights = content >= RAW_WEIGHTS && end - start > IRP_INLINE_BYTES;
    /* Later passes copy the other messages whole, with their unknown fields. */
    if (!weights && (content != UNKNOWN || !may_hold_weights(message))) IRP_TRY(fetch(f, start, end));
    irp_pb_wire wire = scalar_wire(content);
    if (wire == IRP_PB_DELIMITED) return IRP_OK;
    if (wire != IRP_PB_VARINT) {
        bool whole = (end - start) % (wire == IRP_PB_FIXED32 ? 4 : 8) == 0;
        return whole ? IRP_OK
                     : refuse_encoding(f, start, message, "packed floats end in the middle of a value");
    }
    uint64_t value;
    for (irp_span rest = irp_span_part(f->input->bytes, start, end - start); rest.len;) {
        irp_pb_fault fault = irp_pb_take_number(&rest, wire, &value);
        if (fault != IRP_PB_SOUND)
            return refuse_encoding(f, end - rest.len, message, irp_pb_fault_text(fault));
    }
    return IRP_OK;
}

static irp_status refuse_merge(framer *f, uint64_t at, kind message, kind content) {
    f->ck->place.offset = at;
    return IRP_FAIL(f->ck, FORMAT_KNOWN,
                    "a %s holds its one %s twice, as when two files are joined; such "
                    "parts are not merged here",
                    schema[message].name, schema[content].name);
}

/* Reads the head of the field at *at, and moves past it. */
IRP_HOT irp_status take_head(framer *f, kind message, uint64_t *at, uint64_t end, irp_pb_field *field) {
    irp_span file = f->input->bytes;
    uint64_t stop = irp_min_u64(irp_min_u64(end, file.len), *at + IRP_PB_MAX_HEAD);
    IRP_TRY(fetch(f, *at, stop));
    irp_span head = irp_span_part(file, *at, stop - *at);
    irp_pb_fault fault = irp_pb_take_head(&head, field);
    if (fault == IRP_PB_TRUNCATED && (message == MODEL || end > file.len))
        return refuse_encoding(f, *at, message, NULL);
    if (fault != IRP_PB_SOUND) return refuse_encoding(f, *at, message, irp_pb_fault_text(fault));
    *at = stop - head.len;
    return IRP_OK;
}

/* Most heads are a tag and a small number or length, a byte each, and have been fetched. */
IRP_HOT bool take_short_head(const framer *f, uint64_t *at, uint64_t end, irp_pb_field *field) {
    if (*at + 2 > end || *at + 2 > f->fetched) return false;
    unsigned head = irp_span_u16(f->input->bytes, *at), tag = head & 0xFF;
    bool is_varint_or_length = (tag & 7 & ~(unsigned)IRP_PB_DELIMITED) == IRP_PB_VARINT;
    if (head & 0x8080 || !is_varint_or_length || tag >> 3 == 0) return false;
    *field = (irp_pb_field){tag >> 3, (irp_pb_wire)(tag & 7), head >> 8};
    *at += 2;
    return true;
}

/* `end` may lie past the end of the file: going on until the bytes run out tells a file that was cut off
 * from one that is damaged. MAX_DEPTH bounds the recursion. */
static irp_status check_message(framer *f, kind message, uint64_t at, uint64_t end, unsigned depth) {
    if (depth > MAX_DEPTH) {
        f->ck->place.offset = at;
        return IRP_FAIL(f->ck, LIMIT, "graphs or types are nested more than %d messages deep", MAX_DEPTH);
    }
    if (message == EXTERNAL) f->external++;
    for (uint32_t seen = 0; at < end;) {
        uint64_t start = at;
        irp_pb_field field = {0};
        if (!take_short_head(f, &at, end, &field)) IRP_TRY(take_head(f, message, &at, end, &field));
        unsigned row = field.number < FIELD_COUNT ? schema[message].field[field.number] : UNKNOWN;
        kind content = (kind)(row & ~(unsigned)MANY);
        /* Most fields are names, in which nothing is wrong once they fit. */
        if (content == BYTES && field.wire == IRP_PB_DELIMITED && message != MODEL && at <= f->fetched &&
            field.value <= irp_min_u64(end, f->fetched) - at) {
            f->known++;
            at += field.value;
            continue;
        }
        if (content == UNKNOWN) f->unknown++;
        if (content != UNKNOWN && depth > 0) f->known++;
        if (!wire_suits(content, field.wire))
            return refuse_encoding(f, start, message, "a field has the wrong wire type for its number");
        if (field.wire != IRP_PB_DELIMITED) continue;
        if (field.value > (message == MODEL ? INT32_MAX : end - at))
            return refuse_encoding(f, start, message, "a field is longer than the message that holds it");
        if (message == MODEL) f->promised = at + field.value;
        if (content < MODEL) {
            IRP_TRY(check_payload(f, message, content, at, at + field.value));
        } else {
            if (!(row & MANY) && seen >> field.number & 1) return refuse_merge(f, start, message, content);
            seen |= 1U << field.number;
            IRP_TRY(check_message(f, content, at, at + field.value, depth + 1));
        }
        at += field.value;
    }
    return IRP_OK;
}

irp_status irp_onnx_check_framing(const irp_input *input, irp_checker *ck, onnx_field_counts *counts) {
    uint64_t size = input->bytes.len;
    IRP_REQUIRE(ck, size <= INT32_MAX, MESSAGE_SIZE,
                "the file has %" PRIu64 " bytes, and a protobuf message "
                "ends below 2 GiB; save the weights as external data",
                size);
    framer f = {input, ck, .fetched = input->fetch ? 0 : size, .window = LEAST_WINDOW / 2};
    irp_status status = check_message(&f, MODEL, 0, size, 0);
    *counts = (onnx_field_counts){f.unknown, f.external};
    return status;
}

bool irp_onnx_is_whole_node(irp_span message) {
    irp_checker silent = irp_checker_make(NULL);
    irp_input input = {message};
    framer f = {&input, &silent, .fetched = message.len};
    return check_message(&f, NODE, 0, message.len, 0) == IRP_OK && !f.unknown && !f.external;
}

/* Exporters write the IR version first, and then another field of the model. That is enough to go by, so
 * that damage further on is reported as damage to an ONNX file. */
static bool begins_as_exported(irp_span start) {
    unsigned version = irp_span_u8(start, 1), tag = irp_span_u8(start, 2), number = tag >> 3;
    if (irp_span_u8(start, 0) != (MODEL_IR_VERSION << 3 | IRP_PB_VARINT)) return false;
    if (start.len == 1 || (version == '\r' && tag == '\n')) return true; /* version 10, in text mode */
    if (version < ONNX_OLDEST_IR || version >= 0x80) return false;
    return start.len == 2 || (number > MODEL_IR_VERSION && number <= MODEL_OPSETS &&
                              (tag & 7) == scalar_wire((kind)schema[MODEL].field[number]));
}

bool irp_looks_like_onnx(irp_span start) {
    if (begins_as_exported(start)) return true;
    irp_checker silent = irp_checker_make(NULL);
    irp_input input = {start};
    framer f = {&input, &silent, .fetched = start.len};
    irp_status status = check_message(&f, MODEL, 0, start.len, 0);
    return (status != IRP_INVALID || f.cut_off) && f.known >= 2 && f.known > f.unknown;
}
