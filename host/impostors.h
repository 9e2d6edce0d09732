/* What turns up under a model's name without being a model. */
#ifndef IRP_HOST_IMPOSTORS_H
#define IRP_HOST_IMPOSTORS_H

#include "format/checker.h"

bool irp_is_lfs_pointer(irp_span start);

/* Given a file's first bytes, reports what it holds if that is something known and no model. */
IRP_MUST_USE irp_status irp_refuse_impostor(irp_checker *ck, irp_span start, uint64_t file_size);

#endif
