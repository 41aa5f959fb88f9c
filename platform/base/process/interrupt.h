// Turns Ctrl-C, and its like, into a request to stop.
#ifndef ASSAY_BASE_PROCESS_INTERRUPT_H_
#define ASSAY_BASE_PROCESS_INTERRUPT_H_

namespace assay {

// From now on, a closed pipe and a file that is too large come back as errors from a write.
void IgnoreWriteSignals();

// The same, and SIGINT, SIGTERM and SIGHUP only set InterruptSignal().
void CatchInterrupts();

// 0 until one has come.
int InterruptSignal();

// Ends the process the way that the signal would have, so that a calling script stops too.
[[noreturn]] void DieOfInterrupt();

}  // namespace assay

#endif  // ASSAY_BASE_PROCESS_INTERRUPT_H_
