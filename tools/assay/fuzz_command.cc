#include <gflags/gflags.h>

#include "assay/base/process/interrupt.h"
#include "assay/tools/assay/exit_status.h"
#include "assay/tools/assay/shared_flags.h"
#include "assay/workflows/fuzz/campaign.h"
#include "assay/workflows/fuzz/fuzzer.h"

DEFINE_uint32(fuzz_cases, 0, "N|How many graphs to try. Default: 1000, unless --seconds is given.");
DEFINE_double(fuzz_seconds, 0, "SECONDS|For how long to start new graphs.");
DEFINE_uint32(fuzz_nodes, 10,
              "N|The size of a graph. With 1, it reports each kernel's worst error.");
DEFINE_string(fuzz_ops, "", "A,B|The operators to use. Default: all that the faker has.");
DEFINE_string(fuzz_dtypes, "", "A,B|The element types to use, such as float16,int64.");
DEFINE_string(fuzz_avoid, "",
              "A,B|What no graph may have, such as 'Resize,Conv dilations,float16,opset<13'.");
DEFINE_string(fuzz_avoid_if_possible, "",
              "A,B|The same, unless no graph can be made without it. Rerun commands use it.");
DEFINE_bool(fuzz_steer, true,
            "Steers away from known findings, and from what the tool refuses. Default: true.");
DEFINE_string(fuzz_learn_from, "",
              "DIR|An earlier campaign's output, whose refusals are avoided from the start.");
DEFINE_uint64(fuzz_seed, 0, "N|With a graph's number, decides the graph and its inputs.");
DEFINE_uint32(fuzz_first, 0, "N|The number of the first graph, to see one again.");
DEFINE_string(fuzz_graphs, "",
              "A,B|Runs just the graphs of these numbers, one at a time and in this order.");
DEFINE_bool(fuzz_keep, false, "Saves every graph, in graphs/ of the output.");
DEFINE_string(fuzz_faker, assay::kDefaultInventor, "NAME|Invents the graphs.");
DEFINE_double(fuzz_timeout, assay::kDefaultFuzzTimeoutSeconds,
              "SECONDS|For each cell; 0 for no limit.");
DEFINE_double(fuzz_triage_seconds, assay::kDefaultFuzzTriageSeconds,
              "SECONDS|The time budget for triaging a failure; 0 for no limit.");

namespace assay {
namespace {

int FuzzBackends(const Request& request) {
  CatchInterrupts();
  return ExitStatusOf(Fuzz(request));
}

}  // namespace

Command FuzzCommand() {
  return {"fuzz",
          "[CASE...]",
          "Tries invented graphs on backends, and triages what fails",
          "The oracle judges each graph. Failures are reduced and merged by cause, into\n"
          "findings/ of the output. With cases, each graph is a mutant of one of them. Exits\n"
          "with 0 if nothing new failed, 1 if something did, and 2 if the request was refused or\n"
          "a backend reached no verdict.\n",
          WithCellFlags("fuzz",
                        {"backends",
                         "opt",
                         "fuzz_seed",
                         "fuzz_cases",
                         "fuzz_seconds",
                         "fuzz_nodes",
                         "fuzz_ops",
                         "fuzz_dtypes",
                         "fuzz_avoid",
                         "fuzz_avoid_if_possible",
                         "fuzz_steer",
                         "fuzz_learn_from",
                         "axes",
                         "fuzz_first",
                         "fuzz_graphs",
                         "fuzz_keep",
                         "fuzz_faker",
                         "shard",
                         "jobs",
                         "fuzz_timeout",
                         "fuzz_triage_seconds"},
                        {"memory_budget", "out", "expect", "resume"}),
          FuzzBackends};
}

}  // namespace assay
