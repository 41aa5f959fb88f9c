#include "assay/backends/command/command_line.h"

#include <charconv>
#include <cstdlib>

#include "assay/base/words.h"

namespace assay::command {
namespace {

// \xNN is that byte, since a flag's value cannot hold a comma or a colon.
std::string Unescaped(std::string text) {
  for (size_t at = 0; (at = text.find("\\x", at)) != std::string::npos; ++at) {
    const std::string digits = text.substr(at + 2, 2);
    unsigned char byte = 0;
    const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr;
    if (end - digits.data() == 2 && byte != 0) text.replace(at, 4, 1, static_cast<char>(byte));
  }
  return text;
}

// Returns how many there were.
size_t AddWords(const Options& options, const std::string& key, Command& command) {
  try {
    const std::vector<std::string> words = SplitWords(options.GetString(key, ""));
    for (const std::string& word : words) command.arguments.push_back(Unescaped(word));
    return words.size();
  } catch (const Error& error) {
    throw error.In("option ", key);
  }
}

}  // namespace

Command CommandOf(const Options& options, const std::string& adapter) {
  if (options.Has("python") && options.Has("run"))
    throw InvalidInput("give the option python or the option run, not both");
  Command command{Unescaped(options.GetString("python", ""))};
  if (!command.label.empty()) {
    if (AddWords(options, "interpreter", command) == 0) {
      const char* chosen = std::getenv("ASSAY_PYTHON");
      command.arguments.emplace_back(chosen && *chosen ? chosen : "python3");
    }
    // Unbuffered, or a crash would lose its last output.
    command.arguments.insert(command.arguments.end(), {"-u", adapter, command.label});
  } else if (AddWords(options, "run", command) > 0) {
    command.run_words = command.arguments.size();
    if (options.Has("interpreter")) throw InvalidInput("the option interpreter goes with python");
    command.label = command.arguments[0].substr(command.arguments[0].rfind('/') + 1);
  } else {
    throw InvalidInput("name a compiler, as command:python=MODULE or command:run=PROGRAM");
  }
  AddWords(options, "args", command);
  return command;
}

}  // namespace assay::command
