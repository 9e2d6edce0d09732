/* Demanding every size in the caller's ranges. Conditions that are linear hold throughout a box if they hold
 * at its corners, and a residue holds throughout if it does for one period. Any other is tried at every
 * point. */
#include "validator/infer/sizes/prover.h"

enum { MAX_RANGES = 8, MAX_POINTS = 1 << 14, WORK_PER_POINT = 1 << 12 };

typedef struct {
    irp_proof *p;
    uint32_t entry;
    irp_checkpoint start;
    unsigned count;
    uint32_t variable[MAX_RANGES];
    irp_interval range[MAX_RANGES];
    int64_t *values;
    bool has_gaps;            /* some point is no size at all, since a name's formula rules it out */
    bool cannot_bind;         /* binding has passed a limit, and would take as long again at each point */
    const char *why_unproved; /* NULL if they are proved, or a size has failed */
} box;

uint32_t irp_ranged_variable(const irp_proof *p, const irp_binding *binding) {
    return binding->rank == IRP_BIND_RANGE ? irp_name_map_get(&p->symbols, binding->name) : IRP_NONE;
}

static bool may_run(irp_proof *p, uint32_t scope, bool *surely) {
    *surely = true;
    for (; irp_scope_at(p, scope)->parent != IRP_NONE; scope = irp_scope_at(p, scope)->parent) {
        irp_clause runs_if = irp_scope_at(p, scope)->runs_if;
        irp_truth truth = runs_if.count ? irp_simplify_clause(&p->sizes, &runs_if) : IRP_OPEN;
        if (truth == IRP_FALSE) return false;
        *surely &= truth == IRP_TRUE;
    }
    return true;
}

/* Learns a condition of a node that surely runs. False, with nothing learnt, if the facts rule it out. */
static bool can_hold(irp_sizes *s, irp_clause clause, bool surely_runs) {
    if (!surely_runs) return irp_simplify_clause(s, &clause) != IRP_FALSE;
    irp_sizes_mark mark = irp_mark_facts(s);
    bool holds = irp_learn(s, clause);
    if (!holds) irp_undo_facts(s, mark);
    return holds;
}

/* A point's sizes cannot be put into an expression that would then pass a limit. */
static bool is_unevaluated(const box *b, irp_clause clause) {
    irp_sizes *s = &b->p->sizes;
    for (irp_literal *literal = clause.literal; literal < clause.literal + clause.count; literal++) {
        literal->expr = irp_current(s, literal->expr);
        literal->modulus = irp_current(s, literal->modulus);
    }
    for (unsigned i = 0; i < b->count; i++)
        if (irp_clause_mentions(s, &clause, b->variable[i])) return true;
    return false;
}

/* The first condition that the facts rule out or cannot decide, or NULL. *is_needed says that its node surely
 * fails. All the others are learnt, so that sizes which suit them can be chosen for the dimensions without a
 * range. */
static const irp_condition *find_broken(const box *b, irp_reason boldest_needed, bool *is_needed) {
    irp_proof *p = b->p;
    const irp_condition *all = IRP_ITEMS(p->conditions, irp_condition), *broken = NULL;
    bool has_guessed = false;
    for (size_t i = b->start.conditions / sizeof *all; i < IRP_ITEM_COUNT(p->conditions, irp_condition);
         i++) {
        irp_clause simplified = all[i].clause;
        bool surely_runs;
        if (!may_run(p, all[i].scope, &surely_runs)) continue;
        if (surely_runs && all[i].reason > boldest_needed)
            has_guessed |= irp_simplify_clause(&p->sizes, &simplified) != IRP_TRUE;
        bool is_known = !is_unevaluated(b, all[i].clause);
        if ((is_known && can_hold(&p->sizes, all[i].clause, surely_runs)) || broken) continue;
        broken = &all[i];
        *is_needed = is_known && surely_runs && all[i].reason == IRP_DEMANDED && !has_guessed;
    }
    return broken;
}

static void report_broken(const box *b, const int64_t *point, const irp_condition *broken) {
    irp_sizes *s = &b->p->sizes;
    irp_sizes_text text = {0};
    for (unsigned i = 0; i < b->count; i++) {
        irp_put_text(&text, i ? ", " : "it fails at ");
        irp_put_size(&text, s, b->variable[i], point[i]);
    }
    irp_put_text(&text, ", since it needs ");
    irp_put_clause(&text, s, &broken->clause);
    irp_place_finding(b->p, broken->node);
    IRP_NOTE(b->p->ck, RANGE_HOLDS, "%s", text.text);
}

/* Binds the point, with sizes that suit it for the other dimensions. Returns whether it holds there. */
static bool bind_point(box *b, const int64_t *point) {
    if (b->cannot_bind) return true;
    irp_sizes_text failure = {0};
    bool others_suit = irp_choose_sizes(b->p, 2, b->values);
    for (unsigned i = 0; i < b->count; i++) b->values[b->variable[i]] = point[i];
    irp_status status = irp_try_sizes(b->p, b->entry, b->values, &failure);
    b->cannot_bind = status == IRP_LIMIT;
    if (status != IRP_INVALID || !others_suit) return true;
    irp_checker_clear_place(b->p->ck);
    IRP_NOTE(b->p->ck, RANGE_HOLDS, "it fails %s", failure.text);
    return false;
}

/* Returns false once a failure has been reported. */
static bool check_point(box *b, const int64_t *point, bool binds) {
    irp_sizes *s = &b->p->sizes;
    s->budget += WORK_PER_POINT;
    bool is_possible = true, is_needed = false, holds = true;
    irp_reason boldest_needed = IRP_NONEMPTY;
    for (unsigned i = 0; i < b->count; i++) {
        is_possible = is_possible && irp_learn_value(s, b->variable[i], point[i]);
        if (point[i] == 0) boldest_needed = IRP_DEMANDED;
    }
    b->has_gaps |= !is_possible;
    const irp_condition *broken = is_possible ? find_broken(b, boldest_needed, &is_needed) : NULL;
    if (broken && is_needed) {
        report_broken(b, point, broken);
        holds = false;
    } else if (is_possible && (binds || (broken && !b->why_unproved))) {
        holds = bind_point(b, point);
    }
    if (broken)
        b->why_unproved =
            "some of its sizes are outside the conditions of the proof, and none was seen to fail";
    if (s->budget == 0) b->why_unproved = "the budget of work was spent";
    irp_undo_facts(s, b->start.facts);
    return holds;
}

/* Along each range, the first `run` sizes and the last. */
static bool check_points(box *b, int64_t run, bool binds) {
    int64_t point[MAX_RANGES];
    for (unsigned i = 0; i < b->count; i++) point[i] = b->range[i].least;
    for (unsigned carried = 0; carried < b->count;) {
        if (!check_point(b, point, binds)) return false;
        for (carried = 0; carried < b->count && point[carried] == b->range[carried].greatest; carried++)
            point[carried] = b->range[carried].least;
        if (carried == b->count) break;
        bool in_run = point[carried] - b->range[carried].least + 1 < run;
        point[carried] = in_run ? point[carried] + 1 : b->range[carried].greatest;
    }
    return true;
}

static bool is_linear(const irp_sizes *s, irp_expr e) {
    irp_polynomial p;
    irp_unpack(s, e, &p);
    for (uint32_t i = 0; i < p.count && p.term[i].atom[0]; i++)
        if (!irp_is_linear(p.term[i]) || irp_atom_at(s, p.term[i].atom[0]).kind != IRP_ATOM_VARIABLE)
            return false;
    return !p.failed;
}

/* How many sizes in a row must be tried, beside the last. */
static int64_t run_for(const irp_proof *p, const irp_stated_condition *stated) {
    const irp_sizes *s = &p->sizes;
    irp_literal first = stated->clause.literal[0];
    bool has_one_variable = irp_clause_info(s, &stated->clause).variable != IRP_SEVERAL_VARIABLES;
    for (uint32_t scope = stated->scope; scope != IRP_NONE; scope = irp_scope_at(p, scope)->parent)
        if (irp_scope_at(p, scope)->runs_if.count) return INT64_MAX;
    for (unsigned i = 0; i < stated->clause.count; i++)
        if (!is_linear(s, stated->clause.literal[i].expr)) return INT64_MAX;
    if (stated->clause.count > 1 || first.predicate == IRP_IS_NONZERO) return INT64_MAX;
    if (first.predicate == IRP_HAS_RESIDUE)
        return first.modulus > 0 && has_one_variable ? first.modulus : INT64_MAX;
    return first.predicate == IRP_IS_ZERO ? 2 : 1; /* a whole solution may exist at every other size only */
}

/* More than MAX_POINTS means only that there are too many. */
static uint64_t count_points(const box *b, int64_t run) {
    uint64_t points = 1;
    for (unsigned i = 0; i < b->count && points <= MAX_POINTS; i++) {
        uint64_t along = irp_min_u64((uint64_t)(b->range[i].greatest - b->range[i].least), (uint64_t)run) + 1;
        points *= irp_min_u64(along, MAX_POINTS + 1);
    }
    return points;
}

/* Entries that share a graph cost a few bytes each, so they share one allowance too. */
static bool take_points(const box *b, int64_t run) {
    uint64_t points = count_points(b, run);
    if (points > MAX_POINTS || points > b->p->points_left) return false;
    b->p->points_left -= points;
    return true;
}

/* Equations join variables, so a condition on one may bind another. */
static bool concerns_box(const box *b, const irp_stated_condition *all, size_t count,
                         const irp_clause *clause) {
    const irp_sizes *s = &b->p->sizes;
    uint32_t own = irp_clause_info(s, clause).variable;
    if (own == IRP_SEVERAL_VARIABLES) return true;
    for (unsigned i = 0; i < b->count; i++)
        if (b->variable[i] == own || irp_variable_at(s, b->variable[i])->value != IRP_UNKNOWN) return true;
    for (size_t i = 0; i < count && irp_sizes_spend(&b->p->sizes, 1); i++)
        if (irp_clause_info(s, &all[i].clause).variable == IRP_SEVERAL_VARIABLES &&
            irp_clause_mentions(s, &all[i].clause, own))
            return true;
    return s->budget == 0;
}

static int64_t longest_run(const box *b) {
    size_t first = b->start.stated / sizeof(irp_stated_condition);
    size_t count = IRP_ITEM_COUNT(b->p->stated, irp_stated_condition) - first;
    int64_t longest = 1;
    for (size_t i = 0; i < count; i++) {
        const irp_stated_condition *all = IRP_ITEMS(b->p->stated, irp_stated_condition) + first;
        int64_t run = concerns_box(b, all, count, &all[i].clause) ? run_for(b->p, &all[i]) : 1;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static bool has_unproved(const box *b) {
    const irp_proof *p = b->p;
    for (size_t i = b->start.events / sizeof(irp_event); i < IRP_ITEM_COUNT(p->events, irp_event); i++) {
        irp_event_kind kind = IRP_ITEMS(p->events, irp_event)[i].kind;
        if (kind == IRP_GRAPH_ABANDONED || kind == IRP_NODE_UNDECIDED) return true;
    }
    return false;
}

static void read_ranges(box *b) {
    for (size_t i = 0; i < b->p->ck->options.binding_count; i++) {
        const irp_binding *binding = &b->p->ck->options.bindings[i];
        uint32_t variable = irp_ranged_variable(b->p, binding);
        if (variable == IRP_NONE) continue;
        if (b->count == MAX_RANGES) {
            b->why_unproved = "more than 8 dimensions have ranges";
            return;
        }
        b->variable[b->count] = variable;
        b->range[b->count++] = (irp_interval){binding->dim[0], binding->dim[1]};
        if (binding->dim[1] >= INT32_MAX) b->why_unproved = "sizes past 2147483646 are outside any proof";
    }
}

/* Tries runs of this length, or shorter ones if there would be too many points. */
static bool check_runs(box *b, int64_t run) {
    enum { SHORT_RUN = 64 };
    if (run > 1 && !take_points(b, run)) {
        b->why_unproved = "its conditions would have to be tried at too many sizes";
        run = take_points(b, SHORT_RUN) ? SHORT_RUN : 1;
    }
    return check_points(b, run, false);
}

static void report_unproved(irp_proof *p, const char *why) {
    irp_checker_clear_place(p->ck);
    IRP_NOTE(p->ck, RANGE_PROVED, "a range of sizes could not be proved: %s", why);
}

void irp_check_ranges_of_sizes(irp_proof *p, uint32_t entry, irp_checkpoint start) {
    box b = {p, entry, start};
    read_ranges(&b);
    if (b.count == 0 || !(b.values = irp_new_values(p))) return;
    int64_t run = longest_run(&b);
    if (!check_runs(&b, run)) return;
    /* A corner that is no size says nothing of the points between. */
    bool has_conditions = p->stated.len > start.stated;
    if (b.has_gaps && has_conditions && run != INT64_MAX && !check_runs(&b, INT64_MAX)) return;
    if (has_unproved(&b)) {
        b.why_unproved = "some nodes stay undecided, and hold at its ends";
        if (!check_points(&b, 1, true)) return;
    }
    if (b.why_unproved) report_unproved(p, b.why_unproved);
}

void irp_leave_ranges_unproved(irp_proof *p) {
    box b = {p};
    read_ranges(&b);
    if (b.count) report_unproved(p, "the budget of work was spent");
}
