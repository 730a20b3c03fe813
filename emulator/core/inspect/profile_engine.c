// The interpreter again, with the profiler's hooks filled in. A plain run pays nothing for them.
#include "inspect/profile.h"

#define PROFILING
#define ENGINE cpu_run_profiled
#define IF_PROFILING(...)                                                                          \
    do {                                                                                           \
        __VA_ARGS__;                                                                               \
    } while (0)

// Cells lie in the order of the operations, so one scaled addition finds an operation's cell.
enum { CELL_SCALE = sizeof(profile_cell) / sizeof(hw_op) };
_Static_assert(sizeof(profile_cell) % sizeof(hw_op) == 0, "cells must line up with operations");

#define PROFILE_LOCALS                                                                             \
    profile_core *const core = &m->profile->core[cpu->id];                                         \
    const uintptr_t cell_origin = (uintptr_t)core->cells - (uintptr_t)m->ops * CELL_SCALE;         \
    profile_cell *cell = &core->spare_cell;                                                        \
    uint32_t region = core->top->region;                                                           \
    uint64_t saved_cycle = cpu->cycle

#include "engines/interpreter.c"
