// The C++ library's headers that cuda/std stands in for.
#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

static_assert(std::is_same<std::make_unsigned<std::int32_t>::type, uint32_t>::value, "");

extern "C" __global__ void library(int *out) {
    const std::array<int, 2> values = {std::numeric_limits<short>::max(), 1};
    std::pair<int, int> both(std::max(values[0], 7), std::clamp(std::min(9, 5), 0, values[1]));
    *out = std::move(both).first + both.second;
}
