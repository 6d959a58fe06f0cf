"""Save results as netCDF, and load them again."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import xarray


def _kinds() -> dict[str, Any]:
    from lib import committee, hebbian, recycled

    return {
        "committee.Trajectory": committee.Trajectory,
        "committee.Simulation": committee.Simulation,
        "committee.StepSimulation": committee.StepSimulation,
        "hebbian.Simulation": hebbian.Simulation,
        "recycled.Solution": recycled.Solution,
        "recycled.Simulation": recycled.Simulation,
        "recycled.Training": recycled.Training,
    }


def _path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name, not {path!r:.60}")
    return Path(path).expanduser().resolve()


def save(result: Any, path: str | os.PathLike[str]) -> None:
    """Write the result of a solver or a simulator, with its settings, to a netCDF-4 file.

    The file is ``result.to_xarray()``, so it opens without `lib`. It replaces any old file only
    once it is whole, and keeps that file's permissions. A function of your own cannot be stored:
    the file keeps its name and, for a schedule, its values at the reported times.

    Raises
    ------
    OSError
        If the file cannot be written, as on a full disk, or if `path` names a folder.

    Examples
    --------
    >>> import tempfile
    >>> import lib
    >>> from lib import hebbian
    >>> runs = hebbian.simulate(hebbian.Model(a=1, alpha=2), [0, 1], N=50, rng=7)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     lib.save(runs, f"{folder}/runs.nc")
    ...     settings = lib.load(f"{folder}/runs.nc").settings
    >>> settings.model.alpha, settings.N, settings.seed
    (2.0, 50, 7)
    """
    if type(result) not in _kinds().values():
        raise TypeError(f"result must be one of {', '.join(_kinds())}, not {result!r:.60}")
    target = _path(path)
    if target.is_dir() or os.path.basename(path) in ("", "."):
        raise IsADirectoryError(
            f"path must name a file, such as {target / 'runs.nc'}, not a folder"
        )
    if not target.parent.is_dir():
        raise FileNotFoundError(f"path must be in a folder that exists, unlike {target.parent}")
    dataset = result.to_xarray()
    checksums = {name: {"fletcher32": a.size > 0} for name, a in dataset.variables.items()}
    # HDF5 crashes the process if a write fails, so it writes only to memory.
    contents = dataset.to_netcdf(engine="h5netcdf", encoding=checksums)
    with TemporaryDirectory(prefix=".saving-", dir=target.parent) as folder:
        draft = Path(folder, "draft.nc")
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _unedited(dataset: "xarray.Dataset", result: Any) -> bool:
    """Say whether a file holds `result` as it was saved, and not packed, sliced or joined."""
    import numpy as np

    from lib._core.record import checksum

    # This raises for settings that `save` could not have written, such as NaN.
    again = result._as_dataset()
    for name, array in dataset.variables.items():
        packed = array.dtype != float or {"scale_factor", "add_offset"} & array.attrs.keys()
        if packed or array.dims != again[name].dims:
            return False
    if "checksum" in dataset.attrs or dataset.attrs["unrealizable_format"] != 1:
        return dataset.attrs["checksum"] == checksum(dataset)

    # Format 1 has no checksum of the whole, so its settings are held against its arrays.
    settings = vars(result.settings) if result.settings else {}
    if "runs" in settings and settings["runs"] != dataset.sizes["run"]:
        return False
    if "start" not in settings:
        return True
    starts = settings["start"] if isinstance(settings["start"], list) else [settings["start"]]
    given = np.array([np.hstack([start.Q, start.R]) for start in starts])
    first = np.concatenate([result.Q[..., 0, :, :], result.R[..., 0, :, :]], axis=-1)
    return first.shape[-2:] == given.shape[-2:] and np.allclose(
        first, given, rtol=0, atol=1e-5 * (1 + abs(given).max())
    )


def load(path: str | os.PathLike[str]) -> Any:
    """Return the result that `save` wrote, exactly. Loading runs no code from the file.

    Raises
    ------
    ValueError
        If the file is damaged, has been edited, was not written by `save`, or has a newer format.
    """
    import xarray

    from lib._core.record import FORMAT, SETTING
    from lib._core.settings import Settings

    kinds, path, remedy = _kinds(), _path(path), "try xarray.load_dataset"
    with path.open("rb") as file:
        try:
            dataset = xarray.load_dataset(file, engine="h5netcdf", decode_cf=False)
        except (OSError, ValueError, KeyError, RuntimeError) as error:
            raise ValueError(
                f"{path} is cut short, damaged or not from lib.save: {remedy}"
            ) from error
    if (version := dataset.attrs.get("unrealizable_format")) is None:
        raise ValueError(f"{path} is not from lib.save: {remedy}")
    if str(version) not in map(str, range(1, FORMAT + 1)):
        raise ValueError(
            f"{path} has format {version}, and this lib reads up to {FORMAT}: upgrade lib"
        )
    try:
        arrays = {str(name): array.values for name, array in dataset.variables.items()}
        given = {n.removeprefix(SETTING): arrays.pop(n) for n in [*arrays] if n.startswith(SETTING)}
        result = kinds[dataset.attrs["kind"]]._from_variables(arrays)
        if "settings" in dataset.attrs:
            result._made_with(**vars(Settings.from_json(dataset.attrs["settings"], given)))
        if not _unedited(dataset, result):
            raise ValueError("its arrays and its settings do not belong together")
    except (KeyError, TypeError, ValueError, IndexError) as error:
        raise ValueError(f"{path} has been changed since lib.save, or damaged: {remedy}") from error
    return result
