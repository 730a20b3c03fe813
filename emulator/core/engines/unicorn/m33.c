// Unicorn's hooks for the Cortex-M33. Unicorn decodes and executes for itself. Our decoder
// only times each instruction, and picks out those that the interpreter has to run instead.
#include "engines/unicorn/link.h"
#include <stdlib.h>
#if CHIP_RP2350

enum verdict { RUNS, NEEDS_INTERPRETER, IS_STALE, STOPS };

typedef struct {
    hw_unicorn link;
    enum verdict verdict; // on the instruction at cpu->r[PC]
    int cycles;           // its own, beyond its accesses
    bool jumps, loads_floats;
    bool starting;        // the hook has yet to be called for it
    bool registers_moved; // `cpu` is behind Unicorn
    bool floats_moved;    // and so are its float registers
    bool has_float_context;
} engine;

static void move_floats(engine *e, bool to_unicorn) {
    enum { COUNT = 33 };
    hw_m33 *m33 = &e->link.cpu->m33;
    int ids[COUNT] = {[COUNT - 1] = UC_REG_FPSCR};
    void *values[COUNT] = {[COUNT - 1] = &m33->fpscr};
    if (e->floats_moved == to_unicorn)
        return;
    for (int i = 0; i < COUNT - 1; i++)
        ids[i] = UC_REG_S0 + i, values[i] = &m33->s[i];
    const hw_unicorn_library *l = &e->link.library;
    (to_unicorn ? l->uc_reg_write_batch : l->uc_reg_read_batch)(e->link.uc, ids, values, COUNT);
    e->floats_moved = to_unicorn;
}

static void catch_up(engine *e) {
    if (e->registers_moved)
        move_registers(&e->link, false);
    e->registers_moved = false;
}

// Data. `cpu` has the registers from before the instruction, which is what a fault leaves.

// For an access Unicorn writes the IT state back, and may then apply it to the next instruction.
static void end_it_block(hw_unicorn *link) {
    uint32_t xpsr = cpu_xpsr(link->cpu) & 0xf90f0000;
    if (link->cpu->m33.itstate)
        link->library.uc_reg_write(link->uc, UC_REG_XPSR_WITH_GE, &xpsr);
}

uint64_t unicorn_on_load(void *uc, uint64_t offset, unsigned size, void *context) {
    hw_unicorn *link = context;
    uint32_t value = 0;
    end_it_block(link);
    if (link->m->fault_cause || !bus_load(link->m, link->cpu, (uint32_t)offset, (int)size, &value))
        link->library.uc_emu_stop(uc);
    return value;
}

void unicorn_on_store(void *uc, uint64_t offset, unsigned size, uint64_t value, void *context) {
    hw_unicorn *link = context;
    end_it_block(link);
    if (link->m->fault_cause ||
        !bus_store(link->m, link->cpu, (uint32_t)offset, (int)size, (uint32_t)value))
        link->library.uc_emu_stop(uc);
}

// Instructions

static bool only_computes(const hw_op *op) {
    int kind = op->kind;
    bool arithmetic = (kind >= OP_NOP && kind <= OP_REVSH && kind != OP_HIGH_REGISTER) ||
                      (kind >= OP_NOP_W && kind <= OP_DSP && kind != OP_SDIV && kind != OP_UDIV);
    return (arithmetic && op->rd != SP) || (kind >= OP_FLOAT && kind <= OP_VMRS);
}

// Unicorn has no stack limits, and keeps the two low bits of SP.
static bool stack_is_safe(const hw_machine *m, const hw_cpu *cpu, const hw_op *op) {
    uint32_t sp = cpu->r[SP];
    bool accesses = is_transfer(op->kind) || op->kind == OP_VLOAD || op->kind == OP_VSTORE;
    if (op->kind == OP_PUSH)
        sp -= op->rm * 4u;
    else if ((op->kind == OP_ADD_IMM && op->rd == SP) || op->kind == OP_ADD_SP)
        sp += op->imm;
    else if (op->rd == SP &&
             (op->kind == OP_HIGH_REGISTER || op->kind == OP_ALU || op->kind == OP_TRANSFER))
        return false;
    else if (accesses && op->rn == SP)
        sp += (uint32_t)op->step;
    return sp % 4 == 0 &&
           (sp >= cpu->r[SP] ||
            (sp >= cpu->m33.splim && !stack_leaves(&m->stack_guard.room[cpu->id & 1], sp)));
}

// It splits unaligned accesses in its own way, and would act on an exception return itself.
static bool access_is_safe(hw_machine *m, const hw_cpu *cpu, const hw_op *op, uint16_t second) {
    hw_watchpoint access = access_of(cpu, *op);
    uint32_t target, unit = uses_fpu(op->kind) && second & 0x100 ? 8 : MIN(access.size, 4);
    if (!access.size)
        return true;
    if (access.address % unit || (op->kind == OP_TRANSFER && op->mode & (EXCLUSIVE | UNPRIVILEGED)))
        return false;
    if (!loads_pc(op) || (op->kind == OP_TRANSFER && op->mode & TABLE_BRANCH))
        return true;
    return hw_peek(m, access.address + access.size - 4, (uint8_t *)&target, 4) &&
           is_plain_target(target);
}

static bool unicorn_can_run(engine *e, const hw_op *op, const uint16_t *code) {
    enum { YIELD = 0xbf10, FPSCR_RMODE = 3 << 22 };
    hw_machine *m = e->link.m;
    const hw_cpu *cpu = e->link.cpu;
    if (op->kind < OP_NOP || op->kind == OP_IT || op->kind == OP_COPROCESSOR || code[0] == YIELD ||
        (uses_fpu(op->kind) && !fpu_is_ready(&cpu->m33)))
        return false;
    // Arm calls these UNPREDICTABLE.
    if ((op->kind == OP_B_FAR && op->rn != CONDITION_ALWAYS && cpu->m33.itstate) ||
        ((op->kind == OP_LDM_W || op->kind == OP_STM_W) && op->rm == 1) || cpu->m33.itstate >= 0xf0)
        return false;
    // From fixed point, Arm always rounds to nearest. Unicorn goes by FPSCR.
    if (op->kind == OP_FLOAT && op->ra == VCVT_FROM_FIXED && op->mode & OWN_ROUNDING) {
        move_floats(e, false);
        return !(cpu->m33.fpscr & FPSCR_RMODE);
    }
    if (only_computes(op))
        return true;
    catch_up(e);
    if (op->kind == OP_BX || op->kind == OP_BLX)
        return !(code[0] & 7) && op->rm != PC && is_plain_target(cpu->r[op->rm]);
    if (op->kind == OP_SDIV || op->kind == OP_UDIV)
        return cpu->r[op->rm] || !(cpu->m33.ccr & CCR_DIV_0_TRP);
    return stack_is_safe(m, cpu, op) && access_is_safe(m, cpu, op, code[1]);
}

static bool branches(const hw_cpu *cpu, const hw_op *op) {
    if (op->kind == OP_B_FAR)
        return condition_holds(op->rn, cpu->n, cpu->z, cpu->c, cpu->v);
    if (op->kind == OP_CBZ || op->kind == OP_CBNZ)
        return !cpu->r[op->rn] == (op->kind == OP_CBZ);
    if (op->kind == OP_HIGH_REGISTER)
        return op->rd == PC && op->rn != HIGH_CMP;
    return op->kind >= OP_BL_FAR && op->kind <= OP_BLX;
}

static void count_cycles(engine *e, const hw_cpu *cpu, const hw_op *op) {
    bool taken = branches(cpu, op);
    e->jumps = taken || loads_pc(op);
    e->cycles = taken ? op->taken_cycles : op->cycles;
    if (op->kind == OP_UDIV)
        e->cycles += divide_cycles(cpu->r[op->rn], cpu->r[op->rm]);
    if (op->kind == OP_SDIV)
        e->cycles += divide_cycles(magnitude(cpu->r[op->rn]), magnitude(cpu->r[op->rm]));
    if (cpu->m33.itstate && !it_passes(cpu->m33.itstate, op, cpu->n, cpu->z, cpu->c, cpu->v))
        e->cycles = 1, e->jumps = false;
}

static enum verdict begin_instruction(engine *e, hw_machine *m, hw_cpu *cpu) {
    uint32_t pc = cpu->r[PC];
    uint16_t code[2];
    if (cpu->cycle >= m->limit_cycle)
        return STOPS;
    if (pc >= APB_BASE || pc == m->trap_address || is_tracepoint(&m->debug, pc) ||
        !hw_peek(m, pc, (uint8_t *)code, sizeof code))
        return NEEDS_INTERPRETER;
    hw_op op = decode(pc, code[0], code[1]);
    if (!unicorn_can_run(e, &op, code))
        return NEEDS_INTERPRETER;
    for (int i = 0; i < op.halfwords; i++)
        if (*mirror_at(&e->link, pc + 2u * i) != code[i])
            return IS_STALE;
    for (int i = 0; i < op.halfwords; i++)
        if (!bus_fetch(m, cpu, pc + 2u * i, &code[i]))
            return STOPS;
    pipeline_time(m, &op, pc, code[0], code[1]);
    count_cycles(e, cpu, &op);
    e->loads_floats = op.kind == OP_VLOAD;
    if (e->loads_floats) // for the sake of a fault
        move_floats(e, false);
    if (uses_fpu(op.kind))
        move_floats(e, true);
    return RUNS;
}

void unicorn_on_instruction(void *uc, uint64_t address, uint32_t size, void *context) {
    (void)size;
    engine *e = context;
    hw_machine *m = e->link.m;
    hw_cpu *cpu = e->link.cpu;
    // There is no call for an instruction whose condition fails.
    bool is_first = e->starting && address == cpu->r[PC];
    e->starting = false;
    if (is_first)
        return;
    if (!m->fault_cause && e->verdict == RUNS) {
        e->registers_moved = true;
        cpu->r[PC] = (uint32_t)address;
        cpu->cycle += (uint64_t)(e->cycles + (e->jumps && pipeline_is_late(m, cpu->r[PC])));
        cpu->m33.itstate = it_advance(cpu->m33.itstate);
        e->verdict = cpu->m33.itstate ? STOPS : begin_instruction(e, m, cpu);
    }
    if (m->fault_cause || e->verdict != RUNS)
        e->link.library.uc_emu_stop(uc);
}

static void run_until_pause(engine *e, hw_machine *m, hw_cpu *cpu) {
    hw_unicorn *link = &e->link;
    move_registers(link, true);
    e->starting = true;
    link->library.uc_emu_start(link->uc, cpu->r[PC] | 1, 0, 0, 0);
    if (e->verdict == RUNS) { // and yet it did not finish
        e->registers_moved = false;
        if (!m->fault_cause)
            cpu_fault(m, HW_FAULT_UNDEFINED, cpu->r[PC]);
        else if (e->loads_floats)
            e->floats_moved = false;
    }
    catch_up(e);
    move_floats(e, false);
}

// The cores take turns on one Unicorn, and so share its translations.
void unicorn_run(hw_machine *m, hw_cpu *cpu) {
    engine *e = (engine *)m->unicorn;
    e->link.cpu = cpu;
    if (!e->has_float_context) { // or its first float instruction would start one
        const uint32_t fpca_and_sfpa = 12;
        e->has_float_context =
            !e->link.library.uc_reg_write(e->link.uc, UC_REG_CONTROL, &fpca_and_sfpa);
    }
    while ((e->verdict = begin_instruction(e, m, cpu)) != STOPS) {
        if (e->verdict == RUNS) {
            run_until_pause(e, m, cpu);
        } else if (e->verdict == IS_STALE) {
            refresh_mirror(&e->link, cpu->r[PC]);
            refresh_mirror(&e->link, cpu->r[PC] + 2);
        } else {
            m->limit_cycle = cpu->cycle + 1;
            interpret(m, cpu);
            return;
        }
    }
}

hw_unicorn *unicorn_create(void) {
    engine *e = calloc(1, sizeof *e);
    for (uint32_t code = 0; e && code <= UINT16_MAX; code++)
        e->link.shown[code] = (uint16_t)code;
    return (hw_unicorn *)e;
}
#endif
