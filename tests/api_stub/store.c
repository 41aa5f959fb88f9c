#include "store.h"

#include <stdatomic.h>
#include <stdlib.h>

struct kv_store {  // NOLINT(readability-identifier-naming): the language is C.
  _Atomic int64_t total;
};

int kv_open(const char* name, kv_store** store) {
  if (name == NULL) return 22;
  *store = calloc(1, sizeof(kv_store));
  return 0;
}

int kv_add(kv_store* store, int8_t amount) {
  store->total += amount;
  return 0;
}

int kv_total(const kv_store* store, int64_t* total) {
  *total = store->total;
  return 0;
}

void kv_close(kv_store* store) { free(store); }

int kv_take_ticket(void) {
  static atomic_int next;
  return next++;
}

int kv_return_ticket(int ticket) { return ticket < 0 ? -1 : 0; }

double kv_mix(kv_range range, float weight, bool negate, uint64_t ignored) {
  (void)ignored;
  return (negate ? -1 : 1) * (range.low + (double)weight * (range.high - range.low));
}

void kv_free_buffer(void* buffer) { free(buffer); }

void* kv_take_block(void* place, uint64_t size) { return size > 0 ? place : NULL; }
int kv_touch_block(void* block) { return block == NULL; }
void kv_return_block(void* block) { (void)block; }
