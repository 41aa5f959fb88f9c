{
  global: assaySimCore_*;
  local: *;
};
