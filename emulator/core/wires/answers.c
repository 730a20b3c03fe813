// Parts that answer on a pin, edge by edge: an SD card or an I2C part that software clocks, and a
// panel that is read.
#include "wires/wires.h"

static bool is_high(const hw_machine *m, uint8_t pin) {
    return m->s.gpio.level & pin_mask(pin);
}

// `level` is -1 to let the pin go.
static void answer_on(hw_machine *m, uint8_t pin, int level) {
    hw_gpio *gpio = &m->s.gpio;
    hw_pins mask = pin_mask(pin), driven = level < 0 ? 0 : mask, high = level > 0 ? mask : 0;
    if ((gpio->outside_driven & mask) == driven && (gpio->outside_level & mask) == high)
        return;
    gpio->outside_driven = (gpio->outside_driven & ~mask) | driven;
    gpio->outside_level = (gpio->outside_level & ~mask) | high;
    pins_update(m);
}

// ---- SPI mode 0 or 3: the card samples as the clock rises, and moves on while it is low ----

static void follow_card(hw_machine *m, hw_pins changed) {
    hw_responder *card = &m->s.responder;
    const hw_card_pins *pins = &m->card_pins;
    if (m->s.gpio.function[GPIO_FUNC_SPI] & pin_mask(pins->sck))
        return;
    if (is_high(m, pins->cs)) {
        card->bit_count = 0;
        answer_on(m, pins->miso, -1);
    } else if (!is_high(m, pins->sck)) {
        if (!card->has_answer)
            card->answer = responder_answer(m);
        card->has_answer = true;
        answer_on(m, pins->miso, card->answer << card->bit_count % 8 >> 7 & 1);
    } else if (changed & pin_mask(pins->sck)) {
        card->heard = (uint8_t)(card->heard << 1 | is_high(m, pins->mosi));
        if (++card->bit_count < 8)
            return;
        card->bit_count = card->has_answer = 0;
        responder_hear(m, card->heard);
    }
}

// ---- I2C, as the slave. The host is asked about each byte. ----

enum { ACK_CLOCK = 9 };

static void i2c_clock_fell(hw_machine *m, hw_i2c_slave *slave) {
    if (slave->clocks == ACK_CLOCK) {
        slave->clocks = 0;
        slave->phase = slave->acked ? slave->next_phase : HW_I2C_IDLE;
    }
    bool sends = slave->phase == HW_I2C_READ, low = false;
    if (slave->phase != HW_I2C_IDLE && slave->clocks == (sends ? 0 : 8)) {
        if (slave->phase == HW_I2C_ADDRESS)
            slave->next_phase = slave->byte & 1 ? HW_I2C_READ : HW_I2C_WRITE;
        m->host.call(m->host.context, 0, HW_CALL_I2C_BYTE);
        low = !sends && slave->acked;
    }
    if (sends && slave->clocks < 8)
        low = !(slave->byte << slave->clocks & 0x80);
    answer_on(m, m->i2c_sda, !low); // the module's pull-up
}

static void follow_i2c(hw_machine *m, hw_pins changed) {
    hw_i2c_slave *slave = &m->s.i2c_slave;
    bool data = is_high(m, m->i2c_sda), clock = is_high(m, m->i2c_scl);
    if (!(changed & pin_mask(m->i2c_scl))) {
        if (clock)
            *slave = (hw_i2c_slave){.phase = data ? HW_I2C_IDLE : HW_I2C_ADDRESS};
    } else if (!clock) {
        i2c_clock_fell(m, slave);
    } else if (slave->phase != HW_I2C_IDLE && slave->clocks < ACK_CLOCK) {
        bool sends = slave->phase == HW_I2C_READ, is_ack = ++slave->clocks == ACK_CLOCK;
        if (sends && is_ack)
            slave->acked = !data;
        else if (!sends && !is_ack)
            slave->byte = (uint8_t)(slave->byte << 1 | data);
    }
}

void hw_add_i2c_slave(hw_machine *m, int sda, int scl) {
    m->i2c_sda = (uint8_t)sda;
    m->i2c_scl = (uint8_t)scl;
    m->i2c_pins = pin_mask(sda) | pin_mask(scl);
    m->answering_pins |= m->i2c_pins;
}

void answers_pins_changed(hw_machine *m, hw_pins changed) {
    if (changed & m->i2c_pins)
        follow_i2c(m, changed);
    if (changed & m->answering_pins & ~m->i2c_pins)
        follow_card(m, changed);
}

// ---- A panel answers a read command on its MISO if it has one, and else on its data pin ----

static bool panel_bit(hw_machine *m) {
    hw_tap *tap = &m->s.tap[0];
    if (!tap->reply_bits) {
        taps_close_runs(m);
        m->host.call(m->host.context, 0, HW_CALL_PANEL_READ);
    }
    return tap->reply >> 31;
}

static void next_panel_bit(hw_tap *tap) {
    tap->reply <<= 1;
    if (tap->reply_bits <= 1)
        tap->command = 0;
    tap->reply_bits -= tap->reply_bits > 0;
}

uint16_t panel_reply_frame(hw_machine *m, int bits) {
    uint32_t frame = 0;
    for (hw_tap *tap = &m->s.tap[0]; bits--; next_panel_bit(tap))
        frame = frame << 1 | (panel_is_read(m) && panel_bit(m));
    return (uint16_t)frame;
}

void panel_reply_edge(hw_machine *m, bool clock_rose) {
    const hw_tap_log *log = m->tap_log[0];
    hw_tap *tap = &m->s.tap[0];
    uint8_t pin = m->panel_miso ? (uint8_t)lowest_bit(m->panel_miso) : log->mosi;
    if (is_high(m, log->cs))
        tap->command = tap->reply_bits = 0;
    if (!panel_is_read(m) && (is_high(m, log->cs) || !is_high(m, log->sck))) {
        tap->replying = false;
        answer_on(m, pin, -1);
    } else if (clock_rose) {
        next_panel_bit(tap);
    } else if (!is_high(m, log->sck) && !(m->s.gpio.function[GPIO_FUNC_SPI] & pin_mask(log->sck))) {
        tap->replying = true;
        answer_on(m, pin, panel_bit(m));
    }
}

void hw_let_panel_answer(hw_machine *m, int miso) {
    m->panel_answers = true;
    m->panel_miso = pin_mask(miso);
}
