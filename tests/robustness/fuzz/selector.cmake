cuseam_add_fuzzer(selector SOURCES core/loader/selector.c
  SEEDS sh -c [[printf any >"$0/any" && printf cuda:1 >"$0/plugin" && printf GPU-%08x-%024x 1 2 >"$0/uuid"]])
