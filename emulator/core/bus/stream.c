// A channel that feeds an SPI or PIO from SRAM is served late, when someone next looks at that.
// That gives the same bytes only if every store to the unsent part of its source looks first.
#include "bus/stream.h"

// The only channel paced by `dreq`, if all it does is copy plain SRAM to `write_addr`.
// It may swap the bytes on the way.
hw_dma_channel *dma_plain_stream(hw_machine *m, int dreq, uint32_t write_addr) {
    uint32_t channels = m->dma_paced[dreq];
    if (!channels || channels & (channels - 1) || m->s.bus.counting)
        return NULL;
    hw_dma_channel *channel = &m->s.dma.channel[lowest_bit(channels)];
    uint32_t fancy = DMA_CTRL_INCR_WRITE | DMA_CTRL_RING_SIZE | DMA_CTRL_SNIFF_EN |
                     DMA_CTRL_INCR_READ_REV | DMA_CTRL_INCR_WRITE_REV;
    uint64_t end = (uint64_t)(channel->read_addr - SRAM_BASE) + dma_size(channel) +
                   (channel->count - 1ull) * dma_read_stride(channel);
    bool plain = channel->count && channel->write_addr == write_addr && !(channel->ctrl & fancy) &&
                 channel->read_addr % dma_size(channel) == 0 && end <= HW_SRAM_BYTES;
    return plain && dma_mode(channel) != DMA_MODE_ENDLESS ? channel : NULL;
}

static void mark(hw_machine *m, const dma_source *source, bool watched) {
    uint8_t *watch = m->sram_watch;
    for (uint32_t granule = source->marked; granule < source->end; granule++)
        watch[granule] = (uint8_t)((watch[granule] & ~WATCH_DMA) | (watched ? WATCH_DMA : 0));
}

void dma_watch_source(hw_machine *m, int slot, const hw_dma_channel *stream) {
    dma_source *source = &m->dma_source[slot], wanted = {0};
    if (stream) {
        uint32_t offset = stream->read_addr - SRAM_BASE;
        wanted.marked = wanted.next = offset >> WATCH_SHIFT;
        wanted.end = ((offset + (stream->count - 1) * dma_read_stride(stream)) >> WATCH_SHIFT) + 1;
    }
    if (wanted.end == source->end && wanted.next >= source->next) {
        source->next = wanted.next;
        return;
    }
    mark(m, source, false);
    *source = wanted;
    for (slot = 0; slot < DMA_SOURCES; slot++)
        mark(m, &m->dma_source[slot], true);
}

bool dma_will_read(const hw_machine *m, uint32_t offset) {
    uint32_t granule = offset >> WATCH_SHIFT;
    for (const dma_source *source = m->dma_source; source < m->dma_source + DMA_SOURCES; source++)
        if (granule >= source->next && granule < source->end)
            return true;
    return false;
}
