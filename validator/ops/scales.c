#include "validator/ops/scales.h"

#include <float.h>
#include <math.h>

irp_status irp_check_scales(irp_call *call, unsigned input, bool divides) {
    const char *name = call->op->inputs[input].name;
    uint64_t count = 0, tiny = 0;
    for (double scale; irp_operand_real(&call->in[input], count, &scale); count++) {
        IRP_REQUIRE(call->ck, isfinite(scale), SCALE, "element %" PRIu64 " of %s is %s", count, name,
                    isnan(scale) ? "NaN" : "infinite");
        IRP_REQUIRE(call->ck, scale != 0 || !divides, SCALE,
                    "element %" PRIu64 " of %s is zero, and quantizing divides by it", count, name);
        tiny += scale > -FLT_MIN && scale < FLT_MIN;
    }
    if (tiny)
        IRP_NOTE(call->ck, SCALE_TINY, "%" PRIu64 " of the %" PRIu64 " values of %s are zero or subnormal",
                 tiny, count, name);
    return IRP_OK;
}
