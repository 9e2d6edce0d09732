cmake_minimum_required(VERSION 3.22)
project(irpack VERSION 1.1.0 DESCRIPTION "A checked, packed format for neural-network graphs" LANGUAGES C)

option(IRPACK_CORE_ONLY "Build only the core and the TFLite importer, which need nothing but xxhash.h" OFF)
set(IRPACK_OPERATORS "" CACHE STRING "With IRPACK_CORE_ONLY: the operators to build, ours and TFLite's; empty for all")
option(IRPACK_WORDING "Give findings their messages; turning this off needs IRPACK_CORE_ONLY" ON)
option(IRPACK_BUNDLE "Fetch Jansson and xxHash and build them in, even where the system has them" OFF)
option(IRPACK_TESTS "Build the tests and the corpus generator" OFF)
option(IRPACK_FUZZERS "Build the fuzz targets (Clang)" OFF)
set(IRPACK_FUZZ_ENGINE "" CACHE STRING "How to link them, if the compiler and its flags already instrument the code")
option(IRPACK_AFL_MUTATORS "Build the mutators as libraries for afl-fuzz" OFF)
option(IRPACK_WERROR "Treat warnings as errors" OFF)
set(IRPACK_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")
option(IRPACK_COMMANDS "Build irvalidate and irpack" ${PROJECT_IS_TOP_LEVEL})
option(IRPACK_INSTALL "Give rules to cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
# Instrumented code needs a runtime that only a program links.
include(CMakeDependentOption)
if(PROJECT_IS_TOP_LEVEL OR BUILD_SHARED_LIBS)
  set(shared_by_default ON)
else()
  set(shared_by_default OFF)
endif()
cmake_dependent_option(IRPACK_SHARED "Build the shared library too" ${shared_by_default}
                       "NOT IRPACK_CORE_ONLY;NOT IRPACK_SANITIZE;NOT IRPACK_FUZZERS;NOT IRPACK_AFL_MUTATORS" OFF)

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
include(scripts/cmake/chosen.cmake)
# For tests and generators, which would take longer to optimise than to run.
set(run_once -O0)

# Each source is compiled once, and its object goes into every library that holds it.
function(irpack_library target name type)
  add_library(${target} ${type} ${ARGN})
  add_library(irpack::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(IRPACK_SHARED)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    # The library calls its own getters in every loop, and must be able to inline them.
    target_compile_options(${target} PRIVATE $<$<NOT:$<PLATFORM_ID:Darwin>>:-fno-semantic-interposition>)
  endif()
endfunction()

include(scripts/cmake/dependencies.cmake)
irpack_find_xxhash()
include_directories(SYSTEM ${XXHASH_INCLUDE_DIR})
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS format/*.c validator/*.c)
irpack_library(irpack_core core STATIC ${core_sources})
# The core's loops run over a handful of dimensions: setting up vectors or a memset costs more than they do.
target_compile_options(irpack_core PRIVATE -fno-tree-vectorize
                       $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)

# The TFLite importer needs only the core, so firmware can take it alone. The full library holds it too.
file(GLOB_RECURSE tflite_sources CONFIGURE_DEPENDS convert/tflite/*.c
     convert/wire/flatbuffers*.c convert/wire/flexbuffers.c
     convert/import/compose.c convert/import/context.c convert/import/notes.c
     convert/import/side_file.c convert/import/slots.c convert/import/unchecked.c)
irpack_library(irpack_tflite tflite STATIC ${tflite_sources})
target_link_libraries(irpack_tflite PUBLIC irpack_core)
set(core_needs "")
if(IRPACK_CORE_ONLY)
  include(scripts/cmake/install.cmake)
  return()
endif()

irpack_add_xxhash_dispatcher()
irpack_find_jansson()
find_package(Threads REQUIRED)
# From here on, code may use the operating system.
set(host_definitions _GNU_SOURCE _DARWIN_C_SOURCE _FILE_OFFSET_BITS=64)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS convert/*.c executor/*.c host/*.c layout/*.c)
list(REMOVE_ITEM library_sources ${tflite_sources})
set(firmware_objects $<TARGET_OBJECTS:irpack_core> $<TARGET_OBJECTS:irpack_tflite>)
set(system_needs m)
if(APPLE)
  list(APPEND system_needs iconv) # elsewhere it is part of the C library
endif()
# The installed package names what it needs plainly, so that a user of the shared library need find nothing else.
set(library_needs $<BUILD_INTERFACE:irpack_jansson> $<INSTALL_INTERFACE:${jansson_needs}>
                  $<BUILD_INTERFACE:Threads::Threads> $<INSTALL_INTERFACE:pthread> ${system_needs} ${core_needs})
irpack_library(irpack static STATIC ${library_sources} ${firmware_objects} ${xxhash_objects} ${jansson_objects})
add_dependencies(irpack irpack_core irpack_tflite)
target_compile_definitions(irpack PRIVATE ${host_definitions})
target_link_libraries(irpack PRIVATE ${library_needs})

if(IRPACK_SHARED)
  irpack_library(irpack_shared shared SHARED $<TARGET_OBJECTS:irpack> ${firmware_objects} ${xxhash_objects} ${jansson_objects})
  add_dependencies(irpack_shared irpack)
  set_target_properties(irpack_shared PROPERTIES OUTPUT_NAME irpack LINKER_LANGUAGE C
                        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
  target_link_libraries(irpack_shared PRIVATE ${library_needs})
  if(NOT APPLE)
    target_link_options(irpack_shared PRIVATE LINKER:--no-undefined,-Bsymbolic-functions,-z,relro,-z,now)
  endif()
endif()

# irpack::irpack is the shared library if there is one, and otherwise the static.
add_library(irpack_default INTERFACE)
add_library(irpack::irpack ALIAS irpack_default)
set_target_properties(irpack_default PROPERTIES EXPORT_NAME irpack)
if(IRPACK_SHARED)
  target_link_libraries(irpack_default INTERFACE irpack_shared)
else()
  target_link_libraries(irpack_default INTERFACE irpack)
endif()

add_subdirectory(generator EXCLUDE_FROM_ALL)
if(IRPACK_COMMANDS OR IRPACK_TESTS)
  add_subdirectory(cli)
endif()
if((SKBUILD AND PROJECT_IS_TOP_LEVEL) OR IRPACK_TESTS)
  add_subdirectory(python)
endif()
include(scripts/cmake/install.cmake)
if(IRPACK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(corpus)
  add_subdirectory(docs/examples)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(bench)
endif()
if(IRPACK_TESTS OR IRPACK_FUZZERS OR IRPACK_AFL_MUTATORS)
  add_subdirectory(fuzz)
  add_subdirectory(tests/differential)
endif()
