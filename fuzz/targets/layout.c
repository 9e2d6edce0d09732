/* Rearranging tensors. The input is read as a request whose every part is mostly sound, and at times hostile.
 */
#include <stdlib.h>

#include "fuzz/oracles/harness.h"
#include "tests/support/rearranged.h"

enum { MOST_BYTES = 1 << 15, HOSTILE = 0xF8 /* bytes from here up */, MARK = 0xEE, LARGE_PERIOD = 2048 };

typedef struct {
    enum { BY_LABELS, BY_LAYOUT, BY_STRIDES } kind;
    char from_labels[IRP_MAX_RANK + 2], to_labels[IRP_MAX_RANK + 2];
    irp_layout layout;
    irp_stride strides[IRP_MAX_RANK];
} request;

/* `sound`, or a value within 2 of a power of two of either sign. */
static int64_t mostly(irp_span *in, int64_t sound) {
    if (fuzz_next(in) < HOSTILE) return sound;
    uint8_t power = fuzz_next(in);
    uint64_t value = (UINT64_C(1) << power % 64) + fuzz_next(in) % 5U - 2;
    return (int64_t)(power & 64 ? 0 - value : value);
}

static irp_layout read_layout(irp_span *in) {
    uint8_t byte = fuzz_next(in);
    return (irp_layout)mostly(in, byte & 1 ? IRP_CHKW + byte / 2 % 24 : IRP_NCHW + byte / 2 % 3);
}

static irp_type read_type(irp_span *in, bool tagged) {
    irp_type type = {0};
    type.element = (uint8_t)mostly(in, element_of_width(fuzz_next(in)));
    type.layout = (uint8_t)mostly(in, tagged ? read_layout(in) : IRP_PLAIN);
    type.rank = (int16_t)mostly(in, tagged ? 4 : fuzz_next(in) % (IRP_MAX_RANK + 1));
    type.containers = (uint32_t)mostly(in, 0);
    for (int i = 0; i < type.rank && i < IRP_MAX_RANK; i++) {
        uint8_t byte = fuzz_next(in);
        type.dim[i] = mostly(in, byte < 192 ? (byte + 1) % 10 : 3 * (byte - 192) + 10);
    }
    return type;
}

static void read_request(irp_span *in, const irp_type *type, request *r) {
    if (r->kind == BY_LAYOUT) r->layout = read_layout(in);
    int rank = type->rank < IRP_MAX_RANK ? type->rank : IRP_MAX_RANK;
    for (int i = 0; i < rank && r->kind == BY_LABELS; i++) {
        int other = fuzz_next(in) % (i + 1);
        r->from_labels[i] = (char)mostly(in, 'a' + i);
        r->to_labels[i] = r->to_labels[other];
        r->to_labels[other] = (char)mostly(in, 'a' + i);
    }
    for (int i = 0; i < rank && r->kind == BY_STRIDES; i++) {
        int64_t extent = type->dim[i] > 0 ? type->dim[i] : 1, start = fuzz_next(in) % extent;
        int64_t step = 1 + fuzz_next(in) % 4, back = fuzz_next(in) & 1,
                most = (back ? start : extent - 1 - start) / step + 1;
        r->strides[i].start = mostly(in, start);
        r->strides[i].count = mostly(in, most - fuzz_next(in) % most);
        r->strides[i].step = mostly(in, back ? -step : step);
    }
}

static void count_finding(void *count, const irp_finding *finding) {
    FUZZ_ASSERT(finding->severity == IRP_ERROR && finding->message[0]);
    ++*(unsigned *)count;
}

/* A refusal, and nothing else, comes with a finding. */
static irp_status call(const request *r, const irp_array *from, irp_target *to) {
    unsigned findings = 0;
    irp_options options = IRP_OPTIONS_INIT;
    options.on_finding = count_finding;
    options.context = &findings;
    irp_status status = r->kind == BY_LABELS   ? irp_permute(from, r->from_labels, r->to_labels, &options, to)
                        : r->kind == BY_LAYOUT ? irp_relayout(from, r->layout, &options, to)
                                               : irp_take_strided(from, r->strides, &options, to);
    FUZZ_ASSERT(status == IRP_OK || status == IRP_MISUSE || status == IRP_UNSUPPORTED);
    FUZZ_ASSERT(findings == (status != IRP_OK));
    return status;
}

static void check_refusal(const request *r, const irp_array *from, size_t capacity) {
    uint8_t *bytes = malloc(capacity + 1);
    FUZZ_ASSERT(bytes);
    irp_target to = {memset(bytes, MARK, capacity + 1), capacity, MARK, {.rank = MARK}, {MARK}};
    FUZZ_ASSERT(call(r, from, &to) != IRP_OK);
    FUZZ_ASSERT(to.size == MARK && to.type.rank == MARK && to.type.dim[0] == 0 && to.axis[0] == MARK);
    FUZZ_ASSERT(bytes[0] == MARK && memcmp(bytes, bytes + 1, capacity) == 0);
    free(bytes);
}

static void check_paths(const request *r, const irp_array *from, size_t skew, uint32_t threads) {
    irp_checker ck = irp_checker_make(NULL);
    irp_arrangement a;
    irp_status status = r->kind == BY_LABELS
                            ? irp_arrange_by_labels(&ck, from, r->from_labels, r->to_labels, &a)
                        : r->kind == BY_LAYOUT ? irp_arrange_by_layout(&ck, from, r->layout, &a)
                                               : irp_arrange_by_strides(&ck, from, r->strides, &a);
    FUZZ_ASSERT(status == IRP_OK && !first_wrong_path(&a, skew, threads));
}

/* Staging, threads and streaming stores begin at sizes that are too slow for every input. */
static void check_large(const request *r, irp_type type, fuzz_dice dice) {
    if (type.rank == 0 || irp_element_count(&type) == 0) return;
    int64_t count = INT64_C(1) << (13 + fuzz_below(&dice, 9));
    while (4 * irp_element_count(&type) < count) type.dim[fuzz_below(&dice, (uint64_t)type.rank)] *= 2;
    int64_t *last = &type.dim[fuzz_below(&dice, (uint64_t)type.rank)];
    *last = (int64_t)irp_ceil_div((uint64_t)count, (uint64_t)(irp_element_count(&type) / *last));
    irp_array from = noise_make(type, 0);
    check_paths(r, &from, fuzz_below(&dice, 2) ? 0 : fuzz_below(&dice, 64), 2);
    noise_free(&from, 0);
}

/* In a block of exactly its size. */
static irp_array converted(const request *r, const irp_array *from) {
    irp_target to = {0};
    FUZZ_ASSERT(call(r, from, &to) == IRP_OK);
    to.capacity = to.size;
    to.data = malloc(to.size ? to.size : 1);
    FUZZ_ASSERT(to.data && call(r, from, &to) == IRP_OK);
    for (int i = 0; i < from->type.rank && r->kind != BY_STRIDES; i++)
        FUZZ_ASSERT(to.type.dim[to.axis[i]] == from->type.dim[i]);
    return (irp_array){to.type, {to.data, to.size}};
}

/* A to B to C equals A to C. With `is_a`, C is A again. */
static void check_route(const request *a_to_b, request a_to_c, const irp_array *a, bool is_a) {
    if (call(&a_to_c, a, &(irp_target){0}) != IRP_OK) return;
    request b_to_c = a_to_c;
    memcpy(b_to_c.from_labels, a_to_b->to_labels, sizeof b_to_c.from_labels);
    irp_array b = converted(a_to_b, a), c = converted(&b_to_c, &b), direct = converted(&a_to_c, a);
    FUZZ_ASSERT(memcmp(c.type.dim, direct.type.dim, (size_t)a->type.rank * sizeof(int64_t)) == 0);
    FUZZ_ASSERT(irp_span_equal(c.bytes, direct.bytes));
    /* Noise in spare lanes comes back as zeros. */
    if (is_a && (a->type.layout != IRP_NC4HW4 || a->type.dim[1] % IRP_LANES == 0))
        FUZZ_ASSERT(irp_span_equal(c.bytes, a->bytes));
    fuzz_free(b.bytes);
    fuzz_free(c.bytes);
    fuzz_free(direct.bytes);
}

/* A tagged tensor converts to every layout, and N or K, C, H and W each go where the two tags say. */
static void check_every_layout(const irp_array *from) {
    for (unsigned layout = IRP_NCHW; layout <= IRP_WKHC; layout++) {
        irp_target to = {0};
        if (!irp_layout_name(layout)) continue;
        irp_status status = call(&(request){BY_LAYOUT, .layout = (irp_layout)layout}, from, &to);
        if (status != IRP_OK && layout == IRP_NC4HW4) continue; /* spare lanes may make the size overflow */
        FUZZ_ASSERT(status == IRP_OK && to.type.layout == layout && to.type.element == from->type.element);
        for (unsigned axis = 0; axis < 4; axis++)
            FUZZ_ASSERT(to.axis[irp_stored_axis(from->type.layout, axis)] == irp_stored_axis(layout, axis));
    }
}

static void check_routes(irp_span *in, const request *r, const irp_array *from) {
    request back = *r, onward = *r;
    back.layout = (irp_layout)from->type.layout;
    memcpy(back.to_labels, r->from_labels, sizeof back.to_labels);
    check_route(r, back, from, true);
    read_request(in, &from->type, &onward);
    if (strcmp(onward.from_labels, r->from_labels) == 0) check_route(r, onward, from, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    irp_span in = {data, size};
    request r = {fuzz_next(&in) % 3};
    size_t skew = fuzz_next(&in) % 64;
    irp_type type = read_type(&in, r.kind == BY_LAYOUT);
    read_request(&in, &type, &r);
    bool sized = type.rank <= IRP_MAX_RANK && irp_shape_is_fixed(&type) && irp_size_fits(&type);
    uint64_t length = (uint64_t)mostly(&in, sized ? (int64_t)irp_byte_size(&type) : 0) % MOST_BYTES;
    irp_array from = noise_make((irp_type){IRP_U8, IRP_PLAIN, 1, 0, {(int64_t)length}}, skew);
    from.type = type;
    irp_target asked = {0};
    if (call(&r, &from, &asked) == IRP_OK) {
        check_paths(&r, &from, fuzz_next(&in) % 64, 1);
        fuzz_dice dice = fuzz_dice_for((irp_span){data, size});
        if (r.kind != BY_STRIDES && fuzz_below(&dice, LARGE_PERIOD) == 0) check_large(&r, type, dice);
        if (asked.size) check_refusal(&r, &from, asked.size - 1);
        if (r.kind == BY_LAYOUT) check_every_layout(&from);
        if (r.kind != BY_STRIDES) check_routes(&in, &r, &from);
    } else {
        check_refusal(&r, &from, (size_t)length * IRP_LANES);
    }
    noise_free(&from, skew);
    return 0;
}
