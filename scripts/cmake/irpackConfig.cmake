# Defines irpack::irpack, irpack::static, irpack::core and irpack::tflite, and irpack::shared if it was built.
include("${CMAKE_CURRENT_LIST_DIR}/irpackTargets.cmake")
