// Decoding instructions on first use, and marking their memory so that bus/ drops them when it
// changes. Code that runs under the MPU, or from an alias of flash, is decoded every time.
#include "engines/engines.h"

// Turns a branch to an address into one over a distance, where both ends are in one memory.
static void shorten_branch(const hw_machine *m, hw_op *op, uint32_t pc) {
    const hw_op *target = op_home(m, op->imm);
    if (!target || (op->imm ^ pc) >> 28)
        return;
    op->imm = (uint32_t)(target - op);
    int first_condition = OP_BEQ;
#if CHIP_RP2350
    first_condition = op->halfwords == 2 && op->rn != CONDITION_ALWAYS ? OP_BEQ_W : OP_BEQ;
#endif
    int kind = op_kind(op) == OP_B_FAR ? first_condition + op->rn : op->rm ? OP_BL_SPLIT : OP_BL;
    op->kind = (op->kind & OP_SPLIT) | kind;
}

// Arranges to hear when the instruction changes. Returns false if it may not be kept.
static bool watch(hw_machine *m, hw_op *op, uint32_t pc, uint32_t last) {
    if (!op_home(m, last) || pc == m->trap_address)
        return false;
    if (pc - SRAM_BASE < HW_SRAM_BYTES) {
        uint32_t from = MAX(pc - 2 * OP_LOOKS_BACK, SRAM_BASE) - SRAM_BASE;
        uint32_t to = (CHIP_RP2350 ? pc + 2 * OP_LOOKS_AHEAD : last) - SRAM_BASE;
        m->sram_watch[from >> WATCH_SHIFT] |= WATCH_CODE;
        m->sram_watch[MIN(to, HW_SRAM_BYTES - 1) >> WATCH_SHIFT] |= WATCH_CODE;
    } else if (pc >= XIP_BASE) {
        bool split = (pc ^ last) >> XIP_WORD_SHIFT;
        bool far_call = op->kind == OP_BL_FAR && op->imm - XIP_BASE >= m->flash_bytes;
        if (!xip_is_recent(m, pc - XIP_BASE) || (!CHIP_RP2350 && split && far_call))
            return false;
        if (CHIP_RP2350)
            op->kind |= split ? OP_SPLIT : 0;
        else
            op->rm |= split;
        m->xip_decoded[(pc >> XIP_LINE_SHIFT) % HW_XIP_SETS] = true;
        m->flash_decoded[(pc - XIP_BASE) >> DECODED_PAGE_SHIFT] = true;
    }
    return true;
}

hw_op *op_fetch(hw_machine *m, hw_cpu *cpu, uint32_t pc) {
    uint16_t first, second = 0;
    if (UNLIKELY(pc == m->trap_address) && frames_trap(m, cpu))
        return NULL;
    if (!bus_fetch(m, cpu, pc, &first))
        return NULL;
    uint32_t last = is_32_bit(first) ? pc + 2 : pc;
    if (last != pc && !bus_fetch(m, cpu, last, &second))
        return NULL;
    hw_op decoded = decode(pc, first, second);
#if CHIP_RP2350
    pipeline_time(m, &decoded, pc, first, second);
#endif
    bool traced = is_tracepoint(&m->debug, pc); // never kept, so that each run of it comes here
    if (UNLIKELY(traced))
        m->host.tracepoint(m->host.context, cpu->id);
    hw_op *op = traced || mpu_enabled(cpu) ? NULL : op_home(m, pc);
    if (op && watch(m, &decoded, pc, last)) {
        *op = decoded;
        if (op_kind(op) == OP_B_FAR || op_kind(op) == OP_BL_FAR)
            shorten_branch(m, op, pc);
    } else {
        op = op_scratch(m, pc);
        *op = decoded;
    }
    return op;
}

void hw_set_tracepoints(hw_machine *m, const uint32_t *addresses, uint32_t count) {
    m->debug.tracepoint_count = MIN(count, HW_TRACEPOINTS);
    for (uint32_t i = 0; i < m->debug.tracepoint_count; i++) {
        hw_op *op = op_home(m, m->debug.tracepoints[i] = addresses[i]);
        if (op && op->kind) {
            op->kind = OP_UNDECODED;
            forget_translations(m);
        }
    }
}
