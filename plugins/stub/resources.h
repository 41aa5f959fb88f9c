// Keeps account of the resources that an API makes and releases.
#ifndef ASSAY_PLUGINS_STUB_RESOURCES_H_
#define ASSAY_PLUGINS_STUB_RESOURCES_H_

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "assay/stub/declarations.h"

namespace assay::internal {

// A pointer is its own identity. A number is one only among the resources of its name.
using ResourceKey = std::pair<int64_t, std::string>;

ResourceKey KeyOf(const CType& type, const void* address, const std::string& name);
ResourceKey KeyOf(const void* pointer);

struct Resource {
  std::string label;
  // These are the function that made it, and the name and the type that it has there.
  std::string maker;
  std::string name;
  const CType* type = nullptr;
  int64_t serial = 0;
  // If it is a block of memory, it has no more bytes than this.
  double most_bytes = 0;
  // More than one if the library counts references, and none once it is released.
  int references = 0;
  // This function released it. It is empty if a call took it over, after which it may still be
  // used.
  std::string releaser;
};

class ResourceLedger {
 public:
  // Returns the resource if it is new, with a label such as "store#1", and null if it has only
  // gained a reference.
  Resource* Add(const ResourceKey& key, const std::string& maker, const std::string& name,
                const CType& type, double most_bytes);
  // A call that is not watched has made a resource, which may have the place of a released one.
  void Forget(const ResourceKey& key);
  const Resource* FindLive(const ResourceKey& key) const;

  // Each returns what is wrong with the call, or "". A resource that is older than the ledger is
  // none of its business. `parameter` is null for a resource that a call takes over.
  std::string Release(const ResourceKey& key, const std::string& function,
                      const Parameter* parameter);
  std::string CheckUse(const ResourceKey& key, const std::string& function,
                       const Parameter& parameter) const;

  // The library has just released the pointer. If it came from malloc(), this takes its block out
  // of use, so that a later resource does not get the address and excuse a stale handle.
  void HoldAddress(const ResourceKey& key);

  // Returns a line for each live resource, the oldest first.
  std::vector<std::string> DescribeLeaks() const;

 private:
  std::map<ResourceKey, Resource> resources_;
  std::map<std::string, int64_t> made_by_name_;
  int64_t made_ = 0;
  std::deque<std::unique_ptr<void, void (*)(void*)>> held_;
};

}  // namespace assay::internal

#endif  // ASSAY_PLUGINS_STUB_RESOURCES_H_
