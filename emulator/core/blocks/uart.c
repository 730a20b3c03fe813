// The two PL011 UARTs (datasheet 4.2), a frame at a time. UART0's wires lead to the host, which
// always uses the same baud rate and format. The modem lines, breaks and IrDA are not modelled.
#include "blocks/blocks.h"

enum { DR, RSR, FR = 6, ILPR = 8, IBRD, FBRD, LCR_H, CR, IFLS, IMSC, RIS, MIS, ICR, DMACR };
enum { PERIPHID0 = 0xfe0 / 4 };
enum { FR_BUSY = 0x08, FR_RXFE = 0x10, FR_TXFF = 0x20, FR_RXFF = 0x40, FR_TXFE = 0x80 };
enum { LCR_PEN = 0x02, LCR_EPS = 0x04, LCR_STP2 = 0x08, LCR_FEN = 0x10, LCR_SPS = 0x80 };
enum { CR_UARTEN = 0x001, CR_LBE = 0x080, CR_TXE = 0x100, CR_RXE = 0x200, CR_BITS = 0xff87 };
enum { LCR_BRK = 0x01, CR_UNMODELLED = 0xc802 }; // flow control, RTS and IrDA
enum { INT_RX = 0x010, INT_TX = 0x020, INT_RT = 0x040, INT_OE = 0x400, INT_BITS = 0x7ff };
enum { DMACR_RXDMAE = 1, DMACR_TXDMAE = 2 };

// After an overrun `rsr` also holds DR_OE, until a character gets into the FIFO and takes it along.
enum { RSR_OE = 0x8, RSR_BITS = 0xf, DR_OE = 0x800 };

enum { FIFO_DEPTH = 32, IFLS_HALF_FULL = 0x12, TIMEOUT_BITS = 32 };

static const setting settings[] = {
    [ILPR] = SETTING(hw_uart, ilpr, 0xff),     [IBRD] = SETTING(hw_uart, ibrd, 0xffff),
    [FBRD] = SETTING(hw_uart, fbrd, 0x3f),     [LCR_H] = SETTING(hw_uart, lcr_h, 0xff),
    [CR] = SETTING(hw_uart, cr, CR_BITS),      [IFLS] = SETTING(hw_uart, ifls, 0x3f),
    [IMSC] = SETTING(hw_uart, imsc, INT_BITS), [DMACR] = SETTING(hw_uart, dmacr, 7)};

static bool is_setting(uint32_t number) {
    return number <= DMACR && settings[number].writable;
}
static int index_of(uint32_t address) {
    return address >= UART1_BASE;
}
static uint32_t depth(const hw_uart *uart) {
    return uart->lcr_h & LCR_FEN ? FIFO_DEPTH : 1;
}
static uint32_t data_bits(const hw_uart *uart) {
    return 5 + (uart->lcr_h >> 5 & 3);
}

static bool enabled(const hw_uart *uart, uint32_t direction) {
    return uart->cr & CR_UARTEN && uart->cr & direction;
}

static uint32_t trigger_level(const hw_uart *uart, bool rx) {
    static const uint8_t levels[8] = {4, 8, 16, 24, 28, 28, 28, 28};
    return uart->lcr_h & LCR_FEN ? levels[uart->ifls >> (rx ? 3 : 0) & 7] : rx;
}

// 0 without a clock or a valid divisor. A bit lasts 16 times the divisor.
static uint64_t bits_q16(const hw_machine *m, const hw_uart *uart, uint32_t bits) {
    return uart->divisor_x64 < 64 ? 0 : peri_to_q16(m, (uint64_t)uart->divisor_x64 * bits);
}

static uint64_t frame_q16(const hw_machine *m, const hw_uart *uart) {
    uint32_t extra_bits = !!(uart->lcr_h & LCR_PEN) + !!(uart->lcr_h & LCR_STP2);
    return bits_q16(m, uart, 2 + data_bits(uart) + extra_bits);
}

static void receive(hw_machine *m, hw_uart *uart, uint8_t byte, uint64_t time_q16) {
    uart->rx_timeout_q16 = time_q16 + bits_q16(m, uart, TIMEOUT_BITS);
    if (uart->rx.level >= depth(uart)) {
        uart->rsr |= RSR_OE | DR_OE;
        uart->ris |= INT_OE;
        return;
    }
    fifo_push(&uart->rx, (byte & (BIT(data_bits(uart)) - 1)) | (uart->rsr & DR_OE));
    uart->rsr &= RSR_BITS;
    if (uart->rx.level >= trigger_level(uart, true))
        uart->ris |= INT_RX;
}

static void start_sending(hw_machine *m, hw_uart *uart, uint64_t time_q16) {
    uint64_t length_q16 = uart->tx.level && enabled(uart, CR_TXE) ? frame_q16(m, uart) : 0;
    uart->sending = length_q16 != 0;
    if (!uart->sending)
        return;
    uart->shifter = (uint8_t)(fifo_pop(&uart->tx) & (BIT(data_bits(uart)) - 1));
    uart->tx_end_q16 = time_q16 + length_q16;
    // The interrupt comes from passing through the level, not from being below it.
    if (uart->tx.level == trigger_level(uart, false))
        uart->ris |= INT_TX;
}

static void draw_frame(hw_machine *m, const hw_uart *uart, hw_pins pins, uint32_t byte,
                       uint64_t end_q16) {
    uint32_t count = data_bits(uart), bits = byte & (BIT(count) - 1);
    if (uart->lcr_h & LCR_PEN) {
        uint32_t parity = !(uart->lcr_h & LCR_EPS);
        for (uint32_t rest = uart->lcr_h & LCR_SPS ? 0 : bits; rest; rest >>= 1)
            parity ^= rest & 1;
        bits |= parity << count++;
    }
    uint64_t start_q16 = end_q16 - MIN(end_q16, frame_q16(m, uart));
    waves_uart_frame(m, pins, bits, count, start_q16, bits_q16(m, uart, 1));
}

static void finish_sending(hw_machine *m, int index) {
    hw_uart *uart = &m->s.uart[index];
    hw_serial_log *serial = &m->serial;
    if (UNLIKELY(m->waves.log))
        draw_frame(m, uart, index ? UART1_TX_PINS : UART0_TX_PINS, uart->shifter, uart->tx_end_q16);
    if (uart->cr & CR_LBE && enabled(uart, CR_RXE))
        receive(m, uart, uart->shifter, uart->tx_end_q16);
    if (index == 0 && m->s.gpio.function[GPIO_FUNC_UART] & UART0_TX_PINS) {
        if (serial->out_count >= HW_SERIAL_BYTES)
            drain_logs(m);
        if (serial->out_count < HW_SERIAL_BYTES)
            serial->out[serial->out_count++] = uart->shifter;
    }
}

static bool host_can_send(const hw_machine *m, int index) {
    const hw_uart *uart = &m->s.uart[index];
    return index == 0 && m->serial.in_count && enabled(uart, CR_RXE) && !(uart->cr & CR_LBE);
}

static void start_receiving(hw_machine *m, int index, uint64_t time_q16) {
    hw_uart *uart = &m->s.uart[index];
    uint64_t length_q16 = host_can_send(m, index) ? frame_q16(m, uart) : 0;
    uart->receiving = length_q16 != 0;
    if (uart->receiving)
        uart->rx_end_q16 = time_q16 + length_q16;
}

// The host keeps its byte until the firmware listens, so that input can be given before boot.
static void finish_receiving(hw_machine *m, int index) {
    hw_uart *uart = &m->s.uart[index];
    hw_serial_log *serial = &m->serial;
    if (!host_can_send(m, index) || !(m->s.gpio.function[GPIO_FUNC_UART] & UART0_RX_PINS))
        return;
    uint8_t byte = serial->in_ring[serial->in_head % HW_SERIAL_BYTES];
    if (UNLIKELY(m->waves.log))
        draw_frame(m, uart, UART0_RX_PINS, byte, uart->rx_end_q16);
    receive(m, uart, byte, uart->rx_end_q16);
    serial->in_head = (serial->in_head + 1) % HW_SERIAL_BYTES;
    serial->in_count--;
}

// Every frame's end is an event, because the pins' functions at that moment decide its fate.
static uint64_t next_change_q16(const hw_uart *uart) {
    uint64_t next = uart->rx_timeout_q16 ? uart->rx_timeout_q16 : NEVER;
    if (uart->sending)
        next = MIN(next, uart->tx_end_q16);
    return uart->receiving ? MIN(next, uart->rx_end_q16) : next;
}

void uart_sync(hw_machine *m, int index) {
    hw_uart *uart = &m->s.uart[index];
    for (uint64_t next; (next = next_change_q16(uart)) <= now_q16(m);) {
        if (uart->sending && next == uart->tx_end_q16) {
            finish_sending(m, index);
            start_sending(m, uart, next);
        } else if (uart->receiving && next == uart->rx_end_q16) {
            finish_receiving(m, index);
            start_receiving(m, index, next);
        } else {
            uart->ris |= uart->rx.level ? INT_RT : 0;
            uart->rx_timeout_q16 = 0;
        }
    }
    if (!uart->sending)
        start_sending(m, uart, now_q16(m));
    if (!uart->receiving)
        start_receiving(m, index, now_q16(m));

    uint64_t next = next_change_q16(uart);
    schedule(m, HW_EVENT_UART0 + index, next == NEVER ? NEVER : q16_to_cycle(next));
    irq_set(m, UART0_IRQ + index, uart->ris & uart->imsc);
    for (int rx = 0; rx < 2; rx++) {
        int dreq = DREQ_UART0_TX + 2 * index + rx;
        if (dreq_awaited(m, dreq) && uart_dreq(m, index, rx))
            dreq_raise(m, dreq);
    }
}

void uart_reset(hw_machine *m, int index) {
    m->s.uart[index] = (hw_uart){.cr = CR_TXE | CR_RXE, .ifls = IFLS_HALF_FULL};
    uart_sync(m, index);
}

uint32_t uart_dreq(const hw_machine *m, int index, bool rx) {
    const hw_uart *uart = &m->s.uart[index];
    if (!enabled(uart, rx ? CR_RXE : CR_TXE) || !(uart->dmacr & (rx ? DMACR_RXDMAE : DMACR_TXDMAE)))
        return 0;
    return rx ? uart->rx.level : depth(uart) - MIN(uart->tx.level, depth(uart));
}

static hw_uart *catch_up(hw_machine *m, int index) {
    if (m->s.due_cycle[HW_EVENT_UART0 + index] <= m->s.at_cycle)
        uart_sync(m, index);
    return &m->s.uart[index];
}

static uint32_t read_data(hw_machine *m, int index) {
    hw_uart *uart = &m->s.uart[index];
    if (!uart->rx.level)
        return stable(m, 0);
    uint32_t value = fifo_pop(&uart->rx);
    if (uart->rx.level < trigger_level(uart, true))
        uart->ris &= ~(uint32_t)INT_RX;
    if (!uart->rx.level) {
        uart->ris &= ~(uint32_t)INT_RT;
        uart->rx_timeout_q16 = 0;
    }
    uart_sync(m, index);
    m->read_stable_cycle = 0;
    return value;
}

static uint32_t flags(const hw_uart *uart) {
    return (uart->sending || uart->tx.level ? FR_BUSY : 0) | (uart->rx.level ? 0 : FR_RXFE) |
           (uart->tx.level >= depth(uart) ? FR_TXFF : 0) |
           (uart->rx.level >= depth(uart) ? FR_RXFF : 0) | (uart->tx.level ? 0 : FR_TXFE);
}

uint32_t uart_read(hw_machine *m, uint32_t address) {
    static const uint8_t ids[8] = {0x11, 0x10, 0x34, 0x00, 0x0d, 0xf0, 0x05, 0xb1};
    hw_uart *uart = catch_up(m, index_of(address));
    uint32_t number = register_number(address);
    switch (number) {
    case DR:
        return read_data(m, index_of(address));
    case RSR:
        return stable(m, uart->rsr & RSR_BITS);
    case FR:
        return stable(m, flags(uart));
    case RIS:
        return stable(m, uart->ris);
    case MIS:
        return stable(m, uart->ris & uart->imsc);
    case ICR:
        return stable(m, 0);
    default:
        if (is_setting(number))
            return stable(m, *setting_in(uart, settings[number]));
        if (number >= PERIPHID0)
            return stable(m, ids[number % 8]);
        return unmodelled_read(m, address);
    }
}

static void write_data(hw_machine *m, hw_uart *uart, uint32_t address, uint8_t byte) {
    if (!m->s.peri_hz)
        notice(m, HW_NOTICE_NO_CLOCK, address & -(uint32_t)ALIASES_BYTES);
    if (uart->tx.level < depth(uart))
        fifo_push(&uart->tx, byte);
    if (uart->tx.level > trigger_level(uart, false))
        uart->ris &= ~(uint32_t)INT_TX;
}

void uart_write(hw_machine *m, uint32_t address, uint32_t value) {
    hw_uart *uart = catch_up(m, index_of(address));
    uint32_t number = register_number(address);
    if (number == DR)
        write_data(m, uart, address, (uint8_t)value);
    else if (number == RSR)
        uart->rsr &= DR_OE;
    else if (number == ICR)
        uart->ris &= ~value;
    else if (is_setting(number))
        setting_write(uart, settings[number], address, value);
    else if (number != FR && number != RIS && number != MIS)
        notice(m, HW_NOTICE_UNMODELLED_WRITE, address);
    if ((number == LCR_H && uart->lcr_h & LCR_BRK) || (number == CR && uart->cr & CR_UNMODELLED))
        notice(m, HW_NOTICE_UNMODELLED_WRITE, address);
    if (number == LCR_H)
        uart->divisor_x64 = uart->ibrd << 6 | uart->fbrd;
    uart_sync(m, index_of(address));
}
