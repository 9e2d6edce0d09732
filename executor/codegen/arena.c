/* Placing results in the arena, from their first step to their last. Each element type has a pool of its own,
 * so no byte is ever reached through two types, which C's aliasing rules would forbid. */
#include "executor/codegen/generator.h"

/* A pool forgets its smallest gap rather than keep more, which makes planning linear. */
enum { MAX_GAPS = 32, ALIGNMENT = 16, POOLS = IRP_U64 + 1 };
#define MAX_ARENA (UINT64_C(1) << 60)

typedef struct {
    uint64_t start, size;
} gap;

typedef struct {
    uint64_t size;
    int gaps;
    gap gap[MAX_GAPS + 1];
} pool;

static uint64_t room_for(const irp_c_tensor *t) {
    uint64_t size = irp_byte_size(&t->type);
    return size + irp_padding(size, ALIGNMENT);
}

/* The gap that fits best; or else the pool grows, from the gap at its end if there is one. */
static uint64_t take(pool *p, uint64_t size) {
    gap *best = NULL, *last = NULL;
    for (gap *g = p->gap; g < p->gap + p->gaps; g++) {
        if (g->size >= size && (!best || g->size < best->size)) best = g;
        if (g->start + g->size == p->size) last = g;
    }
    gap *from = best ? best : last;
    uint64_t start = from ? from->start : p->size;
    if (!best) p->size = start + size;
    if (from && from->size > size)
        *from = (gap){start + size, from->size - size};
    else if (from)
        *from = p->gap[--p->gaps];
    return start;
}

static void give_back(pool *p, gap freed) {
    for (int i = p->gaps; i-- > 0;) {
        gap other = p->gap[i];
        if (other.start + other.size != freed.start && freed.start + freed.size != other.start) continue;
        freed = (gap){irp_min_u64(freed.start, other.start), freed.size + other.size};
        p->gap[i] = p->gap[--p->gaps];
    }
    p->gap[p->gaps++] = freed;
    if (p->gaps <= MAX_GAPS) return;
    int least = 0;
    for (int i = 1; i < p->gaps; i++)
        if (p->gap[i].size < p->gap[least].size) least = i;
    p->gap[least] = p->gap[--p->gaps];
}

static irp_status plan_step(irp_generator *g, pool *pools, uint32_t first, uint32_t end) {
    const irp_c_use *uses = IRP_ITEMS(g->uses, irp_c_use);
    for (uint32_t u = first; u < end; u++) {
        irp_c_tensor *t = &g->tensor[uses[u].tensor];
        if (t->role != IRP_ROLE_RESULT || t->port != IRP_NONE || t->placed || room_for(t) == 0) continue;
        pool *p = &pools[t->type.element];
        t->offset = take(p, room_for(t));
        t->placed = true;
        IRP_REQUIRE(&g->ck, p->size < MAX_ARENA, LIMIT, "the arena would take 2^60 bytes or more");
    }
    for (uint32_t u = first; u < end; u++) {
        const irp_c_tensor *t = &g->tensor[uses[u].tensor];
        if (t->placed && t->last_use == u) give_back(&pools[t->type.element], (gap){t->offset, room_for(t)});
    }
    return IRP_OK;
}

irp_status irp_c_plan_arena(irp_generator *g) {
    pool pools[POOLS] = {{0}};
    uint32_t first = 0;
    for (size_t s = 0; s < IRP_ITEM_COUNT(g->steps, irp_c_step); s++) {
        uint32_t end = IRP_ITEMS(g->steps, irp_c_step)[s].uses_end;
        IRP_TRY(plan_step(g, pools, first, end));
        first = end;
    }
    uint64_t base[POOLS];
    for (int p = 0; p < POOLS; p++) {
        base[p] = g->arena_bytes;
        g->arena_bytes += pools[p].size;
    }
    for (irp_c_tensor *t = g->tensor; t < g->tensor + g->graph.tensor_count; t++)
        if (t->placed) t->offset += base[t->type.element];
    if (g->arena_bytes == 0) g->arena_bytes = ALIGNMENT; /* C has no empty arrays */
    return IRP_OK;
}
