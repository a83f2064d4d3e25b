"""Which of a file's arrays is the CSI."""

import re
from collections.abc import Mapping

import numpy as np

from csiwatch.errors import InputError
from csiwatch.formats.datasets.containers import Variable
from csiwatch.formats.datasets.names import AMPLITUDE, PHASE, either, last_word, only_one, twins

_CSI = re.compile("csi|cfr")


def choose_csi(variables: Mapping[str, Variable], wanted: str | None) -> tuple[str, Variable]:
    """Its name and its array, which may be joined from a real and an imaginary one."""
    arrays = {
        name: variable
        for name, variable in variables.items()
        if variable.dtype.kind in "iufc" and len(variable.shape) > 1 and variable.size
    }
    if not arrays:
        objects = any(variable.dtype.hasobject for variable in variables.values())
        raise InputError(
            "it holds pickled Python objects or the cells of MATLAB 7.3, which are not loaded; "
            "save plain arrays instead"
            if objects
            else "it has no array of numbers with both packets and subcarriers"
        )
    for real, imaginary in list(twins(arrays)):
        if {real, imaginary} <= {*arrays} and arrays[real].shape == arrays[imaginary].shape:
            arrays[real] = _joined(arrays[real], arrays.pop(imaginary))
    if wanted is not None and len(variables) > 1:
        if wanted not in arrays:
            raise InputError(f"it has no array {wanted!r}; variable= takes {either(arrays)}")
        return wanted, arrays[wanted]
    largest = max(array.size for array in arrays.values())
    matrices = [name for name in arrays if arrays[name].size > max(arrays[name].shape)]
    names = [name for name in matrices or arrays if 5 * arrays[name].size > largest] or [*arrays]
    name = only_one(
        names,
        lambda name: not PHASE.search(name),
        lambda name: _CSI.search(last_word(name)),
        lambda name: arrays[name].dtype.kind == "c",
        lambda name: AMPLITUDE.search(last_word(name)),
        could="be",
    )
    return name, arrays[name]


def _joined(real: Variable, imaginary: Variable) -> Variable:
    return Variable(
        real.shape, np.dtype(complex), lambda part: real.load(part) + 1j * imaginary.load(part)
    )
