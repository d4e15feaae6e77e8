/** @file
 * The machinery behind #CUSEAM_LAUNCH. Nothing here is for direct use.
 */
#ifndef CUSEAM_LAUNCH_MACRO_H
#define CUSEAM_LAUNCH_MACRO_H

/** @cond INTERNAL */
/* The stream is the first of the variable arguments, because C11 wants at least one. CUSEAM_ID_ makes
   MSVC's traditional preprocessor split them. */
/* clang-format off */
#define CUSEAM_ID_(x) x
#define CUSEAM_FIRST_(first, ...) first
#define CUSEAM_ADDRESS_OF_(a) &(a),
#define CUSEAM_SIZE_OF_(a) sizeof(a),
#define CUSEAM_NTH_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19,    \
    a20, a21, a22, a23, a24, a25, a26, a27, a28, a29, a30, a31, a32, a33, n, ...) n
#define CUSEAM_COUNT_(...) CUSEAM_ID_(CUSEAM_NTH_(__VA_ARGS__, 33, 32, 31, 30, 29, 28, 27, 26, 25, 24,       \
    23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0))
#define CUSEAM_EACH_NAME_(n) CUSEAM_EACH_##n##_
#define CUSEAM_EACH_PICK_(n) CUSEAM_EACH_NAME_(n)
#define CUSEAM_EACH_(m, ...) CUSEAM_ID_(CUSEAM_EACH_PICK_(CUSEAM_COUNT_(__VA_ARGS__))(m, __VA_ARGS__))
#define CUSEAM_EACH_1_(m, stream)
#define CUSEAM_EACH_2_(m, stream, a) m(a)
#define CUSEAM_EACH_3_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_2_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_4_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_3_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_5_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_4_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_6_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_5_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_7_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_6_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_8_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_7_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_9_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_8_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_10_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_9_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_11_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_10_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_12_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_11_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_13_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_12_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_14_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_13_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_15_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_14_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_16_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_15_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_17_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_16_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_18_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_17_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_19_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_18_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_20_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_19_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_21_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_20_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_22_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_21_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_23_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_22_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_24_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_23_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_25_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_24_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_26_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_25_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_27_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_26_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_28_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_27_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_29_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_28_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_30_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_29_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_31_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_30_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_32_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_31_(m, stream, __VA_ARGS__))
#define CUSEAM_EACH_33_(m, stream, a, ...) m(a) CUSEAM_ID_(CUSEAM_EACH_32_(m, stream, __VA_ARGS__))
/* clang-format on */

#ifdef __cplusplus
/* These need only C++11, and no C++ library. A program may include graph.h inside extern "C". */
extern "C++" {
template <bool> struct cuseam_if_ {};
template <> struct cuseam_if_<true> { typedef int type; };

/* CUDA's __half2 and __nv_bfloat162 are only their bytes, but declare a copy constructor. They are known by
   their shape, since programs also use those names for typedefs. */
template <typename T, typename = int> struct cuseam_is_half_pair_ { static const bool value = false; };
template <typename T>
struct cuseam_is_half_pair_<T,
                            typename cuseam_if_<sizeof(T) == 4 && sizeof(static_cast<T *>(nullptr)->x) == 2 &&
                                                sizeof(static_cast<T *>(nullptr)->y) == 2>::type> {
    static const bool value = true;
};

template <typename...> struct cuseam_copyable_ { static const bool value = true; };
template <typename First, typename... Rest> struct cuseam_copyable_<First, Rest...> {
    static const bool value = (__is_trivially_copyable(First) || cuseam_is_half_pair_<First>::value) &&
                              cuseam_copyable_<Rest...>::value;
};
}

#ifdef _MSC_VER
#define CUSEAM_WARN_(text) __declspec(deprecated(text))
#else
#define CUSEAM_WARN_(text) __attribute__((deprecated(text)))
#endif
#endif
/** @endcond */

#endif
