// Part of the body of the interpreter: loads, stores and register lists.
#define LOAD_QUICKLY(type, then)                                                                   \
    if (LIKELY(address - SRAM_BASE < sram_bytes && address % sizeof(type) == 0)) {                 \
        type loaded;                                                                               \
        memcpy(&loaded, m->s.sram + (address - SRAM_BASE), sizeof loaded);                         \
        RD = (uint32_t)loaded;                                                                     \
        then;                                                                                      \
        NEXT(CYCLES_BASIC + 1);                                                                    \
    }                                                                                              \
    if (address - XIP_BASE < flash_bytes && address % sizeof(type) == 0 &&                         \
        LIKELY(xip_is_recent(m, address - XIP_BASE))) {                                            \
        type loaded;                                                                               \
        memcpy(&loaded, m->flash + (address - XIP_BASE), sizeof loaded);                           \
        RD = (uint32_t)loaded;                                                                     \
        then;                                                                                      \
        NEXT(CYCLES_BASIC + 1);                                                                    \
    }

#define STORE_QUICKLY(type, then)                                                                  \
    PROFILE_STORE();                                                                               \
    if (LIKELY(address - SRAM_BASE < store_bytes && address % sizeof(type) == 0 &&                 \
               !m->sram_watch[(address - SRAM_BASE) >> WATCH_SHIFT])) {                            \
        type stored = (type)RD;                                                                    \
        memcpy(m->s.sram + (address - SRAM_BASE), &stored, sizeof stored);                         \
        then;                                                                                      \
        NEXT(CYCLES_BASIC + 1);                                                                    \
    }

#define LOAD(name, type, where)                                                                    \
    name:                                                                                          \
    address = (where);                                                                             \
    LOAD_QUICKLY(type, );                                                                          \
    if (sizeof(type) == 4 && address >= APB_BASE)                                                  \
        goto load_register;                                                                        \
    BEFORE_BUS();                                                                                  \
    m->polled.stable_cycle = 0;                                                                    \
    if (UNLIKELY(!bus_load(m, cpu, address, sizeof(type), &from_bus)))                             \
        goto fault;                                                                                \
    RD = (uint32_t)(type)from_bus;                                                                 \
    PROFILE_ACCESS(1);                                                                             \
    LOAD_CYCLES();                                                                                 \
    NEXT(CYCLES_BASIC)

#define STORE(name, type, where)                                                                   \
    name:                                                                                          \
    address = (where);                                                                             \
    STORE_QUICKLY(type, );                                                                         \
    BEFORE_BUS();                                                                                  \
    forget_polled(m);                                                                              \
    if (UNLIKELY(!bus_store(m, cpu, address, sizeof(type), RD)))                                   \
        goto fault;                                                                                \
    PROFILE_ACCESS(1);                                                                             \
    LOAD_CYCLES();                                                                                 \
    NEXT(CYCLES_BASIC)

// Each of these leaves `address` at the list's start, and the accesses' cycles spent.
#define LOAD_LIST(start)                                                                           \
    address = (start);                                                                             \
    if (LIKELY(list_fits(address, op->rm * 4u, sram_bytes))) {                                     \
        const uint8_t *word = m->s.sram + (address - SRAM_BASE);                                   \
        TAKE(op->rm);                                                                              \
        FOR_EACH_BIT (number, op->imm) {                                                           \
            memcpy(&cpu->r[number], word, 4);                                                      \
            word += 4;                                                                             \
        }                                                                                          \
    } else {                                                                                       \
        BEFORE_BUS();                                                                              \
        m->polled.stable_cycle = 0;                                                                \
        if (!load_list(m, cpu, address, op->imm))                                                  \
            goto fault;                                                                            \
        PROFILE_ACCESS(op->rm);                                                                    \
        LOAD_CYCLES();                                                                             \
    }

#define STORE_LIST(start)                                                                          \
    address = (start);                                                                             \
    if (LIKELY(list_fits(address, op->rm * 4u, store_bytes) &&                                     \
               !list_is_watched(m, address - SRAM_BASE, op->rm * 4u))) {                           \
        uint8_t *word = m->s.sram + (address - SRAM_BASE);                                         \
        TAKE(op->rm);                                                                              \
        FOR_EACH_BIT (number, op->imm) {                                                           \
            memcpy(word, &cpu->r[number], 4);                                                      \
            word += 4;                                                                             \
        }                                                                                          \
    } else {                                                                                       \
        BEFORE_BUS();                                                                              \
        m->polled.stable_cycle = 0;                                                                \
        if (!store_list(m, cpu, address, op->imm))                                                 \
            goto fault;                                                                            \
        PROFILE_ACCESS(op->rm);                                                                    \
        LOAD_CYCLES();                                                                             \
    }

LOAD(LDR, uint32_t, RN + RM);
LOAD(LDRH, uint16_t, RN + RM);
LOAD(LDRB, uint8_t, RN + RM);
LOAD(LDRSH, int16_t, RN + RM);
LOAD(LDRSB, int8_t, RN + RM);
LOAD(LDR_IMM, uint32_t, RN + op->imm);
LOAD(LDRH_IMM, uint16_t, RN + op->imm);
LOAD(LDRB_IMM, uint8_t, RN + op->imm);
LOAD(LDR_LITERAL, uint32_t, op->imm);
STORE(STR, uint32_t, RN + RM);
STORE(STRH, uint16_t, RN + RM);
STORE(STRB, uint8_t, RN + RM);
STORE(STR_IMM, uint32_t, RN + op->imm);
STORE(STRH_IMM, uint16_t, RN + op->imm);
STORE(STRB_IMM, uint8_t, RN + op->imm);

load_register : PROFILE_REGISTER_READ();
BEFORE_BUS();
if (UNLIKELY(!read_polled(m, cpu, op, address)))
    goto fault;
LOAD_CYCLES();
IF_PROFILING(if (m->polled.cycles > 1) profile_stall(core, HW_COUNT_WAITING, m->polled.cycles - 1));
RD = m->polled.value;
NEXT_OF_ANY_LENGTH(CYCLES_BASIC);

PUSH : GUARD_STACK(cpu->r[SP] - op->rm * 4u);
STORE_LIST(cpu->r[SP] - op->rm * 4u);
cpu->r[SP] = address;
PROFILE_STACK();
NEXT(CYCLES_BASIC);

STM : STORE_LIST(RN);
PROFILE_STORE();
RN = address + op->rm * 4u;
NEXT(CYCLES_BASIC);

LDM : LOAD_LIST(RN);
if (!(op->imm >> op->rn & 1))
    RN = address + op->rm * 4u;
NEXT(CYCLES_BASIC);

POP : LOAD_LIST(cpu->r[SP]);
cpu->r[SP] = address + op->rm * 4u;
if (!(op->imm & BIT(PC)))
    NEXT(CYCLES_BASIC);
#if CHIP_RP2350
loaded_pc :
#endif
    a = cpu->r[PC];
if (LIKELY(is_plain_target(a))) {
    PROFILE_BRANCH(a - 1, CYCLES_POP_PC, false);
    JUMP(a - 1, CYCLES_POP_PC);
}
TAKE(CYCLES_POP_PC);
b = true;
goto exchange;
