#include "convert/json/form.h"

#include <math.h>

#include "format/floats.h"

const char *const irp_form_members[] = {"irpack", "graphs",   "entries", "metadata",
                                        "minor",  "sections", "symbols", NULL};

static const char *const roles[] = {"result", "input", "constant", "variable", "stripped", "scratch"};
static const char *const schemes[] = {NULL, "per_tensor", "per_axis", "per_block"};
static const char *const containers[] = {NULL, "sequence", "optional", "sparse"};
static const char *const kinds[] = {NULL, "int", "float", "string", "tensor",  "graph",   NULL,
                                    NULL, NULL,  "ints",  "floats", "strings", "tensors", "graphs"};

#define VOCABULARY(words) \
    static const char *words##_word(unsigned code) { \
        return (words)[code]; \
    } \
    const irp_vocabulary irp_form_##words = {words##_word, IRP_COUNT(words)}

VOCABULARY(roles);
VOCABULARY(schemes);
VOCABULARY(containers);
VOCABULARY(kinds);
const irp_vocabulary irp_form_elements = {irp_element_name, IRP_ELEMENT_COUNT};
const irp_vocabulary irp_form_layouts = {irp_layout_name, IRP_WKHC + 1};

bool irp_float_encode(unsigned element, double value, uint64_t *bits) {
    *bits = irp_float_to_bits(element, value, false);
    return isfinite(irp_float_from_bits(element, *bits));
}

bool irp_float_decode(unsigned element, uint64_t bits, double *value) {
    *value = irp_float_from_bits(element, bits);
    return isfinite(*value);
}

const char *irp_float_word(unsigned element, unsigned index, uint64_t *bits) {
    static const char *const words[] = {"inf", "-inf", "nan"};
    static const double values[] = {INFINITY, -INFINITY, NAN};
    if (index >= IRP_COUNT(words)) return NULL;
    *bits = irp_float_to_bits(element, values[index], false);
    return words[index];
}
