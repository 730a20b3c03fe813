// The translator's records of what it has made. See docs/internals/translator.md.
#pragma once
#include "engines/polling.h"
#include "engines/translator/host/emit.h"
#include "engines/translator/instruction.h"
#ifdef HOST_IS_KNOWN

enum { CACHE_BYTES = 16 << 20, MOST_SITES = 1 << 17, REGION_SITES = 1024, HEAT_SLOTS = 4096 };
enum { REGION_BYTES = 512 * REGION_SITES };

// One instruction in generated code. A block is a run of sites with one check of the cycles left,
// which takes all that the block can cost before it starts.
typedef struct {
    instruction in;
    const hw_op *op;
    position code;        // past the checks that run.c makes for itself when it enters here
    position head;        // where a jump to here goes, or 0 if none may
    uint16_t rest_cycles; // taken for this instruction and those after it in the block
    uint8_t fetch_bytes;  // from here on, that its code takes to be recent in the XIP cache
    uint8_t assumed_fpu : 2, enterable : 1, starts_block : 1, is_target : 1;
    uint8_t live : 3; // the flags that are needed after it
    uint16_t waiting; // the last detour that jumps here, + 1
    uint8_t it_index; // its place in an IT block, from 1
} site;

// Generated code gives one of these, with a site's number above it.
enum exit_reason {
    EXIT_AFTER_CALL, // see calls.c
    // Before the site's instruction.
    EXIT_OUT_OF_CYCLES,
    EXIT_INTERPRET,
    // After it, for m->jump_target. The last two look at its Thumb bit.
    EXIT_FALL_THROUGH,
    EXIT_JUMP,
    EXIT_CALL,
    EXIT_BRANCH_EXCHANGE,
    EXIT_REASONS = 8
};

// calls.c
enum call {
    CALL_FETCH,
    CALL_LOAD,
    CALL_LOAD_WORD,
    CALL_STORE,
    CALL_STORE_WORD,
    CALL_EXECUTE,
    CALLS
};
typedef int32_t callee(hw_machine *m, hw_cpu *cpu, const site *s, int32_t left);
extern callee *const callees[CALLS];

// Each core has its own code, in which its registers are at fixed addresses.
typedef struct {
    uint32_t *site_numbers; // for each of m->ops; 0 if it has none
    host_entry *enter;
    position leave, leave_after_call, call[CALLS], find_in_flash[3], swap_ways;
} core_code;

typedef struct builder builder;

struct translator {
    core_code core[2];
    site *sites;
    uint32_t site_count;
    uint8_t *cache;
    position used_bytes;
    bool uses_flash, may_fuse;
    uint16_t heat[HEAT_SLOTS], hot;
    uint64_t flush_cycle;
    hw_translator_counts counts;
    builder *builder;
};

static inline uint32_t *site_number_at(const hw_machine *m, const core_code *core, uint32_t pc) {
    const hw_op *op = op_home(m, pc);
    return op ? &core->site_numbers[op - m->ops] : NULL;
}

static inline site *site_at(const hw_machine *m, const core_code *core, uint32_t pc) {
    const uint32_t *number = site_number_at(m, core, pc);
    return number && *number ? &m->translator->sites[*number] : NULL;
}

static inline jump_entry *jump_entry_for(hw_machine *m, const hw_cpu *cpu, uint32_t target) {
    return &m->jumps[cpu->id & 1][target / 2 % JUMP_ENTRIES];
}

// Only then does a recent word cost nothing, to run or to read.
static inline bool flash_is_cached(const hw_machine *m) {
    return xip_hits_are_free(m) && m->s.xip.word_cycles;
}

// The unit in which the XIP cache is filled.
enum { FETCH_BYTES = CHIP_RP2350 ? 1 << XIP_LINE_SHIFT : 1 << XIP_WORD_SHIFT };

// cache.c
void translator_flush(hw_machine *m);
bool translate(hw_machine *m, hw_cpu *cpu, uint32_t pc, bool is_target); // false if nothing came

// region.c. Adds sites for the code that has run and can be reached from `pc`.
void plan_region(hw_machine *m, core_code *core, uint32_t pc, bool is_target);

// routines.c and generate.c. These give the code for t->used_bytes onwards.
builder *builder_create(void);
const emitter *generate_routines(hw_machine *m, hw_cpu *cpu);
const emitter *generate_region(hw_machine *m, hw_cpu *cpu, site *first, site *end);
#endif
