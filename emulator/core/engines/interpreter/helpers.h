// What the interpreter calls: register lists by way of the bus, and polled registers.
#pragma once
#include "engines/engines.h"

// The longest register list: r0 to r7 and LR or PC, or in Thumb-2 all but SP.
enum { LIST_BYTES = (CHIP_RP2350 ? 15 : 9) * 4 };

static inline const hw_op *op_for(hw_machine *m, uint32_t address, bool may_be_kept) {
    const hw_op *op = LIKELY(may_be_kept) ? op_home(m, address) : NULL;
    return LIKELY(op) ? op : op_scratch(m, address);
}

static inline bool list_fits(uint32_t address, uint32_t bytes, uint32_t sram_bytes) {
    return (uint64_t)(address - SRAM_BASE) + bytes <= sram_bytes && address % 4 == 0;
}

static inline bool list_is_watched(const hw_machine *m, uint32_t offset, uint32_t bytes) {
    _Static_assert(LIST_BYTES <= 1 << WATCH_SHIFT, "a list may touch two granules at most");
    return m->sram_watch[offset >> WATCH_SHIFT] |
           m->sram_watch[(offset + bytes - 1) >> WATCH_SHIFT];
}

static bool load_list(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t list) {
    uint32_t loaded[16];
    if (!bus_aligned(m, address, 4, true))
        return false;
    FOR_EACH_BIT (number, list) {
        if (!bus_load(m, cpu, address, 4, &loaded[number]))
            return false;
        address += 4;
    }
    FOR_EACH_BIT (number, list)
        cpu->r[number] = loaded[number];
    return true;
}

static bool store_list(hw_machine *m, hw_cpu *cpu, uint32_t address, uint32_t list) {
    if (!bus_aligned(m, address, 4, false))
        return false;
    FOR_EACH_BIT (number, list) {
        if (!bus_store(m, cpu, address, 4, cpu->r[number]))
            return false;
        address += 4;
    }
    return true;
}

// The last register read. Until a store or its stable_cycle, reading it again gives the same.
typedef struct {
    uint32_t address, value, cycles, repeats;
    uint64_t stable_cycle, read_cycle;
    const hw_op *op;
} polled_register;

enum { POLLING_REPEATS = 32 }; // how often a polling loop is pointed out to idle.c

static inline bool poll(hw_machine *m, hw_cpu *cpu, uint32_t address, polled_register *polled) {
    uint64_t start_cycle = cpu->cycle;
    m->read_stable_cycle = 0;
    m->read_timer = false;
    if (!bus_load_word(m, cpu, address, &polled->value))
        return false;
    polled->address = address;
    polled->cycles = (uint32_t)(cpu->cycle - start_cycle);
    polled->stable_cycle = m->options.shortcuts ? m->read_stable_cycle : 0;
    return true;
}

// How many cycles a turn takes, if `op` is a load followed by a test of it and a branch back.
static inline uint32_t tight_poll_cycles(const hw_op *op, const polled_register *polled) {
    const hw_op *test = op + 1, *branch = op + 2;
    bool tests = test->kind == OP_TST || test->kind == OP_CMP_IMM ||
                 (test->kind == OP_LSLS_IMM && test->rm == op->rd && test->rd != op->rn);
    bool loops = branch->kind >= OP_BEQ && branch->kind < OP_B && (int32_t)branch->imm == -2;
#if CHIP_RP2350
    uint32_t own_cycles = op->cycles + test->cycles + branch->taken_cycles;
#else
    uint32_t own_cycles = 2 * CYCLES_BASIC + CYCLES_BRANCH;
#endif
    return tests && loops && op->kind == OP_LDR_IMM && op->rd != op->rn
               ? polled->cycles + own_cycles
               : 0;
}

static inline bool is_plain_target(uint32_t target) {
    return target & 1 && target < 0xf0000000;
}
