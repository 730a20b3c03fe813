// Part of the body of the interpreter: moves, sums, logic and shifts.
#if defined(__GNUC__) && !defined(__clang__)
#define ADD_OVERFLOWS(a, b) __builtin_add_overflow_p((int32_t)(a), (int32_t)(b), (int32_t)0)
#define SUB_OVERFLOWS(a, b) __builtin_sub_overflow_p((int32_t)(a), (int32_t)(b), (int32_t)0)
#else
#define ADD_OVERFLOWS(a, b) ((~((a) ^ (b)) & ((a) ^ ((a) + (b)))) >> 31)
#define SUB_OVERFLOWS(a, b) ((((a) ^ (b)) & ((a) ^ ((a) - (b)))) >> 31)
#endif

#define MOVE(name, expression)                                                                     \
    name:                                                                                          \
    RD = (uint32_t)(expression);                                                                   \
    NEXT(CYCLES_BASIC)

#define LOGIC(name, expression)                                                                    \
    name:                                                                                          \
    SET_NZ(RD = (expression));                                                                     \
    NEXT(CYCLES_BASIC)

#define ADD_FLAGS(left_operand, right_operand)                                                     \
    (a = (left_operand), b = (right_operand), c = a + b < a, v = ADD_OVERFLOWS(a, b), a + b)
#define SUB_FLAGS(left_operand, right_operand)                                                     \
    (a = (left_operand), b = (right_operand), c = a >= b, v = SUB_OVERFLOWS(a, b), a - b)

#define COMPARE(name, expression)                                                                  \
    name:                                                                                          \
    SET_NZ(expression);                                                                            \
    NEXT(CYCLES_BASIC)

LOGIC(MOVS, RM);
LOGIC(MOVS_IMM, op->imm);
LOGIC(MVNS, ~RM);
LOGIC(ANDS, RN &RM);
LOGIC(EORS, RN ^ RM);
LOGIC(ORRS, RN | RM);
LOGIC(BICS, RN & ~RM);
LOGIC(MULS, RN *RM);
LOGIC(ADDS, ADD_FLAGS(RN, RM));
LOGIC(ADDS_IMM, ADD_FLAGS(RN, op->imm));
LOGIC(SUBS, SUB_FLAGS(RN, RM));
LOGIC(SUBS_IMM, SUB_FLAGS(RN, op->imm));
LOGIC(RSBS, SUB_FLAGS(0, RM));
COMPARE(TST, RN &RM);
COMPARE(CMP, SUB_FLAGS(RN, RM));
COMPARE(CMP_IMM, SUB_FLAGS(RN, op->imm));
COMPARE(CMN, ADD_FLAGS(RN, RM));
MOVE(MOV, RM);
MOVE(MOV_IMM, op->imm);
MOVE(ADD, RN + RM);
MOVE(SXTH, (int16_t)RM);
MOVE(SXTB, (int8_t)RM);
MOVE(UXTH, (uint16_t)RM);
MOVE(UXTB, (uint8_t)RM);
MOVE(REV, RM << 24 | (RM & 0xff00) << 8 | (RM >> 8 & 0xff00) | RM >> 24);
MOVE(REV16, (RM & 0xff00ff) << 8 | (RM >> 8 & 0xff00ff));
MOVE(REVSH, (int16_t)(RM << 8 | (RM >> 8 & 0xff)));

ADD_IMM : if ((int32_t)op->imm < 0) // only SUB SP
          GUARD_STACK(RN + op->imm);
RD = RN + op->imm;
PROFILE_STACK();
NEXT(CYCLES_BASIC);

// Shifts work in 64 bits, so that the carry is one more bit of the result.
#define SHIFT_LEFT(value, amount)                                                                  \
    do {                                                                                           \
        uint64_t wide = (uint64_t)(value) << (amount);                                             \
        c = wide >> 32 & 1;                                                                        \
        SET_NZ(RD = (uint32_t)wide);                                                               \
        NEXT(CYCLES_BASIC);                                                                        \
    } while (0)
#define SHIFT_RIGHT(extended_value, amount)                                                        \
    do {                                                                                           \
        int64_t wide = (int64_t)(extended_value) >> ((amount) - 1);                                \
        c = wide & 1;                                                                              \
        SET_NZ(RD = (uint32_t)(wide >> 1));                                                        \
        NEXT(CYCLES_BASIC);                                                                        \
    } while (0)

LSLS_IMM : SHIFT_LEFT(RM, op->imm);
LSRS_IMM : SHIFT_RIGHT(RM, op->imm);
ASRS_IMM : SHIFT_RIGHT((int32_t)RM, op->imm);
LSLS : if ((b = RM & 0xff)) SHIFT_LEFT(RN, MIN(b, 33));
goto shift_by_zero;
LSRS : if ((b = RM & 0xff)) SHIFT_RIGHT(RN, MIN(b, 33));
goto shift_by_zero;
ASRS : if ((b = RM & 0xff)) SHIFT_RIGHT((int32_t)RN, MIN(b, 33));
goto shift_by_zero;
RORS : if ((b = RM & 0xff)) {
    RD = RN >> (b & 31) | RN << ((0 - b) & 31);
    c = RD >> 31;
}
shift_by_zero : SET_NZ(RD);
NEXT(CYCLES_BASIC);

SBCS : b = ~RM;
goto add_with_carry;
ADCS : b = RM;
add_with_carry : {
    uint64_t sum = (uint64_t)RN + b + c;
    c = sum >> 32;
    v = (~(RN ^ b) & (RN ^ (uint32_t)sum)) >> 31;
    SET_NZ(RD = (uint32_t)sum);
    NEXT(CYCLES_BASIC);
}

HIGH_REGISTER : cpu->r[PC] = op->imm;
if (op->rn == HIGH_CMP) {
    SET_NZ(SUB_FLAGS(RD, RM));
    NEXT(CYCLES_BASIC);
}
a = op->rn == HIGH_ADD ? RD + RM : RM;
if (op->rd == PC) {
    IF_PROFILING(if (op->rm == LR) PROFILE_BRANCH(a & ~1u, CYCLES_BRANCH, true));
    JUMP(a & ~1u, CYCLES_BRANCH);
}
if (op->rd == SP)
    GUARD_STACK(a & ~3u);
RD = op->rd == SP ? a & ~3u : a;
IN_TREE(if (op->rd == SP) profile_stack_moved(core, op, CYCLE_NOW + CYCLES_BASIC));
NEXT(CYCLES_BASIC);
