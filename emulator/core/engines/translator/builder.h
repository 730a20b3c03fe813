// What the files that generate code share.
//
// In generated code, C and V are in the hw_cpu, and r[15] holds a value with the N and Z flags.
// A flag is stored only if something may read it, or leave the code, before it is next set.
#pragma once
#include "engines/translator/translator.h"
#ifdef HOST_IS_KNOWN

// A branch out of line, whose code follows the region's.
typedef struct {
    enum { DETOUR_EXIT, DETOUR_FLASH, DETOUR_ZERO, DETOUR_FAR, DETOUR_NEAR } kind;
    position branch, back;
    uint32_t detail; // an exit's reason; an address; or the next that waits for the same site
    site *from;
} detour;

enum { MOST_DETOURS = 16 * REGION_SITES };

struct builder {
    emitter e;
    hw_machine *m;
    hw_cpu *cpu;
    core_code *core;
    site *first, *site;
    site *flags_site; // whose NZCV the host's flags were last set to
    enum fpu_level fpu;
    uint32_t detour_count;
    detour detours[MOST_DETOURS];
    uint8_t bytes[REGION_BYTES];
};

#define NZ VARIABLE(b->cpu->r[PC])
#define CARRY VARIABLE(b->cpu->c)
#define OVERFLOWED VARIABLE(b->cpu->v)

static inline place guest(const builder *b, unsigned number) {
    if (number == PC)
        return immediate(b->site->in.pc + 4);
    return GUEST_REGISTERS >> number & 1 ? in_register(number) : VARIABLE(b->cpu->r[number]);
}

// Where to work out a value for a guest's register.
static inline place workplace(const builder *b, unsigned number) {
    return guest(b, number).kind == IN_REGISTER ? guest(b, number) : T0;
}

static inline void emit_with(builder *b, enum host_operation operation, place to, place a,
                             uint32_t value) {
    emit_operation(&b->e, operation, to, a, immediate(value));
}

// generate.c
detour *add_detour(builder *b, enum condition condition, int kind, uint32_t detail);
void leave_if(builder *b, enum condition condition, enum exit_reason reason);
void check_recent(builder *b, uint32_t flash_offset, enum exit_reason reason);
void refund(builder *b, int cycles);
void jump_to_t1(builder *b, enum exit_reason reason);

// data.c
enum condition test_condition(builder *b, enum condition condition); // gives the host's; uses T1
void generate_data(builder *b, const instruction *in);
void generate_selected_data(builder *b, const instruction *in, enum condition condition);

// others.c
void generate_other(builder *b, const instruction *in);

// memory.c
void guard_stack(builder *b, place new_sp); // uses T1
void generate_transfer(builder *b, const instruction *in);
void generate_words(builder *b, const instruction *in);
void generate_find_in_flash(builder *b, unsigned size_shift);

// floats.c
void generate_float(builder *b, const instruction *in);
void generate_zero_check(builder *b, const detour *d);
#endif
