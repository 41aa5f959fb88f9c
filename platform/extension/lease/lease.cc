// Each device has a lock file. Byte 0 is locked, shared, by whoever waits for the device, and each
// later byte is a slot. The locks are POSIX record locks, the one kind that fork() does not pass
// on. They belong to a whole process, and go when it closes any descriptor of the file, so a
// process opens each file once and keeps its threads apart in a table.
#include "assay/lease/lease.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"

namespace assay {
namespace {

constexpr int kWaitingByte = 0;
// A device without a limit takes any number of cells, and counts this many for the sake of
// spreading them.
constexpr int kCountedSlots = 64;
constexpr useconds_t kPollMicroseconds = 2000;

struct LockFile {
  Descriptor descriptor;
  int claims = 0;
  int waiting = 0;
  std::set<int> held;
};

struct Table {
  std::mutex mutex;
  // By process as well as by path, since a forked child has a copy of the table but no locks.
  std::map<std::pair<pid_t, std::string>, LockFile> files;
  // Each backend's latest device. Of equally busy ones it comes first, since it is already open.
  std::map<std::string, int> latest;
};

Table& TheTable() {
  static Table& table = *new Table;
  return table;
}

Error CannotUse(const std::string& path) {
  return Unavailable("cannot lease a device through ", path, ": ", SystemErrorText(),
                     "; ASSAY_LEASE_DIR can name another folder");
}

std::string Escaped(std::string_view name) {
  std::string text;
  for (const unsigned char c : name)
    text += std::isalnum(c) ? std::string(1, static_cast<char>(c)) : StrCat("_", int{c}, "_");
  return text;
}

// One spelling for each folder, or a process could open a file twice.
std::string RealFolder(const std::string& folder) {
  mkdir(folder.c_str(), 0777);
  const std::unique_ptr<char, void (*)(void*)> real(realpath(folder.c_str(), nullptr), std::free);
  if (!real) throw CannotUse(folder);
  return real.get();
}

// Every user must be able to write the file from the moment that it has its name. And Linux may
// refuse O_CREAT on another user's file in a sticky folder.
Descriptor OpenForEveryone(const std::string& path) {
  const auto open_existing = [&] { return open(path.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW); };
  int number = open_existing();
  if (number < 0 && errno == ENOENT) {
    std::string draft = path + ".XXXXXX";
    const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
    if (file.get() < 0) throw CannotUse(path);
    const bool exists = fchmod(file.get(), 0666) == 0 &&
                        (link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
    const int cause = errno;
    unlink(draft.c_str());
    errno = cause;
    if (exists) number = open_existing();
  }
  if (number < 0) throw CannotUse(path);
  return Descriptor(number);
}

struct flock ByteLock(int type, int byte) {
  struct flock lock{};
  lock.l_type = static_cast<decltype(lock.l_type)>(type);
  lock.l_whence = SEEK_SET;
  lock.l_start = byte;
  lock.l_len = 1;
  return lock;
}

bool IsUnlimited(const Device& device) { return device.capacity <= 0; }

}  // namespace

// One request's use of one device's file. All but the constructor and destructor need the table's
// mutex.
class DeviceLease::Claim {
 public:
  Claim(const std::string& path, const Device& device)
      : key_(getpid(), path),
        unlimited_(IsUnlimited(device)),
        slots_(unlimited_ ? kCountedSlots : device.capacity) {
    const std::lock_guard lock(TheTable().mutex);
    auto& files = TheTable().files;
    if (!files.contains(key_)) files.emplace(key_, LockFile{OpenForEveryone(path)});
    file_ = &files.at(key_);
    ++file_->claims;
  }
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

  ~Claim() {
    if (key_.first != getpid()) return;
    const std::lock_guard lock(TheTable().mutex);
    StopWaiting();
    if (file_->held.erase(slot_) > 0) Set(F_UNLCK, slot_);
    if (--file_->claims == 0) TheTable().files.erase(key_);
  }

  struct Survey {
    int busy = 0;
    // 0 if there is none.
    int free_slot = 0;
    bool has_room = false;
  };

  Survey Look() const {
    Survey survey;
    for (int slot = slots_; slot > 0; --slot) {
      if (file_->held.contains(slot) || IsLockedElsewhere(slot)) {
        ++survey.busy;
      } else {
        survey.free_slot = slot;
      }
    }
    survey.has_room = unlimited_ || survey.free_slot != 0;
    return survey;
  }

  // False if another process came first.
  bool Take(int slot) {
    if (slot != 0 && !Set(F_WRLCK, slot)) {
      if (errno == EAGAIN || errno == EACCES) return false;
      throw CannotUse(key_.second);
    }
    if (slot != 0) file_->held.insert(slot_ = slot);
    StopWaiting();
    return true;
  }

  bool IsAwaited() const { return file_->waiting > 0 || IsLockedElsewhere(kWaitingByte); }

  void StartWaiting() {
    waiting_ = true;
    if (file_->waiting++ == 0) Set(F_RDLCK, kWaitingByte);
  }

 private:
  void StopWaiting() {
    if (std::exchange(waiting_, false) && --file_->waiting == 0) Set(F_UNLCK, kWaitingByte);
  }

  bool Set(int type, int byte) const {
    struct flock lock = ByteLock(type, byte);
    return fcntl(file_->descriptor.get(), F_SETLK, &lock) == 0;
  }

  bool IsLockedElsewhere(int byte) const {
    struct flock lock = ByteLock(F_WRLCK, byte);
    if (fcntl(file_->descriptor.get(), F_GETLK, &lock) != 0) throw CannotUse(key_.second);
    return lock.l_type != F_UNLCK;
  }

  const std::pair<pid_t, std::string> key_;
  const bool unlimited_;
  const int slots_;
  LockFile* file_;
  int slot_ = 0;
  bool waiting_ = false;
};

std::vector<int> ChooseDevices(std::string_view list, const std::vector<Device>& devices) {
  if (devices.size() == 1 && IsUnlimited(devices[0])) return {0};
  std::vector<std::string> names;
  names.reserve(devices.size());
  for (const Device& device : devices) names.push_back(device.name);
  std::set<int> chosen;
  for (const std::string& item : Split(list, ',')) {
    const int64_t named = std::ranges::find(names, item) - names.begin();
    const int64_t index = ParseNumber<int>(item).value_or(named);
    if (index < 0 || index >= std::ssize(names)) {
      throw InvalidInput("there is no device '", item, "' among ",
                         Counted(std::ssize(names), "device"),
                         ", numbered from 0: ", StrJoin(names, ", "));
    }
    chosen.insert(static_cast<int>(index));
  }
  for (int i = 0; list.empty() && i < std::ssize(devices); ++i) chosen.insert(i);
  return {chosen.begin(), chosen.end()};
}

std::string LeaseFolder() {
  const char* folder = std::getenv("ASSAY_LEASE_DIR");
  return folder && *folder ? folder : "/dev/shm";
}

DeviceLease::DeviceLease(const LeaseRequest& request) {
  const std::vector<Device>& devices = request.devices;
  if (devices.empty()) throw Unavailable("the backend ", request.backend, " has no device");
  std::vector<int> chosen = request.chosen.empty() ? ChooseDevices("", devices) : request.chosen;
  for (const int index : chosen) {
    if (index < 0 || index >= std::ssize(devices))
      throw InvalidInput("the backend ", request.backend, " has no device ", index);
  }
  if (chosen.size() == 1 && IsUnlimited(devices[chosen[0]])) {
    device_ = chosen[0];
    return;
  }

  Table& table = TheTable();
  std::unique_lock lock(table.mutex);
  int& latest = table.latest[request.backend];
  std::ranges::rotate(chosen, std::ranges::find(chosen, latest));
  lock.unlock();
  const std::string stem =
      StrCat(RealFolder(request.folder), "/assay-lease.", Escaped(request.backend), ".");
  std::vector<std::unique_ptr<Claim>> claims;
  claims.reserve(chosen.size());
  for (const int index : chosen)
    claims.push_back(std::make_unique<Claim>(stem + Escaped(devices[index].name), devices[index]));

  // A newcomer lets those who wait go first, or a run that leases again at once would starve them.
  const auto take = [&](bool is_newcomer) {
    const std::lock_guard guard(table.mutex);
    while (true) {
      size_t best = 0;
      Claim::Survey least;
      for (size_t i = 0; i < claims.size(); ++i) {
        if (is_newcomer && claims[i]->IsAwaited()) continue;
        const Claim::Survey survey = claims[i]->Look();
        if (!survey.has_room || (least.has_room && survey.busy >= least.busy)) continue;
        best = i;
        least = survey;
      }
      if (!least.has_room) return false;
      if (!claims[best]->Take(least.free_slot)) continue;
      device_ = chosen[best];
      // Devices that hold more cells than are counted take turns.
      latest = chosen[(best + (least.free_slot == 0 ? 1 : 0)) % chosen.size()];
      claim_ = std::move(claims[best]);
      return true;
    }
  };
  if (take(true)) return;
  {
    const std::lock_guard guard(table.mutex);
    for (const std::unique_ptr<Claim>& claim : claims) claim->StartWaiting();
  }
  if (request.before_waiting) request.before_waiting();
  do {
    usleep(kPollMicroseconds);
  } while (!take(false));
}

DeviceLease::~DeviceLease() = default;

}  // namespace assay
