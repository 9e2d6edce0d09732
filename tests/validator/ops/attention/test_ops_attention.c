/* The five attention operators. tests/peers/test_onnx_attention.py checks more of their numbers. */
#include "tests/support/proof_case.h"
#include "tests/support/unit.h"

/* clang-format off */
#define SDPA "Attention"
/* 2 sequences; 4 heads of 3 queries, and 2 of 5 keys; keys of 6, and values of 7. */
#define QKV "f32[2,4,3,6] f32[2,2,5,6] f32[2,2,5,7]"
#define JOINED "f32[2,3,24] f32[2,5,12] f32[2,5,14]"
#define HEADS "'q_num_heads':4,'kv_num_heads':2"
#define Y "f32[2,4,3,7]"
#define PAST " f32[2,2,4,6] f32[2,2,4,7]"

TEST(attention_shapes) {
    OP_CASES({SDPA, QKV, "", Y}, {SDPA, QKV, HEADS, Y}, {SDPA, JOINED, HEADS, "f32[2,3,28]"},
             {SDPA, "f16[2,4,3,6] f16[2,2,5,6] f32[2,2,5,7]", "", "f16[2,4,3,7] f16[2,2,5,6] f32[2,2,5,7] f16[2,4,3,5]"},
             {SDPA, "f32[*] f32[*] f32[*]", "", "f32[*] f32[?,?,?,?]"},
             {SDPA, QKV, "'q_num_heads':2", "O014"},
             {SDPA, QKV, "'kv_num_heads':1", "O014"},
             {SDPA, JOINED, "'q_num_heads':4", "O006"},
             {SDPA, JOINED, "'kv_num_heads':2", "O006"},
             {SDPA, "f32[2,3,25] f32[2,5,12] f32[2,5,14]", HEADS, "O014"},
             {SDPA, "f32[2,3,24] f32[2,5,14] f32[2,5,14]", HEADS, "O012"},
             {SDPA, "f32[2,3,24] f32[2,5,12] f32[2,5,15]", HEADS, "O014"},
             {SDPA, "f32[2,4,3,6] f32[2,5,12] f32[2,2,5,7]", "", "O008"},
             {SDPA, "f32[2,3,3,6] f32[2,2,5,6] f32[2,2,5,7]", "", "O014"},
             {SDPA, "f32[2,4,3,6] f32[1,2,5,6] f32[2,2,5,7]", "", "O012"},
             {SDPA, "f32[2,4,3,6] f32[2,2,5,6] f32[2,2,4,7]", "", "O012"},
             {SDPA, "f32[1,1,1,1] f32[1,1,1,1] f32[1,1,1,1]", "", "f32[1,1,1,1]"},
             {SDPA, "f32[0,1,1,1] f32[0,1,1,1] f32[0,1,1,1]", "", "O012"},
             {SDPA, "f32[1,1,1,1] f32[1,0,1,1] f32[1,0,1,1]", "", "O012"},
             {SDPA, "f32[1,1,0,1] f32[1,1,1,1] f32[1,1,1,1]", "", "O012"},
             {SDPA, "f32[1,1,1,1] f32[1,1,0,1] f32[1,1,0,1]", "", "O012"},
             {SDPA, "f32[1,1,1,0] f32[1,1,1,0] f32[1,1,1,1]", "", "O012"},
             {SDPA, "f32[1,1,1,1] f32[1,1,1,1] f32[1,1,1,0]", "", "O012"},
             {SDPA, QKV, "'scale':0.0,'softmax_precision':1", Y},
             {SDPA, QKV, "'scale':-0.001", "O006"},
             {SDPA, QKV, "'softmax_precision':2", "O006"});
}

TEST(attention_masks_and_caches) {
    OP_CASES({SDPA, QKV " bool[2,4,3,5]", "", Y}, {SDPA, QKV " f32[4]", "", Y},
             {SDPA, QKV " bool[3,6]", "", "O011"},
             {SDPA, QKV " bool[2,3,5]", "", "O011"},
             {SDPA, QKV " bool[3,1]", "'pads_mask':0", Y},
             {SDPA, QKV " bool[3,4]", "'pads_mask':0", "O011"},
             {SDPA, QKV " bool[3,9]" PAST, "", Y " f32[2,2,9,6] f32[2,2,9,7] f32[2,4,3,9]"},
             {SDPA, QKV " -" PAST, "", "2:O004"},
             {SDPA, QKV " - f32[2,2,4,6]", "", "3:O004"},
             {SDPA, QKV " - f32[2,4,4,6] f32[2,2,4,7]", "", "3:O012"},
             {SDPA, QKV " - f32[2,2,4,6] f32[2,2,3,7]", "", "3:O012"},
             {SDPA, QKV " -" PAST " i64[2]", "", "3:O003"},
             {SDPA, QKV " - - - i64[2]=0,5", "", Y},
             {SDPA, QKV " - - - i64[2]=0,6", "", "O017"},
             {SDPA, QKV " - - - i64[2]=-1,5", "", "O017"},
             {SDPA, QKV " f32[4] - - i64[2]=4,4", "", Y},
             {SDPA, QKV " f32[4] - - i64[2]=4,5", "", "O017"},
             {SDPA, QKV " - - - i64[1]", "", "O012"});
}

/* Equal scores, so that a query gives the mean of the values that it sees. */
#define EVEN "f32[1,1,3,1]~0,0,0 f32[1,1,3,1]~0,0,0 f32[1,1,3,1]~1,2,6"

TEST(attention_values) {
    OP_CASES({SDPA, EVEN, "'is_causal':1", "f32[1,1,3,1]=1,1.5,3"},
             {SDPA, EVEN, "'left_window_size':0,'right_window_size':1", "f32[1,1,3,1]=1.5,4,6"},
             {SDPA, EVEN " bool[2]~1,1", "", "f32[1,1,3,1]=1.5,1.5,1.5"},
             {SDPA, EVEN " bool[3,1]~1,0,1", "'pads_mask':0", "f32[1,1,3,1]=3,0,3"},
             {SDPA, EVEN " - - - i64[1]~2", "'is_causal':1", "f32[1,1,3,1]=0,1,1.5"},
             {SDPA, EVEN " - - - i64[1]~4", "", "run:O017"},
             {SDPA, "f32[1,1,1,4]~1,1,1,1 f32[1,1,2,4]~1,1,0,0,0,0,0,0 f32[1,1,2,1]~1,nan bool[2]~1,0", "",
              "f32[1,1,1,1]=1 - - f32[1,1,1,2]=1,0"});
}

#define PROJECTED "ProjectedAttention"
#define XWB "f32[2,3,5] f32[5,24] f32[24]"
#define TWO "'num_heads':2"
#define OUT "f32[2,3,8]"

TEST(projected_attention) {
    OP_CASES({PROJECTED, XWB, TWO, OUT " f32[2,2,2,3,4]"},
             {PROJECTED, "f16[2,3,5] f16[5,24]", TWO, "f16[2,3,8]"},
             {PROJECTED, XWB, "'num_heads':3", "O014"},
             {PROJECTED, "f32[2,3,5] f32[4,24]", TWO, "O012"},
             {PROJECTED, "f32[2,3,5] f32[5,25]", TWO, "O014"},
             {PROJECTED, "f32[2,3,5] f32[5,0]", TWO, "O012"},
             {PROJECTED, "f32[2,3,5] f32[5,24] f32[23]", TWO, "O012"},
             {PROJECTED, XWB, TWO ",'qkv_hidden_sizes':[10,10,4]", "f32[2,3,4]"},
             {PROJECTED, XWB, TWO ",'qkv_hidden_sizes':[10,10,4]", "2:O006"},
             {PROJECTED, XWB, TWO ",'qkv_hidden_sizes':[10,10]", "O006"},
             {PROJECTED, XWB, TWO ",'qkv_hidden_sizes':[10,8,6]", "O006"},
             {PROJECTED, XWB, TWO ",'qkv_hidden_sizes':[10,10,6]", "O014"},
             {PROJECTED, XWB " i32[2]=0,9", TWO, OUT}, {PROJECTED, XWB " i32[4]", TWO, OUT},
             {PROJECTED, XWB " i32[8]", TWO, OUT}, {PROJECTED, XWB " i32[1,1]", TWO, OUT},
             {PROJECTED, XWB " i32[2,1]", TWO, OUT}, {PROJECTED, XWB " i32[2,3,3]", TWO, OUT},
             {PROJECTED, XWB " i32[2]=-1,3", TWO, "O017"},
             {PROJECTED, XWB " i32[3]", TWO, "O012"},
             {PROJECTED, XWB " i32[1,3]", TWO, "O012"},
             {PROJECTED, XWB " i32[2,2]", TWO, "O012"},
             {PROJECTED, XWB " i32[3,1]", TWO, "O012"},
             {PROJECTED, XWB " i32[2,1,3]", TWO, "O012"},
             {PROJECTED, XWB " i32[2,7] f32[2,2,2,4,4]", TWO, OUT " f32[2,2,2,7,4]"},
             {PROJECTED, XWB " - f32[2,2,2,4,4]", TWO, "O004"},
             {PROJECTED, XWB " - f32[2,2,2,4,5]", TWO, "2:O012"},
             {PROJECTED, XWB " - f32[2,2,2,4,4] f32[2,2,3,7]", TWO, "2:O003"},
             {PROJECTED, XWB " - - f32[1,1,3,3]", TWO, OUT},
             {PROJECTED, XWB " - - f32[3,1,3,3]", TWO, "O012"},
             {PROJECTED, XWB " - - f32[1,3,3,3]", TWO, "O012"},
             {PROJECTED, XWB " - - f32[1,1,1,3]", TWO, "O012"},
             {PROJECTED, "f32[1,2,1]~1,3 f32[1,3]~0,0,2 f32[3]~0,0,1", "'num_heads':1,'unidirectional':1",
              "f32[1,2,1]=3,5 f32[2,1,1,2,1]=0,0,3,7"});
}

#define CODES "u8[2,3,5] i8[5,24] f32[24]"

TEST(a_single_key_may_be_padding) {
    OP_CASES({"MultiHeadAttention", "f32[1,1,1]~1 f32[1,1,1]~1 f32[1,1,1]~1 - i32[1,1]~0", "'num_heads':1",
              "f32[1,1,1]=1 f32[1,1,1,1]=1 f32[1,1,1,1]=1 f32[1,1,1,1]=-9999"});
}

TEST(quantized_attention) {
    OP_CASES({"QAttention", CODES " f32[1] f32[24] - u8[] i8[1]", TWO, OUT},
             {"QAttention", CODES " f32[2] f32[]", TWO, "O008"},
             {"QAttention", CODES " f32[]=nan f32[]", TWO, "Q001"},
             {"QAttention", CODES " f32[] f32[]=inf", TWO, "Q001"},
             {"QAttention", CODES " f32[] f32[8]", TWO, "O015"},
             {"QAttention", CODES " f32[] f32[] - u8[2]", TWO, "O008"},
             {"QAttention", CODES " f32[] f32[] - - i8[8]", TWO, "O015"},
             {"QAttention", CODES " f32[] f32[] i32[3]", TWO, "O012"},
             {"QAttention", CODES " f32[] f32[] - - - f32[2,2,2,4,4]", TWO, OUT " f32[2,2,2,7,4]"},
             {"QAttention", "u8[1,1,1]~5 i8[1,3]~0,0,4 f32[3]~0,0,1 f32[]~0.5 f32[3]~1,1,2 - u8[]~2 i8[]~1",
              "'num_heads':1", "f32[1,1,1]=10"});
}

#define MHA "MultiHeadAttention"
#define GIVEN "f32[2,3,8] f32[2,5,8] f32[2,5,8]"
#define BUFFER GIVEN " - - - f32[2,2,9,4] f32[2,2,9,4]"
#define FULL OUT " f32[2,2,9,4] f32[2,2,9,4]"

TEST(multi_head_attention) {
    OP_CASES({MHA, "f32[2,3,8] f32[2,5,8] f32[2,5,6] f32[22]", TWO, "f32[2,3,6] f32[2,2,5,4] f32[2,2,5,3] f32[2,2,3,5]"},
             {MHA, "f32[2,3,8] f32[2,2,5,4] f32[2,2,5,4]", TWO, OUT},
             {MHA, "f32[2,3,8] f32[2,2,5,4] f32[2,2,5,3]", TWO, "O012"},
             {MHA, "f32[2,3,8] f32[2,5,8] f32[2,2,5,4]", TWO, "O008"},
             {MHA, "f32[2,3,8] f32[2,5,6] f32[2,5,8]", TWO, "O012"},
             {MHA, "f32[2,3,8] f32[2,5,8] f32[2,5,7]", TWO, "O014"},
             {MHA, GIVEN, "'num_heads':3", "O014"},
             {MHA, GIVEN " f32[23]", TWO, "O012"},
             {MHA, GIVEN " - i32[8] f32[2,1,3,5]", TWO, OUT},
             {MHA, GIVEN " - i32[4]", TWO, "O012"},
             {MHA, GIVEN " - i32[2,1]", TWO, "O012"},
             {MHA, GIVEN " - - f32[2,1,3,4]", TWO, "O012"},
             {MHA, GIVEN " - i32[2,9] - f32[2,2,4,4] f32[2,2,4,4]", TWO, FULL},
             {MHA, BUFFER, TWO, "2:O004"},
             {MHA, "f32[2,3,8] f32[2,5,8] f32[2,5,6] - - - f32[2,2,4,4] f32[2,2,4,3]", TWO, "3:O012"},
             {MHA, BUFFER " i32[1]=4", TWO, FULL " f32[2,2,3,9]"},
             {MHA, BUFFER " i32[1]=5", TWO, "3:O017"},
             {MHA, "f32[2,3,8] f32[2,2,5,4] f32[2,2,5,4] - - - f32[2,2,9,4] f32[2,2,9,4] i32[1]", TWO, "3:O008"},
             {MHA, BUFFER " i32[2]", TWO, "3:O008"},
             {MHA, BUFFER " i32[1] i32[1,2,9]", TWO, FULL},
             {MHA, BUFFER " i32[1] i32[2,2,9]", TWO, "3:O012"},
             {MHA, BUFFER " i32[1] i32[1,2,8]", TWO, "3:O012"},
             {MHA, "f32[2,1,1]~0,0 f32[2,1,1]~0,0 f32[2,1,1]~2,4 - - - f32[2,1,2,1]~0,0,0,0 f32[2,1,2,1]~10,0,20,0 "
              "i32[]~1 i32[1,2,2]~1,0,0,0", "'num_heads':1", "f32[2,1,1]=11,7 f32[2,1,2,1]=0,0,0,0 f32[2,1,2,1]=10,2,20,4"},
             {MHA, "f32[2,1,1] f32[2,1,1] f32[2,1,1] - - - f32[2,1,2,1] f32[2,1,2,1] i32[] i32[1,2,2]=2,0,0,0",
              "'num_heads':1", "3:O017"});
}

#define GQA "GroupQueryAttention"
#define GROUPS "'num_heads':4,'kv_num_heads':2"
#define TURNS GROUPS ",'do_rotary':1"
/* 3 new tokens, with heads of 16. */
#define NEW "f32[1,3,64] f32[1,3,32] f32[1,3,32]"
#define PROMPT NEW " - - i32[1] i32[]=3"
#define FOUR NEW " f32[1,2,4,16] f32[1,2,4,16]"
#define CACHES(length) "f32[1,3,64] f32[1,2," length ",16] f32[1,2," length ",16]"

TEST(group_query_shapes) {
    OP_CASES({GQA, PROMPT, GROUPS, CACHES("3")},
             {GQA, "f32[1,3,128] - - - - i32[1,1] i32[1]=3", GROUPS, "f32[1,3,64]"},
             {GQA, "f32[1,3,129] - - - - i32[1] i32[]", GROUPS, "O014"},
             {GQA, "f32[1,3,64] - - - - i32[1] i32[]", GROUPS, "f32[1,3,32]"},
             {GQA, "f32[1,3,32] - - - - i32[1] i32[]", GROUPS, "O014"},
             {GQA, "f32[0,3,64] - - - - i32[0] i32[]", GROUPS, "O012"},
             {GQA, "f32[1,0,64] - - - - i32[1] i32[]", GROUPS, "O012"},
             {GQA, "f32[1,3,64] f32[1,3,32] - - - i32[1] i32[]", GROUPS, "O004"},
             {GQA, "f32[1,3,64] f32[1,3,16] f32[1,3,32] - - i32[1] i32[]", GROUPS, "O012"},
             {GQA, "f32[1,3,64] f32[1,2,32] f32[1,2,32] - - i32[1] i32[]", GROUPS, "O012"},
             {GQA, "f32[1,3,64] f32[1,0,32] f32[1,0,32] - - i32[1] i32[]", GROUPS, "O012"},
             {GQA, "f32[1,3,64] f32[1,0,32] f32[1,0,32] f32[1,2,4,16] f32[1,2,4,16] i32[1] i32[]=4", GROUPS, "f32[1,3,64]"},
             {GQA, PROMPT, "'num_heads':4,'kv_num_heads':3", "O014"},
             {GQA, PROMPT, GROUPS, "2:O004"},
             {GQA, FOUR " i32[1] i32[]", GROUPS, "O004"},
             {GQA, NEW " f32[1,3,4,16] f32[1,2,4,16] i32[1] i32[]", GROUPS, "3:O012"},
             {GQA, NEW " - - i32[2] i32[]", GROUPS, "O012"},
             {GQA, NEW " - - i32[1] i32[2]", GROUPS, "O008"},
             {GQA, PROMPT " - - - f32[1,4,3,3] f32[4]", GROUPS ",'qk_output':1", CACHES("3") " f32[1,4,3,3]"},
             {GQA, PROMPT " - - - f32[1,4,3,4]", GROUPS, "O012"},
             {GQA, PROMPT " - - - - f32[2]", GROUPS, "O012"},
             {GQA, PROMPT, GROUPS ",'qk_output':1", "3:O006"},
             {GQA, PROMPT, GROUPS, "4:O006"},
             {GQA, PROMPT, GROUPS ",'causal':0", "f32[1,3,64]"},
             {GQA, PROMPT, GROUPS ",'causal':0,'local_window_size':0", "O006"});
}

TEST(group_query_lengths) {
    OP_CASES({GQA, FOUR " i32[1]=6 i32[]=7", GROUPS, CACHES("7")},
             {GQA, FOUR " i32[1]=2 i32[]=4", GROUPS, CACHES("4")},
             {GQA, FOUR " i32[1]=0 i32[]=3", GROUPS, CACHES("4")},
             {GQA, FOUR " i32[1] i32[]", GROUPS, CACHES("?")},
             {GQA, FOUR " i32[1] i32[]=8", GROUPS, "3:O018"},
             {GQA, FOUR " i32[1] i32[]=5", GROUPS, "3:O018"},
             {GQA, FOUR " i32[1] i32[]=2", GROUPS, "3:O018"},
             {GQA, FOUR " i32[1] i32[]=-7", GROUPS, "3:O018"},
             {GQA, FOUR " i32[1]=7 i32[]=7", GROUPS, "3:O017"},
             {GQA, FOUR " i32[1]=1 i32[]=4", GROUPS, "3:O017"},
             {GQA, FOUR " i32[1]=-1 i32[]=3", GROUPS, "3:O017"},
             {GQA, "f32[2,1,64] - - f32[2,2,4,8] f32[2,2,4,8] i32[2] i32[]=5", GROUPS, "f32[2,1,32] f32[2,2,5,8] f32[2,2,5,8]"},
             {GQA, "f32[2,2,64] - - f32[2,2,4,8] f32[2,2,4,8] i32[2] i32[]=2", GROUPS, "f32[2,2,32] f32[2,2,4,8] f32[2,2,4,8]"},
             {GQA, "f32[2,2,64] - - f32[2,2,4,8] f32[2,2,4,8] i32[2] i32[]=6", GROUPS, "3:O012"});
}

#define ZEROS "0,0,0,0,0,0,0"

TEST(group_query_rotation) {
    OP_CASES({GQA, PROMPT " f32[3,8] f32[3,8]", TURNS, "f32[1,3,64]"},
             {GQA, PROMPT, TURNS, "O004"},
             {GQA, PROMPT " f32[3,8]", GROUPS, "O004"},
             {GQA, PROMPT " f32[2,8] f32[2,8]", TURNS, "O017"},
             {GQA, PROMPT " f32[3,8] f32[4,8]", TURNS, "O012"},
             {GQA, PROMPT " f32[3,4] f32[3,4]", TURNS, "O012"},
             {GQA, PROMPT " f32[3,16] f32[3,16]", TURNS, "O012"},
             {GQA, "f32[1,3,192] - - - - i32[1] i32[] f32[3,8] f32[3,8]", TURNS, "O014"},
             {GQA, PROMPT " f32[5,8] f32[5,8] i64[1,3]=2,4,0", TURNS, "f32[1,3,64]"},
             {GQA, PROMPT " f32[5,8] f32[5,8] i64[1,3]=3,4,0", TURNS, "O017"},
             {GQA, PROMPT " f32[5,8] f32[5,8] i64[1,3]=2,5,0", TURNS, "O017"},
             {GQA, PROMPT " f32[5,8] f32[5,8] i64[1,2]", TURNS, "O012"},
             {GQA, FOUR " i32[1] i32[]=7 f32[7,8] f32[7,8] i64[1,3]=6,6,6", TURNS, CACHES("7")},
             {GQA, "f32[1,1,24]~0," ZEROS ",0," ZEROS ",6," ZEROS " - - - - i32[1]~0 i32[]~1",
              "'num_heads':1,'kv_num_heads':1,'smooth_softmax':1", "f32[1,1,8]=3," ZEROS});
}

TEST(attention_on_open_sizes) {
    PROOF_CASES({SDPA, "f32[b,4,s,6] f32[b,2,l,6] f32[b,2,l,7] bool[s,m]", "",
                 "f32[b,4,s,7]; b >= 1; s >= 1; l >= 1; l >= m"},
                {SDPA, "f32[1,3,w] f32[1,5,12] f32[1,5,14]", HEADS, "f32[1,3,28]; w = 24"},
                {PROJECTED, "f32[b,s,5] f32[5,24] f32[24] i32[b,s]", TWO, "f32[b,s,8]"},
                {PROJECTED, "f32[b,s,5] f32[5,24] f32[24] i32[n]", TWO, "f32[b,s,8]; n = b or n = 2 * b or n = 3 * b + 2"},
                {"QAttention", "u8[b,s,d] i8[5,24] f32[24] f32[] f32[]", TWO, "f32[b,s,8]; d = 5"},
                {MHA, "f32[b,s,8] f32[b,l,8] f32[b,l,8] - i32[b,t]", TWO, "f32[b,s,8]; t = l"},
                {GQA, "f32[b,s,64] f32[b,0,32] f32[b,0,32] f32[b,2,p,16] f32[b,2,p,16] i32[b] i32[]=9 f32[r,8] f32[r,8]", TURNS,
                 "f32[b,s,64]; b >= 1; s >= 1; s <= 9; p >= 9; r >= 9; b <= 1 or s <= 1 or s >= 9"});
}
/* clang-format on */

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(attention_shapes),
        cmocka_unit_test(attention_masks_and_caches),
        cmocka_unit_test(attention_values),
        cmocka_unit_test(projected_attention),
        cmocka_unit_test(a_single_key_may_be_padding),
        cmocka_unit_test(quantized_attention),
        cmocka_unit_test(multi_head_attention),
        cmocka_unit_test(group_query_shapes),
        cmocka_unit_test(group_query_lengths),
        cmocka_unit_test(group_query_rotation),
        cmocka_unit_test(attention_on_open_sizes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
