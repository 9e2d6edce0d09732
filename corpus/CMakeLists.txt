file(GLOB generator_sources CONFIGURE_DEPENDS *.c)
add_executable(make_corpus ${generator_sources})
target_link_libraries(make_corpus PRIVATE test_support)
target_compile_options(make_corpus PRIVATE ${run_once})

# Rewrites the committed files.
add_custom_target(corpus
  COMMAND ${CMAKE_COMMAND} -E rm -rf valid invalid
  COMMAND make_corpus .
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

add_test(NAME corpus_is_reproduced
  COMMAND sh -ec "rm -rf fresh; \"$0\" fresh; for part in valid invalid expected.tsv; do diff -r fresh/$part \"$1/$part\"; done"
          $<TARGET_FILE:make_corpus> ${CMAKE_CURRENT_SOURCE_DIR})
