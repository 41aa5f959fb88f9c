// The C functions that the program has declared to the stubs, and access to their values.
#ifndef ASSAY_STUB_DECLARATIONS_H_
#define ASSAY_STUB_DECLARATIONS_H_

#include <atomic>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "assay/stub/api_function.h"

namespace assay {
class ApiStub;
}

namespace assay::internal {

struct Parameter {
  enum Role { kPlain, kText, kOut, kNew, kDelete };

  std::string name;
  const CType* type;
  Role role = kPlain;
};

struct ApiFunction {
  std::string name;
  void* entry;
  const Signature* signature;
  // The result comes first.
  std::vector<Parameter> parameters;
  std::optional<int64_t> failure;
  // What is wrong with the declaration. A static's initialiser is no place to throw it.
  std::string mistake;
  // Null until it is known.
  mutable std::atomic<void*> real;

  bool releases() const;
};

using FunctionSet = std::set<const ApiFunction*>;

// Null if there is none.
const ApiFunction* FindFunction(std::string_view name);

// Those that a pattern matches. Throws if one of its parts matches none, since a misspelt name
// would otherwise pass for a function that was never called.
FunctionSet SelectFunctions(std::string_view pattern);

// Looks among the linked libraries if `real` is null. Throws if that finds nothing.
void* RealOrNext(void* real, const char* name);
// The same, and remembers it.
void* RealOf(const ApiFunction& function);

// Returns whether this thread is in a call to a declared function.
bool IsInStubbedLibrary();

// A thread without a stub of its own asks this function for another thread's.
void FindOtherStubsThrough(std::shared_ptr<ApiStub> (*borrow)());

// Nothing unless it is a number or a pointer.
std::optional<long double> LoadNumber(const CType& type, const void* address);
// Of an integer or a pointer.
int64_t LoadBits(const CType& type, const void* address);
void StoreNumber(const CType& type, void* address, int64_t number);
std::string ValueText(const CType& type, const void* address);

}  // namespace assay::internal

#endif  // ASSAY_STUB_DECLARATIONS_H_
