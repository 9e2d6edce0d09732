/* Resize. Which elements each position samples, and with what weights, is worked out here into tables. */
#include "validator/ops/resize.h"

#include <math.h>

#include "executor/codegen/generator.h"

enum { MAX_TAPS = 1 << 24 /* of one axis */ };

static int64_t choice(const irp_generator *g, unsigned attribute) {
    return irp_int(&g->call, attribute);
}

static float fixed_point_stride(float from, float to) {
    return (float)floor(1024.0 * from / to + 0.5);
}

static float coordinate(const irp_generator *g, const irp_resize_axis *axis, int64_t position) {
    float o = (float)position, d = (float)axis->input, p = (float)axis->output, s = axis->scale;
    float t = fixed_point_stride(d, p);
    bool single = axis->output == 1;
    switch (choice(g, IRP_RESIZE_COORDINATES)) {
    case IRP_MAP_HALF_PIXEL: return (o + 0.5F) / s - 0.5F;
    case IRP_MAP_HALF_PIXEL_SYMMETRIC: /* the last terms are in double precision, as in the interpreter */
        return (float)(d / 2 * (1 - p / (s * d)) + (o + 0.5) / s - 0.5);
    case IRP_MAP_PYTORCH_HALF_PIXEL: return single ? 0 : (o + 0.5F) / s - 0.5F;
    case IRP_MAP_ALIGN_CORNERS: return single ? 0 : o * (d - 1) / (p - 1);
    case IRP_MAP_ASYMMETRIC: return o / s;
    case IRP_MAP_TF_HALF_PIXEL: return (o + 0.5F) / s;
    case IRP_MAP_HALF_PIXEL_1024: return (o * t + floorf(t / 2) - 512) / 1024;
    case IRP_MAP_ALIGN_CORNERS_1024: return single ? 0 : o * fixed_point_stride(d - 1, p - 1) / 1024;
    case IRP_MAP_ASYMMETRIC_1024: return o * t / 1024;
    default: /* IRP_MAP_CROP */
        return single ? (axis->start + axis->end) * (d - 1) / 2
                      : axis->start * (d - 1) + o * (axis->end - axis->start) * (d - 1) / (p - 1);
    }
}

static double nearest(const irp_generator *g, const irp_resize_axis *axis, double x) {
    bool is_half = fabs(x - floor(x) - 0.5) < 1e-6;
    switch (choice(g, IRP_RESIZE_NEAREST_MODE)) {
    case IRP_NEAREST_HALF_DOWN: return is_half ? floor(x) : round(x);
    case IRP_NEAREST_HALF_UP: return is_half ? ceil(x) : round(x);
    case IRP_NEAREST_FLOOR: return floor(x);
    case IRP_NEAREST_CEIL: return ceil(x);
    default: return axis->scale < 1 ? ceil(x) : floor(x);
    }
}

static double squeeze(const irp_generator *g, const irp_resize_axis *axis) {
    return choice(g, IRP_RESIZE_ANTIALIAS) && axis->scale < 1 ? axis->scale : 1;
}

static double weight(const irp_generator *g, const irp_resize_axis *axis, double index, double x) {
    double t = fabs(index - x) * squeeze(g, axis), a = irp_float(&g->call, IRP_RESIZE_CUBIC_COEFF_A);
    if (choice(g, IRP_RESIZE_EXCLUDE_OUTSIDE) && (index < 0 || index >= (double)axis->input)) return 0;
    if (choice(g, IRP_RESIZE_MODE) == IRP_SAMPLE_LINEAR) return t < 1 ? 1 - t : 0;
    if (t <= 1) return ((a + 2) * t - (a + 3)) * t * t + 1;
    return t < 2 ? a * (((t - 5) * t + 8) * t - 4) : 0;
}

/* The taps on each side of a coordinate; 0 for `nearest`. */
static double reach(const irp_generator *g, const irp_resize_axis *axis) {
    int64_t mode = choice(g, IRP_RESIZE_MODE);
    return mode == IRP_SAMPLE_NEAREST ? 0 : ceil((mode == IRP_SAMPLE_CUBIC ? 2 : 1) / squeeze(g, axis));
}

static int64_t clamped(const irp_resize_axis *axis, double index) {
    if (index >= (double)(axis->input - 1)) return axis->input - 1;
    return index > 0 ? (int64_t)index : 0;
}

/* A row for each position. An index of -1 lies outside the region of interest. */
static void write_table(irp_generator *g, int a, const irp_resize_axis *axis, int64_t taps) {
    double side = reach(g, axis);
    irp_c_line(g, "static const struct { int64_t index;%s } taps%d[][" NUM "] =",
               side > 0 ? " double weight;" : "", a, taps);
    irp_c_line(g, "    {%s", "");
    for (int64_t o = 0; o < axis->output && !irp_c_has_failed(g); o++) {
        double x = coordinate(g, axis, o), first = side > 0 ? floor(x) - side + 1 : nearest(g, axis, x);
        bool outside =
            choice(g, IRP_RESIZE_COORDINATES) == IRP_MAP_CROP && !(x >= 0 && x <= (double)(axis->input - 1));
        irp_c_print(g, &g->body, "         {");
        for (int64_t k = 0; k < taps && !irp_c_has_failed(g); k++) {
            double index = first + (double)k;
            irp_c_print(g, &g->body, "%s{" NUM "%s%s}", k ? ", " : "", outside ? -1 : clamped(axis, index),
                        side > 0 ? ", " : "", side > 0 ? irp_c_real(weight(g, axis, index, x)).text : "");
        }
        irp_c_print(g, &g->body, "},\n");
    }
    irp_c_line(g, "    };");
}

static void store_real(irp_generator *g, const irp_c_view *y, const irp_c_place *place) {
    irp_c_store(g, y, place, y->element == IRP_BOOL ? "r != 0" : irp_c_from_real(y->element).text);
}

static void extrapolate(irp_generator *g, const irp_c_view *y, const irp_c_place *place, uint32_t axes) {
    int depth = g->depth;
    for (int a = 0; a < y->rank; a++) {
        if (!(axes >> a & 1)) continue;
        irp_c_line(g, "if (taps%d[i%d][0].index < 0) {", a, a);
        irp_c_line(g, "double r = %s;", irp_c_real(irp_float(&g->call, IRP_RESIZE_EXTRAPOLATION_VALUE)).text);
        store_real(g, y, place);
        irp_c_line(g, "continue;");
        irp_c_close(g, depth);
    }
}

/* Sets `r`. The first axis is the innermost, since it is resampled first. */
static void interpolate(irp_generator *g, const irp_c_view *x, irp_c_place place, const int64_t *taps) {
    for (int a = x->rank; a-- > 0;) {
        if (!taps[a]) continue;
        irp_c_line(g, "double sum%d = 0, total%d = 0;", a, a);
        irp_c_loops(g, 'k', taps, 1U << a, &place);
        irp_c_line(g, "const double w%d = taps%d[i%d][k%d].weight;", a, a, a, a);
        irp_c_line(g, "if (w%d == 0) continue;", a);
        place.axis[a] = irp_c_format("taps%d[i%d][k%d].index", a, a, a);
    }
    irp_c_word value = irp_c_format("v");
    irp_c_line(g, "const double v = (double)%s;", IRP_C_READ(g, x, &place));
    for (int a = 0; a < x->rank; a++) {
        if (!taps[a]) continue;
        irp_c_line(g, "sum%d += w%d * (%s);", a, a, value.text);
        irp_c_line(g, "total%d += w%d;", a, a);
        irp_c_close(g, g->depth - 1);
        value = irp_c_format("sum%d / total%d", a, a);
    }
    if (irp_c_is_real(x->element) || choice(g, IRP_RESIZE_ANTIALIAS))
        irp_c_line(g, "const double r = %s(%s);", irp_c_is_real(x->element) ? "" : "round", value.text);
    else /* as irp_truncate_sum */
        irp_c_line(g, "const double r = %s + copysign(1e-6, %s);", value.text, value.text);
}

static irp_status resize(irp_generator *g) {
    irp_c_view x = irp_c_spatial(g, irp_c_in(g, 0)), y = irp_c_spatial(g, irp_c_out(g, 0));
    irp_resize_axis axes[IRP_MAX_RANK];
    int64_t taps[IRP_MAX_RANK] = {0};
    uint32_t changed = 0;
    int rank;
    IRP_TRY(irp_resolve_resize(&g->call, axes, &rank));
    for (int a = 0; a < rank; a++) {
        const irp_resize_axis *axis = &axes[a];
        if (axis->input == axis->output && axis->scale == 1 && axis->start == 0 && axis->end == 1) continue;
        double count = fmax(1, 2 * reach(g, axis));
        IRP_REQUIRE(&g->ck, count * (double)axis->output <= (double)MAX_TAPS, LIMIT,
                    "axis %d would need a table of more than %d samples", a, MAX_TAPS);
        write_table(g, a, axis, taps[a] = (int64_t)count);
        changed |= 1U << a;
    }
    irp_c_place in_y = {0};
    irp_c_loops(g, 'i', y.dim, IRP_C_AXES(0, y.rank), &in_y);
    if (choice(g, IRP_RESIZE_COORDINATES) == IRP_MAP_CROP) extrapolate(g, &y, &in_y, changed);
    irp_c_place in_x = in_y;
    if (changed && choice(g, IRP_RESIZE_MODE) != IRP_SAMPLE_NEAREST) {
        interpolate(g, &x, in_x, taps);
        store_real(g, &y, &in_y);
        return IRP_OK;
    }
    for (int a = 0; a < rank; a++)
        if (taps[a]) in_x.axis[a] = irp_c_format("taps%d[i%d][0].index", a, a);
    irp_c_store(g, &y, &in_y, IRP_C_READ(g, &x, &in_x));
    return IRP_OK;
}

const irp_c_lowering irp_c_resizes[] = {{IRP_OP_RESIZE, resize}, {0}};
