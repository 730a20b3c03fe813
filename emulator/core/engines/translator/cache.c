// The code cache. Nothing is taken out of it piecemeal: when it is full, or code that it was made
// from changes, all of it goes.
#include "engines/translator/host/pages.h"
#include "engines/translator/translator.h"
#include <stdlib.h>

#ifdef HOST_IS_KNOWN
enum { CALM_CYCLES = 1 << 26, MOST_HEAT = 1 << 12, CODE_ALIGNMENT = 32 };

void translator_create(hw_machine *m) {
    translator *t = m->translator = calloc(1, sizeof *t);
    if (!t)
        return;
    for (int core = 0; core < 2; core++)
        t->core[core].site_numbers = calloc(op_count(m->flash_bytes), sizeof(uint32_t));
    t->sites = calloc(MOST_SITES, sizeof *t->sites);
    t->builder = builder_create();
    t->cache = pages_reserve(CACHE_BYTES);
    t->may_fuse = CHIP_RP2350 && host_fuses();
    t->hot = m->options.translate_after;
    if (t->core[0].site_numbers && t->core[1].site_numbers && t->sites && t->builder && t->cache)
        translator_flush(m);
    else
        translator_destroy(m);
}

void translator_destroy(hw_machine *m) {
    translator *t = m->translator;
    if (!t)
        return;
    if (t->cache)
        pages_release(t->cache, CACHE_BYTES);
    free(t->core[0].site_numbers);
    free(t->core[1].site_numbers);
    free(t->sites);
    free(t->builder);
    free(t);
    m->translator = NULL;
}

const hw_translator_counts *hw_translator(hw_machine *m) {
    return m->translator ? &m->translator->counts : NULL;
}

void translator_flush(hw_machine *m) {
    translator *t = m->translator;
    for (uint32_t i = 1; i < t->site_count; i++) {
        uint32_t pc = t->sites[i].in.pc;
        for (int core = 0; core < 2; core++) {
            *site_number_at(m, &t->core[core], pc) = 0;
            jump_entry_for(m, &m->s.cpu[core], pc)->target = 0;
        }
        if (pc - SRAM_BASE < HW_SRAM_BYTES)
            m->sram_code[(pc - SRAM_BASE) / 2] &= (uint8_t)~SRAM_TRANSLATED;
    }
    // Firmware that keeps changing its code has to run it for longer each time.
    if (t->site_count > 1) {
        bool calm = m->s.now_cycle - t->flush_cycle > CALM_CYCLES;
        if (calm)
            memset(m->sram_code, 0, sizeof m->sram_code);
        if (m->options.translate_after > 1)
            t->hot = calm ? m->options.translate_after : MIN(t->hot * 3 / 2, MOST_HEAT);
        t->flush_cycle = m->s.now_cycle;
        t->counts.flushes++;
    }
    memset(t->heat, 0, sizeof t->heat);
    for (int core = 0; core < 2; core++) {
        t->core[core].enter = NULL;
        m->jumps[core][0].target = 2; // which is never looked for there, as 0 is
    }
    t->site_count = 1;
    t->used_bytes = CODE_ALIGNMENT;
    t->uses_flash = flash_is_cached(m);
    m->code_changed = false;
}

// If the system will not have it, the interpreter takes over for good.
static bool install(hw_machine *m, const emitter *e) {
    translator *t = m->translator;
    if (e->at > e->end || !pages_write(t->cache + e->start, e->bytes, e->at - e->start)) {
        translator_destroy(m);
        return false;
    }
    t->counts.code_bytes += e->at - e->start;
    t->used_bytes = (e->at + CODE_ALIGNMENT - 1) & -(uint32_t)CODE_ALIGNMENT;
    return true;
}

bool translate(hw_machine *m, hw_cpu *cpu, uint32_t pc, bool is_target) {
    translator *t = m->translator;
    core_code *core = &t->core[cpu->id & 1];
    if (t->site_count + REGION_SITES > MOST_SITES || t->used_bytes + 2 * REGION_BYTES > CACHE_BYTES)
        translator_flush(m);
    uint32_t first = t->site_count;
    plan_region(m, core, pc, is_target);
    if (t->site_count == first)
        return false;
    t->counts.instructions += t->site_count - first;
    if (!core->enter) {
        core->enter = (host_entry *)(uintptr_t)(t->cache + t->used_bytes);
        if (!install(m, generate_routines(m, cpu)))
            return false;
    }
    return install(m, generate_region(m, cpu, t->sites + first, t->sites + t->site_count));
}

#else
void translator_create(hw_machine *m) {
    (void)m;
}
void translator_destroy(hw_machine *m) {
    (void)m;
}
const hw_translator_counts *hw_translator(hw_machine *m) {
    (void)m;
    return NULL;
}
#endif
