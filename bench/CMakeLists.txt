add_executable(fieldgrad_bench calls.cpp energy.cpp gradient.cpp jacobi.cpp main.cpp product.cpp
  waves.cpp ../python/bindings/operations.cpp ../tests/assembled.cpp)
target_link_libraries(fieldgrad_bench PRIVATE
  fieldgrad_options fieldgrad_job fieldgrad CLI11::CLI11 nlohmann_json::nlohmann_json)

add_executable(fieldgrad_bench_iterations learned_iterations.cpp)
target_link_libraries(fieldgrad_bench_iterations PRIVATE fieldgrad_options fieldgrad)

add_executable(fieldgrad_ode_bench neural_ode.cpp)
target_link_libraries(fieldgrad_ode_bench PRIVATE fieldgrad_options fieldgrad)
