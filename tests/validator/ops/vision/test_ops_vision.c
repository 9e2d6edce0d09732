/* Sampling, regions, spreading, and norms over windows. */
#include "tests/support/proof_case.h"
#include "tests/support/unit.h"

#define SQUARE "f32[1,1,2,2]~1,2,3,4"
#define LINE "f32[1,1,3]~1,2,4"

/* clang-format off */
TEST(grid_sample) {
    OP_CASES({"GridSample", SQUARE " f32[1,1,3,2]~0,0,0.5,-0.5,-1,-1", "", "f32[1,1,1,3]=2.5,2,0.25"},
             {"GridSample", LINE " f32[1,4,1]~-0.5,0.5,9,nan", "'mode':'nearest','align_corners':1", "f32[1,1,4]=1,4,0,nan"},
             {"GridSample", LINE " f32[1,3,1]~-3,inf,-inf", "'padding_mode':'border'", "f32[1,1,3]=1,4,1"},
             {"GridSample", LINE " f32[1,2,1]~-2,3", "'padding_mode':'reflection','align_corners':1", "f32[1,1,2]=2,1"},
             {"GridSample", LINE " f32[1,2,1]~-2,2", "'padding_mode':'reflection'", "f32[1,1,2]=2,2"},
             {"GridSample", "f32[1,1,1]~7 f32[1,1,1]~5", "'padding_mode':'reflection','align_corners':1", "f32[1,1,1]=7"},
             {"GridSample", LINE " f32[1,1,1]~0.5", "'mode':'cubic','align_corners':1", "f32[1,1,1]=3.46875"},
             {"GridSample", "u8[1,1,4]~100,100,100,100 f32[1,6,1]~0.274,-0.46,-0.918,0.627,0.213,0.087", "'mode':'cubic','padding_mode':'border'",
              "u8[1,1,6]=100,100,100,100,100,100"},
             {"GridSample", "i8[1,1,2]~-1,-4 f64[1,1,1]~0", "", "i8[1,1,1]=-2"},
             {"GridSample", "f32[*] f32[2,5,6,7,3]", "", "f32[2,?,5,6,7]"},
             {"GridSample", "f32[2,3,1,4] f32[2,5,6,2]", "", "f32[2,3,5,6]"},
             {"GridSample", "f32[2,3,0,4] f32[2,5,6,2]", "", "O016"},
             {"GridSample", "f32[2,3,1,4] f32[1,5,6,2]", "", "O012"},
             {"GridSample", "f32[2,3,1,4] f32[2,5,6,3]", "", "O012"},
             {"GridSample", "f32[2,3,1,4] f32[2,5,2]", "", "O008"});
}

TEST(affine_grid) {
    OP_CASES({"AffineGrid", "f32[1,2,3]~2,0,1,0,1,0 i64[4]=1,9,1,2", "", "f32[1,1,2,2]=0,0,2,0"},
             {"AffineGrid", "f32[1,2,3]~2,0,1,0,1,0 i64[4]=1,9,1,2", "'align_corners':1", "f32[1,1,2,2]=-1,1,3,1"},
             {"AffineGrid", "f32[2,3,4] i64[5]", "", "f32[2,?,?,?,3]"},
             {"AffineGrid", "f32[*] i64[6]", "", "O012"},
             {"AffineGrid", "f32[*] i64[3]", "", "O012"},
             {"AffineGrid", "f32[2,4,5] i64[?]", "", "O012"},
             {"AffineGrid", "f32[2,2,3] i64[5]", "", "O012"},
             {"AffineGrid", "f32[2,2,4] i64[4]", "", "O012"},
             {"AffineGrid", "f32[2,2,3] i64[4]=1,1,1,1", "", "O012"},
             {"AffineGrid", "f32[2,2,3] i64[4]=2,1,1,0", "", "T003"});
}

#define DEFORM "f32[2,4,5,5] f32[6,4,2,3] "
TEST(deform_conv) {
    OP_CASES({"DeformConv", LINE " f32[1,1,2]=1,10 f32[1,2,2]~0.5,-9,0,0.5 f32[1]=100 f32[1,2,2]~2,1,1,1", "", "f32[1,1,2]=123,120"},
             {"DeformConv", "f32[1,1,0]~ f32[1,1,1]=1 f32[1,1,1]~0", "'pads':[1,0]", "f32[1,1,1]=0"},
             {"DeformConv", DEFORM "f32[2,24,4,3] f32[6] f32[2,12,4,3]", "'offset_group':2", "f32[2,6,4,3]"},
             {"DeformConv", DEFORM "f32[2,36,4,3]", "'offset_group':3", "O014"},
             {"DeformConv", DEFORM "f32[2,12,4,3]", "'group':2", "O014"},
             {"DeformConv", DEFORM "f32[2,13,4,3]", "", "O012"},
             {"DeformConv", DEFORM "f32[1,12,4,3]", "", "O012"},
             {"DeformConv", DEFORM "f32[2,12,4,4]", "", "O012"},
             {"DeformConv", DEFORM "f32[2,12,4,3] f32[5]", "", "O015"},
             {"DeformConv", DEFORM "f32[2,12,4,3] - f32[2,12,4,3]", "", "O012"});
}

#define IMAGES "f32[2,3,8,8] "
TEST(roi_align) {
    OP_CASES({"RoiAlign", SQUARE " f32[1,4]~0,0,2,2 i64[1]=0", "'output_width':2", "f32[1,1,1,2]=2,3"},
             {"RoiAlign", SQUARE " f32[1,4]~0,0,0,0 i64[1]=0", "'coordinate_transformation_mode':'output_half_pixel','mode':'max'", "f32[1,1,1,1]=1"},
             {"RoiAlign", SQUARE " f32[2,4]~2,2,0,0,nan,0,2,2 i64[2]=0,0", "", "f32[2,1,1,1]=0,0"},
             {"RoiAlign", "f32[1,1,0,2]~ f32[1,4]~0,0,1,1 i64[1]=0", "", "f32[1,1,1,1]=0"},
             {"RoiAlign", SQUARE " f32[1,4]~0,0,inf,inf i64[1]=0", "", "run:R004"},
             {"RoiAlign", SQUARE " f32[1,4]~0,0,2,2 i64[1]~1", "", "run:O017"},
             {"RoiAlign", IMAGES "f32[2,4] i64[2]=0,1", "'output_height':7", "f32[2,3,7,1]"},
             {"RoiAlign", IMAGES "f32[2,4] i64[2]=0,2", "", "O017"},
             {"RoiAlign", IMAGES "f32[2,4] i64[2]=-1,1", "", "O017"},
             {"RoiAlign", IMAGES "f32[2,4] i64[3]", "", "O012"},
             {"RoiAlign", IMAGES "f32[2,5] i64[2]", "", "O012"},
             {"RoiAlign", IMAGES "f32[2,4] i64[2]", "'output_height':0", "O006"},
             {"RoiAlign", IMAGES "f32[2,4] i64[2]", "'sampling_ratio':-1", "O006"});
}

#define POOLED "'pooled_shape':[1,2]"
TEST(max_roi_pool) {
    OP_CASES({"MaxRoiPool", SQUARE " f32[3,5]~0,0,0,1,1,0,1,0,2,0,0,-inf,0,inf,nan", POOLED, "f32[3,1,1,2]=3,4,2,0,0,0"},
             {"MaxRoiPool", IMAGES "f32[2,5]=1.9,9,9,9,9,-0.9,-9,0,0,0", POOLED, "f32[2,3,1,2]"},
             {"MaxRoiPool", IMAGES "f32[1,5]=2,0,0,0,0", POOLED, "O017"},
             {"MaxRoiPool", IMAGES "f32[1,5]=-1,0,0,0,0", POOLED, "O017"},
             {"MaxRoiPool", IMAGES "f32[1,5]=nan,0,0,0,0", POOLED, "O017"},
             {"MaxRoiPool", IMAGES "f32[1,4]", POOLED, "O012"},
             {"MaxRoiPool", IMAGES "f32[1,5]", "'pooled_shape':[2]", "O006"},
             {"MaxRoiPool", IMAGES "f32[1,5]", "'pooled_shape':[2,0]", "O006"},
             {"MaxRoiPool", IMAGES "f32[1,5]", POOLED ",'spatial_scale':0", "O006"});
}

TEST(col2im) {
    OP_CASES({"Col2Im", "i32[1,2,2]~1,2,10,20 i64[1]=3 i64[1]=2", "", "i32[1,1,3]=1,12,20"},
             {"Col2Im", "f32[1,2,2]~1,2,10,20 i64[1]=4 i64[1]=2", "'pads':[1,0],'strides':[2],'dilations':[2]", "f32[1,1,4]=0,12,0,20"},
             {"Col2Im", "f32[2,12,1] i64[2]=2,3 i64[2]=2,3", "", "f32[2,2,2,3]"},
             {"Col2Im", "f32[2,12,1] i64[2] i64[2]", "", "f32[2,?,?,?]"},
             {"Col2Im", "f32[2,13,1] i64[2]=2,3 i64[2]=2,3", "", "O014"},
             {"Col2Im", "f32[2,0,1] i64[2]=2,3 i64[2]=2,3", "", "O014"},
             {"Col2Im", "f32[2,12,2] i64[2]=2,3 i64[2]=2,3", "", "O012"},
             {"Col2Im", "f32[2,12,1] i64[2]=2,2 i64[2]=2,3", "", "O016"},
             {"Col2Im", "f32[2,12,1] i64[2]=2,3 i64[2]=2,0", "", "O006"},
             {"Col2Im", "f32[2,1,1] i64[1]=0 i64[1]=1", "'pads':[1,0]", "T003"},
             {"Col2Im", "f32[2,1,1] i64[1]=9223372036854775807 i64[1]=1", "", "T004"},
             {"Col2Im", "f32[2,12,1] i64[2] i64[3]", "", "O012"},
             {"Col2Im", "f32[2,12,1] i64[0] i64[0]", "", "O012"},
             {"Col2Im", "f32[2,12,1] i64[2] i64[2]", "'pads':[0,0]", "O006"});
}

#define PAIR "f32[1,1,2] i64[1,1,2]"
#define BY_TWO "'kernel_shape':[2],'strides':[2]"
TEST(max_unpool) {
    OP_CASES({"MaxUnpool", "f32[1,1,3]~5,6,7 i64[1,1,3]~5,0,5", BY_TWO, "f32[1,1,6]=6,0,0,0,0,7"},
             {"MaxUnpool", PAIR "=0,3", BY_TWO, "f32[1,1,4]"},
             {"MaxUnpool", PAIR "=0,4", BY_TWO, "O017"},
             {"MaxUnpool", PAIR "=-1,3", BY_TWO, "O017"},
             {"MaxUnpool", PAIR "=0,4 i64[3]=1,1,5", BY_TWO, "f32[1,1,5]"},
             {"MaxUnpool", PAIR " i64[3]=1,1,4", BY_TWO, "f32[1,1,4]"},
             {"MaxUnpool", PAIR " i64[3]=1,1,3", BY_TWO, "O013"},
             {"MaxUnpool", PAIR " i64[3]=1,2,4", BY_TWO, "O012"},
             {"MaxUnpool", PAIR " i64[2]", BY_TWO, "O012"},
             {"MaxUnpool", PAIR, "'kernel_shape':[2],'pads':[1,1]", "f32[1,1,1]"},
             {"MaxUnpool", PAIR, "'kernel_shape':[3],'pads':[2,2]", "O016"},
             {"MaxUnpool", PAIR, "'kernel_shape':[2],'pads':[2,0]", "O016"},
             {"MaxUnpool", PAIR, "'kernel_shape':[2,2]", "O006"},
             {"MaxUnpool", PAIR, "'kernel_shape':[]", "O006"},
             {"MaxUnpool", PAIR, "'kernel_shape':[2],'strides':[1,1]", "O006"},
             {"MaxUnpool", "f32[1,1,2] i64[1,1,3]", BY_TWO, "O012"});
}

TEST(center_crop_pad) {
    OP_CASES({"CenterCropPad", "i8[1,5]~1,2,3,4,5 i32[2]=4,2", "", "i8[4,2]=0,0,2,3,0,0,0,0"},
             {"CenterCropPad", "f32[2,3] i64[1]=0", "'axes':[-2]", "f32[0,3]"},
             {"CenterCropPad", "f32[*] i64[2]=4,5", "", "f32[4,5]"},
             {"CenterCropPad", "f32[2,3] i64[1]=-1", "'axes':[0]", "T003"},
             {"CenterCropPad", "f32[2,3] i64[1]", "'axes':[2]", "O010"},
             {"CenterCropPad", "f32[2,3] i64[2]", "'axes':[1,-1]", "O010"},
             {"CenterCropPad", "f32[2,3] i64[2]", "'axes':[1]", "O012"},
             {"CenterCropPad", "f32[2,3] i64[1]", "", "O012"});
}

TEST(norms) {
    OP_CASES({"LpPool", "f32[1,1,3]~-3,4,0", "'kernel_shape':[2],'pads':[1,1]", "f32[1,1,4]=3,5,4,0"},
             {"LpPool", "f32[1,1,3]~nan,inf,1", "'kernel_shape':[2],'p':1", "f32[1,1,2]=nan,inf"},
             {"LpPool", "f32[1,1,3]", "'kernel_shape':[2],'p':0", "O006"},
             {"LpPool", "f32[1,1,3]", "'kernel_shape':[4]", "O016"},
             {"GlobalLpPool", "f32[1,2,2]~3,-4,1e30,2e30", "'p':1000", "f32[1,2,1]=4,2e30"},
             {"GlobalLpPool", "f32[1,2,2]", "'p':0", "O006"});
}

TEST(open_sizes_are_proved) {
    PROOF_CASES({"GridSample", "f32[n,c,h,w] f32[m,p,q,2]", "", "f32[n,c,p,q]; h >= 1; w >= 1; m = n"},
                {"AffineGrid", "f32[n,2,3] i64[4]=1,3,8,9", "", "f32[1,8,9,2]; n = 1"},
                {"DeformConv", "f32[n,4,h,5] f32[6,4,3,3] f32[n,18,p,3]", "", "f32[n,6,h - 2,3]; h >= 3; h = p + 2"},
                {"RoiAlign", "f32[n,c,h,w] f32[r,4] i64[r]", "", "f32[r,c,1,1]"},
                {"RoiAlign", "f32[n,c,h,w] f32[2,4] i64[2]=0,3", "", "f32[2,c,1,1]; n >= 4"},
                {"MaxRoiPool", "f32[n,c,h,w] f32[r,5]", POOLED, "f32[r,c,1,2]"},
                {"MaxRoiPool", "f32[n,c,h,w] f32[1,5]=2,0,0,1,1", POOLED, "f32[1,c,1,2]; n >= 3"},
                {"Col2Im", "f32[n,k,l] i64[2]=4,4 i64[2]=2,3", "", "f32[n,k // 6,4,4]; k >= 6; k % 6 == 0; l = 6"},
                {"MaxUnpool", "f32[n,c,p] i64[n,c,p]", BY_TWO, "f32[n,c,2 * p]; p >= 1"},
                {"CenterCropPad", "f32[n,h,w] i64[2]=7,8", "'axes':[1,2]", "f32[n,7,8]"},
                {"LpPool", "f32[n,c,h]", "'kernel_shape':[3]", "f32[n,c,h - 2]; h >= 3"},
                {"GlobalLpPool", "f32[n,c,h]", "", "f32[n,c,1]; h >= 1"});
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(grid_sample),  cmocka_unit_test(affine_grid),
        cmocka_unit_test(deform_conv),  cmocka_unit_test(roi_align),
        cmocka_unit_test(max_roi_pool), cmocka_unit_test(col2im),
        cmocka_unit_test(max_unpool),   cmocka_unit_test(center_crop_pad),
        cmocka_unit_test(norms),        cmocka_unit_test(open_sizes_are_proved)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
