/* A user's program: scripts/test builds it against the installed headers and libraries alone. */
#include <irpack/irpack.h>

int main(int argc, char **argv) {
    irp_options options = IRP_OPTIONS_INIT;
    options.flags = IRP_ALLOW_DEFERRED;
    irp_file *file = NULL;
    if (argc != 2 || irp_load(argv[1], &options, &file) != IRP_OK) return 1;
    const irp_model *model = irp_file_model(file);
    irp_entry entry;
    irp_graph graph;
    bool has_nodes =
        irp_get_entry(model, 0, &entry) && irp_get_graph(model, entry.graph, &graph) && graph.node_count > 0;
    bool verified = model->weights_verified;
    irp_close(file);
    return has_nodes && verified ? 0 : 1;
}
