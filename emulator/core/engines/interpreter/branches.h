// Part of the body of the interpreter: branches, calls and returns.
#define BRANCH(name, condition)                                                                    \
    name:                                                                                          \
    if (condition)                                                                                 \
        ARRIVE(op + (int32_t)op->imm, CYCLES_BRANCH);                                              \
    NEXT_OR_FOLD(CYCLES_BASIC)

#define EACH_BRANCH(suffix)                                                                        \
    BRANCH(BEQ##suffix, Z);                                                                        \
    BRANCH(BNE##suffix, !Z);                                                                       \
    BRANCH(BCS##suffix, c);                                                                        \
    BRANCH(BCC##suffix, !c);                                                                       \
    BRANCH(BMI##suffix, N);                                                                        \
    BRANCH(BPL##suffix, !N);                                                                       \
    BRANCH(BVS##suffix, v);                                                                        \
    BRANCH(BVC##suffix, !v);                                                                       \
    BRANCH(BHI##suffix, c && !Z);                                                                  \
    BRANCH(BLS##suffix, !c || Z);                                                                  \
    BRANCH(BGE##suffix, N == v);                                                                   \
    BRANCH(BLT##suffix, N != v);                                                                   \
    BRANCH(BGT##suffix, N == v && !Z);                                                             \
    BRANCH(BLE##suffix, N != v || Z)

EACH_BRANCH();

B : ARRIVE(op + (int32_t)op->imm, CYCLES_BRANCH);

B_FAR : if (condition_holds(op->rn, N, Z, c, v)) JUMP(op->imm, CYCLES_BRANCH);
NEXT_OF_ANY_LENGTH(CYCLES_BASIC);

BL_SPLIT : FETCH_SECOND_WORD();
BL : cpu->r[LR] = op_address(m, op) + 5;
PROFILE_CALL(op_address(m, op + (int32_t)op->imm), CYCLES_BL);
ARRIVE(op + (int32_t)op->imm, CYCLES_BL);

BL_FAR : cpu->r[LR] = op_address(m, op) + 5;
PROFILE_CALL(op->imm, CYCLES_BL);
JUMP(op->imm, CYCLES_BL);

BLX : cpu->r[PC] = op->imm;
a = RM;
cpu->r[LR] = op->imm - 1;
b = false;
IF_PROFILING(if (is_plain_target(a)) PROFILE_CALL(a - 1, CYCLES_BRANCH));
goto branch_to_register;
BX : cpu->r[PC] = op->imm;
a = RM;
b = true;
IF_PROFILING(if (is_plain_target(a)) PROFILE_BRANCH(a - 1, CYCLES_BRANCH, op->rm == LR));
branch_to_register : if (LIKELY(is_plain_target(a))) JUMP(a - 1, CYCLES_BRANCH);
TAKE(CYCLES_BRANCH);
exchange : BEFORE_BUS();
END_OF_IT_STEP();
SAVE_FLAGS();
PROFILE_UNFINISHED();
IF_PROFILING(profile_book(core, cpu->cycle));
cpu_branch_exchange(m, cpu, a, b);
return;
