// What the engine does for the profiler. The hooks are empty, except in inspect/profile_engine.c.
#pragma once
#ifndef PROFILING
#define ENGINE interpret
#define IF_PROFILING(...) ((void)0)
#endif

#define CYCLE_NOW (m->limit_cycle - (uint64_t)left)
#define IN_TREE(call) IF_PROFILING(call; region = core->top->region)

#define PROFILE_INSTRUCTION()                                                                      \
    IF_PROFILING(cell = (profile_cell *)(cell_origin + (uintptr_t)op * CELL_SCALE);                \
                 if (UNLIKELY(cell->region != region)) goto arrive; cell->runs++)
#define PROFILE_CYCLES(cycles) IF_PROFILING(cell->extra_cycles += (uint64_t)(cycles))
// For an instruction that does not end in SPEND.
#define PROFILE_UNFINISHED() PROFILE_CYCLES(cpu->cycle - saved_cycle - 1)

#define PROFILE_MISS(kind, cycles)                                                                 \
    IF_PROFILING(if (cycles) cell->flash_cycles += (cycles), profile_stall(core, kind, cycles))

// After `count` accesses by the bus: what they took beyond one cycle each.
#define PROFILE_ACCESS(count)                                                                      \
    IF_PROFILING(uint64_t stall = cpu->cycle - saved_cycle - (count); if ((int64_t)stall > 0) {    \
        if (address >> 28 != XIP_BASE >> 28)                                                       \
            profile_stall(core, HW_COUNT_WAITING, stall);                                          \
        else if (is_literal_load(op))                                                              \
            PROFILE_MISS(HW_COUNT_FLASH_CODE, stall);                                              \
        else                                                                                       \
            PROFILE_MISS(HW_COUNT_FLASH_DATA, stall);                                              \
    })

// A store just above SP is to a local variable, which a waiting loop may have.
enum { LOCALS_BYTES = 64 };
#define PROFILE_STORE() IF_PROFILING(if (address - cpu->r[SP] >= LOCALS_BYTES) core->stored = true)

// The divider and the interpolators are read for their results.
enum { SIO_ARITHMETIC_BYTES = 0xa0 };
#define SIO_ARITHMETIC (SIO_BASE + 0x60)
#define PROFILE_REGISTER_READ()                                                                    \
    IF_PROFILING(if (address - SIO_ARITHMETIC >= SIO_ARITHMETIC_BYTES)                             \
                     profile_poll_register(core, cell, CYCLE_NOW))

#define PROFILE_STACK()                                                                            \
    IF_PROFILING(if (UNLIKELY(cpu->r[SP] < core->stack_lowest)) profile_stack_grew(core))
#define PROFILE_CALL(target, cycles) IN_TREE(profile_call(core, target, CYCLE_NOW + (cycles)))
#define PROFILE_BRANCH(target, cycles, by_link_register)                                           \
    IN_TREE(profile_branch(core, target, CYCLE_NOW + (cycles), by_link_register))
