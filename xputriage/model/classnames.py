"""Converts between JUnit's dotted `classname` and the scope of a pytest node id."""


def scope_of(classname: str, file: str = "") -> str:
    """`a.test_b.TestC` is `a/test_b.py::TestC`. Without a module the scope is the class alone."""
    module = file.replace("\\", "/").removesuffix(".py")
    if module:
        dotted = module.replace("/", ".")
        if f"{classname}.".startswith(f"{dotted}."):
            return f"{module}.py" + classname[len(dotted) :].replace(".", "::")
        if "." not in classname:
            classname = f"{dotted}.{classname}"
    parts = [part for part in classname.replace("\\", "/").split(".") if part]
    if parts[:1] == ["__main__"] or classname.startswith("."):
        return "::".join(part for part in parts if part != "__main__")
    split = len(parts)
    while split and parts[split - 1].lstrip("_")[:1].isupper():
        split -= 1
    path = ["/".join(parts[:split]) + ".py"] if split else []
    return "::".join(path + parts[split:])


def module_scope(dotted: str) -> str:
    """Return the file of a module that could not be collected."""
    return dotted.removesuffix(".py").replace("\\", "/").replace(".", "/") + ".py"


def classname_of(scope: str) -> str:
    path, *classes = scope.split("::")
    return ".".join([path.removesuffix(".py").replace("/", "."), *classes])
