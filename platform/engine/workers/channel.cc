#include "assay/engine/workers/channel.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "assay/base/error.h"

namespace assay {
namespace {

struct Header {
  enum Kind : uint32_t { kMessage, kText, kTensor };

  // Tells a message from what a plugin wrote to the wrong descriptor.
  uint32_t magic = 0x59415341;
  uint32_t kind = kMessage;
  uint64_t size = 0;

  std::string_view bytes() const { return {reinterpret_cast<const char*>(this), sizeof(*this)}; }
};

}  // namespace

bool Channel::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(count);
  }
  return true;
}

bool Channel::Send(Message message) const {
  std::vector<OutgoingPart> parts;
  std::string frame = Encode(message, &parts);
  for (const auto& [bytes, is_tensor] : parts) {
    const Header header{.kind = is_tensor ? Header::kTensor : Header::kText, .size = bytes.size()};
    if (!Write(header.bytes()) || !Write(bytes)) return false;
  }
  message = Done();
  frame.insert(0, Header{.size = frame.size()}.bytes());
  return Write(frame);
}

bool Channel::Fill() {
  received_.erase(0, std::exchange(consumed_, 0));
  char buffer[16384];
  const std::span<char> room = unfilled_.empty() ? buffer : unfilled_;
  const ssize_t count = recv(socket_.get(), room.data(), room.size(), 0);
  if (count <= 0) return count < 0 && errno == EINTR;
  if (unfilled_.empty()) {
    received_.append(buffer, count);
  } else {
    unfilled_ = unfilled_.subspan(count);
  }
  return true;
}

void Channel::BeginPart(bool is_tensor, size_t size) {
  if (is_tensor) {
    Tensor tensor(DType::kUint8, {static_cast<int64_t>(size)});
    unfilled_ = tensor.mutable_elements<char>();
    parts_.emplace_back(std::move(tensor));
  } else {
    unfilled_ = std::get<std::string>(parts_.emplace_back(std::string(size, '\0')));
  }
  const size_t at_hand = received_.copy(unfilled_.data(), size, consumed_);
  consumed_ += at_hand;
  unfilled_ = unfilled_.subspan(at_hand);
}

std::optional<Message> Channel::Next() {
  while (unfilled_.empty() && received_.size() - consumed_ >= sizeof(Header)) {
    const std::string_view rest = std::string_view(received_).substr(consumed_);
    Header header;
    std::memcpy(&header, rest.data(), sizeof(header));
    if (header.magic != Header().magic || header.kind > Header::kTensor)
      throw InvalidInput("a garbled message");
    if (header.kind == Header::kMessage) {
      if (rest.size() - sizeof(header) < header.size) break;
      consumed_ += sizeof(header) + header.size;
      return Decode(rest.substr(sizeof(header), header.size), std::exchange(parts_, {}));
    }
    consumed_ += sizeof(header);
    BeginPart(header.kind == Header::kTensor, header.size);
  }
  return std::nullopt;
}

void Channel::Finish() const { shutdown(socket_.get(), SHUT_WR); }

}  // namespace assay
