// The interpreter, over decoded instructions, each ending in its own jump to the
// next. Flags and the cycles left stay in host registers until something else needs them.
// That is why the parts in interpreter/ are included in one function, and are not functions
// themselves.
#include "engines/interpreter/helpers.h"
#include "engines/interpreter/hooks.h"

// An operation is counted, then entered by way of any observer or IT block, and then run.
#define DISPATCH()                                                                                 \
    do {                                                                                           \
        PROFILE_INSTRUCTION();                                                                     \
        ENTER();                                                                                   \
    } while (0)
#ifndef __GNUC__
#define ENTER() goto enter
#define RUN(which)                                                                                 \
    do {                                                                                           \
        kind = (which);                                                                            \
        goto run;                                                                                  \
    } while (0)
#else
#if defined(PROFILING) && !CHIP_RP2350
#define ENTER() RUN(op->kind)
#else
#define ENTER() goto *table[op->kind]
#endif
#define RUN(which) goto *handlers[which]
#endif

#if CHIP_RP2350
#include "engines/interpreter/wide_helpers.h"
#else
#define EXECUTE() RUN(op->kind)
#define NEXT(cycles)                                                                               \
    do {                                                                                           \
        op++;                                                                                      \
        SPEND(cycles);                                                                             \
    } while (0)
#define NEXT_OR_FOLD NEXT
#define NEXT_OF_ANY_LENGTH NEXT
#define ARRIVE(target_op, cycles)                                                                  \
    do {                                                                                           \
        op = (target_op);                                                                          \
        SPEND(cycles);                                                                             \
    } while (0)
#define END_OF_IT_STEP() ((void)0)
#endif

#define RD cpu->r[op->rd]
#define RN cpu->r[op->rn]
#define RM cpu->r[op->rm]

// N is the sign of `nz`, and Z says that its low word is 0, so that both can be set at once.
#define N (nz < 0)
#define Z ((uint32_t)nz == 0)
#define SET_NZ(value) (nz = (int32_t)(value))

#define SAVE_CYCLES()                                                                              \
    do {                                                                                           \
        cpu->cycle = CYCLE_NOW;                                                                    \
        IF_PROFILING(saved_cycle = cpu->cycle);                                                    \
    } while (0)
#define LOAD_CYCLES()                                                                              \
    do {                                                                                           \
        left = (int64_t)(m->limit_cycle - cpu->cycle);                                             \
        PROFILE_CYCLES(cpu->cycle - saved_cycle);                                                  \
    } while (0)
#define SAVE_FLAGS() (cpu->n = N, cpu->z = Z, cpu->c = c, cpu->v = v)
#define LOAD_FLAGS() (nz = (cpu->n ? INT64_MIN : 0) | !cpu->z, c = cpu->c, v = cpu->v)
#define BEFORE_BUS()                                                                               \
    do {                                                                                           \
        SAVE_CYCLES();                                                                             \
        cpu->r[PC] = op_address(m, op);                                                            \
    } while (0)

// Cycles that an instruction takes before its last: any, and those of a miss on its own fetch.
#define TAKE(cycles)                                                                               \
    do {                                                                                           \
        left -= (cycles);                                                                          \
        PROFILE_CYCLES(cycles);                                                                    \
    } while (0)
#define STALL(cycles)                                                                              \
    do {                                                                                           \
        TAKE(cycles);                                                                              \
        PROFILE_MISS(HW_COUNT_FLASH_CODE, (uint64_t)(cycles));                                     \
    } while (0)

#define SPEND(cycles)                                                                              \
    do {                                                                                           \
        PROFILE_CYCLES((cycles) - 1);                                                              \
        if (UNLIKELY((left -= (cycles)) <= 0))                                                     \
            goto out_of_cycles;                                                                    \
        DISPATCH();                                                                                \
    } while (0)

#define FETCH_SECOND_WORD()                                                                        \
    do {                                                                                           \
        address = op_address(m, op) + 2;                                                           \
        if (UNLIKELY(!xip_is_recent(m, address - XIP_BASE))) {                                     \
            if ((wait = xip_wait(m, address)) < 0)                                                 \
                goto UNDECODED;                                                                    \
            STALL(wait);                                                                           \
        }                                                                                          \
    } while (0)

#define GUARD_STACK(new_sp)                                                                        \
    do {                                                                                           \
        if (UNLIKELY(stack_leaves(sp_room, new_sp) ||                                              \
                     (CHIP_RP2350 && (new_sp) < cpu->m33.splim))) {                                \
            BEFORE_BUS();                                                                          \
            if (!stack_allows(m, cpu, new_sp))                                                     \
                goto fault;                                                                        \
            LOAD_CYCLES();                                                                         \
        }                                                                                          \
    } while (0)

#define JUMP(target, cycles) ARRIVE(op_for(m, target, sram_bytes), cycles)

enum { LAST_KIND = 2 * OP_DORMANT - 1 };

void ENGINE(hw_machine *m, hw_cpu *cpu) {
#ifdef PROFILING
    PROFILE_LOCALS;
#else
    if (UNLIKELY(m->profile)) {
        profile_run(m, cpu);
        return;
    }
#endif
#ifdef __GNUC__
#define OP_LABEL(name, form) &&name,
    static const void *const handlers[] = {[OP_DORMANT... LAST_KIND] = &&DORMANT,
#if CHIP_RP2350
                                           [OP_SPLIT... OP_DORMANT - 1] = &&SPLIT,
#endif
                                           [0] = FOR_EACH_OP(OP_LABEL)};
#ifndef PROFILING
    static const void *const observed[] = {[0 ... LAST_KIND] = &&observe};
#define USUAL_TABLE (m->observer ? observed : handlers)
#else
#define USUAL_TABLE handlers
#endif
#if CHIP_RP2350
    static const void *const in_it_block[] = {[0 ... LAST_KIND] = &&next_in_block};
#endif
#if CHIP_RP2350 || !defined(PROFILING)
    const void *const *table = USUAL_TABLE;
#endif
#endif
#if CHIP_RP2350 || !defined(__GNUC__)
    int kind;
#endif
#if CHIP_RP2350
    uint8_t next_itstate;
    bool fpu_ready;
#endif
    // With the MPU on, every access and fetch takes the slow way, where it is checked.
    const uint32_t sram_bytes = mpu_enabled(cpu) ? 0 : HW_SRAM_BYTES;
    const uint32_t flash_bytes = mpu_enabled(cpu) ? 0 : m->flash_bytes;
    const uint32_t store_bytes = m->stepping ? 0 : sram_bytes;
    const stack_room *const sp_room = &m->stack_guard.room[cpu->id & 1];
    const hw_op *op;
    int64_t left, nz;
    bool c, v;
    uint32_t address, a, b, from_bus;
    int wait;

resume:
    forget_polled(m);
    LOAD_FLAGS();
    LOAD_CYCLES();
#if CHIP_RP2350
    fpu_ready = fpu_is_ready(&cpu->m33);
    next_itstate = cpu->m33.itstate;
    USE_TABLE(next_itstate ? in_it_block : USUAL_TABLE);
#endif
    op = op_for(m, cpu->r[PC], sram_bytes);
    SPEND(0);

#ifndef __GNUC__
enter:
#if CHIP_RP2350
    if (next_itstate || cpu->m33.itstate)
        goto next_in_block;
#endif
#ifndef PROFILING
    if (m->observer)
        goto observe;
#endif
    kind = op->kind;
run:
#define OP_CASE(name, form)                                                                        \
    case OP_##name:                                                                                \
        goto name;
    switch (kind) { FOR_EACH_OP(OP_CASE) }
#if CHIP_RP2350
    if (kind < OP_DORMANT)
        goto SPLIT;
#endif
    goto DORMANT;
#endif

#ifdef PROFILING
arrive:
    cell = profile_arrive(core, op_address(m, op), CYCLE_NOW);
    cell->runs++;
    region = core->top->region;
    ENTER();
#else
observe:
    BEFORE_BUS();
    SAVE_FLAGS();
    if (!m->observer(m, cpu))
        return;
    EXECUTE();
#endif

DORMANT:
    wait = xip_wake(m, op);
    if (LIKELY(wait >= 0)) {
        STALL(wait);
        EXECUTE();
    }
UNDECODED:
    BEFORE_BUS();
    op = op_fetch(m, cpu, cpu->r[PC]);
    if (UNLIKELY(!op))
        goto fault;
    PROFILE_MISS(HW_COUNT_FLASH_CODE, cpu->cycle - saved_cycle);
    LOAD_CYCLES();
    EXECUTE();

#include "engines/interpreter/arithmetic.h"
#include "engines/interpreter/branches.h"
#include "engines/interpreter/memory.h"
#include "engines/interpreter/system.h"
#if CHIP_RP2350
#include "engines/interpreter/conditional.h"
#undef HALFWORDS
#define HALFWORDS 2
#include "engines/interpreter/floats.h"
#include "engines/interpreter/wide_arithmetic.h"
#include "engines/interpreter/wide_memory.h"
#endif

out_of_cycles:
    END_OF_IT_STEP();
    BEFORE_BUS();
    IF_PROFILING(cell = &core->spare_cell);
fault:
    PROFILE_UNFINISHED();
    SAVE_FLAGS();
}
