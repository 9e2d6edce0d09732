/* Resampling, one axis at a time. */
#include "validator/ops/resize.h"

#include <math.h>

#include "executor/kernel.h"

/* The distance between samples, in whole 1024ths of an element. */
static float coarse_stride(int64_t input, int64_t output) {
    return (float)round(1024 * (double)input / (double)output);
}

/* Where element `index` of the result lies in the input. Single precision, as in onnxruntime, decides which
 * element is nearest. */
static float source_of(const irp_call *call, const irp_resize_axis *axis, int64_t index) {
    float o = (float)index, in = (float)axis->input, out = (float)axis->output, scale = axis->scale;
    switch (irp_int(call, IRP_RESIZE_COORDINATES)) {
    case IRP_MAP_HALF_PIXEL_SYMMETRIC:
        return (float)(in / 2 * (1 - out / (scale * in)) + (o + 0.5) / scale - 0.5);
    case IRP_MAP_PYTORCH_HALF_PIXEL: return out > 1 ? (o + 0.5F) / scale - 0.5F : 0;
    case IRP_MAP_ALIGN_CORNERS: return out > 1 ? o * (in - 1) / (out - 1) : 0;
    case IRP_MAP_ASYMMETRIC: return o / scale;
    case IRP_MAP_TF_HALF_PIXEL: return (o + 0.5F) / scale;
    case IRP_MAP_CROP:
        return out > 1 ? axis->start * (in - 1) + o * (axis->end - axis->start) * (in - 1) / (out - 1)
                       : (axis->start + axis->end) * (in - 1) / 2;
    case IRP_MAP_HALF_PIXEL_1024: {
        float stride = coarse_stride(axis->input, axis->output);
        return (o * stride + floorf(stride / 2) - 512) / 1024;
    }
    case IRP_MAP_ALIGN_CORNERS_1024:
        return out > 1 ? o * coarse_stride(axis->input - 1, axis->output - 1) / 1024 : 0;
    case IRP_MAP_ASYMMETRIC_1024: return o * coarse_stride(axis->input, axis->output) / 1024;
    default: return (o + 0.5F) / scale - 0.5F; /* IRP_MAP_HALF_PIXEL */
    }
}

/* Only a region of interest can put a source far from the input, or make it NaN. */
static bool is_cropped_out(const irp_call *call, const irp_resize_axis *axis, float source) {
    return irp_int(call, IRP_RESIZE_COORDINATES) == IRP_MAP_CROP &&
           !(source >= 0 && source <= (float)(axis->input - 1));
}

static int64_t clamp(const irp_resize_axis *axis, int64_t index) {
    if (index < 0) return 0;
    return index < axis->input ? index : axis->input - 1;
}

static int64_t nearest(const irp_call *call, const irp_resize_axis *axis, double source) {
    const double tie = 1e-6; /* a half that rounding has moved is still a half */
    switch (irp_int(call, IRP_RESIZE_NEAREST_MODE)) {
    case IRP_NEAREST_HALF_DOWN: return (int64_t)ceil(source - 0.5 - tie);
    case IRP_NEAREST_HALF_UP: return (int64_t)floor(source + 0.5 + tie);
    case IRP_NEAREST_FLOOR: return (int64_t)floor(source);
    case IRP_NEAREST_CEIL: return (int64_t)ceil(source);
    default: return (int64_t)(axis->scale < 1 ? ceil(source) : floor(source)); /* IRP_NEAREST_BY_SCALE */
    }
}

static double weight_at(const irp_call *call, double distance) {
    double d = fabs(distance), a = irp_float(call, IRP_RESIZE_CUBIC_COEFF_A);
    if (irp_int(call, IRP_RESIZE_MODE) == IRP_SAMPLE_LINEAR) return d < 1 ? 1 - d : 0;
    if (d <= 1) return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d < 2 ? a * (((d - 5) * d + 8) * d - 4) : 0;
}

/* One axis of a tensor that is seen as [outer, axis, inner]. */
typedef struct {
    const irp_call *call;
    const irp_resize_axis *axis;
    int64_t inner;
    double squeeze; /* of distances, which widens the filter */
    int64_t radius; /* no element further from the source has weight */
} pass;

/* Fills the `inner` cells at `to`, from the [axis, inner] cells at `from`. */
static void sample(const pass *p, const irp_cell *from, float source, irp_cell *to) {
    if (irp_int(p->call, IRP_RESIZE_MODE) == IRP_SAMPLE_NEAREST) {
        irp_copy_cells(to, from + clamp(p->axis, nearest(p->call, p->axis, source)) * p->inner, p->inner);
        return;
    }
    int64_t below = (int64_t)floorf(source);
    double total = 0;
    for (int64_t i = below - p->radius + 1; i <= below + p->radius; i++) {
        double weight = weight_at(p->call, ((double)i - source) * p->squeeze);
        int64_t at = clamp(p->axis, i);
        if (weight == 0 || (at != i && irp_int(p->call, IRP_RESIZE_EXCLUDE_OUTSIDE))) continue;
        total += weight;
        for (int64_t j = 0; j < p->inner; j++) to[j].real += weight * from[at * p->inner + j].real;
    }
    for (int64_t j = 0; j < p->inner; j++) to[j].real /= total;
}

/* Replaces *cells, and their shape, with their resampling along axis `index`. */
static irp_status resample(irp_step *step, const irp_resize_axis *axis, int index, irp_type *shape,
                           irp_cell **cells) {
    const irp_call *call = step->call;
    pass p = {call, axis, irp_extent(shape, index + 1, shape->rank), 1};
    if (irp_int(call, IRP_RESIZE_ANTIALIAS) && axis->scale < 1) p.squeeze = axis->scale;
    p.radius = (int64_t)ceil((irp_int(call, IRP_RESIZE_MODE) == IRP_SAMPLE_CUBIC ? 2 : 1) / p.squeeze);
    int64_t lines = irp_extent(shape, 0, index) * axis->output;
    irp_cell *to = NULL;
    IRP_TRY(irp_charge(step, (uint64_t)(lines * p.inner), 2 * (uint64_t)p.radius));
    IRP_TRY(irp_scratch(step, (uint64_t)lines, (uint64_t)p.inner, &to));
    for (int64_t i = 0; i < lines; i++) {
        float source = source_of(call, axis, i % axis->output);
        if (!is_cropped_out(call, axis, source))
            sample(&p, *cells + i / axis->output * axis->input * p.inner, source, to + i * p.inner);
    }
    shape->dim[index] = axis->output;
    *cells = to;
    return IRP_OK;
}

static bool is_unchanged(const irp_resize_axis *axis) {
    return axis->input == axis->output && axis->scale == 1 && axis->start == 0 && axis->end == 1;
}

static void extrapolate(irp_step *step, const irp_resize_axis *axis, int index) {
    irp_value *y = step->out[0];
    irp_cell fill = {0};
    if (y->type.element != IRP_STRING)
        fill = irp_cell_from_real(y->type.element, irp_float(step->call, IRP_RESIZE_EXTRAPOLATION_VALUE));
    int64_t inner = irp_extent(&y->type, index + 1, y->type.rank);
    for (int64_t i = 0; i < y->count; i++)
        if (is_cropped_out(step->call, axis, source_of(step->call, axis, i / inner % axis->output)))
            y->cell[i] = fill;
}

static irp_status run_resize(irp_step *step) {
    irp_value *x = step->in[IRP_RESIZE_X], *y = step->out[0];
    irp_resize_axis axes[IRP_MAX_RANK];
    int rank = 0;
    IRP_TRY(irp_resolve_resize(step->call, axes, &rank));
    irp_type shape = x->type;
    irp_cell *cells = x->cell;
    bool as_reals = !irp_is_real(x) && irp_int(step->call, IRP_RESIZE_MODE) != IRP_SAMPLE_NEAREST;
    if (as_reals) {
        IRP_TRY(irp_scratch(step, (uint64_t)x->count, 1, &cells));
        for (int64_t i = 0; i < x->count; i++) cells[i].real = irp_cell_to_real(shape.element, x->cell[i]);
    }
    /* Axes that shrink go first, so that nothing on the way is larger than both the input and the result. */
    for (int growing = 0; growing <= 1; growing++)
        for (int i = 0; i < rank; i++)
            if (!is_unchanged(&axes[i]) && (axes[i].output > axes[i].input) == growing)
                IRP_TRY(resample(step, &axes[i], i, &shape, &cells));
    double (*whole)(double) = irp_int(step->call, IRP_RESIZE_ANTIALIAS) ? round : irp_truncate_sum;
    for (int64_t i = 0; i < y->count; i++)
        y->cell[i] = as_reals ? irp_cell_from_real(shape.element, whole(cells[i].real)) : cells[i];
    for (int i = 0; irp_int(step->call, IRP_RESIZE_COORDINATES) == IRP_MAP_CROP && i < rank; i++)
        if (!is_unchanged(&axes[i])) extrapolate(step, &axes[i], i);
    return IRP_OK;
}

const irp_kernel irp_resize_kernels[] = {{IRP_OP_RESIZE, run_resize}, {0}};
