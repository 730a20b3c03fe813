// The system bus (datasheet 2.1, 2.2) and what each access costs. contention.c adds the waits
// of one master for another.
#include "bus/access.h"
#include "bus/stream.h"

enum { USB_CONTROL_BYTES = 0x100 };

uint32_t host_read(hw_machine *m, uint32_t address) {
    uint32_t slot = (address / 4 + (address >> 11)) % HOST_CACHE_ENTRIES;
    if (m->host_cache_valid >> slot & 1 && m->host_cache[slot].address == address)
        return stable(m, m->host_cache[slot].value);
    uint64_t result = m->host.read(m->host.context, address);
    if (!(result & HW_READ_STABLE)) {
        m->host_cache_valid = 0; // the read may have changed what others give
        return (uint32_t)result;
    }
    m->host_cache_valid |= BIT64(slot);
    m->host_cache[slot].address = address;
    return stable(m, m->host_cache[slot].value = (uint32_t)result);
}

void host_write(hw_machine *m, uint32_t address, uint32_t value) {
    m->host.write(m->host.context, address, value);
    m->host_cache_valid = 0;
}

bool bus_answers_in_reset(hw_machine *m, const bus_block *target, uint32_t address) {
    // The chip's own boot ROM does this to SYSCFG and TBMAN, which is no fault of the firmware.
    // pico-sdk's start-up tests and sets USB's SIE_CTRL just before it ends that block's reset.
    bool is_sie_ctrl = (address & ~0x3000u) == USBCTRL_BASE + 0x4c;
    // Its spi_deinit() on an SPI that is off clears bits, all of which a reset leaves clear.
    bool clears_spi = (address & 0x3000u) == 0x3000u &&
                      target->reset & (RESETS_RESET_SPI0_BITS | RESETS_RESET_SPI1_BITS);
    if ((!m->running || m->running->r[PC] >= HW_ROM_BYTES) && !is_sie_ctrl && !clears_spi)
        notice(m, HW_NOTICE_IN_RESET, address & -(uint32_t)ALIASES_BYTES);
    // It holds only constants, and OpenOCD reads CHIP_ID from a chip that has run nothing.
    return target->reset == RESETS_RESET_SYSINFO_BITS;
}

static void write_bytes(uint8_t *memory, int size, uint32_t value) {
    if (size == 4)
        memcpy(memory, &value, 4);
    else if (size == 2)
        memcpy(memory, &value, 2);
    else
        *memory = (uint8_t)value;
}

// Lets a turn that idle.c studies change the stack or the flash cache, if it puts them back.
void note_for_undo(hw_machine *m, const void *word) {
    for (uint32_t i = 0; i < m->undo_count; i++)
        if (m->undo[i].place == word)
            return;
    if (m->undo_count == UNDO_WORDS) {
        m->disturbed = true;
        return;
    }
    m->undo[m->undo_count].place = word;
    memcpy(&m->undo[m->undo_count++].word, word, 4);
}

typedef struct {
    uint32_t first, end;
} halfwords;

// Those of SRAM whose operations depend on these bytes.
static halfwords code_near(uint32_t offset, uint32_t bytes) {
    return (halfwords){MAX(offset / 2, OP_LOOKS_AHEAD) - OP_LOOKS_AHEAD,
                       MIN((offset + bytes) / 2 + OP_LOOKS_BACK, HW_SRAM_BYTES / 2)};
}

// Code around code that is overwritten is likely dead too, as the boot loader is once the stack
// covers it. Stores there can then take the quick way again.
static void stop_watching_code(hw_machine *m, uint32_t granule) {
    halfwords near = code_near(granule << WATCH_SHIFT, BIT(WATCH_SHIFT));
    for (uint32_t i = near.first; i < near.end; i++)
        if (m->sram_code[i] & SRAM_TRANSLATED)
            return;
    for (uint32_t i = near.first; i < near.end; i++)
        m->ops[OPS_SRAM + i].kind = 0;
    m->sram_watch[granule] &= (uint8_t)~WATCH_CODE;
}

static void drop_code(hw_machine *m, uint32_t word_offset) {
    const hw_op *word = m->ops + OPS_SRAM + word_offset / 2;
    if (word[0].kind || word[1].kind)
        stop_watching_code(m, word_offset >> WATCH_SHIFT);
    halfwords near = code_near(word_offset, 4);
    for (uint32_t i = near.first; i < near.end; i++) {
        m->ops[OPS_SRAM + i].kind = 0;
        if (UNLIKELY(m->sram_code[i] & SRAM_TRANSLATED)) {
            m->sram_code[i]++;
            forget_translations(m);
        }
    }
}

static void sram_before_write(hw_machine *m, uint32_t offset) {
    uint8_t *watched = &m->sram_watch[offset >> WATCH_SHIFT];
    if (*watched & WATCH_CODE)
        drop_code(m, offset & ~3u);
    if (*watched & WATCH_HOST && offset - m->watched_offset < m->watched_bytes) {
        m->watched_bytes = 0;
        m->disturbed = true;
        m->host.call(m->host.context, 0, HW_CALL_WATCHED_STORE);
    }
    if (*watched & WATCH_DMA) {
        sync_before_store(m, offset);
        if (!dma_will_read(m, offset))
            *watched &= (uint8_t)~WATCH_DMA;
    }
}

int system_read(hw_machine *m, uint32_t address, int size, uint32_t *value) {
    const uint8_t *memory = address >> 28 == APB_BASE >> 28 ? NULL : find_memory(m, address);
    if (!memory) {
#if CHIP_RP2350
        if (address - XIP_BASE < HW_XIP_BYTES)
            return xip_read_outside(m, address, value);
#endif
        const bus_block *target = find_block(address);
        return target ? read_register(m, target, address, size, value) : BUS_ERROR;
    }
    *value = read_bytes(memory, size);
    int wait = is_flash(address) ? xip_wait(m, address) : 0;
    return wait < 0 ? wait : CYCLES_AHB + wait;
}

int system_write(hw_machine *m, uint32_t address, int size, uint32_t value) {
    uint8_t *memory = address >> 28 == APB_BASE >> 28 ? NULL : find_memory(m, address);
    if (!memory) {
#if CHIP_RP2350
        if (address - XIP_BASE < HW_XIP_BYTES)
            return xip_write_outside(m, address);
#endif
        const bus_block *target = find_block(address);
        return target ? write_register(m, target, address, size, value) : BUS_ERROR;
    }
    if (CHIP_RP2350 && address - SRAM_BASE < HW_SRAM_BYTES &&
        m->sram_watch[(address - SRAM_BASE) >> WATCH_SHIFT] & WATCH_RESERVED)
        reserved_sram_stored(m, address - SRAM_BASE);
    if (is_flash(address)) {
        if (!xip_write(m, address))
            return BUS_ERROR;
    } else if (address >= HW_ROM_BYTES && read_bytes(memory, size) != narrow(value, 0, size)) {
        int32_t offset = sram_offset(address);
        if (offset >= 0 && m->sram_watch[offset >> WATCH_SHIFT])
            sram_before_write(m, (uint32_t)offset);
        if (offset >= 0 && m->stepping && !(m->sram_watch[offset >> WATCH_SHIFT] & WATCH_DMA))
            note_for_undo(m, memory - address % 4);
        else
            m->disturbed = true;
        write_bytes(memory, size, value);
        // The USB controller watches its endpoint and buffer control words.
        if (address - USBCTRL_DPRAM_BASE < USB_CONTROL_BYTES)
            host_write(m, address & ~3u, value);
    }
    return CYCLES_AHB;
}

static bool is_in_sram(uint32_t address, uint32_t size) {
    return (uint64_t)(address - SRAM_BASE) + size <= HW_SRAM_BYTES;
}

void hw_watch_stores(hw_machine *m, uint32_t address, uint32_t size) {
    m->watched_offset = address - SRAM_BASE;
    m->watched_bytes = is_in_sram(address, size) ? size : 0;
    for (uint32_t i = 0; i < m->watched_bytes; i += 4)
        m->sram_watch[(m->watched_offset + i) >> WATCH_SHIFT] |= WATCH_HOST;
}

bool hw_peek(hw_machine *m, uint32_t address, uint8_t *out, uint32_t size) {
    if (is_in_sram(address, size)) {
        memcpy(out, m->s.sram + (address - SRAM_BASE), size);
        return true;
    }
    for (uint32_t i = 0; i < size; i++) {
        const uint8_t *memory = find_memory(m, address + i);
        if (!memory)
            return false;
        out[i] = *memory;
    }
    return true;
}

bool hw_poke(hw_machine *m, uint32_t address, const uint8_t *data, uint32_t size) {
    for (uint32_t i = 0; i < size; i++)
        if (address + i < HW_ROM_BYTES || !find_memory(m, address + i))
            return false;
    for (uint32_t i = 0; i < size; i++) {
        if (is_flash(address + i))
            *find_memory(m, address + i) = data[i];
        else
            system_write(m, address + i, 1, data[i]);
    }
    if (is_flash(address))
        hw_flash_changed(m);
    return true;
}
