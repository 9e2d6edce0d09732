pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_compile_definitions(test_support PUBLIC ${host_definitions} SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC irpack PkgConfig::CMOCKA PkgConfig::JANSSON m)

# Each test_*.c is one cmocka program. One that has nothing to run on exits with 77.
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  target_compile_options(${name} PRIVATE ${run_once})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

target_link_libraries(test_graphs PRIVATE graphs fuzz_oracles)

add_executable(layout_paths layout/paths.c)
target_link_libraries(layout_paths PRIVATE test_support)
add_test(NAME layout_paths COMMAND layout_paths)

add_executable(differ differential/differ.c differential/nodes.c differential/values.c)
target_link_libraries(differ PRIVATE graphs fuzz_oracles PkgConfig::JANSSON)
# The suite links it with each batch of generated models; this holds it to the project's warnings.
add_library(differential_runner OBJECT differential/runner.c)
target_link_libraries(differential_runner PRIVATE fuzz_oracles PkgConfig::JANSSON)
