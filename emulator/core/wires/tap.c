// How parts listen to pins. A tap is an SPI receiver: it takes whole frames from an SPI block, or
// counts clock edges from anything else. The probe notes each change of one pin's level.
// Both write to logs that Python takes in batches.
#include "wires/wires.h"

static bool is_high(const hw_machine *m, uint8_t pin, bool when_absent) {
    return pin == HW_NO_PIN ? when_absent : m->s.gpio.level >> pin & 1;
}

static bool carries(const hw_machine *m, uint8_t pin, int spi, int role) {
    const hw_gpio *gpio = &m->s.gpio;
    return gpio->function[GPIO_FUNC_SPI] & ~gpio->output_disabled & pin_mask(pin) &&
           pin % 4 == role && (int)(SPI1_PINS >> pin & 1) == spi;
}

static bool is_selected(const hw_machine *m, const hw_tap_log *log, int spi) {
    return !is_high(m, log->cs, false) || carries(m, log->cs, spi, ROLE_CS);
}

void taps_close_runs(hw_machine *m) {
    for (uint32_t i = 0; i < m->tap_count; i++) {
        hw_tap_log *log = m->tap_log[i];
        if (log->run_count)
            log->runs[log->run_count - 1].end_ns = cycle_to_ns(m, m->s.tap[i].last_cycle);
    }
}

void drain_logs(hw_machine *m) {
    taps_close_runs(m);
    m->host.drain(m->host.context);
    // Even if the host failed part of the way, there must be room now.
    for (uint32_t i = 0; i < m->tap_count; i++)
        m->tap_log[i]->byte_count = m->tap_log[i]->run_count = 0;
    m->probe_log.count = m->i2s_log.count = m->serial.out_count = 0;
}

static void start_run(hw_machine *m, uint64_t index) {
    hw_tap_log *log = m->tap_log[index];
    hw_tap *tap = &m->s.tap[index];
    if (log->run_count == HW_TAP_RUNS || log->byte_count == HW_TAP_BYTES)
        drain_logs(m);
    if (log->run_count)
        log->runs[log->run_count - 1].end_ns = cycle_to_ns(m, tap->last_cycle);
    tap->last_cycle = m->s.at_cycle;
    log->runs[log->run_count++] =
        (hw_run_of_bytes){cycle_to_ns(m, tap->last_cycle), 0, log->byte_count, tap->flags};
}

static inline void put_byte(hw_machine *m, uint64_t index, uint8_t byte) {
    hw_tap_log *log = m->tap_log[index];
    hw_tap *tap = &m->s.tap[index];
    if (UNLIKELY(!log->run_count || log->runs[log->run_count - 1].flags != tap->flags ||
                 m->s.at_cycle > tap->last_cycle + TAP_PAUSE_CYCLES ||
                 log->byte_count == HW_TAP_BYTES))
        start_run(m, index);
    log->bytes[log->byte_count++] = byte;
    tap->data_bytes += tap->flags & HW_RUN_DC;
    tap->command = tap->flags & HW_RUN_DC ? 0 : byte;
    tap->last_cycle = m->s.at_cycle;
}

void taps_put_bits(hw_machine *m, uint64_t index, uint32_t data, int bits) {
    hw_tap *tap = &m->s.tap[index];
    uint32_t shifter = (uint32_t)tap->bits << bits | data;
    for (bits += tap->bit_count & 7; bits >= 8; bits -= 8)
        put_byte(m, index, (uint8_t)(shifter >> (bits - 8)));
    tap->bits = (uint8_t)shifter;
    tap->bit_count = (uint8_t)bits;
}

// Works out which taps hear each SPI block's frames now.
static void select_taps(hw_machine *m) {
    for (int spi = 0; spi < 2; spi++) {
        m->spi_listeners[spi] = 0;
        FOR_EACH_BIT (i, m->spi_taps[spi])
            m->spi_listeners[spi] |= (uint32_t)is_selected(m, m->tap_log[i], spi) << i;
    }
}

void taps_rewire(hw_machine *m) {
    for (int spi = 0; spi < 2; spi++) {
        m->spi_taps[spi] = 0;
        for (uint32_t i = 0; i < m->tap_count; i++)
            if (carries(m, m->tap_log[i]->sck, spi, ROLE_SCK) &&
                carries(m, m->tap_log[i]->mosi, spi, ROLE_TX))
                m->spi_taps[spi] |= BIT(i);
    }
    select_taps(m);
}

static uint8_t pin_flags(const hw_machine *m, const hw_tap_log *log) {
    return (is_high(m, log->dc, false) ? HW_RUN_DC : 0) |
           (is_high(m, log->reset, true) ? 0 : HW_RUN_IN_RESET);
}

// Moving chip select or D/C under a frame that the part is receiving corrupts it.
static void check_not_busy(hw_machine *m, uint32_t index, hw_pins changed) {
    const hw_tap_log *log = m->tap_log[index];
    for (int spi = 0; spi < 2; spi++)
        if (m->spi_listeners[spi] >> index & 1 && m->s.spi[spi].shifting)
            FOR_EACH_BIT (pin, changed & (pin_mask(log->cs) | pin_mask(log->dc)))
                notice(m, HW_NOTICE_SPI_BUSY, (uint32_t)pin);
}

static void commands_follow(hw_machine *m, hw_tap *tap) {
    const hw_frames *f = m->frames;
    tap->command_at_bytes = tap->data_bytes;
    if (f && f->screenful_bytes && tap->data_bytes - f->edge_bytes >= f->screenful_bytes)
        frames_look_now(m);
}

void hw_tap_byte(hw_machine *m, bool is_data) {
    hw_tap *tap = &m->s.tap[0];
    tap->last_cycle = m->s.at_cycle;
    if (is_data)
        tap->data_bytes++;
    else
        commands_follow(m, tap);
}

void taps_pins_changed(hw_machine *m, hw_pins changed) {
    for (uint32_t i = 0; i < m->tap_count; i++) {
        const hw_tap_log *log = m->tap_log[i];
        hw_tap *tap = &m->s.tap[i];
        check_not_busy(m, i, changed);
        uint8_t before = tap->flags;
        tap->flags = pin_flags(m, log);
        if (before & ~tap->flags & HW_RUN_DC)
            commands_follow(m, tap);
        if ((tap->flags ^ before) & HW_RUN_IN_RESET) {
            tap->bit_count = 0;
            start_run(m, i);
        }
        hw_pins rising = changed & m->s.gpio.level & ~m->s.gpio.function[GPIO_FUNC_SPI];
        bool clock_rose = rising & pin_mask(log->sck), was_replying = tap->replying;
        if (is_high(m, log->cs, false))
            tap->bit_count = 0;
        else if (clock_rose && !was_replying)
            taps_put_bits(m, i, is_high(m, log->mosi, false), 1);
        if (UNLIKELY(!i && (was_replying || panel_is_read(m))) && (was_replying || !clock_rose))
            panel_reply_edge(m, clock_rose);
    }
    select_taps(m);
}

void taps_frame(hw_machine *m, int spi, uint32_t frame, int bits) {
    FOR_EACH_BIT (i, m->spi_listeners[spi]) {
        if (LIKELY(bits == 8 && !m->s.tap[i].bit_count))
            put_byte(m, i, (uint8_t)frame);
        else
            taps_put_bits(m, i, frame, bits);
    }
}

uint32_t taps_room_bytes(const hw_machine *m, int spi) {
    uint32_t room = HW_TAP_BYTES;
    FOR_EACH_BIT (i, m->spi_listeners[spi]) {
        const hw_tap_log *log = m->tap_log[i];
        room = m->s.tap[i].bit_count || !log->run_count ? 0
                                                        : MIN(room, HW_TAP_BYTES - log->byte_count);
    }
    return room;
}

void taps_frames(hw_machine *m, int spi, const uint8_t *source, uint32_t stride, uint32_t count,
                 int bits, uint64_t end_cycle) {
    FOR_EACH_BIT (i, m->spi_listeners[spi]) {
        hw_tap_log *log = m->tap_log[i];
        uint8_t *restrict out = log->bytes + log->byte_count;
        if (bits == 8 && stride == 1) {
            memcpy(out, source, count);
        } else if (bits == 8) {
            for (size_t n = 0; n < count; n++)
                out[n] = source[n * stride];
        } else {
            for (size_t n = 0; n < count; n++) {
                out[2 * n] = source[n * stride + 1];
                out[2 * n + 1] = source[n * stride];
            }
        }
        log->byte_count += count * (uint32_t)bits / 8;
        m->s.tap[i].data_bytes += (m->s.tap[i].flags & HW_RUN_DC) * count * (uint32_t)bits / 8;
        m->s.tap[i].last_cycle = end_cycle;
    }
}

static uint8_t checked_pin(int pin) {
    return (unsigned)pin < HW_GPIO_COUNT ? pin : HW_NO_PIN;
}

hw_tap_log *hw_add_tap(hw_machine *m, int sck, int mosi, int cs, int dc, int reset) {
    if (m->tap_count == HW_TAPS)
        return NULL;
    hw_tap_log *log = m->tap_log[m->tap_count];
    log->sck = checked_pin(sck);
    log->mosi = checked_pin(mosi);
    log->cs = checked_pin(cs);
    log->dc = checked_pin(dc);
    log->reset = checked_pin(reset);
    m->tap_pins |=
        pin_mask(log->sck) | pin_mask(log->cs) | pin_mask(log->dc) | pin_mask(log->reset);
    m->s.tap[m->tap_count++].flags = pin_flags(m, log);
    taps_rewire(m);
    return log;
}

void probe_update(hw_machine *m) {
    hw_probe_log *log = &m->probe_log;
    if (log->pin == HW_NO_PIN)
        return;
    uint32_t level = is_high(m, log->pin, 0) * FULL_LEVEL;
    bool carrier = pin_carrier(m, log->pin, &level);
    if (log->gate != HW_NO_PIN && !is_high(m, log->gate, 0)) {
        level = 0;
        carrier = false;
    }
    if (level == m->s.probe.level && carrier == m->s.probe.carrier)
        return;
    m->s.probe = (hw_probe){level, carrier};
    if (log->count == HW_PROBE_STEPS)
        drain_logs(m);
    log->records[log->count++] = (hw_step){cycle_to_ns(m, m->s.at_cycle), level, carrier};
}
