"""scikit-learn's protocol for constructor options."""

import inspect
import reprlib
from functools import cache
from typing import Any, Self


class Parameterised:
    """An object whose constructor stores each option under its own name."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's options; with `deep`, also theirs, as `tokenizer__lowercase`."""
        params = {name: getattr(self, name) for name in _defaults(type(self))}
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{name}__{key}": item for key, item in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change options. They take effect at the next `fit`."""
        known = _defaults(type(self))
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in known:
                raise ValueError(
                    f"{type(self).__name__} has no option {name!r}; it has {', '.join(known)}"
                )
            if inner:
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def __repr__(self) -> str:
        short = reprlib.Repr()
        short.maxstring = short.maxother = 80
        changed = [
            f"{name}={short.repr(getattr(self, name))}"
            for name, default in _defaults(type(self)).items()
            if short.repr(getattr(self, name)) != short.repr(default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    return {name: option.default for name, option in inspect.signature(kind).parameters.items()}
