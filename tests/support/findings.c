#include "tests/support/findings.h"

#include <string.h>

#include "format/checker.h"

static void collect(void *context, const irp_finding *finding) {
    findings *seen = context;
    const irp_place *place = &finding->place;
    if (seen->errors + seen->warnings == 0)
        seen->first = (irp_place){place->offset, place->graph, place->node, place->tensor};
    if (finding->severity == IRP_ERROR)
        seen->errors++;
    else
        seen->warnings++;
    size_t used = strlen(seen->rules);
    if (used + sizeof " X000" <= sizeof seen->rules)
        (void)snprintf(seen->rules + used, sizeof seen->rules - used, "%s%s", used ? " " : "", finding->rule);
    used = strlen(seen->text);
    (void)snprintf(seen->text + used, sizeof seen->text - used, "%s node '%s' op '%s' tensor '%s': %s\n",
                   finding->rule, IRP_NAME(place->node_name), IRP_NAME(place->op_name),
                   IRP_NAME(place->tensor_name), finding->message);
}

irp_options findings_collect(findings *seen, uint32_t flags) {
    *seen = (findings){0};
    irp_options options = IRP_OPTIONS_INIT;
    options.flags = flags;
    options.on_finding = collect;
    options.context = seen;
    return options;
}
