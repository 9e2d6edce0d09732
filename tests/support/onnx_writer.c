#include "tests/support/onnx_writer.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For each message, its fields as " name=number:kind". A kind is a message, or one of int, float, double and
 * bytes. */
static const char *const schema[][2] = {
    {"Model", " ir_version=1:int producer_name=2:bytes producer_version=3:bytes domain=4:bytes"
              " model_version=5:int doc_string=6:bytes graph=7:Graph opset_import=8:Opset"
              " metadata_props=14:Entry training_info=20:Training functions=25:Function"},
    {"Opset", " domain=1:bytes version=2:int"},
    {"Entry", " key=1:bytes value=2:bytes"},
    {"Training", " initialization=1:Graph algorithm=2:Graph"},
    {"Function", " name=1:bytes input=4:bytes output=5:bytes attribute=6:bytes node=7:Node"
                 " opset_import=9:Opset domain=10:bytes attribute_proto=11:Attribute value_info=12:Value"
                 " overload=13:bytes"},
    {"Graph", " node=1:Node name=2:bytes initializer=5:Tensor doc_string=10:bytes input=11:Value"
              " output=12:Value value_info=13:Value sparse_initializer=15:Sparse"},
    {"Node", " input=1:bytes output=2:bytes name=3:bytes op_type=4:bytes attribute=5:Attribute"
             " doc_string=6:bytes domain=7:bytes overload=8:bytes"},
    {"Attribute", " name=1:bytes f=2:float i=3:int s=4:bytes t=5:Tensor g=6:Graph floats=7:float ints=8:int"
                  " strings=9:bytes tensors=10:Tensor graphs=11:Graph tp=14:Type type_protos=15:Type"
                  " type=20:int ref_attr_name=21:bytes sparse_tensor=22:Sparse sparse_tensors=23:Sparse"},
    {"Tensor", " dims=1:int data_type=2:int segment=3:Segment float_data=4:float int32_data=5:int"
               " string_data=6:bytes int64_data=7:int name=8:bytes raw_data=9:bytes double_data=10:double"
               " uint64_data=11:int external_data=13:Entry data_location=14:int"},
    {"Segment", " begin=1:int end=2:int"},
    {"Sparse", " values=1:Tensor indices=2:Tensor dims=3:int"},
    {"Value", " name=1:bytes type=2:Type"},
    {"Type", " tensor_type=1:TensorType sequence_type=4:Wrapper map_type=5:Map opaque_type=7:Entry"
             " sparse_tensor_type=8:TensorType optional_type=9:Wrapper"},
    {"TensorType", " elem_type=1:int shape=2:Shape"},
    {"Wrapper", " elem_type=1:Type"},
    {"Map", " key_type=1:int value_type=2:Type"},
    {"Shape", " dim=1:Dimension"},
    {"Dimension", " dim_value=1:int dim_param=2:bytes"},
};

enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5, WORD_BYTES = 64 };

typedef struct {
    const char *at;
    onnx_file out;
    size_t capacity;
} writer;

typedef struct {
    uint64_t number;
    char kind[WORD_BYTES];
} field;

static _Noreturn void give_up(const writer *w, const char *why) {
    (void)fprintf(stderr, "onnx_write: %s at \"%.40s\"\n", why, w->at);
    abort();
}

static void put_byte(writer *w, uint64_t byte) {
    if (w->out.size == w->capacity) {
        uint8_t *grown = realloc(w->out.bytes, w->capacity *= 2);
        if (!grown) give_up(w, "out of memory");
        w->out.bytes = grown;
    }
    w->out.bytes[w->out.size++] = (uint8_t)byte;
}

static void put_varint(writer *w, uint64_t value) {
    for (; value >= 0x80; value >>= 7) put_byte(w, value | 0x80);
    put_byte(w, value);
}

/* Writes a delimited field's tag. end_field then puts the length before what was written since. */
static size_t begin_field(writer *w, uint64_t number) {
    put_varint(w, number << 3 | DELIMITED);
    return w->out.size;
}

static void end_field(writer *w, size_t start) {
    size_t length = w->out.size - start;
    put_varint(w, length);
    uint8_t prefix[10], *content = w->out.bytes + start;
    size_t prefix_length = w->out.size - start - length;
    memcpy(prefix, content + length, prefix_length);
    memmove(content + prefix_length, content, length);
    memcpy(content, prefix, prefix_length);
}

static char peek(writer *w) {
    while (isspace((unsigned char)*w->at)) w->at++;
    return *w->at;
}

static bool accept(writer *w, char c) {
    if (peek(w) != c) return false;
    w->at++;
    return true;
}

static size_t word_length(writer *w) {
    peek(w);
    size_t length = strcspn(w->at, " \n:{}[]");
    if (length == 0) give_up(w, "expected a word");
    return length;
}

static void put_hex_byte(writer *w) {
    if (!isxdigit((unsigned char)w->at[0]) || !isxdigit((unsigned char)w->at[1])) give_up(w, "expected hex");
    char digits[] = {w->at[0], w->at[1], 0};
    put_byte(w, strtoul(digits, NULL, 16));
    w->at += 2;
}

static void put_number(writer *w, const char *kind) {
    char *end;
    if (strcmp(kind, "int") == 0) {
        put_varint(w, strtoull(w->at, &end, 0));
    } else {
        union {
            double f64;
            float f32;
            uint64_t u64;
            uint32_t u32;
        } value = {strtod(w->at, &end)};
        bool single = strcmp(kind, "float") == 0;
        if (single) value.f32 = (float)value.f64;
        for (unsigned i = 0; i < (single ? 4U : 8U); i++)
            put_byte(w, (single ? value.u32 : value.u64) >> 8 * i);
    }
    if (end == w->at) give_up(w, "expected a number");
    w->at = end;
}

static void put_quoted(writer *w) {
    while (*w->at != '\'') {
        char c = *w->at++;
        if (c == 0) give_up(w, "unclosed quote");
        if (c == '\\')
            put_hex_byte(w);
        else
            put_byte(w, (uint8_t)c);
    }
    w->at++;
}

static void put_bytes_field(writer *w, uint64_t number) {
    size_t start = begin_field(w, number);
    if (accept(w, '\'')) {
        put_quoted(w);
    } else if (accept(w, '*')) {
        char *end;
        for (uint64_t count = strtoull(w->at, &end, 0); count > 0; count--) put_byte(w, 0);
        w->at = end;
    } else {
        for (size_t length = word_length(w); length > 0; length--) put_byte(w, (uint8_t)*w->at++);
    }
    end_field(w, start);
}

static void put_dimension(writer *w) {
    size_t start = begin_field(w, 1);
    if (peek(w) == '-' || isdigit((unsigned char)peek(w))) {
        put_varint(w, 1 << 3 | VARINT);
        put_number(w, "int");
    } else if (!accept(w, '?')) {
        put_bytes_field(w, 2);
    }
    end_field(w, start);
}

static void put_values(writer *w, const field *f) {
    bool list = accept(w, '[');
    if (strcmp(f->kind, "bytes") == 0 || peek(w) == '*') {
        if (!list) put_bytes_field(w, f->number);
        while (list && !accept(w, ']')) put_bytes_field(w, f->number);
    } else if (list) {
        size_t start = begin_field(w, f->number);
        while (!accept(w, ']')) {
            if (strcmp(f->kind, "Shape") == 0)
                put_dimension(w);
            else
                put_number(w, f->kind);
        }
        end_field(w, start);
    } else {
        put_varint(w, f->number << 3 | (f->kind[0] == 'i' ? VARINT : f->kind[0] == 'f' ? FIXED32 : FIXED64));
        put_number(w, f->kind);
    }
}

static field take_field(writer *w, const char *message) {
    char key[WORD_BYTES];
    size_t length = word_length(w);
    (void)snprintf(key, sizeof key, " %.*s=", (int)length, w->at);
    for (size_t i = 0; i < sizeof schema / sizeof schema[0]; i++) {
        const char *row = strcmp(schema[i][0], message) == 0 ? strstr(schema[i][1], key) : NULL;
        if (!row) continue;
        char *colon;
        field f = {strtoull(row + strlen(key), &colon, 10), ""};
        memcpy(f.kind, colon + 1, strcspn(colon + 1, " "));
        w->at += length;
        return f;
    }
    give_up(w, "no such field");
}

static void put_message(writer *w, const char *message, char closer) {
    while (!accept(w, closer)) {
        if (accept(w, '<')) {
            while (!accept(w, '>')) put_hex_byte(w);
            continue;
        }
        field f = take_field(w, message);
        if (accept(w, '{')) {
            size_t start = begin_field(w, f.number);
            put_message(w, f.kind, '}');
            end_field(w, start);
        } else if (accept(w, ':')) {
            put_values(w, &f);
        } else {
            give_up(w, "expected ':' or '{'");
        }
    }
}

onnx_file onnx_write(const char *text) {
    writer w = {text, {malloc(WORD_BYTES), 0}, WORD_BYTES};
    if (!w.out.bytes) give_up(&w, "out of memory");
    put_message(&w, "Model", 0);
    return w.out;
}
