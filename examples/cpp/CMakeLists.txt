cmake_minimum_required(VERSION 3.24)
project(fieldgrad_examples LANGUAGES CXX)

find_package(fieldgrad 0.1 REQUIRED)
foreach(example burgers cantilever fea_net fenn hidenn hole inclusion l_shape
    learned_iteration oscillator sensitivity stencils step_corrector waveforms)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE fieldgrad::fieldgrad)
endforeach()
