// Part of the body of the interpreter: the FPU and the coprocessors.
#define SD cpu->m33.s[op->rd]
#define SN cpu->m33.s[op->rn]
#define SM cpu->m33.s[op->rm]

#define USE_FPU()                                                                                  \
    do {                                                                                           \
        if (UNLIKELY(!fpu_ready)) {                                                                \
            BEFORE_BUS();                                                                          \
            if (!fpu_begin(m, cpu))                                                                \
                goto fault;                                                                        \
            fpu_ready = fpu_is_ready(&cpu->m33);                                                   \
            LOAD_CYCLES();                                                                         \
        }                                                                                          \
    } while (0)

FLOAT : USE_FPU();
SD = fpu_run(&cpu->m33, op);
NEXT(CYCLES_BASIC);

#define TRY_QUICKLY(name, succeeds, result)                                                        \
    name:                                                                                          \
    if (UNLIKELY(!fpu_ready || !(succeeds)))                                                       \
        goto FLOAT;                                                                                \
    SD = (result);                                                                                 \
    NEXT(CYCLES_BASIC)

TRY_QUICKLY(FLOAT_ADD, quick_binary(cpu->m33.fpscr, VADD, SN, SM, &a), a);
TRY_QUICKLY(FLOAT_SUB, quick_binary(cpu->m33.fpscr, VSUB, SN, SM, &a), a);
TRY_QUICKLY(FLOAT_MUL, quick_binary(cpu->m33.fpscr, VMUL, SN, SM, &a),
            a ^ sign_if(op, MINUS_PRODUCT));
TRY_QUICKLY(FLOAT_FMA,
            quick_fused(cpu->m33.fpscr, SD ^ sign_if(op, MINUS_ADDEND),
                        SN ^ sign_if(op, MINUS_PRODUCT), SM, &a),
            a);
TRY_QUICKLY(FLOAT_CMP, quick_compare(&cpu->m33.fpscr, SD, op->ra == VCMP ? SM : 0), SD);

FLOAT_MOV : USE_FPU();
SD = (op->ra == VMOV_CONSTANT ? 0 : op->ra == VABS ? SM & ~FLOAT_SIGN : SM) ^ op->imm;
NEXT(CYCLES_BASIC);

VSEL : USE_FPU();
SD = condition_holds(op->mode, N, Z, c, v) ? SN : SM;
NEXT(CYCLES_BASIC);

VMOV_IN : USE_FPU();
SD = RN;
cpu->m33.s[op->ra] = RM;
NEXT(CYCLES_BASIC);

VMOV_OUT : USE_FPU();
RD = SN;
RA = SM;
NEXT(CYCLES_BASIC);

VMSR : USE_FPU();
cpu->m33.fpscr = RN & HW_FPSCR_BITS;
NEXT(CYCLES_BASIC);

VMRS : USE_FPU();
RD = a = cpu->m33.fpscr;
if (op->rd == PC)
    nz = (a >> 31 ? INT64_MIN : 0) | !(a >> 30 & 1), c = a >> 29 & 1, v = a >> 28 & 1;
NEXT(CYCLES_BASIC);

VLOAD : USE_FPU();
address = transfer_address(cpu, op);
if (op->rm == 1 && address - XIP_BASE < flash_bytes && address % 4 == 0 && !op->step &&
    LIKELY(xip_is_recent(m, address - XIP_BASE))) {
    memcpy(&SD, m->flash + (address - XIP_BASE), 4);
    NEXT(CYCLES_BASIC + 1);
}
if (UNLIKELY(!list_fits(address, op->rm * 4u, sram_bytes) || op->step < 0))
    goto move_floats;
copy_words(&SD, m->s.sram + (address - SRAM_BASE), op->rm);
RN += (uint32_t)op->step;
NEXT(CYCLES_BASIC + op->rm);

VSTORE : USE_FPU();
address = RN + op->imm;
PROFILE_STORE();
if (op->rn == SP && op->step < 0)
    GUARD_STACK(address);
if (UNLIKELY(!list_fits(address, op->rm * 4u, store_bytes) || op->rm * 4u > BIT(WATCH_SHIFT) ||
             list_is_watched(m, address - SRAM_BASE, op->rm * 4u)))
    goto move_floats;
copy_words(m->s.sram + (address - SRAM_BASE), &SD, op->rm);
RN += (uint32_t)op->step;
PROFILE_STACK();
NEXT(CYCLES_BASIC + op->rm);

move_floats : BEFORE_BUS();
forget_polled(m);
if (UNLIKELY(!transfer_floats(m, cpu, op)))
    goto fault;
PROFILE_ACCESS(op->rm);
LOAD_CYCLES();
PROFILE_STACK();
NEXT(CYCLES_BASIC);

COPROCESSOR : BEFORE_BUS();
SAVE_FLAGS();
m->polled.stable_cycle = 0;
IF_PROFILING(if (reads_pins(op)) profile_poll_register(core, cell, CYCLE_NOW));
if (UNLIKELY(!coprocessor_run(m, cpu, op->imm)))
    goto fault;
LOAD_FLAGS();
LOAD_CYCLES();
NEXT(CYCLES_BASIC);
