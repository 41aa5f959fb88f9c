// The libraries' own leaks, which LeakSanitizer is to pass over.

// ONNX Runtime never frees its description of the processor, and TBB may keep one small record of
// an observer that has ended.
// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer looks for this name.
extern "C" [[gnu::weak]] const char* __lsan_default_suppressions() {
  return "leak:cpuinfo_x86_linux_init\nleak:tbb::detail::r1::observe";
}
