// What a user says of a model's input with the option `inputs`, and the text that says it.
#ifndef ASSAY_ENGINE_OPTIONS_INPUT_SETTING_H_
#define ASSAY_ENGINE_OPTIONS_INPUT_SETTING_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace assay {

struct InputSetting {
  std::string name;
  std::optional<std::vector<int64_t>> shape;
  // It is empty, or has the lowest number and the highest.
  std::vector<double> range;
  // These stay text until the input's type is known. They are repeated to fill the input.
  std::vector<std::string> values;
};

using InputSettings = std::vector<InputSetting>;

// Reads "ids:shape=2x16:range=0..99,scale:value=0.5". Throws what is wrong with it.
InputSettings ParseInputSettings(const std::string& text);
std::string ToString(const InputSettings& settings);

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_INPUT_SETTING_H_
