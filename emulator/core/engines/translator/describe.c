// From the interpreter's decoded operations to the translator's instructions.
#include "engines/translator/instruction.h"
#if CHIP_RP2350
#include "cpu/m33/unpacked.h"
#endif

_Static_assert(OP_COUNT <= 256, "instruction.kind is a byte");

enum { IS_DATA = 32, ONLY_FLAGS = 64 }; // added to a mode below
#define QUIET(opcode, operand) {ALU_##opcode, (operand) | IS_DATA}
#define WITH_FLAGS(opcode, operand) QUIET(opcode, (operand) | SETS_FLAGS)
#define COMPARING(opcode, operand) WITH_FLAGS(opcode, (operand) | ONLY_FLAGS)
#if CHIP_RP2350
#define BOTH(name, suffix, opcode, operand)                                                        \
    [OP_##name##S##suffix] = WITH_FLAGS(opcode, operand),                                          \
    [OP_##name##suffix##_QUIET] = QUIET(opcode, operand)
#else
#define BOTH(name, suffix, opcode, operand) [OP_##name##S##suffix] = WITH_FLAGS(opcode, operand)
#endif

static const struct {
    uint8_t opcode, mode;
} data_kinds[OP_COUNT] = {
    BOTH(MVN, , MVN, BY_LSL),
    BOTH(AND, , AND, BY_LSL),
    BOTH(EOR, , EOR, BY_LSL),
    BOTH(ORR, , ORR, BY_LSL),
    BOTH(BIC, , BIC, BY_LSL),
    BOTH(MUL, , MUL, BY_LSL),
    BOTH(SUB, , SUB, BY_LSL),
    BOTH(SUB, _IMM, SUB, CONSTANT),
    BOTH(RSB, , RSB, CONSTANT),
    BOTH(ADC, , ADC, BY_LSL),
    BOTH(SBC, , SBC, BY_LSL),
    BOTH(LSL, _IMM, MOV, BY_LSL),
    BOTH(LSR, _IMM, MOV, BY_LSR),
    BOTH(ASR, _IMM, MOV, BY_ASR),
    BOTH(LSL, , MOV, BY_LSL | SHIFTS_BY_RN),
    BOTH(LSR, , MOV, BY_LSR | SHIFTS_BY_RN),
    BOTH(ASR, , MOV, BY_ASR | SHIFTS_BY_RN),
    BOTH(ROR, , MOV, BY_ROR | SHIFTS_BY_RN),
    [OP_MOVS] = WITH_FLAGS(MOV, BY_LSL),
    [OP_MOVS_IMM] = WITH_FLAGS(MOV, CONSTANT),
    [OP_ADDS] = WITH_FLAGS(ADD, BY_LSL),
    [OP_ADDS_IMM] = WITH_FLAGS(ADD, CONSTANT),
    [OP_MOV] = QUIET(MOV, BY_LSL),
    [OP_MOV_IMM] = QUIET(MOV, CONSTANT),
    [OP_ADD] = QUIET(ADD, BY_LSL),
    [OP_ADD_IMM] = QUIET(ADD, CONSTANT),
    [OP_TST] = COMPARING(AND, BY_LSL),
    [OP_CMP] = COMPARING(SUB, BY_LSL),
    [OP_CMP_IMM] = COMPARING(SUB, CONSTANT),
    [OP_CMN] = COMPARING(ADD, BY_LSL),
#if CHIP_RP2350
    [OP_MOV_CONSTANT] = QUIET(MOV, CONSTANT),
    [OP_BIC_CONSTANT] = QUIET(BIC, CONSTANT),
    [OP_MUL] = QUIET(MUL, BY_LSL),
#endif
};

static void finish_data(instruction *in) {
    unsigned operand = in->mode & OPERAND_MASK;
    bool by_register = in->mode & SHIFTS_BY_RN, is_sum = in->ra >= ALU_ADD && in->ra != ALU_MUL;
    bool carries = by_register || operand >= BY_RRX || (operand != CONSTANT && in->shift);
    in->form = DATA;
    if (in->mode & SETS_FLAGS)
        in->sets = is_sum ? ALL_FLAGS : FLAG_NZ | (carries ? FLAG_C : 0);
    // A shift by 0 keeps the carry.
    if (in->ra == ALU_ADC || in->ra == ALU_SBC || operand == BY_RRX || (by_register && in->sets))
        in->reads = FLAG_C;
    in->may_exit = in->guards_stack;
}

static void describe_listed_data(instruction *in, const hw_op *op) {
    in->ra = data_kinds[in->kind].opcode;
    in->mode = data_kinds[in->kind].mode % IS_DATA;
    in->shift = in->ra == ALU_MOV && !(in->mode & SHIFTS_BY_RN) ? op->imm : 0;
    if (data_kinds[in->kind].mode & ONLY_FLAGS)
        in->rd = PC;
    if (in->mode & SHIFTS_BY_RN || in->ra == ALU_RSB)
        in->rn = op->rm, in->rm = op->rn;
    in->guards_stack = in->kind == OP_ADD_IMM && (int32_t)op->imm < 0;
    finish_data(in);
}

static void describe_high_register(instruction *in, const hw_op *op) {
    static const uint8_t opcodes[] = {[HIGH_ADD] = ALU_ADD, ALU_SUB, ALU_MOV};
    bool compares = op->rn == HIGH_CMP;
    in->ra = opcodes[op->rn];
    in->mode = compares ? SETS_FLAGS : 0;
    in->rn = op->rd;
    in->rd = compares ? PC : op->rd;
    in->jumps = !compares && op->rd == PC;
    in->guards_stack = in->rd == SP;
    finish_data(in);
}

static void describe_thumb_transfer(instruction *in, const hw_op *op) {
    in->form = TRANSFER;
    in->bytes = (uint8_t)thumb_access_bytes(in->kind);
    in->mode = (op_forms[in->kind] & WRITES_RD ? LOADS : 0) |
               (in->kind < OP_STR_IMM ? INDEXED : 0) |
               (in->kind == OP_LDRSB || in->kind == OP_LDRSH ? SIGNED : 0);
    in->rn = in->kind == OP_LDR_LITERAL ? PC : op->rn;
    in->cycles++;
}

static void describe_list(instruction *in, const hw_op *op, bool loads, bool below) {
    in->form = WORDS;
    in->mode = loads ? LOADS : 0;
    in->list = op->imm;
    in->imm = below ? 0 - 4u * op->rm : 0;
    in->jumps = in->list >> PC;
    in->cycles += op->rm;
}

static void describe_branch(instruction *in, const hw_op *op, bool holds_address) {
    in->form = BRANCH;
    in->jumps = true;
    in->links = in->kind >= OP_BL && in->kind <= OP_BL_FAR;
    in->condition =
        in->kind <= OP_B_FAR || (in->length == 4 && !in->links) ? op->rn : CONDITION_ALWAYS;
    in->imm = holds_address ? op->imm : in->pc + 2 * op->imm;
    in->untaken_cycles = in->cycles;
}

static void describe_thumb(instruction *in, const hw_op *op) {
    int kind = in->kind;
    if (kind == OP_HIGH_REGISTER) {
        describe_high_register(in, op);
    } else if (kind >= OP_STR && kind <= OP_LDR_LITERAL) {
        describe_thumb_transfer(in, op);
    } else if (kind >= OP_PUSH && kind <= OP_LDM) {
        describe_list(in, op, kind == OP_POP || kind == OP_LDM, kind == OP_PUSH);
        bool keeps_base = kind == OP_LDM && op->imm >> op->rn & 1;
        in->step = (int16_t)(keeps_base ? 0 : kind == OP_PUSH ? -4 * op->rm : 4 * op->rm);
        in->guards_stack = kind == OP_PUSH;
    } else if (kind >= OP_BEQ && kind <= OP_BL_FAR) {
        describe_branch(in, op, kind == OP_B_FAR || kind == OP_BL_FAR);
    } else if (kind == OP_SYSTEM) {
        in->form = in->itstate ? INTERPRETED : CALLED; // BKPT ignores its condition
        in->cycles = 0;
    } else {
        in->form = OTHER;
        in->jumps = kind >= OP_BX;
        in->links = kind == OP_BLX;
        in->may_exit = kind >= OP_CPS && kind <= OP_MSR_PRIMASK;
        if (kind == OP_BARRIER || kind == OP_MRS_PRIMASK || kind == OP_MSR_PRIMASK)
            in->cycles = CYCLES_SYSTEM, in->length = 4;
    }
}

#if CHIP_RP2350
static void describe_transfer(instruction *in, const hw_op *op) {
    bool loads = op->mode & LOADS;
    if (op->mode & (EXCLUSIVE | UNPRIVILEGED) || (op->rn == SP && op->step % 4) ||
        (!(op->mode & LIST) && loads && op->rd == SP))
        return;
    in->guards_stack = op->rn == SP && op->step < 0;
    if (op->mode & LIST) {
        describe_list(in, op, loads, op->shift);
        return;
    }
    in->form = op->bytes == 8 ? WORDS : TRANSFER;
    in->rm = op->bytes == 8 ? 2 : op->rm;
    in->cycles += op->bytes == 8 ? 2 : 1;
    in->jumps = op->rd == PC;
    in->guards_stack = op->rn == SP && op->step;
}

static void describe_float_transfer(instruction *in, const hw_op *op) {
    if (op->rm * 4u > BIT(WATCH_SHIFT))
        return;
    in->form = op->rm == 1 ? TRANSFER : WORDS;
    in->bytes = 4;
    in->mode |= ALIGNED;
    in->list = (BIT(op->rm) - 1) << op->rd;
    in->cycles += op->rm;
    in->guards_stack = op->rn == SP && op->step < 0;
}

static bool host_can_do(const hw_op *op, bool may_fuse) {
    unsigned rounding = op->mode & (OWN_ROUNDING | ROUNDING_MASK);
    if (op->ra == VCVT_TO_FIXED || op->ra == VCVT_FROM_FIXED)
        return op->bytes == 4 && !op->shift &&
               (op->ra == VCVT_FROM_FIXED || rounding == (OWN_ROUNDING | TO_ZERO));
    if (op->ra == VRINT)
        return may_fuse && rounding != (OWN_ROUNDING | TIES_AWAY);
    return op->ra == VFMA ? may_fuse : (op->ra >= VADD && op->ra <= VSQRT) || op->ra >= VCMP;
}

static void describe_float(instruction *in, const hw_op *op, bool may_fuse) {
    bool computes = is_float_operation(in->kind) && in->kind != OP_FLOAT_MOV;
    bool is_called = computes && !host_can_do(op, may_fuse);
    in->fpu = computes && !is_called ? FPU_AS_HOST : FPU_READY;
    in->may_exit = true;
    if (in->kind == OP_VLOAD || in->kind == OP_VSTORE)
        describe_float_transfer(in, op);
    else if (in->kind != OP_VMSR)
        in->form = is_called ? CALLED : OTHER;
    in->reads = in->kind == OP_VSEL ? ALL_FLAGS : 0;
    in->sets = in->kind == OP_VMRS && op->rd == PC ? ALL_FLAGS : 0;
}

static void describe_thumb2(instruction *in, const hw_op *op, bool may_fuse) {
    int kind = in->kind;
    if (kind >= OP_AND_LSL && kind <= OP_ALU) {
        in->guards_stack = op->rd == SP;
        if (op->rd != SP || !(op->mode & SETS_FLAGS))
            finish_data(in);
    } else if (is_transfer(kind)) {
        describe_transfer(in, op);
    } else if (uses_fpu(kind)) {
        describe_float(in, op, may_fuse);
    } else if (kind == OP_CBZ || kind == OP_CBNZ || kind >= OP_BEQ_W) {
        describe_branch(in, op, kind < OP_BEQ_W);
    } else if (kind == OP_DSP || kind == OP_COPROCESSOR) {
        in->form = CALLED;
    } else {
        in->form = OTHER;
        in->may_exit = kind == OP_SDIV || kind == OP_UDIV;
        in->cycles += in->may_exit ? MOST_DIVIDE_CYCLES : 0;
    }
}
#endif

instruction describe(const hw_op *op, uint32_t pc, uint8_t itstate, bool may_fuse) {
    instruction in = {.pc = pc,
                      .imm = op->imm,
                      .kind = (uint8_t)op_kind(op),
                      .rd = op->rd,
                      .rn = op->rn,
                      .rm = op->rm,
                      .itstate = itstate};
#if CHIP_RP2350
    in.kind = (uint8_t)(itstate ? kind_in_it_block(in.kind) : in.kind);
    in.ra = op->ra, in.mode = op->mode, in.shift = op->shift, in.bytes = op->bytes;
    in.step = is_transfer(in.kind) || uses_fpu(in.kind) ? op->step : 0;
    in.length = op->halfwords * 2u & 7, in.late = op->late, in.cycles = op->cycles;
#else
    (void)may_fuse;
    bool is_call = in.kind >= OP_BL && in.kind <= OP_BL_FAR;
    in.length = is_call || (in.kind == OP_SYSTEM && is_32_bit((uint16_t)op->imm)) ? 4 : 2;
    in.cycles = CYCLES_BASIC;
#endif
    if (data_kinds[in.kind].mode)
        describe_listed_data(&in, op);
    else if (in.kind <= OP_BLX)
        describe_thumb(&in, op);
#if CHIP_RP2350
    else
        describe_thumb2(&in, op, may_fuse);
    if (in.jumps && in.form != WORDS && in.form != TRANSFER)
        in.cycles = op->taken_cycles;
#else
    if (in.jumps)
        in.cycles = in.form == WORDS ? CYCLES_POP_PC + op->rm : is_call ? CYCLES_BL : CYCLES_BRANCH;
#endif
    in.may_exit |= in.form <= CALLED || in.form == TRANSFER || in.form == WORDS;
    in.reads |= itstate ? ALL_FLAGS : 0;
    return in;
}
