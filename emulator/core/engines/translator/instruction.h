// An instruction as the translator sees it. Thumb's operations are restated in Thumb-2's terms,
// so that a few forms cover both cores. The fields are those of hw_op: see engines/m33/ops.h.
#pragma once
#include "engines/engines.h"
#include "engines/m33/ops.h"

enum form {
    INTERPRETED, // generated code leaves it to the interpreter
    CALLED,      // to calls.c
    DATA,        // `ra` is its opcode, and `rd` is PC if it only sets flags
    TRANSFER,    // one load or store
    WORDS,       // several, of the registers in `list`, or of `rd` and `ra` if that is 0
    BRANCH,      // to `imm`
    OTHER,       // by its `kind`
};
enum { ALU_MUL = 9 }; // no encoding has this opcode
enum { FLAG_NZ = 1, FLAG_C = 2, FLAG_V = 4, ALL_FLAGS = 7 };

// What an instruction needs of the FPU: to be in use, or also to be in the state where the host's
// arithmetic gives its results and leaves its flags right.
enum fpu_level { FPU_UNREADY, FPU_READY, FPU_AS_HOST };

enum { MOST_DIVIDE_CYCLES = 10 };

typedef struct {
    uint32_t pc, imm;
    union {
        uint32_t list;
        uint32_t condition; // of a BRANCH
    };
    int16_t step;
    uint8_t kind, rd, rn, rm, ra, mode, shift, bytes;
    uint8_t cycles;         // all of them, and for a branch when it is taken
    uint8_t untaken_cycles; // of a BRANCH
    uint8_t itstate;
    uint8_t length : 3, form : 3, fpu : 2;
    uint8_t reads : 3, sets : 3; // flags
    uint8_t late : 1, may_exit : 1;
    uint8_t jumps : 1, links : 1, guards_stack : 1;
} instruction;

static inline bool may_fall_through(const instruction *in) {
    bool conditional = in->condition != CONDITION_ALWAYS || in->kind > OP_BLX;
    return in->itstate || (in->form == BRANCH ? conditional : !in->jumps);
}

instruction describe(const hw_op *op, uint32_t pc, uint8_t itstate, bool may_fuse);
