// Tables of the C ABI as C++ components. plugin.cc goes the other way.
//
// Each takes a component of its kind, which outlives the result, and throws InvalidInput if a
// required function is null.
#ifndef ASSAY_PLUGIN_FOREIGN_H_
#define ASSAY_PLUGIN_FOREIGN_H_

#include <memory>

#include "assay/plugin/abi.h"
#include "assay/plugin/backend.h"
#include "assay/plugin/components.h"

namespace assay {

std::shared_ptr<Backend> ForeignBackend(const AssayComponent& component);
Faker ForeignFaker(const AssayComponent& component);
StubFactory ForeignStub(const AssayComponent& component);
Checker ForeignChecker(const AssayComponent& component);
PassFactory ForeignPass(const AssayComponent& component);

}  // namespace assay

#endif  // ASSAY_PLUGIN_FOREIGN_H_
