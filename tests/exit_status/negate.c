/* A library that the plugin is linked with. */
double Negate(double number) { return -number; }
