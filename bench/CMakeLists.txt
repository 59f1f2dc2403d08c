add_executable(fieldgrad_bench energy.cpp gradient.cpp jacobi.cpp main.cpp product.cpp waves.cpp
  ../tests/assembled.cpp)
target_link_libraries(fieldgrad_bench PRIVATE
  fieldgrad_options fieldgrad_job fieldgrad CLI11::CLI11 nlohmann_json::nlohmann_json)
