// The operations that the Cortex-M33 adds to decode.h's. All are 32 bits long, except IT, CBZ, CBNZ
// and the *_QUIET ones, which stand in for 16-bit operations in an IT block and set no flags.
#pragma once

// An operation with each form of its second operand. The order is that of `enum operand`.
#define WITH_OPERANDS(X, name, form)                                                               \
    X(name##_LSL, (form) | READS_RM)                                                               \
    X(name##_LSR, (form) | READS_RM) X(name##_ASR, (form) | READS_RM) X(name##_CONSTANT, form)
// A load or store with an offset, an index, or a change to its base.
#define WITH_MODES(X, name) X(name##_OFFSET, OPAQUE) X(name##_INDEX, OPAQUE) X(name##_STEP, OPAQUE)

#define FOR_EACH_THUMB2_OP(X)                                                                      \
    X(IT, 0)                                                                                       \
    X(CBZ, READS_RN)                                                                               \
    X(CBNZ, READS_RN)                                                                              \
    X(MVN_QUIET, FORM_UNARY)                                                                       \
    X(AND_QUIET, FORM_BINARY)                                                                      \
    X(EOR_QUIET, FORM_BINARY)                                                                      \
    X(ORR_QUIET, FORM_BINARY)                                                                      \
    X(BIC_QUIET, FORM_BINARY)                                                                      \
    X(MUL_QUIET, FORM_BINARY)                                                                      \
    X(SUB_QUIET, FORM_BINARY)                                                                      \
    X(SUB_IMM_QUIET, FORM_WITH_RN)                                                                 \
    X(RSB_QUIET, FORM_UNARY)                                                                       \
    X(ADC_QUIET, FORM_BINARY | READS_C)                                                            \
    X(SBC_QUIET, FORM_BINARY | READS_C)                                                            \
    X(LSL_IMM_QUIET, FORM_UNARY)                                                                   \
    X(LSR_IMM_QUIET, FORM_UNARY)                                                                   \
    X(ASR_IMM_QUIET, FORM_UNARY)                                                                   \
    X(LSL_QUIET, FORM_BINARY)                                                                      \
    X(LSR_QUIET, FORM_BINARY)                                                                      \
    X(ASR_QUIET, FORM_BINARY)                                                                      \
    X(ROR_QUIET, FORM_BINARY)                                                                      \
    X(NOP_W, 0)                                                                                    \
    WITH_OPERANDS(X, AND, FORM_WITH_RN)                                                            \
    WITH_OPERANDS(X, BIC, FORM_WITH_RN)                                                            \
    WITH_OPERANDS(X, ORR, FORM_WITH_RN)                                                            \
    WITH_OPERANDS(X, EOR, FORM_WITH_RN)                                                            \
    WITH_OPERANDS(X, ADD, FORM_WITH_RN)                                                            \
    WITH_OPERANDS(X, SUB, FORM_WITH_RN)                                                            \
    WITH_OPERANDS(X, RSB, FORM_WITH_RN)                                                            \
    WITH_OPERANDS(X, MOV, WRITES_RD)                                                               \
    X(ADC_W, FORM_BINARY | READS_C)                                                                \
    X(SBC_W, FORM_BINARY | READS_C)                                                                \
    X(ANDS_CONSTANT, FORM_WITH_RN | SETS_NZ)                                                       \
    X(ADDS_CONSTANT, FORM_ARITHMETIC & ~READS_RM)                                                  \
    X(SUBS_CONSTANT, FORM_ARITHMETIC & ~READS_RM)                                                  \
    X(ADDS_W, FORM_ARITHMETIC)                                                                     \
    X(SUBS_W, FORM_ARITHMETIC)                                                                     \
    X(LSL_W, FORM_BINARY)                                                                          \
    X(LSR_W, FORM_BINARY)                                                                          \
    X(ASR_W, FORM_BINARY)                                                                          \
    X(ADD_SP, FORM_WITH_RN)                                                                        \
    X(ALU, FORM_BINARY | READS_C)                                                                  \
    X(MOVT, FORM_WITH_RN)                                                                          \
    X(UBFX, FORM_WITH_RN)                                                                          \
    X(SBFX, FORM_WITH_RN)                                                                          \
    X(BFI, FORM_BINARY)                                                                            \
    X(UXTA, FORM_BINARY)                                                                           \
    X(SXTA, FORM_BINARY)                                                                           \
    X(CLZ, FORM_UNARY)                                                                             \
    X(MUL, FORM_BINARY)                                                                            \
    X(MLA, FORM_BINARY | OPAQUE)                                                                   \
    X(MLS, FORM_BINARY | OPAQUE)                                                                   \
    X(SMULL, FORM_BINARY | OPAQUE)                                                                 \
    X(UMULL, FORM_BINARY | OPAQUE)                                                                 \
    X(SMLAL, FORM_BINARY | OPAQUE)                                                                 \
    X(UMLAL, FORM_BINARY | OPAQUE)                                                                 \
    X(SDIV, FORM_BINARY)                                                                           \
    X(UDIV, FORM_BINARY)                                                                           \
    X(DSP, FORM_BINARY | OPAQUE)                                                                   \
    WITH_MODES(X, STRB)                                                                            \
    WITH_MODES(X, STRH)                                                                            \
    WITH_MODES(X, STR)                                                                             \
    WITH_MODES(X, LDRB)                                                                            \
    WITH_MODES(X, LDRH)                                                                            \
    WITH_MODES(X, LDR)                                                                             \
    WITH_MODES(X, LDRSB)                                                                           \
    WITH_MODES(X, LDRSH)                                                                           \
    X(LDR_LITERAL_W, OPAQUE)                                                                       \
    X(LDRD, OPAQUE)                                                                                \
    X(STRD, OPAQUE)                                                                                \
    X(TRANSFER, OPAQUE)                                                                            \
    X(LDM_W, OPAQUE)                                                                               \
    X(STM_W, OPAQUE)                                                                               \
    X(FLOAT, OPAQUE)                                                                               \
    X(FLOAT_ADD, OPAQUE)                                                                           \
    X(FLOAT_SUB, OPAQUE)                                                                           \
    X(FLOAT_MUL, OPAQUE)                                                                           \
    X(FLOAT_FMA, OPAQUE)                                                                           \
    X(FLOAT_CMP, OPAQUE)                                                                           \
    X(FLOAT_MOV, OPAQUE)                                                                           \
    X(VSEL, OPAQUE)                                                                                \
    X(VMOV_IN, READS_RN | READS_RM | OPAQUE)                                                       \
    X(VMOV_OUT, OPAQUE)                                                                            \
    X(VMSR, READS_RN | OPAQUE)                                                                     \
    X(VMRS, OPAQUE)                                                                                \
    X(VLOAD, READS_RN | OPAQUE)                                                                    \
    X(VSTORE, READS_RN | OPAQUE)                                                                   \
    X(COPROCESSOR, READS_RN | READS_RM | OPAQUE)                                                   \
    X(BEQ_W, 0)                                                                                    \
    X(BNE_W, 0)                                                                                    \
    X(BCS_W, 0)                                                                                    \
    X(BCC_W, 0)                                                                                    \
    X(BMI_W, 0)                                                                                    \
    X(BPL_W, 0)                                                                                    \
    X(BVS_W, 0)                                                                                    \
    X(BVC_W, 0)                                                                                    \
    X(BHI_W, 0)                                                                                    \
    X(BLS_W, 0)                                                                                    \
    X(BGE_W, 0)                                                                                    \
    X(BLT_W, 0)                                                                                    \
    X(BGT_W, 0)                                                                                    \
    X(BLE_W, 0)

// Data processing. `ra` is the encoding's opcode, with two more for those that ignore Rn. An
// operation that only sets flags writes r[15], which the engine does not read back.
enum opcode {
    ALU_AND,
    ALU_BIC,
    ALU_ORR,
    ALU_ORN,
    ALU_EOR,
    ALU_MOV,
    ALU_PKH,
    ALU_MVN,
    ALU_ADD,
    ALU_ADC = 10,
    ALU_SBC,
    ALU_SUB = 13,
    ALU_RSB,
};

// Their `mode` is one of these, and the flags below. A rotated constant sets the carry.
enum operand { BY_LSL, BY_LSR, BY_ASR, CONSTANT, BY_ROR, BY_RRX, ROTATED_CONSTANT };
enum { OPERAND_MASK = 7, SHIFTS_BY_RN = 8, SETS_FLAGS = 16 };

// Loads and stores. They move `bytes` at transfer_address(), to or from `rd` and for a pair `ra`,
// and then add `step` to Rn. An exclusive store's status goes to `ra`. Their `mode` is:
enum {
    LOADS = 1,
    SIGNED = 2,
    INDEXED = 4,
    ALIGNED = 8,
    EXCLUSIVE = 16,
    UNPRIVILEGED = 32,
    TABLE_BRANCH = 64,
    LIST =
        128, // `imm` is the mask, `rm` its length and `bytes` 4; `shift` is 1 if it lies below Rn
};

// OP_FLOAT and its quicker kinds work on S registers, and have one of these in `ra`.
// Those up to VMINNM read Sn. The last four flip the bits of `imm`, after VABS has cleared the
// sign.
#define FLOAT_SIGN BIT(31)
enum float_operation {
    VMLA,
    VFMA,
    VADD,
    VSUB,
    VMUL,
    VDIV,
    VMAXNM,
    VMINNM,
    VSQRT,
    VRINT,
    VCVT_TO_FIXED,
    VCVT_FROM_FIXED, // of `bytes`, with `shift` bits after the point
    VCVT_TO_HALF,
    VCVT_FROM_HALF, // at bit `shift`
    VCMP,
    VCMP_ZERO,
    VABS,
    VNEG,
    VMOV,
    VMOV_CONSTANT,
};

// Its `mode`. STRICT marks VCMPE and VRINTX, which raise one more exception.
enum { ROUNDING_MASK = 7, OWN_ROUNDING = 8, HAS_SIGN = 16, STRICT = 32 };
enum { MINUS_PRODUCT = 64, MINUS_ADDEND = 128 };

// OP_VMOV_IN and OP_VMOV_OUT copy `rn` to `rd` and `rm` to `ra`, which may be the same again.
// OP_VLOAD and OP_VSTORE move `rm` registers from `rd` on, and are otherwise like the loads above.

#if CHIP_RP2350
// A literal has PC for `rn`, and its address in `imm`.
static inline uint32_t transfer_address(const hw_cpu *cpu, const hw_op *op) {
    uint32_t base = op->rn == PC ? 0 : cpu->r[op->rn];
    if (op->mode & LIST)
        return base - op->shift * op->rm * 4u;
    return base + op->imm + (op->mode & INDEXED ? cpu->r[op->rm] << op->shift : 0);
}
#endif
