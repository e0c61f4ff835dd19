// Names the library that suits a compiler and its flags, from the macros that they define:
//
//   arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi=hard -E -P choose.c
#if defined __ARM_PCS_VFP
#define FLOAT_ABI(name) name##_hard
#elif defined __ARM_FP && (__ARM_FP & 4)
#define FLOAT_ABI(name) name##_softfp
#else
#define FLOAT_ABI(name) name##_soft
#endif

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
none
#elif defined __linux__ && defined __x86_64__ && defined __LP64__
linux_x86_64
#elif defined __linux__ && defined __aarch64__ && defined __LP64__
linux_aarch64
#elif defined __linux__ && defined __i386__
linux_i686
#elif defined __linux__
none

#elif __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH == 6
armv6m
#elif __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH_ISA_THUMB == 1
armv8m_base
// The compiler's own Helium code needs both integer and float vectors, and double precision.
#elif __ARM_FEATURE_MVE == 3 && (__ARM_FP & 8)
FLOAT_ABI(helium)
// Integer vectors alone can pass floats in registers, but have nothing to compute them with.
#elif defined __ARM_PCS_VFP && !(__ARM_FP & 4)
none
// Armv8-M with the DSP extension runs Armv7E-M's code, whose kernel is the faster.
#elif __ARM_ARCH_PROFILE == 'M' && defined __ARM_FEATURE_DSP
FLOAT_ABI(armv7em)
#elif __ARM_ARCH_PROFILE == 'M' && __ARM_ARCH == 8 && defined __ARM_PCS_VFP
armv8m_main_hard
#elif __ARM_ARCH_PROFILE == 'M' && !defined __ARM_PCS_VFP
armv7m

#elif __riscv_xlen == 32 && defined __riscv_mul && defined __riscv_compressed && !defined __riscv_abi_rve
#if defined __riscv_float_abi_soft
rv32imc
#elif defined __riscv_float_abi_single && defined __riscv_atomic
rv32imafc
#else
none
#endif

#else
none
#endif
