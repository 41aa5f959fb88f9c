int SomethingElse(void) { return 0; }
