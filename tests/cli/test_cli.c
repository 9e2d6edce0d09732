/* The commands, run as a user runs them. */
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/shell.h"

#define VENDOR_NODE(op, inputs, outputs, domain) ONNX_NODE_WITH(op, inputs, outputs, "domain: " domain)
#define VENDOR_MODEL \
    ONNX_MODEL(ONNX_INPUT("x", "N 2") ONNX_NODE("Relu", "x", "a") VENDOR_NODE("Op", "a", "b", "two") \
                   VENDOR_NODE("Op", "b", "c", "one") VENDOR_NODE("Op", "c", "y", "two") \
                       ONNX_OUTPUT("y", "2")) \
    "opset_import { domain: one version: 1 } opset_import { domain: two version: 1 }"
#define UNREAD "\x08\0\0\0ET12"

static void expect_json(const char *text) {
    json_t *found = json_loads(shell_output, JSON_REJECT_DUPLICATES, NULL),
           *wanted = json_loads(text, 0, NULL);
    if (!json_equal(found, wanted)) fail_msg("expected %s, found %s", text, shell_output);
    json_decref(found);
    json_decref(wanted);
}

TEST(verdict_says_what_was_and_was_not_checked) {
    scratch_write_onnx("a.onnx", VENDOR_MODEL);
    shell_run("irvalidate a.onnx", 2);
    assert_string_equal(
        shell_output,
        "a.onnx: error P007: there is no rule for 3 nodes: one.Op (1), two.Op (2); to accept them unchecked, "
        "pass --trust-ops one.Op,two.Op\n"
        "a.onnx: note: for all sizes: 1 of 1 deferred node proved\n"
        "a.onnx: could not check, 1 error; onnx; 4 nodes (0 proved, 1 deferred, 3 unchecked); weights not "
        "verified; trust those operators, if you vouch for them (see --explain "
        "P007)\n");
    shell_expect("irpack convert a.onnx a.irp && irvalidate --threads 2 a.irp", 2, "; irp; 4 nodes");
    expect_words(shell_output, "; weights verified; ");
}

TEST(refused_codegen_leaves_no_folder_of_its_own) {
    scratch_write_onnx("a.onnx", VENDOR_MODEL);
    shell_run("mkdir old && irpack codegen a.onnx -o new/deeper/../../old/inner", 2);
    shell_run("test ! -e new && rmdir old", 0);
}

#define ECHO_MODEL \
    "{\"irpack\": 1, \"graphs\": [{\"inputs\": [\"d\", \"a\", \"a=b\"], \"outputs\": [\"a\", \"a=b\", " \
    "\"d\"]," \
    "\"tensors\": [{\"name\": \"d\", \"type\": \"u8\", \"shape\": [], \"data\": [49]}," \
    "{\"name\": \"a\", \"type\": \"u8\"}, {\"name\": \"a=b\", \"type\": \"u8\"}]}]}"

static void write_run_files(void) {
    scratch_write_text("m.json", ECHO_MODEL);
    assert_int_equal(irp_save_array(&(irp_array){{IRP_U8}, irp_str("1")}, "1.npy", NULL), IRP_OK);
    assert_int_equal(irp_save_array(&(irp_array){{IRP_U8}, irp_str("2")}, "2.npy", NULL), IRP_OK);
    assert_int_equal(irp_save_array(&(irp_array){{IRP_I8}, irp_str("3")}, "k=3.npy", NULL), IRP_OK);
}

TEST(run_takes_inputs_by_name_or_by_position) {
    write_run_files();
    shell_run("irpack run m.json 1.npy - -o new/out/ <2.npy && tail -qc1 new/out/*", 0);
    assert_string_equal(shell_output, "121");
    shell_run("irpack run -o new/out m.json 1.npy a=2.npy d=2.npy && tail -qc1 new/out/*", 0);
    assert_string_equal(shell_output, "212");
    shell_run("irpack run -o new/out m.json a=b=2.npy 1.npy && tail -qc1 new/out/*", 0);
    assert_string_equal(shell_output, "121");
}

TEST(run_names_what_is_wrong_and_writes_nothing) {
    write_run_files();
    shell_expect("irpack run m.json 1.npy -o out", 2, "no file is given for the input 'a=b'");
    shell_expect("irpack run m.json 1.npy 1.npy 2.npy -o out", 2, "is left for the file '2.npy'");
    shell_expect("irpack run m.json a=1.npy a=2.npy -o out", 2, "two files are given for the input 'a'");
    shell_expect("irpack run m.json z=1.npy -o out", 2, "the model has no input 'z'");
    shell_expect("irpack run m.json 1.npy k=3.npy -o out", 2, "R002: input 2 is given as i8[], expected u8");
    shell_expect("irpack run m.json 1.npy no.npy -o out", 2, "no.npy: error F007");
    shell_expect("irpack run m.json 1.npy m.json -o out", 2, "m.json: error R005");
    shell_expect("irpack run m.json - - -o out <1.npy", 2, "standard input cannot be read again");
    shell_expect("irpack run m.json 1.npy 2.npy", 2, "-o DIR");
    shell_expect("irpack info m.json -o out", 2, "does not take '-o, --output DIR'");
    shell_expect("irpack run m.json 1.npy 2.npy -o out --max-steps 9", 2, "budget of 9 steps");
    shell_expect("irpack run m.json 1.npy 2.npy -o out --max-memory 9", 2, "budget of 9 bytes");
    shell_expect("irpack run m.json 1.npy 2.npy -o out --max-memory -1", 2, "--max-memory takes bytes");
    shell_expect("irpack run m.json 1.npy 2.npy -o out --max-steps -1", 2, "a budget is a whole number");
    shell_expect("irpack run m.json 1.npy 2.npy -o 1.npy/out", 2, "cannot create the folder '1.npy/out'");
    shell_run("test ! -e out", 0);
}

TEST(compare_says_what_it_compared_and_where_models_part) {
    scratch_write_onnx("a.onnx", ONNX_MODEL(ONNX_INPUT("x", "N 9") ONNX_NODE("Relu", "x", "t")
                                                ONNX_NODE("Neg", "t", "y") ONNX_OUTPUT("y", "N 9")));
    scratch_write_onnx("b.onnx", ONNX_MODEL(ONNX_INPUT("x", "N 9") ONNX_NODE("Abs", "x", "t")
                                                ONNX_NODE("Neg", "t", "y") ONNX_OUTPUT("y", "N 9")));
    shell_run("irpack convert a.onnx a.irp --dim N=2 && irpack compare a.onnx - --dim N=2 --seed 5 <a.irp",
              0);
    assert_string_equal(shell_output, "same: 1 of 1 outputs and 1 of 1 inner tensors agree (rtol 0.001, atol "
                                      "by magnitude, seed 5, 15 trials)\n"
                                      "outputs: largest error 0; cosine similarity 1.00000000\n");
    shell_expect("irpack compare a.irp b.onnx", 1, "first: tensor 't', from node 0 (Relu)\n  element [");
    expect_words(shell_output, "] of f32[2,9] is 0 in A, and 0.");
    shell_expect("irpack compare a.irp b.onnx --atol 1 --rtol 0", 0, "(rtol 0, atol 1, ");
    shell_expect("irpack compare a.onnx b.onnx", 2, "--dim N=1");
    shell_expect(": >c.irp; irpack compare a.irp c.irp", 2, "c.irp: error F001");
    shell_expect("irpack compare a.irp b.onnx --rtol -1", 2, "a tolerance is");
    shell_expect("irpack compare a.irp b.onnx --max-memory 9", 2, "budget of 9 bytes");
    shell_expect("irpack compare a.irp", 2, "expected 'compare MODEL_A MODEL_B");
    shell_expect("irpack compare - - <a.irp", 2, "only once");
    write_run_files();
    shell_expect("irpack compare m.json m.json a=1.npy a=b=2.npy", 0, "same: 3 of 3 outputs");
    shell_expect("irpack compare m.json m.json a=1.npy", 2, "--shape a=b=");
    shell_expect("irpack compare a.irp m.json", 2, "m.json: ");
}

TEST(json_report_says_the_same) {
    scratch_write_onnx("a.onnx", VENDOR_MODEL);
    shell_run(": >b.irp; irvalidate --format json --trust-ops Op a.onnx b.irp", 1);
    expect_json(
        "{\"version\": 1, \"files\": ["
        "{\"path\": \"a.onnx\", \"verdict\": \"valid\", \"format\": \"onnx\", \"weights_verified\": false,"
        " \"nodes\": {\"proved\": 0, \"deferred\": 1, \"unchecked\": 3}, \"unchecked_operators\": ["
        "  {\"domain\": \"one\", \"name\": \"Op\", \"nodes\": 1, \"trusted\": true},"
        "  {\"domain\": \"two\", \"name\": \"Op\", \"nodes\": 2, \"trusted\": true}], \"trusted_nodes\": 3,"
        " \"for_all_sizes\": {\"proved\": 1, \"undecided\": 0, \"conditions\": []},"
        " \"finding_counts\": {\"errors\": 0, \"warnings\": 0, \"baselined\": 0, \"ignored\": 0},"
        " \"findings\": [], \"findings_capped\": false},"
        "{\"path\": \"b.irp\", \"verdict\": \"invalid\", \"findings_capped\": false,"
        " \"finding_counts\": {\"errors\": 1, \"warnings\": 0, \"baselined\": 0, \"ignored\": 0},"
        " \"findings\": [{\"rule\": \"F001\", \"severity\": \"error\", \"baselined\": false,"
        "  \"message\": \"the file is empty\", \"place\": {}}]}],"
        "\"summary\": {\"valid\": 1, \"invalid\": 1, \"could_not_check\": 0, \"baselined\": 0,"
        " \"excluded\": 0, \"unchecked_nodes\": 3, \"trusted_nodes\": 3, \"run_findings\": [],"
        " \"finding_counts\": {\"errors\": 1, \"warnings\": 0, \"baselined\": 0, \"ignored\": 0}}}");
}

TEST(invalid_outranks_could_not_check_which_outranks_valid) {
    scratch_write_onnx("good.onnx", ONNX_MODEL(ONNX_RELU));
    scratch_write_text("bad.onnx", "");
    shell_expect("irvalidate good.onnx good.onnx", 0,
                 "2 files: 2 valid, 0 invalid, 0 could not be checked\n");
    shell_expect("irvalidate absent good.onnx", 2, "absent: could not check");
    shell_expect("irvalidate absent bad.onnx good.onnx", 1,
                 "3 files: 1 valid, 1 invalid, 1 could not be checked\n");
    shell_expect("irvalidate bad.onnx absent", 1, "bad.onnx: error F001: the file is empty\n");
    shell_expect("irpack info bad.onnx", 1, "F001");
    shell_expect("irpack info absent", 2, "F007");
    shell_expect("irpack convert bad.onnx out.irp", 1, "F001");
    assert_int_equal(access("out.irp", F_OK), -1);
}

TEST(strict_fails_warnings_and_unchecked_nodes_but_not_deferred_ones) {
    scratch_write_onnx("a.irp", ONNX_MODEL(ONNX_RELU));
    shell_expect("irvalidate a.irp", 0, "a.irp: warning F006");
    shell_expect("irvalidate --strict a.irp", 1, "a.irp: error F006");
    scratch_write_onnx("a.onnx", VENDOR_MODEL);
    shell_expect("irvalidate a.onnx --strict", 1, "P002");
    scratch_write_onnx("b.onnx",
                       ONNX_MODEL(ONNX_INPUT("x", "N") ONNX_NODE("Relu", "x", "y") ONNX_OUTPUT("y", "N")));
    shell_expect("irvalidate --strict b.onnx", 0, "1 deferred");
}

TEST(names_and_paths_stay_text) {
    scratch_write_onnx("\x1b[2J\n\xff.onnx",
                       ONNX_MODEL(ONNX_NODE_WITH("Relu", "'\\1b[1m'", "y", "name: 'n\\0a\\00\\ff\\22'")
                                      ONNX_OUTPUT("y", "2")));
    shell_expect("irvalidate .", 1, "./\\x1b[2J\\x0a\\xff.onnx: ");
    expect_words(shell_output, "node 0 'n\\x0a\\x00\\xff\"' (Relu)");
    expect_words(shell_output, ": error G003: ");
    assert_null(strpbrk(shell_output, "\x1b\xff"));

    shell_run("irvalidate --format=json .", 1);
    json_t *report = json_loads(shell_output, 0, NULL);
    const char *path = "", *node = "";
    assert_int_equal(json_unpack(report, "{s[{ss s[{s{ss}}]}]}", "files", "path", &path, "findings", "place",
                                 "node_name", &node),
                     0);
    assert_string_equal(path, "./\\x1b[2J\\x0a\\xff.onnx");
    assert_string_equal(node, "n\\x0a\\x00\\xff\"");
    json_decref(report);

    scratch_write_onnx("b", ONNX_MODEL(ONNX_INPUT("'\\1b'", "'\\07'") ONNX_OUTPUT("'\\1b'", "'\\07'")));
    shell_expect("irpack info b", 0, "input  \\x1b: f32[\\x07]\n");
    shell_expect("irvalidate '--\x1b'", 2, "'--\\x1b'");
}

static void write_damaged_tensors(uint32_t count) {
    enum { SIZE = 8192 };
    scratch_write_irp("a.irp", count, SIZE);
    fixture file = scratch_read("a.irp");
    for (size_t i = 0; i < count; i++) file.bytes[file.size - 1 - i * SIZE] ^= 1;
    scratch_write("a.irp", file.bytes, file.size);
    free(file.bytes);
}

TEST(findings_that_repeat_are_folded_and_counted) {
    write_damaged_tensors(3);
    shell_expect("irvalidate a.irp | grep -c 'error C013'", 0, "3\n");
    write_damaged_tensors(4);
    shell_expect("irvalidate a.irp | grep -c 'error C013'", 0, "1\n");
    shell_expect("irvalidate a.irp", 1, "a.irp: note: 3 more like that, at tensor 1");
    write_damaged_tensors(150);
    shell_expect("irvalidate a.irp", 1, "a.irp: note: 149 more like that");
    expect_words(shell_output,
                 "\na.irp: invalid, 150 errors; fetch or copy the file again (see --explain C013)\n");
    assert_null(strstr(shell_output, "more findings"));
}

TEST(report_says_when_findings_were_capped) {
    write_damaged_tensors(101);
    shell_expect("irpack info a.irp", 1, "more findings");
    shell_expect("irvalidate --format json a.irp", 1, "\"findings_capped\": true");
}

TEST(folder_scan_is_sorted_recursive_and_ends) {
    shell_run(
        "mkdir -p m/b.onnx/deep m/none && ln -s .. m/b.onnx/up && ln -s b.onnx m/twin && ln -s loop m/loop "
        "&& "
        "mkfifo m/d.onnx && ln -s /dev/zero m/e.irp && ln -s nowhere m/f.onnx && echo {} >m/none/config.json",
        0);
    scratch_write_onnx("m/c.ONNX", ONNX_MODEL(ONNX_RELU));
    scratch_write_onnx("m/b.onnx/deep/x.onnx", ONNX_MODEL(ONNX_RELU));
    scratch_write("m/a.pte", UNREAD, sizeof UNREAD);
    shell_expect("irvalidate m/", 2, "7 files: 2 valid, 0 invalid, 5 could not be checked");
    shell_run("irvalidate m | cut -d: -f1 | uniq", 0);
    assert_string_equal(
        shell_output,
        "m/a.pte\nm/b.onnx/deep/x.onnx\nm/c.ONNX\nm/d.onnx\nm/e.irp\nm/f.onnx\nm/loop\n7 files\n");
    shell_expect("irvalidate m/c.ONNX m/none", 2, "m/none: error F007: no file");
}

TEST(streams_are_read_but_have_no_side_files) {
    scratch_write_irp("a.irp", 2, 100000);
    shell_expect("cat a.irp | irvalidate -", 0, "-: valid");
    shell_expect("irvalidate - <a.irp", 0, "-: valid");
    shell_expect("mkfifo pipe; cat a.irp >pipe & irvalidate pipe", 0, "pipe: valid");
    shell_expect(": | irvalidate -", 1, "empty");
    shell_expect("cat a.irp | TMPDIR=absent irvalidate -", 2, "temporary file in 'absent'");
    shell_run("cat a.irp | TMPDIR=. irpack convert - b.irp", 0);
    expect_same_bytes("a.irp", "b.irp");
    assert_int_equal(scratch_entry_count(), 4);
    scratch_write_onnx("a.onnx", ONNX_WITH_SIDE_FILE("4", "side"));
    scratch_write_zeros("side", 16);
    shell_expect("irvalidate - <a.onnx", 2, "name the model by its path");
}

TEST(conversion_through_json_gives_the_same_bytes_silently) {
    scratch_write_onnx("a.onnx", VENDOR_MODEL);
    shell_run("irpack convert a.onnx a.irp && irpack convert a.irp a.json && irpack convert a.json b.irp", 0);
    assert_string_equal(shell_output, "");
    expect_same_bytes("a.irp", "b.irp");
}

TEST(failed_write_gives_a_message_and_no_signal) {
    scratch_write_irp("a.irp", 1, 100000);
    shell_expect("ulimit -f 8; irpack convert a.irp b.irp", 2,
                 "b.irp: error F007: cannot write: File too large");
    static const char *const scripts[] = {"irvalidate a.irp >/dev/full",
                                          "irvalidate --format json a.irp >/dev/full",
                                          "irpack info a.irp >/dev/full"};
    for (size_t i = 0; i < IRP_COUNT(scripts); i++) shell_expect(scripts[i], 2, "No space left");
    shell_expect("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; irvalidate a.irp >&4", 2, "Broken pipe");
}

#define DEFAULT(name) ONNX_INPUT(name, "1") ONNX_INITIALIZER(name, "1", "1", "float_data: [1]")
#define FOUR_DEFAULTS(name) DEFAULT(name "1") DEFAULT(name "2") DEFAULT(name "3") DEFAULT(name "4")

TEST(info_lists_ports_operators_and_weights) {
    scratch_write_onnx("a.onnx", VENDOR_MODEL);
    shell_expect("irpack info a.onnx", 0,
                 "  input  x: f32[N,2]\n"
                 "  output y: f32[2]\n"
                 "for all sizes: 1 of 1 deferred node proved\n"
                 "operators: 4 nodes (0 proved, 1 deferred, 3 unchecked) in 1 graph\n"
                 "       1 Relu\n"
                 "       1 one.Op (unchecked)\n"
                 "       2 two.Op (unchecked)\n");
    scratch_write_irp("a.irp", 3, 5000);
    shell_expect("irpack info a.irp", 0, "weights: 15000 bytes in 3 buffers, verified\n");
    scratch_write_onnx("a.onnx", ONNX_MODEL(ONNX_RELU FOUR_DEFAULTS("a") FOUR_DEFAULTS("b")));
    shell_expect("irpack info a.onnx", 0, "  input  b4: f32[1] (has a default)\n");
    scratch_write_onnx("a.onnx", ONNX_MODEL(ONNX_RELU FOUR_DEFAULTS("a") FOUR_DEFAULTS("b") DEFAULT("c")));
    shell_expect("irpack info a.onnx", 0, "  input  x: f32[2]\n  and 9 inputs that have defaults\n");
}

TEST(help_version_and_explain_succeed) {
    shell_expect("irvalidate --help", 0, "Usage: irvalidate");
    shell_expect("irpack convert -h", 0, "convert IN OUT");
    shell_expect("irvalidate --version", 0, "irvalidate " IRP_VERSION "\n");
    shell_expect("irpack --version", 0, "irpack " IRP_VERSION "\n");
    shell_expect("irvalidate --explain f002", 0, "git lfs pull");
}

TEST(wrong_usage_is_named) {
    static const char *const mistakes[][2] = {
        {"irvalidate", "name a file"},          {"irvalidate --explain Z999", "no rule 'Z999'"},
        {"irvalidate --format xml a", "'xml'"}, {"irvalidate --threads -1 a", "'-1'"},
        {"irvalidate --threads 2x a", "'2x'"},  {"irvalidate a --threads", "must follow '--threads'"},
        {"irvalidate -xy a", "option '-x'"},    {"irvalidate --strict=1 a", "'--strict=1'"},
        {"irvalidate - -", "only once"},        {"irpack", "name a command"},
        {"irpack pack a", "no command 'pack'"}, {"irpack convert a", "convert IN OUT"},
        {"irpack info a b", "info MODEL"},      {"irpack info --any a", "option '--any'"}};
    for (size_t i = 0; i < IRP_COUNT(mistakes); i++) shell_expect(mistakes[i][0], 2, mistakes[i][1]);
}

static void write_models_to_bind(void) {
    shell_run("mkdir d", 0);
    scratch_write_onnx("d/fixed.onnx",
                       ONNX_MODEL(ONNX_INPUT("z", "2") ONNX_NODE("Relu", "z", "y") ONNX_OUTPUT("y", "2")));
    scratch_write_onnx("d/sum.onnx", ONNX_MODEL(ONNX_INPUT("x", "N 2") ONNX_INPUT("a=b", "M 2")
                                                    ONNX_NODE("Add", "x a=b", "y") ONNX_OUTPUT("y", "K 2")));
}

TEST(bindings_prove_nodes_or_show_their_faults) {
    write_models_to_bind();
    shell_expect("irvalidate --dim N=3 d/sum.onnx", 0, "0 proved, 1 deferred");
    shell_expect("irvalidate --dim N=3 --dim=M=1 d/sum.onnx", 0, "1 proved, 0 deferred");
    shell_expect("irvalidate d/sum.onnx --shape x=3X2 --shape a=b=3,2", 0, "1 proved, 0 deferred");
    shell_expect("irvalidate --dim N=3 --dim M=2 d/sum.onnx", 1, "O011");
    shell_expect("irvalidate --shape x= d/sum.onnx", 2, "R001: input 'x' is f32[N,2], so it cannot be f32[]");
    shell_expect("irvalidate --shape z=2 --shape z=2 d/fixed.onnx", 0, "1 proved");
    shell_expect("irvalidate --dim N=3 --shape x=4x2 d/sum.onnx", 2, "'N' is bound to both 3 and 4");
}

TEST(a_name_that_the_model_lacks_is_a_mistake_only_for_one_file) {
    write_models_to_bind();
    shell_expect("irvalidate --dim n=3 d/sum.onnx", 2, "the model has no dimension named 'n'");
    shell_expect("irvalidate --shape z=2 d/sum.onnx", 2, "the model has no input named 'z'");
    shell_expect("irvalidate --dim N=3 --shape a=b=3x2 d", 0, "2 files: 2 valid");
    assert_null(strstr(shell_output, "1 deferred"));
    shell_expect("irvalidate --dim N=3 d/sum.onnx d/fixed.onnx", 0, "2 files: 2 valid");
    shell_expect("irvalidate --shape z=3 d", 2, "2 files: 1 valid, 0 invalid, 1 could not be checked");
}

TEST(a_mistyped_binding_is_shown_with_the_right_form) {
    static const char *const mistakes[] = {
        "dim N",        "dim N=",      "dim N=-1",
        "dim N=1x2",    "dim N=1.5",   "dim N=9223372036854775808",
        "shape x",      "shape x=1x",  "shape x=x1",
        "shape x=1xx2", "shape x=1xN", "shape x=1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1"};
    for (size_t i = 0; i < 2 * IRP_COUNT(mistakes); i++) {
        char script[128];
        const char *mistake = mistakes[i / 2];
        (void)snprintf(script, sizeof script, "%s a --%s", i % 2 ? "irpack info" : "irvalidate", mistake);
        shell_expect(script, 2, mistake[0] == 'd' ? "--dim takes NAME=SIZE" : "--shape takes INPUT=SIZES");
        expect_words(shell_output, strchr(mistake, ' ') + 1);
    }
}

TEST(convert_writes_the_bound_model_or_nothing) {
    write_models_to_bind();
    shell_expect("irpack convert d/sum.onnx a.irp --dim N=3 --dim M=1 && irvalidate a.irp", 0,
                 "1 proved, 0 deferred");
    shell_expect("irpack info a.irp", 0, "f32[3,2]");
    shell_run("irpack convert d/sum.onnx b.irp && irpack convert b.irp b.irp --shape x=3x2 --dim M=1", 0);
    expect_same_bytes("a.irp", "b.irp");
    shell_expect("irpack convert d/sum.onnx c.irp --dim N=3 --dim M=2", 1, "O011");
    shell_expect("irpack convert d/sum.onnx c.irp --dim n=3", 2, "R001");
    shell_run("test ! -e c.irp", 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(verdict_says_what_was_and_was_not_checked),
        SCRATCH_TEST(refused_codegen_leaves_no_folder_of_its_own),
        SCRATCH_TEST(json_report_says_the_same),
        SCRATCH_TEST(run_takes_inputs_by_name_or_by_position),
        SCRATCH_TEST(run_names_what_is_wrong_and_writes_nothing),
        SCRATCH_TEST(compare_says_what_it_compared_and_where_models_part),
        SCRATCH_TEST(invalid_outranks_could_not_check_which_outranks_valid),
        SCRATCH_TEST(strict_fails_warnings_and_unchecked_nodes_but_not_deferred_ones),
        SCRATCH_TEST(names_and_paths_stay_text),
        SCRATCH_TEST(findings_that_repeat_are_folded_and_counted),
        SCRATCH_TEST(report_says_when_findings_were_capped),
        SCRATCH_TEST(folder_scan_is_sorted_recursive_and_ends),
        SCRATCH_TEST(streams_are_read_but_have_no_side_files),
        SCRATCH_TEST(conversion_through_json_gives_the_same_bytes_silently),
        SCRATCH_TEST(failed_write_gives_a_message_and_no_signal),
        SCRATCH_TEST(info_lists_ports_operators_and_weights),
        SCRATCH_TEST(help_version_and_explain_succeed),
        SCRATCH_TEST(wrong_usage_is_named),
        SCRATCH_TEST(bindings_prove_nodes_or_show_their_faults),
        SCRATCH_TEST(a_name_that_the_model_lacks_is_a_mistake_only_for_one_file),
        SCRATCH_TEST(a_mistyped_binding_is_shown_with_the_right_form),
        SCRATCH_TEST(convert_writes_the_bound_model_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
