// What generated code calls C for: the bus, a fetch that may miss, and the rarer instructions.
//
// Each is given the cycles left after the block's, and gives those that are left then. Or it gives
// CORE_IS_EXACT or FOR_THE_INTERPRETER, and generated code stops.
#include "engines/translator/running.h"
#ifdef HOST_IS_KNOWN

// Returns what r[15] held for the flags.
static inline uint32_t begin(const hw_machine *m, hw_cpu *cpu, const site *s, int32_t left) {
    uint32_t nz = cpu->r[PC];
    cpu->r[PC] = s->in.pc;
    cpu->cycle = m->limit_cycle - (uint32_t)left - s->rest_cycles;
    if (CHIP_RP2350)
        cpu->m33.itstate = s->in.itstate;
    return nz;
}

static int32_t stop(hw_cpu *cpu, uint32_t nz, int32_t how) {
    unpack_nz(cpu, nz);
    return how;
}

static void pass(hw_cpu *cpu, const instruction *in) {
    cpu->r[PC] = in->pc + in->length;
    if (CHIP_RP2350)
        cpu->m33.itstate = it_advance(in->itstate);
}

// Once the instruction has run, and its cycles have passed.
static inline int32_t finish(hw_machine *m, hw_cpu *cpu, const site *s, uint32_t nz) {
    const instruction *in = &s->in;
    int64_t left = (int64_t)(m->limit_cycle - cpu->cycle) - (s->rest_cycles - in->cycles);
    // An access may have pushed the code that follows out of its place in the XIP cache.
    uint32_t word = (in->pc + in->length - 1 - XIP_BASE) >> XIP_WORD_SHIFT;
    if (LIKELY(left > 0 &&
               (!s->fetch_bytes || m->s.xip.word[0][word % HW_XIP_WAY_WORDS] == word + 1))) {
        cpu->r[PC] = nz;
        return (int32_t)left;
    }
    pass(cpu, in);
    return stop(cpu, nz, CORE_IS_EXACT);
}

static int32_t fetch(hw_machine *m, hw_cpu *cpu, const site *s, int32_t left) {
    uint32_t nz = begin(m, cpu, s, left);
    if (!fetch_ahead(m, cpu, s))
        return stop(cpu, nz, CORE_IS_EXACT);
    cpu->r[PC] = nz;
    return (int32_t)(m->limit_cycle - cpu->cycle) - s->rest_cycles;
}

static inline uint32_t address_of(const hw_cpu *cpu, const instruction *in) {
    return (in->rn == PC ? 0 : cpu->r[in->rn]) + in->imm +
           (in->mode & INDEXED ? cpu->r[in->rm] << in->shift : 0);
}

static inline uint32_t *data_of(hw_cpu *cpu, const instruction *in) {
    return CHIP_RP2350 && in->fpu ? &cpu->m33.s[in->rd] : &cpu->r[in->rd];
}

static inline bool is_unusual(const instruction *in, uint32_t address) {
    return CHIP_RP2350 && (in->jumps || (in->mode & ALIGNED && address & (in->bytes - 1u)));
}

static inline int32_t finish_transfer(hw_machine *m, hw_cpu *cpu, const site *s, uint32_t nz) {
    if (CHIP_RP2350 && s->in.step)
        cpu->r[s->in.rn] += (uint32_t)s->in.step;
    cpu->cycle += s->in.cycles - 1u;
    return finish(m, cpu, s, nz);
}

static int32_t load(hw_machine *m, hw_cpu *cpu, const site *s, int32_t left) {
    const instruction *in = &s->in;
    uint32_t nz = begin(m, cpu, s, left), address = address_of(cpu, in), value;
    if (UNLIKELY(is_unusual(in, address)))
        return stop(cpu, nz, FOR_THE_INTERPRETER);
    if (is_flash(address) && !(address & (in->bytes - 1u)) && m->translator->uses_flash) {
        value = read_bytes(m->flash + (address & (m->flash_bytes - 1)), in->bytes);
        cpu->cycle += CYCLES_AHB + (uint64_t)xip_wait(m, address);
    } else {
        m->polled.stable_cycle = 0;
        if (!bus_load(m, cpu, address, in->bytes, &value))
            return stop(cpu, nz, CORE_IS_EXACT);
    }
    *data_of(cpu, in) = in->mode & SIGNED ? sign_extend(value, 8 * in->bytes) : value;
    return finish_transfer(m, cpu, s, nz);
}

static int32_t store(hw_machine *m, hw_cpu *cpu, const site *s, int32_t left) {
    const instruction *in = &s->in;
    uint32_t nz = begin(m, cpu, s, left), address = address_of(cpu, in);
    if (UNLIKELY(is_unusual(in, address)))
        return stop(cpu, nz, FOR_THE_INTERPRETER);
    forget_polled(m);
    if (UNLIKELY(!bus_store(m, cpu, address, in->bytes, *data_of(cpu, in))))
        return stop(cpu, nz, CORE_IS_EXACT);
    return finish_transfer(m, cpu, s, nz);
}

// Registers are mostly reached by a plain LDR or STR with an offset.
static int32_t load_word(hw_machine *m, hw_cpu *cpu, const site *s, int32_t left) {
    uint32_t address = cpu->r[s->in.rn] + s->in.imm;
    if (address < APB_BASE)
        return load(m, cpu, s, left);
    uint32_t nz = begin(m, cpu, s, left);
    if (UNLIKELY(!read_polled(m, cpu, s->op, address)))
        return stop(cpu, nz, CORE_IS_EXACT);
    cpu->r[s->in.rd] = m->polled.value;
    cpu->cycle += s->in.cycles - 1u;
    return finish(m, cpu, s, nz);
}

static int32_t store_word(hw_machine *m, hw_cpu *cpu, const site *s, int32_t left) {
    uint32_t nz = begin(m, cpu, s, left);
    forget_polled(m);
    if (UNLIKELY(!bus_store_word(m, cpu, cpu->r[s->in.rn] + s->in.imm, cpu->r[s->in.rd])))
        return stop(cpu, nz, CORE_IS_EXACT);
    cpu->cycle += s->in.cycles - 1u;
    return finish(m, cpu, s, nz);
}

static int32_t execute(hw_machine *m, hw_cpu *cpu, const site *s, int32_t left) {
    const instruction *in = &s->in;
    uint32_t nz = begin(m, cpu, s, left);
    if (in->kind == OP_SYSTEM) {
        unpack_nz(cpu, nz);
        forget_polled(m);
        cpu_system_instruction(m, cpu, (uint16_t)in->imm, (uint16_t)(in->imm >> 16));
        note_fpu_level(m, cpu);
        bool goes_on = cpu->r[PC] == in->pc + in->length && can_pack_nz(cpu);
        return goes_on ? finish(m, cpu, s, pack_nz(cpu)) : CORE_IS_EXACT;
    }
#if CHIP_RP2350
    if (in->kind == OP_DSP) {
        cpu->r[in->rd] = dsp_run(cpu, s->op);
    } else if (in->kind == OP_COPROCESSOR) {
        unpack_nz(cpu, nz);
        m->polled.stable_cycle = 0;
        if (!coprocessor_run(m, cpu, in->imm))
            return CORE_IS_EXACT;
        if (UNLIKELY(!can_pack_nz(cpu))) {
            cpu->cycle += in->cycles;
            pass(cpu, in);
            return CORE_IS_EXACT;
        }
        nz = pack_nz(cpu);
    } else {
        cpu->m33.s[in->rd] = fpu_run(&cpu->m33, s->op);
        if (m->fpu_level != FPU_AS_HOST)
            note_fpu_level(m, cpu);
    }
#endif
    cpu->cycle += in->cycles;
    return finish(m, cpu, s, nz);
}

callee *const callees[] = {[CALL_FETCH] = fetch,         [CALL_LOAD] = load,
                           [CALL_LOAD_WORD] = load_word, [CALL_STORE_WORD] = store_word,
                           [CALL_STORE] = store,         [CALL_EXECUTE] = execute};
#endif
