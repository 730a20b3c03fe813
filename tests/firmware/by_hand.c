/* Talks to a panel by moving its pins, and reads it. */
#include "runtime.h"

enum { SDA = 4, SCL = 5, MISO = 16, DC = 17, SCK = 18, MOSI = 19, RESET = 20, CS = 21 };
enum { COLMOD = 0x3A, RDDID = 0x04, RDDCOLMOD = 0x0C };
#define OE_SET REG(0xD0000024)
#define OE_CLR REG(0xD0000028)

/* Open drain: high is the pull-up's doing. */
static bool line(int pin, bool high) {
    *(high ? &OE_CLR : &OE_SET) = BIT(pin);
    return GPIO_IN >> pin & 1;
}

/* Nine bits each way. */
static uint32_t i2c_byte(uint32_t bits) {
    for (int count = 0; count < 9; count++) {
        line(SDA, bits & 0x100);
        line(SCL, true);
        bits = bits << 1 | (GPIO_IN >> SDA & 1);
        line(SCL, false);
    }
    return bits & 0x1FF;
}

static bool i2c_start(uint32_t address_byte) {
    line(SDA, true), line(SCL, true), line(SDA, false), line(SCL, false);
    return !(i2c_byte(address_byte << 1 | 1) & 1);
}

static void i2c_send(const char *bytes, int count) {
    CHECK(i2c_start(0x3C << 1));
    while (count--)
        CHECK_EQ(i2c_byte((uint8_t)*bytes++ << 1 | 1) & 1, 0);
    line(SDA, false), line(SCL, true), line(SDA, true);
}

SCENARIO(i2c) {
    GPIO_CTRL(SDA) = GPIO_CTRL(SCL) = 5;
    CHECK(!i2c_start(0x3D << 1));
    CHECK(i2c_start(0x3C << 1 | 1));
    CHECK_EQ(i2c_byte(0x1FF) >> 1, 0x40); /* its status: off */
    i2c_send("\x00\x8D\x14\xAF", 4);
    i2c_send("\x40\x01\x00\x82", 4);
}

static uint32_t clock_bits(uint32_t bits, int count, int from_pin) {
    uint32_t heard = 0;
    while (count--) {
        if (from_pin == MISO)
            gpio_output(MOSI, bits >> count & 1);
        gpio_output(SCK, true);
        heard = heard << 1 | (GPIO_IN >> from_pin & 1);
        gpio_output(SCK, false);
    }
    return heard;
}

static uint32_t by_spi(uint32_t byte) {
    SPI0->dr = byte;
    while (!(SPI0->sr & SPI_RNE)) {
    }
    return SPI0->dr;
}

static void begin(void) {
    gpio_output(CS, true), gpio_output(DC, false), gpio_output(CS, false);
}

static void wake(void) {
    gpio_output(SCK, false), gpio_output(CS, true), gpio_output(RESET, true);
    wait_us(6000);
    begin();
    clock_bits(COLMOD, 8, MISO);
    gpio_output(DC, true);
    clock_bits(0x55, 8, MISO);
}

static uint32_t read_on_the_data_pin(uint32_t command, int bits) {
    begin();
    clock_bits(command, 8, MISO);
    OE_CLR = BIT(MOSI);
    return clock_bits(0, bits, MOSI);
}

SCENARIO(reads_with_no_miso) {
    wake();
    CHECK_EQ(read_on_the_data_pin(RDDCOLMOD, 8), 0x55);
    CHECK_EQ(read_on_the_data_pin(RDDID, 25), 0x858552);
}

SCENARIO(reads_by_spi) {
    wake();
    unreset(RESET_SPI0);
    SPI0->cpsr = 20;
    SPI0->cr0 = SPI_BITS(8);
    SPI0->cr1 = SPI_SSE;
    GPIO_CTRL(SCK) = GPIO_CTRL(MOSI) = GPIO_CTRL(MISO) = FUNC_SPI;
    begin();
    by_spi(ARG(0));
    report(by_spi(0));
}
