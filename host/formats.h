/* The model formats, and telling them apart. */
#ifndef IRP_HOST_FORMATS_H
#define IRP_HOST_FORMATS_H

#include "convert/import.h"

enum { IRP_SAMPLE_BYTES = 4096 /* what recognisers are given */ };

typedef struct {
    const char *name, *title;
    const char *extension;
    const char *identifier; /* of a FlatBuffers format: its bytes 4 to 7 */
    bool (*recognise)(irp_span start);
    irp_importer *import;
    irp_status (*write)(const irp_model *model, irp_checker *ck, const irp_sink *sink);
    /* Instead of `write`, where a model may be more than one file. */
    irp_status (*save)(const irp_model *model, irp_checker *ck, const char *path);
    bool is_native;    /* it is opened, not imported */
    bool is_text;      /* other files share its extension, so folder scans leave it alone */
    bool has_no_magic; /* its recogniser can be fooled, so it is asked last */
} irp_format;

/* NULL if the path ends in no format's extension. */
const irp_format *irp_format_by_extension(const char *path);

/* Whether a folder scan should pick this name: it ends, in either case, in a binary format's extension. */
bool irp_has_model_extension(const char *path);

/* Finds the format, one that can be read, of a file that begins with `start`; or reports what the file is. */
IRP_MUST_USE irp_status irp_identify(irp_checker *ck, const char *path, irp_span start, uint64_t file_size,
                                     const irp_format **format);

#endif
