#include "assay/plugin/plugin.h"

#include "assay/backends/reference/backend.h"

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {.name = "reference",
       .summary = "The oracle: an interpreter that computes in double precision",
       .options =
           {{"rounding",
             "N: rounds as a correct backend might, in its Nth way; each: N is a last input"},
            {"arithmetic", "With rounding: how loose that backend is"}}},
      assay::reference::MakeBackend());
}
