// Whole messages over a stream socket.
#ifndef ASSAY_ENGINE_WORKERS_CHANNEL_H_
#define ASSAY_ENGINE_WORKERS_CHANNEL_H_

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "assay/base/files.h"
#include "assay/engine/workers/protocol.h"

namespace assay {

class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  // False if the other end is gone. The message is freed before its last bytes go, so a crash in
  // freeing a backend's outputs comes before the answer is whole.
  bool Send(Message message) const;

  // Waits for bytes, and keeps them. False if the other end is gone.
  bool Fill();
  // The next message, if all of it has been kept. Throws if it is garbled.
  std::optional<Message> Next();

  // Tells the other end that no more is coming.
  void Finish() const;

 private:
  bool Write(std::string_view bytes) const;
  void BeginPart(bool is_tensor, size_t size);

  Descriptor socket_;
  std::string received_;
  size_t consumed_ = 0;
  // These belong to the next message. Fill() reads straight into what the last one still lacks.
  std::deque<IncomingPart> parts_;
  std::span<char> unfilled_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_WORKERS_CHANNEL_H_
