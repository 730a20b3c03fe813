// Reading a peripheral's register, for the interpreter and the translator: the value is used again
// until it can change, and a loop that waits for that is cut short.
#pragma once
#include "cpu/port.h"
#include "engines/engines.h"

enum { POLLING_REPEATS = 32 }; // how often a polling loop is pointed out to idle.c

static inline void forget_polled(hw_machine *m) {
    m->polled.stable_cycle = 0;
    m->polled.op = NULL;
}

// How many cycles a turn takes, if `op` is a load followed by a test of it and a branch back.
static inline uint32_t tight_poll_cycles(const hw_op *op, const polled_register *polled) {
    const hw_op *test = op + 1, *branch = op + 2;
    bool tests = op_kind(test) == OP_TST || op_kind(test) == OP_CMP_IMM ||
                 (op_kind(test) == OP_LSLS_IMM && test->rm == op->rd && test->rd != op->rn);
    bool loops = op_kind(branch) >= OP_BEQ && op_kind(branch) < OP_B && (int32_t)branch->imm == -2;
#if CHIP_RP2350
    uint32_t own_cycles = op->cycles + test->cycles + branch->taken_cycles;
#else
    uint32_t own_cycles = 2 * CYCLES_BASIC + CYCLES_BRANCH;
#endif
    return tests && loops && op_kind(op) == OP_LDR_IMM && op->rd != op->rn
               ? polled->cycles + own_cycles
               : 0;
}

// Such a loop has just been round once, so it goes the same way until the value changes.
static inline void skip_tight_poll(const hw_machine *m, hw_cpu *cpu,
                                   const polled_register *polled) {
    uint32_t turn_cycles = tight_poll_cycles(polled->op, polled);
    if (turn_cycles && cpu->cycle - polled->read_cycle == turn_cycles && !m->observer &&
        !m->profile && cpu->cycle < m->limit_cycle) {
        uint64_t room = MIN(polled->stable_cycle, m->limit_cycle) - cpu->cycle - 1;
        cpu->cycle += room - room % turn_cycles;
    }
}

// As bus_load(), to m->polled.value.
static inline bool read_polled(hw_machine *m, hw_cpu *cpu, const hw_op *op, uint32_t address) {
    polled_register *polled = &m->polled;
    polled->repeats = op == polled->op ? polled->repeats + 1 : 0;
    polled->op = op;
    if (address == polled->address && cpu->cycle < polled->stable_cycle) {
        if (polled->repeats)
            skip_tight_poll(m, cpu, polled);
        polled->read_cycle = cpu->cycle;
        cpu->cycle += polled->cycles;
    } else {
        polled->read_cycle = cpu->cycle;
        m->read_stable_cycle = 0;
        m->read_timer = false;
        if (UNLIKELY(!bus_load_word(m, cpu, address, &polled->value)))
            return false;
        polled->address = address;
        polled->cycles = (uint32_t)(cpu->cycle - polled->read_cycle);
        polled->stable_cycle = m->options.shortcuts ? m->read_stable_cycle : 0;
    }
    if (UNLIKELY(polled->repeats % POLLING_REPEATS == 1) &&
        (m->read_timer || polled->stable_cycle > cpu->cycle + LEAST_WAIT_CYCLES))
        idle_saw_polling(m, cpu);
    return true;
}
