"""scikit-learn's protocol for constructor options."""

from typing import Any, Self

from semvec_fast._core.storage import Persistent


class Parameterised(Persistent):
    """An object whose constructor only stores its options, so that they may be changed later."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's options; with `deep`, also theirs, as `tokenizer__lowercase`."""
        params = self._options()
        for name, value in list(params.items()):
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{name}__{key}": item for key, item in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change options. They take effect at the next `fit`."""
        known = self._options()
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, inner = key.partition("__")
            if name not in known:
                raise ValueError(
                    f"{type(self).__name__} has no option {name!r}; it has {', '.join(known)}"
                )
            if not inner:
                setattr(self, name, params[key])
            elif hasattr(part := getattr(self, name), "set_params"):
                part.set_params(**{inner: params[key]})
            else:
                raise ValueError(f"{key} cannot be set, because {name} is {part!r:.60}")
        return self
