// What the files that generate code share.
//
// In generated code, C and V are in the hw_cpu, and r[15] holds a value with the N and Z flags.
// A flag is stored only if something may read it, or leave the code, before it is next set.
#pragma once
#include "engines/translator/translator.h"
#ifdef HOST_IS_KNOWN

// A branch out of line, whose code follows the region's.
enum detour_kind {
    DETOUR_EXIT,  // for the reason in `detail`
    DETOUR_CALL,  // of the `enum call` in `detail`, in place of the instruction
    DETOUR_FLASH, // the same, unless the load is of recent flash
    DETOUR_ZERO,  // the same, unless the result is a true 0
    DETOUR_FETCH, // of the word in `detail`
    DETOUR_FAR,   // to the address in `detail`, which has no code yet
    DETOUR_NEAR,  // to a site further on; `detail` is the next that waits for it
};

typedef struct {
    enum detour_kind kind;
    position branch, back; // its ends in the region's code
    position done;         // the end of its instruction's code
    uint32_t detail;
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
void add_detour(builder *b, enum condition condition, enum detour_kind kind, uint32_t detail);
void leave_if(builder *b, enum condition condition, enum exit_reason reason);
void compare_recent(builder *b, uint32_t flash_offset);
void refund(builder *b, int cycles);
void jump_to_t1(builder *b, enum exit_reason reason);

// routines.c
builder *begin_code(hw_machine *m, hw_cpu *cpu);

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

// floats.c
void generate_float(builder *b, const instruction *in);
void generate_zero_check(builder *b, const detour *d);
#endif
