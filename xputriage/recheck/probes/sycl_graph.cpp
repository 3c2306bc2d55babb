// Records a SPIR-V kernel into a SYCL Graph and runs the graph. Host code only, so any C++17
// compiler builds it. Usage: sycl_graph cpu|xpu INDEX KERNEL.spv SEED SCRATCH_BYTES
#include <fstream>
#include <iostream>
#include <iterator>
#include <sycl/sycl.hpp>

namespace ext = sycl::ext::oneapi::experimental;

template <typename Value> void note(const char *name, const Value &value) {
  std::cout << "note " << name << ' ' << value << std::endl;
}

std::vector<sycl::device> list_devices(const std::string &kind) {
  std::vector<sycl::device> devices;
  for (const auto &device : sycl::device::get_devices()) {
    bool level_zero = device.get_backend() == sycl::backend::ext_oneapi_level_zero;
    if (kind == "cpu" ? device.is_cpu() : device.is_gpu() && level_zero)
      devices.push_back(device);
  }
  // PyTorch hides an integrated GPU beside a discrete one.
  std::vector<sycl::device> discrete;
  for (const auto &device : devices)
    if (!device.get_info<sycl::info::device::host_unified_memory>())
      discrete.push_back(device);
  return discrete.empty() ? devices : discrete;
}

sycl::kernel build(const sycl::queue &queue, const char *path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::byte> spirv;
  for (char byte; file.get(byte);)
    spirv.push_back(static_cast<std::byte>(byte));
  auto source = ext::create_kernel_bundle_from_source(queue.get_context(),
                                                      ext::source_language::spirv, spirv);
  return ext::build(source).ext_oneapi_get_kernel("probe");
}

void run(const sycl::device &device, const char *path, uint32_t seed, size_t scratch) {
  note("device", device.get_info<sycl::info::device::name>());
  sycl::queue queue{sycl::context{device}, device, sycl::property::queue::in_order{}};
  uint32_t *out = sycl::malloc_host<uint32_t>(1, queue);
  if (!out)
    throw std::runtime_error("sycl::malloc_host failed");
  *out = 0;
  note("stage", "build");
  const sycl::kernel kernel = build(queue, path);

  note("stage", "record");
  ext::command_graph graph{queue.get_context(), device};
  graph.begin_recording(queue);
  queue.submit([&](sycl::handler &handler) {
    const sycl::nd_range<1> range{1, 1};
    const ext::launch_config with_scratch{
        range, ext::properties{ext::work_group_scratch_size(scratch)}};
    handler.set_args(out, seed);
    if (scratch)
      ext::nd_launch(handler, with_scratch, kernel);
    else
      ext::nd_launch(handler, range, kernel);
  });
  graph.end_recording(queue);
  auto executable = graph.finalize();

  note("stage", "launch");
  queue.ext_oneapi_graph(executable).wait_and_throw();
  note("word", *out);
}

int main(int, char **argv) {
  try {
    const auto devices = list_devices(argv[1]);
    const size_t index = std::stoul(argv[2]);
    if (index < devices.size())
      run(devices[index], argv[3], std::stoul(argv[4]), std::stoul(argv[5]));
    else
      note("missing", "device");
  } catch (const std::exception &error) {
    note("error", error.what());
  }
}
