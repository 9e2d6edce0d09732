/* Loading, for a caller that wants to see what a faulty file holds. */
#ifndef IRP_HOST_LOAD_H
#define IRP_HOST_LOAD_H

#include "irpack/host.h"

/* As irp_load, but *file is set before anything is read, and must be closed after a failure too. */
IRP_MUST_USE irp_status irp_load_and_keep(const char *path, const irp_options *options, irp_file **file);

/* The model before binding, as far as it has been read: not validated, and perhaps empty. That of an .irp
 * file is emptied once it has failed, but a copy made during a finding lasts until the file is closed. */
const irp_model *irp_file_tables(const irp_file *file);

#endif
