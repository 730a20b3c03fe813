// Part of the body of the interpreter: the Cortex-M33's 32-bit loads and stores. What is not a
// plain access to SRAM or cached flash goes to transfer.c.
#define WIDE_LOAD(name, type, where, then)                                                         \
    name:                                                                                          \
    address = (where);                                                                             \
    LOAD_QUICKLY(type, then);                                                                      \
    if (sizeof(type) == 4 && address >= APB_BASE && !op->step)                                     \
        goto load_register;                                                                        \
    goto TRANSFER

#define WIDE_STORE(name, type, where, then)                                                        \
    name:                                                                                          \
    address = (where);                                                                             \
    STORE_QUICKLY(type, then);                                                                     \
    goto TRANSFER

#define IN_EACH_MODE(ACCESS, name, type)                                                           \
    ACCESS(name##_OFFSET, type, RN + op->imm, );                                                   \
    ACCESS(name##_INDEX, type, RN + (RM << op->shift), );                                          \
    ACCESS(name##_STEP, type, RN + op->imm, RN += (uint32_t)op->step)

IN_EACH_MODE(WIDE_STORE, STRB, uint8_t);
IN_EACH_MODE(WIDE_STORE, STRH, uint16_t);
IN_EACH_MODE(WIDE_STORE, STR, uint32_t);
IN_EACH_MODE(WIDE_LOAD, LDRB, uint8_t);
IN_EACH_MODE(WIDE_LOAD, LDRH, uint16_t);
IN_EACH_MODE(WIDE_LOAD, LDR, uint32_t);
IN_EACH_MODE(WIDE_LOAD, LDRSB, int8_t);
IN_EACH_MODE(WIDE_LOAD, LDRSH, int16_t);
WIDE_LOAD(LDR_LITERAL_W, uint32_t, op->imm, );

LDRD : address = RN + op->imm;
if (UNLIKELY(!list_fits(address, 8, sram_bytes)))
    goto TRANSFER;
RN += (uint32_t)op->step;
memcpy(&RD, m->s.sram + (address - SRAM_BASE), 4);
memcpy(&RA, m->s.sram + (address - SRAM_BASE) + 4, 4);
NEXT(CYCLES_BASIC + 2);

STRD : address = RN + op->imm;
if (UNLIKELY(!list_fits(address, 8, store_bytes) || list_is_watched(m, address - SRAM_BASE, 8)))
    goto TRANSFER;
PROFILE_STORE();
memcpy(m->s.sram + (address - SRAM_BASE), &RD, 4);
memcpy(m->s.sram + (address - SRAM_BASE) + 4, &RA, 4);
RN += (uint32_t)op->step;
NEXT(CYCLES_BASIC + 2);

TRANSFER
    : IF_PROFILING(address = transfer_address(cpu, op); if (!(op->mode & LOADS)) PROFILE_STORE());
BEFORE_BUS();
m->polled.stable_cycle = 0;
if (!(op->mode & LOADS))
    forget_polled(m);
if (UNLIKELY(!transfer_run(m, cpu, op)))
    goto fault;
PROFILE_ACCESS(op->bytes == 8 ? 2 : 1);
LOAD_CYCLES();
PROFILE_STACK();
if (op->mode & TABLE_BRANCH)
    JUMP(cpu->r[PC], CYCLES_POP_PC);
if (op->rd == PC)
    goto loaded_pc;
NEXT(CYCLES_BASIC);

STM_W : if (op->rn == SP) GUARD_STACK(RN + (uint32_t)op->step);
STORE_LIST(RN - op->shift * op->rm * 4u);
IF_PROFILING(if (op->rn != SP) PROFILE_STORE());
RN += (uint32_t)op->step;
PROFILE_STACK();
NEXT(CYCLES_BASIC);

LDM_W : if (op->rn == SP && op->step < 0) GUARD_STACK(RN + (uint32_t)op->step);
LOAD_LIST(RN - op->shift * op->rm * 4u);
RN += (uint32_t)op->step;
if (op->imm & BIT(PC))
    goto loaded_pc;
NEXT(CYCLES_BASIC);
