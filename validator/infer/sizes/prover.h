/* The proving pass: each node's shape rule runs on dimensions that are expressions (docs/sizes.md).
 *
 * What a rule demands becomes a condition, and is a fact for the nodes after it. So the conditions are enough
 * for every proved node to hold. Those that are demands are also needed. Recursion follows the nesting of
 * graphs, which is limited. */
#ifndef IRP_VALIDATOR_INFER_SIZES_PROVER_H
#define IRP_VALIDATOR_INFER_SIZES_PROVER_H

#include "irpack/sizes.h"
#include "validator/infer/algebra/algebra.h"
#include "validator/infer/fold.h"
#include "validator/infer/sizes/memory.h"

/* What a tensor's value follows from. A result's is the greatest of its inputs'. */
typedef enum { IRP_FROM_CONSTANTS, IRP_FROM_SIZES, IRP_FROM_DATA } irp_value_source;

/* What the pass has found of a result or an input. Zeroed, the tensor is as it is declared. */
typedef struct {
    bool is_set;
    uint8_t element, source;
    int16_t rank;
    uint32_t containers;
    uint32_t contents; /* of a container: its place in irp_proof.contents, plus 1 */
    uint32_t dims;     /* where they start in irp_proof.dims */
    uint32_t numbers;  /* where its elements start in irp_proof.numbers, or IRP_NONE */
    uint32_t outer;    /* the caller's tensor that it stands for, or IRP_NONE */
} irp_found_tensor;

/* A graph. No graph calls itself, so one is enough for all its callers. */
typedef struct irp_walked_graph {
    irp_graph graph;
    irp_found_tensor *tensors;
    const struct irp_walked_graph *caller;
    uint64_t *most_bytes; /* by tensor, with IRP_BOUND_MEMORY */
} irp_walked_graph;

typedef struct {
    irp_walked_graph *graph;
    uint32_t index;
} irp_node_place;

/* Why a condition was made. */
typedef enum {
    IRP_DEMANDED, /* the node fails without it */
    IRP_NONEMPTY, /* the model fails without it, unless an open dimension is 0 */
    IRP_LIKELY,   /* dimensions that broadcast are taken to be equal, indices to fill their bounds, or a size
                   * such as n // 4 not to be 0 */
    IRP_GUESSED   /* a declared shape or a dimension's name is taken at its word, or a branch to be taken */
} irp_reason;

/* What an equation ties a dimension to. */
typedef enum { IRP_NO_EQUATION, IRP_TIED_TO_FEATURE, IRP_TIED_BY_TRACING } irp_tie;

/* A condition as a node left it. */
typedef struct {
    irp_clause clause;
    irp_reason reason;
    irp_tie tie;
    uint32_t scope;
    irp_node_place node;
} irp_condition;

/* An entry, or a subgraph that may not run. Conditions apply only where theirs does. */
typedef struct {
    uint32_t parent; /* IRP_NONE for an entry */
    uint32_t entry;
    irp_clause runs_if; /* empty if sizes do not decide it */
    const char *prefix; /* of its conditions' text */
} irp_scope;

/* A condition as it is reported. Together they say the same as the nodes' own. */
typedef struct {
    irp_clause clause;
    uint32_t scope;
    const char *text;
} irp_stated_condition;

typedef enum {
    IRP_GRAPH_WALKED,
    IRP_GRAPH_NEVER_RUNS,
    IRP_GRAPH_ABANDONED,
    IRP_NODE_UNDECIDED, /* binding may yet find it at fault */
    IRP_NODE_SKIPPED    /* it is unchecked, or only the run can say more of it */
} irp_event_kind;

typedef struct {
    irp_event_kind kind;
    uint32_t graph, node;
} irp_event;

/* A finding that waits until it is known not to come from a wrong guess. */
typedef struct {
    bool is_set;
    irp_rule rule;
    irp_node_place node;
    irp_sizes_text message;
    irp_reason rests_on; /* of a subgraph's failure: the boldest condition that was made inside */
} irp_held_finding;

/* An operand's elements, as folding and as a rule read them. */
typedef struct {
    irp_number number[IRP_MAX_FOLDED];
    irp_folded encoded;
} irp_shown_value;

struct irp_proof {
    irp_algebra algebra; /* first, so that its functions find the rest */
    irp_sizes sizes;
    const irp_model *model;
    irp_checker *ck;
    irp_name_map symbols;
    irp_walked_graph **graphs;
    irp_vector dims, numbers;
    irp_vector contents, members; /* contents.h */
    irp_vector conditions, stated, scopes, events;
    irp_vector failed_branches; /* irp_held_finding */
    const char ***output_types; /* by entry and output */
    uint32_t node_count, undecided_count;
    uint64_t points_left; /* at which ranges may be tried, beside their corners */
    /* Of the attempt on one entry. */
    uint32_t scope;
    irp_reason boldest_allowed, boldest_used;
    irp_held_finding clash; /* no size is left */
    bool needs_samples;     /* sizes would decide some node that is undecided */
    /* Of the node. */
    irp_node_place node;
    irp_span inputs; /* u32 */
    const irp_call *call;
    irp_reason demands_are;
    bool waits_for_data, is_folding;
    bool lacks_premise; /* what its rule goes on to say may be wrong, so that is ignored */
    irp_shown_value shown[IRP_MAX_ROW_INPUTS + 1]; /* the last serves the rest of a long list */
};

/* How much the pass has recorded. */
typedef struct {
    irp_sizes_mark facts;
    size_t conditions, stated, scopes, events, failed_branches;
} irp_checkpoint;

static inline irp_builder *irp_arena_of(const irp_proof *p) {
    return p->sizes.arena;
}

static inline uint32_t irp_input_of_node(const irp_proof *p, uint32_t index) {
    return irp_index_at(p->inputs, index);
}

static inline const irp_scope *irp_scope_at(const irp_proof *p, uint32_t scope) {
    return &IRP_ITEMS(p->scopes, irp_scope)[scope];
}

/* demands.c */
extern const irp_algebra irp_proving_algebra;
irp_checkpoint irp_set_checkpoint(const irp_proof *p);
void irp_return_to(irp_proof *p, irp_checkpoint checkpoint);
/* False, with the node undecided or a clash held, if the clause could not be taken as true. */
bool irp_add_condition(irp_proof *p, irp_clause clause, irp_reason reason, irp_tie tie);
/* Holds a clash at the current node. The message goes on to name the nodes that have fixed a size, or
 * narrowed one that the clause mentions. `clause` may be NULL. */
void irp_hold_clash(irp_proof *p, const char *message, const irp_clause *clause);
/* The same, with the message that the clause cannot be met. */
void irp_hold_unmet(irp_proof *p, const irp_clause *clause);
void irp_put_node(irp_sizes_text *out, irp_node_place node);

/* tensors.c */
/* With no tensor found yet. NULL if there is no memory. */
irp_walked_graph *irp_begin_walk(irp_proof *p, uint32_t graph, const irp_walked_graph *caller);
/* The tensor as a rule would see it, without its value. Dimensions are current. */
void irp_load_found(irp_proof *p, const irp_walked_graph *g, uint32_t tensor, irp_operand *operand);
/* Unknown dimensions get variables of their own, which the run decides unless the tensor is an entry's input.
 * Those of a container do not.
 */
void irp_set_found(irp_proof *p, irp_walked_graph *g, uint32_t tensor, const irp_type *type,
                   irp_value_source source);
irp_value_source irp_source_of(const irp_walked_graph *g, uint32_t tensor);
/* Follows a subgraph's input to the tensor that was passed. */
void irp_resolve_outer(const irp_walked_graph **g, uint32_t *tensor);
/* Copies a small tensor's elements, current. Returns their count; IRP_UNKNOWN if there are none. */
int64_t irp_read_numbers(irp_proof *p, const irp_walked_graph *g, uint32_t tensor, irp_number *numbers);
irp_expr irp_expr_of_number(irp_proof *p, irp_number number);
irp_number irp_number_of_expr(irp_proof *p, irp_expr e);

/* operands.c: a call's `load`, and folding's source of numbers. */
void irp_load_open_input(const irp_call *call, uint32_t index, bool with_value, irp_operand *operand);
const irp_number *irp_open_input_numbers(const irp_call *call, uint32_t index);

/* extremes.c: bounds on the elements of a tensor of integers that follows from constants and sizes. */
typedef struct {
    irp_expr least, greatest;
    bool are_reached;
} irp_extremes;
/* `column` is a place along the last axis, which alone need be covered; or negative, for all elements. */
bool irp_find_extremes(irp_proof *p, const irp_walked_graph *g, uint32_t tensor, int64_t column,
                       irp_extremes *extremes);

/* nodes.c: the graph's inputs have been set. It stops at a clash. */
void irp_walk_nodes(irp_proof *p, irp_walked_graph *g);
void irp_log_event(irp_proof *p, irp_event_kind kind, uint32_t graph, uint32_t node);

/* bodies.c: walks the subgraphs of the current node, before its own rule runs. */
void irp_walk_bodies(irp_proof *p, irp_call *call);

/* statements.c */
/* Enters a scope below the current one. */
void irp_enter_scope(irp_proof *p, irp_scope scope);
/* States what has been learnt since the mark as the current scope's conditions, or holds a clash. */
void irp_state_conditions(irp_proof *p, irp_sizes_mark since);
const char *irp_keep_text(irp_proof *p, const irp_sizes_text *text);

/* traced.c */
irp_tie irp_tie_of(const irp_proof *p, const irp_clause *clause);
/* Reports the dimensions that tracing has fixed, or that must be empty. Returns whether there are any. */
bool irp_report_traced(irp_proof *p, size_t first_condition);
/* Whether one of those might be free but for a condition that is not needed. */
bool irp_may_be_fixed_by_guess(irp_proof *p, size_t first_condition);
bool irp_has_range(const irp_proof *p, uint32_t variable);
void irp_place_finding(irp_proof *p, irp_node_place node);

/* samples.c. `values` has a size for each variable, or a negative number. */
int64_t *irp_new_values(irp_proof *p);
/* As in "n = 3". */
void irp_put_size(irp_sizes_text *out, irp_sizes *s, uint32_t variable, int64_t size);
/* Fills in sizes near `target` that meet the facts. False if it found none; they are then a guess. */
bool irp_choose_sizes(irp_proof *p, int64_t target, int64_t *values);
/* Binds the entry's inputs. IRP_INVALID, with the first error as text, if the model fails there. */
irp_status irp_try_sizes(irp_proof *p, uint32_t entry, const int64_t *values, irp_sizes_text *failure);
void irp_try_samples(irp_proof *p, uint32_t entry);

/* ranges.c */
/* The variable that a binding gives a range, or IRP_NONE. */
uint32_t irp_ranged_variable(const irp_proof *p, const irp_binding *binding);
/* Holds the conditions since `start` to the caller's ranges. The facts have been undone to there. */
void irp_check_ranges_of_sizes(irp_proof *p, uint32_t entry, irp_checkpoint start);
/* For an entry that the budget has not reached. */
void irp_leave_ranges_unproved(irp_proof *p);

/* memory.c: for the graphs walked since that event, under the caller's ranges. */
void irp_bound_tensors(irp_proof *p, size_t first_event);

/* tally.c: sets the counts of nodes from the events. */
void irp_count_proved(irp_proof *p);

/* irp_prove, with the caller's budget of work. The fuzzers make it run out at every step. */
IRP_MUST_USE irp_status irp_prove_within(const irp_model *model, uint64_t budget,
                                         const irp_allocator *allocator, const irp_options *options,
                                         irp_proof **proof);

#endif
