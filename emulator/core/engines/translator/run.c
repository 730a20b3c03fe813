// Running a core on generated code. That returns here for all that it cannot do, with the core's
// state exact, and this has the bus or the interpreter do it.
#include "engines/polling.h"
#include "engines/translator/translator.h"
#ifdef HOST_IS_KNOWN
#if CHIP_RP2350
#include "engines/m33/quick_floats.h"
#endif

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

static bool fpu_suits(hw_machine *m, const hw_cpu *cpu, const site *s) {
#if CHIP_RP2350
    enum { FLUSHES_TO_ZERO = 1 << 24 };
    static const volatile float subnormal = 1e-40f; // another library may have the host flush it
    uint32_t mode = cpu->m33.fpscr & (FLUSHES_TO_ZERO | 3 << RMODE_SHIFT | INEXACT);
    m->fpu_level = !fpu_is_ready(&cpu->m33)           ? FPU_UNREADY
                   : mode == INEXACT && subnormal > 0 ? FPU_AS_HOST
                                                      : FPU_READY;
    return m->fpu_level >= s->assumed_fpu && cpu->m33.itstate == s->in.itstate;
#else
    (void)m, (void)cpu, (void)s;
    return true;
#endif
}

// Makes the fetches that the site's code takes for granted. False if the slice may end first.
static inline bool fetch_ahead(hw_machine *m, hw_cpu *cpu, const site *s) {
    uint32_t offset = s->in.pc - XIP_BASE, end = offset + s->fetch_bytes;
    uint64_t last_cycle = m->limit_cycle - s->rest_cycles;
    if (cpu->cycle + s->rest_cycles >= m->limit_cycle)
        return false;
    for (; offset < end; offset = (offset | (FETCH_BYTES - 1)) + 1) {
        if (xip_is_recent(m, offset))
            continue;
        if (cpu->cycle + xip_longest_wait(m, offset) >= last_cycle)
            return false;
        cpu->cycle += (uint64_t)xip_wait(m, offset);
    }
    return true;
}

// False if it is for the interpreter.
static inline bool use_bus(hw_machine *m, hw_cpu *cpu, const instruction *in,
                           polled_register *polled) {
    uint32_t address = (in->rn == PC ? 0 : cpu->r[in->rn]) + in->imm +
                       (in->mode & INDEXED ? cpu->r[in->rm] << in->shift : 0);
    uint32_t *data = CHIP_RP2350 && in->fpu ? &cpu->m33.s[in->rd] : &cpu->r[in->rd], value;
    if (CHIP_RP2350 && (in->jumps || (in->mode & ALIGNED && address % in->bytes)))
        return false;
    if (!(in->mode & LOADS)) {
        *polled = (polled_register){0};
        if (!bus_store(m, cpu, address, in->bytes, *data))
            return true;
    } else if (in->bytes == 4 && address >= APB_BASE) {
        if (!read_polled(m, cpu, op_home(m, in->pc), address, polled))
            return true;
        *data = polled->value;
    } else {
        polled->stable_cycle = 0;
        if (!bus_load(m, cpu, address, in->bytes, &value))
            return true;
        *data = in->mode & SIGNED ? sign_extend(value, 8 * in->bytes) : value;
    }
    if (CHIP_RP2350) {
        cpu->r[in->rn] += (uint32_t)in->step;
        cpu->m33.itstate = it_advance(in->itstate);
    }
    cpu->cycle += in->cycles - 1u;
    cpu->r[PC] = in->pc + in->length;
    return true;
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
    polled_register polled = {0};
    while (cpu->cycle < m->limit_cycle && LIKELY(m->translator)) {
        const site *s = site_at(m, core, cpu->r[PC]);
        uint64_t spell_cycles = 1;
        if (UNLIKELY(!s)) {
            if (warm(m, cpu, false))
                continue;
            spell_cycles = SPELL_CYCLES;
        } else if (s->enterable && !(cpu->n & cpu->z) && fpu_suits(m, cpu, s)) {
            if (!fetch_ahead(m, cpu, s))
                break;
            uint64_t limit_cycle = m->limit_cycle;
            cpu->r[PC] = (uint32_t)cpu->n << 31 | !cpu->z;
            uint64_t exit = core->enter(t->cache + s->code,
                                        (int32_t)(limit_cycle - cpu->cycle) - s->rest_cycles);
            enum exit_reason reason = exit % EXIT_REASONS;
            s = &t->sites[(uint32_t)exit / EXIT_REASONS];
            cpu->n = cpu->r[PC] >> 31;
            cpu->z = !cpu->r[PC];
            cpu->r[PC] = s->in.pc;
            cpu->cycle = limit_cycle - (uint64_t)(int32_t)(exit >> 32);
            if (reason >= EXIT_FALL_THROUGH) {
                arrive(m, cpu, core, reason);
                continue;
            }
            cpu->cycle -= s->rest_cycles;
            if (CHIP_RP2350)
                cpu->m33.itstate = s->in.itstate;
            if (reason == EXIT_OUT_OF_CYCLES)
                break;
            if (reason == EXIT_FETCH || (reason == EXIT_ACCESS && use_bus(m, cpu, &s->in, &polled)))
                continue;
        }
        interpret_for(m, cpu, spell_cycles);
        polled = (polled_register){0};
    }
    if (cpu->cycle < m->limit_cycle)
        interpret_for(m, cpu, MOST_CYCLES);
}

#else
void translator_run(hw_machine *m, hw_cpu *cpu) {
    interpret(m, cpu);
}
#endif
