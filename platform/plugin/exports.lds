{ global: AssayGetPlugin; local: *; };
