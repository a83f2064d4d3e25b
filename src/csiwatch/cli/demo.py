"""`csiwatch demo`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from csiwatch.cli.console import notice
from csiwatch.errors import InputError

if TYPE_CHECKING:
    from csiwatch import Site
    from csiwatch.formats.labels import Span
    from csiwatch.simulation import Home

_RESIDENTS = ("Ada", "Ben")
_PEOPLE = (*_RESIDENTS, "stranger")
_ENROLMENT_DAYS = 3
_WALKS_A_DAY = 5
_EVENING_S = 60.0


def demo(
    folder: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the files go.")
    ] = Path("csiwatch-demo"),
    seed: Annotated[
        int | None, typer.Option(help="Chooses the home, its radio and its people.")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Play a home of three rooms, with the dashboard.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The dashboard's port, with --live.")
    ] = None,
) -> None:
    """Run the whole product on a simulated home, and draw a picture of it.

    It enrols two residents on three days, and judges a later evening with the furniture moved and
    a stranger about. Then it follows somebody who sits still. The home is not picked for its
    result. The home of `--live` is: every verdict occurs in it, and in most homes more walks are
    undecided.
    """
    from csiwatch import Site
    from csiwatch.simulation import Home

    if port is not None and not live:
        raise InputError("--port is the dashboard's, so it needs --live")
    if any(folder.glob("evening.*")) and not any(folder.glob("simulated-home-*")):
        raise InputError(f"{folder} holds files that the demo would replace: choose another folder")
    notice("Simulating a home. The first run also compiles the inner loops, which takes a while.")
    if live:
        from csiwatch.cli.live import watch
        from csiwatch.live.demo import SHOWCASE_SEED, demo_monitor

        seed = SHOWCASE_SEED if seed is None else seed
        monitor = demo_monitor(seed, folder / f"simulated-rooms-{seed}", port=port)
        notice("Open the dashboard. Ctrl-C ends the demo.")
        watch(monitor)
    else:
        seed = seed or 0
        home, site = Home(seed), Site(folder / f"simulated-home-{seed}")
        _enrol(site, home)
        _judge_an_evening(site, home, folder)
        _watch_a_sitter(seed, folder)


def _judge_an_evening(site: Site, home: Home, folder: Path) -> None:
    import csiwatch
    from csiwatch.evaluation import MotionScore
    from csiwatch.evaluation.report import describe
    from csiwatch.formats.labels import Labels, Span, write_labels
    from csiwatch.plots import comparison, save

    capture, picture = folder / "evening.dat", folder / "evening.png"
    evening = home.timeline(
        _EVENING_S, people=range(len(_PEOPLE)), day=_ENROLMENT_DAYS, pause_s=(3, 6)
    )
    evening.write(capture, truth=folder / "evening.truth.csv")

    notice(f"Reading {capture}: a later day, with the furniture moved and a stranger about.")
    recording = csiwatch.read(capture)
    intervals = csiwatch.segment(recording)
    found = Labels(capture.name, [Span(interval) for interval in intervals], recording.duration)
    write_labels(folder / "evening.found.csv", [found])
    truth = [Span(m.interval, _PEOPLE[m.person]) for m in evening.movements]
    verdicts = [
        Span(csiwatch.Interval(v.start, v.end), v.person or v.verdict)
        for v in site.identify(recording)
    ]
    figure = comparison.draw(recording, {"Truth": truth, "Found": verdicts})
    save(figure, picture, title="An evening in a simulated home")

    print(_side_by_side(verdicts, truth), end="\n\n")
    print(describe(MotionScore.of(evening.truth, intervals, duration=recording.duration)))
    print("\nAll of this is simulated. After moved furniture only gait is left to go by, so many")
    print("single walks are undecided, and somebody who walks like a resident gets their name.")
    print("The default home is simply the first; --seed N gives others.")
    print(f"The picture is {picture}")


def _watch_a_sitter(seed: int, folder: Path) -> None:
    from csiwatch.cli.plot_files import PlotFiles
    from csiwatch.cli.presence import PresenceJob, table_of
    from csiwatch.formats.labels import document
    from csiwatch.simulation import rest

    capture, picture = folder / "evening.sitter.dat", folder / "evening.sitter.png"
    scene = rest(seed, duration=200, arrives=40, leaves=140, rate=30)
    scene.write(capture, truth=folder / "evening.sitter.truth.csv")
    found = PresenceJob(1.0, {}, PlotFiles(picture, None))(str(capture))
    (stay,) = scene.stays
    print(
        f"\nIn another room, somebody comes in at {stay.interval.start:.0f} s, sits and breathes "
        f"{stay.breaths_per_min:.1f} times a minute, and is gone at {stay.interval.end:.0f} s:\n"
    )
    labels = document.from_json({**found, "file": capture.name})
    print("".join(table_of([labels], len(capture.name))))
    print(f"The picture is {picture}")


def _enrol(site: Site, home: Home) -> None:
    """Enrol each resident's days that an earlier run in the same folder has not."""
    visits = {person.name: person.visits for person in site.people()}
    for number, name in enumerate(_RESIDENTS):
        for day in range(visits.get(name, 0), _ENROLMENT_DAYS):
            notice(f"Enrolling {name}: {_WALKS_A_DAY} walks on day {day + 1}.")
            walks = [home.walk(number, day=day, take=take).record() for take in range(_WALKS_A_DAY)]
            site.enroll(name, walks, visit=f"day {day + 1}")


def _side_by_side(verdicts: list[Span], truth: list[Span]) -> str:
    lines = [f"{'start_s':>8}{'end_s':>8}  {'found':11}truth"]
    for span in verdicts:
        found = span.interval
        who = next((true.label for true in truth if true.interval.overlap(found)), "nobody")
        lines.append(f"{found.start:8.2f}{found.end:8.2f}  {span.label:11}{who}")
    return "\n".join(lines)
