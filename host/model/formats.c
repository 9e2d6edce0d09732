#include "host/model/formats.h"

#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

#include "convert/tflite/runtimes/allocation.h"
#include "host/model/non_models.h"
#include "host/os/paths.h"
#include "irpack/host.h"

/* A magic that is damaged or cut off counts too, so that the header check can name the fault. */
static bool looks_like_irp(irp_span start) {
    return irp_span_is(irp_span_part(start, 1, 3), "IRP") ||
           (start.len > 0 && irp_span_starts_with(IRP_MAGIC, start));
}

static irp_status write_irp(const irp_model *model, irp_checker *ck, const irp_sink *sink) {
    return irp_write(model, sink, irp_heap(), &ck->options);
}

static irp_status write_json(const irp_model *model, irp_checker *ck, const irp_sink *sink) {
    return irp_export_json(model, ck, irp_heap(), sink);
}

static irp_status write_safetensors(const irp_model *model, irp_checker *ck, const irp_sink *sink) {
    return irp_export_safetensors(model, ck, irp_heap(), sink);
}

static irp_status write_gguf(const irp_model *model, irp_checker *ck, const irp_sink *sink) {
    return irp_export_gguf(model, ck, irp_heap(), sink);
}

static irp_status save_onnx(const irp_model *model, irp_checker *ck, const char *path) {
    enum { MAX_INLINE_WEIGHTS = 1 << 30 };
    return irp_save_onnx(model, ck, path, MAX_INLINE_WEIGHTS);
}

static bool litert_refuses_negative_indices(irp_span op) {
    return irp_span_is(op, "GATHER") || irp_span_is(op, "GATHER_ND") || irp_span_is(op, "SCATTER_ND") ||
           irp_span_is(op, "EMBEDDING_LOOKUP");
}

#define READ_AS_TFLITE \
    .import = irp_import_tflite, .refuses_negative_indices = litert_refuses_negative_indices, \
    .check_valid = irp_tflite_check_allocation

/* Where content decides, the first row that fits wins. .pre-commit-hooks.yaml repeats the files' names. */
/* clang-format off */
static const irp_format formats[] = {
    {"irp", "irpack", .extensions = {".irp"}, .recognise = looks_like_irp, .resembles = looks_like_irp,
     .write = write_irp, .is_native = true},
    {"json", "irpack JSON", .extensions = {".json"}, .recognise = irp_looks_like_json_form, .import = irp_import_json,
     .write = write_json, .may_be_text = true, .is_json_form = true},
    {"tflite", "TFLite", .extensions = {".tflite"}, .identifier = "TFL3", READ_AS_TFLITE},
    {"tflite", "TFLite", .extensions = {".lite"}, READ_AS_TFLITE, .text_shares_names = true},
    {"circle", "Circle", .extensions = {".circle"}, .identifier = "CIR0", READ_AS_TFLITE, .text_shares_names = true},
    {"mslite", "MindSpore Lite", .extensions = {".ms"}, .identifier = "MSL2", .recognise = irp_looks_like_old_mslite,
     .import = irp_import_mslite, .text_shares_names = true},
    /* This comes early: the sums in its header are as good as a magic, and it begins with a size that may be one. */
    {"tgpack", "packed Tengine", .extensions = {".tgpack"}, .recognise = irp_looks_like_tgpack,
     .import = irp_import_tgpack},

    {"safetensors", "safetensors", .extensions = {".safetensors"}, .signature = irp_is_safetensors,
     .import = irp_import_safetensors, .write = write_safetensors, .is_checkpoint = true},
    {"safetensors", "sharded safetensors", .file_names = {"*.safetensors.index.json", "*.safetensors.index.*.json"},
     .import = irp_import_safetensors_index, .is_index = true},
    {"gguf", "GGUF", .extensions = {".gguf"}, .magics = {"GGUF"}, .first_part = "*-00001-of-[0-9]*.gguf",
     .import = irp_import_gguf, .write = write_gguf, .find_blocks = irp_find_ggml_blocks, .is_checkpoint = true},

    {.title = "PyTorch checkpoint", .signature = irp_is_pytorch_zip, .is_checkpoint = true, .has_pickles = true,
     .file_names = {"pytorch_model*.bin", "adapter_model*.bin", "diffusion_pytorch_model*.bin"}},
    {.title = "PyTorch distributed checkpoint", .extensions = {".distcp"}, .has_pickles = true},
    {.title = "sharded PyTorch checkpoint", .file_names = {"*.bin.index.json"}, .is_structured_text = true,
     .has_pickles = true},
    {.title = "PyTorch checkpoint", .extensions = {".pt", ".pth"}, .text_shares_names = true, .has_pickles = true},
    {.title = "PyTorch or TensorFlow checkpoint", .extensions = {".ckpt"}, .has_pickles = true},
    {.title = "PyTorch program", .extensions = {".ptl", ".pt2", ".torchscript"}, .has_pickles = true},
    {.title = "Python pickle", .extensions = {".pkl", ".pickle", ".joblib"}, .signature = irp_is_pickle,
     .may_be_text = true, .is_checkpoint = true, .has_pickles = true},
    {.title = "GGML", .extensions = {".ggml"}, .magics = {"lmgg", "fmgg", "tjgg", "algg"}, .is_checkpoint = true},
    {.title = "HDF5 (Keras)", .extensions = {".h5", ".hdf5"}, .magics = {"\x89HDF\r\n\x1a\n"}, .is_checkpoint = true},
    {.title = "Keras", .extensions = {".keras"}, .signature = irp_is_keras_zip, .is_checkpoint = true},
    {.title = "TensorFlow checkpoint", .file_names = {"*.data-[0-9]*-of-[0-9]*[0-9]"}},
    {.title = "TensorFlow SavedModel", .file_names = {"saved_model.pb", "saved_model.pbtxt"},
     .signature = irp_is_saved_model, .may_be_text = true},
    {.title = "TensorFlow GraphDef", .signature = irp_is_graph_def},
    {.title = "Flax checkpoint", .file_names = {"flax_model*.msgpack"}},
    {.title = "ONNX Runtime", .extensions = {".ort"}, .identifier = "ORTM"},
    {.title = "ExecuTorch", .extensions = {".pte"}, .identifier = "ET12"},
    /* A package and a compiled model are folders, in which the search finds model.mlmodel or coremldata.bin. */
    {.title = "Core ML", .extensions = {".mlmodel", ".mlpackage"}, .file_names = {"coremldata.bin"},
     .signature = irp_is_core_ml},
    /* These two stand for their pairs: the .bin beside them has no mark, and is a side file. */
    {.title = "OpenVINO", .signature = irp_is_openvino, .may_be_text = true},
    {.title = "ncnn", .signature = irp_is_ncnn, .may_be_text = true},
    {.title = "TensorRT", .extensions = {".engine", ".trt"}, .magics = {"ptrt", "ftrt"}, .text_shares_names = true},
    {.title = "Caffe", .extensions = {".caffemodel"}},
    {.title = "Darknet", .extensions = {".weights"}, .text_shares_names = true},
    {.title = "PaddlePaddle", .extensions = {".pdmodel", ".pdiparams", ".pdparams"}},
    {.title = "MXNet", .extensions = {".params"}, .signature = irp_is_mxnet_params, .text_shares_names = true,
     .is_checkpoint = true},
    {.title = "MindIR", .extensions = {".mindir"}},
    {.title = "NeMo", .extensions = {".nemo"}},
    {.title = "RKNN", .extensions = {".rknn"}, .magics = {"RKNN"}},
    {.title = "LiteRT-LM", .extensions = {".litertlm"}, .magics = {"LITERTLM"}},
    {.title = "XGBoost", .signature = irp_is_xgboost, .may_be_text = true},
    {.title = "LightGBM", .magics = {"tree\nversion=v", "tree\r\nversion=v"}, .may_be_text = true},
    {.title = "ONNX text", .extensions = {".onnxtxt", ".onnxtext", ".onnxjson"}, .signature = irp_is_onnx_text,
     .may_be_text = true, .is_structured_text = true},
    {.title = "TensorFlow.js", .signature = irp_is_tensorflow_js, .may_be_text = true},
    {.title = "PMML", .extensions = {".pmml"}, .is_structured_text = true},
    {.title = "MediaPipe task", .extensions = {".task"}, .text_shares_names = true},
    {.title = "TorchServe archive", .extensions = {".mar"}, .text_shares_names = true},
    {.title = "skops", .extensions = {".skops"}},
    {.title = "CatBoost", .extensions = {".cbm"}, .magics = {"CBM1"}, .text_shares_names = true},
    {.title = "Qualcomm DLC", .extensions = {".dlc"}, .text_shares_names = true},
    {.title = "Hailo", .extensions = {".hef"}, .magics = {"\1HEF"}},
    {.title = "nncase", .extensions = {".kmodel"}},
    {.title = "llamafile", .extensions = {".llamafile"}},

    /* These have no magic, so they come last. */
    {"mnn", "MNN", .extensions = {".mnn"}, .recognise = irp_looks_like_mnn, .import = irp_import_mnn},
    {"onnx", "ONNX", .extensions = {".onnx"}, .signature = irp_is_onnx, .resembles = irp_looks_like_onnx,
     .import = irp_import_onnx, .save = save_onnx},
    {"tmfile", "Tengine", .extensions = {".tmfile"}, .signature = irp_is_tmfile, .resembles = irp_looks_like_tmfile,
     .import = irp_import_tmfile},
};
/* clang-format on */

/* A model's name with an archive's extension after it, as in model.onnx.gz or model.zip; or an archive that
 * begins with a model. */
static const irp_format compressed = {.title = "compressed model"};

static const char *const archive_extensions[] = {".zip", ".tar", ".tgz", ".gz", ".bz2",
                                                 ".xz",  ".zst", ".7z",  ".br"};
static const char *const array_extensions[] = {".npy", ".npz"};

/* The extension includes its dot, and is empty if there is none. */
static irp_span extension_of(irp_span name) {
    size_t at = name.len;
    while (at > 0 && irp_span_u8(name, at - 1) != '.') at--;
    return at > 0 ? irp_span_part(name, at - 1, name.len - at + 1) : IRP_EMPTY;
}

/* A NULL ends the list early. */
static bool is_among(irp_span extension, const char *const *list, size_t count) {
    for (size_t i = 0; i < count && list[i]; i++)
        if (strlen(list[i]) == extension.len &&
            strncasecmp((const char *)extension.ptr, list[i], extension.len) == 0)
            return true;
    return false;
}

static bool is_archive(irp_span extension) {
    return is_among(extension, archive_extensions, IRP_COUNT(archive_extensions));
}

static const irp_format *format_with_extension(irp_span extension) {
    for (const irp_format *format = formats; format < formats + IRP_COUNT(formats); format++)
        if (is_among(extension, format->extensions, IRP_MAX_ALTERNATIVES)) return format;
    return NULL;
}

const irp_block_layout *irp_find_blocks(const irp_graph *graph, uint32_t tensor) {
    const irp_block_layout *layout = NULL;
    for (const irp_format *format = formats; !layout && format < formats + IRP_COUNT(formats); format++)
        if (format->find_blocks) layout = format->find_blocks(graph, tensor);
    return layout;
}

const irp_format *irp_format_by_extension(const char *path) {
    return format_with_extension(extension_of(irp_str(irp_file_name_of(path))));
}

const irp_format *irp_format_by_name(const char *path) {
    irp_span name = irp_str(irp_file_name_of(path)), stem = name;
    for (const irp_format *format = formats; format < formats + IRP_COUNT(formats); format++)
        for (size_t i = 0; i < IRP_MAX_ALTERNATIVES && format->file_names[i]; i++)
            if (fnmatch(format->file_names[i], (const char *)name.ptr, FNM_CASEFOLD) == 0) return format;
    while (is_archive(extension_of(stem))) stem = irp_span_part(stem, 0, stem.len - extension_of(stem).len);
    if (stem.len < name.len && is_among(stem, (const char *[]){"model"}, 1)) return &compressed;
    const irp_format *format = format_with_extension(extension_of(stem));
    if (!format || format->is_json_form) return NULL;
    return stem.len < name.len ? &compressed : format;
}

bool irp_may_have_parts(const char *path) {
    const irp_format *format = irp_format_by_name(path);
    if (!format) return false;
    return format->is_index ||
           (format->first_part && fnmatch(format->first_part, irp_file_name_of(path), 0) == 0);
}

static bool content_shows(const irp_format *format, irp_sample sample) {
    for (size_t i = 0; i < IRP_MAX_ALTERNATIVES && format->magics[i]; i++)
        if (irp_span_starts_with(sample.start, irp_str(format->magics[i]))) return true;
    return (format->identifier && irp_span_is(irp_span_part(sample.start, 4, 4), format->identifier)) ||
           (format->recognise && format->recognise(sample.start)) ||
           (format->signature && format->signature(sample));
}

const irp_format *irp_format_by_content(irp_sample sample) {
    for (const irp_format *format = formats; format < formats + IRP_COUNT(formats); format++)
        if (content_shows(format, sample) && (format->may_be_text || !irp_is_text(sample.start)))
            return format;
    char member[256];
    irp_span name = irp_first_member(sample.start);
    (void)snprintf(member, sizeof member, "%.*s", (int)name.len, (const char *)name.ptr);
    return irp_format_by_name(member) ? &compressed : NULL;
}

static const irp_format *format_by_resemblance(irp_span start) {
    for (const irp_format *format = formats; format < formats + IRP_COUNT(formats); format++)
        if (format->resembles && format->resembles(start)) return format;
    return NULL;
}

/* For content that shows no format: reports what it is, or sets *found to the format whose reader can best
 * say what is wrong with it. */
static irp_status guess_format(irp_checker *ck, irp_sample sample, const irp_format *named,
                               const irp_format **found) {
    irp_span start = sample.start;
    *found = named;
    IRP_TRY(irp_refuse_placeholder(ck, start, sample.file_size));
    if (named && !irp_format_is_read(named)) {
        /* Many of these are archives or unmarked protobuf, so any binary content may be sound. */
        bool is_its_text = named->is_structured_text || (named->may_be_text && irp_is_plain_text(start));
        return is_its_text ? IRP_OK : irp_refuse_text(ck, start);
    }
    if (named && named->is_index && irp_span_u8(irp_trim_text(start), 0) == '{') return IRP_OK;
    /* A header that was cut short, or has been through a text-mode transfer, may be all text. */
    if (irp_span_u8(start, 0) != irp_span_u8(IRP_MAGIC, 0)) {
        IRP_TRY(irp_refuse_other_data(ck, start));
        IRP_TRY(irp_refuse_text(ck, start));
    }
    const irp_format *similar = format_by_resemblance(start);
    if (similar && !(named && named->is_checkpoint)) *found = similar;
    IRP_REQUIRE(ck, *found, NOT_A_MODEL,
                "the file holds binary data of no known model format; it begins '%s'",
                IRP_NAME(irp_span_part(start, 0, irp_min_u64(start.len, 16))));
    return IRP_OK;
}

/* Formats that are not read share extensions freely: a .pt file may be a ZIP archive or a bare pickle. One
 * that promises nothing, such as .bin or .pb, is no clash either. */
static void check_extension(irp_checker *ck, const char *path, const irp_format *found) {
    irp_span extension = extension_of(irp_str(irp_file_name_of(path)));
    const irp_format *named = format_with_extension(extension);
    bool promises_data =
        is_archive(extension) || is_among(extension, array_extensions, IRP_COUNT(array_extensions));
    bool clashes = irp_format_is_read(found)
                       ? promises_data || (named && (!named->name || strcmp(named->name, found->name) != 0))
                       : named && irp_format_is_read(named) && !named->is_json_form;
    if (!clashes) return;
    if (found->extensions[0])
        IRP_NOTE(ck, EXTENSION, "the name ends in %s, but the content is %s (%s)", IRP_NAME(extension),
                 found->title, found->extensions[0]);
    else
        IRP_NOTE(ck, EXTENSION, "the name ends in %s, but the content is %s", IRP_NAME(extension),
                 found->title);
}

irp_status irp_identify(irp_checker *ck, const char *path, irp_span start, uint64_t file_size,
                        const irp_format **format) {
    irp_sample sample = {start, file_size};
    const irp_format *named = irp_format_by_name(path), *shown = irp_format_by_content(sample);
    if (named && shown == &compressed) shown = NULL; /* the name says more */
    if (named && named->is_index && shown && shown->is_json_form)
        shown = NULL; /* both may begin with "metadata" */
    const irp_format *found = shown;
    if (!shown) IRP_TRY(guess_format(ck, sample, named, &found));
    IRP_REQUIRE(ck, !(found->is_checkpoint && named && named != found && irp_format_is_read(named)),
                NOT_A_MODEL,
                "the file is in the %s format, and holds no %s model as its name promises; export the model",
                found->title, named->title);
    if (!found->is_index) check_extension(ck, path, found);
    IRP_REQUIRE(ck, found != &compressed, FORMAT_KNOWN, "%s a compressed model; unpack it first",
                shown ? "the file holds" : "the file's name suggests");
    IRP_REQUIRE(
        ck, irp_format_is_read(found), FORMAT_KNOWN, "%s the %s format, which this release does not read%s",
        shown ? "the file is in" : "the file's name suggests", found->title,
        found->has_pickles ? ": loading a pickle can run any code, so pickles are never parsed; save the "
                             "weights as safetensors"
                           : "");
    *format = found;
    return IRP_OK;
}
