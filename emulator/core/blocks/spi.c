// The two PL022 SPI controllers (datasheet 4.4), as masters in Motorola format.
// A frame reaches the parts when its last bit has gone, with the CS and D/C levels of that moment.
// Slave mode and the other two formats are not modelled, and get a notice.
#include "blocks/blocks.h"
#include "bus/stream.h"

enum { CR0, CR1, DR, SR, CPSR, IMSC, RIS, MIS, ICR, DMACR };
enum { CR0_FRF = 0x30, CR1_LBM = 1, CR1_SSE = 2, CR1_MS = 4 };
enum { SR_TFE = 1, SR_TNF = 2, SR_RNE = 4, SR_RFF = 8, SR_BSY = 16 };
enum { INT_ROR = 1, INT_RT = 2, INT_RX = 4, INT_TX = 8, DMACR_RXDMAE = 1, DMACR_TXDMAE = 2 };
enum { FIFO_DEPTH = 8, RX_TIMEOUT_BITS = 32, PERIPHID0 = 0xfe0 };

static const setting settings[DMACR + 1] = {[CR0] = SETTING(hw_spi, cr0, 0xffff),
                                            [CR1] = SETTING(hw_spi, cr1, 0xf),
                                            [CPSR] = SETTING(hw_spi, cpsr, 0xfe),
                                            [IMSC] = SETTING(hw_spi, imsc, 0xf),
                                            [DMACR] = SETTING(hw_spi, dmacr, 3)};

static int frame_bits(const hw_spi *spi) {
    return (spi->cr0 & SPI_CR0_DSS) + 1;
}
static uint64_t frame_q16(const hw_spi *spi) {
    return spi->bit_q16 * (uint64_t)frame_bits(spi);
}

// With SPH clear the block raises its own chip select between frames, for a bit and a half.
static uint64_t period_q16(const hw_spi *spi) {
    return frame_q16(spi) + (spi->cr0 & SPI_CR0_SPH ? 0 : spi->bit_q16 * 3 / 2);
}

static bool can_send(const hw_spi *spi) {
    return spi->tx.level && spi->bit_q16 && (spi->cr1 & (CR1_SSE | CR1_MS)) == CR1_SSE;
}

uint32_t spi_dreq(const hw_machine *m, int index, bool rx) {
    const hw_spi *spi = &m->s.spi[index];
    if (!(spi->cr1 & CR1_SSE) || !(spi->dmacr & (rx ? DMACR_RXDMAE : DMACR_TXDMAE)))
        return 0;
    return rx ? spi->rx.level : FIFO_DEPTH - MIN(spi->tx.level, FIFO_DEPTH);
}

static uint32_t raw_interrupts(const hw_machine *m, const hw_spi *spi) {
    return (spi->overrun ? INT_ROR : 0) |
           (spi->rx.level && spi->rx_timeout_q16 <= now_q16(m) ? INT_RT : 0) |
           (spi->rx.level >= FIFO_DEPTH / 2 ? INT_RX : 0) |
           (spi->tx.level <= FIFO_DEPTH / 2 ? INT_TX : 0);
}

static uint16_t received(const hw_machine *m, int index, uint32_t sent) {
    const hw_gpio *gpio = &m->s.gpio;
    if (m->s.spi[index].cr1 & CR1_LBM)
        return (uint16_t)sent;
    hw_pins rx_pins = (index ? SPI1_PINS : ~SPI1_PINS) & EVERY_FOURTH << ROLE_RX;
    bool high = gpio->function[GPIO_FUNC_SPI] & rx_pins & gpio->input;
    return high ? (uint16_t)(BIT(frame_bits(&m->s.spi[index])) - 1) : 0;
}

// A transfer that nothing can observe until its end needs no event for each frame.
static hw_dma_channel *quiet_stream(hw_machine *m, int index) {
    const hw_spi *spi = &m->s.spi[index];
    int tx = DREQ_SPI0_TX + 2 * index;
    if (!dreq_awaited(m, tx) || dreq_awaited(m, tx + 1) || spi->imsc || !spi->shifting ||
        spi->tx.level != FIFO_DEPTH || !can_send(spi) || !(spi->dmacr & DMACR_TXDMAE))
        return NULL;
    hw_dma_channel *stream = dma_plain_stream(m, tx, (index ? SPI1_BASE : SPI0_BASE) + DR * 4);
    return stream && !(stream->ctrl & DMA_CTRL_BSWAP) ? stream : NULL;
}

void spi_watch_source(hw_machine *m, int index) {
    dma_watch_source(m, index, quiet_stream(m, index));
}

static void spi_update(hw_machine *m, int index) {
    const hw_spi *spi = &m->s.spi[index];
    const hw_dma_channel *stream = quiet_stream(m, index);
    bool observed = spi->imsc || m->dma_waiting >> (DREQ_SPI0_TX + 2 * index) & 3;
    uint64_t due = NEVER;
    if (stream) {
        uint64_t frames = MIN(stream->count - 1, BIT64(56) / period_q16(spi));
        due = q16_to_cycle(spi->frame_end_q16 + frames * period_q16(spi));
    } else if (spi->shifting && observed) {
        due = q16_to_cycle(spi->frame_end_q16);
    } else if (spi->imsc & INT_RT && spi->rx_timeout_q16 - 1 - now_q16(m) < BIT64(63)) {
        due = q16_to_cycle(spi->rx_timeout_q16);
    }
    dma_watch_source(m, index, stream);
    schedule(m, HW_EVENT_SPI0 + index, due);
    irq_set(m, SPI0_IRQ + index, raw_interrupts(m, spi) & spi->imsc);
}

// Whether spi_update() would find anything to do.
static inline bool is_observed(const hw_machine *m, int index) {
    return m->s.spi[index].imsc || m->dma_waiting >> (DREQ_SPI0_TX + 2 * index) & 3 ||
           m->s.due_cycle[HW_EVENT_SPI0 + index] != NEVER;
}

static inline void end_frame(hw_machine *m, int index) {
    hw_spi *spi = &m->s.spi[index];
    uint32_t frame = spi->shifter & (BIT(frame_bits(spi)) - 1);
    bool is_read = UNLIKELY(m->panel_miso & m->s.gpio.function[GPIO_FUNC_SPI]) &&
                   m->spi_listeners[index] & 1 && panel_is_read(m);
    if (!is_read)
        taps_frame(m, index, frame, frame_bits(spi));
    bool answered = is_read || UNLIKELY(responder_selected(m, index));
    uint16_t answer = is_read    ? panel_reply_frame(m, frame_bits(spi))
                      : answered ? responder_frame(m, frame, frame_bits(spi))
                                 : 0;
    if (UNLIKELY(m->waves.log))
        waves_spi_frame(m, index, frame, answered ? answer : received(m, index, frame));
    if (spi->rx.level < FIFO_DEPTH)
        fifo_push(&spi->rx, answered ? answer : received(m, index, frame));
    else
        spi->overrun = true;
    spi->rx_timeout_q16 = spi->frame_end_q16 + RX_TIMEOUT_BITS * spi->bit_q16;
    spi->shifting = can_send(spi);
    if (spi->shifting) {
        spi->shifter = fifo_pop(&spi->tx);
        spi->frame_end_q16 += period_q16(spi);
    }
}

// The shortcut: sends most of a quiet stream's due frames straight from SRAM. It applies once the
// shifter and FIFO hold only what this stream gave, and leaves the stream's last transfer alone.
static void send_in_bulk(hw_machine *m, int index, uint64_t until_q16) {
    enum { IN_FLIGHT = FIFO_DEPTH + 1 };
    hw_spi *spi = &m->s.spi[index];
    hw_dma_channel *stream = quiet_stream(m, index);
    int bits = frame_bits(spi);
    if (!stream || !spi->overrun || spi->rx.level < FIFO_DEPTH || bits % 8 ||
        (uint32_t)bits > dma_size(stream) * 8 || spi->frame_end_q16 > until_q16 ||
        period_q16(spi) >> 16 >= TAP_PAUSE_CYCLES || responder_selected(m, index))
        return;
    uint64_t period = period_q16(spi);
    uint32_t count = (uint32_t)MIN((until_q16 - spi->frame_end_q16) / period, stream->count - 1);
    count = MIN(count, taps_room_bytes(m, index) / 2);
    if (count <= IN_FLIGHT)
        return;
    uint8_t in_flight[IN_FLIGHT][2];
    for (int i = 0; i < IN_FLIGHT; i++) {
        uint16_t frame = i ? fifo_pop(&spi->tx) : spi->shifter;
        memcpy(in_flight[i], &frame, 2);
    }
    uint32_t stride = dma_read_stride(stream);
    const uint8_t *source = m->s.sram + (stream->read_addr - SRAM_BASE);
    uint64_t last_end_q16 = spi->frame_end_q16 + (count - 1) * period;
    taps_frames(m, index, in_flight[0], 2, IN_FLIGHT, bits, 0);
    taps_frames(m, index, source, stride, count - IN_FLIGHT, bits, q16_to_cycle(last_end_q16));
    spi->tx.head = (uint8_t)(spi->tx.head + count - FIFO_DEPTH);
    for (uint32_t i = 0; i < IN_FLIGHT; i++) {
        const uint8_t *data = source + (count - IN_FLIGHT + i) * stride;
        uint16_t frame = (uint16_t)(data[0] | data[dma_size(stream) > 1] << 8);
        if (i)
            fifo_push(&spi->tx, frame);
        else
            spi->shifter = frame;
    }
    stream->read_addr += count * stride;
    stream->count -= count;
    spi->rx_timeout_q16 = last_end_q16 + RX_TIMEOUT_BITS * spi->bit_q16;
    spi->frame_end_q16 = last_end_q16 + period;
}

static void serve_dma(hw_machine *m, int index) {
    for (int dreq = DREQ_SPI0_TX + 2 * index + 1; dreq >= DREQ_SPI0_TX + 2 * index; dreq--)
        if (dreq_awaited(m, dreq))
            dreq_raise(m, dreq);
}

void spi_advance(hw_machine *m, int index) {
    hw_spi *spi = &m->s.spi[index];
    if (m->spi_syncing[index])
        return;
    uint64_t at_cycle = m->s.at_cycle, until_q16 = now_q16(m);
    m->spi_syncing[index] = true;
    while (spi->shifting && spi->frame_end_q16 <= until_q16) {
        m->s.at_cycle = q16_to_cycle(spi->frame_end_q16);
        end_frame(m, index);
        if (m->dma_waiting >> (DREQ_SPI0_TX + 2 * index) & 3) {
            serve_dma(m, index);
            if (m->options.shortcuts)
                send_in_bulk(m, index, until_q16);
        }
    }
    m->spi_syncing[index] = false;
    m->s.at_cycle = at_cycle;
    if (is_observed(m, index))
        spi_update(m, index);
}

static inline void start_if_idle(hw_machine *m, hw_spi *spi) {
    if (spi->shifting || !can_send(spi))
        return;
    spi->shifter = fifo_pop(&spi->tx);
    spi->shifting = true;
    uint64_t gap_end_q16 = spi->frame_end_q16 + period_q16(spi) - frame_q16(spi);
    spi->frame_end_q16 = MAX(now_q16(m), gap_end_q16) + frame_q16(spi);
}

hw_pins spi_moved_pins(hw_machine *m, int index) {
    const hw_spi *spi = &m->s.spi[index];
    if (!spi->shifting || spi->bit_q16 < 2 || spi->frame_end_q16 <= now_q16(m))
        return 0;
    m->read_stable_cycle = 0;
    uint64_t halves_left = (spi->frame_end_q16 - now_q16(m) - 1) / (spi->bit_q16 / 2);
    if (halves_left >= 2u * (unsigned)frame_bits(spi))
        return 0; // between two frames
    bool clocks = (halves_left & 1) == !!(spi->cr0 & SPI_CR0_SPH);
    bool sends_one = spi->shifter >> halves_left / 2 & 1;
    return EVERY_FOURTH << ROLE_CS | (clocks ? EVERY_FOURTH << ROLE_SCK : 0) |
           (sends_one ? EVERY_FOURTH << ROLE_TX : 0);
}

void spi_retime(hw_machine *m, int index) {
    hw_spi *spi = &m->s.spi[index];
    uint64_t peri_cycles = (uint64_t)spi->cpsr * ((spi->cr0 >> 8) + 1);
    spi->bit_q16 = peri_cycles ? peri_to_q16(m, 4 * peri_cycles) : 0;
    start_if_idle(m, spi);
    serve_dma(m, index);
    spi_update(m, index);
}

void spi_reset(hw_machine *m, int index) {
    m->s.spi[index] = (hw_spi){0};
    spi_update(m, index);
}

static inline uint32_t status(const hw_spi *spi) {
    return (spi->tx.level ? SR_BSY : SR_TFE) | (spi->tx.level < FIFO_DEPTH ? SR_TNF : 0) |
           (spi->rx.level ? SR_RNE : 0) | (spi->rx.level == FIFO_DEPTH ? SR_RFF : 0) |
           (spi->shifting ? SR_BSY : 0);
}

static int index_of(uint32_t address) {
    return address >= SPI1_BASE;
}

uint32_t spi_read(hw_machine *m, uint32_t address) {
    static const uint8_t identity[] = {0x22, 0x10, 0x34, 0x00, 0x0d, 0xf0, 0x05, 0xb1};
    int index = index_of(address);
    hw_spi *spi = &m->s.spi[index];
    uint32_t offset = address & REGISTER_MASK;
    if (frame_has_ended(m, index))
        spi_advance(m, index);
    if (LIKELY(offset == SR * 4)) {
        m->read_stable_cycle = spi->shifting ? q16_to_cycle(spi->frame_end_q16) : NEVER;
        return status(spi);
    }
    switch (offset / 4) {
    case DR: {
        uint32_t frame = spi->rx.level ? fifo_pop(&spi->rx) : 0;
        if (spi->imsc)
            spi_update(m, index);
        return frame;
    }
    case RIS:
        return raw_interrupts(m, spi);
    case MIS:
        return raw_interrupts(m, spi) & spi->imsc;
    case ICR:
        return 0;
    default:
        if (offset / 4 <= DMACR)
            return stable(m, *setting_in(spi, settings[offset / 4]));
        return offset >= PERIPHID0 ? identity[offset / 4 % 8] : unmodelled_read(m, address);
    }
}

static void write_control(hw_machine *m, hw_spi *spi, uint32_t address, uint32_t value) {
    uint32_t number = register_number(address);
    if (number <= DMACR && settings[number].writable)
        setting_write(spi, settings[number], address, value);
    if (number > DMACR || (number == CR0 && spi->cr0 & CR0_FRF) ||
        (number == CR1 && spi->cr1 & CR1_MS))
        notice(m, HW_NOTICE_UNMODELLED_WRITE, address);
    if (number == CR0)
        pins_update(m);
    if (number == ICR && value & INT_ROR)
        spi->overrun = false;
    if (number == ICR && value & INT_RT)
        spi->rx_timeout_q16 = NEVER;
}

void spi_write(hw_machine *m, uint32_t address, uint32_t value) {
    int index = index_of(address);
    hw_spi *spi = &m->s.spi[index];
    if (frame_has_ended(m, index))
        spi_advance(m, index);
    if (UNLIKELY(!m->s.peri_hz))
        notice(m, HW_NOTICE_NO_CLOCK, address & -(uint32_t)ALIASES_BYTES);
    if (UNLIKELY((address & REGISTER_MASK) != DR * 4)) {
        write_control(m, spi, address, value);
        spi_retime(m, index);
        return;
    }
    if (spi->tx.level < FIFO_DEPTH)
        fifo_push(&spi->tx, (uint16_t)value);
    if (!spi->shifting) {
        start_if_idle(m, spi);
        serve_dma(m, index);
    }
    if (!m->spi_syncing[index] && is_observed(m, index))
        spi_update(m, index);
}
