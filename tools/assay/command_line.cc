#include "assay/tools/assay/command_line.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

constexpr size_t kHelpWidth = 80;

// Returns what joins the values of a flag that may be repeated, or null for any other flag.
const char* SeparatorOf(const std::string& flag) {
  if (flag == "plugins" || flag == "expect") return ",";
  if (flag == "axes" || flag == "also") return ":";
  return flag == "sbatch" ? " " : nullptr;
}

// The gflag show_out is the command show's own --out, with its own default and help.
std::string OptionName(const Command& command, const std::string& flag) {
  return flag.substr(flag.starts_with(command.name + "_") ? command.name.size() + 1 : 0);
}

std::string Spelling(const Command& command, const std::string& flag) {
  return FlagOf(OptionName(command, flag));
}

gflags::CommandLineFlagInfo InfoOf(const std::string& flag) {
  return gflags::GetCommandLineFlagInfoOrDie(flag.c_str());
}

std::string FindFlag(const Command& command, const std::string& written) {
  const std::string wanted = written.starts_with("--") ? FlagOf(written.substr(2)) : written;
  std::vector<std::string> known;
  for (const std::string& flag : command.flags) {
    if (known.emplace_back(Spelling(command, flag)) == wanted) return flag;
  }
  throw InvalidInput(UnknownName("flag", written, known));
}

std::string Expectation(const std::string& type) {
  if (type == "bool") return "true or false";
  if (type == "double") return "a number";
  return type.starts_with("uint") ? "a whole number, 0 or more" : "a whole number";
}

// Returns the term, with its text wrapped in a column beside it.
std::string Entry(const std::string& term, const std::string& text, size_t indent) {
  std::string lines;
  std::string line = "  " + term;
  for (const std::string& word : Split(text, ' ')) {
    if (line.size() >= indent && line.size() + word.size() >= kHelpWidth)
      lines += std::exchange(line, "") + "\n";
    line.resize(std::max(line.size() + 1, indent), ' ');
    line += word;
  }
  return lines + line + "\n";
}

}  // namespace

void ParseFlags(const Command& command, std::span<const std::string> words, Request& request) {
  std::vector<std::string>& operands = request.operands;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    if (word == "--") {
      operands.insert(operands.end(), words.begin() + i + 1, words.end());
      break;
    }
    if (word.size() < 2 || word[0] != '-') {
      operands.push_back(word);
      continue;
    }
    const size_t equals = word.find('=');
    const std::string flag = FindFlag(command, word.substr(0, equals));
    const std::string type = InfoOf(flag).type;
    std::string value = "true";
    if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (type != "bool") {
      ++i;
      if (i == words.size() || words[i].starts_with("--"))
        throw InvalidInput(Spelling(command, flag), " needs a value");
      value = words[i];
    }
    if (const std::string earlier = InfoOf(flag).current_value;
        SeparatorOf(flag) && !earlier.empty())
      value = value.empty() ? earlier : StrCat(earlier, SeparatorOf(flag), value);
    if (gflags::SetCommandLineOption(flag.c_str(), value.c_str()).empty()) {
      throw InvalidInput(Spelling(command, flag), " must be ", Expectation(type), ", not '", value,
                         "'");
    }
    request.options.values[OptionName(command, flag)] = InfoOf(flag).current_value;
  }
}

bool AsksForHelp(std::span<const std::string> words) {
  return std::any_of(words.begin(), std::ranges::find(words, "--"),
                     [](const std::string& word) { return word == "--help" || word == "-h"; });
}

std::string Help(const Command& command) {
  std::string help =
      StrCat("usage: assay ", command.name, command.operands.empty() ? "" : " ", command.operands,
             command.flags.empty() ? "" : " [FLAGS]", "\n\n", command.summary, ".\n\n",
             command.details, command.flags.empty() ? "" : "\nflags:\n");
  for (const std::string& flag : command.flags) {
    // A description is "PLACEHOLDER|text".
    const gflags::CommandLineFlagInfo info = InfoOf(flag);
    const std::vector<std::string> parts = Split(info.description, '|');
    const bool has_default = !info.default_value.empty() && info.type != "bool" &&
                             parts.back().find("Default") == std::string::npos;
    help += Entry(Spelling(command, flag) + (parts.size() > 1 ? "=" + parts[0] : ""),
                  parts.back() + (has_default ? " Default: " + info.default_value + "." : "") +
                      (SeparatorOf(flag) ? " It may be repeated." : ""),
                  22);
  }
  return help;
}

std::string Overview(std::span<const Command> commands) {
  std::string help =
      "usage: assay COMMAND [ARGUMENTS]\n       assay --version\n\nTests ML graph compilers, "
      "passes, kernels and device "
      "backends.\n\ncommands:\n";
  for (const Command& command : commands) help += Entry(command.name, command.summary, 12);
  return help + "\n`assay COMMAND --help` tells more. To start: assay run onnx:node\n";
}

}  // namespace assay
