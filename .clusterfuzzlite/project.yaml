language: c
base_os_version: ubuntu-24-04
# Not memory: it needs every library instrumented, and Jansson comes built from the distribution.
sanitizers:
  - address
  - undefined
# The structure-aware mutators are linked in libFuzzer's way.
fuzzing_engines:
  - libfuzzer
