// oneDNN's reorder, for bench/layouts.py. Its C++ interface is the same in versions 2 and 3; the C one is not.
#include <omp.h>

#include <oneapi/dnnl/dnnl.hpp>

using dnnl::memory;

struct prepared {
    dnnl::engine engine{dnnl::engine::kind::cpu, 0};
    dnnl::stream stream{engine};
    memory from, to;
    dnnl::reorder reorder;
};

// `dims` and `strides` are in the order N, C, H, W. No strides means NC4HW4.
static memory::desc describe(int width, const int64_t *dims, const int64_t *strides) {
    using type = memory::data_type;
    type element = width == 1 ? type::s8 : width == 2 ? type::bf16 : type::f32;
    memory::dims extents(dims, dims + 4);
    if (!strides) return {extents, element, memory::format_tag::nChw4c};
    return {extents, element, memory::dims(strides, strides + 4)};
}

// NULL if oneDNN has no such reorder on this processor.
extern "C" prepared *reorder_prepare(int threads, int width, const int64_t *dims, void *from,
                                     const int64_t *from_strides, void *to, const int64_t *to_strides) try {
    omp_set_num_threads(threads);
    prepared p;
    p.from = memory(describe(width, dims, from_strides), p.engine, from);
    p.to = memory(describe(width, dims, to_strides), p.engine, to);
    p.reorder = dnnl::reorder(p.from, p.to);
    return new prepared(p);
} catch (const dnnl::error &) {
    return nullptr;
}

extern "C" void reorder_run(prepared *p) {
    p->reorder.execute(p->stream, p->from, p->to);
    p->stream.wait();
}

extern "C" void reorder_free(prepared *p) {
    delete p;
}
