"""`csiwatch simulate`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from csiwatch.cli.console import notice
from csiwatch.errors import InputError

if TYPE_CHECKING:
    from csiwatch.simulation import Scene

_RADIO_BY_SUFFIX = {".csv": "esp32", ".txt": "esp32", ".log": "esp32"}
_NOT_CAPTURES = (".npy", ".npz", ".mat", ".pcap", ".json")


def simulate(
    out: Annotated[
        Path,
        typer.Argument(help="An Intel 5300 log (.dat), ESP32 text (.csv), or - to pipe it."),
    ],
    duration: Annotated[float, typer.Option(metavar="SECONDS", help="Its length.")] = 60.0,
    seed: Annotated[int, typer.Option(help="Chooses the home, its radio and its people.")] = 0,
    person: Annotated[
        list[int] | None,
        typer.Option(metavar="NUMBER", help="Who walks; may be repeated. Default: 0, 1 and 2."),
    ] = None,
    empty: Annotated[bool, typer.Option("--empty", help="Nobody walks.")] = False,
    day: Annotated[int, typer.Option(help="On another day the furniture has moved.")] = 0,
    action: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Instead of a home, about 12 s with one action: walking, stepping, squatting, "
            "waving, kicking or sitting-down.",
        ),
    ] = None,
    posture: Annotated[
        str | None,
        typer.Option(
            "--rest", metavar="POSTURE", help="Instead of a home, somebody sitting or sleeping."
        ),
    ] = None,
    arrives: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="With --rest: when they walk in.")
    ] = None,
    leaves: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="With --rest: when they get up and go.")
    ] = None,
    radio: Annotated[
        str | None, typer.Option(metavar="NAME", help="intel or esp32. Default: by OUT's suffix.")
    ] = None,
    rate: Annotated[float, typer.Option(metavar="HZ", help="Packets a second.")] = 100.0,
    distance: Annotated[
        float | None, typer.Option(metavar="METRES", help="Between the radios. Default: 2 to 3.")
    ] = None,
    wall: Annotated[bool, typer.Option("--wall", help="The receiver is behind a wall.")] = False,
    fan: Annotated[bool, typer.Option("--fan", help="A fan runs.")] = False,
    robot: Annotated[bool, typer.Option("--robot", help="A cleaning robot drives about.")] = False,
    truth: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For the true intervals. Default: NAME.truth.csv."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write a simulated capture in a real format, with its truth.

    A capture lasts at most 7 days and 100 million packets, at 1 to 5,000 packets a second, with
    the radios 1 to 20 m apart. The suffixes .csv, .txt and .log give an ESP32's text. The truth has
    labels such as `person 2 walking`, or with `--rest`, `somebody` and `empty`. Neither the fan
    nor the robot is in it.
    """
    from csiwatch.formats.labels import format_of
    from csiwatch.simulation import Home, rest, trial

    piped = str(out) == "-"
    if out.is_dir() or out.suffix.lower() in _NOT_CAPTURES:
        raise InputError(f"{out}: name a .dat or .csv file; `convert` makes arrays of it")
    if truth:
        format_of(truth)
    elif not (piped or out.is_fifo() or out.is_char_device()):
        truth = out.with_suffix(".truth.csv")
    if truth and truth.resolve() == out.resolve():
        raise InputError("the capture and its truth need different files")
    for path in filter(None, (None if piped else out, truth)):
        if path.is_file() and path.stat().st_size and not force:
            raise InputError(f"{path} exists; --force replaces it")
    if sum(map(bool, (person, empty, action, posture))) > 1:
        raise InputError("choose only one of --person, --empty, --action and --rest")
    if not posture and (arrives, leaves) != (None, None):
        raise InputError("--arrives and --leaves need --rest")

    radio = radio or _RADIO_BY_SUFFIX.get(out.suffix.lower(), "intel")
    if action:
        scene = trial(
            seed,
            action=action,
            radio=radio,
            rate=rate,
            distance=distance,
            wall=wall,
            fan=fan,
            robot=robot,
        )
    elif posture:
        scene = rest(
            seed,
            posture=posture,
            duration=duration,
            arrives=arrives,
            leaves=leaves,
            radio=radio,
            rate=rate,
            distance=distance,
            wall=wall,
            fan=fan,
            robot=robot,
        )
    else:
        home = Home(seed, radio=radio, rate=rate, distance=distance, wall=wall)
        people = () if empty else person or (0, 1, 2)
        scene = home.timeline(duration, people=people, day=day, fan=fan, robot=robot)
    if piped:
        _pipe(scene, truth)
    else:
        scene.write(out, truth=truth)
        notice(
            f"{out}: {scene.duration:.1f} s, movements: {len(scene.truth)}, truth: {truth or '-'}"
        )


def _pipe(scene: Scene, truth: Path | None) -> None:
    from csiwatch.formats.labels import write_labels

    if truth:
        write_labels(truth, [scene.labels("-")])
    sys.stdout.buffer.writelines(scene.capture())
