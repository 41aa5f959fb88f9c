#include "assay/stub/resources.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "assay/base/str_cat.h"

namespace assay::internal {
namespace {

// A pointer to a struct says what it points at. A pointer to void, to a char or to a number does
// not.
bool IsHandleType(const CType* type) {
  return type->kind == CType::kPointer && type->pointee == nullptr && type != &kCType<void*> &&
         type != &kCType<const void*>;
}

bool IsMeantFor(const Parameter& parameter, const Resource& resource) {
  return parameter.name == resource.name ||
         (IsHandleType(parameter.type) && parameter.type == resource.type);
}

// Returns the functions that are declared to release such a resource: by its name, or else its
// type.
std::vector<std::string> ReleasersOf(const Resource& resource) {
  std::vector<std::string> by_name;
  std::vector<std::string> by_type;
  for (const ApiFunction* function : SelectFunctions("*")) {
    for (const Parameter& parameter : function->parameters) {
      if (parameter.role != Parameter::kDelete || !IsMeantFor(parameter, resource)) continue;
      (parameter.name == resource.name ? by_name : by_type).push_back(function->name);
    }
  }
  return by_name.empty() ? by_type : by_name;
}

}  // namespace

ResourceKey KeyOf(const CType& type, const void* address, const std::string& name) {
  return {LoadBits(type, address), type.kind == CType::kPointer ? "" : name};
}

ResourceKey KeyOf(const void* pointer) { return {reinterpret_cast<intptr_t>(pointer), ""}; }

Resource* ResourceLedger::Add(const ResourceKey& key, const std::string& maker,
                              const std::string& name, const CType& type, double most_bytes) {
  Resource& resource = resources_[key];
  if (resource.references++ > 0) return nullptr;
  resource = {StrCat(name, "#", ++made_by_name_[name]), maker, name, &type, ++made_, most_bytes, 1};
  return &resource;
}

void ResourceLedger::Forget(const ResourceKey& key) {
  if (FindLive(key) == nullptr) resources_.erase(key);
}

const Resource* ResourceLedger::FindLive(const ResourceKey& key) const {
  const auto found = resources_.find(key);
  return found != resources_.end() && found->second.references > 0 ? &found->second : nullptr;
}

std::string ResourceLedger::Release(const ResourceKey& key, const std::string& function,
                                    const Parameter* parameter) {
  const auto found = resources_.find(key);
  if (found == resources_.end()) return "";
  Resource& resource = found->second;
  if (resource.references == 0)
    return StrCat(function, " was given ", resource.label, ", which is already released");
  if (parameter != nullptr && parameter->name != resource.name) {
    std::vector<std::string> releasers = ReleasersOf(resource);
    std::ranges::sort(releasers);
    if (!releasers.empty() && std::ranges::count(releasers, function) == 0) {
      return StrCat(function, " was given ", resource.label, ", from ", resource.maker,
                    ", which only ", StrJoin(releasers, " or "), " may release");
    }
  }
  --resource.references;
  if (parameter != nullptr) resource.releaser = function;
  return "";
}

std::string ResourceLedger::CheckUse(const ResourceKey& key, const std::string& function,
                                     const Parameter& parameter) const {
  const auto found = resources_.find(key);
  if (found == resources_.end()) return "";
  const Resource& resource = found->second;
  if (resource.references > 0 || resource.releaser.empty() || !IsMeantFor(parameter, resource))
    return "";
  // A later block of memory that starts below this one may have taken its place.
  const auto may_cover_it = [&](const auto& other) {
    const auto& [place, block] = other;
    return block.references > 0 && block.serial > resource.serial && block.name == resource.name &&
           static_cast<double>(key.first - place.first) < block.most_bytes;
  };
  if (resource.type->kind == CType::kPointer && !IsHandleType(resource.type) &&
      std::any_of(resources_.begin(), found, may_cover_it))
    return "";
  return StrCat(function, " was given ", resource.label, " after ", resource.releaser,
                " had released it");
}

void ResourceLedger::HoldAddress(const ResourceKey& key) {
  // For each size up to this one, glibc hands out the last few blocks that were freed first.
  constexpr size_t kLargestCached = 1032;
  constexpr int kMostCachedOfASize = 8;
  constexpr size_t kMostHeld = 4096;
  if (!key.second.empty() || !resources_.contains(key) || FindLive(key) != nullptr) return;
  for (size_t size = 24; size <= kLargestCached; size += 16) {
    void* blocks[kMostCachedOfASize];
    for (void*& block : blocks) block = std::malloc(size);
    void* own = nullptr;
    for (void* block : std::views::reverse(blocks)) {
      if (KeyOf(block) == key) {
        own = block;
      } else {
        std::free(block);
      }
    }
    if (own == nullptr) continue;
    held_.emplace_back(own, std::free);
    if (held_.size() > kMostHeld) held_.pop_front();
    return;
  }
}

std::vector<std::string> ResourceLedger::DescribeLeaks() const {
  std::map<int64_t, std::string> by_age;
  for (const auto& [key, resource] : resources_) {
    if (resource.references > 0)
      by_age[resource.serial] = StrCat(resource.label, ", from ", resource.maker);
  }
  std::vector<std::string> lines;
  lines.reserve(by_age.size());
  for (const auto& [serial, line] : by_age) lines.push_back(line);
  return lines;
}

}  // namespace assay::internal
