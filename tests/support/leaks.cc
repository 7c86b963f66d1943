// LeakSanitizer calls this. ONNX Runtime keeps its description of the CPU until the process ends.
// NOLINTNEXTLINE(*-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:cpuinfo_"; }
