/* Any bytes as the JSON form. */
#include <stdlib.h>

#include "fuzz/oracles/harness.h"

/* The file as an editor on Windows saves it: with a byte order mark, and CR LF. */
static fixture resaved(irp_span text) {
    static const uint8_t mark[] = {0xEF, 0xBB, 0xBF};
    uint8_t *bytes = malloc(sizeof mark + 2 * text.len);
    FUZZ_ASSERT(bytes);
    size_t size = irp_span_starts_with(text, IRP_BYTES_OF(mark)) ? 0 : sizeof mark;
    memcpy(bytes, mark, size);
    for (size_t i = 0; i < text.len; i++) {
        if (text.ptr[i] == '\n') bytes[size++] = '\r';
        bytes[size++] = text.ptr[i];
    }
    fixture exact = fixture_copy((irp_span){bytes, size});
    free(bytes);
    return exact;
}

/* Returns the text that the model exports as, or no bytes if it is refused. */
static irp_span normal_form(irp_span text) {
    fuzz_import import;
    irp_span normal = {0};
    if (fuzz_import_run(irp_import_json, &(irp_input){.bytes = text}, &import) == IRP_OK)
        normal = fuzz_write_json(&import.model);
    fuzz_import_free(&import);
    return normal;
}

/* Every spelling of a model has one normal form, which is its own. */
static void check_spellings(irp_span text) {
    irp_span normal = normal_form(text);
    if (!normal.ptr) return;
    fixture saved = resaved(text);
    irp_span spellings[] = {normal, fixture_span(&saved)};
    for (size_t i = 0; i < IRP_COUNT(spellings); i++) {
        irp_span again = normal_form(spellings[i]);
        FUZZ_ASSERT(again.ptr && irp_span_equal(again, normal));
        fuzz_free(again);
    }
    free(saved.bytes);
    fuzz_free(normal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    irp_span text = {data, size};
    fuzz_check_importer(irp_import_json, (irp_input){.bytes = text});
    fuzz_dice dice = {~fuzz_dice_for(text).state};
    if (fuzz_is_due(&dice, 16)) check_spellings(text);
    return 0;
}
