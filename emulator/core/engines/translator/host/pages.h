// Memory for generated code, which is never writable and executable at once.
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

uint8_t *pages_reserve(size_t size);                             // NULL if the system forbids it
bool pages_write(uint8_t *to, const uint8_t *code, size_t size); // false likewise
void pages_release(uint8_t *pages, size_t size);
