/* Matching bindings with a model's inputs, and carrying over what is not a graph. */
#include "validator/infer/bind.h"

#include <stdio.h>

#include "validator/infer/promote.h"

static irp_status bind_symbol(irp_binder *binder, int64_t *sizes, uint32_t symbol, int64_t size) {
    IRP_REQUIRE(binder->ck, sizes[symbol] < 0 || sizes[symbol] == size, BINDING,
                "dimension '%s' is bound to both %" PRId64 " and %" PRId64,
                IRP_NAME(irp_symbol_name(binder->model, symbol)), sizes[symbol], size);
    sizes[symbol] = size;
    return IRP_OK;
}

static irp_type shape_of(const irp_binding *binding) {
    irp_type type = irp_open_type(IRP_UNTYPED, binding->rank);
    memcpy(type.dim, binding->dim, (size_t)binding->rank * sizeof *type.dim);
    return type;
}

/* A shape also binds the names of the dimensions that it covers. */
static irp_status bind_shape(irp_binder *binder, int64_t *sizes, const irp_binding *binding,
                             const irp_type *declared) {
    irp_type shape = shape_of(binding);
    shape.element = declared->element;
    IRP_REQUIRE(binder->ck, !declared->containers && irp_shapes_agree(declared, &shape), BINDING,
                "input '%s' is %s, so it cannot be %s", IRP_NAME(binding->name),
                IRP_TYPE(binder->ck, declared), IRP_TYPE(binder->ck, &shape));
    for (int i = 0; i < declared->rank; i++)
        if (declared->dim[i] < IRP_UNKNOWN)
            IRP_TRY(bind_symbol(binder, sizes, (uint32_t)IRP_SYMBOL_DIM(declared->dim[i]), shape.dim[i]));
    return IRP_OK;
}

/* An input of an entry. */
typedef struct {
    uint32_t graph, tensor;
    uint32_t same_name;         /* an earlier entry's input of the same name, or IRP_NONE */
    const irp_binding *binding; /* of its shape, or NULL */
} bindable_input;

/* The model's names, so that a binding finds its own without reading them all. */
typedef struct {
    irp_name_map symbols, last_inputs;
    irp_name_map ranges; /* the first binding that gives each dimension a range */
    irp_vector inputs;   /* bindable_input, entry by entry */
} name_index;

static bool index_inputs(const irp_allocator *allocator, const irp_model *model, name_index *index) {
    irp_entry entry;
    irp_graph graph;
    for (uint32_t e = 0; irp_get_entry(model, e, &entry) && irp_get_graph(model, entry.graph, &graph); e++) {
        for (uint32_t i = 0; i < irp_index_count(graph.inputs); i++) {
            uint32_t *last = irp_name_map_slot(allocator, &index->last_inputs, irp_input_name(model, e, i));
            bindable_input *input = last ? IRP_PUSH(allocator, &index->inputs, bindable_input) : NULL;
            if (!input) return false;
            *input = (bindable_input){entry.graph, irp_index_at(graph.inputs, i), *last};
            *last = (uint32_t)IRP_ITEM_COUNT(index->inputs, bindable_input) - 1;
        }
    }
    return true;
}

static bool index_names(const irp_allocator *allocator, const irp_model *model, name_index *index) {
    for (uint32_t s = 0; s < model->symbol_count; s++) {
        uint32_t *symbol = irp_name_map_slot(allocator, &index->symbols, irp_symbol_name(model, s));
        if (!symbol) return false;
        *symbol = s;
    }
    return index_inputs(allocator, model, index);
}

static irp_status bind_input(irp_binder *binder, int64_t *sizes, const irp_binding *binding,
                             bindable_input *input) {
    irp_graph graph;
    irp_type declared;
    if (!irp_get_graph(binder->model, input->graph, &graph)) return IRP_OK;
    irp_tensor_type(&graph, input->tensor, &declared);
    IRP_TRY(bind_shape(binder, sizes, binding, &declared));
    irp_type shape = shape_of(binding), earlier = shape_of(input->binding ? input->binding : binding);
    IRP_REQUIRE(binder->ck, irp_shapes_agree(&earlier, &shape), BINDING, "input '%s' is bound to two shapes",
                IRP_NAME(binding->name));
    input->binding = binding;
    return IRP_OK;
}

static irp_status check_binding(irp_checker *ck, const irp_binding *binding) {
    IRP_REQUIRE(ck, binding->rank >= IRP_BIND_RANGE && binding->rank <= IRP_MAX_RANK, BINDING,
                "'%s' is bound to rank %d", IRP_NAME(binding->name), binding->rank);
    for (int i = 0; i < (binding->rank >= 0 ? binding->rank : 1); i++)
        IRP_REQUIRE(ck, binding->dim[i] >= 0, BINDING, "'%s' is bound to a size of %" PRId64,
                    IRP_NAME(binding->name), binding->dim[i]);
    IRP_REQUIRE(ck, binding->rank != IRP_BIND_RANGE || binding->dim[0] <= binding->dim[1], BINDING,
                "'%s' is bound to the range %" PRId64 "..%" PRId64 ", which has no size",
                IRP_NAME(binding->name), binding->dim[0], binding->dim[1]);
    return IRP_OK;
}

static irp_status refuse_dimension(irp_checker *ck, const irp_model *model, irp_span name) {
    enum { MOST_SHOWN = 4 };
    char names[256] = "";
    for (uint32_t i = 0; i < model->symbol_count && i < MOST_SHOWN; i++) {
        size_t length = strlen(names);
        (void)snprintf(names + length, sizeof names - length, "%s'%s'", i ? ", " : "; it has ",
                       IRP_NAME(irp_symbol_name(model, i)));
    }
    return IRP_FAIL(ck, BINDING, "the model has no dimension named '%s'%s%s", IRP_NAME(name), names,
                    model->symbol_count > MOST_SHOWN ? " and more" : "");
}

static irp_status apply_binding(irp_binder *binder, int64_t *sizes, const name_index *index,
                                const irp_binding *binding) {
    irp_checker *ck = binder->ck;
    bool is_shape = binding->rank >= 0;
    IRP_TRY(check_binding(ck, binding));
    uint32_t found = irp_name_map_get(is_shape ? &index->last_inputs : &index->symbols, binding->name);
    if (found == IRP_NONE && !(ck->options.flags & IRP_SPARE_BINDINGS))
        return is_shape ? IRP_FAIL(ck, BINDING, "the model has no input named '%s'", IRP_NAME(binding->name))
                        : refuse_dimension(ck, binder->model, binding->name);
    if (found == IRP_NONE || binding->rank == IRP_BIND_RANGE) return IRP_OK;
    if (!is_shape) return bind_symbol(binder, sizes, found, binding->dim[0]);
    bindable_input *inputs = IRP_ITEMS(index->inputs, bindable_input);
    for (; found != IRP_NONE; found = inputs[found].same_name)
        IRP_TRY(bind_input(binder, sizes, binding, &inputs[found]));
    return IRP_OK;
}

/* A dimension with a range stays open, so it may have neither a size nor another range. */
static irp_status apply_range(const irp_binder *binder, name_index *index, uint32_t number) {
    irp_checker *ck = binder->ck;
    const irp_binding *range = &ck->options.bindings[number];
    uint32_t symbol = irp_name_map_get(&index->symbols, range->name);
    if (symbol == IRP_NONE) return IRP_OK;
    IRP_REQUIRE(ck, binder->sizes[symbol] < 0, BINDING,
                "dimension '%s' is bound to both %" PRId64 " and the range %" PRId64 "..%" PRId64,
                IRP_NAME(range->name), binder->sizes[symbol], range->dim[0], range->dim[1]);
    uint32_t *first = irp_name_map_slot(&binder->builder->allocator, &index->ranges, range->name);
    if (!first) return IRP_OUT_OF_MEMORY(ck);
    if (*first == IRP_NONE) *first = number;
    const irp_binding *earlier = &ck->options.bindings[*first];
    IRP_REQUIRE(ck, earlier->dim[0] == range->dim[0] && earlier->dim[1] == range->dim[1], BINDING,
                "dimension '%s' is bound to two ranges", IRP_NAME(range->name));
    return IRP_OK;
}

static irp_status apply_bindings(irp_binder *binder, int64_t *sizes, name_index *index) {
    const irp_options *options = &binder->ck->options;
    for (size_t b = 0; b < options->binding_count; b++)
        IRP_TRY(apply_binding(binder, sizes, index, &options->bindings[b]));
    for (size_t b = 0; b < options->binding_count; b++)
        if (options->bindings[b].rank == IRP_BIND_RANGE) IRP_TRY(apply_range(binder, index, (uint32_t)b));
    return IRP_OK;
}

static void list_dimensions(const irp_binder *binder, const name_index *index, irp_vector *dimensions) {
    for (uint32_t s = 0; s < binder->model->symbol_count; s++) {
        irp_binding binding = {irp_symbol_name(binder->model, s), IRP_BIND_DIMENSION, {binder->sizes[s]}};
        uint32_t range = irp_name_map_get(&index->ranges, binding.name);
        if (range != IRP_NONE) {
            const int64_t *ends = binder->ck->options.bindings[range].dim;
            binding = (irp_binding){binding.name, IRP_BIND_RANGE, {ends[0], ends[1]}};
        }
        if (binding.dim[0] >= 0) irp_builder_append(binder->builder, dimensions, IRP_BYTES_OF(binding));
    }
}

static irp_status input_type(const irp_binder *binder, const irp_graph *graph, const bindable_input *input,
                             irp_type *type) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the list of inputs is NULL only if it is empty. */
    irp_tensor_type(graph, input->tensor, type);
    if (input->binding) {
        irp_type shape = shape_of(input->binding);
        irp_merge_types(type, &shape);
    }
    return irp_substitute(binder, type);
}

/* The entry's inputs are those of `all` from `first` on. */
static irp_status bind_entry(const irp_binder *binder, uint32_t index, const irp_entry *entry,
                             const irp_graph *graph, const bindable_input *all, size_t first) {
    uint32_t inputs = irp_index_count(graph->inputs), outputs = irp_index_count(graph->outputs);
    irp_span *names = irp_builder_alloc(binder->builder, ((uint64_t)inputs + outputs) * sizeof *names);
    irp_type *types = irp_builder_alloc(binder->builder, (uint64_t)inputs * sizeof *types);
    if (!names || !types) return IRP_OK; /* the builder has failed */
    for (uint32_t i = 0; i < outputs; i++) names[inputs + i] = irp_output_name(binder->model, index, i);
    for (uint32_t i = 0; i < inputs; i++) {
        names[i] = irp_input_name(binder->model, index, i);
        IRP_TRY(input_type(binder, graph, &all[first + i], &types[i]));
    }
    irp_add_entry(binder->builder, entry->name, irp_specialize_entry(binder, graph, types), names);
    return IRP_OK;
}

/* Metadata under `own_key` is left to the pass, unless that key is empty. */
static void carry_over(const irp_model *model, irp_checker *ck, irp_builder *builder, const char *pass,
                       irp_span own_key) {
    irp_span key, value;
    for (uint32_t s = 0; s < model->symbol_count; s++) irp_add_symbol(builder, irp_symbol_name(model, s));
    for (uint32_t m = 0; irp_get_metadata(model, m, &key, &value); m++)
        if (own_key.len == 0 || !irp_span_equal(key, own_key)) irp_add_metadata(builder, key, value);
    irp_extra_section extra;
    irp_inherit_losses(builder, model);
    uint32_t plans = irp_plan_section(model).len ? 1 : 0; /* no loss, since it can be made again */
    if (plans) irp_advise(ck, IRP_RULE_PLANNED, "the memory plan is dropped, since %s may outdate it", pass);
    if (model->private_.extra_count > plans)
        irp_note_loss(builder, "an optional section that building the graphs again may outdate", IRP_EMPTY);
    for (uint32_t x = plans; irp_get_extra_section(model, x, &extra); x++)
        irp_advise(ck, IRP_RULE_SECTION_KNOWN,
                   "the optional section of kind %" PRIu32 " is dropped, since %s may outdate it", extra.kind,
                   pass);
}

void irp_carry_over(const irp_model *model, irp_checker *ck, irp_builder *builder, const char *pass) {
    carry_over(model, ck, builder, pass, IRP_EMPTY);
}

static uint64_t work_budget(const irp_model *model) {
    uint64_t bytes = 0;
    for (unsigned t = 0; t < IRP_GRAPH_TABLE_COUNT; t++) bytes += model->private_.table[t].len;
    return bytes * (IRP_MAX_GRAPH_DEPTH + 2) + IRP_MAX_INLINED_BYTES;
}

/* Gives a binder its lists. False if the builder has failed. */
static bool open_binder(irp_binder *binder, int64_t **sizes) {
    const irp_model *model = binder->model;
    irp_builder *builder = binder->builder;
    binder->sizes = *sizes = irp_builder_alloc(builder, (uint64_t)model->symbol_count * sizeof **sizes);
    binder->handles = irp_builder_alloc(builder, (uint64_t)model->buffer_count * sizeof *binder->handles);
    binder->copied_by = irp_builder_alloc(builder, (uint64_t)model->graph_count * sizeof *binder->copied_by);
    if (!*sizes || !binder->handles || !binder->copied_by) return false;
    memset(*sizes, 0xFF, model->symbol_count * sizeof **sizes);
    memset(binder->handles, 0xFF, model->buffer_count * sizeof *binder->handles);
    memset(binder->copied_by, 0xFF, model->graph_count * sizeof *binder->copied_by);
    return true;
}

static irp_status bind_entries(irp_binder *binder, const irp_vector *inputs) {
    const irp_model *model = binder->model;
    irp_entry entry;
    irp_graph graph;
    size_t first_input = 0;
    for (uint32_t e = 0; irp_get_entry(model, e, &entry) && irp_get_graph(model, entry.graph, &graph); e++) {
        irp_checker_clear_place(binder->ck);
        binder->entry = e;
        IRP_TRY(bind_entry(binder, e, &entry, &graph, IRP_ITEMS(*inputs, bindable_input), first_input));
        first_input += irp_index_count(graph.inputs);
    }
    return IRP_OK;
}

static irp_status rebuild(irp_checker *ck, const irp_model *model, irp_builder *builder, name_index *index,
                          irp_vector *dimensions) {
    uint64_t budget = work_budget(model);
    irp_binder binder = {model, builder, ck, .budget = &budget};
    int64_t *sizes;
    irp_model *unbound = irp_builder_alloc(builder, sizeof *unbound); /* the caller's struct may move */
    if (!unbound || !open_binder(&binder, &sizes)) return IRP_OK;     /* the builder has failed */
    if (!index_names(&builder->allocator, model, index)) return IRP_OUT_OF_MEMORY(ck);
    *unbound = *irp_unbound(model);
    builder->unbound = unbound;
    IRP_TRY(apply_bindings(&binder, sizes, index));
    if (dimensions) list_dimensions(&binder, index, dimensions);
    irp_carry_over(model, ck, builder, "binding");
    return bind_entries(&binder, &index->inputs);
}

static void free_names(const irp_allocator *allocator, name_index *index) {
    irp_name_map_free(allocator, &index->symbols);
    irp_name_map_free(allocator, &index->last_inputs);
    irp_name_map_free(allocator, &index->ranges);
    irp_vector_free(allocator, &index->inputs);
}

irp_status irp_copy_promoting(irp_checker *ck, const irp_model *model, irp_builder *builder,
                              irp_promoter *promoter) {
    uint64_t budget =
        work_budget(model) + irp_min_u64(model->data_bytes, UINT32_MAX); /* for attributes' tensors */
    irp_binder binder = {model, builder, ck, .budget = &budget, .promoter = promoter};
    int64_t *sizes;
    if (!open_binder(&binder, &sizes) || !irp_begin_promotion(&binder))
        return IRP_OK; /* the builder has failed */
    name_index index = {0};
    irp_checker_clear_place(ck);
    carry_over(model, ck, builder, "giving nodes their rules", promoter->own_key);
    irp_status status = index_inputs(&builder->allocator, model, &index)
                            ? bind_entries(&binder, &index.inputs)
                            : IRP_OUT_OF_MEMORY(ck);
    irp_end_promotion(&binder);
    free_names(&builder->allocator, &index);
    irp_checker_clear_place(ck);
    return status;
}

irp_status irp_finish_pass(irp_checker *ck, const irp_model *model, irp_builder *builder,
                           irp_model *rebuilt) {
    ck->mute_warnings = true; /* they were given when `model` was opened */
    irp_status status = irp_finish_checked(builder, ck, rebuilt);
    ck->mute_warnings = false;
    rebuilt->weights_verified = status == IRP_OK && model->weights_verified;
    return status;
}

irp_status irp_bind_checked(irp_checker *ck, const irp_model *model, irp_builder *builder, irp_model *bound,
                            irp_vector *dimensions) {
    *bound = (irp_model){0};
    irp_checker_clear_place(ck);
    ck->model = model;
    name_index index = {0};
    irp_status status = rebuild(ck, model, builder, &index, dimensions);
    if (builder) free_names(&builder->allocator, &index);
    ck->model = NULL;
    irp_checker_clear_place(ck);
    if (status != IRP_OK) return ck->status;
    return irp_finish_pass(ck, model, builder, bound);
}

irp_status irp_bind(const irp_model *model, irp_builder *builder, const irp_options *options,
                    irp_model *bound) {
    irp_checker ck = irp_checker_make(options);
    return irp_bind_checked(&ck, model, builder, bound, NULL);
}
