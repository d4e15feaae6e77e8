#include "compile/vendor.h"

const builtin_header standard_headers[] = {{NULL, NULL}};
