"""Print the best Cycles backend on this machine, and how many devices it has."""

import bpy

if __name__ == "__main__":
    preferences = bpy.context.preferences.addons["cycles"].preferences
    built_in = {name for name, *_ in preferences.get_device_types(bpy.context)}
    # OptiX is left out: in scenes this small it was slower than CUDA, and it always has kernels to compile first.
    gpus = (name for name in ("CUDA", "METAL", "HIP") if name in built_in)
    counts = ((name, sum(each.type == name for each in preferences.get_devices_for_type(name))) for name in gpus)
    print("backend", *next((found for found in counts if found[1]), ("CPU", 0)), flush=True)
