/* Loads an untrusted model of any format, and lists the nodes of its default entry. */
#include <irpack/irpack.h>

static void show(void *path, const irp_finding *finding) {
    irp_print_finding(path, finding, stderr);
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    irp_options options = IRP_OPTIONS_INIT;
    options.flags = IRP_ALLOW_DEFERRED; /* shapes may depend on the inputs */
    options.on_finding = show;
    options.context = argv[1];
    irp_file *file;
    irp_status status = irp_load(argv[1], &options, &file);
    if (status != IRP_OK) return status == IRP_INVALID ? 1 : 2;

    /* The model is valid, so every index in it is in range. */
    const irp_model *model = irp_file_model(file);
    irp_entry entry;
    irp_graph graph;
    irp_node node;
    irp_get_entry(model, 0, &entry);
    irp_get_graph(model, entry.graph, &graph);
    for (uint32_t n = 0; irp_get_node(&graph, n, &node); n++) {
        irp_tensor result;
        char name[64], type[64] = "nothing";
        if (irp_get_tensor(&graph, irp_u32_at(node.outputs, 0), &result)) /* it may be optional */
            irp_type_text(model, &result.type, type, sizeof type);
        printf("%s '%s' gives %s\n", irp_op_name(node.op), irp_escape(node.name, name, sizeof name), type);
    }
    irp_close(file);
    return 0;
}
