# The library again, with its .cu files compiled as C++ against the emulator. In what links with
# it, the device "cuda" is the emulator.
find_package(Boost 1.70 REQUIRED CONFIG COMPONENTS context)

add_library(fieldgrad_emulator OBJECT cublas.cpp cudnn.cpp fibers.cpp loader.cpp runtime.cpp)
foreach(source IN LISTS FIELDGRAD_DEVICE_SOURCES)
  cmake_path(GET source STEM name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "#include \"${source}\"  // NOLINT\n")
  target_sources(fieldgrad_emulator PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
endforeach()
target_include_directories(fieldgrad_emulator PRIVATE .)
target_compile_options(fieldgrad_emulator PRIVATE -O1 -fsanitize=address)
target_link_options(fieldgrad_emulator INTERFACE -fsanitize=address -rdynamic LINKER:--wrap=dlopen)
target_link_libraries(fieldgrad_emulator PRIVATE fieldgrad_options Boost::context)

add_executable(fieldgrad_emulated)
target_link_libraries(fieldgrad_emulated PRIVATE fieldgrad_cli fieldgrad_job fieldgrad_core fieldgrad_emulator)

add_executable(fieldgrad_emulated_tests)
target_link_libraries(fieldgrad_emulated_tests PRIVATE fieldgrad_device_tests fieldgrad_core fieldgrad_emulator GTest::gtest_main)
gtest_discover_tests(fieldgrad_emulated_tests TEST_PREFIX emulated. TEST_FILTER */cuda NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)
