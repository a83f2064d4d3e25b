"""What a monitor's threads share."""

from __future__ import annotations

import secrets
from typing import TYPE_CHECKING

from csiwatch.events import Event
from csiwatch.live.config import Config
from csiwatch.live.dashboard.waterfall import Waterfall
from csiwatch.live.home import LiveHome
from csiwatch.live.link import Link
from csiwatch.live.outputs.dispatcher import Dispatcher
from csiwatch.live.sources.boards import SharedPort
from csiwatch.pipeline import Pipeline

if TYPE_CHECKING:
    from csiwatch.live.residents import Residents


class Hub:
    """Any thread may call this."""

    def __init__(self, config: Config, dispatcher: Dispatcher) -> None:
        self.config, self.dispatcher, self.run_id = config, dispatcher, secrets.token_hex(4)
        self.pipelines = {
            link.name: Pipeline(
                link.name,
                walks=bool(config.site and link.verdicts),
                presence=True,
                walking=config.pets,
            )
            for link in config.links
        }
        self.home = LiveHome(config, self.pipelines, dispatcher.hold, dispatcher.flush)
        self.links: dict[str, Link] = {}
        self.ports: dict[str, SharedPort] = {}
        self.waterfalls = {link.name: Waterfall() for link in config.links}

    @property
    def residents(self) -> Residents | None:
        return self.home.residents

    def names(self) -> frozenset[str]:
        """The residents, as of a second ago."""
        return self.residents.names if self.residents else frozenset()

    def problems(self) -> list[str]:
        """What is wrong with the event log, the receivers and the settings."""
        troubles = *self.dispatcher.troubles(), self.home.settings_trouble
        return [it.message for it in troubles if it.message]

    def publish(self, event: Event) -> None:
        """For an event that no room or alarm needs to hear of."""
        self.dispatcher.hold([event], None)
        self.dispatcher.flush()
