// Compiles only while today's header keeps every field and constant of version 1 where it was.
#include <dlpack/dlpack.h>

#include <cstddef>
#include <cstdint>

#define AssayGetPlugin AssayGetPluginOfVersion1
namespace v1 {
#include "assay/tests/abi/v1/assay/plugin/abi.h"
}
#undef AssayGetPlugin
#undef ASSAY_ABI_VERSION
#undef ASSAY_PLUGIN_ABI_H_

#include "assay/plugin/abi.h"

template <typename Field>
constexpr size_t kSizeOf = sizeof(Field);

#define FIELD(Struct, field)                                                               \
  static_assert(offsetof(Struct, field) == offsetof(v1::Struct, field) &&                  \
                kSizeOf<decltype(Struct::field)> == kSizeOf<decltype(v1::Struct::field)>); \
  static_assert(__COUNTER__ >= 0);
#define CONSTANT(name, value) static_assert((name) == (value) && __COUNTER__ >= 0);
#include "assay/tests/abi/v1_layout.inc"
static_assert(__COUNTER__ == 162, "the list has lost some");

// These have no struct_size, and so cannot grow.
static_assert(sizeof(AssayString) == sizeof(v1::AssayString));
static_assert(sizeof(AssayValues) == sizeof(v1::AssayValues));
static_assert(sizeof(AssayPair) == sizeof(v1::AssayPair));
static_assert(sizeof(AssayLogRecord) == sizeof(v1::AssayLogRecord));
static_assert(sizeof(AssayOptionInfo) == sizeof(v1::AssayOptionInfo));
