// Skipping loops that only wait. Now and then the core is stepped through one turn of whatever it
// is running. If it comes back to the same place with the same live registers, having changed no
// memory and read nothing that varies, later turns must be the same, and only their time is spent.
//
// Loops that poll the timer do vary. dataflow.c follows the timer's value through moves, sums and
// comparisons, and works out for how many ticks every flag will come out as it did.
#include "engines/dataflow.h"

enum {
    MAX_STEPS = 240,
    STEP_COST_CYCLES = 12, // the interpreter runs this many in the time that one step takes here
    FIRST_INTERVAL_CYCLES = 256,
    LAST_INTERVAL_CYCLES = 1 << 16,
};

// How many times faster than the interpreter the core runs. Searches are that much rarer.
static uint32_t pace(const hw_machine *m) {
    return m->translator && !m->profile ? 8 : 1;
}

static uint32_t least_wait_cycles(const hw_machine *m) {
    return pace(m) > 1 ? QUANTUM_CYCLES + LEAST_WAIT_CYCLES : LEAST_WAIT_CYCLES;
}

typedef struct {
    uint32_t r[16], other_sp, flags;
    uint64_t special, start_cycle, stable_cycle;
    dataflow flow;
#if CHIP_RP2350
    uint8_t m33[offsetof(hw_m33, s)]; // no instruction that is followed changes the rest
#endif
} turn;

static uint64_t special_registers(const hw_cpu *cpu) {
    return cpu->primask | cpu->spsel << 1 | cpu->npriv << 2 | cpu->event << 3 |
           (uint64_t)cpu->fetched_word << 32;
}

static void begin_turn(hw_machine *m, const hw_cpu *cpu, turn *t) {
    *t = (turn){.special = special_registers(cpu),
                .other_sp = cpu->other_sp,
                .flags = cpu_xpsr(cpu),
                .start_cycle = cpu->cycle,
                .stable_cycle = NEVER,
                .flow = dataflow_begin(cpu)};
    memcpy(t->r, cpu->r, sizeof t->r);
#if CHIP_RP2350
    memcpy(t->m33, &cpu->m33, sizeof t->m33);
#endif
    m->disturbed = false;
    m->undo_count = 0;
    if (m->profile)
        profile_begin_turn(m, cpu);
}

static bool has_come_round(const hw_machine *m, const hw_cpu *cpu, const turn *t) {
#if CHIP_RP2350
    if (memcmp(t->m33, &cpu->m33, sizeof t->m33))
        return false;
#endif
    uint32_t flags = cpu_xpsr(cpu) ^ t->flags;
    uint64_t differing = t->flow.rising | t->flow.falling | (flags >> 30 ? BIT64(PLACE_NZ) : 0) |
                         (flags >> 28 & 3 ? BIT64(PLACE_CV) : 0);
    for (int i = 0; i < PC; i++)
        differing |= (uint64_t)(cpu->r[i] != t->r[i]) << i;
    for (uint32_t i = 0; i < m->undo_count; i++) {
        if (!memcmp(m->undo[i].place, &m->undo[i].word, 4))
            continue;
        uint32_t offset = (uint32_t)((const uint8_t *)m->undo[i].place - m->s.sram);
        uint64_t place = dataflow_stack_place(&t->flow, SRAM_BASE + offset);
        if (!(place & t->flow.written))
            return false;
        differing |= place;
    }
    return !(differing & (t->flow.live | BIT64(SP))) && special_registers(cpu) == t->special &&
           cpu->other_sp == t->other_sp;
}

enum step_result { STEP_FOLLOWED, STEP_READ_TIMER, STEP_LOST, STEP_LEFT_ENGINE };

static bool loads_one_word(const hw_op *op) {
#if CHIP_RP2350
    if (op->kind == OP_LDR_OFFSET || op->kind == OP_LDR_INDEX)
        return true;
#endif
    return op->kind == OP_LDR || op->kind == OP_LDR_IMM;
}

static enum step_result step(hw_machine *m, hw_cpu *cpu, turn *t) {
    const hw_op *home = op_home(m, cpu->r[PC]);
    hw_op op = home ? *home : (hw_op){0};
    op.kind = op_kind(&op);
    bool followed = dataflow_follow(&t->flow, cpu, &op);
    uint64_t limit = m->limit_cycle = cpu->cycle + 1;
    m->reads_stable_cycle = NEVER;
    m->read_timer = false;
    interpret(m, cpu);
    if (m->limit_cycle != limit || m->fault_cause || cpu->cycle >= m->s.slice_end_cycle)
        return STEP_LEFT_ENGINE;
    if (!followed || m->disturbed)
        return STEP_LOST;
    if (m->read_timer && loads_one_word(&op)) {
        t->flow.rising |= BIT64(op.rd);
        return STEP_READ_TIMER;
    }
    t->stable_cycle = MIN(t->stable_cycle, m->reads_stable_cycle);
    return STEP_FOLLOWED;
}

// The first cycle on which a turn could go differently.
static uint64_t end_of_wait(const hw_machine *m, const turn *t) {
    uint64_t end = MIN(m->s.slice_end_cycle, t->stable_cycle);
    if (t->flow.steady_ticks == UINT32_MAX)
        return end;
    uint64_t last_tick = clock_ticks(&m->s.tick, t->start_cycle) + t->flow.steady_ticks;
    uint64_t tick_cycle = clock_cycle(&m->s.tick, last_tick + 1);
    return MIN(end, tick_cycle);
}

enum finding { FOUND_WORK, FOUND_WAIT, FOUND_NOTHING_YET };

// Spends whole turns' time, but runs the last, so that dead values end up as they would have.
static enum finding skip_turns(hw_machine *m, hw_cpu *cpu, const turn *t, uint64_t steps) {
    uint64_t period = cpu->cycle - t->start_cycle, end = end_of_wait(m, t), skipped = 0;
    if (end >= cpu->cycle + 2 * period)
        skipped = ((end - cpu->cycle) / period - 1) * period;
    if (m->profile)
        profile_skip_turns(m, cpu, skipped / period, period);
    cpu->cycle += skipped;
    m->limit_cycle = end;
    bool cut_short = end == m->s.slice_end_cycle && (m->s.cpu[0].sleep || m->s.cpu[1].sleep);
    return skipped > steps * STEP_COST_CYCLES * pace(m) || cut_short ? FOUND_WAIT : FOUND_WORK;
}

static enum finding look_for_wait(hw_machine *m, hw_cpu *cpu) {
    enum { NO_PC = 1 };
    turn t;
    uint32_t timer_pc = NO_PC;
    bool first_turn = true;
    begin_turn(m, cpu, &t);
    for (uint64_t steps = 1; steps < MAX_STEPS; steps++) {
        uint32_t pc = cpu->r[PC];
        enum step_result result = step(m, cpu, &t);
        if (result == STEP_LEFT_ENGINE)
            return steps > MAX_STEPS / 4 ? FOUND_WORK : FOUND_NOTHING_YET;
        if (result == STEP_LOST && (m->disturbed || steps > MAX_STEPS / 4))
            break;
        if (result == STEP_READ_TIMER && timer_pc == NO_PC)
            timer_pc = pc;
        bool lapped = result != STEP_LOST && cpu->r[PC] == t.r[PC];
        if (lapped && has_come_round(m, cpu, &t))
            return skip_turns(m, cpu, &t, steps);
        // The first turn may have held a value from before an interrupt changed it.
        if (lapped && first_turn && timer_pc == NO_PC)
            begin_turn(m, cpu, &t);
        first_turn &= !lapped;
        // The first steps may have been the way in. And just before the timer is read, its last
        // value is no longer needed.
        if (result == STEP_LOST ||
            (timer_pc == NO_PC ? steps == MAX_STEPS / 3
                               : cpu->r[PC] == timer_pc && t.r[PC] != timer_pc))
            begin_turn(m, cpu, &t);
    }
    return FOUND_WORK;
}

static uint32_t back_off(const hw_machine *m, uint32_t interval_cycles) {
    return MIN(interval_cycles * 2 + FIRST_INTERVAL_CYCLES * pace(m),
               LAST_INTERVAL_CYCLES * pace(m));
}

void idle_run(hw_machine *m, hw_cpu *cpu) {
    idle_hint *hint = &m->idle[cpu->id];
    bool polling = hint->polling;
    hint->polling = false;
    if (!m->options.shortcuts || mpu_enabled(cpu) ||
        m->limit_cycle - cpu->cycle < least_wait_cycles(m)) {
        translator_run(m, cpu);
        return;
    }
    bool back_from_interrupt = hint->was_idle && hint->ipsr == cpu->ipsr;
    if (cpu->cycle < hint->next_cycle && !back_from_interrupt && !polling) {
        m->limit_cycle = MIN(m->limit_cycle, hint->next_cycle);
        translator_run(m, cpu);
        return;
    }
    uint8_t ipsr = cpu->ipsr;
    m->stepping = true;
    enum finding found = look_for_wait(m, cpu);
    m->stepping = false;
    if (found == FOUND_WAIT) {
        // The engine itself reports the next wait on a register, so it needs no search.
        *hint = (idle_hint){.next_cycle = m->s.slice_end_cycle + LAST_INTERVAL_CYCLES * pace(m),
                            .interval_cycles = polling ? hint->interval_cycles : 0,
                            .was_idle = !polling,
                            .ipsr = ipsr};
        translator_run(m, cpu);
    } else if (found == FOUND_WORK && polling) {
        hint->poll_interval_cycles = back_off(m, hint->poll_interval_cycles);
        hint->next_poll_cycle = cpu->cycle + hint->poll_interval_cycles;
    } else if (found == FOUND_WORK) {
        hint->interval_cycles = back_off(m, hint->interval_cycles);
        hint->next_cycle = cpu->cycle + hint->interval_cycles;
        hint->was_idle = false;
    }
}

void idle_saw_polling(hw_machine *m, const hw_cpu *cpu) {
    idle_hint *hint = &m->idle[cpu->id];
    if (m->options.shortcuts && cpu->cycle >= hint->next_poll_cycle &&
        m->s.slice_end_cycle > cpu->cycle + least_wait_cycles(m)) {
        hint->polling = true;
        leave_engine(m);
    }
}
