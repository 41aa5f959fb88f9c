{
  local: assaySim*;
};
