#include "assay/engine/steps/context.h"

#include "assay/engine/code/used_code.h"

namespace assay {

void BaseHost::Log(LogLevel level, std::string_view source, std::string_view message) {
  if (source != kUsedCodeSource) listener_.OnLog(level, source, message);
}

CompileTarget::CompileTarget(const ComponentSpec& spec, std::optional<int> level,
                             const RunContext& context, const NameList& skip_passes)
    : held(context.devices.Hold(spec, context.settings.spec, context.registry, context.listener)),
      backend(context.registry.GetBackend(spec.name)),
      traits(backend->Traits(spec.options)),
      options{.level = level.value_or(traits.lowest_level()),
              .device = held.index,
              .threads = context.settings.threads,
              .options = spec.options,
              .skip_passes = {skip_passes.begin(), skip_passes.end()}} {}

}  // namespace assay
