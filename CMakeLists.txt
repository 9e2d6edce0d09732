cmake_minimum_required(VERSION 3.22)
project(irpack VERSION 1.0.0 DESCRIPTION "A checked, packed format for neural-network graphs" LANGUAGES C)

option(IRPACK_CORE_ONLY "Build only the core and the TFLite importer, which need nothing but xxhash.h" OFF)
option(IRPACK_TESTS "Build the tests and the corpus generator" OFF)
option(IRPACK_FUZZERS "Build the fuzz targets (Clang)" OFF)
set(IRPACK_FUZZ_ENGINE "" CACHE STRING "How to link them, if the compiler and its flags already instrument the code")
option(IRPACK_AFL_MUTATORS "Build the mutators as libraries for afl-fuzz" OFF)
option(IRPACK_WERROR "Treat warnings as errors" OFF)
set(IRPACK_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

include(GNUInstallDirs)
include(CheckSymbolExists)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Table rows leave their last fields zero on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wvla -Wformat=2 -Wundef
                    -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers)
# The spec prescribes roundings to single precision, which the x87, and GCC on s390x, would otherwise skip.
check_symbol_exists(__i386__ "" IRPACK_X87)
check_symbol_exists(__s390__ "" IRPACK_S390)
if(IRPACK_X87)
  add_compile_options(-msse2 -mfpmath=sse)
elseif(IRPACK_S390)
  add_compile_options($<$<C_COMPILER_ID:GNU>:-fexcess-precision=fast>)
endif()
if(IRPACK_WERROR)
  add_compile_options(-Werror)
endif()
if(IRPACK_SANITIZE)
  add_compile_options(-fsanitize=${IRPACK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${IRPACK_SANITIZE})
endif()
if(IRPACK_FUZZERS AND NOT IRPACK_FUZZ_ENGINE)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
include_directories(${PROJECT_SOURCE_DIR})
# For tests and generators, which would take longer to optimise than to run.
set(run_once -O0)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS format/*.c validator/*.c)
add_library(irpack_core STATIC ${core_sources})
target_include_directories(irpack_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(irpack_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# The core's loops run over a handful of dimensions: setting up vectors or a memset costs more than they do.
target_compile_options(irpack_core PRIVATE -fno-tree-vectorize
                       $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)

# The TFLite importer needs only the core, so firmware can take it alone. The full library holds it too.
file(GLOB tflite_sources CONFIGURE_DEPENDS convert/tflite/*.c convert/wire/flatbuffers*.c convert/compose*.c
     convert/side_file.c)
add_library(tflite_objects OBJECT ${tflite_sources})
target_link_libraries(tflite_objects PRIVATE irpack_core)
add_library(irpack_tflite STATIC $<TARGET_OBJECTS:tflite_objects>)
target_link_libraries(irpack_tflite PUBLIC irpack_core)
install(TARGETS irpack_core irpack_tflite)
install(DIRECTORY include/irpack TYPE INCLUDE)
if(IRPACK_CORE_ONLY)
  return()
endif()

# On x86 the shared xxHash library chooses its vector path at run time; elsewhere the header's code is used.
set(CMAKE_REQUIRED_LIBRARIES xxhash)
check_symbol_exists(XXH3_64bits_dispatch xxh_x86dispatch.h IRPACK_XXH_DISPATCH)
unset(CMAKE_REQUIRED_LIBRARIES)
if(IRPACK_XXH_DISPATCH)
  target_compile_definitions(irpack_core PRIVATE IRP_XXH_DISPATCH)
  target_link_libraries(irpack_core PRIVATE xxhash)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
# From here on, code may use the operating system.
set(host_definitions _GNU_SOURCE _FILE_OFFSET_BITS=64)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS convert/*.c executor/*.c host/*.c layout/*.c)
list(REMOVE_ITEM library_sources ${tflite_sources})
add_library(irpack STATIC ${library_sources} $<TARGET_OBJECTS:tflite_objects>)
target_compile_definitions(irpack PRIVATE ${host_definitions})
target_link_libraries(irpack PUBLIC irpack_core PRIVATE PkgConfig::JANSSON Threads::Threads m)
install(TARGETS irpack)

add_subdirectory(cli)
if(IRPACK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(corpus)
endif()
add_subdirectory(bench)
if(IRPACK_TESTS OR IRPACK_FUZZERS OR IRPACK_AFL_MUTATORS)
  add_subdirectory(fuzz)
  add_subdirectory(tests/differential)
endif()
