pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_compile_definitions(test_support PUBLIC ${host_definitions} SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC irpack PkgConfig::CMOCKA irpack_jansson m)

# Each test_*.c is one cmocka program. One that has nothing to run on exits with 77.
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS test_*.c)
# The tests that inject failures stand in for glibc's functions, by their names there.
check_symbol_exists(__GLIBC__ stdio.h IRPACK_HAS_GLIBC)
if(NOT IRPACK_HAS_GLIBC)
  list(FILTER test_sources EXCLUDE REGEX /test_failures_)
endif()
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  target_compile_options(${name} PRIVATE ${run_once})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

target_link_libraries(test_graphs PRIVATE graphs fuzz_oracles)
target_link_libraries(test_soundness PRIVATE graphs fuzz_oracles)
target_link_libraries(test_unseen_values PRIVATE graphs fuzz_oracles)
target_link_libraries(test_scales PRIVATE fuzz_oracles)
target_sources(test_quick_paths PRIVATE ../fuzz/engines/mutate_bytes.c)
target_link_libraries(test_quick_paths PRIVATE fuzz_mutators)

# Every mutator in one program, so all but ONNX's are renamed.
foreach(name unpack execute json tflite mnn mslite tengine safetensors)
  set(source ${PROJECT_SOURCE_DIR}/fuzz/mutators/${name}.c)
  target_sources(test_mutators PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS
                              "LLVMFuzzerCustomMutator=mutate_${name};LLVMFuzzerCustomCrossOver=cross_${name}")
endforeach()
target_sources(test_mutators PRIVATE ../fuzz/mutators/onnx.c ../fuzz/engines/mutate_bytes.c)
target_link_libraries(test_mutators PRIVATE fuzz_mutators)

add_executable(layout_paths layout/tensor/paths.c)
target_link_libraries(layout_paths PRIVATE test_support)
add_test(NAME layout_paths COMMAND layout_paths)

set(product irpack_core irpack_tflite irpack irvalidate irpack_command)
if(IRPACK_SHARED AND TARGET irpack_python)
  list(APPEND product irpack_python)
endif()
list(TRANSFORM product REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_test(NAME layers COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/layers/check.sh ${CMAKE_NM} ${product} COMMAND_EXPAND_LISTS)

add_subdirectory(faults)
if(IRPACK_HAS_GLIBC)
  add_subdirectory(failures)
  set_tests_properties(test_failures_files PROPERTIES FIXTURES_REQUIRED seeds)
endif()
add_subdirectory(platforms)
