#include "convert/json/form.h"

#include <math.h>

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

/* An IEEE 754 binary format. */
typedef struct {
    int fraction_bits, bias;
    uint64_t sign, infinity;
} float_format;

static float_format format_of(unsigned element) {
    int fraction_bits = element == IRP_F64 ? 52 : element == IRP_F32 ? 23 : element == IRP_F16 ? 10 : 7;
    uint64_t sign = UINT64_C(1) << (irp_element_bits(element) - 1);
    uint64_t top_exponent = (sign - 1) >> fraction_bits;
    return (float_format){fraction_bits, (int)(top_exponent / 2), sign, top_exponent << fraction_bits};
}

bool irp_float_encode(unsigned element, double value, uint64_t *bits) {
    float_format f = format_of(element);
    int least = 1 - f.bias, exponent = value == 0 ? least : ilogb(value);
    if (exponent > f.bias) return false;
    if (exponent < least) exponent = least;
    /* The significand's leading bit, and a carry out of it, each add one to the exponent field. */
    uint64_t significand = (uint64_t)nearbyint(ldexp(fabs(value), f.fraction_bits - exponent));
    uint64_t magnitude = ((uint64_t)(exponent - least) << f.fraction_bits) + significand;
    *bits = magnitude | (signbit(value) ? f.sign : 0);
    return magnitude < f.infinity;
}

bool irp_float_decode(unsigned element, uint64_t bits, double *value) {
    float_format f = format_of(element);
    uint64_t magnitude = bits & (f.sign - 1), field = magnitude >> f.fraction_bits;
    if (magnitude >= f.infinity) return false;
    uint64_t steps = field ? field - 1 : 0; /* from the least exponent, which subnormals share */
    uint64_t significand = magnitude - (steps << f.fraction_bits);
    *value = ldexp((double)significand, (int)steps + 1 - f.bias - f.fraction_bits);
    if (bits & f.sign) *value = -*value;
    return true;
}

const char *irp_float_word(unsigned element, unsigned index, uint64_t *bits) {
    static const char *const words[] = {"inf", "-inf", "nan"};
    if (index >= IRP_COUNT(words)) return NULL;
    float_format f = format_of(element);
    const uint64_t added[] = {0, f.sign, UINT64_C(1) << (f.fraction_bits - 1)};
    *bits = f.infinity | added[index];
    return words[index];
}
