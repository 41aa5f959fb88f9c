#include "assay/stub/api_function.h"
#include "store.h"

ASSAY_STUB_STATIC(kv_open, "text name, new store", 12);
ASSAY_STUB_STATIC(kv_add, "store, amount", 5);
ASSAY_STUB_STATIC(kv_total, "store, out total", 5);
ASSAY_STUB_STATIC(kv_close, "delete store");
ASSAY_STUB_STATIC(kv_free_buffer, "delete buffer");
ASSAY_STUB_STATIC(kv_take_block, "place, size -> new block", 0);
ASSAY_STUB_STATIC(kv_touch_block, "block", 5);
ASSAY_STUB_STATIC(kv_return_block, "delete block");
ASSAY_STUB_STATIC(kv_take_ticket, "-> new ticket", -1);
ASSAY_STUB_STATIC(kv_return_ticket, "delete ticket", -1);
ASSAY_STUB_STATIC(kv_mix);
