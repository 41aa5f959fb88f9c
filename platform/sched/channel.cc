#include "assay/sched/channel.h"

#include <sys/socket.h>

#include <cerrno>
#include <cstring>

#include "assay/base/error.h"

namespace assay {
namespace {

struct Header {
  // Tells a message from what a plugin wrote to the wrong descriptor.
  uint32_t magic = 0x59415341;
  uint32_t size = 0;
};

}  // namespace

bool Channel::Send(const Message& message) const {
  std::string frame = Encode(message);
  if (frame.size() > UINT32_MAX) throw Unsupported("a case with more than 4 GB of values");
  const Header header{.size = static_cast<uint32_t>(frame.size())};
  frame.insert(0, reinterpret_cast<const char*>(&header), sizeof(header));
  for (std::string_view rest = frame; !rest.empty();) {
    const ssize_t count = send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) rest.remove_prefix(count);
  }
  return true;
}

bool Channel::Fill() {
  received_.erase(0, std::exchange(consumed_, 0));
  char buffer[16384];
  const ssize_t count = recv(socket_.get(), buffer, sizeof(buffer), 0);
  if (count > 0) received_.append(buffer, count);
  return count > 0 || (count < 0 && errno == EINTR);
}

std::optional<Message> Channel::Next() {
  const std::string_view rest = std::string_view(received_).substr(consumed_);
  if (rest.size() < sizeof(Header)) return std::nullopt;
  Header header;
  std::memcpy(&header, rest.data(), sizeof(header));
  if (header.magic != Header().magic) throw InvalidInput("a garbled message");
  if (rest.size() - sizeof(header) < header.size) return std::nullopt;
  consumed_ += sizeof(header) + header.size;
  return Decode(rest.substr(sizeof(header), header.size));
}

void Channel::Finish() const { shutdown(socket_.get(), SHUT_WR); }

}  // namespace assay
