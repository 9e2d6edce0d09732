/* Options that several builtins have in common. */
#include "convert/tflite/ops/translate.h"

unsigned irp_tflite_callees(unsigned options_type, irp_fb_table options,
                            int32_t out[IRP_TFLITE_MAX_CALLEES]) {
    enum { DECOMPOSITION = 1 };
    if (options_type == TFL_COMPOSITE_OPTIONS) {
        out[0] = (int32_t)irp_fb_int(options, DECOMPOSITION, 4, 0);
        return 1;
    }
    if (options_type == TFL_CASE_OPTIONS) {
        irp_span branches = irp_fb_vector(options, 0, 4);
        if (irp_index_count(branches) > IRP_TFLITE_MAX_CALLEES) return 0;
        for (uint32_t i = 0; i < irp_index_count(branches); i++) out[i] = irp_fb_i32_at(branches, i);
        return irp_index_count(branches);
    }
    unsigned count = options_type == TFL_CALL_ONCE_OPTIONS ? 1 : 0;
    if (options_type == TFL_IF_OPTIONS || options_type == TFL_WHILE_OPTIONS) count = 2;
    for (unsigned i = 0; i < count; i++) out[i] = (int32_t)irp_fb_int(options, i, 4, 0);
    return count;
}

irp_status irp_tfl_activation(tfl_translation *t, unsigned field, irp_fused *activation) {
    static const irp_fused meanings[] = {IRP_FUSED_NONE, IRP_FUSED_RELU, IRP_FUSED_SIGNED_UNIT,
                                         IRP_FUSED_RELU6};
    /* The schema names these two, but most kernels can only clamp, and pass over them. */
    enum { TANH = IRP_COUNT(meanings), SIGN_BIT };
    unsigned code = irp_tfl_byte(t, field);
    *activation = code < TANH ? meanings[code] : IRP_FUSED_NONE;
    IRP_REQUIRE(t->c.ck, code <= SIGN_BIT, ENUM, "fused_activation_function %u is not defined", code);
    return code >= TANH ? IRP_DECLINED : IRP_OK;
}

irp_status irp_tfl_circle_activation(tfl_translation *t, unsigned field, irp_fused *activation) {
    irp_status status = irp_tfl_activation(t, field, activation);
    if (status != IRP_OK && status != IRP_DECLINED) return status;
    IRP_REQUIRE(t->c.ck, t->node->is_circle || !irp_tfl_byte(t, field), ATTRIBUTE_VALUE,
                "it has a fused activation, which its kernels refuse");
    return status;
}

irp_status irp_tfl_padding(tfl_translation *t, int64_t *auto_pad) {
    enum { SAME, VALID, OUR_SAME_UPPER = 1, OUR_VALID = 3 };
    unsigned padding = irp_tfl_byte(t, 0);
    *auto_pad = padding == SAME ? OUR_SAME_UPPER : OUR_VALID;
    IRP_REQUIRE(t->c.ck, padding <= VALID, ENUM, "padding %u is not defined", padding);
    return IRP_OK;
}

irp_status irp_tfl_check_index_type(tfl_translation *t) {
    enum { INT32 = 2, INT64 = 4 };
    const irp_type *result = &t->out->declared;
    IRP_REQUIRE(t->c.ck, irp_element_in(result->element, IRP_INDICES), OPERAND_TYPE,
                "the result is %s, expected i32 or i64", IRP_TYPE(t->c.ck, result));
    unsigned named = irp_tfl_byte(t, 0), expected = result->element == IRP_I32 ? INT32 : INT64;
    IRP_REQUIRE(t->c.ck, named == expected || !irp_fb_is_present(t->node->options), ATTRIBUTE_VALUE,
                "its options name type %u for a result of %s, expected %u", named, IRP_TYPE(t->c.ck, result),
                expected);
    return IRP_OK;
}
