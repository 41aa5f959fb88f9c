// Whole messages over a stream socket.
#ifndef ASSAY_SCHED_CHANNEL_H_
#define ASSAY_SCHED_CHANNEL_H_

#include <optional>
#include <string>
#include <utility>

#include "assay/base/files.h"
#include "assay/sched/protocol.h"

namespace assay {

class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  // False if the other end is gone.
  bool Send(const Message& message) const;

  // Waits for bytes, and keeps them. False if the other end is gone.
  bool Fill();
  // The next message, if all of it has been kept. Throws if it is garbled.
  std::optional<Message> Next();

  // Tells the other end that no more is coming.
  void Finish() const;

 private:
  Descriptor socket_;
  std::string received_;
  size_t consumed_ = 0;
};

}  // namespace assay

#endif  // ASSAY_SCHED_CHANNEL_H_
