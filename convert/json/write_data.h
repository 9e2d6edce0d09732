/* Writing a tensor's data. */
#ifndef IRP_CONVERT_JSON_WRITE_DATA_H
#define IRP_CONVERT_JSON_WRITE_DATA_H

#include "convert/json/printer.h"

/* Writes the member "data" or "hex", after a comma. `piece` is scratch memory of IRP_PIECE_BYTES. */
void irp_form_write_data(irp_printer *p, const irp_model *model, const irp_tensor *tensor, uint8_t *piece);

#endif
