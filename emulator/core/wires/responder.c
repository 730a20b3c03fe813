// How a part answers on SPI, as an SD card does: requests are gathered for Python, and its replies
// are played out byte by byte. It hears an SPI block's frames of 8 or 16 bits, or answers.c's.
#include "wires/wires.h"

enum { IDLE_BYTE = 0xff };

void hw_add_responder(hw_machine *m, int sck, int mosi, int miso, int cs) {
    const int pins[] = {miso, sck, mosi}, roles[] = {ROLE_RX, ROLE_SCK, ROLE_TX};
    hw_pins bus = 0;
    m->card_pins = (hw_card_pins){(uint8_t)sck, (uint8_t)mosi, (uint8_t)miso, (uint8_t)cs};
    m->answering_pins |= pin_mask(sck) | pin_mask(cs);
    for (int i = 0; i < 3; i++) {
        if (!(pin_mask(pins[i]) & EVERY_FOURTH << roles[i]) || (pins[i] ^ sck) & 8 || !pin_mask(cs))
            return;
        bus |= BIT64(pins[i]);
    }
    m->responder_pins[SPI1_PINS >> sck & 1] = bus;
    m->responder_cs = BIT64(cs);
}

static void ask_host(hw_machine *m) {
    hw_responder *part = &m->s.responder;
    part->wanted = 0;
    m->host.request(m->host.context);
    part->request_count = 0;
}

uint8_t responder_answer(hw_machine *m) {
    hw_responder *part = &m->s.responder;
    if (part->sent == part->reply_count && part->ask_for_more && !part->request_count &&
        !part->wanted) {
        part->ask_for_more = false;
        ask_host(m);
    }
    if (part->sent == part->pause_at && hw_now_ns(m) < part->pause_end_ns)
        return part->filler;
    return part->sent < part->reply_count ? part->reply[part->sent++] : IDLE_BYTE;
}

void responder_hear(hw_machine *m, uint8_t byte) {
    hw_responder *part = &m->s.responder;
    if (part->wanted || byte != IDLE_BYTE) {
        part->request[part->request_count++] = byte;
        if (part->request_count >= MIN(part->wanted, HW_RESPONDER_BYTES))
            ask_host(m);
    }
}

uint16_t responder_frame(hw_machine *m, uint32_t frame, int bits) {
    if (bits % 8)
        return (uint16_t)(BIT(bits) - 1);
    uint32_t answer = 0;
    while ((bits -= 8) >= 0) {
        answer = answer << 8 | responder_answer(m);
        responder_hear(m, (uint8_t)(frame >> bits));
    }
    return (uint16_t)answer;
}
