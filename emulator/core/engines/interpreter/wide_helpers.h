// How the interpreter moves from one operation to the next on the Cortex-M33, and what it calls.
#pragma once
#include "engines/m33/quick_floats.h"

// Each operation carries its own cycles, from m33/pipeline.c.
#define CYCLES_BASIC op->cycles
#define CYCLES_BRANCH op->taken_cycles
#define CYCLES_BL CYCLES_BRANCH
#define CYCLES_POP_PC op->cycles

#define HALFWORDS 1 // of the operations being defined
#define RA cpu->r[op->ra]
#define EXECUTE()                                                                                  \
    do {                                                                                           \
        kind = op->kind;                                                                           \
        goto execute;                                                                              \
    } while (0)
#define END_OF_IT_STEP() (cpu->m33.itstate = next_itstate)
#ifdef __GNUC__
#define USE_TABLE(which) (table = (which))
#else
#define USE_TABLE(which) ((void)0)
#endif

#define NEXT(cycles)                                                                               \
    do {                                                                                           \
        int spent = (cycles);                                                                      \
        op += HALFWORDS;                                                                           \
        SPEND(spent);                                                                              \
    } while (0)

// It may take no time. Leaving a cycle early is harmless, and keeps a step to one instruction.
#define FOLD(halfwords, cycles)                                                                    \
    do {                                                                                           \
        int spent = (cycles);                                                                      \
        op += (halfwords);                                                                         \
        PROFILE_CYCLES(spent - 1);                                                                 \
        if (UNLIKELY((left -= spent) <= 1))                                                        \
            goto out_of_cycles;                                                                    \
        DISPATCH();                                                                                \
    } while (0)
#define NEXT_OR_FOLD(cycles) FOLD(HALFWORDS, cycles)
#define NEXT_OF_ANY_LENGTH(cycles) FOLD(op->halfwords, cycles)

#define ARRIVE(target_op, cycles)                                                                  \
    do {                                                                                           \
        int spent = (cycles);                                                                      \
        op = (target_op);                                                                          \
        spent +=                                                                                   \
            LIKELY(op->kind & (OP_SPLIT - 1)) ? op->late : pipeline_is_late(m, op_address(m, op)); \
        SPEND(spent);                                                                              \
    } while (0)

// Mostly there is one, which is not worth a call.
static inline void copy_words(void *to, const void *from, unsigned count) {
    if (LIKELY(count == 1))
        memcpy(to, from, 4);
    else
        memcpy(to, from, count * 4);
}

#define SHIFT_COUNT(value) MIN((value) & 0xff, 33)

typedef struct {
    uint32_t value;
    bool c, v;
} alu_result;

static inline alu_result second_operand(const hw_cpu *cpu, const hw_op *op, bool c, bool v) {
    uint32_t value = cpu->r[op->rm], count = op->mode & SHIFTS_BY_RN ? cpu->r[op->rn] : op->shift;
    int64_t wide = value;
    switch (op->mode & OPERAND_MASK) {
    case CONSTANT:
        return (alu_result){op->imm, c, v};
    case ROTATED_CONSTANT:
        return (alu_result){op->imm, op->imm >> 31, v};
    case BY_RRX:
        return (alu_result){(uint32_t)c << 31 | value >> 1, value & 1, v};
    case BY_ROR:
        value = rotate_left(value, 0 - count);
        return (alu_result){value, count & 0xff ? value >> 31 : c, v};
    case BY_LSL: {
        uint64_t shifted = ((uint64_t)c << 32 | value) << SHIFT_COUNT(count);
        return (alu_result){(uint32_t)shifted, shifted >> 32 & 1, v};
    }
    case BY_ASR:
        wide = (int32_t)value;
        // fall through
    default:
        wide = (wide * 2 + c) >> SHIFT_COUNT(count);
        return (alu_result){(uint32_t)(wide >> 1), wide & 1, v};
    }
}

static inline alu_result sum_of(uint32_t a, uint32_t b, bool carry) {
    uint64_t sum = (uint64_t)a + b + carry;
    return (alu_result){(uint32_t)sum, sum >> 32, (~(a ^ b) & (a ^ (uint32_t)sum)) >> 31};
}

static inline alu_result alu(const hw_cpu *cpu, const hw_op *op, bool c, bool v) {
    alu_result result = second_operand(cpu, op, c, v);
    uint32_t a = cpu->r[op->rn], b = result.value;
    switch (op->ra) {
    case ALU_ADD:
        return sum_of(a, b, false);
    case ALU_ADC:
        return sum_of(a, b, c);
    case ALU_SBC:
        return sum_of(a, ~b, c);
    case ALU_SUB:
        return sum_of(a, ~b, true);
    case ALU_RSB:
        return sum_of(~a, b, true);
    case ALU_AND:
        return (alu_result){a & b, result.c, v};
    case ALU_BIC:
        return (alu_result){a & ~b, result.c, v};
    case ALU_ORR:
        return (alu_result){a | b, result.c, v};
    case ALU_ORN:
        return (alu_result){a | ~b, result.c, v};
    case ALU_EOR:
        return (alu_result){a ^ b, result.c, v};
    case ALU_MVN:
        return (alu_result){~b, result.c, v};
    default:
        return result;
    }
}
