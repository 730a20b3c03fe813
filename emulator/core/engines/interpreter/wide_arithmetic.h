// Part of the body of the interpreter: the Cortex-M33's 32-bit arithmetic and branches.
// `b` is the second operand.
#define OPERATION(name, expression)                                                                \
    MOVE(name##_LSL, (b = RM << op->shift, expression));                                           \
    MOVE(name##_LSR, (b = (uint32_t)((uint64_t)RM >> op->shift), expression));                     \
    MOVE(name##_ASR, (b = (uint32_t)((int64_t)(int32_t)RM >> op->shift), expression));             \
    MOVE(name##_CONSTANT, (b = op->imm, expression))

#define MULTIPLY_LONG(name, expression)                                                            \
    name:                                                                                          \
    {                                                                                              \
        uint64_t product = (uint64_t)(expression);                                                 \
        RA = (uint32_t)product;                                                                    \
        RD = (uint32_t)(product >> 32);                                                            \
        NEXT(CYCLES_BASIC);                                                                        \
    }

OPERATION(AND, RN &b);
OPERATION(BIC, RN & ~b);
OPERATION(ORR, RN | b);
OPERATION(EOR, RN ^ b);
OPERATION(ADD, RN + b);
OPERATION(SUB, RN - b);
OPERATION(RSB, b - RN);
OPERATION(MOV, b);
MOVE(ADC_W, RN + RM + c);
MOVE(SBC_W, RN + ~RM + c);
LOGIC(ANDS_CONSTANT, (c = (op->mode & OPERAND_MASK) == CONSTANT ? c : op->imm >> 31, RN & op->imm));
LOGIC(ADDS_CONSTANT, ADD_FLAGS(RN, op->imm));
LOGIC(SUBS_CONSTANT, SUB_FLAGS(RN, op->imm));
LOGIC(ADDS_W, ADD_FLAGS(RN, RM));
LOGIC(SUBS_W, SUB_FLAGS(RN, RM));
MOVE(LSL_W, (uint64_t)RM << SHIFT_COUNT(RN));
MOVE(LSR_W, (uint64_t)RM >> SHIFT_COUNT(RN));
MOVE(ASR_W, (int64_t)(int32_t)RM >> SHIFT_COUNT(RN));
MOVE(MOVT, (RN & 0xffff) | op->imm);
MOVE(UBFX, RN >> op->shift & op->imm);
MOVE(SBFX, (int32_t)(RN << op->shift) >> op->imm);
MOVE(BFI, (RN & ~op->imm) | (RM << op->shift & op->imm));
MOVE(UXTA, RN + (RM & op->imm));
MOVE(SXTA, RN + (uint32_t)((int32_t)(RM << op->imm) >> op->imm));
MOVE(CLZ, RM ? 31 - highest_bit(RM) : 32);
MOVE(MUL, RN *RM);
MOVE(MLA, RA + RN * RM);
MOVE(MLS, RA - RN * RM);
MOVE(DSP, dsp_run(cpu, op));
MULTIPLY_LONG(SMULL, (int64_t)(int32_t)RN *(int32_t)RM)
MULTIPLY_LONG(UMULL, (uint64_t)RN *RM)
MULTIPLY_LONG(SMLAL, (uint64_t)((int64_t)(int32_t)RN * (int32_t)RM) + ((uint64_t)RD << 32 | RA))
MULTIPLY_LONG(UMLAL, (uint64_t)RN *RM + ((uint64_t)RD << 32 | RA))

NOP_W : NEXT(CYCLES_BASIC);

ADD_SP : GUARD_STACK(RN + op->imm);
RD = RN + op->imm;
PROFILE_STACK();
NEXT(CYCLES_BASIC);

// Any data processing that has no quicker operation.
ALU : {
    alu_result result = alu(cpu, op, c, v);
    if (UNLIKELY(op->rd == SP)) {
        GUARD_STACK(result.value & ~3u);
        RD = result.value & ~3u;
        IN_TREE(profile_stack_moved(core, op, CYCLE_NOW + CYCLES_BASIC));
    } else {
        RD = result.value;
    }
    if (op->mode & SETS_FLAGS)
        SET_NZ(result.value), c = result.c, v = result.v;
    NEXT(CYCLES_BASIC);
}

SDIV : a = magnitude(RN), b = magnitude(RM);
if (UNLIKELY(!b))
    goto divide_by_zero;
RD = (RN ^ RM) >> 31 ? 0 - a / b : a / b;
NEXT(CYCLES_BASIC + divide_cycles(a, b));
UDIV : a = RN, b = RM;
if (UNLIKELY(!b))
    goto divide_by_zero;
RD = a / b;
NEXT(CYCLES_BASIC + divide_cycles(a, b));
divide_by_zero : BEFORE_BUS();
if (!cpu_may_divide_by_zero(m, cpu))
    goto fault;
LOAD_CYCLES();
RD = 0;
NEXT(CYCLES_BASIC + divide_cycles(0, 0));

EACH_BRANCH(_W);
