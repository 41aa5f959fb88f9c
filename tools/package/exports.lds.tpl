/* Namespace assay: functions, variables, methods, type information, and functions' statics.
   The version keeps a plugin with its own release's library, in a program that has another's. */
ASSAY_@VERSION@ {
  global:
    _ZN5assay*; _ZN[KOR]5assay*; _ZNK[OR]5assay*;
    _ZT[ISTV]N5assay*; _ZT[hv]*_N5assay*;
    _ZZN5assay*; _ZZNK5assay*; _ZGVN5assay*; _ZGVZN5assay*; _ZGVZNK5assay*;
  local: *;
};
