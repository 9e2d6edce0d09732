#include "host/formats.h"

#include <strings.h>

#include "host/impostors.h"
#include "host/save.h"
#include "irpack/host.h"

/* Also when it is damaged or cut off, which the header check can name. */
static bool looks_like_irp(irp_span start) {
    return irp_span_is(irp_span_part(start, 1, 3), "IRP") ||
           (start.len > 0 && irp_span_starts_with(IRP_MAGIC, start));
}

static irp_status write_irp(const irp_model *model, irp_checker *ck, const irp_sink *sink) {
    return irp_write(model, sink, irp_heap(), &ck->options);
}

static irp_status save_onnx(const irp_model *model, irp_checker *ck, const char *path) {
    return irp_save_onnx(model, ck, path, IRP_ONNX_INLINE_WEIGHTS);
}

static const irp_format formats[] = {
    {"irp", "irpack", ".irp", .recognise = looks_like_irp, .write = write_irp, .is_native = true},
    {"json", "irpack JSON", ".json", .recognise = irp_looks_like_json_form, .import = irp_import_json,
     .write = irp_export_json, .is_text = true},
    {"mnn", "MNN", ".mnn", .recognise = irp_looks_like_mnn, .import = irp_import_mnn, .has_no_magic = true},
    {"onnx", "ONNX", ".onnx", .recognise = irp_looks_like_onnx, .import = irp_import_onnx, .save = save_onnx,
     .has_no_magic = true},
    {"tflite", "TFLite", ".tflite", "TFL3", .import = irp_import_tflite},
    {"circle", "Circle", ".circle", "CIR0", .import = irp_import_tflite},
    {"mslite", "MindSpore Lite", ".ms", "MSL2", irp_looks_like_old_mslite, irp_import_mslite},
    {"tmfile", "Tengine", ".tmfile", .recognise = irp_looks_like_tmfile, .import = irp_import_tmfile,
     .has_no_magic = true},
    /* Its header's sums are as good as a magic, and its first bytes, a size, may be another format's. */
    {"tgpack", "packed Tengine", ".tgpack", .recognise = irp_looks_like_tgpack, .import = irp_import_tgpack},
    /* Not read, but known, so that they are neither called invalid nor passed over in a folder. */
    {"ort", "ONNX Runtime", ".ort", "ORTM"},
    {"executorch", "ExecuTorch", ".pte", "ET12"},
};

/* These promise other content too. One that promises nothing, such as .bin or .pb, is no clash. */
static const char *const other_extensions[] = {".pt",   ".pth", ".ckpt", ".pkl", ".safetensors",
                                               ".gguf", ".h5",  ".npy",  ".npz", ".keras",
                                               ".zip",  ".gz",  ".tar"};

static const char *extension_of(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? dot : "";
}

const irp_format *irp_format_by_extension(const char *path) {
    for (size_t i = 0; i < IRP_COUNT(formats); i++)
        if (strcasecmp(extension_of(path), formats[i].extension) == 0) return &formats[i];
    return NULL;
}

bool irp_has_model_extension(const char *path) {
    const irp_format *format = irp_format_by_extension(path);
    return format && !format->is_text;
}

static const irp_format *format_by_content(irp_span start, bool has_no_magic) {
    for (const irp_format *format = formats; format < formats + IRP_COUNT(formats); format++) {
        if (format->has_no_magic != has_no_magic) continue;
        if (format->recognise && format->recognise(start)) return format;
        if (format->identifier && irp_span_is(irp_span_part(start, 4, 4), format->identifier)) return format;
    }
    return NULL;
}

static void check_extension(irp_checker *ck, const char *path, const irp_format *found) {
    const irp_format *named = irp_format_by_extension(path);
    bool clashes = named && named != found;
    for (size_t i = 0; i < IRP_COUNT(other_extensions); i++)
        clashes = clashes || strcasecmp(extension_of(path), other_extensions[i]) == 0;
    if (clashes)
        IRP_NOTE(ck, EXTENSION, "the name ends in %s, but the content is %s (%s)", extension_of(path),
                 found->title, found->extension);
}

irp_status irp_identify(irp_checker *ck, const char *path, irp_span start, uint64_t file_size,
                        const irp_format **format) {
    const irp_format *found = format_by_content(start, false);
    if (!found) {
        IRP_TRY(irp_refuse_impostor(ck, start, file_size));
        found = format_by_content(start, true);
    }
    bool by_name = !found;
    /* The reader of the format that the name promises can say best what is wrong with it. */
    if (by_name && irp_has_model_extension(path)) found = irp_format_by_extension(path);
    IRP_REQUIRE(ck, found, NOT_A_MODEL, "the file holds binary data of no known model format; it begins '%s'",
                IRP_NAME(irp_span_part(start, 0, irp_min_u64(start.len, 16))));
    check_extension(ck, path, found);
    IRP_REQUIRE(ck, found->is_native || found->import, FORMAT_KNOWN,
                "%s the %s format, which this release does not read",
                by_name ? "the file's name suggests" : "the model is in", found->title);
    *format = found;
    return IRP_OK;
}
