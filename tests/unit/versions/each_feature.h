/* One use of each feature, whose result must not depend on how the device has it. */
#ifndef TEST_EACH_FEATURE_H
#define TEST_EACH_FEATURE_H

#include "work.h"

#define FEATURE(name) (UINT64_C(1) << CUSEAM_FEATURE_##name)

/* Every feature of the open device must be native but for these. */
void check_features(uint64_t emulated, uint64_t absent);

/* Each feature must work, or be refused as unsupported if it is absent. */
void use_each_feature(void);

#endif
