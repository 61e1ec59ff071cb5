"""The product loops as 64-bit ARM would run them, compiled on x86 and timed by llvm-mca. Nothing runs on ARM."""

import argparse
import os
import re
import subprocess
import tempfile

import numpy as np
from llvmlite import binding

TRIPLE = "aarch64-unknown-linux-gnu"
PROCESSORS = ("apple-m1", "neoverse-n1", "neoverse-v2")
LOOP = re.compile(r"^(\.LBB\w+):\n((?:\t.*\n)*?\t(?:b\.\w+|cbn?z)\t.*\1\n)", re.MULTILINE)
PRODUCT = re.compile(r"\t(?:smlal2?|smull2?|mla)\tv")
VECTOR_ARITHMETIC = re.compile(r"\t\w+\tv\d")
ITERATIONS = 200


def unoptimised_kernels():
    """Each kernel's name and LLVM code. With no features named, any processor takes ARM's layout."""
    from bgai import rules
    from bgai.net import load_net
    from bgai.rules.compiler import _KernelLibrary
    from bgai.training.learn import integer_products

    kernels, optimise = {}, _KernelLibrary._optimize_final_module

    def keep_and_optimise(library):
        kernels[library.name] = str(library._final_module)
        optimise(library)

    _KernelLibrary._optimize_final_module = keep_and_optimise
    net, dense = load_net(), np.ones((64, 64), np.float32)
    net(net.pruner.shortlist(rules.START[None], np.array([[3, 1]]), 2, 0.1)[0])
    right, packed = integer_products.as_right(dense, False), np.zeros(dense.size, np.int32)
    integer_products.multiply(dense, right, False, packed, dense.copy(), False)
    integer_products.add_product(integer_products.room_for_left(*dense.shape), right, len(dense), False, dense)
    return kernels


def arm_assembly(code):
    machine = binding.Target.from_triple(TRIPLE).create_target_machine(cpu=PROCESSORS[0], opt=3)
    module = binding.parse_assembly(code)
    module.triple, module.data_layout = TRIPLE, str(machine.target_data)
    builder = binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(speed_level=3))
    builder.getModulePassManager().run(module, builder)
    return machine.emit_assembly(module).partition(".Lfunc_end0")[0]  # Python's wrapper has a second copy


def cycles(mca, loop, processor):
    command = [mca, f"-mtriple={TRIPLE}", f"-mcpu={processor}", f"-iterations={ITERATIONS}"]
    report = subprocess.run(command, input=loop, text=True, capture_output=True, check=True).stdout
    return int(re.search(r"Total Cycles: +(\d+)", report)[1]) / ITERATIONS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mca", default="llvm-mca-19", help="the program, as in Debian's package llvm-19")
    mca = parser.parse_args().mca
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES="", NUMBA_CACHE_DIR=cache)
        kernels = unoptimised_kernels()
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    print("| Kernel | Products | Vector instructions |", " | ".join(f"Cycles, {name}" for name in PROCESSORS), "|")
    for name in ("add_blocks", "_shortlist", "multiply", "add_product"):
        for _, loop in LOOP.findall(arm_assembly(kernels[name])):
            if products := 4 * len(PRODUCT.findall(loop)):
                times = " | ".join(f"{cycles(mca, loop, processor):.1f}" for processor in PROCESSORS)
                print(f"| {name} | {products} | {len(VECTOR_ARITHMETIC.findall(loop))} | {times} |")


if __name__ == "__main__":
    main()
