/* Telling what a file holds, whatever it is called. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/formats.h"
#include "tests/support/scratch.h"

#define BYTES(text) text, sizeof(text) - 1
#define LFS "version https://git-lfs.github.com/spec/v1"

static const struct {
    const char *bytes;
    size_t size;
    const char *rule, *words;
} impostors[] = {
    {BYTES(""), "F001", "is empty"},
    {BYTES(LFS "\noid sha256:4d7a\nsize 12345\n"), "F002", "git lfs pull"},
    {BYTES("\xef\xbb\xbf" LFS "\r\noid sha256:4d7a\r\n"), "F002", "Git LFS pointer"},
    {BYTES("\n\n<!DOCTYPE html>\n<title>404</title>"), "F001", "a web page"},
    {BYTES("<?xml version=\"1.0\"?><Error>AccessDenied</Error>"), "F001", "XML"},
    {BYTES("{\"error\":\"Invalid username or password.\"}"), "F001", "JSON"},
    {BYTES("Entry not found"), "F001", "plain text, not a model; it begins 'Entry not found'"},
    {BYTES("\nAcc\xc3\xa8s refus\xc3\xa9\n"), "F001", "plain text"},
    {BYTES("\x1b[31mfailed"), "F001", "begins '\\x1b[31mfailed'"},
    {BYTES("\xff\xfeh\0i\0"), "F001", "UTF-16"},
    {BYTES("\x80\2\x8a\nl\xfc\x9c"), "F001", "pickle"},
    {BYTES("\x80\5\x95\x10\0\0\0\0\0\0\0}"), "F001", "pickle"},
    {BYTES("PK\3\4\0\0\10\10archive/data.pkl"), "F001", "PyTorch"},
    {BYTES("PK\3\4\24\0\0\0model.onnx"), "F001", "a ZIP archive, not a model"},
    {BYTES("\x1f\x8b\x08\0"), "F001", "gzip"},
    {BYTES("\3757zXZ\0\0"), "F001", "xz"},
    {BYTES("\x40\0\0\0\0\0\0\0{\"w\":"), "F001", "safetensors"},
    /* Lengths that begin as ONNX's first field, a newline and a pickle do. */
    {BYTES("\x08\x07\0\0\0\0\0\0{\"w\":"), "F001", "safetensors"},
    {BYTES("\x0a\x01\0\0\0\0\0\0{\"w\":"), "F001", "safetensors"},
    {BYTES("\x80\x02\0\0\0\0\0\0{\"w\":"), "F001", "safetensors"},
    {BYTES("GGUF\3\0\0\0"), "F001", "GGUF"},
    {BYTES("\x89HDF\r\n\x1a\n\0"), "F001", "HDF5"},
    {BYTES("\x93NUMPY\1\0"), "F001", "NumPy"},
    {BYTES("\0\0\0\0\0\0\0\0\0\0\0\0"), "F001", "only zero bytes"},
};

TEST(what_is_no_model_is_named_under_any_name) {
    static const char *const names[] = {"model.onnx", "model.irp", "model.tflite", "model"};
    for (size_t n = 0; n < IRP_COUNT(names); n++) {
        for (size_t i = 0; i < IRP_COUNT(impostors); i++) {
            scratch_write(names[n], impostors[i].bytes, impostors[i].size);
            expect_load(names[n], IRP_INVALID, impostors[i].rule, impostors[i].words);
        }
    }
}

TEST(tar_archive_is_named) {
    char header[512] = "model.onnx";
    memcpy(header + 257, "ustar  ", sizeof "ustar  ");
    scratch_write("a.onnx", header, sizeof header);
    expect_load("a.onnx", IRP_INVALID, "F001", "tar archive");
}

TEST(onnx_that_resembles_other_content_is_read) {
    /* Its ninth byte is the brace that safetensors has there. */
    scratch_write_onnx("a.onnx", "ir_version: 8 producer_name: 'abcd{' " ONNX_MODEL(ONNX_RELU));
    expect_load("a.onnx", IRP_OK, "", "");
    scratch_write_onnx("a.onnx", "graph { " ONNX_RELU "} " ONNX_HEAD);
    expect_load("a.onnx", IRP_OK, "", "");
}

TEST(format_that_is_not_read_cannot_be_checked) {
    scratch_write("a.pte", BYTES("\x08\0\0\0ET12\xda\xfb"));
    expect_load("a.pte", IRP_UNSUPPORTED, "F005", "ExecuTorch");
    scratch_write("a.onnx", BYTES("\x18\0\0\0ORTM\0\0"));
    expect_load("a.onnx", IRP_UNSUPPORTED, "F006 F005", "ONNX Runtime");
    scratch_write("a", BYTES("\x28\0\0\0ET12\x20\0"));
    expect_load("a", IRP_UNSUPPORTED, "F005", "ExecuTorch");
    scratch_write("b.pte", BYTES("\x20\0\0\0\x1c\0\x24\0\x08\0\0\0"));
    expect_load("b.pte", IRP_UNSUPPORTED, "F005", "name suggests the ExecuTorch");
}

TEST(content_decides_and_a_clashing_extension_warns) {
    static const char *const names[][2] = {{"a.irp", "F006"}, {"a.pt", "F006"}, {"a.JSON", "F006"},
                                           {"a.ONNX", ""},    {"a.bin", ""},    {"a", ""}};
    for (size_t i = 0; i < IRP_COUNT(names); i++) {
        scratch_write_onnx(names[i][0], ONNX_MODEL(ONNX_RELU));
        expect_load(names[i][0], IRP_OK, names[i][1], "");
    }
}

TEST(unknown_bytes_go_to_the_reader_that_the_name_promises) {
    uint8_t noise[100];
    memset(noise, 7, sizeof noise);
    scratch_write("a.irp", noise, sizeof noise);
    expect_load("a.irp", IRP_INVALID, "C001", "");
    scratch_write("a.onnx", noise, sizeof noise);
    expect_load("a.onnx", IRP_INVALID, "X001", "");
    scratch_write("a.bin", noise, sizeof noise);
    expect_load("a.bin", IRP_INVALID, "F001", "no known model format");
}

TEST(cut_off_download_is_named) {
    scratch_write_irp("a.irp", 1, 5000);
    assert_int_equal(rename("a.irp", "download"), 0);
    static const off_t lengths[] = {5000, 64, 63, 8, 3, 1};
    for (size_t i = 0; i < IRP_COUNT(lengths); i++) {
        assert_int_equal(truncate("download", lengths[i]), 0);
        expect_load("download", IRP_INVALID, "F003", "");
    }
    scratch_write_onnx("a.onnx", ONNX_MODEL(ONNX_RELU));
    assert_int_equal(truncate("a.onnx", 30), 0);
    expect_load("a.onnx", IRP_INVALID, "F003", "");
}

TEST(text_mode_transfer_is_named) {
    scratch_write_irp("a.irp", 1, 8);
    fixture sound = scratch_read("a.irp");
    for (int to_windows = 0; to_windows <= 1; to_windows++) {
        uint8_t changed[4096];
        size_t size = 0;
        assert_true(sound.size * 2 <= sizeof changed);
        for (size_t i = 0; i < sound.size; i++) {
            if (to_windows && sound.bytes[i] == '\n') changed[size++] = '\r';
            if (to_windows || memcmp(sound.bytes + i, "\r\n", 2) != 0) changed[size++] = sound.bytes[i];
        }
        scratch_write("download", changed, size);
        expect_load("download", IRP_INVALID, "F004", "");
    }
    free(sound.bytes);
}

TEST(what_is_no_file_cannot_be_checked) {
    expect_load("absent.onnx", IRP_IO, "F007", "No such file");
    assert_int_equal(mkdir("folder.onnx", 0700), 0);
    expect_load("folder.onnx", IRP_IO, "F007", "a folder");
    expect_load("/dev/zero", IRP_IO, "F007", "a device");
    expect_load(NULL, IRP_MISUSE, "F009", "");
}

TEST(scans_pick_binary_formats_in_either_case) {
    assert_true(irp_has_model_extension("a/b.irp"));
    assert_true(irp_has_model_extension("B.OnNx"));
    assert_true(irp_has_model_extension("b.tflite"));
    assert_false(irp_has_model_extension("config.json"));
    assert_false(irp_has_model_extension("model.onnx.data"));
    assert_false(irp_has_model_extension("a.onnx/onnx"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(what_is_no_model_is_named_under_any_name),
        SCRATCH_TEST(tar_archive_is_named),
        SCRATCH_TEST(onnx_that_resembles_other_content_is_read),
        SCRATCH_TEST(format_that_is_not_read_cannot_be_checked),
        SCRATCH_TEST(content_decides_and_a_clashing_extension_warns),
        SCRATCH_TEST(unknown_bytes_go_to_the_reader_that_the_name_promises),
        SCRATCH_TEST(cut_off_download_is_named),
        SCRATCH_TEST(text_mode_transfer_is_named),
        SCRATCH_TEST(what_is_no_file_cannot_be_checked),
        SCRATCH_TEST(scans_pick_binary_formats_in_either_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
