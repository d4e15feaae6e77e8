// std::numeric_limits in any dialect, and std::byte. With SPECIALISE, also for types of the source's own.
#include <cstddef>
#include <limits>

using std::numeric_limits;

static_assert(numeric_limits<int>::min() == -2147483647 - 1 && numeric_limits<const char16_t>::max() == 65535,
              "");
static_assert(numeric_limits<signed char>::lowest() == -128 &&
                  numeric_limits<unsigned long long>::max() == ~0ULL,
              "");
static_assert(numeric_limits<bool>::max() && numeric_limits<bool>::digits == 1 &&
                  !numeric_limits<bool>::is_signed,
              "");
static_assert(numeric_limits<long long>::digits10 == 18 && numeric_limits<unsigned>::digits10 == 9, "");
static_assert(numeric_limits<float>::epsilon() == 1.0f / (1 << 23) && numeric_limits<double>::digits == 53,
              "");
static_assert(numeric_limits<float>::lowest() < -3.4e38f && !numeric_limits<int2>::is_specialized, "");

#ifdef SPECIALISE
struct fixed;
template <int bits> struct narrow;
namespace std {
template <int bits> struct numeric_limits<narrow<bits>> { static constexpr int digits = bits; };
template <> class numeric_limits<fixed> : public numeric_limits<short> {};
} // namespace std
static_assert(numeric_limits<const fixed>::digits == 15 && numeric_limits<narrow<3>>::digits == 3, "");
#endif

#if __cplusplus >= 201703L
static_assert(std::to_integer<int>((std::byte{3} << 2 | ~std::byte{0xFE}) ^ std::byte{4}) == 9, "");
#endif

extern "C" __global__ void limits(double *out) {
    out[0] = numeric_limits<float>::infinity();
    out[1] = numeric_limits<double>::quiet_NaN();
}
