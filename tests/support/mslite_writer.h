/* Pieces of text for fb_write that make MindSpore Lite models. Tensors and nodes are numbered as they come.
 */
#ifndef IRP_TESTS_MSLITE_WRITER_H
#define IRP_TESTS_MSLITE_WRITER_H

#include "convert/mslite/schema.h"
#include "tests/support/flatbuffers_writer.h"

/* clang-format off */
#define MS_PORTS(inputs, outputs) "inputIndex=" inputs " outputIndex=" outputs " "
#define MS_TENSOR(fields) "allTensors{ " fields " } "
#define MS_VALUE(name, dims) MS_TENSOR("name=" name " nodeType=2 dataType=43 format=1 dims=" dims)
#define MS_FLOATS(dims, values) MS_TENSOR("dataType=43 format=1 dims=" dims " data=f32:" values)
#define MS_INTS(dims, values) MS_TENSOR("dataType=34 dims=" dims " data=i32:" values)
#define MS_NODE(op, options, inputs, outputs) \
    "nodes{ name=n primitive{ value=" op "{ " options " } } " MS_PORTS(inputs, outputs) "} "
#define MS_SUBGRAPH(inputs, outputs, nodes) \
    "subGraph{ name=g inputIndices=" inputs " outputIndices=" outputs " nodeIndices=" nodes " tensorIndices=0 } "
/* Scales, as the bits of a double. */
#define MS_HALF "quantParams{ inited=1 scale=4602678819172646912 } "
#define MS_TWO "quantParams{ inited=1 scale=4611686018427387904 } "

/* One node from x, tensor 0, to y, tensor 1, whose shape is left to the rule. */
#define MS_ONE(dims, op, options, inputs) \
    MS_PORTS("0", "1") MS_VALUE("x", dims) MS_VALUE("y", "") MS_NODE(op, options, inputs, "1")
#define MS_CONV(dims, options, inputs) \
    MS_ONE(dims, "Conv2DFusion", "format=1 stride=1,1 dilation=1,1 group=1 " options, inputs)
/* clang-format on */

#endif
