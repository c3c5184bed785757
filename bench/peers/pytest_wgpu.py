"""What a careful user of pytest and wgpu-py would write: one device, and each pipeline made once."""

import importlib
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

# Only `make bench` installs it, so the type checker must not look for it.
wgpu: Any = importlib.import_module("wgpu")


@cache
def device() -> Any:
    return wgpu.gpu.request_adapter_sync(power_preference="high-performance").request_device_sync()


@cache
def pipeline(case: str) -> Any:
    module = device().create_shader_module(code=Path(f"cases/{case}.wgsl").read_text())
    return device().create_compute_pipeline(layout="auto", compute={"module": module, "entry_point": "main"})


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("variant", sorted(Path("golden").glob("*/*/")), ids=str)


def test_kernel(variant: Path) -> None:
    case = variant.parent.name
    x = np.fromfile(variant / "x.bin", np.float32)
    golden = np.fromfile(variant / "y.golden.bin", np.float32)
    usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
    buffers = [
        device().create_buffer_with_data(data=x, usage=usage),
        device().create_buffer(size=golden.nbytes, usage=usage),
    ]
    entries = [{"binding": index, "resource": {"buffer": buffer}} for index, buffer in enumerate(buffers)]
    group = device().create_bind_group(layout=pipeline(case).get_bind_group_layout(0), entries=entries)

    encoder = device().create_command_encoder()
    compute = encoder.begin_compute_pass()
    compute.set_pipeline(pipeline(case))
    compute.set_bind_group(0, group)
    compute.dispatch_workgroups(-(-x.size // 256))
    compute.end()
    device().queue.submit([encoder.finish()])
    actual = np.frombuffer(device().queue.read_buffer(buffers[1]), np.float32)

    if case == "masked":
        mask = x > 0
        actual, golden = actual[mask], golden[mask]
    elif case == "unordered":
        actual, golden = np.sort(actual), np.sort(golden)
    np.testing.assert_allclose(actual, golden, atol=1e-5, rtol=1e-5)
