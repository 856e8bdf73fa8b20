"""Tidies what mkdocstrings finds by inspecting the package."""

from typing import Any

import griffe


class Tidy(griffe.Extension):
    def on_module_members(self, *, node: Any, mod: griffe.Module, **_: Any) -> None:
        """What a public module imports from private ones would be listed as its own."""
        if not mod.is_init_module and (public := getattr(node.obj, "__all__", None)):
            for name in mod.members.keys() - set(public):
                del mod.members[name]

    def on_class_members(self, *, node: Any, cls: griffe.Class, **_: Any) -> None:
        """A parameter's default is a class attribute, which would show its type's docstring."""
        for name in getattr(node.obj, "_parameters", ()):
            cls.members.pop(name, None)

    def on_function_instance(self, *, func: griffe.Function, **_: Any) -> None:
        """Inspection spells NumPy's ArrayLike out over several lines."""
        for parameter in func.parameters:
            if "_SupportsArray" in str(parameter.annotation):
                parameter.annotation = None
