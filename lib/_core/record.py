"""Results that know their settings and the names of their axes, and so can be stored."""

import hashlib
from dataclasses import fields
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from lib._core.checks import Array
from lib._core.result import Result
from lib._core.settings import Settings

if TYPE_CHECKING:
    import xarray

FORMAT = 4
# An array among the settings is a variable whose name starts so.
SETTING = "settings_"


def checksum(dataset: "xarray.Dataset") -> str:
    """Return a hash of a result's kind, its settings, and each array with its axes."""
    digest = hashlib.sha256(f"{dataset.attrs['kind']}{dataset.attrs.get('settings', '')}".encode())
    for name in sorted(map(str, dataset.variables)):
        digest.update(f"{name}{dataset[name].dims}{dataset[name].shape}".encode())
        digest.update(np.ascontiguousarray(dataset[name].values, "<f8").data)
    return digest.hexdigest()


class Record(Result):
    """A base for dataclasses of arrays over time."""

    # The names of each array's axes.
    _axes: ClassVar[dict[str, str]]

    #: The arguments that decided this result, with the library's `version`, and any `seed`: pass
    #: that as `rng` to repeat it. It is None for a result from version 0.1.
    settings: Settings | None = None

    def _made_with(self, **arguments: Any) -> Self:
        vars(self).update(settings=Settings(**arguments))
        return self

    def __setstate__(self, stored: dict[str, Any]) -> None:
        vars(self).update(stored)
        if self.settings is not None:
            self._made_with(**vars(self.settings))

    def _axes_of(self, name: str) -> list[str]:
        return self._axes[name].split()

    def _variables(self) -> dict[str, tuple[list[str], Array]]:
        """Return each array that a file is to hold, with the names of its axes."""
        arrays = {f.name: getattr(self, f.name) for f in fields(self)}  # type: ignore[arg-type]
        return {n: (self._axes_of(n), a) for n, a in arrays.items() if isinstance(a, np.ndarray)}

    @classmethod
    def _from_variables(cls, arrays: dict[str, Array]) -> Self:
        return cls(**arrays)

    def to_xarray(self) -> "xarray.Dataset":
        """Return the arrays as a Dataset with named axes, and the settings as JSON in `attrs`."""
        dataset = self._as_dataset()
        return dataset.assign_attrs(checksum=checksum(dataset))

    def _as_dataset(self) -> "xarray.Dataset":
        import xarray

        named = self._variables()
        for name, a in self.settings.arrays().items() if self.settings else ():
            # It has the axes of the result's array of that name, but may be shared by all runs.
            named[SETTING + name] = self._axes_of(name)[-a.ndim :], a
        kind = f"{type(self).__module__.split('.')[1]}.{type(self).__name__}"
        dataset = xarray.Dataset(named, attrs={"unrealizable_format": FORMAT, "kind": kind})
        if self.settings is not None:
            dataset.attrs["settings"] = self.settings.to_json()
        return dataset
