// Part of the body of the interpreter: IT blocks. Inside one, `table` sends every operation here
// first. cpu->m33.itstate is that of the running instruction, so that a fault finds it as it should
// be.
IT : next_itstate = (uint8_t)op->imm;
USE_TABLE(in_it_block);
NEXT_OR_FOLD(CYCLES_BASIC);

next_in_block : cpu->m33.itstate = next_itstate;
if (!next_itstate) {
    USE_TABLE(USUAL_TABLE);
    ENTER();
}
next_itstate = it_advance(next_itstate);
#ifndef PROFILING
if (UNLIKELY(m->observer))
    goto observe;
#endif
kind = op->kind;
execute : if (!cpu->m33.itstate || UNLIKELY(kind == OP_UNDECODED || kind >= OP_SPLIT)) RUN(kind);
if (it_passes(cpu->m33.itstate, op, N, Z, c, v))
    RUN(kind_in_it_block(kind));
op += op->halfwords;
SPEND(1);

SPLIT : kind = op_kind(op);
FETCH_SECOND_WORD();
goto execute;

MOVE(MVN_QUIET, ~RM);
MOVE(AND_QUIET, RN &RM);
MOVE(EOR_QUIET, RN ^ RM);
MOVE(ORR_QUIET, RN | RM);
MOVE(BIC_QUIET, RN & ~RM);
MOVE(MUL_QUIET, RN *RM);
MOVE(SUB_QUIET, RN - RM);
MOVE(SUB_IMM_QUIET, RN - op->imm);
MOVE(RSB_QUIET, 0 - RM);
MOVE(ADC_QUIET, RN + RM + c);
MOVE(SBC_QUIET, RN + ~RM + c);
MOVE(LSL_IMM_QUIET, RM << op->imm);
MOVE(LSR_IMM_QUIET, (uint64_t)RM >> op->imm);
MOVE(ASR_IMM_QUIET, (int64_t)(int32_t)RM >> op->imm);
MOVE(LSL_QUIET, (uint64_t)RN << SHIFT_COUNT(RM));
MOVE(LSR_QUIET, (uint64_t)RN >> SHIFT_COUNT(RM));
MOVE(ASR_QUIET, (int64_t)(int32_t)RN >> SHIFT_COUNT(RM));
MOVE(ROR_QUIET, rotate_left(RN, 0 - RM));

CBZ : if (!RN) JUMP(op->imm, CYCLES_BRANCH);
NEXT(CYCLES_BASIC);
CBNZ : if (RN) JUMP(op->imm, CYCLES_BRANCH);
NEXT(CYCLES_BASIC);
