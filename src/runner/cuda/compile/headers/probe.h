// Spells the kinds of a kernel's parameters into its PTX, where a pointer looks like any 64-bit integer.
// It follows the kernel, whose macros are still defined: hence the prefixes.
namespace goldbin_probe {
template <class GbT> struct gb_kind { static constexpr char gb_letter = __is_enum(GbT) ? 'i' : 'o'; };
template <class GbT> struct gb_kind<GbT*> { static constexpr char gb_letter = 'p'; };
#define GOLDBIN_KIND(type, value) template <> struct gb_kind<type> { static constexpr char gb_letter = value; };
GOLDBIN_KIND(float, 'f')
GOLDBIN_KIND(double, 'f')
GOLDBIN_KIND(bool, 'i')
GOLDBIN_KIND(char, 'i')
GOLDBIN_KIND(signed char, 'i')
GOLDBIN_KIND(unsigned char, 'i')
GOLDBIN_KIND(short, 'i')
GOLDBIN_KIND(unsigned short, 'i')
GOLDBIN_KIND(int, 'i')
GOLDBIN_KIND(unsigned, 'i')
GOLDBIN_KIND(long, 'i')
GOLDBIN_KIND(unsigned long, 'i')
GOLDBIN_KIND(long long, 'i')
GOLDBIN_KIND(unsigned long long, 'i')
#ifdef __CUDA_FP16_TYPES_EXIST__
GOLDBIN_KIND(__half, 'h')
#endif
#ifdef __CUDA_BF16_TYPES_EXIST__
GOLDBIN_KIND(__nv_bfloat16, 'b')
#endif
template <int GbLength> struct gb_text { char gb_letters[GbLength]; };
template <class... GbParameter> __device__ constexpr gb_text<sizeof...(GbParameter) + 1>
    gb_kinds(void (*)(GbParameter...)) {
    return {{gb_kind<GbParameter>::gb_letter..., '.'}};
}
}
