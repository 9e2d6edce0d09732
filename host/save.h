/* Replacing a file whole or not at all. */
#ifndef IRP_HOST_SAVE_H
#define IRP_HOST_SAVE_H

#include "format/checker.h"

IRP_MUST_USE irp_status irp_save_bytes(irp_checker *ck, const char *path, irp_span bytes);

#endif
