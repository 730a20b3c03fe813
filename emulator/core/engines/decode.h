// Thumb instructions in the form that the interpreter runs: decoded once, one hw_op for each
// halfword of ROM, SRAM and flash.
#pragma once
#include "cpu/cpu.h"

// What an operation reads and writes, for dataflow.c to follow a value through a loop.
enum {
    READS_RN = 1,
    READS_RM = 2,
    READS_C = 4,
    WRITES_RD = 8,
    SETS_NZ = 16,
    SETS_CV = 32,
    READS_RD = 64,
    OPAQUE = 128, // anything else

    FORM_UNARY = READS_RM | WRITES_RD,
    FORM_WITH_RN = READS_RN | WRITES_RD,
    FORM_BINARY = READS_RN | READS_RM | WRITES_RD,
    FORM_LOGIC = READS_RN | READS_RM | WRITES_RD | SETS_NZ,
    FORM_ARITHMETIC = FORM_LOGIC | SETS_CV,
    FORM_LOAD_IMM = READS_RN | WRITES_RD,
    FORM_LOAD_REG = READS_RN | READS_RM | WRITES_RD,
    FORM_STORE_IMM = READS_RN | READS_RD,
    FORM_STORE_REG = READS_RN | READS_RM | READS_RD,
};

// The order within each group follows the encodings.
#define FOR_EACH_THUMB_OP(X)                                                                       \
    X(UNDECODED, OPAQUE)                                                                           \
    X(SYSTEM, OPAQUE)                                                                              \
    X(BARRIER, 0)                                                                                  \
    X(CPS, 0)                                                                                      \
    X(MRS_PRIMASK, WRITES_RD)                                                                      \
    X(MSR_PRIMASK, READS_RN)                                                                       \
    X(NOP, 0)                                                                                      \
    X(MOVS, FORM_UNARY | SETS_NZ)                                                                  \
    X(LSLS_IMM, FORM_UNARY | SETS_NZ)                                                              \
    X(LSRS_IMM, FORM_UNARY | SETS_NZ)                                                              \
    X(ASRS_IMM, FORM_UNARY | SETS_NZ)                                                              \
    X(ADDS, FORM_ARITHMETIC)                                                                       \
    X(SUBS, FORM_ARITHMETIC)                                                                       \
    X(MOVS_IMM, WRITES_RD | SETS_NZ)                                                               \
    X(CMP_IMM, READS_RN | SETS_NZ | SETS_CV)                                                       \
    X(ADDS_IMM, FORM_ARITHMETIC & ~READS_RM)                                                       \
    X(SUBS_IMM, FORM_ARITHMETIC & ~READS_RM)                                                       \
    X(ANDS, FORM_LOGIC)                                                                            \
    X(EORS, FORM_LOGIC)                                                                            \
    X(LSLS, FORM_LOGIC)                                                                            \
    X(LSRS, FORM_LOGIC)                                                                            \
    X(ASRS, FORM_LOGIC)                                                                            \
    X(ADCS, FORM_ARITHMETIC | READS_C)                                                             \
    X(SBCS, FORM_ARITHMETIC | READS_C)                                                             \
    X(RORS, FORM_LOGIC)                                                                            \
    X(TST, FORM_LOGIC & ~WRITES_RD)                                                                \
    X(RSBS, FORM_ARITHMETIC & ~READS_RN)                                                           \
    X(CMP, FORM_ARITHMETIC & ~WRITES_RD)                                                           \
    X(CMN, FORM_ARITHMETIC & ~WRITES_RD)                                                           \
    X(ORRS, FORM_LOGIC)                                                                            \
    X(MULS, FORM_LOGIC)                                                                            \
    X(BICS, FORM_LOGIC)                                                                            \
    X(MVNS, FORM_UNARY | SETS_NZ)                                                                  \
    X(ADD, READS_RN | READS_RM | WRITES_RD)                                                        \
    X(ADD_IMM, READS_RN | WRITES_RD)                                                               \
    X(MOV, FORM_UNARY)                                                                             \
    X(MOV_IMM, WRITES_RD)                                                                          \
    X(HIGH_REGISTER, OPAQUE)                                                                       \
    X(SXTH, FORM_UNARY)                                                                            \
    X(SXTB, FORM_UNARY)                                                                            \
    X(UXTH, FORM_UNARY)                                                                            \
    X(UXTB, FORM_UNARY)                                                                            \
    X(REV, FORM_UNARY)                                                                             \
    X(REV16, FORM_UNARY)                                                                           \
    X(REVSH, FORM_UNARY)                                                                           \
    X(STR, FORM_STORE_REG)                                                                         \
    X(STRH, FORM_STORE_REG)                                                                        \
    X(STRB, FORM_STORE_REG)                                                                        \
    X(LDRSB, FORM_LOAD_REG)                                                                        \
    X(LDR, FORM_LOAD_REG)                                                                          \
    X(LDRH, FORM_LOAD_REG)                                                                         \
    X(LDRB, FORM_LOAD_REG)                                                                         \
    X(LDRSH, FORM_LOAD_REG)                                                                        \
    X(STR_IMM, FORM_STORE_IMM)                                                                     \
    X(LDR_IMM, FORM_LOAD_IMM)                                                                      \
    X(STRB_IMM, FORM_STORE_IMM)                                                                    \
    X(LDRB_IMM, FORM_LOAD_IMM)                                                                     \
    X(STRH_IMM, FORM_STORE_IMM)                                                                    \
    X(LDRH_IMM, FORM_LOAD_IMM)                                                                     \
    X(LDR_LITERAL, WRITES_RD)                                                                      \
    X(PUSH, OPAQUE)                                                                                \
    X(POP, OPAQUE)                                                                                 \
    X(STM, OPAQUE)                                                                                 \
    X(LDM, OPAQUE)                                                                                 \
    X(BEQ, 0)                                                                                      \
    X(BNE, 0)                                                                                      \
    X(BCS, 0)                                                                                      \
    X(BCC, 0)                                                                                      \
    X(BMI, 0)                                                                                      \
    X(BPL, 0)                                                                                      \
    X(BVS, 0)                                                                                      \
    X(BVC, 0)                                                                                      \
    X(BHI, 0)                                                                                      \
    X(BLS, 0)                                                                                      \
    X(BGE, 0)                                                                                      \
    X(BLT, 0)                                                                                      \
    X(BGT, 0)                                                                                      \
    X(BLE, 0)                                                                                      \
    X(B, 0)                                                                                        \
    X(B_FAR, 0)                                                                                    \
    X(BL, WRITES_RD)                                                                               \
    X(BL_SPLIT, WRITES_RD)                                                                         \
    X(BL_FAR, WRITES_RD)                                                                           \
    X(BX, READS_RM)                                                                                \
    X(BLX, READS_RM | WRITES_RD)

#if CHIP_RP2350
#include "engines/m33/ops.h"
#define FOR_EACH_OP(X) FOR_EACH_THUMB_OP(X) FOR_EACH_THUMB2_OP(X)
#else
#define FOR_EACH_OP FOR_EACH_THUMB_OP
#endif

#define OP_NAME(name, form) OP_##name,
enum op_kind { FOR_EACH_OP(OP_NAME) OP_COUNT };
#undef OP_NAME

_Static_assert(OP_UNDECODED == 0 && (int)OP_COUNT <= (CHIP_RP2350 ? OP_SPLIT : OP_DORMANT),
               "see struct hw_op");

static inline int op_kind(const hw_op *op) {
    return op->kind & ~(OP_DORMANT | OP_SPLIT);
}

extern const uint8_t op_forms[OP_COUNT];

enum { CONDITION_ALWAYS = 14 };
static inline bool condition_holds(unsigned condition, bool n, bool z, bool c, bool v) {
    // For each pair of conditions, a bit for each value of NZCV that passes the first.
    static const uint16_t passes[] = {0xf0f0, 0xcccc, 0xff00, 0xaaaa,
                                      0x0c0c, 0xaa55, 0x0a05, 0xffff};
    return (passes[condition / 2] >> (n << 3 | z << 2 | c << 1 | v) & 1) != (condition & 1);
}

// What OP_HIGH_REGISTER does, in its `rn`.
enum { HIGH_ADD, HIGH_CMP, HIGH_MOV, HIGH_BRANCH };

// Branches within one memory hold their distance in hw_ops; the *_FAR ones hold an address.
// This gives every branch in its *_FAR form.
// On the RP2040, other 32-bit operations have `rm` set if they lie across two words of flash.
// Register lists are a mask in `imm`, with their length in `rm`.
hw_op decode(uint32_t pc, uint16_t first, uint16_t second);
