// A small static C library, for the stubs' own tests.
#ifndef ASSAY_TESTS_API_STUB_STORE_H_
#define ASSAY_TESTS_API_STUB_STORE_H_

#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN: the language is C.
#ifdef __cplusplus
extern "C" {
#endif

typedef struct kv_store kv_store;
typedef struct {
  int low;
  int high;
} kv_range;

// These return 0, or else 22 for a null name.
int kv_open(const char* name, kv_store** store);
int kv_add(kv_store* store, int8_t amount);
int kv_total(const kv_store* store, int64_t* total);
void kv_close(kv_store* store);

void kv_free_buffer(void* buffer);

// A block starts at the place that its caller chooses.
void* kv_take_block(void* place, uint64_t size);
int kv_touch_block(void* block);
void kv_return_block(void* block);

// Tickets count up from 0.
int kv_take_ticket(void);
int kv_return_ticket(int ticket);

double kv_mix(kv_range range, float weight, bool negate, uint64_t ignored);

#ifdef __cplusplus
}
#endif
// NOLINTEND

#endif  // ASSAY_TESTS_API_STUB_STORE_H_
