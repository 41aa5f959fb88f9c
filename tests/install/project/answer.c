int Answer(void) { return 42; }
