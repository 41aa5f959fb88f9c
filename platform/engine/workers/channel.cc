#include "assay/engine/workers/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "assay/base/error.h"

namespace assay {
namespace {

// A message is a frame for each of its parts, and then one of this kind for the rest.
constexpr uint32_t kLastFrame = OutgoingPart::kDescriptor + 1;

struct Header {
  // Tells a message from what a plugin wrote to the wrong descriptor.
  uint32_t magic = 0x59415341;
  uint32_t kind = kLastFrame;
  uint64_t size = 0;
};

// Each descriptor has a frame of its own, so a message may have any number of them.
struct alignas(cmsghdr) RoomForADescriptor {
  char bytes[CMSG_SPACE(sizeof(int))] = {};
};

}  // namespace

bool Channel::WriteFrame(uint32_t kind, std::string_view bytes, int descriptor) const {
  Header header{.kind = kind, .size = bytes.size()};
  iovec pieces[] = {{&header, sizeof(header)}, {const_cast<char*>(bytes.data()), bytes.size()}};
  msghdr frame{.msg_iov = pieces, .msg_iovlen = std::size(pieces)};
  RoomForADescriptor room;
  if (descriptor >= 0) {
    frame.msg_control = &room;
    frame.msg_controllen = sizeof(room);
    cmsghdr* control = CMSG_FIRSTHDR(&frame);
    control->cmsg_len = CMSG_LEN(sizeof(int));
    control->cmsg_level = SOL_SOCKET;
    control->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(control), &descriptor, sizeof(int));
  }
  while (pieces[0].iov_len + pieces[1].iov_len > 0) {
    const ssize_t count = sendmsg(socket_.get(), &frame, MSG_NOSIGNAL);
    if (count < 0) {
      if (errno != EINTR && errno != ETOOMANYREFS) return false;
      // The descriptors that are on their way in all of a user's processes share one limit.
      if (errno == ETOOMANYREFS) usleep(1000);
      continue;
    }
    frame.msg_controllen = 0;
    size_t sent = count;
    for (iovec& piece : pieces) {
      const size_t done = std::min(sent, piece.iov_len);
      piece = {static_cast<char*>(piece.iov_base) + done, piece.iov_len - done};
      sent -= done;
    }
  }
  return true;
}

bool Channel::Send(Message message) const {
  std::vector<OutgoingPart> parts;
  const std::string rest = Encode(message, &parts);
  for (const auto& [kind, bytes, descriptor] : parts) {
    if (!WriteFrame(kind, bytes, descriptor)) return false;
  }
  message = Done();
  return WriteFrame(kLastFrame, rest);
}

bool Channel::Fill() {
  constexpr size_t kLeastRoom = 16384;
  if (consumed_ > 0) {
    filled_ -= consumed_;
    std::memmove(buffer_.data(), buffer_.data() + std::exchange(consumed_, 0), filled_);
  }
  if (buffer_.size() - filled_ < kLeastRoom) buffer_.resize(filled_ + 2 * kLeastRoom);
  const std::span<char> target =
      unfilled_.empty() ? std::span(buffer_).subspan(filled_) : unfilled_;
  iovec piece{target.data(), target.size()};
  RoomForADescriptor room;
  // The length leaves out the padding, in which a second descriptor would fit.
  msghdr received{.msg_iov = &piece,
                  .msg_iovlen = 1,
                  .msg_control = &room,
                  .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t count = recvmsg(socket_.get(), &received, MSG_CMSG_CLOEXEC);
  if (count <= 0) return count < 0 && errno == EINTR;
  if (const cmsghdr* control = CMSG_FIRSTHDR(&received);
      control != nullptr && control->cmsg_type == SCM_RIGHTS) {
    int descriptor = -1;
    std::memcpy(&descriptor, CMSG_DATA(control), sizeof(int));
    descriptors_.emplace_back(descriptor);
  }
  if (unfilled_.empty()) {
    filled_ += count;
  } else {
    unfilled_ = unfilled_.subspan(count);
  }
  return true;
}

void Channel::BeginPart(uint32_t kind, size_t size) {
  if (kind == OutgoingPart::kDescriptor) {
    WireReader::Require(size == 0);
    // The system drops a descriptor for which the receiver has no room.
    if (descriptors_.empty())
      throw Unavailable("weights whose file did not arrive; `ulimit -n` may be too low");
    parts_.emplace_back(std::move(descriptors_.front()));
    descriptors_.pop_front();
    return;
  }
  if (kind == OutgoingPart::kTensor) {
    Tensor tensor(DType::kUint8, {static_cast<int64_t>(size)});
    unfilled_ = tensor.mutable_elements<char>();
    parts_.emplace_back(std::move(tensor));
  } else {
    unfilled_ = std::get<std::string>(parts_.emplace_back(std::string(size, '\0')));
  }
  const size_t at_hand =
      buffer_.copy(unfilled_.data(), std::min(size, filled_ - consumed_), consumed_);
  consumed_ += at_hand;
  unfilled_ = unfilled_.subspan(at_hand);
}

std::optional<Message> Channel::Next() {
  while (unfilled_.empty() && filled_ - consumed_ >= sizeof(Header)) {
    const std::string_view rest(buffer_.data() + consumed_, filled_ - consumed_);
    Header header;
    std::memcpy(&header, rest.data(), sizeof(header));
    WireReader::Require(header.magic == Header().magic && header.kind <= kLastFrame);
    if (header.kind == kLastFrame) {
      if (rest.size() - sizeof(header) < header.size) break;
      consumed_ += sizeof(header) + header.size;
      return Decode(rest.substr(sizeof(header), header.size), std::exchange(parts_, {}));
    }
    consumed_ += sizeof(header);
    BeginPart(header.kind, header.size);
  }
  return std::nullopt;
}

void Channel::Finish() const { shutdown(socket_.get(), SHUT_WR); }

}  // namespace assay
