#include "assay/backends/command/output_relay.h"

#include <algorithm>
#include <utility>

#include "assay/base/str_cat.h"

namespace assay::command {
namespace {

constexpr size_t kMostBytesLogged = 1 << 20;
constexpr size_t kLongestRecord = 1 << 16;
constexpr size_t kLinesKept = 20;
constexpr size_t kLongestLineKept = 300;
constexpr double kSecondsBetweenFlushes = 1;

}  // namespace

void OutputRelay::Add(std::string_view bytes, Host& host) {
  while (!bytes.empty()) {
    const size_t end = std::min(bytes.find('\n'), bytes.size());
    unfinished_line_ += bytes.substr(0, end);
    if (end < bytes.size() || unfinished_line_.size() >= kLongestRecord) EndLine(host);
    bytes.remove_prefix(std::min(end + 1, bytes.size()));
  }
}

void OutputRelay::EndLine(Host& host) {
  const std::string line = std::exchange(unfinished_line_, "");
  if (bytes_logged_ < kMostBytesLogged) {
    bytes_logged_ += line.size() + 1;
    host.Log(LogLevel::kInfo, "command", line);
  } else {
    bytes_held_ += line.size() + 1;
    if (!line.empty()) lines_held_ = std::min(lines_held_ + 1, kLinesKept);
  }
  if (!line.empty()) last_lines_.push_back(line.substr(0, kLongestLineKept));
  if (last_lines_.size() > kLinesKept) last_lines_.pop_front();
}

void OutputRelay::Flush(Host& host) {
  if (!unfinished_line_.empty()) EndLine(host);
  if (bytes_held_ == 0) return;
  host.Log(LogLevel::kInfo, "command",
           StrCat("(of the next ", std::exchange(bytes_held_, 0),
                  " bytes, only the starts of the last lines are kept)"));
  for (; lines_held_ > 0; --lines_held_)
    host.Log(LogLevel::kInfo, "command", last_lines_[last_lines_.size() - lines_held_]);
  since_flush_ = {};
}

void OutputRelay::FlushAtPause(Host& host) {
  if (bytes_logged_ < kMostBytesLogged || since_flush_.seconds() >= kSecondsBetweenFlushes)
    Flush(host);
}

}  // namespace assay::command
