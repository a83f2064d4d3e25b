"""From a folder of captures to `X, y`."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Unpack, get_args
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from csiwatch import batch
from csiwatch.collection.captures import (
    DATASET_MARK,
    CaptureLabels,
    CapturePaths,
    LabelSource,
    captures_in,
)
from csiwatch.collection.clips import ClipCutter
from csiwatch.collection.naming import name_by
from csiwatch.collection.shaping import CommonShape, Shaped, Transform, shape_clip
from csiwatch.errors import InputError
from csiwatch.formats.options import ReadOptions
from csiwatch.intervals import Interval
from csiwatch.methods import ClipKind, CutAt, Finder
from csiwatch.replacing import replacing

_VERSION = 1
_LONGEST = 1 << 16
_MOST_BYTES_A_FILE = 1 << 32
_log = logging.getLogger("csiwatch")


@dataclass(frozen=True, repr=False, eq=False)
class ClipSet:
    """Clips of one shape. Each of `y` to `end_s` has an entry for each clip."""

    X: NDArray[Any]
    """`[clip, time, channel]`. The channels are the `bins` of each of the `links` in turn."""
    y: NDArray[np.str_]
    group: NDArray[np.str_]
    file: NDArray[np.str_]
    start_s: NDArray[np.float64]
    end_s: NDArray[np.float64]
    links: NDArray[np.int64]
    """`[link, 2]`: rx and tx, counted from 0."""
    bins: NDArray[np.float64]
    """The subcarriers' numbers, or for Doppler the shifts in hertz."""

    def __len__(self) -> int:
        return len(self.y)

    def __repr__(self) -> str:
        counts = sorted(Counter(self.y.tolist()).items())
        classes = ", ".join(f"{name} ({count})" for name, count in counts[:20])
        return (
            "{} clips of {} samples x {} channels".format(*self.X.shape)
            + f", from {len({*self.file})} files in {len({*self.group})} groups; "
            + f"{len(counts)} classes: {classes}{', ...' * (len(counts) > 20)}"
        )

    def save(self, path: str | PathLike[str]) -> None:
        """As an `.npz` with an array for each field. It needs no pickle."""
        # np.savez can't store an array that is named `file`.
        with replacing(Path(path)) as partial, ZipFile(partial, "w") as archive:
            for name, values in ({DATASET_MARK: _VERSION} | vars(self)).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, values, allow_pickle=False)


def dataset(
    paths: CapturePaths,
    *,
    labels: LabelSource | None = None,
    cut: CutAt | None = None,
    classes: str | None = None,
    groups: str = "file",
    kind: ClipKind | Transform = "amplitude",
    length: int = 128,
    window_s: float | None = None,
    hop_s: float | None = None,
    margin_s: float = 0.0,
    method: str | Finder = "default",
    sensitivity: float = 1.0,
    workers: int | None = None,
    **reading: Unpack[ReadOptions],
) -> ClipSet:
    """Cut captures into clips of one shape, with their classes. What is left out is logged.

    Captures with other subcarriers are interpolated to the commonest. Antennas and streams that a
    fifth of the clips lack are left out, and so are clips that lack one of the rest or have a gap.
    All clips are held in memory, and those of one file may take 4 GiB.

    Args:
        paths: Captures, or folders of them.
        labels: A label file, what `read_labels` gives, or a pandas table. Where labels are needed
            and none are given, each capture must have a `label` for each packet.
        cut: Clips of the found `"motion"`, of the `"labels"`, or of `"whole"` captures. By
            default, of the labels if they are given or name the classes, and else of the motion.
        classes: `"folder"` (the parent), `"labels"`, or a regular expression whose first group
            is sought in the name, then in the path. By default the labels if the cut uses them.
        groups: What a split must keep together: `"file"`, `"folder"` or a regular expression.
        kind: `"amplitude"`, `"phase"`, `"doppler"` (up to 60 Hz, in dB over the clip's mean), or
            your own function from a clip's `Recording` to another, such as `signal.ratio`.
        length: The samples in a clip. A clip is stretched to that.
        window_s: Cut each span into windows of this length, so that none is stretched.
        hop_s: From one window to the next; by default they do not overlap.
        margin_s: Time kept on each side of a span.
        method: With `sensitivity`, how motion is found; see `segment`.
        workers: The number of processes; see `batch.run`.

    Example:
        >>> from csiwatch.simulation import trial
        >>> trial(1, action="waving").write("captures/waving/p1_take1.dat")
        >>> data = dataset("captures", groups=r"(p\\d+)_")
        >>> data.X.shape, data.y.tolist(), data.group.tolist()
        ((1, 128, 90), ['waving'], ['p1'])
    """
    files = captures_in(paths)
    job = DatasetJob.of(
        files,
        labels=labels,
        cut=cut,
        classes=classes,
        groups=groups,
        kind=kind,
        length=length,
        reading=reading,
        window_s=window_s,
        hop_s=hop_s,
        margin_s=margin_s,
        method=method,
        sensitivity=sensitivity,
    )
    outcomes = list(batch.run(job, files, workers=workers))
    if all(outcome.error for outcome in outcomes):
        raise InputError(outcomes[0].error)
    for file, value, error, _ in outcomes:
        for sentence in [error] if error else [f"{file}: {it}" for it in value["notices"]]:
            _log.warning("%s", sentence)
    clips, notes = job.gather((it.file, it.value) for it in outcomes if not it.error)
    for note in notes:
        _log.warning("%s", note)
    return clips


class _Row(NamedTuple):
    file: str
    span: Interval
    label: str
    clip: Shaped


@dataclass(frozen=True)
class DatasetJob:
    """What a worker does with one capture, and how the results are put together."""

    cutter: ClipCutter
    classes: str
    groups: str
    kind: ClipKind | Transform
    length: int

    @staticmethod
    def of(
        files: list[str],
        *,
        labels: LabelSource | None,
        cut: CutAt | None,
        classes: str | None,
        groups: str,
        kind: ClipKind | Transform,
        length: int,
        reading: ReadOptions,
        **cutting: Any,
    ) -> "DatasetJob":
        """From the arguments of `dataset`. Refuses bad ones before any capture is read."""
        if not (callable(kind) or kind in get_args(ClipKind)):
            raise InputError(f"unknown kind {kind!r}; the choices are {get_args(ClipKind)}")
        if not 1 <= length <= _LONGEST:
            raise InputError(f"a clip's length must be from 1 to {_LONGEST} samples")
        cut = cut or ("labels" if labels is not None or classes == "labels" else "motion")
        classes = classes or ("labels" if labels is not None or cut == "labels" else "folder")
        for rule in [groups] if classes == "labels" else [groups, classes]:
            for file in files:
                name_by(rule, file)
        known = None if labels is None else CaptureLabels.load(labels, files, reading)
        cutter = ClipCutter(cut, known, classes == "labels", reading=reading, **cutting)
        return DatasetJob(cutter, classes, groups, kind, length)

    def __call__(self, file: str) -> dict[str, Any]:
        clips, _, gaps = self.cutter(file)
        shaped, size, left_out = [], 0, Counter[str]()
        for span, label, packets in clips:
            try:
                if self.classes == "labels" and not label:
                    raise InputError("no label covers it")
                clip = shape_clip(packets, span, self.kind, self.length)
            except InputError as error:
                left_out[str(error)] += 1
                continue
            shaped.append((span, label, clip))
            if (size := size + sum(it.nbytes for it in clip.links.values())) > _MOST_BYTES_A_FILE:
                raise InputError("its clips take over 4 GiB; choose fewer samples or a longer hop")
        notices = [f"{count} clip(s) left out: {cause}" for cause, count in left_out.items()]
        if gaps and self.cutter.cut == "motion":
            notices.append(f"motion can't be seen in {sum(it.duration for it in gaps):.1f} s of it")
        return {"clips": shaped, "notices": notices if shaped or notices else [self._why_none()]}

    def gather(self, results: Iterable[tuple[str, dict[str, Any]]]) -> tuple[ClipSet, list[str]]:
        rows = [_Row(file, *clip) for file, value in results for clip in value["clips"]]
        if not rows:
            raise InputError("no capture gave a clip")
        shape = CommonShape([row.clip for row in rows], is_doppler=self.kind == "doppler")
        notes = shape.notes + [
            f"{file}: left out, since it lacks an antenna or a stream that the others have"
            for file in dict.fromkeys(row.file for row in rows if not shape.fits(row.clip))
        ]
        if not (rows := [row for row in rows if shape.fits(row.clip)]):
            raise InputError("the captures have too few antennas in common; try the Doppler kind")
        files, spans, labels, clips = zip(*rows, strict=True)
        by_label = self.classes == "labels"
        found = ClipSet(
            X=np.array([shape.values(clip) for clip in clips]),
            y=np.array(labels if by_label else [name_by(self.classes, file) for file in files]),
            group=np.array([name_by(self.groups, file) for file in files]),
            file=np.array(files),
            start_s=np.array([span.start for span in spans]),
            end_s=np.array([span.end for span in spans]),
            links=np.array(shape.links),
            bins=np.array(shape.bins, float),
        )
        return found, notes

    def _why_none(self) -> str:
        what = {"motion": "motion", "labels": "labelled span", "whole": "stretch"}[self.cutter.cut]
        window = f" of {self.cutter.window_s:g} s" if self.cutter.window_s else ""
        advice = "; cut='whole' keeps still captures too" * (self.cutter.cut == "motion")
        return f"no {what}{window}, so no clip{advice}"
