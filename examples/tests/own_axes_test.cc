// A project's own two axes.
#include "assay/assay.h"

namespace assay {
namespace {

struct Frontend {
  std::string tracer;
  std::string ir;
} frontend;

const bool kTracer = DefineAxis({.name = "tracer",
                                 .defaults = {"ast", "sot"},
                                 .enter = [](const std::string& mode) { frontend.tracer = mode; },
                                 .leave = [](const std::string&) { frontend.tracer.clear(); }});
const bool kIr = DefineAxis({.name = "ir",
                             .defaults = {"legacy", "pir"},
                             .opt_in = {"pir_api"},
                             .enter = [](const std::string& mode) { frontend.ir = mode; }});

ASSAY_SUITE(Tracing, Axes({"tracer", "ir"}));

// Tracing.SetsUpEachMode__ast_legacy, and three more.
ASSAY_TEST(Tracing, SetsUpEachMode) { EXPECT_EQ(frontend.tracer, CurrentMode("tracer")); }

// Six, of which one is skipped.
ASSAY_TEST(Tracing, TakesTheNewApi, Also("ir", "pir_api"),
           Except({{"tracer", "sot"}, {"ir", "legacy"}}, "SOT never had the old IR")) {
  EXPECT_FALSE(frontend.tracer == "sot" && frontend.ir == "legacy");
}

}  // namespace
}  // namespace assay
