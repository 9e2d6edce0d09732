/* Kernels that interpolate an image at any places: GridSample and DeformConv; and AffineGrid, which makes
 * such places. A plane is one channel of one image. */
#include <math.h>

#include "executor/machine.h"
#include "validator/ops/vision/vision.h"

enum { MOST_TAPS = 4, OUTSIDE = -1 };
static const int taps_of_mode[] = {
    [IRP_GRID_LINEAR] = 2, [IRP_GRID_NEAREST] = 1, [IRP_GRID_CUBIC] = MOST_TAPS};

typedef struct {
    int64_t index;
    double weight;
} tap;

/* The elements of a plane that make up the value at one place. They serve every channel. */
typedef struct {
    const irp_type *image;
    int64_t mode, padding;
    bool align_corners;
    tap *taps;
    int64_t count, most;
} sampler;

static irp_status make_room(irp_step *step, sampler *s) {
    s->most = 1;
    for (int axis = 2; axis < s->image->rank; axis++) s->most *= taps_of_mode[s->mode];
    return IRP_BORROW(step->machine, (uint64_t)s->most, &s->taps);
}

/* The element that stands in for `index`, on an axis that has `size`. */
static int64_t pad(const sampler *s, int64_t index, int64_t size) {
    if (index >= 0 && index < size) return index;
    if (s->padding == IRP_GRID_ZEROS) return OUTSIDE;
    if (s->padding == IRP_GRID_BORDER || size == 1) return index < 0 ? 0 : size - 1;
    int64_t period = s->align_corners ? 2 * (size - 1) : 2 * size, place = (index % period + period) % period;
    if (place < size) return place;
    return s->align_corners ? period - place : period - 1 - place;
}

static double weigh(int64_t mode, double distance) {
    const double a = -0.75;
    if (mode != IRP_GRID_CUBIC) return 1 - distance;
    if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return a * (((distance - 5) * distance + 8) * distance - 4);
}

/* Returns how many taps lie inside. A NaN is at element 0, with weights of NaN. */
static int find_axis_taps(const sampler *s, double position, int64_t size, tap found[MOST_TAPS]) {
    position = irp_clamp(s->mode == IRP_GRID_NEAREST ? nearbyint(position) : position, -0x1p51, 0x1p51);
    int64_t first = isnan(position) ? 0 : (int64_t)floor(position) - (s->mode == IRP_GRID_CUBIC ? 1 : 0);
    int count = 0;
    for (int64_t i = first; i < first + taps_of_mode[s->mode]; i++) {
        int64_t index = pad(s, i, size);
        if (index != OUTSIDE) found[count++] = (tap){index, weigh(s->mode, fabs(position - (double)i))};
    }
    return count;
}

/* `position` has one for each spatial axis, in elements. */
static void aim(sampler *s, const double *position) {
    s->taps[0] = (tap){.weight = 1};
    s->count = 1;
    for (int axis = 2; axis < s->image->rank; axis++) {
        tap along[MOST_TAPS];
        int64_t size = s->image->dim[axis], each = find_axis_taps(s, position[axis - 2], size, along);
        s->count *= each;
        for (int64_t i = s->count;
             i-- > 0;) { /* downwards, so that no tap is overwritten before it is read */
            tap outer = s->taps[i / each], inner = along[i % each];
            s->taps[i] = (tap){outer.index * size + inner.index, outer.weight * inner.weight};
        }
    }
}

static double sample(const sampler *s, const irp_value *x, int64_t plane) {
    int64_t start = plane * irp_extent(s->image, 2, s->image->rank);
    double sum = 0;
    for (int64_t i = 0; i < s->count; i++)
        sum += s->taps[i].weight * irp_real_at(x, start + s->taps[i].index);
    return sum;
}

/* From [-1, 1] to elements. Unless the grid is f64, each step rounds to f32, so that a place halfway between
 * two elements falls as it does in runtimes. */
static double denormalize(const irp_value *grid, int64_t at, int64_t size, bool align_corners) {
    unsigned precision = grid->type.element == IRP_F64 ? IRP_F64 : IRP_F32;
    irp_cell position = irp_narrow(precision, (irp_cell){.real = grid->cell[at].real + 1});
    position.real *= (double)(align_corners ? size - 1 : size);
    position = irp_narrow(precision, position);
    if (!align_corners) position.real -= 1;
    return irp_narrow(precision, position).real / 2;
}

static irp_status run_grid_sample(irp_step *step) {
    const irp_value *x = step->in[0], *grid = step->in[1];
    irp_value *y = step->out[0];
    sampler s = {&x->type, irp_int(step->call, IRP_GRID_MODE), irp_int(step->call, IRP_GRID_PADDING),
                 irp_int(step->call, IRP_GRID_ALIGN_CORNERS)};
    IRP_TRY(make_room(step, &s));
    IRP_TRY(irp_charge(step, (uint64_t)y->count, (uint64_t)s.most));
    int spatial = x->type.rank - 2;
    int64_t channels = y->type.dim[1], points = irp_extent(&y->type, 2, y->type.rank);
    for (int64_t point = 0; point < y->count / channels; point++) {
        double position[IRP_MAX_RANK] = {0};
        for (int axis = 0; axis < spatial; axis++) /* the grid lists the last axis first */
            position[axis] =
                denormalize(grid, (point + 1) * spatial - 1 - axis, x->type.dim[axis + 2], s.align_corners);
        aim(&s, position);
        for (int64_t c = 0; c < channels; c++) {
            int64_t plane = point / points * channels + c;
            double sum = sample(&s, x, plane);
            y->cell[plane * points + point % points] =
                irp_cell_from_real(y->type.element, irp_is_real(y) ? sum : irp_truncate_sum(sum));
        }
    }
    return IRP_OK;
}

static double normalize(int64_t index, int64_t size, bool align_corners) {
    if (align_corners && size == 1) return 1;
    return align_corners ? 2 * (double)index / (double)(size - 1) - 1
                         : (2 * (double)index + 1) / (double)size - 1;
}

static irp_status run_affine_grid(irp_step *step) {
    irp_value *y = step->out[0];
    int spatial = y->type.rank - 2;
    bool align_corners = irp_int(step->call, IRP_GRID_ALIGN_CORNERS);
    for (int64_t i = 0; i < y->count; i++) {
        int64_t at[IRP_MAX_RANK];
        irp_coordinates(&y->type, i, at);
        const irp_cell *row = step->in[0]->cell + (at[0] * spatial + at[spatial + 1]) * (spatial + 1);
        y->cell[i].real = row[spatial].real;
        for (int k = 0; k < spatial; k++)
            y->cell[i].real +=
                row[k].real * normalize(at[spatial - k], y->type.dim[spatial - k], align_corners);
    }
    return IRP_OK;
}

typedef struct {
    const irp_step *step;
    sampler s;
    irp_window axis[IRP_MAX_RANK];
    int spatial;
    int64_t taps, positions;
    irp_cell *patch; /* [channels, taps]: what the filters meet at one position */
} deformation;

/* `moved` counts taps over the images and their offset groups. */
static void aim_deformed(deformation *d, int64_t moved, int64_t position) {
    const irp_cell *offsets =
        d->step->in[IRP_DEFORM_OFFSET]->cell + moved * d->spatial * d->positions + position;
    double place[IRP_MAX_RANK] = {0};
    int64_t t = moved % d->taps;
    for (int i = d->spatial - 1; i >= 0; i--) {
        const irp_window *w = &d->axis[i];
        int64_t at = position % w->output * w->stride + t % w->kernel * w->dilation - w->before;
        place[i] = (double)at + offsets[i * d->positions].real;
        position /= w->output;
        t /= w->kernel;
    }
    aim(&d->s, place);
}

static void fill_patch(deformation *d, int64_t image, int64_t position) {
    const irp_value *x = d->step->in[IRP_DEFORM_X], *mask = d->step->in[IRP_DEFORM_MASK];
    int64_t groups = irp_int(d->step->call, IRP_DEFORM_OFFSET_GROUP), channels = x->type.dim[1];
    for (int64_t i = 0; i < groups * d->taps; i++) {
        int64_t moved = image * groups * d->taps + i, first = i / d->taps * (channels / groups);
        double factor = mask ? mask->cell[moved * d->positions + position].real : 1;
        aim_deformed(d, moved, position);
        for (int64_t c = first; c < first + channels / groups; c++)
            d->patch[c * d->taps + i % d->taps].real = factor * sample(&d->s, x, image * channels + c);
    }
}

static void apply_filters(const deformation *d, int64_t image, int64_t position) {
    const irp_value *w = d->step->in[IRP_DEFORM_W];
    int64_t filters = w->type.dim[0], each_group = filters / irp_conv_groups(d->step->call),
            row = w->count / filters;
    for (int64_t m = 0; m < filters; m++) {
        const irp_cell *weights = w->cell + m * row, *patch = d->patch + m / each_group * row;
        double sum = 0;
        for (int64_t i = 0; i < row; i++) sum += weights[i].real * patch[i].real;
        d->step->out[0]->cell[(image * filters + m) * d->positions + position].real += sum;
    }
}

static irp_status run_deform_conv(irp_step *step) {
    const irp_value *x = step->in[IRP_DEFORM_X], *w = step->in[IRP_DEFORM_W], *bias = step->in[IRP_DEFORM_B];
    irp_value *y = step->out[0];
    deformation d = {step,
                     {&x->type, IRP_GRID_LINEAR, IRP_GRID_ZEROS},
                     .spatial = x->type.rank - 2,
                     .taps = irp_extent(&w->type, 2, w->type.rank),
                     .positions = irp_extent(&y->type, 2, y->type.rank)};
    for (int64_t i = 0; bias && i < y->count; i++) y->cell[i] = bias->cell[i / d.positions % y->type.dim[1]];
    if (w->count == 0) return IRP_OK;
    for (int i = 0; i < d.spatial; i++) {
        d.axis[i] = (irp_window){.input = x->type.dim[i + 2], .kernel = w->type.dim[i + 2]};
        IRP_TRY(irp_resolve_window(step->call, i, d.spatial, false, &d.axis[i]));
    }
    int64_t places = y->count / y->type.dim[1];
    IRP_TRY(make_room(step, &d.s));
    IRP_TRY(irp_scratch(step, (uint64_t)x->type.dim[1], (uint64_t)d.taps, &d.patch));
    IRP_TRY(irp_charge(step, (uint64_t)places, (uint64_t)w->count));
    for (int64_t i = 0; i < places; i++) {
        IRP_TRY(irp_charge(step, (uint64_t)(x->type.dim[1] * d.taps), (uint64_t)d.s.most));
        fill_patch(&d, i / d.positions, i % d.positions);
        apply_filters(&d, i / d.positions, i % d.positions);
    }
    return IRP_OK;
}

const irp_kernel irp_sampling_kernels[] = {{IRP_OP_GRID_SAMPLE, run_grid_sample},
                                           {IRP_OP_AFFINE_GRID, run_affine_grid},
                                           {IRP_OP_DEFORM_CONV, run_deform_conv},
                                           {0}};
