/* MindSpore Lite models. */
#include "convert/mslite/schema.h"
#include "fuzz/mutators/fb_edit.h"

enum { TYPE_INT32 = 34, TYPE_FLOAT32 = 43 };

static void add_operand(fb_node *model, fb_node *node, unsigned *seed) {
    fb_constant constant = fb_random_constant(seed);
    fb_put_index(node, "inputIndex", fb_find(model, "allTensors")->count, seed);
    fb_node *tensor = fb_add_item(model, "allTensors");
    fb_set_number(tensor, "dataType", constant.is_f32 ? TYPE_FLOAT32 : TYPE_INT32);
    fb_set_bytes(tensor, "dims", constant.dims);
    fb_set_bytes(tensor, "data", constant.data);
}

static void change_operator(fb_node *model, unsigned *seed) {
    fb_node *node = fb_choose_item(model, "nodes", seed);
    fb_node *primitive = node ? fb_item(node, "primitive", 0) : NULL;
    if (!primitive) return;
    if (one_in(seed, 3))
        add_operand(model, node, seed);
    else
        fb_set_member(primitive, "value", (unsigned)random_below(seed, UINT8_MAX), seed);
    /* A result without a shape takes the one that is computed. */
    fb_node *result = fb_item(model, "allTensors", irp_index_at(fb_find(node, "outputIndex")->bytes, 0));
    if (result && !one_in(seed, 4)) *fb_find(result, "dims") = (fb_value){0};
}

static const fb_format format = {&irp_mslite_schema, change_operator};

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
    return fb_mutate(&format, data, size, max_size, seed);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
    return fb_cross(&format, (irp_span){data, size}, (irp_span){donor, donor_size}, out, max_size, seed);
}
