/* Exchanges bytes with the PicoPad's SD slot at 20.8 MHz, for tests that speak the protocol. */
#include "runtime.h"

enum { SCK = 10, MOSI = 11, MISO = 12, CS = 13 };
enum { SELECTED = 1, BY_DMA = 2, BY_HAND = 4 };

volatile struct {
    uint32_t count, flags;
    uint8_t bytes[4096];
} exchange;

static void by_polling(void) {
    for (uint32_t i = 0; i < exchange.count; i++) {
        SPI1->dr = exchange.bytes[i];
        while (!(SPI1->sr & SPI_RNE)) {
        }
        exchange.bytes[i] = (uint8_t)SPI1->dr;
    }
}

static void by_dma(void) {
    DMA[0].write_addr = DMA[1].read_addr = ADDRESS(SPI1->dr);
    DMA[0].read_addr = DMA[1].write_addr = ADDRESS(exchange.bytes);
    DMA[0].trans_count = DMA[1].trans_count = exchange.count;
    DMA[1].ctrl_trig = DMA_EN | DMA_INCR_WRITE | DMA_CHAIN_TO(1) | DMA_TREQ(DREQ_SPI1_RX);
    DMA[0].ctrl_trig = DMA_EN | DMA_INCR_READ | DMA_TREQ(DREQ_SPI1_TX);
    while (DMA[1].ctrl_trig & DMA_BUSY) {
    }
}

static void by_hand(void) {
    gpio_output(SCK, false);
    for (uint32_t i = 0; i < exchange.count; i++) {
        uint32_t byte = exchange.bytes[i];
        for (int bit = 0; bit < 8; bit++) {
            gpio_output(MOSI, byte & 0x80);
            GPIO_OUT_XOR = BIT(SCK);
            byte = byte << 1 | (GPIO_IN >> MISO & 1);
            GPIO_OUT_XOR = BIT(SCK);
        }
        exchange.bytes[i] = (uint8_t)byte;
    }
}

int main(void) {
    unreset(RESET_SPI1 | RESET_DMA);
    gpio_output(CS, true);
    PAD(MISO) = PAD_IE | PAD_PUE;
    GPIO_CTRL(SCK) = GPIO_CTRL(MOSI) = GPIO_CTRL(MISO) = FUNC_SPI;
    SPI1->cpsr = 6;
    SPI1->cr0 = SPI_BITS(8);
    SPI1->dmacr = RXDMAE | TXDMAE;
    SPI1->cr1 = SPI_SSE;
    print("ready\n");
    for (;;) {
        while (!exchange.count) {
        }
        gpio_output(CS, !(exchange.flags & SELECTED));
        (exchange.flags & BY_DMA ? by_dma : exchange.flags & BY_HAND ? by_hand : by_polling)();
        exchange.count = 0;
    }
}
