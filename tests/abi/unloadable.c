/* Libraries that are no good as plugins. */
#if defined(HELPER)
int HelperFunction(void) { return 0; }
#elif defined(MANGLED)
/* As C++ names it without the ABI's header. */
int Entry(void) __asm__("_Z14AssayGetPluginv");
int Entry(void) { return 0; }
#else
int HelperFunction(void);
int AssayGetPlugin(void) { return HelperFunction(); }
#endif
