/* The operators of classical machine learning. tests/peers/test_onnx_ml.py holds their values to
 * onnxruntime's. */
#include "tests/support/proof_case.h"
#include "tests/support/unit.h"

/* clang-format off */
#define EXTRACT "ArrayFeatureExtractor"
TEST(array_feature_extractor) {
    OP_CASES({EXTRACT, "i32[2,3]~1,2,3,4,5,6 i64[2,1]=2,0", "", "i32[2,2]=3,1,6,4"},
             {EXTRACT, "string[2]~a,b i64[]=1", "", "string[1,1]=b"},
             {EXTRACT, "f32[*] i64[2]", "", "f32[*]"},
             {EXTRACT, "f32[2,3] i64[1]=3", "", "O017"},
             {EXTRACT, "f32[2,3] i64[1]=-1", "", "O017"},
             {EXTRACT, "f32[2,0] i64[1]", "", "O017"},
             {EXTRACT, "f32[1]~5 i64[1]~-1", "", "run:O017"},
             {EXTRACT, "f32[2,3] i64[0]", "", "O008"},
             {EXTRACT, "f32[] i64[1]", "", "O008"});
}

TEST(scaler_imputer_and_normalizer) {
    OP_CASES({"Scaler", "i64[2,2]~1,2,3,4", "'offset':[1,2],'scale':[2,0.5]", "f32[2,2]=0,0,4,1"},
             {"Scaler", "f64[3]~1,2,3", "'offset':[1],'scale':[2]", "f32[3]=0,2,4"},
             {"Scaler", "f32[2,1]", "'offset':[1,2],'scale':[2,3]", "O015"},
             {"Scaler", "f32[2,2]", "'offset':[1],'scale':[2,3]", "O006"},
             {"Scaler", "f32[2,0]", "", "O015"},
             {"Scaler", "f32[]", "'offset':[1],'scale':[2]", "O008"},
             {"Imputer", "f64[2,2]~nan,0,1,nan", "'imputed_value_floats':[7,8],'replaced_value_float':'nan'", "f64[2,2]=7,0,1,8"},
             {"Imputer", "i32[3]~0,-1,2", "'imputed_value_int64s':[7],'replaced_value_int64':-1", "i32[3]=0,7,2"},
             {"Imputer", "f32[2,3]", "'imputed_value_floats':[7,8]", "O015"},
             {"Imputer", "f32[2,3]", "'imputed_value_int64s':[7]", "O007"},
             {"Imputer", "i32[2,3]", "'imputed_value_floats':[7]", "O007"},
             {"Imputer", "f32[2,3]", "'imputed_value_floats':[7],'imputed_value_int64s':[7]", "O006"},
             {"Imputer", "f32[2,3]", "", "O006"},
             {"Normalizer", "f32[3,2]~-4,2,-4,-2,0,0", "", "f32[3,2]=-2,1,2,1,0,0"},
             {"Normalizer", "i32[2]~-3,1", "'norm':'L1'", "f32[2]=-0.75,0.25"},
             {"Normalizer", "f64[1,2]~-3,4", "'norm':'L2'", "f32[1,2]=-0.6,0.8"},
             {"Normalizer", "f32[1,1,2]", "", "O008"});
}

#define ONES_15 "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1"
TEST(encoders) {
    OP_CASES({"OneHotEncoder", "f32[4]~-1.5,nan,1e30,2", "'cats_int64s':[2,-1,2]", "f32[4,3]=0,1,0,0,0,0,0,0,0,0,0,1"},
             {"OneHotEncoder", "string[1]~b", "'cats_strings':['a','b'],'zeros':0", "f32[1,2]=0,1"},
             {"OneHotEncoder", "string[1]~c", "'cats_strings':['a','b'],'zeros':0", "run:O018"},
             {"OneHotEncoder", "string[1]", "'cats_int64s':[2]", "O007"},
             {"OneHotEncoder", "i64[1]", "'cats_strings':['a']", "O007"},
             {"OneHotEncoder", "i64[1]", "", "O006"},
             {"OneHotEncoder", "i64[" ONES_15 "]", "'cats_int64s':[2]", "f32[" ONES_15 ",1]"},
             {"OneHotEncoder", "i64[" ONES_15 ",1]", "'cats_int64s':[2]", "C014"},
             {"LabelEncoder", "f32[4]~nan,-0.0,2,1 f32[4]=1,nan,0,1 string[4]=a,b,c,d string[]=e", "", "string[4]=b,c,e,a"},
             {"LabelEncoder", "i16[1]~1 i16[0]= f64[0]= f64[1]=3", "", "f64[1]=3"},
             {"LabelEncoder", "i64[1] i64[2] f32[1] f32[1]", "", "O012"},
             {"LabelEncoder", "i64[1] i64[2] f32[2] f32[2]", "", "O008"},
             {"LabelEncoder", "i64[1] i32[2] f32[2] f32[1]", "", "O007"},
             {"LabelEncoder", "i64[1] i64[2] f32[2] f64[1]", "", "O007"});
}

#define TWO_BY_TWO "'coefficients':[1,0,0,1],"
TEST(linear_models) {
    OP_CASES({"LinearRegressor", "i32[1,2]~3,4", TWO_BY_TWO "'targets':2,'intercepts':[1,2]", "f32[1,2]=4,6"},
             {"LinearRegressor", "f32[2]~0,0", TWO_BY_TWO "'targets':2,'intercepts':[0],'post_transform':'SOFTMAX'", "f32[1,2]=0.5,0.5"},
             {"LinearRegressor", "f32[2]~0,3", TWO_BY_TWO "'targets':2,'post_transform':'SOFTMAX_ZERO'", "f32[1,2]=0,1"},
             {"LinearRegressor", "f32[2]~0,-800", TWO_BY_TWO "'targets':2,'post_transform':'SOFTMAX_ZERO'", "f32[1,2]=0,1"},
             {"LinearRegressor", "f32[1]~0.5", "'coefficients':[1],'post_transform':'PROBIT'", "f32[1,1]=0"},
             {"LinearRegressor", "f32[*]", TWO_BY_TWO "'targets':2", "f32[?,2]"},
             {"LinearRegressor", "f32[1,2]", TWO_BY_TWO "'targets':2,'intercepts':[1]", "O006"},
             {"LinearRegressor", "f32[1,3]", TWO_BY_TWO "'targets':2", "O012"},
             {"LinearRegressor", "f32[1,1]", TWO_BY_TWO "'targets':3", "O012"},
             {"LinearRegressor", "f32[1,0]", "", "O012"},
             {"LinearRegressor", "f32[1,2]", TWO_BY_TWO "'targets':0", "O006"},
             {"LinearClassifier", "f32[2,2]~1,1,1,2", TWO_BY_TWO "'intercepts':[0,0],'classlabels_strings':['a','b']", "string[2]=a,b f32[2,2]=1,1,1,2"},
             {"LinearClassifier", "f32[2,1]~0,0.25", "'coefficients':[1],'intercepts':[0],'classlabels_ints':[5,6]", "i64[2]=5,6 f32[2,2]=1,0,0.75,0.25"},
             {"LinearClassifier", "f32[1,4]", TWO_BY_TWO "'intercepts':[0],'classlabels_ints':[5]", "2:O006"},
             {"LinearClassifier", "f32[1,4]", TWO_BY_TWO "'intercepts':[0],'classlabels_ints':[5,6,7]", "2:O006"},
             {"LinearClassifier", "f32[1,2]", TWO_BY_TWO "'intercepts':[0,0]", "2:O006"},
             {"LinearClassifier", "f32[1,3]", TWO_BY_TWO "'intercepts':[0,0],'classlabels_ints':[5,6]", "2:O012"});
}

#define SVR(parameters, coefficients, rho) \
    "'n_supports':2,'support_vectors':[1,0,0,1],'kernel_params':[" parameters "],'coefficients':[" coefficients "],'rho':[" rho "]"
#define SVC(labels, counts, coefficients, rho) \
    "'kernel_params':[0,0,0],'support_vectors':[1,2,3],'classlabels_ints':[" labels "],'vectors_per_class':[" counts "]," \
    "'coefficients':[" coefficients "],'rho':[" rho "]"
#define THREE_CLASSES SVC("5,6,7", "1,1,1", "1,-1,0,0,1,-1", "0,0,0")
TEST(support_vector_machines) {
    OP_CASES({"SVMRegressor", "f32[2]~1,2", SVR("2,1,2", "1,-1", "0.5") ",'kernel_type':'POLY'", "f32[1,1]=-15.5"},
             {"SVMRegressor", "f32[2]~1,2", SVR("0,0,0", "1,-1", "1") ",'one_class':1", "f32[1,1]=-1"},
             {"SVMRegressor", "f32[3]", SVR("0,0,0", "1,-1", "1"), "O012"},
             {"SVMRegressor", "f32[2]", SVR("0,0", "1,-1", "1"), "O006"},
             {"SVMRegressor", "f32[2]", SVR("0,0,0", "1", "1"), "O006"},
             {"SVMRegressor", "f32[2]", SVR("0,0,0", "1,-1", ""), "O006"},
             {"SVMClassifier", "f32[1]~1", THREE_CLASSES, "i64[1]=7 f32[1,3]=-1,0,-1"},
             {"SVMClassifier", "f32[1]~1", THREE_CLASSES ",'prob_a':[0,0,0],'prob_b':[0,0,0]", "i64[1] f32[1,3]=0.333333,0.333333,0.333333"},
             {"SVMClassifier", "f32[1]~1", SVC("5,6", "2,1", "1,1,0", "0"), "i64[1]=5 f32[1,2]=-3,3"},
             {"SVMClassifier", "f32[1]~1", SVC("5,6,7", "", "1,3,2", "1"), "i64[1]=6 f32[1,3]=2,4,3"},
             {"SVMClassifier", "f32[1]", SVC("5,6,7", "", "1,3,2", ""), "2:O006"},
             {"SVMClassifier", "f32[2]", SVC("5,6,7", "", "1,3,2", "1"), "2:O012"},
             {"SVMClassifier", "f32[2]", THREE_CLASSES, "2:O012"},
             {"SVMClassifier", "f32[1]", THREE_CLASSES ",'prob_a':[0,0],'prob_b':[0,0]", "2:O006"},
             {"SVMClassifier", "f32[1]", THREE_CLASSES ",'prob_a':[0,0,0],'prob_b':[0,0]", "2:O006"},
             {"SVMClassifier", "f32[1]", SVC("5", "3", "", ""), "2:O006"},
             {"SVMClassifier", "f32[1]", SVC("5,6", "1,1,1", "1,1,0", "0"), "2:O006"},
             {"SVMClassifier", "f32[1]", SVC("5,6", "4,-1", "1,1,0", "0"), "2:O006"},
             {"SVMClassifier", "f32[1]", SVC("5,6", "2,1", "1,1", "0"), "2:O006"},
             {"SVMClassifier", "f32[1]", SVC("5,6", "2,1", "1,1,0", ""), "2:O006"});
}

/* A branch with two leaves, and then a tree that is one leaf. */
#define TREES(roots, branch, leaf, targets) \
    "'roots':[" roots "],'nodes':[" branch ", 6,0,0,1,0, 6,0,1,2,0, " leaf "],'weight_targets':[" targets "]"
#define BRANCH "0,1,1,2,1"
#define LEAF "6,0,2,3,0"
#define LISTS " f32[4]=0.5,0,0,0 f32[3]=1,2,4"
#define FOREST(roots, branch, leaf, targets) "'n_targets':2," TREES(roots, branch, leaf, targets)
#define SOUND FOREST("0,3", BRANCH, LEAF, "0,1,1")
#define REGRESS "ForestRegressor"
TEST(forest_regressor) {
    OP_CASES({REGRESS, "f32[3,2]~0,0.5,0,1,0,nan" LISTS, SOUND, "f32[3,2]=1,4,0,6,1,4"},
             {REGRESS, "i64[2]~0,1" LISTS " f32[2]=1,2", SOUND ",'aggregate_function':'MIN'", "f32[1,2]=0,4"},
             {REGRESS, "f16[2]~0,1" LISTS, SOUND ",'aggregate_function':'AVERAGE','keeps_type':1", "f16[1,2]=0,3"},
             {REGRESS, "f32[1]~0 f32[0]= f32[0]=", "'n_targets':1", "f32[1,1]=0"},
             {REGRESS, "f32[1] f32[0] f32[0]", "'n_targets':0", "O006"},
             {REGRESS, "f64[2] f64[4] f64[3]", SOUND, "f32[1,2]"},
             {REGRESS, "f64[2]" LISTS, SOUND, "O007"},
             {REGRESS, "f32[2] f64[4] f64[3]", SOUND, "O007"},
             {REGRESS, "i64[2]" LISTS, SOUND ",'keeps_type':1", "O007"},
             {REGRESS, "f32[2] f32[3] f32[3]", SOUND, "O015"},
             {REGRESS, "f32[2] f32[4] f32[2]", SOUND, "O015"},
             {REGRESS, "f32[2]" LISTS " f32[1]", SOUND, "O015"},
             {REGRESS, "f32[2,1]" LISTS, SOUND, "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", BRANCH, LEAF, "0,1,2"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", BRANCH, LEAF ",0", "0,1,1"), "O006"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "7,1,1,2,1", LEAF, "0,1,1"), "O006"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "0,1,1,2,2", LEAF, "0,1,1"), "O006"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "0,-1,1,2,1", LEAF, "0,1,1"), "O006"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "5,1,2,1,1", LEAF, "0,1,1"), "f32[1,2]"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "0,1,0,2,1", LEAF, "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "0,1,1,0,1", LEAF, "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "0,1,3,2,1", LEAF, "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", "0,1,1,3,1", LEAF, "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", BRANCH, "6,0,3,3,0", "0,1,1"), "f32[1,2]"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", BRANCH, "6,0,3,2,0", "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3", BRANCH, "6,0,2,4,0", "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,4", BRANCH, LEAF, "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("0,3,3", BRANCH, LEAF, "0,1,1"), "O017"},
             {REGRESS, "f32[2]" LISTS, FOREST("1,3", BRANCH, LEAF, "0,1,1"), "O017"});
}

#define CLASSES(labels, targets) "'classlabels_int64s':[" labels "]," TREES("0,3", BRANCH, LEAF, targets)
#define CLASSIFY "ForestClassifier"
TEST(forest_classifier) {
    OP_CASES({CLASSIFY, "f32[2,2]~0,0,0,1 f32[4]=0.5,0,0,0 f32[3]=-1,-3,-2", CLASSES("5,6,7", "1,1,2"), "i64[2]=6,7 f32[2,3]=0,-1,-2,0,-3,-2"},
             {CLASSIFY, "f32[2,2]~0,0,0,1 f32[4]=0.5,0,0,0 f32[3]=0.25,0.5,0.25", CLASSES("5,6", "0,0,0"), "i64[2]=5,6 f32[2,2]=0.5,0.5,0.25,0.75"},
             {CLASSIFY, "f32[2,2]~0,0,0,1 f32[4]=0.5,0,0,0 f32[3]=-1,0,0.25", CLASSES("5,6", "0,0,0"), "i64[2]=5,6 f32[2,2]=0.75,-0.75,-0.25,0.25"},
             {CLASSIFY, "f32[2]" LISTS " f32[3]", CLASSES("5,6,7", "0,1,2"), "i64[1] f32[1,3]"},
             {CLASSIFY, "f32[2]" LISTS " f32[2]", CLASSES("5,6,7", "0,1,2"), "2:O015"},
             {CLASSIFY, "f32[2]" LISTS " f32[1]", CLASSES("5,6", "0,1,1"), "i64[1] f32[1,2]"},
             {CLASSIFY, "f32[2]" LISTS " f32[2]", CLASSES("5,6", "0,1,1"), "i64[1] f32[1,2]"},
             {CLASSIFY, "f32[2]" LISTS " f32[0]", CLASSES("5,6", "0,1,1"), "2:O015"},
             {CLASSIFY, "f32[2]" LISTS " f32[3]", CLASSES("5,6", "0,1,1"), "2:O015"},
             {CLASSIFY, "f32[2]" LISTS, CLASSES("5,6", "0,1,2"), "2:O017"},
             {CLASSIFY, "f32[2]" LISTS, CLASSES("", "0,0,0"), "2:O006"});
}

TEST(open_sizes_are_proved) {
    PROOF_CASES({EXTRACT, "f32[n,f] i64[2]=0,4", "", "f32[n,2]; f >= 5"},
                {EXTRACT, "f32[3] i64[n,2]", "", "f32[1,2 * n]; n >= 1"},
                {"Scaler", "f32[n,f]", "'offset':[1,2],'scale':[2,3]", "f32[n,2]; f = 2"},
                {"Imputer", "f32[n,f]", "'imputed_value_floats':[7]", "f32[n,f]"},
                {"Normalizer", "i64[n,f]", "", "f32[n,f]"},
                {"OneHotEncoder", "i64[n]", "'cats_int64s':[1,2]", "f32[n,2]"},
                {"LabelEncoder", "i64[n] i64[k] f32[4] f32[1]", "", "f32[n]; k = 4"},
                {"LinearRegressor", "f32[n,f]", TWO_BY_TWO "'targets':2", "f32[n,2]; f = 2"},
                {"SVMRegressor", "f32[n,f]", SVR("0,0,0", "1,-1", "1"), "f32[n,1]; f = 2"},
                {REGRESS, "f32[n,f]" LISTS, SOUND, "f32[n,2]; f >= 2"});
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(array_feature_extractor),
                                       cmocka_unit_test(scaler_imputer_and_normalizer),
                                       cmocka_unit_test(encoders),
                                       cmocka_unit_test(linear_models),
                                       cmocka_unit_test(support_vector_machines),
                                       cmocka_unit_test(forest_regressor),
                                       cmocka_unit_test(forest_classifier),
                                       cmocka_unit_test(open_sizes_are_proved)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
