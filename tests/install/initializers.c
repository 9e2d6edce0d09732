/* Every _INIT macro, in what C99 and C++11 have in common. */
#include <irpack/irpack.h>

const irp_options options = IRP_OPTIONS_INIT;
const irp_policy policy = IRP_POLICY_INIT;
const irp_request request = IRP_REQUEST_INIT;
const irp_trial trial = IRP_TRIAL_INIT;
const irp_codegen codegen = IRP_CODEGEN_INIT;
const irp_gate gate = IRP_GATE_INIT;

int main(void) {
    return irp_rule_at(0) ? 0 : 1;
}
