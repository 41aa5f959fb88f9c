// Public: records, replaces and fails the calls to a C API. In a test, use it through scoped_api.h.
#ifndef ASSAY_STUB_API_STUB_H_
#define ASSAY_STUB_API_STUB_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "assay/plugin/components.h"
#include "assay/stub/api_call.h"

namespace assay {

// A pattern for functions is a list of shell globs between '|'. One with '!' before it takes
// functions out again: "kv_*|!kv_close". A glob that matches no declared function is thrown.
//
// A stub sees the calls of the threads that are bound to its host context, but not those that the
// library or a replacement makes in the course of another. Stubs nest: to an inner one, the outer
// one is the real library.
class ApiStub : public Stub {
 public:
  explicit ApiStub(Host& parent, const std::string& functions = "*");
  ~ApiStub() override;

  CallTrace calls(const std::string& functions = "*") const;
  void ClearCalls();

  // The latest replacement of a function counts, and a null one restores it. If it throws, the call
  // fails and the error is kept as a misuse.
  void Replace(const std::string& functions, const std::function<void(ApiCall&)>& replacement);

  // Makes the nth of these calls from now, counted from 1, return `code`. Without a code it returns
  // its declared failure, and only functions that have one count. errno is EIO. A release that is
  // made to fail still releases, as close() does, since its caller could do no more.
  void Fail(const std::string& functions, int64_t nth = 1, std::optional<int64_t> code = {});

  // A line for each resource that was made under this stub and is not yet released. It throws
  // if none of the stub's functions makes a resource.
  std::vector<std::string> leaks() const;
  // It does the same, but does not throw.
  std::vector<std::string> FindLeaks() const;
  // Returns and forgets what went wrong so far: a resource that was used after its release,
  // released twice, or released by the wrong function. Such a call fails, and does not reach the
  // library.
  std::vector<std::string> TakeMisuse();
  // Calls off each Fail() whose call has not come, and returns a line for each.
  std::vector<std::string> CancelFaults();

  // For the sweep: the functions that a caller may simply try again, in any test of this API.
  virtual std::string MayBeRetried() const { return ""; }

  void* Intercept(std::string_view function, void* real) override;
  // Attaches the calls and any misuse as calls.txt.
  Attachments Finish() override;

  // A C function has no argument to find its stub by. This says how to ask the calling thread.
  static void FindHostsThrough(Host& (*host_of_this_thread)());

 protected:
  // Hands a call on to the library, and keeps account of its resources.
  virtual void Perform(ApiCall& call);
  // Makes a call fail.
  virtual void Refuse(ApiCall& call, int64_t code);
  // How traces are to show the resource that a call has made; `name` is like "store#1".
  virtual std::string Label(const ApiCall& /*call*/, const std::string& name) { return name; }

  // Fail(), with another deed than returning the code.
  void OnNthCall(const std::string& functions, int64_t nth, std::function<void(ApiCall&)> deed);
  // Performs a call of the stub's own, which is not recorded.
  void PerformAside(const std::string& function, void* const* arguments, void* result);
  // The label of a live resource, or else the address.
  std::string LabelOf(const void* resource) const;
  // For a resource that a call takes over. Returns false if it was gone already.
  bool Release(const ApiCall& call, const void* resource);
  void ReportMisuse(const std::string& text);
  // The library's own function, once a backend or the linker has supplied it.
  static void* RealFunction(const std::string& function);

 private:
  friend class ApiCall;
  friend void internal::Dispatch(internal::ApiFunction* function, const char* name, void* real,
                                 const internal::Signature& signature, void* const* arguments,
                                 void* result);
  struct State;

  void Serve(const internal::ApiFunction& declared, void* const* arguments, void* result);
  // Returns false for a misuse, and the call has then failed.
  bool AllowsArguments(ApiCall& call, bool releases);
  void TrackResults(const ApiCall& call);
  void PerformReplacement(ApiCall& call, const std::function<void(ApiCall&)>& replacement);
  void Record(const ApiCall& call, bool returned, CallRecord& record) const;

  std::unique_ptr<State> state_;
};

}  // namespace assay

#endif  // ASSAY_STUB_API_STUB_H_
