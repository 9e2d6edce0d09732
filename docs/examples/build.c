/* Builds y = Relu(x w) for batches of any size, and saves it as the .irp, .onnx or .json file named. */
#include <irpack/irpack.h>

static void show(void *path, const irp_finding *finding) {
    irp_print_finding(path, finding, stderr);
}

static uint32_t add_matrix(irp_draft *graph, const char *name, irp_role role, uint32_t buffer, int64_t rows,
                           int64_t columns) {
    irp_tensor tensor = {.name = irp_str(name),
                         .role = role,
                         .buffer = buffer,
                         .type = {.element = IRP_F32, .rank = 2, .dim = {rows, columns}}};
    return irp_add_tensor(graph, &tensor);
}

/* No call is checked: the builder remembers a failure, and irp_finish reports it. */
static void add_layer(irp_builder *builder) {
    /* Buffers are little-endian, so a big-endian host would swap these. */
    static const float weights[3][2] = {{1, -1}, {2, -2}, {3, -3}};
    int64_t batch = irp_add_symbol(builder, irp_str("batch"));
    irp_draft *graph = irp_begin_graph(builder, irp_str("layer"));
    uint32_t x = add_matrix(graph, "x", IRP_ROLE_INPUT, IRP_NONE, batch, 3);
    uint32_t buffer = irp_add_buffer(builder, weights, sizeof weights);
    uint32_t w = add_matrix(graph, "w", IRP_ROLE_CONSTANT, buffer, 3, 2);
    uint32_t xw = add_matrix(graph, "xw", IRP_ROLE_RESULT, IRP_NONE, batch, 2);
    uint32_t y = add_matrix(graph, "y", IRP_ROLE_RESULT, IRP_NONE, batch, 2);

    irp_indices factors = {(uint32_t[]){x, w}, 2}, product = {&xw, 1}, input = {&x, 1}, output = {&y, 1};
    irp_add_node(graph, IRP_OP_MAT_MUL, irp_str("dense"), factors, product, NULL, 0);
    irp_add_node(graph, IRP_OP_RELU, irp_str("relu"), product, output, NULL, 0);
    irp_add_entry(builder, irp_str("main"), irp_end_graph(graph, input, 0, output), NULL);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    irp_options options = IRP_OPTIONS_INIT;
    options.flags = IRP_ALLOW_DEFERRED;
    options.on_finding = show;
    options.context = argv[1];

    irp_builder *builder = irp_builder_new(irp_heap());
    if (!builder) return 2;
    add_layer(builder);
    irp_model model;
    irp_status status = irp_finish(builder, &options, &model);
    if (status == IRP_OK) status = irp_save(&model, argv[1], &options);
    irp_builder_free(builder);
    return status == IRP_OK ? 0 : 1;
}
