// The engines, which run a core's instructions as cpu/cpu.h lays down, and their decoded code.
#pragma once
#include "cpu/cpu.h"
#include "engines/decode.h"
#if CHIP_RP2350
#include "engines/m33/m33.h"
#endif

static inline uint32_t op_address(const hw_machine *m, const hw_op *op) {
    uint32_t index = (uint32_t)(op - m->ops);
    if (LIKELY(index >= OPS_FLASH))
        return XIP_BASE + (index - OPS_FLASH) * 2;
    if (index >= OPS_SRAM)
        return SRAM_BASE + (index - OPS_SRAM) * 2;
    return index >= OPS_ROM ? (index - OPS_ROM) * 2 : m->scratch_pc + index * 2;
}

// Where the instruction at `address` is kept, or NULL for a place that has no room in m->ops.
static inline hw_op *op_home(const hw_machine *m, uint32_t address) {
    if (LIKELY(address - XIP_BASE < m->flash_bytes))
        return m->ops + OPS_FLASH + (address - XIP_BASE) / 2;
    if (address - SRAM_BASE < HW_SRAM_BYTES)
        return m->ops + OPS_SRAM + (address - SRAM_BASE) / 2;
    return address < HW_ROM_BYTES ? m->ops + OPS_ROM + address / 2 : NULL;
}

static inline hw_op *op_scratch(hw_machine *m, uint32_t address) {
    m->scratch_pc = address;
    m->ops[OPS_SCRATCH].kind = OP_UNDECODED;
    return m->ops + OPS_SCRATCH;
}

static inline bool is_literal_load(const hw_op *op) {
#if CHIP_RP2350
    if ((is_transfer(op_kind(op)) || op_kind(op) == OP_VLOAD) && op->rn == PC)
        return true;
#endif
    return op_kind(op) == OP_LDR_LITERAL;
}

static inline bool is_plain_target(uint32_t target) {
    return target & 1 && target < 0xf0000000;
}

// For the kinds from OP_STR to OP_LDR_LITERAL.
static inline unsigned thumb_access_bytes(int kind) {
    static const uint8_t sizes[] = {4, 2, 1, 1, 4, 2, 1, 2, 4, 4, 1, 1, 2, 2, 4};
    return sizes[kind - OP_STR];
}

// access.c. The size is 0 if it touches none.
hw_watchpoint access_of(const hw_cpu *cpu, hw_op op);

// code_cache.c. Fetches and decodes, with the fetch's cycles. NULL after a fault or a trap.
hw_op *op_fetch(hw_machine *m, hw_cpu *cpu, uint32_t pc);

void interpret(hw_machine *m, hw_cpu *cpu);

// translator/. With no m->translator, or for a debugger, the profiler or the MPU, it interprets.
void translator_create(hw_machine *m);
void translator_destroy(hw_machine *m);
void translator_run(hw_machine *m, hw_cpu *cpu);

// unicorn/link.c
void unicorn_destroy(hw_unicorn *e);

// idle.c
enum { LEAST_WAIT_CYCLES = 150 }; // a shorter one is quicker to run than to study
void idle_run(hw_machine *m, hw_cpu *cpu);
void idle_saw_polling(hw_machine *m, const hw_cpu *cpu);
