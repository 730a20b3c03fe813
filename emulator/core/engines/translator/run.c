// Running a core on generated code, and on the interpreter for what that leaves.
#include "engines/translator/running.h"
#ifdef HOST_IS_KNOWN

enum { SPELL_CYCLES = 48, LEAST_CYCLES = 4, MOST_CYCLES = 1 << 30, HEAT_SHIFT = 7 };

static void interpret_for(hw_machine *m, hw_cpu *cpu, uint64_t cycles) {
    uint64_t limit_cycle = m->limit_cycle, start_cycle = cpu->cycle;
    uint64_t end_cycle = m->limit_cycle = MIN(limit_cycle, start_cycle + cycles);
    interpret(m, cpu);
    if (m->limit_cycle == end_cycle)
        m->limit_cycle = MIN(limit_cycle, m->s.slice_end_cycle);
    if (m->translator)
        m->translator->counts.interpreted_cycles += cpu->cycle - start_cycle;
}

// Returns whether there is new code.
static bool warm(hw_machine *m, hw_cpu *cpu, bool is_target) {
    translator *t = m->translator;
    uint16_t *heat = &t->heat[(cpu->r[PC] >> HEAT_SHIFT) % HEAT_SLOTS];
    if (cpu->m33.itstate || ++*heat < t->hot)
        return false;
    *heat = t->hot / 2;
    return translate(m, cpu, cpu->r[PC], is_target);
}

static inline bool may_enter(hw_machine *m, const hw_cpu *cpu, const site *s) {
    note_fpu_level(m, cpu);
    return s->enterable && can_pack_nz(cpu) &&
           (!CHIP_RP2350 || (m->fpu_level >= s->assumed_fpu && cpu->m33.itstate == s->in.itstate));
}

static void arrive(hw_machine *m, hw_cpu *cpu, const core_code *core, enum exit_reason reason) {
    uint32_t target = m->jump_target;
    cpu->m33.itstate = 0;
    if (reason >= EXIT_CALL && !is_plain_target(target)) {
        cpu_branch_exchange(m, cpu, target, reason == EXIT_BRANCH_EXCHANGE);
        return;
    }
    cpu->r[PC] = target - 1;
#if CHIP_RP2350
    cpu->cycle += reason != EXIT_FALL_THROUGH && pipeline_is_late(m, cpu->r[PC]);
#endif
    const site *s = site_at(m, core, cpu->r[PC]);
    if (s && s->head)
        *jump_entry_for(m, cpu, target) =
            (jump_entry){target, s->in.late, m->translator->cache + s->head};
    else if (s)
        warm(m, cpu, true);
}

// Returns the cycles for which the interpreter should then run.
static inline uint64_t enter(hw_machine *m, hw_cpu *cpu, const core_code *core, const site *s) {
    const translator *t = m->translator;
    if (!fetch_ahead(m, cpu, s))
        return MOST_CYCLES;
    cpu->r[PC] = pack_nz(cpu);
    uint64_t exit =
        core->enter(t->cache + s->code, (int32_t)(m->limit_cycle - cpu->cycle) - s->rest_cycles);
    enum exit_reason reason = exit % EXIT_REASONS;
    int32_t left = (int32_t)(exit >> 32);
    if (reason == EXIT_AFTER_CALL)
        return left == FOR_THE_INTERPRETER;
    s = &t->sites[(uint32_t)exit / EXIT_REASONS];
    unpack_nz(cpu, cpu->r[PC]);
    cpu->r[PC] = s->in.pc;
    cpu->cycle = m->limit_cycle - (uint64_t)left;
    if (reason >= EXIT_FALL_THROUGH) {
        arrive(m, cpu, core, reason);
        return 0;
    }
    cpu->cycle -= s->rest_cycles;
    if (CHIP_RP2350)
        cpu->m33.itstate = s->in.itstate;
    return reason == EXIT_OUT_OF_CYCLES ? MOST_CYCLES : 1;
}

void translator_run(hw_machine *m, hw_cpu *cpu) {
    translator *t = m->translator;
    if (!t || m->observer || m->profile || mpu_enabled(cpu) ||
        m->limit_cycle <= cpu->cycle + LEAST_CYCLES) {
        interpret(m, cpu);
        return;
    }
    if (UNLIKELY(m->code_changed || t->uses_flash != flash_is_cached(m)))
        translator_flush(m);
    m->limit_cycle = MIN(m->limit_cycle, cpu->cycle + MOST_CYCLES);
    const core_code *core = &t->core[cpu->id & 1];
    while (cpu->cycle < m->limit_cycle && LIKELY(m->translator)) {
        const site *s = site_at(m, core, cpu->r[PC]);
        forget_polled(m);
        uint64_t spell_cycles = !s                     ? (warm(m, cpu, false) ? 0 : SPELL_CYCLES)
                                : may_enter(m, cpu, s) ? enter(m, cpu, core, s)
                                                       : 1;
        if (spell_cycles && cpu->cycle < m->limit_cycle)
            interpret_for(m, cpu, spell_cycles);
    }
}

#else
void translator_run(hw_machine *m, hw_cpu *cpu) {
    interpret(m, cpu);
}
#endif
