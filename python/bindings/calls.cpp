// One call of an operation from a framework, and its backward pass.
#include <fmt/format.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "fieldgrad/autodiff/arithmetic.hpp"
#include "fieldgrad/autodiff/shaping.hpp"
#include "kernels/backend.hpp"
#include "kernels/tensor/extremes.hpp"
#include "python/bindings/arrays.hpp"

namespace fieldgrad::python {
namespace {

using Names = std::vector<std::string>;
using Targets = std::vector<nb::ndarray<>>;

struct Network {
  SharedDevice shared;
  Ports ports;
  Operations operations;
  bool warm_start;
};

// What becomes of results.
enum class Delivery {
  views,
  dense,    // In C order.
  on_host,  // Views of copies there, if the device is a GPU.
};

// One call's names, and what its backward pass needs.
class Call {
 public:
  Call(std::shared_ptr<Network> network, Names inputs, std::map<std::string, double> numbers,
       Names outputs, bool single, Delivery delivery)
      : network_(std::move(network)),
        device_(network_->shared.device),
        inputs_(std::move(inputs)),
        outputs_(std::move(outputs)),
        numbers_(std::move(numbers)),
        type_(single ? Type::float32 : Type::float64),
        delivery_(delivery) {
    for (const std::string& name : outputs_) of_outputs_.push_back(network_->ports.output(name));
    for (const std::string& name : inputs_) of_inputs_.push_back(network_->ports.input(name));
  }

  // With targets, the results go there, and no array is used once it returns.
  std::vector<Exported> forward(const std::vector<Foreign>& arrays, const std::vector<bool>& wanted,
                                const std::optional<Targets>& targets) {
    const bool keeps = std::ranges::count(wanted, true) > 0;
    return deliver(of_outputs_, targets, [&] {
      if (!network_->warm_start) network_->operations.forget();
      Kept kept;
      Inputs inputs;
      for (const auto& [name, number] : numbers_) {
        check_shape(name, network_->ports.input(name), {});
        inputs[name] = Tensor::scalar(device_, number);
      }
      for (std::size_t n = 0; n < inputs_.size(); ++n) {
        Tensor given = import(inputs_[n], of_inputs_[n], arrays.at(n));
        if (keeps && targets && given.storage().get() == arrays[n].data()) given = given.clone();
        const Var input =
            wanted.at(n) ? kept.variables.emplace_back(kept.tape.variable(given)) : given;
        if (wanted[n]) kept.ports.push_back(of_inputs_[n]);
        const std::optional<Type> type = network_->operations.input_type();
        inputs[inputs_[n]] =
            !type ? input : cast(input.shape() == Shape{1} ? reshape(input, {}) : input, *type);
      }
      std::vector<Tensor> results;
      for (const Var& output : evaluate(inputs))
        results.push_back(unshared(kept.outputs.emplace_back(cast(output, type_)).value(), arrays));
      if (keeps) kept_ = std::move(kept);
      return results;
    });
  }

  // It ends the call's use. An absent gradient is zero.
  std::vector<Exported> backward(const std::vector<std::optional<Foreign>>& gradients,
                                 const std::optional<Targets>& targets) {
    if (!kept_) throw UsageError("this call has nothing left to differentiate");
    std::optional<Kept> kept = std::exchange(kept_, std::nullopt);
    return deliver(std::vector(kept->ports), targets, [&] {
      if (!network_->warm_start) network_->operations.forget();
      std::vector<Var> seeds(outputs_.size());
      std::vector<Foreign> arrays;
      for (std::size_t n = 0; n < seeds.size(); ++n) {
        if (gradients.at(n))
          seeds[n] =
              cast(import(outputs_[n], of_outputs_[n], arrays.emplace_back(*gradients[n])), type_);
      }
      const Var loss =
          record("the caller's loss", Tensor::scalar(device_, 0), std::exchange(kept->outputs, {}),
                 [&](const Var&, const std::vector<bool>&) { return seeds; });
      std::vector<Tensor> results;
      if (!loss.is_constant()) results = kept->tape.gradients(loss, kept->variables);
      while (results.size() < kept->variables.size())
        results.push_back(zeros_like(kept->variables[results.size()].value()));
      kept.reset();
      for (Tensor& result : results) result = unshared(result, arrays);
      return results;
    });
  }

  // One float to and from a buffer on the device.
  void put(const Foreign& number, const nb::ndarray<>& target) const {
    network_->shared.run(
        [&] { device_.backend().copy(target.data(), number.data(), sizeof(float)); });
  }
  double get(const Foreign& buffer) const {
    return network_->shared.run(
        [&] { return import_tensor(buffer, Layout::plain, device_).item(); });
  }

  bool is_ready() const { return kept_.has_value(); }

 private:
  struct Kept {
    Tape tape;
    std::vector<Var> variables, outputs;
    std::vector<Port> ports;  // Of the variables.
  };

  // Looking for NaN first would cost each call a pass, and void may hold it.
  std::vector<Var> evaluate(const Inputs& inputs) const {
    try {
      return network_->operations.evaluate(inputs, outputs_);
    } catch (const ConvergenceError& error) {
      for (const auto& [name, input] : inputs) {
        if (input.size() > 0 && extremes_of(input.value()).check != 0)
          throw InputError(
              fmt::format("{} holds NaN or infinity, and there is {}", name, error.what()));
      }
      throw;
    }
  }

  static void check_shape(const std::string& name, const Port& port, const Shape& given) {
    if (port.shape && given != outer_shape(*port.shape, port.layout))
      throw UsageError(fmt::format("{} has shape {}, but needs {}", name, describe_shape(given),
                                   describe_shape(outer_shape(*port.shape, port.layout))));
  }

  Tensor import(const std::string& name, const Port& port, const Foreign& array) const {
    check_shape(name, port, {array.shape_ptr(), array.shape_ptr() + array.ndim()});
    return import_tensor(array, port.layout, device_);
  }

  // A result is never a view of the caller's own array.
  static Tensor unshared(const Tensor& result, const std::vector<Foreign>& arrays) {
    const auto* start = static_cast<const char*>(result.storage().get());
    const bool shared = std::ranges::any_of(arrays, [&](const Foreign& array) {
      const auto* first = static_cast<const char*>(array.data());
      return start >= first && start < first + array.nbytes();
    });
    return shared ? result.clone() : result;
  }

  template <class Work>
  std::vector<Exported> deliver(const std::vector<Port>& ports,
                                const std::optional<Targets>& targets, const Work& work) const {
    const bool dense = targets || delivery_ == Delivery::dense;
    const std::vector<Tensor> results = network_->shared.run([&] {
      std::vector<Tensor> all = work();
      for (std::size_t n = 0; n < all.size(); ++n) {
        if (dense) all[n] = made_dense(all[n], ports[n].layout);
        if (targets) {
          if (targets->at(n).nbytes() != all[n].bytes())
            throw Error("a result of shape " + describe_shape(all[n].shape()) +
                        " does not fit its buffer");
          device_.backend().copy_within(targets->at(n).data(), all[n].storage().get(),
                                        all[n].bytes());
        } else if (delivery_ == Delivery::on_host && device_.is_cuda()) {
          const auto copy = std::make_shared<NdArray>(all[n].to_host());
          all[n] = {device_.host(), copy->shape(), copy->type(), {copy, copy->data()}};
        }
      }
      // Its caller's stream is unknown.
      if (delivery_ == Delivery::dense && !targets) device_.synchronize();
      return targets ? std::vector<Tensor>() : all;
    });
    std::vector<Exported> views;
    views.reserve(results.size());
    for (std::size_t n = 0; n < results.size(); ++n)
      views.push_back(export_tensor(results[n], dense ? Layout::plain : ports[n].layout,
                                    network_->shared.index));
    return views;
  }

  std::shared_ptr<Network> network_;
  Device device_;
  Names inputs_, outputs_;
  std::map<std::string, double> numbers_;
  std::vector<Port> of_inputs_, of_outputs_;
  Type type_;
  Delivery delivery_;
  std::optional<Kept> kept_;
};

}  // namespace

void bind_calls(nb::module_& module) {
  using namespace nb::literals;
  nb::enum_<Delivery>(module, "Delivery")
      .value("views", Delivery::views)
      .value("dense", Delivery::dense)
      .value("on_host", Delivery::on_host);

  nb::class_<Ports>(module, "Ports")
      .def(nb::init<const Job&, bool>())
      .def_ro("cells", &Ports::cells)
      .def_ro("nodes", &Ports::nodes)
      .def("shape_of",
           [](const Ports& ports, const std::string& name) {
             const Port& port = ports.output(name);
             return outer_shape(*port.shape, port.layout);
           })
      .def("has_components", [](const Ports& ports, const std::string& name, bool of_output) {
        return (of_output ? ports.output(name) : ports.input(name)).layout == Layout::components;
      });

  nb::class_<Network>(module, "Network")
      .def("__init__",
           [](Network* self, const std::shared_ptr<const Job>& job, const Ports& ports,
              const SharedDevice& shared, bool warm_start) {
             new (self)
                 Network{shared, ports, shared.run([&] { return Operations(job, shared.device); }),
                         warm_start};
           })
      .def_prop_ro("notes",
                   [](const Network& network) { return network.operations.outline().notes; })
      .def_prop_ro("substeps",
                   [](const Network& network) { return network.operations.outline().substeps; });

  nb::class_<Call>(module, "Call")
      .def(nb::init<std::shared_ptr<Network>, Names, std::map<std::string, double>, Names, bool,
                    Delivery>())
      .def("forward", &Call::forward, "arrays"_a.noconvert(), "wanted"_a,
           "targets"_a.noconvert() = nb::none(), nb::rv_policy::reference)
      .def("backward", &Call::backward, "gradients"_a.noconvert(),
           "targets"_a.noconvert() = nb::none(), nb::rv_policy::reference)
      .def("put", &Call::put)
      .def("get", &Call::get)
      .def_prop_ro("is_ready", &Call::is_ready);
}

}  // namespace fieldgrad::python
