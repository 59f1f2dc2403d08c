target_sources(fieldgrad_tests PRIVATE
  network_test.cpp
  path_test.cpp
  program_test.cpp)
