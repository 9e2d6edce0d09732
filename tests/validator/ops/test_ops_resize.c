/* Resampling. */
#include "tests/support/op_case.h"
#include "tests/support/unit.h"

#define MAP(name) "'coordinate_transformation_mode': '" name "'"
#define LINEAR "'mode': 'linear'"
#define CROP MAP("tf_crop_and_resize")
#define RAMP "f32[4]~0,10,20,30"

/* clang-format off */
TEST(resize_takes_scales_or_sizes) {
    OP_CASES(
        {"Resize", "f32[n,h,10] - f32[3]=1,2,0.7", "", "f32[n,?,7]"},
        {"Resize", "f32[n,3] f32[0]= f32[0]= i64[2]=4,5", "", "f32[4,5]"},
        {"Resize", "f32[2,3] - f32[2]=2,0.1 i64[0]=", "", "f32[4,0]"},
        {"Resize", "f32[2,3] - f32[?] i64[?]", "", "f32[?,?]"},
        {"Resize", "f32[2,3] - f32[?] i64[2]=4,5", "", "f32[4,5]"},
        {"Resize", "f32[2,3]", "", "O004"},
        {"Resize", "f32[2,3] - f32[0]= i64[0]=", "", "O004"},
        {"Resize", "f32[2,3] - f32[2] i64[2]", "", "O003"},
        {"Resize", "f32[2] - f32[1] i64[1]", "", "O003"},
        {"Resize", "f32[2,3] - f32[2] - -", "", "O003"},
        {"Resize", "f32[2,3] - f32[3]", "", "O012"},
        {"Resize", "f32[2,3] - - i64[1]", "", "O012"},
        {"Resize", "f32[2,3] - f32[1,2]", "", "O008"},
        {"Resize", "f32[] - f32[?]", "", "O008"},
        {"Resize", "f32[2] - f64[1]", "", "O007"},
        {"Resize", "f32[2] - - i32[1]", "", "O007"},
        {"Resize", "f32[2] i64[0] f32[1]", "", "O007"},
        {"Resize", "f32[2] - f32[1]=0", "", "O018"},
        {"Resize", "f32[2] - f32[1]=nan", "", "O018"},
        {"Resize", "f32[n] - f32[1]=inf", "", "O018"},
        {"Resize", "f32[1] - f32[1]=144115188075855872", "", "f32[144115188075855872]"},
        {"Resize", "f32[2] - f32[1]=3e38", "", "T004"},
        {"Resize", "f32[1] - f32[1]=288230358971842560", "", "f32[288230358971842560]"},
        {"Resize", "f32[1] - f32[1]=288230376151711744", "", "T004"},
        {"Resize", "f32[1] - f32[1]=9223372036854775808.0", "", "T004"},
        {"Resize", "f32[2] - f32[1]=1e-45", "", "f32[0]"},
        {"Resize", "f32[2] - - i64[1]=1", "", "f32[1]"},
        {"Resize", "f32[2] - - i64[1]=0", "", "O018"},
        {"Resize", "f32[0] - - i64[1]=0", "", "f32[0]"},
        {"Resize", "f32[0] - - i64[1]=1", "", "O018"},
        {"Resize", "f32[?] - - i64[1]=0", "", "f32[0]"},
        {"Resize", "f32[n] - - i64[1]=-1", "", "O018"},
        {"Resize", "f32[*] - f32[16]", "", "f32[?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?]"},
        {"Resize", "f32[*] - f32[17]", "", "C014"},
        {"Resize", RAMP " - f32[1]~-1", "", "run:O018"});
}

TEST(resize_checks_its_attributes) {
    OP_CASES(
        {"Resize", "f32[2,n,3] - - i64[2]=6,5", "'axes': [2, -3]", "f32[5,n,6]"},
        {"Resize", "f32[2,n,3] - - i64[2]=6,5", "'axes': [3, 0]", "O010"},
        {"Resize", "f32[2,n,3] - - i64[2]=6,5", "'axes': [2, -4]", "O010"},
        {"Resize", "f32[2,n,3] - - i64[2]=6,5", "'axes': [2, -1]", "O010"},
        {"Resize", "f32[2,n,3] - - i64[3]", "'axes': [0, 1]", "O012"},
        {"Resize", "f32[*] - f32[?]", "'axes': [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15]", "f32[*]"},
        {"Resize", "f32[*] - f32[?]", "'axes': [0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16]", "O010"},
        {"Resize", "f32[2,5] - - i64[2]=3,10", "'keep_aspect_ratio_policy': 'not_larger'", "f32[3,8]"},
        {"Resize", "f32[2,5] - - i64[2]=3,10", "'keep_aspect_ratio_policy': 'not_smaller'", "f32[4,10]"},
        {"Resize", "f32[n,5] - - i64[2]=3,10", "'keep_aspect_ratio_policy': 'not_smaller'", "f32[?,?]"},
        {"Resize", "f32[1,1024] - - i64[2]=8388608,1", "'keep_aspect_ratio_policy': 'not_smaller'", "f32[8388608,8589934592]"},
        {"Resize", "f32[1,1024] - - i64[2]=9007199254740992,1", "'keep_aspect_ratio_policy': 'not_smaller'", "T004"},
        {"Resize", "f32[2,5] - f32[2]", "'keep_aspect_ratio_policy': 'not_smaller'", "O006"},
        {"Resize", "u8[2] - f32[1]", LINEAR ", 'antialias': 1, 'exclude_outside': 1", "u8[?]"},
        {"Resize", "u8[2] - f32[1]", LINEAR ", 'antialias': 2", "O006"},
        {"Resize", "u8[2] - f32[1]", "'antialias': 1", "O006"},
        {"Resize", "u8[2] - f32[1]", "'mode': 'cubic', 'exclude_outside': 1", "u8[?]"},
        {"Resize", "u8[2] - f32[1]", LINEAR ", 'exclude_outside': 1", "O006"},
        {"Resize", "bool[2] - f32[1]", "", "bool[?]"},
        {"Resize", "bool[2] - f32[1]", LINEAR, "O007"},
        {"Resize", "f32[2] f32[3] f32[1]", "", "f32[?]"},
        {"Resize", "f32[2] f32[3] f32[1]", CROP, "O012"},
        {"Resize", "f32[2] f32[2]=0,3e38 f32[1]", CROP, "f32[?]"},
        {"Resize", "f32[2] f64[2]=-3.4028234663852886e38,3.4028234663852886e38 f32[1]", CROP, "f32[?]"},
        {"Resize", "f32[2] f64[2]=-3.402823466385289e38,1 f32[1]", CROP, "O018"},
        {"Resize", "f32[2] f64[2]=0,3.402823466385289e38 f32[1]", CROP, "O018"},
        {"Resize", "f32[2] f32[2]=0,inf f32[1]", CROP, "O018"});
}

TEST(resize_picks_the_nearest) {
    OP_CASES(
        {"Resize", RAMP " - f32[1]=0.5", "", "f32[2]=0,20"},
        {"Resize", RAMP " - f32[1]=0.5", "'nearest_mode': 'round_prefer_ceil'", "f32[2]=10,30"},
        {"Resize", RAMP " - f32[1]=0.75", MAP("asymmetric") ", 'nearest_mode': 'floor'", "f32[3]=0,10,20"},
        {"Resize", RAMP " - f32[1]=0.75", MAP("asymmetric") ", 'nearest_mode': 'ceil'", "f32[3]=0,20,30"},
        {"Resize", RAMP " - f32[1]=0.75", MAP("asymmetric") ", 'nearest_mode': 'by_scale'", "f32[3]=0,20,30"},
        {"Resize", RAMP " - f32[1]=1.25", MAP("asymmetric") ", 'nearest_mode': 'by_scale'", "f32[5]=0,0,10,20,30"},
        {"Resize", RAMP " - - i64[1]=3", MAP("asymmetric_1024") ", 'mode': 'linear'", "f32[3]=0,13.330078,26.660156"},
        {"Resize", RAMP " - - i64[1]=3", MAP("half_pixel_1024") ", 'mode': 'linear'", "f32[3]=1.660156,14.990234,28.320313"},
        {"Resize", RAMP " - - i64[1]=6", MAP("align_corners_1024") ", 'mode': 'linear'",
         "f32[6]=0,5.996094,11.992188,17.988281,23.984375,29.980469"},
        {"Resize", RAMP " - - i64[1]=1", MAP("align_corners_1024") ", 'mode': 'linear'", "f32[1]=0"},
        {"Resize", RAMP " - f32[1]=0.5", MAP("tf_half_pixel_for_nn"), "f32[2]=10,30"},
        {"Resize", "i64[1]~9007199254740993 - f32[1]=2", "", "i64[2]=9007199254740993,9007199254740993"});
}

TEST(resize_interpolates) {
    OP_CASES(
        {"Resize", "f32[2]~0,8 - f32[1]=2", LINEAR, "f32[4]=0,2,6,8"},
        {"Resize", "i8[2]~0,-3 - f32[1]=2", LINEAR, "i8[4]=0,0,-2,-3"},
        {"Resize", "f32[2,2]~0,2,4,6 - - i64[2]=3,1", LINEAR, "f32[3,1]=1,3,5"},
        {"Resize", RAMP " - - i64[1]=1", LINEAR ", " MAP("pytorch_half_pixel"), "f32[1]=0"},
        {"Resize", RAMP " - f32[1]=0.6", LINEAR ", " MAP("align_corners"), "f32[2]=0,30"},
        {"Resize", RAMP " - f32[1]=0.625", LINEAR ", " MAP("half_pixel_symmetric"), "f32[2]=7,23"},
        {"Resize", RAMP " - f32[1]=0.5", LINEAR ", 'antialias': 1", "f32[2]=6.25,23.75"},
        {"Resize", "f32[4]~7,0,0,0 - f32[1]=0.5", LINEAR ", 'antialias': 1, 'exclude_outside': 1", "f32[2]=3,0"},
        {"Resize", "f32[4]~0,0,32,0 - f32[1]=0.5", "'mode': 'cubic'", "f32[2]=-3,19"},
        {"Resize", "u8[5]~255,255,255,255,255 - - i64[1]=23", "'mode': 'cubic'",
         "u8[23]=255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255,255"},
        {"Resize", "f32[4]~0,0,32,0 - f32[1]=0.5", "'mode': 'cubic', 'cubic_coeff_a': -0.5", "f32[2]=-2,18"},
        {"Resize", "f32[2]~1,inf - - i64[1]=3", LINEAR ", " MAP("align_corners"), "f32[3]=1,inf,inf"},
        {"Resize", RAMP " f32[2]=0.5,1.5 - i64[1]=3", LINEAR ", 'extrapolation_value': -1.0, " CROP, "f32[3]=15,30,-1"},
        {"Resize", RAMP " f32[2]=-3e38,3e38 - i64[1]=2", LINEAR ", " CROP, "f32[2]=0,0"});
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(resize_takes_scales_or_sizes),
        cmocka_unit_test(resize_checks_its_attributes),
        cmocka_unit_test(resize_picks_the_nearest),
        cmocka_unit_test(resize_interpolates),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
