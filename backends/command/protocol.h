// The bytes that pass between Assay and a compiler's process. docs/backends/command.md has the
// format.
#ifndef ASSAY_BACKENDS_COMMAND_PROTOCOL_H_
#define ASSAY_BACKENDS_COMMAND_PROTOCOL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/base/error.h"
#include "assay/plugin/backend.h"

namespace assay::command {

inline constexpr int kProtocolVersion = 1;

// A message to the process. It views the model and the tensors, which must outlive it.
class Request {
 public:
  static Request Describe();
  static Request Compile(const Model& model, const CompileOptions& options,
                         const std::string& device, bool weights_apart);
  static Request Run(std::span<const Value> inputs);
  static Request Release();
  static Request Rewrite(const Model& model);

  // To be written in order. None is empty.
  std::vector<std::string_view> Pieces() const;

 private:
  struct Part {
    std::string own;
    std::string_view viewed;
  };

  explicit Request(std::string_view kind, const std::vector<int64_t>& numbers = {});

  void AddHead(std::string_view name, const std::vector<int64_t>& numbers, size_t size);
  void Add(std::string_view name, const std::vector<int64_t>& numbers, std::string_view data = {});
  void AddViewed(std::string_view name, const std::vector<int64_t>& numbers, std::string_view data);
  void AddTensor(const Tensor& tensor);

  std::vector<Part> parts_{1};
};

struct Field {
  std::string name;
  std::vector<int64_t> numbers;
  std::string data;
};

// Its first field says how the request went.
using Reply = std::vector<Field>;

// Everything below throws a BackendFailure for a reply that breaks the protocol.
Error Malformed(std::string_view fault);

// Takes one reply, in pieces of any size. Its memory grows with what has come, never with what a
// field announces.
class ReplyParser {
 public:
  // Returns the reply once it is whole.
  std::optional<Reply> Feed(std::string_view bytes);

  bool started() const { return !head_.empty() || !fields_.empty(); }
  // Says where a reply that has started breaks off, such as "after 'output', with no 'end'".
  std::string Place() const;

 private:
  void StartField();

  Reply fields_;
  std::string head_;
  // Of the last field's data, until its newline has come.
  std::optional<size_t> missing_;
};

struct Description {
  BackendTraits traits;
  std::vector<Device> devices;
  // By level.
  std::map<int, std::vector<std::string>> passes;
  bool weights_apart = false;
};

// Throws the process's own complaint, if it has one. So do the other three.
void RequireOk(const Reply& reply);
Description ReadDescription(const Reply& reply);
std::vector<Value> ReadValues(const Reply& reply);
Model ReadModel(const Reply& reply);

// If the process wrote to its copies of the inputs, this writes the same to `inputs`. A checker
// then sees what a backend in our own process would have left.
void RepeatInputChanges(const Reply& reply, std::span<const Value> inputs);

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_PROTOCOL_H_
