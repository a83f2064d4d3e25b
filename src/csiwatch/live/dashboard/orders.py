"""What the page may have done. Each order is posted to `api/` and its name, as a JSON object."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta, Struct

from csiwatch.errors import InputError
from csiwatch.events import Event
from csiwatch.identity.validation import validation_notes
from csiwatch.live.hub import Hub
from csiwatch.methods import Mode
from csiwatch.site.names import name_key

if TYPE_CHECKING:
    from csiwatch.live.residents import Residents

_Row = Annotated[int, Meta(ge=0, le=2**53)]
Reply = dict[str, Any] | None


class Order(Struct, forbid_unknown_fields=True):
    def carry_out(self, hub: Hub) -> Reply:
        raise NotImplementedError


class SetMode(Order):
    mode: Mode

    def carry_out(self, hub: Hub) -> None:
        hub.home.set_mode(self.mode)


class Adjust(Order):
    setting: Literal["sensitivity", "hold_s"]
    name: str
    value: float

    def carry_out(self, hub: Hub) -> None:
        hub.home.adjust(self.setting, self.name, self.value)


class Correct(Order):
    event: str
    person: str | None = None
    stranger: bool = False
    not_a_walk: bool = False

    def carry_out(self, hub: Hub) -> None:
        residents_of(hub).site.correct(
            self.event, person=self.person, stranger=self.stranger, not_a_walk=self.not_a_walk
        )


class Unlearn(Order):
    event: str

    def carry_out(self, hub: Hub) -> None:
        residents_of(hub).site.unlearn(self.event)


class Rename(Order):
    old: str
    new: str
    merge: bool = False

    def carry_out(self, hub: Hub) -> Reply:
        """Merging cannot be undone, so the first answer only says with whom it would be."""
        site = residents_of(hub).site
        others = {name_key(it.name): it.name for it in site.people() if it.name != self.old}
        if (other := others.get(name_key(self.new))) and not self.merge:
            return {"would_merge_with": other}
        site.rename(self.old, self.new)
        return None


class Forget(Order):
    name: str

    def carry_out(self, hub: Hub) -> None:
        _without_enrolment(hub).site.forget(self.name)


class SetHome(Order):
    name: str
    is_home: bool | None

    def carry_out(self, hub: Hub) -> None:
        residents_of(hub).site.set_home(self.name, self.is_home)


class SetGuests(Order):
    guests: bool

    def carry_out(self, hub: Hub) -> None:
        residents_of(hub).site.set_guests(self.guests)


class BeginEnrolment(Order):
    name: str
    room: str

    def carry_out(self, hub: Hub) -> None:
        enrolment = residents_of(hub).enrolment
        if not (room := hub.home.house.rooms.get(self.room)):
            raise InputError(f"there is no room {self.room!r}")
        if not any(hub.config.link(link).verdicts for link in room.links):
            raise InputError(f"{self.room} has verdicts = false: choose another room")
        enrolment.begin(self.name, self.room)


class ResumeEnrolment(Order):
    batch: _Row

    def carry_out(self, hub: Hub) -> None:
        residents_of(hub).enrolment.resume(self.batch)


class DropWalk(Order):
    batch: _Row
    walk: _Row

    def carry_out(self, hub: Hub) -> None:
        residents_of(hub).enrolment.drop(self.batch, self.walk)


class CancelEnrolment(Order):
    batch: _Row

    def carry_out(self, hub: Hub) -> None:
        residents_of(hub).enrolment.cancel(self.batch)


class SaveEnrolment(Order):
    batch: _Row
    walks: list[_Row]

    def carry_out(self, hub: Hub) -> Reply:
        residents = residents_of(hub)
        person, room = residents.enrolment.save(self.batch, self.walks)
        residents.refresh()
        rooms = hub.home.house.rooms  # the settings may have changed since it was begun
        link = rooms[room].links[0] if room in rooms else next(iter(hub.links))
        time_s = hub.pipelines[link].heard_until
        hub.publish(Event("enrolled", link, time_s, {"room": room}, person=person.name))
        return {
            "name": person.name,
            "validation": validation_notes(residents.site.serving().recogniser),
        }


class UndoEnrolment(Order):
    batch: _Row

    def carry_out(self, hub: Hub) -> None:
        _without_enrolment(hub).enrolment.undo(self.batch)


ORDERS: dict[str, type[Order]] = {
    "mode": SetMode,
    "adjust": Adjust,
    "correct": Correct,
    "unlearn": Unlearn,
    "rename": Rename,
    "forget": Forget,
    "at-home": SetHome,
    "guests": SetGuests,
    "enrolment/begin": BeginEnrolment,
    "enrolment/resume": ResumeEnrolment,
    "enrolment/drop": DropWalk,
    "enrolment/cancel": CancelEnrolment,
    "enrolment/save": SaveEnrolment,
    "enrolment/undo": UndoEnrolment,
}


def residents_of(hub: Hub) -> Residents:
    if not hub.residents:
        raise InputError("this needs a site: start the monitor with one")
    return hub.residents


def _without_enrolment(hub: Hub) -> Residents:
    """Forgetting somebody erases every walk that has no name yet."""
    residents = residents_of(hub)
    if batch := residents.enrolment.batch:
        raise InputError(f"finish the enrolment of {batch.name} first")
    return residents
