// Sends and receives whole messages over a Unix stream socket.
#ifndef ASSAY_ENGINE_WORKERS_CHANNEL_H_
#define ASSAY_ENGINE_WORKERS_CHANNEL_H_

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "assay/base/files.h"
#include "assay/engine/workers/protocol.h"

namespace assay {

class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  // Returns false if the other end is gone. The message is freed before its last bytes go, so a
  // crash in freeing a backend's outputs comes before the answer is whole.
  bool Send(Message message) const;

  // Waits for bytes, and keeps them. Returns false if the other end is gone.
  bool Fill();
  // Returns the next message, if all of it has been kept. Throws if it is garbled.
  std::optional<Message> Next();

  // Tells the other end that no more is coming.
  void Finish() const;

 private:
  bool WriteFrame(uint32_t kind, std::string_view bytes, int descriptor = -1) const;
  void BeginPart(uint32_t kind, size_t size);

  Descriptor socket_;
  // The bytes from `consumed_` to `filled_` are unread, and the rest is room for more.
  std::string buffer_;
  size_t consumed_ = 0;
  size_t filled_ = 0;
  // These have arrived, but Next() has not yet come to their frames.
  std::deque<Descriptor> descriptors_;
  // These belong to the next message. Fill() reads straight into what the last one still lacks.
  std::vector<IncomingPart> parts_;
  std::span<char> unfilled_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_CHANNEL_H_
