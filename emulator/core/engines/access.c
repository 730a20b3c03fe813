// Which memory an instruction touches, worked out before it runs.
#include "engines/engines.h"

hw_watchpoint access_of(const hw_cpu *cpu, hw_op op) {
#if CHIP_RP2350
    if (cpu->m33.itstate && !it_passes(cpu->m33.itstate, &op, cpu->n, cpu->z, cpu->c, cpu->v))
        return (hw_watchpoint){0};
    if (is_transfer(op.kind))
        return (hw_watchpoint){transfer_address(cpu, &op), op.bytes * (op.mode & LIST ? op.rm : 1u),
                               op.mode & LOADS ? HW_WATCH_READ : HW_WATCH_WRITE};
    if (op.kind == OP_VLOAD || op.kind == OP_VSTORE)
        return (hw_watchpoint){transfer_address(cpu, &op), op.rm * 4u,
                               op.mode & LOADS ? HW_WATCH_READ : HW_WATCH_WRITE};
#endif
    if (op.kind < OP_STR || op.kind > OP_LDM)
        return (hw_watchpoint){0};
    uint32_t base = cpu->r[op.rn], list_bytes = op.rm * 4u;
    switch (op.kind) {
    case OP_LDR_LITERAL:
        return (hw_watchpoint){op.imm, 4, HW_WATCH_READ};
    case OP_PUSH:
        return (hw_watchpoint){base - list_bytes, list_bytes, HW_WATCH_WRITE};
    case OP_STM:
        return (hw_watchpoint){base, list_bytes, HW_WATCH_WRITE};
    case OP_POP:
    case OP_LDM:
        return (hw_watchpoint){base, list_bytes, HW_WATCH_READ};
    default: {
        bool indexed = op.kind < OP_STR_IMM;
        bool writes = indexed ? op.kind <= OP_STRB : (op.kind - OP_STR_IMM) % 2 == 0;
        return (hw_watchpoint){base + (indexed ? cpu->r[op.rm] : op.imm),
                               thumb_access_bytes(op.kind),
                               writes ? HW_WATCH_WRITE : HW_WATCH_READ};
    }
    }
}
