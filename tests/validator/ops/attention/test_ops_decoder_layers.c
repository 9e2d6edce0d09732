/* Rotary embeddings, the layers with a state, and experts. */
#include "tests/support/proof_case.h"
#include "tests/support/unit.h"

/* clang-format off */
#define ROTARY "RotaryEmbedding"
#define INDEXED "IndexedRotaryEmbedding"
#define X "f32[1,2,3,8]"
#define TABLES " f32[5,4] f32[5,4]"

TEST(rotary_embedding) {
    OP_CASES({ROTARY, X TABLES " i64[1,3]=0,4,4", "", X},
             {ROTARY, X TABLES " i64[1,3]=0,5,4", "", "O017"},
             {ROTARY, X TABLES " i64[1,3]=-1,4,4", "", "O017"},
             {ROTARY, X TABLES " i64[1,2]", "", "O012"},
             {ROTARY, X " f32[1,4] f32[1,4] i64[1,3]", "", X},
             {ROTARY, X " f32[0,4] f32[0,4] i64[1,3]", "", "O017"},
             {ROTARY, X " f32[5,4] f32[4,4] i64[1,3]", "", "O012"},
             {ROTARY, X TABLES " i64[1,3]", "'rotary_embedding_dim':8", X},
             {ROTARY, X TABLES " i64[1,3]", "'rotary_embedding_dim':9", "O006"},
             {ROTARY, X TABLES " i64[1,3]", "'rotary_embedding_dim':7", "O014"},
             {ROTARY, X TABLES " i64[1,3]", "'rotary_embedding_dim':6", "O012"},
             {ROTARY, X TABLES, "", "O012"},
             {ROTARY, "f32[1,3,16] f32[1,3,4] f32[1,3,4]", "'num_heads':2", "f32[1,3,16]"},
             {ROTARY, "f32[1,3,16] f32[1,3,4] f32[1,2,4]", "'num_heads':2", "O012"},
             {ROTARY, "f32[1,3,16] f32[1,3,4] f32[1,3,4]", "'num_heads':3", "O014"},
             {ROTARY, "f32[1,3,16] f32[1,3,4] f32[1,3,4]", "", "O006"},
             {ROTARY, "f32[*] f32[*] f32[*]", "", "f32[*]"},
             {ROTARY, "f32[1,1,1,4]~1,2,3,4 f32[1,1,2]~0,1 f32[1,1,2]~1,0", "", "f32[1,1,1,4]=-3,2,1,4"},
             {ROTARY, "f32[1,1,1,4]~1,2,3,4 f32[1,1,2]~0,1 f32[1,1,2]~1,0", "'interleaved':1", "f32[1,1,1,4]=-2,1,3,4"});
}

TEST(indexed_rotary_embedding) {
    OP_CASES({INDEXED, X " i64[]=2" TABLES, "", X},
             {INDEXED, X " i64[1]=3" TABLES, "", "O017"},
             {INDEXED, X " i64[2]" TABLES, "", "O008"},
             {INDEXED, X " i64[1,3] f32[3,4] f32[3,4]", "", X},
             {INDEXED, X " i64[1,3] f32[2,4] f32[2,4]", "", "O017"},
             {INDEXED, X " i64[1,3] f32[2,4] f32[2,4]", "'is_packed_batching':1", X},
             {INDEXED, X " i64[]" TABLES, "'rotary_embedding_dim':2,'num_heads':2", X},
             {INDEXED, X " i64[]" TABLES, "'rotary_embedding_dim':2", "O006"},
             {INDEXED, X " i64[] f32[5,3] f32[5,3]", "'rotary_embedding_dim':2,'num_heads':2", "O012"},
             {INDEXED, "f32[1,3,24] i64[]" TABLES, "", "f32[1,3,24]"},
             {INDEXED, "f32[1,3,20] i64[]" TABLES, "", "O014"},
             {INDEXED, "f32[1,3,24] i64[] f32[5,0] f32[5,0]", "", "O012"},
             {INDEXED, "f32[1,2,2]~1,2,3,4 i64[]~1 f32[3,1]~9,1,0 f32[3,1]~9,0,1", "", "f32[1,2,2]=1,2,-4,3"},
             {INDEXED, "f32[1,2,2]~1,2,3,4 i64[]~2 f32[3,1]~9,1,0 f32[3,1]~9,0,1", "", "run:O017"});
}

#define LINEAR "LinearAttention"
/* 4 heads of queries and 2 of keys, of 3, and values of 5. */
#define QKV "f32[1,7,12] f32[1,7,6] f32[1,7,10]"
#define HEADS "'q_num_heads':4,'kv_num_heads':2"
#define PLAIN ",'update_rule':'linear'"
#define RESULTS "f32[1,7,20] f32[1,2,3,5]"

TEST(linear_attention) {
    OP_CASES({LINEAR, QKV " f16[1,2,3,5]", HEADS PLAIN, "f32[1,7,20] f16[1,2,3,5] f16[1,7,2,3,5]"},
             {LINEAR, QKV " f32[1,2,5,3]", HEADS PLAIN, "2:O012"},
             {LINEAR, QKV, "'q_num_heads':3,'kv_num_heads':2" PLAIN, "2:O014"},
             {LINEAR, QKV, HEADS PLAIN ",'v_num_heads':2", "2:O014"},
             {LINEAR, "f32[1,7,6] f32[1,7,6] f32[1,7,12]", "'q_num_heads':2,'kv_num_heads':2,'v_num_heads':4" PLAIN,
              "f32[1,7,12] f32[1,4,3,3]"},
             {LINEAR, "f32[1,7,6] f32[1,7,6] f32[1,7,12]", "'q_num_heads':2,'kv_num_heads':2,'v_num_heads':3" PLAIN, "2:O014"},
             {LINEAR, "f32[1,7,13] f32[1,7,6] f32[1,7,10]", HEADS PLAIN, "2:O014"},
             {LINEAR, "f32[1,7,12] f32[1,7,8] f32[1,7,10]", HEADS PLAIN, "2:O012"},
             {LINEAR, "f32[1,7,12] f32[1,7,6] f32[1,7,11]", HEADS PLAIN, "2:O014"},
             {LINEAR, "f32[1,7,12] f32[1,7,6] f32[1,6,10]", HEADS PLAIN, "2:O012"},
             {LINEAR, QKV " - f32[1,7,2] f32[1,7,2]", HEADS, RESULTS},
             {LINEAR, QKV " - f32[1,7,6] f32[1,7,1]", HEADS, RESULTS},
             {LINEAR, QKV " - f32[1,7,1] f32[1,7,1]", HEADS, "2:O012"},
             {LINEAR, QKV " - f32[1,7,6] f32[1,7,6]", HEADS, "2:O012"},
             {LINEAR, QKV " - f32[1,7,2]", HEADS, "2:O006"},
             {LINEAR, QKV " - f32[1,7,2]", HEADS PLAIN, "2:O006"},
             {LINEAR, "f32[1,2,1]~1,2 f32[1,2,1]~1,1 f32[1,2,1]~4,6 - - f32[1,2,1]~1,0.5",
              "'q_num_heads':1,'kv_num_heads':1,'update_rule':'delta'", "f32[1,2,1]=4,10 f32[1,1,1,1]=5"});
}

#define CONV "CausalConvWithState"

TEST(causal_conv) {
    OP_CASES({CONV, "f32[2,4,5] f32[4,1,3] f32[4] f32[2,4,6]", "'dilation':3", "f32[2,4,5] f32[2,4,6]"},
             {CONV, "f32[2,4,5] f32[4,1,3] f32[4] f32[2,4,6]", "'dilation':2", "2:O012"},
             {CONV, "f32[2,4,5] f32[4,1,1]", "", "f32[2,4,5] f32[2,4,0]"},
             {CONV, "f32[2,4,5] f32[4,1,0]", "", "2:O012"},
             {CONV, "f32[2,4,5] f32[4,2,3]", "", "2:O012"},
             {CONV, "f32[2,4,5] f32[3,1,3]", "", "2:O012"},
             {CONV, "f32[2,4,5] f32[4,1,3] f32[3]", "", "2:O012"},
             {CONV, "f32[1,1,1]~3 f32[1,1,3]~100,10,1 - f32[1,1,2]~1,2", "", "f32[1,1,1]=123 f32[1,1,2]=2,3"});
}

#define GROUPED "GroupedMatMul"

TEST(grouped_mat_mul) {
    OP_CASES({GROUPED, "f32[2,4] f32[3,4,5] i32[2,1]=0,2 f32[3,5]", "", "f32[2,1,5]"},
             {GROUPED, "f32[2,4] f32[3,4,5] i32[2,1]=0,3", "", "O017"},
             {GROUPED, "f32[2,4] f32[3,4,5] i32[2,1]=-1,2", "", "O017"},
             {GROUPED, "f32[2,4] f32[3,4,5] i32[1,1]", "", "O012"},
             {GROUPED, "f32[2,4] f32[3,4,5] i32[2,1]", "'transB':1", "O012"},
             {GROUPED, "f32[2,4] f32[3,4,5] i32[2,1] f32[3,4]", "", "O012"},
             {GROUPED, "f32[1,2]~1,10 f32[2,1,2]~1,2,3,4 i64[1,2]~1,0 f32[2,1]~100,200", "'transB':-1", "f32[1,2,1]=243,121"});
}

/* 6 tokens of 8, and 4 experts. */
#define ROUTED "f32[2,3,8] f32[6,4]"
#define LAYERS " f32[4,5,8] - f32[4,8,5]"
#define SWIGLU "'activation_type':'swiglu','swiglu_fusion':1"
#define Y "f32[2,3,8]"

TEST(mixture_of_experts) {
    OP_CASES({"MoE", ROUTED " f32[4,5,8] f32[4,5] f32[4,8,5] f32[4,8]", "'k':4", Y},
             {"MoE", ROUTED LAYERS, "'k':5", "O006"},
             {"MoE", "f32[2,3,8] f32[2,4]" LAYERS, "", "O012"},
             {"MoE", "f32[6,8] f32[6,3]" LAYERS, "", "O012"},
             {"MoE", ROUTED " f32[4,5,8] f32[4,8] f32[4,8,5]", "", "O012"},
             {"MoE", ROUTED LAYERS " f32[4,5]", "", "O012"},
             {"MoE", ROUTED " f32[4,8,5] - f32[4,5,8]", "", Y},
             {"MoE", ROUTED " f32[4,8,5] - f32[4,8,5]", "", "O012"},
             {"MoE", ROUTED " f32[4,0,8] - f32[4,8,0]", "", "O012"},
             {"MoE", ROUTED " f32[4,10,8] - f32[4,8,5]", SWIGLU ",'swiglu_limit':0.0", Y},
             {"MoE", ROUTED " f32[4,10,8] - f32[4,8,5]", SWIGLU ",'swiglu_limit':-0.001", "O006"},
             {"MoE", ROUTED " f32[4,10,8] - f32[4,8,5]", "'activation_type':'swiglu'", "O006"},
             {"MoE", ROUTED LAYERS, SWIGLU, "O012"},
             {"MoE", "f32[1,1]~2 f32[1,2]~0,0 f32[2,1,1]~1,3 - f32[2,1,1]~1,5", "", "f32[1,1]=15"});
}

#define BY_ROW ROUTED " u8[4,6,4] f32[4,6] - u8[4,8,3] f32[4,8] -"
#define BY_BLOCK "f32[1,40] f32[1,2] u8[2,2,20] f32[2,2,3] - u8[2,40,1] f32[2,40,1] -"

TEST(quantized_mixture_of_experts) {
    OP_CASES({"QMoE", BY_ROW " u8[4,3] u8[4,4] f32[6,4]", "", Y},
             {"QMoE", BY_ROW " u8[4,6]", "", "O012"},
             {"QMoE", "f32[1,2] f32[1,1] u8[1,2,1] f32[1,2]=1,0 - u8[1,2,1] f32[1,2]=1,nan", "", "Q001"},
             {"QMoE", BY_ROW " - - f32[6,3]", "", "O012"},
             {"QMoE", BY_ROW, "'expert_weight_bits':8", "O012"},
             {"QMoE", BY_ROW, "'expert_weight_bits':5", "O006"},
             {"QMoE", ROUTED " u8[4,6,4] f32[4,5] - u8[4,8,3] f32[4,8]", "", "O012"},
             {"QMoE", "f32[6,7] f32[6,4] u8[4,6,3] f32[4,6] - u8[4,7,3] f32[4,7]", "", "O014"},
             {"QMoE", BY_BLOCK " u8[2,2,2]", "'block_size':16", "f32[1,40]"},
             {"QMoE", BY_BLOCK " u8[2,2,3]", "'block_size':16", "O012"},
             {"QMoE", BY_BLOCK, "'block_size':32", "O012"},
             {"QMoE", BY_BLOCK, "'block_size':8", "O006"},
             {"QMoE", BY_BLOCK, "'block_size':17", "O006"},
             {"QMoE", "f32[1,2]~1,10 f32[1,1]~0 u8[1,2,1]~169,136 f32[1,2]~1,1 - u8[1,2,1]~137,138 f32[1,2]~1,0.5", "",
              "f32[1,2]=21,21"});
}

TEST(these_layers_on_open_sizes) {
    PROOF_CASES({ROTARY, "f32[b,2,s,8] f32[b,n,4] f32[b,n,4]", "", "f32[b,2,s,8]; n = s"},
                {INDEXED, "f32[b,s,16] i64[b,s] f32[512,4] f32[512,4]", "", "f32[b,s,16]; s <= 512"},
                {INDEXED, "f32[b,s,16] i64[]=12 f32[512,4] f32[512,4]", "", "f32[b,s,16]; s <= 500"},
                {GROUPED, "f32[m,4] f32[g,4,5] i32[2,1]=0,2", "", "f32[2,1,5]; m = 2; g >= 3"},
                {"MoE", "f32[b,s,8] f32[m,4]" LAYERS, "", "f32[b,s,8]; m = b * s"},
                {"QMoE", "f32[m,h] f32[m,4] u8[4,6,4] f32[4,6] - u8[4,8,3] f32[4,8]", "", "f32[m,8]; h = 8"},
                {LINEAR, "f32[b,s,12] f32[b,t,6] f32[b,s,10]", HEADS PLAIN, "f32[b,s,20]; t = s"},
                {CONV, "f32[b,4,s] f32[4,1,3] - f32[b,4,p]", "", "f32[b,4,s]; p = 2"});
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rotary_embedding),
        cmocka_unit_test(indexed_rotary_embedding),
        cmocka_unit_test(linear_attention),
        cmocka_unit_test(causal_conv),
        cmocka_unit_test(grouped_mat_mul),
        cmocka_unit_test(mixture_of_experts),
        cmocka_unit_test(quantized_mixture_of_experts),
        cmocka_unit_test(these_layers_on_open_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
