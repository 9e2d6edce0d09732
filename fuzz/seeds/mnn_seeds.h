/* Valid MNN models, in the language of tests/support/flatbuffers_writer.h, and the parts that tests share. */
#ifndef IRP_FUZZ_MNN_SEEDS_H
#define IRP_FUZZ_MNN_SEEDS_H

#include "convert/mnn/importer.h"
#include "tests/support/flatbuffers_writer.h"

/* clang-format off */
#define MNN_OP(type, in, out, rest) "oplists{type=" #type " inputIndexes=" in " outputIndexes=" out " " rest "} "
#define MNN_INPUT(dims, rest) "oplists{type=34 outputIndexes=0 main=Input{dims=" dims " " rest "}} "
#define MNN_INTS(out, dims, values) MNN_OP(11, "", out, "main=Blob{dataType=3 dims=" dims " int32s=" values "}")
#define MNN_NAMES "tensorName=x,a,b,c,d,e "
/* Tensor 1 is a convolution of tensor 0, from 2 channels to 2, by a kernel of 1 by 2. */
#define MNN_CONV(type, common, rest) MNN_NAMES MNN_INPUT("1,2,5,6", "") \
    MNN_OP(type, "0", "1", "main=Convolution2D{common{kernelX=2 outputCount=2 inputCount=2 " common "} " rest "}")
#define MNN_WEIGHTS "weight=f32:1,-2,3,0.5,-1,2,0.25,4 bias=1,-1"
#define MNN_PACKED(rest) MNN_CONV(12, "", "bias=1,-1 quanParameter{quantScale=1 " rest "}")
#define MNN_DENSE(codes) "type=1 buffer=u8:2+u16:2,4+u8:3+i8:5,-3,1+u8:" codes
#define MNN_SPARSE(steps) "type=2 buffer=u8:2+u16:2,4+u32:3+u8:4," steps ",2+i8:-2,1+u8:160"
#define MNN_RASTER(region) MNN_NAMES MNN_INPUT("2,3", "dformat=0") MNN_OP(128, "0", "1", \
    "main=Extra{attr{key=shape list{i=3,2}} attr{key=region list{i=" region "}}}")
#define MNN_ON_IMAGE(type, rest) MNN_NAMES MNN_INPUT("1,3,6,7", "") MNN_OP(type, "0", "1", rest)

static const struct {
    const char *name, *text;
} mnn_seeds[] = {
    {"plain", MNN_CONV(12, "pads=1,0,0,2 strideX=2 relu6=1", MNN_WEIGHTS)},
    {"transposed", MNN_CONV(17, "strideX=2 padX=1", MNN_WEIGHTS)},
    {"halves", MNN_PACKED("type=3 buffer=f16:1,-2,3,0.5,-1,2,0.25,4")},
    {"dense", MNN_PACKED("alpha=0.5,2 " MNN_DENSE("24,146"))},
    {"asymmetric", MNN_PACKED("readType=2 aMin=-4 alpha=-1,0.5,3,2 " MNN_DENSE("24,146"))},
    {"sparse", MNN_PACKED("alpha=0.5,2 " MNN_SPARSE("18,64"))},
    {"bytes", MNN_PACKED("alpha=0.5,2 type=4 buffer=1,-2,3,4,5,-6,7,8")},
    {"raster", MNN_RASTER("0,0,1,3,0,0,2,1,1,3,2")},
    {"average", MNN_ON_IMAGE(47, "main=Pool{type=1 kernelX=3 kernelY=3 strideX=2 strideY=2 padX=1 padY=1}")},
    {"bilinear", MNN_ON_IMAGE(35, "main=Interp{resizeType=2 outputWidth=9 outputHeight=11 halfPixelCenters=1}")},
    {"nearest", MNN_ON_IMAGE(35, "main=Interp{resizeType=1 widthScale=2 heightScale=2}")},
    {"scale", MNN_ON_IMAGE(77, "main=Scale{channels=3 scaleData=1,2,3 biasData=4,5,6}")},
    {"reshape", MNN_ON_IMAGE(73, "main=Reshape{dims=1,6,3,7 dimType=1}")},
    {"torch", MNN_ON_IMAGE(35, "main=Interp{resizeType=2 outputWidth=9 outputHeight=11 ctm=3}")},
    {"corners", MNN_ON_IMAGE(35, "main=Interp{resizeType=2 outputWidth=9 outputHeight=4 alignCorners=1}")},
    {"points", MNN_NAMES MNN_INPUT("1,3,6,7", "") MNN_OP(83, "0", "1,2", "main=Slice{axis=2 slicePoints=2}")},
    {"sizes", MNN_NAMES MNN_INPUT("5,2", "dformat=0")
        MNN_OP(83, "0", "1,2", "main=Slice{slicePoints=-1,2 sourceType=1}")},
    {"part", MNN_NAMES MNN_INPUT("3,4", "dformat=1") MNN_INTS("1", "2", "1,1") MNN_INTS("2", "2", "-1,2")
        MNN_OP(84, "0,1,2", "3", "")},
    {"product", MNN_NAMES MNN_INPUT("3,4", "dformat=0") MNN_OP(39, "0,0", "1", "main=MatMul{transposeB=1}")},
    {"select", MNN_NAMES MNN_INPUT("3,4", "dformat=0") MNN_OP(101, "0", "1", "main=UnaryOp{opType=4}")
        MNN_OP(7, "0,1", "2", "main=BinaryOp{opType=10}") MNN_OP(257, "2,0,1", "3", "")},
    {"scatter", MNN_NAMES MNN_INPUT("2,3", "dformat=0") MNN_INTS("1", "2,1", "3,1") MNN_INTS("2", "2", "4,3")
        MNN_OP(118, "1,0,2", "3", "")},
    {"fill", MNN_NAMES MNN_INPUT("2,3", "dformat=0") MNN_OP(80, "0", "1", "") MNN_OP(66, "0", "2", "")
        MNN_OP(27, "1,2", "3", "") MNN_OP(9, "3", "4", "main=CastParam{srcT=3 dstT=1}")
        MNN_OP(44, "0,4", "5", "main=PackParam{axis=1}")},
    {"int8", MNN_NAMES MNN_INPUT("1,2,5,6", "") MNN_OP(517, "0", "1", "main=QuantizedFloatParam{tensorScale=50,20}")
        MNN_OP(513, "1", "2", "main=Convolution2D{common{kernelX=2 outputCount=2 inputCount=2} "
            "symmetricQuan{weight=1,-2,3,4,5,-6,7,8 bias=9,-9 scale=0.3137,0.1171}}")
        MNN_OP(514, "2", "3", "main=QuantizedFloatParam{tensorScale=0.5,2}")},
    {"strided", MNN_NAMES MNN_INPUT("3,4", "dformat=1") MNN_INTS("1", "2", "1,3") MNN_INTS("2", "2", "2,0")
        MNN_INTS("3", "2", "1,-1") MNN_OP(91, "0,1,2,3", "4", "main=StridedSliceParam{shrinkAxisMask=1 endMask=2}")},
};
/* clang-format on */

#endif
