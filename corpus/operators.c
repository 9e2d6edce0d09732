/* The O rules, and other rules as operators break them. */
#include "corpus/cases.h"

#define UNARY(x, y, node) "input x " x "; result y " y ";" node "; end y;"
#define BINARY(a, b, y, node) "input a " a "; input b " b "; result y " y ";" node "; end y;"
#define RESHAPE(length, target, options) \
    "constant s i64[" length "] data=i64:" target ";" UNARY("f32[6]", "f32[*]", "Reshape x s > y " options)
#define CONV(x, w, options) BINARY("f32[" x "]", "f32[" w "]", "f32[*]", "Conv a b > y " options)
#define POOL(options) UNARY("f32[1,1,2]", "f32[*]", "MaxPool x > y " options)

const corpus_case corpus_operators[] = {
    {"O001-code", "#65535 >; end;"},
    {"T009-result-order", UNARY("f32[1,1,1,1] layout=nhwc", "f32[*]", "MaxPool x > y kernel_shape=ints:1,1")},
    {"O002-code-0", "#0 >; end;"},
    {"O002-custom-without-name", "Custom >; end;"},
    {"O003-inputs", UNARY("f32[]", "f32[]", "Add x > y")},
    {"O003-outputs", "input x f32[]; Relu x >; end;"},
    {"O004-input", UNARY("f32[]", "f32[]", "Add x - > y")},
    {"O004-output", "input x f32[]; Relu x > -; end;"},
    {"O004-capture", "input x f32[]; end captures=1;" RECIPE_CUSTOM("- >") "body=graph:0; end;"},
    {"O005-missing", RESHAPE("1", "6", "attributes=0")},
    {"O005-extra", UNARY("f32[]", "f32[]", "Relu x > y alpha=float:1")},
    {"O005-kind", RESHAPE("1", "6", "allowzero=float:0")},
    {"O005-two-values-for-one", RECIPE_CUSTOM(">") "a=int:1,2; end;"},
    {"O005-string-past-list", RECIPE_CUSTOM(">") "a=strings:+i32:9; end;"},
    {"O005-names-a-result", UNARY("f32[]", "f32[]", "Relu x > y;" RECIPE_CUSTOM(">") "a=tensor:y")},
    {"O006-stride-0", POOL("kernel_shape=ints:1 strides=ints:0")},
    {"O006-list-length", POOL("kernel_shape=ints:1 pads=ints:0")},
    {"O006-no-kernel", POOL("")},
    {"O006-auto-pad-and-pads", POOL("kernel_shape=ints:2 auto_pad=int:1 pads=ints:1,0")},
    {"O007-not-taken", UNARY("bool[]", "bool[]", "Relu x > y")},
    {"O007-mixed", BINARY("f32[]", "f64[]", "f32[]", "Add a b > y")},
    {"O008-scalar-factor", UNARY("f32[]", "f32[]", "MatMul x x > y")},
    {"O008-filter-rank", CONV("1,1,1", "1,1,1,1", "")},
    {"O009-shape", UNARY("f32[2]", "f32[1]", "Relu x > y")},
    {"O009-rank", UNARY("f32[1]", "f32[]", "Relu x > y")},
    {"O009-element", UNARY("f32[]", "f16[]", "Relu x > y")},
    {"O010-copied-dimension", RESHAPE("2", "6,0", "")},
    {"O010-scan-axis", "input e f32[]; end;"
                       "input x f32[2];"
                       "Scan x > body=graph:0 num_scan_inputs=int:1 scan_input_axes=ints:1; end;"},
    {"O011-two-against-three", BINARY("f32[2]", "f32[3]", "f32[3]", "Add a b > y")},
    {"O012-inner-dimension", BINARY("f32[1,2]", "f32[3,1]", "f32[1,1]", "MatMul a b > y")},
    {"O012-kernel-shape", CONV("1,1,2", "1,1,1", "kernel_shape=ints:2")},
    {"O013-count", RESHAPE("1", "7", "")},
    {"O013-remainder", RESHAPE("2", "4,-1", "")},
    {"O013-two-inferred", RESHAPE("2", "-1,-1", "")},
    {"O014-channels", CONV("1,2,1", "1,3,1", "")},
    {"O014-groups", CONV("1,2,1", "3,1,1", "group=int:2")},
    {"O015-bias", "input c f32[2];" BINARY("f32[1,1,1]", "f32[1,1,1]", "f32[*]", "Conv a b c > y")},
    {"O016-past-input", CONV("1,1,2", "1,1,3", "")},
    {"O016-only-padding", POOL("kernel_shape=ints:1 pads=ints:1,0")},
    {"O017-gather-index", "constant i i64[] data=i64:2;" UNARY("f32[2]", "f32[]", "Gather x i > y")},
    {"O017-region",
     UNARY("f32[2]", "f32[3]", "Raster x > y shape=ints:3 regions=ints:0,1,1,3,0,0,0,1,0,0,0,1")},
    {"O018-zero-divisor", "constant d i64[] data=i64:0;" UNARY("i64[]", "i64[]", "Div x d > y")},

    {"C010-name-on-row-attribute",
     RECIPE_CUSTOM(">") "a=int:1; end;",
     {SET_RECORD(ATTRIBUTES, 3, IRP_ATTRIBUTE_NAME_END, 4, 1)}},
    {"C014-result-rank", RESHAPE("17", "6,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1", "")},
    {"T003-reshape-target", RESHAPE("1", "-2", "")},
    {"T004-result", BINARY("f32[0x100000000,1]", "f32[0x100000000]", "f32[*]", "Add a b > y")},
    {"T009-blocked-operand", UNARY("f32[1,1,1,1] layout=nc4hw4", "f32[*]", "Relu x > y")},
    {NULL},
};
