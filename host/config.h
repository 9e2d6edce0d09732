/* The config file: terms by path (docs/gate.md). */
#ifndef IRP_HOST_CONFIG_H
#define IRP_HOST_CONFIG_H

#include "host/document.h"
#include "host/terms.h"

/* Zeroed, it has no entries. Any number of threads may consult it. */
typedef struct {
    irp_document document;
    struct irp_config_entry *entries;
    size_t entry_count;
    bool excludes;  /* some entry does */
    char *baseline; /* its path from the working folder, or NULL */
} irp_config;

/* Free the config even after a failure. */
IRP_MUST_USE irp_status irp_config_read(irp_checker *ck, const char *path, irp_config *config);
void irp_config_free(irp_config *config);

/* Lays each entry that matches on top of `terms`. These two are false if there is no memory. */
IRP_MUST_USE bool irp_config_apply(const irp_config *config, const char *path, irp_terms *terms);
/* A folder is excluded only if all that it could hold is. */
IRP_MUST_USE bool irp_config_excludes(const irp_config *config, const char *path, bool is_folder,
                                      bool *excluded);

#endif
