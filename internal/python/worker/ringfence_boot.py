"""A ringfence worker: reads its orders, enters confinement, and only then looks at the user's files."""

import sys

sys.path[:] = filter(None, sys.path)  # the current folder is not to be imported from yet


def boot() -> None:
    import json
    import os
    import resource
    import site
    import struct
    import types
    from importlib.machinery import ModuleSpec

    def install(name: str, text: str) -> types.ModuleType:
        module = sys.modules[name] = types.ModuleType(name)
        exec(compile(text, f"<{name}>", "exec"), vars(module))
        return module

    requests = open(3, "rb")
    orders = json.loads(requests.read(struct.unpack("II", requests.read(8))[0]))
    wire = install(**orders["modules"][0])
    if orders["memory"]:
        # The limit on address space would count the gigabytes of library code that PyTorch maps.
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        orders["memory"] = orders["memory"] if hard == resource.RLIM_INFINITY else min(hard, orders["memory"])
        resource.setrlimit(resource.RLIMIT_DATA, (orders["memory"], orders["memory"]))
    if "cage" in orders:
        try:
            install("ringfence_confine", orders["cage_script"]).enter(orders["cage"])
        except Exception as error:
            wire.send({"unconfined": str(error)})
            return
    site.main()
    sys.path[:] = orders["path"]
    install(**orders["modules"][1]).start(orders["watched"])
    texts = {module["name"]: module["text"] for module in orders["modules"]}

    class Importer:
        def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
            return ModuleSpec(name, self) if name in texts else None  # type: ignore[arg-type]

        def create_module(self, _spec: ModuleSpec) -> None:
            pass

        def exec_module(self, module: types.ModuleType) -> None:
            install(module.__name__, texts[module.__name__])

    sys.meta_path.insert(0, Importer())
    try:
        server = __import__(orders["modules"][-1]["name"])
    except ImportError as error:
        wire.send(
            {"error": f"{orders['name']}: {sys.executable}: {error}; install it, or choose another with --python"}
        )
        return
    if orders["folder"]:
        os.chdir(orders["folder"])
    wire.serve(requests, orders, server.handle)


boot()
